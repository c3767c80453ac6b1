"""Plans for tests that reject when an empirical distance reaches a threshold.

Within the tolerance, the empirical distance exceeds the true one by `noise` with chance at most alpha. At any
distance, it falls short of the true one by `shortfall` with chance at most beta. So both errors hold once
those two fit between the tolerance and epsilon. Each kind of distance says where its noise is proven.
"""

import math
from dataclasses import dataclass, replace
from typing import Generic, Self

from urnstat._intervals.intervals import shortfall
from urnstat._planning.empirical_distances import EmpiricalDistance
from urnstat._planning.planner import Sample
from urnstat._planning.search import least


@dataclass(frozen=True)
class DistanceRule(Generic[Sample]):
    """Rejects when the empirical distance reaches `threshold`."""

    distance: EmpiricalDistance[Sample]
    samples: int
    epsilon: float
    threshold: float

    def rejects(self, sample: Sample) -> bool:
        return self.distance.of(sample) >= self.threshold


@dataclass(frozen=True)
class DistancePlanner(Generic[Sample]):
    """A `Planner` that suits any tolerance and any epsilon, and needs no tail."""

    distance: EmpiricalDistance[Sample]
    alpha: float
    beta: float
    tolerance: float = 0.0

    @property
    def most_samples(self) -> int:
        return self.distance.most_samples

    @property
    def floor(self) -> float:
        return self.distance.lost + self.tolerance

    def with_errors(self, alpha: float, beta: float) -> Self:
        return replace(self, alpha=alpha, beta=beta)

    def guess(self, epsilon: float) -> float:
        width = self.distance.rough_noise(self.alpha, self.tolerance) + self._shortfall(1, self.beta)
        return (width / (epsilon - self.floor)) ** 2

    def for_epsilon(self, epsilon: float, most: float = math.inf) -> DistanceRule[Sample] | None:
        def surplus(samples: float) -> float:
            return math.log((epsilon - self.floor) / self._width(int(samples)))

        most = min(most, self.most_samples)
        guess = math.ceil(min(self.guess(epsilon), most))
        # Widths shrink about as the root of the samples. Where they do so exactly, this start is the answer.
        start = guess * math.exp(-2 * surplus(guess))
        found = least(surplus, start, 1, most, slope=0.5, precision=2e-4, whole=True)
        return None if found is None else self._rule(int(found), epsilon)

    def for_samples(self, samples: int, reach: float) -> DistanceRule[Sample] | None:
        epsilon = self.least_epsilon(samples)
        return self._rule(samples, epsilon) if epsilon < reach else None

    def early_rule(self, samples: int, epsilon: float, beta: float) -> DistanceRule[Sample]:
        threshold = epsilon - self.distance.lost - self._shortfall(samples, beta)
        return DistanceRule(self.distance, samples, epsilon, threshold)

    def least_epsilon(self, samples: int) -> float:
        """The least epsilon at which so many samples keep both errors."""
        return self.floor + self._width(samples)

    def log_miss(self, samples: int, epsilon: float) -> float:
        """The log of a bound on the miss, when the false alarm is `alpha`."""
        room = max(epsilon - self.floor - self._noise(samples), 0)
        return -2 * samples / self.distance.sources * room**2

    def _rule(self, samples: int, epsilon: float) -> DistanceRule[Sample]:
        return DistanceRule(self.distance, samples, epsilon, self.tolerance + self._noise(samples))

    def _width(self, samples: int) -> float:
        """The room above the floor that both errors need, and a little for rounding."""
        return (self._noise(samples) + self._shortfall(samples, self.beta)) * (1 + 1e-12)

    def _noise(self, samples: int) -> float:
        return self.distance.noise(samples, self.alpha, self.tolerance)

    def _shortfall(self, samples: int, beta: float) -> float:
        return self.distance.spread * shortfall(beta, *[samples] * self.distance.sources)
