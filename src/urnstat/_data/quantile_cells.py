"""Real numbers on cells. A value's probability integral transform (PIT) is the reference's cdf at it.

Under the null hypothesis the PIT values are uniform on [0, 1], but for rounding, so cells are kept far wider
than the grain of `precision`. docs/proofs/real-numbers.md gives the reasons.
"""

from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from urnstat._arrays import Bools, Floats, Ints
from urnstat._data.counts import Counts
from urnstat._data.laws.continuous import Continuous
from urnstat._data.layout import Layout, even_layout
from urnstat._data.outcomes import Outcomes
from urnstat._data.placement import Placement
from urnstat._data.precision import EDGE_STEP, Precision
from urnstat._labels.integers import Array
from urnstat._labels.values import merge_numbers

POINTS = 2**40
"""PIT values are kept as whole multiples of 1 / POINTS, which is also the least mass of a cell."""
BLUR = 2.0**-20
"""How far a kept PIT value or its bound may be from the truth. It covers a fine grain and `THINNED`."""
THINNED = int(POINTS * EDGE_STEP)
"""A very large sample may keep its PIT values only to this many points."""
_GRAINS_IN_A_CELL = 16
_NEARLY_EMPTY = 1 / 64
"""Cells that expect fewer draws than this gain little by being narrower in places."""
_MOST_RAW = 2**20
_NONE = Counts({})


def cells_for(precision: Precision, samples: int, least: int = 1) -> Layout:
    """Narrow cells, of at least `least` points, on which rounding is lost in the noise of `samples` draws."""
    points, grains = (precision.grains.pits * POINTS).astype(np.int64), precision.grains.for_cells
    needs = np.maximum(_GRAINS_IN_A_CELL * grains, np.cbrt(samples * grains**2) ** 2) * POINTS
    needs = np.maximum(2 ** np.ceil(np.log2(needs)), least)
    widest = int(min(needs.max(), POINTS))
    # Equal cells are tested far sooner than unequal ones.
    if widest <= max(4 * needs.min(), _NEARLY_EMPTY * POINTS / samples):
        starts, widths = [0], [widest]
    else:
        starts, widths = _runs_of_cells(points, needs)
    cells = QuantileCells(precision.law, np.array(starts), np.array(widths))
    if len(starts) == 1:
        return even_layout(cells)
    return Layout(cells, cells.firsts, cells.copies.astype(float), cells.widths / POINTS)


def _runs_of_cells(points: Ints, needs: Floats) -> tuple[list[int], list[int]]:
    """The start of each run of equal cells, and their width, given the width needed at some points."""
    edges = [0, POINTS]
    for at in np.argsort(needs, kind="stable"):
        point = int(points[at])
        above = bisect_left(edges, point, 1, len(edges) - 1)
        if min(point - edges[above - 1], edges[above] - point) >= needs[at]:
            edges.insert(above, point)
    starts: list[int] = []
    widths: list[int] = []
    for low, high in zip(edges, edges[1:], strict=False):
        need = int(needs[(points >= low) & (points <= high)].max())
        whole, rest = divmod(high - low, need)
        # What is left over joins the cell that is nearer to an end of the range.
        runs = [(need + rest if whole else rest, 1), (need, max(whole - 1, 0))]
        for width, copies in runs if low + high <= POINTS else runs[::-1]:
            if copies and widths[-1:] != [width]:
                starts.append(low)
                widths.append(width)
            low += width * copies
    return starts, widths


class QuantileCells(Outcomes):
    """Ranges of PIT values, in runs of equal width. A cell's label is its position."""

    integers = False

    def __init__(self, law: Continuous, starts: Ints, widths: Ints) -> None:
        self.law, self._starts, self.widths = law, starts, widths
        self.copies = np.diff(starts, append=POINTS) // widths
        self.firsts, self.size = np.cumsum(self.copies) - self.copies, int(self.copies.sum())

    def label(self, position: int) -> int:
        return int(position)

    def values(self, positions: Array) -> Array:
        return positions

    def locate(self, labels: Array) -> tuple[Array, Bools]:
        """The cells of points."""
        runs = np.searchsorted(self._starts, labels, side="right") - 1 if len(self._starts) > 1 else 0
        cells = self.firsts[runs] + (labels - self._starts[runs]) // self.widths[runs]
        return cells, np.ones(len(labels), bool)

    def mass_before(self, cuts: Ints) -> Floats:
        """The probability of the cells before each cut."""
        runs = np.searchsorted(self.firsts, cuts, side="right") - 1
        return (self._starts[runs] + (cuts - self.firsts[runs]) * self.widths[runs]) / POINTS


