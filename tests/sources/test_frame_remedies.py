"""The calls that the refusal of a frame suggests, run as they are printed."""

import re

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from urnstat import Counts, count, independence_test, two_sample_test

FRAMES = pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
ARMS = {"arm": ["A", "B"]}


def suggested(call, pattern, **names):
    with pytest.raises(ValueError, match=pattern) as error:
        call()
    code = re.search(pattern, str(error.value))[1]
    return eval(code, {"count": count, "Counts": Counts, "independence_test": independence_test, **names})


@FRAMES
@pytest.mark.parametrize(
    "columns",
    [
        {"users": [1000, 1000], "conversions": [600, 660]},
        ARMS | {"users": [1000, 1000], "conversions": [600, 660]},
        {"day": [1, 2], "users": [1000, 1000], "conversions": [600, 660]},
        ARMS | {"sum": [600, 660], "count": [1000, 1000]},
    ],
)
def test_a_column_that_includes_another_is_never_sent_to_an_array(make, columns):
    result = suggested(lambda: independence_test(make(columns)), r"subtract them: (.*)\. If no")
    assert result.samples == 2000
    assert result.pvalue == pytest.approx(independence_test([[600, 400], [660, 340]]).pvalue)


@FRAMES
def test_a_first_column_of_labels_is_kept(make):
    frame = make({"city": ["Oslo", "Lima", "Pune"], "tea": [90, 10, 50], "milk": [10, 90, 50]})
    table = suggested(lambda: independence_test(frame), r"rows of counts, pass (.*)\.$", frame=frame)
    result = independence_test(table)
    assert result.samples == 300
    assert re.search("Oslo|Lima", result.findings[0].description)


@FRAMES
@pytest.mark.parametrize("outcomes", [list("uvuv"), [0, 1, 0, 1]])
def test_counts_of_pairs_get_their_own_names(make, outcomes):
    frame = make({"g": list("aabb"), "o": outcomes, "n": [30, 10, 5, 25]})
    pairs = suggested(lambda: independence_test(frame), r"one pair, pass (.*)\.$", frame=frame)
    assert independence_test(pairs).samples == 70


@pytest.mark.parametrize("keys", [["city"], ["city", "day"]])
def test_group_sizes_in_a_frame(keys):
    rows = pd.DataFrame({"city": ["Oslo"] * 5 + ["Lima"] * 3, "day": [1, 2] * 4})
    sizes = rows.groupby(keys, as_index=False).size()
    counts = suggested(lambda: two_sample_test(sizes, sizes), r"holds counts, pass (.*)\.$", table=sizes)
    assert counts == count(rows, keys if len(keys) > 1 else "city")


def test_a_test_has_no_column_argument_so_the_remedy_names_count(tmp_path):
    frame = pd.DataFrame({"city": ["Oslo", "Oslo"], "day": [1, 2]})
    frame.to_csv(path := tmp_path / "rows.csv", index=False)
    for table in (frame, path):
        with pytest.raises(ValueError, match=r"count\(\w+, column=\.\.\.\)"):
            two_sample_test(table, ["Oslo"])
        assert two_sample_test(count(table, column="city"), ["Oslo"]).samples == 3


def test_unstacked_sizes_need_their_zeros():
    table = pd.DataFrame({"g": list("aab"), "o": list("uvu")}).groupby(["g", "o"]).size().unstack()
    with pytest.raises(ValueError, match=r"fillna\(0\)"):
        independence_test(table)
    assert independence_test(table.fillna(0)).samples == 3
