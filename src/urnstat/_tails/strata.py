"""The tail of a sum of independent hypergeometric counts, one for each stratum.

Such a sum has the law of a sum of independent coin flips. docs/proofs/tables.md has the bounds.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from urnstat._arrays import Floats

_MOST_CONVOLVED = 300
"""Past this standard deviation, the closed forms are within about a quarter of the tail."""
_NEGLIGIBLE = 1e-34
"""More than the mass outside a stratum's window, and than that trimmed off each convolution."""
_GREATEST_MASS = 0.4689
"""No value of a sum of coin flips has more probability than this over the standard deviation."""
_BERRY_ESSEEN = 0.56
"""A tail of such a sum is within this, over the standard deviation, of the normal tail."""


@dataclass(frozen=True)
class Strata:
    """In each stratum, `draws` of `totals` items were taken, and held `counts` of the `marked` ones."""

    counts: Floats
    draws: Floats
    marked: Floats
    totals: Floats

    @cached_property
    def mean(self) -> float:
        return float(self._means.sum())

    @cached_property
    def _means(self) -> Floats:
        return self.draws * self.marked / np.maximum(self.totals, 1)

    @cached_property
    def _variances(self) -> Floats:
        totals = np.maximum(self.totals, 2)
        return self._means * (self.totals - self.marked) / totals * (self.totals - self.draws) / (totals - 1)

    @cached_property
    def score(self) -> float:
        """How many standard deviations the sum is from its mean."""
        variance = float(self._variances.sum())
        return float((self.counts - self._means).sum()) / math.sqrt(variance) if variance else 0.0

    def log_tail(self, *, convolve: bool = True) -> float:
        """The log of a bound on the tail on the sum's own side of its mean, ties included.

        Without `convolve` only the closed forms are used, which are far quicker and looser.
        """
        deviation, score = math.sqrt(self._variances.sum()), abs(self.score) * (1 - 1e-9)
        if score == 0:
            return 0.0
        rise = score / deviation
        bennett = -(deviation**2) * ((1 + rise) * math.log1p(rise) - rise) * (1 - 1e-7)
        # Under Bennett's tilt the variance falls by at most 1 + rise, and each term of the tail by that.
        tilted = math.log(_GREATEST_MASS / score) + 1.5 * math.log1p(rise)
        bound = min(bennett + min(tilted, 0), math.log(special.ndtr(-score) + _BERRY_ESSEEN / deviation))
        if convolve and deviation <= _MOST_CONVOLVED:
            bound = min(bound, math.log(self._convolved_tail()))
        return min(bound, 0.0)

    def _convolved_tail(self) -> float:
        """The tail from the law of the sum itself, plus all the mass that was trimmed on the way."""
        varied = np.flatnonzero(self._variances)
        masses, start = np.ones(1), 0.0
        for stratum in varied.tolist():
            least, own = self._masses(stratum)
            masses = np.convolve(masses, own)
            kept = np.flatnonzero(masses > _NEGLIGIBLE / len(masses))
            masses, start = masses[kept[0] : kept[-1] + 1], start + least + kept[0]
        gaps = start + np.arange(len(masses)) - self.counts[varied].sum()
        return float(masses[gaps * self.score >= 0].sum()) * (1 + 1e-8) + 2 * _NEGLIGIBLE * len(varied)

    def _masses(self, stratum: int) -> tuple[float, Floats]:
        """The first count of a window, and its masses, scaled up to fill it. Bernstein bounds the rest."""
        draws, marked, total = self.draws[stratum], self.marked[stratum], self.totals[stratum]
        mean, reach = self._means[stratum], 13 * math.sqrt(self._variances[stratum]) + 55
        least = max(draws + marked - total, 0, math.floor(mean - reach))
        k = np.arange(least, min(draws, marked, math.ceil(mean + reach)), dtype=float)
        steps = np.log((draws - k) * (marked - k) / ((k + 1) * (total - draws - marked + k + 1)))
        logs = np.append(0, np.cumsum(steps))
        masses = np.exp(logs - logs.max())
        return least, masses / masses.sum()
