"""One contract for every frame library, with a real Spark session and a real Dask cluster."""

import datetime
import os
import shutil
import subprocess
import sys
import uuid
from collections import Counter
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from urnstat import Baseline, compare_tables, count

DAY = datetime.date(2024, 2, 29)
COLUMNS = {
    "text": ["007", "7", None, "NA", "7", ""],
    "whole": [2**53 + 1, 2**53, None, 3, 3, 3],
    "real": [0.5, float("nan"), None, 2.0, -0.0, 0.0],
    "flag": [True, False, True, None, True, True],
    "day": [DAY, DAY, None, DAY, DAY, DAY],
    'a.b "c" $d': list("xyxyxx"),
    "^.*$": list("ppppqq"),
    "n": [1, 2, 3, 0, 2**31, 2**31],
    "offset": [1, 2, 3, 4, -5, 6],
}


@pytest.fixture(scope="module")
def spark():
    sql = pytest.importorskip("pyspark.sql")
    if not (shutil.which("java") or os.environ.get("JAVA_HOME")):
        pytest.skip("Spark needs Java 17 or later, and none was found.")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        settings = {"spark.ui.enabled": "false", "spark.sql.shuffle.partitions": "2"}
        session = sql.SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    yield session
    session.stop()


@pytest.fixture(scope="module")
def cluster():
    distributed = pytest.importorskip("dask.distributed")
    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**settings) as local, distributed.Client(local) as client:
        yield client


@pytest.fixture(scope="module", params=["pandas", "polars", "lazy", "arrow", "duckdb", "dask", "spark"])
def frame(request):
    table = pa.table(COLUMNS)
    table = pa.concat_tables([table.slice(0, 3), table.slice(3)])
    pandas = table.to_pandas(types_mapper={pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}.get)
    if request.param == "spark":
        return request.getfixturevalue("spark").createDataFrame(table)
    if request.param == "dask":
        request.getfixturevalue("cluster")
        dated = pandas.astype({"day": pd.ArrowDtype(pa.date32())})
        return pytest.importorskip("dask.dataframe").from_pandas(dated, npartitions=2)
    polars = pl.DataFrame(COLUMNS)
    frames = {"pandas": pandas, "polars": polars, "lazy": polars.lazy(), "arrow": table}
    return frames.get(request.param) if request.param in frames else duckdb.from_arrow(table)


@pytest.mark.parametrize("column", list(COLUMNS)[:7])
def test_every_engine_gives_the_same_counts(frame, column):
    assert count(frame, column) == Counter(x if x == x else None for x in COLUMNS[column])


def test_rows_that_carry_counts(frame):
    assert count(frame, "text", count_column="n") == {"007": 1, "7": 2**31 + 2, None: 3, "": 2**31}


def test_several_columns_make_tuples(frame):
    assert count(frame, ["text", "flag"]) == Counter(zip(COLUMNS["text"], COLUMNS["flag"], strict=True))


@pytest.mark.parametrize(("amounts", "message"), [("offset", "holds -5"), ("real", "3 entries")])
def test_a_bad_count_cannot_hide_in_a_sum(frame, amounts, message):
    with pytest.raises(ValueError, match=message):
        count(frame, "flag", count_column=amounts)


def test_wrong_columns_are_named(frame):
    with pytest.raises(ValueError, match="no column 'town'.*'text'"):
        count(frame, "town")
    with pytest.raises(TypeError, match="'text' must hold counts"):
        count(frame, "flag", count_column="text")


def test_a_column_in_the_index_is_named():
    frame = pd.DataFrame({"city": ["Oslo", "Oslo"], "x": [0.5, 1.5]}).set_index("city")
    with pytest.raises(ValueError, match="reset_index"):
        count(frame, "city")
    assert count(frame.reset_index(), "city") == {"Oslo": 2}


def test_a_frame_against_plain_columns(frame):
    assert compare_tables(frame, COLUMNS, ["text", "real"]).pvalue == 1


