"""The plan for a continuous reference, in the distance on intervals. See docs/proofs/real-numbers.md."""

from dataclasses import dataclass

from urnstat._data import Distribution
from urnstat._data.laws.continuous import ROUNDED, Continuous
from urnstat._data.quantile_cells import PitValues
from urnstat._errors import InputError, option
from urnstat._hypothesis_tests.goodness_of_fit.continuous import (
    PLANNED_SHARE,
    check_statistic,
    continuous_test,
)
from urnstat._planning.distance_planner import DistancePlanner, DistanceRule
from urnstat._planning.empirical_distances import Kuiper
from urnstat._planning.one_sample import lower_bounds
from urnstat._planning.plan_result import Phrases, Plan
from urnstat._planning.planned_tests.request import Request, check_size
from urnstat._planning.power_curves import Curves, sizes_around
from urnstat._report import words
from urnstat._report.words import rounded_up
from urnstat._results.combining import divide
from urnstat._sources.reals import as_pit_values
from urnstat._tails.bracket import from_log


def plan_continuous(request: Request, law: Continuous) -> Plan:
    """The fewest samples for the epsilon, or the least epsilon for the samples."""
    check_statistic(request.statistic)
    if request.method != "direct":
        raise InputError(option("method", request.method), " needs a discrete reference. Use ", ROUNDED, ".")
    planner = DistancePlanner(Kuiper(), divide(request.alpha, [PLANNED_SHARE])[0], request.beta)
    if request.samples is None:
        epsilon = request.distance()
        rule = planner.for_epsilon(epsilon) if epsilon > planner.floor else None
        if rule is None:
            least = words.rounded_up(planner.least_epsilon(planner.most_samples))
            raise ValueError(
                f"Plans for real numbers need an epsilon of {least} or more, not {epsilon}. Raise it."
            )
    elif request.samples > planner.most_samples:
        raise InputError(
            option("samples", request.samples),
            f" is too many to plan. Plans stop at {planner.most_samples:.0e}.",
        )
    elif (rule := planner.for_samples(request.samples, 1.0)) is None:
        raise request.too_few(request.samples, "real numbers")
    return Plan(
        sample_sizes=(rule.samples,),
        epsilon=rule.epsilon,
        alpha=request.alpha,
        beta=request.beta,
        false_alarm=request.alpha,
        miss=request.beta,
        statistic="auto",
        method="direct",
        _test=ContinuousTest(law, planner, rule),
    )


@dataclass(frozen=True)
class ContinuousTest:
    """The default test of real numbers, whose miss is at most that of Kuiper's test within it."""

    law: Continuous
    planner: DistancePlanner[PitValues]
    rule: DistanceRule[PitValues]

    def rejects(self, plan: Plan, data: object, rng: object) -> bool:
        pit_values = as_pit_values(data, self.law)
        check_size(plan, pit_values.total)
        return (
            self.rule.rejects(pit_values)
            or continuous_test(pit_values, epsilon=plan.epsilon).pvalue <= plan.alpha
        )

    def lower_bound(self, plan: Plan) -> int:
        """That of a coin: whether a draw lies below one quantile."""
        coin = Distribution([1 - plan.epsilon, 1 + plan.epsilon], normalize=True)._layout
        return lower_bounds.lower_bound(coin, plan.epsilon, plan.alpha, plan.beta, start=plan.samples)

    def curves(self, plan: Plan) -> Curves:
        sizes = sizes_around(plan.samples)
        return {"auto": (sizes, [from_log(self.planner.log_miss(size, plan.epsilon)) for size in sizes])}

    def phrases(self, plan: Plan) -> Phrases:
        far = f"Any distribution at least {rounded_up(plan.epsilon, 4)} away on some interval passes"
        return Phrases(
            "the default test", "The reference is continuous", "The reference itself is rejected", far
        )
