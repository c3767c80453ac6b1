"""Exact counts of two columns of numbers between cuts, in memory that does not grow with the rows.

Every cut depends only on the values of both tables taken together, which keeps a permutation test exact.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from urnstat._arrays import Bools, Floats, Ints
from urnstat._sources.columns import Column

_STEPS = 2**14
"""The most cells that one query gives."""
_CROWDED = 1e-3
"""A cell with more than this share of the rows is cut again, since the distance cannot see into it."""
_FEWEST_CROWDED = 20
_MOST_QUERIES = 24
_ZOOM = 8
"""Each further query looks at a stretch that is at least this many times narrower."""
_SAME = 1e-13
"""Floats that are relatively this close are one value, as labels are."""
_TESTED = 200
"""About how many cells of equal mass the test sees. Toward the ends they shrink by halves."""


@dataclass(frozen=True)
class Stretches:
    """Stretches of numbers in ascending order: the least and greatest value in each, and its two counts."""

    lows: Floats
    highs: Floats
    first: Ints
    second: Ints

    @cached_property
    def whole(self) -> bool:
        return bool(np.all(self.lows == np.floor(self.lows)) and np.all(self.highs == np.floor(self.highs)))

    @cached_property
    def single(self) -> Bools:
        """Which cells hold just one value."""
        return self.lows == self.highs if self.whole else _same(self.lows, self.highs)

    def swapped(self) -> "Stretches":
        return Stretches(self.lows, self.highs, self.second, self.first)

    def joined(self, starts: Ints) -> "Stretches":
        """With the cells from each start to the next as one."""
        return Stretches(
            np.minimum.reduceat(self.lows, starts),
            np.maximum.reduceat(self.highs, starts),
            np.add.reduceat(self.first, starts),
            np.add.reduceat(self.second, starts),
        )

    def coarse(self) -> "Stretches":
        """Fewer cells, for a quick test. One that is heavy already stays apart."""
        pooled = self.first + self.second
        before = np.cumsum(pooled) - pooled
        total = int(pooled.sum())
        ends = total / _TESTED / 2.0 ** np.arange(math.log2(total / _TESTED + 1))
        marks = np.concatenate([np.arange(_TESTED) * (total / _TESTED), ends, total - ends])
        heavy = np.flatnonzero((pooled * _TESTED > total) | np.isinf(self.lows))
        starts = np.unique(np.concatenate([np.searchsorted(before, marks), heavy, heavy + 1]))
        return self.joined(starts[starts < len(pooled)])


def cut(a: Column, b: Column) -> Stretches | None:
    """Counts on an even grid, and then on finer ones wherever the values crowd. None if there are none."""
    spans = a.span(), b.span()
    low, high = min(span.low for span in spans), max(span.high for span in spans)
    parts = [
        Stretches(np.array([end]), np.array([end]), np.array([first]), np.array([second]))
        for end, first, second in (
            (-np.inf, spans[0].below, spans[1].below),
            (np.inf, spans[0].above, spans[1].above),
        )
        if first + second
    ]
    if low <= high:
        grid, float32 = _grid(a, b, low, high, False)
        if float32:
            low, high = float(np.float32(low)), float(np.float32(high))
            grid, _ = _grid(a, b, low, high, True)
        most = max(_CROWDED * int(grid.first.sum() + grid.second.sum()), _FEWEST_CROWDED)
        parts.append(_refined(a, b, grid, most, float32))
    if not parts:
        return None
    cells = _in_order(parts)
    return cells if cells.whole else _without_noise(cells)


def _without_noise(cells: Stretches) -> Stretches:
    """Joins neighbours that are one value, unless they are a chain of such steps across many values."""
    apart = np.append(True, ~_same(cells.highs[:-1], cells.lows[1:]))
    runs = cells.joined(np.flatnonzero(apart))
    chains = ~_same(runs.lows, runs.highs) & (np.diff(np.flatnonzero(apart), append=len(apart)) > 2)
    return cells.joined(np.flatnonzero(apart | chains[np.cumsum(apart) - 1]))


def _grid(a: Column, b: Column, low: float, high: float, float32: bool) -> tuple[Stretches, bool]:
    """The occupied cells between multiples of a round step, and whether just one side is of float32."""
    finest = max(high / _STEPS - low / _STEPS, abs(low) * 1e-17, 1e-300)
    power = 10.0 ** math.floor(math.log10(finest))
    step = next(power * digit for digit in (1, 2, 5, 10, 20) if power * digit >= finest)
    (lows, highs, first), (other_lows, other_highs, second) = (
        c.cells(low, high, step, float32) for c in (a, b)
    )
    both = _in_order(
        [Stretches(lows, highs, first, 0 * first), Stretches(other_lows, other_highs, 0 * second, second)]
    )
    cells = both.joined(np.flatnonzero(np.diff(np.ceil(both.lows / step), prepend=-np.inf)))
    narrow = _is_float32(np.append(lows, highs)) != _is_float32(np.append(other_lows, other_highs))
    return cells, narrow and max(-low, high) < float(np.finfo(np.float32).max)


def _is_float32(values: Floats) -> bool:
    """Whole numbers and short binary fractions fit float32 too, but do not use its last digits."""
    digits = np.frexp(values)[0] * 2**24
    return bool(np.all(digits % 1 == 0) and np.any((digits % 16 != 0) & (values % 0.25 != 0)))


def _refined(a: Column, b: Column, cells: Stretches, most: float, float32: bool) -> Stretches:
    """A cell that stays crowded when the queries run out only widens the distance's interval."""
    stretches = _crowded(cells, most)
    for _ in range(_MOST_QUERIES):
        if not stretches:
            break
        _, low, high = stretches.pop(stretches.index(max(stretches)))
        finer, _ = _grid(a, b, low, high, float32)
        outside = (cells.highs < low) | (cells.lows > high)
        rest = Stretches(
            cells.lows[outside], cells.highs[outside], cells.first[outside], cells.second[outside]
        )
        cells = _in_order([rest, finer])
        stretches += _crowded(finer, most)
    return cells


def _crowded(cells: Stretches, most: float) -> list[tuple[int, float, float]]:
    """Narrow stretches that hold all the crowded cells, each after the count of its fullest."""
    pooled = cells.first + cells.second
    crowded = np.flatnonzero((pooled > most) & ~cells.single)
    if not len(crowded):
        return []
    width = max(cells.highs[-1] / _ZOOM - cells.lows[0] / _ZOOM, 1e-300)
    slices = (cells.lows[crowded] / 2 - cells.lows[crowded[0]] / 2) // (width / 2)
    return [
        (int(pooled[own].max()), float(cells.lows[own[0]]), float(cells.highs[own[-1]]))
        for own in np.split(crowded, np.flatnonzero(np.diff(slices)) + 1)
    ]


def _in_order(parts: list[Stretches]) -> Stretches:
    fields = [
        np.concatenate(own)
        for own in zip(*((p.lows, p.highs, p.first, p.second) for p in parts), strict=True)
    ]
    order = np.argsort(fields[0], kind="stable")
    return Stretches(*(values[order] for values in fields))


def _same(lows: Floats, highs: Floats) -> Bools:
    with np.errstate(over="ignore"):
        return np.isclose(lows, highs, rtol=_SAME, atol=0)
