"""Thresholds on equal cells: chosen as sums of scores, and shown in the statistic's own units."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import cache, partial

import numpy as np

from urnstat import _tails
from urnstat._power.two_level import LOG_UNDERFLOW, TwoLevel
from urnstat._secant import crossing
from urnstat._statistics import Statistic
from urnstat._tails import Bracket
from urnstat._tails.moments import mean_and_spread

_BRACKET_WIDTH = 0.035
"""The relative width of a bracket, which leaves room within the 5% that `worst_case` promises."""
_LOGS_PER_DEVIATION = 4
"""About how fast the log of a tail moves with its threshold."""
_PRECISION = 0.002
"""In standard deviations. It is under 1% of a tail."""
_MISS_MARGIN, _ATTEMPTS = 0.08, 8
"""In standard deviations, the room that lets a few dozen ranges cover all two-level alternatives."""
_ENUMERATED_CELLS, _ENUMERATED_SAMPLES = 6, 500
"""Within both, the sums are so lumpy that enumerating them is quicker than a bracket."""
_FLOAT_STEPS = 2**46
"""With more outcomes than this, floats near 1 blur neighbouring values of the empirical distance."""


def false_alarm(statistic: Statistic, cut: float) -> Bracket:
    """The null probability of a sum of `cut` or more."""
    cells = statistic.cells
    small = cells.copies.sum() <= _ENUMERATED_CELLS and cells.total <= _ENUMERATED_SAMPLES
    patience = _tails.PATIENCE if small else 0
    return _tails.upper_tail(cells, statistic.score, cut, width=_BRACKET_WIDTH, patience=patience)


def at_level(statistic: Statistic, alpha: float, *, headroom: float = 1.0) -> tuple[float, Bracket]:
    """The least sum whose upper tail is proven to be at most `alpha`, and that tail.

    Unless it was enumerated, the tail is at most `alpha` even when multiplied by `headroom`.
    """
    start, tail = _tails.critical_value(statistic.cells, statistic.score, math.log(alpha), width=0.05)
    if start == math.inf:
        return start, tail
    tails = cache(partial(false_alarm, statistic))

    def surplus(cut: float) -> float:
        tail = tails(cut)
        return math.log(alpha if tail.method == "enumeration" else alpha / headroom) - tail.log_high

    cut = _crossing(surplus, statistic, start)[-1]
    return (cut, tails(cut)) if surplus(cut) >= 0 else (start, tail)


def at_miss(family: TwoLevel, log_miss: float, start: float) -> float:
    """About the highest sum whose worst miss is proven to be at most exp(`log_miss`), or minus infinity."""
    if not family.most_heavy:
        return math.inf
    aim = log_miss - _MISS_MARGIN * math.sqrt(1 - log_miss)
    for _ in range(_ATTEMPTS):
        heavy = family.hardest(start)

        def excess(cut: float, heavy: int = heavy, aim: float = aim) -> float:
            return family.miss(cut, heavy, heavy).log_high - aim

        start = _crossing(excess, family.statistic, start, 10 * _PRECISION)[0]
        if family.worst(start, enough=log_miss).bracket.log_high <= log_miss:
            return start
        aim -= (log_miss - aim) / 2
    return -math.inf


def balanced(family: TwoLevel, heavy: int | None) -> float:
    """The sum at which the larger of the two errors is least."""
    statistic = family.statistic

    @cache
    def log_errors(cut: float) -> tuple[float, float]:
        raised = heavy or family.hardest(cut)
        log_miss = family.miss(cut, raised, raised, _BRACKET_WIDTH).log_high
        return max(false_alarm(statistic, cut).log_high, LOG_UNDERFLOW), max(log_miss, LOG_UNDERFLOW)

    start = (_tails.mean_score(statistic.cells, statistic.score) + family.mean(heavy or family.nearest())) / 2
    ends = _crossing(lambda cut: log_errors(cut)[1] - log_errors(cut)[0], statistic, start)
    return min(reversed(ends), key=lambda cut: max(log_errors(cut)))


def to_value(family: TwoLevel, cut: float) -> float | Fraction:
    """The threshold that users see. A value that ties with it counts as beyond, however it was rounded."""
    statistic = family.statistic
    value = statistic.value(cut)
    if not math.isfinite(value) or not _is_whole(statistic):
        return value
    if _needs_fractions(family):
        return 1 - Fraction(statistic.cells.total - int(cut), family.n)
    if abs(statistic.scale) == 1 and value.is_integer():
        return value
    return value - math.copysign(min(1e-13 * abs(value), abs(statistic.scale) / 8), statistic.scale)


def to_sum(family: TwoLevel, threshold: float | Fraction) -> float:
    """The sum for a user's threshold, or an infinity if it lies far outside what samples can give."""
    cut, (least, most) = _exact_sum(family, threshold), _range_of_sums(family)
    margin = abs(least) + abs(most) + 1
    if cut > most + margin:
        return math.inf
    return -math.inf if cut < least - margin else float(cut)


def _exact_sum(family: TwoLevel, threshold: float | Fraction) -> float | Fraction:
    """A threshold that is a rounding error past a tie still includes it."""
    statistic = family.statistic
    cut = statistic.sum_at(float(threshold))
    if math.isinf(cut) or not _is_whole(statistic):
        return cut
    if _needs_fractions(family):
        exact = threshold if isinstance(threshold, Fraction) else Fraction(float(threshold))
        return statistic.cells.total - (1 - exact) * family.n
    return cut - min(1e-14 * (abs(cut) + abs(statistic.offset / statistic.scale)), 0.25)


def _range_of_sums(family: TwoLevel) -> tuple[float, float]:
    """A convex statistic is least when the counts are even, and largest when all are in one outcome."""
    n, total = family.n, family.statistic.cells.total
    even, left = divmod(total, n)
    counts = np.array([even, even + 1, 0, total])
    low, high, empty, full = family.statistic.score(np.zeros_like(counts), counts).tolist()
    return (n - left) * low + left * high, (n - 1) * empty + full


def _needs_fractions(family: TwoLevel) -> bool:
    return family.statistic.name == "tv" and family.n > max(_FLOAT_STEPS, family.statistic.cells.total)


def _is_whole(statistic: Statistic) -> bool:
    """Whether the scores of likely counts are whole numbers."""
    near = np.unique((int(statistic.cells.means[0]) + np.arange(-12, 13)).clip(0, statistic.cells.total))
    scores = statistic.score(0 * near, near)
    return bool(np.all(scores == np.rint(scores)) and np.abs(scores).max() < 2**45)


def scale_of(statistic: Statistic, near: float) -> tuple[float, bool]:
    """The unit in which to search for a threshold `near` some value, and whether sums are whole."""
    whole = _is_whole(statistic)
    spread = mean_and_spread(statistic.cells, statistic.score)[1]
    return max(spread, 1e-9 * abs(near), 1.0 if whole else 1e-100), whole


def _crossing(
    surplus: Callable[[float], float], statistic: Statistic, start: float, precision: float = _PRECISION
) -> list[float]:
    """Sums close together on either side of the point where `surplus`, a rising difference of logs, is 0."""
    unit, whole = scale_of(statistic, start)
    ends = crossing(
        lambda cut: surplus(float(cut)) / _LOGS_PER_DEVIATION,
        start,
        unit=unit,
        precision=precision,
        whole=whole,
    )
    return [float(end) for end in ends if end is not None]