def test_spark_returns_only_counts(spark):
    rows = spark.range(2_000_000, numPartitions=4).selectExpr("id % 4 AS face")
    assert count(rows) == count(rows.groupBy("face").count()) == dict.fromkeys(range(4), 500_000)


def test_spark_cuts_measurements_and_picks_units(spark):
    def week(start, shift):
        columns = ["id", "id div 3 AS user", "concat('A-', id) AS code", f"randn({start}) + {shift} AS x"]
        return spark.range(start, start + 30_000, numPartitions=2).selectExpr(*columns)

    drift = compare_tables(week(0, 0), week(30_000, 0.2), ["x"])
    assert (drift.kinds, drift.verdict(0.02)) == ({"x": "measurement"}, "beyond")
    assert compare_tables(week(0, 0).select("code"), week(30_000, 0).select("code")).pvalue == 1
    rows = week(0, 0).select("id", "user")
    assert count(rows, "id", unit="user") == count(rows.toArrow(), "id", unit="user")


def test_dask_counts_on_its_workers(cluster):
    import dask.dataframe as dd
    from dask.distributed import get_task_stream

    rows = dd.from_pandas(pd.DataFrame({"face": [1, 2, 2] * 1000}), npartitions=8)
    with get_task_stream(cluster) as tasks:
        assert count(rows["face"]) == count(rows["face"].value_counts()) == {1: 1000, 2: 2000}
    assert len(tasks.data) >= 8


@pytest.mark.parametrize(
    "series",
    [
        pd.Series(["a", None, "a"], dtype=pd.CategoricalDtype(["unused", "a"])),
        pd.Series(["a", None, "a"], dtype="string", name=0),
        pd.Index(["a", None, "a"]),
        pd.Categorical(["a", None, "a"]),
        pl.Series(["a", None, "a"], dtype=pl.Enum(["unused", "a"])),
        pa.array(["a", None, "a"]),
        pa.chunked_array([pa.array(["a"]).dictionary_encode(), pa.array([None, "a"]).dictionary_encode()]),
    ],
)
def test_series(series):
    assert count(series) == {"a": 2, None: 1}


def test_lists_in_a_column_are_tuples():
    rows = {"hand": [[1, 2], [2, 1], [1, 2]]}
    for table in (pl.DataFrame(rows), pd.DataFrame(rows), rows):
        assert count(table, "hand") == {(1, 2): 2, (2, 1): 1}


def test_timestamps_and_numbered_columns():
    moment = datetime.datetime(2024, 1, 1, 9, tzinfo=datetime.UTC)
    assert count(pd.DataFrame([[1, moment], [2, moment], [3, None]]), 1) == {moment: 2, None: 1}
    assert count(pl.Series([moment, moment])) == {moment: 2}


def test_integers_wider_than_numpy_has():
    assert count(pl.Series([2**100, 2**100], dtype=pl.Int128)) == {2**100: 2}


def test_the_sizes_of_polars_groups_are_counts():
    rows = pl.DataFrame({"city": ["Oslo", "Oslo", None, None, None, "Lima"], "day": [1, 1, 1, 2, 2, 2]})
    for frame in (rows, rows.lazy()):
        assert (
            count(frame.group_by("city").len()) == count(rows["city"].value_counts()) == count(rows, "city")
        )
        assert count(frame.group_by("city", "day").len()) == count(rows, ["city", "day"])


