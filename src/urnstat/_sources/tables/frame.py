"""A data frame as a `Table`. The frame's own engine groups the rows, and only counts come back."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from importlib import import_module
from typing import Any

import numpy as np

from urnstat._arrays import Ints
from urnstat._data import Counts
from urnstat._data.declared_order import Order, declared_order
from urnstat._data.inputs import is_array, is_instance, to_array
from urnstat._labels.integers import Array
from urnstat._labels.values import plain, show
from urnstat._sources.arrays import count_array, count_iterable
from urnstat._sources.frames import (
    can_group,
    fetch,
    is_eager,
    plain_values,
    ready_to_query,
    with_floats,
    with_positions,
)
from urnstat._sources.queries import QueriedColumn, fetch_row
from urnstat._sources.tables.grouped import GroupedColumn, GroupKey
from urnstat._sources.tables.interface import Table, if_complete, is_long, most_queried_groups, sorts_quickly
from urnstat._sources.tables.priorities import Priorities
from urnstat._sources.tables.tally import Groups, Tally

_ROW = "urnstat_row"


def open_frame(data: Any) -> "FrameTable | None":
    """A frame or Series of any library that Narwhals knows, as a table. Anything else gives None."""
    import narwhals.stable.v2 as nw

    if is_instance(data, "pyarrow", "Array"):
        data = import_module("pyarrow").chunked_array([data])
    elif is_instance(data, "pyarrow", "RecordBatch", "RecordBatchReader"):
        data = import_module("pyarrow").table(data)
    elif is_instance(data, "pandas", "Series") or is_instance(data, "dask.dataframe", "Series"):
        data = data.to_frame("outcome")
    frame = nw.from_native(data, allow_series=True, pass_through=True)
    if isinstance(frame, nw.Series):
        frame = frame.alias("outcome").to_frame()
    if not isinstance(frame, nw.DataFrame | nw.LazyFrame):
        return None
    names = list(frame.columns if is_eager(frame) else frame.collect_schema().names())
    return FrameTable(ready_to_query(frame, len(names)), names)


def count_samples(values: Any) -> Counts:
    """The counts of an array, a Series or any other iterable of samples, whatever it calls itself."""
    if is_array(values):
        return count_array(to_array(values))
    if is_instance(values, "pandas", "Series", "Index"):
        if (array := plain_values(values)) is not None:
            return count_array(array)
        values = values if hasattr(values, "index") else values.to_series()
    is_builtin = type(values).__module__ in ("builtins", "itertools", "collections")
    if not is_builtin and (table := open_frame(values)) is not None and len(table.names()) == 1:
        return table.counts(table.names()[0])
    if hasattr(values, "__array__"):
        return count_array(to_array(values))._in_order(declared_order(values))
    if isinstance(values, Iterable):
        return count_iterable(values)
    raise TypeError(f"Cannot count a {type(values).__name__}. Pass samples, counts, a frame or a Path.")


class FrameTable(Table):
    """A Narwhals frame, eager or lazy. Columns are picked by position, as engines read patterns in names."""

    def __init__(self, frame: Any, names: list[Any], *, is_head: bool = False) -> None:
        self._frame, self._names, self._is_head = frame, names, is_head
        self._group_keys: dict[Any, dict[Any, GroupKey]] = {}

    def names(self) -> list[Any]:
        return self._names

    def require(self, name: Any) -> Any:
        index = getattr(self._frame.to_native(), "index", None) if name not in self._names else None
        if name in getattr(index, "names", ()):
            raise ValueError(f"{name!r} is in the frame's index, not a column. Pass frame.reset_index().")
        return super().require(name)

    def counts(self, name: Any) -> Counts:
        if self._frame.implementation.is_pandas():
            series = self._frame.to_native().iloc[:, self._position(name)]
            if (values := plain_values(series)) is not None:
                return count_array(values)
        return super().counts(name)

    def tally(self, names: Sequence[Any], count_column: Any = None) -> Tally:
        return replace(self._tally(names, count_column), orders=list(map(self._declared_order, names)))

    def _declared_order(self, name: Any) -> Order:
        frame = self._frame
        if not is_eager(frame) and frame.implementation.is_polars():
            frame = frame.to_native().clear().collect()
            return declared_order(frame[:, self._position(name)])
        return declared_order(frame[:, self._position(name)].to_native()) if is_eager(frame) else ()

    def _tally(self, names: Sequence[Any], count_column: Any) -> Tally:
        import narwhals.stable.v2 as nw

        keys = {f"key{index}": self._column(name) for index, name in enumerate(names)}
        if count_column is not None:
            return self._sum_counts(keys, count_column)
        rows = self._frame.select(**keys)
        if self._is_head or not can_group(rows):  # A few rows are fetched sooner than grouped.
            labels = fetch(rows)
            return Tally(labels, np.ones(len(labels[0]), np.int64))
        *labels, amounts = fetch(rows.group_by(*keys).agg(rows=nw.len()).select(*keys, "rows"))
        is_text = len(keys) == 1 and rows.collect_schema()["key0"] == nw.String
        return Tally(labels, amounts.astype(np.int64), distinct=is_text)

    def column(self, name: Any) -> Counts | QueriedColumn:
        import narwhals.stable.v2 as nw

        if not is_long(self._length) or (column := self._queried(name)) is None:
            return self.counts(name)
        if column.type == "number" and is_eager(self._frame) and sorts_quickly(self._length):
            stored = column.frame["stored"]
            if stored.dtype in (nw.Int32, nw.Int64) and not stored.null_count():
                return count_array(stored.to_numpy())
            if not self._frame.implementation.is_polars():  # Only Polars is quick to cut.
                return count_array(stored.to_numpy()) if stored.dtype.is_float() else self.counts(name)
        return column

    def groups(self, name: Any, by: Any, count: Callable[[], Groups]) -> GroupedColumn | None:
        if by not in self._group_keys:
            self._group_keys[by] = self._long_groups(by)
        if not self._group_keys[by] or (whole := self._queried(name, group=self._column(by))) is None:
            return None
        return GroupedColumn(whole, self._group_keys[by], count)

    def one_per(self, unit: Any, priorities: Priorities, names: Sequence[Any]) -> Table:
        import narwhals.stable.v2 as nw

        rows = self._numbered
        for step in priorities.steps():
            rows = rows.with_columns(step(nw.col(_ROW)).alias(_ROW))
        least = rows.select(_ROW, unit=self._column(unit)).group_by("unit").agg(nw.col(_ROW).min())
        return FrameTable(rows.join(least.select(_ROW), on=_ROW, how="semi").drop(_ROW), self._names)

    def head(self, rows: int) -> Table:
        return FrameTable(self._frame.head(rows), self._names, is_head=True)

    def rows_at(self, names: Sequence[Any], positions: Ints) -> dict[Any, Array]:
        import narwhals.stable.v2 as nw

        cells = {f"key{index}": self._column(name) for index, name in enumerate(names)}
        if is_eager(self._frame):
            rows = self._frame[positions[positions < self._length].tolist(), :].select(**cells)
            return dict(zip(names, fetch(rows), strict=True))
        rows = self._numbered.filter(nw.col(_ROW).is_in(positions.tolist()))
        places, *columns = fetch(rows.select(_ROW, **cells))
        return {name: column[np.argsort(places)] for name, column in zip(names, columns, strict=True)}

    def ends_with_group_sizes(self) -> bool:
        """Whether the last column has the name and the type that Polars' ``group_by(...).len()`` gives it."""
        import narwhals.stable.v2 as nw

        if not self._frame.implementation.is_polars() or self._names[-1] != "len":
            return False
        return bool(self._frame.collect_schema()["len"] == nw.UInt32)

    @cached_property
    def _length(self) -> int:
        import narwhals.stable.v2 as nw

        if is_eager(self._frame):
            return len(self._frame)
        return int(fetch_row(self._frame.select(nw.len()))[0])

    @cached_property
    def _numbered(self) -> Any:
        return with_positions(self._frame, _ROW)

    def _position(self, name: Any) -> int:
        return self._names.index(self.require(name))

    def _column(self, name: Any) -> Any:
        import narwhals.stable.v2 as nw

        return nw.nth(self._position(name))

    def _queried(self, name: Any, **beside: Any) -> QueriedColumn | None:
        """A column of numbers, times or text. The engine cannot summarize any other."""
        import narwhals.stable.v2 as nw

        rows = self._frame.select(stored=self._column(name), **beside)
        dtype, count = rows.collect_schema()["stored"], cache(partial(self.counts, name))
        if dtype.is_numeric():
            return QueriedColumn("number", self._length, with_floats(rows, "stored", "x"), count)
        holds_objects = rows.implementation.is_pandas_like() and rows.to_native().dtypes.iloc[0] == "O"
        if holds_objects or dtype not in (nw.Datetime, nw.Date, nw.String):
            return None
        kind = "text" if dtype == nw.String else "time"
        return QueriedColumn(kind, self._length, rows.with_columns(x=nw.col("stored")), count)

    def _long_groups(self, by: Any) -> dict[Any, GroupKey]:
        """The groups by label. There are none if they are small, or if a filter might not find them."""
        import narwhals.stable.v2 as nw

        rows, most = self._frame.select(group=self._column(by)), most_queried_groups(self._length)
        dtype = rows.collect_schema()["group"]
        plain_types = (nw.String, nw.Categorical, nw.Enum, nw.Boolean, nw.Date)
        if not most or not (dtype.is_numeric() or dtype in plain_types):
            return {}
        values, sizes = fetch(rows.group_by("group").agg(rows=nw.len()).head(most))
        groups = {}
        for stored, size in zip(values.tolist(), sizes.tolist(), strict=True):
            label = plain(stored)
            is_nan = label is None and stored is not None and not rows.implementation.is_pandas_like()
            if is_nan or (isinstance(label, int) and abs(label) >= 2**63):
                return {}
            groups[label] = GroupKey(None if label is None else stored, int(size))
        return if_complete(groups, self._length)

    def _sum_counts(self, keys: dict[str, Any], count_column: Any) -> Tally:
        """Sums a column of counts in each group, and checks every row of it in the same pass."""
        import narwhals.stable.v2 as nw

        rows, amount = self._frame.select(**keys, amount=self._column(count_column)), nw.col("amount")
        if not (dtype := rows.collect_schema()["amount"]).is_numeric():
            raise TypeError(f"The column {count_column!r} must hold counts, but its type is {dtype}.")
        # Floats are exact up to the limit on samples, and cannot wrap round as a narrow integer's sum can.
        rows = with_floats(rows, "amount", "amount")
        sound = ((amount >= 0) & (amount < np.inf) & (amount == amount.floor())).fill_null(False)
        sums = rows = rows.with_columns(faults=(~sound).cast(nw.Int64))
        if can_group(rows):
            sums = rows.group_by(*keys).agg(amount.sum(), nw.col("faults").sum())
        *labels, amounts, faults = fetch(sums.select(*keys, "amount", "faults"))
        if wrong := int(faults.sum()):
            example = fetch_row(rows.filter(nw.col("faults") > 0).select(amount.min()))
            raise ValueError(
                f"The column {count_column!r} holds {show(example)}, and in all {wrong:,} entries that are "
                "not counts. Counts must be whole numbers, 0 or more, and none may be missing."
            )
        return Tally(labels, amounts)
