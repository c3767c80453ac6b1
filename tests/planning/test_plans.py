"""The promises of plans, by enumeration and by simulating alternatives that are built to hide."""

import json
import math

import numpy as np
import pytest
from oracles import compositions
from scipy import stats
from scipy.special import gammaln, xlogy

import urnstat as us
from urnstat._hypothesis_tests.goodness_of_fit.one_sample import null_statistic
from urnstat._planning.one_sample.steering import _blur


def masses(tables, p):
    return np.exp(gammaln(tables[0].sum() + 1) + (xlogy(tables, p) - gammaln(tables + 1)).sum(axis=1))


def far_from(q, epsilon, rng, tries=600):
    """Distributions exactly epsilon from q, in random directions."""
    moves = rng.dirichlet(np.full(len(q), 0.3), tries) - q
    distances = np.abs(moves).sum(axis=1, keepdims=True) / 2
    return (q + moves * epsilon / distances)[distances[:, 0] >= epsilon].clip(0)


@pytest.mark.parametrize(
    ("q", "statistic"),
    [
        ([0.5, 0.5], "auto"),
        ([0.9, 0.1], "auto"),
        ([1 / 3] * 3, "tv"),
        ([1 / 3] * 3, "auto"),
        ([0.6, 0.3, 0.1], "auto"),
        ([0.6, 0.3, 0.1], "pearson"),
        ([0.5, 0.5, 0.0], "g"),
    ],
)
def test_both_errors_hold_by_enumeration(q, statistic):
    q, reference = np.array(q), us.Distribution(q)
    plan = us.plan(reference, epsilon=0.4, alpha=0.05, beta=0.2, statistic=statistic)
    tables = compositions(plan.samples, len(q))
    rejected = np.array([plan.rejects(us.Counts(table)) for table in tables])
    pvalues = [
        us.identity_test(us.Counts(t), reference, statistic=statistic, epsilon=0.4).pvalue for t in tables
    ]
    assert np.array_equal(rejected, np.array(pvalues) <= 0.05)
    assert masses(tables, q) @ rejected <= plan.false_alarm <= 0.05
    worst = max(masses(tables, p) @ ~rejected for p in far_from(q, 0.4, np.random.default_rng(0)))
    assert plan.miss / 4 <= worst <= plan.miss <= 0.2
    assert plan.lower_bound <= plan.samples


def hiding(q, epsilon, rng):
    """Ways to move epsilon of the mass of a falling q."""
    tail, half = np.cumsum(q) > 1 - 1.5 * epsilon, rng.random(len(q)) < 0.5
    few = np.arange(len(q)) < 3
    for gain, loss in [
        (q * tail, q * ~tail),
        (1.0 * tail, q * ~tail),
        (q * ~tail, q * tail),
        (q * few, q * ~few),
    ]:
        yield q + epsilon * (gain / gain.sum() - loss / loss.sum())
    shape, scale = q ** (2 / 3), 1e-4
    while (loss := np.minimum(scale * shape, q) * half).sum() < epsilon:
        scale *= 1.01
    yield q - loss + loss.sum() * shape * ~half / (shape * ~half).sum()


@pytest.mark.parametrize("q", [np.ones(400), 1 / np.arange(1, 401)], ids=["uniform", "zipf"])
def test_alternatives_built_to_hide_are_found(q):
    q, rng, runs = q / q.sum(), np.random.default_rng(2), 40
    plan = us.plan(us.Distribution(q), epsilon=0.15, delta=0.02)
    most = stats.binom.isf(1e-3, runs, 0.02)
    assert sum(plan.rejects(us.Counts(x)) for x in rng.multinomial(plan.samples, q, runs)) <= most
    for p in hiding(q, 0.15, rng):
        assert np.abs(p - q).sum() / 2 >= 0.15 - 1e-9
        assert sum(not plan.rejects(us.Counts(x)) for x in rng.multinomial(plan.samples, p, runs)) <= most


@pytest.mark.parametrize(
    ("n", "delta", "limit", "tv"),
    [(10**3, 1e-6, 12_600, 13_100), (10**6, 1e-6, 341_000, 360_000), (2**32, 1e-9, 28_070_000, 28_100_000)],
)
def test_uniform_plans_are_near_the_limit(n, delta, limit, tv):
    """The limit and the TV figure are saddle-point estimates, good to about 2%."""
    assert 0.98 * limit <= us.plan(n, epsilon=0.1, delta=delta).samples <= 1.05 * limit
    plan = us.plan(n, epsilon=0.1, delta=delta, statistic="tv")
    assert plan.samples == pytest.approx(tv, rel=0.03)
    assert (0.65 * limit if n >= 10**4 else 0) <= plan.lower_bound <= limit
    worst = us.worst_case(n, plan.samples, epsilon=0.1, alpha=delta)
    assert worst.miss <= 1.05 * plan.miss <= 1.05 * delta