@dataclass(frozen=True)
class PitValues:
    """A sample of real numbers, as counts of PIT values. Samples of one precision add."""

    precision: Precision
    points: Counts
    """The PIT values of the possible values."""
    bounds: tuple[Counts, Counts] | None
    """The least and greatest PIT values that they may stand for, where the grain is coarse."""
    impossible: Counts
    raw: tuple[Floats, Ints]
    """Values as they came, ascending, and their counts: all, or those of the first batches."""
    distinct: int
    """The number of different values. In a sum, it counts once those that share a PIT value."""
    least: int = 1
    """The fewest points that a cell may span."""

    @classmethod
    def of(cls, values: Floats, counts: Ints, precision: Precision, missing: int = 0) -> "PitValues":
        """From ascending values, none of them NaN, and the count of each."""
        values = values.astype(float, copy=False)
        law, raw = precision.law, (values, counts)
        values = law.wrap(values)
        possible = np.ones(len(values), dtype=bool)
        edge = np.flatnonzero((values <= law.bounds[0]) | (values >= law.bounds[1]))
        low, high = precision.interval(values[edge])
        least, most = law.cdf_bounds(low, high)
        overflow = np.where(values[edge] > 0, np.maximum(law.sf(low), 1 - least), most) > law.error
        possible[edge] = (
            (high >= law.bounds[0]) & (low <= law.bounds[1]) & (np.isfinite(values[edge]) | overflow)
        )
        impossible = _NONE
        if not possible.all():
            impossible = Counts._from_rows(values[~possible], counts[~possible])
            values, counts = values[possible], counts[possible]
        if missing:
            impossible += Counts({None: missing})
        pits, bounds = law.cdf(values), None
        if precision.is_coarse:
            coarse, low, high = precision.are_coarse(pits), pits.copy(), pits.copy()
            low[coarse], high[coarse] = precision.pit_bounds(values[coarse])
            bounds = _points(low, counts), _points(high, counts)
        return cls(
            precision,
            _points(pits, counts),
            bounds,
            impossible,
            raw,
            len(possible) + bool(missing),
        )

    @property
    def total(self) -> int:
        return self.points.total + self.impossible.total

    def __add__(self, other: "PitValues") -> "PitValues":
        bounds = (
            self.bounds
            and other.bounds
            and (self.bounds[0] + other.bounds[0], self.bounds[1] + other.bounds[1])
        )
        raw = self.raw
        if len(raw[0]) + len(other.raw[0]) <= _MOST_RAW:
            values, counts = other.raw
            raw = merge_numbers(np.append(raw[0], values), np.append(raw[1], counts), in_runs=True)
        points, impossible = self.points + other.points, self.impossible + other.impossible
        return PitValues(
            self.precision,
            points,
            bounds,
            impossible,
            raw,
            len(points) + len(impossible),
        )

    def __len__(self) -> int:
        return len(self.points)

    def place(self, samples: int | None = None) -> Placement:
        """On cells that suit its size, or `samples` if the cells must not change as it grows."""
        layout = cells_for(self.precision, samples or self.total, self.least)
        positions, counts = merge_numbers(
            layout.outcomes.locate(self.points._labels)[0], self.points._counts, in_runs=True
        )
        runs = layout.runs_of(positions)
        return Placement(layout, positions, runs, counts, self.total, self.distinct, self.impossible)

    @cached_property
    def placed(self) -> Placement:
        return self.place()

    @property
    def gap(self) -> float:
        """The sample's distance on intervals from the reference, with any doubt of rounding forgiven."""
        return max(sum(self.one_sided_gaps), 0.0)

    @property
    def one_sided_gaps(self) -> tuple[float, float]:
        """How far the sample's distribution function is sure to get above the reference's, and below it."""
        (ahead, _), (behind, _) = self._peaks
        return ahead, behind

    def worst_interval(self) -> tuple[float, float, int]:
        """The PIT values at the ends of the interval that gives `gap`, and the count between them."""
        (above, ahead), (below, behind) = self._peaks
        if below < above / 10:  # An end that adds little gives way to the end of the line.
            behind, ahead = 0, max(ahead, THINNED)
        elif above < below / 10:
            behind, ahead = min(behind, POINTS - THINNED), POINTS
        start, stop = sorted((ahead, behind))
        inside = (self.points._labels >= start) & (self.points._labels <= stop)
        if ahead < behind:  # The interval holds too few, so the values at its ends are outside it.
            inside &= ~np.isin(self.points._labels, (start, stop))
        return start / POINTS, stop / POINTS, int(self.points._counts[inside].sum())

    @cached_property
    def _peaks(self) -> tuple[tuple[float, int], tuple[float, int]]:
        """Each one-sided gap, and the point at which it is reached."""
        low, high = self.bounds or (self.points, self.points)
        outside = self.impossible._labels.astype(float) < self.precision.law.ppf(np.array([0.5]))[0]
        under = int(self.impossible._counts[outside].sum())
        ahead = (under + np.cumsum(high._counts)) / self.total - high._labels / POINTS
        behind = low._labels / POINTS - (under + np.cumsum(low._counts) - low._counts) / self.total
        over = (self.impossible.total - under) / self.total
        return _peak(ahead, high, under / self.total), _peak(behind, low, over)


def _peak(gaps: Floats, points: Counts, least: float) -> tuple[float, int]:
    return float(gaps.max(initial=least)) - BLUR, int(points._labels[gaps.argmax()]) if len(gaps) else 0


def _points(pits: Floats, counts: Ints) -> Counts:
    points = np.minimum((pits * POINTS).astype(np.int64), POINTS - 1)
    return Counts._of(*merge_numbers(points, counts, in_runs=True))
