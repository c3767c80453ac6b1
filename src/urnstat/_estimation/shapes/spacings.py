"""Evidence against a shape from the spacings of a sample, which needs no grid.

A window of neighbouring samples shows a fall if its first part is too short for the samples that it holds,
and a rise if its last part is. A flat density is the worst case. docs/proofs/estimates.md has the proof.
"""

import math
from bisect import bisect_left
from collections.abc import Callable
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import rel_entr

from urnstat._arrays import Floats, Ints
from urnstat._estimation.measurements import Measurements
from urnstat._estimation.sample import Sample
from urnstat._tails.simulation import seeded_generator
from urnstat._tails.single import log_binomial_tail

_DEEP_PARTS = ((2, 2), (3, 3), (1, 4), (4, 1), (1, 16), (16, 1))
"""The blocks in the two parts of a window, for blocks of every power of two."""
_STEP_GROWTH = 10
"""No step of a grid is more than this many times the next, as when values keep a fixed number of digits."""


class Excess(NamedTuple):
    """The samples from `low` to `high` are too many, next to those from `start` to `end`."""

    start: float
    low: float
    high: float
    end: float
    observed: int
    trials: int
    share: float
    score: float
    """It ranks the excesses of one family."""
    log_weight: float = 0.0

    def mirrored(self) -> "Excess":
        return self._replace(start=-self.end, low=-self.high, high=-self.low, end=-self.start)

    @property
    def log_pvalue(self) -> float:
        tail = log_binomial_tail(np.array([self.observed]), np.array([self.trials]), np.array([self.share]))
        return min(float(tail[0]) - self.log_weight, 0.0)


Clearest = Callable[[float], Excess]
"""The clearest fall before a limit, which may cut a window short. Rises are the falls of the negated line."""
NOTHING = Excess(0, 0, 0, 0, 1, 1, 1.0, -1e3)


class Cells(NamedTuple):
    """For each value, the widest and the narrowest cell that can have been rounded to it, as two rows."""

    sample: Measurements
    widest: Floats
    narrowest: Floats

    @classmethod
    def of(cls, sample: Measurements) -> "Cells":
        """Tied values were rounded to the nearest point of a grid, whose least step is their least gap."""
        values, (low, high) = sample.values, sample.bounds
        if not sample.tied and low < values[0] and values[-1] < high:  # only rounding gives a bound itself
            return cls(sample, np.array([values, values]), np.array([values, values]))
        half = float(np.diff(values).min()) / 2
        # Values that were rounded away from a bound leave half a step empty there.
        low = min(low + half, values[0] - half) if values[0] > low + 1.99 * half else low
        high = max(high - half, values[-1] + half) if values[-1] < high - 1.99 * half else high
        first, last = values[[0, -1]] + _STEP_GROWTH * (values[[0, -1]] - values[[1, -2]]) / 2
        edges = np.concatenate([[max(low, first)], (values[1:] + values[:-1]) / 2, [min(high, last)]])
        narrowest = np.array([values - half, values + half]).clip(low, high)
        inset = Measurements(values, sample.counts, (low, high))
        return cls(inset, np.array([edges[:-1], edges[1:]]), narrowest)

    @classmethod
    def of_outcomes(cls, sample: Sample) -> "Cells":
        """Each position, counted from the first that was seen, is a cell of width 1."""
        starts = (sample.positions - sample.start).astype(float)
        edges = np.array([starts, starts + 1])
        return cls(Measurements(starts + 0.5, sample.counts, (0.0, starts[-1] + 1)), edges, edges)

    def places(self, ranks: Ints) -> tuple[Floats, Floats]:
        """The least and greatest place of each rank, once each value's samples lie at random in its cell."""
        sample, index = self.sample, self.sample.index(ranks)
        # The c samples of a cell divide it into c + 1 spacings, in proportion to exponential draws.
        marks = np.array([sample.below[index], ranks.clip(1, sample.total), sample.below[index + 1] + 1])
        distinct, each = np.unique(marks + index, return_inverse=True)
        rng = seeded_generator([sample.values, sample.counts])
        start, own, end = np.cumsum(rng.gamma(np.diff(distinct, prepend=-1)))[each.reshape(marks.shape)]
        part = ((own - start) / np.maximum(end - start, 1e-300)).clip(1e-15, 1 - 1e-15)
        wide, narrow = self.widest[:, index], self.narrowest[:, index]
        least = narrow[1] + (1 - part) * (wide[0] - narrow[1])
        return sample.at_bounds(ranks, least), sample.at_bounds(
            ranks, narrow[0] + part * (wide[1] - narrow[0])
        )


