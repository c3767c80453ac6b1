"""Plans for references with many distinct probabilities, where each proven error takes up to a second.

Estimates on a coarser reference find the size. The true one is then tried there, usually once: its miss bound
gives a threshold, and one tail proves that threshold's false alarm.
"""

import math
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from urnstat import _tails
from urnstat._data import Layout
from urnstat._planning.one_sample.score_rules import ScorePlanner, ScoreRule
from urnstat._planning.search import Search, surplus
from urnstat._power.binomial_bounds import MOST_CLASSES
from urnstat._power.bound import MissBound, highest_threshold, miss_bound
from urnstat._statistics import Statistic
from urnstat._statistics.buckets import row_summary, row_totals
from urnstat._tails.bounds.majorization import RateGroups
from urnstat._tails.moments import mean_and_spread

MANY_CLASSES = 40
"""Past this many distinct probabilities, a tail takes so long that a coarser reference stands in."""
_AIM, _PRECISION = 0.004, 0.028
"""Estimates aim this share of the signal high, and a proof with up to half the second to spare is kept."""
_COSTLY_COUNTS = 1.2e6
"""A tail that lists more counts takes seconds, so estimates of it steer, and the first proof is kept."""
_COSTLY_DEPTH, _ROUGH = 1.3, 0.2
"""Those estimates aim so many times as deep, since the proof may be Chernoff's, and have this precision."""
_MOST_BLUR = 0.3
"""If the rows of the score hide more of the distance than this, more samples only make them wider."""
_TOO_FEW_TO_ESTIMATE = 300
"""Up to here estimates are too rough to rule a plan out."""
_LOG_WIDTH = 0.35
"""Probabilities within this of each other, in logs, are averaged. That moves a plan by under 0.2%."""
_NEGLIGIBLE = 1e-7
"""The least likely outcomes are averaged together, up to this total mass."""


@dataclass(frozen=True)
class _Estimate:
    deviations: float
    """How far the threshold is above the null mean."""
    bound: MissBound


def estimated_point(planner: ScorePlanner, search: Search) -> float | None:
    """About where the search will end, or None if it is sure to fail."""

    def spare(x: float) -> float:
        estimate = planner.remembered(_estimate, *search.size_at(x))
        return surplus(estimate.bound.log_miss, planner.beta, planner.alpha) - _AIM

    found = search.least(spare, _AIM)
    if found is None and search.size_at(search.high)[0] <= _TOO_FEW_TO_ESTIMATE:
        return search.high
    return found


def search_from_miss(planner: ScorePlanner, search: Search) -> ScoreRule | None:
    """The rule at about the least point where the highest threshold with a proven miss is rare enough."""
    estimate = planner.remembered(_estimate, *search.size_at(search.start))
    level = planner.level / planner.headroom

    @cache
    def draft_at(x: float) -> tuple[ScoreRule, tuple[_tails.Cells, _tails.Score, float] | None]:
        """A rule whose miss is proven, and the tail that is its false alarm. No tail means no rule."""
        rule, statistic, allowance = planner.unfinished(*search.size_at(x))
        distance, log_beta = planner.distance(rule.epsilon), math.log(planner.beta)
        if rule.log_miss > log_beta or _blur(statistic.cells) > _MOST_BLUR * distance:
            return rule, None
        mean, spread = _moments(statistic)
        guess = mean + estimate.deviations * spread + allowance
        threshold = highest_threshold(statistic, distance, log_beta, guess, spread, start=estimate.bound)
        question = statistic.cells, statistic.score, threshold - allowance
        return replace(rule, threshold=threshold, log_miss=log_beta), question

    @cache
    def rule_at(x: float) -> ScoreRule:
        rule, question = draft_at(x)
        if question is None:
            return rule
        tail = _tails.upper_tail(*question, width=planner.width(level) / 2, top_only=True)
        return replace(rule, log_false_alarm=tail.log_high)

    def spare(x: float) -> float:
        return surplus(rule_at(x).log_false_alarm, level, planner.beta)

    def likely_spare(x: float) -> float:
        question = draft_at(x)[1]
        log_tail = 0.0
        if question is not None and math.isfinite(question[2]):
            log_tail = _tails.estimate_log_tail(*question)
        return surplus(log_tail / _COSTLY_DEPTH, level, planner.beta)

    first = draft_at(search.start)[1]
    if first and _listed_counts(first[0]) > _COSTLY_COUNTS:
        # Near the limit that the rows set, the signal grows faster than usual, and long steps are costly.
        likely = replace(search, slope=2 * search.slope).least(likely_spare, _ROUGH / search.slope)
        start = search.high if likely is None else likely
        found = replace(search, start=start, low=start).least(lambda x: min(spare(x), 0))
    else:
        found = search.least(spare, _PRECISION / search.slope)
    if found is None:
        return None
    if planner.tolerance:
        return replace(rule_at(found), log_false_alarm=math.log(planner.alpha))
    return rule_at(found)


def _estimate(planner: ScorePlanner, samples: int, epsilon: float) -> _Estimate:
    distance, classes = planner.distance(epsilon), len(planner.layout.copies)
    if classes > MANY_CLASSES:
        blur = _blur(planner.unfinished(samples, epsilon)[1].cells)
        if blur > _MOST_BLUR * distance:
            return _Estimate(0.0, MissBound(0.0))
        planner, distance = replace(planner, layout=_coarsened(planner.layout)), distance - blur
    rule, statistic, allowance = planner.unfinished(samples, epsilon)
    threshold = _tails.estimate_critical_value(statistic.cells, statistic.score, math.log(planner.level))
    mean, spread = _moments(statistic)
    bound = miss_bound(statistic, threshold + allowance, distance, sets=classes <= MOST_CLASSES)
    return _Estimate((threshold - mean) / spread, replace(bound, log_miss=max(bound.log_miss, rule.log_miss)))


def _moments(statistic: Statistic) -> tuple[float, float]:
    mean, spread = mean_and_spread(RateGroups(statistic.cells).typical(), statistic.score)
    return mean, max(spread, 1e-9 * abs(mean), 1e-100)


def _coarsened(layout: Layout) -> Layout:
    """The layout with nearly equal probabilities made equal. Only copies and probabilities have meaning."""
    masses = layout.copies * layout.probabilities
    logs = np.log(layout.probabilities)
    slots = ((logs - logs.min()) / _LOG_WIDTH).astype(np.int64)
    slots = np.maximum(slots, np.searchsorted(np.cumsum(np.bincount(slots, masses)), _NEGLIGIBLE))
    copies, totals = row_totals(slots, layout.copies), row_totals(slots, masses)
    return replace(layout, copies=copies[copies > 0], probabilities=totals[copies > 0] / copies[copies > 0])


def _listed_counts(cells: _tails.Cells) -> float:
    """About how many counts a tail lists, over all rows."""
    return float(16 * np.sqrt(row_summary(cells)[1]).sum())


def _blur(cells: _tails.Cells) -> float:
    """The distance from the cells to the means of their rows, which a score shared by a row cannot see."""
    return float(cells.copies @ np.abs(cells.means - row_summary(cells)[1][cells.rows])) / (2 * cells.total)
