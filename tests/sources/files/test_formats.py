"""JSON, Parquet and workbooks."""

import datetime
import decimal
import gzip
import json
import signal
import threading

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from file_helpers import column_names, count_columns, read_counts

import urnstat as us
from urnstat._sources.files import DataFile, engine, scan

RECORDS = [{"k": "007", "n": 2}, {"n": 1, "k": "7"}, {"k": None, "n": 3}, {"n": 4}, {"k": "007", "n": 5.0}]
LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)


class TestJson:
    @pytest.mark.parametrize(
        ("content", "name"),
        [
            (LINES, "a[1].jsonl"),
            (LINES, "no-suffix"),
            ("\ufeff" + LINES.replace("\n", "\r\n \r\n"), "a.ndjson"),
            (gzip.compress(LINES.encode()), "a.jsonl.gz"),
            (json.dumps(RECORDS), "a.json"),
            (json.dumps(RECORDS, indent=2), "a.jsonl"),
        ],
        ids=range(6),
    )
    def test_every_way_of_saving_gives_the_same_counts(self, save, content, name):
        file = DataFile(save(content, name))
        assert us.count(file, " K") == {"007": 2, "7": 1, None: 2}
        assert us.count(file, "k", count_column="n") == {"007": 7, "7": 1, None: 7}

    def test_values_keep_their_types(self, save):
        path = save(
            '{"a": 1, "it\'s.b": [1, 2], "c": 7}\n{"a": 1.0, "it\'s.b": [1,2], "c": "7"}\n{"a": NaN}\n',
            "a.jsonl",
        )
        assert count_columns(DataFile(path), ["a", "it's.b", "c"]) == {
            "a": {1: 2, None: 1},
            "it's.b": {(1, 2): 2, None: 1},
            "c": {7: 1, "7": 1, None: 1},
        }

    def test_bare_values_need_no_column(self, save):
        assert read_counts(save("[1, 2]\n[2, 1]\n[1, 2]\n", "a.jsonl")) == {(1, 2): 2, (2, 1): 1}
        assert read_counts(save("[3, 3, 4]", "a.json")) == {3: 2, 4: 1}

    def test_a_key_that_comes_late_is_a_column(self, save):
        file = DataFile(save('{"a": 1}\n' * 1500 + '{"a": 1, "b": 2}\n', "a.jsonl"))
        assert column_names(file) == ["a", "b"]
        assert us.count(file, "b") == {2: 1, None: 1500}

    @pytest.mark.parametrize("last", ['{"k": "x", "n"', "[1]", '{"k": "x", "n": -1}'])
    def test_a_bad_line_is_named(self, save, last):
        with pytest.raises(ValueError, match="line 1501 "):
            read_counts(save(LINES * 300 + last, "a.jsonl"), "k", "n")


def test_parquet_keeps_types_and_missing_values(tmp_path):
    day = datetime.date(2024, 1, 31)
    columns = {
        "text": (["007", "7", None], {"007": 1, "7": 1, None: 1}),
        'a "b"': ([2**62 + 1, 2**62, None], {2**62 + 1: 1, 2**62: 1, None: 1}),
        "real": ([0.5, float("nan"), None], {0.5: 1, None: 2}),
        "flag": ([True, True, None], {True: 2, None: 1}),
        "list": ([[1, 2], [1, 2], [2, 1]], {(1, 2): 2, (2, 1): 1}),
        "day": ([day] * 3, {"2024-01-31": 3}),
        "price": ([decimal.Decimal("0.50")] * 3, {0.5: 3}),
        "category": (pa.array(["a", "a", "b"]).dictionary_encode(), {"a": 2, "b": 1}),
        "n": ([2, 0, 5], {2: 1, 0: 1, 5: 1}),
    }
    pq.write_table(pa.table({name: values for name, (values, _) in columns.items()}), tmp_path / "a[1].pq")
    pq.write_table(pa.table({"text": ["other"]}), tmp_path / "a1.pq")
    file = DataFile(tmp_path / "a[1].pq")
    assert count_columns(file, column_names(file)) == {name: counts for name, (_, counts) in columns.items()}
    assert count_columns(file, ["text"], "n", by="category")["text"] == {"a": {"007": 2}, "b": {None: 5}}


def test_a_folder_of_parquet_files_is_one_table(tmp_path):
    pq.write_to_dataset(
        pa.table({"k": ["a", "b", "a"], "g": ["x", "x", "y"]}), tmp_path, partition_cols=["g"]
    )
    (tmp_path / "_SUCCESS").touch()
    assert count_columns(tmp_path, ["k"], by="g") == {"k": {"x": {"a": 1, "b": 1}, "y": {"a": 1}}}


