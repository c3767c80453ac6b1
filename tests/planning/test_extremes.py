"""Extreme and degenerate arguments give an answer that can be shown, or an error whose remedy works."""

import json
import math
import pickle
import re
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

import urnstat as us

COIN = [0.5, 0.5]


def shown(answer):
    """The text of a plan or a worst case, once it has been through pickle and JSON."""
    copy = pickle.loads(pickle.dumps(answer))
    assert json.dumps(copy.to_dict(), allow_nan=False) == json.dumps(answer.to_dict())
    return str(copy)


@pytest.mark.parametrize(
    ("reference", "options"),
    [
        (COIN, {"alternative": [1.0, 0.0], "samples": 20, "alpha": 0.05}),
        (COIN, {"alternative": [1.0, 0.0], "samples": 1, "alpha": 0.05}),
        (COIN, {"alternative": [1.0, 0.0], "samples": 4000, "alpha": 0.05, "two_sample": True}),
        (COIN, {"alternative": [0.45, 0.55], "samples": 100, "alpha": 0.05, "two_sample": True}),
        (range(2), {"epsilon": 0.5, "delta": 1e-300, "two_sample": True, "ratio": 3}),
        (2, {"epsilon": 0.5, "delta": 1e-300, "two_sample": True, "ratio": 1e6}),
        (2, {"epsilon": 0.3, "alpha": 1 - 1e-16, "beta": 1e-30, "two_sample": True}),
        (stats.norm(), {"epsilon": 0.5, "delta": 1e-300}),
        (stats.poisson(3), {"epsilon": 0.5, "delta": 0.1}),
    ],
)
def test_a_plan_can_be_shown_and_is_no_smaller_than_its_lower_bound(reference, options):
    plan = us.plan(reference, **options)
    assert "No test can" in shown(plan)
    assert plan.lower_bound <= plan.samples


def test_the_lower_bound_of_a_miss_of_zero():
    """Five heads in a row are the fewest with a chance under 0.05."""
    plan = us.plan(COIN, alternative=[1.0, 0.0], samples=20, alpha=0.05)
    assert (plan.miss, plan.lower_bound) == (0, 5)


@pytest.mark.parametrize(
    ("reference", "options", "words"),
    [
        (232, {}, "has 232 equally likely outcomes"),
        (2**32, {}, "has 4,294,967,296 equally likely outcomes"),
        ([0.5, 0.5, 0.0], {}, "has 3 outcomes"),
        ([0.9, 0.1], {"two_sample": True}, "has 2 outcomes"),
        (stats.poisson(3), {}, "has infinitely many outcomes"),
        (stats.norm(), {}, "is continuous"),
    ],
)
def test_a_plan_prints_its_support(reference, options, words):
    assert f"\nThe reference {words}.\n" in str(us.plan(reference, epsilon=0.4, delta=0.1, **options))


@pytest.mark.parametrize("two_sample", [False, True])
@pytest.mark.parametrize("reference", [2, 10**300, [0.6, 0.3, 0.1]], ids=["coin", "huge", "weights"])
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"epsilon": 1e-300, "delta": 0.05}, "larger epsilon"),
        ({"epsilon": 1e-29, "delta": 0.05}, "larger epsilon"),
        ({"samples": 10**400, "delta": 0.05}, "too many to plan"),
        ({"epsilon": 0.1, "delta": 5e-324}, "1e-300 or more"),
        ({"epsilon": 0.1, "delta": 0.05, "ratio": 10**400}, "ratio must lie"),
    ],
)
def test_numbers_past_the_limits_are_refused(reference, two_sample, options, message):
    with pytest.raises(ValueError, match=message):
        us.plan(reference, two_sample=two_sample, **options)


@pytest.mark.parametrize("value", [None, "no", 0])
def test_an_option_that_is_true_or_false_takes_nothing_else(value):
    with pytest.raises(TypeError, match="two_sample must be True or False"):
        us.plan(6, epsilon=0.1, delta=0.1, two_sample=value)
    with pytest.raises(TypeError, match="serial must be True or False"):
        us.assert_distribution(pytest.fail, 6, samples=10, serial=value)
    with pytest.raises(TypeError, match="serial must be True or False"):
        us.assert_same_distribution(pytest.fail, pytest.fail, samples=10, serial=value)


@pytest.mark.parametrize(
    ("n", "statistic", "threshold", "errors"),
    [
        (100, "tv", 5, (0, 1)),
        (100, "g", 1e308, (0, 1)),
        (100, "distinct", -1e308, (0, 1)),
        (2**64, "g", -math.inf, (1, 0)),
        (2**64, "g", -1e308, (1, 0)),
        (2**64, "tv", Fraction(1, 3), (1, 0)),
    ],
)
def test_a_threshold_that_is_never_or_always_reached(n, statistic, threshold, errors):
    worst = us.worst_case(n, 2, epsilon=0.1, statistic=statistic, threshold=threshold)
    assert (worst.false_alarm, worst.miss) == errors
    assert "False alarm" in shown(worst)


