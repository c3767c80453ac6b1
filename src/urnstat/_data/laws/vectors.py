"""SciPy's four laws of rows, each turned into independent standard normal scores.

docs/proofs/vectors.md shows why the scores have that law, and how each law allows for rounding.
"""

import math
from abc import ABC, abstractmethod
from typing import Any

import numpy as np
import scipy

from urnstat._arrays import Bools, Floats
from urnstat._data.rounding import SPACINGS

_SINGLE, _DOUBLE = 2.0**-23, 2.0**-52
_TOTAL_ERROR = 2.0**-16
"""How far from 1 rounding may leave a sum or a length."""


def spacing_of(rows: Floats) -> float:
    """The relative spacing of float32 if all the values are float32's, and otherwise that of float64."""
    with np.errstate(over="ignore"):
        return _SINGLE if np.array_equal(rows.astype(np.float32), rows) else _DOUBLE


class VectorLaw(ABC):
    """A law of rows of numbers."""

    width: int
    rule: str
    """Words for the rows that are impossible."""

    def __str__(self) -> str:
        return f"{type(self).__name__.lower()}, {self.width:,} columns"

    @abstractmethod
    def possible(self, rows: Floats) -> Bools:
        """Which of these finite rows it can give."""

    def forgiving(self, rows: Floats, rng: np.random.Generator) -> tuple["VectorLaw", Floats]:
        """A law and rows in which the rounding of these rows no longer shows."""
        return self, rows

    def blur(self, rows: Floats) -> Floats:
        """The variance of the noise that `forgiving` adds to each column that varies, over its own."""
        return np.zeros(self.width)

    def log_chance(self, rows: Floats) -> float:
        """Of just these rows, in this order."""
        return -math.inf

    @abstractmethod
    def cuts(self, levels: Floats) -> tuple[Floats, Floats]:
        """For each column, values near these quantiles, and the chance of an entry at or below each."""

    @abstractmethod
    def scores(self, rows: Floats, rng: np.random.Generator) -> Floats:
        """Independent standard normals. Score j stands for column j, and the last column may have none."""


class Normal(VectorLaw):
    rule = "rows with an infinite entry"

    def __init__(self, mean: Floats, covariance: Floats) -> None:
        self.mean, self.covariance, self.width = mean, covariance, len(mean)
        self.sd = np.sqrt(np.abs(np.diag(covariance)))
        units = np.where(self.sd > 0, self.sd, 1)
        self._variances, self._axes = np.linalg.eigh(covariance / units / units[:, None])

    def possible(self, rows: Floats) -> Bools:
        return np.ones(len(rows), dtype=bool)

    def forgiving(self, rows: Floats, rng: np.random.Generator) -> tuple[VectorLaw, Floats]:
        """Adds normal noise to both, so much that a rounding error stays hidden in the mean of all rows."""
        noise = self._noise(rows)
        noisy = rows + np.sqrt(noise) * rng.standard_normal(rows.shape)
        return Normal(self.mean, self.covariance + np.diag(noise)), noisy

    def blur(self, rows: Floats) -> Floats:
        return np.asarray(self._noise(rows) / np.where(self.sd > 0, self.sd**2, np.inf))

    def _noise(self, rows: Floats) -> Floats:
        spacing, margin = spacing_of(rows), SPACINGS * math.sqrt(len(rows))
        noise = np.square(2 * margin * spacing * np.abs(self.mean))
        # A sampler factors the covariance, and rounds that too. Mixed precision needs more than float64's.
        noise += margin * max(spacing, 2.0**-36) * self._variances[-1] * self.sd**2
        if self._variances[0] < 1e-8:
            spectrum = np.linalg.eigvalsh(self.covariance)
            noise += 4 * margin * max(_DOUBLE * spectrum[-1], -spectrum[0], 1e-300)
        return np.asarray(noise)

    def cuts(self, levels: Floats) -> tuple[Floats, Floats]:
        cuts = self.mean[:, None] + self.sd[:, None] * scipy.special.ndtri(levels)
        return cuts, np.broadcast_to(levels, cuts.shape)

    def scores(self, rows: Floats, rng: np.random.Generator) -> Floats:
        """The symmetric whitening, which keeps each score as near as can be to its own column."""
        standard = ((rows - self.mean) / self.sd).clip(-1e30, 1e30)
        return np.clip(standard @ ((self._axes / np.sqrt(self._variances)) @ self._axes.T), -1e3, 1e3)


