"""Queries on the rows of some columns of a file."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from urnstat._arrays import Floats, Ints
from urnstat._data import Counts
from urnstat._data.counts import MOST_SAMPLES
from urnstat._errors import InputError
from urnstat._labels.values import objects
from urnstat._sources.files.engine import CellValues
from urnstat._sources.files.expressions import Expressions
from urnstat._sources.files.format import Format
from urnstat._sources.files.numbers import read_numbers
from urnstat._sources.queries import EXACT_FLOATS

MOST_OUTCOMES = 50_000_000
_SKETCH_ROWS = 200_000
_MOST_FETCHED = 2**24
"""NumPy counts up to this many numbers sooner than DuckDB groups them, in a few hundred MB."""
_BATCH_COLUMNS = 100
"""A query takes time in proportion to its table's width, so wide tables are cut up."""


class Scan:
    """`rows` is SQL for the rows of the table, whose `columns` are named c0, c1 and so on by their places."""

    def __init__(self, table: Format, rows: str, columns: Sequence[int]) -> None:
        self.table, self.rows, self._columns = table, rows, list(columns)
        self._database, self._held = table.database, set(columns)
        self._batch: set[int] = set()

    def holds(self, columns: Sequence[int]) -> bool:
        """Whether the rows have these columns."""
        return self._held.issuperset(columns)

    def first(self, rows: int, columns: Sequence[int]) -> "Scan":
        """The first rows of some of the columns."""
        cells = ", ".join(f"c{column}" for column in dict.fromkeys(columns))
        return Scan(self.table, f"(SELECT {cells} FROM {self.rows} LIMIT {rows})", columns)

    def keep(self, query: str) -> None:
        """Replaces the rows with those of the query, in a temporary table."""
        self._database.run(f"CREATE OR REPLACE TEMP TABLE kept AS {query}")
        self.rows, self._batch = "kept", set()

    def length(self) -> int:
        """The number of rows."""
        return int(self._database.run(f"SELECT count(*) FROM {self.rows}")[0][0])

    def tally(self, key: Sequence[int], counts: int | None = None) -> tuple[list[CellValues], CellValues]:
        """Each combination of labels in the columns of `key`, and its number of samples."""
        rows = self._rows_with(key if counts is None else [*key, counts])
        names = ", ".join(f"c{column}" for column in key)
        if self.table.most_rows > MOST_OUTCOMES:
            self._refuse_early(rows, names)
        fetched = ", ".join(f"{self.table.fetched(column)} AS f{i}" for i, column in enumerate(key))
        totals = "count(*)"
        if counts is not None:
            # Plain whole counts are summed here. Any other spelling is read or refused in Python.
            text = self.table.text(counts)
            whole = f"regexp_full_match({text}, '[0-9]{{1,15}}(\\.0)?')"
            rows = f"""(SELECT {names}, CASE WHEN {whole} THEN '1' ELSE {text} END AS spelling,
                CASE WHEN {whole} THEN CAST({text} AS BIGINT) ELSE 1 END AS copies FROM {rows})"""
            names, fetched = f"{names}, spelling", f"{fetched}, spelling"
            totals = "CAST(sum(copies) AS BIGINT)"
        *cells, amounts = self._database.columns(
            f"SELECT {fetched}, {totals} FROM {rows} GROUP BY {names} ORDER BY {names}"
        )
        _check_outcomes(len(amounts))
        labels = [self.table.labels(column, values) for column, values in zip(key, cells, strict=False)]
        if counts is not None:
            amounts = self._amounts(counts, cells[-1].tolist(), amounts.tolist())
        return labels, amounts

    def cells(self) -> list[CellValues]:
        """The labels of every row, for each column, in the file's order."""
        cells = self._database.columns(f"SELECT {self._fetched} FROM {self.rows}")
        return list(map(self.table.labels, self._columns, cells))

    def cells_at(self, positions: Ints) -> list[CellValues]:
        """For each column, its cells in the rows at these positions, which count from 0."""
        numbered = f"SELECT *, row_number() OVER () - 1 AS position FROM {self.rows}"
        listed = ", ".join(map(str, positions.tolist()))
        return self._database.columns(
            f"SELECT {self._fetched} FROM ({numbered}) WHERE position IN (SELECT unnest([{listed}])) "
            "ORDER BY position"
        )

    def values(self) -> CellValues:
        """The one column in the file's order, as an array of numbers if it spells them."""
        (column,) = self._columns
        if self.table.columnar or self.kind(column) != "number":
            return self.cells()[0]
        own = Expressions(self.table, column)
        whole = f"regexp_full_match({own.text}, '\\s*[-+]?[0-9]+\\s*')"
        ((low, high, all_whole),) = self._database.run(
            f"SELECT min(x), max(x), bool_and({whole}) "
            f"FROM (SELECT *, {own.number} AS x FROM {self.rows}) WHERE x IS NOT NULL"
        )
        if not all_whole:
            return self._database.columns(f"SELECT {own.number} FROM {self.rows}")[0]
        if max(-low, high) < 2**63:
            return self._database.columns(f"SELECT TRY_CAST({own.text} AS BIGINT) FROM {self.rows}")[0]
        (texts,) = self._database.columns(f"SELECT CASE WHEN {whole} THEN {own.text} END FROM {self.rows}")
        return objects([None if text is None else int(text) for text in texts.tolist()])

    def kind(self, column: int) -> str | None:
        """What all of a column's values are or spell: "number", "time" or "text". Other types give None."""
        own = Expressions(self.table, column)
        if self.table.type(column) not in ("VARCHAR", "JSON"):
            return own.stored_kind
        # A cast that fails is slow, so the first rows rule out what they can.
        rows, tests = self._rows_with([column]), own.spells
        (early,) = self._database.run(f"SELECT {', '.join(tests.values())} FROM (FROM {rows} LIMIT 1000)")
        for (kind, test), passed in zip(tests.items(), early, strict=True):
            if passed is not False and self._database.run(f"SELECT {test} FROM {rows}")[0][0]:
                return kind
        return "text"

    def floats(self, column: int) -> Floats:
        """A column of numbers, with NaN for those that are missing."""
        number = Expressions(self.table, column).number
        return self._database.columns(f"SELECT coalesce({number}, 'NaN') FROM {self._rows_with([column])}")[0]

    def frame(self, column: int, kind: str, group: int | None = None) -> Any:
        """The frame of a `QueriedColumn`. That of a wide table holds only until another column is read."""
        import narwhals.stable.v2 as nw

        own = Expressions(self.table, column)
        x = {"number": own.number, "time": own.time, "text": own.text}[kind]
        cells, columns = f"{own.cell} AS stored, {x} AS x", [column]
        if group is not None:
            cells, columns = f'{cells}, {self.table.text(group)} AS "group"', [column, group]
        return nw.from_native(
            self._database.connection.sql(f"SELECT {cells} FROM {self._rows_with(columns)}")
        )

    def preview(self, rows: int) -> tuple[float, bool]:
        """About how many values the one column has, and whether it seems to hold only numbers.

        It sees only the first rows, so it may pick the quicker of two ways but must never decide an answer.
        A column that has no more than those gives 0 and False.
        """
        first = f"SELECT *, count(*) AS n FROM (FROM {self.rows} LIMIT {rows + 1}) GROUP BY ALL"
        number = Expressions(self.table, self._columns[0]).number_or_infinity
        numbers, seen = self._database.columns(f"SELECT {number}, n FROM ({first})")
        if seen.sum() <= rows:
            return 0, False
        once, twice = int((seen == 1).sum()), int((seen == 2).sum())
        return len(seen) + once * (once - 1) / (2 * twice + 2), _are_exact(numbers)  # Chao's estimate

    def count_numbers(self) -> Counts | None:
        """The counts of the one column as numbers, if it has nothing else and floats hold them well."""
        numbers = (
            f"SELECT {Expressions(self.table, self._columns[0]).number_or_infinity} AS x FROM {self.rows}"
        )
        if self.table.most_rows <= _MOST_FETCHED:
            values, rows = np.unique(self._database.columns(numbers)[0], return_counts=True)
        else:
            values, rows = self._database.columns(f"SELECT x, count(*) FROM ({numbers}) GROUP BY x")
        return Counts._from_rows(values, rows) if _are_exact(values) else None

    @property
    def _fetched(self) -> str:
        return ", ".join(f"{self.table.fetched(column)} AS f{column}" for column in self._columns)

    def _rows_with(self, columns: Sequence[int]) -> str:
        """SQL for rows that hold these columns. Of a wide table they are a copy, good till the next call."""
        if len(self._columns) <= _BATCH_COLUMNS:
            return self.rows
        if not self._batch.issuperset(columns):
            start = self._columns.index(columns[0])
            self._batch = {*self._columns[start : start + _BATCH_COLUMNS], *columns}
            cells = ", ".join(f"c{column}" for column in self._batch)
            self._database.run(f"CREATE OR REPLACE TEMP TABLE batch AS SELECT {cells} FROM {self.rows}")
        return "batch"

    def _refuse_early(self, rows: str, key: str) -> None:
        """Refuses by a sketch, in one pass and no memory, where the first rows are nearly all distinct."""
        first = f"SELECT count(DISTINCT hash({key})) FROM (FROM {rows} LIMIT {_SKETCH_ROWS})"
        if self._database.run(first)[0][0] > 0.99 * _SKETCH_ROWS:
            # One hash in 1,024 is kept. That errs by under 1% at the limit.
            sketch = f"SELECT 1024 * count(DISTINCT hash({key})) FROM {rows} WHERE hash({key}) % 1024 = 0"
            _check_outcomes(int(0.97 * self._database.run(sketch)[0][0]))

    def _amounts(self, counts: int, cells: list[Any], copies: list[int]) -> CellValues:
        spellings = list(dict.fromkeys(cells))
        table = self.table
        numbers = read_numbers(
            spellings,
            kind="count",
            decimal=table.options.decimal,
            delimiter=table.delimiter,
            locate=partial(table.locate, counts),
        )
        values = dict(zip(spellings, map(int, numbers), strict=True))
        amounts = [values[cell] * rows for cell, rows in zip(cells, copies, strict=True)]
        if sum(amounts) > MOST_SAMPLES:
            raise InputError(
                f"the counts in {table.names[counts]!r} add up to more than 2^53, which is the limit."
            )
        return np.array(amounts, dtype=np.int64)


def _check_outcomes(distinct: int) -> None:
    if distinct > MOST_OUTCOMES:
        raise InputError(
            f"the column has more than {MOST_OUTCOMES:,} distinct outcomes, which is the limit. If it holds "
            "identifiers, choose another; otherwise group its values first."
        )


def _are_exact(values: CellValues) -> bool:
    return not np.any(np.abs(values) >= EXACT_FLOATS)
