"""Assertions in which each draw has its own parameters."""

import random
import re

import numpy as np
import pytest
from scipy import stats

import urnstat as us

WIDE = stats.loguniform(1e-3, 1e3)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def failure(sampler, reference, samples=20_000, **parameters):
    with pytest.raises(AssertionError) as caught:
        us.assert_distribution(sampler, reference, parameters=parameters, samples=samples)
    return caught.value


def first_finding(*arguments, **options):
    return failure(*arguments, **options).result.findings[0].description


def edge(text):
    return float(re.search(r"is (?:below|above) ([^, ]+)", text)[1])


@pytest.mark.parametrize(
    ("draw", "law", "parameters"),
    [
        (lambda rng, a: rng.gamma(a), stats.gamma, {"a": WIDE}),
        (lambda rng, a: rng.standard_gamma(a.astype("f4"), dtype="f4"), stats.gamma, {"a": WIDE}),
        (lambda rng, a, b: rng.beta(a, b), stats.beta, {"a": WIDE, "b": WIDE}),
        (lambda rng, loc: rng.normal(loc).astype("f4"), stats.norm, {"loc": stats.loguniform(1, 1e9)}),
        (lambda rng, mu: rng.normal(mu).tolist(), stats.Normal, {"mu": range(-5, 5)}),
        (
            lambda rng, loc, kappa: rng.vonmises(loc, kappa),
            stats.vonmises,
            {"loc": [-3, 9], "kappa": [0.1, 4]},
        ),
        (lambda rng, n, p: rng.binomial(n, p), stats.binom, {"n": [0, 1, 10**9], "p": [0, 0.3, 1]}),
        (lambda rng, mu: rng.poisson(mu).astype("f4"), stats.poisson, {"mu": stats.loguniform(1e-3, 1e10)}),
        (lambda rng, a: rng.zipf(a), stats.zipf, {"a": stats.uniform(1.3, 5)}),
        (
            lambda rng, a: rng.power(a),
            lambda a: us.Distribution.from_cdf(lambda x: x**a, (0, 1)),
            {"a": WIDE},
        ),
        (
            lambda rng, a: rng.random(len(a)),
            lambda a: us.Distribution.from_cdf(lambda x: x, (0, 1)),
            {"a": [1]},
        ),
    ],
)
def test_sound_samplers_pass(rng, draw, law, parameters):
    sampler = lambda size, **given: draw(rng, **given)  # noqa: E731
    assert us.assert_distribution(sampler, law, parameters=parameters, samples=5000).pvalue > 1e-3


def test_the_false_alarm_is_within_its_level_where_floats_pile_up(rng):
    sampler, law = lambda size, a: rng.beta(a, a), lambda a: stats.beta(a, a)
    options = {"parameters": {"a": [0.001, 0.01, 1]}, "samples": 200, "serial": False}
    pvalues = np.array([us.assert_distribution(sampler, law, **options).pvalue for _ in range(150)])
    assert np.mean(pvalues <= 0.2) <= 0.2


def test_a_beta_whose_gammas_both_underflow_is_placed():
    def sampler(size, a):
        first, second = ([source.gammavariate(each, 1) for each in a] for _ in range(2))
        return [x / (x + y) if x else 0.0 for x, y in zip(first, second, strict=True)]

    source = random.Random(0)
    text = first_finding(sampler, lambda a: stats.beta(a, a), a=WIDE)
    assert text.startswith("where a is below")
    assert 0.0012 <= edge(text) <= 0.004


def test_a_rare_constant_is_found_wherever_it_falls_in_the_law(rng):
    sampler = lambda size, loc: np.where(rng.random(size) < 0.002, 0.25, rng.normal(loc))  # noqa: E731
    assert first_finding(sampler, stats.norm, loc=stats.norm()) == "the value 0.25 comes too often"


def test_a_rate_that_is_three_percent_too_high(rng):
    text = first_finding(
        lambda size, mu: rng.poisson(1.03 * mu), stats.poisson, 5000, mu=stats.uniform(1, 29)
    )
    assert "the draws are too high" in text


def test_a_fault_in_a_corner_names_both_parameters(rng):
    sampler = lambda size, n, p: rng.binomial(n, np.where((n == 100) & (p > 0.75), 0.98 * p, p))  # noqa: E731
    text = first_finding(sampler, stats.binom, n=[1, 10, 100], p=stats.uniform())
    assert re.match(r"where n is 100 and p is above 0.[78]\d*, the draws are too low", text)


