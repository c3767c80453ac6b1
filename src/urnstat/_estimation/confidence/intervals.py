"""Bounds on the mean probability of intervals of many widths, which all hold together.

The intervals are fixed before the data are seen, and each may err in proportion to its own probability, so
the empty part of a support costs nothing. The proof is in docs/proofs/estimates.md.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import gammaln, ndtri

from urnstat._arrays import Floats, Ints
from urnstat._estimation.sample import Sample, width_ladder
from urnstat._intervals.inequalities import least_probability, most_probability
from urnstat._intervals.proportional import raised_lower_bounds
from urnstat._labels.integers import Array

_OVERLAP = 8
"""An interval starts at every eighth of its width, so one starts close to any outcome."""
_SINGLE_SHARE = 0.15
"""The least part of the error that goes to single outcomes, which alone can bound a peak."""


def thinned(ladder: list[int]) -> list[int]:
    """The first widths of a ladder, and a few dozen of the rest: enough for the empty ends of a support."""
    return ladder[:16] + ladder[16 :: len(ladder) // 32 + 1]


@dataclass(frozen=True, eq=False)
class Intervals:
    """The family of intervals, with the chance `error` that any of its bounds is wrong."""

    sample: Sample
    error: float
    ladder: int
    """How many widths the family has."""
    widths: Array
    """Those that are worked out, from 1 up. To leave some out can only widen a bound."""
    origin: int = 0
    """An interval of each width starts here."""

    @classmethod
    def of(cls, sample: Sample, error: float, *, singles_only: bool = False) -> "Intervals":
        """All the intervals of a support, or its single outcomes alone."""
        ladder = [1] if singles_only else width_ladder(sample.size)
        likely = [width for width in ladder if sample.least_gap <= width <= 4 * (sample.end - sample.start)]
        widths = sorted({*likely, *thinned(ladder)})
        return cls(sample, error, len(ladder), np.array(widths, dtype=sample.positions.dtype))

    def mirrored(self) -> "Intervals":
        """The same intervals, with the support read from its other end."""
        return replace(self, sample=self.sample.mirrored(), origin=self.sample.size - self.origin)

    def singles(self, positions: Array) -> tuple[Floats, Floats]:
        """Bounds on the probability of each position, from its own count alone."""
        counts, each = np.unique(
            self.sample.below(positions + 1) - self.sample.below(positions), return_inverse=True
        )
        return self._least(counts, self._error_rates[0])[each], self._most(counts, self._error_rates[0])[each]

    def reached_after(self, positions: Array) -> Floats:
        """For each position, a probability that some outcome at or after it reaches."""
        starts = positions[:, None] + (self.origin - positions[:, None]) % self._steps
        counts, widths = self._contents(starts, starts + self.widths)
        guesses = np.maximum(np.sqrt(counts) - self._scores(counts) / 2, 0) ** 2 / widths
        best = np.arange(len(positions)), guesses.argmax(axis=1)
        return self._least(counts[best], self._error_rates[best[1]]) / widths[best]

    def last_before(self, positions: Array, *, centred: bool = False) -> tuple[Array, Array]:
        """Starts and stops: of each width, the last interval that ends, or else is centred, by a position."""
        limits = positions[:, None] + 1
        if centred:
            later = limits + (self.widths - 1) // 2
            # An interval that the start of the support cuts short has a later middle.
            limits = np.where(later - self._steps + 1 >= self.widths, later, limits)
        stops = limits - (limits - self.origin) % self._steps
        return np.maximum(stops - self.widths, 0), stops

    def least_mean(self, starts: Array, stops: Array, ceilings: Floats | float = np.inf) -> Floats:
        """For each row of intervals, about the least upper bound on a mean probability.

        Only a bound that is under its interval's ceiling counts. A row with none gets inf.
        """
        counts, widths = self._contents(starts, stops)
        guesses = (np.sqrt(counts + 1) + self._scores(counts) / 2) ** 2 / widths / self.sample.total
        ceilings = np.where(stops > 0, ceilings, 0)
        best = np.arange(len(starts)), np.where(guesses < ceilings, guesses, np.inf).argmin(axis=1)
        bounds = self._most(counts[best], self._error_rates[best[1]]) / widths[best]
        return np.where(bounds < ceilings[best], bounds, np.inf)

    def _contents(self, starts: Array, stops: Array) -> tuple[Ints, Floats]:
        """The count and the width of intervals, within the support. An empty one is given a width of 1."""
        starts, stops = np.minimum(starts, self.sample.size), np.clip(stops, 0, self.sample.size)
        counts = self.sample.below(stops.T).T - self.sample.below(starts.T).T
        return counts, np.maximum(stops - starts, 1).astype(float)

    @cached_property
    def _steps(self) -> Array:
        return np.maximum(self.widths // _OVERLAP, 1)

    @cached_property
    def _error_rates(self) -> Floats:
        """For each width, the chance that one end of an interval errs, over the interval's probability."""
        single = max(_SINGLE_SHARE, 1 / self.ladder)
        shares = np.full(len(self.widths), (1 - single) / max(self.ladder - 1, 1))
        shares[0] = single
        return self.error / 2 * shares / (self.widths // self._steps).astype(float)

    def _scores(self, counts: Ints) -> Floats:
        """Roughly how many standard deviations a bound lies from its count. This only steers a choice."""
        return -ndtri(self._error_rates * np.minimum((counts + 1) / self.sample.total, 1))

    def _least(self, counts: Ints, rates: Floats) -> Floats:
        """Lower bounds on probabilities p, each wrong with a chance of at most its rate times p."""
        m, several = self.sample.total, np.maximum(counts, 2).astype(float)
        # The binomial tail is at most (mp)^N / N!, which gives a first bound.
        bounds = np.exp((np.log(rates) + gammaln(several + 1) - several * np.log(m)) / (several - 1))
        first = np.where(counts > 1, bounds, 0)
        return raised_lower_bounds(first, lambda p: least_probability(counts, m, rates * p), rounds=2)

    def _most(self, counts: Ints, rates: Floats) -> Floats:
        """Upper bounds likewise. A p above the plain bound may err at its rate times that bound, at least."""
        plain = most_probability(counts, self.sample.total, rates)
        return most_probability(counts, self.sample.total, rates * plain)