def test_a_parquet_reference(tmp_path):
    pq.write_table(pa.table({"face": [5, 6], "w": [0.25, 0.75]}), tmp_path / "a.parquet")
    assert us.total_variation(DataFile(tmp_path / "a.parquet").reference(), {5: 1, 6: 3}) == 0


@pytest.mark.parametrize(("content", "name"), [(b"PAR1\x15\x00", "a.parquet"), (b"PK\x03\x04", "a.xlsx")])
def test_a_file_cut_short_is_refused(save, content, name):
    with pytest.raises(ValueError, match=f"{name}: the file (cannot|is not)"):
        read_counts(save(content, name), "k")


def test_too_many_outcomes_are_refused_before_they_are_tallied(tmp_path, monkeypatch):
    pq.write_table(pa.table({"id": range(300_000)}), tmp_path / "a.parquet")
    monkeypatch.setattr(scan, "MOST_OUTCOMES", 100_000)
    monkeypatch.delattr(engine.Database, "columns")
    with pytest.raises(ValueError, match="more than 100,000 distinct"):
        read_counts(tmp_path / "a.parquet")


def test_duckdb_may_not_fetch_extensions(tmp_path):
    query = (
        "SELECT current_setting('autoinstall_known_extensions'), current_setting('autoload_known_extensions')"
    )
    assert engine.Database(tmp_path).run(query) == [(False, False)]


def test_ctrl_c_in_a_query_is_no_fault_of_the_file(tmp_path):
    database = engine.Database(tmp_path)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    # DuckDB looks for a signal between tasks. A file makes many, and a range only one.
    parts = (f"SELECT sum(hash(i + {k})) FROM range({10**7 + k}) AS r(i)" for k in range(200))
    (timer := threading.Timer(0.2, signal.raise_signal, [signal.SIGINT])).start()
    try:
        with pytest.raises(KeyboardInterrupt):
            database.run(" UNION ALL ".join(parts))
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, before)


