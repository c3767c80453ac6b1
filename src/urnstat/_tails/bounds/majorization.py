"""Replaces many distinct rates that share a convex score by a few, on either side of the truth.

Given their total, such cells score stochastically higher when their rates are more spread out (Lemma 19 of
Diakonikolas, Gouleakis, Peebles and Price). So a group of near-equal rates lies between the group with all
rates at their mean and the group with all rates pushed to its two ends.
"""

import numpy as np

from urnstat._arrays import Floats, Ints
from urnstat._tails.cells import Cells
from urnstat._tails.score_table import spans
from urnstat._tails.tilt import COUNT_VARIANCE, Tilt

_MOST_GROUPS = 20_000
"""More would use up the budget of an inversion."""
_MOST_UNGROUPED, _CLASSES_PER_ROW = 200, 3
"""Grouping gives up to three classes for a row, and its two brackets cost more than one on few classes."""
_WORTH_A_PLAIN_SORT = 5000


def compressible(cells: Cells) -> bool:
    """Whether many classes share few rows."""
    if cells.trials is not None or len(cells.rows) <= _MOST_UNGROUPED:
        return False
    return len(cells.rows) > _CLASSES_PER_ROW * int(np.count_nonzero(np.bincount(cells.rows)))


def _in_order(cells: Cells) -> tuple[Ints, Floats, Floats]:
    """The rows, means and copies, by row and then by mean."""
    rows, means, copies = cells.rows, cells.means, cells.copies
    rows_rise = np.all(rows[1:] >= rows[:-1])
    if rows_rise and np.all((means[1:] >= means[:-1]) | (rows[1:] != rows[:-1])):
        return rows, means, copies
    if len(rows) > _WORTH_A_PLAIN_SORT and copies.max() == 1:
        # Where rows rise with the means, sorting those is enough, and far quicker than ranking them.
        sizes, ascending = np.bincount(rows), np.sort(means)
        ends = np.cumsum(sizes)
        least, most = ascending.take(ends - sizes, mode="clip"), ascending[ends - 1]
        if np.all(means >= least[rows]) and np.all(means <= most[rows]):
            return np.repeat(np.arange(len(sizes)), sizes), ascending, copies
    order = np.argsort(means)
    order = order[np.argsort(rows[order].astype(np.min_scalar_type(rows.max())), kind="stable")]
    return rows[order], means[order], copies[order]


class RateGroups:
    """The classes of `cells` in order of row and rate, to be cut into groups."""

    def __init__(self, cells: Cells) -> None:
        self.total = cells.total
        self.rows, self.means, self.copies = _in_order(cells)
        self.masses = self.copies * self.means
        self.row_starts = np.flatnonzero(np.append(True, self.rows[1:] != self.rows[:-1]))

    def _summary(self, starts: Ints) -> tuple[Floats, Floats, Floats, Floats]:
        """Each group's cells, expected count, least rate and greatest rate."""
        lasts = np.append(starts[1:], len(self.means)) - 1
        sums = np.add.reduceat(self.copies, starts), np.add.reduceat(self.masses, starts)
        return *sums, self.means[starts], self.means[lasts]

    def even(self, starts: Ints) -> Cells:
        """Every group with its rates made equal."""
        copies, masses, _, _ = self._summary(starts)
        return Cells(self.total, copies, masses / copies, self.rows[starts])

    def spread(self, starts: Ints) -> Cells:
        """Every group with some cells at its greatest rate, and the others at or just below its least."""
        copies, masses, least, most = self._summary(starts)
        with np.errstate(invalid="ignore", divide="ignore"):
            raised = np.where(most > least, np.ceil((masses - copies * least) / (most - least)), 0)
        raised = np.clip(raised, 0, copies - np.maximum(1, copies * 2.0**-50))
        # Where that would leave the others nothing, one of them takes what is left and the rest get none.
        emptied = raised * most >= masses * (1 - 1e-9)
        raised = np.where(emptied, np.ceil(masses / most * (1 - 1e-9)) - 1, raised)
        others = np.where(emptied, 1, copies - raised)
        nothing = np.where(emptied, copies - raised - 1, 0)
        all_copies = np.concatenate([raised, others, nothing])
        all_means = np.concatenate([most, (masses - raised * most) / others, least * 1e-30 + 1e-320])
        kept = all_copies > 0
        return Cells(self.total, all_copies[kept], all_means[kept], np.tile(self.rows[starts], 3)[kept])

    def typical(self) -> Cells:
        """Every row as two classes with its rates' mean and variance: near the truth, on no known side."""
        even = self.even(self.row_starts)
        ratios = self.means / np.repeat(even.means, np.diff(self.row_starts, append=len(self.means)))
        deviations = np.sqrt(np.add.reduceat(self.copies * (ratios - 1) ** 2, self.row_starts) / even.copies)
        lower = np.floor(even.copies / 2)
        odds = np.sqrt(np.maximum(lower, 1) / (even.copies - lower))
        deviations = np.minimum(deviations, 0.7)
        copies = np.concatenate([lower, even.copies - lower])
        means = np.concatenate([even.means * (1 - deviations / odds), even.means * (1 + deviations * odds)])
        return Cells(self.total, copies[copies > 0], means[copies > 0], np.tile(even.rows, 2)[copies > 0])

    def cuts(self, tilt: Tilt, gap: float) -> Ints:
        """Starts of the fewest groups whose two versions should differ by `gap` in the log of the tail.

        `tilt` is that of the rows made even. Spreading a rate changes the log of the tail by half its added
        variance times (tilted variance - tilted mean) / rate^2.
        """
        copies, masses, least, most = self._summary(self.row_starts)
        rates, table, moments = masses / copies, tilt.event.table, tilt.small.moments
        weights, counts = tilt.small.weights, table.counts + np.floor(rates)[table.owners]
        pairs = table.per_class(np.add, weights * (counts * (counts - 1)))
        means = table.per_class(np.add, weights * counts)
        excess = np.abs(np.where(rates < 1, pairs - means**2, moments[COUNT_VARIANCE] - means))
        roots = np.cbrt(copies * ((most - least) / rates) ** 2 * excess / 8)
        wanted = roots * np.sqrt(roots.sum() / gap)
        wanted *= min(1.0, _MOST_GROUPS / max(float(wanted.sum()), 1.0))
        lengths = np.diff(self.row_starts, append=len(self.means))
        parts = np.clip(np.ceil(np.maximum(wanted, np.log2(most / least) / 8)), 1, lengths).astype(np.int64)
        _, owners, ranks = spans(parts)
        return self.row_starts[owners] + ranks * lengths[owners] // parts[owners]
