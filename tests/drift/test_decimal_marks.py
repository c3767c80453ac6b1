"""Three decimals after a comma look just like thousands."""

import numpy as np
import pytest

from urnstat import compare_tables, count


def column(seed, mean, form, marks=",."):
    values = np.random.default_rng(seed).normal(mean, mean / 5, 2000)
    if form is None:
        return {"x": values}
    return {"x": [form.format(value).translate(str.maketrans(",.", marks)) for value in values]}


@pytest.mark.parametrize("form", ["{:.3f}", "{:.5f}", None])
@pytest.mark.parametrize("order", [1, -1])
def test_three_decimals_are_not_read_as_thousands(form, order):
    tables = [column(0, 4, form), column(1, 4, "{:.3f}", ".,")]
    with pytest.raises(ValueError, match="two ways"):
        compare_tables(*tables[::order])
    assert compare_tables(tables[0], column(1, 4, form)).pvalue > 0.01


@pytest.mark.parametrize("form", ["{:.0f}", "{:,.0f}"])
def test_thousands_beside_thousands_are_read(form):
    first = column(0, 4000, form)
    assert compare_tables(first, column(1, 4000, "{:,.0f}")).pvalue > 0.01
    assert compare_tables(first, column(1, 5000, "{:,.0f}")).verdict(0.1) == "beyond"


def test_one_mark_in_both_tables_is_read():
    first = column(0, 4, "{:.3f}", ".,")
    assert compare_tables(first, column(1, 4, "{:.3f}", ".,")).pvalue > 0.01
    assert compare_tables(first, column(1, 5, "{:.3f}", ".,")).verdict(0.1) == "beyond"


@pytest.mark.parametrize(
    "form",
    ["Rs{:.5f}", "zł{:.5f}", "USDT {:.5f}", "₿{:.5f}", "<={:.5f}", "'{:.5f}", "{:.5f} sq ft", "{:.5f}-"]
    + ["2:{:08.5f}", "2 min {:.5f} sec"],
)
def test_nearly_distinct_quantities_are_measurements(form):
    drift = compare_tables(column(0, 15, form), column(1, 25, form))
    assert drift.kinds == {"x": "measurement"}
    assert drift.verdict(0.5) == "beyond"
    assert compare_tables(column(0, 15, form), column(1, 15, form)).verdict(0.2) == "within"


@pytest.mark.parametrize("form", ["User {}", "{} High Street"])
def test_whole_numbers_among_longer_words_are_no_quantities(form):
    first, second = ({"x": [form.format(start + i) for i in range(500)]} for start in (0, 500))
    assert compare_tables(first, second).kinds == {"x": "identifier"}


@pytest.mark.parametrize("header", ["", "price\n"])
def test_a_declared_decimal_comma_is_no_delimiter(tmp_path, header):
    (path := tmp_path / "prices.csv").write_text(header + "92,39\n101,5\n92,39\n7,25\n")
    counts = count(path, "price" if header else None, decimal=",")
    assert counts.to_dict() == {"92.39": 2, "101.5": 1, "7.25": 1}
    if not header:
        with pytest.raises(ValueError, match="decimal=','"):
            count(path)
        assert count(path, "1", header=False, decimal=",") == counts
        assert count(path, "1", header=False, decimal=",", delimiter=",", count_column=False)["92"] == 2
