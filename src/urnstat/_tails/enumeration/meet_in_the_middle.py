"""Exact tails for a few cells: list each half of the cells, and meet in the middle.

A partial sum that must end beyond the threshold, whatever the other cells do, keeps only its total. One
that cannot reach it is dropped, and equal ones merge. Every probability is a sum of positive terms, so
tiny tails keep their digits.
"""

import math
from dataclasses import dataclass

import numpy as np

from urnstat._arrays import Floats, Ints
from urnstat._tails.bracket import log_or_floor
from urnstat._tails.budget import OutOfWork
from urnstat._tails.question import PATIENCE
from urnstat._tails.score_table import ScoreTable, spans

_LOG_UNDERFLOW = math.log(1e-312)
"""More than all products that underflow can add up to."""
_FEW_STATES, _MANY_STATES = 4e4, 6e6
"""A half with so many states takes about as long as an inversion, and about a second."""
_DOZEN, _MOST_CELLS, _MOST_CELLS_FOR_A_HANDFUL = 12, 40, 200
_DIE_CELLS, _DIE_SAMPLES = 6, 600
"""A patient caller gets the digits of such a problem however far out its tail is, while the states last.
Six unequal cells would take seconds, so they do not count."""


@dataclass(frozen=True)
class _Cell:
    """Whole-number scores and probabilities of the counts 0, 1, ..., measured from the least listed."""

    scores: Ints
    masses: Floats


@dataclass(frozen=True)
class _Sums:
    """The joint law of some cells' total and score: open states, and by total the mass already beyond."""

    totals: Ints
    scores: Ints
    masses: Floats
    beyond: Floats


class _Index:
    """Open states in order of total and score, with equal ones merged, for look-ups of partial masses."""

    def __init__(self, sums: _Sums, bits: int) -> None:
        keys = (sums.totals << bits) + sums.scores
        order = np.argsort(keys)
        keys = keys[order]
        firsts = _run_starts(keys)
        self.bits = bits
        self.keys = keys[firsts]
        self.masses = np.add.reduceat(sums.masses[order], firsts)
        self.scores = self.keys & ((1 << bits) - 1)
        self.starts = _run_starts(self.keys >> bits)
        self.totals = self.keys[self.starts] >> bits
        self.lengths = np.append(self.starts[1:], len(self.keys)) - self.starts
        self.grid = np.zeros((len(self.starts), self.lengths.max(initial=0) + 2))
        self.grid[:, 1:-1][np.arange(self.grid.shape[1] - 2) < self.lengths[:, None]] = self.masses

    def rank(self, rows: Ints, limits: Ints) -> Ints:
        """How many states of each row score below its limit."""
        keys = (self.totals[rows] << self.bits) + np.maximum(limits, 0)
        return np.searchsorted(self.keys, keys) - self.starts[rows]

    def mass_below(self, rows: Ints, ranks: Ints) -> Floats:
        return np.cumsum(self.grid, axis=1)[rows, ranks]

    def mass_from(self, rows: Ints, ranks: Ints) -> Floats:
        return np.cumsum(self.grid[:, ::-1], axis=1)[rows, -2 - ranks]


def _run_starts(values: Ints) -> Ints:
    changes = np.ones(len(values), dtype=bool)
    changes[1:] = values[1:] != values[:-1]
    return np.flatnonzero(changes)


