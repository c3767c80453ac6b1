"""The ways to give a table, and those that are refused."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import urnstat as us

TABLE = np.array([[20, 5, 9], [7, 18, 0], [11, 10, 30]])
X, Y = (
    np.repeat(each.ravel(), TABLE.ravel()) for each in np.meshgrid(list("abc"), list("uvw"), indexing="ij")
)
FRAME = pd.DataFrame({"x": X, "y": Y})
PAIRS = list(zip(X.tolist(), Y.tolist(), strict=True))


@pytest.mark.parametrize(
    "arguments",
    [
        (X, Y),
        (iter(X), list(Y)),
        (FRAME["x"], FRAME["y"].astype("category")),
        (pl.Series(X), pl.Series(Y)),
        (np.where(X == "a", np.nan, X == "b"), np.where(Y == "v", None, Y)),
        ((np.unique(X, return_inverse=True)[1] - 128).astype(np.int8), Y),
        (TABLE.tolist(),),
        (np.pad(TABLE, 1).astype(float),),
        (pd.crosstab(X, Y),),
        (pd.DataFrame(TABLE),),
        (FRAME.groupby(["x", "y"]).size(),),
        (us.count(FRAME, ["x", "y"]),),
        (PAIRS,),
        (FRAME.groupby("x")["y"],),
        (FRAME.groupby("x")["y"].apply(list),),
        ({name: Y[name == X] for name in "abc"} | {"empty": []},),
        ({"a": {"1": 20, "2": 5, None: 9}, "b": {1: 7, 2.0: 18}, "c": us.Counts({None: 30, 1: 11, 2: 10})},),
    ],
)
def test_every_form_gives_the_same_answer(arguments):
    result, plain = (us.independence_test(*given, statistic="g") for given in (arguments, [TABLE]))
    assert (result.samples, result.distinct) == (110, 3)
    assert (result.statistic, result.pvalue) == pytest.approx(
        (plain.statistic, plain.pvalue), rel=1e-9, abs=0
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([[3, -1], [2, 2]],), "row 0 and column 1 is -1"),
        (([[3, 1], [2.5, 2]],), "row 1 and column 0 is 2.5"),
        (([[3, None], [2, 2]],), "is missing"),
        ((np.ma.masked_equal(TABLE, 0),), "is missing"),
        ((FRAME.groupby(["x", "y"]).size().unstack(),), "row 'b' and column 'w' is missing"),
        ((pd.crosstab(X, Y, normalize=True),), "not shares"),
        ((pd.crosstab(X, Y, margins=True),), "its totals"),
        ((pd.crosstab(X, Y, margins=True).T.to_dict(),), "its totals, as 'All'"),
        ((np.vstack([TABLE, TABLE.sum(axis=0)]),), "last row of the table"),
        (([[3, 1, 4], [1, 3, 4], [4, 4, 8]],), "last row and the last column"),
        ((np.random.default_rng(0).integers(3, size=(200, 2)),), "could be rows"),
        ((np.random.default_rng(0).integers(3, size=(2, 200)),), "could be rows"),
        ((pd.DataFrame({"arm": [1, 2, 2], "clicks": [0, 1, 4]}),), "could be rows"),
        (({"a": [10, 20, 30], "b": [12, 18, 33], "c": [9, 9, 9]},), "could be counts or samples"),
        (({"x": X, "y": Y},), "two columns or two groups"),
        (([120, 80, 40], [100, 90, 60]), "counts of two groups"),
        ((pd.Series([10, 20, 30]), pd.Series([30, 20, 20])), "counts of two groups"),
        ((list("aaabbbccc"), list("uvw") * 3), "in another column"),
        (([[1, 2], [3]],), "differ in length"),
        ((X, Y[1:]), "110 and 109"),
        ((FRAME["x"], FRAME["y"][::-1]), "index"),
        ((X,), "Expected two columns"),
        (({"a": 3, "b": 4},), "pairs"),
        (([[0, 0], [0, 0]],), "empty"),
        (([], []), "empty"),
        (({},), "empty"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        us.independence_test(*arguments)


@pytest.mark.parametrize("statistic", ["auto", "probability"])
@pytest.mark.parametrize("table", [[[3, 4, 5]], [[3], [4], [5]], np.outer([10, 20, 30], [1, 2, 3])])
def test_a_table_with_nothing_to_show_has_a_p_value_of_one(table, statistic):
    result = us.independence_test(table, statistic=statistic)
    assert result.pvalue == pytest.approx(1)
    assert result.distance().low == 0
    assert not result.findings


def test_groups_of_a_whole_frame_need_a_column():
    with pytest.raises(TypeError, match="column of outcomes"):
        us.independence_test(FRAME.groupby("x"))
