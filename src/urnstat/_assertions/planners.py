"""The planners that suit an assertion, and the schedule or the refusal that they lead to."""

from dataclasses import dataclass
from typing import Generic

from urnstat._assertions.goal import Goal
from urnstat._assertions.schedule import (
    Schedule,
    budget_schedule,
    halved,
    last_planner,
    planned_schedule,
    separate_rule_schedule,
)
from urnstat._data import Distribution, Placement
from urnstat._hypothesis_tests.goodness_of_fit.continuous import PLANNED_SHARE
from urnstat._hypothesis_tests.homogeneity.tuned_pair import PairCounts
from urnstat._planning.arguments import check_epsilon, largest_distance
from urnstat._planning.distance_planner import DistancePlanner
from urnstat._planning.empirical_distances import (
    EmpiricalDistance,
    TotalVariation,
    TotalVariationAt,
    TwoSampleTotalVariation,
)
from urnstat._planning.one_sample.planner import planner_for
from urnstat._planning.one_sample.tolerant import TolerantPlanner
from urnstat._planning.planner import Planner, Sample
from urnstat._planning.searching import HOPELESS
from urnstat._planning.two_sample.planner import two_sample_planner_for
from urnstat._report import words
from urnstat._results.combining import divide

_BUDGET = "To test on a budget, with no promise about misses, give samples=20_000 in place of epsilon."
_SMALL_DELTA = 1e-6
"""At a larger one, the empirical distance's bounds cost too many draws."""
_MOST_LIKELY = 0.85
"""Where one outcome is likelier than this, a plan needs far fewer draws to settle a close case."""
_MOST_NOISE = 4.0
"""That of 100 equally likely outcomes."""
_MANY_CLASSES = 1000
"""With more different probabilities, the least epsilon takes many seconds to find, so a larger is offered."""


def schedule_for_counts(goal: Goal, reference: Distribution) -> Schedule[Placement]:
    """The looks for one sampler and a discrete reference."""
    if goal.samples is not None:
        return budget_schedule(goal.samples, serial=goal.serial)
    layout = reference._layout
    if schedule := _without_a_plan(goal, reference):
        return schedule
    by_distance = DistancePlanner(TotalVariation(layout), goal.alpha, goal.delta, goal.tolerance)
    planners = _Planners(
        exact=planner_for(reference, "auto", "direct", goal.alpha, goal.delta),
        tolerant=TolerantPlanner(layout, goal.alpha, goal.delta, goal.tolerance),
        fallback=by_distance,
        reach=largest_distance(reference),
        slow=len(layout.copies) > _MANY_CLASSES,
    )
    return planners.schedule(goal)


def _without_a_plan(goal: Goal, reference: Distribution) -> Schedule[Placement] | None:
    """On few outcomes the empirical distance needs no search, and about as few draws as a planned score."""
    if goal.tolerance or goal.delta > _SMALL_DELTA:
        return None
    epsilon = check_epsilon(goal.epsilon, largest_distance(reference))
    distance = TotalVariationAt(reference._layout, epsilon)
    if distance.typical > _MOST_NOISE or distance.lost >= epsilon / 2:
        return None
    if reference._layout.probabilities.max() > _MOST_LIKELY:
        return None
    return separate_rule_schedule(DistancePlanner(distance, goal.alpha, goal.delta), epsilon, goal)


def schedule_for_two_counts(goal: Goal, support: Distribution | None) -> Schedule[PairCounts]:
    """The looks for two samplers of labels. With no support, an epsilon would mean real numbers."""
    if goal.samples is not None:
        return budget_schedule(goal.samples, serial=goal.serial)
    assert support is not None
    exact = two_sample_planner_for(support, goal.alpha, goal.delta)
    distance = TwoSampleTotalVariation(support._layout.size)
    tolerant = DistancePlanner(distance, goal.alpha, goal.delta, goal.tolerance)
    return _Planners(exact, tolerant).schedule(goal)


def schedule_for_reals(goal: Goal, distance: EmpiricalDistance[Sample]) -> Schedule[Sample]:
    """The looks for one or two samplers of real numbers, by Kuiper's `distance`."""
    if goal.samples is not None:
        return budget_schedule(goal.samples, serial=goal.serial)
    exact = DistancePlanner(distance, divide(goal.alpha, [PLANNED_SHARE])[0], goal.delta)
    tolerant = DistancePlanner(distance, goal.alpha, goal.delta, goal.tolerance)
    return _Planners(exact, tolerant).schedule(goal)


@dataclass(frozen=True)
class _Planners(Generic[Sample]):
    exact: Planner[Sample]
    """Its rule is a part of the default test, and has that part's share of alpha."""
    tolerant: Planner[Sample]
    """Its rule takes the place of the default test."""
    fallback: Planner[Sample] | None = None
    """Stands in for a score, whose rows can hide a very small epsilon. A tolerant planner tries it itself."""
    reach: float = 1.0
    """No distribution is farther from the reference."""
    slow: bool = False
    """Whether a refusal should offer the fallback's epsilon, to save a long search."""

    def schedule(self, goal: Goal) -> Schedule[Sample]:
        """The looks for the goal's epsilon, or an error that says what is within reach."""
        epsilon = check_epsilon(goal.epsilon, self.reach)
        planner = self.tolerant if goal.tolerance else self.exact
        if epsilon <= planner.floor:
            raise ValueError(
                f"{self.exact.floor:.3g} of the reference's mass is too finely spread to test outcome by "
                f"outcome, so epsilon={epsilon} cannot be promised. No samples were drawn. {_BUDGET}"
            )
        schedule = None
        if self._is_worth_a_search(epsilon, goal):
            schedule = planned_schedule(planner, epsilon, goal, self.exact if goal.tolerance else None)
            if schedule is None and self.fallback and not goal.tolerance:
                schedule = separate_rule_schedule(self.fallback, epsilon, goal)
        if schedule is None:
            raise ValueError(self._refusal(planner, goal))
        return schedule

    def _is_worth_a_search(self, epsilon: float, goal: Goal) -> bool:
        return epsilon > self.exact.floor and self.exact.guess(epsilon) < HOPELESS * goal.max_samples

    def _refusal(self, planner: Planner[Sample], goal: Goal) -> str:
        samples = min(goal.max_samples, planner.most_samples)
        offer = "No useful epsilon is"
        if least := self._least_epsilon(planner, samples, goal):
            # A little above what was found, so that planning for it surely stays within the limit.
            offer = f"epsilon={words.rounded_up(least * 1.01, 3) if least * 1.03 < self.reach else least} is"
        return (
            f"epsilon={goal.epsilon} at delta={goal.delta} would need more than "
            f"{words.counted(samples, 'sample')}, so none were drawn. {offer} within reach of max_samples. "
            f"{_BUDGET}"
        )

    def _least_epsilon(self, planner: Planner[Sample], samples: int, goal: Goal) -> float | None:
        if not self._is_worth_a_search((self.exact.floor + self.reach) / 2, goal):
            return None
        rival = None
        if self.fallback:
            fallback = last_planner(self.fallback if goal.tolerance else halved(self.fallback))
            rival = fallback.for_samples(min(samples, fallback.most_samples), self.reach)
            if rival and self.slow:
                return rival.epsilon
        rule = last_planner(planner).for_samples(samples, rival.epsilon if rival else self.reach) or rival
        return None if rule is None else rule.epsilon
