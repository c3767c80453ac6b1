"""Does each draw come from its own law? The checks of PIT values, on all draws and in each band."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from urnstat._arrays import Floats, Ints
from urnstat._data import Counts, Distribution, place
from urnstat._data.laws.varying import PitRanges
from urnstat._hypothesis_tests.per_draw.bands import Band
from urnstat._hypothesis_tests.per_draw.pit_checks import PitChecks, Vocabulary
from urnstat._results import Annotations, Details, Finding, Result
from urnstat._results.building import build_result
from urnstat._results.combining import Part, combine, within
from urnstat._results.finding import LOG_LEVEL, MOST_FINDINGS
from urnstat._tails import Bracket

if TYPE_CHECKING:
    from matplotlib.axes import Axes

NO_DISTANCE = (
    "Each draw has its own reference and is seen once, so no distance between distributions can be bounded."
)
FORECASTS = Vocabulary(
    high="the forecasts are too low",
    low="the forecasts are too high",
    spread="the forecasts are too narrow",
    close="the forecasts are too wide",
    values="outcomes",
    law="their forecast",
    hypothesis="the forecasts",
)
DRAWS = Vocabulary(
    high="the draws are too high",
    low="the draws are too low",
    spread="the draws are too spread out",
    close="the draws are too close together",
    values="values",
    law="their law",
    hypothesis="the reference",
)
_SIDE_EFFECT = 0.1
"""A shift or a spread with less than this share of the evidence in its band is not named."""
_LOG_FURTHER_FAULT = math.log(1e-3)


def judge_pits(pits: PitRanges, piles: dict[float, Floats], bands: Sequence[Band], vocabulary: Vocabulary) -> Result:
    samples = len(pits.values)
    if pits.impossible.any():
        tail, found = Bracket(-math.inf, -math.inf, "an impossible outcome was seen"), _impossible(pits, bands)
    else:
        checks = PitChecks(pits, piles, vocabulary)
        parts = [Part(band.weight, _tail(checks, band.rows(samples))) for band in bands]
        tail, found = combine(parts).tail, _findings(checks, bands, parts, samples)
    # A wide range is spread evenly over the bars that it spans.
    middles = pits.low + (pits.high - pits.low) * np.random.default_rng(0).random(samples)
    twentieths = np.histogram(middles[~pits.impossible], 20, (0, 1))[0]
    name = f"PIT value: where each draw fell in {vocabulary.law.replace('their', 'its')}, in percent"
    return build_result(
        [Part(1.0, tail, found.copy)],
        Details(NO_DISTANCE, partial(plot_twentieths, twentieths, name)),
        hypothesis=vocabulary.hypothesis,
        statistic=-tail.log_high,
        samples=samples,
        distinct=len(np.unique(pits.values)),
    )


def _tail(checks: PitChecks, rows: Ints) -> Bracket:
    return combine(checks.parts(rows) if len(rows) else []).tail


def _findings(checks: PitChecks, bands: Sequence[Band], parts: Sequence[Part], samples: int) -> list[Finding]:
    """Those of the strongest band, and of each other that stands out without the draws already spoken of."""
    found: list[Finding] = []
    spoken_of = np.zeros(samples, dtype=bool)
    log_pvalues = np.array([part.tail.log_high - math.log(part.weight) for part in parts])
    for index in np.argsort(log_pvalues, kind="stable")[: np.count_nonzero(log_pvalues <= LOG_LEVEL)]:
        band, rows = bands[index], bands[index].rows(samples)
        if found and _tail(checks, rows[~spoken_of[rows]]).log_high > _LOG_FURTHER_FAULT + math.log(band.weight):
            continue
        weighted = within(band.weight, checks.parts(rows))
        of_scores, of_counts = combine(weighted[:2]).findings(), combine(weighted[2:]).findings()[:1]
        if of_scores and of_counts:
            strongest = min(of_scores[0].log_pvalue, of_counts[0].log_pvalue)
            of_scores = [each for each in of_scores if each.log_pvalue <= _SIDE_EFFECT * strongest]
            of_counts = [each for each in of_counts if not of_scores or each.log_pvalue == strongest]
        own = sorted([*of_scores, *of_counts], key=lambda finding: finding.log_pvalue)
        found += [_placed(finding, band) for finding in (own[:1] if found else own)]
        spoken_of[rows] |= bool(own)
    return sorted(found, key=lambda finding: finding.log_pvalue)[:MOST_FINDINGS]


def _placed(finding: Finding, band: Band) -> Finding:
    return replace(finding, description=f"where {band.words}, {finding.description}") if band.words else finding


def _impossible(pits: PitRanges, bands: Sequence[Band]) -> list[Finding]:
    """Placed in the smallest band that holds them all, if chance would hardly put them there."""
    first, total, samples = int(pits.impossible.argmax()), int(pits.impossible.sum()), len(pits.values)
    text = f"impossible values, such as {pits.values[first]:.9g} at draw {first}"
    sizes = [len(rows) if pits.impossible[rows := band.rows(samples)].sum() == total else samples for band in bands]
    best = int(np.argmin(sizes))
    is_placed = total * math.log(sizes[best] / samples) < _LOG_FURTHER_FAULT + math.log(bands[best].weight)
    finding = Finding(text, total, 0.0, -math.inf)
    return [_placed(finding, bands[best]) if is_placed else finding]


def plot_twentieths(counts: Floats | Ints, name: str, said: Annotations, ax: "Axes | None") -> "Axes":
    from urnstat._report.plots import plot_fit

    ends = range(5, 101, 5)
    placed = place(Counts(dict(zip(ends, map(int, counts), strict=True))), Distribution.uniform(ends))
    marks = [mark._replace(impossible=False) for mark in said.marks]
    return plot_fit(placed, marks, title=said.title, name=name, ax=ax)
