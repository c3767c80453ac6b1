"""The tests that a plan can stand for: how each is run, described, bounded from below and drawn."""

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from urnstat._data import Distribution, Placement, place
from urnstat._hypothesis_tests import two_sample_test
from urnstat._hypothesis_tests.goodness_of_fit.one_sample import judge_placement
from urnstat._planning.one_sample import lower_bounds
from urnstat._planning.one_sample.named_alternative import NamedPlanner
from urnstat._planning.one_sample.planner import OneSamplePlanner, planner_for
from urnstat._planning.pairs import Pair
from urnstat._planning.paper import reduction
from urnstat._planning.paper.vote import Vote
from urnstat._planning.planner import Rule
from urnstat._planning.power_curves import Curves, miss_curves, sizes_around
from urnstat._planning.two_sample import pair_lower_bounds
from urnstat._planning.two_sample.planner import TwoSamplePlanner
from urnstat._report import words
from urnstat._report.words import rounded_up
from urnstat._sources import as_counts, as_two_counts
from urnstat._tails.bracket import from_log

if TYPE_CHECKING:
    from urnstat._planning.plans import Plan

Rng = np.random.Generator | int | None

_MOST_HELD = 10**9
"""The reduction and the vote hold every sample in memory."""


class PlannedTest(Protocol):
    """What a `Plan` needs of its test, which must pickle."""

    def rejects(self, plan: "Plan", data: Any, rng: Rng) -> bool: ...

    def lower_bound(self, plan: "Plan") -> int: ...

    def curves(self, plan: "Plan") -> Curves: ...

    def phrases(self, plan: "Plan") -> tuple[str, str, str]:
        """The test's name, and the starts of two sentences: what it may reject, and what it may pass."""


@dataclass(frozen=True)
class OneSampleTest:
    """A test against a reference, by one of the three methods."""

    reference: Distribution
    planner: OneSamplePlanner
    rule: Rule
    vote: Vote
    pair: Pair | None = None

    def rejects(self, plan: "Plan", data: Any, rng: Rng) -> bool:
        counts = as_counts(data, self.reference)
        if counts.total != plan.samples:
            raise ValueError(
                f"The plan's errors hold for exactly {words.counted(plan.samples, 'sample')}, but the data "
                f"have {counts.total:,}. Draw that many, or plan for these with samples={counts.total}."
            )
        placed = place(counts, self.reference)
        if placed.impossible.total or self._rejects(plan, placed, rng):
            return True
        if not placed.checked:
            raise ValueError(placed.unchecked_reason)
        return False

    def lower_bound(self, plan: "Plan") -> int:
        if self.pair:
            return pair_lower_bounds.named_lower_bound(self.pair, plan.alpha, plan.beta)
        question = plan.epsilon, plan.alpha, plan.beta, self._scale(plan)
        bound: int = self._direct(plan, "auto").remembered(_lower_bound, *question)
        return bound

    def curves(self, plan: "Plan") -> Curves:
        if self.pair:
            named, sizes = NamedPlanner(self.planner, self.pair), sizes_around(plan.samples)
            return {
                plan.statistic: (sizes, [from_log(named.rule_at(m, plan.epsilon).log_miss) for m in sizes])
            }
        scale = plan.samples if plan.method == "direct" else self._scale(plan)
        curves = miss_curves(self._direct(plan, plan.statistic), plan.epsilon, sizes_around(scale))
        if plan.method != "direct":
            sizes = sizes_around(self.rule.samples)
            logs = [self.vote.log_miss(self.planner.draft(m, plan.epsilon).log_miss) for m in sizes]
            curves[plan.method] = [m * plan.blocks for m in sizes], [from_log(log) for log in logs]
        return curves

    def phrases(self, plan: "Plan") -> tuple[str, str, str]:
        name = "the default test" if plan.statistic == "auto" else f"the {plan.statistic} statistic"
        if plan.method == "goldreich":
            name = f"Goldreich's reduction to {self.planner.layout.size:,} equal cells"
        elif plan.method == "amplified":
            name = f"a vote among {words.counted(plan.blocks, 'block')} of {self.rule.samples:,}"
        away = f"{rounded_up(plan.epsilon, 4)} away in total variation"
        far = f"The alternative, {away}, passes" if self.pair else f"Any distribution at least {away} passes"
        return name, "The reference itself is rejected", far

    def _rejects(self, plan: "Plan", placed: Placement, rng: Rng) -> bool:
        if plan.method == "direct":
            # The rule adds to the p-value only if its bracket is wide, and keeps the miss bound true then.
            return self.rule.rejects(placed) or (
                judge_placement(placed, statistic=plan.statistic, epsilon=plan.epsilon).pvalue <= plan.alpha
            )
        if plan.samples > _MOST_HELD:
            raise ValueError(
                f"method={plan.method!r} handles samples one by one, and {plan.samples:,} are too many. "
                "Use method='direct'."
            )
        if plan.method == "amplified":
            return self.vote.rejects(self.rule, placed, np.random.default_rng(rng))
        reduced = reduction.reduce_to_uniform(placed, np.random.default_rng(rng))
        tallies = np.unique(reduced, return_counts=True)[1]
        return self.rule.rejects_counts(np.zeros_like(tallies), tallies)

    def _direct(self, plan: "Plan", statistic: str) -> OneSamplePlanner:
        return planner_for(self.reference, statistic, "direct", plan.alpha, plan.beta)

    def _scale(self, plan: "Plan") -> int:
        """About the samples that the direct method needs."""
        if plan.method == "direct" and plan.statistic in ("auto", "omnibus"):
            return plan.samples
        return min(plan.samples, math.ceil(self._direct(plan, "auto").guess(plan.epsilon)))


