"""What estimators read and write: counts on the positions ``0..size-1``, and a line on each piece of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from urnstat._arrays import Floats, Ints
from urnstat._labels.integers import Array, exact_array


def position_type(size: int) -> type[Any]:
    """A type that holds a few times any position: int64 if that will do, else Python's own integers."""
    return np.int64 if size < 2**60 else object


def widths_of(edges: Array) -> Floats:
    """The number of positions between neighbouring edges, subtracted before any rounding to floats."""
    return np.diff(edges).astype(float)


def middles_of(edges: Array) -> Floats:
    """The middle of each piece, counting positions from 1."""
    return (edges[:-1] + edges[1:] + 1).astype(float) / 2


def width_ladder(most: int) -> list[int]:
    """The widths 1, 2, 3, 4, 6, 8, 12, ... up to `most`, which grow by factors of about sqrt(2)."""
    ladder = {base << power for base in (1, 3) for power in range(most.bit_length())}
    return sorted(width for width in ladder if width <= most)


@dataclass(frozen=True, eq=False)
class Sample:
    """The positions that were seen, ascending, and how often."""

    positions: Array
    counts: Ints
    size: int
    total: int

    @property
    def start(self) -> int:
        """The first position seen."""
        return int(self.positions[0])

    @property
    def end(self) -> int:
        """One past the last position seen."""
        return int(self.positions[-1]) + 1

    @cached_property
    def least_gap(self) -> int:
        """How near two positions that were seen come to each other, or 1 if there is only one."""
        return int(np.diff(self.positions).min()) if len(self.positions) > 1 else 1

    def below(self, edges: Array) -> Ints:
        """The number of samples before each edge."""
        return self._cumulative[np.searchsorted(self.positions, edges)]

    def between(self, edges: Array) -> Ints:
        """The number of samples between neighbouring edges."""
        return np.diff(self.below(edges))

    def quantiles(self, number: int) -> Array:
        """The positions of up to `number` samples at evenly spaced ranks, the first and the last included."""
        ranks = np.linspace(0, self.total - 1, min(number, self.total)).astype(np.int64)
        return self.positions[np.searchsorted(self._cumulative[1:-1], ranks, side="right")]

    def edges(self, *groups: ArrayLike, end: int | None = None) -> Array:
        """The partition of ``0..end-1``, by default the whole support, that cuts at all these numbers."""
        end = self.size if end is None else end
        cuts = np.concatenate([exact_array(group).astype(object) for group in ([0, end], *groups)])
        return np.unique(np.minimum(cuts, end).astype(self.positions.dtype))

    def part(self, low: int, high: int) -> "Sample":
        """The samples from `low` up to but not including `high`, on positions that count from `low`."""
        if (low, high) == (0, self.size):
            return self
        first, stop = np.searchsorted(self.positions, np.array([low, high], dtype=self.positions.dtype))
        counts = self.counts[first:stop]
        positions = self.positions[first:stop] - low if low else self.positions[first:stop]
        positions = positions.astype(position_type(high - low), copy=False)
        return Sample(positions, counts, high - low, int(counts.sum()))

    def mirrored(self) -> "Sample":
        """The same samples, with the support read from its other end."""
        return Sample(self.size - 1 - self.positions[::-1], self.counts[::-1], self.size, self.total)

    def sides(self, peak: int) -> tuple["Sample", "Sample"]:
        """The samples before `peak` and those from it on, both read away from it."""
        return self.part(0, peak).mirrored(), self.part(peak, self.size)

    @cached_property
    def _cumulative(self) -> Ints:
        cumulative = np.zeros(len(self.counts) + 1, dtype=np.int64)
        np.cumsum(self.counts, out=cumulative[1:])
        return cumulative


class Fit(NamedTuple):
    """Piece i is ``edges[i] <= x < edges[i + 1]``. Its probabilities run in a line from `first` to `last`."""

    edges: Array
    first: Floats
    last: Floats

    def mirrored(self) -> "Fit":
        """The same fit, with the support read from its other end."""
        return Fit(self.edges[-1] - self.edges[::-1], self.last[::-1], self.first[::-1])


def joined(sides: Sequence[Fit], masses: Sequence[float]) -> Fit:
    """One fit from several that lie end to end, each scaled to its part of the masses."""
    kind = position_type(sum(int(side.edges[-1]) for side in sides))
    edges, first, last = [np.zeros(1, dtype=kind)], [], []
    for side, mass in zip(sides, masses, strict=True):
        edges.append(side.edges[1:].astype(kind) + edges[-1][-1])
        first.append(side.first * (mass / sum(masses)))
        last.append(side.last * (mass / sum(masses)))
    return Fit(*map(np.concatenate, (edges, first, last)))


def flat_fit(edges: Array, amounts: Floats | Ints) -> Fit:
    """Spreads each piece's share of the amounts evenly over it."""
    heights = amounts / amounts.sum() / widths_of(edges)
    return Fit(edges, heights, heights)


def sloped_fit(edges: Array, amounts: Floats | Ints, drops: Floats) -> Fit:
    """Tilts each piece about its middle, to lose `drops` of its mean height, but never to go below 0."""
    heights = flat_fit(edges, amounts).first
    tilts = np.clip(drops / 2, -1, 1)
    return Fit(edges, heights * (1 + tilts), heights * (1 - tilts))
