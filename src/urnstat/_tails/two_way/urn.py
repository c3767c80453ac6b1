"""A valid p-value for a sparse table, from the pairs that repeat.

Under the null hypothesis each column in turn draws its rows from an urn, without replacement. Against it
stands an urn that puts back part of each ball, or more, so that a row that was drawn comes again. The ratio
of the two likelihoods has mean 1 at most: it is an e-value, and its reciprocal is a p-value.
"""

import math

import numpy as np
from scipy import special

from urnstat._arrays import Bools, Floats, Ints

_LEAST_STEP = 0.1
"""An urn's step is kept this far from 0, where its gamma functions would lose their digits."""
_SPREAD = 4
"""Strength k of 0, 1, 2, ... has the weight _SPREAD / ((k + _SPREAD) (k + _SPREAD + 1))."""


def log_urn_tail(rows: Ints, columns: Ints, counts: Ints, rare: Bools) -> float:
    """A log p-value from a table's filled cells. Only the columns that are marked `rare` bear on it."""
    # The rare columns draw first, while the urn is full.
    rare_first = np.argsort(~rare, kind="stable")
    columns, rare = np.argsort(rare_first)[columns], rare[rare_first]
    row_totals, column_totals = np.bincount(rows, counts), np.bincount(columns, counts)
    total = row_totals.sum()
    rare = rare & (column_totals > 1)
    same_row = row_totals @ (row_totals - 1) / (total * (total - 1))
    # A pair in one column counts for less where the column is crowded.
    pair_weights = np.where(rare, 1 / (1 + column_totals * same_row), 0)
    pairs = column_totals * (column_totals - 1) / 2 * same_row
    information = float(pairs @ pair_weights**2)
    excess = float(counts * (counts - 1.0) / 2 @ pair_weights[columns] - pairs @ pair_weights)
    if excess <= 0 or information == 0:
        return 0.0

    order = np.argsort(rows * len(rare) + columns)
    rows, columns, counts = rows[order], columns[order], counts[order]
    kept = rare[columns]
    left = (np.cumsum(row_totals)[rows] - np.cumsum(counts) + counts)[kept]
    all_left = total - np.cumsum(column_totals) + column_totals
    counts, columns = counts[kept], columns[kept]

    def log_chance(steps: Floats) -> tuple[float, float]:
        """The log chance of the draws in one order, and the size of its terms, which bounds its rounding.

        A draw changes the balls of its row by its column's step, which is -1 under the null hypothesis.
        """
        top, top_size = _log_rising(left, counts, steps[columns])
        bottom, bottom_size = _log_rising(all_left[rare], column_totals[rare], steps[rare])
        return top - bottom, top_size + bottom_size

    # The strengths rise by factors of root 2, from about the least that these margins can show.
    weakest = 3 / math.sqrt(information) + 1 / information
    nearest = max(round(2 * math.log2(excess / information / weakest)), 0)
    log_null, null_size = log_chance(np.full(len(rare), -1.0))
    ratios = []
    for k in {nearest, max(nearest - 1, 0), nearest // 2, nearest + 2}:
        steps = weakest * 2 ** (k / 2) * same_row * pair_weights * all_left - 1
        log_other, size = log_chance(np.where(np.abs(steps) < _LEAST_STEP, _LEAST_STEP, steps))
        weight = _SPREAD / ((k + _SPREAD) * (k + _SPREAD + 1))
        ratios.append(log_other - log_null - 2e-15 * (size + null_size) + math.log(weight))
    return min(-float(special.logsumexp(ratios)), 0.0)


def _log_rising(starts: Floats | Ints, lengths: Floats | Ints, steps: Floats) -> tuple[float, float]:
    """The log product of (start + k step) / |step| for k below each length, and the size of its terms."""
    lows = starts / np.abs(steps) - np.where(steps < 0, lengths - 1, 0)
    ends = special.gammaln(lows + lengths)
    return float((ends - special.gammaln(lows)).sum()), float(np.abs(ends).sum() + len(ends))
