"""A valid chi-squared p-value in closed form, at any sample size.

Halve the cells again and again. Given a node's count, its left half's count is binomial, or hypergeometric
for two samples. A uniform point in that count's slice of probability would give an exact standard normal,
independent of all coarser ones, so the squares would add up to an exact chi-squared variable. The functions
here bound that sum without drawing the points. docs/proofs/tails.md has the proof.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from urnstat._arrays import Floats, Ints
from urnstat._tails import single
from urnstat._tails.mid_tails import MidTails, binomial_mid_tails, hypergeometric_mid_tails

_ROUNDING = 1e-9
"""More than the relative error of a sum of squared scores, or of a chi-squared tail."""
_MOST_RISK = 1 / 6
"""Gauss's inequality has its simple form up to this probability."""
_TREND_TERMS = 256
"""Enough for a split that runs 3.5 standard deviations against a trend."""


class Halves(NamedTuple):
    """The totals of the two halves of every node, coarsest first."""

    left: Floats
    right: Floats


def halves(values: NDArray[np.number]) -> Halves:
    """Halves two or more cells until each stands alone, which takes one split fewer than there are cells.

    The cells lie along the last axis. No total comes from a subtraction.
    """
    cells = values.shape[-1]
    padded = np.zeros((*values.shape[:-1], cells + 1))
    padded[..., :cells] = values
    totals = np.add.reduceat(padded, _node_edges(cells), axis=-1)
    return Halves(totals[..., 0::3], totals[..., 1::3])


@lru_cache(maxsize=64)
def _node_edges(cells: int) -> Ints:
    """The start, middle and end of each node in turn."""
    lows, highs, generations = np.array([0]), np.array([cells]), []
    while len(lows):
        middles = (lows + highs) // 2
        nodes = np.column_stack([lows, middles, highs])
        generations.append(nodes.ravel())
        lows, highs = nodes[:, :2].ravel(), nodes[:, 1:].ravel()
        lows, highs = lows[highs - lows > 1], highs[highs - lows > 1]
    return np.concatenate(generations)


def multinomial_upper_tail(counts: Floats | Ints, masses: Floats) -> float:
    """A log p-value for counts that are too far from proportion to the positive `masses`."""
    (left, left_mass), (right, right_mass) = halves(np.array([counts, masses]))
    noise = (1 / left_mass + 1 / right_mass).sum() * (left_mass[0] + right_mass[0]) / (left[0] + right[0])
    return log_upper_tail(binomial_mid_tails(left, right, left_mass, right_mass), noise)


def hypergeometric_upper_tail(first: Floats | Ints, pooled: Floats | Ints) -> float:
    """A log p-value for the first sample's counts, given the positive pooled counts of two samples."""
    (a, b), (c, d) = halves(np.array([first, pooled - first]))
    one, other = a[0] + c[0], b[0] + d[0]
    noise = (1 / (a + b) + 1 / (c + d)).sum() * (one + other) ** 2 / (one * other)
    return log_upper_tail(hypergeometric_mid_tails(a, b, c, d), noise)


def multinomial_lower_tail(counts: Floats | Ints, masses: Floats) -> float:
    """A log p-value for counts that are too close to proportion to the positive `masses`."""
    (left, left_mass), (right, right_mass) = halves(np.array([counts, masses]))
    lighter = np.where(left_mass <= right_mass, left, right)
    chances = np.minimum(left_mass, right_mass) / (left_mass + right_mass)
    return _log_lower_tail(single.log_binomial_tail(lighter, left + right, chances, upper=[[0], [1]]))


def hypergeometric_lower_tail(first: Floats | Ints, pooled: Floats | Ints) -> float:
    """A log p-value for two samples that agree too well."""
    (a, marked), (c, rest) = halves(np.array([first, pooled]))
    return _log_lower_tail(single.log_hypergeometric_tail(a, a + c, marked, marked + rest, upper=[[0], [1]]))


def multinomial_trend(counts: Floats, masses: Floats, slopes: Floats) -> float:
    """A log p-value for counts that lean toward the cells with higher `slopes`."""
    (left, left_mass, left_sum), (right, right_mass, right_sum) = halves(
        np.array([counts, masses, masses * slopes])
    )
    steps, mass = left_sum / left_mass - right_sum / right_mass, left_mass + right_mass
    light = left_mass <= right_mass
    chances = np.minimum(left_mass, right_mass) / mass
    tails = single.log_binomial_tail(
        np.where(light, left, right), left + right, chances, upper=(steps > 0) == light
    )
    return _log_linear_tail(tails, np.abs(steps) * np.sqrt(left_mass * right_mass / mass))