@pytest.fixture
def workbook(tmp_path):
    def write(merge="", **sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
            for cells in merge.split():
                sheet.merge_cells(cells)
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return write


def test_cells_read_as_they_show(workbook):
    day = datetime.datetime(2024, 1, 31)
    rows = [
        ["Title"],
        [],
        [None, "n", "mixed", "day"],
        [None, 7, 7, day],
        [],
        [None, 0.1 + 0.2, "007", "#N/A"],
    ]
    assert count_columns(DataFile(workbook(data=rows)), ["n", "mixed", "day"]) == {
        "n": {7: 1, 0.3: 1},
        "mixed": {"7": 1, "007": 1},
        "day": {"2024-01-31": 1, "#N/A": 1},
    }


def test_a_merged_label_belongs_to_each_of_its_rows(workbook):
    path = workbook(merge="A2:A3", data=[["k", "n"], ["a", 1], [None, 2], ["b", 4]])
    assert read_counts(path, "k", "n") == {"a": 3, "b": 4}


def test_the_sheet_is_found_or_asked_for(workbook):
    notes, may, june = [["About this file"]], [["k", "n"], ["a", 1]], [["k", "n"], ["b", 1]]
    assert column_names(DataFile(workbook(notes=notes, may=may))) == ["k", "n"]
    path = workbook(notes=notes, may=may, june=june)
    with pytest.raises(ValueError, match=r"'may', 'june'.*sheet="):
        read_counts(path, "k")
    assert read_counts(path, "k", sheet="June") == {"b": 1}


def test_a_total_in_a_sheet_is_named_with_its_row(workbook):
    with pytest.raises(ValueError, match="row 5 looks like a total"):
        read_counts(workbook(data=[[], ["k", "n"], ["a", 1], ["b", 2], ["Total", "=SUM(B3:B4)"]]), "k", "n")


def test_a_row_of_units_in_a_sheet_is_named_or_skipped(workbook):
    path = workbook(data=[["size", "n"], ["(mm)", "pieces"], [1, 10], [2, 20], [3, 5]])
    with pytest.raises(ValueError, match="row 2 looks like a row of units"):
        read_counts(path, "size", "n")
    assert read_counts(path, "size", "n", stray_rows="skip") == {1: 10, 2: 20, 3: 5}


def test_the_row_numbers_that_pandas_stores_are_no_column(tmp_path):
    pq.write_table(pa.table({"k": ["a", "a"], "__index_level_0__": [7, 3]}), tmp_path / "a.parquet")
    assert column_names(DataFile(tmp_path / "a.parquet")) == ["k"]
    assert read_counts(tmp_path / "a.parquet") == {"a": 2}


@pytest.mark.parametrize("orient", ["columns", "index", "split", "table"])
def test_one_object_from_pandas_is_no_record(save, orient):
    with pytest.raises(ValueError, match='orient="records"'):
        read_counts(save(pd.DataFrame({"k": ["a", "b"]}).to_json(orient=orient), "a.json"), "k")


@pytest.mark.parametrize("indent", [None, 2])
def test_one_object_of_counts_is_no_record(save, indent):
    with pytest.raises(ValueError, match="could be counts, samples or one record"):
        column_names(DataFile(save(json.dumps({"a": 50, "b": 3}, indent=indent), "a.json")))


def test_names_that_differ_only_in_case_are_two_columns(save, tmp_path):
    pq.write_table(pa.table({"s": [{"x": 0}], "x": [1], "X": [2]}), tmp_path / "a.parquet")
    for path in (tmp_path / "a.parquet", save('{"x": 1, "X": 2}\n', "a.jsonl"), save("x,X\n1,2\n")):
        found = count_columns(DataFile(path), ["x", "X"])
        assert [int(*counts) for counts in found.values()] == [1, 2]


def test_only_folders_below_the_given_one_are_partitions(tmp_path):
    folder = tmp_path / "city=Oslo" / "visits"
    table = pa.table({"city": ["Lima", "Rome", "Rome"], "g": ["a/b", None, None]})
    pq.write_to_dataset(table, folder, partition_cols=["g"])
    assert us.count(DataFile(folder), ["city", "g"]) == {("Lima", "a/b"): 1, ("Rome", None): 2}
    (folder / "_delta_log").mkdir()
    with pytest.raises(ValueError, match=r"Delta Lake.*scan_delta"):
        read_counts(folder, "city")


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_a_duration_has_its_unit(tmp_path, unit):
    spans = [datetime.timedelta(seconds=90), None]
    pq.write_table(pa.table({"k": ["a", "b"], "span": pa.array(spans, pa.duration(unit))}), tmp_path / "a.pq")
    assert read_counts(tmp_path / "a.pq", "span") == dict.fromkeys(spans, 1)


def test_a_wide_table_is_counted_in_batches(tmp_path, monkeypatch):
    monkeypatch.setattr(scan, "_BATCH_COLUMNS", 2)
    pq.write_table(pa.table({f"x{i}": [i, i] for i in range(5)}), tmp_path / "a.pq")
    file = DataFile(tmp_path / "a.pq")
    assert count_columns(file, column_names(file)) == {f"x{i}": {i: 2} for i in range(5)}


def test_labels_merged_in_a_single_column_count_for_each_row(workbook):
    path = workbook(merge="A2:A4 A5:A6", data=[["k"], ["a"], [], [], ["b"]])
    assert read_counts(path, "k") == {"a": 3, "b": 2}


def test_a_formula_without_its_value_is_named(workbook):
    path = workbook(data=[["k", "twice"], [1, "=2*A2"], [2, "=2*A3"]])
    with pytest.raises(ValueError, match="row 2 has a formula in 'twice'"):
        read_counts(path, "twice")
    assert read_counts(path, "k") == {1: 1, 2: 1}


def test_a_long_and_wide_table_is_compared_in_batches(tmp_path, monkeypatch):
    monkeypatch.setattr(scan, "_BATCH_COLUMNS", 2)
    columns = {"a": [1, 2], "b": ["x", "y"], "c": [True, False], "d": [3, 4], "e": ["u", "v"]}
    for name, last in (("a.pq", ["u", "v"]), ("b.pq", ["u", "u"])):
        pq.write_table(pa.table({k: v * 10_001 for k, v in (columns | {"e": last}).items()}), tmp_path / name)
    found = us.compare_tables(tmp_path / "a.pq", tmp_path / "b.pq")
    assert {name: found[name].pvalue < 1e-9 for name in columns} == {name: name == "e" for name in columns}


@pytest.mark.parametrize(("method", "name"), [("to_feather", "Feather"), ("to_pickle", "pickle")])
def test_a_format_that_is_not_read_is_named(tmp_path, method, name):
    getattr(pd.DataFrame({"x": [1, 2]}), method)(tmp_path / "data")
    with pytest.raises(ValueError, match=f"{name} format.*Parquet"):
        us.count(tmp_path / "data", "x")
