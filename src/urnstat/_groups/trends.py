"""Checks for smooth changes along ordered outcomes: in location, spread, skew and the weight of the tails."""

import math

import numpy as np
from scipy import special

from urnstat._arrays import Floats, Ints
from urnstat._groups.evidence import Evidence
from urnstat._groups.groups import PartitionCheck

_WEIGHTS = (2.0, 0.8, 0.3, 0.3)
_FRACTIONS = special.ndtr(np.concatenate([[-np.inf], np.linspace(-2.7, 2.7, 19), [np.inf]]))
"""Groups of equal width on a normal scale. They keep 99% of what a shift shows, and 95% of a stretch."""
_MOST_RANKED = 48
"""Up to so many outcomes, each keeps its own rank."""
_RANK_FRACTIONS = np.linspace(0, 1, 17)


def trend_checks(evidence: Evidence, *, ranks: bool) -> list[PartitionCheck]:
    """Neyman's smooth tests: the first four Hermite polynomials in the outcomes' normal scores.

    With `ranks` the first is the sum of ranks, as in Wilcoxon's and Mann and Whitney's test.
    """
    line = evidence.line
    counts: Floats | Ints
    if ranks and line.size <= _MOST_RANKED:
        masses, counts = line.every_cell()
    else:
        cuts = line.cuts_near(_RANK_FRACTIONS if ranks else _FRACTIONS)
        cuts[0], cuts[-1] = 0, line.size
        masses, counts = line.between(cuts)
        masses, counts = masses[masses > 0], counts[masses > 0]
    ends = np.cumsum(masses)
    # The mean of a polynomial over a slice of the normal law comes from the one before it, at the two edges.
    z = special.ndtri(np.clip(ends[:-1] / ends[-1], 1e-9, 1 - 1e-9))
    edges = np.zeros((len(_WEIGHTS), len(masses) + 1))
    edges[:, 1:-1] = np.array([z * 0 + 1, z, z * z - 1, z * (z * z - 3)]) * np.exp(-z * z / 2)
    slopes = (edges[:, :-1] - edges[:, 1:]) / (np.maximum(masses / ends[-1], 1e-9) * math.sqrt(2 * math.pi))
    if ranks:
        slopes[0] = 2 * ends - masses
    seen = counts.astype(float)
    return [PartitionCheck(weight, masses, seen, row) for weight, row in zip(_WEIGHTS, slopes, strict=True)]
