"""The one door through which every kind of data becomes counts."""

import os
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from urnstat._data import Counts
from urnstat._data.inputs import holds_columns, is_array, is_instance, to_array
from urnstat._labels.values import is_numeric, show
from urnstat._sources import series
from urnstat._sources.arrays import count_array, count_iterable
from urnstat._sources.frames import Frame, is_named, no_such_column, open_frame, plain_values

_FILE_ENDINGS = (".csv", ".tsv", ".txt", ".parquet", ".json", ".jsonl", ".ndjson", ".xlsx", ".gz")


def count(
    data: Any, column: Any = None, *, count_column: Any = None, unit: Any = None, **file_options: Any
) -> Counts:
    """How often each outcome occurs in the data.

    `data` is an iterable of hashable outcomes, an array or tensor (a row of a 2-D array is one outcome), a
    Series, a frame, a mapping of columns, or a file given as a `Path`. For the last three, `column` names the
    outcomes. `count_column` says that each row stands for that many samples, or with False for one. Except in
    a file, a list of columns makes each outcome a tuple. A frame's own engine counts its rows.

    Data that already are counts, a mapping or the result of ``value_counts()``, keep their meaning.

    >>> count(["tea", "coffee", "tea", None])
    Counts({'tea': 2, 'coffee': 1, None: 1})
    >>> count({"drink": ["tea", "coffee", "tea"], "cups": [2, 1, 3]}, "drink", count_column="cups")
    Counts({'tea': 5, 'coffee': 1})
    """
    if unit is not None:
        from urnstat._sources.readers.rows import Rows
        from urnstat._sources.tables import count_rows, open_table

        return count_rows(open_table(data, **file_options), column, Rows(count_column, unit))
    if isinstance(data, os.PathLike):
        from urnstat._sources.files import read_counts

        return read_counts(data, column, count_column, **file_options)
    if file_options:
        raise TypeError(
            f"count got the option {show(file_options)}, but only a file, as a Path, takes options."
        )
    if isinstance(data, str) and (column is not None or data.lower().endswith(_FILE_ENDINGS)):
        raise TypeError(f"Cannot count the string {show([data])}. Pass Path(...) for a file, or list(...).")
    if hasattr(data, "ngroups"):
        raise TypeError("Cannot count a groupby. Pass one group, or Counts(groupby.size()) for their sizes.")
    if column is not None or count_column is not None:
        data = _records_as_columns(data)
    elif (counts := _count_directly(data)) is not None:
        return counts
    if isinstance(data, Mapping):
        return _count_column(data, column, count_column)
    if (frame := open_frame(data)) is not None:
        return count_frame(frame, column, count_column)
    if column is not None or count_column is not None:
        raise TypeError(
            f"A {type(data).__name__} has no columns. Pass a frame, a mapping of columns or a Path."
        )
    if hasattr(data, "__array__"):
        return count_array(to_array(data))
    if isinstance(data, Iterable):
        return count_iterable(data)
    raise TypeError(f"Cannot count a {type(data).__name__}. Pass samples, counts, a frame or a Path.")


def _records_as_columns(data: Any) -> Any:
    """A list of mappings or a structured array as a mapping of columns, and anything else as it is."""
    if isinstance(data, np.ndarray) and data.dtype.names:
        return {name: data[name] for name in data.dtype.names}
    if isinstance(data, list) and data and all(isinstance(row, Mapping) for row in data):
        return {name: [row.get(name) for row in data] for name in dict.fromkeys(chain.from_iterable(data))}
    return data


