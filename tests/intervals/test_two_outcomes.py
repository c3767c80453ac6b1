"""The bounds for two outcomes are sharp, and hold though a third may hide."""

from itertools import product

import numpy as np
import pytest
from scipy import stats

import urnstat as us
from urnstat._intervals import two_outcomes


@pytest.mark.parametrize(
    ("x", "m", "y", "n"),
    [(30, 60, 30, 60), (30, 10**6, 60, 10**6), (394, 3937, 472, 3937), (30, 999, 90, 3000)],
)
def test_they_are_little_wider_than_the_melded_interval(x, m, y, n):
    table = [[x, m - x], [y, n - y]]
    result = us.two_sample_test(*map(us.Counts, table))
    (_, low, high), ratio = result.effect(0).difference, result.effect(0).ratio
    melded = max(high, -low) - max(low, -high, 0)
    assert np.ptp(result.ratios()[0]) <= 1.35 * (ratio.high - ratio.low)
    assert result.distance().high - result.distance().low <= 1.35 * melded
    joint = us.independence_test(table).distance()
    assert joint.high - joint.low <= 1.38 * melded * 2 * m * n / (m + n) ** 2


@pytest.mark.parametrize(("a", "b"), [(25, 25), (8, 60)])
def test_some_step_of_the_staircase_holds(a, b):
    x, y = np.array(list(product(range(a + 1), range(b + 1)))).T
    first, second = two_outcomes._staircase(x, a, y, b, np.full(len(x), 0.2))
    worst = max(
        stats.binom.pmf(x, a, p) * stats.binom.pmf(y, b, q) @ ~((first <= p) & (second <= q)).any(axis=0)
        for p, q in product(np.linspace(0.05, 0.95, 10), repeat=2)
    )
    assert 0.1 < worst <= 0.2


@pytest.mark.parametrize("hidden", [0, 0.7, 3])
def test_they_hold_beside_an_outcome_that_is_seldom_seen(hidden):
    rng, size, runs, wrong = np.random.default_rng(2), 150, 60, np.zeros(3)
    p, q = np.array([0.4, 0.6 - hidden / size, hidden / size]), np.array([0.55, 0.45, 0])
    joint = np.array([p, q]) / 2
    for _ in range(runs):
        result = us.two_sample_test(
            *(us.Counts(rng.multinomial(size, law)) for law in (p, q)), statistic="tv"
        )
        table = us.independence_test(rng.multinomial(2 * size, joint.ravel()).reshape(2, 3), statistic="g")
        apart, related = result.distance(0.7), table.distance(0.7)
        wrong += [
            not apart.low <= 0.15 <= apart.high,
            not related.low <= 0.075 <= related.high,
            any(not low <= q[i] / p[i] <= high for i, (low, high) in result.ratios(0.7).items()),
        ]
    assert wrong.max() <= 0.3 * runs


def test_the_counts_decide_the_kind():
    kinds = {(960, 40): "two", (995, 5): "nearly two", (900, 95, 5): "nearly two", (800, 100, 100): "many"}
    for counts, kind in (kinds | {(10, 10): "many", (1000,): "nearly two"}).items():
        assert two_outcomes.kind_of(0.05, np.array(counts)) == kind
