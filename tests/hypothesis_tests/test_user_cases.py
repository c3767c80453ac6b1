"""Inputs that go wrong in other tools, each with its right answer."""

import math

import numpy as np
import pytest
from scipy import stats

import urnstat as us


def test_zipf_with_a_thin_tail_is_not_rejected():
    law = np.arange(1, 101) ** -3.0
    law /= law.sum()
    draws = np.random.default_rng(1).multinomial(10_000, law, size=40)
    assert min(us.identity_test(us.Counts(row), law).pvalue for row in draws) > 1e-3
    assert stats.chisquare(draws, 10_000 * law, axis=1).pvalue.min() < 1e-6


def test_few_tokens_from_a_large_softmax_pass():
    rng = np.random.default_rng(2)
    reference = us.Distribution.from_logits((3 * rng.normal(size=32_000)).astype(np.float32))
    results = [us.identity_test(reference.rvs(2000, rng), reference) for _ in range(5)]
    assert min(result.pvalue for result in results) > 1e-3
    assert results[0].distance().low == 0


def test_a_scipy_distribution_with_infinite_support_works_as_given():
    rng = np.random.default_rng(3)
    assert us.identity_test(rng.poisson(3, 10_000), stats.poisson(3)).pvalue > 1e-3
    assert us.identity_test(rng.poisson(3.2, 10_000), stats.poisson(3)).pvalue < 1e-9


def test_modulo_bias_on_a_huge_support_is_located():
    values = np.random.default_rng(4).integers(2**32, size=10**6) % (3 * 10**9)
    result = us.uniformity_test(values, 3 * 10**9)
    (finding,) = result.findings
    assert result.log_pvalue < -1000
    assert finding.description.startswith("values below 1,29")
    assert finding.observed > 1.3 * finding.expected


def test_an_impossible_token_is_named():
    weights = np.zeros(151_936, dtype=np.float16)
    weights[0] = 1
    result = us.identity_test([0] * 19_999 + [15078], weights)
    assert (result.pvalue, result.log_pvalue) == (0, -math.inf)
    assert result.findings[0].outcomes == (15078,)
    assert "15078" in str(result)


def test_shuffles_of_ten_items():
    rng = np.random.default_rng(6)
    fair = rng.permuted(np.tile(np.arange(10), (20_000, 1)), axis=1)
    cycles = np.empty_like(fair)
    np.put_along_axis(cycles, fair, np.roll(fair, 1, axis=1), axis=1)
    assert us.uniformity_test(list(map(tuple, fair.tolist())), math.factorial(10)).pvalue > 1e-3
    assert us.uniformity_test(list(map(tuple, cycles.tolist())), math.factorial(10)).pvalue < 1e-100


def test_the_worst_outcome_is_named_first():
    counts = {"0x0": 25, "0x1": 1634, "0x2": 215, "0x3": 126}
    result = us.identity_test(counts, {"0x0": 930, "0x1": 330, "0x2": 680, "0x3": 60})
    assert result.pvalue < 1e-100
    assert (result.findings[0].outcomes, result.findings[0].observed) == (("0x1",), 1634)
    assert result.findings[0].expected == pytest.approx(330)


def test_expected_counts_are_read_as_weights():
    result = us.identity_test(us.Counts([44, 74, 48, 24, 8, 2]), [43.94, 71.60, 52.20, 23.22, 7.16, 1.59])
    assert result.pvalue > 0.5


def test_an_empty_arm_is_named():
    result = us.uniformity_test({"A": 500, "B": 500}, ["A", "B", "C"])
    assert [finding.outcomes for finding in result.findings] == [("C",)]


def test_a_significant_gap_can_be_within_tolerance():
    tiny = us.uniformity_test({"A": 5_020_000, "B": 4_980_000}, ["A", "B"])
    assert 1e-37 < tiny.pvalue < 1e-35
    assert tiny.distance().verdict(0.01) == "within"
    assert us.uniformity_test({"A": 53_000, "B": 47_000}, ["A", "B"]).distance().verdict(0.01) == "beyond"


def test_a_new_category_is_no_certainty():
    a, b = {"a": 5, "b": 5}, {"a": 8, "b": 3, "c": 5}
    pvalues = {us.two_sample_test(*pair, statistic="pearson").pvalue for pair in [(a, b), (b, a)]}
    assert [round(pvalue, 3) for pvalue in pvalues] == [0.084]


def test_ten_rows_decide_nothing():
    rng = np.random.default_rng(12)
    result = us.two_sample_test(rng.integers(8, size=1000), rng.integers(8, size=10))
    assert result.distance().verdict(0.1) == "undecided"


def test_counts_passed_as_samples_are_refused():
    with pytest.raises(ValueError, match="Counts"):
        us.uniformity_test([16, 18, 16, 14, 12, 12], 6)
    with pytest.raises(ValueError, match="Counts"):
        us.two_sample_test([500, 500], [900, 100])


def test_die_rolls_point_to_the_right_support():
    with pytest.raises(ValueError, match=r"range\(1, 7\)"):
        us.uniformity_test([1, 2, 3, 4, 5, 6, 6, 2], 6)


def test_births_by_weekday():
    # US births of 2000 to 2014, Monday first: Social Security Administration, through FiveThirtyEight.
    births = [9_316_001, 10_274_874, 10_109_130, 10_045_436, 9_850_199, 6_704_495, 5_886_889]
    result = us.uniformity_test(us.Counts(births), 7)
    interval = result.distance()
    assert -math.inf < result.log_pvalue < -(10**5)
    assert 0.082 < interval.low < interval.high < 0.084


def test_weldons_dice():
    # Fives and sixes in throws of 12 dice, where the last class is 10 or more: Weldon (1894).
    throws = us.Counts([185, 1149, 3265, 5475, 6114, 5194, 3067, 1331, 403, 105, 18])
    reference = us.Distribution(stats.binom(12, 1 / 3)).clip(high=10)
    result = us.identity_test(throws, reference, statistic="pearson")
    assert result.statistic == pytest.approx(35.49, abs=0.005)
    assert 5e-5 < result.pvalue < 3e-4
