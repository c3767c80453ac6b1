"""Which columns of two tables differ?"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from urnstat._arguments import check_flag
from urnstat._drift import growing
from urnstat._drift.baselines.baseline import Baseline, as_baseline, columns_beside
from urnstat._drift.baselines.checking import check_column
from urnstat._drift.baselines.summarizing import FEWEST_IN_GROUP
from urnstat._drift.entries import Options
from urnstat._drift.groups import Compared, compare_groups, join_columns, naming, whole_column
from urnstat._drift.judging import judge_column
from urnstat._drift.kinds import UNTESTED, Reading, chosen_kinds, read_column
from urnstat._drift.names import Name
from urnstat._drift.profiles import Profile
from urnstat._drift.report import name_of, sentence
from urnstat._drift.result import TableResult
from urnstat._errors import InputError, Wording, option
from urnstat._hypothesis_tests.homogeneity.two_sample import two_sample_test
from urnstat._labels.values import show
from urnstat._sources.files.names import pair_names
from urnstat._sources.tables import Rows, SharedColumns, shared_columns

_MANY_ROWS_A_UNIT = 1.5


def compare_tables(
    a: Any,
    b: Any,
    columns: Any = None,
    *,
    exclude: Any = (),
    kinds: Mapping[Any, str] | None = None,
    unit: Any = None,
    by: Any = None,
    drop_missing: bool = False,
    statistic: str = "auto",
    count_column: Any = None,
    anytime: bool = False,
) -> TableResult:
    """Which columns of two tables differ in distribution, and by how much?

    Each table is a frame, a mapping of columns, or a file given as a `Path`; the first may be a `Baseline`.
    Every column but those in
    `exclude`, or each of `columns`, is tested as what it is: a category or a measurement by its values, and
    a time or an identifier, unless it is in `columns`, only by its form and its missing, placeholder and
    repeated values. `kinds` maps a name to one of those four, and fixes it. A column that `b` has lost is a
    difference. `unit` names a column such as the user, and counts one row of each. `by` names a column of
    groups, and compares within them. `count_column` says that each row stands for that many. With `anytime`,
    the tables may grow: the guarantee holds at all looks together.

    It assumes that a table's rows, or units, are independent draws; its columns may depend on each other in
    any way. The chance of calling any unchanged column different, at adjusted p-value a, is at most a.

    >>> old = {"row": range(100), "city": ["Oslo"] * 60 + ["Lima"] * 40, "plan": ["free", "paid"] * 50}
    >>> new = {"row": range(100, 200), "city": ["Oslo"] * 20 + ["Lima"] * 80, "plan": ["free", "paid"] * 50}
    >>> drift = compare_tables(old, new)
    >>> [name for name, pvalue in drift.adjusted_pvalues.items() if pvalue < 0.001], drift.kinds["row"]
    (['city'], 'identifier')
    """
    if check_flag("anytime", anytime):
        growing.refuse_unit(unit)
    test = partial(two_sample_test, statistic=statistic, anytime=anytime)
    options = Options(test, check_flag("drop_missing", drop_missing), anytime)
    kinds = {} if kinds is None else kinds
    with opened(a, b, columns, exclude, Rows(count_column, unit, by), kinds) as (shared, baseline):
        return compare_shared(shared, options, kinds, baseline)


@contextmanager
def opened(
    a: Any, b: Any, columns: Any, exclude: Any, rows: Rows, kinds: Mapping[Any, str]
) -> Iterator[tuple[SharedColumns, Baseline | None]]:
    """The columns to compare, and the baseline if the first table is one."""
    if as_baseline(b) is not None:
        raise TypeError("A baseline stands only for the first table. Give it first, and then a table.")
    if (baseline := as_baseline(a)) is None:
        reading = shared_columns(a, b, columns, exclude, rows)
    else:
        reading = columns_beside(baseline, b, columns, exclude, rows, kinds)
    with reading as shared:
        yield shared, baseline


def compare_shared(
    shared: SharedColumns,
    options: Options,
    kinds: Mapping[Any, str],
    baseline: Baseline | None = None,
    advance: Callable[[Any], None] = lambda name: None,
) -> TableResult:
    """Tests each column. If none can be tested, it raises the first one's error."""
    if baseline is None:
        chosen = chosen_kinds(kinds, [*shared.first, *shared.lost, *shared.new])
        compare: Callable[[Any], tuple[Compared, Reading]]
        compare = partial(_compare_column, shared, chosen, replace(options, by_name=shared.by_name))
    else:
        compare = _against(baseline, shared, options)
    columns: dict[Any, Compared] = {}
    errors: dict[Any, Exception] = {}
    notes: list[Wording] = []
    suggest_unit = shared.rows.unit is None and not options.anytime
    remedy = "pass" if baseline is None else "remake the baseline with"
    for name in shared.second:
        try:
            columns[name], reading = compare(name)
            notes += _notes(name, reading, remedy if suggest_unit else None)
        except (ValueError, TypeError) as error:
            errors[name] = error.with_traceback(None)
        advance(name)
    if not columns:
        name, failure = next(iter(errors.items()))
        raise failure if name is None else naming("column", name, failure)
    lost, new = tuple(shared.lost), tuple(shared.new)
    if shared.rows.by is None:
        table = TableResult({name: own.entries[None] for name, own in columns.items()}, "column", lost, new)
    else:
        table = join_columns(columns)
        if baseline is not None and table.only_in_b:
            notes.append(sentence(f"A baseline leaves out groups of under {FEWEST_IN_GROUP} rows."))
    return replace(
        table,
        lost=lost,
        new=new,
        untested=tuple(name for name, own in columns.items() if own.kind in UNTESTED),
        _errors=errors,
        _by=shared.rows.by,
        _notes=tuple(notes),
        _growing_columns=len(shared.first) if options.anytime else None,
    )


