"""Melded intervals, after Fay, Proschan and Brittain (2015) and, for pairs, Fay and Lumbard (2021).

Clopper and Pearson's ends for x hits in n trials are quantiles of a lower variable, Beta(x, n - x + 1), and
of an upper one, Beta(x + 1, n - x). The melded lower end for a function of two probabilities is a quantile of
that function of two such variables, each the lower or the upper one, whichever makes the function smaller.

Each variable is rounded toward that side on a fine grid, so the interval is never narrower than the exact
one, and takes the same time at any size. docs/proofs/effects.md says what is known of its coverage.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import special

from urnstat._arrays import Floats
from urnstat._results.combining import divide
from urnstat._tails.single import log_binomial_tail, log_hypergeometric_tail

_CELLS = 4096
_BISECTIONS = 18
_PROBES = np.geomspace(1, 2000, 100)
"""Distances from the mode, in standard deviations, at which a grid may end."""
_OFF_GRID = 1e-4
"""The share of the error for each of the four tails that two grids leave out."""


class _Variable(NamedTuple):
    """Ascending values, with upper bounds on their chances."""

    values: Floats
    chances: Floats


def lower_ends(hits: int, trials: int, base_hits: int, base_trials: int, error: float) -> list[float]:
    """For the difference, the ratio and the odds ratio of one probability against a base."""
    for_quantile, off_grid = divide(error, [1 - 4 * _OFF_GRID, _OFF_GRID], copies=[1, 4])
    # One minus the base's upper variable is the lower variable of its misses.
    own, misses = _log_odds(hits, trials, off_grid), _log_odds(base_trials - base_hits, base_trials, off_grid)

    def quantile(scale: Callable[[Floats], Floats]) -> float:
        terms = own._replace(values=scale(own.values)), misses._replace(values=-scale(-misses.values))
        return _quantile(*terms, np.add, np.subtract, for_quantile)

    ends = [quantile(special.expit), math.exp(quantile(special.log_expit)), math.exp(quantile(np.positive))]
    if log_hypergeometric_tail(hits, trials, hits + base_hits, trials + base_trials) < math.log(error):
        # The exact ends are then past no effect, and the grid must not hide that.
        return [max(end, math.nextafter(at, 2)) for end, at in zip(ends, (0, 1, 1), strict=True)]
    return ends


def paired_difference(gained: int, lost: int, pairs: int, error: float) -> float:
    """The lower end for the chance that a pair gains the outcome, less the chance that it loses it."""
    return _paired_product(gained, lost, pairs, special.expit, error)


def paired_ratio(gained: int, lost: int, kept: int, error: float) -> float:
    """The lower end for the ratio r of the outcome's chances, after over before.

    If a pair that holds the outcome changes with chance c, (r - 1) / (r + 1) has the factor c / (2 - c).
    """
    # That factor is the probability whose odds are half of c's.
    end = _paired_product(gained, lost, gained + lost + kept, lambda z: special.expit(z - math.log(2)), error)
    ratio = (1 + end) / (1 - end)
    return max(ratio, math.nextafter(1, 2)) if end > 0 else ratio


def _paired_product(
    gained: int, lost: int, pairs: int, factor: Callable[[Floats], Floats], error: float
) -> float:
    """The lower end for 2 g - 1, where a change is a gain with chance g, times a factor that rises.

    The factor is a function of the log odds that a pair changes.
    """
    for_quantile, off_grid = divide(error, [1 - 4 * _OFF_GRID, _OFF_GRID], copies=[1, 4])
    changed = gained + lost
    gains = _log_odds(gained, changed, off_grid)
    positive = log_binomial_tail(gained, changed, 0.5) < math.log(error)
    if positive:
        changes = _log_odds(changed, pairs, off_grid)
    else:
        stays = _log_odds(pairs - changed, pairs, off_grid)
        changes = _Variable(-stays.values[::-1], stays.chances[::-1])
    factors = changes._replace(values=np.maximum(factor(changes.values), 1e-300))
    leads = gains._replace(values=np.tanh(gains.values / 2))
    end = _quantile(factors, leads, np.multiply, np.divide, for_quantile)
    return max(end, math.nextafter(0, 1)) if positive else end


def _log_odds(hits: int, trials: int, off_grid: float) -> _Variable:
    """The log odds of the lower variable, rounded down. Their density is log-concave."""
    if not hits:
        return _Variable(np.array([-math.inf]), np.ones(1))
    a, b = float(hits), float(trials - hits + 1)
    # Steps from the mode are taken on the side of the smaller count, where no digits cancel.
    fewer, total, sign = min(a, b), a + b, 1 if a <= b else -1

    def log_density(steps: Floats) -> Floats:
        return fewer * sign * steps - total * np.log1p(
            fewer / total * np.expm1(np.minimum(sign * steps, 700))
        )

    probes, floor = _PROBES * math.sqrt(1 / a + 1 / b), math.log(off_grid) - 1
    left, right = (side[np.argmax(log_density(side) < floor)] for side in (-probes, probes))
    edges, mode = np.linspace(left, right, _CELLS + 1), math.log(a / b)
    middles, at_edges = (edges[:-1] + edges[1:]) / 2, log_density(edges)
    # In each cell the log density lies below its tangent at the middle, and above its chord.
    slopes = fewer - total * special.expit(sign * (mode + middles))
    above = np.exp(log_density(middles)) * np.cosh(slopes * (edges[1] - edges[0]) / 2)
    below = np.exp((at_edges[:-1] + at_edges[1:]) / 2)
    return _Variable(mode + edges[:-1], above / below.sum())


def _quantile(first: _Variable, second: _Variable, join: np.ufunc, undo: np.ufunc, error: float) -> float:
    """A value that `join(first, second)` is below with chance at most `error`. It must rise with `second`."""
    corners = join.outer(first.values[[0, -1]], second.values[[0, -1]])
    low, high = float(corners.min()), float(corners.max())
    cumulative = np.append(0, np.cumsum(second.chances))
    for _ in range(_BISECTIONS if math.isfinite(low) else 0):
        middle = (low + high) / 2
        if first.chances @ cumulative[second.values.searchsorted(undo(middle, first.values))] <= error:
            low = middle
        else:
            high = middle
    return low
