"""Counts on cells of known mass: the one form in which the checks see one sample or two."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from urnstat._arrays import Floats, Ints
from urnstat._data import Aligned, Outcomes, Placement
from urnstat._groups.nulls import Draws, Null, Shuffles
from urnstat._groups.occupied import Occupied, number_up_to, sums_between
from urnstat._labels.duplicates import distinct

Label = TypeVar("Label")

MACHINE_CUTS = 2**62
"""Cuts on a line with fewer cells fit in 64 bits, with room to add two. Longer lines use Python integers."""
_MOST_LISTED, _CELLS_PER_OCCUPIED = 2**21, 32
"""Within these limits, listing every cell's count is quicker than searching for cuts among the occupied."""


@dataclass(frozen=True)
class Line:
    """Cells in a row, as runs of equal mass, and the counts of those that are occupied.

    A cut is a position from 0 to `size`: it parts the cells before it from the rest.
    """

    size: int
    starts: Ints
    copies: Floats
    masses: Floats
    """The mass of one cell of each run."""
    positions: Ints
    runs: Ints
    counts: Ints

    @classmethod
    def listed(cls, masses: Floats, counts: Ints) -> "Line":
        """A line with a mass and a count for every cell."""
        every = np.arange(len(masses))
        return cls(len(masses), every, np.ones(len(masses)), masses, every, every, counts)

    @property
    def is_listed(self) -> bool:
        return len(self.starts) == self.size

    @cached_property
    def sum_of_squares(self) -> float:
        """Of all cells' masses."""
        return float((self.copies * self.masses * self.masses).sum())

    @cached_property
    def _mass_before_run(self) -> Floats:
        before = np.zeros(len(self.masses) + 1)
        np.cumsum(self.masses if self.is_listed else self.copies * self.masses, out=before[1:])
        return before

    @cached_property
    def occupied(self) -> Occupied:
        return Occupied(self.counts)

    def cuts(self, positions: Any) -> Ints:
        """Positions in a type that can also hold `size`."""
        return np.asarray(positions, dtype=np.int64 if self.size < MACHINE_CUTS else object)

    def cuts_near(self, fractions: Floats) -> Ints:
        """The cuts that come nearest to having these ascending fractions of the mass before them."""
        before = self._mass_before_run
        targets = fractions * before[-1]
        runs = number_up_to(before[1:-1], targets) if len(self.starts) > 1 else np.zeros(1, dtype=np.int64)
        offsets = np.rint(np.minimum((targets - before[runs]) / self.masses[runs], self.copies[runs]))
        whole = offsets if self.size < MACHINE_CUTS else [int(offset) for offset in offsets.tolist()]
        return np.maximum.accumulate(np.minimum(self.cuts(self.starts[runs]) + self.cuts(whole), self.size))

    def even_groups(self, most: int) -> tuple[Floats, Floats]:
        """The masses and counts of up to `most` ranges of cells, whose masses are as even as can be."""
        return self.between(np.unique(self.cuts([0, *self.cuts_near(np.arange(1, most) / most), self.size])))

    def runs_at(self, positions: Ints) -> Ints:
        if self.is_listed:
            return positions
        return np.searchsorted(self.starts, positions.astype(self.starts.dtype), side="right") - 1

    def mass_before(self, cuts: Ints) -> Floats:
        """Good to an absolute 1e-12 or so, which is enough to search by. `between` is for testing."""
        runs = self.runs_at(np.minimum(cuts, self.size - 1))
        offsets = (cuts - self.cuts(self.starts[runs])).astype(float)
        return self._mass_before_run[runs] + offsets * self.masses[runs]

    def count_before(self, cuts: Ints) -> Ints:
        held, indices = self._indices(cuts)
        return held.before(indices)

    def _indices(self, cuts: Ints) -> tuple[Occupied, Ints]:
        """The cuts as indices into some counts: those of all cells, if the line is short and well filled."""
        if self.size <= min(_MOST_LISTED, _CELLS_PER_OCCUPIED * len(self.positions)):
            return self._all_counts, cuts
        if len(self.positions) == self.size:
            return self.occupied, cuts
        lasts = np.maximum(cuts - 1, 0).astype(self.positions.dtype)
        return self.occupied, np.where(cuts > 0, number_up_to(self.positions, lasts), 0)

    @cached_property
    def _all_counts(self) -> Occupied:
        if len(self.positions) == self.size:
            return self.occupied
        counts = np.zeros(self.size, dtype=np.int64)
        counts[self.positions] = self.counts
        return Occupied(counts)

    def between(self, cuts: Ints) -> tuple[Floats, Floats]:
        """The masses and counts between neighbours among ascending cuts. No mass comes from a subtraction."""
        held, indices = self._indices(cuts)
        counts = held.between(indices).astype(float)
        if len(self.starts) == 1:
            return np.diff(cuts).astype(float) * self.masses[0], counts
        pieces, firsts = self.masses, cuts
        if not self.is_listed:
            edges = distinct(self.cuts(self.starts), cuts, self.cuts([self.size]))
            pieces = np.diff(edges).astype(float) * self.masses[self.runs_at(edges[:-1])]
            firsts = np.searchsorted(edges, cuts)
        return sums_between(pieces, firsts).astype(float, copy=False), counts

    def cell(self, position: int) -> tuple[float, int]:
        """The mass and the count of one cell."""
        index = int(self.positions.searchsorted(self.positions.dtype.type(position)))
        seen = index < len(self.positions) and self.positions.item(index) == position
        count = self.counts.item(index) if seen else 0
        return self.masses[self.runs_at(self.cuts([position]))].item(), count

    def every_cell(self) -> tuple[Floats, Ints]:
        """The mass and the count of each cell, for a line that is short enough to list."""
        masses = self.masses if self.is_listed else np.repeat(self.masses, self.copies.astype(np.int64))
        return masses, self._all_counts.counts


