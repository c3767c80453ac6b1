"""Finds a tail's saddle point, listing rarer counts until those left out no longer matter.

How deep to list depends on the tail, which is not yet known. So each saddle point's estimate sets the depth
of the next listing. Where the counts are too many, only some are listed, which still gives Chernoff's bound.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from urnstat._arrays import Ints
from urnstat._tails.bracket import log_add
from urnstat._tails.budget import Budget
from urnstat._tails.masses import log_pmf, windows
from urnstat._tails.question import FIRST_DEPTH, MOST_ENTRIES, UNDERFLOW_DEPTH, Listing, Question
from urnstat._tails.score_table import ScoreTable
from urnstat._tails.thinning import evenly, thinning
from urnstat._tails.tilt import Event, Tilt

_FAR_ENTRIES = 3e5
"""The most entries to list for a tail that underflows."""
_STEERING_ENTRIES, _BOUNDING_ENTRIES = 30, 120
"""The counts of each class that are enough to find a saddle point, and to bound a far tail."""
_SPARE_DEPTH = 5


@dataclass(frozen=True)
class Saddle:
    """A tilt on a table that lists enough counts, or as many as the limits allow."""

    tilt: Tilt | None
    log_unlisted: float
    invertible: bool
    """False when the table is good for Chernoff's bound alone."""
    log_total_chance: float = 0.0
    """A bound on the log of the tilted chance of the right total."""

    @property
    def log_bound(self) -> float:
        """Chernoff's bound on the tail, plus the counts that are not listed."""
        if self.tilt is None:
            return 0.0
        return min(log_add(self.tilt.log_bound + self.log_total_chance, self.log_unlisted), 0.0)

    @property
    def log_estimate(self) -> float:
        """The saddle-point approximation, which only steers."""
        return 0.0 if self.tilt is None else min(self.tilt.log_bound + self.tilt.log_share, 0.0)


def _tilt(table: ScoreTable, negligible: float) -> Tilt:
    return Event(table, Budget(2e9 + 3e3 * len(table.scores))).saddle(negligible)


def _on_listing(question: Question, table: ScoreTable, log_unlisted: float, depth: float) -> Saddle:
    # No outcome is less likely than every sample landing on the least float.
    impossible = -800.0 * (question.cells.total + 1)
    empty = not question.upper and table.least_sum() >= table.threshold
    negligible = -8 * depth if log_unlisted > -math.inf else impossible
    as_upper_tail = table if question.upper else table.negated()
    tilt = _tilt(as_upper_tail.capped(), math.inf if empty else negligible)
    if empty or (log_unlisted == -math.inf and tilt.log_bound < impossible):
        return Saddle(replace(tilt, log_scale=-math.inf), log_unlisted, invertible=False)
    return Saddle(tilt, log_unlisted, invertible=True)


def _log_total_chance(question: Question, tilt: Tilt, low: Ints, high: Ints) -> float:
    """Bounds the log of the tilted chance that the cells add up to their total.

    Whatever the others hold, one cell must make up the rest, which is no likelier than its likeliest count.
    """
    cells, table = question.cells, tilt.event.table
    cell = int(np.argmax(np.where(high - low < _FAR_ENTRIES, high - low, -1)))
    if high[cell] - low[cell] >= _FAR_ENTRIES:
        return 0.0
    counts = np.arange(low[cell], high[cell] + 1)
    scores = question.score(np.full(len(counts), cells.rows[cell]), counts)
    first = table.starts[cell]
    centred_scores = scores - scores[0] + table.scores[first]
    centred_counts = counts - low[cell] + table.counts[first]
    tilts = tilt.theta * centred_scores + tilt.phi * centred_counts
    peak = np.max(log_pmf(cells, np.full(len(counts), cell), counts) + tilts)
    return min(float(peak - tilt.small.log_norms[cell]) + 1e-6, 0.0)


def _on_some_counts(question: Question, depth: float, per_class: int = 4000) -> Saddle:
    cells = question.cells
    low, high, log_unlisted = windows(cells, depth)
    if not question.upper or 20 * len(low) > MOST_ENTRIES:
        return Saddle(None, 0.0, invertible=False)
    arguments = cells, question.score, question.threshold, low, high
    if depth > UNDERFLOW_DEPTH:
        table = thinning(*arguments, _FAR_ENTRIES / 8)
    else:
        table = evenly(*arguments, min(per_class * len(low), MOST_ENTRIES / 2), bound=True)
    if len(table.scores) > 2 * MOST_ENTRIES:
        return Saddle(None, 0.0, invertible=False)
    tilt = _tilt(table, -8 * depth)
    return Saddle(tilt, log_unlisted, False, _log_total_chance(question, tilt, low, high))


def find_saddle(question: Question, first: Listing | None = None) -> Saddle:
    """`first` is the listing at the first depth, if it has been made."""
    depth, best = FIRST_DEPTH, Saddle(None, 0.0, invertible=False)
    listing = first or question.listing(depth)
    while True:
        if listing.table is not None:
            best = latest = _on_listing(question, listing.table, listing.log_unlisted, depth)
        else:
            latest = _on_some_counts(question, depth)
            best = latest if latest.log_bound < best.log_bound else best
        if latest.tilt is None or latest.log_unlisted == -math.inf or 12 - latest.log_estimate <= depth:
            return best
        if depth >= (UNDERFLOW_DEPTH if latest.log_estimate == -math.inf else 1e18):
            return best
        wanted = min(23 - 1.05 * latest.log_estimate, 8 * depth)
        depth = min(wanted, UNDERFLOW_DEPTH) if depth < UNDERFLOW_DEPTH else wanted
        listing = question.listing(depth, MOST_ENTRIES if depth <= UNDERFLOW_DEPTH else _FAR_ENTRIES)


def rough_saddle(question: Question) -> Saddle:
    """A saddle point that only steers, from a few counts of each cell. It gives no bound."""
    depth = 2 * FIRST_DEPTH
    low, high, _ = windows(question.cells, depth)
    entries = _STEERING_ENTRIES * len(low)
    table = evenly(question.cells, question.score, question.threshold, low, high, entries, bound=False)
    return Saddle(_tilt(table if question.upper else table.negated(), -8 * depth), 0.0, invertible=False)


def far_log_bound(question: Question, log_estimate: float) -> float:
    """Chernoff's bound on an upper tail of about this size, from one table that skips counts."""
    return _on_some_counts(question, _SPARE_DEPTH - log_estimate, _BOUNDING_ENTRIES).log_bound


def quick_log_estimate(question: Question) -> float:
    """The saddle point's estimate, from a sample of the counts where the cells are wide."""
    cells = question.cells
    entries = min(200 * len(cells.copies) + 2000, MOST_ENTRIES / 4)
    listing = question.listing(FIRST_DEPTH, 3 * entries)
    if listing.table is None:
        low, high, _ = windows(cells, 2 * FIRST_DEPTH)
        table = evenly(cells, question.score, question.threshold, low, high, entries, bound=False)
        tilt = _tilt(table if question.upper else table.negated(), -UNDERFLOW_DEPTH)
        if (log_estimate := tilt.log_bound + tilt.log_share) > -1.7 * FIRST_DEPTH:
            return min(log_estimate, 0.0)
    return find_saddle(question, listing if listing.table else None).log_estimate
