"""A test within each group, and one of all groups together."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from urnstat._arrays import Ints
from urnstat._data import Counts, align
from urnstat._data.outcomes import Listed
from urnstat._drift import growing, judging, untested
from urnstat._drift.entries import TOGETHER_SHARE, Entry, Options, Together
from urnstat._drift.kinds import MEASUREMENT, UNTESTED, Reading
from urnstat._drift.numbers import differ_as_codes
from urnstat._drift.profiles import Profile
from urnstat._drift.result import TableResult
from urnstat._drift.stratified import StratumCounts, stratified_test
from urnstat._errors import InputError, option
from urnstat._groups.e_values import share_by_arrival
from urnstat._labels.matching import match_values
from urnstat._labels.values import show
from urnstat._results import Result
from urnstat._results.combining import divide
from urnstat._sources.columns import (
    Column,
    CountedColumn,
    counted,
    has_markers,
    only_missing,
    without_markers,
)
from urnstat._sources.cuts import Stretches, cut
from urnstat._sources.queries import FEW_ROWS, QueriedColumn
from urnstat._sources.tables import GroupedColumn

Groups = Mapping[Any, Counts]
Side = Groups | GroupedColumn
Pairs = dict[Any, tuple[Column, Column]]
"""Each group's part of a column, in the two tables."""


@dataclass(frozen=True)
class Compared:
    """The tests of one column, and the groups that only one table has."""

    entries: dict[Any, Entry]
    only_in_a: tuple[Any, ...] = ()
    only_in_b: tuple[Any, ...] = ()

    @property
    def kind(self) -> str | None:
        return next(iter(self.entries.values())).kind


def naming(unit: str, name: Any, error: Exception) -> Exception:
    """The same complaint, after the column or group that it concerns."""
    place = f"In {unit} {show([name])}: "
    if isinstance(error, InputError):
        return error.within(place)
    return (TypeError if isinstance(error, TypeError) else ValueError)(f"{place}{error}")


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
    if next(iter(entries.values())).result.anytime:
        return TableResult(_by_arrival(entries, len(groups)), "group", _growing_columns=1)
    return TableResult(entries, "group")


def _by_arrival(entries: dict[Any, Entry], seen: int) -> dict[Any, Entry]:
    """In tables that grow, each group has a part of alpha that leaves room for any number still to come."""
    together, groups = divide(1.0, [TOGETHER_SHARE, 1 - TOGETHER_SHARE])
    each = divide(groups, [share_by_arrival(seen)] * seen)[0]
    return {
        key: entry.at_share(together if isinstance(key, Together) else each) for key, entry in entries.items()
    }


def whole_column(side: Counts | QueriedColumn | Side) -> Column:
    """With the rows of all its groups, if it has any."""
    if isinstance(side, QueriedColumn):
        return side
    if isinstance(side, GroupedColumn):
        return side.whole
    return counted(side if isinstance(side, Counts) else _total(list(side.values())))


def compare_groups(sides: tuple[Side, Side], reading: Reading, options: Options) -> Compared:
    """One column of two tables, within each group that both hold. `reading` is that of the whole column."""
    first, second = _matched(sides, reading)
    if options.drop_missing:
        first, second = (
            {name: own for name, own in side.items() if has_values(own)} for side in (first, second)
        )
    pairs = {name: (first[name], second[name]) for name in first if name in second}
    if not pairs:
        raise InputError("The two tables share no group. Choose another column for ", option("by"), ".")
    seen = len(first) + len(second) - len(pairs)
    together = partial(growing.stratified_look, seen=seen) if options.anytime else stratified_test
    if reading.cells is not None:
        entries, tallies = _on_cells(pairs, reading, reading.cells, options)
    elif reading.kind in UNTESTED:
        entries, tallies = _on_forms(pairs, reading, options)
    else:
        entries, tallies = _on_values(pairs, reading, options)
    if len(pairs) > 1:
        entries[Together()] = judging.entry_for_all_groups(together(*tallies), tallies[0], reading)
    only_in_a, only_in_b = (tuple(name for name in side if name not in pairs) for side in (first, second))
    return Compared(_by_arrival(entries, seen) if options.anytime else entries, only_in_a, only_in_b)


def _matched(sides: tuple[Side, Side], reading: Reading) -> list[dict[Any, Column]]:
    """Each table's groups in order, under names that both share. They stay in their engine if they can."""
    listed = [list(side.groups if isinstance(side, GroupedColumn) else side) for side in sides]
    summarized = reading.cells is not None or reading.kind in UNTESTED
    matched = []
    for side, labels, names, whole in zip(
        sides, listed, match_values(*listed), (reading.a, reading.b), strict=True
    ):
        named = dict(zip(labels, names, strict=True))
        queried = summarized and isinstance(whole, QueriedColumn) and len(set(names)) == len(names)
        parts: Mapping[Any, Column]
        if isinstance(side, GroupedColumn) and queried:
            parts = {name: side.within(label) for label, name in named.items()}
        else:
            as_text = reading.kind in UNTESTED and whole.type == "text"
            parts = _counted(side.count() if isinstance(side, GroupedColumn) else side, named, as_text)
        scale = reading.scale
        matched.append(
            {name: scale.read(parts[name]) if scale else parts[name] for name in sorted(parts, key=repr)}
        )
    return matched


def parts_of(
    side: Counts | QueriedColumn | Side, whole: Column, *, as_text: bool = False
) -> dict[Any, Column]:
    """One table's groups in order, or with no groups the `whole` column under None."""
    if isinstance(side, Counts | QueriedColumn):
        return {None: whole}
    if isinstance(side, GroupedColumn) and isinstance(whole, QueriedColumn):
        return {label: side.within(label) for label in sorted(side.groups, key=repr)}
    counts = side.count() if isinstance(side, GroupedColumn) else side
    parts = _counted(counts, {label: label for label in counts}, as_text and whole.type in ("text", "other"))
    return {label: parts[label] for label in sorted(parts, key=repr)}


