"""Pearson's, G and the probability of a table, each as a sum of cell scores."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from urnstat._arrays import Floats, Ints
from urnstat._tails.masses import deviance, log_poisson

NAMES = ("pearson", "g", "probability")
_LISTED_FACTORIALS = special.gammaln(np.arange(2**14) + 1.0)


def log_factorials(counts: Ints) -> Floats:
    if counts.max(initial=0) < len(_LISTED_FACTORIALS):
        return _LISTED_FACTORIALS[counts]
    return special.gammaln(counts + 1.0)


@dataclass(frozen=True)
class TableStatistic:
    """One statistic of the tables that have these positive margins, which are in ascending order.

    Sums of scores are on the scale of a log likelihood, or half of chi-squared.
    """

    name: str
    rows: Ints
    columns: Ints

    @cached_property
    def total(self) -> int:
        return int(self.rows.sum())

    @property
    def freedom(self) -> int:
        return (len(self.rows) - 1) * (len(self.columns) - 1)

    def score(self, counts: Ints, rows: Ints | int, columns: Ints | int) -> Floats:
        """The scores of cells in rows and columns with these totals. An empty cell scores 0."""
        if self.name == "pearson":
            return np.square(counts, dtype=float) * (self.total / 2 / rows / columns)
        if self.name == "g":
            return np.log(np.maximum(counts, 1), dtype=float) * counts
        return log_factorials(counts)

    def centred_score(self, counts: Ints, expected: Floats) -> Floats:
        """Scores that are least near the expected counts. They add up to `offset` less than the others."""
        if self.name == "pearson":
            return (counts - expected) ** 2 / (2 * expected)
        return deviance(counts, expected) if self.name == "g" else -log_poisson(counts, expected)

    @cached_property
    def offset(self) -> float:
        """The sum of the scores less that of the centred scores, which the margins fix."""
        if self.name == "pearson":
            return self.total / 2
        margins = np.concatenate([self.rows, self.columns])
        logs = float(margins @ np.log(margins)) - self.total * float(np.log(self.total))
        return logs if self.name == "g" else logs - self.total

    @cached_property
    def log_constant(self) -> float:
        """A table's log probability is this, less the log factorials of its cells."""
        margins = log_factorials(np.concatenate([self.rows, self.columns])).sum()
        return float(margins - special.gammaln(self.total + 1.0))

    def rounding(self, threshold: float = 0.0) -> float:
        """More than the error in a log probability, or in a sum of scores near `threshold`."""
        size = max(abs(threshold), self.total * float(np.log(self.total)))
        return 1e-12 + 1e-15 * size * (4 + self.freedom**0.5)

    def value(self, score_sum: float) -> float:
        """A sum of scores in the statistic's own units."""
        if self.name == "probability":
            return float(np.exp(min(self.log_constant - score_sum, 0.0)))
        return max(2 * (score_sum - self.offset), 0.0)
