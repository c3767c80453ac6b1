"""The one door through which every kind of data becomes counts."""

import os
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Any

import numpy as np

from urnstat._data import Counts
from urnstat._data.inputs import holds_columns, is_array, is_instance, to_array
from urnstat._labels.values import show
from urnstat._sources.arrays import count_array, count_iterable
from urnstat._sources.frames import plain_values
from urnstat._sources.series import either, reading

_FILE_ENDINGS = (".csv", ".tsv", ".txt", ".parquet", ".json", ".jsonl", ".ndjson", ".xlsx", ".gz")


def count(
    data: Any, column: Any = None, *, count_column: Any = None, unit: Any = None, **file_options: Any
) -> Counts:
    """How often each outcome occurs in the data.

    `data` is an iterable of hashable outcomes, an array or tensor (a row of a 2-D array is one outcome), a
    Series, a frame, a mapping of columns, or a file given as a `Path`. For the last three, `column` names the
    outcomes. `count_column` says that each row stands for that many samples, or with False for one. A list
    of columns makes each outcome a tuple. `unit` names a column such as the user, and counts one row of each.
    A frame's own engine counts its rows.

    Data that already are counts, a mapping or the result of ``value_counts()``, keep their meaning.

    >>> count(["tea", "coffee", "tea", None])
    Counts({'tea': 2, 'coffee': 1, None: 1})
    >>> count({"drink": ["tea", "coffee", "tea"], "cups": [2, 1, 3]}, "drink", count_column="cups")
    Counts({'tea': 5, 'coffee': 1})
    """
    if isinstance(data, str) and (column is not None or data.lower().endswith(_FILE_ENDINGS)):
        raise TypeError(f"Cannot count the string {show([data])}. Pass Path(...) for a file, or list(...).")
    if hasattr(data, "ngroups"):
        raise TypeError("Cannot count a groupby. Pass one group, or Counts(groupby.size()) for their sizes.")
    asks_for_table = bool(file_options) or any(name is not None for name in (column, count_column, unit))
    if not asks_for_table and (counts := _count_directly(data)) is not None:
        return counts

    from urnstat._sources.tables import Rows, count_table
    from urnstat._sources.tables.frame import count_samples, open_frame

    if asks_for_table or isinstance(data, os.PathLike | Mapping):
        return count_table(_records_as_columns(data), column, Rows(count_column, unit), **file_options)
    frame = open_frame(data)
    return count_samples(data) if frame is None else count_table(frame, None, Rows())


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
        if (found := reading(data)) == "either":
            raise either(data, "data")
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
    return is_instance(data, "pandas", "Series") and data.name == "count" and reading(data) == "counts"
