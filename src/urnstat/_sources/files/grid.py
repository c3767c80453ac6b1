"""A grid of counts, whose first column labels the rows."""

from functools import partial

import numpy as np

from urnstat._data import Counts
from urnstat._errors import InputError
from urnstat._labels.values import plain
from urnstat._sources.files import strays
from urnstat._sources.files.numbers import read_numbers
from urnstat._sources.files.scan import Scan


def read_grid(scan: Scan) -> Counts:
    """The counts of (row, column) in a grid whose first column labels the rows."""
    table = scan.table
    labels, *columns = scan.cells()
    rows, names = list(map(plain, labels)), [name for name in table.names[1:] if name]
    if not names:
        raise InputError("a grid has a column of labels and then columns of counts, and this has only one.")
    cells = [cell for column in columns for cell in column.tolist()]

    def locate(cell: object) -> str:
        column, row = divmod(cells.index(cell), len(rows))
        return f"{table.locate(0, rows[row])}, under {names[column]!r},"

    numbers = read_numbers(
        cells, kind="count", decimal=table.options.decimal, delimiter=table.delimiter, locate=locate
    )
    grid = np.array(list(map(float, numbers))).reshape(len(names), len(rows))
    choice = table.options.stray_rows
    for label in strays.totals_among(
        dict(zip(rows, grid.sum(0), strict=True)), partial(table.locate, 0), choice
    ):
        grid[:, rows.index(label)] = 0
    for name in strays.totals_among(dict(zip(names, grid.sum(1), strict=True)), lambda _: "a column", choice):
        grid[names.index(name)] = 0
    return Counts._from_rows([(row, name) for name in names for row in rows], grid.ravel())
