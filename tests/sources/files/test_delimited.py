import bz2
import csv
import gzip
import io
import logging
import lzma
import types
from collections import Counter

import pytest
from file_helpers import column_names, count_columns, read_counts
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import urnstat as us
from urnstat._sources.files import DataFile, scan
from urnstat._sources.tables import tally

CLEAN = "id,city,n\n1,Zürich,12\n2,Paris,3\n3,New York,14\n4,Paris,5\n"
HEADER, BODY = CLEAN.split("\n", 1)
CITIES = {"Zürich": 1, "Paris": 2, "New York": 1}
SAVED = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "no last line end": CLEAN.rstrip(),
    "byte-order mark": "\ufeff" + CLEAN,
    "blank rows": "\n" + CLEAN.replace("3\n", "3\n\n  \n,,\n") + "\n,,\n",
    "title": "Visits by city\n" + CLEAN,
    "title with a comma": "Visits, by city\n\n" + CLEAN,
    "title with a year": "Visits, 2024\n" + CLEAN,
    "padded title": "Visits by city,,\n,,\n" + CLEAN,
    "title that is a column's name": "City,,\n" + CLEAN,
    "title over two lines": '"Visits\nby city",,\n' + CLEAN,
    "title over semicolons": "Visits, by city, in May\n" + CLEAN.replace(",", ";"),
    "comments": "# made on,1 May,2024\n# by a script\n" + CLEAN,
    "details": "Exported,2024-05-01,09:00\nUser,ann,admin\n\n" + CLEAN,
    "group names": "Place,,Amount\n" + CLEAN,
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "loose names": " ID , City ,N\n" + BODY,
    "spaces": CLEAN.replace(",", ", ").replace("Paris", "Paris ", 1),
    "all quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "spaces before quotes": CLEAN.replace("Paris", '  "Paris"'),
    "delimiter ends each row": CLEAN.replace("\n", ",\n"),
    "delimiter ends the header": HEADER + ",\n" + BODY,
    "delimiter ends the data": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "unnamed index": CLEAN.removeprefix("id"),
    "line break in another column": CLEAN.replace("\n2,", '\n"2\nb",'),
    "line break in a name": CLEAN.replace("\n", "\r\n").replace("id", '"i\nd"'),
    "two returns": CLEAN.replace("\n", "\r\r\n"),
    "space after a quote": CLEAN.replace("Paris", '"Paris" '),
    "a name that is a hash": CLEAN.replace("id", "#"),
}


