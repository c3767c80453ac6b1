"""Assertions pass what they should, fail what they should, and refuse what they cannot do."""

import itertools
import random
import re

import numpy as np
import pytest
from oracles import compositions
from scipy import stats

import urnstat as us
from urnstat._data import place
from urnstat._planning.distance_planner import DistanceRule
from urnstat._planning.one_sample.score_rules import ScoreRule
from urnstat._planning.one_sample.tolerant import TolerantPlanner


def sampler_of(p, seed=0):
    rng = np.random.default_rng(seed)
    return lambda size: rng.choice(len(p), size, p=p)


def test_a_sound_sampler_passes_early_in_bounded_batches():
    rng, sizes = np.random.default_rng(0), []

    def sampler(size):
        sizes.append(size)
        return rng.binomial(1, 0.3, size)

    reference = stats.bernoulli(0.3)
    result = us.assert_distribution(sampler, reference, epsilon=0.02, batch_size=700)
    assert sum(sizes) == result.samples < 0.7 * us.plan(reference, epsilon=0.02, delta=1e-9).samples
    assert max(sizes) <= 700


def test_a_failure_gives_the_findings_and_the_samples():
    rng = np.random.default_rng(0)
    with pytest.raises(AssertionError, match=r"(?s)Read [\d,]+ samples.*outcome 6: 0 seen"):
        us.assert_distribution(lambda size: rng.integers(1, 6, size), range(1, 7), epsilon=0.05)


def test_a_sample_outside_the_support_fails():
    rng = np.random.default_rng(0)
    with pytest.raises(AssertionError, match="impossible outcome 6"):
        us.assert_distribution(lambda size: rng.integers(0, 7, size), 6, epsilon=0.05)


def test_samples_may_come_as_columns_lists_generators_counts_or_bytes():
    rng = np.random.default_rng(0)
    for wrap in (lambda x: x[:, None], list, iter, us.count, lambda x: bytes(x.tolist())):
        result = us.assert_distribution(
            lambda size, wrap=wrap: wrap(rng.integers(4, size=size)), 4, samples=200
        )
        assert (result.samples, result.distinct) == (200, 4)


def test_a_generator_may_yield_one_list_shuffled_in_place():
    rng, deck = random.Random(0), [1, 2, 3]
    result = us.assert_distribution(
        lambda size: (rng.shuffle(deck) or deck for _ in range(size)), 6, samples=200
    )
    assert result.distinct == 6


@pytest.mark.parametrize(
    ("q", "tolerance", "kind"),
    [([0.5, 0.5], 0.1, ScoreRule), ([0.9, 0.1], 0.002, ScoreRule), ([0.98, 0.02], 0.25, DistanceRule)],
)
def test_both_promises_of_a_tolerance_hold_by_enumeration(q, tolerance, kind):
    """The third outcome is impossible."""
    reference, q = us.Distribution(q), np.append(q, 0)
    test = TolerantPlanner(reference._layout, 0.1, 0.1, tolerance).for_epsilon(0.5, 10**6)
    assert isinstance(test, kind)
    tables = compositions(test.samples, 3)
    rejected = np.array([test.rejects(place(us.Counts(table), reference, strict=False)) for table in tables])
    for corner in compositions(8, 3) / 8:
        distance = np.abs(corner - q).sum() / 2
        for wanted, wrong in ((tolerance, rejected), (0.5, ~rejected)):
            if distance >= wanted:
                p = q + (corner - q) * wanted / distance
                assert (
                    stats.multinomial.pmf(tables, test.samples, p.clip(1e-14) / p.clip(1e-14).sum()) @ wrong
                    <= 0.1
                )


@pytest.mark.parametrize(("tolerance", "kind"), [(1e-4, ScoreRule), (0.12, DistanceRule)])
@pytest.mark.parametrize("q", [np.ones(300), np.repeat([10, 1], [30, 270])], ids=["even", "uneven"])
def test_a_nearly_right_sampler_passes_and_a_far_one_fails(q, tolerance, kind):
    q, outcomes = np.append(q / q.sum(), 0), np.arange(301)
    reference, options = us.Distribution(q), {"epsilon": 0.2, "tolerance": tolerance, "serial": False}
    planner = TolerantPlanner(reference._layout, 1e-9 * 0.4, 1e-9 * 0.4, tolerance)
    assert isinstance(planner.for_epsilon(0.2, 200_000_000), kind)
    for outcome in (0, 299, 300):
        spike = outcomes == outcome
        us.assert_distribution(sampler_of((1 - tolerance) * q + tolerance * spike), reference, **options)
    for far in (q * np.where(outcomes % 2, 0.6, 1.4), 0.8 * q + 0.2 * spike):
        with pytest.raises(AssertionError, match=f"more than {tolerance} from"):
            us.assert_distribution(sampler_of(far), reference, **options)


