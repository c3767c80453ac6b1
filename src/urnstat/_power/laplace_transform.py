"""Two-sided bounds on ψ(ℓ) = log E exp(-θ f(X)) for a Poisson count X of mean ℓ, at a few rates of each row.

A score is listed on a window of counts and replaced by its tangents outside, which can only lower it. Wide
windows are listed at a stride, so the work does not grow with the means. docs/proofs/miss-bound.md derives
the error terms.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import digamma

from urnstat._arrays import Floats, Ints
from urnstat._statistics.log_sums import log_sum
from urnstat._tails.cells import Score
from urnstat._tails.masses import log_poisson

_STEPS = np.linspace(-1, 0.85, 24)
_OFFSETS = np.exp(0.8 * _STEPS + 1.2 * _STEPS**3)
_ROUNDING = 2e-14
_BATCH = 4000


class Detail(NamedTuple):
    """How finely ψ is worked out. Any choice gives a true bound."""

    offsets: Floats
    """Where the rates lie on either side of a row's mean, in widths: closest together near 1."""
    strides_per_width: float
    sampled_rows: int
    """The search for multipliers looks at about this many rows of the score."""


FINE, COARSE = Detail(_OFFSETS, 8, 120), Detail(_OFFSETS[1:-2:2], 3, 40)


@dataclass(frozen=True)
class Windows:
    """Some rows of a score, each listed at the same number of counts. The last axis runs over the counts."""

    rows: Ints
    means: Floats
    rates: Floats
    strides: Floats
    counts: Ints
    log_masses: Floats
    """Of the counts, at the row's mean."""
    scores: Floats
    slopes: Floats
    """From each count to the next whole number."""

    def null_means(self, values: Floats) -> Floats:
        """About what `values`, given at each count, average at the row's mean."""
        weights = np.exp(self.log_masses)
        return (weights * values).sum(axis=1) / weights.sum(axis=1)

    def expansion(self, theta: float, gauge: float) -> Floats:
        """About ψ, its derivative in θ and half its second derivative, for the score less `gauge` a count."""
        scores = np.minimum(self.gauged(gauge), 1e100)
        psi, weights = log_sum(self._terms(theta, gauge))
        powers = weights @ np.stack([np.ones_like(scores), scores, scores**2], axis=2)
        mean, square = powers[..., 1] / powers[..., 0], powers[..., 2] / powers[..., 0]
        return np.stack([psi + np.log(self.strides), -mean, np.maximum(square - mean**2, 0) / 2])

    def bounds(self, theta: float, gauge: float) -> tuple[Floats, Floats]:
        """A lower and an upper bound on ψ at every rate, for the score less `gauge` a count."""
        terms = self._terms(theta, gauge)
        log_rho = -theta * (self.slopes - gauge)
        if self.strides[0, 0] == 1:
            low = high = log_sum(terms.copy())[0]
        else:
            least, most = self._blocks(theta, log_rho)
            low, high = log_sum(terms + least)[0], log_sum(terms + most)[0]
        high = np.logaddexp(high, self._outside(terms, log_rho))
        sizes = np.minimum(self.rates, np.sqrt(self.rates)) + np.abs(self.rates - self.means)
        margin = _ROUNDING * (sizes + np.abs(low))
        return low - margin, high + margin

    def gauged(self, gauge: float) -> Floats:
        """The scores less `gauge` for each count above the floor of the row's mean."""
        return self.scores - gauge * (self.counts - np.floor(self.means))

    def _terms(self, theta: float, gauge: float) -> Floats:
        """Logs of the terms of the expectation, by row, rate and count."""
        centre, moves = np.floor(self.means), self.rates - self.means
        logs = np.log1p(moves / self.means)
        terms: Floats = logs[..., None] * (self.counts - centre)[:, None]
        terms += (centre * logs - moves)[..., None]
        terms += (self.log_masses - theta * self.gauged(gauge))[:, None]
        return terms

    def _blocks(self, theta: float, log_rho: Floats) -> tuple[Floats, Floats]:
        """Bounds on the log of the sum of a block of terms, over the listed term in its middle."""
        x, stride = self.counts.astype(float), self.strides
        half, second, fourth = (stride - 1) / 2, (stride**2 - 1) / 12, stride**4 / 80
        cubic = half**2 * (half + 3) / (6 * (x - half) ** 2)
        rises = np.diff(self.scores)
        gaps = np.maximum(
            np.pad(rises - stride * self.slopes[:, :-1], ((0, 0), (0, 1))),
            np.pad(stride * self.slopes[:, 1:] - rises, ((0, 0), (1, 0))),
        )
        bend = np.log(stride) - second / (2 * x)
        tilts = np.log(self.rates)[..., None] + (log_rho - digamma(x + 1))[:, None]
        squares = np.minimum(tilts, 1e50, out=tilts).clip(-1e50) ** 2
        gain = squares * (second / 2)[..., None]
        least = np.maximum(gain - squares**2 * (fourth / 12)[..., None], 0)
        least += (bend - cubic - theta * np.maximum(gaps, 0) / 2)[:, None]
        most = gain + (bend + cubic + fourth / (8 * x**2))[:, None]
        return least, np.minimum(most, np.sqrt(squares) * half[..., None] + np.log(stride)[..., None])

    def _outside(self, terms: Floats, log_rho: Floats) -> Floats:
        """Bounds the log of the sum of the terms beyond both ends of the window."""
        beyond = (self.strides + 1) / 2
        sides = []
        for end, sign in ((0, -1), (-1, 1)):
            count, log_rate = self.counts[:, [end]], np.log(self.rates) + log_rho[:, [end]]
            log_ratio = sign * (log_rate - np.log(count + 0.5))
            with np.errstate(all="ignore"):  # not a number where the terms still grow
                geometric = log_ratio * beyond - np.log(-np.expm1(log_ratio))
                whole = -log_poisson(count, np.exp(log_rate))
            side = terms[..., end] + np.fmin(geometric, whole)
            sides.append(np.where((count == 0) & (sign < 0), -np.inf, side))
        return np.logaddexp(*sides)


