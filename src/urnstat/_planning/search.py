"""The least sample size, distance or count that is enough."""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass

from scipy.special import ndtri, ndtri_exp

from urnstat._secant import crossing
from urnstat._tails.single import log_binomial_tail

_NEARBY = 4
_MOST_JUMPY = 3000
"""Past this size, a search's own precision is coarser than the jumps."""


@dataclass(frozen=True)
class Search:
    """A range in which a plan is sought: of sample sizes at one epsilon, or of epsilons at one size."""

    size_at: Callable[[float], tuple[int, float]]
    """The samples and the epsilon at each point."""
    start: float
    low: float
    high: float
    slope: float
    """About how fast a `surplus` grows with the log of the point."""
    whole: bool
    """Whether the points are sample sizes."""

    def least(self, surplus: Callable[[float], float], precision: float = 0.003) -> float | None:
        """About the least point with ``surplus(point) >= 0``, or None if none is found."""
        return least(
            surplus, self.start, self.low, self.high, slope=self.slope, precision=precision, whole=self.whole
        )


def surplus(log_error: float, allowed: float, other: float) -> float:
    """The log of the signal over that needed, were the statistic normal, when the other error is `other`.

    It is 0 where the error is just what is `allowed`, and grows about as fast as the log of the samples.
    """
    needed = -float(ndtri(allowed))
    base = max(-float(ndtri(other)), 1 - needed)
    ratio = (base - float(ndtri_exp(min(log_error, 0.0)))) / (base + needed)
    return math.log(max(ratio, 0.3)) - 1e-12


def least(
    surplus: Callable[[float], float],
    start: float,
    low: float,
    high: float,
    *,
    slope: float = 1.0,
    precision: float = 0.003,
    whole: bool = False,
) -> float | None:
    """About the least positive x from `low` to `high` with ``surplus(x) >= 0``, or None if none is found."""
    return crossing(surplus, start, low, high, slope=slope, precision=precision, whole=whole)[1]


def least_nearby(surplus: Callable[[float], float], found: int, low: int) -> int:
    """Looks a little below a size that passed. With few samples, errors rise and fall like a saw's teeth."""
    if found > _MOST_JUMPY:
        return found
    size = found - 1
    while size >= max(low, found - _NEARBY):
        if surplus(size) >= 0:
            found = size
        size -= 1
    return found


def binomial_cut(trials: int, chance: float, log_level: float) -> int:
    """The least count that a binomial reaches with a log probability of at most `log_level`."""
    counts = range(trials + 1)
    return bisect_left(counts, True, key=lambda k: float(log_binomial_tail(k, trials, chance)) <= log_level)
