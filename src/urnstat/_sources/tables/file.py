"""A file as a `Table`. DuckDB reads the rows, and only counts and summaries come back."""

import os
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from copy import copy
from functools import cache, partial
from typing import Any

import numpy as np

from urnstat._arrays import Ints
from urnstat._data import Counts
from urnstat._errors import InputError
from urnstat._labels.integers import Array
from urnstat._labels.values import plain
from urnstat._sources.arrays import count_array
from urnstat._sources.files.datafile import DataFile
from urnstat._sources.files.engine import T, side_by_side
from urnstat._sources.files.format import notes
from urnstat._sources.files.names import Positions, name_key, naming_faults, position, quoted
from urnstat._sources.files.scan import Scan
from urnstat._sources.files.strays import leave_out
from urnstat._sources.queries import EXACT_FLOATS, FEW_ROWS, QueriedColumn
from urnstat._sources.tables.grouped import GroupedColumn, GroupKey
from urnstat._sources.tables.interface import Table, if_complete, is_long, most_queried_groups, sorts_quickly
from urnstat._sources.tables.priorities import Priorities
from urnstat._sources.tables.tally import Groups, Tally

_FEW_OUTCOMES = 2**20
"""The counts of so many come back from DuckDB in a tenth of a second, and take about 100 MB."""
_QUICK_OUTCOMES = 1_000
"""Python reads so many as numbers in no time."""
_LONG_BYTES = 2**24
_MOST_CATEGORIES = 1_000


def as_file(path: os.PathLike[str], **options: Any) -> DataFile:
    """The file at a path, unless it is open already."""
    return path if isinstance(path, DataFile) else DataFile(path, **options)


def read_together(sources: Sequence[object], works: Sequence[Callable[[], T]]) -> list[T]:
    """Does the work that reads each table: at once, if they are long files of like sizes."""
    files = [source for source in sources if isinstance(source, DataFile)]
    sizes = [file.size for file in files]
    if len(files) < len(sources) or min(sizes) < max(_LONG_BYTES, max(sizes) / 2):
        return [work() for work in works]
    return side_by_side([file.database for file in files], works)


