"""An open file of any format, and the ways to read it that need its rows in order."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from urnstat._arrays import Bools
from urnstat._data import Counts, Distribution
from urnstat._errors import InputError, Wording, option
from urnstat._labels.spelling import MISSING
from urnstat._labels.values import plain
from urnstat._sources.files.decimals import labels_with_decimal_points, with_decimal_points
from urnstat._sources.files.delimited import Delimited
from urnstat._sources.files.engine import CellValues, Database
from urnstat._sources.files.format import Format, notes
from urnstat._sources.files.grid import read_grid
from urnstat._sources.files.names import listed, naming_faults, position
from urnstat._sources.files.numbers import is_word
from urnstat._sources.files.options import Options
from urnstat._sources.files.parquet import Parquet
from urnstat._sources.files.records import Records
from urnstat._sources.files.references import read_weights
from urnstat._sources.files.scan import Scan
from urnstat._sources.files.source import Source

if TYPE_CHECKING:
    from urnstat._sources.files.workbook import Workbook


class DataFile(os.PathLike[str]):
    """A file of any format, or "-" for standard input. `options` are the fields of `Options`.

    It stands for its path wherever a table may. Every fault of the file is an InputError that starts with
    its name.
    """

    def __init__(self, path: os.PathLike[str] | str, **options: Any) -> None:
        self._path = Path(path)
        self._options = Options(**options)
        self._delimited: dict[Any, Delimited] = {}
        self.name = "standard input" if str(path) == "-" else str(path)

    def __fspath__(self) -> str:
        return str(self._path)

    @property
    def size(self) -> int:
        """The number of plain bytes."""
        return self._source.path.stat().st_size

    def grid(self) -> Counts:
        """The counts of (row, column) in a grid of counts whose first column labels the rows."""
        with naming_faults(self.name):
            table = self.format([], header=self._options.header is not False, empty_rows="skip")
            columns = [i for i, name in enumerate(table.names) if name or not i]
            with self.scanning(table, columns, as_written=columns) as scan:
                return read_grid(scan)

    def values(self, column: str | None = None) -> CellValues:
        """A column in the file's order: numbers where it holds nothing else, and otherwise labels."""
        with naming_faults(self.name):
            table = self.format([] if column is None else [column], every_name=column is None)
            names = [name for name in table.names if name] if column is None else [column]
            if len(names) != 1:
                raise self.no_single_column(table, names)
            place = position(names[0], table.names)
            with self.scanning(table, [place]) as scan:
                if not table.columnar:
                    scan.keep(f"FROM {scan.rows}")
            values = scan.values()
        if self._options.drop_missing:
            return values[self.present(table.names[place], values, np.ones(len(values), np.int64))]
        return values

    def reference(
        self, column: str | None = None, weight_column: str | None = None, *, normalize: bool = False
    ) -> Distribution:
        """The distribution that a table of outcomes and weights gives."""
        with naming_faults(self.name):
            table = self.format(
                [weight_column] if weight_column else None, every_name=True, empty_rows="skip"
            )
            columns = [i for i, name in enumerate(table.names) if name]
            with self.scanning(table, columns, as_written=columns) as scan:
                scan.keep(f"FROM {scan.rows}")
            outcomes, weights = read_weights(scan, column, weight_column)
            if self._options.decimal == ",":
                outcomes = labels_with_decimal_points(outcomes, all_text=type(table) is Delimited)
            return Distribution._from_rows(outcomes, weights, normalize=normalize)

    @contextmanager
    def scanning(
        self, table: Format, columns: Sequence[int], as_written: Sequence[int] = (), *, refusing: bool = True
    ) -> Iterator[Scan]:
        """The rows of these columns. Those `as_written` hold counts or weights, whose reader knows commas.

        Without `refusing`, numbers with two readings get one, which serves where only their order is used.
        """
        columns = list(dict.fromkeys(columns))
        with table.reading(columns) as rows:
            if self._options.decimal == ",":
                samples = [column for column in columns if column not in as_written]
                rows = with_decimal_points(
                    table, rows, samples, all_text=type(table) is Delimited, refusing=refusing
                )
            yield Scan(table, rows, columns)

    def present(self, name: str, labels: CellValues, amounts: CellValues) -> Bools:
        """Which labels are not missing, with a note of the others. Among numbers, NA and its like are."""
        if labels.dtype != object:
            kept = labels == labels
        else:
            values = labels.tolist()
            markers = () if any(isinstance(x, str) and is_word(x) for x in values) else MISSING
            kept = np.array(
                [x.lower() not in markers if isinstance(x, str) else plain(x) is not None for x in values],
                bool,
            )
        if missing := int(amounts[~kept].sum()):
            what = "1 missing value" if missing == 1 else f"{missing:,} missing values"
            notes.info("left out %s in column %r of %s", what, name, self.name)
        return np.asarray(kept)

    def no_single_column(self, table: Format, names: Sequence[str]) -> InputError:
        """The error for a file in which any of these columns could hold the outcomes."""
        lines = (" If each line is one value, pass ", option("delimiter", "none"), ".")
        return InputError(
            *("choose the column of outcomes with ", Wording("count(path, column=...)", "--column")),
            f" from {listed(names)}." if names else ": none is left.",
            *(lines if type(table) is Delimited else ()),
        )

    def fraction_read(self) -> float | None:
        """How far the pass under way has come, for another thread to poll."""
        return self.database.fraction_done() if "database" in vars(self) else None

    @cached_property
    def _source(self) -> Source:
        return Source(self._path, self._options.encoding, self._options.most_rows)

    @cached_property
    def database(self) -> Database:
        """The engine that reads this file alone."""
        return Database(self._source.scratch)

    @cached_property
    def _workbook(self) -> "Workbook":
        from urnstat._sources.files.workbook import Workbook

        return Workbook(self._source, self._options)

    @cached_property
    def _parquet(self) -> Parquet:
        return Parquet(self.database, self._options, self._source)

    def format(self, wanted: Sequence[str] | None, *, every_name: bool = False, **changes: Any) -> Format:
        """The file's columns and rows. The `wanted` names help to find its header. A reference has None."""
        options = replace(self._options, **changes)
        match self._source.format:
            case "parquet":
                return self._parquet
            case "workbook":
                return self._workbook.table(self.database, options, wanted)
            case "json":
                return Records(self.database, options, self._source, None if every_name else wanted)
        if (key := (options, None if wanted is None else tuple(wanted))) not in self._delimited:
            self._delimited[key] = Delimited(self.database, options, self._source, wanted)
        return self._delimited[key]
