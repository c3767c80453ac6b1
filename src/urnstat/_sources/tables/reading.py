"""The door to every table: what its rows stand for, and the checks that they mean what they seem to."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np

from urnstat._data import Counts
from urnstat._data.totals import find_totals
from urnstat._errors import InputError, option
from urnstat._labels.values import objects, plain, show
from urnstat._sources.files.names import pair_names
from urnstat._sources.queries import QueriedColumn
from urnstat._sources.series import proportions
from urnstat._sources.tables.count_tables import refuse_table_of_counts
from urnstat._sources.tables.file import FileTable
from urnstat._sources.tables.frame import FrameTable, open_frame
from urnstat._sources.tables.grouped import GroupedColumn
from urnstat._sources.tables.interface import Table
from urnstat._sources.tables.mapping import MappingTable
from urnstat._sources.tables.tally import Groups, Tally
from urnstat._sources.tables.units import one_row_each

Readers = dict[Any, Callable[[], Any]]
"""For each column, a call that gives its `Counts` or `QueriedColumn`, or with groups its `Groups` or
`GroupedColumn`. One may fail alone."""


@dataclass(frozen=True)
class Rows:
    """The columns that say what a row is: how many samples, of which unit, in which group.

    A `count_column` of False says that each row is one sample, however the table looks.
    """

    count_column: Any = None
    unit: Any = None
    by: Any = None

    def __post_init__(self) -> None:
        if self.unit is not None and self.counted_by is not None:
            raise InputError(
                option("unit"),
                " counts one row of each unit, so it cannot go with ",
                option("count_column"),
                ".",
            )

    @property
    def counted_by(self) -> Any:
        """The name of the column of counts, or None. It may be 0, though that equals False."""
        return None if self.count_column is False else self.count_column

    @property
    def names(self) -> list[Any]:
        """Those of the three that name a column."""
        return [name for name in (self.counted_by, self.unit, self.by) if name is not None]

    @property
    def groups(self) -> list[Any]:
        """The column of groups, in a list that is empty if there is none."""
        return [] if self.by is None else [self.by]

    @property
    def may_be_counts(self) -> bool:
        """Whether nothing says that each row is one sample, or how many it is."""
        return self.count_column is None and self.unit is None


def open_table(data: Any, wanted: Sequence[Any], rows: Rows, **file_options: Any) -> Table:
    """The names that are `wanted` help to find a file's header. None among them asks for every name."""
    if isinstance(data, os.PathLike):
        wanted = [*wanted, *rows.names, *([] if rows.unit is None else [None])]
        return FileTable(data, wanted, rows.counted_by, **file_options)
    if file_options:
        raise TypeError(f"Only a file, as a Path, takes options such as {show(file_options)}.")
    if isinstance(data, Table):
        return data
    if isinstance(data, Mapping) and not isinstance(data, Counts):
        return MappingTable(data)
    if (table := open_frame(data)) is None:
        remedy = (
            "Pass Path(...) for a file" if isinstance(data, str) else "Samples go to count or two_sample_test"
        )
        raise TypeError(
            f"A {type(data).__name__} has no columns. A table is a frame, a mapping of columns or a Path. "
            f"{remedy}."
        )
    return table


def other_names(table: Table, taken: Sequence[Any]) -> list[Any]:
    """The names of the table's columns, but for those that are taken."""
    found = set(pair_names(taken, table.names(), table.is_file).values())
    return [name for name in table.names() if name not in found]


def count_table(data: Any, column: Any, rows: Rows, **file_options: Any) -> Counts:
    """The counts of one column, which needs no name if it is the only one, or of a list of columns."""
    table = open_table(data, column if isinstance(column, list) else [column], rows, **file_options)
    if column is None and rows == Rows() and (counts := _as_value_counts(table)) is not None:
        return counts
    names = _outcome_names(table, column, rows)
    picked = table if rows.unit is None else one_row_each(table, rows.unit, names)
    if isinstance(column, list):
        counts = _tally(picked, names, rows).tuples()
    else:
        counts = _count(picked, names[0], rows)
    if rows.may_be_counts:
        refuse_table_of_counts(table, names, None, counts)
    return counts


