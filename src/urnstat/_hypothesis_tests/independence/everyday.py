"""A table's part for everyday levels: a few textbook statistics, calibrated together given both margins."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from urnstat._arrays import Floats, Ints
from urnstat._data.crosstab import Crosstab
from urnstat._data.outcomes import Listed
from urnstat._results.combining import adjusted
from urnstat._tails import Bracket
from urnstat._tails.simulation import MOST_LISTED, listed_tail, simulated_tail
from urnstat._tails.two_way.null_tables import CELL_PRICE, every_table, random_tables
from urnstat._tails.two_way.statistic import log_factorials

_MOST_LEVELS, _RANGES = 32, 16
"""More ordered labels than the first are cut into so many ranges."""
_MOST_LISTED_CELLS = 30
_COSTLY_WORK, _MOST_WORK = 2000, 8000
"""The work for one random table, in shuffled samples, past which fewer are drawn, and past which none are."""
_PEARSON, _FISHER, _GROUP, _CELL = 0.4, 1.8, 0.3, 0.3
"""The weights of the statistics that ignore any order."""
_SHIFTS, _SLOPES, _TREND = 5.5, 3.0, 5.0
"""Those for ordered outcomes, for ordered groups alone, and for both."""


@dataclass(frozen=True, eq=False)
class Side:
    """The groups or the outcomes of a table, in bins. Each label is a bin, unless many are ordered."""

    labels: Listed
    label_totals: Floats

    @cached_property
    def bins(self) -> Ints:
        if not self.labels.ordered or self.labels.size <= _MOST_LEVELS:
            return np.arange(self.labels.size)
        totals = self.label_totals
        ranges = (np.cumsum(totals) - totals / 2) * (_RANGES / totals.sum()) // 1
        ranges[len(self.labels.labels) :] = _RANGES
        return np.unique(ranges, return_inverse=True)[1]

    @cached_property
    def totals(self) -> Ints:
        return np.bincount(self.bins, self.label_totals).astype(np.int64)

    @cached_property
    def scores(self) -> Floats | None:
        """Halfway between ranks and equal steps, with mean 0 and variance 1. A missing label scores 0."""
        totals = self.totals[: len(self.totals) - self.labels.missing]
        if not self.labels.ordered or len(totals) < 3:
            return None
        ranks, steps = np.cumsum(totals) - totals / 2, np.arange(len(totals), dtype=float)
        scores = _standardized(_standardized(ranks, totals) + _standardized(steps, totals), totals)
        return np.append(scores, [0.0] * self.labels.missing)


def _standardized(values: Floats, totals: Ints) -> Floats:
    centred = values - values @ totals / totals.sum()
    return centred / np.sqrt(centred**2 @ totals / totals.sum())


def sides_of(table: Crosstab) -> tuple[Side, Side]:
    return Side(table.groups, table.row_totals), Side(table.outcomes, table.column_totals)


def _work(groups: Side, outcomes: Side) -> int:
    cells = len(groups.totals) * len(outcomes.totals)
    return min(int(groups.totals.sum()), CELL_PRICE * cells) + 2 * cells


def everyday_weight(groups: Side, outcomes: Side) -> float:
    """Its weight at levels above 0.001, or 0 if random tables would cost too much."""
    cells, total = len(groups.totals) * len(outcomes.totals), int(groups.totals.sum())
    if total >= 10**9 or _work(groups, outcomes) > _MOST_WORK:
        return 0.0
    # The other parts can see what ranges hide.
    return 0.97 if cells == groups.labels.size * outcomes.labels.size else 0.85


def everyday_tail(table: Crosstab, groups: Side, outcomes: Side) -> Bracket:
    counts = table.binned(groups.bins, outcomes.bins).astype(np.int64)
    weights = [weight for weight, _ in _statistics(groups, outcomes, counts[None])]

    def statistics(tables: Ints) -> list[Floats]:
        return [values for _, values in _statistics(groups, outcomes, tables)]

    margins = groups.totals, outcomes.totals
    if counts.size <= _MOST_LISTED_CELLS and (listed := every_table(*margins, MOST_LISTED)):
        tail = listed_tail(counts, *listed, statistics, weights)
    else:
        draw, costly = partial(random_tables, *margins), _work(groups, outcomes) > _COSTLY_WORK
        tail = simulated_tail(counts, draw, statistics, weights, [counts], costly=costly)
    return adjusted(tail, 1.0, "textbook statistics together")


def _statistics(groups: Side, outcomes: Side, tables: Ints) -> list[tuple[float, Floats]]:
    """Each statistic's weight, and its value on every table."""
    rows, columns, total = groups.totals, outcomes.totals, groups.totals.sum()
    expected = np.outer(rows, columns / total)
    gaps = tables - expected
    # How much less likely each count is than the likeliest, in logs. They add up to Fisher's statistic.
    modes = expected.astype(np.int64)
    deviances = log_factorials(tables) - log_factorials(modes) - (tables - modes) * np.log(expected)
    in_groups = deviances.sum(axis=2)
    found = [
        (_PEARSON, np.einsum("tij,tij,ij->t", gaps, gaps, 1 / expected)),
        (_FISHER, in_groups.sum(axis=1)),
        # The clearest group and the clearest cell. Fixed margins make large ones vary less.
        (_GROUP, (in_groups / (1 - rows / (total + 1))).max(axis=1)),
        (_CELL, (deviances / np.outer(total + 1 - rows, total + 1 - columns)).max(axis=(1, 2))),
    ]
    if outcomes.scores is not None:  # Kruskal and Wallis's statistic
        found.append((_SHIFTS, (gaps @ outcomes.scores) ** 2 @ (1 / rows)))
    if groups.scores is not None:
        slopes = groups.scores @ gaps
        if outcomes.scores is None:  # With two outcomes, this is Cochran and Armitage's statistic.
            found.append((_SLOPES, slopes**2 @ (1 / columns)))
        else:
            found.append((_TREND, np.abs(slopes @ outcomes.scores)))
    return found
