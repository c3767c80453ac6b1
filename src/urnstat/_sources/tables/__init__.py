"""Files, frames and mappings of columns, behind one interface.

`interface` says what a `Table` can do, and `file`, `frame` and `mapping` do it. Every rule is written once,
above them: `reading` is the door, which checks for tables of counts and for totals, picks units and forms
groups, and `pairs` matches the columns of two tables.
"""

from urnstat._sources.tables.grouped import GroupedColumn
from urnstat._sources.tables.pairs import SharedColumns, shared_columns
from urnstat._sources.tables.reading import Rows, count_groups, count_table

__all__ = ["GroupedColumn", "Rows", "SharedColumns", "count_groups", "count_table", "shared_columns"]