def count_groups(data: Any, column: Any, rows: Rows) -> Groups:
    """The counts of one column within each value of `rows.by`."""
    table = open_table(data, [column], rows)
    (name,) = _outcome_names(table, column, rows)
    picked = table if rows.unit is None else one_row_each(table, rows.unit, [name, rows.by])
    groups = _count_groups(picked, name, rows)
    if rows.may_be_counts:
        refuse_table_of_counts(table, [name], rows.by)
    return groups


def read_columns(table: Table, names: Sequence[Any], rows: Rows) -> Readers:
    """How to read each of these columns. A fault in the counts or the units is raised at once."""
    for name in rows.names:
        table.require(name)
    if rows.unit is not None:
        table = one_row_each(table, rows.unit, [*names, *rows.groups])
    elif len(names) > 1 or rows.counted_by is None:  # One column of counts takes one query.
        table.prepare([*names, *rows.names])

    def read(name: Any) -> Counts | QueriedColumn | Groups | GroupedColumn:
        if rows.by is None:
            return table.column(name) if rows.counted_by is None else _count(table, name, rows)
        count = cache(partial(_count_groups, table, name, rows))
        return (table.groups(name, rows.by, count) if rows.counted_by is None else None) or count()

    if len(names) > 1 and rows.counted_by is None:  # The columns are held one at a time.
        return {name: partial(read, name) for name in names}
    readers: Readers = {name: cache(partial(read, name)) for name in names}
    if rows.counted_by is not None:
        for reader in readers.values():
            reader()
    return readers


def _outcome_names(table: Table, column: Any, rows: Rows) -> list[Any]:
    for name in rows.names:
        table.require(name)
    if column is None:
        free = other_names(table, rows.names)
        if table.is_file and not table.names():
            return [None]
        if len(free) != 1:
            with table.naming_faults():
                raise table.no_single_column(free)
        return free
    names = column if isinstance(column, list) else [column]
    if not names:
        raise ValueError("The list of columns is empty. Name at least one.")
    counts_and_groups = [name for name in (rows.counted_by, rows.by) if name is not None]
    if both := {*map(table.require, names)} & {*map(table.require, counts_and_groups)}:
        raise InputError(f"{show(both, 1)} cannot give both the outcomes and their counts or groups.")
    return names


def _as_value_counts(table: Table) -> Counts | None:
    """The counts that a table states by its layout, which is that of ``value_counts()`` or ``len()``."""
    *keys, last = table.names() or [None]
    if len(keys) == 1 and last == "proportion":
        raise proportions()
    if len(keys) == 1 and last == "count":
        # Only in a file can a row with no label be a total: an engine counts missing values in one.
        return _tally(table, keys, Rows(last), unlabelled_totals=table.is_file).margins[0]
    if keys and isinstance(table, FrameTable) and table.ends_with_group_sizes():
        tally = table.tally(keys, last)
        if len(tally.amounts) == table.counts(last).total:  # No group comes twice.
            return tally.margins[0] if len(keys) == 1 else tally.tuples()
    return None


def _count(table: Table, name: Any, rows: Rows) -> Counts:
    return table.counts(name) if rows.counted_by is None else _tally(table, [name], rows).margins[0]


def _count_groups(table: Table, name: Any, rows: Rows) -> Groups:
    return _tally(table, [name], rows).groups()


def _tally(table: Table, names: Sequence[Any], rows: Rows, *, unlabelled_totals: bool = True) -> Tally:
    """The tally of the outcomes and then the groups, with no totals among its counts."""
    keys = [*names, *rows.groups]
    tally = table.tally(keys, rows.counted_by)
    for index, name in enumerate(keys if rows.counted_by is not None else ()):
        for total in _totals(tally.margins[index]):
            if (total is not None or unlabelled_totals) and table.leaves_out_total(name, total):
                tally = tally.where(np.array([plain(label) != total for label in tally.labels[index]]))
    return table.without_missing(tally, names)


def _totals(counts: Counts) -> list[Any]:
    labels, amounts = counts._labels, counts._counts
    if counts._missing:
        labels, amounts = objects([*labels.tolist(), None]), np.append(amounts, counts._missing)
    return [labels[position] for position in find_totals(labels, amounts)]
