import pandas as pd
import pytest

import urnstat as us
from urnstat._data.totals import find_totals


@pytest.mark.parametrize(
    ("table", "totals"),
    [
        ({"a": 10, "b": 20, "Total": 30}, ["Total"]),
        ({"Gesamt:": 30, "a": 10, "b": 20}, ["Gesamt:"]),
        ({"a": 10, "b": 20, "Total (all 50 states)": 90}, ["Total (all 50 states)"]),
        ({"a": 0.33, "b": 0.33, "c": 0.35, "sum": 1}, ["sum"]),
        ({"a": 10, "b": 20, "Subtotal": 30, "Total": 30}, ["Subtotal", "Total"]),
        ({"a": 10, "b": 20, "All": 30}, ["All"]),
        ({"a": 10, "b": 20, None: 30}, [None]),
        ({"a": 10, "Total": 10}, ["Total"]),
        ({"Partial": 77, "Annular": 72, "Total": 68, "Hybrid": 7}, []),
        ({"Partial": 20, "Total": 68}, []),
        ({"Some": 10, "None": 20, "All": 31}, []),
        ({"a": 10, "b": 20, "c": 30}, []),
        ({"Total": 5}, []),
        ({"a": 0, "b": 0, "Total": 0}, []),
    ],
)
def test_a_total_is_told_by_its_label_and_its_amount(table, totals):
    labels = list(table)
    assert [labels[i] for i in find_totals(labels, list(table.values()))] == totals


def test_a_series_is_refused_wherever_its_total_stands():
    series = pd.Series({"Summe": 30, "a": 10, "b": 20})
    with pytest.raises(ValueError, match="include their total, as 'Summe'"):
        us.Counts(series)
    assert us.Counts(series.to_dict()).total == 60


@pytest.mark.parametrize("samples", [["sum"] * 6 + ["max", "min"], [None, None, "a", "b"]])
def test_the_commonest_of_value_counts_is_no_total(samples):
    assert us.Counts(pd.Series(samples, dtype=object).value_counts(dropna=False)) == us.count(samples)
