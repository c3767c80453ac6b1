"""Exponential tilting: reweight the cells so that the event in question is a typical one.

Each count's probability is multiplied by exp(theta * score + phi * count). Any theta > 0 and any phi give
Chernoff's bound. The best are near the saddle point, where the tilted means of the sum and of the total are
the threshold and the true total. Newton's method finds it, and a poor search costs only width.

An event may also demand that some cell be in one of the entries that are marked large. Each cell is then a
mixture of its small entries and its large ones, and the case that all cells are small is taken out.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import log_ndtr, logsumexp

from urnstat._arrays import Bools, Floats
from urnstat._tails.budget import Budget
from urnstat._tails.score_table import ScoreTable

MEAN_COUNT, MEAN_SCORE, COUNT_VARIANCE, COVARIANCE, SCORE_VARIANCE = range(5)
"""The rows of an array of moments."""
_SECOND_MOMENTS = slice(COUNT_VARIANCE, None)

_ABSENT = -1e300
"""The log weight of an entry that is left out. Minus infinity would give NaN in differences."""
_BARRIER = 2.0
"""The tilted mean is kept this many units of 1/theta above the threshold, so theta stays positive."""
_NORMAL_RANGE = -2.5, 5
"""Where the threshold is within so many standard deviations of the mean, a normal law gives the hazard."""
_HAZARD_BELOW_MEAN = 0.04
"""Further below the mean the tail is nearly flat, and its hazard is taken as this part of theta."""
_STEP_WORK, _ENTRY_WORK, _CLASS_WORK = 40_000, 25, 100
"""Modelled nanoseconds for one tilt: in all, for each entry and for each class."""
_CACHED_ENTRIES = 4000
"""Longer tables take one tilt at a time, since several would not fit in the cache."""
_LEAST_LOG_CHANCE = -80
"""Smaller chances of a large cell are scaled up to this, where they still add linearly but cannot vanish."""
_NEWTON_STEPS, _SHRINKS = 80, 40
"""Limits on the steps of a search, and on the shortenings of one step. A search takes about five steps."""
_MOST_GROWTH, _FIRST_REACH = 16, 1e3
"""One step multiplies theta by at most this. The first reaches at most so far, over a typical increment."""
_CLOSE = 0.03
"""The search ends when its next step is this short, in squared standard deviations."""


@dataclass(frozen=True)
class TiltedLaw:
    """Each class's tilted law."""

    log_norms: Floats
    weights: Floats
    moments: Floats
    """A row for each moment, and a column for each class."""


@dataclass(frozen=True)
class Tilt:
    """The cells reweighted by exp(theta * score + phi * count)."""

    event: "Event"
    theta: float
    phi: float
    log_scale: float
    """Chernoff's bound on the event together with the right total."""
    moments: Floats
    """As in `TiltedLaw`, for the sums over all cells."""
    small: TiltedLaw
    large: TiltedLaw | None = None
    large_chances: Floats | None = None
    """By class, the chance that a cell is large."""

    @property
    def slope(self) -> float:
        """The regression of the sum of scores on the total."""
        return float(self.moments[COVARIANCE] / max(self.moments[COUNT_VARIANCE], 1e-9))

    @property
    def spread(self) -> float:
        """About the standard deviation of the sum of scores, given the total."""
        variance = self.moments[SCORE_VARIANCE] - self.slope * self.moments[COVARIANCE]
        return math.sqrt(max(variance, 1e-14 * self.moments[SCORE_VARIANCE], 1e-200))

    @property
    def excess(self) -> float:
        """About how far the tilted sum lies above the threshold, given the total."""
        table = self.event.table
        surplus = self.moments[MEAN_COUNT] - table.total
        return float(self.moments[MEAN_SCORE] - table.threshold - self.slope * surplus)

    @cached_property
    def rounding(self) -> float:
        """A bound on the rounding error of `log_scale`."""
        table = self.event.table
        size = (
            table.copies @ np.abs(self.small.log_norms) + abs(self.theta * table.threshold) + self.event.size
        )
        return 1e-15 * float(size + abs(self.phi * table.total)) + 1e-11

    @property
    def log_bound(self) -> float:
        """Chernoff's bound on the event, given the total."""
        return self.log_scale - self.event.table.log_total_mass + self.rounding

    @property
    def converged(self) -> bool:
        """Whether this is about the tilt that `Event.saddle` looks for."""
        return abs(self.excess - _BARRIER / self.theta) < self.spread + 1 / self.theta

    @property
    def hazard(self) -> float:
        """About how fast the log of the tail falls as the threshold rises."""
        z = self.theta * self.spread - self.excess / self.spread
        if not _NORMAL_RANGE[0] < z < _NORMAL_RANGE[1]:
            return self.theta * (1 if z > 0 else _HAZARD_BELOW_MEAN)
        return math.exp(-z * z / 2 - float(log_ndtr(-z))) / (math.sqrt(2 * math.pi) * self.spread)

    @property
    def log_share(self) -> float:
        """A normal approximation to the event's share of Chernoff's bound. It only steers."""
        spread = self.spread
        excess = self.excess + self.event.table.continuity_correction
        z = self.theta * spread - excess / spread
        tail = -self.theta * self.excess + (self.theta * spread) ** 2 / 2 + float(log_ndtr(-z))
        return min(tail, 0.0) - 0.5 * math.log(1 + 2 * math.pi * max(self.moments[COUNT_VARIANCE], 0))


