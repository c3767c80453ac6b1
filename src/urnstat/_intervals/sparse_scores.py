"""Scores of an outcome's two counts, whose sum bounds the distance between two sparse samples' sources.

Outcomes that repeat show how evenly the two samples split them, and the numbers seen once, twice and so on
show how much mass can hide on outcomes too rare to repeat. A score weighs both. Its design only steers: it is
`excess` that makes a bound of it. docs/proofs/sparse-distance.md defines the terms.
"""

import math
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
from scipy import special

from urnstat._arrays import Floats

TOP = 32
"""The greatest pooled count with a score of its own. Past it, only the gap between the counts is scored."""
COUNTS = np.arange(TOP + 1)
POOLED, GAPS = COUNTS[:, None] + COUNTS, np.abs(COUNTS[:, None] - COUNTS)
_OTHERS = COUNTS[:-1]
"""With how many others a sample may share an outcome that has a score of its own."""
_SECOND = COUNTS[1:] - COUNTS[:, None]
"""For each first count and each pooled count from 1, the second count. It is negative where there is none."""
_WAYS = special.comb(COUNTS[1:], COUNTS[:, None])
_RATES = 16 / 1.15 ** np.arange(64)
"""The pooled mean counts that scores are designed for."""
_WIDENINGS = {1.0: 0.7, 2.0: 0.2, 4.0: 0.1}
"""The distances that they are designed for, over the least that can be proven, with the prior of each."""
_SDS = 4.0
"""About how many standard deviations a bound lies from the data."""
_STEEPEST = 0.1
"""The greatest slope, which keeps every exponential of a score far from overflow."""
_MARGIN = 0.005
"""Charges grow as 1 / rate^2. Far above its rate a design leaves this share of that, for `excess` to use."""
_ELSEWHERE = 0.02
"""The share of samples that a design expects on outcomes of other rates, so that those cost little."""
_BLOCKS = 16
"""Imbalances are taken in so many blocks, which each fit the processor's cache."""


@dataclass(frozen=True, eq=False)
class Score:
    """The counts x and y score ``slope * abs(x - y) + table[x, y]``. Given x + y, it grows with the gap."""

    slope: float
    table: Floats
    """0 where x + y is 0, or is above `TOP`."""
    prior: float


def scores_for(samples: float, low: float = 0, high: float = math.inf) -> list[Score]:
    """Of the scores for about this many samples in all, those for the rates from `low` to `high`.

    The priors of all the scores total 1. Neither they nor the scores depend on the counts.
    """
    samples = 2 ** (round(2 * math.log2(samples)) / 2)
    rates = [rate for rate in _RATES if least_provable(rate, samples) < 1]
    low, high = min(low, rates[0]), max(high, rates[-1])
    return [score for rate in rates if low <= rate <= high for score in _scores(rate, samples, len(rates))]


@lru_cache(maxsize=1024)
def _scores(rate: float, samples: float, rates: int) -> list[Score]:
    return [
        Score(*_design(rate, min(widening * least_provable(rate, samples), 1), samples), prior / rates)
        for widening, prior in _WIDENINGS.items()
    ]


def least_provable(rate: float, samples: float) -> float:
    """About the bound that fair data would get, if every outcome had this pooled mean count."""
    return math.sqrt(_SDS * math.sqrt(2 / (samples * rate)))


def _design(rate: float, distance: float, samples: float) -> tuple[float, Floats]:
    """The slope and table that best rule out `distance`, on outcomes of about this pooled mean count."""
    slope = min(2 * distance * rate * _SDS / math.sqrt(2 * samples * rate), _STEEPEST)
    # (x - y)^2 - x - y has the mean k (k - 1) b^2, at a pooled count k and an imbalance b.
    weights = 1 / np.hypot(1, _OTHERS / (2 * rate + 3)) / (2 * distance * rate)
    others = np.clip(POOLED - 1, 0, TOP - 1)
    table = slope * weights[others] * (GAPS**2 - POOLED) * (POOLED <= TOP)
    fair = _split_means(np.exp(-table), np.zeros(1))[0]
    charges = _charges(weights * _OTHERS, rate, slope)
    table += np.log(fair / np.maximum(1 - slope * (_OTHERS + 1) * charges, 0.05))[others]
    return slope, np.where((POOLED > 0) & (POOLED <= TOP), table - slope * GAPS, 0)