def test_the_rate_of_more_outcomes_than_a_float_holds():
    assert us.identity_rate(10**400, epsilon=0.5, delta=1 / math.e) == pytest.approx(4e200)
    with pytest.raises(ValueError, match="Raise epsilon"):
        us.identity_rate(100, epsilon=1e-300, delta=0.1)


def remedy(pattern, call, *arguments, **options):
    """The part of the call's error that `pattern` picks out."""
    with pytest.raises((ValueError, TypeError), match=pattern) as caught:
        call(*arguments, **options)
    return re.search(pattern, str(caught.value))[1]


def test_the_values_that_errors_offer_can_be_planned():
    least = float(remedy(r"epsilon of (\S+) or more", us.plan, stats.norm(), epsilon=1e-12, delta=0.1))
    assert us.plan(stats.norm(), epsilon=least, delta=0.1).samples <= 10**15
    weights = json.loads(remedy(r"both outcomes: (.*)\.$", us.plan, 0.1, epsilon=0.3, delta=0.1))
    plan = us.plan(weights, epsilon=0.3, delta=0.1)
    data = {0: 90, 1: 10}
    assert not us.plan(weights, samples=int(remedy(r"samples=(\d+)", plan.rejects, data)), delta=0.1).rejects(
        data
    )


@pytest.mark.parametrize(
    ("reference", "options", "words", "change"),
    [
        (6, {"ratio": 2}, "two_sample=True", {"two_sample": True}),
        (6, {"two_sample": True, "statistic": "tv"}, "Leave that out", {"statistic": "auto"}),
        (6, {"statistic": "singletons"}, "'tv'", {"statistic": "tv"}),
        (6, {"statistic": "distinct", "epsilon": 0.05}, "statistic='auto'", {"statistic": "auto"}),
        (6, {"epsilon": None, "samples": 2}, "epsilon= in place", {"epsilon": 0.3, "samples": None}),
        (6, {"epsilon": 0.9}, "smaller epsilon", {"epsilon": 0.8}),
    ],
)
def test_the_options_that_errors_offer_can_be_planned(reference, options, words, change):
    options = {"epsilon": 0.3, "delta": 0.1} | options
    remedy(f"({words})", us.plan, reference, **options)
    assert us.plan(reference, **options | change).miss <= 0.1


def test_the_references_that_errors_offer_can_be_planned():
    options = {"epsilon": 0.3, "delta": 0.1, "method": "amplified"}
    remedy(r"(\.rounded\(step\))", us.plan, stats.norm(), **options)
    assert us.plan(us.Distribution(stats.norm()).rounded(1), **options).miss <= 0.1
    wide = us.Distribution(stats.geom(1e-6))
    remedy("(clip the reference)", us.plan, wide, epsilon=0.1, delta=0.1)
    assert us.plan(wide.clip(high=30), epsilon=0.1, delta=0.1).miss <= 0.1


def test_the_remedies_of_a_worst_case():
    remedy("(pass its negative)", us.worst_case, 10, 30, epsilon=0.3, statistic=math.sqrt)
    assert us.worst_case(10, 30, epsilon=0.3, statistic=lambda count: -math.sqrt(count)).miss < 0.5
    name = remedy(r"statistic='(\w+)'", us.worst_case, 10, 30, epsilon=0.3, statistic="auto")
    assert us.worst_case(10, 30, epsilon=0.3, statistic=name).miss < 0.5


def test_the_remedies_of_an_assertion():
    rng = np.random.default_rng(0)

    def draw(size):
        return rng.integers(2**40, size=size)

    budget = int(remedy(r"give samples=(\w+)", us.assert_distribution, draw, 2**40, epsilon=0.001))
    assert us.assert_distribution(draw, 2**40, samples=budget).samples == budget
    remedy("(support=float)", us.assert_same_distribution, draw, draw, epsilon=0.3)
    assert us.assert_same_distribution(draw, draw, epsilon=0.3, support=float).pvalue > 1e-9
    law = stats.poisson(3)
    remedy(r"(distribution.rvs\(size=size\))", us.assert_distribution, law, law, samples=100)
    assert (
        us.assert_distribution(lambda size: law.rvs(size=size, random_state=rng), law, samples=100).pvalue
        > 1e-9
    )
    remedy(r"(for _ in range\(size\))", us.assert_distribution, lambda size: 1, 2, samples=100)
    assert (
        us.assert_distribution(lambda size: [rng.integers(2) for _ in range(size)], 2, samples=100).pvalue
        > 1e-9
    )
