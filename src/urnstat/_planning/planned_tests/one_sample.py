"""The plan for one sample against a discrete reference, by one of the three methods."""

import math
from dataclasses import dataclass

import numpy as np

from urnstat._data import Distribution, Placement, place
from urnstat._errors import InputError, Wording, option
from urnstat._hypothesis_tests.goodness_of_fit.one_sample import judge_placement
from urnstat._planning.arguments import largest_distance
from urnstat._planning.one_sample import lower_bounds
from urnstat._planning.one_sample.convex_statistics import most_samples
from urnstat._planning.one_sample.named_alternative import NamedPlanner
from urnstat._planning.one_sample.planner import OneSamplePlanner, planner_for
from urnstat._planning.one_sample.score_rules import ScoreRule
from urnstat._planning.one_sample.steering import MANY_CLASSES
from urnstat._planning.pairs import Pair
from urnstat._planning.paper import reduction
from urnstat._planning.paper.vote import Vote, smallest_vote
from urnstat._planning.plan_result import Phrases, Plan, Rng
from urnstat._planning.planned_tests.request import Request, check_size, support_words
from urnstat._planning.power_curves import Curves, miss_curves, sizes_around
from urnstat._planning.two_sample import pair_lower_bounds
from urnstat._report import words
from urnstat._report.words import rounded_up
from urnstat._sources import as_counts
from urnstat._tails.bracket import from_log

_MOST_HELD = 10**9
"""The reduction and the vote hold every sample in memory."""


def plan_one_sample(request: Request) -> Plan:
    """The fewest samples for the epsilon or the alternative, or the best that the samples given can do."""
    reference, pair, samples = request.reference, request.pair, request.samples
    alpha, beta, statistic, method = request.alpha, request.beta, request.statistic, request.method
    planner = planner_for(reference, statistic, method, alpha, beta)
    vote = smallest_vote(alpha, beta) if method == "amplified" else Vote()
    if samples is None:
        epsilon = request.distance(largest_distance(reference), planner.lost)
        rule = (NamedPlanner.like(planner, pair) if pair else planner).for_epsilon(epsilon)
        if rule is None:
            raise InputError(*_out_of_reach(planner, epsilon))
        samples = rule.samples * vote.blocks
    elif samples // vote.blocks > planner.most_samples:
        raise InputError(option("samples", samples), " is too many to plan. ", _limit(planner))
    elif pair:
        rule = NamedPlanner.like(planner, pair).rule_at(samples, request.distance())
    else:
        each = samples // vote.blocks
        rule = planner.for_samples(each, largest_distance(reference)) if each else None
        if rule is None:
            raise request.too_few(samples, f"the statistic {statistic!r} and the method {method!r}")
    # The p-value may reject a little short of the rule's threshold, so only its level is claimed.
    false_alarm = alpha if method == "direct" else from_log(vote.log_false_alarm(rule.log_false_alarm))
    return Plan(
        sample_sizes=(samples,),
        epsilon=rule.epsilon,
        alpha=alpha,
        beta=beta,
        false_alarm=min(false_alarm, alpha),
        miss=request.miss(vote.log_miss(rule.log_miss)),
        statistic="distinct" if rule.counts_repeats and statistic == "auto" else statistic,
        method=method,
        blocks=vote.blocks,
        _test=OneSampleTest(reference, planner, rule, vote, pair),
    )


@dataclass(frozen=True)
class OneSampleTest:
    """A test against a reference, by one of the three methods."""

    reference: Distribution
    planner: OneSamplePlanner
    rule: ScoreRule
    vote: Vote
    pair: Pair | None = None

    def rejects(self, plan: Plan, data: object, rng: Rng) -> bool:
        counts = as_counts(data, self.reference)
        check_size(plan, counts.total)
        placed = place(counts, self.reference)
        if placed.impossible.total or self._rejects(plan, placed, rng):
            return True
        if not placed.checked:
            raise ValueError(placed.unchecked_reason)
        return False

    def lower_bound(self, plan: Plan) -> int:
        if self.pair:
            return pair_lower_bounds.named_lower_bound(self.pair, plan.alpha, plan.beta)
        question = plan.epsilon, plan.alpha, plan.beta, self._scale(plan)
        return self._direct(plan, "auto").remembered(_lower_bound, *question)

    def curves(self, plan: Plan) -> Curves:
        if self.pair:
            named, sizes = NamedPlanner.like(self.planner, self.pair), sizes_around(plan.samples)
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

    def phrases(self, plan: Plan) -> Phrases:
        name = "the default test" if plan.statistic == "auto" else f"the {plan.statistic} statistic"
        if plan.method == "goldreich":
            name = f"Goldreich's reduction to {self.planner.layout.size:,} equal cells"
        elif plan.method == "amplified":
            name = f"a vote among {words.counted(plan.blocks, 'block')} of {self.rule.samples:,}"
        away = f"{rounded_up(plan.epsilon, 4)} away in total variation"
        far = f"The alternative, {away}, passes" if self.pair else f"Any distribution at least {away} passes"
        return Phrases(name, support_words(self.reference), "The reference itself is rejected", far)

    def _rejects(self, plan: Plan, placed: Placement, rng: Rng) -> bool:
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

    def _direct(self, plan: Plan, statistic: str) -> OneSamplePlanner:
        return planner_for(self.reference, statistic, "direct", plan.alpha, plan.beta)

    def _scale(self, plan: Plan) -> int:
        """About the samples that the direct method needs."""
        if plan.method == "direct" and plan.statistic in ("auto", "omnibus"):
            return plan.samples
        return min(plan.samples, math.ceil(self._direct(plan, "auto").guess(plan.epsilon)))


def _lower_bound(planner: OneSamplePlanner, epsilon: float, alpha: float, beta: float, start: int) -> int:
    return lower_bounds.lower_bound(planner.layout, epsilon, alpha, beta, start=start)


def _limit(planner: OneSamplePlanner) -> str:
    return f"With this reference and statistic, plans stop at {planner.most_samples:.1e}."


def _out_of_reach(planner: OneSamplePlanner, epsilon: float) -> list[str | Wording]:
    given = option("epsilon", epsilon)
    if epsilon > planner.lost and (guess := planner.guess(epsilon)) > most_samples(planner.layout) / 2:
        return [
            given,
            f" needs about {guess:.1e} samples, which is too many to plan. Choose a larger epsilon.",
        ]
    reason = _limit(planner)
    if planner.lost > epsilon / 2:
        reason = (
            f"The reference has too many outcomes to list, so {planner.lost:.3g} of its mass is tested in "
            "blocks, and most of epsilon could hide within them."
        )
    elif planner.statistic in ("auto", "omnibus") and len(planner.layout.copies) > MANY_CLASSES:
        reason = "With so many samples, outcomes of similar probability share a score, hiding too much."
    elif planner.statistic == "distinct":
        reason = "That statistic detects nothing once nearly every outcome has been seen."
    remedy = (
        ["Choose a larger epsilon"] if planner.statistic == "auto" else ["Use ", option("statistic", "auto")]
    )
    return [
        "No sample size was found at which ",
        option("statistic", planner.statistic),
        " provably tells this reference from everything ",
        given,
        f" away. {reason} ",
        *remedy,
        ", or allow larger errors.",
    ]
