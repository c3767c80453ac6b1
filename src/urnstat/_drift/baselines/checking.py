"""One column of a table against a baseline's, as the kind that the baseline fixed."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from urnstat._data import Counts, align
from urnstat._drift import groups, judging, scales
from urnstat._drift.baselines import histograms, unlisted
from urnstat._drift.baselines.labels import from_json
from urnstat._drift.baselines.layout import Group, SavedColumn
from urnstat._drift.entries import Entry, Options, Together
from urnstat._drift.groups import Compared
from urnstat._drift.kinds import (
    CATEGORY,
    IDENTIFIER,
    MEASUREMENT,
    TIME,
    Reading,
    kind_option,
    quickest,
    read_column,
)
from urnstat._drift.numbers import differ_one_by_one, plainly_differ_as_codes
from urnstat._drift.stratified import stratified_test
from urnstat._errors import InputError, Wording, option
from urnstat._hypothesis_tests.homogeneity.measurements import distance_on_cells
from urnstat._labels.matching import match_values
from urnstat._labels.values import show
from urnstat._results.building import ratios_at_share, with_details, with_notes
from urnstat._results.combining import check_total
from urnstat._sources.columns import Column, CountedColumn, counted, only_missing
from urnstat._sources.queries import QueriedColumn

# The first table alone chose the test, so each that it might have chosen has its own part of alpha.
_EACH_USUAL, _EACH_FORM_RULE, _EACH_TEXT_SCALE = 0.3, 0.014, 0.005
check_total(np.array([_EACH_USUAL, _EACH_FORM_RULE, _EACH_TEXT_SCALE]), [3, 5, 3])

_MAY_BE_CODES = (
    "Single values changed more than ranges did, as with codes, and the baseline holds only ranges. To "
    "measure such a change, remake the baseline with the kind 'category' for this column."
)

Side = Counts | QueriedColumn | groups.Side
Judged = tuple[Entry, list[Counts]]
"""One group's test, and the two tables' counts as it saw them."""


def check_column(saved: SavedColumn, side: Side, options: Options) -> tuple[Compared, Reading]:
    """The column's tests, and how it was read."""
    whole = quickest(groups.whole_column(side))
    if not whole.rows:
        raise ValueError("There are no samples: the second table is empty. At least one is needed.")
    if "form_rule" in saved:
        (compared, reading), share = _on_forms(saved, side, whole, options), _EACH_FORM_RULE
    elif "scale" in saved:
        compared, reading = _on_cuts(saved, side, whole, options)
        in_text = reading.spelled or saved["scale"]["of"] not in ("time", whole.type)
        share = _EACH_TEXT_SCALE if in_text else _EACH_USUAL
    else:
        compared, reading = _on_values(saved, side, whole, options)
        share = 1.0 if saved["kind_chosen"] and saved["kind"] == CATEGORY else _EACH_USUAL
    suggestion = _suggestion(saved, reading)

    def settled(entry: Entry) -> Entry:
        # The first table also chose between a measurement's values and its cuts, whose ratios differ.
        result = ratios_at_share(entry.result, 0.5) if saved["kind"] == MEASUREMENT else entry.result
        return replace(entry, result=result, kind=saved["kind"], alpha_share=share, suggestion=suggestion)

    return replace(compared, entries={key: settled(own) for key, own in compared.entries.items()}), reading


def _suggestion(saved: SavedColumn, reading: Reading) -> Wording | None:
    of_times = reading.scale is not None and reading.scale.number is scales.TIMES.number
    if saved["kind_chosen"] or not (of_times or (saved["kind"] == CATEGORY and reading.a.type == "text")):
        return None
    own = kind_option(from_json(saved["name"]), TIME if of_times else IDENTIFIER)
    return Wording(f"{own.python} to Baseline", f"{own.command} to urnstat baseline")


def _counts(group: Group) -> Counts:
    missing = group["rows"] - sum(group["counts"])
    return Counts._from_rows([*map(from_json, group["values"]), None], [*group["counts"], missing])


def _on_values(saved: SavedColumn, side: Side, whole: Column, options: Options) -> tuple[Compared, Reading]:
    order = tuple(map(from_json, saved.get("order", [])))
    first = {from_json(group["group"]): _counts(group)._in_order(order) for group in saved["groups"]}
    reading = read_column(from_json(saved["name"]), groups.whole_column(first), whole, saved["kind"])
    if not saved["kind_chosen"]:
        may_be_codes = reading.kind == MEASUREMENT and reading.cells is None and reading.scale is None
        as_codes = may_be_codes and plainly_differ_as_codes(align(reading.a.count(), reading.b.count()))
        reading = replace(reading, fixed=False, as_codes=as_codes, may_be_codes=False)
    if isinstance(side, Counts | QueriedColumn):
        return Compared({None: judging.judge_column(reading, options)}), reading
    return groups.compare_groups((first, side), reading, options), reading


def _on_forms(saved: SavedColumn, side: Side, whole: Column, options: Options) -> tuple[Compared, Reading]:
    column = unlisted.Unlisted(whole)
    rule, readings = column.rule_beside(saved["form_rule"]), []

    def judge(group: Group, part: Column) -> Judged:
        second = column if part is whole else unlisted.Unlisted(part)
        result, reading, counts = unlisted.judge(group, second, saved["kind"], rule, options)
        readings.append(reading)
        return judging.entry_of(result, reading), counts

    parts = groups.parts_of(side, whole, as_text=True)
    compared, tallies = _by_group(saved, parts, judge, options)
    reading = replace(readings[0], profiles=unlisted.pooled(readings))
    # Repeats within groups do not add up to the table's, so then the second table speaks for both.
    profiles = readings[0].profiles if parts.get(None) is whole else (column.profile, column.profile)
    return _with_together(compared, tallies, reading), replace(reading, profiles=profiles)