def test_a_tiny_tolerance_costs_little():
    layout = us.Distribution.uniform(2**32)._layout
    exact = us.plan(2**32, epsilon=0.1, delta=1e-9).samples
    assert exact <= TolerantPlanner(layout, 1e-9, 1e-9, 1e-6).for_epsilon(0.1, 10**9).samples <= 1.1 * exact


@pytest.mark.parametrize("tolerance", [0, 0.001])
def test_an_absurd_plan_is_refused_before_any_draw_with_an_epsilon_that_works(tolerance):
    options = {"tolerance": tolerance, "max_samples": 50_000}
    with pytest.raises(ValueError, match="within reach") as refusal:
        us.assert_distribution(pytest.fail, 10**4, epsilon=0.002, **options)
    epsilon = float(re.search(r"epsilon=([\d.]+) is within", str(refusal.value))[1])
    rng = np.random.default_rng(0)
    result = us.assert_distribution(
        lambda size: rng.integers(10**4, size=size), 10**4, epsilon=epsilon, **options
    )
    assert 15_000 < result.samples <= 50_000


def test_an_epsilon_too_fine_for_the_score_is_reached_by_learning():
    reference = us.Distribution(stats.zipf(3))
    with pytest.raises(ValueError, match=r"epsilon=0\.000\d+ is within reach") as refusal:
        us.assert_distribution(pytest.fail, reference, epsilon=1e-4)
    epsilon = float(re.search(r"epsilon=([\d.]+) is within", str(refusal.value))[1])
    with pytest.raises(AssertionError, match="does not follow"):
        us.assert_distribution(lambda size: [1] * size, reference, epsilon=epsilon)


def test_a_deck_of_cards_is_refused():
    with pytest.raises(ValueError, match="none were drawn.*samples=20_000"):
        us.assert_distribution(pytest.fail, 10**68, epsilon=0.1)


@pytest.mark.parametrize(
    ("sampler", "error", "message"),
    [
        (lambda size: np.zeros(size - 1, int), ValueError, "but it returned"),
        (lambda size: np.zeros(size + 1, int), ValueError, "but it returned"),
        (lambda size: itertools.repeat(0), ValueError, "but it returned"),
        (lambda size: [], ValueError, "empty"),
        (lambda size: np.zeros((2, size), int), ValueError, "shape"),
        (lambda size: 3, TypeError, "one int"),
        (lambda size: None, TypeError, "one NoneType"),
        ([0, 1, 2], TypeError, "identity_test"),
        (stats.norm.rvs, TypeError, "one float64.*size=size"),
        (random.random, TypeError, r"called sampler\(50\)"),
        (stats.randint(0, 4), TypeError, r"rvs\(size=size\)"),
    ],
)
def test_bad_samplers(sampler, error, message):
    with pytest.raises(error, match=message):
        us.assert_distribution(sampler, 4, samples=100)


def test_a_tolerance_must_be_below_epsilon():
    with pytest.raises(ValueError, match="must be below epsilon"):
        us.assert_distribution(pytest.fail, 4, epsilon=0.1, tolerance=0.1)


def test_two_samplers():
    old, near, far = [0.5, 0.3, 0.2], [0.48, 0.32, 0.2], [0.4, 0.4, 0.2]
    assert (
        us.assert_same_distribution(sampler_of(old), sampler_of(old, 1), samples=200_000).samples == 400_000
    )
    us.assert_same_distribution(
        sampler_of(old), sampler_of(near, 1), samples=200_000, tolerance=0.02, alpha=1e-30
    )
    with pytest.raises(AssertionError, match="samplers differ"):
        us.assert_same_distribution(sampler_of(old), sampler_of(near, 1), samples=200_000)
    with pytest.raises(AssertionError, match="more than 0.02 apart"):
        us.assert_same_distribution(sampler_of(old), sampler_of(far, 1), samples=200_000, tolerance=0.02)


def test_a_stuck_coin_fails_when_the_tolerance_is_nearly_epsilon():
    """Its score once fell a rounding error short of the threshold, which the miss took for a tie."""
    with pytest.raises(AssertionError, match=r"more than 0\.45 from"):
        us.assert_distribution(lambda size: [0] * size, 2, epsilon=0.5, tolerance=0.45, delta=0.1)
