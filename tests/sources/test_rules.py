from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from urnstat import Counts, Distribution, count, identity_test, uniformity_test
from urnstat._sources import as_counts, as_reference, as_support, as_two_counts

HABIT = [16, 18, 16, 14, 12, 12]


@pytest.mark.parametrize("form", [list, tuple, np.array, pd.Series, pl.Series, pa.array, np.float64])
def test_counts_passed_as_samples(form):
    with pytest.raises(ValueError, match=r"Counts\(data\).*count\(data\)"):
        as_counts(form(HABIT), as_support(6))
    with pytest.raises(ValueError, match=r"Counts\(a\)"):
        as_two_counts(form([500, 500]), form([900, 100]))


def test_what_cannot_be_counts_is_let_through():
    die = as_support(6)
    for data in (count(HABIT), dict.fromkeys(range(6), 1), [True] * 6, list("abcdef"), iter(HABIT)):
        assert as_counts(data, die).total == 6
    assert as_counts(pd.Series(range(6), name="face").value_counts(), die).total == 6
    assert as_two_counts([1, 2], [1, 2, 3])[1].total == 3
    assert as_two_counts([1] * 100, [2] * 100)[1].total == 100


@pytest.mark.parametrize(
    "form", [lambda x: pd.Series(x, name="x"), pl.Series, pa.array, lambda x: pd.DataFrame({"x": x})]
)
@pytest.mark.parametrize("samples", [[0, 0, 0, 1, 1, 2], ["a", "b", "a"]])
def test_value_counts_are_counts(form, samples):
    assert as_counts(form(samples).value_counts()) == count(samples)


@pytest.mark.parametrize("form", [pd.Series, pl.Series])
def test_normalized_value_counts_are_refused(form):
    with pytest.raises(ValueError, match="normalize=True"):
        as_counts(form(["a", "a"]).value_counts(normalize=True))


def test_a_column_named_count_is_samples():
    table = pd.DataFrame({"count": [3, 3, 0, 5]})
    for column in (table["count"], table["count"][1:], table["count"].copy()):
        assert as_counts(column) == count(column.tolist())


def test_group_sizes_could_be_either():
    sizes = pd.DataFrame({"city": ["a", "b", "a"]}).groupby("city").size()
    with pytest.raises(ValueError, match=r"Counts\(series\)"):
        as_counts(sizes)


@pytest.mark.parametrize(
    ("data", "error", "message"),
    [
        ([], ValueError, "no samples"),
        ({"a": 0}, ValueError, "no samples"),
        (np.ones((3, 2)), ValueError, r"count\(data\)"),
        ([[1, 2], [2, 1]], ValueError, r"count\(data\)"),
        ("rolls.csv", TypeError, "Path"),
        (Distribution([1, 1]), TypeError, "identity_test"),
        (7, TypeError, "Cannot count"),
        (pd.DataFrame({"a": [1], "b": [2]}), ValueError, "which column.*'a', 'b'"),
    ],
)
def test_bad_data(data, error, message):
    with pytest.raises(error, match=message):
        as_counts(data)


def test_the_empty_side_is_named():
    with pytest.raises(ValueError, match="second sample"):
        as_two_counts(["a"], [])


@pytest.mark.parametrize(
    ("support", "error", "message"),
    [
        (0, ValueError, "positive"),
        (2.5, ValueError, "whole"),
        (range(3, 3), ValueError, "empty"),
        ([], ValueError, "empty"),
        (10**400, ValueError, "limit"),
        (["a", "b", "a"], ValueError, "'a' more than once"),
        ({"a": 1}, TypeError, "identity_test"),
        ("abc", TypeError, r"list\("),
    ],
)
def test_bad_supports(support, error, message):
    with pytest.raises(error, match=message):
        as_support(support)


def test_references():
    for uniform in (4, range(4), {0, 1, 2, 3}, [5, 5, 5, 5], np.full((1, 4), 0.25)):
        assert as_reference(uniform).pmf(3) == 0.25
    assert as_reference(["a", "b"]).pmf("a") == as_reference(np.array(["a", "b"])).pmf("a") == 0.5
    assert as_reference([9, 3, 3, 1]).pmf(0) == 9 / 16
    assert as_reference(pd.Series(["a", "a", "b", "a"]).value_counts(normalize=True)).pmf("a") == 0.75