def test_two_faults_are_both_placed(rng):
    sampler = lambda size, loc: rng.normal(loc + 0.5 * (loc < 1), 1 + 0.5 * (loc > 9))  # noqa: E731
    texts = [
        each.description for each in failure(sampler, stats.norm, loc=stats.uniform(0, 10)).result.findings
    ]
    assert any(re.match(r"where loc is below (0.9|1)\S* the draws are too high", text) for text in texts)
    assert any(re.match(r"where loc is above (8.9|9)\S* the draws are too spread", text) for text in texts)


def test_a_parameter_may_be_text(rng):
    sampler = lambda size, method: rng.normal(0.2 * (method == "fast"))  # noqa: E731
    assert first_finding(sampler, lambda method: stats.norm(), method=["exact", "fast"]).startswith(
        "where method is 'fast'"
    )


@pytest.mark.parametrize("wrong", [-1, 0.5, np.nan, np.inf])
def test_impossible_values_are_placed(rng, wrong):
    caught = failure(
        lambda size, mu: np.where(mu < 0.01, wrong, rng.poisson(mu)), stats.poisson, 2000, mu=WIDE
    )
    assert caught.result.pvalue == 0
    assert 0.01 <= edge(caught.result.findings[0].description) < 0.02


def test_a_log_density_for_each_draw(rng):
    law = lambda a: us.Distribution.from_log_density(lambda x: (a - 1) * np.log(x) - x, (0, None))  # noqa: E731
    text = first_finding(lambda size, a: rng.gamma(a + (a < 1)), law, 1000, a=stats.loguniform(0.1, 1e3))
    assert 0.7 <= edge(text) <= 1.5


def test_a_sampler_that_reseeds_itself_is_not_independent():
    caught = failure(
        lambda size, loc: np.random.default_rng(0).normal(loc), stats.norm, 2000, loc=stats.norm()
    )
    assert str(caught).startswith("The draws are not independent")


def test_the_failure_carries_draws_that_line_up_with_their_parameters():
    def sampler(size, loc):
        loc += 1  # in place
        return loc

    caught = failure(sampler, stats.norm, 100_100, loc=[0.0, 1.0])
    assert len(caught.draws) == 100_000
    assert np.array_equal(caught.draws, caught.parameters["loc"] + 1)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"parameters": {"a": (1, 2)}}, "For a range, give scipy.stats.loguniform"),
        ({"parameters": {"a": 2}}, "give a list"),
        ({"parameters": {"a": []}}, "a law or a list"),
        ({"parameters": {}}, "must map names"),
        ({"samples": None, "epsilon": 0.1}, "Give samples=20_000"),
        ({"tolerance": 0.1}, "Give samples=20_000"),
        ({"samples": 10**8}, "at most 10,000,000"),
        ({"reference": stats.gamma(2)}, "a function that takes them"),
        ({"reference": lambda a: [0.5, 0.5]}, "not a list"),
        ({"reference": lambda a: stats.gamma(-a)}, "invalid, with a=-"),
        ({"sampler": lambda size, a: np.ones((size, size))}, "one number for each"),
        ({"sampler": lambda size, a: ["1"] * size}, "must be numbers"),
        ({"sampler": lambda size: np.ones(size)}, r"sampler\(\d+, a=array\)"),
    ],
)
def test_bad_input_is_named(rng, changes, message):
    call = {"sampler": lambda size, a: rng.gamma(a), "reference": stats.gamma, "parameters": {"a": [1, 2]}}
    with pytest.raises((TypeError, ValueError), match=message):
        us.assert_distribution(**call | {"samples": 100} | changes)


@pytest.mark.parametrize("law", [lambda a: stats.t(a, -7), lambda a: stats.mielke(10.4, a)])
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_cdf_that_overflows_far_out_fails_no_sound_sampler(rng, law):
    result = us.assert_distribution(
        lambda size, a: law(a).rvs(size, rng), law, parameters={"a": [0.01, 0.02]}, samples=5000
    )
    assert result.pvalue > 0.01


def test_the_result_says_what_rounding_hides(rng):
    sampler = lambda size, a: rng.gamma(a)  # noqa: E731
    result = us.assert_distribution(sampler, stats.gamma, parameters={"a": [0.001, 1]}, samples=500)
    assert "goes unseen" in str(result)


def test_infinity_is_impossible_under_light_tails(rng):
    sampler = lambda size, loc: np.where(rng.random(size) < 0.01, np.inf, rng.normal(loc))  # noqa: E731
    assert failure(sampler, stats.norm, 1000, loc=[0, 1]).result.pvalue == 0