def _scores(observed: Ints | int, trials: Ints | int, shares: Floats | float) -> Floats:
    """The log likelihood ratio of a binomial count that is above its mean. It rises as the share falls."""
    size = trials + 1
    shares = np.clip(shares, 1e-300, observed / size)
    return np.asarray(rel_entr(observed, size * shares) + rel_entr(size - observed, size * (1 - shares)))


def forbidden(shape: str, fall: Clearest, rise: Clearest, places: Floats) -> list[Excess]:
    """The clearest rise or fall that a shape forbids or, for one peak, both sides of the clearest valley."""
    if shape != "unimodal":
        return [fall(math.inf) if shape == "increasing" else rise(math.inf).mirrored()]
    # The peak is on one side of any place, so the fall before it or the rise after it is forbidden.
    known = np.unique(places[np.isfinite(places)])
    splits = np.interp(np.arange(8 * len(known) - 7) / 8, np.arange(len(known)), known)
    crossing = bisect_left(splits, True, key=lambda at: fall(at).score >= rise(-at).score)
    valleys = [[fall(at), rise(-at).mirrored()] for at in splits[max(crossing - 1, 0) : crossing + 1]]
    return max(valleys, key=lambda sides: min(side.score for side in sides))


@np.errstate(invalid="ignore", divide="ignore")
def _two_part_falls(ranks: Ints, least: Floats, most: Floats, log_weights: Floats) -> Clearest:
    """The rows of `ranks` are where windows start, where their two parts meet, and where they end."""
    observed, trials = np.abs(ranks[1] - ranks[0]), np.abs(ranks[2] - ranks[0]) - 1
    crowded = np.flatnonzero((most[1] - least[0]) / (least[2] - least[0]) < observed / (trials + 1))

    def clearest(limit: float) -> Excess:
        own = crowded[most[1, crowded] < np.minimum(least[2, crowded], limit)]
        if not len(own):
            return NOTHING
        start, middle, end = least[0, own], most[1, own], np.minimum(least[2, own], limit)
        shares = np.maximum((middle - start) / (end - start), 1e-300)
        scores = _scores(observed[own], trials[own], shares) + log_weights[own]
        best = scores.argmax()
        ends, counts = (
            (start[best], start[best], middle[best], end[best]),
            (observed[own[best]], trials[own[best]]),
        )
        return Excess(*ends, *counts, shares[best], scores[best], log_weights[own[best]])

    return clearest


def _deep_windows(sample: Measurements) -> tuple[Ints, Floats]:
    """The three ranks of windows of every scale, and log weights that total at most 1."""
    kinds = [
        (2**power, first, second)
        for power, (first, second) in product(range(sample.total.bit_length()), _DEEP_PARTS)
        if 2**power * (first + second) <= sample.total + 1
    ] or [(1, 1, 1)]
    starts = [sample.window_starts(block * (first + second), block) for block, first, second in kinds]
    numbers = np.array(list(map(len, starts)))
    offsets = [(0, block * first, block * (first + second)) for block, first, second in kinds]
    ranks = np.concatenate(starts) + np.repeat(offsets, numbers, axis=0).T
    return ranks, -np.log(len(kinds) * numbers).repeat(numbers)


def deep_excesses(cells: Cells, shape: str) -> list[Excess]:
    """The greatest of their p-values is valid, by weighted Bonferroni. Convexity is not examined."""
    ranks, log_weights = _deep_windows(cells.sample)
    log_weights -= math.log(2 if shape == "unimodal" else 1)
    distinct, each = np.unique(ranks, return_inverse=True)
    (least, most), each = cells.places(distinct), each.reshape(ranks.shape)
    fall = _two_part_falls(ranks, least[each], most[each], log_weights)
    rise = _two_part_falls(ranks[::-1], -most[each[::-1]], -least[each[::-1]], log_weights)
    return forbidden(shape, fall, rise, np.append(least, most))


@np.errstate(invalid="ignore")
def clearest_bulge(cells: Cells) -> Excess:
    """The middle half of a window holds at most half of its probability, if the density is convex."""
    sample = cells.sample
    ranks, log_weights = _deep_windows(sample)
    ranks = ranks[[0, 2]]
    least, most = (sample.at_bounds(ranks, edges[sample.index(ranks)]) for edges in cells.widest)
    low, high = 0.75 * most[0] + 0.25 * most[1], 0.25 * least[0] + 0.75 * least[1]
    before, within = np.searchsorted(cells.widest[0], low, "right"), np.searchsorted(cells.widest[1], high)
    observed, trials = np.maximum(sample.below[within] - sample.below[before], 0), ranks[1] - ranks[0] - 1
    scores = _scores(np.maximum(observed, 1), trials, 0.5) + log_weights
    best = scores.argmax()
    ends = least[0, best], low[best], high[best], most[1, best]
    return Excess(*ends, int(observed[best]), int(trials[best]), 0.5, scores[best], log_weights[best])
