"""What a label is, and how labels are stored.

A label is a value in the form that `plain` gives, so that one outcome has one form in every library.

A label array holds distinct labels and no missing value. Numbers are ascending, as int64, uint64, float64 or
objects. Booleans are objects, so that they print as they were given. Anything else is an array of objects in
no order.
"""

import numbers
import operator
import sys
from collections.abc import Callable, Collection, Iterable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cache
from itertools import chain, islice, repeat
from typing import Any, NamedTuple

import numpy as np

from urnstat._arrays import Bools
from urnstat._labels.duplicates import first_equal, firsts, originals
from urnstat._labels.integers import Array, integer_type, narrow
from urnstat._labels.times import Precise, from_array, plain_timestamp

NUMBERS, TEXT, TUPLES, DATES, TIMES, DURATIONS = "numbers", "strings", "tuples", "dates", "times", "durations"
TIMESTAMPS, ZONED, OBJECTS = "timestamps", "timestamps with a time zone", "objects"
_PLAIN = {int, str, bytes, bool, date, time, timedelta, Precise, type(None)}
_KINDS = (
    ((numbers.Real, Decimal), NUMBERS),
    (str, TEXT),
    (bytes, "bytes"),
    (tuple, TUPLES),
    ((datetime, Precise), TIMESTAMPS),
    (date, DATES),
    (time, TIMES),
    (timedelta, DURATIONS),
    (object, OBJECTS),
)
_SHORT_DECIMAL = 13
"""Decimals of up to this many digits stay apart as floats, which match at 14."""


class Frequencies(NamedTuple):
    """A label array, an amount for each label, and the amount for missing values."""

    labels: Array
    amounts: Array
    missing: Any = 0


def _kind_of(label_type: type) -> str:
    """The family of labels that a type's values can equal."""
    return next(kind for types, kind in _KINDS if issubclass(label_type, types))


kind_of: Callable[[type], str] = cache(_kind_of)


def kind(label: Any) -> str:
    """The family of one label."""
    value = label.value if isinstance(label, Precise) else label
    return ZONED if isinstance(value, datetime) and value.tzinfo else kind_of(type(value))


def kinds(labels: Array) -> set[str]:
    """The families of labels in an array. None has no family."""
    if labels.dtype.kind != "O":
        return {NUMBERS} if len(labels) else set()
    found = set(map(kind_of, set(map(type, labels.flat)) - {type(None)}))
    return {kind(label) for label in labels if label is not None} if TIMESTAMPS in found else found


def is_numeric(labels: Array) -> bool:
    """Whether every label is a number."""
    if labels.dtype.kind != "O":
        return True
    return all(kind_of(type(label)) == NUMBERS for label in labels)


def are_booleans(labels: Array) -> bool:
    """Whether a label array holds False, True or both, and nothing else."""
    return labels.dtype.kind == "O" and 0 < len(labels) <= 2 and all(type(x) is bool for x in labels)


def objects(values: Collection[Any]) -> Array:
    """A flat array of the values, even if they are tuples."""
    return np.fromiter(values, dtype=object, count=len(values))


def as_objects(labels: Array) -> Array:
    """Labels as Python values, among which a whole number is an int."""
    return (
        objects([*map(plain, labels.tolist())])
        if labels.dtype.kind == "f"
        else labels.astype(object, copy=False)
    )


def plain(label: Any) -> Any:
    """A value as a label: None if it is missing, an int if it is whole, a tuple if it is a list or record."""
    if type(label) in _PLAIN:
        return label
    if isinstance(label, float):
        return None if label != label else int(label) if label.is_integer() else float(label)
    if isinstance(label, tuple):
        parts = tuple(map(plain, label))
        return label if hasattr(label, "_fields") and parts == label else parts
    if isinstance(label, list):
        # Arrow and pandas give a map as a list of (key, value) tuples, even if it has one entry.
        single = len(label) == 1 and not (type(label[0]) is tuple and len(label[0]) == 2)
        return plain(label[0]) if single else tuple(map(plain, label))
    if isinstance(label, dict):
        return tuple((name, plain(label[name])) for name in sorted(label, key=str))
    if isinstance(label, Decimal):
        if label.is_finite() and label == label.to_integral_value():
            return int(label)
        short = len(bytes(label.as_tuple().digits).rstrip(b"\0")) <= _SHORT_DECIMAL
        return plain(float(label)) if short or not label.is_finite() else label
    return _unwrap(label)


def _unwrap(label: Any) -> Any:
    """The Python value within a scalar or array of NumPy, pandas, Arrow or a tensor library."""
    pandas = sys.modules.get("pandas")
    if label is np.ma.masked or (pandas and (label is pandas.NA or label is pandas.NaT)):
        return None
    if isinstance(label, datetime):
        return plain_timestamp(label)
    if hasattr(label, "to_timedelta64"):
        label = label.to_timedelta64()
    if isinstance(label, np.ndarray | np.generic) and label.dtype.kind in "mM":
        return plain(from_array(np.ravel(label)))
    if isinstance(label, bytearray):
        return bytes(label)
    if isinstance(label, np.floating):
        return plain(float(label))
    if hasattr(label, "as_py"):
        return plain(label.as_py())
    if hasattr(label, "shape") and hasattr(label, "tolist"):
        return plain(label.tolist())
    if isinstance(label, numbers.Rational) and label.denominator == 1:
        return int(label.numerator) if not isinstance(label, int) else label
    if type(label).__hash__ is None:
        raise TypeError(f"A {type(label).__name__} cannot be an outcome. Use tuples, frozensets or strings.")
    return label


