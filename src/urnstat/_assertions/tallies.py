"""Running totals of a sampler's batches: counts of outcomes, or PIT values of real numbers."""

from dataclasses import replace
from typing import Generic, Protocol, TypeVar

import numpy as np

from urnstat._arrays import Floats, Ints
from urnstat._data import Counts
from urnstat._data.float_types import precision_of
from urnstat._data.laws.continuous import Continuous
from urnstat._data.precision import Precision
from urnstat._data.quantile_cells import POINTS, THINNED, PitValues
from urnstat._labels.values import merge_numbers
from urnstat._sources import as_counts
from urnstat._sources.reals import ascending

Total = TypeVar("Total", covariant=True)
_Table = TypeVar("_Table", Counts, PitValues)

_MOST_FINE = 2**22
"""Past this many real numbers, their PIT values go into a histogram, so that memory grows no further."""
_WORTH_READING = 4096
"""Smaller batches wait for more, or for a look, as each call of SciPy's cdf has a fixed cost."""


class Tally(Protocol[Total]):
    """What is kept of a sampler's batches."""

    def add(self, drawn: object) -> int:
        """Takes in a batch, and gives its size."""

    def total(self) -> Total:
        """All the batches as one."""


class _MergingTally(Generic[_Table]):
    """Tables that are added up as they come, so that memory follows the outcomes seen."""

    def __init__(self) -> None:
        self._parts: list[_Table] = []

    def total(self) -> _Table:
        while len(self._parts) > 1:
            self._parts.append(self._parts.pop(-2) + self._parts.pop())
        return self._parts[0]

    def _push(self, part: _Table) -> None:
        # Merging only tables of like size keeps the work near linear when most outcomes are new.
        while self._parts and len(self._parts[-1]) <= 2 * len(part):
            part = self._parts.pop() + part
        self._parts.append(part)


class CountTally(_MergingTally[Counts]):
    def add(self, drawn: object) -> int:
        self._push(counts := as_counts(drawn, name="sampler's output"))
        return counts.total


class PitTally(_MergingTally[PitValues]):
    """Every batch is read at the precision that the first draws show."""

    def __init__(self, law: Continuous) -> None:
        super().__init__()
        self._law, self._drawn, self._read = law, 0, 0
        self._waiting: list[tuple[Floats, Ints, int]] = []
        self._precision: Precision | None = None
        self._histograms: Ints | None = None

    def add(self, drawn: object) -> int:
        values, counts, missing = ascending(drawn, "sampler's output")
        self._waiting.append((values, counts, missing))
        self._drawn += (size := int(counts.sum()) + missing)
        if self._drawn - self._read >= _WORTH_READING:
            self._read_waiting()
        return size

    def _read_waiting(self) -> None:
        batches, times, missing = zip(*self._waiting, strict=True)
        values, counts = merge_numbers(np.concatenate(batches), np.concatenate(times), in_runs=True)
        self._waiting, self._read = [], self._drawn
        self._precision = self._precision or precision_of(values, counts, self._law)
        pit_values = PitValues.of(values, counts, self._precision, sum(missing))
        if self._drawn <= _MOST_FINE or not self._parts:
            self._push(pit_values)
        else:
            self._absorb(pit_values)

    def total(self) -> PitValues:
        if self._waiting:
            self._read_waiting()
        pit_values = super().total()
        if self._histograms is None:
            return pit_values
        tables = []
        for histogram, fine in zip(self._histograms.copy(), _tables(pit_values), strict=True):
            np.add.at(histogram, fine._labels // THINNED, fine._counts)
            seen = np.flatnonzero(histogram)
            tables.append(Counts._of(seen * THINNED, histogram[seen]))
        bounds = (tables[1], tables[2]) if pit_values.bounds else None
        distinct = max(pit_values.distinct, len(tables[0]))
        return replace(pit_values, points=tables[0], bounds=bounds, distinct=distinct, least=THINNED)

    def _absorb(self, pit_values: PitValues) -> None:
        if self._histograms is None:
            self._histograms = np.zeros((len(_tables(pit_values)), POINTS // THINNED), dtype=np.int64)
        for histogram, fine in zip(self._histograms, _tables(pit_values), strict=True):
            np.add.at(histogram, fine._labels // THINNED, fine._counts)
        if pit_values.impossible.total:
            self._parts[0] = replace(
                self._parts[0], impossible=self._parts[0].impossible + pit_values.impossible
            )


def _tables(pit_values: PitValues) -> tuple[Counts, ...]:
    return pit_values.points, *(pit_values.bounds or ())
