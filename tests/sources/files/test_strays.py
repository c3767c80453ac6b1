"""Rows that are no data, and rows of data that resemble them."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import urnstat as us
from urnstat._data.totals import TOTAL_WORDS
from urnstat._sources.files.screen import may_hold_strays
from urnstat._sources.files.strays import _FOOTNOTE

BODY = "31,170\n45,182\nNA,165\n52,171\n"
LETTERS = st.characters(codec="utf-8", categories=["L"], exclude_characters="İıſK") | st.sampled_from(
    " \t().:-#*`12"
)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    word=st.from_regex(re.compile(f"{TOTAL_WORDS}|{_FOOTNOTE}"), fullmatch=True, alphabet=LETTERS),
    case=st.sampled_from([str.lower, str.title, str.upper]),
    row=st.sampled_from(["{},1", '"{}",1', ", {}\r\n", "{}"]),
)
def test_the_screen_passes_no_total_or_footnote(word, case, row):
    word = word if " rows" in word else case(word)
    assert may_hold_strays([b"a,1\n" + row.format(word).encode()], ",", "k", one_column=False)


@pytest.mark.parametrize(
    "row", [",", '"",""', " ", "," * 200, "customer,n", '\ufeff"customer",n', "(2 rows)"]
)
def test_nor_an_empty_row_or_the_header(row):
    assert may_hold_strays([f"a,1\n{row}\n".encode()], ",", "customer", one_column=False)


def test_ordinary_rows_need_no_other_pass():
    rows = b'summer,1\n\n"customer_7",2\n,3\nsource_1,4\n#ff0000,5\r\n'
    assert not may_hold_strays([rows], ",", "customer", one_column=False)


@pytest.mark.parametrize(
    "first", ["NA,unknown", "unknown,unknown", "-,-", ",missing", "(not set),(none)", "<5,#DIV/0!", "n.a.,?"]
)
def test_a_first_row_without_answers_is_data(save, first):
    assert us.count(save(f"age,height\n{first}\n{BODY}"), "height").total == 5


def test_a_word_that_comes_again_is_no_unit(save):
    assert us.count(save(f"age,height\n,tall\n{BODY},tall\n"), "height")["tall"] == 2


@pytest.mark.parametrize("units", ["years,cm", "[a],[m2]", "-,cm", "years,"])
def test_units_are_found_above_missing_values_too(save, units):
    path = save(f"age,height\n{units}\n{BODY}")
    with pytest.raises(ValueError, match="line 2 looks like a row of units"):
        us.count(path, "age")
    assert us.count(path, "age", count_column=False, stray_rows="skip").total == 4


def test_units_are_found_above_dates(save):
    with pytest.raises(ValueError, match="row of units"):
        us.count(save("day,rain\nyyyy-mm-dd,mm\n2024-01-01,3\n2024-01-02,3\n"), "rain")


def test_a_total_that_is_far_from_the_sum_is_an_outcome(save):
    eclipses = {"Partial": 77, "Annular": 72, "Total": 68, "Hybrid": 7}
    path = save("kind,n\n" + "".join(f"{kind},{n}\n" for kind, n in eclipses.items()))
    assert us.count(path, "kind", count_column="n") == eclipses


@pytest.mark.parametrize("amounts", [("1.200,5", "35", "1.235,5"), ("$1,200", "$35", "$1,235"), (7, 8, 16)])
def test_a_total_is_found_however_its_numbers_are_spelled(save, amounts):
    with pytest.raises(ValueError, match="line 4 looks like a total"):
        us.count(save("city;sales\nOslo;{}\nLima;{}\nTotal;{}\n".format(*amounts)), "sales")


def test_a_short_row_can_only_be_skipped(save):
    path = save("k,v\n" + "a,x\n" * 5 + "Source: a survey\n")
    with pytest.raises(ValueError, match=r"stray_rows='skip' to leave it out\.$"):
        us.count(path, "k")
    assert us.count(path, "k", stray_rows="skip") == {"a": 5}
