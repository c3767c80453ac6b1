"""What a workbook has lost, and what calamine does not tell."""

import datetime
import io
import re
import types
import zipfile

import openpyxl
import pytest
from openpyxl.utils.datetime import CALENDAR_MAC_1904, CALENDAR_WINDOWS_1900
from openpyxl.worksheet.formula import ArrayFormula

import urnstat as us


@pytest.fixture
def xlsx(tmp_path):
    """Saves rows, and then rewrites the XML as another writer would have left it."""

    def write(rows, rewrite=lambda xml: xml, epoch=CALENDAR_WINDOWS_1900):
        book = openpyxl.Workbook()
        book.epoch = epoch
        for row in rows:
            book.active.append(row)
        book.save(saved := io.BytesIO())
        with zipfile.ZipFile(saved) as old, zipfile.ZipFile(tmp_path / "a.xlsx", "w") as new:
            for name in old.namelist():
                new.writestr(name, rewrite(old.read(name).decode()))
        return tmp_path / "a.xlsx"

    return write


def stored(*values):
    """Gives the formulas these values in turn."""
    rest = iter(values)
    return lambda xml: re.sub(r"<v ?/>|<v></v>", lambda _: f"<v>{next(rest)}</v>", xml)


FORMULAS = [["k", "rest"], ["a", "=MOD(2,2)"], ["a", "=MOD(3,2)"]]


def test_the_zeros_that_a_writer_stores_for_formulas_are_no_values(xlsx):
    path = xlsx(FORMULAS, stored(0, 0))
    for call in ({"column": "rest"}, {"column": "k", "count_column": "rest"}):
        with pytest.raises(ValueError, match=r"row 2 has a formula in 'rest'.*recalculate"):
            us.count(path, **call)
    assert us.count(path, "k") == {"a": 2}


def test_a_calculated_zero_is_a_value(xlsx):
    assert us.count(xlsx(FORMULAS, stored(0, 1)), "rest") == {0: 1, 1: 1}
    zeros = stored(0, 0)
    recalculated = xlsx(FORMULAS, lambda xml: zeros(xml).replace('fullCalcOnLoad="1"', ""))
    assert us.count(recalculated, "rest") == {0: 2}


def test_an_array_formula_fills_several_columns(xlsx):
    path = xlsx([["a", "b"], [ArrayFormula("A2:B3", "={1,2;3,4}"), 0], [0, 0]], stored(0))
    with pytest.raises(ValueError, match="row 2 has a formula in 'b'"):
        us.count(path, "b")


def test_a_formula_in_a_total_that_is_skipped_does_no_harm(xlsx):
    path = xlsx([["k", "n"], ["a", 1], ["b", 2], ["Total", "=SUM(B2:B3)"]], stored(0))
    assert us.count(path, "k", count_column="n", stray_rows="skip") == {"a": 1, "b": 2}


@pytest.mark.parametrize(
    ("days", "epoch"),
    [
        (["1850-01-02", "1851-03-04"], CALENDAR_WINDOWS_1900),
        (["1850-01-02T06:30", "1851-03-04T06:30"], CALENDAR_WINDOWS_1900),
        (["1899-12-31", "1950-01-01"], CALENDAR_WINDOWS_1900),
        (["1902-01-01", "1903-01-01"], CALENDAR_MAC_1904),
    ],
)
def test_dates_before_the_calendar_are_refused_alone(xlsx, days, epoch):
    rows = [[datetime.datetime.fromisoformat(day), datetime.time(0), -1] for day in days]
    path = xlsx([["day", "clock", "change"], *rows], epoch=epoch)
    with pytest.raises(ValueError, match=r"row 2 has a date in 'day' from before.*as text"):
        us.count(path, "day")
    assert us.count(path, "clock") == {"00:00:00": 2}
    assert us.count(xlsx([["day"], *([day] for day in days)]), "day") == dict.fromkeys(days, 1)


def test_long_numbers_are_refused_in_any_column(xlsx):
    path = xlsx([["id", "k"], [2**60, "a"], ["none yet", "a"]])
    result = us.compare_tables(path, path)
    assert "keeps only 15 digits" in str(result.errors["id"])
    assert list(result.adjusted_pvalues) == ["k"]
    assert len(us.count(xlsx([["id"], [str(2**60)], [str(2**60 + 1)]]), "id")) == 2


def ods(*rows):
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    table = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    with zipfile.ZipFile(saved := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:document-content {spaces}><office:body><office:spreadsheet><table:table table:name="s">'
            f"{table}</table:table></office:spreadsheet></office:body></office:document-content>",
        )
    return saved.getvalue()


def cell(text, more=""):
    return f'<table:table-cell office:value-type="string" {more}><text:p>{text}</text:p></table:table-cell>'


@pytest.mark.parametrize("name", ["a.ods", "no-suffix", "-"])
def test_a_merged_label_in_opendocument_belongs_to_each_row(save, monkeypatch, tmp_path, name):
    margin = '<table:table-cell table:number-columns-repeated="2"/>'
    rows = [
        cell("k") + cell("v"),
        cell("a", 'table:number-rows-spanned="2"') + cell("x"),
        "<table:covered-table-cell/>" + cell("y"),
        cell("b") + '<table:table-cell table:formula="of:=1+1"/>',
    ]
    content = ods(*(margin + row for row in rows))
    path = type(tmp_path)("-") if name == "-" else save(content, name)
    monkeypatch.setattr("sys.stdin", types.SimpleNamespace(buffer=io.BytesIO(content)))
    assert us.count(path, "k") == {"a": 2, "b": 1}
    with pytest.raises(ValueError, match="row 4 has a formula in 'v'"):
        us.count(save(content, "b.ods"), "v")
