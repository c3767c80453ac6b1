"""Every count that matters, listed with its probability and score.

Ties belong to a tail, and rounding must not lose them. Scores on a lattice become whole numbers, whose sums
are exact. For any others, the threshold moves by more than rounding can move a sum.
"""

import math
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from urnstat._arrays import Bools, Floats, Ints
from urnstat._tails.cells import Cells, Score
from urnstat._tails.masses import log_pmf, log_total_mass

TIE = 1e-12
"""Sums of real scores tie when they differ by less than this share of the scores' size."""
SCORE_CAP = 1.25
"""A score is cut off at this multiple of what alone reaches the threshold, to stay clear of ties."""


@dataclass(frozen=True)
class ScoreTable:
    """The event that the scores add up to `threshold` or more, given that the counts add up to `total`.

    Entries are grouped by class, with rising counts. Counts and scores are measured from their values at
    the class's most likely count, which keeps the sums small.
    """

    copies: Floats
    starts: Ints
    """Each class's first entry."""
    owners: Ints
    """Each entry's class."""
    counts: Ints
    log_masses: Floats
    scores: Floats
    total: int
    threshold: float
    slack: float
    """How far rounding may have moved a sum. It is 0 for whole-number scores."""
    log_total_mass: float

    @property
    def whole(self) -> bool:
        """Whether the scores and the threshold are whole numbers."""
        return self.slack == 0

    @property
    def continuity_correction(self) -> float:
        """What a normal approximation takes off the threshold."""
        return 0.5 if self.whole else 0.0

    def per_class(self, reduce: np.ufunc, values: Floats | Ints) -> Floats:
        """The sum, the least or the greatest of the entries' `values` in each class."""
        return reduce.reduceat(values, self.starts, axis=-1)

    def least_sum(self) -> float:
        """A lower bound on the sum of scores given the total, which a convex score attains."""
        inner = np.diff(self.owners) == 0
        steps = np.diff(self.scores)[inner]
        # Any price per count gives a bound. The best is the increment that the last sample pays.
        order = np.argsort(steps)
        paid = np.cumsum(self.copies[self.owners[1:][inner]][order])
        last = int(np.searchsorted(paid, self.total - self.copies @ self.counts[self.starts]))
        price = float(steps[order[min(last, len(order) - 1)]]) if len(order) else 0.0
        return (
            float(self.copies @ self.per_class(np.minimum, self.scores - price * self.counts))
            + price * self.total
        )

    def convex(self) -> bool:
        """Whether every class's score is convex, with no allowance for rounding."""
        return bool(np.all(np.diff(self.scores, 2)[self.owners[2:] == self.owners[:-2]] >= 0))

    def heights(self) -> Floats:
        """Each score less the least of its class."""
        return self.scores - self.per_class(np.minimum, self.scores)[self.owners]

    def only(self, kept: Bools) -> "ScoreTable":
        """The part of the event in which every cell is in a `kept` entry. Each class must keep one."""
        owners = self.owners[kept]
        return replace(
            self,
            starts=np.searchsorted(owners, np.arange(len(self.copies))),
            owners=owners,
            counts=self.counts[kept],
            log_masses=self.log_masses[kept],
            scores=self.scores[kept],
        )

    def capped(self) -> "ScoreTable":
        """The same event, with scores cut off where one cell alone decides it."""
        lowest = self.per_class(np.minimum, self.scores)
        room = SCORE_CAP * max(self.threshold - float(self.copies @ lowest), 0.0)
        ceilings = lowest + (math.ceil(room) if self.whole else room + 4 * self.slack)
        return replace(self, scores=np.minimum(self.scores, np.maximum(ceilings, 0)[self.owners]))

    def negated(self) -> "ScoreTable":
        """The complement of the event, written as an upper tail."""
        threshold = -self.threshold + (1 if self.whole else 0)
        return replace(self, scores=-self.scores, threshold=threshold)


def spans(lengths: Ints) -> tuple[Ints, Ints, Ints]:
    """For runs of the given lengths laid end to end: where each starts, and each entry's run and rank."""
    starts = np.cumsum(lengths) - lengths
    owners = np.repeat(np.arange(len(lengths)), lengths)
    return starts, owners, np.arange(len(owners)) - starts[owners]


