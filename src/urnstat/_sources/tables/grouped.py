"""A long column within groups, each of which the table's engine can summarize on its own."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from urnstat._sources.queries import QueriedColumn
from urnstat._sources.tables.tally import Groups


class GroupKey(NamedTuple):
    """A value of the column `group` as the engine has it, and how many rows hold it."""

    stored: Any
    rows: int


@dataclass(frozen=True)
class GroupedColumn:
    """The frame of `whole` has a column `group`. `count` gives the counts of every value in each group."""

    whole: QueriedColumn
    groups: dict[Any, GroupKey]
    count: Callable[[], Groups]

    def within(self, label: Any) -> QueriedColumn:
        """One group's part of the column."""
        import narwhals.stable.v2 as nw

        stored, rows = self.groups[label]
        group = nw.col("group")
        frame = self.whole.frame.filter(group.is_null() if stored is None else group == stored)
        return replace(self.whole, rows=rows, frame=frame, count=lambda: self.count()[label])
