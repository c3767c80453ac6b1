"""E-values that hold at every look, as natural logs: mixtures of likelihood ratios against a null hypothesis.

Such a mixture is a martingale, so by Ville's inequality it ever reaches 1/a with chance at most a. That
needs alternatives and weights that are fixed before the data come. Terms may then be left out at will, since
that only lowers the e-value: a poor screen costs power, never validity.
"""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import special

from urnstat._arrays import Floats, Ints
from urnstat._groups.groups import GroupCheck, leading, log_shares
from urnstat._groups.nulls import Null
from urnstat._results.combining import EValuePart

ROUNDING = 1e-14
"""What rounding can add to the log of an e-value, for each sample."""
_STIRLING = 30.0
"""From here on, three terms of Stirling's series are good to 1e-13."""
_FEW_TERMS = 5000
"""Up to so many terms, trying every strength is quicker than searching for the best."""
_MEMBERS = 24
"""The groups of one check that are added up. Neighbours overlap, so several may hold evidence."""


def log_total(terms: Floats) -> Floats:
    """The log of a sum of exponentials, along the last axis."""
    top = np.maximum(terms.max(axis=-1, keepdims=True, initial=-np.inf), -1e300)
    return np.log(np.exp(terms - top).sum(axis=-1) + 1e-300) + np.squeeze(top, -1)


def plateau(points: Floats, centre: float, reach: float, power: int = 4) -> Floats:
    """Log weights that total 1: flat within `reach` of `centre`, and falling only as a power beyond."""
    weights = 1 / (1 + ((points - centre) / reach) ** power)
    return np.log(weights / weights.sum())


SIZES = 2 ** (np.arange(-40, 11) / 2)
"""Changes in a group's log odds. Between steps of root 2, at most 3% of the evidence is lost."""
LOG_SIZE_WEIGHTS = plateau(np.log(SIZES), math.log(0.25), 2.6)
TILTS = np.concatenate([SIZES, -SIZES])
LOG_TILT_WEIGHTS = np.tile(LOG_SIZE_WEIGHTS, 2) - math.log(2)
_GAINS = np.expm1(TILTS)


def log_tilted(counts: Floats, trials: Floats | float, masses: Floats) -> Floats:
    """The likelihood ratio of binomial counts at each of `TILTS`, along a new last axis."""
    # A mass near 1 under a steep tilt would leave the rest to rounding.
    changes = np.maximum(masses[..., None] * _GAINS, -1 + 1e-2)
    return counts[..., None] * TILTS - np.asarray(trials)[..., None] * np.log1p(changes)


def log_binomial_e_value(counts: Floats, trials: Floats | float, masses: Floats) -> Floats:
    """The mixture over all tilts, for each group."""
    return log_total(log_tilted(counts, trials, masses) + LOG_TILT_WEIGHTS)


def log_trend_e_value(counts: Floats, masses: Floats, slopes: Floats) -> float:
    """The mixture over alternatives in which each cell's log probability moves by a multiple of its slope."""
    masses = masses / masses.sum()
    centred = slopes - slopes @ masses
    spread = math.sqrt(centred**2 @ masses)
    if not spread:
        return 0.0
    # On this scale a trend over two equal cells is a tilt of their log odds.
    steps = np.outer(TILTS, np.clip(centred / (2 * spread), -20, 20))
    changes = np.maximum(np.expm1(steps) @ masses, -1 + 1e-2)
    return float(log_total(steps @ counts - counts.sum() * np.log1p(changes) + LOG_TILT_WEIGHTS))


def log_dirichlet_e_value(
    counts: Floats, masses: Floats, copies: Floats, cells: float, *, focused: bool = False
) -> float:
    """The mixture over Dirichlet distributions round the reference, at strengths that double.

    `copies` of the occupied cells have each count and mass. `cells` is 1 over the sum of all squared masses:
    the more there are, the stronger the distributions that get most weight. On a few outcomes the weights
    decide the power, so they can be `focused` on the differences that take 300 to 300,000 samples to find.
    """
    centre = math.log2(450 * cells ** (2 / 3))
    powers = np.arange(max(math.floor(centre) - 40, -2), centre + 32)
    log_weights = plateau(powers, centre + 2, 6.5)
    if focused:
        usual = plateau(powers, centre - 0.85, 5.0, 32)
        log_weights = np.logaddexp(math.log(0.05) + log_weights, math.log(0.95) + usual)
    # The total enters as one more cell, with the opposite sign. A count of 1 adds nothing.
    repeated, total = counts > 1, counts @ copies
    counts, masses = np.append(counts[repeated], total), np.append(masses[repeated], 1)
    copies = np.append(copies[repeated], -1)

    def terms(chosen: Ints) -> Floats:
        return _log_rising(np.outer(2 ** powers[chosen], masses), counts) @ copies + log_weights[chosen]

    if len(powers) * len(counts) <= _FEW_TERMS:
        return float(log_total(terms(np.arange(len(powers)))))
    return _near_best(terms, len(powers))


