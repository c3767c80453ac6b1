"""The miss bound as an inequality, against enumeration, direct sums and simulation."""

import math
from dataclasses import replace

import numpy as np
import pytest
from oracles import compositions
from scipy import stats
from scipy.special import gammaln, logsumexp, xlogy

from urnstat._power.binomial_bounds import AnySet, any_set, list_sets
from urnstat._power.bound import farthest, miss_bound
from urnstat._power.chernoff import Multipliers, Rows, _least_variance, _upper_envelope, certify
from urnstat._power.ellipsoid_method import minimise
from urnstat._power.multipliers import choose
from urnstat._statistics import one_sample
from urnstat._tails import critical_value

NAMES = ["omnibus", "tv", "pearson", "g", "probability"]


def sums_of(statistic, tables):
    rows = np.tile(statistic.cells.rows, len(tables))
    return statistic.score(rows, tables.ravel()).reshape(tables.shape).sum(axis=1)


def alternatives(reference, epsilon, rng, count):
    """Distributions at least epsilon away, most of them exactly. The last outcome is an impossible one."""
    reference = np.append(reference, 0)
    targets = rng.dirichlet(np.full(len(reference), 0.5), count)
    targets[: count // 2, -1] = 0
    targets = np.vstack([targets / targets.sum(axis=1, keepdims=True), np.eye(len(reference))])
    distances = np.abs(targets - reference).sum(axis=1, keepdims=True) / 2
    far = distances[:, 0] >= epsilon
    return np.vstack([(reference + (targets - reference) * epsilon / distances)[far], targets[far][::10]])


@pytest.mark.parametrize("seed", range(40))
def test_no_enumerated_alternative_beats_either_bound(seed):
    rng, name = np.random.default_rng(seed), NAMES[seed % 5]
    n, m = [(2, 200), (3, 70), (4, 28), (5, 16)][seed % 4]
    reference, epsilon = rng.dirichlet(np.full(n, rng.choice([0.5, 5]))), rng.uniform(0.25, 0.7 - 0.4 / n)
    statistic = one_sample(name, np.ones(n), reference, m, epsilon=epsilon)
    if seed % 3 == 0 and n > 2:  # one bucket for the two rarest outcomes
        rarest, second = np.argsort(reference)[:2]
        rows = statistic.cells.rows.copy()
        rows[rarest] = rows[second]
        used, rows = np.unique(rows, return_inverse=True)
        score, cells = statistic.score, replace(statistic.cells, rows=rows)
        statistic = replace(statistic, cells=cells, score=lambda row, x: score(used[row], x))
    tables = compositions(m, n)
    sums, ways = sums_of(statistic, tables), gammaln(m + 1) - gammaln(tables + 1).sum(axis=1)
    order = np.argsort(sums)
    threshold = sums[order][np.searchsorted(np.cumsum(np.exp(ways + tables @ np.log(reference))[order]), 0.8)]
    passed = sums <= threshold
    others = alternatives(reference, epsilon, rng, 300)[:, None, :-1]
    worst = logsumexp(ways[passed] + xlogy(tables[passed], others).sum(axis=2), axis=1).max()

    cases = Rows(statistic, epsilon).cases()
    certificates = [certify(rows, threshold, choose(rows, threshold, epsilon, None)) for rows in cases]
    assert worst <= max(min(each.log_miss(epsilon) for each in case) for case in certificates)
    by_sets = list_sets(statistic, threshold).log_miss(epsilon)
    assert worst <= by_sets <= any_set(statistic, threshold).log_miss(epsilon) + 1e-9
    if n == 2:
        assert by_sets == pytest.approx(worst, rel=0.01)


@pytest.mark.parametrize("m", [10**6, 10**9, 10**11, 10**12])
@pytest.mark.parametrize("chance", [0.02, 0.1, 0.3])
def test_a_passing_count_is_within_its_limit_however_many_the_samples(chance, m):
    statistic = one_sample("omnibus", [1, 1], [chance, 1 - chance], m, epsilon=5 / m**0.5)
    count = round(m * chance + 2.5 * m**0.5)
    sets = list_sets(statistic, statistic.sum(np.arange(2), np.array([count, m - count])))
    assert count <= sets.limits[np.isclose(sets.probabilities, chance)].item() < count + 0.02 * m**0.5


@pytest.mark.parametrize("m", [1, 2, 5, 30, 1000, 10**6])
def test_the_normal_bound_holds_for_a_set_of_any_probability(m):
    rng = np.random.default_rng(0)
    for epsilon, share in rng.random((200, 2)) ** 3:
        bound, chances = AnySet(m, share * epsilon * m), np.linspace(0, 1 - epsilon, 500)
        exact = stats.binom.logcdf(np.floor(m * chances + bound.surplus), m, np.minimum(chances + epsilon, 1))
        assert exact.max() <= bound.log_miss(epsilon)
        assert bound.log_miss(bound.distance(-5.0)) <= -5


def test_a_poisson_reference_is_bounded_by_its_sets():
    """Chernoff's bound alone needs 126,000 samples."""
    statistic = one_sample("omnibus", np.ones(30), stats.poisson(3).pmf(range(30)), 113_000, epsilon=0.02)
    threshold, _ = critical_value(statistic.cells, statistic.score, math.log(1e-9), width=0.08)
    assert miss_bound(statistic, threshold, 0.02).log_miss < math.log(1e-9)


def exact_psi(statistic, row, rates, theta, gauge, centre):
    """ψ, and the variance of the tilted count, by summing every count."""
    counts = np.arange(int(1.5 * rates.max() + 12 * rates.max() ** 0.5 + 60))
    scores = statistic.score(0 * counts + row, counts) - gauge * (counts - centre)
    logs = stats.poisson.logpmf(counts, rates[:, None]) - theta * scores
    psi = logsumexp(logs, axis=1)
    weights = np.exp(logs - psi[:, None])
    return psi, (weights * (counts - (weights @ counts)[:, None]) ** 2).sum(axis=1)


@pytest.mark.parametrize(("m", "epsilon"), [(20, 0.5), (3000, 0.1), (40_000, 0.03), (20_000, 0.3)])
@pytest.mark.parametrize("name", ["omnibus", "tv", "g"])
def test_listed_bounds_hold_the_transform_and_its_variance(name, m, epsilon):
    statistic = one_sample(name, np.ones(4), [0.6, 0.3, 0.0999, 0.0001], m, epsilon=epsilon)
    rows = Rows(statistic, epsilon)
    theta, gauge = (0.5, 0.01) if name != "tv" else (epsilon, 0.5)
    least_variances = 0
    for windows in rows.windows:
        low, high = windows.bounds(theta, gauge)
        knots, heights = _upper_envelope(windows.rates, low, high, m)
        for i, row in enumerate(windows.rows):
            mean = windows.means[i, 0]
            psi, _ = exact_psi(statistic, row, windows.rates[i], theta, gauge, mean // 1)
            assert np.all(psi <= high[i] + 1e-9)
            assert np.all(low[i] <= psi + 1e-6)
            rates = np.clip(mean + rows.up[row] * np.linspace(-6, 6, 41), 0, m)
            psi, variances = exact_psi(statistic, row, rates, theta, gauge, mean // 1)
            for price in -0.2, -0.01, 0, 0.01, 0.2:
                assert (psi + price * rates).max() <= (heights[i] + price * knots[i]).max() + 1e-9
            least_variances += variances[rates >= mean].min()
    assert _least_variance(rows, theta, gauge)[0] <= least_variances


def test_any_multipliers_give_a_bound():
    """A coin's miss is a binomial sum, at a size where the windows are listed at a stride."""
    rng, m, epsilon = np.random.default_rng(0), 200_000, 0.01
    statistic = one_sample("omnibus", [1, 1], [0.3, 0.7], m, epsilon=epsilon)
    heads = np.arange(m + 1)
    sums = sums_of(statistic, np.column_stack([heads, m - heads]))
    threshold = sums[60_800]
    worst = max(logsumexp(stats.binom.logpmf(heads[sums <= threshold], m, p)) for p in (0.29, 0.31))
    rows = Rows(statistic, epsilon)
    best = choose(rows, threshold, epsilon, None)
    bounds = []
    for scales in rng.lognormal(0, 0.02, (30, 4)):
        multipliers = Multipliers(*(scales * [best.theta, best.gauge, best.a, best.b]))
        bounds += [certificate.log_miss(epsilon) for certificate in certify(rows, threshold, multipliers)]
    assert worst <= min(bounds) < worst / 3


def hidden(reference, epsilon, rng):
    """Alternatives built to hide from the omnibus score."""
    n, order = len(reference), np.argsort(reference)
    tail, half = np.zeros(n, dtype=bool), rng.random(n) < 0.5
    tail[order[np.cumsum(reference[order]) < 2.5 * epsilon]] = True
    few = np.isin(np.arange(n), order[-3:])
    for raised, shape in (
        (tail, reference),
        (~tail, reference),
        (few, reference),
        (half, reference ** (2 / 3)),
    ):
        up, down = shape * raised, np.minimum(shape * ~raised / (shape @ ~raised) * epsilon, reference)
        down += (reference - down) * ~raised * (epsilon - down.sum()) / ((reference - down) @ ~raised)
        yield reference + epsilon * up / up.sum() - down


@pytest.mark.parametrize(("name", "m"), [("omnibus", 1150), ("tv", 2000)])
def test_simulated_alternatives_that_hide_are_missed_no_more_often(name, m):
    rng, epsilon = np.random.default_rng(0), 0.15
    reference = 1 / np.arange(1, 401) / np.sum(1 / np.arange(1, 401))
    statistic = one_sample(name, np.ones(400), reference, m, epsilon=epsilon)
    threshold, _ = critical_value(statistic.cells, statistic.score, math.log(0.01))
    bound = math.exp(miss_bound(statistic, threshold, epsilon).log_miss)
    misses = []
    for other in hidden(reference, epsilon, rng):
        assert np.abs(other - reference).sum() / 2 == pytest.approx(epsilon)
        misses.append(np.mean(sums_of(statistic, rng.multinomial(m, other, 2000)) <= threshold))
    assert max(misses) <= bound < 1


def test_exponential_weights_need_little_more_than_the_limit():
    """The likelihood-ratio test against the hardest mixture needs about 20,000 samples."""
    weights = np.random.default_rng(0).exponential(size=4096)
    statistic = one_sample("omnibus", np.ones(4096), weights / weights.sum(), 23_000, epsilon=0.1)
    threshold, _ = critical_value(statistic.cells, statistic.score, math.log(1e-6))
    assert math.log(1e-8) < miss_bound(statistic, threshold, 0.1).log_miss < math.log(1e-6)


@pytest.mark.parametrize(
    ("copies", "weights", "m", "epsilon", "alpha"),
    [
        (np.ones(2000), 1 / np.arange(1, 2001), 45_000, 0.1, 1e-30),
        (np.ones(2000), 1 / np.arange(1, 2001), 120, 0.9, 1e-6),
        ([2.0**62, 2.0**63], [2, 1], 4 * 10**11, 0.2, 1e-6),
        (np.ones(30), np.arange(1, 31), 5 * 10**5, 0.01, 1e-6),
    ],
)
def test_extreme_plans_are_proven_and_farthest_inverts_them(copies, weights, m, epsilon, alpha):
    statistic = one_sample("omnibus", copies, weights, m, epsilon=epsilon)
    threshold, _ = critical_value(statistic.cells, statistic.score, math.log(alpha))
    log_miss = miss_bound(statistic, threshold, epsilon).log_miss
    assert log_miss < math.log(alpha)
    assert farthest(statistic, threshold, log_miss, guess=epsilon) == pytest.approx(epsilon, rel=0.02)


def test_hopeless_and_certain_tests():
    statistic = one_sample("omnibus", [math.factorial(52)], [1 / math.factorial(52)], 1000, epsilon=0.5)
    assert miss_bound(statistic, 0.0, 0.5).log_miss > -1e-6
    assert farthest(statistic, 0.0, -4.0, guess=0.5) == 1
    assert miss_bound(statistic, math.inf, 0.5).log_miss == 0
    assert miss_bound(statistic, -math.inf, 0.5).log_miss == -math.inf


def test_singletons_are_refused():
    with pytest.raises(ValueError, match="not convex"):
        miss_bound(one_sample("singletons", [9], [1 / 9], 20), 3.0, 0.2)


def test_the_ellipsoid_method_finds_a_kink():
    corner = np.array([0.3, -2.0, 0.01])
    found = minimise(lambda x: (np.abs(x - corner).sum(), np.sign(x - corner)), np.full(3, 5.0), 1e-6)
    assert found == pytest.approx(corner, abs=1e-6)