@pytest.mark.parametrize("reference", [[1, 2, 3], np.arange(6), pd.Series([0.5, 0.5]), pl.Series([0.5, 0.5])])
def test_references_that_could_be_outcomes_or_weights(reference):
    with pytest.raises(ValueError, match=r"Distribution\.uniform\(reference\).*Distribution\(reference\)"):
        as_reference(reference)


def test_counts_are_no_reference():
    with pytest.raises(TypeError, match="two_sample_test"):
        as_reference(Counts([1, 2]))


def test_proportions_passed_as_samples():
    with pytest.raises(ValueError, match="proportions"):
        as_two_counts([0.2, 0.8], [0.9, 0.1])
    with pytest.raises(ValueError, match="proportions"):
        as_counts([0.2, 0.8], as_support(2))
    assert as_two_counts(count([0.2, 0.8]), [0.9, 0.1])[0].total == 2


def test_a_mapping_of_columns_is_not_counts():
    assert as_counts({"roll": [4, 4, 2]}) == {4: 2, 2: 1}
    with pytest.raises(TypeError, match="'roll' has a sequence"):
        Counts({"roll": [4, 4, 2]})


def test_a_file_name_is_not_counted_letter_by_letter():
    assert count("a.a") == {"a": 2, ".": 1}
    with pytest.raises(TypeError, match="Path"):
        count("rolls.csv")


def test_a_filtered_column_named_count_could_be_sorted_value_counts():
    table = pd.DataFrame({"count": [3, 3, 1, 5, 2, 2], "day": [1, 0, 1, 1, 0, 1]})
    for rows in (table[table["day"] == 1], table.sort_values("count")):
        with pytest.raises(ValueError, match=r"count\(series.to_numpy\(\)\)"):
            as_counts(rows["count"])
        assert count(rows, "count") == count(rows["count"].to_numpy()) == count(rows["count"].tolist())
    for sort in (True, False):
        assert as_counts(pd.Series([4, 1, 1, 9], name="x").value_counts(sort=sort).sort_index()) == {
            1: 2,
            4: 1,
            9: 1,
        }


def test_the_values_of_a_mapping_could_be_counts():
    with pytest.raises(ValueError, match=r"Counts\(a\)"):
        as_two_counts({"a": 500, "b": 500}.values(), {"a": 900, "b": 100}.values())


def test_counts_never_match_by_position():
    for others in (range(1, 4), ["a", "b", "c"], {10: 1, 20: 1, 30: 2}):
        for counts in (Counts([5, 0, 5]), Counts({0: 5, 2: 5})):
            with pytest.raises(ValueError, match=r"dict\(zip"):
                identity_test(counts, others)
    assert uniformity_test(Counts([0, 5, 5, 5]), range(1, 4)).pvalue == 1
    assert uniformity_test(Counts([5, 5, 5]), ["0", "1", "2"]).pvalue == 1
    for weights in ([0, 0.5, 0.5], {0: 0, 1: 0.5, 2: 0.5}):
        assert identity_test(Counts([5, 5, 5]), weights).pvalue == 0


def test_equal_counts_behave_alike():
    listed, mapped = Counts([0, 5, 5]), Counts({1: 5, 2: 5})
    assert uniformity_test(listed, range(1, 4)).pvalue == uniformity_test(mapped, range(1, 4)).pvalue


def test_a_list_of_outcomes_is_not_taken_for_weights():
    with pytest.raises(ValueError, match=r"Distribution\.uniform"):
        identity_test([10, 20, 50] * 9, [10, 20, 50])
    assert identity_test([10, 20, 50] * 9, Distribution([10, 20, 50])).pvalue == 0
    assert identity_test([1, 2, 2, 2], [1, 2, 5]).pvalue > 0


def test_a_scalar_array_is_a_number_of_outcomes():
    assert as_support(np.array(4)).pmf(3) == as_reference(np.array(4)).pmf(3) == 0.25


