"""One tail, the care asked for it, and the limits on how much is listed for it."""

import math
from dataclasses import dataclass

import numpy as np

from urnstat._arrays import Ints
from urnstat._tails.cells import Cells, Score
from urnstat._tails.masses import windows
from urnstat._tails.score_table import ScoreTable, tabulate

PATIENCE = 1e10
"""By default, a few cells are enumerated if at most about so many outcomes fall short of the threshold."""
LATTICE_WIDTH, REAL_WIDTH = 0.008, 0.05
"""The relative widths to aim at. Ties make a real score's bracket slower to close."""
FIRST_DEPTH = 40.0
"""Counts less likely than exp(-depth) are left unlisted, and charged to the top of the bracket."""
UNDERFLOW_DEPTH = 800.0
"""Past this depth a tail shows only in its log, and gets less work."""
UNREMARKABLE = -2.0
"""No decision hangs on a part of the default test whose log tail is above this, so its top may be rough."""
MOST_ENTRIES = 6e6
"""The most counts to list, over all classes."""
_WIDEST = 6e5
"""No budget pays for inverting a cell with more counts than this. Two cells need no inversion."""


@dataclass(frozen=True)
class Aim:
    """The options of `upper_tail`."""

    width: float | None
    patience: float
    enough: float = math.inf
    observed: tuple[Ints, Ints] | None = None
    top_only: bool = False

    def target_width(self, *, whole: bool) -> float:
        """The relative width to aim at, for whole-number scores or for real ones."""
        return self.width or (LATTICE_WIDTH if whole else REAL_WIDTH)


@dataclass(frozen=True)
class Listing:
    """A table, or None if it would be too long, and the log probability of the counts that it leaves out."""

    table: ScoreTable | None
    log_unlisted: float


@dataclass(frozen=True)
class Question:
    """The chance that the sum of scores is at least the threshold if `upper`, or else at most that."""

    cells: Cells
    score: Score
    threshold: float
    upper: bool
    strict: bool = False
    """Whether a lower tail leaves out ties."""

    def listing(self, depth: float, most: float = MOST_ENTRIES) -> Listing:
        """Lists the upper tail, or the complement of the lower one."""
        low, high, log_unlisted = windows(self.cells, depth)
        if np.sum(high - low + 1.0) > most or (np.max(high - low) > _WIDEST and self.cells.copies.sum() > 2):
            return Listing(None, log_unlisted)
        strict = not self.upper and not self.strict
        table = tabulate(self.cells, self.score, self.threshold, low, high, strict=strict)
        return Listing(table, log_unlisted)
