"""Does each draw come from its own law? The checks of PIT values, on all draws and in each band."""

import math
from collections.abc import Callable, Sequence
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
_PILES_WEIGHT = 0.02
_NOTABLE_WIDTH = 1e-3
_AS_TELLING = 0.6
_LOG_CLEAR = math.log(1e-3)
"""Below this p-value, a further band is named."""
_Checks = Callable[[Ints], list[Part]]


def judge_pits(
    pits: PitRanges, piles: dict[float, Floats], bands: Sequence[Band], vocabulary: Vocabulary
) -> Result:
    samples = len(pits.values)
    if pits.impossible.any():
        tail = Bracket(-math.inf, -math.inf, "an impossible outcome was seen")
        found = _impossible(pits, bands)
    else:
        checks = PitChecks(pits, piles, vocabulary)
        parts, found = _in_bands(checks.parts, bands, 1 - _PILES_WEIGHT, samples)
        if piles:
            of_piles, piled = _in_bands(checks.pile_parts, bands, _PILES_WEIGHT, samples)
            parts += of_piles
            # A pile shows even where it is too small to matter, so the other checks get to place it.
            if not found or found[0].log_pvalue > _LOG_CLEAR:
                found = sorted(found + piled, key=lambda finding: finding.log_pvalue)
        tail = combine(parts).tail
    # A wide range is spread evenly over the bars that it spans.
    middles = pits.low + (pits.high - pits.low) * np.random.default_rng(0).random(samples)
    twentieths = np.histogram(middles[~pits.impossible], 20, (0, 1))[0]
    name = f"PIT value: where each draw fell in {vocabulary.law.replace('their', 'its')}, in percent"
    notes = []
    if (hidden := float(np.mean(pits.high - pits.low))) > _NOTABLE_WIDTH:
        notes.append(
            f"On average, {100 * hidden:.3g}% of a draw's law lies within the rounding of its value, or past "
            "where the cdf can be worked out. A difference within that part goes unseen."
        )
    return build_result(
        [Part(1.0, tail, found[:MOST_FINDINGS].copy, notes.copy)],
        Details(NO_DISTANCE, partial(plot_twentieths, twentieths, name)),
        hypothesis=vocabulary.hypothesis,
        statistic=abs(tail.log_high),
        samples=samples,
        distinct=len(np.unique(pits.values)),
    )


def _tail(checks: _Checks, rows: Ints) -> Bracket:
    return combine(checks(rows) if len(rows) else []).tail


def _in_bands(
    checks: _Checks, bands: Sequence[Band], weight: float, samples: int
) -> tuple[list[Part], list[Finding]]:
    """A part for each band; and the findings of the strongest, and of each that stands out without it."""
    parts = within(weight, [Part(band.weight, _tail(checks, band.rows(samples))) for band in bands])
    found: list[Finding] = []
    spoken_of = np.zeros(samples, dtype=bool)
    log_pvalues = np.array([part.tail.log_high - math.log(part.weight) for part in parts])
    for index in np.argsort(log_pvalues, kind="stable")[: np.count_nonzero(log_pvalues <= LOG_LEVEL)]:
        rows, share = bands[index].rows(samples), parts[index].weight
        if found and _tail(checks, rows[~spoken_of[rows]]).log_high > _LOG_CLEAR + math.log(share):
            continue
        own = _most_telling(within(share, checks(rows)))
        found += [_placed(finding, bands[index]) for finding in (own[:1] if found else own)]
        if own:
            spoken_of[rows] = True
    return parts, sorted(found, key=lambda finding: finding.log_pvalue)


def _most_telling(parts: Sequence[Part]) -> Sequence[Finding]:
    """Those of the shift and the spread, unless the last part, which is of counts, has far more evidence."""
    of_scores, of_counts = combine(parts[:-1]).findings(), combine(parts[-1:]).findings()
    if of_scores and (not of_counts or of_scores[0].log_pvalue <= _AS_TELLING * of_counts[0].log_pvalue):
        return of_scores
    return of_counts


def _placed(finding: Finding, band: Band) -> Finding:
    return (
        replace(finding, description=f"where {band.words}, {finding.description}") if band.words else finding
    )


def _impossible(pits: PitRanges, bands: Sequence[Band]) -> list[Finding]:
    """Placed in the smallest band that holds them all, if chance would hardly put them there."""
    first, total, samples = int(pits.impossible.argmax()), int(pits.impossible.sum()), len(pits.values)
    text = f"impossible values, such as {pits.values[first]:.9g} at draw {first}"
    sizes = [
        len(rows) if pits.impossible[rows := band.rows(samples)].sum() == total else samples for band in bands
    ]
    best = int(np.argmin(sizes))
    is_placed = total * math.log(sizes[best] / samples) < _LOG_CLEAR + math.log(bands[best].weight)
    finding = Finding(text, total, 0.0, -math.inf)
    return [_placed(finding, bands[best]) if is_placed else finding]


def plot_twentieths(counts: Floats | Ints, name: str, said: Annotations, ax: "Axes | None") -> "Axes":
    from urnstat._report.plots import plot_fit

    ends = range(5, 101, 5)
    placed = place(Counts(dict(zip(ends, map(int, counts), strict=True))), Distribution.uniform(ends))
    marks = [mark._replace(impossible=False) for mark in said.marks]
    return plot_fit(placed, marks, title=said.title, name=name, ax=ax)
