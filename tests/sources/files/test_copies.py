"""Generated tables against their own copies, as each library writes each format."""

import datetime
import decimal
import random

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

import urnstat as us
from urnstat._data.alignment import align
from urnstat._sources.files import DataFile

NOON = datetime.datetime(2024, 10, 27, 12)
AUTUMN = datetime.datetime(2024, 10, 27, 0, 30, tzinfo=datetime.UTC)  # 02:30 comes twice in Oslo
HOUR = datetime.timedelta(hours=1)
POOLS = {
    "word": pa.array(["Oslo", "Oslo ", "oslo", "Malmo\u0308", "Malmö", "007", "7", "Total", "sum"]),
    "token": pa.array([" the", "the", " ", ",", '"', "a\nb", 'say "hi", then', "#", ";"]),
    "whole": pa.array([0, 1, -5, 12, 2**40]),
    "cents": pa.array([0.07, 0.29, 1.1, 19.99, 3.0]),
    "flag": pa.array([True, False]),
    "day": pa.array([NOON.date(), datetime.date(2024, 3, 1), datetime.date(2024, 1, 3)]),
    "moment": pa.array([NOON, NOON + HOUR, NOON.replace(hour=0), NOON.replace(microsecond=500_000)]),
    "clock": pa.array([datetime.time(9), datetime.time(9, 0, 1), datetime.time(23, 59)]),
    "third": pa.array([1 / 3, 2 / 3, 0.1 + 0.2, 1e-7, 1e21]),
    "narrow": pa.array([0.1, 0.7, 1 / 3], pa.float32()),
    "endless": pa.array([1.5, float("inf"), float("-inf"), float("nan")]),
    "huge": pa.array([2**62, 2**62 + 1, 5]),
    "empty": pa.array(["", "a", "b"]),
    "zoned": pa.array([AUTUMN, AUTUMN + HOUR], pa.timestamp("us", "Europe/Oslo")),
    "nano": pa.array([10**18, 10**18 + 1, 10**18 + 1000], pa.timestamp("ns")),
    "money": pa.array([decimal.Decimal(f"123456789012345678.0{i}") for i in (1, 2)], pa.decimal128(20, 2)),
    "span": pa.array([1_000, 2_000_000, 90_000_000_000], pa.duration("us")),
    "list": pa.array([[1, 2], [2, 1], [1, 2, 3]]),
    "record": pa.array([{"a": 1, "b": "x"}, {"a": 2, "b": "x"}]),
}
TYPED = {"span", "list", "record"}  # not every writer of text takes them


def by_duckdb(table, path):
    form = {".csv": "csv", ".parquet": "parquet", ".jsonl": "json"}[path.suffix]
    duckdb.connect().from_arrow(table).query("t", f"COPY t TO '{path}' (FORMAT {form})")


def as_pandas(table):
    return table.to_pandas()


# Each writer, the columns that it cannot write, and those of which it loses something.
WRITERS = {
    "pandas.csv": (lambda t, p: as_pandas(t).to_csv(p, index=False), TYPED, {"huge", "empty"}),
    "pandas.parquet": (lambda t, p: as_pandas(t).to_parquet(p), set(), {"huge"}),
    "pandas.jsonl": (
        lambda t, p: as_pandas(t).to_json(p, orient="records", lines=True, date_format="iso", date_unit="ns"),
        {"endless", "money", "huge"},
        {"third", "narrow"},
    ),
    "pandas.xlsx": (
        lambda t, p: as_pandas(t).to_excel(p, index=False),
        TYPED | {"zoned"},
        {"huge", "empty", "nano", "money", "token"},
    ),
    "polars.csv": (lambda t, p: pl.from_arrow(t).write_csv(p), TYPED, set()),
    "polars.parquet": (lambda t, p: pl.from_arrow(t).write_parquet(p), set(), set()),
    "polars.jsonl": (lambda t, p: pl.from_arrow(t).write_ndjson(p), {"endless"}, set()),
    "pyarrow.csv": (pyarrow.csv.write_csv, TYPED, set()),
    "pyarrow.parquet": (pq.write_table, set(), set()),
    "duckdb.csv": (by_duckdb, TYPED, set()),
    "duckdb.parquet": (by_duckdb, set(), set()),
    "duckdb.jsonl": (by_duckdb, {"span"}, {"money"}),
}


