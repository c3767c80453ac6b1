"""Samples that are rows: vectors of numbers, or sets of items."""

from collections.abc import Iterator, Mapping, Set
from typing import Any, NamedTuple

import numpy as np

from urnstat._arrays import Floats
from urnstat._data.inputs import is_array, to_array
from urnstat._labels.integers import Array
from urnstat._labels.values import objects, plain, show
from urnstat._sources.frames import fetch


class Rows(NamedTuple):
    values: Array
    """One row for each sample."""
    names: list[Any] | None = None

    def column_names(self) -> list[Any]:
        """Columns with no name are numbered from 0."""
        return self.names or list(range(self.values.shape[1]))


def are_vectors(*samples: Any) -> bool:
    """Whether all are tables of numbers, with two or more columns, and floats among them."""
    kinds: set[str] = set()
    longest = 0  # One row alone is a sample of single numbers.
    for data in samples:
        if isinstance(data, list | tuple) and data and (isinstance(data[0], list) or is_array(data[0])):
            data = np.asarray(data, dtype=None if len(set(map(np.shape, data))) == 1 else object)
        if is_array(data) and data.ndim == 2 and data.shape[1] > 1:
            longest = max(longest, len(data))
            kinds.add(to_array(data[:1]).dtype.kind)
        elif (frame := _frame(data)) is not None and len(types := frame.collect_schema().dtypes()) > 1:
            longest = max(longest, 2)
            kinds |= {
                "f" if t.is_float() else "i" if t.is_numeric() or t.is_boolean() else "O" for t in types
            }
        else:
            return False
    return longest > 1 and "f" in kinds and kinds <= set("fiub")


def _frame(data: Any) -> Any:
    """A Narwhals frame, unless the data are no frame or a table of counts."""
    if not hasattr(type(data), "columns"):
        return None
    import narwhals.stable.v2 as nw

    frame = nw.from_native(data, pass_through=True)
    if not isinstance(frame, nw.DataFrame | nw.LazyFrame):
        return None
    return None if list(frame.collect_schema())[1:] in (["count"], ["proportion"]) else frame


def as_rows(data: Any, name: str, width: int | None = None) -> Rows:
    """From a 2-D array, a frame, or a sequence of rows."""
    if isinstance(data, Rows):
        rows = data
    elif (frame := _frame(data)) is not None:
        rows = Rows(side_by_side(fetch(frame)), list(frame.collect_schema()))
    elif is_array(data):
        array = to_array(data)
        rows = Rows(np.array(array.tolist()) if np.ma.is_masked(array) else np.asarray(array))
    elif isinstance(data, list | tuple | Iterator):
        rows = Rows(_stacked(list(data), name))
    else:
        remedy = " Repeat each row as often as it was seen." if isinstance(data, Mapping) else ""
        raise TypeError(
            f"Expected the {name} as a 2-D array, a frame or a list of rows, not a {type(data).__name__}."
            + remedy
        )
    if width == 1 and rows.values.ndim == 1:
        rows = Rows(rows.values[:, None])
    shape = rows.values.shape
    if len(shape) != 2 or not shape[0] or shape[1] != (width or shape[1]):
        wanted = f"{width:,} entries" if width else "entries"
        raise ValueError(f"The {name} has shape {shape}. It needs a row of {wanted} for each sample.")
    return rows


def side_by_side(columns: list[Array]) -> Array:
    """NumPy would turn numbers into text beside text."""
    are_numbers = all(column.dtype.kind in "fiu" for column in columns)
    return np.column_stack(columns if are_numbers else [column.astype(object) for column in columns])


def _stacked(rows: list[Any], name: str) -> Array:
    if not all(isinstance(row, list | tuple | Set) or (is_array(row) and row.ndim == 1) for row in rows):
        return objects(rows)
    if len(lengths := sorted(set(map(len, rows)))) > 1:
        raise ValueError(f"The {name} has rows of lengths {show(lengths)}. All must be of one length.")
    entries = [entry for row in rows for entry in (row.tolist() if is_array(row) else row)]
    are_numbers = all(isinstance(entry, int | float | np.number) for entry in entries)
    return (np.array(entries) if are_numbers else objects(entries)).reshape(len(rows), *lengths)


def as_numbers(rows: Rows, name: str) -> Floats:
    """The rows in float64. A missing entry is NaN."""
    if rows.values.dtype.kind not in "fiub":
        entries = [plain(entry) for entry in rows.values.ravel().tolist()]
        if wrong := [x for x in entries if x is not None and not hasattr(x, "as_integer_ratio")]:
            raise ValueError(f"Vectors hold numbers, but the {name} holds {show(wrong)}.")
        return np.array(entries, dtype=float).reshape(rows.values.shape)
    return rows.values.astype(float, copy=False)


def complete(rows: Rows, name: str) -> Rows:
    """The same in float64, or an error if an entry is missing."""
    values = as_numbers(rows, name)
    if (missing := np.isnan(values)).any():
        column = rows.column_names()[int(missing.any(axis=0).argmax())]
        raise ValueError(
            f"{missing.any(axis=1).sum():,} of the {len(values):,} rows of the {name} are missing a value, "
            f"as in column {column!r}. Drop those rows, or fill the gaps with a number that does not occur."
        )
    return Rows(values, rows.names)


def matched(first: Rows, second: Rows) -> tuple[Rows, Rows]:
    """With the same columns: by name if both have names, and otherwise by position."""
    if first.names and second.names:
        if unmatched := sorted(set(first.names) ^ set(second.names), key=str):
            raise ValueError(f"Only one of the samples has the columns {show(unmatched)}. Drop those.")
        if first.names != second.names:
            first, second = _by_name(first), _by_name(second)
    if (one := first.values.shape[1]) != (other := second.values.shape[1]):
        raise ValueError(
            f"The first sample has {one:,} columns, and the second {other:,}. Each row must be one sample. "
            "If your samples are in columns, transpose both."
        )
    names = first.names or second.names
    return Rows(first.values, names), Rows(second.values, names)


def _by_name(rows: Rows) -> Rows:
    names = rows.column_names()
    order = sorted(range(len(names)), key=lambda place: repr(names[place]))
    return Rows(rows.values[:, order], [names[place] for place in order])
