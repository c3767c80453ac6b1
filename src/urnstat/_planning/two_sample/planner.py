"""The fewest samples with which the tuned two-sample test provably tells two distributions apart."""

import math
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial

import numpy as np
from scipy.special import log_ndtr, ndtri

from urnstat._arrays import Floats
from urnstat._data import Distribution, Layout
from urnstat._hypothesis_tests.homogeneity.tuned_pair import (
    EVERY_SET_UP_TO,
    FEW_OUTCOMES,
    PairCounts,
    empirical_distance,
    log_set_share,
    shares,
    sum_of_scores,
    tuned_log_pvalue,
)
from urnstat._planning.pairs import Pair, blocks_of
from urnstat._planning.search import Search, least_nearby, surplus
from urnstat._planning.searching import SearchingPlanner
from urnstat._power import two_binomials
from urnstat._power.two_sample import Outcomes, log_transform, log_worst_transform, null_variance
from urnstat._statistics.split_mixture import STRENGTHS, SplitMixture

MOST_IN_ALL = 10**12
"""Past this, the allowance for rounding starts to cost samples."""
_EVERY_SET_OF_A_LAW = 5
"""Up to this many outcomes, the exact miss of each set of a known law is summed."""
_SETS_WIN = 40
"""On this many outcomes or fewer, with no law given, the sets need far fewer samples than the ratios."""
_WEAKEST = 0.62
"""A score under this share of the strength needed is too flat on crowded outcomes, whatever its variance."""
_FIXED_SIZES = 3.0
"""About what fixing both sample sizes adds to the log of Chernoff's bound."""


@dataclass(frozen=True)
class PairRule:
    """Rejects when the tuned parts of ``two_sample_test(a, b, epsilon=epsilon)`` reach `alpha`."""

    sample_sizes: tuple[int, int]
    epsilon: float
    log_false_alarm: float
    log_miss: float

    @property
    def samples(self) -> int:
        """The size of the first sample."""
        return self.sample_sizes[0]

    def rejects(self, counts: PairCounts) -> bool:
        return tuned_log_pvalue(*counts, self.epsilon) <= self.log_false_alarm


@dataclass(frozen=True)
class EarlyPairRule(PairRule):
    """Passes when a score, or without one the empirical distance, is below `threshold`."""

    score: SplitMixture | None
    threshold: float

    def rejects(self, counts: PairCounts) -> bool:
        value = sum_of_scores(self.score, *counts) if self.score else empirical_distance(*counts)
        return not value < self.threshold


