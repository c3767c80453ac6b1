"""What every format has in common: named columns, and a query that gives their rows."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager

from urnstat._errors import InputError
from urnstat._sources.files.engine import CellValues, Database
from urnstat._sources.files.options import Options

# Says what was left out of a file. The command prints it on standard error.
notes = logging.getLogger("urnstat")


class Format(ABC):
    """Rows under named columns. In SQL the columns are c0, c1 and so on, so no query holds a user's name.

    Without a header, the names are the positions "1", "2" and so on. A column named "" is no data.
    """

    names: list[str]
    most_rows: int
    """A bound on the number of rows."""
    has_header = True
    columnar = False
    """Whether one column can be read without parsing the others."""
    delimiter: str | None = ","
    """A hint at the decimal mark: beside commas it is a point."""

    def __init__(self, database: Database, options: Options) -> None:
        self.database, self.options = database, options
        self._causes: dict[int, str | None] = {}
        self.limit = "" if options.most_rows is None else f" LIMIT {int(options.most_rows)}"

    @abstractmethod
    def reading(self, columns: Sequence[int]) -> AbstractContextManager[str]:
        """A subquery that gives these columns of the rows of data, in the file's order.

        A fault in the rows is raised on entry or on exit, so trust no answer before the block has ended.
        """

    def why_unreadable(self, column: int) -> str | None:
        """Why `reading` refuses this column though it reads the others, and the remedy."""
        if column not in self._causes:
            self._causes[column] = self._check(column)
        return self._causes[column]

    def _check(self, column: int) -> str | None:
        return None

    def _refuse_unreadable(self, columns: Sequence[int]) -> None:
        for column in columns:
            if cause := self.why_unreadable(column):
                raise InputError(cause)

    def type(self, column: int) -> str:
        """The SQL type of a column's cells."""
        return "VARCHAR"

    def text(self, column: int) -> str:
        """SQL for a column's cells as text."""
        return f"CAST(c{column} AS VARCHAR)"

    def fetched(self, column: int) -> str:
        """SQL for a column's cells in the form that `labels` takes."""
        return f"c{column}"

    def labels(self, column: int, cells: CellValues) -> CellValues:
        """The outcomes that cells stand for, given all the values that the column has."""
        return cells

    def locate(self, column: int, cell: object, skip: int = 0) -> str:
        """Where a cell first occurs, after `skip` other occurrences, for a message."""
        return "a row"