def _counted(groups: Groups, names: Mapping[Any, Any], as_text: bool) -> dict[Any, CountedColumn]:
    """Each group is read as the whole column is, whatever its own few values look like."""
    some_text = any(counts._labels.dtype.kind == "O" for counts in groups.values())
    marked, members = some_text and has_markers(_total(list(groups.values()))), defaultdict(list)
    for label, counts in groups.items():
        members[names[label]].append(without_markers(counts) if marked else counts)
    return {name: CountedColumn(_total(own), as_text) for name, own in members.items()}


def has_values(column: Column) -> bool:
    return bool(column.valued if isinstance(column, CountedColumn) else column.forms())


Tallies = tuple[Listed, StratumCounts, StratumCounts]
"""The outcomes of all groups, and for each table and group, the positions and counts of those that it has."""


def _on_values(pairs: Pairs, reading: Reading, options: Options) -> tuple[dict[Any, Entry], Tallies]:
    if reading.kind == MEASUREMENT and reading.may_be_codes and not reading.fixed:  # groups may hide it
        reading = replace(reading, as_codes=differ_as_codes(align(reading.a.count(), reading.b.count())))
    entries = {
        name: judging.judge_column(replace(reading, a=a, b=b), options) for name, (a, b) in pairs.items()
    }
    sides = [[judging.counts_of(own, options) for own in side] for side in zip(*pairs.values(), strict=True)]
    return entries, on_shared_outcomes(*sides)


def _on_forms(pairs: Pairs, reading: Reading, options: Options) -> tuple[dict[Any, Entry], Tallies]:
    entries, counts = {}, []
    for name, (a, b) in pairs.items():
        profiles = Profile(a), Profile(b)
        entries[name] = judging.judge_column(replace(reading, a=a, b=b, profiles=profiles), options)
        counts.append([untested.count_forms(own, reading, options) for own in profiles])
    return entries, on_shared_outcomes(*map(list, zip(*counts, strict=True)))


def _on_cells(
    pairs: Pairs, reading: Reading, whole: Stretches, options: Options
) -> tuple[dict[Any, Entry], Tallies]:
    """A long measurement. Each group has its own cuts, since it may fit in one cell of the `whole` column."""
    ends = Counts._from_rows(whole.highs, np.ones(len(whole.highs))) + Counts({None: 1})
    outcomes = align(ends, ends).outcomes
    highs = np.asarray(outcomes.values(np.arange(outcomes.size - 1)), float)
    entries: dict[Any, Entry] = {}
    first: list[tuple[Ints, Ints]] = []
    second: list[tuple[Ints, Ints]] = []
    for name, (a, b) in pairs.items():
        if isinstance(a, CountedColumn) and isinstance(b, CountedColumn) and max(a.rows, b.rows) <= FEW_ROWS:
            own = replace(reading, a=a, b=b, cells=None)
            sides = [(side.numbers, side.number_counts, side.rows) for side in (a, b)]
        elif (cells := cut(a, b)) is None:
            a, b = (only_missing(side.rows) for side in (a, b))
            own = replace(reading, a=a, b=b, cells=None)
            sides = [(side.numbers, side.number_counts, side.rows) for side in (a, b)]
        else:
            own = replace(reading, a=a, b=b, cells=cells)
            sides = [(cells.lows, cells.first, a.rows), (cells.lows, cells.second, b.rows)]
        entries[name] = judging.judge_column(own, options)
        for tally, (values, counts, rows) in zip((first, second), sides, strict=True):
            missing = 0 if options.drop_missing else rows - int(counts.sum())
            tally.append(
                (np.append(np.searchsorted(highs[:-1], values), len(highs)), np.append(counts, missing))
            )
    return entries, (outcomes, first, second)


def join_columns(columns: Mapping[Any, Compared]) -> TableResult:
    """The groups of all columns as one result. With several, each test is named by its group and column."""

    def renamed(key: Any, column: Any) -> Any:
        if isinstance(key, Together):
            return Together(column)
        return key if len(columns) == 1 else (key, column)

    entries = {renamed(key, c): entry for c, own in columns.items() for key, entry in own.entries.items()}
    only_in_a = tuple(renamed(key, column) for column, own in columns.items() for key in own.only_in_a)
    only_in_b = tuple(renamed(key, column) for column, own in columns.items() for key in own.only_in_b)
    return TableResult(entries, "group", only_in_a, only_in_b)


def _total(parts: list[Counts]) -> Counts:
    """By halves, so that many groups of distinct values take no quadratic time."""
    if len(parts) <= 1:
        return parts[0] if parts else Counts({})
    return _total(parts[: len(parts) // 2]) + _total(parts[len(parts) // 2 :])


def on_shared_outcomes(first: list[Counts], second: list[Counts]) -> Tallies:
    listed = [[label for counts in side for label in counts] for side in (first, second)]
    matched = match_values(*listed)
    amounts = [
        np.array([n for counts in side for n in counts.to_dict().values()]) for side in (first, second)
    ]
    a, b = map(Counts._from_rows, matched, amounts)
    outcomes = align(a._in_order(first[0]._order), b._in_order(second[0]._order)).outcomes
    place = {outcomes.label(position): position for position in range(outcomes.size)}
    tallies = []
    for side, labels, counts in zip((first, second), matched, amounts, strict=True):
        positions = np.array([place[label] for label in labels])
        ends = pairwise(accumulate(map(len, side), initial=0))
        tallies.append([(positions[start:stop], counts[start:stop]) for start, stop in ends])
    return outcomes, tallies[0], tallies[1]
