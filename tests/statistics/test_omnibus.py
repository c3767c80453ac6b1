"""What the engine, the plans and the users assume of the omnibus score."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from urnstat._statistics import one_sample, two_sample


def assert_convex(statistic):
    cells = statistic.cells
    for row, mean in zip(cells.rows[::7], cells.means[::7], strict=True):
        counts = np.unique(
            np.maximum(mean + np.sinh(np.linspace(-9, 9, 80)) * (mean**0.5 + 1), 1).astype(int)
        )
        before, at, after = (statistic.score(0 * counts + row, counts + step) for step in (-1, 0, 1))
        assert np.all(before + after - 2 * at >= -1e-12 * (1 + np.abs(at)))


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    classes=st.sampled_from([1, 2, 9, 300]),
    spread=st.sampled_from([0.01, 1, 5, 100]),
    copies=st.sampled_from([1, 40, 1e60]),
    m=st.sampled_from([1, 30, 10**4, 10**12]),
    epsilon=st.sampled_from([None, 1e-9, 0.01, 0.3, 0.999]),
)
def test_the_score_is_finite_and_convex(classes, spread, copies, m, epsilon):
    weights = np.exp(spread * np.random.default_rng(classes).normal(size=classes))
    probabilities = weights / weights.sum() / copies
    assert_convex(one_sample("omnibus", [copies] * classes, probabilities, m, epsilon=epsilon))


@pytest.mark.parametrize("first", [1, 40, 500])
def test_two_samples_are_convex_and_symmetric(first):
    pooled = np.array([1, 2, 3, 10, 60, 900])
    copies = np.array([12, 3, 2, 1, 1, 1])
    one, other = (two_sample("omnibus", copies, pooled, total) for total in (first, copies @ pooled - first))
    for row, both in enumerate(pooled):
        counts = np.arange(both + 1)
        scores = one.score(0 * counts + row, counts)
        assert np.array_equal(scores, other.score(0 * counts + row, both - counts))
        assert np.all(np.diff(scores, 2) >= -1e-9)


@pytest.mark.parametrize("epsilon", [1e-4, 0.1, 0.7])
def test_sparse_equal_cells_score_whole_numbers(epsilon):
    counts = np.arange(200)
    scores = one_sample("omnibus", [1000], [0.001], 300, epsilon=epsilon).score(0 * counts, counts)
    assert np.array_equal(scores, np.rint(scores))
    assert scores[0] == scores[1] == 0 < scores[2]
    assert np.all(np.diff(scores, 2) >= 0)


@pytest.mark.parametrize(("n", "m", "epsilon"), [(100, 45, 0.9), (20, 30, 0.8), (200, 125, 0.75)])
def test_a_large_epsilon_still_counts_the_first_repeat(n, m, epsilon):
    counts = np.arange(6)
    bends = np.diff(one_sample("omnibus", [n], [1 / n], m, epsilon=epsilon).score(0 * counts, counts), 2)
    assert bends[0] >= bends.max() / 4


def test_an_outcome_seen_once_is_no_evidence():
    statistic = two_sample("omnibus", [50, 1], [1, 50], 10)
    assert np.ptp(statistic.score(np.array([0, 0]), np.array([0, 1]))) == 0


def test_few_well_filled_cells_get_nearly_pearsons_statistic():
    probabilities, classes = np.array([0.5, 0.3, 0.15, 0.05]), np.arange(4)
    omnibus, pearson = (one_sample(name, np.ones(4), probabilities, 5000) for name in ("omnibus", "pearson"))
    for counts in np.random.default_rng(0).multinomial(5000, [0.47, 0.32, 0.15, 0.06], 20):
        assert omnibus.sum(classes, counts) == pytest.approx(pearson.sum(classes, counts), rel=0.02)


@pytest.mark.parametrize(("epsilon", "most"), [(None, 400), (0.1, 2500)])
def test_a_long_reference_needs_few_rows(epsilon, most):
    weights = np.exp(3 * np.random.default_rng(0).normal(size=150_000))
    statistic = one_sample("omnibus", np.ones(150_000), weights / weights.sum(), 40_000, epsilon=epsilon)
    assert statistic.cells.rows.max() < most


def test_the_order_of_the_classes_changes_nothing():
    rng = np.random.default_rng(1)
    probabilities, order = rng.dirichlet(np.ones(500)), rng.permutation(500)
    counts, classes = rng.multinomial(2000, probabilities), np.arange(500)
    for epsilon in None, 0.2:
        sums = [
            one_sample("omnibus", np.ones(500), probabilities[i], 2000, epsilon=epsilon).sum(
                classes, counts[i]
            )
            for i in (classes, order)
        ]
        assert sums[0] == pytest.approx(sums[1], rel=1e-6)
