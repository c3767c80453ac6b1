"""The omnibus score without an epsilon: Pearson's statistic where cells are well filled, tamed elsewhere.

It departs from Pearson's in three ways. Each square is centred so that one sample alone is no evidence. It
turns into a line far from the mean, so that one overfull cell cannot rule the null's tail. And sparse cells,
which would add mostly noise, are weighted down.
"""

from dataclasses import replace

import numpy as np

from urnstat._arrays import Floats, Ints
from urnstat._statistics.buckets import bucketed, row_summary
from urnstat._statistics.classical import equal_cells, pearson
from urnstat._statistics.contingency import Margins
from urnstat._statistics.statistic import Statistic
from urnstat._tails.cells import Cells

_REACH = 3.5
"""A cell's score is a square up to this many counts from its centre, plus its expected count."""
_SPARSE = 1.5
"""The variance below which a cell's weight stops growing."""
_WELL_FILLED = 5
"""The expected count to which the usual chi-squared test pools cells."""
_MOST_UNBUCKETED = 64
_BUCKETS_PER_ROOT = 6
"""Buckets are a third of a standard deviation wide."""


def one_sample(cells: Cells) -> Statistic:
    """The score for one sample."""
    if equal_cells(cells):
        floor = float(cells.total // int(cells.copies.sum()))

        def pairs(_: Ints, x: Ints) -> Floats:
            return (_tamed_square(x - (floor + 0.5), floor + _REACH) - 0.25) / 2

        return replace(pearson(cells), name="omnibus", score=pairs, closed_mean=None)
    if len(cells.means) > _MOST_UNBUCKETED:
        cells = bucketed(cells, _BUCKETS_PER_ROOT * np.sqrt(cells.means))
    copies, means = row_summary(cells)
    weights = _weights(copies, means, means)
    centres, reaches = means + 0.5, means + _REACH
    if_empty = np.where(means < 1, centres**2, 0)

    def score(rows: Ints, x: Ints) -> Floats:
        return (_tamed_square(x - centres[rows], reaches[rows]) - if_empty[rows]) * weights[rows]

    return Statistic("omnibus", cells, score)


def two_sample(margins: Margins) -> Statistic:
    """The score for two samples, which is the same whichever comes first."""
    a, b, pooled = margins.first, margins.second, margins.pooled
    weights = _weights(margins.cells.copies, pooled * (a * b / (a + b) ** 2), pooled / 2)
    reaches = pooled * (min(a, b) / (a + b)) + _REACH

    def score(rows: Ints, x: Ints) -> Floats:
        gaps = (margins.imbalance(rows, x) - (b - a) / 2) / (a + b)
        return _tamed_square(gaps, reaches[rows]) * weights[rows]

    return Statistic("omnibus", margins.cells, score)


def _tamed_square(gaps: Floats, reach: Floats | float) -> Floats:
    """The square up to `reach`, and beyond it the line through the squares of `reach` and `reach + 1`."""
    sizes = np.abs(gaps)
    near = np.minimum(sizes, reach)
    return near * near + (sizes - near) * (2 * near + 1)


def _weights(copies: Floats, variances: Floats, means: Floats) -> Floats:
    """One over the variance where every cell is well filled.

    Sparse cells add less noise here than their pooled groups add to the usual test. Part of the saving goes
    to weighting heavy cells up, which finds faults in proportion to the probabilities sooner.
    """
    filled = np.minimum(means / _WELL_FILLED, 1)
    saved = float(copies @ (filled * (1 - filled)))
    return np.sqrt(1 + means * (saved / 2 / float(copies @ means))) / np.hypot(variances, _SPARSE)