@dataclass(frozen=True)
class TwoSampleTest:
    """``two_sample_test(a, b, epsilon=...)``."""

    reference: Distribution
    planner: TwoSamplePlanner

    def rejects(self, plan: "Plan", data: Any, rng: Rng) -> bool:
        if not isinstance(data, tuple | list) or len(data) != 2:
            raise TypeError(
                "This plan is for two samples. Pass both as a pair: plan.rejects((first, second))."
            )
        first, second = as_two_counts(*data)
        if (first.total, second.total) != plan.sample_sizes:
            a, b = plan.sample_sizes
            raise ValueError(
                f"The plan's errors hold for samples of exactly {a:,} and {b:,}, but the data have "
                f"{first.total:,} and {second.total:,}. Draw that many, or plan for these with "
                f"samples=({first.total}, {second.total})."
            )
        result = two_sample_test(first, second, epsilon=plan.epsilon)
        if result.pvalue <= plan.alpha:
            return True
        n = self.planner.outcomes
        if n and result.distinct > n:
            raise ValueError(
                f"The samples hold {result.distinct:,} outcomes, but the plan's miss is proven for {n:,}. "
                "Plan for all the outcomes that can occur."
            )
        if self.reference._is_support and result.distinct != n:
            for placed in (place(counts, self.reference) for counts in (first, second)):
                if not placed.checked:
                    raise ValueError(placed.unchecked_reason)
        return False

    def lower_bound(self, plan: "Plan") -> int:
        first, second = plan.sample_sizes
        planner = replace(self.planner, ratio=second / first)
        bound: int = planner.remembered(pair_lower_bounds.two_sample_lower_bound, plan.epsilon, plan.samples)
        return bound

    def curves(self, plan: "Plan") -> Curves:
        rules = [self.planner.rule_at(m, plan.epsilon) for m in sizes_around(plan.sample_sizes[0])]
        return {
            "auto": ([sum(each.sample_sizes) for each in rules], [from_log(each.log_miss) for each in rules])
        }

    def phrases(self, plan: "Plan") -> tuple[str, str, str]:
        distance = f"{rounded_up(plan.epsilon, 4)} apart in total variation"
        if self.planner.pair:
            far = f"The reference and the alternative, {distance}, pass"
        elif self.planner.known:
            far = f"If the first follows the reference, two distributions at least {distance} pass"
        else:
            far = f"Any two distributions on {self.planner.outcomes:,} outcomes, at least {distance}, pass"
        return "the two-sample test", "Two samples of one distribution are rejected", far


def _lower_bound(planner: OneSamplePlanner, epsilon: float, alpha: float, beta: float, start: int) -> int:
    return lower_bounds.lower_bound(planner.layout, epsilon, alpha, beta, start=start)
