"""Two files side by side: long ones, and those that two readings fit."""

import datetime
import threading

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from file_helpers import count_columns

import urnstat as us
from urnstat._sources.files import DataFile, engine, scan


def column(save, name, values):
    return save("id;k\n" + "".join(f"{i};{value}\n" for i, value in enumerate(values)), name)


@pytest.mark.parametrize("last", ["7", "NA", "007", "word", str(2**62 + 1)])
def test_a_long_column_of_numbers_reads_alike_in_any_order(save, last):
    values = [*np.random.default_rng(0).integers(3000, size=21_000).tolist(), last]
    late, early = (
        count_columns(column(save, "a.csv", order), ["k"])["k"] for order in (values, values[::-1])
    )
    assert late == early
    assert late.total == len(values)
    if last in ("7", "NA"):
        assert late == us.count([*values[:-1], 7 if last == "7" else None])
    else:
        assert late[last] == 1


def test_numbers_too_many_to_fetch_are_grouped(save, monkeypatch):
    monkeypatch.setattr(scan, "_MOST_FETCHED", 0)
    values = (np.random.default_rng(0).integers(3000, size=21_000) / 4).tolist()
    assert count_columns(column(save, "a.csv", [*values, ""]), ["k"])["k"] == us.count([*values, None])


def test_a_long_typed_column_keeps_its_type(tmp_path):
    picks = np.random.default_rng(0).integers(2000, size=21_000)
    table = pa.table({"code": picks.astype(str), "pair": [[x, 1] for x in picks.tolist()], "n": picks})
    pq.write_table(table, tmp_path / "a.parquet")
    file = DataFile(tmp_path / "a.parquet")
    for name in table.column_names:
        assert count_columns(file, [name])[name] == us.count(table[name].to_pylist())


def test_files_that_are_read_at_once_give_the_same_answer_and_faults(save, monkeypatch):
    a, b = column(save, "a.csv", "xxxy" * 20), column(save, "b.csv", "xyyy" * 20)
    expected = us.compare_tables(a, b).to_dict()
    monkeypatch.setattr("urnstat._sources.tables.file._LONG_BYTES", 0)
    assert us.compare_tables(a, b).to_dict() == expected
    with pytest.raises(ValueError, match=r"^[^ ]*c.csv: line 82 has 3 fields"):
        us.compare_tables(a, save(b.read_text() + "1;2;3\n", "c.csv"))


def test_a_fault_in_one_file_stops_the_reading_of_the_other(tmp_path):
    databases, threads = [engine.Database(tmp_path) for _ in "ab"], threading.active_count()
    endless = "SELECT sum(hash(i)) FROM range(1e15::BIGINT) AS r(i)"
    with pytest.raises(ZeroDivisionError):
        engine.side_by_side(databases, [lambda: 1 / 0, lambda: databases[1].run(endless)])
    assert threading.active_count() == threads


@pytest.mark.parametrize("every", [1, 3])
@pytest.mark.parametrize(
    "style", ["${}".format, "{} €".format, lambda x: str(x).replace(".", ","), lambda x: f"１{x}"]
)
def test_restyled_measurements_are_named_though_no_value_is_shared(save, style, every):
    first, second = np.random.default_rng(0).gamma(3, 40, size=(2, 40)).round(4).tolist()
    restyled = [x if i % every else style(x) for i, x in enumerate(second)]
    with pytest.raises(ValueError, match=r"Numbers seem to be spelled in two ways: the second has '.*'"):
        us.two_sample_test(list(map(str, first)), list(map(str, restyled)))


def test_tokens_and_new_words_among_numbers_are_still_outcomes():
    assert us.two_sample_test(["1", "2"] * 30, ["1", " 1", "2", "error"] * 15).pvalue < 1e-6


def test_epoch_times_are_refused_against_their_own_copy(save, tmp_path):
    moments = [datetime.datetime(2024, 1, 1 + i % 9, tzinfo=datetime.UTC) for i in range(30)]
    pq.write_table(pa.table({"t": moments}), tmp_path / "a.parquet")
    epochs = save("".join(f'{{"t": {int(1000 * t.timestamp())}}}\n' for t in moments), "a.jsonl")
    with pytest.raises(ValueError, match=r"2024-0.*1704067200000"):
        us.compare_tables(epochs, tmp_path / "a.parquet")


@pytest.mark.parametrize(
    "text", ["city;visits\nOslo;5.000\nLima;10\nRome;10\n", "face;visits\n1;5000\n2;10\n3;10\n"]
)
def test_tables_of_counts_are_not_compared_as_samples(save, text):
    with pytest.raises(ValueError, match="count_column='visits'"):
        us.compare_tables(save(text), save(text))


def test_numbered_samples_are_no_table_of_counts(save):
    path = column(save, "a.csv", [5000, 10, 10])
    assert us.compare_tables(path, path).pvalue == 1


@pytest.mark.parametrize("order", [1, -1])
def test_quotes_in_a_file_of_lines_do_not_depend_on_their_order(save, order):
    lines = ['"x"'] * 1200 + ['5" disk']
    assert us.count(save("\n".join(lines[::order]), "a.txt"), header=False) == {'"x"': 1200, '5" disk': 1}


def test_a_fault_in_one_column_of_a_sheet_leaves_the_others(tmp_path):
    book = openpyxl.Workbook()
    for row in (["city", "sum"], ["Oslo", "=1+1"], ["Oslo", "=1+2"]):
        book.active.append(row)
    book.save(path := tmp_path / "a.xlsx")
    result = us.compare_tables(path, path)
    assert list(result.adjusted_pvalues) == ["city"]
    assert "a.xlsx: row 2 has a formula" in str(result.errors["sum"])


def test_a_header_of_one_letter_is_not_taken_for_a_letter(save):
    with pytest.raises(ValueError, match="looks like a header"):
        us.count(save("x\n" + "a\nb\n" * 10))
