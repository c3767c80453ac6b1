"""Which columns of two tables differ?"""

import re
from collections.abc import Callable
from functools import partial
from itertools import permutations
from typing import TYPE_CHECKING, Any

from urnstat._data import Counts
from urnstat._drift import growing
from urnstat._drift.judging import judge_column
from urnstat._drift.result import TableResult
from urnstat._errors import InputError
from urnstat._hypothesis_tests.homogeneity.measurements import Test
from urnstat._hypothesis_tests.homogeneity.two_sample import two_sample_test
from urnstat._labels.values import show
from urnstat._sources.series import COUNT_NAMES, ID_NAMES, TYPICAL_COUNT, counts_or_samples

if TYPE_CHECKING:
    from urnstat._sources.tables import SharedColumns

_WHOLE = re.compile(r"(\d{1,16}|\d{1,3}([,.'’\s]\d{3})+)(\.0)?")
_ROW_NAMES = re.compile(f"{ID_NAMES.pattern}|i|idx|t|time|step|run|trial|sample|user|unnamed.*")
_MOST_LISTED = 1000
"""Past this many rows, two columns are taken for outcomes and counts only by the second's name."""


def compare_tables(
    a: Any,
    b: Any,
    columns: Any = None,
    *,
    exclude: Any = (),
    unit: Any = None,
    by: Any = None,
    drop_missing: bool = False,
    statistic: str = "auto",
    count_column: Any = None,
    anytime: bool = False,
) -> TableResult:
    """Which columns of two tables differ in distribution, and by how much?

    Each table is a frame, a mapping of columns, or a file given as a `Path`. Every column but those in
    `exclude`, or each of `columns`, is tested as what it is: a category or a measurement by its values, and
    a time or an identifier, unless it is in `columns`, by its form and its share of missing values. A column
    that `b` has lost is a difference. `unit` names a column such as the user, and counts one row of each.
    `by` names a column of groups, and compares within them. `count_column` says that each row stands for
    that many. With `anytime`, the tables may grow: the guarantee holds at all looks together.

    It assumes that a table's rows, or units, are independent draws; its columns may depend on each other in
    any way. The chance of calling any unchanged column different, at adjusted p-value a, is at most a.

    >>> old = {"row": range(100), "city": ["Oslo"] * 60 + ["Lima"] * 40, "plan": ["free", "paid"] * 50}
    >>> new = {"row": range(100, 200), "city": ["Oslo"] * 20 + ["Lima"] * 80, "plan": ["free", "paid"] * 50}
    >>> drift = compare_tables(old, new)
    >>> [name for name, pvalue in drift.adjusted_pvalues.items() if pvalue < 0.001], drift.kinds["row"]
    (['city'], 'identifier')
    """
    from urnstat._sources.tables import Rows, shared_columns

    if anytime:
        growing.refuse_unit(unit)
    test = partial(two_sample_test, statistic=statistic, anytime=anytime)
    with shared_columns(a, b, columns, exclude, Rows(count_column, unit, by)) as shared:
        found = compare_shared(shared, test, drop_missing=drop_missing, anytime=anytime)
    return or_raise(found)


def compare_shared(
    shared: "SharedColumns",
    test: Test,
    *,
    drop_missing: bool,
    anytime: bool = False,
    advance: Callable[[Any], None] = lambda name: None,
) -> TableResult | Exception:
    """Tests each column. If none can be, it returns the error, which an open file would put its name to."""
    from urnstat._drift.groups import compare_groups, join_columns
    from urnstat._drift.kinds import read_column
    from urnstat._sources.columns import counted

    def compare(name: Any) -> Any:
        a, b = shared.first[name](), shared.second[name]()
        if shared.rows.by is not None:
            return compare_groups(
                name, a, b, test, by_name=shared.by_name, drop_missing=drop_missing, anytime=anytime
            )
        a, b = (counted(side) if isinstance(side, Counts) else side for side in (a, b))
        reading = read_column(name, a, b, by_name=shared.by_name)
        reading = growing.with_every_value(reading, a, b) if anytime else reading
        return judge_column(reading, test, by_name=shared.by_name, drop_missing=drop_missing)

    tested: dict[Any, Any] = {}
    errors: dict[Any, Exception] = {}
    if refusal := _as_count_tables(shared):
        return refusal
    for name in shared.first:
        try:
            tested[name] = compare(name)
        except (ValueError, TypeError) as error:
            errors[name] = error.with_traceback(None)
        advance(name)
    if not tested:
        name, failure = next(iter(errors.items()))
        return failure if name is None else naming("column", name, failure)
    lost, new = tuple(shared.lost), tuple(shared.new)
    if shared.rows.by is not None:
        table = join_columns(tested, lost, new, errors)
    else:
        table = TableResult(tested, only_in_a=lost, only_in_b=new, lost=lost, new=new, _errors=errors)
    return growing.GrowingResult.of(table, len(shared.first)) if anytime else table


def or_raise(found: TableResult | Exception) -> TableResult:
    if isinstance(found, Exception):
        raise found
    return found


def naming(unit: str, name: Any, error: Exception) -> Exception:
    """The same complaint, after the column or group that it concerns."""
    place = f"In {unit} {show([name])}: "
    if isinstance(error, InputError):
        return error.within(place)
    return (TypeError if isinstance(error, TypeError) else ValueError)(f"{place}{error}")


def _as_count_tables(shared: "SharedColumns") -> InputError | None:
    """Read as samples, two tables of outcomes and their counts would pass however much they differ."""
    if len(shared.first) != 2 or shared.by_name or shared.rows.names or shared.rows.count_column is False:
        return None
    for amounts, labels in permutations(shared.first, 2):
        try:
            sides: list[Any] = [side[labels]() for side in (shared.first, shared.second)]
            named = COUNT_NAMES.fullmatch(str(amounts).strip().lower())
            if not (named or all(isinstance(side, Counts) and len(side) <= _MOST_LISTED for side in sides)):
                continue
            a, b = (side if isinstance(side, Counts) else side.count() for side in sides)
            listed = len(a) == a.total and len(b) == b.total
            suspect = listed and (named or _are_listed_outcomes(labels, a, b, shared.first[amounts]()))
        except (ValueError, TypeError):
            return None  # it is reported with its column
        if suspect:
            return counts_or_samples(
                f"Each table lists every {labels!r} once, beside a column {amounts!r}, so they look like "
                "tables of counts.",
                amounts,
            )
    return None


def _are_listed_outcomes(name: Any, a: Counts, b: Counts, beside: Any) -> bool:
    """Under any name: both tables list mostly the same outcomes, beside whole numbers from 0."""
    if not isinstance(beside, Counts) or 2 * sum(label in b for label in a) <= min(len(a), len(b)):
        return False
    amounts = [(_WHOLE.fullmatch(str(amount)), rows) for amount, rows in beside.items()]
    if not all(amount for amount, _ in amounts):
        return False
    if all(isinstance(label, str) for label in a._numeric()):
        return True
    # Numbers that come once each may only number the rows, so there must be more to go by.
    total = sum(int(re.sub(r"\D", "", amount[1])) * rows for amount, rows in amounts if amount)
    whole = all(isinstance(label, int) for label in a._numeric())
    return whole and total >= TYPICAL_COUNT * beside.total and not _ROW_NAMES.fullmatch(str(name).lower())
