"""One outcome written in two ways gives the clean result, or an error that shows both."""

import uuid

import numpy as np
import pandas as pd
import polars as pl
import pytest

from urnstat import Counts, compare_tables, count, total_variation, two_sample_test


@pytest.mark.parametrize(
    "labels",
    [
        [uuid.UUID(int=1), uuid.UUID(int=2)],
        pd.period_range("2024", periods=2, freq="M"),
        pd.interval_range(0, 2),
    ],
)
def test_objects_match_their_own_text(labels):
    objects, texts = Counts(dict.fromkeys(labels, 40)), Counts(dict.fromkeys(map(str, labels), 40))
    assert two_sample_test(objects, texts).pvalue == 1
    assert objects + texts == texts + objects == dict.fromkeys(labels, 80)


@pytest.mark.parametrize("outcomes", [3, 10**9])
def test_durations_stored_in_two_units_are_refused(outcomes):
    micro = np.random.default_rng(0).integers(outcomes, size=500) * 90_000_001
    for coarse in (micro // 1000, micro / 1e6, micro / 86400e6):
        for sides in ((micro, coarse), (coarse, micro)):
            with pytest.raises(ValueError, match="two units.*bare numbers"):
                two_sample_test(*sides)
    with pytest.raises(ValueError, match="two units"):
        two_sample_test(micro // 1000, micro / 86400e6)
    with pytest.raises(ValueError, match="differ in type.*bare numbers"):
        two_sample_test(micro.astype("m8[us]"), micro)
    assert total_variation({1: 0.5, 2: 0.5}, {1000: 0.5, 2000: 0.5}) == 1
    assert two_sample_test({1: 50, 2: 50}, {1000: 40, 2000: 60}).pvalue < 1e-9


DAYS = pd.date_range("2020-01-01", periods=365)
NUMBERS = [f"{x / 7:.3f}" for x in range(3000)]
CODES = [f"U{x}" for x in range(30_000)]


@pytest.mark.parametrize(
    ("clean", "changed"),
    [
        (NUMBERS, [text.replace(".", ",") for text in NUMBERS]),
        (CODES, [text.lower() for text in CODES]),
        (CODES[:50], [text + " " for text in CODES[:50]]),
        (list(DAYS.strftime("%d/%m/%Y")), list(DAYS.strftime("%m/%d/%Y"))),
        (list(DAYS.strftime("%Y-%m-%d")), list(DAYS.strftime("%d.%m.%Y"))),
        (["09:00:00", "13:30:00"] * 50, ["9:00 AM", "1:30 PM"] * 50),
        (["a", None] * 50, ["a", "?"] * 50),
    ],
)
def test_a_changed_spelling_is_refused_however_seldom_labels_repeat(clean, changed):
    with pytest.raises(ValueError, match="spelled in two ways"):
        two_sample_test(clean, changed)


def test_rare_labels_from_one_source_are_not_refused():
    rng = np.random.default_rng(0)
    days = pd.date_range("1990-01-01", periods=9000).strftime("%d/%m/%Y").to_numpy()
    codes = np.array(["".join(row) for row in rng.choice(list("aAbBcC1 "), (9000, 4))])
    versions = [f"{a}.{b}.{c}" for a in range(6) for b in range(9) for c in range(9)]
    for labels in (days, codes, *[versions] * 5):
        for size in (3, 10, 30, 150, 1000):
            assert two_sample_test(*rng.choice(labels, (2, size)).tolist()).pvalue > 1e-4


@pytest.mark.parametrize("form", [pd.DataFrame, pl.DataFrame])
def test_a_long_column_in_two_units_is_refused_too(form):
    micro = np.random.default_rng(0).integers(10**10, size=150_000)
    with pytest.raises(ValueError, match="two units"):
        compare_tables(form({"wait": micro}), form({"wait": micro // 1000}))


def test_a_map_is_one_label_as_a_mapping_and_as_a_list_of_pairs():
    maps = [{"a": 1}, {"a": 1, "b": 2}, {}]
    assert count(maps) == count([list(each.items()) for each in maps])
    assert count([[bytearray(b"a"), bytearray(b"b")]]) == {(b"a", b"b"): 1}
    with pytest.raises(ValueError, match="spelled in two ways"):
        two_sample_test(count([{"b": 1, "a": 2}] * 50), count([[("b", 1), ("a", 2)]] * 50))
    with pytest.raises(ValueError, match="spelled in two ways"):
        two_sample_test(count([{2: 1, 1: 2}] * 50), count([[(2, 1), (1, 2)]] * 50))