def hypergeometric_trend(first: Floats, pooled: Floats, slopes: Floats) -> float:
    """The same for the first of two samples."""
    (a, marked, left_sum), (c, rest, right_sum) = halves(np.array([first, pooled, pooled * slopes]))
    steps, total = left_sum / marked - right_sum / rest, marked + rest
    tails = single.log_hypergeometric_tail(a, a + c, marked, total, upper=steps > 0, terms=_TREND_TERMS)
    return _log_linear_tail(tails, np.abs(steps) * np.sqrt(marked * rest / total))


def _log_linear_tail(log_tails: Floats, weights: Floats) -> float:
    """From each split's tail in the direction of the trend, ties included, which gives its least score."""
    used = weights > 1e-6 * weights.max()
    if not used.any():
        return 0.0
    score = -(weights[used] * special.ndtri_exp(log_tails[used])).sum() / math.sqrt(
        np.square(weights[used]).sum()
    )
    return min(float(special.log_ndtr(-score)) * (1 - _ROUNDING) + _ROUNDING, 0.0)


def normal_scores(tails: MidTails) -> Floats:
    """The size of the normal score nearest to 0 that each split's count allows."""
    return _upper_quantile(tails.with_ties)


def log_upper_tail(tails: MidTails, noise: float) -> float:
    """A log p-value from splits, each of which has its stated law given those before it.

    `noise` is about the sum of one over the splits' variances. It only picks the sharper of two valid bounds,
    but it must be fixed by the null hypothesis and the margins.
    """
    freedom = tails.logs.size
    step = math.sqrt(noise / freedom)  # between the scores of neighbouring counts
    # Near p = 0.001, the first bound adds 1.6 step sqrt(freedom) to log p, and the second 3 times its risk.
    risk = min((step / 4) ** (2 / 3), _MOST_RISK)
    if 1.6 * step * math.sqrt(freedom) <= 3 * risk:
        return log_chi_squared_tail(float(np.square(normal_scores(tails)).sum()), freedom)
    # A squared score lies above its tangent at the middle of the slice. The tangents add up to a symmetric
    # variable with one peak, which by Gauss's inequality is below `-shortfall` with probability `risk`.
    scores = _upper_quantile(tails.logs)
    slopes = scores * special.erfcx(scores * math.sqrt(0.5)) * tails.widths
    variance = float(np.square(slopes).sum()) * (math.pi / 2) / 3
    shortfall = math.sqrt(2 * variance / (9 * risk))
    log_tail = log_chi_squared_tail(float(np.square(scores).sum()) - shortfall, freedom)
    return min(log_tail - math.log1p(-risk), 0.0)


def _log_lower_tail(log_tails: Floats) -> float:
    """From both tails of each count, ties included. The larger gives the score that is furthest from 0."""
    squares = float(np.square(special.ndtri_exp(log_tails.max(axis=0))).sum()) * (1 + _ROUNDING)
    return log_chi_squared_lower_tail(squares, log_tails.shape[1])


def log_chi_squared_lower_tail(value: float, freedom: int) -> float:
    """The log of the lower tail, never below the truth."""
    shape, x = freedom / 2, value / 2
    tail = special.gammainc(shape, x)
    # Past a million degrees of freedom, SciPy cuts short its series for a small tail.
    if tail > (single.LEAST_TRUSTED if freedom <= 10**6 else 1e-5):
        return min(math.log(tail) + 1e-6, 0.0)
    # The power series of the tail is below a geometric one.
    return float(special.xlogy(shape, x)) - x - math.lgamma(shape + 1) - math.log1p(-x / (shape + 1))


def log_chi_squared_tail(value: float, freedom: int) -> float:
    """The log of the upper tail: never below the truth, and finite however small."""
    shape, x = freedom / 2, max(value, 0.0) / 2 * (1 - _ROUNDING)
    tail = special.gammaincc(shape, x)
    if tail > single.LEAST_TRUSTED:
        return min(math.log(tail) + _ROUNDING, 0.0)
    # From x on, the log density falls at a rate of at least 1 - (shape - 1) / x.
    return (shape - 1) * math.log(x) - x - math.lgamma(shape) - math.log1p(-max(shape - 1, 0) / x)


def _upper_quantile(log_tails: Floats) -> Floats:
    return np.maximum(-special.ndtri_exp(np.minimum(log_tails, 0.0)), 0.0)
