"""A mapping of columns as a `Table`."""

from collections.abc import Mapping, Sequence, Sized
from itertools import islice
from typing import Any

import numpy as np

from urnstat._arrays import Ints
from urnstat._data import Counts
from urnstat._data.declared_order import declared_order
from urnstat._data.inputs import drop_unit_axes, is_array, is_instance, read_amounts, refuse_amount, to_array
from urnstat._labels.integers import Array
from urnstat._labels.values import objects
from urnstat._sources.tables.frame import count_samples
from urnstat._sources.tables.interface import Table
from urnstat._sources.tables.priorities import Priorities
from urnstat._sources.tables.tally import Tally, encode


class MappingTable(Table):
    """Each column is a sequence of samples. Where rows do not matter, it may be their counts."""

    def __init__(self, columns: Mapping[Any, Any], most_rows: int | None = None) -> None:
        self._columns, self._most_rows = columns, most_rows

    def names(self) -> list[Any]:
        return list(self._columns)

    def counts(self, name: Any) -> Counts:
        column = self._column(name)
        return Counts(column) if isinstance(column, Mapping) else count_samples(column)

    def tally(self, names: Sequence[Any], count_column: Any = None) -> Tally:
        orders = [declared_order(self._column(name)) for name in names]
        if count_column is None:
            labels = self._side_by_side(names)
            return Tally(labels, np.ones(len(labels[0]), np.int64), orders=orders)
        *labels, cells = self._side_by_side([*names, count_column])
        amounts = read_amounts(cells, "counts")
        whole = (amounts >= 0) & (amounts == np.floor(amounts))
        refuse_amount(labels[0], amounts, ~whole, "count", "Counts must be whole numbers, 0 or more.")
        return Tally(labels, amounts, orders=orders)

    def one_per(self, unit: Any, priorities: Priorities, names: Sequence[Any]) -> Table:
        units, *columns = self._side_by_side([unit, *names])
        priority = np.arange(len(units))
        for step in priorities.steps():
            priority = step(priority)
        labels, codes = encode(units)
        least = np.full(len(labels), priority.max(initial=0))
        np.minimum.at(least, codes, priority)
        picked = priority == least[codes]
        return MappingTable({name: column[picked] for name, column in zip(names, columns, strict=True)})

    def head(self, rows: int) -> Table:
        return MappingTable(self._columns, rows)

    def rows_at(self, names: Sequence[Any], positions: Ints) -> dict[Any, Array]:
        found = {}
        for name in names:
            if _has_rows(column := self._column(name)):
                places = positions[positions < len(column)]
                if isinstance(column, list | tuple | range):
                    found[name] = objects([column[place] for place in places.tolist()])
                else:
                    found[name] = _as_labels(column, None)[places]
        return found

    def _column(self, name: Any) -> Any:
        return self._columns[name if name in self._columns else self.require(name)]

    def _side_by_side(self, names: Sequence[Any]) -> list[Array]:
        """These columns as arrays of one length."""
        arrays = []
        for name in names:
            column = self._column(name)
            # To look at the first rows of an iterator would use them up.
            if isinstance(column, Mapping) or (self._most_rows and not _has_rows(column)):
                raise ValueError(f"The column {name!r} must have a value for each row, not counts.")
            arrays.append(_as_labels(column, self._most_rows))
            if len(arrays[-1]) != len(arrays[0]):
                raise ValueError(
                    f"{names[0]!r} has {len(arrays[0]):,} rows, but {name!r} has {len(arrays[-1]):,}. "
                    "Each column must have a value for each row."
                )
        return arrays


def _has_rows(column: Any) -> bool:
    return isinstance(column, Sized) and not isinstance(column, Mapping)


def _as_labels(column: Any, most_rows: int | None) -> Array:
    """The first values of a column, as a flat array."""
    typed = is_instance(column, "pandas", "Series") and isinstance(column.dtype, np.dtype)
    if (typed or is_array(column)) and not isinstance(column, np.ma.MaskedArray):
        array = drop_unit_axes(to_array(column))[:most_rows]
        return array if array.ndim == 1 and array.dtype.kind in "iufmMO" else objects(array.tolist())
    return objects(list(islice(column, most_rows)))
