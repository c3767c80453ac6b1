"""A distribution on the integers that is given by functions, perhaps with no end to its outcomes."""

import math
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from urnstat._arrays import Floats, Ints
from urnstat._data.laws.law import Curve, Law
from urnstat._data.laws.pieces import whole_ends
from urnstat._data.layout import Layout, span_layout
from urnstat._errors import InputError, Wording
from urnstat._labels.integers import Array, first_true, floors
from urnstat._labels.values import integers_among

FARTHEST = 2**62 - 2
NEGLIGIBLE = 1e-24
"""A tail of less mass than this is one block."""
ROUNDING = 1e-12
"""A tail that is computed as one minus a sum is mere rounding error below this."""
_MOST_ASTRAY = 1e-6
"""How far from 1 the total of all cells may be."""
_MOST_LISTED_A_SIDE = 2**16
_BLOCK_GROWTH = 1 + 1 / 32


class Functions(Protocol):
    """P(X = x), P(X <= x) and P(X > x) for arrays of integers, and a sampler."""

    @property
    def reach(self) -> int:
        """The highest outcome at which `cdf` and `sf` are known."""

    def pmf(self, x: Ints) -> Floats: ...
    def cdf(self, x: Ints) -> Floats: ...
    def sf(self, x: Ints) -> Floats: ...
    def sample(self, size: int, rng: np.random.Generator) -> Array: ...


class _Clipped:
    """With the masses `below` and `above` added at the ends. Between the ends, tails are as they were."""

    def __init__(self, whole: Functions, low: int, high: int, below: float, above: float) -> None:
        self._whole, self._low, self._high, self._below, self._above = whole, low, high, below, above
        self.cdf, self.sf, self.reach = whole.cdf, whole.sf, whole.reach

    def pmf(self, x: Ints) -> Floats:
        return self._whole.pmf(x) + self._below * (x == self._low) + self._above * (x == self._high)

    def sample(self, size: int, rng: np.random.Generator) -> Array:
        return np.clip(self._whole.sample(size, rng), self._low, self._high)


