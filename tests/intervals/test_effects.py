"""The intervals for one outcome's effect: against quadrature, and their coverage by enumeration."""

import math
from itertools import product

import numpy as np
import pytest
from scipy import integrate, special, stats

from urnstat._intervals import effects, melded


def contrasts(p, q):
    return np.array([q - p, q / p, q * (1 - p) / (p * (1 - q))])


def misses(measures, truth):
    """For each table and measure, whether the lower end is wrong, and whether the upper is."""
    return np.array([measures[..., 1] > truth, measures[..., 2] < truth])


@pytest.mark.parametrize(
    "counts", [(472, 3937, 394, 3937), (30, 1000, 10, 1000), (1, 5, 3, 7), (9, 9, 0, 40)]
)
@pytest.mark.parametrize("error", [0.025, 1e-6])
def test_melded_ends_are_just_outside_those_by_quadrature(counts, error):
    y, n, x, m = counts
    scales = [(lambda p, t: p + t), (lambda p, t: p * t), (lambda p, t: p * t / (1 - p + p * t))]
    nodes = stats.beta(x + 1, m - x).ppf(special.expit(z := np.linspace(-30, 30, 3001))).clip(0, 1 - 1e-16)
    for end, scale in zip(melded.lower_ends(*counts, error), scales, strict=True):
        below = special.betainc(y, n - y + 1, np.clip(scale(nodes, end), 0, 1))
        assert 0.95 * error < integrate.trapezoid(below * stats.logistic.pdf(z), z) <= error


def test_the_largest_samples_get_the_normal_interval():
    size, gap = 10**15, 10**8
    low, high = effects.between_samples((size // 10, size), (size // 10 + gap, size), 0.05, anytime=False)[0][
        1:
    ]
    reach = stats.norm.ppf(0.975) * math.sqrt(2 * 0.09 / size)
    assert (gap / size - low, high - gap / size) == pytest.approx((reach, reach), rel=0.003, abs=0)


@pytest.mark.parametrize(("m", "n", "error"), [(9, 9, 0.05), (3, 20, 0.4)])
def test_two_samples_are_covered_and_agree_with_fisher_s_one_sided_tests(m, n, error):
    tables = list(product(range(m + 1), range(n + 1)))
    measures = np.array([effects.between_samples((x, m), (y, n), error, anytime=False) for x, y in tables])
    x, y = np.array(tables).T
    for p, q in product(np.linspace(0.01, 0.99, 15), repeat=2):
        chances = stats.binom.pmf(x, m, p) * stats.binom.pmf(y, n, q)
        assert (chances @ misses(measures, contrasts(p, q)) <= error / 2).all()
    rejects = stats.hypergeom.sf(y - 1, m + n, x + y, n) < error / 2
    assert (misses(measures, contrasts(0.5, 0.5))[0] == rejects[:, None]).all()


def test_pairs_are_covered_and_agree_with_mcnemar_s_test():
    size, error = 7, 0.2
    tables = np.array([(*t, size - sum(t)) for t in product(range(size + 1), repeat=3) if sum(t) <= size])
    measures = np.array([effects.within_pairs(*table[:3].tolist(), size, error) for table in tables])
    for law in np.random.default_rng(0).dirichlet([0.7] * 4, 300):
        truth = contrasts(law[1] + law[2], law[0] + law[2])
        assert (stats.multinomial.pmf(tables, size, law) @ misses(measures, truth) <= error / 2).all()
    rejects = stats.binom.sf(tables[:, 0] - 1, tables[:, 0] + tables[:, 1], 0.5) < error / 2
    assert (misses(measures, contrasts(0.5, 0.5))[0] == rejects[:, None]).all()


def test_one_sample_gets_clopper_and_pearson_s_interval():
    ends = stats.binomtest(30, 100).proportion_ci()
    measures = np.array(effects.against_reference(0.2, (30, 100), 0.05, anytime=False))
    assert measures == pytest.approx(contrasts(0.2, np.array([0.3, *ends])))


def test_the_least_contrasts_are_the_least():
    for gap, least in product((-0.2, 0.0, 0.15), (0.05, 0.45)):
        p = np.linspace(0.1, 0.8, 7001)
        searched = contrasts(p, np.maximum(p + gap, least)).min(axis=1)
        assert effects._least_contrasts((0.1, 0.8), least, gap) == pytest.approx(searched, abs=1e-6)


@pytest.mark.parametrize(("p", "q"), [(0.1, 0.12), (0.6, 0.02)])
def test_effects_hold_at_every_look(p, q):
    rng, wrong, runs = np.random.default_rng(1), 0, 20
    sizes = np.geomspace(2, 1e6, 30).astype(int)
    for _ in range(runs):
        first = np.cumsum(rng.binomial(np.diff(sizes, prepend=0), p))
        second = np.cumsum(rng.binomial(3 * np.diff(sizes, prepend=0), q))
        looks = zip(first.tolist(), second.tolist(), sizes.tolist(), strict=True)
        measures = np.array(
            [effects.between_samples((x, n), (y, 3 * n), 0.2, anytime=True) for x, y, n in looks]
        )
        wrong += misses(measures, contrasts(p, q)).any()
        assert measures[-1, 0, 2] - measures[-1, 0, 1] < 0.006
    assert wrong <= stats.binom.ppf(0.99, runs, 0.2)
