"""A test of two samples of ordered values, with its distance on intervals and its findings as ranges."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from urnstat._arrays import Ints
from urnstat._data import Aligned, Counts
from urnstat._hypothesis_tests.homogeneity.anytime import interval_ends
from urnstat._intervals import intervals, ratios
from urnstat._report import words
from urnstat._results import ALPHA, Finding, Result
from urnstat._results.building import with_details, with_findings, with_notes
from urnstat._results.finding import briefly, located, out_of, span_of
from urnstat._results.ratios import Ratios
from urnstat._sources.cuts import Stretches
from urnstat._tails.single import log_hypergeometric_tail

Test = Callable[[Counts, Counts], Result]
"""Every pair of counts goes through one such call."""
Label = Callable[[float], Any] | None
"""What a number stands for, if it was read from a time or from text."""
_STRONG = 1e-6
"""A scattered group with a larger p-value is mostly the echo of small moves in several ranges."""


def on_intervals(result: Result, aligned: Aligned, *, reword: bool = True, label: Label = None) -> Result:
    """A test of values in order, with the distance on intervals. The missing value comes last."""
    ends = interval_ends if result.anytime else intervals.between_samples
    distance = partial(ends, aligned.first, aligned.second)
    if aligned.outcomes.ordered:
        values = aligned.outcomes.values(np.arange(len(aligned.first) - aligned.outcomes.missing))
        cells = Stretches(values, values, aligned.first[: len(values)], aligned.second[: len(values)])
        result = _with_medians(result, cells, label)
    if reword and aligned.outcomes.ordered:
        ranges = partial(
            _findings_on_ranges, result.log_pvalue, values, values, aligned.first, aligned.second, exact=True
        )
        result = with_findings(result, ranges)
    return with_details(result, distance=distance, metric="interval")


def on_cells(cells: Stretches, missing: tuple[int, int], test: Test, label: Label = None) -> Result:
    coarse = cells.coarse()
    labels = np.where(coarse.single, coarse.lows, coarse.lows / 2 + coarse.highs / 2)
    sides = zip((coarse.first, coarse.second), missing, strict=True)
    result = test(*(Counts._from_rows(labels, counts) + Counts({None: absent}) for counts, absent in sides))
    highs = np.where(coarse.single, coarse.lows, coarse.highs)
    counts = np.append(coarse.first, missing[0]), np.append(coarse.second, missing[1])
    ranges = partial(_findings_on_ranges, result.log_pvalue, coarse.lows, highs, *counts, exact=False)
    return with_details(
        _with_medians(with_findings(result, ranges), cells, label),
        distance=partial(distance_on_cells, cells, missing),
        metric="interval",
        ratios=partial(_ratios_on_cells, coarse, missing),
    )


def _with_medians(result: Result, cells: Stretches, label: Label) -> Result:
    if result.pvalue > ALPHA or not (cells.first.any() and cells.second.any()):
        return result
    places = [np.searchsorted(np.cumsum(counts), counts.sum() / 2) for counts in (cells.first, cells.second)]
    return with_notes(result, partial(_move_of_median, cells.lows[places], cells.highs[places], label))


def _move_of_median(lows: Any, highs: Any, label: Label) -> list[str]:
    """From the ends of the cell that holds each sample's median. Of two middle values it takes the lower."""
    ends = zip(lows.tolist(), highs.tolist(), strict=True)
    first, second = (low if low == high else words.roundest(low, high) for low, high in ends)
    if label:
        before, after = words.label(label(float(first))), words.label(label(float(second)))
    else:
        before, after = words.move(first, second)
    about = "" if np.array_equal(lows, highs) else "about "
    if before == after:
        return [f"The median stayed at {about}{before}."]
    return [f"The median {'rose' if second > first else 'fell'} from {about}{before} to {after}."]


def distance_on_cells(cells: Stretches, missing: tuple[int, int], error: float) -> tuple[float, float]:
    """Within a cell of several values, either table's may all come before the other's."""
    first, second = np.append(cells.first, missing[0]), np.append(cells.second, missing[1])
    a, b, several = int(first.sum()), int(second.sum()), np.append(~cells.single, False)
    drift = np.cumsum(first) / a - np.cumsum(second) / b
    widest = (drift + several * second / b).max(initial=0) - (drift - several * first / a).min(initial=0)
    low, _ = intervals.between_samples(first, second, error)
    return low, intervals.ends(float(widest), (a, b), error)[1]


