"""Early stops, budgets, real numbers and failures."""

import math
import pickle

import numpy as np
import pytest
from scipy import stats

import urnstat as us
from urnstat._assertions import tallies
from urnstat._assertions.schedule import budget_schedule
from urnstat._planning.distance_planner import DistancePlanner
from urnstat._planning.empirical_distances import TotalVariationAt

NORMAL = stats.norm()


def failure(sampler, reference, **options):
    with pytest.raises(AssertionError) as caught:
        us.assert_distribution(sampler, reference, **options)
    return caught.value


def test_both_error_rates_for_real_numbers_at_a_large_delta():
    rng, law, wrong = np.random.default_rng(0), us.Distribution(stats.uniform()), [0, 0]
    for far in 10 * (0, 1):
        try:
            sampler = lambda size: (rng.random(size) + (rng.random(size) < 0.5 + 0.2 * far)) / 2  # noqa: B023, E731
            us.assert_distribution(sampler, law, epsilon=0.2, delta=0.3)
            wrong[1] += far
        except AssertionError:
            wrong[0] += 1 - far
    assert max(wrong) <= 0.3 * 10


def test_a_gross_fault_stops_at_once_and_carries_its_result():
    error = pickle.loads(pickle.dumps(failure(lambda size: [0] * size, stats.poisson(3), samples=10**6)))
    assert (error.result.samples, error.result.findings[0].outcomes) == (100, (0,))
    assert "Reference: poisson(3); samples=1000000" in str(error)
    error = failure(np.zeros, NORMAL, epsilon=0.01, tolerance=0.005)
    assert error.result.samples == 100
    assert "epsilon=0.01, tolerance=0.005" in str(error)


@pytest.mark.parametrize("reference", [NORMAL, 2, stats.poisson(3)])
@pytest.mark.parametrize("share", [0.02, 1])
def test_a_nan_fails_whatever_the_tolerance(reference, share):
    rng = np.random.default_rng(0)
    draw = (us.Distribution.uniform(2) if reference == 2 else us.Distribution(reference)).rvs
    error = failure(
        lambda size: np.where(rng.random(size) < share, np.nan, draw(size, rng)),
        reference,
        samples=1000,
        tolerance=0.1,
    )
    assert "NaN" in str(error)
    assert error.result.pvalue == 0


def test_a_listed_none_is_an_outcome():
    law = us.Distribution({None: 1, "a": 1})
    rng = np.random.default_rng(0)
    assert us.assert_distribution(lambda size: law.rvs(size, rng), law, samples=500).distinct == 2


def test_real_numbers_stop_early_and_may_be_nearly_right():
    rng = np.random.default_rng(0)
    result = us.assert_distribution(rng.standard_normal, NORMAL, epsilon=0.05)
    assert result.samples < 0.6 * us.plan(NORMAL, epsilon=0.05, delta=1e-9).samples
    assert result.distance().metric == "interval"
    us.assert_distribution(
        lambda size: rng.normal(0.05, 1, size).round(3), NORMAL, epsilon=0.06, tolerance=0.025
    )
    failure(lambda size: rng.normal(0.16, 1, size), NORMAL, epsilon=0.06, tolerance=0.025)


def test_thinned_levels_still_pass_and_fail(monkeypatch):
    monkeypatch.setattr(tallies, "_MOST_FINE", 1000)
    rng = np.random.default_rng(0)
    us.assert_distribution(lambda size: rng.beta(0.1, 0.1, size), stats.beta(0.1, 0.1), samples=20_000)
    error = failure(lambda size: rng.normal(size=size) * (rng.random(size) > 0.002), NORMAL, samples=50_000)
    assert error.result.findings[0].description.startswith(("value 0", "values from 0 to"))


@pytest.mark.parametrize("reference", [2**63, math.factorial(52), stats.poisson(1e10)])
def test_a_refusal_names_the_budget(reference):
    with pytest.raises(ValueError, match="(none|No samples) were drawn.*samples="):
        us.assert_distribution(pytest.fail, reference, epsilon=0.02)


def test_rows_are_outcomes_and_a_naive_shuffle_fails():
    rng = np.random.default_rng(0)

    def naive(size):
        decks, rows = np.tile(np.arange(52), (size, 1)), np.arange(size)
        for place in range(52):
            other = rng.integers(52, size=size)
            decks[rows, place], decks[rows, other] = decks[rows, other], decks[rows, place]
        return decks

    assert failure(naive, math.factorial(52), samples=20_000).result.findings
    for batch_size in (1, 3):
        sound = lambda size: rng.permuted(np.tile(np.arange(3), (size, 1)), axis=1)  # noqa: E731
        assert us.assert_distribution(sound, 6, samples=60, batch_size=batch_size).distinct == 6


def test_the_precision_is_told_from_more_than_one_small_batch():
    rng, tally = np.random.default_rng(0), tallies.PitTally(us.Distribution(stats.uniform(0, 10))._law)
    for _ in range(20):
        tally.add([float(rng.random(dtype=np.float32)) * 10])
    assert (tally.total().total, tally.total().precision.single) == (20, True)


def test_ratios_pay_for_the_looks():
    draws = np.random.default_rng(0).permutation(np.repeat([0, 1], 200)).tolist()
    remaining = iter(draws)
    result = us.assert_distribution(lambda size: [next(remaining) for _ in range(size)], 2, samples=400)
    share = budget_schedule(400, serial=True).looks[-1].share
    assert result.ratios()[0] == pytest.approx(us.uniformity_test(draws, 2).ratios(1 - 0.05 * share)[0])


def test_a_sampler_may_reuse_its_array():
    rng, buffer = np.random.default_rng(0), np.zeros(1000)
    us.assert_distribution(lambda size: rng.random(out=buffer[:size]), stats.uniform(), samples=1000)


@pytest.mark.parametrize("options", [{}, {"epsilon": 0.1, "samples": 100}])
def test_one_of_epsilon_and_samples_is_needed(options):
    with pytest.raises(ValueError, match="either epsilon"):
        us.assert_distribution(pytest.fail, 6, **options)


def test_tensors():
    torch = pytest.importorskip("torch")
    torch.manual_seed(0)
    us.assert_distribution(lambda size: torch.randn(size, requires_grad=True), NORMAL, samples=5000)
    us.assert_distribution(lambda size: torch.rand(size, 5).argsort(), 120, samples=5000)
    us.assert_distribution(lambda size: torch.multinomial(torch.ones(1, 4), size, True), 4, samples=5000)
    assert "half precision" in str(failure(lambda size: torch.randn(size).bfloat16(), NORMAL, samples=50_000))


@pytest.mark.parametrize("rare", [0.002, 0.05, 0.3, 0.5])
def test_without_a_plan_each_early_rule_keeps_its_miss(rare):
    layout, samples, epsilon = us.Distribution([1 - rare, rare])._layout, 4000, 0.04
    rule = DistancePlanner(TotalVariationAt(layout, epsilon), 1e-3, 1e-3).early_rule(samples, epsilon, 1e-3)
    counts = np.arange(samples + 1)
    passes = np.abs(counts / samples - rare) < rule.threshold
    misses = [stats.binom.pmf(counts, samples, p) @ passes for p in (rare + epsilon, rare - epsilon) if p > 0]
    assert 1e-6 < max(misses) <= 1e-3
