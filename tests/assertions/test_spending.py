"""The looks of an assertion, and the parts of each, spend no more than alpha and delta between them."""

import math
from contextlib import suppress
from dataclasses import dataclass, replace
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats
from scipy.special import ndtri

import urnstat as us
from urnstat._assertions import looks, planners
from urnstat._assertions.goal import Goal
from urnstat._assertions.schedule import (
    Look,
    Schedule,
    budget_schedule,
    planned_schedule,
    separate_rule_schedule,
)
from urnstat._data import place
from urnstat._planning.distance_planner import DistancePlanner
from urnstat._planning.empirical_distances import Kuiper, TotalVariation
from urnstat._results.building import with_parts
from urnstat._results.combining import Part
from urnstat._tails import Bracket

COIN = us.Distribution.uniform(2)
ROUNDING = 1 + 1e-6


@dataclass(frozen=True)
class EchoPlanner:
    """Its rules say which errors they were planned for."""

    alpha: float
    beta: float
    cost: float = 1000

    def with_errors(self, alpha, beta):
        return replace(self, alpha=alpha, beta=beta)

    def guess(self, epsilon):
        return self.cost * (ndtri(self.alpha) + ndtri(self.beta)) ** 2

    def for_epsilon(self, epsilon, most):
        samples = math.ceil(self.guess(epsilon))
        return SimpleNamespace(samples=samples, epsilon=epsilon, alpha=self.alpha, beta=self.beta)

    def early_rule(self, samples, epsilon, beta):
        return SimpleNamespace(beta=beta)


@pytest.mark.parametrize("serial", [True, False])
@pytest.mark.parametrize(("alpha", "delta"), [(1e-9, 1e-9), (0.05, 0.05), (1e-9, 0.3), (1e-3, 1e-9)])
@pytest.mark.parametrize("kind", ["exact", "tolerant", "separate"])
def test_rules_are_planned_for_no_more_than_their_looks_have(kind, alpha, delta, serial):
    goal, planner = Goal(epsilon=0.1, alpha=alpha, delta=delta, serial=serial), EchoPlanner(alpha, delta)
    if kind == "separate":
        schedule = separate_rule_schedule(planner, 0.1, goal)
    else:
        schedule = planned_schedule(
            planner, 0.1, goal, replace(planner, cost=100) if kind == "tolerant" else None
        )
    rules = [look.rule() for look in schedule.looks if look.rule]
    assert len(rules) > 1
    assert sum(rule.beta for rule in rules) <= delta * ROUNDING
    tests = alpha * sum(look.share for look in schedule.looks)
    if kind == "separate":
        assert tests + rules[-1].alpha <= alpha * ROUNDING
    else:
        assert tests <= alpha * ROUNDING
        assert rules[-1].alpha <= alpha * schedule.looks[-1].share * (1 - schedule.serial_share) * ROUNDING


def test_a_schedule_that_overspends_cannot_be_made():
    with pytest.raises(RuntimeError, match="alpha"):
        Schedule([Look(10, 0.3), Look(40, 0.6)], 0.2, rule_share=0.2)


def largest_failing_pvalue(fails):
    low, high = -30.0, 0.0
    for _ in range(25):
        middle = (low + high) / 2
        low, high = (middle, high) if fails(middle) else (low, middle)
    return math.exp(low)


@pytest.mark.parametrize("samplers", [1, 2])
def test_the_levels_at_which_each_test_of_each_look_fails_add_up_to_alpha(monkeypatch, samplers):
    """One test at a time is given a small p-value, and the others 1."""
    goal, schedule = Goal(samples=1000, alpha=0.01, delta=0.01), budget_schedule(1000, serial=True)
    quiet, now = us.uniformity_test({0: 50, 1: 50}, 2), SimpleNamespace()
    streams = [
        SimpleNamespace(drawn=0, first_draws=tuple, order=lambda which=which: which)
        for which in range(samplers)
    ]

    def part(test, weight):
        log_pvalue = now.log_pvalue if (now.size, test) == now.culprit else 0.0
        return Part(weight, Bracket(log_pvalue, log_pvalue, "a given p-value"))

    def snapshot(size):
        now.size = size
        return looks.Snapshot(lambda _: with_parts(quiet, [part("distribution", 1.0)]), None)

    def fails(log_pvalue):
        now.log_pvalue = log_pvalue
        with suppress(AssertionError):
            looks.run(looks.Claim(goal, "Differs", ""), schedule, streams, snapshot)
            return False
        return True

    monkeypatch.setattr(looks, "serial_part", lambda which, _, weight: part(which, weight))
    levels = []
    for look in schedule.looks:
        for test in ("distribution", *range(samplers)):
            now.culprit = look.samples, test
            levels.append(largest_failing_pvalue(fails))
    assert min(levels) > 1e-6
    assert 0.99 * goal.alpha < sum(levels) <= goal.alpha * ROUNDING


