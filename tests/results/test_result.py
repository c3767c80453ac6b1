import json
import math
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import urnstat as us

TABLES = st.dictionaries(st.integers(-5, 40) | st.none(), st.integers(1, 30), min_size=1, max_size=14)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(TABLES, TABLES, st.sampled_from(["auto", "auto", "tv", "g"]))
def test_swapping_two_samples_changes_nothing(a, b, statistic):
    one, other = (us.two_sample_test(*pair, statistic=statistic) for pair in [(a, b), (b, a)])
    assert (one.pvalue_bounds, one.statistic, one.distance()) == (
        other.pvalue_bounds,
        other.statistic,
        other.distance(),
    )
    assert [(f.description, f.observed) for f in one.findings] == [
        (f.description, f.second) for f in other.findings
    ]


@settings(max_examples=25, deadline=None, derandomize=True)
@given(TABLES, TABLES)
def test_any_result_prints_pickles_and_is_strict_json(data, weights):
    result = us.identity_test(data, {None: 2} | {label: 2 * weight for label, weight in weights.items()})
    assert 0 <= result.pvalue_bounds[0] <= result.pvalue <= 1
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["samples"] == sum(data.values())
    assert str(pickle.loads(pickle.dumps(result))) == str(result)


def test_two_outcomes_get_the_classic_exact_tests():
    assert us.identity_test({0: 7, 1: 43}, [0.3, 0.7]).pvalue == pytest.approx(
        stats.binomtest(7, 50, 0.3).pvalue
    )
    result = us.two_sample_test({"x": 12, "y": 5}, {"x": 9, "y": 21})
    assert result.pvalue == pytest.approx(stats.fisher_exact([[12, 5], [9, 21]]).pvalue)


def test_a_nearly_certain_outcome_is_no_evidence():
    assert us.identity_test({0: 1000}, [1, 1e-30]).pvalue == 1
    assert us.identity_test({0: 1000}, [1] + [1e-30] * 20).pvalue == 1
    assert us.identity_test({0: 999, 1: 1}, [1, 1e-30]).pvalue == pytest.approx(1e-27, rel=1e-6, abs=0)


def test_the_summary_says_what_was_read_and_what_differs():
    lines = str(us.uniformity_test({"a\x1b[2J": 90, "b": 10}, ["a\x1b[2J", "b"], statistic="tv")).splitlines()
    assert lines[:3] == [
        "Strong evidence against a uniform distribution: p = 3.1e-17.",
        "Read 100 samples, with 2 distinct outcomes.",
        "The tv statistic is 0.4; chance alone averages 0.0397946.",
    ]
    assert all(line.isprintable() for line in lines)


def test_impossible_data_keep_their_plug_in_distance():
    result = us.identity_test({0: 6, 1: 3, 2: 1}, [0.5, 0.5], statistic="tv")
    assert (result.pvalue, result.statistic) == (0, pytest.approx(0.2))


def test_a_pvalue_is_zero_only_if_impossible():
    result = us.uniformity_test({0: 10**6}, 3)
    assert result.pvalue > 0
    assert result.log_pvalue == pytest.approx(-(10**6) * math.log(3), rel=1e-4)


def test_results_and_verdicts_have_no_truth_value():
    result = us.uniformity_test(np.arange(100) % 5, 5)
    for value in result, result.distance().verdict(0.5):
        with pytest.raises(TypeError, match="neither true nor false"):
            bool(value)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda r: r.distance(95), ValueError, "confidence_level must lie between 0 and 1"),
        (lambda r: r.distance().verdict(math.nan), ValueError, "tolerance"),
        (lambda r: r.distance().verdict("1%"), TypeError, "tolerance must be a number"),
        (lambda r: us.uniformity_test({0: 3}, 4, epsilon=0), ValueError, "epsilon"),
        (lambda r: us.uniformity_test({0: 3}, 4, statistic="chi2"), ValueError, "'pearson'"),
        (lambda r: us.two_sample_test({0: 3}, {1: 3}, statistic="collisions"), ValueError, "two samples"),
        (lambda r: us.two_sample_test([], [1, 2, 3]), ValueError, "no samples|empty"),
        (lambda r: us.two_sample_test(["a", "b"], [1, 2, 3]), ValueError, "differ in type"),
    ],
)
def test_bad_input_is_explained(call, error, message):
    with pytest.raises(error, match=message):
        call(us.uniformity_test({0: 3}, 4))


@pytest.mark.parametrize("alpha", [0.05, 0.001, 1e-20])
def test_the_headline_and_the_interval_agree(alpha):
    for heads in range(5080, 5600, 15):
        counts = {"A": heads, "B": 10_000 - heads}
        for result in (
            us.identity_test(counts, {"A": 1, "B": 1}),
            us.two_sample_test(counts, {"A": 5000, "B": 5000}),
        ):
            text = result.summary(alpha)
            assert text.startswith("No evidence") == (result.pvalue > alpha) == ("distance: 0 to" in text)
            assert result.pvalue <= alpha or "What differs" not in text