def test_a_categorical_of_torch_is_a_reference():
    torch = pytest.importorskip("torch")
    reference = as_reference(torch.distributions.Categorical(torch.tensor([0.25, 0.0, 0.75])))
    assert reference.pmf([0, 1, 2]).tolist() == [0.25, 0, 0.75]


@pytest.mark.parametrize("dtype", ["int64", "Int64", "int64[pyarrow]", "uint8"])
def test_value_counts_of_any_type_are_counts_in_a_frame_too(dtype):
    counts = pd.Series([5, 7, 7, 7], dtype=dtype, name="x").value_counts()
    assert as_counts(counts) == as_counts(counts.to_frame()) == {5: 1, 7: 3}
    assert count(pd.DataFrame({"count": [5, 7, 7, 7]}, dtype=dtype), "count") == {5: 1, 7: 3}


def test_a_mapping_made_into_a_series_could_be_either():
    with pytest.raises(ValueError, match=r"'a', 'b'.*Counts\(series\)"):
        as_two_counts(pd.Series({"a": 500, "b": 400}), pd.Series({"a": 900, "b": 100, "c": 5}))


def series_and_their_meanings():
    """Each Series, with whether it holds counts and whether it must be taken as it is."""
    rng = np.random.default_rng(0)
    for size in (12, 365):
        draws = rng.poisson(3, size) + (size == 12)
        days = pd.date_range("2024-01-01", periods=size)
        for index in (None, days, days.rename("day"), days.strftime("%Y-%m-%d").rename("day")):
            for name in ("count", "goals"):
                frame = pd.DataFrame({name: draws}, index=index)
                for series in (frame[name], pd.Series(draws, index=index, name=name)):
                    for part in (series, series[series > 0], series.sample(frac=0.9, random_state=0)):
                        yield part, False, name == "goals" and (index is None or index.name is None)
        for values in (rng.integers(size, size=50 * size), rng.integers(size, size=50 * size).astype(str)):
            frame = pd.DataFrame({"x": values, "group": rng.choice(["a", "b"], len(values))})
            named, unnamed = frame["x"].value_counts(), pd.Series(values).value_counts()
            table = pd.crosstab(frame["group"], frame["x"])
            for series in (named, named.sort_index(), frame["x"].value_counts(sort=False), named.to_frame()):
                yield series, True, True
            for series in (
                unnamed,
                unnamed.sort_index(),
                unnamed.reindex(np.unique(values)),
                named.rename("n"),
            ):
                yield series, True, False
            for series in (table.loc["a"], table.T["b"], table.sum(), table.loc["a"].astype(float)):
                yield series, True, False
            yield frame.groupby("x")["group"].count(), True, False
            yield frame.groupby("x").size().to_frame("n"), True, False
            yield pd.Series(unnamed.to_dict()), True, False
    for size in (6, 1000):
        draws = pd.Series(rng.poisson(30, size), name="count")
        for series in (draws, draws.to_frame()["count"]):
            yield series.sort_values(ascending=False), False, False
            yield series.nlargest(5), False, False
        days = pd.date_range("2024-01-01", periods=size, name="day")
        shops = pd.Index([f"shop {i}" for i in range(size)])
        keys = [days.strftime("%d.%m.%Y"), days.to_period(), pd.Index(days.date, name="day"), shops]
        for index in (
            *keys,
            pd.RangeIndex(size, name="id"),
            pd.MultiIndex.from_arrays([shops.rename("shop"), days]),
        ):
            yield draws.set_axis(index), False, False
        yield pd.DataFrame({"shop": shops, "count": draws, "x": draws}).set_index("shop")["count"], True, True
        yield pd.Series(days.repeat(draws)).value_counts(), True, True
        yield pd.Series(shops.repeat(draws)).value_counts(), True, True
    for values in (
        [0, 0, 0, 1, 1, 2],
        [2, 2, 2, 1, 1, 0],
        [0, 1, 1, 2, 2, 2],
        [7],
        [True, False],
        [0.5, None],
        ["a", None],
    ):
        for dtype in (None, "category", object):
            column = pd.Series(values, name="x", dtype=dtype)
            for series in (
                column.value_counts(dropna=False),
                column.value_counts(sort=False),
                column.to_frame().value_counts(),
            ):
                yield series, True, True
                yield series.sort_index(), True, True


