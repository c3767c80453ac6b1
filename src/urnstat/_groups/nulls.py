"""The two null hypotheses, as laws for the count in a group of outcomes with a known mass."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy.special import gammaln, softmax

from urnstat import _statistics
from urnstat._arrays import Floats, Ints
from urnstat._groups.deviance import binomial_deviance, two_by_two_deviance
from urnstat._statistics import Statistic
from urnstat._tails import Cells, hypergeometric, multinomial, single, splits
from urnstat._tails.mid_tails import hypergeometric_mid_tails
from urnstat._tails.score_table import spans

_NEARLY_EQUAL = 0.3
"""Groups whose means are within so many standard deviations share one score."""


@dataclass(frozen=True)
class Draws:
    """One sample. A group's mass is its probability, and its count is binomial."""

    samples: int
    whole = 1.0
    """The mass of all outcomes."""
    two_samples = False
    can_draw = True
    sampling_fraction = 0.0
    """The part of its population that the sample takes. Independent draws use none of it up."""

    @property
    def variance_per_mass(self) -> float:
        """The variance of a small group's count, over its mass."""
        return float(self.samples)

    def log_chi_squared(self, counts: Floats | Ints, masses: Floats) -> float:
        """The closed-form log p-value of a partition."""
        return splits.multinomial_upper_tail(counts, masses)

    def log_trend(self, counts: Floats, masses: Floats, slopes: Floats) -> float:
        """The closed-form log p-value of a trend, on the side where the counts lie."""
        return splits.multinomial_trend(counts, masses, leaning(counts, masses, slopes))

    def log_tails(self, counts: Floats, masses: Floats) -> Floats:
        """The exact tail of each count, on the side of its mean where it lies."""
        return single.log_binomial_tail(counts, self.samples, masses, upper=counts > self.samples * masses)

    def log_two_sided(self, count: int, mass: float) -> float:
        return single.log_binomial_test(count, self.samples, mass)

    def deviance(self, counts: Floats, expected: Floats, masses: Floats) -> Floats:
        """The log likelihood ratio of each count against `expected`."""
        return binomial_deviance(counts, expected, self.samples)

    def draw(self, masses: Floats, rng: np.random.Generator, size: int) -> Ints:
        """The counts of a partition in `size` samples."""
        return rng.multinomial(self.samples, masses / masses.sum(), size)

    def every_sample(self, masses: Floats, most: int) -> tuple[Ints, Floats] | None:
        """All counts that a partition can have, and their chances, unless there are more than `most`."""
        if (counts := _compositions(self.samples, np.full(len(masses), self.samples), most)) is None:
            return None
        return counts, softmax(counts @ np.log(masses) - gammaln(counts + 1).sum(axis=1))

    def cells(self, masses: Floats) -> Cells:
        return multinomial(self.samples, np.ones(len(masses)), masses)

    def omnibus(self, copies: Ints, masses: Floats) -> Statistic:
        means = self.samples * masses
        if np.ptp(means) > _NEARLY_EQUAL * np.sqrt(means.min()):
            return _statistics.one_sample("omnibus", copies, masses, self.samples)
        # Nearly equal groups share one whole-number score. Their own would nearly tie, which is slow.
        alike = _statistics.one_sample("omnibus", [copies.sum()], [1.0], self.samples)
        return replace(alike, cells=multinomial(self.samples, copies, masses, np.zeros_like(copies)))


@dataclass(frozen=True)
class Shuffles:
    """Two samples. A group's mass is its pooled count, and its count in the first is hypergeometric."""

    samples: int
    whole: int
    two_samples = True

    @property
    def sampling_fraction(self) -> float:
        """The part of the pooled draws that the first sample holds."""
        return self.samples / self.whole

    @property
    def variance_per_mass(self) -> float:
        return self.sampling_fraction * (1 - self.sampling_fraction)

    def log_chi_squared(self, counts: Floats | Ints, masses: Floats) -> float:
        return splits.hypergeometric_upper_tail(counts, masses)

    def log_trend(self, counts: Floats, masses: Floats, slopes: Floats) -> float:
        return splits.hypergeometric_trend(counts, masses, leaning(counts, masses, slopes))

    def log_tails(self, counts: Floats, masses: Floats) -> Floats:
        others = self.samples - counts
        return hypergeometric_mid_tails(
            counts, masses - counts, others, self.whole - masses - others
        ).with_ties

    def log_two_sided(self, count: int, mass: float) -> float:
        return single.log_fisher_test(count, self.samples, int(mass), self.whole)

    def deviance(self, counts: Floats, expected: Floats, masses: Floats) -> Floats:
        return two_by_two_deviance(counts, expected, self.samples, masses, self.whole)

    @property
    def can_draw(self) -> bool:
        """NumPy draws from urns of under a billion balls."""
        return self.whole < 10**9

    def draw(self, masses: Floats, rng: np.random.Generator, size: int) -> Ints:
        # Dealing the draws one by one is quicker only where they are few.
        method: Literal["count", "marginals"] = "count" if self.samples < 8 * len(masses) else "marginals"
        return rng.multivariate_hypergeometric(masses.astype(np.int64), self.samples, size, method=method)

    def every_sample(self, masses: Floats, most: int) -> tuple[Ints, Floats] | None:
        if (counts := _compositions(self.samples, masses.astype(np.int64), most)) is None:
            return None
        return counts, softmax(-(gammaln(counts + 1) + gammaln(masses - counts + 1)).sum(axis=1))

    def cells(self, masses: Floats) -> Cells:
        return hypergeometric(self.samples, np.ones(len(masses)), masses)

    def omnibus(self, copies: Ints, masses: Floats) -> Statistic:
        return _statistics.two_sample("omnibus", copies, masses, self.samples)


Null = Draws | Shuffles


def _compositions(total: int, limits: Ints, most: int) -> Ints | None:
    """All rows of whole numbers, each up to its limit, that add up to `total`. None if there are too many."""
    limits = np.minimum(limits, total)
    rows, left = np.zeros((1, 0), dtype=np.int64), np.array([total])
    for limit, room_after in zip(limits, limits.sum() - np.cumsum(limits), strict=True):
        least = np.maximum(left - room_after, 0)
        choices = np.minimum(left, limit) - least + 1
        if choices.sum(dtype=float) > most:
            return None
        _, parents, ranks = spans(choices)
        taken = least[parents] + ranks
        rows, left = np.column_stack([rows[parents], taken]), left[parents] - taken
    return rows


def leaning(counts: Floats | Ints, masses: Floats, slopes: Floats) -> Floats:
    """The slopes about their mean, turned so that they rise toward where the counts lean."""
    centred = slopes - slopes @ masses / masses.sum()
    return centred if centred @ counts > 0 else -centred