@dataclass(frozen=True, eq=False)
class TwoSamplePlanner(SearchingPlanner[PairRule]):
    """A `Planner` for the pairs of distributions that may occur. A size is that of the first sample."""

    layout: Layout
    known: bool
    """Whether the first sample follows the layout's probabilities."""
    outcomes: int | None
    """How many outcomes both samples can hold, or None if there is no limit."""
    ratio: float = 1.0
    pair: Pair | None = None
    """Both laws, if the second is known too."""

    @property
    def most_samples(self) -> int:
        return int(MOST_IN_ALL / (1 + self.ratio))

    @property
    def floor(self) -> float:
        return self.layout.merged_mass

    def sizes(self, samples: int) -> tuple[int, int]:
        """The sizes of both samples."""
        return samples, max(round(samples * self.ratio), 1)

    def guess(self, epsilon: float) -> float:
        layout, distance = self.layout, epsilon - self.floor
        deviations = max(-float(ndtri(self.alpha) + ndtri(self.beta)), 0)
        variance, depth = self.ratio / (1 + self.ratio) ** 2, 1.2 + deviations**2 / 7.5
        n = float(layout.copies @ np.cbrt(layout.probabilities) ** 2) ** 3
        filled = (4 * math.sqrt(depth * n) + 6 * depth) / (4 * variance * distance**2)
        sparse = 0 if self.known else depth ** (1 / 3) * (n / variance / distance**2) ** (2 / 3)
        return max(filled, sparse) / (1 + self.ratio)

    def rule_at(self, samples: int, epsilon: float, *, sketch: bool = False) -> PairRule:
        """The rule for this size. The miss of a `sketch` may leave out all but the hardest set."""
        sizes, n = self.sizes(samples), self.outcomes
        log_miss = self._log_miss_of_sets(sizes, epsilon, n, sketch) if n and n <= FEW_OUTCOMES else 0.0
        if n is None or n > self._most_for_sets_alone:
            log_miss = min(log_miss, self._log_miss_of_ratios(sizes, epsilon))
        return PairRule(sizes, epsilon, math.log(self.alpha), log_miss)

    def early_rule(self, samples: int, epsilon: float, beta: float) -> EarlyPairRule:
        return self.remembered(TwoSamplePlanner._early_rule, samples, epsilon, beta)

    def _search(self, search: Search) -> PairRule | None:
        rule_at = cache(lambda x, sketch: self.rule_at(*search.size_at(x), sketch=sketch))
        precision = (0.001 if self.outcomes == 2 else 0.006) / search.slope

        def spare(x: float, sketch: bool = False) -> float:
            return surplus(rule_at(x, sketch).log_miss, self.beta, self.alpha)

        if self._sums_exactly:
            # The hardest set alone says where to start, and nothing below that can work.
            sketched = partial(spare, sketch=True)
            lowest = search.least(sketched, precision)
            if lowest is None:
                return None
            if search.whole:
                lowest = least_nearby(sketched, int(lowest), int(search.low))
            search = replace(search, start=lowest, low=lowest)
        found = search.least(spare, precision)
        return None if found is None else rule_at(found, False)

    def _early_rule(self, samples: int, epsilon: float, beta: float) -> EarlyPairRule:
        sizes, log_beta = self.sizes(samples), math.log(beta)
        gap = epsilon - two_binomials.least_gap(sizes, log_beta)
        noise = math.sqrt(1 / sizes[0] + 1 / sizes[1])
        typical = noise * math.sqrt((self.outcomes or self.layout.size) / (2 * math.pi))
        log_going_on = float(log_ndtr((typical - gap) / (0.3 * noise)))
        by_distance = EarlyPairRule(sizes, epsilon, log_going_on, log_beta, None, gap)
        if self.outcomes and self.outcomes <= EVERY_SET_UP_TO:
            return by_distance
        score, spread = self._best_score(sizes, epsilon, math.log(self.alpha))
        theta = _theta(log_beta, spread)
        threshold = (log_beta - self._log_transform(score, theta, epsilon)) / theta
        log_going_on = float(log_ndtr(-threshold / spread - spread / 2))
        by_score = EarlyPairRule(sizes, epsilon, log_going_on, log_beta, score, threshold)
        return min(by_score, by_distance, key=lambda rule: rule.log_false_alarm)

    @property
    def _depth(self) -> float:
        """The strength of the score that would suit these errors."""
        return _FIXED_SIZES - (math.log(self.alpha) + math.log(self.beta)) / 2

    @property
    def _sums_exactly(self) -> bool:
        most = EVERY_SET_UP_TO if self.pair else _EVERY_SET_OF_A_LAW
        return self.known and self.outcomes is not None and self.outcomes <= most

    @property
    def _most_for_sets_alone(self) -> int:
        """Up to this many outcomes, the likelihood ratios cannot improve on the sets."""
        if self._sums_exactly:
            return EVERY_SET_UP_TO
        return 2 if self.known else _SETS_WIN

    def _log_miss_of_sets(
        self, sizes: tuple[int, int], epsilon: float, n: int, sketch: bool = False
    ) -> float:
        """Bounds the chance that the samples hold at most `n` outcomes, and no set of them is rejected."""
        log_level = math.log(self.alpha) + log_set_share(n)
        if not self._sums_exactly:
            return two_binomials.log_worst_miss(sizes, epsilon, log_level)
        highs, lows = self._sets(epsilon)
        noise = np.sqrt(highs * (1 - highs) / sizes[0] + lows * (1 - lows) / sizes[1]) + 1e-300
        order = np.argsort((highs - lows) / noise)
        if self.pair:  # Against one alternative, the easiest set decides.
            chosen = order[-1:]
        elif sketch:
            chosen = order[:1]
        else:  # Against all, each set may be the one that differs.
            chosen = order
        return max(
            (two_binomials.log_exact_miss(sizes, highs[i], lows[i], log_level) for i in chosen),
            default=-math.inf,
        )

    def _sets(self, epsilon: float) -> tuple[Floats, Floats]:
        """The probabilities, under both laws, of the sets on which the first may be higher."""
        pair, layout = self.pair, self.layout
        each = np.array([pair.reference, pair.alternative] if pair else [layout.probabilities])
        cells = np.repeat(each, (pair or layout).copies.astype(int), axis=1)
        members = (np.arange(1, 2 ** cells.shape[1]) >> np.arange(cells.shape[1])[:, None]) & 1
        masses = np.minimum(cells @ members, 1)
        if pair:
            return masses[0], masses[1]
        # The last set holds all possible outcomes, and can lose mass only to one of probability 0.
        highs = np.unique(masses[0, :-1] if self.outcomes == layout.size else masses[0])
        highs = highs[highs >= epsilon - 1e-15]
        return highs, np.maximum(highs - epsilon, 0)

    def _log_miss_of_ratios(self, sizes: tuple[int, int], epsilon: float) -> float:
        """The ratios' share of alpha grows with the outcomes seen. Where it is less, the sets must miss."""
        log_alpha = math.log(self.alpha)
        score, spread = self._best_score(sizes, epsilon, log_alpha)
        theta = _theta(math.log(self.beta), spread)
        threshold = score.log_null_mean - log_alpha - math.log(STRENGTHS[score.strength])
        log_miss = theta * threshold + self._log_transform(score, theta, epsilon)
        bounds = [
            np.logaddexp(
                log_miss - theta * math.log(shares(few + 1).ratios),
                self._log_miss_with_few(sizes, epsilon, few),
            )
            for few in (2, FEW_OUTCOMES)
        ]
        return float(min(bounds))

    def _log_miss_with_few(self, sizes: tuple[int, int], epsilon: float, few: int) -> float:
        """Bounds the chance that the samples hold `few` outcomes or fewer, and pass."""
        log_miss = two_binomials.log_worst_miss(sizes, epsilon, math.log(self.alpha) + log_set_share(few))
        if not self.known or self.layout.size <= few or self.layout.merged_mass > 0.5:
            return log_miss
        # The first sample then misses one of the few + 1 likeliest outcomes.
        single = ~blocks_of(self.layout)
        order = np.argsort(-self.layout.probabilities[single])
        place = np.searchsorted(np.cumsum(self.layout.copies[single][order]), few + 1)
        least_likely = self.layout.probabilities[single][order[place]] if place < len(order) else 0.0
        return min(log_miss, math.log(few + 1) + sizes[0] * math.log1p(-least_likely))

    def _best_score(
        self, sizes: tuple[int, int], epsilon: float, log_alpha: float
    ) -> tuple[SplitMixture, float]:
        """The score that should need the fewest samples, and its standard deviation under the null."""
        weakest = min(_WEAKEST * self._depth, max(STRENGTHS))
        scores = [SplitMixture(*sizes, epsilon, strength) for strength in STRENGTHS if strength >= weakest]
        spreads = [math.sqrt(null_variance(score, self._groups(epsilon))) + 1e-100 for score in scores]

        def deviations(choice: tuple[SplitMixture, float]) -> float:
            """From the null mean, -spread² / 2, to the threshold."""
            score, spread = choice
            return (-log_alpha - math.log(STRENGTHS[score.strength])) / spread + spread / 2

        return min(zip(scores, spreads, strict=True), key=deviations)

    def _log_transform(self, score: SplitMixture, theta: float, epsilon: float) -> float:
        if (pair := self.pair) is None:
            return log_worst_transform(score, theta, self._groups(epsilon), epsilon)
        single = ~blocks_of(self.layout)[pair.runs]
        return log_transform(
            score, theta, pair.copies[single], pair.reference[single], pair.alternative[single]
        )

    @cached_property
    def _listed(self) -> tuple[Floats, Floats]:
        """The copies and probabilities of the first law's single outcomes, with those of probability 0."""
        single, zeros = ~blocks_of(self.layout), (self.outcomes or self.layout.size) - self.layout.size
        copies, probabilities = self.layout.copies[single], self.layout.probabilities[single]
        return (np.append(copies, zeros), np.append(probabilities, 0)) if zeros else (copies, probabilities)

    def _groups(self, epsilon: float) -> Outcomes:
        return self.remembered(TwoSamplePlanner._grouped, 2.0 ** math.floor(math.log2(epsilon)))

    def _grouped(self, epsilon: float) -> Outcomes:
        if not self.known:
            return Outcomes.unknown(self.layout.size)
        return Outcomes.known(*self._listed, epsilon, None if self.outcomes else self.layout.merged_mass)


def two_sample_planner_for(
    reference: Distribution, alpha: float, beta: float, ratio: float = 1.0, pair: Pair | None = None
) -> TwoSamplePlanner:
    """A support stands for any two distributions on it. Any other reference is the first sample's law."""
    layout = reference._layout
    outcomes = None if blocks_of(layout).any() else reference._size
    if pair and outcomes:
        outcomes = None if pair.outside_outcomes is None else layout.size + pair.outside_outcomes
    if outcomes == 1:
        raise ValueError("With only one outcome, two distributions cannot differ. List all that can occur.")
    known = pair is not None or not reference._is_support
    return TwoSamplePlanner(layout, known, outcomes, ratio, pair, alpha=alpha, beta=beta)


def _theta(log_beta: float, spread: float) -> float:
    """The best θ if the sum is normal and the miss is just beta. The bounds are computed for up to 1.5."""
    return min(math.sqrt(2 * (_FIXED_SIZES - log_beta)) / spread, 1.5)
