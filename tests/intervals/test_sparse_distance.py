import itertools

import numpy as np
import pytest
from scipy import optimize, special, stats

import urnstat as us
from urnstat._intervals import sparse, sparse_scores


def upper_end(p, q, sizes, seed=0):
    rng = np.random.default_rng(seed)
    first, second = (rng.multinomial(size, law / law.sum()) for size, law in zip(sizes, (p, q), strict=True))
    return us.two_sample_test(us.Counts(first), us.Counts(second)).distance().high


@pytest.mark.parametrize("samples", [1000, 20_000, 10**6])
def test_the_excess_bounds_a_direct_sum(samples):
    scores, rng, counts = sparse_scores.scores_for(samples), np.random.default_rng(0), np.arange(200)
    assert sum(score.prior for score in scores) == pytest.approx(1)
    rates = np.exp(rng.uniform(np.log(0.003), np.log(80), 600))
    imbalances = np.clip(rng.uniform(-0.1, 1.1, 600), 0, 1) ** 2
    first, second = (
        stats.poisson.pmf(counts, (rates * (1 + side * imbalances) / 2)[:, None]) for side in (1, -1)
    )
    for score in scores[:90:22]:
        table = score.slope * np.abs(counts[:, None] - counts).astype(float)
        table[:33, :33] += score.table
        logs = np.log(np.sum(first @ np.exp(-table) * second, axis=1))
        worst = np.max(logs / rates + score.slope * imbalances)
        assert worst <= sparse_scores.excess(score) <= worst + 0.15 * score.slope


@pytest.mark.parametrize(("total", "size"), [(500, 477.6), (10_000, 600.0)])
def test_kept_counts_match_a_sum_of_hypergeometric_laws(total, size):
    sizes = np.arange(300, min(total, 900) + 1)
    chances = stats.poisson.pmf(sizes, size) / stats.poisson.cdf(total, size)
    counts = np.array([0, 1, 7, 40, 300])
    found = sparse.kept(counts, total, size)
    for count, law in zip(counts, found.laws, strict=True):
        ways = stats.binom.logpmf(np.arange(33)[:, None], count, 0.5)
        rest = stats.binom.logpmf(sizes - np.arange(33)[:, None], total - count, 0.5)
        exact = np.exp(ways + rest - stats.binom.logpmf(sizes, total, 0.5)) @ chances
        assert law == pytest.approx(exact, abs=1e-10)
    shares = counts[1:, None] / total
    means, variances = sizes * shares, sizes * shares * (1 - shares) * (total - sizes) / (total - 1)
    assert found.means[1:] == pytest.approx(means @ chances)
    assert found.variances[1:] == pytest.approx((variances + means**2) @ chances - found.means[1:] ** 2)


def hiding_pairs():
    """Pairs that differ where it is hardest to see."""
    signs = (-1.0) ** np.arange(2000)
    yield np.ones(2000), 1 + 0.5 * signs
    yield np.append([700.0] * 4, 1 + signs), np.append([700.0] * 4, 1 - signs)
    dust = np.tile([1.0, 0.0], 50_000) / 100
    yield np.append(np.ones(1000), dust), np.append(np.ones(1000), dust[::-1])


@pytest.mark.parametrize(("pair", "sizes"), list(itertools.product(range(3), [(2000, 2000), (2000, 9000)])))
def test_pairs_built_to_hide_are_covered(pair, sizes):
    p, q = (law / law.sum() for law in list(hiding_pairs())[pair])
    rng, ends = np.random.default_rng(1), []
    for _ in range(2):
        first, second = rng.multinomial(sizes[0], p), rng.multinomial(sizes[1], q)
        seen = first + second > 0
        ends.append(sparse.sparse_upper_end(first[seen], second[seen], 0.5))
    assert np.abs(p - q).sum() / 2 <= min(ends) <= np.abs(p - q).sum() / 2 + 0.25


@pytest.mark.parametrize(("n", "m"), [(10**4, 10**4), (2 * 10**6, 5 * 10**5)])
def test_fair_sparse_samples_are_within_a_fifth(n, m):
    assert upper_end(np.ones(n), np.ones(n), (m, m)) <= 0.2


def test_samples_with_no_repeats_prove_nothing():
    assert us.two_sample_test(range(5000), range(5000, 10_000)).distance().high == 1


def test_a_sample_is_near_its_own_copy():
    data = np.random.default_rng(0).integers(5000, size=10_000)
    assert us.two_sample_test(data, data).distance().verdict(0.05) == "within"


def test_the_end_is_just_above_the_root_for_all_scores():
    """Leaving scores out and stopping Newton's method may only raise it, and each cost must be paid."""
    first, second = np.random.default_rng(2).multinomial(2000, np.full(1500, 1 / 1500), 2)
    size = 2000 - 2000**0.5
    outcomes, gaps = sparse._thinned(first, second, size)
    scores = sparse_scores.scores_for(2 * size)
    slopes = np.array([2 * size * score.slope for score in scores])
    sums = [s.slope * gaps + np.vdot(s.table, outcomes) + 2 * size * sparse_scores.excess(s) for s in scores]
    weights = [score.prior * stats.poisson.cdf(2000, size) ** 2 * 0.01 for score in scores]
    root = optimize.brentq(lambda d: special.logsumexp(slopes * d - sums, b=weights), 0, 1)
    assert root <= sparse.sparse_upper_end(first, second, 0.01) <= root + 0.02
