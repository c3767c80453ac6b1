"""Checks for smooth changes along ordered outcomes: in location, spread, skew and the weight of the tails."""

import math
from collections.abc import Iterator

import numpy as np
from scipy import special

from urnstat._arrays import Floats, Ints
from urnstat._groups.evidence import Evidence, Line
from urnstat._groups.groups import PartitionCheck

_FRACTIONS = special.ndtr(np.concatenate([[-np.inf], np.linspace(-2.7, 2.7, 19), [np.inf]]))
"""Groups of equal width on a normal scale. They keep 99% of what a shift shows, and 95% of a stretch."""
_MOST_RANKED = 48
"""Up to so many outcomes, each keeps its own rank."""
_RANK_FRACTIONS = np.linspace(0, 1, 17)


def trend_checks(evidence: Evidence, weight: float) -> Iterator[PartitionCheck]:
    """Location has half of the weight, spread a quarter, and the skew and the tails an eighth each."""
    if evidence.outcomes and evidence.outcomes.ordered:
        masses, counts, slopes = _trends(evidence, ranks=False)
        for share, row in zip((1 / 2, 1 / 4, 1 / 8, 1 / 8), slopes, strict=True):
            yield PartitionCheck(weight * share, masses, counts, row)


def shift_check(evidence: Evidence, *, ranks: bool) -> PartitionCheck:
    """The trend in location alone. With `ranks`, it is Wilcoxon's and Mann and Whitney's test."""
    masses, counts, slopes = _trends(evidence, ranks=ranks)
    return PartitionCheck(1.0, masses, counts, slopes[0])


def coarse_ranges(line: Line, fractions: Floats = _FRACTIONS) -> tuple[Floats, Floats]:
    """The masses and counts of the ranges, none empty, whose ends are near these fractions of the mass."""
    cuts = line.cuts_near(fractions)
    cuts[0], cuts[-1] = 0, line.size
    masses, counts = line.between(cuts)
    return masses[masses > 0], counts[masses > 0]


def _trends(evidence: Evidence, *, ranks: bool) -> tuple[Floats, Floats, Floats]:
    """The masses and counts of some ranges, and four rows of slopes along them.

    These are Neyman's smooth tests: the first four Hermite polynomials in the outcomes' normal scores.
    """
    line = evidence.line
    counts: Floats | Ints
    if ranks and line.size <= _MOST_RANKED:
        masses, counts = line.every_cell()
    else:
        masses, counts = coarse_ranges(line, _RANK_FRACTIONS if ranks else _FRACTIONS)
    ends = np.cumsum(masses)
    # The mean of a polynomial over a slice of the normal law comes from the one before it, at the two edges.
    z = special.ndtri(np.clip(ends[:-1] / ends[-1], 1e-9, 1 - 1e-9))
    edges = np.zeros((4, len(masses) + 1))
    edges[:, 1:-1] = np.array([np.ones_like(z), z, z * z - 1, z * (z * z - 3)]) * np.exp(-z * z / 2)
    slopes = (edges[:, :-1] - edges[:, 1:]) / (np.maximum(masses / ends[-1], 1e-9) * math.sqrt(2 * math.pi))
    if ranks:
        slopes[0] = 2 * ends - masses
    return masses, counts.astype(float), slopes
