"""All the evidence against a shape, as one part, for outcomes and for real numbers."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from urnstat._estimation.measurements import Measurements
from urnstat._estimation.sample import Sample
from urnstat._estimation.shapes.excesses import Excesses, excesses, findings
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

Describe = Callable[[float, float], str]
"""Words for the values from one place to another."""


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
    groups, describe = found.groups, partial(_describe_outcomes, support, sample.start)
    statistic = (
        _standardised(groups.observed[0], groups.trials[0], groups.shares[0]) if len(groups.trials) else 0
    )
    return Evidence([part], shape, cells, describe, statistic)


def _standardised(observed: float, trials: float, share: float) -> float:
    return (observed - trials * share) / math.sqrt(trials * share * (1 - share)) if share < 1 else 0.0


def of_measurements(sample: Measurements, shape: str) -> Evidence:
    """The same for real numbers."""
    cells = Cells.of(sample)
    kinds = [deep_excesses(cells, shape), *([[clearest_bulge(cells)]] if shape == "convex" else [])]
    parts = []
    for found in kinds:
        log_pvalue = max(excess.log_pvalue for excess in found)
        tail = Bracket(log_pvalue, log_pvalue, "exact comparisons of spacings, with weighted Bonferroni")
        parts.append(Part(1 / len(kinds), tail, partial(_findings, found, _describe_values, log_pvalue)))
    statistic = max(
        min(_standardised(each.observed, each.trials, each.share) for each in found) for found in kinds
    )
    return Evidence(parts, shape, partial(Cells.of, sample), _describe_values, statistic)


def _findings(found: Sequence[Excess], describe: Describe, log_pvalue: float) -> list[Finding]:
    if log_pvalue > LOG_LEVEL:
        return []
    listed = []
    for start, low, high, end, observed, trials, share, *_ in found:
        sides = [describe(*side) for side in ((start, low), (high, end)) if side[0] < side[1]]
        text = f"{describe(low, high)}, {'between' if len(sides) == 2 else 'next to'} {' and '.join(sides)}"
        listed.append(Finding(text, observed, float(trials * share), log_pvalue))
    return listed


def _describe_outcomes(support: Support, origin: int, low: float, high: float) -> str:
    first = min(origin + round(low), support.outcomes.size - 1)
    return support.describe(first, max(origin + round(high), first + 1))


def _describe_values(low: float, high: float) -> str:
    return words.values(*(short(end, high - low) for end in (low, high)))


def short(value: float, scale: float) -> int | float:
    """A number with few digits, within a hundredth of `scale` of `value`."""
    slack = scale / 100 if math.isfinite(scale) else abs(value) / 1000
    return words.roundest(value - slack, value + slack) if value - slack < value + slack else float(value)
