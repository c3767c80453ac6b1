"""A grid of counts, whose first column labels the rows."""

import re
from collections.abc import Sequence
from functools import partial
from itertools import pairwise

import numpy as np

from urnstat._data import Counts
from urnstat._data.totals import unlabelled_totals
from urnstat._errors import InputError, option
from urnstat._labels.values import plain, show
from urnstat._sources.files.delimited import Delimited
from urnstat._sources.files.numbers import read_numbers
from urnstat._sources.files.scan import Scan
from urnstat._sources.files.strays import leave_out, totals_among

_WHOLE = re.compile(r"(\d{1,3}(?:[,.' ]\d{3})+|\d{1,18})(?:\.0)?")
_FEWEST_ASCENDING = 5
"""Fewer counts than these often ascend by chance."""


def read_grid(scan: Scan) -> Counts:
    """The counts of (row, column) in a grid whose first column labels the rows."""
    table = scan.table
    labels, *columns = scan.cells()
    rows, names = list(map(plain, labels)), [name for name in table.names[1:] if name]
    if not names:
        raise InputError("a grid has a column of labels and then columns of counts, and this has only one.")
    if isinstance(table, Delimited):  # Parquet and JSON say what their columns are called.
        _refuse_counts_as_labels(table.names, rows, header=table.options.header is not False)
    cells = [cell for column in columns for cell in column.tolist()]

    def locate(cell: object) -> str:
        column, row = divmod(cells.index(cell), len(rows))
        return f"{table.locate(0, rows[row])}, under {names[column]!r},"

    numbers = read_numbers(
        cells, kind="count", decimal=table.options.decimal, delimiter=table.delimiter, locate=locate
    )
    grid = np.array(list(map(float, numbers))).reshape(len(names), len(rows))
    choice = table.options.stray_rows
    for label in totals_among(dict(zip(rows, grid.sum(0), strict=True)), partial(table.locate, 0), choice):
        grid[:, rows.index(label)] = 0
    for name in totals_among(dict(zip(names, grid.sum(1), strict=True)), lambda _: "a column", choice):
        grid[names.index(name)] = 0
    for line in unlabelled_totals(grid.T) if choice != "keep" else []:
        leave_out(f"the last {line}", "a total", choice)
        if line == "row":
            grid[:, -1] = 0
        else:
            grid[-1] = 0
    return Counts._from_rows([(row, name) for name in names for row in rows], grid.ravel())


def _refuse_counts_as_labels(names: Sequence[str], rows: Sequence[object], *, header: bool) -> None:
    """Raises if whole numbers stand where labels should, unless they step evenly or the first cell is empty.

    `names` is the first row, `rows` the first column below it, and `header` whether the file has one.
    """
    if not names[0]:
        return
    down, across = _whole_numbers(rows), _whole_numbers([name for name in names[1:] if name])
    if down and (not header or _whole_numbers(names[:1]) or not _are_steps(down)):
        raise InputError(
            f"the first column ({show(down)}) could be labels or counts. If it is counts, add a column of "
            "labels before it. Either way, name the columns in a first row whose first cell is empty."
        )
    if across and header and not _are_steps(across):
        raise InputError(
            f"the first row ({show(across)}) could be labels or counts. If it is labels, leave its first "
            "cell empty. If it is counts, pass ",
            option("header", False),
            ".",
        )


def _whole_numbers(cells: Sequence[object]) -> list[int]:
    """The cells as whole numbers, if they all are."""
    found = [_WHOLE.fullmatch(str(cell).strip()) for cell in cells]
    return [int(re.sub(r"\D", "", each[1])) for each in found if each] if all(found) else []


def _are_steps(numbers: list[int]) -> bool:
    """Whether numbers run as years, ranks or doses do."""
    steps = {after - before for before, after in pairwise(numbers)}
    if len(numbers) < 3:
        return steps in ({1}, {-1})
    return (len(steps) == 1 and steps != {0}) or (len(numbers) >= _FEWEST_ASCENDING and min(steps) > 0)
