"""The standard normal and exponential laws, with all that the test of a family needs to know of each."""

import math
from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np
from scipy import special

from urnstat._arrays import Floats

Distortion = Callable[[Floats, float], Floats]
"""An increasing function of a standard variate, which departs further from a line as its strength grows."""


class StandardLaw(Protocol):
    """A family is the locations and scales of this law. The exponential's location is always 0."""

    @property
    def distortions(self) -> Sequence[Distortion]:
        """The kinds of departure that the likelihood ratio is tuned to."""

    @property
    def shape_weights(self) -> Sequence[float]:
        """Those of `shapes` in the simulated part, where Zhang's statistic has 4."""

    def cdf(self, z: Floats) -> Floats: ...
    def sf(self, z: Floats) -> Floats: ...
    def ppf(self, levels: Floats) -> Floats: ...

    def fit(self, values: Floats, shares: Floats, variances: Floats | float = 0.0) -> tuple[Floats, Floats]:
        """The likeliest location and scale of each row. A value may be a cell's mean, with its variance."""

    def draw_fit(self, rng: np.random.Generator, size: int) -> tuple[float, float]:
        """The fit of a fresh standard sample."""

    def cells(self, low: Floats, high: Floats) -> tuple[Floats, Floats, Floats | float]:
        """The log probability of each cell, the mean within it, and the variance if `fit` needs it."""

    def within(self, low: Floats, high: Floats, uniforms: Floats) -> Floats:
        """A draw from the law within each cell."""

    def shapes(self, z: Floats, shares: Floats, levels: Floats) -> list[Floats]:
        """Measures of the shape of each standardised row, whose values should lie near these quantiles."""

    def log_outlier_tail(self, ordered: Floats) -> float:
        """Bonferroni's bound on the chance that a value lies so far from the others."""


class Normal:
    distortions: Sequence[Distortion] = (
        lambda z, t: np.exp(t * z / 2),  # skewed
        lambda z, t: -np.exp(-t * z / 2),
        lambda z, t: np.logaddexp(0, t * z) + z * t / 100,  # one short tail
        lambda z, t: z * t / 100 - np.logaddexp(0, -t * z),
        lambda z, t: z + t * np.logaddexp(0, 3 * z - 5),  # one heavy tail
        lambda z, t: z - t * np.logaddexp(0, -3 * z - 5),
        lambda z, t: z * np.exp(t * z**2 / 8),  # two heavy tails
        lambda z, t: z * (1 + t * np.abs(z)),  # a sharp peak
        lambda z, t: special.ndtr(math.sqrt(t) * z),  # flat
        lambda z, t: z + t * np.tanh(4 * z),  # two peaks
        lambda z, t: z + t * np.tanh(4 * z - 3),
        lambda z, t: z + t * np.tanh(4 * z + 3),
    )
    shape_weights = (1.5, 1.5, 1, 1, 1, 1)

    def cdf(self, z: Floats) -> Floats:
        return special.ndtr(z)

    def sf(self, z: Floats) -> Floats:
        return special.ndtr(-z)

    def ppf(self, levels: Floats) -> Floats:
        return special.ndtri(levels)

    def fit(self, values: Floats, shares: Floats, variances: Floats | float = 0.0) -> tuple[Floats, Floats]:
        mean = values @ shares
        return mean, np.sqrt(((values - mean[..., None]) ** 2 + variances) @ shares)

    def draw_fit(self, rng: np.random.Generator, size: int) -> tuple[float, float]:
        return rng.normal() / math.sqrt(size), math.sqrt(rng.chisquare(size - 1) / size)

    def cells(self, low: Floats, high: Floats) -> tuple[Floats, Floats, Floats]:
        low = np.maximum(low, np.minimum(high, 0) - 40)  # a lognormal's first cell has no lower end
        _, log_top, share = _from_the_left(low, high)
        log_mass = log_top + np.log(np.maximum(share, 1e-300))
        first, second = (np.exp(-(end**2 + math.log(2 * math.pi)) / 2 - log_mass) for end in (low, high))
        # The formulas cancel in a narrow cell, whose ends then settle the matter.
        mean = (first - second).clip(low, high)
        return log_mass, mean, (1 + low * first - high * second - mean**2).clip(0, (high - low) ** 2 / 4)

    def within(self, low: Floats, high: Floats, uniforms: Floats) -> Floats:
        sign, log_top, share = _from_the_left(low, high)
        return sign * special.ndtri_exp(log_top + np.log1p(-uniforms * share))

    def shapes(self, z: Floats, shares: Floats, levels: Floats) -> list[Floats]:
        """The quantile plot's bend, each way; kurtosis; Geary's ratio; the range; and bimodality."""
        bend, squares = z @ (shares * self.ppf(levels) ** 2), z * z
        skewness, kurtosis = (squares * z) @ shares, (squares * squares) @ shares
        return [bend, -bend, kurtosis, -np.abs(z) @ shares, z[:, 0] - z[:, -1], skewness**2 - kurtosis]

    def log_outlier_tail(self, ordered: Floats) -> float:
        """Grubbs's test, with Student's tail at t bounded by its density there times (1 + t^2 / df) / t."""
        size, df = len(ordered), len(ordered) - 2
        ends = (ordered[0], ordered[1:]), (ordered[-1], ordered[:-1])
        t = max(abs(end - rest.mean()) / max(rest.std(), 1e-150) for end, rest in ends) * math.sqrt(df / size)
        log_tail = -(df - 1) / 2 * math.log1p(t * t / df) - math.log(t * math.sqrt(df))
        return math.log(2 * size) + log_tail - float(special.betaln(df / 2, 0.5))