def test_with_a_tolerance_the_last_rule_is_the_only_test_of_the_distribution():
    goal = Goal(epsilon=0.9, alpha=0.01, delta=0.01, tolerance=0.01, serial=False)
    schedule = Schedule([Look(100, 1.0, lambda: SimpleNamespace(rejects=lambda _: False))], 0.0)
    far = looks.Snapshot(lambda _: us.uniformity_test({0: 100}, 2), None)
    assert looks.run(looks.Claim(goal, "Differs", ""), schedule, [], lambda _: far).pvalue < 1e-9


def coin_rejections(rule, samples):
    return np.array(
        [rule.rejects(place(us.Counts({0: k, 1: samples - k}), COIN)) for k in range(samples + 1)]
    )


@pytest.mark.parametrize("delta", [1e-9, 0.05])
@pytest.mark.parametrize("tolerance", [0, 0.05])
def test_the_exact_errors_of_a_coin_over_all_looks(delta, tolerance):
    """Each look's errors are sums of binomial terms."""
    goal, miss = Goal(epsilon=0.4, alpha=delta, delta=delta, tolerance=tolerance), 0
    schedule = planners.schedule_for_counts(goal, COIN)
    for look in filter(lambda look: look.rule, schedule.looks):
        m, rejects = look.samples, coin_rejections(look.rule(), look.samples)
        miss += stats.binom.pmf(np.arange(m + 1), m, 0.9) @ ~rejects
    assert miss <= delta
    alarm = stats.binom.pmf(np.arange(m + 1), m, 0.5 + tolerance) @ rejects
    assert alarm <= delta * look.share * (1 - schedule.serial_share)


def test_the_exact_errors_of_a_coin_by_its_empirical_distance():
    goal, miss = Goal(epsilon=0.3, alpha=0.05, delta=0.05), 0
    schedule = separate_rule_schedule(DistancePlanner(TotalVariation(COIN._layout), 0.05, 0.05), 0.3, goal)
    for look in filter(lambda look: look.rule, schedule.looks):
        m, rejects = look.samples, coin_rejections(look.rule(), look.samples)
        miss += stats.binom.pmf(np.arange(m + 1), m, 0.8) @ ~rejects
    assert miss <= 0.05
    assert stats.binom.pmf(np.arange(m + 1), m, 0.5) @ rejects <= 0.05 * schedule.rule_share


@pytest.mark.parametrize("tolerance", [0, 0.05])
def test_the_exact_errors_of_two_coins_over_all_looks(tolerance):
    """Each look's errors are sums over pairs of binomial counts."""
    goal, miss = Goal(epsilon=0.7, alpha=0.1, delta=0.1, tolerance=tolerance, serial=False), 0
    for look in filter(lambda look: look.rule, planners.schedule_for_two_counts(goal, COIN).looks):
        rule, m, counts = look.rule(), look.samples, np.arange(look.samples + 1)
        tables = np.stack([counts, m - counts], axis=1)
        rejects = np.array([[bool((a - b).any()) and rule.rejects((a, b)) for b in tables] for a in tables])
        miss += stats.binom.pmf(counts, m, 0.85) @ ~rejects @ stats.binom.pmf(counts, m, 0.15)
    assert miss <= 0.1
    alarm = stats.binom.pmf(counts, m, 0.5 + tolerance) @ rejects @ stats.binom.pmf(counts, m, 0.5)
    assert alarm <= 0.1 * look.share


@pytest.mark.parametrize("delta", [1e-9, 1e-3, 0.05])
def test_the_last_look_is_little_past_the_fixed_plan(delta):
    goal = Goal(epsilon=0.02, alpha=delta, delta=delta)
    schedules = planners.schedule_for_counts(goal, COIN), planners.schedule_for_reals(goal, Kuiper())
    for reference, schedule in zip((COIN, stats.norm()), schedules, strict=True):
        unplanned = reference is COIN and delta == 1e-9
        assert (
            schedule.looks[-1].samples
            <= (1.4 if unplanned else 1.1) * us.plan(reference, epsilon=0.02, delta=delta).samples
        )
