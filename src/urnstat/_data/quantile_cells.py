"""Real numbers on cells. The reference's distribution function takes each value to a *level* from 0 to 1.

Under the null hypothesis the levels are uniform, but for rounding: a float stands for every number within a
few last digits of it. The *grain* at a value is the probability of those numbers, and cells are kept far
wider than it. docs/proofs/real-numbers.md gives the reasons.
"""

import math
from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from urnstat._arrays import Bools, Floats, Ints
from urnstat._data.counts import Counts
from urnstat._data.laws.continuous import Continuous
from urnstat._data.layout import Layout, even_layout
from urnstat._data.outcomes import Outcomes
from urnstat._data.placement import Placement
from urnstat._labels.integers import Array
from urnstat._labels.values import merge_numbers

POINTS = 2**40
"""PitValues are kept as whole multiples of 1 / POINTS, which is also the least mass of a cell."""
BLUR = 2.0**-20
"""How far a kept level or its bound may be from the truth. It covers `_FINE_GRAIN` and `THINNED`."""
_FINE_GRAIN = 2.0**-21
THINNED = 2**18
"""A very large sample may keep its levels only to this many points."""
_LAST_DIGITS = 4
"""The spacings of its type by which a sound sampler's arithmetic may err."""
_GRAINS_IN_A_CELL = 16
_MOST_WITNESSES = 2**20
_NONE = Counts({})
_TAILS = 2.0 ** -np.arange(7, 37, 2)
_PILOT = np.concatenate([_TAILS[::-1], np.arange(1, 64) / 64, 1 - _TAILS])
"""The levels at which the grain is measured."""


@dataclass(frozen=True)
class Precision:
    """A continuous reference, as floats of one type can show it."""

    law: Continuous
    single: bool
    """Whether the sampler has only the random bits of a float32."""
    frame: tuple[float, float] | None = None
    """If the values are float32's but for a shift and a scale, those two."""

    def widened(self, values: Floats) -> tuple[Floats, Floats]:
        """The least and greatest numbers that each float may stand for, underflow and overflow included."""
        if self.frame is None:
            return _widened(values, np.float64)
        shift, scale = self.frame
        with np.errstate(over="ignore"):
            low, high = _widened(values, np.float64)
            low, high = (low - shift) / scale, (high - shift) / scale
            return shift + scale * _widened(low, np.float32)[0], shift + scale * _widened(high, np.float32)[1]

    def pit_bounds(self, values: Floats) -> tuple[Floats, Floats]:
        low, high = self.widened(values)
        return self.law.cdf(low), self.law.cdf(high)

    @property
    def grains(self) -> tuple[Ints, Floats]:
        """Ascending points, and the grain at each. No sampler is expected to have more bits than its type."""
        return _grains(self)

    @property
    def is_coarse(self) -> bool:
        return bool(self.grains[1].max() > _FINE_GRAIN)

    def are_coarse(self, levels: Floats) -> Bools:
        """Whether the grain is coarse at a measured point on either side of each level, or next to those."""
        points, grains = self.grains
        near = np.convolve(grains > _FINE_GRAIN, np.ones(4), "full")[1:-1] > 0
        return near[np.searchsorted(points, levels * POINTS)]

    def layout(self, samples: int, least: int = 1) -> Layout:
        """The finest cells, of at least `least` points, on which rounding is lost in `samples`' noise."""
        points, grains = self.grains
        needs = np.maximum(_GRAINS_IN_A_CELL * grains, np.cbrt(samples * grains**2) ** 2) * POINTS
        needs = np.maximum(2 ** np.ceil(np.log2(needs)), least)
        edges = [0, POINTS]
        for at in np.argsort(needs, kind="stable"):
            point = int(points[at])
            above = bisect_left(edges, point, 1, len(edges) - 1)
            if min(point - edges[above - 1], edges[above] - point) >= needs[at]:
                edges.insert(above, point)
        starts, widths = [], [0]
        for low, high in zip(edges, edges[1:], strict=False):
            need = int(needs[(points >= low) & (points <= high)].max())
            whole, rest = divmod(high - low, need)
            # What is left over joins the cell that is nearer to an end of the range.
            runs = [(need + rest if whole else rest, 1), (need, max(whole - 1, 0))]
            for width, copies in runs if low + high <= POINTS else runs[::-1]:
                if copies and width != widths[-1]:
                    starts.append(low)
                    widths.append(width)
                low += width * copies
        cells = QuantileCells(self.law, np.array(starts), np.array(widths[1:]))
        if len(starts) == 1:
            return even_layout(cells)
        return Layout(cells, cells.firsts, cells.copies.astype(float), cells.widths / POINTS)


def _widened(values: Floats, kind: type[np.floating]) -> tuple[Floats, Floats]:
    limits = np.finfo(kind)
    largest = float(limits.max) / 2
    finite = values.clip(-largest, largest)
    reach = np.abs(finite) * (_LAST_DIGITS * float(limits.eps)) + float(limits.smallest_normal)
    return (
        np.where(values <= -largest, -math.inf, finite - reach),
        np.where(values >= largest, math.inf, finite + reach),
    )