class TestRows:
    @pytest.mark.parametrize("way", SAVED)
    def test_every_way_of_saving_gives_the_same_counts(self, save, way):
        file = DataFile(save(SAVED[way]))
        assert us.count(file, "city") == CITIES
        assert us.count(file, "city", count_column="n") == {"Zürich": 12, "Paris": 8, "New York": 14}
        assert [name.lower() for name in column_names(file)][-2:] == ["city", "n"]

    @pytest.mark.parametrize(
        "name", ["a[1].csv", "a*.csv", "it's?.CSV", "city=Oslo/a.csv", "s3:/a.csv", "~/a.gz"]
    )
    def test_a_name_is_one_local_file(self, save, name, tmp_path, monkeypatch):
        save("id,city,n\n1,Zürich,12\n2,Lima,3\n", "a1.csv")
        save(CLEAN, name)
        monkeypatch.chdir(tmp_path)
        assert read_counts(name, "city") == CITIES

    @pytest.mark.parametrize("last", ["7,x,y", "7,x,", "7"])
    def test_a_ragged_last_line_is_named(self, save, last):
        path = save("id,label\n" + "".join(f"{i},a\n" for i in range(1000)) + last + "\n")
        with pytest.raises(ValueError, match="line 1002 has"):
            us.count(path, "label")

    def test_a_single_column_has_no_delimiter(self, save):
        path = save("label\n" + "a\nb\n" * 600 + "a,\n")
        assert read_counts(path, "label") == {"a": 600, "b": 600, "a,": 1}

    def test_labels_stay_as_typed(self, save):
        labels = ["007", "7", "1.10", "1.1", "NA"]
        assert us.count(save("\n".join(["code", *labels])), "code") == dict.fromkeys(labels, 1)
        assert us.count(save("\n".join(labels), "codes.txt")) == dict.fromkeys(labels, 1)

    def test_padded_numbers_meet_a_numeric_support(self, save):
        balls = us.count(save("".join(f"{ball:02}\n" for ball in range(1, 27)) * 2, "balls.txt"))
        assert us.uniformity_test(balls, range(1, 27), statistic="tv").statistic == pytest.approx(0)

    def test_an_empty_field_is_missing_and_a_blank_row_is_not(self, save):
        assert read_counts(save("a,b\nx,1\n,2\n\n,\n,3\n"), "a") == {"x": 1, None: 2}
        assert read_counts(save('a\nx\n\n""\nx\n'), "a") == {"x": 2, None: 1}
        assert read_counts(save("a\nx\n \nx\n"), "a") == {"x": 2}

    @pytest.mark.parametrize("rest", ["", "5,Oslo,1\n" * 1500])
    def test_an_open_quote_is_named(self, save, rest):
        with pytest.raises(ValueError, match=f"line {6 + rest.count(chr(10))} opens a quote"):
            read_counts(save(CLEAN + rest + '5,"Oslo,1\n6,Lima,2\n'), "city")

    def test_quotes_may_be_ordinary_characters(self, save):
        path = save('word\tn\n"Call\t1\nme"\t1\n', "words.tsv")
        assert read_counts(path, "word", quotes=False) == {'"Call': 1, 'me"': 1}
        assert read_counts(save('"Call\nme,\nnow"\nme\nme\n', "a.txt"), header=False).total == 5

    @pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
    def test_another_encoding_is_named_and_can_be_given(self, save, encoding):
        path = save(CLEAN.encode(encoding))
        with pytest.raises(ValueError, match=r"line [12] is not UTF-8.*encoding="):
            read_counts(path, "city")
        assert read_counts(path, "city", encoding=encoding) == CITIES

    @pytest.mark.parametrize(
        ("text", "cause"),
        [
            (CLEAN + "Total,,34\n", "line 6 looks like a total"),
            (CLEAN + ",Grand Total:,34\n\n", "line 6 looks like a total"),
            (CLEAN + "Summe,4,34\n", "line 6 looks like a total"),
            (CLEAN.replace("3,New", "Subtotal,,15\n3,New"), "line 4 looks like a total"),
            (CLEAN + "\nSource: a survey,,\n", "line 7 looks like a footnote"),
            (CLEAN.replace("3,New", HEADER + "\n3,New"), "line 4 looks like the header again"),
            (HEADER + "\n,,visits\n" + BODY, "line 2 looks like a row of units"),
        ],
    )
    def test_a_stray_row_is_named_and_can_be_skipped_or_kept(self, save, text, cause):
        with pytest.raises(ValueError, match=cause):
            read_counts(save(text), "city")
        assert read_counts(save(text), "city", stray_rows="skip") == CITIES
        assert read_counts(save(text), "city", stray_rows="keep").total == 5

    def test_a_label_that_recurs_is_no_total(self, save):
        assert read_counts(save("brand,n\nTotal,1\nShell,2\nTotal,3\n"), "brand") == {"Total": 2, "Shell": 1}

    def test_many_columns_and_groups(self, save):
        file = DataFile(save("a,b,g,n\nx,p,1,2\ny,p,1,3\nx,q,,4\n"))
        assert count_columns(file, ["a", "B"], False) == {"a": {"x": 2, "y": 1}, "B": {"p": 2, "q": 1}}
        assert count_columns(file, ["a", "b"], "n", by="g") == {
            "a": {"1": {"x": 2, "y": 3}, None: {"x": 4}},
            "b": {"1": {"p": 5}, None: {"q": 4}},
        }

    def test_names_and_labels_stay_text_in_queries(self, save):
        name = 'it\'s "a"; $1 {x}'
        path = save('"it\'s ""a""; $1 {x}",b\n\'); --,1\n')
        assert read_counts(path, name) == {"'); --": 1}

    def test_the_limits_are_enforced(self, save, monkeypatch):
        path = save("n\n" + "".join(f"{i}\n" for i in range(100)))
        monkeypatch.setattr(scan, "MOST_OUTCOMES", 99)
        with pytest.raises(ValueError, match="more than 99 distinct outcomes"):
            read_counts(path, "n")
        monkeypatch.setattr(tally, "MOST_GROUPS", 1)
        with pytest.raises(ValueError, match="2 groups, and the limit is 1"):
            count_columns(save("a,b\nx,1\nx,2\n"), ["a"], by="b")["a"]
        with pytest.raises(ValueError, match="line 2 is longer than 16,000,000"):
            read_counts(save("a\n" + "x" * 16_000_001), "a")