class Event:
    """A table's event, optionally with the demand that at least one cell be in a `large` entry."""

    def __init__(self, table: ScoreTable, budget: Budget, large: Bools | None = None) -> None:
        self.table, self.budget, self.large = table, budget, large
        work = _STEP_WORK + _ENTRY_WORK * len(table.scores) + _CLASS_WORK * len(table.copies)
        self.work = work * (1 if large is None else 3)

    @cached_property
    def size(self) -> float:
        """The size of the log probabilities that cancel in a tilt's norms."""
        return float(self.table.copies @ np.abs(self.table.per_class(np.maximum, self.table.log_masses)))

    @cached_property
    def _powers(self) -> Floats:
        counts, scores = self.table.counts.astype(float), self.table.scores
        return np.array([counts, scores, counts * counts, counts * scores, scores * scores])

    def _norms(self, logs: Floats) -> tuple[Floats, Floats]:
        """The log of each class's sum, exact even when it is 1 + 1e-60, and the normalised weights."""
        table = self.table
        tops = table.per_class(np.maximum, logs)
        weights = np.exp(np.maximum(logs - tops[..., table.owners], -700.0))
        # The largest weight is 1. The others are summed apart from it, so that they keep their digits.
        peaks = weights == 1
        rest = table.per_class(np.add, weights - peaks) + (table.per_class(np.add, peaks) - 1)
        return tops + np.log1p(rest), weights / (1 + rest)[..., table.owners]

    def _law(self, logs: Floats) -> TiltedLaw:
        log_norms, weights = self._norms(logs)
        moments = self.table.per_class(np.add, self._powers * weights)
        moments[_SECOND_MOMENTS] -= _products(moments)
        return TiltedLaw(log_norms, weights, moments)

    def _large_chances(self, small: Floats, large: Floats) -> tuple[Floats, float]:
        """By class the chance of a large cell, and the log odds of any. Tiny chances are scaled up."""
        copies = self.table.copies
        lift = max(0.0, _LEAST_LOG_CHANCE - float(logsumexp(large - small + np.log(copies))))
        gains = np.logaddexp(0, large - small + lift)
        gain = float(copies @ gains)
        return -np.expm1(-gains), gain + math.log(-math.expm1(-gain)) - lift

    def log_scales(self, thetas: Floats, phis: Floats) -> Floats:
        """`Tilt.log_scale` at several tilts."""
        table = self.table
        if len(thetas) > 1 and len(table.scores) > _CACHED_ENTRIES:
            return np.concatenate(
                [self.log_scales(*pair) for pair in zip(thetas[:, None], phis[:, None], strict=True)]
            )
        self.budget.spend(self.work * len(thetas) / 3)
        logs = table.log_masses + np.column_stack([phis, thetas]) @ self._powers[:2]
        small = self._norms(logs if self.large is None else np.where(self.large, _ABSENT, logs))[0]
        scales = small @ table.copies - thetas * table.threshold - phis * table.total
        if self.large is None:
            return scales
        large = self._norms(np.where(self.large, logs, _ABSENT))[0]
        return scales + [self._large_chances(*pair)[1] for pair in zip(small, large, strict=True)]

    def tilt(self, theta: float, phi: float) -> Tilt:
        """The cells under one tilt."""
        table = self.table
        self.budget.spend(self.work)
        logs = table.log_masses + np.array([phi, theta]) @ self._powers[:2]
        small = self._law(logs if self.large is None else np.where(self.large, _ABSENT, logs))
        log_scale = float(table.copies @ small.log_norms) - theta * table.threshold - phi * table.total
        moments = small.moments @ table.copies
        if self.large is None:
            return Tilt(self, theta, phi, log_scale, moments, small)
        large = self._law(np.where(self.large, logs, _ABSENT))
        large_chances, log_odds = self._large_chances(small.log_norms, large.log_norms)
        log_none = log_none_large(table.copies, large_chances)
        # The moments of the sums, given that some cell is large.
        changes = large.moments - small.moments
        changes[_SECOND_MOMENTS] += (1 - large_chances) * _products(changes)
        change = changes @ (table.copies * large_chances / -math.expm1(log_none))
        change[_SECOND_MOMENTS] -= math.exp(log_none) * _products(change)
        return Tilt(self, theta, phi, log_scale + log_odds, moments + change, small, large, large_chances)

    def saddle(self, negligible: float, start: Tilt | None = None) -> Tilt:
        """Nearly the best tilt, by damped Newton steps. It stops early at a bound below `negligible`."""
        table = self.table
        best = self.tilt(0.0, 0.0) if start is None else self.tilt(start.theta, start.phi)
        for _ in range(_NEWTON_STEPS):
            if self.budget.left < (_SHRINKS + 2) * self.work:
                break
            variance, excess = best.spread**2, best.excess + table.continuity_correction
            # The next theta solves excess + (theta - best.theta) variance = _BARRIER / theta.
            pull = best.theta * variance - excess
            root = math.hypot(pull, 2 * math.sqrt(_BARRIER * variance))
            theta = (pull + root) / (2 * variance) if pull > 0 else 2 * _BARRIER / (root - pull)
            if best.theta > 0:
                theta = min(theta, _MOST_GROWTH * best.theta)
            else:
                typical_increment = max(float(np.ptp(table.scores)) / len(table.scores), 1e-100)
                theta = min(theta, _FIRST_REACH / typical_increment)
            surplus = float(best.moments[MEAN_COUNT] - table.total)
            total_variance = max(float(best.moments[COUNT_VARIANCE]), 1e-3)
            theta_step = theta - best.theta
            phi_step = -surplus / total_variance - best.slope * theta_step
            distance = theta_step**2 * (variance + _BARRIER / theta**2) + surplus**2 / total_variance
            if best.theta > 0 and (distance < _CLOSE or best.log_bound < negligible):
                break
            trial = self._descend(best, theta_step, phi_step)
            if trial is None:
                break
            best = trial
        return best

    def _descend(self, origin: Tilt, theta_step: float, phi_step: float) -> Tilt | None:
        """The first of ever shorter steps that improves the bound, if any does."""
        half = self.table.continuity_correction
        for shrink in range(_SHRINKS):
            length = 0.5**shrink if shrink < 4 else 0.25 ** (shrink - 2)
            trial = self.tilt(origin.theta + length * theta_step, origin.phi + length * phi_step)
            gain = origin.log_scale - trial.log_scale - half * length * theta_step
            if gain + _BARRIER * (math.log(trial.theta / origin.theta) if origin.theta else 2.0) > 0:
                return trial
        return None


def log_none_large(copies: Floats, large_chances: Floats) -> float:
    """The log of the chance that no cell is large."""
    return float(copies @ np.log1p(-np.minimum(large_chances, 1 - 1e-16)))


def _products(moments: Floats) -> Floats:
    """The products of the means, by which raw second moments exceed the variances and the covariance."""
    count, score = moments[MEAN_COUNT], moments[MEAN_SCORE]
    return np.array([count * count, count * score, score * score])
