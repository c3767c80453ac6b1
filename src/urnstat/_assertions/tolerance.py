"""Tests that pass everything within a tolerance. docs/proofs/assertions.md proves both of their errors."""

import math
from dataclasses import dataclass, replace

import numpy as np

from urnstat._assertions.schedule import Schedule, planned_schedule
from urnstat._data import Layout, Placement
from urnstat._hypothesis_tests.goodness_of_fit.one_sample import null_statistic
from urnstat._intervals.intervals import shortfall
from urnstat._planning.one_sample import OneSamplePlanner
from urnstat._planning.one_sample.convex_statistics import most_samples
from urnstat._planning.planner import Rule
from urnstat._planning.search import least


@dataclass(frozen=True)
class DistanceRule:
    """Rejects when the empirical distance exceeds `distance`."""

    samples: int
    epsilon: float
    distance: float

    def rejects(self, placed: Placement) -> bool:
        covered = np.minimum(placed.counts / placed.total, placed.layout.probabilities[placed.runs])
        return bool(1 - covered.sum() > self.distance)


@dataclass(frozen=True)
class _Errors:
    layout: Layout
    alpha: float
    beta: float
    tolerance: float

    @property
    def lost(self) -> float:
        return self.layout.merged_mass

    @property
    def most_samples(self) -> int:
        return most_samples(self.layout)


class LearningPlanner(_Errors):
    """Learns the distribution. It suits any tolerance and any epsilon, and is planned in an instant."""

    def guess(self, epsilon: float) -> float:
        """A few more samples than are needed."""
        noise = float(self.layout.copies @ np.sqrt(self.layout.probabilities)) / 2
        width = noise + shortfall(self.alpha, 1) + shortfall(self.beta, 1)
        return (width / (epsilon - self.lost - self.tolerance)) ** 2

    def for_epsilon(self, epsilon: float, most: int) -> DistanceRule | None:
        """The rule with about the fewest samples, or None if `most` are not enough."""
        floor = self.lost + self.tolerance

        def surplus(samples: float) -> float:
            return math.log((epsilon - floor) / (self._rule(int(samples)).epsilon - floor))

        samples = least(surplus, self.guess(epsilon), 1, min(most, self.most_samples), slope=0.5, whole=True)
        return None if samples is None else self._rule(int(samples))

    def for_samples(self, samples: int, reach: float) -> DistanceRule | None:
        """The rule with the least epsilon, or None if that is past `reach`."""
        rule = self._rule(samples)
        return rule if rule.epsilon < reach else None

    def early_rule(self, samples: int, epsilon: float, beta: float) -> DistanceRule:
        """A rule that a distribution `epsilon` away passes with chance at most `beta`."""
        return DistanceRule(samples, epsilon, epsilon - self.lost - shortfall(beta, samples))

    def noise(self, samples: int) -> float:
        """The mean of the empirical distance under the reference."""
        return null_statistic(self.layout, "tv", samples, None).null_mean() * (1 + 1e-9)

    def _rule(self, samples: int) -> DistanceRule:
        distance = self.tolerance + self.noise(samples) + shortfall(self.alpha, samples)
        return DistanceRule(samples, self.lost + distance + shortfall(self.beta, samples), distance)


class TolerantPlanner(_Errors):
    """The cheaper of learning and a score, which needs far fewer samples if the tolerance is small."""

    def for_epsilon(self, epsilon: float, most: int) -> Rule | DistanceRule | None:
        learnt = self._learning.for_epsilon(epsilon, most)
        return self._by_score.for_epsilon(epsilon, learnt.samples if learnt else most) or learnt

    def for_samples(self, samples: int, reach: float) -> Rule | DistanceRule | None:
        learnt = self._learning.for_samples(samples, reach)
        return self._by_score.for_samples(samples, learnt.epsilon if learnt else reach) or learnt

    def early_rule(self, samples: int, epsilon: float, beta: float) -> Rule | DistanceRule:
        rule = self._learning.early_rule(samples, epsilon, beta)
        can_pass = rule.distance > self._learning.noise(samples)
        return rule if can_pass else self._by_score.early_rule(samples, epsilon, beta)

    @property
    def _learning(self) -> LearningPlanner:
        return LearningPlanner(self.layout, self.alpha, self.beta, self.tolerance)

    @property
    def _by_score(self) -> OneSamplePlanner:
        """Among equal cells, one sample moves the empirical distance least for the signal that it carries."""
        statistic = "tv" if self.layout.uniform else "omnibus"
        return OneSamplePlanner(
            self.layout, statistic, self.alpha, self.beta, self.lost, tolerance=self.tolerance
        )


def learning_planner(planner: object, delta: float) -> LearningPlanner | None:
    """What stands in for a score's planner, whose rows can hide a very small epsilon.

    Without a tolerance, the rule at the last look shares the false alarm with the default test.
    """
    if not isinstance(planner, OneSamplePlanner | TolerantPlanner):
        return None
    return LearningPlanner(
        planner.layout, delta if planner.tolerance else delta / 2, delta, planner.tolerance
    )


def learning_schedule(
    planner: object, epsilon: float, delta: float, most: int, serial: bool
) -> Schedule | None:
    """The looks of `learning_planner`. A tolerant planner has tried that test already."""
    learning = learning_planner(planner, delta)
    if learning is None or learning.tolerance:
        return None
    if (schedule := planned_schedule(learning, epsilon, delta, most, serial=serial)) is None:
        return None
    *early, last = schedule.looks
    return replace(schedule, looks=[*early, replace(last, share=last.share / 2)])
