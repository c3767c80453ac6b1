"""A test within each group, and one of all groups together."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from urnstat._data import Counts, align
from urnstat._drift import growing, judging
from urnstat._drift.comparison import naming
from urnstat._drift.judging import Entry
from urnstat._drift.kinds import MEASUREMENT, Reading, pool_forms, read_column
from urnstat._drift.result import TableResult, Together
from urnstat._drift.stratified import stratified_test
from urnstat._errors import InputError, option
from urnstat._hypothesis_tests.homogeneity import measurements
from urnstat._hypothesis_tests.homogeneity.measurements import Test
from urnstat._labels.matching import match_values
from urnstat._results import Result
from urnstat._sources.columns import Column, CountedColumn, counted, has_markers, without_markers
from urnstat._sources.cuts import Stretches, cut
from urnstat._sources.queries import BEFORE_PREFIX, FEW_ROWS
from urnstat._sources.tables import GroupedColumn

Groups = Mapping[Any, Counts]
Side = Groups | GroupedColumn
Pairs = dict[Any, tuple[Column, Column]]
"""Each group's part of a column, in the two tables."""


def fit_groups(groups: Groups, test: Callable[[Counts], Result], column: Any = None) -> TableResult:
    """A one-sample test of each group, and of their sum: that follows the reference if each group does."""
    if not groups:
        raise ValueError("There are no samples: the table is empty. At least one is needed.")
    entries = {}
    for name in sorted(groups, key=repr):  # engines do not keep the order of the rows
        try:
            entries[name] = Entry(test(groups[name]))
        except (ValueError, TypeError) as error:
            raise naming("group", name, error) from None
    if len(groups) > 1:
        entries[Together(column)] = Entry(test(_total(list(groups.values()))))
    return _weighted(TableResult(entries, "group"))


def _weighted(table: TableResult) -> TableResult:
    return growing.by_arrival(table) if next(iter(table._entries.values())).result.anytime else table


def compare_groups(
    column: Any, a: Side, b: Side, test: Test, *, by_name: bool, drop_missing: bool, anytime: bool
) -> TableResult:
    """One column of two tables, within each group that both hold. All groups are judged as one kind."""
    wholes = [
        own.whole if isinstance(own, GroupedColumn) else counted(_total(list(own.values()))) for own in (a, b)
    ]
    reading = read_column(column, *wholes, by_name=by_name)
    by_cells = reading.cells is not None and not anytime
    first, second = _matched(a, b, reading, by_cells=by_cells)
    if reading.forms is not None:
        labels = judging.form_labels(reading.forms)
        first, second = (
            {name: _forms(own, labels) for name, own in side.items()} for side in (first, second)
        )
    if drop_missing:
        first, second = (
            {name: own for name, own in side.items() if _has_values(own)} for side in (first, second)
        )
    pairs = {name: (first[name], second[name]) for name in first if name in second}
    if not pairs:
        raise InputError("The two tables share no group. Choose another column for ", option("by"), ".")
    if reading.cells is not None and by_cells:
        results = _on_cells(pairs, reading.cells, test, drop_missing)
    else:
        seen = len(first) + len(second) - len(pairs)
        together = partial(growing.stratified_look, seen=seen) if anytime else stratified_test
        results = _on_values(pairs, reading.kind, test, together, drop_missing)
    if reading.forms is not None:
        results = {name: judging.with_examples(result, reading.forms) for name, result in results.items()}
    entries = {name: judging.entry(own, reading.kind, reading) for name, own in results.items()}
    only_in_a, only_in_b = (tuple(name for name in side if name not in pairs) for side in (first, second))
    return _weighted(TableResult(entries, "group", only_in_a, only_in_b))


def _matched(a: Side, b: Side, reading: Reading, *, by_cells: bool) -> list[dict[Any, Column]]:
    """Each table's groups in order, under names that both share. They stay in their engine if they can."""
    forms = pool_forms(reading.forms or ())
    as_text = any(isinstance(form.least, str) for form in forms.values())
    types = ("time", "text" if as_text else "number") if forms or by_cells else ()
    names = match_values(*(list(own.groups if isinstance(own, GroupedColumn) else own) for own in (a, b)))
    matched = []
    for side, own in zip((a, b), names, strict=True):
        named = dict(zip(side.groups if isinstance(side, GroupedColumn) else side, own, strict=True))
        parts: Mapping[Any, Column]
        if isinstance(side, GroupedColumn) and side.whole.type in types and len(set(own)) == len(own):
            parts = {name: side.within(label) for label, name in named.items()}
        else:
            parts = _counted(side.count() if isinstance(side, GroupedColumn) else side, named, as_text)
        matched.append({name: parts[name] for name in sorted(parts, key=repr)})
    return matched


def _counted(groups: Groups, names: Mapping[Any, Any], as_text: bool) -> dict[Any, CountedColumn]:
    """Each group is read as the whole column is, whatever its own few values look like."""
    marked, members = has_markers(_total(list(groups.values()))), defaultdict(list)
    for label, counts in groups.items():
        members[names[label]].append(without_markers(counts) if marked else counts)
    return {name: CountedColumn(_total(own), as_text) for name, own in members.items()}


