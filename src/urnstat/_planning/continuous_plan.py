"""The test that a plan for a continuous reference stands for."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from urnstat._data import Distribution
from urnstat._data.laws.continuous import ROUNDED, Continuous
from urnstat._errors import InputError, option
from urnstat._hypothesis_tests.goodness_of_fit.continuous import (
    PLANNED_SHARE,
    check_statistic,
    continuous_test,
)
from urnstat._planning.arguments import check_epsilon
from urnstat._planning.continuous import KuiperPlanner, KuiperRule
from urnstat._planning.one_sample import lower_bounds
from urnstat._planning.power_curves import Curves, sizes_around
from urnstat._report import words
from urnstat._report.words import rounded_up
from urnstat._sources.reals import as_pit_values
from urnstat._tails.bracket import from_log

if TYPE_CHECKING:
    from urnstat._planning.plans import Plan


@dataclass(frozen=True)
class ContinuousTest:
    """The default test of real numbers, whose miss is at most that of Kuiper's test within it."""

    law: Continuous
    planner: KuiperPlanner
    rule: KuiperRule

    def rejects(self, plan: "Plan", data: Any, rng: object) -> bool:
        levels = as_pit_values(data, self.law)
        if levels.total != plan.samples:
            raise ValueError(
                f"The plan's errors hold for exactly {words.counted(plan.samples, 'sample')}, but the data "
                f"have {levels.total:,}. Draw that many, or plan for these with samples={levels.total}."
            )
        return self.rule.rejects(levels) or continuous_test(levels, epsilon=plan.epsilon).pvalue <= plan.alpha

    def lower_bound(self, plan: "Plan") -> int:
        """That of a coin: whether a draw lies below one quantile."""
        coin = Distribution([1 - plan.epsilon, 1 + plan.epsilon], normalize=True)._layout
        return lower_bounds.lower_bound(coin, plan.epsilon, plan.alpha, plan.beta, start=plan.samples)

    def curves(self, plan: "Plan") -> Curves:
        sizes = sizes_around(plan.samples)
        return {"auto": (sizes, [from_log(self.planner.log_miss(size, plan.epsilon)) for size in sizes])}

    def phrases(self, plan: "Plan") -> tuple[str, str, str]:
        far = f"Any distribution at least {rounded_up(plan.epsilon, 4)} away on some interval passes"
        return "the default test", "The reference itself is rejected", far


def planned_continuous_test(
    law: Continuous,
    epsilon: float | None,
    samples: int | None,
    alpha: float,
    beta: float,
    statistic: str,
    method: str,
) -> ContinuousTest:
    """The test with the fewest samples for `epsilon`, or the least epsilon for `samples`."""
    check_statistic(statistic)
    if method != "direct":
        raise InputError(option("method", method), " needs a discrete reference. Use ", ROUNDED, ".")
    planner = KuiperPlanner(alpha * PLANNED_SHARE, beta)
    if samples is not None:
        rule = planner.for_samples(samples, 1.0)
        problem = f"With {words.counted(samples, 'sample')} no distance can be guaranteed. Take more"
    else:
        epsilon = check_epsilon(epsilon, 1.0)
        rule = planner.for_epsilon(epsilon) if epsilon > planner.lost else None
        problem = f"Plans for real numbers need an epsilon above {planner.lost:.2g}, not {epsilon}. Raise it"
    if rule is None:
        raise ValueError(f"{problem}, or allow larger errors." if samples else f"{problem}.")
    return ContinuousTest(law, planner, rule)