def _compare_column(
    shared: SharedColumns, kinds: Mapping[Any, str], options: Options, name: Any
) -> tuple[Compared, Reading]:
    sides = shared.first[name](), shared.second[name]()
    a, b = map(whole_column, sides)
    reading = read_column(name, a, b, kinds.get(name), by_name=shared.by_name, anytime=options.anytime)
    if shared.rows.by is None:
        return Compared({None: judge_column(reading, options)}), reading
    return compare_groups(sides, reading, options), reading


def _against(
    baseline: Baseline, shared: SharedColumns, options: Options
) -> Callable[[Any], tuple[Compared, Reading]]:
    """How to compare one column with the baseline's, whose name a file may spell in another case."""
    if options.anytime:
        raise InputError(
            option("anytime", True), " needs both tables, not a baseline. Give the first table itself."
        )
    options = replace(options, drop_missing=options.drop_missing or baseline._table["drop_missing"])
    saved = baseline._columns
    own = pair_names(list(shared.second), list(saved))
    return lambda name: check_column(saved[own[name]], shared.second[name](), options)


def _notes(name: Any, reading: Reading, unit_remedy: str | None) -> Iterator[Wording]:
    if reading.scale and reading.scale.odd:
        yield sentence(
            f"In {name_of(name)}, cells that hold no number count as missing: {show(reading.scale.odd)}."
        )
    if unit_remedy and Name.of(name).repeating_key:
        profiles = reading.profiles or (Profile(reading.a), Profile(reading.b))
        each = max(own.repeats.rows / own.repeats.distinct if own.repeats.distinct else 0 for own in profiles)
        if each >= _MANY_ROWS_A_UNIT and not any(own.nearly_distinct for own in profiles):
            yield sentence(
                f"Each {name_of(name)} has {each:,.1f} rows on average. Related rows can raise false "
                f"alarms. To count one row for each, {unit_remedy} ",
                option("unit", name),
                ".",
            )