@settings(max_examples=10, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(
    rows=st.lists(st.tuples(*[st.text('ab0.,;\t"\n é', max_size=4)] * 2), max_size=8),
    delimiter=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_a_csv_writer_wrote_is_counted(save, rows, delimiter, quoting):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, quoting=quoting).writerows([("left", "right"), *rows])
    expected = Counter(left or None for left, _ in rows)
    path = save(text.getvalue())
    assert read_counts(path, "left", False, stray_rows="keep", empty_rows="missing") == expected


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress])
def test_compressed_files_are_read_whole_or_refused(save, pack):
    packed = pack(CLEAN.encode())
    assert read_counts(save(packed, "data.csv.gz"), "city") == CITIES
    with pytest.raises(ValueError, match="cut short"):
        read_counts(save(packed[:-12], "data.csv.gz"), "city")


@pytest.mark.parametrize(
    "lines",
    [
        "roll 3 1 2",
        "colour red blue",
        "weather " + "sun rain " * 3,
        "who u17 u4 u21",
        "x1 5 6",
        "coin " + "head tail " * 5,
        "Fruit fig pear plum",
    ],
)
def test_a_header_is_not_taken_for_a_value(save, lines):
    name, *values = lines.split()
    path = save("\n".join([name, *values]), "data.txt")
    with pytest.raises(ValueError, match=f"column='{name}'"):
        read_counts(path)
    assert read_counts(path, name) == Counter(values)
    assert read_counts(path, header=False).total == len(values) + 1


@pytest.mark.parametrize("lines", ["3 1 2", "NA 1 2", "heads tails heads", "A B B C C", "fig pear plum", "x"])
@pytest.mark.parametrize("name", ["data.txt", "data.csv"])
def test_a_value_is_not_taken_for_a_header(save, lines, name):
    assert read_counts(save(lines.replace(" ", "\n"), name)) == Counter(lines.split())


@pytest.mark.parametrize(
    ("text", "column", "message"),
    [
        (CLEAN, None, r"column=\.\.\.\) from 'id', 'city', 'n'"),
        (CLEAN, "town", "no column 'town'. The columns are 'id', 'city', 'n'"),
        (CLEAN, "Paris", "above looks like data"),
        (CLEAN, "Zürich", "above looks like data"),
        ("city,kind\nOslo,a\nLima,b\nOslo,b\n", "Oslo", "above looks like data"),
        ("heads\nheads\ntails\nheads\n", "tails", "above looks like data"),
        ("1,2\n3,4\n", "2", "header=False"),
        ("a,A,a\n1,2,3\n", "a", "columns 1 and 3 are both named"),
        ("\n \n", None, "empty"),
    ],
)
def test_the_column_must_be_clear(save, text, column, message):
    with pytest.raises(ValueError, match=message):
        read_counts(save(text), column)


def test_other_delimiters_in_a_single_column_are_text(save):
    assert read_counts(save("tags\na;b\na;b\nc;d\n"), "tags") == {"a;b": 2, "c;d": 1}


def test_columns_without_a_header_go_by_position(save):
    path = save("     12 GET\n      3 POST\n", "uniq.txt")
    assert read_counts(path, "2", "1", header=False, delimiter="space") == {"GET": 12, "POST": 3}


