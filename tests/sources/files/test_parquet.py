"""Parquet columns that DuckDB would round, cut or confuse."""

import datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import urnstat as us

DAY = datetime.datetime(2024, 3, 1)
CLOSE = [Decimal(f"123456789012345678.0{i}") for i in (1, 2)]


@pytest.fixture
def parts(tmp_path):
    """A folder with a file for each array, which holds it as `x` beside a plain column `k`."""

    def write(*arrays, **options):
        for i, array in enumerate(arrays):
            pq.write_table(pa.table({"x": array, "k": ["a"] * len(array)}), tmp_path / f"{i}.pq", **options)
        return tmp_path

    return write


@pytest.mark.parametrize("name", ["file_index", "FILE_INDEX", "filename", "file_row_number", "x0"])
def test_a_column_may_have_a_name_that_duckdb_uses(tmp_path, name):
    table = pa.table({name: [1, 1, 0], "g": ["a", "a", "b"]})
    pq.write_to_dataset(table, tmp_path, partition_cols=["g"])
    assert us.count(tmp_path, "g", count_column=False) == {"a": 2, "b": 1}
    assert us.count(tmp_path, name) == {1: 2, 0: 1}


@pytest.mark.parametrize("nested", [False, True])
def test_a_wide_decimal_is_refused_alone(parts, nested):
    wide = pa.decimal256(76, 38)
    array = pa.array([CLOSE, CLOSE], pa.list_(wide)) if nested else pa.array(CLOSE, wide)
    with pytest.raises(ValueError, match=r"'x' holds decimals of 76 digits.*as text, or as a narrower"):
        us.count(parts(array), "x")
    assert us.count(parts(array), "k") == {"a": 2}
    for remedy in (pa.string(), pa.decimal128(38, 2)):
        assert len(us.count(parts(pa.array(CLOSE, wide).cast(remedy)), "x")) == 2


@pytest.mark.parametrize(
    "values",
    [
        [[number, Decimal(1)] for number in CLOSE],
        [{"price": number, "n": 1} for number in CLOSE],
        [[DAY.date(), DAY.date()], [DAY.date(), datetime.date(1850, 1, 1)]],
    ],
)
def test_nested_values_keep_their_digits(parts, values):
    found = us.count(parts(pa.array(values * 20)), "x")
    assert len(found) == 2
    assert us.two_sample_test(found, us.count(pa.table({"x": values * 20}), "x")).pvalue == 1


def test_int96_times_keep_their_nanoseconds_and_their_years(parts, tmp_path):
    close = pa.array([10**18 + 1, 10**18 + 2], pa.timestamp("ns"))
    far = pa.array([datetime.datetime(9999, 12, 31), datetime.datetime(3000, 1, 1)])
    old = {"use_deprecated_int96_timestamps": True}
    assert list(us.count(parts(close, **old), "x")) == [f"2001-09-09 01:46:40.00000000{i}" for i in (1, 2)]
    assert list(us.count(parts(far, **old), "x")) == ["3000-01-01 00:00:00", "9999-12-31 00:00:00"]
    with pytest.raises(ValueError, match="INT96 times with nanoseconds, and also years"):
        us.count(parts(close, far, **old), "x")
    assert len(us.count(parts(close.cast(pa.string()), far.cast(pa.string())), "x")) == 4
    pq.write_table(pa.table({"close": close, "far": far}), both := tmp_path / "both.parquet", **old)
    assert list(us.compare_tables(both, both)) == ["close", "far"]


@pytest.mark.parametrize(
    ("first", "second", "outcomes"),
    [
        ([1, 2], [2.0, None], 3),
        (pa.array([1, -1], pa.int8()), pa.array([2**64 - 1, 1], pa.uint64()), 3),
        ([None, None], ["a", "b"], 3),
        ([[], []], [[1, 2], [2, 1]], 3),
        ([[1, 2], [3, 4]], [[1.25, 2.0], [3.0, 4.0]], 3),
        (pa.array([1, 2], pa.timestamp("us")), pa.array([1000, 1001], pa.timestamp("ns")), 3),
    ],
)
def test_parts_of_different_types_are_read_where_nothing_is_lost(parts, first, second, outcomes):
    assert len(us.count(parts(first, second), "x")) == outcomes


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ([2**62, 2**62 + 1], [0.5, 1.5]),
        (pa.array([2**24, 2**24 + 1], pa.int32()), pa.array([0.5, 1.5], pa.float32())),
        (CLOSE, [0.5, 1.5]),
        ([[2**62, 0], [2**62 + 1, 0]], [[0.5], [1.5]]),
        ([1, 2], ["1", "x"]),
        ([True, False], [1, 2]),
        (pa.array([1, 2], pa.duration("s")), pa.array([1, 2], pa.duration("ms"))),
        (pa.array([1, 2], pa.duration("s")), [1, 2]),
    ],
)
def test_a_column_whose_parts_would_merge_values_is_refused_alone(parts, first, second):
    with pytest.raises(ValueError, match=r"hold 'x' as .* and .*with one type"):
        us.count(parts(first, second), "x")
    assert us.count(parts(first, second), "k") == {"a": 4}


def test_a_list_view_is_read_beside_integers_and_durations(tmp_path):
    views = pa.array([[1, 2], [1, 2]], pa.list_view(pa.int64()))
    table = pa.table({"view": views, "whole": [5, 5], "span": pa.array([5, 5], pa.duration("s"))})
    pq.write_table(table, path := tmp_path / "a.parquet")
    found = [us.count(path, name) for name in table.column_names]
    assert found == [{(1, 2): 2}, {5: 2}, {datetime.timedelta(seconds=5): 2}]
