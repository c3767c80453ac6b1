"""An ordered categorical keeps its order in every test, in findings and in pictures."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import urnstat as us

SCALE = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
BEFORE, AFTER = (np.repeat(np.arange(5), row) for row in ([200] * 5, [140, 140, 140, 290, 290]))
TOP = "'Agree' or higher", "'Neutral' or lower"


def in_pandas(codes, scale=SCALE):
    return pd.Series(pd.Categorical.from_codes(codes, scale, ordered=True))


def in_polars(codes):
    return pl.Series([SCALE[code] for code in codes], dtype=pl.Enum(SCALE))


def in_arrow(codes):
    return pa.DictionaryArray.from_arrays(pa.array(codes), SCALE, ordered=True)


COLUMNS = [in_pandas, in_polars, in_arrow, lambda codes: in_pandas(codes).array]
FRAMES = [
    (in_pandas, pd.DataFrame),
    (in_polars, pl.DataFrame),
    (in_polars, pl.LazyFrame),
    (in_arrow, pa.table),
    (in_pandas, dict),
]


def ticks(result):
    figure = pytest.importorskip("matplotlib.figure").Figure()
    result.plot(figure.add_subplot())
    names = [
        text.get_text().replace("\n", " ") for text in figure.findobj(lambda own: hasattr(own, "get_text"))
    ]
    return list(dict.fromkeys(name for name in names if name in SCALE))


@pytest.mark.parametrize("anytime", [False, True])
@pytest.mark.parametrize(
    "column", [*COLUMNS, lambda codes: in_pandas(codes).value_counts(), lambda c: in_polars(c).value_counts()]
)
def test_one_and_two_samples(column, anytime):
    for result in (
        us.uniformity_test(column(AFTER), SCALE, anytime=anytime),
        us.two_sample_test(column(BEFORE), column(AFTER), anytime=anytime),
        us.two_sample_test(dict.fromkeys(SCALE, 200), column(AFTER), anytime=anytime),
    ):
        assert pickle.loads(pickle.dumps(result)).findings[0].description in TOP


def test_the_order_gives_the_p_value_of_numbers():
    codes, weights = np.repeat(np.arange(5), [3, 9, 9, 16, 13]), [1, 2, 3, 2, 1]
    named = us.identity_test(in_pandas(codes), dict(zip(SCALE, weights, strict=True)))
    numbered = us.identity_test(codes + 0.5, dict(zip(np.arange(5) + 0.5, weights, strict=True)))
    assert named.pvalue == pytest.approx(numbered.pvalue)
    assert ticks(named) == SCALE


def test_missing_values_stay_last():
    result = us.two_sample_test(in_pandas(np.append(BEFORE, [-1] * 9)), in_pandas(np.append(AFTER, [-1] * 9)))
    assert result.findings[0].description in TOP
    assert ticks(result) == SCALE


@pytest.mark.parametrize(("column", "frame"), FRAMES)
def test_tables(column, frame):
    a, b = (frame({"answer": column(codes), "site": np.arange(1000) % 2}) for codes in (BEFORE, AFTER))
    assert us.compare_tables(a, b)["answer"].findings[0].description in TOP
    by_site = us.compare_tables(a, b, columns=["answer"], by="site")
    assert by_site[0].findings[0].description in TOP
    assert by_site.together["answer"].findings[0].description in TOP


def test_groups():
    codes, arms = np.concatenate([BEFORE, BEFORE, AFTER]), np.repeat(["a", "b", "c"], 1000)
    frame = pd.DataFrame({"arm": arms, "answer": in_pandas(codes)})
    givens = [(arms, column(codes)) for column in COLUMNS] + [
        (frame.groupby("arm")["answer"],),
        (us.count(frame, ["arm", "answer"]),),
        (pd.crosstab(frame["arm"], frame["answer"]),),
        ({"a": in_polars(BEFORE), "b": in_polars(BEFORE), "c": us.count(in_arrow(AFTER))},),
    ]
    for given in givens:
        result = us.independence_test(*given)
        assert result.findings[0].description in [f"{top} in group 'c'" for top in TOP]
    assert ticks(result) == SCALE


def test_orders_that_disagree_or_lack_a_label_are_not_used():
    plain = us.two_sample_test(*(np.array(SCALE)[codes] for codes in (BEFORE, AFTER)))
    assert us.two_sample_test(in_pandas(BEFORE), in_pandas(4 - AFTER, SCALE[::-1])).pvalue == plain.pvalue
    other = dict.fromkeys([*SCALE, "No answer"], 200)
    assert us.two_sample_test(other, in_pandas(AFTER)).findings[0].description == "outcome 'No answer'"
