"""The one door from a file to `Counts`."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from urnstat._data import Counts, Distribution
from urnstat._errors import InputError, option
from urnstat._labels.values import plain
from urnstat._sources.files.count_tables import read_grid, refuse_counts_as_samples
from urnstat._sources.files.delimited import Delimited
from urnstat._sources.files.engine import CellValues, Database, T, side_by_side
from urnstat._sources.files.format import Format
from urnstat._sources.files.names import listed, naming_faults, position, positions
from urnstat._sources.files.options import Options
from urnstat._sources.files.parquet import Parquet
from urnstat._sources.files.records import Records
from urnstat._sources.files.references import read_weights
from urnstat._sources.files.scan import CountColumn, Groups, Scan
from urnstat._sources.files.source import Source
from urnstat._sources.queries import FEW_ROWS

if TYPE_CHECKING:
    from urnstat._sources.files.workbook import Workbook

_FEW_OUTCOMES = 2**20  # their counts come back from DuckDB in a tenth of a second, and take about 100 MB
_LONG_BYTES = 2**24
_QUICK_OUTCOMES = 1_000  # Python reads so many as numbers in no time


def read_counts(
    path: os.PathLike[str] | str, column: str | None = None, count_column: CountColumn = None, **options: Any
) -> Counts:
    """The counts of one column of a file."""
    return DataFile(path, **options).counts(column, count_column)


def read_together(tables: Sequence[Any], works: Sequence[Callable[[], T]]) -> list[T]:
    """Does the work that reads each table: at once, if they are long files of like sizes."""
    sizes = [table._source.path.stat().st_size if isinstance(table, DataFile) else 0 for table in tables]
    if min(sizes) < max(_LONG_BYTES, max(sizes) / 2):
        return [work() for work in works]
    return side_by_side([table._database for table in tables], works)


class DataFile:
    """A file of any format, or "-" for standard input. `options` are the fields of `Options`.

    Every fault of the file is an InputError that starts with its name.
    """

    def __init__(self, path: os.PathLike[str] | str, **options: Any) -> None:
        self._path = Path(path)
        self._options = Options(**options)
        self._delimited: dict[Any, Delimited] = {}
        self.name = "standard input" if str(path) == "-" else str(path)

    def names(self, wanted: Sequence[str] = ()) -> list[str]:
        """The names of the columns, which are none in a file of one value a line. `wanted` help find them."""
        with naming_faults(self.name):
            table = self._table(wanted, every_name=True)
            names = [name for name in table.names if name]
            return names if table.has_header or len(names) > 1 else []

    def counts(self, column: str | None = None, count_column: CountColumn = None) -> Counts:
        """The counts of a column, which needs no name if it is the only one beside the counts."""
        return self.groups([column], None, count_column)[0][None]

    def groups(
        self, columns: Sequence[str | None], by: str | None, count_column: CountColumn = None
    ) -> list[Groups]:
        """For each of these columns, its counts within each value of `by`, in one pass."""
        with naming_faults(self.name):
            table, chosen, others = self._choose(columns, by, count_column)
            names = [table.names[column] for column in chosen]
            if len(chosen) == 1:
                found = self._in_one_query(
                    table, chosen + others, lambda scan: scan.groups(names, by, count_column)
                )
            else:
                with self._scan(table, chosen + others) as scan:
                    found = scan.groups(names, by, count_column)
            if count_column is None:
                distinct = all(len(counts) == counts.total for counts in found[0].values())
                refuse_counts_as_samples(table, [*chosen, *others], all_distinct=distinct)
            return found

    def pairs(self, first: str, second: str, count_column: CountColumn = None) -> Counts:
        """The counts of the pairs of values that the rows have in two columns."""
        with naming_faults(self.name):
            table, (a,), (b, *counts) = self._choose([first], second, count_column)
            with self._scan(table, [a, b, *counts]) as scan:
                (left, right), amounts = scan.tally([a, b], next(iter(counts), None))
            if self._options.drop_missing:
                kept = scan.present(b, right, amounts)
                left, right, amounts = left[kept], right[kept], amounts[kept]
            if count_column is None:
                refuse_counts_as_samples(table, [a, b], all_distinct=bool((amounts == 1).all()))
            return Counts._from_rows(list(zip(map(plain, left), map(plain, right), strict=True)), amounts)

    def grid(self) -> Counts:
        """The counts of (row, column) in a grid of counts whose first column labels the rows."""
        with naming_faults(self.name):
            table = self._table([], header=self._options.header is not False, empty_rows="skip")
            return self._in_one_query(
                table, [i for i, name in enumerate(table.names) if name or not i], read_grid
            )

    def values(self, column: str | None = None) -> CellValues:
        """A column in the file's order: numbers where it holds nothing else, and otherwise labels."""
        with naming_faults(self.name):
            table, chosen, _ = self._choose([column], None, None)
            with self._scan(table, chosen) as scan:
                return scan.values()

    def reference(
        self, column: str | None = None, weight_column: str | None = None, *, normalize: bool = False
    ) -> Distribution:
        """The distribution that a table of outcomes and weights gives."""
        with naming_faults(self.name):
            table = self._table(
                [weight_column] if weight_column else None, every_name=True, empty_rows="skip"
            )
            with self._scan(table, [i for i, name in enumerate(table.names) if name]) as scan:
                return Distribution._from_rows(
                    *read_weights(scan, column, weight_column), normalize=normalize
                )

    @contextmanager
    def scan(self, names: Sequence[str], *, numbered: bool = False) -> Iterator[Scan]:
        """The rows of these columns, for any number of queries. `numbered` adds their `position`."""
        with naming_faults(self.name):
            table, columns, _ = self._choose(names, None, None)
            self._database.run("SET TimeZone = 'UTC'")
            with self._scan(table, columns, numbered=numbered) as scan, self._database.faults():
                yield scan

    def counts_if_few(self, column: str | None, count_column: CountColumn = None) -> Counts | None:
        """A column's counts, in one pass, unless its first rows show that they would be very many.

        Where a long column holds many numbers and nothing else, they come as numbers, not as text.
        """
        with naming_faults(self.name):
            table, chosen, _ = self._choose([column], None, None)
            short = table.most_rows <= FEW_ROWS
            outcomes, numeric = (0, False) if short else self._in_one_query(table, chosen, Scan.glance)
            if outcomes > _FEW_OUTCOMES:
                return None
            numeric = numeric and outcomes > _QUICK_OUTCOMES
            if numeric and (counts := self._in_one_query(table, chosen, Scan.count_numbers)) is not None:
                if count_column is None:
                    refuse_counts_as_samples(table, chosen, all_distinct=len(counts) == counts.total)
                return counts
        return self.counts(column, count_column)

    def fraction_read(self) -> float | None:
        """How far the pass under way has come, for another thread to poll."""
        return self._database.fraction_done() if "_database" in vars(self) else None

    @cached_property
    def _source(self) -> Source:
        return Source(self._path, self._options.encoding, self._options.most_rows)

    @cached_property
    def _database(self) -> Database:
        return Database(self._source.scratch)

    @cached_property
    def _workbook(self) -> "Workbook":
        from urnstat._sources.files.workbook import Workbook

        return Workbook(self._source, self._options)

    @cached_property
    def _parquet(self) -> Parquet:
        return Parquet(self._database, self._options, self._source)

    def _table(self, wanted: Sequence[str] | None, *, every_name: bool = False, **changes: Any) -> Format:
        options = replace(self._options, **changes)
        match self._source.format:
            case "parquet":
                return self._parquet
            case "workbook":
                return self._workbook.table(self._database, options, wanted)
            case "json":
                return Records(self._database, options, self._source, None if every_name else wanted)
        if (key := (options, None if wanted is None else tuple(wanted))) not in self._delimited:
            self._delimited[key] = Delimited(self._database, options, self._source, wanted)
        return self._delimited[key]

    def _choose(
        self, columns: Sequence[str | None], by: str | None, count_column: CountColumn
    ) -> tuple[Format, list[int], list[int]]:
        """The table, the places of the columns of outcomes, and those of the groups and the counts."""
        others = [str(name) for name in (by, count_column) if name is not None and name is not False]
        wanted = [str(name) for name in columns if name is not None]
        # A row without a count stands for no sample.
        empty_rows = self._options.empty_rows if count_column in (None, False) else "skip"
        table = self._table(wanted + others, every_name=None in columns, empty_rows=empty_rows)
        taken = [position(name, table.names) for name in others]
        chosen = positions(wanted, table.names)
        if both := set(chosen) & set(taken):
            raise InputError(
                f"{table.names[min(both)]!r} cannot give both the outcomes and their counts or groups."
            )
        if None in columns:
            chosen = [i for i, name in enumerate(table.names) if name and i not in taken]
            if len(chosen) != 1:
                lines = (" If each line is one value, pass ", option("delimiter", "none"), ".")
                raise InputError(
                    *("choose the column of outcomes with ", option("column")),
                    f" from {listed([table.names[i] for i in chosen])}." if chosen else ": none is left.",
                    *(lines if type(table) is Delimited else ()),
                )
        return table, chosen, taken

    def _in_one_query(self, table: Format, columns: Sequence[int], work: Callable[[Scan], T]) -> T:
        """Work that reads the rows once does so straight from the file."""
        return table.read(columns, lambda rows: work(Scan(table, rows, columns, self.name)))

    @contextmanager
    def _scan(self, table: Format, columns: Sequence[int], *, numbered: bool = False) -> Iterator[Scan]:
        """For work that reads the rows many times, text is parsed into a temporary table."""
        columns = list(dict.fromkeys(columns))
        scan = Scan(table, table.read(columns, str) if table.columnar else "", columns, self.name)
        if numbered or not table.columnar:
            numbers = ", row_number() OVER () AS position" if numbered else ""
            table.read(columns, lambda rows: scan.keep(f"SELECT *{numbers} FROM {rows}"))
        yield scan
        self._database.run("DROP TABLE IF EXISTS kept; DROP TABLE IF EXISTS batch")
