"""Three decimals after a comma look just like thousands."""

import numpy as np
import pytest

from urnstat import compare_tables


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
