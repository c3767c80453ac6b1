"""Counts of pairs, as the filled cells of a table with a row for each group."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from urnstat._arrays import Floats, Ints
from urnstat._data.outcomes import Listed


@dataclass(frozen=True, eq=False)
class Crosstab:
    """The row, column and positive count of each filled cell. Labels are ranked, or in canonical order."""

    groups: Listed
    outcomes: Listed
    rows: Ints
    columns: Ints
    counts: Ints

    @cached_property
    def row_totals(self) -> Floats:
        return np.bincount(self.rows, self.counts, self.groups.size).astype(float, copy=False)

    @cached_property
    def column_totals(self) -> Floats:
        return np.bincount(self.columns, self.counts, self.outcomes.size).astype(float, copy=False)

    @cached_property
    def total(self) -> int:
        return int(self.row_totals.sum())

    @cached_property
    def expected(self) -> Floats:
        """What the margins predict for each filled cell."""
        return self.row_totals[self.rows] * (self.column_totals[self.columns] / self.total)

    @cached_property
    def transposed(self) -> "Crosstab":
        return Crosstab(self.outcomes, self.groups, self.columns, self.rows, self.counts)

    def trimmed(self) -> "Crosstab":
        """Without empty rows and columns."""
        down, across = self.row_totals > 0, self.column_totals > 0
        if down.all() and across.all():
            return self
        rows, columns = np.cumsum(down)[self.rows] - 1, np.cumsum(across)[self.columns] - 1
        return Crosstab(self.groups.take(down), self.outcomes.take(across), rows, columns, self.counts)

    def binned(self, row_bins: Ints, column_bins: Ints) -> Floats:
        """The full table of counts, once each row and each column is put in its bin."""
        height, width = int(row_bins.max()) + 1, int(column_bins.max()) + 1
        cells = row_bins[self.rows] * width + column_bins[self.columns]
        return (
            np.bincount(cells, self.counts, height * width).astype(float, copy=False).reshape(height, width)
        )