class _Enumeration:
    """A table's cells with whole-number scores, and the steps that sum over them."""

    def __init__(self, table: ScoreTable, states: float, upper: bool) -> None:
        self.states = states
        copies = table.copies.astype(np.int64)
        lowest = table.per_class(np.minimum, table.scores)
        room = max(table.threshold - float(table.copies @ lowest), 0.0)
        self.total = table.total - int(copies @ table.counts[table.starts])
        self.bits = 61 - max(self.total, 1).bit_length()
        # Scores become whole numbers, so that sums in any order agree. Rounding errs toward a tie.
        unit = 1.0
        if not table.whole or room >= 2.0 ** (self.bits - 1):
            unit = 2.0 ** (1 - self.bits) * (room or 1)
        self.rounding = 0 if unit == 1 and table.whole else int(copies.sum())
        """How many units the rounding of scores can move a sum."""
        self.resolved = self.rounding * unit <= (table.slack or 0.5)
        """Whether that is no more than a tie."""
        self.threshold = math.ceil(room / unit)
        heights = np.minimum(table.scores - lowest[table.owners], 1.5 * room + 1e3 * unit)
        scores, masses = np.rint(heights / unit).astype(np.int64), np.exp(table.log_masses)
        ends = np.append(table.starts[1:], len(scores))
        self.classes = [_Cell(scores[a:b], masses[a:b]) for a, b in zip(table.starts, ends, strict=True)]
        self.drops_hopeless = upper and int((ends - table.starts).min()) > self.total and table.convex()
        """Whether states that cannot reach the threshold are known, and can go."""

    def _least(self, classes: list[int]) -> Ints:
        """By the total of the other cells, a lower bound on what these cells score."""
        cells = [self.classes[each] for each in classes]
        steps = np.sort(np.concatenate([cell.scores[1:] - cell.scores[:-1] for cell in cells]))
        least = np.cumsum(np.concatenate([[sum(int(cell.scores[0]) for cell in cells)], steps]))
        padded = np.full(self.total + 2, self.threshold)
        padded[: min(len(least), self.total + 1)] = np.maximum(least[: self.total + 1], 0)
        return np.roll(padded[::-1], -1)

    def _most(self, classes: list[int]) -> Ints:
        """By the total of the other cells, the most that these cells score: convex ones, all in one cell."""
        scores = {each: self.classes[each].scores for each in classes}
        gains = [own[: self.total + 1] - own[0] for own in scores.values()]
        most = np.max(gains, axis=0) + sum(int(scores[each][0]) for each in classes) + 2 * self.rounding
        return np.append(np.minimum(most, self.threshold)[::-1], 0)

    def half(self, classes: list[int], others: list[int]) -> _Sums:
        """The law of one cell from each of `classes`, where the other half has one from each of `others`."""
        first = self.classes[classes[0]]
        totals = np.arange(min(len(first.scores), self.total + 1))
        still_open = first.scores[totals] + self._least(classes[1:] + others)[totals] < self.threshold
        kept = totals[still_open]
        sums = _Sums(
            kept, first.scores[kept], first.masses[kept], np.where(still_open, 0, first.masses[totals])
        )
        for done in range(1, len(classes)):
            rest = classes[done + 1 :] + others
            most = self._most(rest) if self.drops_hopeless else None
            to_come = len(classes) - 1 - done
            sums = self._add(sums, self.classes[classes[done]], self._least(rest), most, to_come)
        return sums

    def _add(self, sums: _Sums, cell: _Cell, least: Ints, most: Ints | None, to_come: int) -> _Sums:
        """The law with one more cell. `least` and `most` bound what the remaining cells will score."""
        index = _Index(sums, self.bits)
        width = len(cell.scores)
        if width * max(len(index.totals) / 4, len(sums.beyond) / 200) > self.states:
            raise OutOfWork
        rows = np.arange(len(index.totals))[:, None]
        totals = np.minimum(index.totals[:, None] + np.arange(width), self.total + 1)
        ranks = index.rank(rows, self.threshold - cell.scores - least[totals])
        firsts = np.zeros_like(ranks)
        if most is not None:
            firsts = index.rank(rows, self.threshold - cell.scores - most[totals])
        lengths = np.maximum(ranks - firsts, 0)
        size = int(lengths.sum())
        if size * (1.5 ** min(to_come, 4) if size > 4 * len(index.keys) else 1) > self.states:
            raise OutOfWork
        beyond = np.convolve(sums.beyond, cell.masses)[: self.total + 1]
        leaving = index.mass_from(rows, ranks) * cell.masses
        beyond += np.bincount(totals.ravel(), leaving.ravel(), len(beyond))[: len(beyond)]
        row, count = np.nonzero(lengths)
        _, pairs, rank = spans(lengths[row, count])
        source = (index.starts[row] + firsts[row, count])[pairs] + rank
        scores = index.scores[source] + cell.scores[count][pairs]
        return _Sums(
            totals[row, count][pairs], scores, index.masses[source] * cell.masses[count][pairs], beyond
        )

    def meet(self, left: _Sums, right: _Sums, upper: bool) -> float:
        """The mass of the states with the right total that reach the threshold, or that do not."""
        index = _Index(left, self.bits)
        totals, scores, masses = right.totals, right.scores, right.masses
        if right is left:
            totals, scores, masses = index.keys >> self.bits, index.scores, index.masses
        row_of = np.full(self.total + 1, -1)
        row_of[self.total - index.totals] = np.arange(len(index.totals))
        rows = row_of[totals]
        paired = rows >= 0
        rows = rows[paired]
        ranks = index.rank(rows, self.threshold - scores[paired])
        if not upper:
            return float(index.mass_below(rows, ranks) @ masses[paired])

        def by_total(totals: Ints, masses: Floats) -> Floats:
            return np.bincount(totals, masses, self.total + 1).astype(float)

        left_beyond = by_total(np.arange(len(left.beyond)), left.beyond)
        right_beyond = by_total(np.arange(len(right.beyond)), right.beyond)
        decided = left_beyond @ (right_beyond + by_total(totals, masses))[::-1]
        decided += by_total(index.totals, index.grid.sum(axis=1)) @ right_beyond[::-1]
        return float(decided + index.mass_from(rows, ranks) @ masses[paired])


