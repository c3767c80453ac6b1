"""Long lines, line breaks within quotes, and odd names of files."""

import csv
import io
import itertools
import os

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import urnstat as us
from urnstat._sources.files import DataFile
from urnstat._sources.files.lines import LONGEST_LINE, unclosed_quote


@pytest.mark.parametrize("line_ends", [False, True])
def test_no_long_row_vanishes(save, line_ends):
    long = '"' + ("x" * 999 + "\n") * 5_000 + '"' if line_ends else "x" * 5_000_000
    path = save("k,text\n" + f"short,a\nlong,{long}\n" * 9 + "short,a\n")
    assert us.count(path, "k") == {"short": 10, "long": 9}


def test_the_limit_on_a_line_is_in_bytes(save):
    fits = "k,text\n" + "a,b\n" * 2000 + "c," + "é" * (LONGEST_LINE // 2 - 2) + "x\n"
    assert us.count(save(fits), "k") == {"a": 2000, "c": 1}
    with pytest.raises(ValueError, match="line 2002 is longer than 16,000,000 bytes"):
        us.count(save(fits.replace("c,", "cc,")), "k")


def test_a_row_of_many_lines_has_the_same_limit(save):
    path = save("k,text\n" + "a,b\n" * 2000 + 'c,"' + ("x" * 999 + "\n") * 17_000 + '"\nd,e\n')
    with pytest.raises(
        ValueError, match="line 2002 opens a quote that does not close within 16,000,000 bytes"
    ):
        us.count(path, "k")


def test_a_line_within_quotes_is_no_row(save):
    rows = "".join(f'{key},"12 Main Street, Flat 3\nSpringfield, IL"\n' for key in ("a", "bb", "ccc"))
    assert us.count(save("k,address\n" + rows * 100_000), "k") == dict.fromkeys(["a", "bb", "ccc"], 100_000)


def test_an_unclosed_quote_matters_only_among_the_rows_that_are_wanted(save):
    path = save('k\n1\n2\n"3\n4\n')
    assert DataFile(path, most_rows=2).values("k").tolist() == [1, 2]
    with pytest.raises(ValueError, match="line 4 opens a quote"):
        DataFile(path, most_rows=3).values("k")


def test_an_unclosed_quote_is_found_wherever_pythons_parser_finds_one(save):
    for letters in itertools.product('",\na', repeat=4):
        text = "".join(letters)
        try:
            list(csv.reader(io.StringIO(text), strict=True))
            is_open = False
        except csv.Error as error:
            if "end of data" not in str(error):
                continue
            is_open = True
        assert (unclosed_quote(save(text), ",") is not None) == is_open, text


@pytest.mark.skipif(os.name == "nt", reason="no name there has a backslash")
@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
@pytest.mark.parametrize("name", ["a\\b[1]", "a\\b*", "a\\b[1]/c"])
def test_a_backslash_is_part_of_a_name(save, name, suffix):
    def content(label):
        pq.write_table(pa.table({"k": [label]}), buffer := io.BytesIO())
        return {"csv": f"k\n{label}\n", "jsonl": f'{{"k": "{label}"}}\n', "parquet": buffer.getvalue()}[
            suffix
        ]

    save(content("other"), f"{name}.{suffix}".replace("\\", "/"))
    assert us.count(save(content("own"), f"{name}.{suffix}"), "k") == {"own": 1}


@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_an_inch_mark_opens_no_quote_where_line_ends_are_changed(save, end):
    long = 'say "hi"\r\n' * 10_000
    rows = ["Disks", "k,size", 'a,5" wide', "b,x", 'c,"' + long.replace('"', '""') + '"', "d,x", ""]
    assert us.count(save(end.join(rows)), "size") == {'5" wide': 1, "x": 2, long: 1}
