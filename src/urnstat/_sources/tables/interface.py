"""What a file, a frame and a mapping of columns can all do."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from urnstat._arrays import Ints
from urnstat._data import Counts
from urnstat._errors import InputError
from urnstat._labels.integers import Array
from urnstat._labels.values import show
from urnstat._sources.queries import FEW_ROWS, QueriedColumn
from urnstat._sources.series import COUNT_NAMES
from urnstat._sources.tables.grouped import GroupedColumn, GroupKey
from urnstat._sources.tables.priorities import Priorities
from urnstat._sources.tables.tally import Groups, Tally

# These sizes pick the quicker of two ways to one answer.
LONG_ROWS = FEW_ROWS
"""A column of more rows than this stays in its engine."""
MOST_SORTED = 2**21
"""NumPy sorts up to this many numbers sooner than DuckDB, pandas or Arrow cut them, in 100 MB or less."""
ROWS_A_GROUP = 20_000
"""Each group costs a few passes over the table. With fewer rows to each, counting every value is quicker."""


class Table(ABC):
    """Rows under named columns. A table counts and fetches them, and never judges what they mean."""

    is_file = False
    """A file's names match whatever their case, and None names the only column of one that has no header."""

    @abstractmethod
    def names(self) -> list[Any]:
        """The names of the columns."""

    def require(self, name: Any) -> Any:
        """The table's own spelling of a column's name. It raises if there is no such column."""
        if name not in self.names():
            raise ValueError(f"There is no column {name!r}. The columns are {show(self.names(), 20)}.")
        return name

    def no_single_column(self, names: Sequence[Any]) -> InputError:
        """The error for a table in which any of these columns could hold the outcomes."""
        message = f"Say which column holds the outcomes, with count(table, column=...): {show(names, 20)}."
        if len(names) > 1 and COUNT_NAMES.fullmatch(str(names[-1]).lower()):
            keys = names[0] if len(names) == 2 else list(names[:-1])
            message += (
                f" If {names[-1]!r} holds counts, pass count(table, {keys!r}, count_column={names[-1]!r})."
            )
        return InputError(message)

    @abstractmethod
    def tally(self, names: Sequence[Any], count_column: Any = None) -> Tally:
        """The combinations of labels in these columns, with their rows or the sums of their counts."""

    def counts(self, name: Any) -> Counts:
        """How many rows hold each label of one column."""
        return self.tally([name]).margins[0]

    def column(self, name: Any) -> Counts | QueriedColumn:
        """One column, to compare. A long one may stay in its engine, or come as the numbers it spells."""
        return self.counts(name)

    def groups(self, name: Any, by: Any, count: Callable[[], Groups]) -> GroupedColumn | None:
        """One column within each value of `by`, if the groups are long enough to stay in the engine."""
        return None

    @abstractmethod
    def one_per(self, unit: Any, priorities: Priorities, names: Sequence[Any]) -> "Table":
        """At least these columns, at the row of least priority for each value of `unit`."""

    @abstractmethod
    def head(self, rows: int) -> "Table":
        """The first rows."""

    @abstractmethod
    def rows_at(self, names: Sequence[Any], positions: Ints) -> dict[Any, Array]:
        """The labels at those of these ascending positions that exist, of each column that can be read."""

    def prepare(self, names: Sequence[Any]) -> None:
        """Says that `column` or `groups` will read these columns, so that a file is parsed only once."""
        return

    def naming_faults(self) -> AbstractContextManager[None]:
        """Within this, an error says which table it concerns, if the table has a name."""
        return nullcontext()

    def querying(self) -> AbstractContextManager[None]:
        """Within this, a failure of the engine behind a `QueriedColumn` becomes one of our errors."""
        return nullcontext()

    def without_missing(self, tally: Tally, names: Sequence[Any]) -> Tally:
        """Without the rows that miss a value in its first columns, if the table was opened to drop those."""
        return tally

    def leaves_out_total(self, name: Any, label: Any) -> bool:
        """Whether the table was opened to leave out or to keep a total. If neither, this raises."""
        raise InputError(
            f"In the column {name!r}, {'a missing label' if label is None else show([label])} looks like a "
            "total, not data. Remove its rows, or give it another label if it is an outcome."
        )


def is_long(rows: int) -> bool:
    """Whether a column of so many rows should stay in its engine."""
    return rows > LONG_ROWS


def sorts_quickly(rows: int) -> bool:
    """Whether so many numbers are best fetched and counted here."""
    return rows <= MOST_SORTED


def most_queried_groups(rows: int) -> int:
    """Up to how many groups of a table of so many rows are queried one by one."""
    return rows // ROWS_A_GROUP if is_long(rows) else 0


def if_complete(groups: dict[Any, GroupKey], rows: int) -> dict[Any, GroupKey]:
    """The groups, or none if they lack some rows: they were too many, or one label is stored in two ways."""
    return groups if sum(group.rows for group in groups.values()) == rows else {}
