"""Cells in their canonical order: from labels to positions, and back."""

import math
from abc import ABC, abstractmethod
from functools import cached_property
from itertools import repeat
from typing import Any

import numpy as np

from urnstat._arrays import Bools
from urnstat._labels.duplicates import DICT_IS_FASTER, first_equal
from urnstat._labels.integers import Array, integer_type, narrow, overflow_safe, shift
from urnstat._labels.values import comparable, integers_among, is_numeric, label_at


class Outcomes(ABC):
    """Cells at positions ``0..size-1``. A cell is one outcome, or a block of too many to list."""

    size: int
    missing = False
    """Whether the last cell is the outcome None. The attributes below speak of the other cells."""
    ordered = True
    """Whether the outcomes are numbers, so that a run of positions is a range of values."""
    integers = True
    step: int | None = None
    """How far apart the values within each run of a layout are, or None if they can all be listed."""
    labels: Array | None = None
    """The outcomes themselves, if they are listed."""

    @abstractmethod
    def label(self, position: int) -> Any:
        """The outcome at a position, or the lowest of a block."""

    @abstractmethod
    def values(self, positions: Array) -> Array:
        """The numbers at these positions, if the outcomes are ordered."""

    @abstractmethod
    def locate(self, labels: Array) -> tuple[Array, Bools]:
        """The positions of those labels that have one, and which labels they are."""

    def holds_all(self, labels: Array) -> Array | None:
        """The positions of a label array, if its two ends show that all have one."""
        return None

    def span(self, first: int, last: int) -> tuple[Any, Any]:
        """The lowest and highest outcomes in the cells from `first` to `last`."""
        return self.label(first), self.label(last)


