"""All the evidence against a shape, as one part, for outcomes and for real numbers."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from urnstat._estimation.measurements import Measurements
from urnstat._estimation.sample import Sample
from urnstat._estimation.shapes.excesses import Excesses, against_sides, excesses, findings
from urnstat._estimation.shapes.slopes import Slopes
from urnstat._estimation.shapes.spacings import Cells, Excess, clearest_bulge, deep_excesses
from urnstat._estimation.support import Support
from urnstat._report import words
from urnstat._results import Finding
from urnstat._results.combining import Part, combine_with_everyday
from urnstat._results.finding import LOG_LEVEL
from urnstat._tails import Bracket

_EVERYDAY_WEIGHT = 0.95
_FEWEST = 12
"""With fewer samples no valley stands out, so none is simulated."""
_WIDEST = 2**40
"""Floats cannot place samples within their outcomes, if those span more than this."""

Describe = Callable[[Excess], tuple[str, int]]
"""Words for an excess, and the number of samples that have the values which they name."""


class Evidence(NamedTuple):
    """Parts with exact tails, and the cells for a simulated one, if it applies."""

    deep: list[Part]
    shape: str
    cells: Callable[[], Cells] | None
    describe: Describe
    statistic: float
    """The clearest excess, in standard deviations."""

    def combined(self) -> list[Part]:
        """The parts of the whole test."""
        if self.cells is None:
            return self.deep
        slopes = Slopes(self.cells(), self.shape)
        part = combine_with_everyday(
            self.deep, slopes.tail, 0.5 if self.shape == "convex" else _EVERYDAY_WEIGHT
        )
        if part.tail.method == "simulation":
            part = replace(
                part, findings=partial(_findings, slopes.excesses, self.describe, part.tail.log_high)
            )
        return [part]


def of_outcomes(sample: Sample, support: Support, shape: str, found: Excesses | None = None) -> Evidence:
    """`found` is the sample's `excesses`, if they are at hand."""
    found = found or excesses(sample, shape)
    method = "exact binomial comparisons of neighbouring outcomes, with weighted Bonferroni"
    part = Part(1.0, Bracket(found.log_pvalue, found.log_pvalue, method), partial(findings, found, support))
    simulated = shape == "unimodal" and sample.total >= _FEWEST and sample.end - sample.start < _WIDEST
    cells = partial(Cells.of_outcomes, sample) if simulated else None
    groups, describe = found.groups, partial(_describe_outcomes, sample, support)
    statistic = (
        _standardised(groups.observed[0], groups.trials[0], groups.shares[0]) if len(groups.trials) else 0
    )
    return Evidence([part], shape, cells, describe, statistic)


def _standardised(observed: float, trials: float, share: float) -> float:
    return (observed - trials * share) / math.sqrt(trials * share * (1 - share)) if share < 1 else 0.0


def of_measurements(sample: Measurements, shape: str) -> Evidence:
    """The same for real numbers."""
    cells, describe = Cells.of(sample), partial(_describe_values, sample)
    kinds = [deep_excesses(cells, shape), *([[clearest_bulge(cells)]] if shape == "convex" else [])]
    parts = []
    for found in kinds:
        log_pvalue = max(excess.log_pvalue for excess in found)
        tail = Bracket(log_pvalue, log_pvalue, "exact comparisons of spacings, with weighted Bonferroni")
        parts.append(Part(1 / len(kinds), tail, partial(_findings, found, describe, log_pvalue)))
    statistic = max(
        min(_standardised(each.observed, each.trials, each.share) for each in found) for found in kinds
    )
    return Evidence(parts, shape, partial(Cells.of, sample), describe, statistic)


def _findings(found: Sequence[Excess], describe: Describe, log_pvalue: float) -> list[Finding]:
    """An excess counts ranks, which may part tied samples. A finding counts the samples as they were seen."""
    if log_pvalue > LOG_LEVEL:
        return []
    listed = []
    for excess in found:
        text, seen = describe(excess)
        listed.append(
            Finding(text, seen, float(seen * excess.trials * excess.share / excess.observed), log_pvalue)
        )
    return listed


def _describe_outcomes(sample: Sample, support: Support, excess: Excess) -> tuple[str, int]:
    start, low, high, end = (min(sample.start + round(place), sample.size) for place in excess[:4])
    low = min(low, sample.size - 1)
    high = max(high, low + 1)
    sides = [support.describe(*side) for side in ((start, low), (high, end)) if side[0] < side[1]]
    return against_sides(support.describe(low, high), sides), sample.part(low, high).total


def _describe_values(sample: Measurements, excess: Excess) -> tuple[str, int]:
    values, scale = sample.values, min(gap for gap in np.diff(excess[:4]).tolist() if gap > 0)
    start, low, high, end = (short(place, scale) for place in np.clip(excess[:4], *values[[0, -1]]).tolist())
    if not np.any((low <= values) & (values <= high)):  # The range lies within one value's cell.
        nearest = float(values[np.abs(values - low).argmin()])
        low, high = min(low, nearest), max(high, nearest)
    sides = [words.values(*side) for side in ((start, low), (high, end)) if side[0] < side[1]]
    seen = int(sample.counts[(low <= values) & (values <= high)].sum())
    return against_sides(words.values(low, high), sides), seen


def short(value: float, scale: float) -> int | float:
    """A number with few digits, within a hundredth of `scale` of `value`."""
    slack = scale / 100 if math.isfinite(scale) else abs(value) / 1000
    return words.roundest(value - slack, value + slack) if value - slack < value + slack else float(value)
