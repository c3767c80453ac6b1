"""Contrasts: one group, or a run of ordered groups, against all the others.

Each is a two-sample test. There are too many to run them all, so a screen picks the likeliest. One that is
passed over counts as p = 1, which can cost power but never validity.
"""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from urnstat._arrays import Bools, Floats, Ints
from urnstat._data import Aligned
from urnstat._data.crosstab import Crosstab
from urnstat._groups.evidence import Evidence, from_pair
from urnstat._groups.groupings import grouping_checks
from urnstat._groups.groups import GroupCheck, PartitionCheck, hits
from urnstat._hypothesis_tests.default import deep_parts, two_cell_test
from urnstat._hypothesis_tests.homogeneity.two_sample import pair_scored
from urnstat._hypothesis_tests.independence.screen import MANY_OUTCOMES, Screen, cell_strengths
from urnstat._results.combining import combine, log_weights
from urnstat._tails import Bracket

_SINGLES, _CHANGES, _WINDOWS = 0.45, 0.35, 0.2
"""The weights of single groups, of runs that reach the end, and of other runs."""
_ALL_WINDOWS = 24
"""Up to so many groups all runs are screened. Past it, runs of doubling lengths are, and the best moves."""
_MOST_SCREENED = 2**13
"""Past this many groups, only the fullest are screened, and runs start and end on a grid."""
_RECHECKED = 64
"""So many of the likeliest runs are screened again, by their likelihoods, to place a change well."""
_CHECKS_SHARE = 0.5
"""About the most of a two-sample test's weight that its checks get."""


@dataclass(frozen=True, eq=False)
class Contrast:
    """The groups from `low` up to but not including `high`, against the others."""

    table: Crosstab
    low: int
    high: int
    weight: float
    guess: float
    """Roughly the log p-value, once it is divided by the weight."""

    @property
    def others(self) -> Crosstab:
        """The table with these groups emptied."""
        return self._with_cells((self.table.rows < self.low) | (self.table.rows >= self.high))

    @property
    def own(self) -> Crosstab:
        """The table with the other groups emptied."""
        return self._with_cells((self.table.rows >= self.low) & (self.table.rows < self.high))

    def _with_cells(self, kept: Bools) -> Crosstab:
        table = self.table
        return Crosstab(
            table.groups, table.outcomes, table.rows[kept], table.columns[kept], table.counts[kept]
        )

    @cached_property
    def evidence(self) -> Evidence:
        others = self.others.column_totals.astype(np.int64)
        own = self.table.column_totals.astype(np.int64) - others
        return from_pair(Aligned(self.table.outcomes, own, others), own)

    @cached_property
    def tail(self) -> Bracket:
        """By the two-sample test's deep parts. The table has an everyday part of its own."""
        if self.evidence.line.size == 2:
            return two_cell_test(self.evidence)
        return combine(deep_parts(self.evidence, pair_scored(self.evidence, "auto"))).tail

    @cached_property
    def closer_guess(self) -> float:
        """With many outcomes, the two-sample test's own checks and screens see more than `guess` does."""
        if self.table.outcomes.size <= MANY_OUTCOMES:
            return self.guess
        null, checks = self.evidence.null, list(grouping_checks(self.evidence))
        scale = _CHECKS_SHARE / sum(check.weight for check in checks)
        families = [check for check in checks if isinstance(check, GroupCheck)]
        guesses = [hit.log_pvalue for hit in hits(null, families, scale, 1, 0.0)]
        guesses += [
            c.screen(null) - math.log(c.weight * scale) for c in checks if isinstance(c, PartitionCheck)
        ]
        return min(self.guess, min(guesses, default=0.0) - math.log(self.weight))

    @property
    def log_pvalue(self) -> float:
        """Adjusted for all contrasts of the groups."""
        return self.tail.log_high - math.log(self.weight)


