"""The few steps for which Narwhals is not enough, and each engine of frames has a way of its own."""

import re
from collections.abc import Callable
from decimal import Decimal
from importlib import import_module
from itertools import accumulate
from typing import Any

import numpy as np

from urnstat._data.inputs import is_instance
from urnstat._labels.integers import Array
from urnstat._labels.times import from_array, time_of_day
from urnstat._labels.values import objects

_SPARK_PARTITION_ROWS = 2**33
"""Spark's increasing identifier is this many times the partition's number, plus the row's within it."""
_READ_FROM_TEXT: dict[str, Callable[[str], Any]] = {
    "hugeint": int,
    "uhugeint": int,
    "bignum": int,
    "decimal": Decimal,
    "enum": str,
    "uuid": str,
}
"""DuckDB's types that are fetched as text. As arrays, the wide numbers would be rounded to floats."""
_WIDE_NUMBER = re.compile(r"\bU?HUGEINT\b|\bDECIMAL\((1[6-9]|[23]\d),")


def is_eager(frame: Any) -> bool:
    """Whether a Narwhals frame has its rows in memory."""
    return hasattr(frame, "shape")


def collected(frame: Any) -> Any:
    """A lazy frame's rows, and an eager one as it is."""
    return frame if is_eager(frame) else frame.collect()


def plain_values(series: Any) -> Array | None:
    """The array within a pandas Series that is counted best as it is. pandas cannot group by float16."""
    dtype = series.dtype
    direct = isinstance(dtype, np.dtype) and (dtype.kind in "iubO" or dtype == np.float16)
    return series.to_numpy() if direct else None


def ready_to_query(frame: Any, width: int) -> Any:
    """The same rows. Spark and DuckDB get plain names, as they read dots in a name even by its position."""
    import narwhals.stable.v2 as nw

    native, engine, places = frame.to_native(), frame.implementation, range(1, width + 1)
    if engine.is_pyarrow() and is_eager(frame):
        return nw.from_native(native.unify_dictionaries())
    if engine.is_spark_like():
        return nw.from_native(native.toDF(*(f"c{i}" for i in places)))
    if engine.is_duckdb():
        return nw.from_native(native.project(", ".join(f"#{i} AS c{i}" for i in places)))
    return frame


def can_group(rows: Any) -> bool:
    """pandas and Arrow cannot group by lists or records, and pandas compares objects by Python's rules."""
    import narwhals.stable.v2 as nw

    if not is_eager(rows) or rows.implementation.is_polars():
        return True
    # Narwhals has no name for Arrow's maps, list views and extension types.
    odd = (nw.Object, nw.Unknown) if rows.implementation.is_pyarrow() else (nw.Object,)
    return not any(dtype.is_nested() or dtype in odd for dtype in rows.schema.values())


def with_floats(frame: Any, source: str, name: str) -> Any:
    """With a column of numbers as the nearest floats. Arrow would refuse to round an integer."""
    import narwhals.stable.v2 as nw

    if frame.implementation.is_pyarrow() and is_eager(frame):
        floats = frame[source].to_native().cast("float64", safe=False)
        return frame.with_columns(nw.from_native(floats, series_only=True).alias(name))
    return frame.with_columns(nw.col(source).cast(nw.Float64).alias(name))


def with_positions(frame: Any, name: str) -> Any:
    """With a last column that numbers the rows from 0. Narwhals would need a column to order them by."""
    import narwhals.stable.v2 as nw

    native, engine = frame.to_native(), frame.implementation
    if engine.is_spark_like():
        frame = nw.from_native(native.withColumn(name, _spark_position(native)))
    elif engine.is_duckdb():
        frame = nw.from_native(native.project(f"*, row_number() OVER () - 1 AS {name}"))
    elif engine.is_dask():
        frame = nw.from_native(native.assign(**{name: native.assign(**{name: 1})[name].cumsum() - 1}))
    elif engine.is_polars():
        frame = nw.from_native(native.with_columns(import_module("polars").row_index(name)))
    else:
        frame = frame.with_columns(nw.new_series(name, np.arange(len(frame)), backend=engine))
    return frame.with_columns(nw.col(name).cast(nw.Int64))


def _spark_position(native: Any) -> Any:
    functions = import_module("pyspark.sql.functions")
    partition = functions.spark_partition_id()
    sizes = dict(native.select(partition.alias("partition")).groupBy("partition").count().collect())
    starts = accumulate((sizes.get(number, 0) for number in range(max(sizes, default=0))), initial=0)
    start = functions.array(*(functions.lit(rows).cast("long") for rows in starts))[partition]
    return start + functions.monotonically_increasing_id() % _SPARK_PARTITION_ROWS


def fetch(frame: Any) -> list[Array]:
    """Each column's values as an array of labels, with none of their digits lost."""
    if frame.implementation.is_duckdb():
        return _fetch_relation(frame.to_native())
    return [_labels(column) for column in collected(frame).iter_columns()]


def _labels(column: Any) -> Array:
    import narwhals.stable.v2 as nw

    dtype = column.dtype
    fits = (dtype.is_integer() and dtype not in (nw.Int128, nw.UInt128)) or dtype.is_float()
    if fits and not column.null_count():
        return np.asarray(column.to_numpy())
    if dtype in (nw.Datetime, nw.Duration):
        zoned = getattr(dtype, "time_zone", None) is not None
        array = (
            column.dt.convert_time_zone("UTC").dt.replace_time_zone(None) if zoned else column
        ).to_numpy()
        if array.dtype.kind in "mM":
            return objects(from_array(array, utc=zoned))
    arrow_type = getattr(column.to_native(), "type", None)
    unit = getattr(arrow_type, "unit", None)
    if dtype == nw.Time and (column.implementation.is_polars() or unit == "ns"):
        return objects([None if ns is None else time_of_day(ns) for ns in column.cast(nw.Int64).to_list()])
    if is_instance(arrow_type, "pyarrow", "MapType"):  # Its entries have no order.
        return objects([None if entries is None else dict(entries) for entries in column.to_list()])
    return objects(column.to_list())


def _fetch_relation(relation: Any) -> list[Array]:
    """Narwhals would collect through Arrow, which DuckDB does not need, and which lacks some of its types."""
    kinds = [kind.id for kind in relation.types]
    for kind in relation.types:
        if kind.id not in _READ_FROM_TEXT and _WIDE_NUMBER.search(str(kind)):
            raise ValueError(f"The numbers within {kind} would lose digits. Cast the column to VARCHAR.")
    cells = (
        f"CAST(#{i} AS VARCHAR)" if kind in _READ_FROM_TEXT else f"#{i}" for i, kind in enumerate(kinds, 1)
    )
    columns = relation.project(", ".join(f"{cell} AS c{i}" for i, cell in enumerate(cells))).fetchnumpy()
    return list(map(_relation_labels, columns.values(), kinds))


def _relation_labels(column: Any, kind: str) -> Array:
    present = ~np.ma.getmaskarray(column)
    values = np.asarray(column)[present]
    if values.dtype.kind in "iuf" and present.all():
        return values
    if values.dtype.kind in "mM":
        values = values.astype("M8[D]") if kind == "date" else values
        found = from_array(values, utc=kind == "timestamp with time zone")
    elif read := (bytes if kind == "blob" else _READ_FROM_TEXT.get(kind)):
        found = list(map(read, values.tolist()))
    else:
        found = values.tolist()
    labels = np.full(len(column), None, object)
    labels[present] = objects(found)
    return labels
