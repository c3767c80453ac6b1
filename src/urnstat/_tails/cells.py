"""Independent cells, their scores, and a fixed total.

Multinomial counts are independent Poisson counts, given their total. Draws without replacement are
independent binomial counts, given theirs. So one engine serves tests of one sample and of two.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from urnstat._arrays import Floats, Ints

Score = Callable[[Ints, Ints], Floats]
"""``score(rows, counts)``, elementwise on two flat arrays of one length.

A row names one function of a cell's count. For full precision, a cell that is usually empty scores 0 when
empty. Scores on a lattice are recognised, and their ties are then resolved exactly. A score must be convex
wherever a cell is well filled, and for every count if classes share its row.
"""


@dataclass(frozen=True)
class Cells:
    """Classes of identical cells, whose counts are independent but for their fixed total."""

    total: int
    copies: Floats
    """Cells in each class: whole numbers, held as floats so that 52! fits."""
    means: Floats
    """The expected count of one cell of each class."""
    rows: Ints
    """The score's row for each class. Classes may share a row only if that row is convex."""
    trials: Ints | None = None
    """The largest count of a binomial cell, or None for Poisson cells."""

    def __post_init__(self) -> None:
        if self.total >= 2**53:
            raise ValueError(f"{self.total:,} samples are past the limit of 2^53. Use fewer.")


class Envelopes(NamedTuple):
    """The same cells in far fewer rows, with convex scores that lie below and above their own."""

    cells: Cells
    below: Score
    above: Score


def multinomial(total: int, copies: ArrayLike, probabilities: ArrayLike, rows: Ints | None = None) -> Cells:
    """The counts of `total` draws, where `copies[i]` outcomes each have the positive `probabilities[i]`."""
    many, each = np.asarray(copies, dtype=float), np.asarray(probabilities, dtype=float)
    means = each * (total / np.sum(many * each))
    return Cells(total, many, means, np.arange(len(many)) if rows is None else rows)


def hypergeometric(total: int, copies: ArrayLike, trials: ArrayLike) -> Cells:
    """The counts of `total` draws without replacement, where `copies[i]` colours have `trials[i]` balls."""
    many, balls = np.asarray(copies, dtype=float), np.asarray(trials, dtype=np.int64)
    means = balls * (total / np.sum(many * balls))
    return Cells(total, many, means, np.arange(len(many)), balls)