def likeliest(table: Crosstab, singles: int) -> list[Contrast]:
    """Up to `singles` groups and one run that look furthest off, the furthest first.

    The weights of all contrasts add up to 1 at most, and depend on the labels alone.
    """
    size, named = table.groups.size, len(table.groups.labels)
    if size == 2:
        return [Contrast(table, 1, 2, 1.0, -math.inf)]
    has_runs = named > 3 and table.groups.ordered
    weight = (_SINGLES if has_runs else 1) / size
    fullest, cuts = np.arange(size), np.arange(size + 1)
    if size > _MOST_SCREENED:
        fullest = np.argsort(table.row_totals, kind="stable")[-_MOST_SCREENED:]
        cuts = np.unique([0, size, *fullest, *fullest + 1])
    screen = Screen(table, cuts)
    strengths: Floats = np.zeros(size)
    if has_runs and size <= _ALL_WINDOWS:
        # One pass over all contrasts, since in a small table each pass costs more than its arithmetic.
        lows, highs = _runs(named)
        both = screen.strengths(np.append(fullest, lows), np.append(fullest + 1, highs))
        strengths, found = both[:size], [_best_run(table, lows, highs, both[size:])]
    else:
        strengths[fullest] = screen.strengths(fullest, fullest + 1)
        found = [_searched_run(table, screen)] if has_runs else []
    if screen.merges or size > _MOST_SCREENED:
        strengths = np.maximum(strengths, cell_strengths(table))
    found += [
        Contrast(table, row, row + 1, weight, -strengths[row] - math.log(weight))
        for row in (-strengths).argsort()[:singles].tolist()
    ]
    return sorted(found, key=lambda contrast: contrast.guess)


def _log_weights(size: int, highs: Ints) -> Floats:
    """Of the runs that end at these places, among so many ordered groups."""
    numbers = np.array([size, size - 3, math.comb(size - 2, 2)], dtype=float)
    _, change, window = log_weights(np.array([_SINGLES, _CHANGES, _WINDOWS]) / numbers, numbers)
    return np.where(highs == size, change, window)


def _best_run(table: Crosstab, lows: Ints, highs: Ints, strengths: Floats) -> Contrast:
    logs = _log_weights(len(table.groups.labels), highs)
    guesses = -strengths - logs
    at = guesses.argmin()
    return Contrast(table, int(lows[at]), int(highs[at]), math.exp(logs[at]), float(guesses[at]))


def _searched_run(table: Crosstab, screen: Screen) -> Contrast:
    """The best of `_runs`, with each of its ends then moved in turn."""
    size = len(table.groups.labels)
    last = min(size, _MOST_SCREENED)
    cuts = np.arange(last + 1) * size // last
    if table.groups.size > _MOST_SCREENED:
        screen = Screen(table, np.append(cuts, table.groups.size))

    def best(lows: Ints, highs: Ints) -> Contrast:
        lows, highs = cuts[lows], cuts[highs]
        near = (_log_weights(size, highs) + screen.strengths(lows, highs)).argsort()[-_RECHECKED:]
        return _best_run(
            table, lows[near], highs[near], screen.strengths(lows[near], highs[near], closely=True)
        )

    run = best(*_runs(last))
    if run.high == size:
        return run
    for _ in range(2):
        low = cuts.searchsorted(run.low)
        # A run of all rows but the first is that row's own contrast.
        highs = np.arange(low + 2, last + 1 if low > 1 else last)
        high = cuts.searchsorted(best(np.full(len(highs), low), highs).high)
        lows = np.arange(2 if high == last else 1, high - 1)
        run = best(lows, np.full(len(lows), high))
    return run


@lru_cache(maxsize=8)
def _runs(size: int) -> tuple[Ints, Ints]:
    """The ends of the runs to screen. A run from the start says the same as the rest, so there is none."""
    widths = range(2, size - 1) if size <= _ALL_WINDOWS else [2**k for k in range(1, (size - 2).bit_length())]
    lows = [np.arange(1, size - width, 1 if size <= _ALL_WINDOWS else width // 2) for width in widths]
    highs = [starts + width for starts, width in zip(lows, widths, strict=True)]
    return np.concatenate([np.arange(2, size - 1), *lows]), np.concatenate([np.full(size - 3, size), *highs])