@dataclass(frozen=True)
class Evidence:
    """The data, set against a null hypothesis."""

    null: Null
    line: Line
    label: Callable[[int], Any]
    """The outcome at a position."""
    outcomes: Outcomes | None
    """None if the outcomes are unnamed, so that positions mean nothing."""
    unnamed: NDArray[Any] | None = None
    """For unnamed outcomes, the labels of the occupied cells."""
    merged_mass: float = 0.0
    """The mass of cells that are blocks of several outcomes."""
    growing: bool = False
    """Whether two samples are tested at every look, so that outcomes which are not on the line may come."""
    for_findings: bool = False
    """Whether the groups are to be read by people, for whom missing values are no part of a range."""

    @property
    def labelled(self) -> int:
        """The number of cells, but for a last one that holds the missing values."""
        return self.line.size - bool(self.outcomes and self.outcomes.missing)

    def labels_of_type(self, kind: type[Label]) -> list[Label] | None:
        """The labels, if they are listed, have this type, and do not stand for numbers."""
        outcomes = self.outcomes
        if outcomes is None or outcomes.labels is None or outcomes.ordered:
            return None
        if type(outcomes.label(0)) is not kind:
            return None
        labels: list[Label] = outcomes.labels.tolist()
        return labels if set(map(type, labels)) == {kind} else None

    def expected(self, masses: Floats) -> Floats:
        return masses * (self.null.samples / self.null.whole)


def sums(kinds: Ints, amounts: Floats | Ints, length: int = 0) -> Floats:
    """The total amount of each kind."""
    return np.bincount(kinds, amounts, length).astype(float, copy=False)


def subsets(size: int) -> Ints:
    """A row of 0s and 1s for each set of `size` cells."""
    return np.arange(2**size)[:, None] >> np.arange(size) & 1


def from_placement(placed: Placement) -> Evidence:
    layout = placed.layout
    line = Line(
        layout.size,
        layout.starts,
        layout.copies,
        layout.probabilities,
        placed.positions,
        placed.runs,
        placed.counts,
    )
    outcomes = layout.outcomes if placed.named else None
    return Evidence(Draws(placed.total), line, placed.label, outcomes, placed.names, layout.merged_mass)


def from_pair(aligned: Aligned, first: Ints) -> Evidence:
    """Evidence in which `first`, the counts of either sample, is set against the pooled counts."""
    pooled = aligned.first + aligned.second
    null = Shuffles(int(first.sum()), int(pooled.sum()))
    return Evidence(null, Line.listed(pooled.astype(float), first), aligned.outcomes.label, aligned.outcomes)
