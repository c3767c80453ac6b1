"""Plans by the distance between two samples of one size. docs/proofs/two-samplers.md proves them."""

import math
from dataclasses import dataclass

from urnstat._hypothesis_tests.homogeneity.real_pairs import RealPair, kuiper_threshold
from urnstat._hypothesis_tests.homogeneity.tuned_pair import PairCounts, empirical_distance
from urnstat._intervals.intervals import excess, shortfall
from urnstat._planning.planner import Planner, SizeAt
from urnstat._planning.search import least

_TYPICAL_SIZE = 10**4


@dataclass(frozen=True)
class GapRule:
    """Rejects when the distance between the samples reaches `threshold`."""

    samples: int
    epsilon: float
    threshold: float

    def rejects(self, pair: RealPair | PairCounts) -> bool:
        return (pair.gap if isinstance(pair, RealPair) else empirical_distance(*pair)) >= self.threshold


@dataclass(frozen=True, eq=False)
class GapPlanner(Planner[GapRule]):
    """The distance is total variation on so many `outcomes`, or without them the distance on intervals."""

    alpha: float
    beta: float
    tolerance: float = 0.0
    outcomes: int | None = None

    @property
    def most_samples(self) -> int:
        return 10**12 if self.outcomes else RealPair.MOST_SAMPLES

    @property
    def floor(self) -> float:
        return self.tolerance

    def guess(self, epsilon: float) -> float:
        return _TYPICAL_SIZE * (self._width(_TYPICAL_SIZE) / (epsilon - self.tolerance)) ** 2

    def early_rule(self, samples: int, epsilon: float, beta: float) -> GapRule:
        """A rule that two distributions `epsilon` apart pass with chance at most `beta`."""
        return GapRule(samples, epsilon, epsilon - shortfall(beta, samples, samples))

    def _search(
        self, size_at: SizeAt, start: float, low: float, high: float, *, slope: float, whole: bool
    ) -> GapRule | None:
        def spare(x: float) -> float:
            samples, epsilon = size_at(x)
            return math.log(max(epsilon - self.tolerance, 1e-300) / self._width(samples))

        if (found := least(spare, start, low, high, slope=slope / 1.8, whole=whole)) is None:
            return None
        samples, epsilon = size_at(found)
        return GapRule(samples, epsilon, self.tolerance + self._noise(samples))

    def _width(self, samples: int) -> float:
        """The room between the tolerance and epsilon that both errors need."""
        return self._noise(samples) + shortfall(self.beta, samples, samples)

    def _noise(self, samples: int) -> float:
        """Samples of sources within the tolerance get this far past it with chance at most `alpha`."""
        if self.outcomes:
            return math.sqrt(self.outcomes / (2 * samples)) + shortfall(self.alpha, samples, samples)
        return (
            excess(self.alpha, samples, samples) if self.tolerance else kuiper_threshold(samples, self.alpha)
        )