def log_gamma_e_value(counts: Ints, expected: Floats, strengths: Floats) -> float:
    """The mixture over independent gamma factors, of mean 1 and these shapes, on the expected counts."""
    shapes, repeated = strengths[:, None], counts[counts > 1].astype(float)
    terms = np.sum(expected - (shapes + counts) * np.log1p(expected / shapes), axis=1)
    return float(log_total(terms + _log_rising(shapes, repeated).sum(axis=1))) - math.log(len(strengths))


def _near_best(terms: Callable[[Ints], Floats], length: int) -> float:
    """The total of those terms that a search from coarse to fine meets."""
    found = np.full(length, -np.inf)
    for index in range(0, length, 8):
        found[index] = terms(np.array([index]))[0]
    for step in 4, 2, 1:
        near = found.argmax() + np.array([-step, step])
        near = near[(near >= 0) & (near < length)]
        found[near] = terms(near)
    return float(log_total(found))


def _log_rising(starts: Floats, steps: Floats) -> Floats:
    """log of a (a + 1) ... (a + x - 1) / a^x, which stays precise where a dwarfs x."""
    small, large = np.clip(starts, 1e-300, _STIRLING), np.maximum(starts, _STIRLING)
    direct = special.gammaln(small + steps) - special.gammaln(small) - steps * np.log(small)
    ends = large + steps
    series = (ends - 0.5) * np.log1p(steps / large) - steps + _remainder(ends) - _remainder(large)
    return np.where(starts < _STIRLING, direct, series)


def _remainder(values: Floats) -> Floats:
    inverse = 1 / values
    squares = inverse * inverse
    return inverse * (1 / 12 - squares * (1 / 360 - squares / 1260))


_RATES = 0.5 ** np.arange(1, 61)
_RATE_WEIGHTS = np.append(0.4, 2.4 / (np.arange(4, 63) * np.arange(5, 64)))


@lru_cache(maxsize=1024)
def share_of_one(seen: int) -> float:
    """The weight that each of `seen` labels may have, though more labels may come.

    Every possible label is marked or not, at a rate that is itself random. This is the chance that of
    those seen, one given label is marked and no other.

    >>> round(share_of_one(2), 3), round(share_of_one(1000) * 1000, 3)
    (0.137, 0.021)
    """
    return float(_RATE_WEIGHTS @ (_RATES * np.exp((seen - 1) * np.log1p(-_RATES))))


def share_by_arrival(seen: int) -> float:
    """The weight of the `seen`-th of an endless series of tests, which each before it has at least.

    >>> round(share_by_arrival(1), 2), round(share_by_arrival(60) * 60, 2)
    (0.37, 0.04)
    """
    return math.log(2) * math.log1p(1 / (seen + 1)) / (math.log(seen + 1) * math.log(seen + 2))


class Term(NamedTuple):
    """One group's e-value, and its weight in the whole test."""

    part: EValuePart
    check: GroupCheck
    member: int


def group_terms(
    null: Null,
    checks: Sequence[GroupCheck],
    log_e_values: Callable[[GroupCheck, Ints], Floats],
    most: int = _MEMBERS,
) -> list[Term]:
    """The terms of the groups that look furthest off. `log_e_values` is for some members of a check."""
    terms = []
    for check in checks:
        members = leading(null, check, most, math.log(check.weight))
        if len(members):
            weights = check.weight * np.exp(log_shares(check, members))
            parts = map(EValuePart, weights.tolist(), log_e_values(check, members).tolist())
            terms += [Term(part, check, member) for part, member in zip(parts, members.tolist(), strict=True)]
    return terms
