import itertools

import numpy as np
import pytest
from scipy import optimize, stats

import urnstat as us
from urnstat._estimation.confidence.band import band
from urnstat._estimation.confidence.intervals import Intervals
from urnstat._estimation.support import read

X = np.arange(1000)
TRUTHS = [
    ("decreasing", np.ones(1000)),
    ("decreasing", np.where(X < 300, 3.0, 1.0)),
    ("convex", 1000.0 - X),
    ("convex", 1 / (X + 1)),
    ("increasing", np.exp(X / 200)),
    ("unimodal", np.exp(-(((X - 400) / 150) ** 2))),
    ("unimodal", np.where(X == 700, 20.0, 1.0)),
    ("unimodal", 1.0 * (abs(X - 500) < 200)),
    ("any", 1.0 + X % 7),
]


def extremes(shape, n):
    """Distributions at the edge of a shape, where its bounds are tightest."""
    x = np.arange(n)
    if shape == "convex":
        return [np.ones(n), *(np.maximum(end - x, 0) for end in (2, 3, n + 1))]
    if shape == "unimodal":
        return [(low <= x) * (x < high) for low, high in ((0, n), (1, n), (1, 3))] + [1 + 3 * (x == 1)]
    return [np.ones(n), x < 2, n - x] if shape == "decreasing" else [x + 1, x > 0]


@pytest.mark.parametrize("shape", ["decreasing", "convex", "increasing", "unimodal", "any"])
def test_the_band_holds_by_enumeration(shape):
    n, m, error = 4, 9, 0.9
    tables = [(*head, m - sum(head)) for head in itertools.product(range(m + 1), repeat=3) if sum(head) <= m]
    bands = [band(read(us.Counts(table), n, shape)[0], shape, error) for table in tables]
    low, high = np.array([bounds.at(np.arange(n)) for bounds in bands]).transpose(1, 0, 2)
    wrong = []
    for weights in extremes(shape, n):
        truth = weights / weights.sum()
        misses = ((truth < low) | (truth > high)).any(axis=1)
        wrong.append(stats.multinomial.pmf(tables, m, truth) @ misses)
    assert 0.01 < max(wrong) <= error


@pytest.mark.parametrize(("shape", "weights"), TRUTHS)
def test_the_band_the_peak_and_the_radius_hold_in_simulation(shape, weights):
    truth, rng = weights / weights.sum(), np.random.default_rng(1)
    for m in (30, 3000, 10**9):
        counts = us.Counts(rng.multinomial(m, truth))
        fit = us.estimate(counts, 1000, shape=shape, method="auto" if m == 3000 else "empirical")
        low, high = fit.band(X, 0.99)
        assert np.all((low <= truth) & (truth <= high))
        assert us.total_variation(fit, truth) <= fit.radius(0.99)
        if shape == "unimodal":
            first, last = fit.peak_range(0.99)
            peaks = np.flatnonzero(truth == truth.max())
            assert first <= peaks[0] <= peaks[-1] <= last


@pytest.mark.parametrize("size", [1, 2, 7, 100])
def test_the_errors_of_all_intervals_total_no_more_than_is_allowed(size):
    """Each interval errs on two sides, in proportion to its probability. A point mass is in the most."""
    family = Intervals.of(read({0: 1}, size, "any")[0], 0.05)
    for x in range(size):
        holding = [
            sum(start <= x < start + width for start in range(-width, size, step))
            for width, step in zip(family.widths, family._steps, strict=True)
        ]
        assert 2 * family._error_rates @ holding == pytest.approx(0.05)


@pytest.mark.parametrize(("count", "m"), [(0, 50), (1, 50), (2, 50), (49, 50), (50, 50), (300, 10**6)])
def test_bounds_lie_just_outside_the_roots_that_they_stand_for(count, m):
    family = Intervals.of(read({0: count, 1: m - count}, 2, "any")[0], 0.05, singles_only=True)
    (low,), (high,) = family.singles(np.array([0]))
    rate = max(count, 1) / m
    if count < m:
        root = optimize.brentq(lambda p: stats.binom.cdf(count, m, p) - 0.025 * p, count / m, 1, xtol=1e-15)
        assert root <= high <= root * 1.08
    if count > 1:
        root = optimize.brentq(lambda p: stats.binom.sf(count - 1, m, p) - 0.025 * p, 1e-9, rate, xtol=1e-15)
        assert root * 0.9 <= low <= root
    assert (count > 1 or low == 0, count < m or high == 1) == (True, True)


@pytest.mark.parametrize(("shape", "weights"), [*TRUTHS[1:5], ("unimodal", X * np.exp(-X / 70))])
def test_a_shape_narrows_the_band_fivefold(shape, weights):
    counts = np.random.default_rng(1).multinomial(10_000, weights / weights.sum())
    low, high = us.estimate(us.Counts(counts), 1000, shape=shape).band(X)
    exact_low = np.where(counts > 0, stats.beta.ppf(2.5e-5, np.maximum(counts, 1), 10_001 - counts), 0)
    exact_high = stats.beta.isf(2.5e-5, counts + 1, 10_000 - counts)
    assert np.median((high - low) / (exact_high - exact_low)) <= 0.2


@pytest.mark.parametrize("end", [10**6, 2**50, 2**70])
def test_a_band_on_a_vast_support(end):
    law = stats.nbinom(4, 0.001)
    fit = us.estimate(law.rvs(20_000, random_state=0), range(-end, end), shape="unimodal")
    x = np.arange(-500, 40_000, 7)
    low, high = fit.band(x)
    assert np.all((low <= law.pmf(x)) & (law.pmf(x) <= high))
    assert fit.band(6000)[1] < 2 * fit.band(6000)[0]
    assert fit.band(end - 1)[1] < 1e-8
    first, last = fit.peak_range()
    assert 500 < first <= 2997 <= last < 7000


def test_the_radius_adapts_to_a_flat_stretch():
    counts = us.Counts(np.random.default_rng(0).multinomial(10**6, np.full(50_000, 2e-5)))
    assert us.estimate(counts, 50_000, shape="decreasing").radius() < 0.011


def test_outcomes_come_in_any_form():
    fit = us.estimate({"a": 60, "b": 40}, ["a", "b", "c"], shape="any")
    low, high = fit.band(["b", "z", "c"])
    assert (low[0] < 0.4 < high[0], low[1], high[1], low[2], 0 < high[2] < 0.1) == (True, 0, 0, 0, True)
    assert fit.band("b") == (low[0], high[0])
    assert [len(end) for end in fit.band([])] == [0, 0]
    assert fit.band("b", 0.5)[1] < high[0]
    with pytest.raises(ValueError, match="confidence_level"):
        fit.band("b", 95)
    with pytest.raises(ValueError, match="Only a unimodal.*shape='unimodal'"):
        fit.peak_range()
    with pytest.raises(ValueError, match="no samples"):
        us.idealized_tree([2, 1], 10).band(0)
