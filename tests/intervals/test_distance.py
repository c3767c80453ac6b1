"""Intervals cover the true distance, and are narrow where they can be."""

import itertools

import numpy as np
import pytest
from scipy import stats

import urnstat as us
from urnstat._intervals import between_samples, two_samples


def pair_of_laws(size, skew, noise):
    rng = np.random.default_rng(size)
    q = np.exp(skew * rng.normal(size=size))
    p = q * np.exp(noise * rng.normal(size=size))
    return p / p.sum(), q / q.sum()


@pytest.mark.parametrize("two", [False, True])
@pytest.mark.parametrize(
    ("size", "skew", "noise", "samples"),
    [(2, 3, 1, 200), (6, 0, 0.3, 500), (12, 5, 1, 3000), (30, 1, 1, 20_000), (40, 0, 0, 5), (400, 1, 2, 300)],
)
def test_each_end_covers(size, skew, noise, samples, two):
    rng, (p, q), runs = np.random.default_rng(0), pair_of_laws(size, skew, noise), 20
    truth, too_high, too_low = np.abs(p - q).sum() / 2, 0, 0
    for _ in range(runs):
        a, b = us.Counts(rng.multinomial(samples, p)), us.Counts(rng.multinomial(samples // 3, q))
        interval = (us.two_sample_test(a, b) if two else us.identity_test(a, q)).distance(0.6)
        too_high, too_low = too_high + (interval.low > truth), too_low + (interval.high < truth)
    # At a distance of 0 the upper end cannot fail, and the lower end has the whole chance of error.
    assert max(too_high, too_low) <= stats.binom.ppf(0.99, runs, 0.2 if truth > 1e-12 else 0.4)


@pytest.mark.parametrize("chance", [0.02, 0.3, 0.5, 0.77])
def test_a_coin_is_covered_exactly(chance):
    intervals = [us.identity_test({0: k, 1: 60 - k}, [0.3, 0.7]).distance(0.9) for k in range(61)]
    covered = [interval.low <= abs(chance - 0.3) <= interval.high for interval in intervals]
    assert stats.binom.pmf(range(61), 60, chance) @ covered >= 0.9


def test_fair_sparse_data_are_shown_to_be_close():
    interval = us.uniformity_test(np.random.default_rng(0).integers(10**6, size=200_000), 10**6).distance()
    assert interval.low == 0
    assert interval.high < 0.1


def test_a_few_values_of_a_huge_support_are_shown_to_be_far():
    rng = np.random.default_rng(0)
    values = rng.choice(rng.integers(2**40, size=500), 20_000)
    assert us.uniformity_test(values, 2**40).distance().low > 0.95


@pytest.mark.parametrize("two", [False, True])
@pytest.mark.parametrize("size", [3, 50])
def test_the_width_falls_as_the_root_of_the_samples(size, two):
    p, q = pair_of_laws(size, 0.5, 0.5)

    def width(samples):
        a, b = (us.Counts(np.round(samples * law)) for law in (p, q))
        interval = (us.two_sample_test(a, b) if two else us.identity_test(a, q)).distance()
        return interval.high - interval.low

    assert width(10**5) / width(10**7) == pytest.approx(10, rel=0.1)


def test_rare_events_get_narrow_intervals():
    interval = us.two_sample_test({"buy": 1000, "no": 999_000}, {"buy": 2000, "no": 998_000}).distance()
    assert 0.0005 < interval.low < 0.001 < interval.high < 0.0013


def test_a_shift_in_continuous_data_has_a_lower_bound():
    rng = np.random.default_rng(0)
    interval = us.two_sample_test(rng.normal(size=5000), rng.normal(1, size=5000)).distance()
    assert 0.3 < interval.low < 2 * stats.norm.cdf(0.5) - 1


def test_impossible_outcomes_count_by_their_mass():
    interval = us.identity_test({0: 4500, 1: 4500, 2: 1000}, [0.5, 0.5]).distance()
    assert 0.085 < interval.low < 0.1 < interval.high < 0.12


@pytest.mark.parametrize("samples", [10**8, 10**9, 10**10, 10**12])
@pytest.mark.parametrize("count", [999, 1000])
def test_counts_at_which_the_beta_quantile_is_unreliable(count, samples):
    rate = count / samples
    interval = us.identity_test({0: samples - count, 1: count}, {0: 1 - rate, 1: rate}).distance()
    assert interval.low == 0
    assert 60 / samples < interval.high < 65 / samples + 2e-10


def test_a_clear_difference_in_rates_has_a_positive_lower_end():
    assert 0.01 < us.two_sample_test({"yes": 320, "no": 680}, {"yes": 400, "no": 600}).distance().low < 0.04


@pytest.mark.parametrize(("a", "b"), [(30, 18), (3, 301)])
def test_two_coins_are_covered_exactly(a, b):
    def low(x, y):
        counts = np.array([[x, a - x], [y, b - y]])
        return between_samples(*counts[:, counts.any(axis=0)], 0.9)[0]

    lows = np.array([[low(x, y) for y in range(b + 1)] for x in range(a + 1)])
    for p, q in itertools.product(np.linspace(0, 1, 21), repeat=2):
        first, second = stats.binom.pmf(range(a + 1), a, p), stats.binom.pmf(range(b + 1), b, q)
        assert first @ (lows > abs(p - q)) @ second <= 0.9 / 2


def test_the_score_of_a_normal_gap_gains_what_the_upper_end_takes_off():
    def above(x):
        return x * stats.norm.cdf(x) + stats.norm.pdf(x)

    # The gain has a slope of at most 1 in d, and past 12 it is 3.
    d, slope, clip = np.arange(0, 12, 1e-4), two_samples._EXTRA_SLOPE, two_samples._CLIP
    means = (1 + slope) * (above(d) + above(-d)) - slope * (above(d - clip) + above(-d - clip))
    assert (means - d).min() - 1e-4 >= two_samples._LEAST_GAIN


@pytest.mark.parametrize("concentration", [1, 1e6])
def test_a_thousand_close_categories_are_within(concentration):
    rng = np.random.default_rng(0)
    p = rng.dirichlet(np.full(1000, concentration))
    q = p * (1 + 0.01 * (-1) ** np.arange(1000))
    a, b = (us.Counts(rng.multinomial(10**6, law / law.sum())) for law in (p, q))
    assert us.two_sample_test(a, b).distance(0.999).verdict(0.02) == "within"


@pytest.mark.parametrize(("moved", "second_size"), [(0.0, 10**6), (0.03, 10**6), (0.05, 10**5), (0.9, 10**7)])
def test_the_upper_end_without_noise_covers(moved, second_size):
    rng, p = np.random.default_rng(1), np.full(2000, 1 / 2000)
    q = p * (1 + moved * (-1) ** np.arange(2000))
    for _ in range(30):
        first, second = rng.multinomial(10**6, p), rng.multinomial(second_size, q)
        assert two_samples._without_noise(first, second, 0.5) >= moved / 2
        most, gain = two_samples._deviations(first, second, 0.01)
        deviations = np.sqrt(p * (1 - p) / 10**6 + q * (1 - q) / second_size)
        assert np.all(deviations <= most)
        due = (two_samples._LEAST_GAIN * deviations - 2 / min(10**6, second_size)).sum()
        assert (0.98 if second_size == 10**6 else 0.3) * due <= gain <= due


def test_a_difference_in_a_few_of_many_categories_is_within():
    rng, p = np.random.default_rng(0), np.full(1000, 1e-3)
    q = p + 1e-3 * (-1) ** np.arange(1000) * (np.arange(1000) < 10)
    for _ in range(5):
        a, b = (us.Counts(rng.multinomial(10**6, law)) for law in (p, q))
        assert 0.005 < us.two_sample_test(a, b).distance().high < 0.02
