"""P(pvalue <= a) <= a: exactly on small problems, and by seeded simulation on larger ones."""

import itertools
import math

import numpy as np
import pytest
from scipy import stats

import urnstat as us


def assert_valid(pvalues, chances):
    pvalues, chances = np.array(pvalues), np.array(chances)
    assert chances.sum() == pytest.approx(1)
    assert all(chances[pvalues <= level].sum() <= level * (1 + 1e-9) for level in pvalues)


def compositions(total, cells):
    for draws in itertools.combinations_with_replacement(range(cells), total):
        yield np.bincount(draws, minlength=cells)


@pytest.mark.parametrize(
    ("weights", "samples", "options"),
    [
        ([3, 1], 25, {}),
        ([3, 1], 25, {"epsilon": 0.2}),
        ([1, 1, 1], 14, {}),
        ([500, 300, 199, 1], 8, {}),
        ([500, 300, 199, 1], 6, {"epsilon": 0.1}),
        ([1] * 9, 4, {}),
        ([3**-i * 100 for i in range(9)], 3, {}),
        *(([5, 3, 1], 8, {"statistic": name}) for name in ("omnibus", "tv", "pearson", "g", "probability")),
        *(([2] * 4, 5, {"statistic": name}) for name in ("collisions", "distinct", "singletons")),
    ],
)
def test_one_sample_by_enumeration(weights, samples, options):
    reference, law = us.Distribution(weights), np.array(weights) / sum(weights)
    tables = list(compositions(samples, len(weights)))
    pvalues = [us.identity_test(us.Counts(table), reference, **options).pvalue for table in tables]
    assert_valid(pvalues, stats.multinomial(samples, law).pmf(tables))


@pytest.mark.parametrize(
    ("pooled", "first", "statistic"),
    [
        ([14, 9], 10, "auto"),
        ([9, 7, 5, 1], 11, "auto"),
        ([6, 1, 1, 2, 1, 1, 1, 1, 5], 4, "auto"),
        *(([8, 5, 3], 6, name) for name in ("omnibus", "tv", "pearson", "g", "probability")),
    ],
)
def test_two_samples_by_enumeration(pooled, first, statistic):
    tables = [table for table in compositions(first, len(pooled)) if np.all(table <= pooled)]
    pvalues = [
        us.two_sample_test(us.Counts(a), us.Counts(pooled - a), statistic=statistic).pvalue for a in tables
    ]
    assert_valid(pvalues, stats.multivariate_hypergeom(pooled, first).pmf(tables))


def test_unnamed_outcomes_that_only_look_like_shuffles():
    # Half of the 24 outcomes are the even orders of one set of items, and half those of another.
    orders = [
        order for order in itertools.permutations(range(4)) if np.linalg.det(np.eye(4)[list(order)]) > 0
    ]
    outcomes = orders + [tuple(item + 4 for item in order) for order in orders]
    pairs = list(itertools.combinations_with_replacement(outcomes, 2))
    pvalues = [us.uniformity_test(us.count(pair), 24).pvalue for pair in pairs]
    assert_valid(pvalues, [(1 + (a != b)) / 24**2 for a, b in pairs])


@pytest.mark.parametrize("two", [False, True])
@pytest.mark.parametrize(("exponent", "size", "samples"), [(1.2, 300, 200), (0, 10_000, 100)])
def test_the_rate_is_valid_and_not_wasteful(exponent, size, samples, two):
    rng, runs = np.random.default_rng(0), 300
    words = np.array([f"w{i}" for i in rng.permutation(size)], dtype=object)
    law = np.arange(1.0, size + 1) ** -exponent
    reference = us.Distribution(dict(zip(words, law, strict=True)))
    draws = words[rng.choice(size, (runs, 2, samples), p=law / law.sum())]
    results = [us.two_sample_test(a, b) if two else us.identity_test(a, reference) for a, b in draws]
    rejected = sum(result.pvalue <= 0.1 for result in results)
    assert stats.binom.ppf(0.01, runs, 0.05) < rejected < stats.binom.ppf(0.99, runs, 0.1)


def test_findings_hold_together_beside_a_real_fault():
    # Outcome 0 takes mass from outcome 1, so a finding on any other single outcome is false.
    rng, law = np.random.default_rng(0), np.array([1.9, 0.1] + [1.0] * 18) / 20
    false = 0
    for table in rng.multinomial(1000, law, size=150):
        findings = us.uniformity_test(us.Counts(table), 20, statistic="tv").findings
        false += any(finding.outcomes not in [(), (0,), (1,)] for finding in findings)
    assert false <= 0.05 * 150


def test_the_order_of_a_listing_is_never_used():
    rng = np.random.default_rng(0)
    a, b = ([f"id{i}" for i in rng.integers(3000, size=2000)] for _ in range(2))
    assert us.two_sample_test(a, b).pvalue == us.two_sample_test(sorted(a), b[::-1]).pvalue > 1e-3
    support = [f"id{i}" for i in range(3000)]
    seen_first = list(dict.fromkeys(a + support))
    assert us.uniformity_test(a, seen_first).pvalue == us.uniformity_test(a, support).pvalue > 1e-3


def test_a_plan_can_count_on_the_omnibus_score():
    rng = np.random.default_rng(0)
    for table in rng.multinomial(400, rng.dirichlet(np.full(30, 10)), size=10):
        tuned = [
            us.uniformity_test(us.Counts(table), 30, statistic=name, epsilon=0.1)
            for name in ("auto", "omnibus")
        ]
        assert tuned[0].log_pvalue <= tuned[1].log_pvalue - math.log(0.9)
