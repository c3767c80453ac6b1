"""The plan for two samples against each other."""

from dataclasses import dataclass, replace

from urnstat._data import Distribution, place
from urnstat._errors import InputError, option
from urnstat._hypothesis_tests import two_sample_test
from urnstat._planning.arguments import largest_distance
from urnstat._planning.plan_result import Phrases, Plan, Rng
from urnstat._planning.planned_tests.request import Request, support_words
from urnstat._planning.power_curves import Curves, sizes_around
from urnstat._planning.two_sample import pair_lower_bounds
from urnstat._planning.two_sample.planner import MOST_IN_ALL, TwoSamplePlanner, two_sample_planner_for
from urnstat._report.words import rounded_up
from urnstat._sources import as_two_counts
from urnstat._tails.bracket import from_log


def plan_two_samples(request: Request) -> Plan:
    """The fewest samples for the epsilon or the alternative, or the best that the samples given can do."""
    reference, samples, alpha, beta = request.reference, request.samples, request.alpha, request.beta
    planner = two_sample_planner_for(reference, alpha, beta, request.ratio, request.pair)
    reach = largest_distance(reference) if planner.known else 1.0
    if samples is None:
        epsilon = request.distance(reach, planner.floor)
        rule = planner.for_epsilon(epsilon)
        if rule is None:
            raise ValueError(
                f"No sample sizes up to {MOST_IN_ALL:.0e} in all provably tell "
                f"distributions {epsilon:.6g} apart. Choose a larger epsilon, or allow larger errors."
            )
    elif samples > MOST_IN_ALL:
        raise InputError(
            option("samples", samples), f" is too many to plan. Two-sample plans stop at {MOST_IN_ALL:.0e}."
        )
    else:
        first = min(max(round(samples / (1 + request.ratio)), 1), samples - 1)
        planner = replace(planner, ratio=(samples - first) / first)
        if request.pair:
            rule = planner.rule_at(first, request.distance())
        else:
            rule = planner.for_samples(first, reach)
        if rule is None:
            raise request.too_few(samples, "two samples")
    return Plan(
        sample_sizes=rule.sample_sizes,
        epsilon=rule.epsilon,
        alpha=alpha,
        beta=beta,
        false_alarm=alpha,
        miss=request.miss(rule.log_miss),
        statistic="auto",
        method="direct",
        _test=TwoSampleTest(reference, planner),
    )


@dataclass(frozen=True)
class TwoSampleTest:
    """``two_sample_test(a, b, epsilon=...)``."""

    reference: Distribution
    planner: TwoSamplePlanner

    def rejects(self, plan: Plan, data: object, rng: Rng) -> bool:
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

    def lower_bound(self, plan: Plan) -> int:
        first, second = plan.sample_sizes
        planner = replace(self.planner, ratio=second / first, beta=plan.beta)
        return planner.remembered(pair_lower_bounds.two_sample_lower_bound, plan.epsilon, plan.samples)

    def curves(self, plan: Plan) -> Curves:
        rules = [self.planner.rule_at(m, plan.epsilon) for m in sizes_around(plan.sample_sizes[0])]
        return {
            "auto": ([sum(each.sample_sizes) for each in rules], [from_log(each.log_miss) for each in rules])
        }

    def phrases(self, plan: Plan) -> Phrases:
        distance = f"{rounded_up(plan.epsilon, 4)} apart in total variation"
        if self.planner.pair:
            far = f"The reference and the alternative, {distance}, pass"
        elif self.planner.known:
            far = f"If the first sample follows the reference, two distributions at least {distance} pass"
        else:
            far = f"Any two distributions on {self.planner.outcomes:,} outcomes, at least {distance}, pass"
        null = "Two samples of one distribution are rejected"
        return Phrases("the two-sample test", support_words(self.reference), null, far)
