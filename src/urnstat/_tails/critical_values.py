"""The threshold at which an upper tail falls to a given level.

A first search uses the saddle point's estimates, which are cheap. A second starts from its answer and uses
proven brackets, so the threshold that comes back has been checked.
"""

import math
from collections.abc import Callable
from functools import cache, partial

from scipy.special import ndtri_exp

from urnstat._secant import crossing
from urnstat._tails.bounds.majorization import RateGroups, compressible
from urnstat._tails.bracket import Bracket
from urnstat._tails.cells import Cells, Score
from urnstat._tails.engine import estimate_log_tail, upper_tail
from urnstat._tails.moments import mean_and_spread

_TIGHT_FACTOR = 1.11
"""Any tight bracket's top is within this factor of the truth."""
_COSTLY_SAMPLES = 10**6
"""From this many samples on, a wide bracket means that the work ran out, not that the law is lumpy."""
_ESTIMATE_WITHIN, _PROVEN_WITHIN = 0.03, 0.12
"""How far below its target a search may leave a log tail."""
_RESCALE, _RESCALINGS = 4, 40
"""The factor by which a spread that proves too small is raised, and how often at most."""
_WIDE_MEAN, _MOST_CELLS_TO_WIDEN = 500, 300
_WIDTH_PER_DEPTH, _WIDEST = 0.02, 0.4
"""Few cells with so great a mean are slow to bracket closely, and a small alpha hardly feels the width."""


def _normal_score(log_tail: float) -> float:
    """The normal score of a tail, on which thresholds act about linearly."""
    return -float(ndtri_exp(min(log_tail, -1e-12)))


def _threshold(
    log_tail: Callable[[float], float], target: float, within: float, start: float, spread: float
) -> float:
    """A threshold whose log tail is at most `target`, and if it can be, by under `within`; or else inf.

    `spread` is about how far the threshold moves for each unit of normal score.
    """
    aim = _normal_score(target)
    precision = 2 * (_normal_score(target - within) - aim)

    def surplus(threshold: float) -> float:
        return _normal_score(log_tail(threshold)) - aim

    _, enough = crossing(surplus, start, unit=spread, precision=precision)
    return math.inf if enough is None else enough


def _estimate(cells: Cells, score: Score, log_tail: float) -> tuple[float, float]:
    """The threshold at which the saddle point puts this tail, and how it moves with the normal score."""
    typical = RateGroups(cells).typical() if compressible(cells) else cells
    mean, spread = mean_and_spread(typical, score)
    spread = max(spread, 1e-9 * abs(mean), 1e-100)
    estimate, aim = cache(partial(estimate_log_tail, typical, score)), _normal_score(log_tail)
    start = mean + aim * spread
    # A skewed sum's tail falls far more slowly than its spread suggests, so the unit is measured afresh.
    # A threshold below the mean is not out in that tail, and keeps the unit that it has.
    for _ in range(_RESCALINGS):
        if aim <= 0 or _normal_score(estimate(start)) > aim / 2:
            break
        spread *= _RESCALE
        start = mean + aim * spread
    threshold = _threshold(estimate, log_tail, _ESTIMATE_WITHIN, start, spread)
    if math.isinf(threshold):
        return start, spread
    rise = _normal_score(estimate(threshold)) - _normal_score(estimate(threshold - spread / 2))
    if 2 * rise > 1 / _RESCALE:
        return threshold, spread / min(2 * rise, _RESCALE)
    return threshold, spread * _RESCALE


def estimate_critical_value(cells: Cells, score: Score, log_alpha: float) -> float:
    """Near what `critical_value` returns, to steer searches. It is no bound."""
    return _estimate(cells, score, log_alpha - 0.2)[0]


def critical_value(
    cells: Cells, score: Score, log_alpha: float, *, width: float | None = None
) -> tuple[float, Bracket]:
    """About the least threshold whose upper tail is proven to be at most alpha, and that tail.

    It leaves room for the width of a bracket, so that the top of any tight bracket at or beyond it is at
    most alpha too. The threshold is inf if none is found.
    """
    few_cells = cells.copies[cells.means > 1].sum() < _MOST_CELLS_TO_WIDEN
    if width and few_cells and cells.means.max() > _WIDE_MEAN:
        width = max(width, min(-_WIDTH_PER_DEPTH * log_alpha, _WIDEST))
    within = max(_PROVEN_WITHIN, width or 0)
    brackets = {math.inf: Bracket(-math.inf, -math.inf, "enumeration")}

    def proven(threshold: float) -> float:
        bracket = brackets[threshold] = upper_tail(cells, score, threshold, width=width)
        log_tail = bracket.log_high
        if bracket.method != "enumeration":
            log_tail += math.log(_TIGHT_FACTOR)
        if bracket.tight or cells.total < _COSTLY_SAMPLES:
            return log_tail
        # Each such try spends a whole budget: settle for a near one, or overshoot to get one.
        if log_tail > log_alpha:
            return log_tail + 0.3
        return log_alpha if log_tail > log_alpha - 1 else log_tail

    log_start = log_alpha - math.log(_TIGHT_FACTOR) - within / 2 - (width or 0) / 3
    start, spread = _estimate(cells, score, log_start)
    threshold = _threshold(proven, log_alpha, within, start, spread)
    return threshold, brackets[threshold]