def _has_values(column: Column) -> bool:
    return bool(column.valued if isinstance(column, CountedColumn) else column.forms())


def _on_values(
    pairs: Pairs, kind: str, test: Test, together: Callable[..., Result], drop_missing: bool
) -> dict[Any, Result]:
    sides = [[_counts(own, drop_missing) for own in side] for side in zip(*pairs.values(), strict=True)]
    results = {name: _test_values(a, b, kind, test) for name, a, b in zip(pairs, *sides, strict=True)}
    if len(pairs) > 1:
        results[Together()] = together(*_on_shared_outcomes(*sides))
    return results


def _counts(column: Column, drop_missing: bool) -> Counts:
    return column.count()._present() if drop_missing else column.count()


def _test_values(a: Counts, b: Counts, kind: str, test: Test) -> Result:
    return measurements.on_intervals(test(a, b), align(a, b)) if kind == MEASUREMENT else test(a, b)


def _on_cells(pairs: Pairs, whole: Stretches, test: Test, drop_missing: bool) -> dict[Any, Result]:
    """A long measurement. Each group has its own cuts, since it may fit in one cell of the `whole` column."""
    ends = Counts._from_rows(whole.highs, np.ones(len(whole.highs))) + Counts({None: 1})
    outcomes = align(ends, ends).outcomes
    highs = np.asarray(outcomes.values(np.arange(outcomes.size - 1)), float)
    results: dict[Any, Result] = {}
    first, second = [], []
    for name, (a, b) in pairs.items():
        cells = cut(a, b) or Stretches(*np.empty((2, 0)), *np.empty((2, 0), np.int64))
        missing = (
            (0, 0) if drop_missing else (a.rows - int(cells.first.sum()), b.rows - int(cells.second.sum()))
        )
        if not len(cells.lows):
            results[name] = _test_values(Counts({None: a.rows}), Counts({None: b.rows}), MEASUREMENT, test)
        elif all(isinstance(own, CountedColumn) and own.rows <= FEW_ROWS for own in (a, b)):
            results[name] = _test_values(
                _counts(a, drop_missing), _counts(b, drop_missing), MEASUREMENT, test
            )
        else:
            results[name] = measurements.on_cells(cells, missing, test)
        places = np.append(np.searchsorted(highs[:-1], cells.lows), len(highs))
        first.append((places, np.append(cells.first, missing[0])))
        second.append((places, np.append(cells.second, missing[1])))
    if len(pairs) > 1:
        results[Together()] = stratified_test(outcomes, first, second)
    return results


def join_columns(
    columns: Mapping[Any, TableResult],
    lost: tuple[Any, ...],
    new: tuple[Any, ...],
    errors: Mapping[Any, Exception],
) -> TableResult:
    """The groups of all columns as one result. With several, each test is named by its group and column."""

    def renamed(key: Any, column: Any) -> Any:
        return Together(column) if isinstance(key, Together) else key if len(columns) == 1 else (key, column)

    entries = {renamed(key, c): entry for c, own in columns.items() for key, entry in own._entries.items()}
    only_in_a = tuple(renamed(key, column) for column, own in columns.items() for key in own.only_in_a)
    only_in_b = tuple(renamed(key, column) for column, own in columns.items() for key in own.only_in_b)
    return replace(TableResult(entries, "group", only_in_a, only_in_b), lost=lost, new=new, _errors=errors)


def _total(parts: list[Counts]) -> Counts:
    """By halves, so that many groups of distinct values take no quadratic time."""
    if len(parts) <= 1:
        return parts[0] if parts else Counts({})
    return _total(parts[: len(parts) // 2]) + _total(parts[len(parts) // 2 :])


def _forms(column: Column, labels: dict[str, str]) -> Column:
    forms = column.forms(prefixes=any(BEFORE_PREFIX in name for name in labels))
    missing = column.rows - sum(form.rows for form in forms.values())
    return counted(judging.count_forms(forms, missing, {name: labels.get(name, name) for name in forms}))


def _on_shared_outcomes(first: list[Counts], second: list[Counts]) -> tuple[Any, Any, Any]:
    """The outcomes of all groups, and for each table and group, the positions and counts of those it has."""
    listed = [[label for counts in side for label in counts] for side in (first, second)]
    matched = match_values(*listed)
    amounts = [
        np.array([n for counts in side for n in counts.to_dict().values()]) for side in (first, second)
    ]
    outcomes = align(*map(Counts._from_rows, matched, amounts)).outcomes
    place = {outcomes.label(position): position for position in range(outcomes.size)}
    tallies = []
    for side, labels, counts in zip((first, second), matched, amounts, strict=True):
        positions = np.array([place[label] for label in labels])
        ends = pairwise(accumulate(map(len, side), initial=0))
        tallies.append([(positions[start:stop], counts[start:stop]) for start, stop in ends])
    return outcomes, tallies[0], tallies[1]
