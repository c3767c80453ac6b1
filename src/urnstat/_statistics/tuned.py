"""The omnibus score for a given epsilon: the log likelihood ratio of the mixture that is hardest to see.

By Neyman and Pearson's lemma, that ratio is the best test against the mixture. Cells of nearly equal means
share a bucket, and one score. The choice of score decides only the power: its tail is bracketed as any other.
"""

import math
from dataclasses import replace

import numpy as np

from urnstat._arrays import Floats, Ints
from urnstat._statistics.buckets import bucketed, row_summary
from urnstat._statistics.classical import equal_cells
from urnstat._statistics.mixture import hardest
from urnstat._statistics.statistic import Statistic
from urnstat._tails.cells import Cells

_BLUR = 0.004
"""The share of epsilon that buckets may hide."""
_CHEAP_ROWS, _MOST_ROWS = 2000, 30_000
"""Past the first, rows are rationed, since each costs time in every tail."""
_CHEAP_ENTRIES, _MOST_ENTRIES = 5e5, 1.5e6
"""The counts that a tail lists, over all rows. The first takes about half a second."""
_MOST_UNRATIONED = 256
"""Up to here a row for every class is affordable."""
_WIDE_BLUR = 0.02
"""The share of epsilon that buckets may hide, to keep the work cheap."""
_SPARSE, _LISTED_COUNTS, _UNITS_PER_BEND = 4, 64, 16
"""Equal cells below this mean get whole scores, up to this count, with so many units in the sharpest bend."""


def one_sample(cells: Cells, epsilon: float, blur: float = _BLUR) -> Statistic:
    """The score that best finds every distribution `epsilon` away. Buckets may hide `blur` times that."""
    places = np.zeros(len(cells.rows)) if equal_cells(cells) else _places(cells, epsilon, blur)
    cells = bucketed(cells, places)
    means, up, down, log_odds = hardest(*row_summary(cells), epsilon)
    # The ratio is a sum of two exponentials in the count. Both are measured from the floor of the mean.
    centre, rise, fall = np.floor(means), np.log1p(up / means), np.log1p(-down / means)
    lead = log_odds + centre * (rise - fall) - up - down
    at_centre = np.logaddexp(lead, 0)

    def score(rows: Ints, x: Ints) -> Floats:
        above = x - centre[rows]
        return np.logaddexp(lead[rows] + above * rise[rows], above * fall[rows]) - at_centre[rows]

    statistic = Statistic("omnibus", cells, score)
    return _in_whole_numbers(statistic) if len(means) == 1 and means[0] < _SPARSE else statistic


def _in_whole_numbers(statistic: Statistic) -> Statistic:
    """The score of sparse equal cells is nearly on a lattice, which is slow to sum. This puts it on one.

    Rounding the increments keeps the score convex, as rounding its values would not.
    """
    counts = np.arange(_LISTED_COUNTS + 1)
    steps = np.diff(statistic.score(np.zeros_like(counts), counts))
    unit = float(np.diff(steps).max()) / _UNITS_PER_BEND
    steps = np.maximum.accumulate(np.rint((steps - steps[0]) / unit))
    values = np.append(0, np.cumsum(steps))

    def score(_: Ints, x: Ints) -> Floats:
        listed = np.minimum(x, _LISTED_COUNTS)
        return values[listed] + steps[-1] * (x - listed)

    return replace(statistic, score=score, scale=unit)


def _places(cells: Cells, epsilon: float, blur: float) -> Floats:
    """Positions of the classes on a scale whose units make the best buckets.

    The score cannot see a cell move toward its bucket's mean, so the sum of those gaps comes off epsilon.
    That sum is least when buckets are as dense as the square root of the density of cells.
    """
    quarters = 4 * np.log(np.maximum(cells.means, 1e-25 * cells.means.max()))
    lowest = quarters.min()
    quarters -= lowest
    slots = quarters.astype(np.int64)
    roots = np.sqrt(np.bincount(slots, cells.copies * cells.means) / cells.total)
    # The share of epsilon that buckets hide is about this over their number.
    hidden = float(roots.sum()) ** 2 / (32 * epsilon)
    wanted = min(hidden / blur, math.sqrt(hidden / blur * _CHEAP_ROWS), _MOST_ROWS)
    if len(cells.means) > _MOST_UNRATIONED:
        # A bucket costs nothing while it is empty, as most are among the few heavy outcomes of a power law.
        choices = np.geomspace(1, _MOST_ROWS, 40)
        windows = 12 + 16 * np.exp((lowest + np.arange(len(roots))) / 8)
        entries = np.minimum(np.outer(choices, roots / roots.sum()), np.bincount(slots)) @ windows
        cheap, most = np.interp([_CHEAP_ENTRIES, _MOST_ENTRIES], entries, choices)
        wanted = min(wanted, max(cheap, hidden / _WIDE_BLUR), most)
    per_slot = roots * (wanted / roots.sum())
    return (np.cumsum(per_slot) - per_slot)[slots] + per_slot[slots] * (quarters - slots)
