"""A threshold on a convex statistic of one sample, and its proven errors."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, partial

import numpy as np
from scipy.special import ndtri

from urnstat import _tails
from urnstat._arrays import Ints
from urnstat._data import Layout, Placement
from urnstat._hypothesis_tests.goodness_of_fit.one_sample import null_statistic
from urnstat._planning.one_sample import convex_statistics, critical_values, poisson_approximation
from urnstat._planning.search import binomial_cut
from urnstat._planning.searching import SearchingPlanner
from urnstat._power.bound import highest_threshold, miss_bound
from urnstat._power.two_level import TwoLevel
from urnstat._results.combining import divide
from urnstat._statistics import Statistic
from urnstat._tails.single import log_binomial_tail

_LARGE_ERROR = 1e-4
"""Above this false alarm, leaving a tenth of it unspent costs samples, so the threshold is refined."""
_MOST_CLASSES, _MOST_ENTRIES = 300_000, 1.5e6
"""What a tail can list in seconds, where every class has a score of its own."""
_WELL_FILLED = 2 * 10**7
"""Past this many samples of each outcome, exact worst cases take too long, and the general bound serves."""


@dataclass(frozen=True)
class ScoreRule:
    """Rejects when a sum of scores reaches `threshold`, or more than `most_impossible` samples cannot be."""

    samples: int
    epsilon: float
    make_statistic: Callable[[], Statistic] = field(compare=False)
    """A score is a closure over large tables, so it is made when needed, and never pickled."""
    threshold: float
    log_false_alarm: float
    log_miss: float
    most_impossible: int = 0
    impossible_score: float = 0.0
    heavy: int = 0
    """For a uniform reference, how many outcomes the hardest alternative found so far raises."""
    counts_repeats: bool = False
    """Whether the statistic is the number of repeats, as it is for very large supports."""

    @cached_property
    def statistic(self) -> Statistic:
        return self.make_statistic()

    def rejects(self, placed: Placement) -> bool:
        return self.rejects_counts(placed.runs, placed.counts, placed.impossible.total)

    def rejects_counts(self, classes: Ints, counts: Ints, impossible: int = 0) -> bool:
        """The verdict on cells of `classes` that hold `counts`, and on `impossible` other samples."""
        total = self.statistic.sum(classes, counts) + impossible * self.impossible_score
        return impossible > self.most_impossible or total >= self.threshold

    def __getstate__(self) -> dict[str, object]:
        return {each.name: getattr(self, each.name) for each in fields(self)}


@dataclass(frozen=True, eq=False)
class ScorePlanner(SearchingPlanner[ScoreRule]):
    """The rules of one statistic at any size and epsilon. A subclass says which alternatives count."""

    layout: Layout
    statistic: str | Callable[[int], float]
    lost: float
    """How much of epsilon may lie within cells that are blocks of outcomes, where no test sees it."""
    kept: float = 1.0
    """The share of the distance that survives a reduction."""
    tolerance: float = 0.0
    """The false alarm is bounded for every distribution this near to the reference."""
    headroom: float = 1.0
    """How far above the true tail the p-value that must agree with the threshold can be."""

    @property
    def most_samples(self) -> int:
        layout, most = self.layout, convex_statistics.most_samples(self.layout)
        if not layout.uniform and self.statistic not in ("auto", "omnibus"):
            # Other statistics have a score for each class, listed at about 20 sqrt(mean) counts.
            room = _MOST_ENTRIES / 20 if len(layout.copies) <= _MOST_CLASSES else 0
            return min(most, int((room / np.sqrt(layout.probabilities).sum()) ** 2))
        if self._may_count_repeats:
            return max(most, poisson_approximation.most_samples(layout.size))
        return most

    @property
    def floor(self) -> float:
        return self.lost + self.tolerance

    @property
    def level(self) -> float:
        """The part of alpha for the statistic. With a tolerance, as much goes to the samples that differ."""
        return divide(self.alpha, [0.5, 0.5])[0] if self.tolerance else self.alpha

    def guess(self, epsilon: float) -> float:
        deviations = max(-float(ndtri(self.alpha) + ndtri(self.beta)), 1.0)
        norm = float(self.layout.copies @ np.cbrt(self.layout.probabilities) ** 2) ** 1.5
        signal = deviations * (math.sqrt(2) * norm + 0.6 * deviations) / 4
        return signal / self.distance(epsilon) / self.distance(epsilon)

    def distance(self, epsilon: float) -> float:
        """How far apart the cells are, when the distributions are `epsilon` apart."""
        return (epsilon - self.lost) * self.kept

    def early_rule(self, samples: int, epsilon: float, beta: float) -> ScoreRule:
        return self.remembered(ScorePlanner._early_rule, samples, epsilon, beta)

    def draft(self, samples: int, epsilon: float) -> ScoreRule:
        """The rule for this size. For a uniform reference its miss is that of one hard alternative only."""
        n, distance = self.layout.size, self.distance(epsilon)
        if self._counts_repeats(samples, distance):
            count, log_false_alarm = poisson_approximation.threshold(n, samples, math.log(self.alpha))
            return self._on_repeats(samples, epsilon, count, log_false_alarm)
        rule, statistic = self.calibrated(
            samples, epsilon, closely=self.layout.uniform and self.level > _LARGE_ERROR
        )
        threshold = rule.threshold
        if (family := self._two_level(statistic, distance, self.beta)) is None:
            log_miss, heavy = miss_bound(statistic, threshold, distance).log_miss, 0
        elif not family.most_heavy:  # No distribution on the cells is so far.
            log_miss, heavy = -math.inf, 0
        elif threshold == math.inf:
            log_miss, heavy = 0.0, 0
        else:
            heavy = family.hardest(threshold)
            log_miss = family.miss(threshold, heavy, heavy).log_high
        return replace(rule, log_miss=max(rule.log_miss, log_miss), heavy=heavy)

    def calibrated(self, samples: int, epsilon: float, *, closely: bool) -> tuple[ScoreRule, Statistic]:
        """A rule whose false alarm is proven, and its statistic. `closely` spends nearly all of alpha."""
        rule, statistic, allowance = self.unfinished(samples, epsilon)
        if closely:
            threshold, tail = critical_values.at_level(statistic, self.level, headroom=self.headroom)
        else:
            question = statistic.cells, statistic.score, math.log(self.level)
            threshold, tail = _tails.critical_value(*question, width=self.width(self.level))
        threshold += allowance
        if allowance and self.layout.uniform:
            # The sums are whole. One a rounding error short of the threshold would pass, yet count as a tie.
            threshold = float(np.ceil(threshold))
        log_false_alarm = math.log(self.alpha) if self.tolerance else tail.log_high
        return replace(rule, threshold=threshold, log_false_alarm=log_false_alarm), statistic

    def unfinished(self, samples: int, epsilon: float) -> tuple[ScoreRule, Statistic, float]:
        """A rule that lacks a threshold, its statistic, and what samples within the tolerance add to that.

        The rule's miss is that of alternatives whose whole distance lies on impossible outcomes.
        """
        tuned_to = epsilon * self.kept
        make = partial(convex_statistics.convex_statistic, self.layout, self.statistic, samples, tuned_to)
        statistic, changed, steepest, gentlest = make(), 0, 0.0, 0.0
        if self.tolerance:
            changed = binomial_cut(samples, self.tolerance, math.log(self.level)) - 1
            rows = np.unique(statistic.cells.rows)
            empty, one, almost, full = (
                statistic.score(rows, np.full(len(rows), count)) for count in (0, 1, samples - 1, samples)
            )
            gentlest = float(np.min(one - empty - 1e-15 * np.abs(empty)))
            steepest = float(np.max(full - almost + 1e-15 * np.abs(full)))
        log_miss = float(log_binomial_tail(changed, samples, self.distance(epsilon), upper=False))
        rule = ScoreRule(samples, epsilon, make, math.inf, 0.0, log_miss, changed, steepest)
        return rule, statistic, changed * (steepest - gentlest)

    def width(self, error: float) -> float:
        """The relative width of a bracket round `error`. The smaller an error, the less a width costs."""
        return min(max(-0.025 * math.log(error), 0.05 if self.layout.uniform else 0.08), 0.6)

    def _early_rule(self, samples: int, epsilon: float, beta: float) -> ScoreRule:
        n, distance, log_beta = self.layout.size, self.distance(epsilon), math.log(beta)
        if self._counts_repeats(samples, distance):
            count = poisson_approximation.highest_threshold(n, samples, distance, log_beta)
            return self._on_repeats(
                samples, epsilon, count, poisson_approximation.log_tail(n, samples, count)
            )
        rule, statistic, _ = self.unfinished(samples, epsilon)
        guess = _tails.estimate_critical_value(statistic.cells, statistic.score, math.log(0.3))
        if rule.log_miss > log_beta or not math.isfinite(guess):
            threshold = -math.inf
        elif (family := self._two_level(statistic, distance, beta)) is None:
            spread = critical_values.scale_of(statistic, guess)[0]
            threshold = highest_threshold(statistic, distance, log_beta, guess, spread)
        else:
            threshold = critical_values.at_miss(family, log_beta, guess)
        if threshold == math.inf:
            return rule
        if threshold == -math.inf:
            return replace(rule, threshold=threshold, log_miss=-math.inf)
        log_going_on = _tails.estimate_log_tail(statistic.cells, statistic.score, threshold)
        return replace(rule, threshold=threshold, log_false_alarm=log_going_on, log_miss=log_beta)

    def _two_level(self, statistic: Statistic, distance: float, beta: float) -> TwoLevel | None:
        """The hardest alternatives, where they are known and can be summed."""
        n = self.layout.size
        if not self.layout.uniform or statistic.cells.total > _WELL_FILLED * n:
            return None
        return TwoLevel(statistic, n, distance, self.width(beta))

    @property
    def _may_count_repeats(self) -> bool:
        named = self.statistic in poisson_approximation.STATISTICS
        return self.layout.uniform and named and not self.tolerance

    def _counts_repeats(self, samples: int, distance: float) -> bool:
        return self._may_count_repeats and (
            poisson_approximation.is_sharp(self.layout.size, samples, distance)
            or convex_statistics.most_samples(self.layout) < samples <= self.most_samples
        )

    def _on_repeats(self, samples: int, epsilon: float, count: int, log_false_alarm: float) -> ScoreRule:
        # The count of repeats has one score at every size, so any size that the engine holds will do.
        make = partial(null_statistic, self.layout, "tv" if self.statistic == "tv" else "distinct", 1, None)
        log_miss = poisson_approximation.log_miss(self.layout.size, samples, self.distance(epsilon), count)
        return ScoreRule(samples, epsilon, make, count, log_false_alarm, log_miss, counts_repeats=True)
