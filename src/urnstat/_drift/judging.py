"""The test of one column, as the kind that it is, and what the choice of that kind costs."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from urnstat._data import Aligned, Counts, Outcomes, align
from urnstat._drift import untested
from urnstat._drift.entries import Entry, Options
from urnstat._drift.kinds import CATEGORY, MEASUREMENT, Reading
from urnstat._drift.numbers import differ_as_codes, is_jagged_in
from urnstat._drift.ranges import Ranges
from urnstat._drift.sparseness import root_sum
from urnstat._hypothesis_tests.homogeneity.measurements import on_cells, on_intervals
from urnstat._intervals import ratios
from urnstat._results import Finding, Result
from urnstat._results.building import with_details, with_findings, with_notes
from urnstat._results.combining import check_total
from urnstat._results.finding import span_of
from urnstat._results.ratios import Ratios
from urnstat._sources.columns import Column
from urnstat._sources.cuts import Stretches

# Any of several tests may be reported, by a choice that sees the data. docs/proofs/tables.md counts them.
_FORM_RULES, _TEXT_SCALES = 5, 4
_VALUES, _RECOUNTED, _UNTESTED = 0.9, 0.01, 0.09
"""Parts of a column's alpha. Within each, the values of both tables together pick the test."""
_EACH_DISTANCE, _EACH_FORM_RULE, _EACH_TEXT_SCALE = 0.45, 0.014, 0.005
"""Parts of the chance that its bounds err. In tables that grow, the last two are also parts of alpha."""
check_total([_VALUES, _RECOUNTED, _UNTESTED])
check_total(np.array([_EACH_DISTANCE, _EACH_FORM_RULE, _EACH_TEXT_SCALE]), [2, _FORM_RULES, _TEXT_SCALES])

_AS_CODES = "Single values changed more than ranges did, as with codes, so its distance counts each value."


def judge_column(reading: Reading, options: Options) -> Entry:
    if reading.profiles is not None:
        return entry_of(untested.judge_untested(reading, reading.profiles, options), reading)
    if reading.cells is not None:
        return _on_cells(reading, reading.cells, options)
    a, b = counts_of(reading.a, options), counts_of(reading.b, options)
    result = options.test(a, b)
    if reading.kind == CATEGORY:
        return _value_by_value(result, reading, a, b)
    aligned = align(a, b)
    if reading.may_be_codes and not reading.fixed and differ_as_codes(aligned):
        # Only a change of character changes the kind, so one baseline gives one kind on every ordinary day.
        if not reading.as_codes and not is_jagged_in(aligned, aligned.first):
            return _value_by_value(result, replace(reading, kind=CATEGORY), a, b)
        reading = replace(reading, as_codes=True)
    if reading.as_codes:
        return _value_by_value(with_notes(result, [_AS_CODES].copy), reading, a, b)
    # Whole numbers that were asked for are worded as any two samples of them are.
    reword = not (options.by_name and aligned.outcomes.integers)
    result = on_intervals(result, aligned, reword=reword, label=_label(reading))
    if not aligned.outcomes.ordered:  # every value is missing
        return entry_of(result, reading)
    values = _values(aligned.outcomes)
    first, second = aligned.first[: len(values)], aligned.second[: len(values)]
    ranges = Ranges(values, values, first, second, (a.total, b.total), _label(reading), options.anytime)
    if ranges.label and not options.anytime:
        result = with_details(result, ratios=partial(_labelled_ratios, aligned, ranges.label))
    return entry_of(_worded(result, ranges), reading, ranges)


def _value_by_value(result: Result, reading: Reading, a: Counts, b: Counts) -> Entry:
    return replace(entry_of(result, reading), roots=root_sum(a if a.total >= b.total else b))


def counts_of(column: Column, options: Options) -> Counts:
    return column.count()._present() if options.drop_missing else column.count()


def _on_cells(reading: Reading, cells: Stretches, options: Options) -> Entry:
    present = int(cells.first.sum()), int(cells.second.sum())
    sizes = present if options.drop_missing else (reading.a.rows, reading.b.rows)
    result = on_cells(cells, (sizes[0] - present[0], sizes[1] - present[1]), options.test, _label(reading))
    coarse = cells.coarse()
    ranges = Ranges(coarse.lows, coarse.highs, coarse.first, coarse.second, sizes, _label(reading), False)
    return entry_of(_worded(result, ranges), reading, ranges)


def entry_for_all_groups(result: Result, outcomes: Outcomes, reading: Reading) -> Entry:
    if reading.profiles is not None:
        result = untested.with_examples(result, reading, reading.profiles)
    elif (label := _label(reading)) and outcomes.ordered:
        values, none = _values(outcomes), np.zeros(0, np.int64)
        result = _worded(result, Ranges(values, values, none, none, (1, 1), label, False))
    return entry_of(result, reading)


def entry_of(result: Result, reading: Reading, ranges: Ranges | None = None) -> Entry:
    alpha_share, error_share = _shares(reading, anytime=result.anytime)
    return Entry(result, reading.kind, alpha_share, error_share, ranges, reading.suggestion)


def _shares(reading: Reading, *, anytime: bool) -> tuple[float, float]:
    """Of alpha and of the bounds' error. A pool that grows cannot pick a test for free."""
    if reading.profiles is not None:
        alpha_share, error_share = _EACH_FORM_RULE if anytime else _UNTESTED, _EACH_FORM_RULE
    elif reading.spelled:
        alpha_share, error_share = _EACH_TEXT_SCALE if anytime else _VALUES, _EACH_TEXT_SCALE / 2
    elif anytime and reading.scale:
        alpha_share, error_share = _EACH_TEXT_SCALE, _EACH_DISTANCE
    elif reading.fixed and not anytime:
        alpha_share, error_share = _VALUES, 1 - _TEXT_SCALES * _EACH_TEXT_SCALE
    else:
        alpha_share, error_share = _RECOUNTED if reading.recounted else _VALUES, _EACH_DISTANCE
    return alpha_share if anytime or reading.doubtful else 1.0, error_share


def _label(reading: Reading) -> Callable[[float], Any] | None:
    return reading.scale.label if reading.scale and reading.kind == MEASUREMENT else None


def _values(outcomes: Outcomes) -> Any:
    return outcomes.values(np.arange(outcomes.size - outcomes.missing))


def _worded(result: Result, ranges: Ranges) -> Result:
    """With findings in the column's own terms, such as dates, where its values were turned into numbers."""
    return with_findings(result, partial(_findings_in_own_terms, ranges)) if ranges.label else result


def _findings_in_own_terms(ranges: Ranges, findings: Sequence[Finding]) -> list[Finding]:
    assert ranges.label is not None
    found = []
    for finding in findings:
        span = span_of(finding)
        if span and span[0] < len(ranges.lows):
            text = ranges.describe(*span) + (" or missing" if span[1] >= len(ranges.lows) else "")
            found.append(
                replace(finding, description=text, outcomes=tuple(map(ranges.label, finding.outcomes)))
            )
        elif finding.outcomes == (None,):
            found.append(finding)
    return found


def _labelled_ratios(aligned: Aligned, label: Callable[[float], Any]) -> Ratios:
    found = ratios.between_samples(aligned)
    return replace(found, label=partial(_labelled, found.label, label))


def _labelled(number_at: Callable[[int], Any], label: Callable[[float], Any], position: int) -> Any:
    return None if (number := number_at(position)) is None else label(number)
