"""Which columns of two tables belong together."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from urnstat._data import Counts
from urnstat._errors import InputError, option
from urnstat._labels.values import show
from urnstat._sources.files.header import UnclearHeaderError
from urnstat._sources.files.names import pair_names
from urnstat._sources.tables.count_tables import refuse_table_of_counts, refuse_tables_of_counts
from urnstat._sources.tables.file import as_file, read_together
from urnstat._sources.tables.interface import Table
from urnstat._sources.tables.reading import Readers, Rows, open_table, read_columns


@dataclass(frozen=True)
class SharedColumns:
    """How to read each shared column of both tables, under its name in the first."""

    first: Readers
    second: Readers
    lost: list[Any]
    new: list[Any]
    by_name: bool
    """Whether the columns were asked for, or come from a file of one value a line."""
    rows: Rows


@contextmanager
def shared_columns(a: Any, b: Any, columns: Any, exclude: Any, rows: Rows) -> Iterator[SharedColumns]:
    """The chosen columns, or else all but those that are excluded or that say what a row is.

    A long table's engine is queried while this lasts.
    """
    chosen, excluded = _chosen(columns, rows), listed_names(exclude)
    sources = [as_file(data) if isinstance(data, os.PathLike) else data for data in (a, b)]
    # The second table may have lost some of several chosen columns, so those cannot find its header.
    sides = _sides(sources, [chosen, chosen if len(chosen) == 1 else []], rows)
    pairs, lost, new = _pair_columns(sides[0], sides[1], chosen, excluded, rows)
    names = list(pairs), list(pairs.values())
    tables = [open_table(source, own, rows) for source, own in zip(sources, names, strict=True)]
    with tables[0].querying(), tables[1].querying():
        works = [partial(read_columns, table, own, rows) for table, own in zip(tables, names, strict=True)]
        first, second = read_together(sources, works)
        _refuse_counts(tables, [first, second], rows, chosen=bool(chosen))
        by_name = bool(chosen) or any(side.has_no_header for side in sides)
        yield SharedColumns(first, {name: second[pairs[name]] for name in pairs}, lost, new, by_name, rows)


@contextmanager
def own_columns(
    data: Any, first: "Header | None", columns: Any, exclude: Any, rows: Rows
) -> Iterator[SharedColumns]:
    """One table's columns, as `second`: alone, or paired with those of a `first` that was read earlier."""
    chosen, source = _chosen(columns, rows), as_file(data) if isinstance(data, os.PathLike) else data
    wanted = chosen if first is None or len(chosen) == 1 else []
    _, own = _sides([source], [wanted], rows, [first or Header([], is_file=False)])
    pairs, lost, new = _pair_columns(first or own, own, chosen, listed_names(exclude), rows)
    table = open_table(source, list(pairs.values()), rows)
    with table.querying():
        readers = read_columns(table, list(pairs.values()), rows)
        _refuse_counts([table], [readers], rows, chosen=bool(chosen))
        by_name = bool(chosen) or own.has_no_header
        yield SharedColumns({}, {name: readers[pairs[name]] for name in pairs}, lost, new, by_name, rows)


def _chosen(columns: Any, rows: Rows) -> list[Any]:
    chosen = listed_names(() if columns is None else columns)
    if columns is not None and not chosen:
        raise ValueError("columns is empty. Name at least one, or leave it out to compare all.")
    if both := [name for name in chosen if name in rows.names]:
        raise ValueError(f"{both[0]!r} cannot give both the outcomes and their counts, units or groups.")
    return chosen


def _refuse_counts(tables: list[Table], columns: list[Readers], rows: Rows, *, chosen: bool) -> None:
    if rows.may_be_counts and not chosen and len(columns[0]) > 1:
        refuse_tables_of_counts(tables, rows.by)
    elif rows.may_be_counts:
        for table, readers in zip(tables, columns, strict=True):
            refuse_table_of_counts(table, list(readers), rows.by, _lone_counts(readers))


def _lone_counts(readers: Readers) -> Counts | None:
    """The counts of the only column, if it comes as counts. A fault in it is reported when it is compared."""
    if len(readers) == 1:
        with suppress(TypeError, ValueError):
            (found,) = (read() for read in readers.values())
            return found if isinstance(found, Counts) else None
    return None


class Header(NamedTuple):
    """The names of one table's columns."""

    names: list[Any]
    is_file: bool

    @property
    def has_no_header(self) -> bool:
        return self.is_file and not self.names


def _sides(
    sources: list[Any], wanted: list[list[Any]], rows: Rows, known: Iterable[Header] = ()
) -> list[Header]:
    """A first line that looks like a header is one, if the other table has a column of that name."""
    sides, doubts = list(known), []
    for source, own in zip(sources, wanted, strict=True):
        try:
            table = open_table(source, [*own, None], rows)
            sides.append(Header(table.names(), table.is_file))
        except UnclearHeaderError as doubt:
            sides.append(Header([doubt.name], is_file=True))
            doubts.append(doubt)
    if doubts and not pair_names(sides[0].names, sides[1].names):
        raise doubts[0]
    return sides


def _pair_columns(
    first: Header, second: Header, chosen: list[Any], excluded: list[Any], rows: Rows
) -> tuple[dict[Any, Any], list[Any], list[Any]]:
    """Each compared column's name in the second table, the columns that it has lost, and its new ones."""
    partners = partial(pair_names, loosely=first.is_file or second.is_file)
    if unknown := [x for x in excluded if not partners([x], first.names) and not partners([x], second.names)]:
        raise InputError(
            option("exclude"), f" names {show(unknown)}, but the columns are {show(first.names, 20)}."
        )

    def compared(names: list[Any]) -> list[Any]:
        taken = set(partners(rows.names, names).values())
        return [name for name in names if name not in taken and not partners([name], excluded)]

    names, others = compared(first.names), compared(second.names)
    if chosen:
        if absent := [name for name in compared(chosen) if names and not partners([name], names)]:
            raise ValueError(
                f"The first table has no column {absent[0]!r}. Its columns are {show(names, 20)}."
            )
        names = compared(chosen)
    pairs = partners(names, others)
    if not pairs and chosen and names:
        raise ValueError(f"The second table has no column {names[0]!r}. Its columns are {show(others, 20)}.")
    # A file of one value a line goes with any table of one column.
    sides = first, second
    single = all(side.has_no_header or len(side.names) == 1 for side in sides)
    if not pairs and not excluded and single and any(side.has_no_header for side in sides):
        pairs = {next(iter(names), None): next(iter(others), None)}
    if not pairs:
        raise ValueError(
            f"The tables share no column: the first has {show(names, 10) or 'none'} and the second has "
            f"{show(others, 10) or 'none'}. Give the same name to those that should be compared."
        )
    paired = set(pairs.values())
    new = [] if chosen else [name for name in others if name not in paired]
    return pairs, [name for name in names if name not in pairs], new


def listed_names(names: Any) -> list[Any]:
    return (
        list(dict.fromkeys(names)) if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    )
