"""Sharper bounds for two samples, or a table, in which just two outcomes were seen.

Others may exist all the same, and the data then decide which bound is used. So wherever a third outcome is
nearly absent, these bounds and the general ones share the error. docs/proofs/distances.md has the proof.
"""

import math
from collections.abc import Callable
from typing import Literal

import numpy as np
from scipy import special

from urnstat._arrays import Floats, Ints
from urnstat._intervals.inequalities import least_probability
from urnstat._results.combining import divide
from urnstat._results.ratios import quotient

Kind = Literal["two", "nearly two", "many"]

_STEPS = 32
"""The steps in which the chance of error is divided between two samples."""
_LEAST_WEIGHT = 0.6
"""The larger sample may still be the one that errs more, if the outcome is far rarer in it."""
_MISLED, _EITHER = 0.005, 0.49
"""Shares of the error: for each way in which counts may mislead, and for either kind of bound."""


def kind_of(error: float, *margins: Floats | Ints) -> Kind:
    """From the pooled counts of two samples, or both margins of a table."""
    total, depth = float(margins[0].sum()), _depth(error)

    def unlikely(count: float, log_copies: float) -> bool:
        """Would a count this high be too rare, among so many outcomes that expect under `depth` each?"""
        return bool(log_copies + count * math.log(depth) - special.gammaln(count + 1) <= math.log(3) - depth)

    if not unlikely(total // 2, math.log(total / depth)) or total < 2 * depth:
        return "many"  # The sample is too small for two outcomes ever to be sure.
    leading = [np.partition(np.append(margin, 0), -2)[-2:] for margin in margins]
    if any(unlikely(total - two.sum(), 0) for two in leading):
        return "many"
    sure = [
        two.sum() == total and two[0] > depth and unlikely(two[0], math.log(total / depth)) for two in leading
    ]
    return "two" if all(sure) else "nearly two"


def general_error(kind: Kind, error: float) -> float:
    """What the bound that holds for any number of outcomes may spend."""
    if kind == "many":
        return divide(error, [1 - 2 * _MISLED, 2 * _MISLED])[0]
    return _two_error(error)


def general_ends(
    ends: Callable[[float], tuple[float, float]], kind: Kind, error: float
) -> tuple[float, float]:
    """The general bounds on a distance. Those for nearly two outcomes must hold those for many."""
    low, high = ends(general_error("many", error))
    if kind == "many":
        return low, high
    wider = ends(general_error(kind, error))
    return min(low, wider[0]), max(high, wider[1])


def ratio_ends(a: int, b: int, first: Floats, second: Floats, error: float) -> tuple[Floats, Floats]:
    """For outcomes with these counts in samples of sizes `a` and `b`."""
    side = np.full(len(first), _two_error(error) / 2)
    misses, hits = _staircase(a - first, a, second, b, side)
    lows = quotient(hits, 1 - misses).min(axis=0)
    hits, misses = _staircase(first, a, b - second, b, side)
    return lows, quotient(1 - misses, hits).max(axis=0)


def distance_ends(first: Ints, second: Ints, error: float) -> tuple[float, float]:
    """Outcomes that were not seen may make up the whole distance, if that is small enough."""
    table = np.array([first, second])[:, first + second > 0]
    low, high = _gap_ends(table, np.array([_two_error(error)]))
    return low.item(), max(high.item(), _depth(error) / int(table.sum(axis=1).min()))


def table_ends(table: Floats, error: float) -> tuple[float, float]:
    """A 2 by 2 table's distance is 2 r (1 - r) times the gap between its rows, where r is one row's share.

    Other rows and columns with the mass t / N can move it by about 2 t / N. But they were then all missed
    with chance at most exp(-t), so the bounds may err exp(t) times as often. The worst t is taken.
    """
    error, total = _two_error(error), int(table.sum())
    unseen = -math.log(error) * np.linspace(0, 1, 17) ** 1.5
    for_gap, for_share = np.outer(divide(error, [0.9, 0.1]), np.exp(unseen[:-1]))
    low, high = _gap_ends(table, for_gap)
    first, second = least_probability(table.sum(axis=1)[:, None], total, for_share / 2)
    most_uneven, most_even = np.minimum(first, second), np.clip(0.5, first, 1 - second)
    mass = unseen[1:] / total
    return (
        float(np.min(2 * most_uneven * (1 - most_uneven) * low * (1 - mass) - 2 * mass)),
        float(np.max(2 * most_even * (1 - most_even) * high + 2 * mass)),
    )


def _depth(error: float) -> float:
    """An outcome that expects this count is as good as sure to be seen."""
    return math.log(3 / (_MISLED * error))


def _two_error(error: float) -> float:
    """What the bounds for two outcomes may spend, and the general ones beside them too."""
    return divide(error, [_EITHER, _MISLED], copies=[2, 4])[0]


def _gap_ends(table: Floats | Ints, errors: Floats) -> tuple[Floats, Floats]:
    """Bounds on the size of the gap between the rows' chances of a column, at each chance of error."""
    a, b = map(int, table.sum(axis=1))
    one, other = (
        np.add(*_staircase(table[0, [column]], a, table[1, [1 - column]], b, errors / 2)).min(axis=0) - 1
        for column in (0, 1)
    )
    return np.maximum(np.maximum(one, other), 0), -np.minimum(one, other)


def _staircase(first: Floats | Ints, a: int, second: Floats | Ints, b: int, errors: Floats) -> list[Floats]:
    """Rows of lower bounds on a probability in each sample. Except with chance `errors`, some row holds.

    This is Fisher's method with weights. Minus the logs of the two tails are at most exponential variables,
    and the larger sample's has the weight w, as it errs less.
    """
    w = min(max(math.sqrt(min(a, b) / max(a, b)), _LEAST_WEIGHT), 0.999)
    # The sum passes t with chance (exp(-t) - w exp(-t / w)) / (1 - w). These steps fall toward the t sought.
    threshold = -np.log(errors * (1 - w))
    for _ in range(8):
        threshold = np.log1p(-w * np.exp(threshold * (1 - 1 / w))) - np.log(errors * (1 - w))
    parts = threshold * np.arange(1, _STEPS + 1)[:, None] / _STEPS
    own, other = (1.0, w) if a <= b else (w, 1.0)
    return [
        least_probability(first, a, np.exp(-parts / own)),
        least_probability(second, b, np.exp(-parts[::-1] / other)),
    ]
