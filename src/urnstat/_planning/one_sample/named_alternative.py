"""The fewest samples with which a one-sample test provably finds one named distribution."""

import math
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from urnstat import _tails
from urnstat._planning.one_sample.planner import OneSamplePlanner
from urnstat._planning.pairs import Pair
from urnstat._planning.planner import Planner, Rule, SizeAt, surplus
from urnstat._planning.search import least, least_nearby
from urnstat._statistics import Statistic

_FEW_OUTCOMES = 4
"""Up to here tails are nearly exact, and the miss jumps about with the sample size."""
_ESTIMATE_AIM = 0.01
"""Estimates aim this share of the signal high, so that the first proof is usually the last."""


@dataclass(frozen=True, eq=False)
class NamedPlanner(Planner[Rule]):
    """The test that `planner` would use, judged by its miss of one alternative."""

    planner: OneSamplePlanner
    pair: Pair

    @property
    def most_samples(self) -> int:
        return self.planner.most_samples

    def guess(self, epsilon: float) -> float:
        return self._tuned.guess(epsilon)

    def rule_at(self, samples: int, epsilon: float, *, sketch: bool = False) -> Rule:
        """The rule for this size. Both errors of a `sketch` are estimates."""
        if sketch:
            rule, statistic, _ = self._tuned.blank(samples, epsilon)
            level = math.log(self.planner.level)
            threshold = _tails.estimate_critical_value(statistic.cells, statistic.score, level)
        else:
            rule, statistic = self._tuned.calibrated(samples, epsilon, closely=self._is_small)
            threshold = rule.threshold
        cells, emptied = self._alternative(statistic)
        question = cells, statistic.score, threshold - emptied
        if sketch:
            log_miss = _tails.estimate_log_tail(*question, upper=False)
        else:
            width = None if self._is_small else self.planner.width(self.planner.beta)
            log_miss = _tails.lower_tail(*question, width=width, strict=True).log_high
        return replace(
            rule, threshold=threshold, log_miss=log_miss + samples * math.log1p(-self.pair.outside)
        )

    def _search(
        self, size_at: SizeAt, start: float, low: float, high: float, *, slope: float, whole: bool
    ) -> Rule | None:
        rule_at = cache(lambda x, sketch: self.rule_at(*size_at(x), sketch=sketch))

        def spare(x: float, sketch: bool = False) -> float:
            log_miss = rule_at(x, sketch).log_miss
            return surplus(log_miss, self.planner.beta, self.planner.alpha) - _ESTIMATE_AIM * sketch

        if not self._is_small:
            start = (
                least(lambda x: spare(x, True), start, low, high, precision=_ESTIMATE_AIM, whole=True)
                or start
            )
        precision = 0.001 if self._is_small else 4 * _ESTIMATE_AIM
        found = least(spare, start, low, high, precision=precision, whole=True)
        if found is None:
            return None
        return rule_at(least_nearby(spare, int(found), int(low)) if self._is_small else found, False)

    @property
    def _tuned(self) -> OneSamplePlanner:
        """The pair's distance is that between cells, so none of it is lost in blocks."""
        return replace(self.planner, lost=0.0)

    @property
    def _is_small(self) -> bool:
        return bool(self.pair.copies.sum() <= _FEW_OUTCOMES)

    def _alternative(self, statistic: Statistic) -> tuple[_tails.Cells, float]:
        """The cells that the alternative can fill, and the score of the others."""
        pair, filled = self.pair, self.pair.alternative > 0
        rows = statistic.cells.rows[pair.runs]
        emptied = float(pair.copies[~filled] @ statistic.score(rows[~filled], np.zeros_like(rows[~filled])))
        total = statistic.cells.total
        return _tails.multinomial(total, pair.copies[filled], pair.alternative[filled], rows[filled]), emptied
