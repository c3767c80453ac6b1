"""Quick guesses at how far off each run of rows is. They only steer a choice, so none needs to be a bound."""

import math
from collections.abc import Callable, Iterator
from functools import reduce

import numpy as np
from scipy.special import kl_div

from urnstat._arrays import Floats, Ints
from urnstat._data.crosstab import Crosstab
from urnstat._groups.deviance import two_by_two_deviance

MANY_OUTCOMES = 128
"""Past this, the two-sample test has checks that see far more than the screen does."""
_FEW_ENTRIES, _MOST_ENTRIES = 2**12, 2**19
_MODULUS = 8
_COARSE_BINS = 32
_LOOKING = 6
"""What the two-sample test takes from the squared score of a cut or a shift, roughly."""

Squares = Callable[[Floats, Floats, Floats, float], Floats]
"""Squared normal scores of 2 by 2 tables, from a cell's gap, its margins' shares and the total."""


def skewed_squares(gaps: Floats, rows: Floats, columns: Floats, total: float) -> Floats:
    """Bernstein's form, which needs no logarithm. Skew can at most halve a variance."""
    variances = rows * (1 - rows) * (total * columns * (1 - columns))
    skews = (1 - 2 * rows) * ((1 - 2 * columns) / 3) * gaps
    return gaps * gaps / (np.maximum(variances + skews, variances / 2) + 0.25)


def deviances(gaps: Floats, rows: Floats, columns: Floats, total: float) -> Floats:
    """The G statistic, which stays near the truth far into the tails."""
    expected = total * rows * columns
    return 2 * two_by_two_deviance(expected + gaps, expected, total * rows, total * columns, total)


class Screen:
    """Running totals down the table at some cuts between its rows, with its columns binned in a few ways."""

    def __init__(self, table: Crosstab, cuts: Ints) -> None:
        bins = _MOST_ENTRIES // len(cuts)
        self.merges = table.outcomes.size > bins
        self._cuts, later = cuts, cuts.searchsorted(np.arange(table.groups.size), side="right")
        self._totals = [table.binned(later, each).cumsum(axis=0) for each in _binnings(table, bins)]

    def strengths(self, lows: Ints, highs: Ints, *, closely: bool = False) -> Floats:
        """About minus the log p-value of each run's two-sample test. A few are always looked at `closely`."""
        closely = closely or len(lows) * self._totals[0].shape[1] <= _FEW_ENTRIES
        squares = deviances if closely else skewed_squares
        lows, highs = self._cuts.searchsorted(lows), self._cuts.searchsorted(highs)
        found = (_strengths(each[highs] - each[lows], each[-1], squares) for each in self._totals)
        return reduce(np.maximum, found)


def _binnings(table: Crosstab, bins: int) -> Iterator[Ints]:
    """The outcomes in their order, and if they are many, by their totals and by their last bits."""
    outcomes, totals = table.outcomes, table.column_totals
    if outcomes.size <= bins:
        yield np.arange(outcomes.size)
    else:
        yield ((np.cumsum(totals) - totals) / table.total * bins).astype(np.int64)
    if outcomes.size > MANY_OUTCOMES:
        logs = np.log(totals)
        yield (logs * ((min(bins, _COARSE_BINS) - 1) / (logs.max() + 1e-9))).astype(np.int64)
        if outcomes.integers:
            residues = outcomes.values(np.arange(len(outcomes.labels))) % _MODULUS
            yield np.append(residues, [0] * outcomes.missing).astype(np.int64)


def _strengths(counts: Floats, totals: Floats, squares: Squares) -> Floats:
    """For each row of counts, the most that all its cells, one cell, a cut or a shift of ranks can show.

    Each is first a squared normal score, less what the two-sample test pays for having looked.
    """
    whole, width = totals.sum(), len(totals)
    fractions = totals / whole
    shares, rest, before = (counts.sum(axis=1) / whole)[:, None], 1 - fractions, fractions.cumsum()
    gaps, spreads = counts - shares * totals, shares * (1 - shares)
    variances = spreads * totals
    scales = 1 / (variances + 1)
    excess = np.maximum(np.vecdot(gaps * gaps - variances * rest, scales), 0)
    freedom = np.square(variances * scales) @ rest + 1
    together = excess - freedom * np.log1p(excess / freedom) + 2
    cells = squares(gaps, shares, fractions, whole).max(axis=1) - 2 * math.log(2 * width)
    cuts = squares(gaps.cumsum(axis=1), shares, before, whole).max(axis=1)
    # Rare outcomes that move together show only once they are pooled, so cut in the order of the totals too.
    order = totals.argsort(kind="stable")
    rarest = squares(gaps[:, order].cumsum(axis=1), shares, fractions[order].cumsum(), whole).max(axis=1)
    shifts = (gaps @ (before - fractions / 2)) ** 2 / (spreads[:, 0] * (whole / 12) + 0.25)
    rarest -= min(1.5 * math.log(width), _LOOKING)
    return reduce(np.maximum, (together, cells, rarest, np.maximum(cuts, shifts) - _LOOKING)) / 2


def cell_strengths(table: Crosstab) -> Floats:
    """What the clearest cell of each row shows, which binning would hide."""
    strengths = np.zeros(table.groups.size)
    np.maximum.at(strengths, table.rows, kl_div(table.counts, table.expected))
    return strengths - math.log(2 * table.outcomes.size)
