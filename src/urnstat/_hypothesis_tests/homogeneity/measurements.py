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
from urnstat._results.building import with_details, with_findings
from urnstat._results.finding import briefly, located, out_of, span_of
from urnstat._results.ratios import Ratios
from urnstat._sources.cuts import Stretches
from urnstat._tails.single import log_hypergeometric_tail

Test = Callable[[Counts, Counts], Result]
"""Every pair of counts goes through one such call."""


def on_intervals(result: Result, aligned: Aligned, *, reword: bool = True) -> Result:
    """A test of values in order, with the distance on intervals. The missing value comes last."""
    ends = interval_ends if result.anytime else intervals.between_samples
    distance = partial(ends, aligned.first, aligned.second)
    if reword and aligned.outcomes.ordered:
        values = aligned.outcomes.values(np.arange(len(aligned.first) - aligned.outcomes.missing))
        ranges = partial(
            _findings_on_ranges, result.log_pvalue, values, values, aligned.first, aligned.second, exact=True
        )
        result = with_findings(result, ranges)
    return with_details(result, distance=distance, metric="interval")


def on_cells(cells: Stretches, missing: tuple[int, int], test: Test) -> Result:
    coarse = cells.coarse()
    labels = np.where(coarse.single, coarse.lows, coarse.lows / 2 + coarse.highs / 2)
    sides = zip((coarse.first, coarse.second), missing, strict=True)
    result = test(*(Counts._from_rows(labels, counts) + Counts({None: absent}) for counts, absent in sides))
    highs = np.where(coarse.single, coarse.lows, coarse.highs)
    counts = np.append(coarse.first, missing[0]), np.append(coarse.second, missing[1])
    ranges = partial(_findings_on_ranges, result.log_pvalue, coarse.lows, highs, *counts, exact=False)
    return with_details(
        with_findings(result, ranges),
        distance=partial(_distance_on_cells, cells, missing),
        metric="interval",
        ratios=partial(_ratios_on_cells, coarse, missing),
    )


def _distance_on_cells(cells: Stretches, missing: tuple[int, int], error: float) -> tuple[float, float]:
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
    if widest.pvalue <= ALPHA and not any(span_of(f) and _gap(f) > _gap(widest) / 2 for f in findings):
        findings.insert(0, widest)
    for finding in findings:
        first, last = span_of(finding) or (len(lows), len(lows))
        if first < len(lows) and not (finding.outcomes and lows[first] == highs[first]):
            end = min(last, len(lows) - 1)
            above = words.roundest(highs[first - 1], lows[first]) if first else None
            up_to = words.roundest(highs[end], lows[end + 1]) if end + 1 < len(lows) else None
            text = words.stretch(above, up_to) + (" or missing" if last > end else "")
            finding = replace(finding, description=text, outcomes=())
        if exact or span_of(finding):
            found.append(briefly(finding))
    return found


def _widest_gap(floor: float, a: Ints, b: Ints, values: int) -> Finding:
    """The range whose share moved most. Its p-value pays for all ranges, and is at least the test's."""
    sizes = int(a.sum()), int(b.sum())
    drift = np.append(0, np.cumsum(a[:values] / sizes[0] - b[:values] / sizes[1]))
    start, stop = sorted([int(drift.argmin()), int(drift.argmax())])
    cut = int(np.abs(drift - drift[-1]).argmax())
    if abs(drift[cut] - drift[-1]) > 0.7 * np.ptp(drift):  # an open range is easier to read
        start, stop = cut, values
    first, second = int(a[start:stop].sum()), int(b[start:stop].sum())
    expected = (first + second) * sizes[0] / sum(sizes)
    tail = log_hypergeometric_tail(first, sizes[0], first + second, sum(sizes), upper=first > expected).item()
    log_pvalue = min(max(tail + 2 * math.log(values + 1), floor), 0.0)
    return located(out_of(Finding("", first, expected, log_pvalue, (), second), sizes), (start, stop - 1))


def _gap(finding: Finding) -> float:
    return abs(finding.observed - finding.expected)