def _ratios_on_cells(cells: Stretches, missing: tuple[int, int]) -> Ratios:
    """Of the missing value, and of each value that fills a cell. A cell of several is no fixed outcome."""
    labels = [*Counts._from_rows(cells.lows[cells.single], np.ones(cells.single.sum())), None]
    first, second = (
        np.append(c[cells.single], m) for c, m in zip((cells.first, cells.second), missing, strict=True)
    )
    sizes = int(cells.first.sum()) + missing[0], int(cells.second.sum()) + missing[1]
    seen = np.flatnonzero(first + second)
    most_distinct = sum(sizes) - int(first.sum() + second.sum()) + len(seen)
    return ratios.of_some(
        [labels[i] for i in seen].__getitem__, first[seen], second[seen], sizes, most_distinct
    )


def _findings_on_ranges(
    floor: float, lows: Any, highs: Any, a: Ints, b: Ints, own: Sequence[Finding], *, exact: bool
) -> list[Finding]:
    """Unless each cell is one `exact` value, only ranges mean anything."""
    findings, found = list(own), []
    widest = _widest_gap(floor, a, b, len(lows))
    # When a few common values all move, each is more significant than the shift, which says more.
    ranges = [f for f in findings if span_of(f) and f.outcomes != (None,)]
    if widest.pvalue <= ALPHA and not any(_gap(f) > _gap(widest) / 2 for f in ranges):
        findings.insert(0, widest)
    in_ranges = any(span_of(f) and f.outcomes != (None,) for f in findings)
    for finding in findings:
        first, last = span_of(finding) or (len(lows), len(lows))
        if first < len(lows) and not (finding.outcomes and lows[first] == highs[first]):
            above = words.roundest(highs[first - 1], lows[first]) if first else None
            up_to = words.roundest(highs[last], lows[last + 1]) if last + 1 < len(lows) else None
            finding = replace(finding, description=words.stretch(above, up_to), outcomes=())
        # A scattered group is worth reading only if it is strong, and beside ranges the strongest of all.
        if span_of(finding) or (exact and finding.pvalue <= _STRONG and (finding is own[0] or not in_ranges)):
            found.append(briefly(finding))
    growth = b.sum() / a.sum()
    return [
        own for at, own in enumerate(found) if not any(_repeats(own, other, growth) for other in found[:at])
    ]


def _repeats(finding: Finding, earlier: Finding, growth: float) -> bool:
    """Whether a range overlaps an earlier one, and moves the same way by under twice the factor."""
    span, other = span_of(finding), span_of(earlier)
    overlap = span and other and span[0] <= other[1] and other[0] <= span[1]
    if finding.outcomes or earlier.outcomes or not overlap:
        return False
    own, known = (
        math.log(((each.second or 0) + 1) / (each.observed + 1) / growth) for each in (finding, earlier)
    )
    return own * known > 0 and abs(own) < abs(known) + math.log(2)


def _widest_gap(floor: float, a: Ints, b: Ints, values: int) -> Finding:
    """The range whose share moved most. Its p-value pays for all ranges, and is at least the test's."""
    sizes = int(a.sum()), int(b.sum())
    present = int(a[:values].sum()) or 1, int(b[:values].sum()) or 1
    drift = np.append(0, np.cumsum(a[:values] / present[0] - b[:values] / present[1]))
    start, stop = sorted([int(drift.argmin()), int(drift.argmax())])
    cut = int(np.abs(drift - drift[-1]).argmax())
    if abs(drift[cut] - drift[-1]) > 0.7 * np.ptp(drift):  # an open range is easier to read
        start, stop = cut, values
    first, second = int(a[start:stop].sum()), int(b[start:stop].sum())
    expected = (first + second) * sizes[0] / sum(sizes)
    # When values go missing every range shrinks, so it must also have moved among the values that are left.
    tail = max(
        log_hypergeometric_tail(first, n, first + second, n + m, upper=first > expected).item()
        for n, m in (sizes, present)
    )
    log_pvalue = min(max(tail + 2 * math.log(values + 1), floor), 0.0)
    return located(out_of(Finding("", first, expected, log_pvalue, (), second), sizes), (start, stop - 1))


def _gap(finding: Finding) -> float:
    return abs(finding.observed - finding.expected)
