"""Bounds on the miss that are tighter than Chernoff's when up to a few dozen outcomes matter.

An alternative gives some set of outcomes epsilon more than the reference does. The test passes only if that
set's count is small, and its count is binomial.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr, ndtri_exp

from urnstat._arrays import Bools, Floats, Ints
from urnstat._statistics.statistic import Statistic
from urnstat._tails.single import log_binomial_tail

_MOST_SETS = 1024
"""Listing more takes longer than Chernoff's bound."""
MOST_CLASSES, _MOST_THAT_MATTER = 256, 48
"""Past these, one limit for all sets is slow to find, and weaker than Chernoff's bound."""
_SLOPES, _COARSE_SLOPES = 200, 40
"""How many tangents of each score are tried: for listed sets, and for the one limit of all sets."""


@dataclass(frozen=True)
class Sets:
    """Every set of outcomes, with its probability and a count that no passing sample exceeds."""

    total: int
    probabilities: Floats
    limits: Ints

    def log_miss(self, epsilon: float) -> float:
        """The log of a bound on the miss of every distribution at least `epsilon` away."""
        raised = self.probabilities + epsilon
        possible = (raised <= 1 + 1e-12) & (self.limits >= 0)
        raised = np.minimum(raised[possible], 1) * (1 - 1e-15)
        return float(
            log_binomial_tail(self.limits[possible], self.total, raised, upper=False).max(initial=-np.inf)
        )

    def distance(self, log_miss: float) -> float:
        """An epsilon whose bound is at most `log_miss`, or 1."""
        low, high = 0.0, 1.0
        while high - low > 1e-3 * high + 1e-15:
            middle = (low + high) / 2
            low, high = (low, middle) if self.log_miss(middle) <= log_miss else (middle, high)
        return high


@dataclass(frozen=True)
class AnySet:
    """No passing sample gives any set of outcomes more than `surplus` over its expected count."""

    total: int
    surplus: float

    def log_miss(self, epsilon: float) -> float:
        """The log of a bound on the miss of every distribution at least `epsilon` away."""
        short = epsilon * self.total * (1 - 1e-14) - self.surplus - 1
        return float(log_ndtr(-2 * short / math.sqrt(self.total))) if short > 0 else 0.0

    def distance(self, log_miss: float) -> float:
        """An epsilon whose bound is at most `log_miss`."""
        short = max(-float(ndtri_exp(log_miss)), 1e-3) * math.sqrt(self.total) / 2
        return (short + max(self.surplus, 0) + 1) / self.total * (1 + 1e-12)


def any_set(statistic: Statistic, threshold: float) -> AnySet | None:
    """One limit for all sets, unless so many outcomes matter that it would be of no use."""
    cells, m = statistic.cells, statistic.cells.total
    if len(cells.copies) > MOST_CLASSES or (cells.copies @ np.sqrt(cells.means)) ** 2 > _MOST_THAT_MATTER * m:
        return None
    slopes, counts, scores = _tangents(statistic, _COARSE_SLOPES)
    at_means = scores + slopes * (cells.means[:, None] - counts)
    rounding = 1e-14 * (cells.copies @ (np.abs(scores) + np.abs(slopes) * (cells.means[:, None] + counts)))
    gentle, steep = np.triu_indices(len(slopes), 1)
    least = cells.copies @ np.minimum(at_means[:, gentle], at_means[:, steep])
    room = threshold + 1e-9 * abs(threshold) - least + rounding[gentle] + rounding[steep]
    return AnySet(m, float((room / (slopes[steep] - slopes[gentle])).min(initial=m)))


def list_sets(statistic: Statistic, threshold: float) -> Sets | None:
    """The sets for a test that passes when the sum is at most `threshold`, unless there are too many."""
    cells = statistic.cells
    if len(cells.copies) > math.log2(_MOST_SETS) or math.prod((cells.copies + 1).tolist()) > _MOST_SETS:
        return None
    m = cells.total
    members = (
        np.indices([int(many) + 1 for many in cells.copies]).reshape(len(cells.copies), -1).T.astype(float)
    )
    slopes, counts, scores = _tangents(statistic, _SLOPES)
    inside, outside = ((share @ counts, share @ scores) for share in (members, cells.copies - members))

    def rejected_from(count: Ints) -> Bools:
        """Whether every sample with this count or more on the set is rejected."""
        lines = [
            heights + slopes * (k[:, None] - totals)
            for (totals, heights), k in ((inside, count), (outside, m - count))
        ]
        # The sum of two tangents rises with the count when the first is the steeper.
        least = (lines[0] + np.maximum.accumulate(lines[1], axis=1)).max(axis=1)
        return least > threshold + 1e-9 * (abs(threshold) + np.abs(least))

    low = np.full(len(members), -1)
    high = np.where(members.any(axis=1), m, 0)
    while np.any(low < high):
        middle = np.maximum((low + high + 1) // 2, 0)
        rejected = rejected_from(middle)
        low, high = np.where(rejected, low, np.minimum(middle, high)), np.where(rejected, middle - 1, high)
    return Sets(m, members @ (cells.means / m), high)


def _tangents(statistic: Statistic, how_many: int) -> tuple[Floats, Floats, Floats]:
    """Rising slopes, and for each class the count and score where a line of that slope touches."""
    cells, score = statistic.cells, statistic.score
    m, rows = cells.total, cells.rows[:, None]

    def at(counts: Ints) -> Floats:
        return score(np.broadcast_to(rows, counts.shape).ravel(), counts.ravel()).reshape(counts.shape)

    spacing = np.sqrt(cells.means)[:, None] / 2 + 1
    offsets = np.sinh(np.linspace(-5.5, 5.5, 4 * how_many))
    near = np.clip(cells.means[:, None] + spacing * offsets, 0, m).astype(np.int64)
    slopes = np.unique(at(near + 1) - at(near))
    slopes = slopes[np.unique(np.linspace(0, len(slopes) - 1, how_many).astype(np.int64))]
    low, high = np.zeros((len(rows), len(slopes)), dtype=np.int64), np.full((len(rows), len(slopes)), m)
    while np.any(low < high):
        # Far from the mean, rounding swamps a single increment, so the slope is taken over a wide chord.
        step = (high - low) // 32 + 1
        left = (low + high - step + 1) // 2
        steep = at(left + step) - at(left) >= slopes * step
        low, high = np.where(steep, low, np.minimum(left + 1, high)), np.where(steep, left + step - 1, high)
    return slopes, low.astype(float), at(low)
