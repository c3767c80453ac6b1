"""Effects and cells, as users ask for them, and summaries that agree with their headlines."""

import json
import math
import pickle
import re

import numpy as np
import pytest
from scipy import stats

import urnstat as us

ARMS = {"A": {"yes": 50, "no": 950}, "B": {"yes": 55, "no": 945}, "C": {"yes": 90, "no": 910}}


def arms(x, m, y, n, **options):
    return us.two_sample_test({"yes": x, "no": m - x}, {"yes": y, "no": n - y}, **options)


def test_the_effect_is_of_the_second_sample_against_the_first():
    effect = pickle.loads(pickle.dumps(arms(394, 3937, 472, 3937))).effect("yes")
    assert effect.ratio == pytest.approx((472 / 394, 1.054, 1.363), abs=6e-4)
    assert json.loads(json.dumps(effect.to_dict()))["difference"]["low"] == pytest.approx(0.0057, abs=5e-5)
    assert "the ratio 1.2 (1.05 to 1.37)" in str(effect)


@pytest.mark.parametrize("anytime", [False, True])
def test_an_outcome_that_has_not_come_yet_has_an_effect(anytime):
    effect = arms(0, 50, 0, 50, anytime=anytime).effect("yes")
    assert math.isnan(effect.ratio.estimate)
    assert effect.ratio[1:] == (0, math.inf)
    assert effect.difference.low == pytest.approx(-effect.difference.high)
    unseen = us.identity_test({"a": 500, "b": 500}, {"a": 4, "b": 4, "c": 2}, anytime=anytime).effect("c")
    assert unseen.ratio.low == 0 < unseen.ratio.high < 0.1


def test_outcomes_match_by_value():
    result = us.two_sample_test({1: 5, 0: 9, None: 3}, {1: 8, 0: 2})
    assert result.effect("1") == result.effect(True) == result.effect(1.0)
    assert result.effect(math.nan).shares == (3 / 17, 0)
    assert us.identity_test({2: 9, 5: 1}, stats.poisson(3)).effect("2").shares == pytest.approx(
        (4.5 / math.e**3, 0.9)
    )
    assert us.uniformity_test(list("aabc"), 5).effect("a").ratio.estimate == pytest.approx(2.5)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: arms(5, 9, 7, 9).effect("yse"), "'yse' is not among.*'no', 'yes'"),
        (lambda: arms(5, 9, 7, 9).effects("yes", "A"), r"Use effect\(outcome\)"),
        (lambda: us.independence_test(ARMS).effect("yes"), r"effects\(outcome, control\)"),
        (lambda: us.independence_test(ARMS).effects("yes", "D"), "'D' is not among the groups"),
        (lambda: us.identity_test([0.1, 0.7], stats.norm()).effect(0.1), "no effects or cells"),
        (lambda: us.family_test({0: 5, 1: 9}, "poisson").to_frame(), "no effects or cells"),
    ],
)
def test_what_has_no_meaning_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_question_about_each_measurement_has_an_effect():
    a, b = np.arange(1.0, 126), np.arange(76.0, 201)
    assert us.two_sample_test(a > 100, b > 100).effect(True).ratio.estimate == pytest.approx(4)


def test_arms_cost_what_bonferroni_does():
    effects = us.independence_test(ARMS).effects("yes", "B")
    assert list(effects) == ["A", "C"]
    assert effects["C"].ratio == arms(55, 1000, 90, 1000).effect("yes", 0.975).ratio
    assert effects["C"].confidence_level == 0.95


@pytest.mark.parametrize(("m", "n", "anytime"), [(100, 100, False), (30, 400, False), (300, 300, True)])
def test_no_summary_contradicts_its_headline(m, n, anytime):
    for y in range(1, n // 3, n // 100):
        result = arms(m // 10, m, y, n, anytime=anytime)
        text = str(result)
        low, high = re.search(r"the ratio \S+ \((.*?) to (.*?)\)", text).groups()
        includes = low[0] != "a" and high[0] != "b" and float(low) <= 1 <= float(high)
        assert "Outcome 'yes'" in text
        assert includes or result.pvalue <= 0.05
        assert ("yet the test rejects" in text) == (includes and result.pvalue <= 0.05)


def holm(pvalues):
    order = np.argsort(pvalues)
    steps = np.maximum.accumulate(np.sort(pvalues) * np.arange(len(pvalues), 0, -1))
    return np.minimum(steps, 1)[np.argsort(order)]


def test_each_cell_has_its_exact_test_with_holm_s_adjustment():
    table = np.array([[50, 20, 3], [20, 25, 9], [30, 22, 30]])
    result = us.independence_test(table)
    frame, rows, columns = result.to_frame(), table.sum(axis=1)[:, None], table.sum(axis=0)
    law = stats.hypergeom(table.sum(), rows, columns)
    exact = holm(2 * np.minimum(law.cdf(table), law.sf(table - 1)).ravel())
    assert frame.pvalue.to_numpy() == pytest.approx(np.maximum(exact, result.pvalue), rel=0.01)
    assert frame.expected.to_numpy() == pytest.approx(law.mean().ravel())
    assert frame.iloc[2, :3].tolist() == [0, 2, 3]


@pytest.mark.parametrize("anytime", [False, True])
def test_a_frame_has_every_outcome(anytime):
    one = us.identity_test({"a": 90, "c": 10, "z": 1}, {"a": 1, "b": 1, "c": 1}, anytime=anytime).to_frame()
    assert one.set_index("outcome").observed.to_dict() == {"a": 90, "b": 0, "c": 10, "z": 1}
    assert one.pvalue.iloc[-1] == 0 < one.pvalue.iloc[1] < 1e-9
    two = us.two_sample_test({1: 90, 2: 50, None: 10}, {1: 30, 2: 50, None: 70}, anytime=anytime).to_frame()
    assert list(map(repr, two.outcome)) == ["1", "2", "None"]
    assert (two.pvalue < 1e-6).tolist() == [True, False, True]
    result = arms(10, 1000, 50, 1000, anytime=anytime)
    assert result.to_frame().pvalue.tolist() == pytest.approx([result.pvalue] * 2)


def test_an_outcome_in_a_merged_tail_has_an_effect_by_the_remedy():
    data, law = np.array([0, 1, 2, 30]), stats.poisson(1)
    with pytest.raises(ValueError, match="by whether it is this outcome"):
        us.identity_test(data, law).effect(30)
    effect = us.identity_test(data == 30, {True: law.pmf(30), False: 1 - law.pmf(30)}).effect(True)
    assert effect.ratio.estimate == pytest.approx(0.25 / law.pmf(30))