class Progression(Outcomes):
    """The integers of an ascending range, of any length."""

    step: int

    def __init__(self, start: int, size: int, step: int = 1) -> None:
        self.start, self.size, self.step = start, size, step

    def label(self, position: int) -> int:
        return self.start + self.step * int(position)

    def values(self, positions: Array) -> Array:
        last = self.label(self.size - 1)
        positions = narrow(positions)
        if self.step > 1:
            positions = (
                positions.astype(np.int64 if last - self.start + self.step < 2**63 else object) * self.step
            )
        return shift(positions, self.start, integer_type(self.start, last))

    def locate(self, labels: Array) -> tuple[Array, Bools]:
        values, found = integers_among(labels)
        last = self.label(self.size - 1)
        if len(values) and (int(values.min()) < self.start or int(values.max()) > last):
            found[found] = inside = (values >= self.start) & (values <= last)
            values = values[inside]
        offsets = shift(values, -self.start, integer_type(0, max(last - self.start, self.step)))
        if self.step > 1:
            found[found] = on_step = offsets % self.step == 0
            offsets = (offsets[on_step] // self.step).astype(integer_type(0, self.size - 1))
        return offsets, found

    def holds_all(self, labels: Array) -> Array | None:
        if self.step > 1 or labels.dtype.kind not in "iu" or not len(labels):
            return None
        if labels.item(0) < self.start or labels.item(-1) >= self.start + self.size:
            return None
        dtype = integer_type(0, self.size - 1)
        return labels if not self.start and labels.dtype == dtype else shift(labels, -self.start, dtype)


class Listed(Outcomes):
    """Labels in canonical order, and then perhaps None."""

    labels: Array

    def __init__(self, labels: Array, missing: bool = False, numbers: Array | None = None) -> None:
        """`numbers` are what the labels spell, if they are text that is ordered by value."""
        self.labels, self.missing, self.size = labels, missing, len(labels) + missing
        self._numbers = labels if numbers is None else numbers
        self.ordered = len(labels) > 0 and is_numeric(self._numbers)
        self.integers = self.ordered and (
            self._numbers.dtype.kind in "iu" or bool(integers_among(self._numbers)[1].all())
        )
        consecutive = (
            labels.dtype.kind == "i" and len(labels) and labels.item(-1) - labels.item(0) < len(labels)
        )
        self._run = Progression(labels.item(0), len(labels)) if consecutive else None

    def label(self, position: int) -> Any:
        return None if position == len(self.labels) else label_at(self.labels, int(position))

    def values(self, positions: Array) -> Array:
        return self._numbers[positions]

    def locate(self, labels: Array) -> tuple[Array, Bools]:
        own = self.labels
        if self._run:
            return self._run.locate(labels)
        if len(own) and own.dtype.kind != "O" and labels.dtype.kind != "O":
            own, labels = comparable(own, labels)
            positions = np.minimum(np.searchsorted(own, labels), len(own) - 1)
            found = own[positions] == labels
        elif 8 * len(labels) < len(own) or len(own) < DICT_IS_FASTER:
            positions = np.fromiter(map(self._positions.get, labels.tolist(), repeat(-1)), int, len(labels))
            found = positions >= 0
        else:
            positions = first_equal(np.concatenate([own, labels], dtype=object))[len(own) :]
            found = positions < len(own)
        return positions[found], found

    def holds_all(self, labels: Array) -> Array | None:
        return self._run.holds_all(labels) if self._run else None

    def take(self, keep: Bools) -> "Listed":
        """The marked cells."""
        named = keep[: len(self.labels)]
        numbers = None if self._numbers is self.labels else self._numbers[named]
        return type(self)(self.labels[named], self.missing and bool(keep[-1]), numbers)

    @cached_property
    def _positions(self) -> dict[Any, int]:
        """Kept for the next sample."""
        return dict(zip(self.labels.tolist(), range(len(self.labels)), strict=True))


class Ranked(Listed):
    """Labels that are not numbers but have an order, such as times.

    Their numbers are their ranks plus a half, which spares them the checks of digits.
    """


class Levels(Ranked):
    """The labels of an ordered categorical, from the lowest up."""


class Spans(Outcomes):
    """Ascending spans of consecutive integers, each either one cell an outcome or merged into one block."""

    step = 1

    def __init__(self, lows: Array, highs: Array, merged: Bools, ends: tuple[Any, Any] | None = None) -> None:
        """`ends` are the outermost outcomes, if blocks reach further than integers can say."""
        both = overflow_safe(np.concatenate(comparable(lows, highs)))
        self._lows, self._highs, self._merged = both[: len(lows)], both[len(lows) :], merged
        self._ends = ends or (int(lows[0]), int(highs[-1]))
        self.cells = np.where(merged, 1, self._highs - self._lows + 1)
        self._starts = np.cumsum(self.cells) - self.cells
        self.size = int(self._starts[-1] + self.cells[-1])
        self.starts = self._starts.astype(integer_type(0, self.size - 1))

    def label(self, position: int) -> int:
        return int(self.values(narrow([position]))[0])

    def values(self, positions: Array) -> Array:
        positions = narrow(positions).astype(self._starts.dtype)
        span = np.searchsorted(self._starts, positions, side="right") - 1
        values = self._lows[span] + (positions - self._starts[span])
        return values.astype(integer_type(int(self._lows[0]), int(self._highs[-1])))

    def span(self, first: int, last: int) -> tuple[Any, Any]:
        index = int(np.searchsorted(self._starts, int(last), side="right")) - 1
        high = int(self._highs[index]) if self._merged[index] else self.label(last)
        low = self._ends[0] if first == 0 else self.label(first)
        return low, self._ends[1] if last == self.size - 1 else high

    def locate(self, labels: Array) -> tuple[Array, Bools]:
        values, found = integers_among(labels)
        values = overflow_safe(values)
        low, high = int(self._lows[0]), int(self._highs[-1])
        inside = np.ones(len(values), dtype=bool)
        if self._ends[0] != -math.inf:
            inside &= values >= self._ends[0]
        if self._ends[1] != math.inf:
            inside &= values <= self._ends[1]
        values = np.clip(values.astype(np.result_type(values, self._lows)), low, high).astype(
            self._lows.dtype
        )
        span = np.searchsorted(self._lows, values, side="right") - 1
        inside &= values <= self._highs[span]
        found[found] = inside
        positions = self._starts[span] + np.where(self._merged[span], 0, values - self._lows[span])
        return positions[inside].astype(self.starts.dtype), found
