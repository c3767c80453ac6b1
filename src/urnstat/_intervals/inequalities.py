"""The classical inequalities from which the bounds on distances and ratios are built."""

import math

import numpy as np
from scipy import special

from urnstat._arrays import Floats, Ints
from urnstat._results.combining import divide
from urnstat._tails.masses import log_mass

SPLITS = 16
"""The steps in which an outcome's chance of error is divided between two samples."""


def hoeffding(squares: float, error: float) -> float:
    """How far from its mean a function can be, given the summed squares of what each draw can change."""
    return math.sqrt(squares * -math.log(error) / 2)


def set_deviation(samples: list[tuple[int, int]], error: float) -> float:
    """How far a fixed set's frequency, or the gap between two, can fall short of its mean.

    Each sample is given as its greatest count and its size. If one outcome holds nearly all of it, then every
    set is nearly empty or nearly full, and varies little.
    """
    # Each sample bounds the mass of the set and of its complement, since either may be the empty one.
    for_mass, for_deviation = divide(error, [0.025, 0.9], copies=[2 * len(samples), 1])
    variance = 0.0
    for fullest, size in samples:
        rarer = min(most_probability(np.array(size - fullest), size, for_mass).item(), 0.5)
        variance += rarer * (1 - rarer) / size
    depth = -math.log(for_deviation)
    bernstein = math.sqrt(2 * variance * depth) + 2 / 3 * depth / min(size for _, size in samples)
    return min(bernstein, hoeffding(sum(1 / size for _, size in samples), for_deviation))


def binomial_surplus(trials: Ints, means: Floats) -> Floats:
    """E max(X - mean, 0) for binomial X, by de Moivre's formula."""
    means = np.minimum(means, trials * (1 - 1e-15))
    above = np.floor(means).astype(np.int64) + 1
    return above * (1 - means / trials) * np.exp(log_mass(above, means, trials))


def least_product(errors: Floats) -> Floats:
    """What the product of two independent p-values exceeds, except with these chances: Fisher's method."""
    return np.exp(-special.gammainccinv(2, errors)) * (1 - 1e-9)


def least_probability(counts: Floats | Ints, samples: int, errors: Floats | float) -> Floats:
    """Clopper and Pearson's lower bounds on binomial probabilities."""
    hits, rest, chances = np.broadcast_arrays(np.maximum(counts, 1), samples - counts + 1, errors)
    bounds = np.zeros(hits.shape)
    usable = (counts > 0) & (chances >= 1e-100)
    bounds[usable] = _beta_quantiles(hits[usable], rest[usable], chances[usable])
    return bounds


def most_probability(counts: Floats | Ints, samples: int, errors: Floats | float) -> Floats:
    """Clopper and Pearson's upper bounds."""
    return 1 - least_probability(samples - counts, samples, errors)


def _beta_quantiles(a: Floats, b: Floats, chances: Floats) -> Floats:
    """Quantiles from just below. SciPy's can be far off when `a` or `b` is 1000, so each one is checked."""
    low = special.betaincinv(a, b, chances) * (1 - 1e-10)
    tails = special.betainc(a, b, np.minimum([low, low * (1 + 1e-9)], 1))
    wrong = np.flatnonzero(~((tails[0] <= chances) & (chances <= tails[1])))
    if len(wrong):
        a, b, chances, logs = a[wrong], b[wrong], chances[wrong], np.full(len(wrong), -512.0)
        for step in 512 / 2.0 ** np.arange(1, 46):
            logs += step * (special.betainc(a, b, np.exp(logs + step)) <= chances)
        low[wrong] = np.exp(logs) * (1 - 1e-10)
    return low
