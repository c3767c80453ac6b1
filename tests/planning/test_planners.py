"""What every plan must do: fall with epsilon and delta, leave its margins, be remembered, and pickle."""

import math
import pickle
from dataclasses import replace

import numpy as np
import pytest
from oracles import compositions
from scipy import stats

import urnstat as us
from urnstat import _tails
from urnstat._planning.one_sample import steering
from urnstat._planning.one_sample.planner import planner_for


def skewed(seed):
    """One outcome with most of the mass, over many small ones."""
    rng = np.random.default_rng(seed)
    top, rest = rng.uniform(0.55, 0.92), rng.lognormal(0, seed, rng.integers(100, 400))
    return us.Distribution(np.append(top, (1 - top) * rest / rest.sum()))


@pytest.mark.parametrize("reference", [us.Distribution([0.9] + [0.1 / 300] * 300), skewed(1)])
def test_a_larger_epsilon_or_delta_takes_fewer_samples(reference):
    wishes = [(0.04, 1e-9), (0.07, 1e-9), (0.07, 0.05)]
    sizes = [us.plan(reference, epsilon=epsilon, delta=delta).samples for epsilon, delta in wishes]
    assert sizes[0] > 2 * sizes[1] > 4 * sizes[2]


@pytest.mark.parametrize("reference", [us.Distribution.uniform(300), us.Distribution(np.arange(1.0, 61))])
def test_the_threshold_leaves_room_for_the_width_of_a_pvalue(reference):
    """A p-value is the top of a bracket. Where the rule rejects, that must be within the score's share."""
    planner = planner_for(reference, "auto", "direct", 0.05, 0.05)
    rule = planner.for_epsilon(0.15)
    tail = _tails.upper_tail(rule.statistic.cells, rule.statistic.score, rule.threshold)
    assert 0.75 * planner.alpha < tail.high <= planner.alpha <= 0.05
    assert math.exp(rule.log_false_alarm) <= planner.alpha / planner.headroom


@pytest.mark.parametrize("q", [[1 / 3] * 3, [0.6, 0.3, 0.1]])
def test_an_early_rule_keeps_its_miss(q):
    planner = planner_for(us.Distribution(q), "auto", "direct", 1e-9, 1e-9)
    rule, tables = planner.early_rule(40, 0.3, 0.01), compositions(40, 3)
    runs = planner.layout.runs_of(np.arange(3))
    passed = [not rule.rejects_counts(runs, table) for table in tables]
    moves = np.random.default_rng(0).dirichlet(np.full(3, 0.3), 300) - q
    far = [q + 0.3 * move / gap for move in moves if (gap := np.abs(move).sum() / 2) >= 0.3]
    assert 0.001 < max(stats.multinomial.pmf(tables, 40, p.clip(0)) @ passed for p in far) <= 0.01


def test_mass_in_blocks_comes_off_epsilon():
    planner = planner_for(us.Distribution.uniform(1000), "tv", "direct", 0.01, 0.01)
    assert replace(planner, lost=0.125).draft(2000, 0.25).log_miss == planner.draft(2000, 0.125).log_miss


def test_a_repeated_plan_does_no_work(monkeypatch):
    weights = np.arange(1.0, 61)
    first = us.plan(us.Distribution(weights), epsilon=0.15, delta=0.05)
    monkeypatch.setattr(steering, "estimated_point", None)
    assert us.plan(us.Distribution(weights), epsilon=0.15, delta=0.05) == first


def test_a_plan_that_blocks_put_out_of_reach_is_refused():
    with pytest.raises(ValueError, match="blocks"):
        us.plan(stats.geom(5e-5), epsilon=0.02, delta=1e-9)


def test_plans_and_worst_cases_pickle():
    plan, worst = us.plan(6, epsilon=0.2, delta=0.01), us.worst_case(10, 50, epsilon=0.2)
    data = {0: plan.samples}
    assert plan.rejects(data)
    assert pickle.loads(pickle.dumps(plan)).rejects(data)
    assert str(pickle.loads(pickle.dumps(worst))) == str(worst)


def test_margins_for_a_tolerance_and_a_reduction():
    exact = planner_for(us.Distribution.uniform(50), "tv", "direct", 0.01, 0.01)
    halved, tolerant = (
        replace(exact, alpha=0.005).draft(2000, 0.3),
        replace(exact, tolerance=0.01).draft(2000, 0.3),
    )
    assert stats.binom.sf(tolerant.most_impossible, 2000, 0.01) <= 0.005
    assert (
        tolerant.threshold
        >= halved.threshold + tolerant.most_impossible * tolerant.impossible_score
        > halved.threshold
    )
    assert replace(exact, kept=0.5).draft(2000, 0.25).log_miss == exact.draft(2000, 0.125).log_miss
