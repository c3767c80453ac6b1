"""The distances that a `DistancePlanner` can test: two metrics, each for one sample or two."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Generic

import numpy as np
from scipy.special import ndtri

from urnstat._data import Layout, Placement
from urnstat._data.quantile_cells import PitValues
from urnstat._hypothesis_tests.goodness_of_fit.continuous import UNSEEN
from urnstat._hypothesis_tests.goodness_of_fit.one_sample import null_statistic
from urnstat._hypothesis_tests.homogeneity.real_pairs import RealPair, kuiper_threshold
from urnstat._hypothesis_tests.homogeneity.tuned_pair import PairCounts, empirical_distance
from urnstat._intervals.intervals import excess, kuiper_radius, shortfall
from urnstat._planning.one_sample.convex_statistics import most_samples
from urnstat._planning.planner import Sample

_TYPICAL_SIZE = 10**4
_LARGE_ALPHA = 0.001
_DEVIATION = 0.33
"""About the standard deviation of the empirical distance, times the root of the samples."""


class EmpiricalDistance(ABC, Generic[Sample]):
    """The distance of a sample from its reference, or of two samples of one size from each other."""

    @property
    def sources(self) -> int:
        """How many samples there are."""
        return 1

    @property
    def lost(self) -> float:
        """How much of the true distance can hide from this one, however many the samples."""
        return 0.0

    @property
    def spread(self) -> float:
        """The greatest standard deviation of a set's frequency, over that of a fair coin's."""
        return 1.0

    @property
    @abstractmethod
    def most_samples(self) -> int: ...

    @abstractmethod
    def of(self, sample: Sample) -> float: ...

    @abstractmethod
    def noise(self, samples: int, alpha: float, tolerance: float) -> float:
        """Sources within the tolerance give a distance this far past it with chance at most `alpha`."""

    def rough_noise(self, alpha: float, tolerance: float) -> float:
        """About the noise times the root of the samples. It only steers."""
        return self.noise(_TYPICAL_SIZE, alpha, tolerance) * math.sqrt(_TYPICAL_SIZE)


@dataclass(frozen=True)
class TotalVariation(EmpiricalDistance[Placement]):
    """Of counts from their reference. See docs/proofs/assertions.md."""

    layout: Layout

    @property
    def lost(self) -> float:
        return self.layout.merged_mass

    @property
    def most_samples(self) -> int:
        return most_samples(self.layout)

    def of(self, sample: Placement) -> float:
        covered = np.minimum(sample.counts / sample.total, sample.layout.probabilities[sample.runs])
        return float(1 - covered.sum())

    def null_mean(self, samples: int) -> float:
        """The mean distance of the reference's own samples, rounded up."""
        return null_statistic(self.layout, "tv", samples, None).null_mean() * (1 + 1e-9)

    def noise(self, samples: int, alpha: float, tolerance: float) -> float:
        return self.null_mean(samples) + shortfall(alpha, samples)

    def rough_noise(self, alpha: float, tolerance: float) -> float:
        return float(self.layout.copies @ np.sqrt(self.layout.probabilities)) / 2 + shortfall(alpha, 1)


@dataclass(frozen=True)
class TotalVariationAt(TotalVariation):
    """The same where `epsilon` is known. On few outcomes it then passes about as soon as a plan."""

    epsilon: float

    @property
    def spread(self) -> float:
        """Every set holds the likeliest outcome or lacks it, so none may have a probability near 1/2."""
        nearest = min(1 - float(self.layout.probabilities.max()) + self.epsilon, 0.5)
        return 2 * math.sqrt(nearest * (1 - nearest))

    @property
    def typical(self) -> float:
        """About the mean distance of the reference's own samples, times the root of their number."""
        chances = self.layout.probabilities
        return float(self.layout.copies @ np.sqrt(chances * (1 - chances) / (2 * math.pi)))

    def rough_noise(self, alpha: float, tolerance: float) -> float:
        """A large alpha only places an early look, so it gets the normal law and not the bound."""
        if alpha < _LARGE_ALPHA:
            return self.typical + shortfall(alpha, 1)
        return self.typical - _DEVIATION * self.spread * float(ndtri(alpha))


@dataclass(frozen=True)
class Kuiper(EmpiricalDistance[PitValues]):
    """The largest gap on any interval between real numbers and their law. See docs/proofs/real-numbers.md."""

    lost = UNSEEN
    most_samples = 10**15

    def of(self, sample: PitValues) -> float:
        return sample.gap

    def noise(self, samples: int, alpha: float, tolerance: float) -> float:
        return kuiper_radius(samples, alpha)

    def rough_noise(self, alpha: float, tolerance: float) -> float:
        """The quantile of Kuiper's limit law, which is well below the bound at a large alpha."""
        square = 2.0
        for _ in range(8):
            square = (math.log(2 * (4 * square - 1)) - math.log(alpha)) / 2
        return math.sqrt(square)


@dataclass(frozen=True)
class TwoSampleTotalVariation(EmpiricalDistance[PairCounts]):
    """Between two tables of counts of so many `outcomes`. See docs/proofs/two-samplers.md."""

    outcomes: int
    sources = 2
    most_samples = 10**12

    def of(self, sample: PairCounts) -> float:
        return empirical_distance(*sample)

    def noise(self, samples: int, alpha: float, tolerance: float) -> float:
        return math.sqrt(self.outcomes / (2 * samples)) + shortfall(alpha, samples, samples)


@dataclass(frozen=True)
class TwoSampleKuiper(EmpiricalDistance[RealPair]):
    """The largest gap on any interval between two samples of numbers. See docs/proofs/two-samplers.md."""

    sources = 2
    most_samples = RealPair.MOST_SAMPLES

    def of(self, sample: RealPair) -> float:
        return sample.gap

    def noise(self, samples: int, alpha: float, tolerance: float) -> float:
        if tolerance:
            return excess(alpha, samples, samples)
        return kuiper_threshold(samples, alpha)