def generate(seed, rows, names, nulls=0.15):
    """Columns in a random order, each with all the values of its pool, and missing values in some."""
    rng, columns = np.random.default_rng(seed), {}
    for name in random.Random(seed).sample(sorted(names), len(names)):
        picks = np.concatenate(
            [np.arange(len(POOLS[name])).repeat(2), rng.integers(len(POOLS[name]), size=rows)]
        )
        missing = (rng.random(rows) < nulls * (seed % 2)) & (np.arange(rows) >= 2 * len(POOLS[name]))
        order = rng.permutation(rows)
        columns[name] = POOLS[name].take(pa.array(picks[:rows][order], mask=missing[order]))
    return pa.table(columns)


def assert_same(ours, theirs):
    """The same counts of the same outcomes, none of which has merged with another."""
    pooled = align(ours, theirs)
    assert pooled.first.tolist() == pooled.second.tolist()
    assert np.count_nonzero(pooled.first) == len(ours)


def check_copy(table, writer, folder, **options):
    write, _, lossy = WRITERS[writer]
    write(table, path := folder / writer)
    file = DataFile(path, **options)
    faults = {}
    for name in table.column_names:
        try:
            assert_same(us.count(table, name, count_column=False), us.count(file, name, count_column=False))
        except ValueError as error:
            if name not in lossy:
                faults[name] = str(error)
        except AssertionError:
            faults[name] = "differs, with no message"
    assert not faults


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("seed", [0, 1])
def test_a_table_never_differs_from_its_own_copy(tmp_path, writer, seed):
    check_copy(generate(seed, 80, POOLS.keys() - WRITERS[writer][1]), writer, tmp_path)


@pytest.mark.parametrize("writer", ["pandas.csv", "polars.csv", "polars.jsonl"])
def test_nor_does_a_large_one(tmp_path, writer):
    check_copy(generate(3, 30_000, ["token", "whole", "word", "cents"], nulls=0.02), writer, tmp_path)


@pytest.mark.parametrize("writer", ["pandas.csv", "pandas.xlsx", "polars.csv", "pyarrow.csv", "duckdb.csv"])
@pytest.mark.parametrize("names", [["whole"], ["word", "flag"]])
def test_rows_of_nothing_but_nulls_are_counted_or_asked_about(tmp_path, writer, names):
    table = generate(5, 80, names, nulls=0.6).sort_by(names[0])  # which puts them last
    check_copy(table, writer, tmp_path, empty_rows="missing")
    if (writer, len(names)) == ("pandas.csv", 1):  # it writes ""
        assert us.count(tmp_path / writer, names[0]).total == 80
    else:
        with pytest.raises(ValueError, match=r"rows are empty.*empty_rows='missing'"):
            us.count(tmp_path / writer, names[0])


SPELLINGS = [
    (["Oslo", "Lima"], ["OSLO", "LIMA"]),
    (["Oslo", "Lima"], ["Oslo ", "Lima"]),
    (["Malmö", "Lima"], ["Malmo\u0308", "Lima"]),
    (["2024-03-01", "2024-03-02"], ["01.03.2024", "02.03.2024"]),
    (["2024-03-01", "2024-03-02"], ["03/01/2024", "03/02/2024"]),
    (["", "a"], ["NA", "a"]),
    (["", "3"], ["\\N", "3"]),
    (["1.5", "2"], ["1,5", "2"]),
    (["1", "2"], ["1.0", "2.0"]),
    (["true", "false"], ["TRUE", "FALSE"]),
]


@pytest.mark.parametrize(("clean", "changed"), SPELLINGS)
def test_a_changed_spelling_gives_the_clean_result_or_both_spellings(save, clean, changed):
    picks = np.random.default_rng(0).integers(2, size=40)
    first, second = (
        us.count(save("id;k\n" + "".join(f"{i};{words[pick]}\n" for i, pick in enumerate(picks))), "k")
        for words in (clean, changed)
    )
    try:
        assert_same(first, second)
    except ValueError as error:
        message = str(error)
    else:
        return
    pairs = [(a, b) for a, b in zip(clean, changed, strict=True) if a != b]
    assert any(repr(b) in message and repr(a or None) in message for a, b in pairs), message


def test_the_other_table_settles_a_lone_header(save):
    cities = ["Oslo", "Lima"] * 10
    path = save("\n".join(["city", *cities]))
    for other in (path, {"city": cities}):
        assert us.compare_tables(other, path).pvalue == 1
    with pytest.raises(ValueError, match="looks like a header"):
        us.compare_tables({"town": cities}, path)


def test_a_fault_names_only_its_own_file(save):
    healthy, gappy = save("a,b\n" + "x,y\n" * 20, "a.csv"), save("a,b\n" + "x,y\n,\n" * 10, "b.csv")
    with pytest.raises(ValueError, match=r"^[^ ]*b.csv: 10 rows are empty"):
        us.compare_tables(healthy, gappy)
