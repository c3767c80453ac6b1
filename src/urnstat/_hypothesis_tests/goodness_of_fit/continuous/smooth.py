"""The checks of real numbers that look for a smooth change: a shift, a stretch, or a tilt to one end.

The default test spreads its weight over many kinds of fault. These few get weight enough to keep it level
with Anderson and Darling's test, and with Kolmogorov and Smirnov's, where those are at their best.
"""

import math

import numpy as np
from scipy import special

from urnstat._data.quantile_cells import PitValues
from urnstat._groups.evidence import from_placement
from urnstat._groups.groups import PartitionCheck
from urnstat._results.combining import SideTest

_GROUPS = 64
_KOLMOGOROV = 0.25
_TRENDS = (
    (0.3, lambda levels: levels),
    (0.2, special.ndtri),
    (0.1, np.log),
    (0.1, lambda levels: np.log1p(-levels)),
    (0.05, lambda levels: special.ndtri(levels) ** 2),
)
"""The share of each trend, and its score. They are best for a shift of a logistic or a normal law, a power of
a uniform one, the rate of an exponential one, and the scale of a normal one."""


def smooth_test(levels: PitValues, enough: float) -> SideTest:
    """A trend's exact tail is computed only if its adjusted log p-value looks to be under `enough`."""
    # Massart's form of the Dvoretzky-Kiefer-Wolfowitz inequality.
    log_pvalue = math.log(2 / _KOLMOGOROV) - 2 * levels.total * max(*levels.one_sided_gaps, 0.0) ** 2
    best = SideTest(min(log_pvalue, 0.0), "Kolmogorov's test")
    evidence = from_placement(levels.placed)
    null, (masses, counts) = evidence.null, evidence.line.even_groups(_GROUPS)
    if len(masses) < 3 or levels.impossible.total:
        return best
    middles = np.cumsum(masses) - masses / 2
    trends = [PartitionCheck(share, masses, counts, score(middles)) for share, score in _TRENDS]
    guesses = [trend.screen(null) - math.log(trend.weight) for trend in trends]
    enough = min(enough, best.log_pvalue, math.log(0.5))
    if min(guesses) > enough:
        return best
    trend = trends[int(np.argmin(guesses))]
    log_weight = math.log(trend.weight / 2)
    tail = trend.scored(null).quick_tail(enough + log_weight)
    return min(
        best,
        SideTest(tail.log_high - log_weight, f"trend, by {tail.method}"),
        key=lambda side: side.log_pvalue,
    )
