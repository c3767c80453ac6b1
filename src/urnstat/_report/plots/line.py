"""Counts along a line of cells, as running totals, so that the cells need not be listed."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from urnstat._arrays import Floats, Ints
from urnstat._data import Outcomes
from urnstat._labels.integers import Array, first_true, overflow_safe

Below = Callable[[Array], Floats]
"""From positions to the amount that lies before each."""


def running_total(points: Array, amounts: Ints | Floats) -> Below:
    """The amount before any position, given the amounts at ascending `points`."""
    totals = np.concatenate([[0.0], np.cumsum(amounts, dtype=float)])
    last = int(points[-1]) if len(points) else 0

    def below(cuts: Array) -> Floats:
        # The cuts take the points' type, as the reverse would copy millions of points.
        lasts = np.clip(cuts.astype(object) - 1, 0, last) if last >= 2**62 else np.clip(cuts - 1, 0, last)
        before = np.searchsorted(points, lasts.astype(points.dtype), side="right")
        return np.where(cuts > 0, totals[before], 0.0)

    return below


@dataclass(frozen=True)
class CountLine:
    """What was seen and what was expected in each cell."""

    outcomes: Outcomes
    points: Array
    """The positions that were seen, ascending."""
    counts: Ints | Floats
    expected: Below
    weights: Floats | None = None
    """What to rank the cells by, if they can be listed."""
    complete: bool = True
    """Whether each possible outcome is one cell, so that a bin's cells measure its width."""
    impossible: int = 0
    """Samples that have no cell. They stand one past the last position."""
    order: Ints | None = None
    """Once the cells are ranked, the position that each had."""
    locate: Callable[[Array], Array] | None = None
    """A quicker way to `cuts_at`."""

    @property
    def size(self) -> int:
        """The number of cells, without that of the missing value."""
        return self.outcomes.size - 1 if self.outcomes.missing else self.outcomes.size

    @cached_property
    def seen(self) -> Below:
        return running_total(self.points, self.counts)

    def between(self, cuts: Array) -> tuple[Floats, Floats]:
        """The amounts seen and expected from each cut to the next."""
        end = self.outcomes.size
        seen = self.seen(cuts) + np.where(cuts > end, self.impossible, 0)
        expected = self.expected(overflow_safe(np.minimum(cuts.astype(object), end)))
        return np.diff(seen), np.diff(expected).clip(min=0)

    def original(self, positions: Array) -> Array:
        """Positions as they were before any ranking."""
        return positions if self.order is None else self.order[positions.astype(np.int64)]

    def values(self, positions: Array) -> Array:
        return self.outcomes.values(positions).astype(object)

    def cuts_at(self, values: Array) -> Array:
        """The first position whose outcome is at least each value."""
        if self.locate:
            return self.locate(values)
        return self.first(lambda at: self.values(at) >= values, len(values))

    def first(self, reached: Callable[[Array], Array], searches: int) -> Array:
        """The first position at which each of several conditions holds, or else `size`."""
        lows, highs = np.repeat(overflow_safe([0, self.size])[:, None], searches, axis=1)
        return first_true(lambda at: (at >= self.size) | reached(np.minimum(at, self.size - 1)), lows, highs)

    def ranked(self) -> "CountLine":
        """From the heaviest cell to the lightest, with the missing value still last."""
        assert self.weights is not None
        cells = np.arange(self.outcomes.size + 1)
        order = np.append(np.argsort(-self.weights[: self.size], kind="stable"), cells[self.size : -1])
        seen = np.bincount(self.points.astype(np.int64), self.counts, len(order))[order]
        expected = running_total(cells[:-1], np.diff(self.expected(cells))[order])
        return replace(
            self, points=np.flatnonzero(seen), counts=seen[seen > 0], expected=expected, order=order
        )


def subdivide(cuts: Array, parts: int) -> Array:
    """Cuts that split each bin evenly. A bin with fewer cells than `parts` has empty parts."""
    if int(cuts[-1]) * parts >= 2**62:
        cuts = cuts.astype(object)
    inner = cuts[:-1, None] + np.diff(cuts)[:, None] * np.arange(parts) // parts
    return np.append(inner, cuts[-1:])
