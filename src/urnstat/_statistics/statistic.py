"""A statistic as the engine sees it: a sum of cell scores, large when the null looks wrong."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from urnstat._arrays import Ints
from urnstat._statistics.coincidence import mean_probability
from urnstat._tails import Cells, Score, mean_score
from urnstat._tails.cells import Envelopes

_MANY_CELLS = 10_000
"""From so many cells on, it pays to score each pair of a row and a count only once."""


@dataclass(frozen=True)
class Statistic:
    """One statistic, set up for one null hypothesis and sample size.

    The value that users see is ``offset + scale * sum``, or the exponential of that if `logarithmic`. A
    negative scale marks a statistic that rejects when it is low, so the p-value is always the upper tail of
    the sum.
    """

    name: str
    cells: Cells
    """The null hypothesis. Its classes are those that the caller gave, in the same order."""
    score: Score
    offset: float = 0.0
    scale: float = 1.0
    closed_mean: Callable[[], float] | None = None
    """Computes the null mean of the value, where there is a better way than averaging the score."""
    convex: bool = True
    logarithmic: bool = False
    envelopes: Callable[[], Envelopes] | None = None
    """Makes scores on fewer rows that lie below and above this one, for when the classes are very many."""

    def sum(self, classes: Ints, counts: Ints) -> float:
        """The sum of all scores, where cells of `classes` hold `counts` and every other cell is empty."""
        rows = self.cells.rows
        every_row = np.arange(rows.max() + 1)
        seen_rows = rows[classes]
        empty = np.bincount(rows, self.cells.copies) - np.bincount(seen_rows, minlength=len(every_row))
        if_empty = float(empty @ self.score(every_row, np.zeros_like(every_row)))
        if len(counts) < _MANY_CELLS or len(every_row) * (width := int(counts.max()) + 1) > len(counts):
            return float(self.score(seen_rows, counts).sum()) + if_empty
        tally = np.bincount(seen_rows * width + counts)
        pairs = np.flatnonzero(tally)
        return float(tally[pairs] @ self.score(*np.divmod(pairs, width))) + if_empty

    def sum_of_profile(self, counts: Ints, cells: Ints) -> float:
        """The same for a single class, where so many `cells` hold each of the `counts`."""
        counts, held = np.append(0, counts), np.append(self.cells.copies.sum() - cells.sum(), cells)
        return float(held @ self.score(np.zeros_like(counts), counts))

    def value(self, score_sum: float) -> float:
        """A sum of scores in the statistic's own units."""
        linear = self.offset + self.scale * score_sum
        return math.exp(min(linear, 0.0)) if self.logarithmic else linear

    def sum_at(self, value: float) -> float:
        """The inverse of `value`, up to rounding."""
        if self.logarithmic:
            value = math.log(value) if value > 0 else -math.inf
        return (value - self.offset) / self.scale

    def null_mean(self) -> float:
        """What the value averages under the null."""
        if self.closed_mean is not None:
            return self.closed_mean()
        if self.logarithmic:
            return mean_probability(self.cells, self.score, self.offset)
        return self.value(mean_score(self.cells, self.score))
