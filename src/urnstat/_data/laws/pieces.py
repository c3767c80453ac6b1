"""A distribution that is linear on each of a few pieces of a range of integers."""

from functools import cached_property
from typing import Any

import numpy as np

from urnstat._arrays import Floats, Ints
from urnstat._data.laws.law import Curve, Law
from urnstat._data.layout import Layout, span_layout
from urnstat._data.outcomes import Progression
from urnstat._labels.integers import Array, floors, narrow, overflow_safe, random_below

_MOST_SLOPED_CELLS = 2**17
_MOST_BLOCKS = 2**12


class Pieces(Curve):
    """Probabilities in a line from `first[i]` at ``edges[i]`` to `last[i]` at ``edges[i + 1] - 1``."""

    size: int

    def __init__(self, edges: Array, first: Floats, last: Floats) -> None:
        self.edges, self._widths = edges, np.diff(edges)
        self.size, self.bounds = int(edges[-1] - edges[0]), (int(edges[0]), int(edges[-1] - 1))
        widths = self._widths.astype(float)
        last = np.where(widths == 1, first, last)
        sums = np.cumsum(widths * (first + last) / 2)
        self._first, self._last = first / sums[-1], last / sums[-1]
        self._cumulative = np.concatenate([[0.0], sums / sums[-1]])

    def _height(self, piece: Ints, offsets: Array) -> Floats:
        """The probability of the outcome at an offset into a piece, measured from the end that is lower."""
        first, last, steps = self._first[piece], self._last[piece], self._widths[piece] - 1
        rise = np.where(first <= last, offsets, steps - offsets).astype(float)
        return np.minimum(first, last) + np.abs(last - first) * (rise / np.maximum(steps.astype(float), 1))

    def _find(self, values: Array) -> tuple[Ints, Array]:
        values = values.astype(self.edges.dtype)
        piece = np.maximum(np.searchsorted(self.edges, values, side="right") - 1, 0)
        return piece, values - self.edges[piece]

    def pmf(self, labels: Array) -> Floats:
        offsets, found = Progression(self.bounds[0], self.size).locate(labels)
        masses = np.zeros(len(labels))
        masses[found] = self._height(*self._find(offsets.astype(self.edges.dtype) + self.bounds[0]))
        return masses

    def cdf(self, numbers: Array) -> Floats:
        piece, offsets = self._find(floors(numbers, self.bounds[0] - 1, self.bounds[1]))
        within = (offsets + 1).astype(float) * (self._first[piece] + self._height(piece, offsets)) / 2
        whole = self._cumulative[piece + 1]
        return np.where(
            offsets + 1 == self._widths[piece], whole, np.minimum(self._cumulative[piece] + within, whole)
        )

    def sample(self, size: int, rng: np.random.Generator) -> Array:
        piece = np.searchsorted(self._cumulative[1:], rng.random(size), side="right")
        peaks = np.maximum(self._first, self._last)
        draws, waiting = self.edges[piece], np.arange(size)
        # Rejection from the flat piece, which accepts at least half the time.
        while len(waiting):
            offsets = random_below(self._widths[piece], rng)
            accepted = rng.random(len(piece)) * peaks[piece] < self._height(piece, offsets)
            draws[waiting[accepted]] += offsets[accepted]
            waiting, piece = waiting[~accepted], piece[~accepted]
        return narrow(draws)

    def clip(self, low: Any, high: Any) -> Law:
        low, high = whole_ends(low, high)
        inner = self.edges[(self.edges > low) & (self.edges < high)]
        edges = overflow_safe(sorted({low, low + 1, *inner.tolist(), high, high + 1}))
        first, last = self.pmf(edges[:-1]), self.pmf(edges[1:] - 1)
        below, up_to_high = self.cdf(overflow_safe([low, high - 1]))
        first[0], first[-1] = below, max(1 - up_to_high, first[-1])
        return Pieces(edges, first, last)

    @cached_property
    def layout(self) -> Layout:
        """A run for each flat piece. Sloped pieces are listed, or cut into blocks if they are too wide."""
        sloped = self._first != self._last
        most = _MOST_SLOPED_CELLS
        if self._widths[sloped].sum() > most:
            most = max(min(_MOST_BLOCKS, most // int(sloped.sum())), 1)
        parts = np.where(sloped, np.minimum(self._widths, most), 1).astype(np.int64)
        piece = np.repeat(np.arange(len(parts)), parts)
        rank = np.arange(len(piece)) - (np.cumsum(parts) - parts)[piece]
        width, spare = (self._widths // parts)[piece], (self._widths % parts)[piece]
        starts = rank * width + np.minimum(rank, spare)
        ends = starts + width + (rank < spare) - 1
        merged = sloped[piece] & (ends > starts)
        heights = (self._height(piece, starts) + self._height(piece, ends)) / 2
        masses = heights * np.where(merged, ends - starts + 1, 1).astype(float)
        return span_layout(self.edges[piece] + starts, self.edges[piece] + ends, masses, merged)


def whole_ends(low: Any, high: Any) -> tuple[Any, Any]:
    """Refuses to clip a distribution on the integers anywhere but at an integer or at infinity."""
    for end in (low, high):
        if not isinstance(end, int) and abs(end) != np.inf:
            raise ValueError(f"The outcomes are integers, so clip at an integer, not at {end}.")
    return low, high
