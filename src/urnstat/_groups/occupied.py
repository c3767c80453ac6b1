"""Sums over the counts of occupied cells, in few passes, since there may be tens of millions of them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from urnstat._arrays import Ints
from urnstat._threads import CHUNK, chunks, in_parts

_SPOT_CHECKS = 1000
"""So many evenly spaced counts show whether nearly all are 1. A wrong guess costs only time."""
_MOSTLY_ONES = 0.9
_MOST_RUNNING = 2**21
"""Past so many counts, a few passes of plain sums are quicker than keeping a running sum."""
_STRIDE = 128
"""Every so many values of a long array make an index that stays in the cache."""
_MANY_KEYS = 4096
"""Fewer keys do not repay making that index."""


@dataclass(frozen=True)
class Occupied:
    """The counts of cells, in order."""

    counts: Ints

    @cached_property
    def _repeats(self) -> Ints | None:
        """Where the count is not 1, if the counts are many and that is rare."""
        counts = self.counts
        if len(counts) <= CHUNK or np.mean(counts[:: len(counts) // _SPOT_CHECKS] == 1) < _MOSTLY_ONES:
            return None
        return np.concatenate(in_parts(lambda at: at.start + np.flatnonzero(counts[at] != 1), len(counts)))

    @cached_property
    def profile(self) -> tuple[Ints, Ints]:
        """The counts that occur, ascending, and how many cells have each."""
        counts, repeats = self.counts, self._repeats
        if repeats is not None:
            distinct, kinds = np.unique(np.append(counts[repeats], 1), return_inverse=True)
            return distinct, np.bincount(kinds) + (distinct == 1) * (len(counts) - len(repeats) - 1)
        if (most := int(counts.max(initial=0))) >= len(counts):
            return np.unique(counts, return_counts=True)
        tally = np.sum(in_parts(lambda at: np.bincount(counts[at], minlength=most + 1), len(counts)), axis=0)
        return np.flatnonzero(tally), tally[tally > 0]

    def outside(self, low: int, high: int) -> Ints:
        """Where the count is below `low` or above `high`."""
        counts, repeats = self.counts, self._repeats
        if repeats is not None and low <= 1 <= high:
            return repeats[(counts[repeats] < low) | (counts[repeats] > high)]
        if low <= self.profile[0][0]:  # No count is below it.
            return np.flatnonzero(counts > high)
        return np.flatnonzero((counts < low) | (counts > high))

    @cached_property
    def _running(self) -> Ints:
        """The sum of the counts before each cell, or of their excess over 1 before each repeat."""
        terms = self.counts if self._repeats is None else self.counts[self._repeats] - 1
        running = np.zeros(len(terms) + 1, dtype=np.int64)
        np.cumsum(terms, out=running[1:])
        return running

    def before(self, indices: Ints) -> Ints:
        """The sum of the counts before each index."""
        if self._repeats is None:
            return self._running[indices]
        return indices + self._running[np.searchsorted(self._repeats, indices)]

    def between(self, indices: Ints) -> Ints:
        """The sums of the counts between neighbours among ascending indices."""
        if len(self.counts) <= _MOST_RUNNING or self._repeats is not None:
            before = self.before(indices)
            return before[1:] - before[:-1]
        return sums_between(self.counts, indices)

    def by_kind(self, kinds: Callable[[slice | Ints], Ints], length: int) -> Ints:
        """The total count of each of `length` kinds. `kinds` gives those of the cells at some indices."""
        counts, repeats = self.counts, self._repeats

        def add_up(part: slice) -> Ints:
            table = np.zeros(length, dtype=np.int64)
            for chunk in chunks(part):
                np.add.at(table, kinds(chunk), counts[chunk] if repeats is None else 1)
            return table

        table, *others = in_parts(add_up, len(counts))
        if repeats is not None:
            np.add.at(table, kinds(repeats), counts[repeats] - 1)
        return sum(others, table)


def sums_between(terms: NDArray[Any], indices: Ints) -> NDArray[Any]:
    """The sums of the terms between neighbours among ascending indices."""
    filled = indices[1:] > indices[:-1]
    totals = np.zeros(len(filled), dtype=terms.dtype)
    totals[filled] = np.add.reduceat(terms[: indices[-1]], indices[:-1][filled])
    return totals


def number_up_to(ascending: NDArray[Any], keys: NDArray[Any]) -> Ints:
    """How many of the values are at most each key."""
    if len(keys) < _MANY_KEYS or len(ascending) <= CHUNK or ascending.dtype.kind == "O":
        return np.searchsorted(ascending, keys, side="right")
    # One search at a time would wait for memory at each step. These bisect all together.
    index = ascending[_STRIDE - 1 :: _STRIDE].copy()
    found, step = np.searchsorted(index, keys, side="right") * _STRIDE, _STRIDE
    while step := step // 2:
        found += step * (ascending[step - 1 :].take(found, mode="clip") <= keys)
    return np.minimum(found, len(ascending))
