"""Confidence sequences: bounds that, with chance `error` at most, fail at some look.

Each one is the value past which a single term of an e-value would exceed 1 / `error`.
"""

import math
from collections.abc import Callable

import numpy as np
from scipy import special

from urnstat._arrays import Floats, Ints
from urnstat._groups.bets import Balance
from urnstat._groups.e_values import LOG_SIZE_WEIGHTS, ROUNDING, SIZES, plateau
from urnstat._intervals.intervals import kuiper_radius
from urnstat._results.combining import divide

_BLOCK = 2**11
"""So many counts at a time, against all tilts, stay in the cache."""
_LOG_GAP_WEIGHTS = plateau(np.log(SIZES), math.log(0.08), 2.6)
"""Hoeffding's bound is for groups of middling mass, whose best tilts are smaller than a rare group's."""
_EPOCHS = np.unique(np.floor(2 ** (np.arange(253) / 4)))
_LOG_EPOCH_WEIGHTS = plateau(np.log(_EPOCHS), math.log(2e4), 5.0)


def least(counts: Floats | Ints, samples: int, errors: Floats | float) -> Floats:
    """Lower bounds on binomial probabilities."""

    def bound(counts: Floats, thresholds: Floats) -> Floats:
        return (np.expm1((counts * SIZES - thresholds) / samples) / np.expm1(SIZES)).max(axis=1)

    return np.maximum(_in_blocks(bound, counts, errors, samples), 0) * (1 - 1e-12)


def most(counts: Floats | Ints, samples: int, errors: Floats | float) -> Floats:
    """Upper bounds on binomial probabilities."""

    def bound(counts: Floats, thresholds: Floats) -> Floats:
        return (np.expm1((-counts * SIZES - thresholds) / samples) / np.expm1(-SIZES)).min(axis=1)

    return np.minimum(_in_blocks(bound, counts, errors, samples) * (1 + 1e-12), 1)


def _in_blocks(
    bound: Callable[[Floats, Floats], Floats], counts: Floats | Ints, errors: Floats | float, samples: int
) -> Floats:
    counts, thresholds = np.broadcast_arrays(counts, ROUNDING * samples - np.log(np.maximum(errors, 1e-320)))
    shape, counts, thresholds = counts.shape, counts.reshape(-1, 1), thresholds.reshape(-1, 1)
    blocks = [
        bound(counts[at : at + _BLOCK].astype(float), thresholds[at : at + _BLOCK] - LOG_SIZE_WEIGHTS)
        for at in range(0, len(counts), _BLOCK)
    ]
    return np.concatenate([np.zeros(0), *blocks]).reshape(shape)


def deviation(balance: Balance, error: float) -> float:
    """How far to one side of its mean a fixed set's frequency can be, or the gap between two frequencies."""
    return float(np.min(_costs(balance, error) / (SIZES * balance.size)))


def least_distance(gaps: Floats, copies: Floats, balance: Balance, error: float) -> float:
    """A lower bound on total variation, from a mixture over all sets of outcomes.

    `copies` outcomes have each gap between their two frequencies, or between frequency and reference.
    """
    best = 0.0
    for tilt, cost in zip(SIZES * balance.size, _costs(balance, error), strict=True):
        # No tilt can give more than the observed distance less its cost.
        if copies @ np.abs(gaps) / 2 - cost / tilt > best:
            halves = tilt * gaps / 2
            best = max(best, (copies @ (np.logaddexp(halves, -halves) - math.log(2)) - cost) / tilt)
    return float(best)


def interval_ends(gap: float, balance: Balance, sizes: tuple[int, ...], error: float) -> tuple[float, float]:
    """Bounds on the distance on intervals, given that of one sample from a reference, or between two."""
    lower, upper = divide(error, [1 / 2, 1 / 2])
    radii = sum(map(_kuiper_radius, sizes, divide(lower, [1 / len(sizes)] * len(sizes))))
    return gap - radii, gap + deviation(balance, upper)


def _kuiper_radius(samples: int, error: float) -> float:
    """How far a sample can be from its source. What is proven at the start of an epoch holds ever after."""
    epoch = int(np.searchsorted(_EPOCHS, samples, side="right")) - 1
    depth = -special.lambertw(-error * math.exp(_LOG_EPOCH_WEIGHTS[epoch] - 1), -1).real
    return kuiper_radius(int(_EPOCHS[epoch]), math.exp(-depth))


def _costs(balance: Balance, error: float) -> Floats:
    """What a tilted sum must exceed, by Hoeffding's lemma."""
    return SIZES**2 * balance.spread / 8 - _LOG_GAP_WEIGHTS - balance.log_weight - math.log(error)
