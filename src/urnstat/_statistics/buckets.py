"""Cells with nearly equal expected counts share one row of a score, which keeps the engine's work small."""

from dataclasses import replace

import numpy as np

from urnstat._arrays import Floats, Ints
from urnstat._tails import Cells


def bucketed(cells: Cells, places: Floats) -> Cells:
    """The same cells, with one row for each unit of the classes' `places` that holds any, in rising order."""
    slots = (places - places.min()).astype(np.int64)
    if slots.max() > 8 * len(slots) + 1000:
        return replace(cells, rows=np.unique(slots, return_inverse=True)[1])
    return replace(cells, rows=(np.cumsum(np.bincount(slots) > 0) - 1)[slots])


def row_totals(rows: Ints, values: Floats) -> Floats:
    """The sum of the classes' `values` in each row."""
    return np.bincount(rows, values).astype(float, copy=False)


def row_summary(cells: Cells) -> tuple[Floats, Floats]:
    """The number of cells in each row, and their average mean."""
    copies = row_totals(cells.rows, cells.copies)
    return copies, row_totals(cells.rows, cells.copies * cells.means) / copies
