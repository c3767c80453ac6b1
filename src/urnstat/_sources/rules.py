"""What data mean, where they could be samples or counts."""

from collections.abc import ItemsView, Mapping, ValuesView
from typing import Any

import numpy as np

from urnstat._data import Counts, Distribution
from urnstat._data.inputs import is_array, is_instance, to_array
from urnstat._data.laws.from_scipy import is_scipy
from urnstat._labels.values import show
from urnstat._sources.counting import count, is_value_counts
from urnstat._sources.series import SHORT, are_sample_columns, are_shares, counts_outcomes, either, reading
from urnstat._sources.subsets import is_written, refuse_wholes

_LEAST_TALLIED, _MOST_ZIGZAG = 20, 1.5
"""A histogram holds so many samples, and climbs at most this many times its height in all."""
_UNLIKELY = 1e-6
"""A histogram's peak is hardly a sample of a reference that gives values so high less chance than this."""


def as_counts(data: Any, against: Distribution | None = None, *, name: str = "data") -> Counts:
    """The counts of one sample, which is to be tested `against` a reference."""
    if against is not None and _is_settled_as_counts(data, against):
        data = Counts(_only_column(data))
    counts = _read(data, name)
    if against is None:
        return counts
    if counts.total != against._size:
        if not against._is_support or _is_named_count(data):
            refuse_histogram(data, counts, against)
        return counts
    if _could_be_counts(data, counts):
        raise ValueError(
            f"The data are {counts.total:,} integers, as many as there are outcomes, so they could be "
            "counts or samples. Pass Counts(data) for the counts of outcomes 0..n-1, "
            "Counts(dict(zip(outcomes, data))) for those of other outcomes, or count(data) for samples."
        )
    if _are_shares(data, counts):
        raise _proportions_error(counts)
    if against._unnamed and _are_items(data, counts):
        raise _items_error(counts)
    return counts


def refuse_histogram(data: Any, counts: Counts, against: Distribution | None = None) -> None:
    """Refuses a few bare integers that rise and fall as counts do, unless they suit the reference."""
    if counts.total < 3 or not _could_be_few_counts(data, counts):
        return
    heights = np.ravel(to_array(data) if is_array(data) else list(data)).astype(float)
    top, peak = heights.max(), int(heights.argmax())
    climb = np.diff(heights, prepend=0).clip(min=0).sum()
    if heights.sum() < _LEAST_TALLIED or climb > _MOST_ZIGZAG * top or heights[-1] > top / 3:
        return
    is_outlier = peak > 0 and heights[peak - 1] < top / 4
    are_sorted_samples = top < np.count_nonzero(heights)
    if is_outlier or are_sorted_samples:
        return
    suits = against is not None and (against._bounds is None or against.cdf(top - 1) <= 1 - _UNLIKELY)
    if not suits or counts.total >= SHORT:
        raise ValueError(
            f"The data are {counts.total} integers that rise and fall as counts do, so they could be counts "
            "or samples. Pass Counts(data) for the counts of 0, 1, 2, ..., or count(data) for samples."
        )


def as_two_counts(a: Any, b: Any) -> tuple[Counts, Counts]:
    """The counts of two samples that are to be compared."""
    first, second = _read(a, "first sample"), _read(b, "second sample")
    if (
        first.total == second.total
        and _could_be_few_counts(a, first)
        and _could_be_few_counts(b, second)
        and not are_sample_columns(a, b)
    ):
        raise ValueError(
            f"Both samples are {first.total} integers, so they could be counts or samples. Pass "
            "Counts(a) and Counts(b) for counts, or count(a) and count(b) for samples."
        )
    if first.total == second.total < SHORT and _are_shares(a, first) and _are_shares(b, second):
        raise _proportions_error(first)
    if is_written(a) and is_written(b):
        refuse_wholes(first, second)
    if _are_items(a, first) and _are_items(b, second):
        raise _items_error(first)
    return first, second


def _are_items(data: Any, counts: Counts) -> bool:
    """Whether data that were read as samples pair each of some labels with a whole number, 0 or more."""
    if not isinstance(data, list | tuple | ItemsView | zip) or not 1 < len(counts) == counts.total:
        return False
    if not all(type(x) is tuple and len(x) == 2 and type(x[1]) is int and 0 <= x[1] < 2**31 for x in counts):
        return False
    return len(dict(iter(counts))) == len(counts)


