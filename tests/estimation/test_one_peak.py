import itertools
import json
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, stats

import urnstat as us
from urnstat._estimation import METHODS
from urnstat._estimation.fitting import fitted
from urnstat._estimation.shapes.comparisons import rises_and_falls
from urnstat._estimation.support import read

RNG = np.random.default_rng(0)
BELL = RNG.normal(5000, 600, 20_000).round().astype(int)


@settings(max_examples=80, deadline=None, derandomize=True)
@given(
    st.dictionaries(
        st.integers(0, 12) | st.integers(0, 2000), st.integers(1, 9) | st.integers(1, 10**9), min_size=1
    ),
    st.integers(0, 300),
    st.sampled_from(["auto", "grenander"]),
)
def test_the_fit_has_one_peak_whatever_the_data(table, spare, method):
    n = max(table) + 1 + spare
    fit = fitted(read(table, n, "unimodal")[0], "unimodal", method)
    probabilities = us.Distribution._from_pieces(*fit).pmf(np.arange(n))
    peak, rounding = probabilities.argmax(), 1e-12 * probabilities.max()
    assert probabilities.min() >= 0
    assert np.all(np.diff(probabilities[: peak + 1]) >= -rounding)
    assert np.all(np.diff(probabilities[peak:]) <= rounding)


@pytest.mark.parametrize("method", METHODS)
def test_increasing_is_decreasing_in_a_mirror(method):
    data = np.random.default_rng(1).geometric(0.02, 2000)
    falling = us.estimate(data, range(1, 2**40), shape="decreasing", method=method)
    rising = us.estimate(-data, range(1 - 2**40, 0), shape="increasing", method=method)
    x = np.arange(1, 900)
    assert rising.pmf(-x) == pytest.approx(falling.pmf(x), rel=1e-9)
    assert rising.radius() == pytest.approx(falling.radius())
    assert (rising.peak, falling.peak) == (-falling.peak, falling.peak)


@pytest.mark.parametrize(
    "law", [stats.lognorm(0.5, scale=600), stats.laplace(2000, 150), stats.expon(900, 300)]
)
def test_the_default_has_far_less_risk_than_grenander(law):
    truth = np.diff(law.cdf(np.arange(4097)))
    samples = np.random.default_rng(2).multinomial(10_000, truth / truth.sum(), 3)
    auto, grenander = (
        sum(
            us.total_variation(
                us.estimate(us.Counts(row), 4096, shape="unimodal", method=method), truth / truth.sum()
            )
            for row in samples
        )
        for method in ("auto", "grenander")
    )
    assert auto < 0.5 * grenander


def test_many_small_steps_cost_little_more_than_grenander():
    truth = np.repeat(np.arange(40.0, 0, -1), 1250) / (820 * 1250)
    samples = np.random.default_rng(3).multinomial(10**6, truth, 3)
    ours = sum(
        us.total_variation(us.estimate(us.Counts(row), 50_000, shape="decreasing"), truth) for row in samples
    )
    theirs = [optimize.isotonic_regression(row / 1e6, increasing=False).x for row in samples]
    assert ours < 1.1 * np.abs(theirs - truth).sum() / 2


@pytest.mark.parametrize("shift", [0, 2**61, -(2**80)])
def test_generous_ends_change_next_to_nothing(shift):
    tight = us.estimate(BELL, 10_000, shape="unimodal")
    data = {value + shift: count for value, count in us.count(BELL).items()}
    wide = us.estimate(data, range(shift - 2**62, shift + 2**62), shape="unimodal")
    assert wide.peak - shift == tight.peak == pytest.approx(5000, abs=60)
    assert wide.pmf([shift + 4000, shift + 5500]) == pytest.approx(tight.pmf([4000, 5500]), rel=1e-3)


def test_the_peak_is_reported():
    fit = us.estimate({10: 50, 20: 300, 30: 900, 40: 200}, range(0, 70, 10), shape="unimodal")
    assert (fit.peak, fit.peak_range()) == (30, (30, 30))
    assert "The peak is at 30 (95% confidence)." in str(fit)
    assert json.loads(json.dumps(fit.to_dict()))["peak_range"] == [30, 30]
    assert pickle.loads(pickle.dumps(fit)).band(20) == fit.band(20)


def test_the_test_is_valid_by_enumeration():
    m = 40
    tables = [(a, b, m - a - b) for a, b in itertools.product(range(m + 1), (0, 1, 2, 3, 4)) if a + b <= m]
    pvalues = np.array([us.shape_test(us.Counts(table), 3, shape="unimodal").pvalue for table in tables])
    assert pvalues.min() < 1e-3
    # Tables with more in the middle cannot reach these levels.
    levels = np.unique(pvalues[pvalues < pvalues[np.array(tables)[:, 1] == 4].min()])
    for weights in ([1, 1, 1], [2, 1, 1], [1, 1, 6], [10, 1, 1]):
        chances = stats.multinomial.pmf(tables, m, np.divide(weights, sum(weights)))
        assert all(chances[pvalues <= level].sum() <= level for level in levels)


def test_the_test_is_valid_in_simulation():
    weights = np.repeat([1.0, 3, 1], 100)
    draws = np.random.default_rng(4).multinomial(20_000, weights / weights.sum(), 40)
    assert (
        np.mean([us.shape_test(us.Counts(row), 300, shape="unimodal").pvalue <= 0.3 for row in draws]) <= 0.3
    )


@pytest.mark.parametrize("n", [2, 9, 200])
def test_the_weights_of_comparisons_total_at_most_one(n):
    weights = np.exp(rises_and_falls(read(us.Counts([5] * n), n, "unimodal")[0])[0].log_weights)
    assert 0.02 < weights.sum() <= 1


@pytest.mark.parametrize(
    ("data", "where"),
    [
        (np.append(BELL, BELL[:3000] + 2500), "values from [4-6].*; and values from [67]"),
        (np.append(BELL, [9000] * 12), "value 9000, compared with"),
        (BELL[abs(BELL - 5000) > 10], "values from 49.*; and values? .*50"),
        (BELL[:400] * 1000, "in steps of"),
    ],
)
def test_valleys_are_located(data, where):
    with pytest.raises(ValueError, match=f"contradict a unimodal shape.*{where}.*not reject: shape='any'"):
        us.estimate(data, range(-(2**40), 2**40), shape="unimodal")


def test_a_valley_has_a_distance():
    result = us.shape_test({0: 50_000, 2: 50_000}, 3, shape="unimodal")
    assert [finding.outcomes for finding in result.findings] == [(0,), (2,)]
    assert 0.2 < result.distance().low <= 0.25 <= result.distance().high


@pytest.mark.parametrize(
    ("table", "shape", "kept"),
    [
        ([100, 900, 300], "decreasing", "'unimodal' or shape='any'"),
        ([100, 500, 900], "decreasing", "'increasing' or shape='unimodal' or shape='any'"),
        ([900, 500, 100], "increasing", "'decreasing' or shape='convex' or shape='unimodal' or shape='any'"),
        ([900, 100, 900], "convex", "'any'"),
    ],
)
def test_a_refusal_names_the_shapes_that_are_left(table, shape, kept):
    with pytest.raises(ValueError, match=f"do not reject: shape={kept}\\.$"):
        us.estimate(us.Counts(table), 3, shape=shape)