@pytest.mark.parametrize(
    ("cell", "label"),
    [
        (f"'{2**128 - 1}'::UHUGEINT", 2**128 - 1),
        (f"'{-(2**100) - 1}'::HUGEINT", -(2**100) - 1),
        ("INTERVAL 90 MINUTE", datetime.timedelta(minutes=90)),
        ("1.00000000000000000001::DECIMAL(38, 20)", Decimal("1.00000000000000000001")),
        ("TIMESTAMPTZ '2024-01-01 10:00+01'", datetime.datetime(2024, 1, 1, 9, tzinfo=datetime.UTC)),
        ("TIMESTAMP_NS '2024-01-01 00:00:00.000000001'", pd.Timestamp("2024-01-01 00:00:00.000000001")),
        ("TIME '10:30'", datetime.time(10, 30)),
        ("'a'::ENUM('b', 'a')", "a"),
        ("'ab'::BLOB", b"ab"),
        ("[1, NULL, 2]", (1, None, 2)),
        ("{'a': 1, 'b': 'x'}", {"a": 1, "b": "x"}),
    ],
)
def test_a_relation_keeps_its_values(cell, label):
    relation = duckdb.sql(f"SELECT CASE WHEN i > 0 THEN {cell} END AS x FROM range(3) AS r(i)")
    assert count(relation) == count([None, label, label])


def test_a_relation_needs_no_arrow():
    program = """
import sys
sys.modules["pyarrow"] = sys.modules["pandas"] = None
import duckdb, urnstat as us
rows = duckdb.sql("SELECT i % 2 AS g, i // 4 AS user, sqrt(i) AS x, 2 AS w FROM range(44000) AS r(i)")
assert us.count(rows, "g", count_column="w") == {0: 44000, 1: 44000}
assert us.count(rows, "g", unit="user").total == 11000
assert us.compare_tables(rows, rows, "x", by="g").pvalue == 1
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("large", [2**53, 2**63])
def test_long_arrow_integers_within_groups(monkeypatch, large):
    for size in ("LONG_ROWS", "MOST_SORTED", "ROWS_A_GROUP"):
        monkeypatch.setattr(f"urnstat._sources.tables.interface.{size}", 10)
    a, b = ({"x": [large + 1 + step] * 60, "g": [large + 1, large + 2] * 30} for step in (0, 1))
    tables = [pa.table({name: pa.array(own, pa.uint64()) for name, own in side.items()}) for side in (a, b)]
    expected = compare_tables(a, b, "x", by="g").adjusted_pvalues
    assert compare_tables(*tables, "x", by="g").adjusted_pvalues == pytest.approx(expected)
    assert max(expected.values()) < 1e-9


def test_arrow_types_that_cannot_be_grouped():
    entries = pa.array([[("b", 1), ("a", 2)], [("a", 2), ("b", 1)]], pa.map_(pa.string(), pa.int64()))
    assert count(entries) == count([{"a": 2, "b": 1}] * 2)
    assert count(pa.array([[1, 2], [1, 2]], pa.list_view(pa.int64()))) == {(1, 2): 2}
    assert count(pa.array([bytes(16)] * 2, pa.uuid())) == {uuid.UUID(int=0): 2}


@pytest.mark.parametrize("sql_type", ["DATE", "TIMESTAMP", "TIMESTAMP_NTZ"])
def test_spark_gives_times_in_seconds(spark, sql_type):
    import narwhals.stable.v2 as nw

    from urnstat._sources.queries import QueriedColumn

    text = "1970-01-03 00:00:00Z" if sql_type == "TIMESTAMP" else "1970-01-03"
    frame = nw.from_native(spark.sql(f"SELECT CAST('{text}' AS {sql_type}) AS x"))
    assert QueriedColumn("time", 1, frame, list).in_seconds().span().low == 2 * 86_400


def test_spark_makes_the_same_baseline(spark):
    numbers = spark.range(21_000).selectExpr("sqrt(id) AS x")
    assert Baseline(numbers) == Baseline({"x": np.sqrt(np.arange(21_000))})


@pytest.mark.parametrize("kind", ["HUGEINT", "UHUGEINT", "DECIMAL(38, 0)"])
def test_wide_numbers_within_a_relations_lists_do_not_merge(kind):
    relation = duckdb.sql(f"SELECT [({2**60} + i)::{kind}, 1] AS x FROM range(3) AS r(i)")
    with pytest.raises(ValueError, match="VARCHAR"):
        count(relation, "x")
    assert len(count(relation.project("x::VARCHAR AS x"), "x")) == 3