def _items_error(counts: Counts) -> ValueError:
    return ValueError(
        f"The samples ({show(counts)}) could be outcomes with their counts, as from most_common(). Pass "
        "dict(data) for counts, or count(data) if each pair is one sample."
    )


def _are_shares(data: Any, counts: Counts) -> bool:
    labels = counts._labels
    if isinstance(data, Mapping) or is_value_counts(data) or labels.dtype.kind != "f":
        return False
    if not len(labels) or labels[0] < 0 or not 0.9 < labels @ counts._counts < 110:
        return False
    return are_shares(np.repeat(labels, counts._counts))


def _proportions_error(counts: Counts) -> ValueError:
    return ValueError(
        f"The samples ({show(counts)}) add up to 1 or 100, so they look like proportions, which have lost "
        "the sample size. Pass the counts in Counts(...), or count(data) if these really are samples."
    )


def _read(data: Any, name: str) -> Counts:
    if isinstance(data, Counts) and data.total:
        return data
    if isinstance(data, Distribution) or is_scipy(data):
        raise TypeError(
            f"Expected samples or counts as the {name}, not a distribution. To test data against a "
            "distribution, use identity_test(data, reference)."
        )
    if isinstance(data, str | bytes):
        raise TypeError(
            f"Expected samples or counts as the {name}, not the string {show([data])}. Pass Path(...) for a "
            "file, or list(...) for its characters."
        )
    # The result of a groupby has a named index, and one partition or no name of its own.
    lazy = is_instance(data, "dask.dataframe", "Series") and data._meta.index.names[0] is not None
    if lazy and (data.npartitions == 1 or data.name is None):
        data = data.compute()
    column = _only_column(data)
    if is_instance(column, "pandas", "Series") and reading(column) == "either":
        raise either(column, name)
    if is_instance(data, "polars", "Series") and data.name == "count" and data.dtype.is_integer():
        raise ValueError(
            f"The {name} is a Series named 'count', so it could be counts or samples. Pass "
            "Counts(dict(zip(outcomes, series))) for counts, or count(series) for samples."
        )
    shape = _shape(data)
    if sum(length > 1 for length in shape) > 1:
        raise ValueError(
            f"The {name} has shape {shape}. Pass count(data) if each row is one outcome, or flatten it if "
            "each entry is one."
        )
    counts = count(data)
    if not counts.total:
        raise ValueError(f"There are no samples in the {name}: it is empty. At least one is needed.")
    return counts


def _only_column(data: Any) -> Any:
    return data.iloc[:, 0] if is_instance(data, "pandas", "DataFrame") and data.shape[1] == 1 else data


def _is_settled_as_counts(data: Any, against: Distribution) -> bool:
    column = _only_column(data)
    if not is_instance(column, "pandas", "Series") or reading(column) == "counts":
        return False
    return counts_outcomes(column, against)


def _shape(data: Any) -> tuple[int, ...]:
    if is_array(data):
        return tuple(data.shape)
    if isinstance(data, list | tuple) and data:
        if isinstance(data[0], list):
            return (len(data), len(data[0]))
        if is_array(data[0]):
            return (len(data), *data[0].shape)
    return ()


def _is_named_count(data: Any) -> bool:
    return is_instance(data, "pandas", "Series") and data.name == "count"


def _could_be_few_counts(data: Any, counts: Counts) -> bool:
    """Long sequences are taken for samples, but ``value_counts().reindex(range(n))`` may be of any length."""
    return (counts.total < SHORT or _is_named_count(data)) and _could_be_counts(data, counts)


def _could_be_counts(data: Any, counts: Counts) -> bool:
    """Whether data that were read as samples are a bare sequence of whole numbers, 0 or more."""
    labels = counts._labels
    if labels.dtype.kind != "i" or counts._missing or labels[0] < 0:
        return False
    if isinstance(data, list | tuple | ValuesView):
        return True
    return (hasattr(data, "dtype") or hasattr(data, "type")) and not is_value_counts(data)