def _log_pair_tail(table: ScoreTable, upper: bool) -> float:
    """Two cells, in logs throughout."""
    last = table.starts[-1]
    firsts = np.arange(last if last > 0 else len(table.counts))  # Two equal cells share one class.
    seconds = last + table.total - table.counts[firsts] - table.counts[last]
    listed = (seconds >= last) & (seconds < len(table.counts))
    firsts, seconds = firsts[listed], seconds[listed]
    chosen = (table.scores[firsts] + table.scores[seconds] >= table.threshold) == upper
    logs = (table.log_masses[firsts] + table.log_masses[seconds])[chosen]
    return float(logs.max() + np.log(np.exp(logs - logs.max()).sum())) if len(logs) else -math.inf


def enumerate_tail(table: ScoreTable, states: float, *, upper: bool) -> tuple[float, float]:
    """Logs of the probability of the table's event (or its complement), and of a bound on what underflowed.

    Raises OutOfWork if a half would have more than about `states` states.
    """
    if table.copies.sum() == 2:
        return _log_pair_tail(table, upper) - table.log_total_mass, -math.inf
    job = _Enumeration(table, states, upper)
    if not job.resolved or job.total > 4 * states:
        raise OutOfWork
    if job.total < 0 or (job.threshold == 0 and not upper):
        return -math.inf, -math.inf
    job.threshold += -job.rounding if upper else job.rounding
    job.threshold = max(job.threshold, 0)
    # Dealing the cells out in order of width balances the halves.
    widths = [len(cell.scores) for cell in job.classes]
    cells = [each for each in np.argsort(widths).tolist()[::-1] for _ in range(int(table.copies[each]))]
    first = [each for place, each in enumerate(cells) if place % 4 in (0, 3)][::-1]
    second = [each for place, each in enumerate(cells) if place % 4 in (1, 2)][::-1]
    if len(first) > len(second):
        first, second = second, first
    right = job.half(second, first)
    left = right if first == second else job.half(first, second)
    log_tail = log_or_floor(job.meet(left, right, upper)) - table.log_total_mass
    if table.copies @ table.per_class(np.minimum, table.log_masses) > -700:  # No product can underflow.
        return log_tail, -math.inf
    return log_tail, _LOG_UNDERFLOW - table.log_total_mass


def states_allowed(table: ScoreTable, patience: float) -> float:
    """How many states are worth listing, or 0 where inversion should take over at once.

    Up to a dozen cells get many, if about `patience` outcomes or fewer fall short of the threshold.
    More cells are worth a try when there is only a handful of samples.
    """
    cells = float(table.copies.sum())
    samples = table.total - table.copies @ table.counts[table.starts]  # beyond each cell's least listed count
    if _DOZEN < cells <= _MOST_CELLS_FOR_A_HANDFUL and samples <= _DOZEN:
        return _FEW_STATES
    if cells == 2:
        return 1  # A pair is summed directly, so any allowance will do.
    if cells > _MOST_CELLS:
        return 0
    is_die = cells < _DIE_CELLS or (cells == _DIE_CELLS and len(table.copies) == 1)
    if is_die and samples <= _DIE_SAMPLES and patience >= PATIENCE:
        return _MANY_STATES
    masses = np.exp(table.log_masses)
    means = table.per_class(np.add, masses * np.array([table.counts, table.counts**2, table.scores]))
    lowest = float(table.copies @ table.per_class(np.minimum, table.scores))
    typical = max(float(table.copies @ means[2]) - lowest, 1e-300)
    # Count lattice points in the ellipsoid that a quadratic score would give.
    log_radius = 0.5 * math.log(max(cells * (table.threshold - lowest) / typical, 1.0))
    log_widths = 0.5 * np.log(np.maximum(means[1] - means[0] ** 2, 0.1))
    log_reach = np.minimum(log_radius + log_widths, np.log(np.diff(table.starts, append=len(masses))))

    def log_points(dimensions: float) -> float:
        log_ball = dimensions / 2 * math.log(math.pi) - math.lgamma(dimensions / 2 + 1)
        return log_ball + float(table.copies @ log_reach) * dimensions / cells

    if cells <= _DOZEN and log_points(cells - 1) < math.log1p(patience):
        return _MANY_STATES
    merging = math.lgamma(float(table.copies.max()) // 2 + 1)
    affordable = _FEW_STATES if patience else _FEW_STATES / 10
    return _FEW_STATES if log_points(math.ceil(cells / 2)) - merging < math.log(affordable) else 0
