import itertools
import json

import numpy as np
import pytest
from scipy import stats

import urnstat as us
from urnstat._estimation.shapes import comparisons
from urnstat._estimation.support import read


@pytest.mark.parametrize(
    ("shape", "n", "m"), [("decreasing", 2, 60), ("decreasing", 4, 14), ("convex", 3, 35)]
)
def test_valid_by_enumeration(shape, n, m):
    tables = [
        (*head, m - sum(head)) for head in itertools.product(range(m + 1), repeat=n - 1) if sum(head) <= m
    ]
    pvalues = np.array([us.shape_test(us.Counts(table), n, shape=shape).pvalue for table in tables])
    x = np.arange(n)
    extremes = [x < end for end in range(1, n + 1)]
    if shape == "convex":
        extremes = [np.ones(n), *(np.maximum(end - x, 0) for end in range(1, n + 2))]
    assert pvalues.min() < 1e-4
    for weights in extremes:
        chances = stats.multinomial.pmf(tables, m, weights / weights.sum())
        for level in np.unique(pvalues):
            assert chances[pvalues <= level].sum() <= level * (1 + 1e-9)


@pytest.mark.parametrize(
    ("shape", "weights"), [("decreasing", np.ones(700)), ("convex", np.arange(700, 0, -1))]
)
def test_valid_in_simulation(shape, weights):
    draws = np.random.default_rng(0).multinomial(20_000, weights / weights.sum(), 300)
    assert (
        np.mean([us.shape_test(us.Counts(counts), 700, shape=shape).pvalue <= 0.1 for counts in draws]) <= 0.1
    )


@pytest.mark.parametrize("n", [3, 10, 1000, 2**70])
@pytest.mark.parametrize("run", [2, 3])
def test_the_weights_of_neighbours_total_one(n, run):
    sample, _ = read({n - 1: 1}, n, "convex")
    assert np.exp(comparisons._neighbours(sample, run, 1.0).log_weights).sum() == pytest.approx(1)


RNG = np.random.default_rng(0)
BACKGROUND = RNG.geometric(0.001, 20_000)


@pytest.mark.parametrize(
    ("data", "where"),
    [
        (np.append(BACKGROUND, RNG.integers(3000, 3200, 400)), "values from (29|30|31)"),
        (np.append(BACKGROUND, [7777] * 12), "value 7777, compared with"),
        (BACKGROUND + 50, "compared with values from 1 to"),
        (BACKGROUND[:500] * 10, "in steps of"),
        (RNG.binomial(100, 0.5, 200), "values from [345]"),
    ],
)
def test_contradictions_are_located(data, where):
    with pytest.raises(ValueError, match=f"contradict a decreasing shape.*{where}"):
        us.estimate(data, range(1, 2**50), shape="decreasing")
    assert us.estimate(data, range(1, 2**50), shape="any").samples == len(data)


def test_a_period_is_found_among_many_outcomes():
    data = np.random.default_rng(0).integers(0, 10**6, 40_000) * 7
    assert "in steps of 7" in us.shape_test(data, 10**7, shape="decreasing").findings[0].description


def test_a_shoulder_is_decreasing_but_not_convex():
    data = np.abs(np.random.default_rng(0).normal(0, 100, 100_000)).astype(int)
    assert us.shape_test(data, 1000, shape="decreasing").pvalue > 0.01
    with pytest.raises(
        ValueError, match="contradict a convex shape.*compared with .* and .*shape=.decreasing"
    ):
        us.estimate(data, 1000, shape="convex")


def test_result():
    result = us.shape_test({0: 30_000, 1: 70_000}, 2, shape="decreasing")
    assert -np.inf < result.log_pvalue < -8000
    (finding,) = result.findings
    assert (finding.outcomes, finding.observed, finding.expected) == ((1,), 70_000, 50_000)
    assert 0.18 < result.distance().low <= 0.2 <= result.distance().high < 0.22
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["samples"] == 100_000
    assert "against a decreasing distribution" in str(result)


def test_nothing_to_find():
    result = us.shape_test({3: 5}, [3], shape="convex")
    assert (result.pvalue, result.findings, result.distance().low) == (1, (), 0)
    with pytest.raises(ValueError, match="shape must be one of 'decreasing', .*'unimodal', not 'any'"):
        us.shape_test({3: 5}, 9, shape="any")


def test_rises_and_falls_get_half_of_the_weight_each():
    sample, _ = read(dict.fromkeys(range(16), 50), 16, "convex")
    rises = comparisons.together(comparisons._floating(sample, 16), *comparisons._combed_blocks(sample, 16))
    one_way = np.exp(rises.log_weights) @ np.maximum(rises.trials, 1) / sample.total
    both, _ = comparisons.rises_and_falls(sample)
    assert np.exp(both.log_weights).sum() == pytest.approx(one_way)


def test_the_depth_of_a_valley_pays_for_both_sides_of_the_band():
    # A rise and a fall are each a quarter of the sample. The lower end has half of the error.
    margin = 2 * stats.kstwobign.isf(0.01 / 2) / np.sqrt(1000)
    low = us.shape_test({0: 500, 2: 500}, 3, shape="unimodal").distance(0.99).low
    assert low == pytest.approx(1 / 4 - margin)