def _from_the_left(low: Floats, high: Floats) -> tuple[Floats, Floats, Floats]:
    """Mirrors cells to the left: the sign, the log of the cdf at the top, and the cell's share of that."""
    sign = np.where(low + high > 0, -1.0, 1.0)
    log_top = special.log_ndtr(np.minimum(high, -low))
    return sign, log_top, -np.expm1(special.log_ndtr(np.minimum(low, -high)) - log_top)


class Exponential:
    distortions: Sequence[Distortion] = (
        lambda z, t: z ** (1 + t),  # Weibull
        lambda z, t: z ** (1 / (1 + t)),
        lambda z, t: np.expm1(t * z / 2),  # Pareto
        lambda z, t: -np.expm1(-t * z),  # bounded
        lambda z, t: z + t / 4,  # shifted
        lambda z, t: z + t * np.sqrt(z),  # too few small values, or too many
        lambda z, t: z * z / (z + t / 4),
        lambda z, t: np.sqrt(z) * (1 + z) ** (0.5 + 1 / (1 + t)) * t + z / 2,  # near a lognormal
        lambda z, t: z + t * special.expit(8 * z - 10),  # two peaks
    )
    shape_weights = (2, 2, 2, 2)

    def cdf(self, z: Floats) -> Floats:
        return -np.expm1(-z)

    def sf(self, z: Floats) -> Floats:
        return np.exp(-z)

    def ppf(self, levels: Floats) -> Floats:
        return -np.log1p(-levels)

    def fit(self, values: Floats, shares: Floats, variances: Floats | float = 0.0) -> tuple[Floats, Floats]:
        mean = values @ shares
        return np.zeros_like(mean), mean

    def draw_fit(self, rng: np.random.Generator, size: int) -> tuple[float, float]:
        return 0.0, rng.gamma(size) / size

    def cells(self, low: Floats, high: Floats) -> tuple[Floats, Floats, float]:
        width = np.maximum(high - low, 1e-300)
        return np.log(self.cdf(width)) - low, low + 1 - 1 / special.exprel(width), 0.0

    def within(self, low: Floats, high: Floats, uniforms: Floats) -> Floats:
        return low + self.ppf(uniforms * self.cdf(high - low))

    def shapes(self, z: Floats, shares: Floats, levels: Floats) -> list[Floats]:
        """Moran's mean log and Greenwood's mean square, each way."""
        logs, squares = np.log(np.maximum(z, 1e-300)) @ shares, (z * z) @ shares
        return [logs, -logs, squares, -squares]

    def log_outlier_tail(self, ordered: Floats) -> float:
        """Fisher's test of the largest value's share of the sum."""
        others = max(ordered[:-1].sum() / ordered.sum(), 1e-300)
        return math.log(len(ordered)) + (len(ordered) - 1) * math.log(others)
