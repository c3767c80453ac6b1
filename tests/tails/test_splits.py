"""The closed-form p-value, against full enumerations and SciPy's distributions."""

import math

import mpmath
import numpy as np
import pytest
from oracles import hypergeometric_outcomes, multinomial_outcomes
from scipy import special, stats

from urnstat._tails import mid_tails, splits
from urnstat._tails.mid_tails import MidTails, binomial_mid_tails, hypergeometric_mid_tails


def greatest_size(log_pvalues, log_masses):
    """The greatest P(p <= a) / a."""
    order = np.argsort(log_pvalues)
    return math.exp(np.max(np.logaddexp.accumulate(log_masses[order]) - np.array(log_pvalues)[order]))


@pytest.mark.parametrize("tail", [splits.multinomial_upper_tail, splits.multinomial_lower_tail])
@pytest.mark.parametrize(
    ("total", "masses"), [(300, [0.3, 0.7]), (24, [1, 1, 1]), (9, [1, 2, 3, 9]), (5, [1e-9, 1, 1, 2, 3])]
)
def test_one_sample_is_valid(tail, total, masses):
    masses = np.array(masses) / np.sum(masses)
    tables, logs = multinomial_outcomes(total, masses)
    assert greatest_size([tail(table, masses) for table in tables], logs) <= 1 + 1e-9


@pytest.mark.parametrize("tail", [splits.hypergeometric_upper_tail, splits.hypergeometric_lower_tail])
@pytest.mark.parametrize(("total", "pooled"), [(90, [100, 150]), (20, [15, 14, 30]), (7, [1, 2, 5, 4, 3])])
def test_two_samples_are_valid(tail, total, pooled):
    tables, logs = hypergeometric_outcomes(total, pooled)
    assert greatest_size([tail(table, np.array(pooled)) for table in tables], logs) <= 1 + 1e-9


@pytest.mark.parametrize("noise", [0.2, 2.0, 50.0])
def test_the_sum_of_squares_falls_short_as_seldom_as_is_paid_for(noise):
    """Draws the uniform points that the bound does without."""
    rng = np.random.default_rng(0)
    counts, law = rng.binomial(40, 0.62, 60), stats.binom(40, 0.5)
    tails = binomial_mid_tails(counts * 1.0, 40.0 - counts, np.ones(60), np.ones(60))
    points = law.cdf(counts) - law.pmf(counts) * rng.random((4000, 60))
    exact = stats.chi2.logsf(np.square(special.ndtri(points)).sum(axis=1), 60)
    # Without ties there is no shortfall, so what the bound adds to the chi-squared tail is its charge alone.
    no_ties = MidTails(np.full(60, stats.norm.logsf(1.5)), np.zeros(60))
    risk = -math.expm1(stats.chi2.logsf(135, 60) - splits.log_upper_tail(no_ties, noise))
    bound = splits.log_upper_tail(tails, noise)
    assert np.mean(exact > bound + math.log1p(-risk)) <= risk
    assert bound <= np.median(exact) + 3


def test_the_risk_of_a_shortfall_is_paid_for():
    no_ties = MidTails(np.full(50, stats.norm.logsf(1.5)), np.zeros(50))
    assert splits.log_upper_tail(no_ties, 50.0) == pytest.approx(
        stats.chi2.logsf(112.5, 50) - math.log(5 / 6)
    )


@pytest.mark.parametrize("scale", [1, 30, 1000, 10**5, 10**8])
def test_hypergeometric_mid_tails_are_close_upper_bounds(scale):
    rng = np.random.default_rng(scale)
    means = np.outer(rng.choice([1, 40], 2), [1, 25]).reshape(4, 1) * scale
    a, b, c, d = np.maximum(np.rint(means + 3 * np.sqrt(means) * rng.normal(size=(4, 70))), 0)
    tails = hypergeometric_mid_tails(a, b, c, d)
    for i in range(8):
        grow, also, shrink, too = (a, d, b, c) if a[i] * d[i] > b[i] * c[i] else (b, c, a, d)
        j = np.arange(min(shrink[i], too[i], 100 * math.sqrt(scale)))
        terms = np.cumprod((shrink[i] - j) * (too[i] - j) / (grow[i] + 1 + j) / (also[i] + 1 + j))
        with mpmath.workdps(40):
            w, x, y, z = (int(cell[i]) for cell in (a, b, c, d))
            ways = mpmath.binomial(w + x, w) * mpmath.binomial(y + z, y)
            log_mass = float(mpmath.log(ways / mpmath.binomial(w + x + y + z, w + y)))
        assert 0 <= tails.logs[i] - log_mass - math.log(0.5 + terms.sum()) <= 0.03
        assert 0 <= tails.logs[i] + math.log(tails.widths[i]) - log_mass <= 1e-4


@pytest.mark.parametrize("chance", [0.5, 0.01, 1e-7])
def test_normal_scores_are_those_of_the_tail_with_its_tie(chance):
    trials = round(400 / chance)
    counts, law = np.array([250.0, 380, 400, 401, 460]), stats.binom(trials, chance)
    tails = binomial_mid_tails(counts, trials - counts, np.full(5, chance), np.full(5, 1 - chance))
    exact = stats.norm.isf(np.minimum(np.minimum(law.cdf(counts), law.sf(counts - 1)), 0.5))
    assert np.all(splits.normal_scores(tails) <= exact)
    assert splits.normal_scores(tails) == pytest.approx(exact, abs=1e-4)


@pytest.mark.parametrize("freedom", [1, 2, 7, 5000])
def test_far_chi_squared_tails_stay_finite(freedom):
    for value in 3.0 * freedom + 1000, 1e6:
        exact = float(mpmath.log(mpmath.gammainc(freedom / 2, value / 2, regularized=True)))
        assert exact <= splits.log_chi_squared_tail(value, freedom) <= exact + 0.01


