"""The mean of the "probability" statistic, which is the chance that two samples have the same counts."""

import math

import numpy as np
from scipy import special

from urnstat._arrays import Floats
from urnstat._tails.cells import Cells, Score
from urnstat._tails.masses import log_pmf, log_total_mass, windows
from urnstat._tails.score_table import spans

_UNDERFLOW = -745.0
"""The log of the least positive float."""
_FREQUENCIES = 24
"""So many values of the characteristic function are summed, from the origin out."""


def mean_probability(cells: Cells, score: Score, offset: float) -> float:
    """The null mean of ``exp(offset - sum of scores)``, where no score is negative.

    The cells are weighted by exp(-score) and tilted until they add up to the total on average. The chance
    that they do so exactly comes from their characteristic function.
    """
    from scipy.optimize import brentq

    if offset < _UNDERFLOW:
        return 0.0
    if cells.copies.sum() == 1:
        return 1.0
    low, high, _ = windows(cells, 30 - _UNDERFLOW / 2)
    strides = 1 + (high - low) // 400
    starts, owners, ranks = spans((high - low) // strides + 1)
    counts = low[owners] + ranks * strides[owners]
    logs = log_pmf(cells, owners, counts) - score(cells.rows[owners], counts) + np.log(strides)[owners]
    centres = np.floor(cells.means)
    above, surplus = counts - centres[owners], cells.total - float(cells.copies @ centres)

    def tilted(slope: float) -> tuple[Floats, Floats]:
        """Each count's probability, and the log of each class's total weight."""
        terms = logs + slope * above
        largest = np.maximum.reduceat(terms, starts)
        weights = np.exp(terms - largest[owners])
        tops = weights == 1
        others = np.add.reduceat(np.where(tops, 0, weights), starts) + (np.add.reduceat(tops, starts) - 1)
        return weights / (1 + others)[owners], largest + np.log1p(others)

    expected = cells.copies[owners] * above
    slope = brentq(
        lambda s: expected @ tilted(s)[0] - surplus + 0.25, -2000, 2000, xtol=0.01 / cells.total**0.5
    )
    weights, log_weights = tilted(slope)
    deviations = above - np.add.reduceat(weights * above, starts)[owners]
    period = 2 * int(6 * math.sqrt(cells.copies[owners] @ (weights * deviations**2))) + 25
    kept = cells.copies[owners] * weights > 1e-18
    owners, weights, above = owners[kept], weights[kept], above[kept]
    starts, chance = np.flatnonzero(np.diff(owners, prepend=-1)), 1.0
    for angle in 2 * np.pi / period * np.arange(1, min(period // 2, _FREQUENCIES) + 1):
        each = special.log1p(np.add.reduceat(weights * np.expm1(1j * angle * above), starts))
        phase = float(cells.copies @ each.imag) - angle * surplus
        chance += 2 * math.exp(cells.copies @ each.real) * math.cos(phase)
    log_scale = offset + float(cells.copies @ log_weights) - slope * surplus - log_total_mass(cells)
    return min(math.exp(log_scale + math.log(chance / period)), 1.0)
