"""The fewest samples with which a statistic of one sample provably finds everything epsilon away."""

import math
from dataclasses import dataclass, replace
from functools import cache

from urnstat._data import Distribution
from urnstat._hypothesis_tests.goodness_of_fit.one_sample import omnibus_share
from urnstat._planning.one_sample import steering
from urnstat._planning.one_sample.score_rules import ScorePlanner, ScoreRule
from urnstat._planning.paper import reduction
from urnstat._planning.paper.vote import BLOCK_ERROR
from urnstat._planning.search import Search, least_nearby, surplus
from urnstat._power.two_level import TwoLevel
from urnstat._results.combining import divide

METHODS = ("direct", "goldreich", "amplified")
_FEW_CLASSES, _FEW_SAMPLES = 4, 300
"""Within both, tails are enumerated, and the errors jump about with the sample size."""
_MARGIN, _MANY_OUTCOMES = 0.005, 40
"""The share of the signal given up so that a few dozen ranges cover all two-level alternatives of many."""
_ATTEMPTS = 8
_LATTICE_HEADROOM, _HEADROOM = 1.011, 1.09
"""How far a p-value can be above the true tail, for scores that are whole numbers and for others."""


@dataclass(frozen=True, eq=False)
class OneSamplePlanner(ScorePlanner):
    """A `Planner` whose miss holds for every distribution at least epsilon away."""

    def _for_epsilon(self, epsilon: float, most: float) -> ScoreRule | None:
        if self.statistic == "distinct":
            # From here on the test rejects on any unseen outcome, and more samples only make it miss more.
            n = self.layout.size
            most = min(most, math.ceil(n * (math.log(n) - math.log(self.alpha) + 1)))
        return super()._for_epsilon(epsilon, most)

    def _search(self, search: Search) -> ScoreRule | None:
        """Searches among drafts, and then proves the miss of the one that it returns."""
        classes = len(self.layout.copies)
        if classes > _FEW_CLASSES:
            estimate = steering.estimated_point(self, search)
            if estimate is None:
                return None
            search = replace(search, start=estimate)
        if classes > steering.MANY_CLASSES:
            return steering.search_from_miss(self, search)
        margin = _MARGIN if self.layout.uniform and self.layout.size > _MANY_OUTCOMES else 0.0
        precision = (0.003 if self.layout.uniform else 0.008) / search.slope
        draft = cache(lambda x: self.draft(*search.size_at(x)))

        def spare(x: float) -> float:
            return surplus(draft(x).log_miss, self.beta, self.alpha) - margin

        for _ in range(_ATTEMPTS):
            x = search.least(spare, precision)
            if x is None:
                return None
            if search.whole and x <= _FEW_SAMPLES and classes <= _FEW_CLASSES:
                x = least_nearby(spare, int(x), int(search.low))
            rule = self._proven(draft(x))
            if rule.log_miss <= math.log(self.beta):
                return rule
            margin = max(2 * margin, 0.002)
            beyond = x + 1 if search.whole else x * 1.0005
            if beyond > search.high:
                break
            search = replace(search, start=beyond, low=beyond)
        return None

    def _proven(self, rule: ScoreRule) -> ScoreRule:
        """The draft, with its miss bounded over all two-level alternatives."""
        if not rule.heavy:
            return rule
        family = TwoLevel(
            rule.statistic, self.layout.size, self.distance(rule.epsilon), self.width(self.beta)
        )
        worst = family.worst(rule.threshold, heavy=rule.heavy, enough=math.log(self.beta))
        return replace(rule, log_miss=max(rule.log_miss, worst.bracket.log_high), heavy=worst.heavy)


def planner_for(
    reference: Distribution, statistic: str, method: str, alpha: float, beta: float
) -> OneSamplePlanner:
    """What a method asks of one threshold test."""
    if method not in METHODS:
        raise ValueError(f"There is no method {method!r}. Choose from {', '.join(map(repr, METHODS))}.")
    if callable(statistic):
        raise TypeError("A plan needs a statistic by name. For a function of your own, use worst_case.")
    if not isinstance(statistic, str):
        raise TypeError(f"statistic must be a name such as 'auto' or 'tv', not {statistic!r}.")
    layout = reference._layout
    planner = OneSamplePlanner(layout, statistic, layout.merged_mass, alpha=alpha, beta=beta)
    if method == "goldreich":
        cells = Distribution.uniform(reduction.CELLS_PER_OUTCOME * layout.size)._layout
        return replace(planner, layout=cells, kept=reduction.KEPT)
    if method == "amplified":
        return planner.with_errors(BLOCK_ERROR, BLOCK_ERROR)
    share = omnibus_share(layout) if statistic == "auto" else 1
    whole = statistic in ("tv", "collisions", "distinct")
    return replace(
        planner, alpha=divide(alpha, [share])[0], headroom=_LATTICE_HEADROOM if whole else _HEADROOM
    )
