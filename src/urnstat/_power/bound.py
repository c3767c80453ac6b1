"""How often a test can pass a distribution that is far from its reference, whatever the reference.

The test passes when a convex statistic's sum is at most a threshold and no impossible outcome is seen. The
bounds here are proven in docs/proofs/miss-bound.md.
"""

import math
from dataclasses import dataclass

from urnstat._power.binomial_bounds import any_set, list_sets
from urnstat._power.chernoff import Multipliers, Rows, certify
from urnstat._power.laplace_transform import COARSE, FINE, Detail
from urnstat._power.multipliers import choose
from urnstat._secant import crossing
from urnstat._statistics.statistic import Statistic

_FEWEST_CELLS = 5
"""With fewer outcomes than this, Chernoff's bound is not worth computing."""
_USEFUL_LOGS = (-1000, -1)
"""The multipliers of a bound outside this range are a poor start for the next."""
_NEWTON_STEPS = 5
_NEAR = 0.4
"""Multipliers chosen for a threshold this many standard deviations away are nearly the best."""
_FARTHEST = 60
"""No threshold is sought more standard deviations than this below the guess."""
_ROUNDING = 1e-13


@dataclass(frozen=True)
class MissBound:
    """A proven bound on the miss."""

    log_miss: float
    starts: tuple[Multipliers | None, ...] = ()
    """Where the search for a nearby bound should start, in each case."""
    lines: tuple[tuple[float, float], ...] = ()
    """For each case, the log of Chernoff's bound and θ, by which that grows with the threshold."""


def miss_bound(
    statistic: Statistic,
    threshold: float,
    epsilon: float,
    *,
    start: MissBound | None = None,
    sets: bool = True,
) -> MissBound:
    """Bounds the chance of passing, over every distribution at least `epsilon` from the reference.

    `start`, a bound for a similar problem, saves time. Without `sets`, the bound is Chernoff's alone.
    """
    _require_convex(statistic)
    if math.isinf(threshold):
        return MissBound(0.0 if threshold > 0 else -math.inf)
    warm = iter(start.starts if start else ())
    lines, starts = [], []
    for rows in _cases(statistic, epsilon):
        if rows.reach < epsilon:
            continue
        multipliers = choose(rows, threshold, epsilon, next(warm, None))
        certificates = certify(rows, threshold, multipliers)
        log_miss = min((each.log_miss(epsilon) for each in certificates), default=math.inf)
        lines.append((log_miss, multipliers.theta))
        starts.append(multipliers if _USEFUL_LOGS[0] < log_miss < _USEFUL_LOGS[1] else None)
    chernoff = max((log_miss for log_miss, _ in lines), default=0.0)
    by_sets = _by_sets(statistic, threshold, epsilon) if sets else 0.0
    return MissBound(min(chernoff, by_sets, 0.0), tuple(starts), tuple(lines))


def highest_threshold(
    statistic: Statistic,
    epsilon: float,
    log_miss: float,
    guess: float,
    spread: float,
    *,
    start: MissBound | None = None,
) -> float:
    """About the highest threshold whose miss is proven to be at most exp(`log_miss`), or minus infinity.

    The search begins at `guess`, and `spread` is about the standard deviation of the sum.
    """
    best = -math.inf
    for _ in range(_NEWTON_STEPS):
        start = miss_bound(statistic, guess, epsilon, start=start, sets=False)
        if not start.lines or not all(math.isfinite(log) for log, _ in start.lines):
            break
        # Any θ is valid at any threshold, so this is proven however far it is from the guess.
        move = min((log_miss - log) / theta for log, theta in start.lines)
        best = max(best, guess + move - _ROUNDING * (abs(guess) + abs(move)))
        if abs(move) < _NEAR * spread:
            break
        guess += max(move, -2 * spread)
    if best > -math.inf and _by_sets(statistic, best, epsilon) > log_miss:
        return best

    def surplus(negated: float) -> float:
        return (log_miss - _by_sets(statistic, -negated, epsilon)) / math.sqrt(2 - 2 * log_miss)

    negated = crossing(surplus, -guess, high=_FARTHEST * spread - guess, unit=spread, precision=0.01)[1]
    return best if negated is None else max(best, -negated)


def farthest(statistic: Statistic, threshold: float, log_miss: float, *, guess: float = 0.1) -> float:
    """A distance from which on every distribution passes with at most the chance exp(`log_miss`), or 1.

    The answer is sharpest when it is within a factor of about 3 of `guess`, and the score is tuned to that.
    """
    _require_convex(statistic)
    distances = []
    for rows in _cases(statistic, guess, COARSE):
        certificates = certify(rows, threshold, choose(rows, threshold, guess, None, log_miss))
        distances.append(min([rows.reach, *(each.distance(log_miss) for each in certificates)]))
    sets = list_sets(statistic, threshold) or any_set(statistic, threshold)
    return max(min(max(distances, default=1.0), sets.distance(log_miss) if sets else 1.0), 0.0)


def _by_sets(statistic: Statistic, threshold: float, epsilon: float) -> float:
    sets = list_sets(statistic, threshold) or any_set(statistic, threshold)
    return sets.log_miss(epsilon) if sets else 0.0


def _cases(statistic: Statistic, epsilon: float, detail: Detail = FINE) -> list[Rows]:
    return Rows(statistic, epsilon, detail).cases() if statistic.cells.copies.sum() >= _FEWEST_CELLS else []


def _require_convex(statistic: Statistic) -> None:
    if not statistic.convex:
        raise ValueError(f"The miss of {statistic.name!r} cannot be bounded, because it is not convex.")