class FileTable(Table):
    """One query reads straight from the file. For more, `prepare` parses text into a temporary table."""

    is_file = True

    def __init__(
        self, path: os.PathLike[str], wanted: Sequence[Any], count_column: Any, **options: Any
    ) -> None:
        self._file = as_file(path, **options)
        with self.naming_faults():
            self._format = self._file.format(
                [str(name) for name in wanted if name is not None],
                every_name=None in wanted,
                # A row without a count stands for no sample.
                **({} if count_column is None else {"empty_rows": "skip"}),
            )
            self._positions = Positions(self._format.names)
            self._count_columns = [] if count_column is None else self._places([count_column])
        self._kept: Scan | None = None
        self._length = 0
        self._most_rows: int | None = None
        self._counted: dict[int, Counts] = {}
        self._group_keys: dict[int, dict[Any, GroupKey]] = {}

    def names(self) -> list[Any]:
        names = [name for name in self._format.names if name]
        return names if self._format.has_header or len(names) > 1 else []

    def require(self, name: Any) -> Any:
        with self.naming_faults():
            return self._format.names[position(str(name), self._format.names)]

    def no_single_column(self, names: Sequence[Any]) -> InputError:
        return self._file.no_single_column(self._format, names)

    def tally(self, names: Sequence[Any], count_column: Any = None) -> Tally:
        keys, counts = self._places(names), [] if count_column is None else self._places([count_column])
        with self._scanning([*keys, *counts]) as scan:
            labels, amounts = scan.tally(keys, *counts)
        if self._most_rows is None:
            _note_lookalikes(labels[0])
        return Tally(labels, amounts)

    def counts(self, name: Any) -> Counts:
        (place,) = self._places([name])
        tally = self.without_missing(self.tally([name]), [name])
        (labels,), amounts = tally.labels, tally.amounts
        if self._format.type(place) != "VARCHAR" or not len(labels) or not isinstance(labels[0], str):
            return Counts._from_rows(labels, amounts)
        # Text comes distinct and in order, with the missing value last.
        seen = len(labels) - (labels[-1] is None)
        return Counts._of(labels[:seen], amounts[:seen], int(amounts[seen:].sum()))

    def prepare(self, names: Sequence[Any]) -> None:
        places = self._places(names)
        if len(places) == 1 and (counts := self._counts_if_few(names[0])) is not None:
            self._counted[places[0]] = counts
        else:
            self._keep(places)

    def column(self, name: Any) -> Counts | QueriedColumn:
        (place,) = self._places([name])
        if place in self._counted:
            return self._counted[place]
        if self._kept is None or (kind := self._queried_kind(place)) is None:
            return self.counts(name)
        if kind == "number" and sorts_quickly(self._length):
            values = self._kept.floats(place)
            if not np.any(np.abs(values) >= EXACT_FLOATS):
                return count_array(values)
        return QueriedColumn(
            kind, self._length, self._kept.frame(place, kind), cache(partial(self.counts, name))
        )

    def groups(self, name: Any, by: Any, count: Callable[[], Groups]) -> GroupedColumn | None:
        place, group = self._places([name, by])
        if group not in self._group_keys:
            self._group_keys[group] = self._long_groups(group)
        if self._kept is None or not self._group_keys[group] or (kind := self._queried_kind(place)) is None:
            return None
        frame = self._kept.frame(place, kind, group)
        whole = QueriedColumn(kind, self._length, frame, cache(partial(self.counts, name)))
        return GroupedColumn(whole, self._group_keys[group], count)

    def one_per(self, unit: Any, priorities: Priorities, names: Sequence[Any]) -> Table:
        import duckdb

        picked, (place,) = copy(self), self._places([unit])
        scan = picked._keep([place, *self._places(names)], numbered=True)
        ranked = f"SELECT c{place}, position, position AS priority FROM {scan.rows}"
        for step in priorities.steps():
            ranked = (
                f"SELECT * REPLACE ({step(duckdb.SQLExpression('priority'))} AS priority) FROM ({ranked})"
            )
        least = f"SELECT arg_min(position, priority) AS position FROM ({ranked}) GROUP BY c{place}"
        scan.keep(f"FROM {scan.rows} SEMI JOIN ({least}) USING (position)")
        picked._length = scan.length()
        return picked

    def head(self, rows: int) -> Table:
        first = copy(self)
        first._most_rows = rows
        return first

    def rows_at(self, names: Sequence[Any], positions: Ints) -> dict[Any, Array]:
        # A name that comes twice is no column.
        times = self._format.names.count
        places = {name: self._format.names.index(name) for name in names if times(name) == 1}
        places = {name: place for name, place in places.items() if not self._format.why_unreadable(place)}
        with self._scanning(list(places.values()), refusing=False) as scan:
            columns = scan.cells_at(positions)
        found = {}
        for (name, place), cells in zip(places.items(), columns, strict=True):
            with suppress(InputError):
                found[name] = self._format.labels(place, cells)
        return found

    def naming_faults(self) -> AbstractContextManager[None]:
        return naming_faults(self._file.name)

    def querying(self) -> AbstractContextManager[None]:
        return self._file.database.faults()

    def without_missing(self, tally: Tally, names: Sequence[Any]) -> Tally:
        for index, place in enumerate(self._places(names) if self._format.options.drop_missing else ()):
            name = self._format.names[place]
            tally = tally.where(self._file.present(name, tally.labels[index], tally.amounts))
        return tally

    def leaves_out_total(self, name: Any, label: Any) -> bool:
        if (choice := self._format.options.stray_rows) != "keep":
            cause = f"a total ({'with no label' if label is None else quoted(label)})"
            with self.naming_faults():
                leave_out(self._format.locate(self._places([name])[0], label), cause, choice)
        return choice != "keep"

    def _places(self, names: Sequence[Any]) -> list[int]:
        only = next(filter(None, self._format.names), "")
        with self.naming_faults():
            return self._positions.of(only if name is None else str(name) for name in names)

    @contextmanager
    def _scanning(self, places: Sequence[int], *, refusing: bool = True) -> Iterator[Scan]:
        with self.naming_faults(), ExitStack() as stack:
            scan = self._kept
            if scan is None or not scan.holds(places):
                scan = stack.enter_context(
                    self._file.scanning(self._format, places, self._count_columns, refusing=refusing)
                )
            yield scan if self._most_rows is None else scan.first(self._most_rows, places)

    def _keep(self, places: Sequence[int], *, numbered: bool = False) -> Scan:
        """Readies these columns for many queries. One that cannot be read fails only when it is asked for."""
        readable = [place for place in places if not self._format.why_unreadable(place)]
        self._file.database.run("SET TimeZone = 'UTC'")
        with self._scanning(readable or places) as scan:
            if numbered:
                scan.keep(f"SELECT *, row_number() OVER () - 1 AS position FROM {scan.rows}")
            elif not self._format.columnar:
                scan.keep(f"FROM {scan.rows}")
            self._length = scan.length()
        self._kept = scan
        return scan

    def _counts_if_few(self, name: Any) -> Counts | None:
        """A column's counts, in one pass, unless its first rows show that they would be very many.

        Where a long column holds many numbers and nothing else, they come as numbers, not as text.
        """
        if is_long(self._format.most_rows):
            with self._scanning(self._places([name])) as scan:
                outcomes, numeric = scan.preview(FEW_ROWS)
                if outcomes > _FEW_OUTCOMES:
                    return None
                if numeric and outcomes > _QUICK_OUTCOMES and (counts := scan.count_numbers()) is not None:
                    return counts
        return self.counts(name)

    def _queried_kind(self, place: int) -> str | None:
        """What a long column holds, if DuckDB can summarize that: "number", "time" or "text"."""
        if self._kept is None or not self._kept.holds([place]) or not is_long(self._length):
            return None
        return self._kept.kind(place)

    def _long_groups(self, place: int) -> dict[Any, GroupKey]:
        """The groups by label, each stored as text. There are none if they are small."""
        if not (most := most_queried_groups(self._length)):
            return {}
        with self._scanning([place]) as scan:
            cells, texts, sizes = self._file.database.columns(
                f"SELECT {self._format.fetched(place)}, {self._format.text(place)}, count(*) "
                f"FROM {scan.rows} GROUP BY c{place} ORDER BY c{place} LIMIT {most}"
            )
            if sizes.sum() < self._length:
                return {}
            labels = map(plain, self._format.labels(place, cells))
        keys = map(GroupKey, texts.tolist(), sizes.tolist())
        return if_complete(dict(zip(labels, keys, strict=True)), self._length)


def _note_lookalikes(labels: Array) -> None:
    """Labels stay as typed, so among a few categories a slip such as 'paris' for 'Paris' is worth a word."""
    if labels.dtype != object or len(labels) > _MOST_CATEGORIES:
        return
    seen: dict[str, str] = {}
    for label in labels.tolist():
        if isinstance(label, str) and len(label) > 1:
            other = seen.setdefault(name_key(unicodedata.normalize("NFKC", label)).rstrip("."), label)
            if other != label:
                notes.info("%s and %s count as different outcomes", quoted(other), quoted(label))
                return
