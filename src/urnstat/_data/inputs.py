"""Arrays, tensors, mappings and Series of counts or weights, read without importing their libraries."""

import sys
from collections.abc import Mapping, Set
from typing import Any

import numpy as np

from urnstat._data.totals import find_totals
from urnstat._labels.integers import Array
from urnstat._labels.values import plain, show


def is_instance(value: Any, library: str, *names: str) -> bool:
    """Whether `value` is of one of a library's classes. If the library is not loaded, it cannot be."""
    module = sys.modules.get(library)
    return module is not None and isinstance(value, tuple(getattr(module, name) for name in names))


def is_array(value: Any) -> bool:
    """Whether `value` is a NumPy array or a tensor, whose entries are never labelled."""
    return isinstance(value, np.ndarray) or is_instance(value, "torch", "Tensor")


def to_array(values: Any) -> Array:
    """An array or tensor as a NumPy array, from any device and without its gradient."""
    if is_instance(values, "torch", "Tensor"):
        values = values.detach().cpu()
        # NumPy has no type for bfloat16 and the smaller floats.
        return (values.float() if values.is_floating_point() and values.itemsize < 4 else values).numpy()
    array = np.asanyarray(values)
    return array.astype(float) if array.dtype.kind == "V" and "float" in array.dtype.name else array


def drop_unit_axes(array: Array) -> Array:
    """The array without its axes of length 1, but with at least one axis."""
    return array if array.ndim == 1 else np.atleast_1d(array.squeeze())


def holds_columns(table: Mapping[Any, Any]) -> bool:
    """Whether a mapping's values are sequences rather than numbers, judging by the first."""
    first = next(iter(table.values()), None)
    return hasattr(first, "__len__") and not isinstance(first, str) and getattr(first, "ndim", 1) > 0


def read_table(table: Any, what: str) -> tuple[Any | None, Array]:
    """The labels and numbers of a mapping or labelled Series. A bare sequence has None for labels."""
    if type(table) is np.ndarray and table.ndim == 1 and table.dtype.kind in "iuf":
        return None, table
    table = table.compute() if is_instance(table, "dask.dataframe", "Series") else table
    if isinstance(table, Mapping):
        labels, values = list(table), list(table.values())
        if holds_columns(table):
            raise TypeError(f"Expected one number for each outcome, but {show(labels, 1)} has a sequence.")
    elif is_instance(table, "pandas", "Series"):
        index = table.index
        labels = index.get_level_values(0) if index.nlevels == 1 else index
        labels = labels.to_numpy() if isinstance(labels.dtype, np.dtype) else labels.tolist()
        amounts = read_amounts(table.to_numpy(), what)
        if what != "logits":
            _refuse_total(labels, amounts, what)
        return labels, amounts
    elif isinstance(table, str | bytes | Set) or not hasattr(table, "__iter__") or hasattr(table, "columns"):
        raise TypeError(
            f"Expected {what} as a mapping, a labelled Series or a sequence, not {type(table).__name__}."
        )
    else:
        labels, values = None, table if hasattr(table, "__len__") else list(table)
    return labels, read_amounts(values, what)


def _refuse_total(labels: Any, amounts: Array, what: str) -> None:
    # pandas' margins are exact and have a name, and value_counts() may well find half of the values missing.
    for position in find_totals(labels, amounts, exact=True):
        if len(amounts) > 2 and labels[position]:
            raise ValueError(
                f"The {what} include their total, as {labels[position]!r}. Leave it out, or pass "
                "series.to_dict() if it is an outcome."
            )


def read_amounts(values: Any, what: str) -> Array:
    """A flat array of real numbers, in which a missing one is NaN."""
    if isinstance(values, list | tuple) and values and is_instance(values[0], "torch", "Tensor"):
        values = [value.tolist() if hasattr(value, "tolist") else value for value in values]
    array = drop_unit_axes(to_array(values))
    if array.ndim != 1:
        raise ValueError(f"Expected one row of {what}, not an array of shape {array.shape}. Pass one row.")
    if isinstance(array, np.ma.MaskedArray):
        array = np.where(array.mask, np.nan, array.data)
    if array.dtype.kind in "iuf":
        return array
    numbers = [plain(value) for value in array.tolist()]
    wrong = [value for value in numbers if value is not None and not hasattr(value, "as_integer_ratio")]
    if wrong:
        raise TypeError(f"Expected numbers for {what}, not {show(wrong)}. To count samples, use count(...).")
    if any(isinstance(value, int) and abs(value) > sys.float_info.max for value in numbers):
        raise ValueError(f"The {what} reach past 1e308, the largest float. Divide them by their total.")
    return np.array([np.nan if value is None else value for value in numbers], dtype=float)


def refuse_amount(labels: Any | None, amounts: Array, bad: Array, noun: str, remedy: str) -> None:
    """Raises for the first amount that is marked bad, if any is."""
    if bad.any():
        index = int(bad.argmax())
        label = index if labels is None else labels[index]
        raise ValueError(f"The {noun} of outcome {show([label])} is {amounts[index]}. {remedy}")