class Dirichlet(VectorLaw):
    rule = "rows with a negative entry, or a total other than 1"

    def __init__(self, alpha: Floats, least: float = 0.0) -> None:
        """Entries below `least` are known only to be that small."""
        self.alpha, self.least, self.width = alpha, least, len(alpha)
        self._after = _sums_after(alpha)

    def possible(self, rows: Floats) -> Bools:
        return (rows.min(axis=1) >= -_TOTAL_ERROR) & (np.abs(rows.sum(axis=1) - 1) <= _TOTAL_ERROR)

    def forgiving(self, rows: Floats, rng: np.random.Generator) -> tuple[VectorLaw, Floats]:
        total, largest, spacing = self.alpha.sum(), self.alpha.max(), spacing_of(rows)
        if total * max(largest / max(total - largest, 1), 1) * len(rows) * spacing**2 > 1:
            raise ValueError(
                f"With parameters that total {total:.3g}, a Dirichlet is too narrow to test on "
                f"{len(rows):,} rows at the precision of their floats. Draw in float64, or use smaller "
                "parameters."
            )
        # Left on the grid of floats, two entries would tie far more often than a narrow range allows.
        spread = rows.clip(0) * (1 + SPACINGS * spacing * rng.uniform(-1, 1, rows.shape))
        return Dirichlet(self.alpha, _least_entry(rows)), spread

    def cuts(self, levels: Floats) -> tuple[Floats, Floats]:
        own = self.alpha[:, None]
        others = (self._after + _sums_after(self.alpha[::-1])[::-1])[:, None]
        cuts = np.nan_to_num(scipy.special.betaincinv(own, others, levels)).clip(self.least, 1 - self.least)
        cuts = np.maximum.accumulate(cuts, axis=1)
        return cuts, scipy.special.betainc(own, others, cuts)

    def scores(self, rows: Floats, rng: np.random.Generator) -> Floats:
        """Stick-breaking: each entry's share of what the entries before it have left is a beta."""
        own, rest = rows[:, :-1], _sums_after(rows)[:, :-1]
        a, b, is_low = self.alpha[:-1], self._after[:-1], own < rest
        piece, stick = np.minimum(own, rest), np.maximum(own + rest, 2 * self.least)
        share = np.maximum(piece, self.least) / stick
        tails = scipy.special.betainc(np.where(is_low, a, b), np.where(is_low, b, a), share)
        tails[own + rest < 2 * self.least] = 1
        tails *= np.where(piece < self.least, rng.random(tails.shape), 1)
        return np.where(is_low, 1, -1) * normal_quantiles(tails)


class Direction(VectorLaw):
    """Uniform on the unit sphere. The squares of a row are a Dirichlet, and its signs are fair coins."""

    rule = "rows of a length other than 1"

    def __init__(self, width: int, least: float = 0.0) -> None:
        self.width, self._squares = width, Dirichlet(np.full(width, 0.5), least)

    def possible(self, rows: Floats) -> Bools:
        return np.asarray(np.abs(np.linalg.norm(rows.clip(-2, 2), axis=1) - 1) <= _TOTAL_ERROR)

    def forgiving(self, rows: Floats, rng: np.random.Generator) -> tuple[VectorLaw, Floats]:
        return Direction(self.width, _least_entry(rows)), rows

    def cuts(self, levels: Floats) -> tuple[Floats, Floats]:
        shape, least = (self.width - 1) / 2, self._squares.least
        halves = scipy.special.betaincinv(shape, shape, levels).clip(least, 1 - least)
        copies = (self.width, 1)
        return np.tile(2 * halves - 1, copies), np.tile(scipy.special.betainc(shape, shape, halves), copies)

    def scores(self, rows: Floats, rng: np.random.Generator) -> Floats:
        beyond = np.column_stack(
            [scipy.special.ndtr(-self._squares.scores(rows**2, rng)), rng.random(len(rows))]
        )
        return np.copysign(normal_quantiles(beyond / 2), rows)


