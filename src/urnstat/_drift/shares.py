"""The share of a column's rows that repeat another, or that hold one placeholder, in each of two tables.

Both are self-bounding functions of the rows, so they lie near their means whatever the distribution. The
means of two tables are no further apart than the total variation distance, however the values are renamed.
docs/proofs/tables.md has the bounds.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from urnstat._sources.queries import Repeats

_DEEPEST = 1e7
"""No log p-value is sought below minus this."""


@dataclass(frozen=True)
class Share:
    """One share of the rows, in two tables."""

    sizes: tuple[int, int]
    counts: tuple[float, float]
    spread: int
    """The counts are (spread, 0)-self-bounding."""
    rivals: int = 1
    """How many such shares the bounds cover together."""
    slack: float = 0.0
    """What to take from a proven gap, and add to its upper end."""
    whole_counts: tuple[float, float] | None = None
    """Other counts of the same thing. A gap is then only what both pairs show, in one direction."""

    @property
    def _pairs(self) -> list[tuple[float, float]]:
        return [self.counts] if self.whole_counts is None else [self.counts, self.whole_counts]

    @property
    def gap(self) -> float:
        rises = [second / self.sizes[1] - first / self.sizes[0] for first, second in self._pairs]
        return max(min(rises), -max(rises), 0.0)

    def ends(self, log_error: float) -> tuple[float, float]:
        """Bounds on the gap between the means. Each count's two one-sided bounds share the error."""
        depth = math.log(4 * len(self._pairs) * self.rivals) - log_error
        least_rises, most_rises = [], []
        for first, second in self._pairs:
            low, high = _mean_ends(first, self.sizes[0], self.spread, depth)
            other_low, other_high = _mean_ends(second, self.sizes[1], self.spread, depth)
            least_rises.append(other_low - high - self.slack)
            most_rises.append(other_high - low + self.slack)
        return max(min(least_rises), -max(most_rises), 0.0), max(min(most_rises), -max(least_rises), 0.0)

    def log_pvalue(self) -> float:
        """The least chance of error at which the gap is proven to be above 0."""
        if not self.ends(0.0)[0]:
            return 0.0
        proven, unproven = 0.0, -_DEEPEST
        while proven - unproven > 1e-3:
            middle = (proven + unproven) / 2
            if self.ends(middle)[0]:
                proven = middle
            else:
                unproven = middle
        return proven


def _mean_ends(count: float, size: int, spread: int, depth: float) -> tuple[float, float]:
    """Bounds on the mean of count / size, each of which errs with chance at most exp(-depth)."""
    reach, bend = spread * depth, (3 * spread - 1) / 6 * depth
    most = count + reach + math.sqrt(reach**2 + 2 * reach * count)
    least = count - (bend - reach + math.sqrt((bend - reach) ** 2 + 2 * reach * count))
    mcdiarmid = math.sqrt(size * depth / 2)
    return max(least, count - mcdiarmid, 0) / size, min(most, count + mcdiarmid, size) / size


def placeholder_rows(counts: tuple[int, int], sizes: tuple[int, int]) -> Share:
    """Its bounds hold for all values together, so the data may pick the value."""
    return Share(sizes, counts, spread=1, rivals=2 * max(sizes) + 1, slack=1 / min(sizes))


def repeated_rows(repeats: tuple[Repeats, Repeats], sizes: tuple[int, int]) -> Share:
    """The rows that repeat an earlier one, if the longer table were thinned to the length of the shorter.

    Thinning would part the lines of one order, so a gap also counts only as far as the whole tables show it.
    """
    first, second = (_thinned(own, size, min(sizes)) for own, size in zip(repeats, sizes, strict=True))
    one, other = (own.rows - own.distinct for own in repeats)
    return Share(
        sizes, (first, second), spread=2, whole_counts=None if sizes[0] == sizes[1] else (one, other)
    )


def _thinned(repeats: Repeats, size: int, kept: int) -> float:
    """The mean number of repeats among `kept` of the rows, scaled up to all of them."""
    if kept == size:
        return float(repeats.rows - repeats.distinct)
    times, values = repeats.times[repeats.times > 1], repeats.values[repeats.times > 1]
    # A value that fills t rows is missed with chance C(size - kept, t) / C(size, t).
    missable = np.minimum(times, size - kept)
    log_missed = special.betaln(size - missable + 1, missable) - special.betaln(
        size - kept - missable + 1, missable
    )
    missed = np.where(times > size - kept, 0.0, np.exp(log_missed))
    return max(float(values @ (times * kept / size - 1 + missed)), 0.0) * size / kept
