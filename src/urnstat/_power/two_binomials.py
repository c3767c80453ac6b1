"""How often Fisher's test misses a set of outcomes that is likelier in one sample than in the other.

The set's counts are two independent binomials. docs/proofs/two-samples.md has the proofs.
"""

import math

import numpy as np
from scipy.special import log_ndtr, ndtr, ndtri_exp, owens_t

from urnstat._arrays import Floats
from urnstat._secant import crossing
from urnstat._tails.single import MOST_EXCESS, log_binomial_tail, log_hypergeometric_tail

Sizes = tuple[int, int]

_NODES = 400
"""The counts at which the boundary of the test is found. All that matter, up to a deviation of about 50."""
_TERMS = 64
"""Each hypergeometric tail is summed in this many strides, which overstates it by under 0.5%."""
_PRECISION = 0.002
"""Of the boundary, in standard deviations."""
_NEWTON_STEPS = 8
_FAR = 30
"""Beyond this many deviations, Owen's function is near underflow."""


def log_exact_miss(sizes: Sizes, high: float, low: float, log_level: float) -> float:
    """Bounds the chance that Fisher's upper tail exceeds the level, if the set's chances are these."""
    first, second = sizes
    spread, other = math.sqrt(first * high * (1 - high)), math.sqrt(second * low * (1 - low))
    noise = math.hypot(spread / first, other / second) + 1 / first
    deviations = min(max((high - low) / noise + float(ndtri_exp(log_level)), 0.0), _FAR)
    # Misses gather at this count. Between two nodes, the lower one stands for all.
    centre = first * high - deviations * spread**2 / (first * noise)
    reach = math.asinh(deviations + 10)
    offsets = (spread + 8) * np.sinh(np.linspace(-reach, reach, _NODES))
    nodes = np.unique(np.append(0, np.clip(np.rint(centre + offsets), 0, first)))
    least_passing = np.maximum.accumulate(_boundary(sizes, nodes, log_level - MOST_EXCESS))
    passes = np.exp(log_binomial_tail(least_passing, second, low))
    passes = np.append(np.maximum.accumulate(passes[::-1])[::-1], 0)
    below_next = np.exp(log_binomial_tail(np.append(nodes[1:] - 1, first), first, high, upper=False))
    return min(math.log(float(below_next @ -np.diff(passes)) * (1 + 1e-12) + 1e-300), 0.0)


def least_gap(sizes: Sizes, log_chance: float) -> float:
    """A gap between the set's two shares that noise alone reaches with at most this chance.

    Fisher's tail at any wider gap is at most the chance too, whatever the set's probability.
    """

    def spare(deviations: float) -> float:
        return (log_chance - _log_positive_parts(sizes, deviations)) / max(deviations, 1)

    steps = 1 / sizes[0] + 1 / sizes[1]
    start = max(-float(ndtri_exp(log_chance)), 0.1)
    deviations = crossing(spare, start, 1e-9, unit=1, precision=1e-4)[1]
    return math.inf if deviations is None else steps + deviations * math.sqrt(steps) / 2


def log_worst_miss(sizes: Sizes, epsilon: float, log_level: float) -> float:
    """Bounds `log_exact_miss` for all chances that are `epsilon` or more apart."""
    steps = 1 / sizes[0] + 1 / sizes[1]
    room = epsilon - least_gap(sizes, log_level - MOST_EXCESS) - steps
    return _log_positive_parts(sizes, 2 * room / math.sqrt(steps)) if room > 0 else 0.0


def _log_positive_parts(sizes: Sizes, deviations: float) -> float:
    """log P(aY⁺ + bZ⁺ ≥ deviations) for independent standard normals, with a² and b² the sizes' shares."""
    if deviations > _FAR:
        return math.log(2) + float(log_ndtr(-deviations))
    a, b = (math.sqrt(size / sum(sizes)) for size in sizes)
    both = owens_t(deviations, a / b) + owens_t(deviations, b / a)
    return math.log(both + (ndtr(-deviations / a) + ndtr(-deviations / b)) / 2) + 1e-9


def _boundary(sizes: Sizes, counts: Floats, log_level: float) -> Floats:
    """For each count of the first sample, a count of the second below which the test surely rejects."""
    first, second = sizes
    aim, shares = float(ndtri_exp(log_level)), (counts + 0.5) / (first + 1)
    spreads = second * np.sqrt(shares * (1 - shares) * (1 / first + 1 / second))
    rejected, passed = np.full(len(counts), -1.0), np.full(len(counts), float(second))
    guesses, step = second * shares + aim * spreads, 0
    while len(open_ := np.flatnonzero(passed - rejected > np.maximum(_PRECISION * spreads, 1))):
        low, high, x = rejected[open_], passed[open_], counts[open_]
        tried = np.clip(
            np.rint(guesses[open_] if step < _NEWTON_STEPS else (low + high) / 2), low + 1, high - 1
        )
        logs = log_hypergeometric_tail(x, first, x + tried, first + second, terms=_TERMS)
        rejects = logs <= log_level
        rejected[open_], passed[open_] = np.where(rejects, tried, low), np.where(rejects, high, tried)
        # Going a little past the root closes the bracket from its other side.
        moves = np.clip(aim - ndtri_exp(logs), -4, 4) + np.where(rejects, 0.4, -0.4) * _PRECISION
        pooled = (x + tried + 0.5) / (first + second + 1)
        guesses[open_] = tried + moves * second * np.sqrt(pooled * (1 - pooled) * (1 / first + 1 / second))
        step += 1
    return rejected + 1
