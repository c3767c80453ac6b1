"""`two_sample_test(..., paired=True)`."""

import math
import pickle
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import urnstat as us
from urnstat._hypothesis_tests.homogeneity.signed_ranks import SignedRanks


def paired(pairs):
    """From the count of each pair."""
    a, b = zip(*(pair for pair, count in pairs.items() for _ in range(count)), strict=True)
    return us.two_sample_test(a, b, paired=True)


def test_two_outcomes_get_mcnemar_s_exact_test():
    result = pickle.loads(pickle.dumps(paired({(1, 0): 10, (0, 1): 28, (0, 0): 150, (1, 1): 50})))
    assert result.pvalue == pytest.approx(stats.binomtest(10, 38).pvalue)
    assert "swapping the items of a pair changes nothing" in str(result)
    assert (
        0 < result.effect(1).difference.low < result.effect(1).difference.estimate == pytest.approx(18 / 238)
    )
    assert result.to_frame().pvalue.tolist() == pytest.approx([result.pvalue] * 2)
    assert result.to_dict()["distance"] is None
    with pytest.raises(ValueError, match="paired test gives no distance"):
        result.distance()


@pytest.mark.parametrize(
    "pairs",
    [
        [("a", "b")] * 5 + [("b", "c")] * 4,
        [(1, 2), (1, 2), (1, 3), (2, 5), (2, 3), (None, 4), (3, 4), (0, 9)],
        list(np.random.default_rng(0).normal(size=(8, 2))),
    ],
)
def test_the_level_holds_over_every_way_to_swap(pairs):
    orders = product(*([(x, y), (y, x)] for x, y in pairs))
    pvalues = np.sort([us.two_sample_test(*zip(*order, strict=True), paired=True).pvalue for order in orders])
    assert (np.arange(1, len(pvalues) + 1) / len(pvalues) <= pvalues).all()
    assert pvalues[0] < 0.2


def test_the_p_value_goes_as_deep_as_the_evidence():
    many = {(f"w{i}", f"w{(i + step) % 200}"): 2 for i in range(200) for step in (1, -1)}
    result = paired(many | {("x", "x"): 20_000} | {("x", f"w{i}"): 1 for i in range(200)})
    assert 0 < result.log_pvalue + 199 * math.log(2) < 8
    assert result.findings[0].outcomes == ("x",)
    assert paired({("a", "b"): 99, ("b", "c"): 99, ("c", "a"): 99}).pvalue < 1e-70
    values = np.arange(5000.0)
    assert us.two_sample_test(values, values + 0.25, paired=True).log_pvalue < -4990 * math.log(2)


def test_a_group_of_outcomes_is_found():
    before = np.random.default_rng(1).integers(10**6, size=400)
    after = before // 2 * 2 + np.random.default_rng(2).integers(-999, 1000, size=400) * 2
    result = us.two_sample_test(before, after, paired=True)
    assert result.pvalue < 1e-40
    assert result.findings[0].description in ("odd values", "even values")


def test_wilcoxon_s_tail_is_scipy_s():
    changes = np.random.default_rng(3).normal(0.5, size=25)
    ranks = SignedRanks(np.abs(changes), (changes > 0).astype(int), (changes < 0).astype(int))
    assert ranks.wilcoxon_test().high == pytest.approx(stats.wilcoxon(changes, method="exact").pvalue)


@pytest.mark.parametrize("noise", [stats.uniform(-1.7, 3.4), stats.cauchy(0, 0.6)])
def test_a_shift_is_seen_about_as_often_as_by_the_better_rank_test(noise):
    rng = np.random.default_rng(4)
    before, changes = 10 * rng.normal(size=(60, 50)), 0.35 + noise.rvs((60, 50), random_state=rng)
    ours = [us.two_sample_test(a, a + d, paired=True).pvalue for a, d in zip(before, changes, strict=True)]
    signs = [stats.binomtest(rose, 50).pvalue for rose in (changes > 0).sum(axis=1)]
    power = np.mean(np.array([ours, signs, stats.wilcoxon(changes, axis=1).pvalue]) <= 0.05, axis=1)
    assert power[0] >= power.max() - 0.1


def test_ordered_categories_keep_their_order_and_swapping_the_samples_changes_nothing():
    scale, rng = ["poor", "fair", "good", "great"], np.random.default_rng(5)
    before = rng.integers(4, size=150)
    after = np.clip(before + rng.choice([-1, 0, 1], 150, p=[0.25, 0.35, 0.4]), 0, 3)
    a, b = (pd.Series(pd.Categorical.from_codes(codes, scale, ordered=True)) for codes in (before, after))
    result = us.two_sample_test(a, b, paired=True)
    assert f"the higher in {(after > before).sum()} of the pairs" in str(result)
    assert result.pvalue == us.two_sample_test(b, a, paired=True).pvalue


def test_pairs_that_never_differ_are_no_evidence():
    assert us.two_sample_test([1, 2, 3], [1, 2, 3], paired=True).pvalue == 1
    assert paired({("a", "a"): 9}).effect("b").difference.high < 0.4


@pytest.mark.parametrize(
    ("a", "b", "options", "message"),
    [
        ({"a": 3}, {"a": 3}, {}, "which items are pairs"),
        ([1, 2], [1], {}, "2 and 1 items"),
        (pd.Series([1, 2]), pd.Series([1, None]).dropna(), {}, "2 and 1 items"),
        ([], [], {}, "0 and 0 items"),
        (np.eye(3), np.eye(3), {}, "one column of each"),
        ([1, 2], [2, 1], {"anytime": True}, "Leave out"),
    ],
)
def test_what_is_not_pairs_is_refused(a, b, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        us.two_sample_test(a, b, paired=True, **options)


def test_series_must_share_their_index():
    a = pd.Series(list("xxxxxxyy"))
    b = pd.Series(list("yyyyyyyy"))[::-1]
    with pytest.raises(ValueError, match=r"b.loc\[a.index\]"):
        us.two_sample_test(a, b, paired=True)
    for pair in ((a, b.loc[a.index]), (a.to_numpy(), b)):
        assert us.two_sample_test(*pair, paired=True).pvalue == pytest.approx(2 / 2**6)
