"""Each refusal of data or a reference, beside the call that its message suggests."""

from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats

from urnstat import Counts, Distribution, count, identity_test, independence_test, per_draw_test
from urnstat import two_sample_test as two_samples

HEIGHTS = [26, 16, 9, 5, 3, 1]
PAIRS = Counter(a=50, b=40).most_common()
SERIES = pd.Series({"a": 5, "b": 4})
POLARS = pl.Series("count", [5, 4])
ROWS = np.array([[0, 1], [1, 0], [0, 1]])
MARGINS = [[30, 10], [10, 30], [40, 40]]
CODES = np.random.default_rng(0).integers(2, size=(40, 2))
LONG = pd.DataFrame({"g": list("aaabbbccc"), "o": list("uvw") * 3, "n": 4})
NUMBERS = pd.DataFrame({"u": [3, 9], "v": [8, 2]})
ONE_BASED = [1, 2, 3, 3]


@pytest.mark.parametrize(
    ("test", "refused", "words", "remedy", "samples"),
    [
        (identity_test, (HEIGHTS, 6), "Counts(data)", (Counts(HEIGHTS), 6), 60),
        (identity_test, ([0, 1, 1], 3), "count(data)", (count([0, 1, 1]), 3), 3),
        (identity_test, (HEIGHTS, stats.poisson(1)), "Counts(data)", (Counts(HEIGHTS), stats.poisson(1)), 60),
        (identity_test, (Counts([5, 4]), ["a", "b"]), "dict(zip(", (Counts({"a": 5, "b": 4}), ["a", "b"]), 9),
        (identity_test, (ONE_BASED, 3), "range(1, 4)", (ONE_BASED, range(1, 4)), 4),
        (identity_test, (ONE_BASED, [1, 2, 3]), "uniform(", (ONE_BASED, Distribution.uniform([1, 2, 3])), 4),
        (identity_test, ([0, 0, 1], [1, 2]), "Distribution(", ([0, 0, 1], Distribution([1, 2])), 3),
        (identity_test, (["a", None], {"a": 1}), "outcome None", (["a", None], {"a": 1, None: 1}), 2),
        (identity_test, (["a"], count("ab")), "to_dict()", (["a"], Distribution(count("ab").to_dict())), 1),
        (identity_test, ([0], [0.3, 0.3]), "normalize", ([0], Distribution([0.3, 0.3], normalize=True)), 1),
        (identity_test, (ROWS, 2), "count(data)", (count(ROWS), 2), 3),
        (identity_test, (ROWS, 2), "flatten", (ROWS.ravel(), 2), 6),
        (two_samples, ("aab", "abb"), "list(...)", (list("aab"), list("abb")), 6),
        (two_samples, (PAIRS, PAIRS), "dict(data)", (dict(PAIRS), dict(PAIRS)), 180),
        (two_samples, (PAIRS, PAIRS), "count(data)", (count(PAIRS), count(PAIRS)), 4),
        (two_samples, (SERIES, ["a"]), "Counts(series)", (Counts(SERIES), ["a"]), 10),
        (two_samples, (SERIES, [5]), "to_numpy()", (count(SERIES.to_numpy()), [5]), 3),
        (two_samples, (POLARS, [5]), "count(series)", (count(POLARS), [5]), 3),
        (independence_test, (MARGINS,), "Counts(row)", (dict(enumerate(map(Counts, MARGINS))),), 160),
        (independence_test, (MARGINS,), "Leave them out", (MARGINS[:-1],), 80),
        (independence_test, (CODES,), "two arguments", tuple(CODES.T), 40),
        (independence_test, (LONG.g, LONG.o), "zip(x, y)", (count(zip(LONG.g, LONG.o, strict=True)),), 9),
        (
            independence_test,
            (LONG.g, LONG.o),
            "count_column",
            (count(LONG, ["g", "o"], count_column="n"),),
            36,
        ),
        (independence_test, (NUMBERS,), "to_numpy()", (NUMBERS.to_numpy(),), 22),
        (independence_test, (LONG.g[:4], LONG.o[1:5]), "to_numpy()", (LONG.g[:4].to_numpy(), LONG.o[1:5]), 4),
        (independence_test, (list("ab"), list("abb")), "one mapping", ({1: list("ab"), 2: list("abb")},), 5),
        (per_draw_test, ([1, 2], [[0.5, 0.5]] * 2), "subtract 1", ([0, 1], [[0.5, 0.5]] * 2), 2),
        (per_draw_test, ([0, 1], [30, 70]), "divide them by 100", ([0, 1], [0.3, 0.7]), 2),
    ],
)
def test_the_remedy_gives_the_reading_that_it_names(test, refused, words, remedy, samples):
    with pytest.raises((ValueError, TypeError)) as error:
        test(*refused)
    assert words in str(error.value)
    assert test(*remedy).samples == samples
