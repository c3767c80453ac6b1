"""The checks of order hold for every order, and name each planted pattern."""

import itertools
import math
import pickle

import numpy as np
import pytest
from scipy import stats

import urnstat as us
from urnstat._hypothesis_tests.goodness_of_fit.serial import rectangles, repeats, serial_part
from urnstat._hypothesis_tests.goodness_of_fit.serial.repeats import log_match_tail
from urnstat._hypothesis_tests.goodness_of_fit.serial.views import views_of
from urnstat._sources.sequences import in_order, numbered

DIE = range(1, 7)


def roll(rng, size):
    return rng.integers(1, 7, size)


def sticky(rng, size):
    return roll(rng, size)[np.maximum.accumulate(np.arange(size) * (rng.random(size) < 0.5))]


def sums_of_two_before(rng, size):
    first, second = rng.integers(6, size=(2, size))
    return np.column_stack([first, second, (first + second) % 6]).ravel()[:size] + 1


FAULTS = {
    "twice": (lambda rng, size: np.repeat(roll(rng, size), 2)[:size], "repeats at lag 1"),
    "antithetic": (
        lambda rng, size: np.column_stack([x := roll(rng, size), 7 - x]).ravel()[:size],
        "antithetic",
    ),
    "sticky": (sticky, "repeats at lag 1"),
    "never repeats": (
        lambda rng, size: (roll(rng, 1) + np.cumsum(rng.integers(1, 6, size))) % 6 + 1,
        "lag 1",
    ),
    "sorted": (lambda rng, size: np.sort(roll(rng, size)), "drift through each batch"),
    "reseeds": (lambda rng, size: roll(np.random.default_rng(1), size), "reseeds"),
    "balanced": (lambda rng, size: rng.permutation(np.resize(rng.permutation(DIE), size)), "too even"),
    "triples": (sums_of_two_before, "triples"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_an_assertion_names_the_pattern(name):
    rng, (fault, words) = np.random.default_rng(0), FAULTS[name]
    with pytest.raises(AssertionError, match=f"(?s)not independent.*{words}"):
        us.assert_distribution(lambda size: fault(rng, size), DIE, samples=10_000)


def test_order_is_checked_with_a_tolerance_and_for_two_samplers_but_can_be_left_out():
    rng = np.random.default_rng(0)
    sound, ordered = (lambda size: roll(rng, size)), (lambda size: np.sort(roll(rng, size)))
    with pytest.raises(AssertionError, match="not independent"):
        us.assert_distribution(ordered, DIE, samples=1000, tolerance=0.1)
    with pytest.raises(AssertionError, match="in the second sampler"):
        us.assert_same_distribution(sound, ordered, samples=1000)
    us.assert_distribution(ordered, DIE, samples=1000, serial=False)


@pytest.mark.parametrize("form", [np.asarray, list, iter, us.count, lambda x: x.astype(str).tolist()])
def test_a_counter_is_too_regular(form):
    counter = np.arange(25_600) % 256
    support = 256 if not isinstance(next(iter(form(counter))), str) else set(map(str, range(256)))
    assert us.uniformity_test(form(counter), support).pvalue > 0.5
    result = pickle.loads(pickle.dumps(us.uniformity_test(form(counter), support, serial=True)))
    assert result.pvalue < 1e-100
    assert ("too even" if form is us.count else "lag") in result.findings[0].description


def test_sampling_without_replacement_is_too_even():
    draws = np.random.default_rng(0).choice(10**6, 10**4, replace=False)
    assert "pairs of equal draws" in us.uniformity_test(draws, 10**6, serial=True).findings[0].description


def test_weak_correlation_in_real_numbers():
    z = np.random.default_rng(0).normal(size=20_003)
    result = us.identity_test((z[3:] + 0.15 * z[:-3]) / np.hypot(1, 0.15), stats.norm(), serial=True)
    assert "correlation at lag 3" in result.findings[0].description


@pytest.mark.parametrize("lag", [1, 3])
def test_matches_are_valid_over_every_order(lag):
    orders = [np.isin(np.arange(12), ones).astype(int) for ones in itertools.combinations(range(12), 5)]
    pvalues = np.sort(np.exp([log_match_tail(order, order, lag) for order in orders]))
    assert pvalues[0] < 0.5
    assert (np.arange(1, len(orders) + 1) / len(orders) <= pvalues + 1e-12).all()


@pytest.mark.parametrize("law", [stats.bernoulli(0.1), stats.zipf(1.3), stats.norm()])
def test_independent_draws_from_any_law_pass(law):
    samples = law.rvs((100, 240), random_state=0)
    pvalues = np.exp([serial_part(numbered(row, (60,) * 4), None, 1.0).tail.log_high for row in samples])
    assert np.mean(pvalues <= 0.2) <= 0.2


@pytest.mark.parametrize(
    "samples", [["b", None, "a", float("nan"), 2], [[1, 2], [0, 5], [1, 2]], [3, 2**70, 1.5]]
)
def test_the_numbering_does_not_depend_on_the_order(samples):
    forward, backward = (numbered(in_order(each)) for each in (samples, samples[::-1]))
    assert forward.codes.tolist() == backward.codes.tolist()[::-1]


@pytest.mark.parametrize("size", [1, 2, 3, 9, 10])
def test_tiny_samples(size):
    assert us.identity_test(np.random.default_rng(0).random(size), stats.uniform(), serial=True).pvalue > 0.01


def test_dependence_alone_does_not_rule_out_distance_zero():
    doubled = np.repeat(np.random.default_rng(0).integers(6, size=300), 2)
    result = us.uniformity_test(doubled, 6, serial=True)
    assert result.pvalue < 1e-9
    assert "distance: 0 to" in str(result)


def test_a_rectangle_pays_for_its_rows_its_columns_and_both_tails():
    draws = numbered(np.repeat([0, 1], 40))
    (finding,) = rectangles.of_places(views_of(draws), [80])
    # There are two kinds of place. A half has 4 parts in 28, of the rows and of the columns.
    share = 1 / 2 * (4 / 28) ** 2 / 2
    assert finding.log_pvalue == pytest.approx(stats.hypergeom.logpmf(40, 80, 40, 40) - math.log(share))


def test_repeats_pay_for_their_kind_and_their_lag():
    draws = numbered(np.repeat(np.random.default_rng(0).integers(2, size=200), 2))
    (finding,) = repeats.findings(draws, views_of(draws), {1: 0.4})
    alone = log_match_tail(draws.codes, draws.codes, 1)
    assert finding.log_pvalue == pytest.approx(alone - math.log(0.5 * 0.4))