def test_a_copy_of_a_series_is_read_as_the_series_is():
    def outcome(series):
        try:
            return as_counts(series)
        except ValueError as error:
            return str(error)

    for series, _, _ in series_and_their_meanings():
        if series.ndim == 1 and series.name == "count":
            in_a_block = pd.DataFrame({"count": series, "other": series}).copy()["count"]
            assert outcome(series) == outcome(series.copy()) == outcome(in_a_block)


def test_a_series_gets_its_true_reading_or_a_refusal_that_shows_both():
    for series, holds_counts, as_it_is in series_and_their_meanings():
        try:
            read = as_counts(series).total
        except ValueError as error:
            read = str(error)
        if isinstance(read, str) and not as_it_is:
            assert "Counts(series)" in read
            assert "count(series.to_numpy())" in read
        else:
            assert read == (series.to_numpy().sum() if holds_counts else len(series)), series


@pytest.mark.parametrize("form", [dict, pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize("name", ["count", "N", "visits"])
def test_a_table_of_counts_is_not_read_as_one_sample_a_row(form, name):
    table = form({"city": ["Oslo", "Lima"], name: [5000, 10]})
    with pytest.raises(ValueError, match=f"count_column='{name}'.*count_column=False"):
        count(table, "city")
    with pytest.raises(ValueError, match="count_column=False"):
        count(form({"face": [1, 2, 3], name: [50, 10, 20]}), "face")
    assert count(table, "city", count_column=name).total == 5010
    assert count(table, "city", count_column=False).total == 2
    assert count(form({"city": ["Oslo", "Lima"], name: ["S", "L"]}), "city").total == 2


def test_a_margin_is_no_outcome():
    table = pd.crosstab(pd.Series(list("aabb")), pd.Series(list("xyxx")), margins=True)
    for read in (Counts, Distribution):
        with pytest.raises(ValueError, match="their total, as 'All'"):
            read(table["x"])
    assert Counts(pd.Series({"none": 1, "some": 2, "all": 4})).total == 7


def test_outcomes_with_their_counts_are_not_pairs():
    first, second = Counter(a=500, b=400), Counter(a=900, b=100, c=5)
    for form in (Counter.most_common, Counter.items):
        with pytest.raises(ValueError, match=r"dict\(data\).*count\(data\)"):
            as_two_counts(form(first), form(second))
        with pytest.raises(ValueError, match=r"dict\(data\)"):
            uniformity_test(form(second), 3)
    assert as_two_counts([("a", 1), ("a", 2)], [("a", 1), ("b", 2)])[0].total == 2


def test_every_form_of_polars_value_counts():
    frame = pl.DataFrame({"x": list("aaba")})
    records = frame.select(pl.col("x").value_counts())
    assert as_counts(records) == as_counts(records["x"]) == {"a": 3, "b": 1}
    assert as_reference(frame["x"].value_counts(normalize=True)).pmf("a") == 0.75


def test_a_column_of_records():
    frame = pd.DataFrame({"x": list("aab"), "y": np.float16([0.5, 0.5, 2])})
    for table in (frame.to_dict("records"), frame.to_records(), pa.table(frame).to_reader()):
        assert count(table, "x") == {"a": 2, "b": 1}
    assert count(frame.to_dict("records"), ["x", "y"]) == {("a", 0.5): 2, ("b", 2): 1}
    assert count(frame["y"]) == count(frame, "y") == {0.5: 2, 2: 1}
    with pytest.raises(ValueError, match="reset_index"):
        count(frame.set_index("x"), "x")
    with pytest.raises(TypeError, match="groupby"):
        count(frame.groupby("x")["y"])


def test_group_sizes_from_dask_could_be_either():
    frame = pytest.importorskip("dask.dataframe").from_dict({"x": [1, 1, 2, 2, 2]}, npartitions=2)
    with pytest.raises(ValueError, match=r"Counts\(series\)"):
        as_counts(frame.groupby("x").size())
    assert as_counts(frame["x"]) == Counts(frame.groupby("x").size()) == {1: 2, 2: 3}