def tabulate(
    cells: Cells, score: Score, threshold: float, low: Ints, high: Ints, *, strict: bool
) -> ScoreTable:
    """Lists the counts from `low` to `high`, for the event sum >= threshold, or > if `strict`."""
    starts, owners, ranks = spans(high - low + 1)
    counts = ranks + low[owners]
    scores = score(cells.rows[owners], counts)
    table = centred(cells, scores, threshold, starts, owners, counts, log_pmf(cells, owners, counts))
    # Only sums of whole numbers are exact. Scores that merely differ by whole numbers carry rounding.
    exact = bool(np.all(scores == np.rint(scores))) and max(np.abs(scores).max(), table.slack / TIE) < 2**51
    if (whole := _on_lattice(table, strict, exact)) is not None:
        return whole
    return replace(table, threshold=table.threshold + (table.slack if strict else -table.slack))


def centred(
    cells: Cells,
    scores: Floats,
    threshold: float,
    starts: Ints,
    owners: Ints,
    counts: Ints,
    log_masses: Floats,
) -> ScoreTable:
    """The table of these entries, before its threshold allows for ties."""
    scores = np.asarray(scores, dtype=float)
    if not np.isfinite(scores).all():
        bad = np.flatnonzero(~np.isfinite(scores))[0]
        raise ValueError(f"The score of a count of {counts[bad]:,} is {scores[bad]}. Scores must be finite.")
    centres = starts + np.add.reduceat(counts < np.floor(cells.means)[owners], starts)
    size = abs(threshold) + cells.copies @ np.add.reduceat(
        np.exp(np.minimum(log_masses, 0)) * np.abs(scores), starts
    )
    return ScoreTable(
        copies=cells.copies,
        starts=starts,
        owners=owners,
        counts=counts - counts[centres][owners],
        log_masses=log_masses,
        scores=scores - scores[centres][owners],
        total=cells.total - round(float(cells.copies @ counts[centres])),
        threshold=threshold - float(cells.copies @ scores[centres]),
        slack=TIE * float(size) + 1e-300,
        log_total_mass=log_total_mass(cells),
    )


def _on_lattice(table: ScoreTable, strict: bool, exact: bool) -> ScoreTable | None:
    """The same event with whole-number scores in their largest unit, if there is one.

    The total is fixed, so only the differences between the scores' increments have to share a unit.
    """
    scores = table.scores
    steps = np.diff(scores)[np.diff(table.owners) == 0]
    if len(steps) == 0:
        return None
    base = float(steps[np.argmin(np.abs(steps))])
    largest = float(np.abs(scores).max())
    unit: float | None
    if exact:
        unit = float(np.gcd.reduce((steps - base).astype(np.int64)) or 1)
    else:
        unit = _unit(steps - base, largest)
    if unit is None:
        return None
    slope = base - unit * round(base / unit)
    moved = (scores - slope * table.counts) / unit
    whole = np.rint(moved)
    threshold = (table.threshold - slope * table.total) / unit
    slack = 0.0 if exact else table.slack / unit
    if not exact:
        # Snapping moves a cell's score by no more than a tie's share of its own size.
        typical = table.slack / max(float(table.copies.sum()), 1.0)
        if slack > 0.01 or np.any(np.abs(moved - whole) * unit > TIE * np.abs(scores) + typical):
            return None
    threshold = math.floor(threshold + slack) + 1 if strict else math.ceil(threshold - slack)
    return replace(table, scores=whole, threshold=float(threshold), slack=0.0)


def _unit(values: Floats, largest: float) -> float | None:
    """A number of which all `values` seem to be multiples."""
    values = np.abs(values)
    values = values[values > TIE * largest]
    if len(values) == 0:
        return 1.0
    unit = float(values.min())
    for _ in range(6):
        ratios = values / unit
        if ratios.max() > 1e9:
            return None
        misfits = ratios[np.abs(ratios - np.rint(ratios)) > 1e-7]
        if len(misfits) == 0:
            return float(values.max() / np.rint(ratios.max()))
        ratio = float(misfits.min())
        fraction = Fraction(ratio).limit_denominator(2000)
        if abs(fraction - ratio) > 1e-10 * ratio:
            return None
        unit /= fraction.denominator
    return None
