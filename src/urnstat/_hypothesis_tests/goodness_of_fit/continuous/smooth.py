"""The checks of real numbers that look for a smooth change: a shift, a stretch, or a tilt to one end.

The default test spreads its weight over many kinds of fault. These few get weight enough to keep it level
with Anderson and Darling's test, and with Kolmogorov and Smirnov's, where those are at their best.
"""

import math
from functools import partial

import numpy as np
from scipy import special

from urnstat._data.quantile_cells import PitValues
from urnstat._groups.evidence import from_placement
from urnstat._groups.groups import PartitionCheck
from urnstat._groups.trends import coarse_ranges
from urnstat._hypothesis_tests.default import best_partition
from urnstat._results.combining import Part, ScreenedPart
from urnstat._tails import Bracket

_KOLMOGOROV = 0.25
_TRENDS = (
    (0.3, lambda u: u),
    (0.2, special.ndtri),
    (0.1, np.log),
    (0.1, lambda u: np.log1p(-u)),
    (0.05, lambda u: special.ndtri(u) ** 2),
)
"""The share of each trend, and its score. They are best for a shift of a logistic or a normal law, a power of
a uniform one, the rate of an exponential one, and the scale of a normal one."""


def smooth_parts(pit_values: PitValues) -> list[Part | ScreenedPart]:
    # Massart's form of the Dvoretzky-Kiefer-Wolfowitz inequality.
    log_pvalue = math.log(2) - 2 * pit_values.total * max(*pit_values.one_sided_gaps, 0.0) ** 2
    kolmogorov = Part(_KOLMOGOROV, Bracket.at(log_pvalue, "Kolmogorov's test"))
    return [kolmogorov, ScreenedPart(1 - _KOLMOGOROV, partial(_best_trend, pit_values))]


def _best_trend(pit_values: PitValues, enough: float) -> Bracket | None:
    evidence = from_placement(pit_values.placed)
    masses, counts = coarse_ranges(evidence.line)
    if len(masses) < 3 or pit_values.impossible.total:
        return None
    middles = np.cumsum(masses) - masses / 2
    trends = [PartitionCheck(share, masses, counts, score(middles)) for share, score in _TRENDS]
    return best_partition(evidence.null, trends, 1 - _KOLMOGOROV, enough, worth=0.5)
