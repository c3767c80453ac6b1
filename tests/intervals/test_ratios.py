"""Bounds on ratios hold all together, and see what a distance cannot."""

import math
import pickle

import numpy as np
import pytest
from scipy import stats

import urnstat as us
from urnstat._intervals.ratios import _own_errors


def test_a_rare_class_that_doubled_is_beyond_a_ratio_though_within_a_distance():
    result = us.two_sample_test({"rare": 300, "rest": 99_700}, {"rare": 600, "rest": 99_400})
    low, high = result.ratios(0.999)["rare"]
    assert 1.4 < low < 2 < high < 2.8
    assert result.distance(0.999).verdict(0.01) == "within"
    assert result.findings[0].ratio == pytest.approx(result.ratios()[result.findings[0].outcomes[0]])
    assert pickle.loads(pickle.dumps(result)).ratios() == result.ratios()


def test_one_sample_gets_clopper_and_pearson_s_interval():
    interval = stats.binomtest(30, 100).proportion_ci(0.975)
    assert us.uniformity_test({0: 30, 1: 70}, 2).ratios()[0] == pytest.approx(2 * np.array(interval))


def test_unseen_new_and_impossible_outcomes():
    ratios = us.identity_test({"a": 90, "c": 10}, {"a": 1, "b": 1, "c": 0}).ratios()
    assert ratios["c"] == (math.inf, math.inf)
    assert ratios["b"][0] == 0 < ratios["b"][1] < 0.1
    ratios = us.two_sample_test({"a": 900, "gone": 100, "once": 1}, {"a": 900, None: 100}).ratios()
    assert (ratios["gone"][0], ratios[None][1], ratios["once"]) == (0, math.inf, (0, math.inf))
    assert ratios["gone"][1] < 0.2 < 5 < ratios[None][0]


def test_a_huge_support_lists_the_outcomes_seen():
    assert set(us.uniformity_test([5, 5, 2**70], 2**80).ratios()) == {5, 2**70}
    assert us.identity_test([1, 2, 2, 40], stats.zipf(2)).ratios()[2][1] > 1


@pytest.mark.parametrize("two", [False, True])
@pytest.mark.parametrize(("size", "skew", "samples"), [(2, 1, 5000), (12, 2, 2000), (300, 2, 400)])
def test_all_bounds_hold_together(size, skew, samples, two):
    rng, misses, runs = np.random.default_rng(size), 0, 15
    p, q = (law / law.sum() for law in np.exp(skew * rng.normal(size=(2, size))))
    for _ in range(runs):
        first, second = us.Counts(rng.multinomial(samples // 2, q)), us.Counts(rng.multinomial(samples, p))
        ratios = (us.two_sample_test(first, second) if two else us.identity_test(second, q)).ratios(0.7)
        misses += any(not low <= p[i] / q[i] <= high for i, (low, high) in ratios.items())
    assert misses <= stats.binom.ppf(0.99, runs, 0.3)


def test_swapping_the_samples_inverts_the_ratios():
    a, b = {"x": 40, "y": 500, "z": 9}, {"x": 90, "y": 300, "z": 30}
    one, other = us.two_sample_test(a, b).ratios(), us.two_sample_test(b, a).ratios()
    for outcome, (low, high) in one.items():
        assert other[outcome] == pytest.approx((1 / high, 1 / low))


def test_each_end_of_a_ratio_gets_half_of_an_outcome_s_error(monkeypatch):
    spent = []

    def record(errors):
        spent.append(errors)
        return errors

    monkeypatch.setattr("urnstat._intervals.ratios.least_product", record)
    us.two_sample_test(*[{"a": 1000, "b": 2000, "c": 7000}] * 2).ratios(0.9)["a"]
    owned = 2 * _own_errors(np.array([2000.0, 4000.0, 14_000.0]), 20_000, 3, 0.099)
    assert 2 * spent[-1] == pytest.approx(owned)
    assert owned.sum() <= 0.1 * (1 - 3 * 0.07)
