"""Tests that pass everything within a tolerance. docs/proofs/assertions.md proves both of their errors."""

import math
from dataclasses import dataclass, replace
from typing import Self

from urnstat._data import Layout, Placement
from urnstat._planning.distance_planner import DistancePlanner
from urnstat._planning.empirical_distances import TotalVariation
from urnstat._planning.one_sample.planner import OneSamplePlanner
from urnstat._planning.planner import Rule


@dataclass(frozen=True)
class TolerantPlanner:
    """A `Planner` that takes the cheaper of the empirical distance and a score.

    The score needs far fewer samples if the tolerance is small.
    """

    layout: Layout
    alpha: float
    beta: float
    tolerance: float

    @property
    def most_samples(self) -> int:
        return self._by_distance.most_samples

    @property
    def floor(self) -> float:
        return self._by_distance.floor

    def with_errors(self, alpha: float, beta: float) -> Self:
        return replace(self, alpha=alpha, beta=beta)

    def guess(self, epsilon: float) -> float:
        return self._by_distance.guess(epsilon)

    def for_epsilon(self, epsilon: float, most: float = math.inf) -> Rule[Placement] | None:
        rival = self._by_distance.for_epsilon(epsilon, most)
        return self._by_score.for_epsilon(epsilon, rival.samples if rival else most) or rival

    def for_samples(self, samples: int, reach: float) -> Rule[Placement] | None:
        rival = self._by_distance.for_samples(samples, reach)
        return self._by_score.for_samples(samples, rival.epsilon if rival else reach) or rival

    def early_rule(self, samples: int, epsilon: float, beta: float) -> Rule[Placement]:
        rule = self._by_distance.early_rule(samples, epsilon, beta)
        can_pass = rule.threshold > TotalVariation(self.layout).null_mean(samples)
        return rule if can_pass else self._by_score.early_rule(samples, epsilon, beta)

    @property
    def _by_distance(self) -> DistancePlanner[Placement]:
        return DistancePlanner(TotalVariation(self.layout), self.alpha, self.beta, self.tolerance)

    @property
    def _by_score(self) -> OneSamplePlanner:
        """Among equal cells, one sample moves the empirical distance least for the signal that it carries."""
        statistic, lost = "tv" if self.layout.uniform else "omnibus", self.layout.merged_mass
        return OneSamplePlanner(
            self.layout, statistic, lost, tolerance=self.tolerance, alpha=self.alpha, beta=self.beta
        )
