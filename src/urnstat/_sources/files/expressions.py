"""SQL that reads a column's cells as numbers or as times."""

import re

from urnstat._labels.spelling import MISSING
from urnstat._sources.files.engine import literal
from urnstat._sources.files.format import Format

_NUMBER_TYPE = re.compile(r"U?(TINYINT|SMALLINT|INTEGER|BIGINT|HUGEINT)|FLOAT|DOUBLE|DECIMAL\([\d,]*\)")
_TIME_TYPE = re.compile(r"DATE|TIMESTAMP[\w ]*")


class Expressions:
    """Those of the column at one place in a table."""

    def __init__(self, table: Format, column: int) -> None:
        self._type, self._columnar = table.type(column), table.columnar
        self.cell, self.text = f"c{column}", table.text(column)
        self._holds_numbers = _NUMBER_TYPE.fullmatch(self._type) is not None
        self._holds_times = _TIME_TYPE.fullmatch(self._type) is not None

    @property
    def stored_kind(self) -> str | None:
        """What the type says of the cells: "number", "time" or "text". Text may yet spell the others."""
        if self._holds_numbers:
            return "number"
        if self._holds_times:
            return "time"
        return "text" if self._type in ("VARCHAR", "JSON", "UUID") else None

    @property
    def number(self) -> str:
        """Floats, with NULL for all that is no number."""
        return f"nullif(TRY_CAST({self.cell if self._holds_numbers else self.text} AS DOUBLE), 'NaN')"

    @property
    def time(self) -> str:
        """Timestamps in UTC, with NULL for all that is none."""
        if self._holds_times:
            return f"CAST({self.cell} AS TIMESTAMP)"
        return f"CAST(TRY_CAST({self.text} AS TIMESTAMPTZ) AS TIMESTAMP)"

    @property
    def number_or_infinity(self) -> str:
        """Floats, with NaN for a missing value and infinity for any other word."""
        return f"""CASE WHEN {self._is_code} THEN 'inf'::DOUBLE ELSE coalesce(
            TRY_CAST({self.cell if self._columnar else self.text} AS DOUBLE),
            CASE WHEN NOT {self._is_marker} THEN 'inf'::DOUBLE ELSE 'NaN' END) END"""

    @property
    def spells(self) -> dict[str, str]:
        """For "number" and "time", an aggregate: whether all the text spells one. NULL if all is missing."""
        cases = {
            "number": f"{self.number} IS NOT NULL THEN NOT {self._is_code}",
            "time": f"TRY_CAST({self.text} AS DATE) IS NOT NULL THEN true",
        }
        return {
            kind: f"bool_and(CASE WHEN {case} WHEN NOT {self._is_marker} THEN false END)"
            for kind, case in cases.items()
        }

    @property
    def _is_marker(self) -> str:
        return f"lower(trim({self.text})) IN ({', '.join(map(literal, sorted(MISSING)))})"

    @property
    def _is_code(self) -> str:
        """007 is a code, and so is any number that a format with types holds as text."""
        if self._columnar:
            return "false" if self._holds_numbers else "true"
        return f"({self.text} >= '00' AND {self.text} < '0:')"
