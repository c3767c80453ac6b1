"""The rows of some columns of a table, and SQL that reads their cells as text, numbers or times."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from urnstat._data import Counts
from urnstat._labels.spelling import MISSING
from urnstat._sources.files.engine import CellValues, literal
from urnstat._sources.files.format import Format
from urnstat._sources.files.names import position
from urnstat._sources.queries import EXACT_FLOATS, FEW_ROWS

_MOST_FETCHED = 2**24
"""NumPy counts up to this many numbers sooner than DuckDB groups them, in a few hundred MB."""
_BATCH_COLUMNS = 100  # a query takes time in proportion to its table's width, so wide tables are cut up
_NUMBER_TYPE = re.compile(r"U?(TINYINT|SMALLINT|INTEGER|BIGINT|HUGEINT)|FLOAT|DOUBLE|DECIMAL\([\d,]*\)")
_TIME_TYPE = re.compile(r"DATE|TIMESTAMP[\w ]*")


class Expressions:
    """`rows` is SQL for the rows of the table, whose columns are c0, c1 and so on."""

    def __init__(self, table: Format, rows: str, columns: Sequence[int], file_name: str) -> None:
        self.table, self.rows, self._columns, self._file_name = table, rows, columns, file_name
        self._database = table.database
        self._positions = {table.names[i]: i for i in columns}
        self._batch: set[int] = set()

    def sql(self, query: str) -> Any:
        """A DuckDB relation."""
        return self._database.connection.sql(query)

    def keep(self, query: str) -> None:
        """Replaces the rows with those of the query."""
        self._database.run(f"CREATE OR REPLACE TEMP TABLE kept AS {query}")
        self.rows, self._batch = "kept", set()

    def cell(self, name: str) -> str:
        """SQL for a column as it is stored."""
        return f"c{self._position(name)}"

    def text(self, name: str) -> str:
        """SQL for a column as text."""
        return self.table.text(self._position(name))

    def number(self, name: str) -> str:
        """SQL for a column as floats, with NULL for all that is no number."""
        typed = _NUMBER_TYPE.fullmatch(self.table.type(self._position(name)))
        return f"nullif(TRY_CAST({self.cell(name) if typed else self.text(name)} AS DOUBLE), 'NaN')"

    def time(self, name: str) -> str:
        """SQL for a column as timestamps in UTC, with NULL for all that is none."""
        if _TIME_TYPE.fullmatch(self.table.type(self._position(name))):
            return f"CAST({self.cell(name)} AS TIMESTAMP)"
        return f"CAST(TRY_CAST({self.text(name)} AS TIMESTAMPTZ) AS TIMESTAMP)"

    def rows_with(self, name: str, others: Sequence[int] = ()) -> str:
        """SQL for rows that hold this column. Of a wide table they are a copy, good till the next call."""
        if len(self._columns) <= _BATCH_COLUMNS:
            return self.rows
        if not {column := self._position(name), *others} <= self._batch:
            start = self._columns.index(column)
            self._batch = {*self._columns[start : start + _BATCH_COLUMNS], *others}
            cells = ", ".join(f"c{column}" for column in self._batch)
            self._database.run(f"CREATE OR REPLACE TEMP TABLE batch AS SELECT {cells} FROM {self.rows}")
        return "batch"

    def kinds(self) -> dict[str, str]:
        """For each column, "number" or "time" if all its values are such, and otherwise "other"."""
        return {name: self._kind(name) for name in self._positions}

    def _kind(self, name: str) -> str:
        stored, text = self.table.type(self._position(name)), self.text(name)
        if stored not in ("VARCHAR", "JSON"):
            return (
                "number"
                if _NUMBER_TYPE.fullmatch(stored)
                else "time"
                if _TIME_TYPE.fullmatch(stored)
                else "other"
            )
        code, absent = self._is_code(name), self._absent(name)
        spelled = {
            "number": f"{self.number(name)} IS NOT NULL THEN NOT {code}",
            "time": f"TRY_CAST({text} AS DATE) IS NOT NULL THEN true",
        }
        tests = [f"bool_and(CASE WHEN {case} WHEN NOT {absent} THEN false END)" for case in spelled.values()]
        # A cast that fails is slow, so the first rows rule out what they can. NULL says that all are missing.
        rows = self.rows_with(name)
        (glance,) = self._database.run(f"SELECT {', '.join(tests)} FROM (FROM {rows} LIMIT 1000)")
        for kind, test, passed in zip(spelled, tests, glance, strict=True):
            if passed is not False and self._database.run(f"SELECT {test} FROM {rows}")[0][0]:
                return kind
        return "other"

    def _absent(self, name: str) -> str:
        return f"lower(trim({self.text(name)})) IN ({', '.join(map(literal, sorted(MISSING)))})"

    def _is_code(self, name: str) -> str:
        """007 is a code, and so is any number that a format with types holds as text."""
        text = self.text(name)
        if self.table.columnar:
            return "false" if _NUMBER_TYPE.fullmatch(self.table.type(self._position(name))) else "true"
        return f"({text} >= '00' AND {text} < '0:')"

    def _reading(self, name: str) -> str:
        """SQL for a column as floats, with NaN for a missing value and infinity for any other word."""
        return f"""CASE WHEN {self._is_code(name)} THEN 'inf'::DOUBLE ELSE coalesce(
            TRY_CAST({self.cell(name) if self.table.columnar else self.text(name)} AS DOUBLE),
            CASE WHEN NOT {self._absent(name)} THEN 'inf'::DOUBLE ELSE 'NaN' END) END"""

    def glance(self) -> tuple[float, bool]:
        """About how many values the one column has, and whether a long one seems to hold only numbers.

        It sees only the first rows, so it may pick the quicker of two ways but must never decide an answer.
        """
        (name,) = self._positions
        first = f"SELECT *, count(*) AS n FROM (FROM {self.rows} LIMIT {FEW_ROWS + 1}) GROUP BY ALL"
        readings, rows = self._database.columns(f"SELECT {self._reading(name)}, n FROM ({first})")
        if rows.sum() <= FEW_ROWS:
            return 0, False
        once, twice = int((rows == 1).sum()), int((rows == 2).sum())
        return len(rows) + once * (once - 1) / (2 * twice + 2), _are_exact(readings)  # Chao's estimate

    def count_numbers(self) -> Counts | None:
        """The counts of the one column as numbers, if it has nothing else and floats hold them well."""
        (name,) = self._positions
        readings = f"SELECT {self._reading(name)} AS x FROM {self.rows}"
        if self.table.most_rows <= _MOST_FETCHED:
            (values,) = self._database.columns(readings)
            values, rows = np.unique(values, return_counts=True)
        else:
            values, rows = self._database.columns(f"SELECT x, count(*) FROM ({readings}) GROUP BY x")
        return Counts._from_rows(values, rows) if _are_exact(values) else None

    def _position(self, name: str) -> int:
        return self._positions[name] if name in self._positions else position(str(name), self.table.names)


def _are_exact(values: CellValues) -> bool:
    return not np.any(np.abs(values) >= EXACT_FLOATS)