def _count_directly(data: Any) -> Counts | None:
    """Counts whatever needs no frame library."""
    if is_array(data):
        return count_array(to_array(data))
    if isinstance(data, Counts):
        return data
    if isinstance(data, Mapping):
        return None if holds_columns(data) else Counts(data)
    if is_instance(data, "pyarrow", "StructArray") and is_value_counts(data):
        return Counts._from_rows(data.field("values").to_pylist(), data.field("counts").to_numpy())
    single = is_instance(data, "polars", "DataFrame") and data.width == 1
    inner = data.to_series() if single else data
    if is_instance(inner, "polars", "Series") and is_value_counts(inner):
        return count(inner.struct.unnest())
    names = list(data.columns) if is_instance(data, "pandas", "DataFrame") else []
    data = data.iloc[:, 0] if names in (["count"], ["proportion"]) else data
    if is_instance(data, "dask.dataframe", "Series") and data.name in ("count", "proportion"):
        data = data.compute()
    if is_instance(data, "pandas", "Series") and data.name in ("count", "proportion"):
        if (found := series.reading(data)) == "either":
            raise series.either(data, "data")
        if found == "counts":
            return Counts(data)
    if is_instance(data, "pandas", "Series", "Index"):
        if (values := plain_values(data)) is not None:
            return count_array(values)
        return None if hasattr(data, "index") else count(data.to_series(name="outcome"))
    if type(data).__module__ in ("builtins", "itertools", "collections") and isinstance(data, Iterable):
        return count_iterable(data)
    return None


def is_value_counts(data: Any) -> bool:
    """Whether a Series or Arrow array is the result of ``value_counts()``."""
    if is_instance(data, "pyarrow", "StructArray"):
        return [field.name for field in data.type] == ["values", "counts"]
    if is_instance(data, "polars", "Series"):
        fields = [field.name for field in getattr(data.dtype, "fields", ())]
        return fields in ([data.name, "count"], [data.name, "proportion"])
    return is_instance(data, "pandas", "Series") and data.name == "count" and series.reading(data) == "counts"


def count_frame(frame: Frame, column: Any, count_column: Any) -> Counts:
    """As `count` does, with its refusal of what may be a table of counts."""
    names = frame.names()
    if column is None and count_column is None and len(names) == 2:
        if names[1] == "proportion":
            raise series.proportions()
        if names[1] == "count":
            count_column = "count"
    column = _only_column(names, count_column) if column is None else column
    counts = frame.counts(column, count_column)
    if count_column is None:
        _refuse_table_of_counts(counts, names, column, partial(frame.counts, column))
    return counts


def _refuse_table_of_counts(
    counts: Counts, names: list[Any], column: Any, counted: Callable[[Any], Counts]
) -> None:
    """A table that lists each outcome once, beside nothing but whole numbers, has two readings."""
    others = [name for name in names if name != column]
    if len(names) != 2 or len(others) != 1 or counts.total > len(counts):
        return
    name = str(others[0]).lower()
    named = series.COUNT_NAMES.fullmatch(name)
    labels = counts._labels
    spread = is_numeric(labels) and (
        labels.dtype.kind != "i" or not len(labels) or np.ptp(labels / 2) >= len(labels)
    )
    if not named and (len(counts) < 2 or spread or series.ID_NAMES.fullmatch(name)):
        return
    try:
        amounts = counted(others[0])
    except (TypeError, ValueError):
        return  # The other column holds no counts.
    steps = np.diff(np.sort(amounts._counts))
    if not named and (amounts.total < series.TYPICAL_COUNT * len(counts) or (steps == 1).all()):
        return
    raise series.counts_or_samples(
        f"Each outcome of {column!r} has one row, so the column {others[0]!r} may hold its count.", others[0]
    )


def _count_column(table: Mapping[Any, Any], column: Any, count_column: Any) -> Counts:
    column = _only_column(list(table), count_column) if column is None else column
    for name in (*(column if isinstance(column, list) else [column]), count_column):
        if is_named(name) and name not in table:
            raise no_such_column(name, table)
    values: Any = (
        list(zip(*(table[x] for x in column), strict=True)) if isinstance(column, list) else table[column]
    )
    if not is_named(count_column):
        # A column is samples, whatever a Series calls itself.
        counts = count(values.rename(None) if is_instance(values, "pandas", "Series") else values)
        if count_column is None:
            _refuse_table_of_counts(counts, list(table), column, partial(_count_column, table, column))
        return counts
    labels, amounts = list(values), table[count_column]
    if len(labels) != len(amounts):
        raise ValueError(f"{column!r} has {len(labels):,} rows, but {count_column!r} has {len(amounts):,}.")
    return Counts._from_rows(labels, amounts)


def _only_column(names: list[Any], count_column: Any) -> Any:
    free = [name for name in names if not is_named(count_column) or name != count_column]
    if len(free) != 1:
        raise ValueError(
            f"Say which column holds the outcomes, as in count(table, column): {show(free, 20)}."
        )
    return free[0]