@lru_cache(maxsize=16)
def _grains(precision: Precision) -> tuple[Ints, Floats]:
    law = precision.law
    # Rounding bites hardest at the ends of the range, and underflow at 0.
    at_zero = np.rint(law.cdf(np.zeros(1)) * (POINTS // THINNED)) / (POINTS // THINNED)
    values = np.concatenate([law.ppf(_PILOT), [0.0], law.bounds])
    levels = np.concatenate([_PILOT, at_zero, [0, 1]])
    # An endless tail is measured at its quantiles alone: far beyond them, many a cdf is wrong.
    known = np.append(~np.isnan(values[:-2]), np.isfinite(law.bounds))
    low, high = precision.pit_bounds(values[known])
    grains = np.abs(high - low) + (2.0**-23 if precision.single else 2.0**-52)
    points = (levels[known] * POINTS).astype(np.int64)
    order = np.argsort(points)
    return points[order], grains[order]


class QuantileCells(Outcomes):
    """Ranges of levels, in runs of equal width. A cell's label is its position; `edges` gives its values."""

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
    """A sample of real numbers, as counts of levels. Samples of one precision add."""

    precision: Precision
    points: Counts
    """The levels of the possible values."""
    bounds: tuple[Counts, Counts] | None
    """The least and greatest levels that they may stand for, where the grain is coarse."""
    impossible: Counts
    witnesses: tuple[Floats, Ints]
    """Values as they came, ascending, and their counts: all, or those of the first batches."""
    distinct: int
    """The number of different values. In a sum, it counts once those that share a level."""
    least: int = 1
    """The fewest points that a cell may span."""

    @classmethod
    def of(cls, values: Floats, counts: Ints, precision: Precision, missing: int = 0) -> "PitValues":
        """From ascending values, none of them NaN, and the count of each."""
        law, witnesses = precision.law, (values, counts)
        values = law.wrap(values)
        possible = np.ones(len(values), dtype=bool)
        edge = np.flatnonzero((values <= law.bounds[0]) | (values >= law.bounds[1]))
        low, high = precision.widened(values[edge])
        overflow = np.where(values[edge] > 0, law.sf(low), law.cdf(high)) > 0
        possible[edge] = (
            (high >= law.bounds[0]) & (low <= law.bounds[1]) & (np.isfinite(values[edge]) | overflow)
        )
        impossible = _NONE
        if not possible.all():
            impossible = Counts._from_rows(values[~possible], counts[~possible])
            values, counts = values[possible], counts[possible]
        if missing:
            impossible += Counts({None: missing})
        levels, bounds = law.cdf(values), None
        if precision.is_coarse:
            coarse, low, high = precision.are_coarse(levels), levels.copy(), levels.copy()
            low[coarse], high[coarse] = precision.pit_bounds(values[coarse])
            bounds = _points(low, counts), _points(high, counts)
        return cls(
            precision,
            _points(levels, counts),
            bounds,
            impossible,
            witnesses,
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
        witnesses = self.witnesses
        if len(witnesses[0]) + len(other.witnesses[0]) <= _MOST_WITNESSES:
            values, counts = other.witnesses
            witnesses = merge_numbers(
                np.append(witnesses[0], values), np.append(witnesses[1], counts), in_runs=True
            )
        points, impossible = self.points + other.points, self.impossible + other.impossible
        return PitValues(
            self.precision,
            points,
            bounds,
            impossible,
            witnesses,
            len(points) + len(impossible),
        )

    def __len__(self) -> int:
        return len(self.points)

    def place(self, samples: int | None = None) -> Placement:
        """On cells that suit its size, or `samples` if the cells must not change as it grows."""
        layout = self.precision.layout(samples or self.total, self.least)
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
        """The sample's distance on intervals from the reference, with any doubt of a level forgiven."""
        return max(sum(self.one_sided_gaps), 0.0)

    @cached_property
    def one_sided_gaps(self) -> tuple[float, float]:
        """How far the sample's distribution function is sure to get above the reference's, and below it."""
        low, high = self.bounds or (self.points, self.points)
        outside = self.impossible._labels.astype(float) < self.precision.law.ppf(np.array([0.5]))[0]
        under = int(self.impossible._counts[outside].sum())
        ahead = (under + np.cumsum(high._counts)) / self.total - high._labels / POINTS
        behind = low._labels / POINTS - (under + np.cumsum(low._counts) - low._counts) / self.total
        over = (self.impossible.total - under) / self.total
        return float(ahead.max(initial=under / self.total)) - BLUR, float(behind.max(initial=over)) - BLUR


def _points(levels: Floats, counts: Ints) -> Counts:
    points = np.minimum((levels * POINTS).astype(np.int64), POINTS - 1)
    return Counts._of(*merge_numbers(points, counts, in_runs=True))
