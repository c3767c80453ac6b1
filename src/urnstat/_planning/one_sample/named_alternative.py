"""The fewest samples with which a one-sample test provably finds one named distribution."""

import math
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np

from urnstat import _tails
from urnstat._planning.one_sample.score_rules import ScorePlanner, ScoreRule
from urnstat._planning.pairs import Pair
from urnstat._planning.search import Search, least_nearby, surplus
from urnstat._statistics import Statistic

_NEARLY_EXACT_UP_TO = 4
"""Up to here tails are nearly exact, and the miss jumps about with the sample size."""
_ESTIMATE_AIM = 0.01
"""Estimates aim this share of the signal high, so that the first proof is usually the last."""


@dataclass(frozen=True, eq=False)
class NamedPlanner(ScorePlanner):
    """A `Planner` whose miss holds for one alternative."""

    pair: Pair = field(kw_only=True)

    @classmethod
    def like(cls, other: ScorePlanner, pair: Pair) -> "NamedPlanner":
        """The test that `other` would use. The pair's distance is between cells, so none of it is lost."""
        return cls(
            other.layout,
            other.statistic,
            0.0,
            headroom=other.headroom,
            alpha=other.alpha,
            beta=other.beta,
            pair=pair,
        )

    def rule_at(self, samples: int, epsilon: float) -> ScoreRule:
        """The rule for this size."""
        rule, statistic = self.calibrated(samples, epsilon, closely=self._is_small)
        cells, emptied = self._alternative(statistic)
        width = None if self._is_small else self.width(self.beta)
        tail = _tails.lower_tail(cells, statistic.score, rule.threshold - emptied, width=width, strict=True)
        return replace(rule, log_miss=tail.log_high + self._log_none_impossible(samples))

    def _estimated_log_miss(self, samples: int, epsilon: float) -> float:
        statistic = self.unfinished(samples, epsilon)[1]
        threshold = _tails.estimate_critical_value(statistic.cells, statistic.score, math.log(self.level))
        cells, emptied = self._alternative(statistic)
        log_tail = _tails.estimate_log_tail(cells, statistic.score, threshold - emptied, upper=False)
        return log_tail + self._log_none_impossible(samples)

    def _search(self, search: Search) -> ScoreRule | None:
        search = replace(search, slope=1.0)
        rule_at = cache(lambda x: self.rule_at(*search.size_at(x)))

        def spare(x: float) -> float:
            return surplus(rule_at(x).log_miss, self.beta, self.alpha)

        def likely_spare(x: float) -> float:
            return (
                surplus(self._estimated_log_miss(*search.size_at(x)), self.beta, self.alpha) - _ESTIMATE_AIM
            )

        if self._is_small:
            found = search.least(spare, 0.001)
            if found is not None and search.whole:
                found = least_nearby(spare, int(found), int(search.low))
        else:
            start = search.least(likely_spare, _ESTIMATE_AIM) or search.start
            found = replace(search, start=start).least(spare, 4 * _ESTIMATE_AIM)
        return None if found is None else rule_at(found)

    def _log_none_impossible(self, samples: int) -> float:
        """The log chance that the alternative gives no outcome that the reference rules out."""
        return samples * math.log1p(-self.pair.outside)

    @property
    def _is_small(self) -> bool:
        return bool(self.pair.copies.sum() <= _NEARLY_EXACT_UP_TO)

    def _alternative(self, statistic: Statistic) -> tuple[_tails.Cells, float]:
        """The cells that the alternative can fill, and the score of the others."""
        pair, filled = self.pair, self.pair.alternative > 0
        rows = statistic.cells.rows[pair.runs]
        emptied = float(pair.copies[~filled] @ statistic.score(rows[~filled], np.zeros_like(rows[~filled])))
        total = statistic.cells.total
        return _tails.multinomial(total, pair.copies[filled], pair.alternative[filled], rows[filled]), emptied