def _on_cuts(saved: SavedColumn, side: Side, whole: Column, options: Options) -> tuple[Compared, Reading]:
    scale = _scale(saved, whole)
    numbers = scales.as_numbers(whole, scale)
    if scale and isinstance(numbers, CountedColumn):
        scale = replace(scale, odd=scales.unread(counted(whole), numbers, scale))
        if scale.odd and options.drop_missing and numbers.valued < 0.99 * counted(whole).valued:
            raise ValueError(f"Values such as {show(scale.odd)} are not written as the baseline's were.")
    spelled = scale is not None and scale.spelling is not None
    reading = Reading(MEASUREMENT, numbers, numbers, scale, spelled=spelled, fixed=saved["kind_chosen"])

    def judge(group: Group, part: Column) -> Judged:
        second = numbers if part is whole else scales.as_numbers(part, scale)
        if "values" not in group:
            return _between_cuts(group, replace(reading, b=second), options)
        own = replace(reading, a=CountedColumn(_counts(group)), b=counted(second), may_be_codes=False)
        return judging.judge_column(own, options), [
            judging.counts_of(column, options) for column in (own.a, own.b)
        ]

    compared, tallies = _by_group(saved, groups.parts_of(side, whole), judge, options)
    return _with_together(compared, tallies, reading), reading


def _scale(saved: SavedColumn, whole: Column) -> scales.Scale | None:
    own = saved["scale"]
    if own["of"] != "number":
        return scales.TIMES if own["of"] == "time" else scales.DURATIONS
    if whole.type == "number" and "unit" not in own:
        return None
    before, after = own.get("unit", ["", ""])
    cuts = [from_json(cut) for group in saved["groups"] for cut in group.get("all_rows", {}).get("cuts", [])]
    usual = CountedColumn(Counts._from_rows(cuts, np.ones(len(cuts))))
    return scales.in_unit((before, after), own.get("decimal_mark", "."), usual, counted(whole))


def _between_cuts(group: Group, reading: Reading, options: Options) -> Judged:
    """The test sees the rows that did not choose its cuts, and the distance sees all."""
    every, tested = group["all_rows"], group["tested_rows"]
    fine, cells = histograms.beside([every, tested], reading.b)
    absent = reading.b.rows - int(cells.second.sum())
    missing = [0, 0, 0] if options.drop_missing else [every["missing"], tested["missing"], absent]
    a, b = only_missing(sum(tested["counts"]) + tested["missing"]), only_missing(reading.b.rows)
    entry = judging.judge_column(
        replace(reading, a=a, b=b, cells=cells if len(cells.lows) else None), options
    )
    sizes = sum(every["counts"]) + missing[0], int(cells.second.sum()) + missing[2]
    distance = partial(distance_on_cells, fine, (missing[0], missing[2]))
    result = with_details(entry.result, distance=distance, metric="interval")
    whole = reading.scale is None and all(from_json(cut) % 1 == 0 for cut in every["cuts"])
    if whole and not reading.fixed and differ_one_by_one(fine.first, fine.second):
        result = with_details(result, distance=partial(_up_to_one, distance), metric="tv")
        result = with_notes(result, [_MAY_BE_CODES].copy)
    labels = np.append(cells.highs, np.nan)
    sides = (cells.first, missing[1]), (cells.second, missing[2])
    counts = [Counts._from_rows(labels, np.append(*own)) for own in sides]
    return replace(entry, result=replace(result, samples=sum(sizes), sample_sizes=sizes)), counts


def _up_to_one(on_intervals: Callable[[float], tuple[float, float]], error: float) -> tuple[float, float]:
    """Total variation is at least the distance on intervals, and counts between cuts set it no limit."""
    return on_intervals(error)[0], 1.0


def _by_group(
    saved: SavedColumn, parts: dict[Any, Column], judge: Callable[[Group, Column], Judged], options: Options
) -> tuple[Compared, list[list[Counts]]]:
    """The test of each group that both tables hold, and the counts that each saw."""
    names, others = match_values([from_json(group["group"]) for group in saved["groups"]], list(parts))
    first, second = (
        dict(zip(names, saved["groups"], strict=True)),
        dict(zip(others, parts.values(), strict=True)),
    )
    if len(first) < len(names) or len(second) < len(others):
        raise ValueError(f"One group is spelled in two ways, among {show(parts, 10)}. Spell each in one way.")
    if options.drop_missing and len(first) + len(second) > 2:
        first = {name: group for name, group in first.items() if _has_values(group)}
        second = {name: part for name, part in second.items() if groups.has_values(part)}
    judged = {name: judge(first[name], second[name]) for name in first if name in second}
    if not judged:
        raise InputError("The two tables share no group. Choose another column for ", option("by"), ".")
    only_in_a, only_in_b = (tuple(name for name in own if name not in judged) for own in (first, second))
    entries = {name: entry for name, (entry, _) in judged.items()}
    return Compared(entries, only_in_a, only_in_b), [counts for _, counts in judged.values()]


def _has_values(group: Group) -> bool:
    return bool(group.get("values") or group.get("forms") or any(group.get("all_rows", {}).get("counts", [])))


def _with_together(compared: Compared, counts: list[list[Counts]], reading: Reading) -> Compared:
    if len(counts) < 2:
        return compared
    tallies = groups.on_shared_outcomes(*map(list, zip(*counts, strict=True)))
    together = judging.entry_for_all_groups(stratified_test(*tallies), tallies[0], reading)
    return replace(compared, entries=compared.entries | {Together(): together})