@pytest.mark.parametrize("n", [2**64, 2**128, math.factorial(52)])
def test_huge_supports_follow_the_normal_limit(n):
    plan = us.plan(n, epsilon=0.1, delta=1e-9)
    limit = 2 * stats.norm.isf(1e-9) * math.sqrt(2 * n) / 0.04
    assert 0.8 * limit <= plan.lower_bound <= limit <= plan.samples <= 1.04 * limit


@pytest.mark.parametrize("reference", [6, 10**5, stats.poisson(3)], ids=["die", "large", "poisson"])
@pytest.mark.parametrize("method", ["direct", "goldreich", "amplified"])
def test_the_two_directions_agree(reference, method):
    forward = us.plan(reference, epsilon=0.05, delta=1e-4, method=method)
    back = us.plan(reference, samples=forward.samples, delta=1e-4, method=method)
    assert back.samples == forward.samples
    assert back.epsilon == pytest.approx(0.05, rel=0.03)
    assert max(back.miss, back.false_alarm, forward.miss, forward.false_alarm) <= 1e-4


def test_outcomes_of_probability_zero_cost_nothing():
    for top in (np.ones(50), np.linspace(1, 9, 50)):
        padded = us.Distribution(np.r_[top, np.zeros(128_000 - 50)])
        options = {"epsilon": 0.1, "delta": 1e-6}
        assert us.plan(padded, **options).samples == us.plan(us.Distribution(top), **options).samples


def test_a_certain_outcome_needs_only_one_stray_sample():
    plan = us.plan(us.Distribution([1.0, 0.0]), epsilon=0.1, delta=1e-6)
    assert plan.samples == plan.lower_bound == math.ceil(math.log(1e-6) / math.log(0.9))
    assert plan.rejects({0: plan.samples - 1, 1: 1})
    assert not plan.rejects({0: plan.samples})


def test_a_looser_miss_needs_fewer_samples():
    sizes = [us.plan(1000, epsilon=0.1, alpha=1e-9, beta=beta).samples for beta in (0.7, 0.1, 1e-9)]
    assert sizes[0] < sizes[1] < sizes[2] == us.plan(1000, epsilon=0.1, delta=1e-9).samples


def test_words_and_json():
    plan = us.plan(100, epsilon=0.1, delta=1e-3, method="amplified")
    assert f"{plan.samples:,} samples" in str(plan)
    assert f"{plan.lower_bound:,} samples" in str(plan)
    assert json.loads(json.dumps(plan.to_dict(), allow_nan=False))["blocks"] == plan.blocks


def test_data_of_another_size_are_refused():
    plan = us.plan(2, epsilon=0.2, delta=0.01)
    with pytest.raises(ValueError, match=f"exactly {plan.samples} samples, but the data have 7"):
        plan.rejects({0: 3, 1: 4})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"epsilon": 0.95}, "largest total variation distance is 0.9"),
        ({"epsilon": 0}, "between 0 and 1"),
        ({"epsilon": 1e-12}, "larger epsilon"),
        ({"epsilon": None}, "either epsilon"),
        ({"samples": 100}, "either epsilon"),
        ({"epsilon": None, "samples": 3}, "Take more"),
        ({"epsilon": None, "samples": 3, "method": "amplified"}, "Take more"),
        ({"delta": 1}, "delta must lie"),
        ({"delta": math.nan}, "delta must lie"),
        ({"alpha": 0.1}, "sets both errors"),
        ({"delta": None, "alpha": 0.1}, "both alpha"),
        ({"statistic": "singletons"}, "not a convex"),
        ({"statistic": "distinct"}, "detects nothing"),
        ({"statistic": "chi2"}, "statistic .*must be one of.*not 'chi2'"),
        ({"method": "vote"}, "no method 'vote'"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(ValueError, match=message):
        us.plan(10, **{"epsilon": 0.1, "delta": 1e-6} | options)


@pytest.mark.parametrize("method", ["direct", "amplified"])
def test_the_picture_runs_through_the_plan(method):
    axes = pytest.importorskip("matplotlib.figure").Figure().subplots()
    plan = us.plan(500, epsilon=0.2, delta=1e-5, statistic="tv", method=method)
    curves = {line.get_label(): dict(line.get_xydata()) for line in plan.plot(axes).lines}
    assert {"tv", "omnibus", "collisions", "distinct"} <= curves.keys()
    assert plan.miss / 4 <= curves["tv" if method == "direct" else method][plan.samples] <= 1.001 * plan.miss


def test_a_power_law_keeps_its_heavy_outcomes_apart_at_any_size():
    """Rows were once rationed as if none were empty, and 200 million samples got an epsilon of 0.14."""
    layout = us.Distribution(stats.zipf(3))._layout
    cells = null_statistic(layout, "omnibus", 2 * 10**8, 4e-4).cells
    assert _blur(cells) < 0.05 * 4e-4


def test_a_refusal_names_shared_scores_as_its_cause():
    with pytest.raises(ValueError, match="share a score"):
        us.plan(stats.geom(0.01), epsilon=0.0013, delta=1e-9)
