"""Every named statistic against its textbook formula, on every outcome of small problems."""

import math

import mpmath
import numpy as np
import pytest
from oracles import hypergeometric_outcomes, multinomial_outcomes
from scipy import stats
from scipy.special import xlogy

from urnstat._statistics import one_sample, two_sample

FORMULAS = {
    "tv": lambda x, e: np.abs(x - e).sum() / (2 * x.sum()),
    "pearson": lambda x, e: ((x - e) ** 2 / e).sum(),
    "g": lambda x, e: 2 * xlogy(x, x / e).sum(),
    "probability": lambda x, e: stats.multinomial.pmf(x, x.sum(), e / e.sum()),
    "collisions": lambda x, e: (x * (x - 1)).sum() / 2,
    "distinct": lambda x, e: (x > 0).sum(),
    "singletons": lambda x, e: (x == 1).sum(),
}
EQUAL = [([4], [1], 3), ([4], [1], 4), ([1, 2], [1, 1], 11), ([4], [1], 10), ([1], [1], 5), ([3], [1], 1)]
UNEQUAL = [([1, 2, 1], [5, 2, 1], 9), ([3, 3], [3, 2], 2), ([1, 1], [1, 1e-9], 6)]
DECK = math.factorial(52)


def value_of(statistic, classes, counts):
    seen = counts > 0
    return statistic.value(statistic.sum(classes[seen], counts[seen]))


@pytest.mark.parametrize(
    ("name", "copies", "weights", "m"),
    [(name, *case) for name in FORMULAS for case in EQUAL]
    + [(name, *case) for name in ("tv", "pearson", "g", "probability") for case in UNEQUAL],
)
def test_value_and_null_mean_of_one_sample(name, copies, weights, m):
    classes = np.repeat(np.arange(len(copies)), copies)
    probabilities = np.array(weights) / np.dot(copies, weights)
    statistic = one_sample(name, copies, probabilities, m)
    tables, logs = multinomial_outcomes(m, probabilities[classes])
    expected = np.array([FORMULAS[name](x, m * probabilities[classes]) for x in tables])
    assert [value_of(statistic, classes, x) for x in tables] == pytest.approx(expected, rel=1e-9, abs=1e-12)
    assert statistic.null_mean() == pytest.approx(np.exp(logs) @ expected, rel=1e-6, abs=1e-12)
    assert (statistic.scale < 0) == (name in ("probability", "distinct", "singletons"))
    assert statistic.value(statistic.sum_at(expected[0])) == pytest.approx(expected[0])


@pytest.mark.parametrize("first", [1, 5, 8])
@pytest.mark.parametrize("name", ["tv", "pearson", "g", "probability"])
def test_value_and_null_mean_of_two_samples(name, first):
    classes, pooled = np.array([0, 0, 1, 2]), np.array([1, 1, 6, 8])
    statistic = two_sample(name, [2, 1, 1], [1, 6, 8], first)
    tables, logs = hypergeometric_outcomes(first, pooled)

    def contingency(power):
        return [stats.chi2_contingency([x, pooled - x], lambda_=power).statistic for x in tables]

    expected = {
        "tv": lambda: np.abs(tables / first - (pooled - tables) / (16 - first)).sum(axis=1) / 2,
        "pearson": lambda: contingency(1),
        "g": lambda: contingency(0),
        "probability": lambda: np.exp(logs),
    }[name]()
    assert [value_of(statistic, classes, x) for x in tables] == pytest.approx(expected, rel=1e-9, abs=1e-12)
    assert statistic.null_mean() == pytest.approx(np.exp(logs) @ expected, rel=1e-6)


@pytest.mark.parametrize("n", [10**12, DECK])
def test_values_keep_their_digits_on_a_huge_support(n):
    counts = np.array([3, 2] + [1] * 5)
    with mpmath.workdps(120):
        mean = mpmath.mpf(10) / n
        expected = {
            "tv": 1 - 7 * mean / 10,
            "pearson": 18 / mean - 10,
            "g": 2 * sum(int(x) * mpmath.log(int(x) / mean) for x in counts),
        }
        distinct = n * (1 - (1 - mpmath.mpf(1) / n) ** 10)
    for name, value in expected.items():
        statistic = one_sample(name, [n], [1 / n], 10)
        assert value_of(statistic, 0 * counts, counts) == pytest.approx(float(value), rel=1e-14)
    assert one_sample("distinct", [n], [1 / n], 10).null_mean() == pytest.approx(float(distinct), rel=1e-14)
    coincide = math.factorial(3) / n**3
    assert one_sample("probability", [n], [1 / n], 3).null_mean() == pytest.approx(coincide, rel=1e-6, abs=0)


@pytest.mark.parametrize(("n", "m"), [(DECK, 10**6), (10**12, 10**12), (7, 10**12), (1000, 2500)])
def test_mean_tv_follows_de_moivre(n, m):
    with mpmath.workdps(120):
        k, p = m // n, mpmath.mpf(1) / n
        expected = n * (k + 1) * mpmath.binomial(m, k + 1) * p ** (k + 1) * (1 - p) ** (m - k) / m
    assert one_sample("tv", [n], [1 / n], m).null_mean() == pytest.approx(float(expected), rel=1e-9)


def test_mean_probability_of_a_long_run_of_coin_tosses():
    m = 10**10
    expected = 1 / math.sqrt(math.pi * m)
    assert one_sample("probability", [2], [0.5], m).null_mean() == pytest.approx(expected, rel=1e-6)


def test_nothing_cancels_in_well_filled_cells():
    counts = 10**12 + np.array([10**6, -(10**6), 0])
    for name in "pearson", "g", "omnibus":
        statistic = one_sample(name, [3], [1 / 3], 3 * 10**12)
        assert value_of(statistic, np.zeros(3, dtype=int), counts) == pytest.approx(2, rel=1e-8)


@pytest.mark.parametrize("m", [7, 60, 150, 10**9 + 7])
@pytest.mark.parametrize("name", ["omnibus", "tv", "pearson", "collisions", "distinct", "singletons"])
def test_equal_cells_score_whole_numbers(name, m):
    counts = np.maximum(m // 60 + np.arange(-30, 30), 0)
    scores = one_sample(name, [60], [1 / 60], m).score(0 * counts, counts)
    assert np.array_equal(scores, np.rint(scores))


def test_errors_name_the_remedy():
    with pytest.raises(ValueError, match=r"must be one of .*'pearson'.* not 'chi2'"):
        one_sample("chi2", [2], [0.5], 10)
    with pytest.raises(ValueError, match="for two samples .* not 'collisions'"):
        two_sample("collisions", [2], [5], 4)
    with pytest.raises(ValueError, match=r"needs a uniform reference.* 0.25 to 0.75"):
        one_sample("distinct", [1, 1], [0.25, 0.75], 10)
    with pytest.raises(TypeError, match="must be a name"):
        one_sample(len, [2], [0.5], 10)
