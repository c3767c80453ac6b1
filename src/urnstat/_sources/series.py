"""Whether a Series holds samples, or the counts of the labels in its index."""

import math
import re
from typing import Any, Literal

import numpy as np

from urnstat._arrays import Floats
from urnstat._data import Counts, Distribution
from urnstat._data.inputs import is_instance, to_array
from urnstat._errors import InputError, option
from urnstat._labels.folding import is_date
from urnstat._labels.values import is_numeric, show, tidy_numbers

Reading = Literal["samples", "counts", "either"]

SHORT = 100
"""Fewer bare integers than this may well be counts."""
COUNT_NAMES = re.compile(
    r"n|nn|len|size|cnt|num|number|freq|frequency|total|tally|times|observed|occurrences|anzahl|"
    r"count(_star)?\(.*\)|(.*[ _])?counts?|(n|num|count|number of)[ _].*"
)
ID_NAMES = re.compile(r"(.*[ _])?(id|key|index|row|no|#)")
TYPICAL_COUNT = 5
"""A column of another name may hold counts if it averages this much, and does not just number the rows."""
_FEWEST_ROWS = 8
"""Two columns of fewer whole numbers are more often a table of counts than samples."""
_TOGETHER = 0.9
"""Two columns of counts of the same outcomes tend to have a correlation above this. Two samples have none."""
_MOST_ROUNDED = 30
"""More rounded numbers than these come near 100 too often by chance."""


def counts_or_samples(suspicion: str, column: Any) -> InputError:
    """Refuses rows whose `column` may hold counts, with the remedy for each reading."""
    return InputError(
        f"{suspicion} If so, pass ",
        option("count_column", column),
        ". If each row is one sample, pass ",
        option("count_column", False),
        ".",
    )


def reading(series: Any) -> Reading:
    """What a pandas Series holds, judged by its name, its index and its values. Raises for shares."""
    index, name = series.index, series.name if isinstance(series.name, str) else None
    labelled = _is_labelled(index)
    shuffled = series.name is None and not index.is_monotonic_increasing
    if not (labelled or shuffled or name in ("count", "proportion")):
        return "samples"
    if series.dtype.kind not in "iuf" or not index.is_unique:
        return "samples"
    values = series.to_numpy(float, na_value=np.nan)
    known = values[~np.isnan(values)]
    if not len(known) or known.min() < 0:
        return "samples"
    if name == "proportion" and (labelled or series.is_monotonic_decreasing or are_shares(known)):
        raise proportions()
    if (known != np.floor(known)).any():
        if (labelled or name == "count") and are_shares(known):
            raise proportions()
        return "samples"
    if name != "count" or len(known) < len(values):
        return "either"
    if labelled:
        return "counts" if _could_be_value_counts(series) else "either"
    return "samples" if _numbers_rows(index) and not series.is_monotonic_decreasing else "either"


def are_shares(values: Floats) -> bool:
    """Whether numbers add up to 1 or to 100. A few of them may be off by as much as their rounding."""
    slack = 0.0
    if len(values) <= _MOST_ROUNDED:
        places = next(
            (places for places in range(7) if np.allclose(values, values.round(places), 1e-12, 0)), 7
        )
        slack = math.sqrt(len(values)) * 10.0**-places
    total = values.sum()
    return any(abs(total - whole) <= min(slack + 1e-6 * whole, 0.02 * whole) for whole in (1, 100))


def _could_be_value_counts(series: Any) -> bool:
    index = series.index
    # Only categories are counted when they do not occur.
    categories = any(level.dtype.name == "category" for level in getattr(index, "levels", [index]))
    if series.dtype.kind == "f" or _numbers_rows(index) or not (categories or series.min() > 0):
        return False
    if series.is_monotonic_decreasing:
        return True
    # Out of the order of their counts, keys with no name or with a time are those of a table's rows too.
    keys = index[0] if index.nlevels > 1 else [index[0]]
    timed = any(is_date(key) or hasattr(key, "to_timestamp") for key in keys)
    return (categories or index.names[0] is not None) and not timed


def _is_labelled(index: Any) -> bool:
    """An index of integers or times that has no name may just number the rows."""
    return index.names[0] is not None or index.dtype.kind not in "iuM"


def _numbers_rows(index: Any) -> bool:
    return is_instance(index, "pandas", "RangeIndex")


def counts_outcomes(series: Any, reference: Distribution) -> bool:
    """Whether a Series' index holds the reference's outcomes, and its values cannot be samples of them.

    That is so if the index lists just the outcomes and some value is no outcome, or if most of its labels are
    outcomes and no value is.
    """
    index = series.index
    named = _is_labelled(index)
    if not (named or len(index) == reference._size) or series.dtype.kind not in "iuf" or not index.is_unique:
        return False
    values = series.to_numpy(float, na_value=np.nan)
    if not len(values) or not ((values >= 0) & (values == np.floor(values))).all():
        return False
    if not named and _numbers_rows(index) and index[0] == 0:
        return False  # A default index says nothing.
    outcomes = reference._layout.outcomes
    if len(index) > 2 * outcomes.size:
        return False
    labels = Counts._from_rows(index.tolist(), np.ones(len(index)))._labels
    if reference._unnamed and not is_numeric(labels):
        found = np.full(len(labels), len(labels) == outcomes.size)
    else:
        found = outcomes.locate(labels)[1]
    possible = outcomes.locate(tidy_numbers(np.unique(values)))[1]
    if found.all() and len(labels) == outcomes.size:
        return not possible.all()
    return bool(named and 2 * found.sum() > len(labels) and not possible.any())


def are_sample_columns(a: Any, b: Any) -> bool:
    """Whether two sequences of whole numbers, of one length, are columns of a frame with a sample a row.

    A table of counts has few rows, or names such as "count", or columns that rise and fall together.
    """
    if not (_is_named_column(a) and _is_named_column(b)) or len(a) < _FEWEST_ROWS:
        return False
    x, y = (values - values.mean() for values in (to_array(a).astype(float), to_array(b).astype(float)))
    return bool(x @ y <= _TOGETHER * math.sqrt((x @ x) * (y @ y)))


def _is_named_column(data: Any) -> bool:
    if is_instance(data, "pyarrow", "ChunkedArray"):
        return True
    name = getattr(data, "name", None)
    return isinstance(name, str) and name != "" and not COUNT_NAMES.fullmatch(name.lower())


def refuse_unpaired(a: Any, b: Any, remedy: str) -> None:
    """Raises for two pandas objects whose indexes differ, as labels and positions then disagree."""
    if all(is_instance(x, "pandas", "Series", "DataFrame") for x in (a, b)) and not a.index.equals(b.index):
        raise ValueError(
            f"The two arguments differ in their index ({show(a.index)} and {show(b.index)}), so their rows "
            f"may not pair up. {remedy}"
        )


def either(series: Any, name: str) -> InputError:
    """The refusal of a Series that has two readings."""
    return InputError(
        f"The {name} is a Series of whole numbers, with the index {show(series.index)}, so it could be "
        "counts or samples. Pass Counts(series) for the counts of those labels, or count(series.to_numpy()) "
        "for samples."
    )


def proportions() -> InputError:
    return InputError(
        "These are proportions or percentages, which have lost the sample size. Pass the counts, as from "
        "value_counts() without normalize=True, or count(series.to_numpy()) if they really are samples."
    )