class Multinomial(VectorLaw):
    def __init__(self, trials: int, chances: Floats) -> None:
        self.trials, self.chances, self.width = trials, chances / chances.sum(), len(chances)
        self.rule = f"rows that are not counts of {trials:,} possible outcomes"

    def possible(self, rows: Floats) -> Bools:
        are_counts = (rows >= 0) & (rows == np.floor(rows)) & ((rows == 0) | (self.chances > 0))
        return np.asarray(are_counts.all(axis=1) & (rows.sum(axis=1) == self.trials))

    def log_chance(self, rows: Floats) -> float:
        orders = len(rows) * math.lgamma(self.trials + 1) - scipy.special.gammaln(rows + 1).sum()
        return float(orders + scipy.special.xlogy(rows.sum(axis=0), self.chances).sum())

    def cuts(self, levels: Floats) -> tuple[Floats, Floats]:
        from scipy.stats import binom

        cuts = binom.ppf(levels, self.trials, self.chances[:, None]).clip(0, self.trials - 1)
        return cuts, binom.cdf(cuts, self.trials, self.chances[:, None])

    def scores(self, rows: Floats, rng: np.random.Generator) -> Floats:
        """Each count is a binomial of the trials that are left."""
        left, masses = rows + _sums_after(rows), self.chances + _sums_after(self.chances)
        chances = self.chances / np.where(masses > 0, masses, 1)
        scores = [binomial_scores(rows[:, j], left[:, j], chances[j], rng) for j in range(self.width - 1)]
        return np.column_stack(scores)


def binomial_scores(counts: Floats, trials: Floats, chances: Floats, rng: np.random.Generator) -> Floats:
    """Standard normals: the score of a uniform point in each count's slice of probability."""
    if np.ndim(chances) == 0:  # Then few cases differ. A complex number holds the two parts of each.
        cases, which = np.unique(counts + 1j * trials, return_inverse=True)
        counts, trials = cases.real, cases.imag
    else:
        which = np.arange(len(counts))
    # The far tail is the one that keeps its digits.
    is_high = counts > trials * chances
    hits, chances = np.where(is_high, counts, trials - counts), np.where(is_high, chances, 1 - chances)
    beyond = np.where(
        hits < trials, scipy.special.betainc(hits + 1, np.maximum(trials - hits, 1), chances), 0
    )
    with_ties = np.where(hits > 0, scipy.special.betainc(np.maximum(hits, 1), trials - hits + 1, chances), 1)
    tails = beyond[which] + rng.random(len(which)) * (with_ties - beyond)[which]
    return np.where(is_high[which], -1, 1) * normal_quantiles(tails)


def normal_quantiles(levels: Floats) -> Floats:
    return np.asarray(scipy.special.ndtri(levels.clip(1e-300, 1 - _DOUBLE / 2)))


def _sums_after(values: Floats) -> Floats:
    """The sum of the later entries of a row, with no subtraction."""
    sums = np.zeros(values.shape)
    sums[..., :-1] = np.cumsum(values[..., :0:-1], axis=-1)[..., ::-1]
    return sums


def _least_entry(rows: Floats) -> float:
    """A sampler that subtracts from 1 errs by a few spacings of 1, however small the entry."""
    return 512 * spacing_of(rows)


def vector_law(reference: Any) -> VectorLaw | None:
    """The law of one of SciPy's frozen distributions of rows, or None if the reference is of another kind."""
    if type(reference).__module__ != "scipy.stats._multivariate":
        return None
    name = type(reference).__name__.removesuffix("_frozen")
    law: VectorLaw
    if name == "multivariate_normal":
        return Normal(np.asarray(reference.mean, float), np.asarray(reference.cov, float))
    if name == "dirichlet":
        law = Dirichlet(np.asarray(reference.alpha, float))
    elif name == "uniform_direction":
        law = Direction(int(reference.dim))
    elif name == "multinomial":
        if np.ndim(reference.n) or np.ndim(reference.p) != 1 or reference.npcond or reference.n < 1:
            raise ValueError("A multinomial needs one positive whole n, and one row of probabilities.")
        law = Multinomial(int(reference.n), np.asarray(reference.p, float))
    else:
        raise TypeError(
            "A law of rows is SciPy's multivariate_normal, dirichlet, multinomial or uniform_direction with "
            f"its parameters, not {name}. For another, draw from it and compare with two_sample_test."
        )
    if law.width < 2:
        raise ValueError(f"This {name} has one column, and needs two or more. List its outcomes instead.")
    return law