def test_well_filled_cells_come_close_to_pearson():
    rng = np.random.default_rng(1)
    masses = rng.uniform(1, 2, 200)
    masses /= masses.sum()
    a, b = rng.multinomial(10**7, masses, 2)
    a[:2] += 1800, -1800
    one, two = stats.chisquare(a, 10**7 * masses).pvalue, stats.chi2_contingency([a, b]).pvalue
    assert splits.multinomial_upper_tail(a, masses) == pytest.approx(math.log(one), rel=0.03, abs=0.1)
    assert splits.hypergeometric_upper_tail(a, a + b) == pytest.approx(math.log(two), rel=0.03, abs=0.1)


def test_counts_that_are_exactly_even_are_far_in_the_lower_tail():
    assert -3000 < splits.multinomial_lower_tail(np.full(500, 10**4), np.ones(500)) < -2000


@pytest.mark.parametrize("slopes", [[0, 1, 2, 3], [3, -1, 0.5, 9], [1, 1, 0, 0]])
def test_trends_are_valid(slopes):
    slopes, masses, pooled = (
        np.array(slopes, float),
        np.array([0.4, 0.1, 0.2, 0.3]),
        np.array([9.0, 14, 8, 12]),
    )
    tables, logs = multinomial_outcomes(14, masses)
    assert (
        greatest_size([splits.multinomial_trend(table, masses, slopes) for table in tables], logs) <= 1 + 1e-9
    )
    tables, logs = hypergeometric_outcomes(10, pooled)
    assert (
        greatest_size([splits.hypergeometric_trend(table, pooled, slopes) for table in tables], logs)
        <= 1 + 1e-9
    )


def test_large_trends_come_close_to_the_normal_law():
    rng, slopes, masses = np.random.default_rng(0), np.arange(-4.0, 5), np.ones(9) / 9
    a, b = rng.multinomial(10**6, masses * (1 + slopes / 500)), rng.multinomial(10**6, masses)
    spread = math.sqrt(10**6 * slopes.var())
    one, two = stats.norm.logsf([slopes @ a / spread, slopes @ (a - b) / spread / math.sqrt(2)])
    assert one <= splits.multinomial_trend(a, masses, slopes) <= 0.98 * one
    assert two <= splits.hypergeometric_trend(a, a + b, slopes) <= 0.98 * two


def test_the_shortfall_is_that_of_gausss_inequality():
    """For two splits, with each score's slope taken from the normal density."""
    counts, law = np.array([13.0, 4.0]), stats.binom(20, 0.5)
    scores = stats.norm.isf(np.array([law.sf(13), law.cdf(3)]) + law.pmf(counts) / 2)
    deviation = np.linalg.norm(scores * law.pmf(counts) / stats.norm.pdf(scores)) / math.sqrt(3)
    shortfall = 2 / 3 * deviation * math.sqrt(3)  # Gauss: P(|R| > d) <= (2 deviation / 3d)^2 = 1/3
    tails = binomial_mid_tails(counts, 20 - counts, np.ones(2), np.ones(2))
    expected = stats.chi2.logsf(scores @ scores - shortfall, 2) - math.log(5 / 6)
    assert expected <= splits.log_upper_tail(tails, 2.0) <= expected + 1e-7


def test_far_lower_tails_are_just_above_the_truth():
    counts, law = (
        np.full(4096, 16),
        stats.binom(np.repeat(16 * 2 ** np.arange(12, 0, -1), 2 ** np.arange(12)), 0.5),
    )
    squares = np.square(stats.norm.ppf(law.cdf(law.mean()))).sum()
    exact = float(mpmath.log(mpmath.gammainc(4095 / 2, 0, squares / 2, regularized=True)))
    assert exact <= splits.multinomial_lower_tail(counts, np.ones(4096)) <= exact + 0.001


@pytest.mark.parametrize(
    "table", [(2000, 2000, 2000, 2000), (900, 90000, 88000, 9000000), (7000, 2000, 2000, 7000)]
)
def test_long_tails_are_bounded_without_a_series(table):
    cells = np.array(table, dtype=float)[:, None] + np.arange(80) * np.array([[1], [-1], [-1], [1]])
    a, b, c, d = cells
    tails, law = (
        hypergeometric_mid_tails(a, b, c, d),
        stats.hypergeom(*(int(x[0]) for x in (a + b + c + d, a + b, a + c))),
    )
    logs = law.logpmf(a[0] + np.arange(1500))
    exact = np.logaddexp(np.logaddexp.accumulate(logs[::-1])[::-1][1:81], logs[:80] - math.log(2))
    assert np.all((tails.logs >= exact)[a * d > b * c])


def test_rounding_never_takes_a_binomial_tail_below_the_truth():
    counts = np.arange(31.0, 60)
    tails = binomial_mid_tails(counts, 60 - counts, np.full(29, 0.1), np.full(29, 0.1))
    with mpmath.workdps(40):
        for count, log_tail in zip(range(31, 60), tails.logs.tolist(), strict=True):
            ways = sum(math.comb(60, k) for k in range(count, 61)) - mpmath.mpf(math.comb(60, count)) / 2
            assert log_tail >= mpmath.log(ways / 2**60)


def test_a_short_envelope_still_covers_the_rest_of_the_tail(monkeypatch):
    a, b, c, d = np.array([[4e4], [4e8], [4e8], [4e12]]) + np.arange(1, 81) * np.array([[1], [-1], [-1], [1]])
    whole = hypergeometric_mid_tails(a, b, c, d)
    monkeypatch.setattr(mid_tails, "_REACH", 1.0)
    assert np.all(hypergeometric_mid_tails(a, b, c, d).logs > whole.logs + 0.1)
