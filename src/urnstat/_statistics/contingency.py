"""The classical statistics of two samples. A cell is an outcome's count in the first sample."""

import math
from dataclasses import dataclass

import numpy as np

from urnstat._arrays import Floats, Ints
from urnstat._statistics.classical import improbability
from urnstat._statistics.statistic import Statistic
from urnstat._tails import Cells
from urnstat._tails.masses import deviance


@dataclass(frozen=True)
class Margins:
    """The margins of a table with two rows."""

    cells: Cells
    pooled: Ints
    first: int
    second: int

    def imbalance(self, rows: Ints, counts: Ints) -> Floats:
        """The pooled total times ``X - E``. Swapping the samples changes its sign and nothing else."""
        return counts * float(self.second) - (self.pooled[rows] - counts) * float(self.first)


def tv(margins: Margins) -> Statistic:
    """Total variation between the two empirical distributions."""
    a, b = margins.first, margins.second
    unit = math.gcd(a + b, a * int(np.gcd.reduce(margins.pooled)))

    def score(rows: Ints, x: Ints) -> Floats:
        return np.maximum(margins.imbalance(rows, x), 0) / unit

    return Statistic("tv", margins.cells, score, 0, unit / (a * b))


def pearson(margins: Margins) -> Statistic:
    """Pearson's chi-squared statistic, without a continuity correction."""
    a, b = margins.first, margins.second
    divisors = margins.pooled * float(a * b)

    def score(rows: Ints, x: Ints) -> Floats:
        return margins.imbalance(rows, x) ** 2 / divisors[rows]

    def mean() -> float:
        return float(margins.cells.copies.sum() - 1) * (a + b) / (a + b - 1)

    return Statistic("pearson", margins.cells, score, closed_mean=mean)


def g(margins: Margins) -> Statistic:
    """Twice the log likelihood ratio."""
    a, b, pooled = margins.first, margins.second, margins.pooled

    def score(rows: Ints, x: Ints) -> Floats:
        both = pooled[rows]
        return deviance(x, both * (a / (a + b))) + deviance(both - x, both * (b / (a + b)))

    return Statistic("g", margins.cells, score, 0, 2)


def probability(margins: Margins) -> Statistic:
    """The probability of the table given its margins, as in Fisher's exact test."""
    return improbability(margins.cells)
