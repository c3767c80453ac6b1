"""Finite-sample bounds on the distance on intervals: the largest gap in the probability of one interval.

Between two distribution functions it is the range of their difference, 0 included, which for a sample is
Kuiper's statistic. The bounds hold for any distributions, ties included.
docs/proofs/intervals.md proves them.
"""

import math

import numpy as np
from scipy import special

from urnstat._arrays import Ints
from urnstat._intervals.inequalities import hoeffding
from urnstat._results.combining import divide

_STEPS = np.unique(np.geomspace(2, 1e7, 120).astype(np.int64))
"""Choices of K in the bound P(Kuiper's statistic > v) <= 2 (K - 1) exp(-2 m v^2 (1 - 1/K)^2)."""
_LOG_FACTORS = np.log(2.0 * (_STEPS - 1))
_KEPT = 1 - 1 / _STEPS


def log_kuiper_tail(gap: float, samples: int) -> float:
    """The log of a bound on the chance that a sample is `gap` or more from its own source."""
    return min(float(np.min(_LOG_FACTORS - 2 * samples * (max(gap, 0.0) * _KEPT) ** 2)), 0.0)


def kuiper_radius(samples: int, error: float) -> float:
    """A sample is this near to its source on every interval, except with chance `error`.

    >>> round(kuiper_radius(10_000, 0.05), 4)
    0.019
    """
    return float(np.min(np.sqrt((_LOG_FACTORS - math.log(error)) / (2 * samples)) / _KEPT))


def shortfall(error: float, *sizes: int) -> float:
    """How far below the true distance that of one or two samples can be, except with chance `error`."""
    return hoeffding(sum(1 / size for size in sizes), error)


def excess(error: float, *sizes: int) -> float:
    """How far above the true distance that of one or two samples can be, except with chance `error`."""
    apart = sum(map(kuiper_radius, sizes, divide(error, [1 / len(sizes)] * len(sizes))))
    exponents = len(sizes) * _LOG_FACTORS + special.gammainccinv(len(sizes), error) * (1 + 1e-9)
    together = np.sqrt(sum(1 / size for size in sizes) * exponents / 2) / _KEPT
    return min(apart, float(together.min()))


def ends(gap: float, sizes: tuple[int, ...], error: float) -> tuple[float, float]:
    """Bounds on the true distance, given that of one sample from a reference or of two from each other."""
    lower, upper = divide(error, [1 / 2, 1 / 2])
    return gap - excess(lower, *sizes), gap + shortfall(upper, *sizes)


def gap_between(first: Ints, second: Ints) -> float:
    """The distance on intervals between two samples, whose counts are of the same ascending values."""
    drift = np.cumsum(first) / first.sum() - np.cumsum(second) / second.sum()
    return float(drift.max(initial=0) - drift.min(initial=0))


def between_samples(first: Ints, second: Ints, error: float) -> tuple[float, float]:
    """Bounds on the distance between the sources of two samples. Each end may err with half of `error`."""
    return ends(gap_between(first, second), (int(first.sum()), int(second.sum())), error)