def _charges(curvatures: Floats, rate: float, slope: float) -> Floats:
    """What to charge a sample that shares its outcome with j others, and so earns ``curvatures[j] * b**2``.

    At every rate, the mean charge must cover the most by which b can exceed the mean earnings. Among such
    charges these have the least mean and noise near `rate`, by Lawson and Hanson's least distance method.
    """
    from scipy.optimize import nnls

    rates, laws = _covered_rates(min(rate, 1))
    earned = laws @ curvatures
    needed = np.where(earned < 0.5, 1 - earned, 1 / np.maximum(4 * earned, 2))
    needed += (rates > 2.5 * rate) * _MARGIN / rate**2
    usual = (1 - _ELSEWHERE) * _poisson(np.array([rate]))[0] + _ELSEWHERE / TOP
    noise = slope * (_OTHERS + 1) * usual
    unconstrained, target = -usual / noise, np.eye(TOP + 1)[-1]
    system = np.vstack([(laws / np.sqrt(noise)).T, needed - laws @ unconstrained])
    residuals = system @ nnls(system, target, maxiter=10_000)[0] - target
    return unconstrained - residuals[:-1] / residuals[-1] / np.sqrt(noise)


@lru_cache(maxsize=len(_RATES))
def _covered_rates(rate: float) -> tuple[Floats, Floats]:
    """A grid from far below `rate`, and at each the law of the others, given that they have a score."""
    rates = np.append(0, np.geomspace(rate / 30, 1.5 * TOP, 150))
    laws = _poisson(rates)
    return rates, laws / laws.sum(axis=1, keepdims=True)


@lru_cache(maxsize=256)
def excess(score: Score) -> float:
    """A number u with log E exp(-score) + slope |λ - μ| <= u (λ + μ), for all Poisson means λ and μ."""
    slope, imbalances, pooled = score.slope, np.linspace(0, 1, 801), _OTHERS + 1
    # These means fall as the imbalance grows, so each step of imbalances takes them from its lower end.
    means = _split_means(np.exp(-slope * GAPS - score.table), imbalances[:-1])
    decays = slope * imbalances[:-1] - slope**2 / 2
    terms = np.expm1(np.log(means) + decays[:, None] * pooled) / pooled

    peaks = np.concatenate([_peaks(block) for block in np.split(terms, _BLOCKS)])
    # Past the last rate, the counts with a score of their own have a chance under 1e-30.
    worst = np.maximum(peaks, 1e-30 * np.abs(terms).max())
    return float(np.max(slope * imbalances[1:] + np.expm1(-decays) + np.exp(-decays) * worst))


def _peaks(terms: Floats) -> Floats:
    """For each row, a bound on its mean over the number of others, at any rate up to the grid's last."""
    laws, sags = _rate_grid()
    values = terms @ laws
    # Between two rates the sum can pass both its ends only as far as its second derivative allows.
    bends = np.abs(np.diff(terms, 2, axis=1, append=np.zeros((len(terms), 2))))
    peaks: Floats = (np.maximum(values[:, 1:], values[:, :-1]) + bends @ sags).max(axis=1)
    return peaks


@cache
def _rate_grid() -> tuple[Floats, Floats]:
    """The law of the others at each of many rates, and what a unit bend can add between each two."""
    rates = np.concatenate([[0], np.geomspace(1e-4, 8, 500), np.arange(8.125, 64, 0.125), np.arange(64, 161)])
    greatest = _poisson(np.clip(_OTHERS, rates[:-1, None], rates[1:, None]))
    return _poisson(rates).T, greatest.T * np.diff(rates) ** 2 / 8


def _poisson(rates: Floats) -> Floats:
    """For each rate, or row of rates, the chance of each number of others."""
    rates = rates.reshape(len(rates), -1)
    return np.exp(special.xlogy(_OTHERS, rates) - rates - special.gammaln(_OTHERS + 1))


def _split_means(table: Floats, imbalances: Floats) -> Floats:
    """For each imbalance below 1, the mean of table[x, y] given each pooled count from 1 to `TOP`."""
    chances = (1 + imbalances[:, None]) / 2
    terms = _WAYS * table[COUNTS[:, None], _SECOND]
    return (chances / (1 - chances)) ** COUNTS @ terms * (1 - chances) ** COUNTS[1:]