def _are_plain(labels: list[Any], types: set[type]) -> bool:
    if types == {tuple}:
        return set(map(type, chain.from_iterable(labels))) <= _PLAIN
    return types <= _PLAIN


def number_array(values: list[Any]) -> Array:
    """Plain numbers in the quickest array that holds each of them exactly."""
    types = set(map(type, values))
    if types == {bool}:
        return objects(values)
    if all(issubclass(number_type, int) for number_type in types):
        return np.array(values, dtype=integer_type(min(values, default=0), max(values, default=0)))
    if types <= {int, bool, float} and all(type(x) is float or abs(x) <= 2**53 for x in values):
        return np.array(values, dtype=float)
    return objects(values)


def tidy_numbers(values: Array) -> Array:
    """A numeric array without NaN, in the type that label arrays use."""
    if values.dtype.kind != "f":
        return narrow(values)
    values = values.astype(float, copy=False)
    if not np.all(np.isfinite(values) & (values == np.floor(values))):
        return values
    return values.astype(np.int64) if np.abs(values).max(initial=0) < 2**63 else narrow(values)


def tally(labels: Any, amounts: Array, *, distinct: bool = False) -> Frequencies:
    """The total amount for each of any values. `missing` is None if no value is missing.

    `distinct` promises that no two of the given labels are equal, as for the keys of a mapping.
    """
    if isinstance(labels, np.ndarray) and labels.dtype.kind in "iuf":
        absent = labels != labels
        missing = amounts[absent].sum().item() if absent.any() else None
        if missing is not None:
            labels, amounts = labels[~absent], amounts[~absent]
        return Frequencies(*merge_numbers(tidy_numbers(labels), amounts), missing)

    if isinstance(labels, np.ndarray):
        labels = from_array(labels) if labels.dtype.kind in "mM" else labels.tolist()
    values = labels if isinstance(labels, list) else list(labels)
    types, missing = set(map(type, values)), None
    if not _are_plain(values, types):
        values, distinct = [x if type(x) is str else plain(x) for x in values], False
        types = set(map(type, values))
    if type(None) in types:
        types.remove(type(None))
        absent = np.fromiter(map(operator.is_, values, repeat(None)), bool, len(values))
        missing = amounts[absent].sum().item()
        values, amounts = objects(values)[~absent].tolist(), amounts[~absent]
    if all(kind_of(label_type) == NUMBERS for label_type in types):
        return Frequencies(*merge_numbers(number_array(values), amounts), missing)
    labels = objects(values)
    if not distinct and len(kept := originals(equal := first_equal(labels))) < len(labels):
        totals = np.zeros_like(amounts)
        np.add.at(totals, equal, amounts)
        labels, amounts = labels[kept], totals[kept]
    return Frequencies(labels, amounts, missing)


def merge_numbers(values: Array, amounts: Array, *, in_runs: bool = False) -> tuple[Array, Array]:
    """Distinct numbers, ascending, with their total amounts. Values `in_runs` that ascend sort faster."""
    if (values[1:] > values[:-1]).all():
        return values, amounts
    order = np.argsort(values, stable=in_runs)
    values = values[order]
    starts = np.flatnonzero(firsts(values))
    return values[starts], np.add.reduceat(amounts[order], starts)


def comparable(a: Array, b: Array) -> tuple[Array, Array]:
    """Two arrays of numbers in one type that rounds neither."""
    if a.dtype == b.dtype:
        return a, b
    if not (len(a) and len(b)):
        return (a, b.astype(a.dtype)) if len(a) else (a.astype(b.dtype), b)
    a, b = (x.astype(np.int64) if are_booleans(x) else x for x in (a, b))
    letters = {a.dtype.kind, b.dtype.kind}
    signed = a if a.dtype.kind == "i" else b
    dtype: type = object
    if letters == {"i", "u"} and signed.min(initial=0) >= 0:
        dtype = np.uint64
    elif letters == {"i", "f"} and max(-int(signed.min(initial=0)), int(signed.max(initial=0))) <= 2**53:
        dtype = float
    if dtype is object:
        return as_objects(a), as_objects(b)
    return a.astype(dtype, copy=False), b.astype(dtype, copy=False)


def integers_among(labels: Array) -> tuple[Array, Bools]:
    """The labels that are whole numbers, as integers, and which they are."""
    if labels.dtype.kind in "iu":
        return labels, np.ones(len(labels), dtype=bool)
    if labels.dtype.kind == "f":
        whole = np.isfinite(labels) & (labels == np.floor(labels))
    else:
        whole = np.array([isinstance(label, int) for label in labels.tolist()], dtype=bool)
    return (tidy_numbers if labels.dtype.kind == "f" else narrow)(labels[whole]), whole


def label_at(labels: Array, index: int) -> Any:
    """One label, as a Python value."""
    return plain(labels.item(index))


def show(labels: Iterable[Any], limit: int = 3) -> str:
    """The first few labels, for an error message."""
    values = (
        label if isinstance(label, list | dict | set) else plain(label) for label in islice(labels, limit + 1)
    )
    shown = [str(value) if isinstance(value, date | time | timedelta) else repr(value) for value in values]
    words = [word if len(word) <= 80 else word[:77] + "..." for word in shown[:limit]]
    return ", ".join(words) + (", ..." if len(shown) > limit else "")