def list_windows(
    score: Score,
    rows: Ints,
    means: Floats,
    up: Floats,
    down: Floats,
    total: int,
    cell_count: float,
    detail: Detail,
) -> Iterator[Windows]:
    """Lists `rows` in batches, for rates some multiples of `up` above and `down` below their `means`."""
    room = np.maximum(total - means, 1e-6 * total)
    up, down = np.minimum(up, room), np.minimum(down, means)
    depth, offsets = 10 + math.log(cell_count), detail.offsets
    lowest, highest = means - (offsets[-1] + 1) * down, means + (offsets[-1] + 1) * up
    high = highest + np.sqrt(2 * depth * highest) + depth / 3
    longest = np.minimum(np.sqrt(means) / 5, down / detail.strides_per_width)
    strides = 2 * np.floor(np.maximum(longest, 1) / 2 - 0.5) + 1
    low = np.floor(np.maximum(lowest - np.sqrt(2 * depth * means), np.where(strides > 1, strides, 0)))
    lengths = np.ceil(1.25 ** np.ceil(np.log((high - low) / strides + 1) / math.log(1.25))).astype(np.int64)
    # Rows are listed together if their windows are of one length, and all strided or all not.
    kinds = 2 * lengths + (strides > 1)
    for kind in np.unique(kinds):
        alike, length = np.flatnonzero(kinds == kind), kind // 2
        for batch in np.array_split(alike[:, None], min(len(alike), 1 + len(alike) * length // _BATCH)):
            mean = means[batch]
            below = mean * np.exp(-offsets[::-1] * (down[batch] / mean))
            above = mean - room[batch] * np.expm1(-offsets * (up[batch] / room[batch]))
            counts = (low[batch] + strides[batch] * np.arange(length)).astype(np.int64)
            owners = np.repeat(rows[batch], length)
            scores = score(owners, counts.ravel()).reshape(counts.shape)
            slopes = score(owners, counts.ravel() + 1).reshape(counts.shape) - scores
            rates, log_masses = np.hstack([below, mean, above]), log_poisson(counts, mean)
            yield Windows(rows[batch[:, 0]], mean, rates, strides[batch], counts, log_masses, scores, slopes)