def test_what_is_passed_over_or_looks_like_a_slip_is_noted(save, caplog):
    with caplog.at_level(logging.INFO, "urnstat"):
        read_counts(save("Visits\n" + CLEAN + "5,paris,1\n"), "city")
    assert "past 'Visits'" in caplog.text
    assert "'Paris' and 'paris' count as different outcomes" in caplog.text


@pytest.mark.parametrize("rows", [10, 100_000])
def test_size_changes_no_reading(save, rows):
    path = save('id,"city\nname"\r\n' + '1,"a" \r\n2,"b\r\nc"\r\n' * rows)
    assert read_counts(path, "city name") == {"a": rows, "b\r\nc": rows}


@pytest.mark.parametrize(("row", "stray"), [("Total,,9", True), ("Summe,x,9", True), ("total,x,1", False)])
def test_a_row_is_judged_alike_wherever_it_stands(save, row, stray):
    rows = ["a,x,2", "b,y,3", "a,y,4"]
    for place in (0, 1, 3):
        path = save("\n".join(["k,other,price", *rows[:place], row, *rows[place:]]))
        assert read_counts(path, "k", stray_rows="skip").total == 4 - stray


def test_spaces_are_part_of_a_value(save):
    tokens = {" the": 1, "the": 1, " ": 1}
    assert read_counts(save('token\n" the"\n"the"\n" "\n'), "token") == tokens
    assert read_counts(save("id,token\n1, the\n2,the\n3, \n"), "token") == tokens


@pytest.mark.parametrize("header", ["#,city,x", "# of,city,x", "plan,city,", "plan,city,x,"])
def test_a_header_may_be_odd(save, header):
    file = DataFile(save(header + "\na,Oslo,u\nb,Lima,v\na,Oslo,u\n"))
    assert column_names(file)[1] == "city"
    assert us.count(file, "city") == {"Oslo": 2, "Lima": 1}


def test_the_header_of_a_joined_column_is_no_outcome(save):
    path = save(("town\n" + "Oslo\nLima\n" * 10) * 2)
    with pytest.raises(ValueError, match="looks like a header"):
        read_counts(path)
    with pytest.raises(ValueError, match="line 22 looks like the header again"):
        read_counts(path, "town")
    assert read_counts(path, "town", stray_rows="skip") == {"Oslo": 20, "Lima": 20}


def test_markers_among_numbers_are_dropped_as_missing(save):
    assert read_counts(save("roll\n1\nNA\n2\n"), "roll", drop_missing=True) == {"1": 1, "2": 1}
    assert read_counts(save("land\nNO\nNA\n"), "land", drop_missing=True) == {"NO": 1, "NA": 1}


def test_values_come_in_order_and_an_endless_pipe_is_left(save, monkeypatch):
    assert DataFile(save("3\n1\n2\n", "a.txt"), most_rows=2).values().tolist() == [3, 1]
    assert DataFile(save(f"{2**64 - 1}\n1\n", "a.txt")).values().tolist() == [2**64 - 1, 1]
    endless = types.SimpleNamespace(read1=lambda _: b"0.5\n2\n" * 99, fileno=io.BytesIO().fileno)
    monkeypatch.setattr("sys.stdin", types.SimpleNamespace(buffer=endless))
    assert DataFile("-", most_rows=3).values().tolist() == [0.5, 2, 0.5]


def test_a_scan_knows_the_kind_of_each_column(save):
    path = save("price,at,code,word\n1.5,2024-03-01 10:00,007,a\nNA,,8,2\n3,2024-03-02,9,b\n")
    file = DataFile(path)
    with file.scanning(file.format(["price"]), range(4)) as rows:
        assert list(map(rows.kind, range(4))) == ["number", "time", "text", "text"]
        assert rows.frame(0, "number").to_native().sum("x").fetchall() == [(4.5,)]
        assert rows.frame(1, "time").to_native().count("x").fetchall() == [(2,)]


@pytest.mark.parametrize("text", ["\n\na\nb\na\n", "a\nb\na\n\n\n"])
def test_empty_rows_count_wherever_they_stand(save, text):
    assert read_counts(save(text), header=False, empty_rows="missing") == {"a": 2, "b": 1, None: 2}