class Formula(Curve):
    """Outcomes near the median are cells. Further out, blocks widen with their distance from it."""

    def __init__(self, functions: Functions, low: Any, high: Any) -> None:
        self._functions, self.bounds = functions, (low, high)
        self.size = None if math.isinf(high - low) else high - low + 1
        self._low, self._high = max(low, -FARTHEST), min(high, FARTHEST)

    def pmf(self, labels: Array) -> Floats:
        values, found = integers_among(labels)
        found[found] = inside = (values >= self._low) & (values <= self._high)
        masses = np.zeros(len(labels))
        masses[found] = self._functions.pmf(values[inside].astype(np.int64))
        return masses

    def cdf(self, numbers: Array) -> Floats:
        values = floors(numbers, self._low - 1, self._high).astype(np.int64)
        masses = (values == self._high).astype(float)
        inside = (values >= self._low) & (values < self._high)
        masses[inside] = self._functions.cdf(values[inside])
        return masses

    def sample(self, size: int, rng: np.random.Generator) -> Array:
        return self._functions.sample(size, rng)

    def clip(self, low: Any, high: Any) -> Law:
        low, high = whole_ends(low, high)
        below = self._beyond(np.array([low]), -1)[0] if low > self.bounds[0] else 0.0
        above = self._beyond(np.array([high]), 1)[0] if high < self.bounds[1] else 0.0
        clipped = _Clipped(self._functions, max(low, -FARTHEST), min(high, FARTHEST), below, above)
        return Formula(clipped, low, high)

    def _beyond(self, points: Ints, direction: int) -> Floats:
        """The probability of the outcomes past each point, upward (1) or downward (-1)."""
        inside = points != self.bounds[direction > 0]
        masses = np.zeros(len(points))
        tail = (
            self._functions.sf(points[inside]) if direction > 0 else self._functions.cdf(points[inside] - 1)
        )
        masses[inside] = np.maximum(tail, self._functions.pmf(points[inside] + direction))
        return masses

    def _median(self) -> int:
        # Doubling first keeps clear of huge arguments, at which some of SciPy's functions are slow.
        top = min(self._high, self._functions.reach)
        low = high = min(max(0, self._low), top)
        width = 64
        while high < top and self.cdf(np.array([high]))[0] < 0.5:
            low, high, width = high, min(high + width, top), width * 8
        while low > self._low and self.cdf(np.array([low - 1]))[0] >= 0.5:
            low, high, width = max(low - width, self._low), low, width * 8
        return int(first_true(lambda x: self.cdf(x) >= 0.5, np.array([low]), np.array([high]))[0])

    def _side(self, start: int, direction: int) -> tuple[Ints, Floats]:
        """The cells from `start` outward: how far from it each one begins, and its mass."""
        end = min(self._high, self._functions.reach) if direction > 0 else self._low
        room = (end - start) * direction + 1
        if room <= 0:
            return np.arange(0), np.zeros(0)
        listed = 64
        while True:
            listed = min(listed, room)
            masses = self._functions.pmf(start + direction * np.arange(listed))
            rest = self._beyond(np.array([start + direction * (listed - 1)]), direction)[0]
            if listed >= min(room, _MOST_LISTED_A_SIDE) or (masses[-1] < NEGLIGIBLE and rest < ROUNDING):
                break
            listed *= 4
        offsets = np.arange(listed + 1)
        masses = np.append(masses, rest)
        if rest >= NEGLIGIBLE and listed < room and (masses[-2] >= NEGLIGIBLE or rest >= ROUNDING):
            further, block_masses = self._blocks(start, direction, listed, room)
            offsets, masses = np.append(offsets[:-1], further), np.append(masses[:-1], block_masses)
        tails = np.cumsum(masses[::-1])[::-1]
        kept = min(np.count_nonzero(tails >= NEGLIGIBLE) + 1, np.count_nonzero(tails))
        masses[kept - 1] = tails[kept - 1]
        return offsets[:kept], masses[:kept]

    def _blocks(self, start: int, direction: int, listed: int, room: int) -> tuple[Ints, Floats]:
        """Ever wider blocks from the offset `listed` on, the last of which holds all that is left."""
        steps = np.arange(math.ceil(math.log(room / listed, _BLOCK_GROWTH)))
        offsets = np.minimum(listed * _BLOCK_GROWTH**steps, min(room, FARTHEST)).astype(np.int64)
        tails = np.zeros(0)
        for some in np.array_split(offsets, len(offsets) // 32 + 1):
            tails = np.append(tails, self._beyond(start + direction * (some - 1), direction))
            if not tails[-1] >= NEGLIGIBLE:
                break
        # Where rounding hides a block's mass, the block joins the one before it.
        lowest = np.minimum.accumulate(np.nan_to_num(tails))
        clear = (lowest > 0) & np.append(True, lowest[1:] < lowest[:-1])
        return offsets[: len(tails)][clear], -np.diff(lowest[clear], append=0.0)

    @cached_property
    def _cells(self) -> tuple[Ints, Floats]:
        """The edges of all cells, and their masses. The outermost hold what lies beyond their edges too."""
        median = self._median()
        # Past 2**53 floats skip integers, which only a distribution as wide as its median can bear.
        narrow = abs(median) > 2**53 and np.ptp(self.cdf(np.array([0.999, 1.001]) * median)) > 0.5
        if abs(median) >= FARTHEST or narrow:
            raise self._out_of_reach(53 if narrow else 62)
        (up, upper), (down, lower) = self._side(median, 1), self._side(median - 1, -1)
        if not abs((total := upper.sum() + lower.sum()) - 1) < _MOST_ASTRAY:
            raise ValueError(
                f"The masses and tails that SciPy gives for this distribution add up to {total:.7g}, so they "
                "cannot be trusted. Pass the probabilities of the likely outcomes as a mapping."
            )
        last, first = median + up[-1], median - 1 - down[-1] if len(down) else median
        top = last if self._is_last(last, 1) else self._high
        bottom = first if self._is_last(first, -1) else self._low
        edges = np.concatenate([[bottom], median - down[::-1], median + up[1:], [top + 1]])
        return edges, np.concatenate([lower[::-1], upper])

    def _out_of_reach(self, bits: int) -> InputError:
        problem = (
            f"Most of the distribution's mass lies beyond 2**{bits}, the limit for SciPy's discrete laws. "
        )
        # Clipping helps only if some of the mass is left to test.
        if (kept := float(np.ptp(self.cdf(np.array([-1, 10**6]))))) > 0.01:
            return InputError(
                f"{problem}To test its nearest {kept:.0%}, clip both it and the samples, as with ",
                Wording("Distribution(reference).clip(high=10**6).", "--clip ..1e6."),
            )
        return InputError(
            f"{problem}If a loc puts it there, subtract that from it and from the samples. Otherwise use the "
            "continuous law that it approaches: norm(mean, sd) for a Poisson or binomial one, or "
            "expon(scale=mean) for a geometric one."
        )

    def _is_last(self, outcome: int, direction: int) -> bool:
        return bool(self._beyond(np.array([outcome]), direction)[0] == 0)

    @cached_property
    def edges(self) -> Array:  # type: ignore[override]
        return self._cells[0]

    @cached_property
    def layout(self) -> Layout:
        edges, masses = self._cells
        lows, highs = edges[:-1].copy(), edges[1:] - 1
        merged = highs > lows
        ends = (
            self.bounds[0] if merged[0] else int(lows[0]),
            self.bounds[1] if merged[-1] else int(highs[-1]),
        )
        if merged[0]:
            lows[0] = highs[0]  # The outcome nearest the others stands for the whole tail.
        return span_layout(lows, highs, masses, merged, ends)
