"""A valid chi-squared p-value for a table, by Lancaster's partition.

Halve the rows again and again, and the columns too. Each pair of a row split and a column split is a 2 by 2
table, which is hypergeometric given the coarser ones.
"""

import math

import numpy as np
from scipy import special

from urnstat._arrays import Floats
from urnstat._tails import splits
from urnstat._tails.mid_tails import MidTails, hypergeometric_mid_tails

_COARSE = 0.45
"""From this much noise for each root of a degree of freedom, mean squares lose less than mid-p scores."""
_CHUNK = 2**11
_ROUNDING = 2e-5
"""More than the relative error of a mean square."""


def log_partition_tail(counts: Floats) -> float:
    """A log p-value for a table with no empty row or column, whose order depends on the margins alone."""
    top, bottom = splits.halves(counts.T)
    tables = np.array([*splits.halves(top.T), *splits.halves(bottom.T)]).reshape(4, -1)
    rows, columns = splits.halves(counts.sum(axis=1)), splits.halves(counts.sum(axis=0))
    down, across = 1 / rows.left + 1 / rows.right, 1 / columns.left + 1 / columns.right
    # A table's noise is about one over the variance of its count.
    noises = np.outer(down, across * counts.sum()).ravel()
    if len(noises) > _CHUNK:
        # Tables of like size need series of like length.
        chunks = np.array_split(tables[:, np.argsort(noises)], len(noises) // _CHUNK, axis=1)
        tails = MidTails(*np.concatenate([hypergeometric_mid_tails(*chunk) for chunk in chunks], axis=1))
    else:
        tails = hypergeometric_mid_tails(*tables)
    if len(noises) < 2 or noises.sum() < _COARSE * math.sqrt(len(noises)):
        return splits.log_upper_tail(tails, float(noises.sum()))
    # The sum is the conditional mean of a chi-squared variable, so its tail is at most e times as heavy.
    return min(1 + splits.log_chi_squared_tail(float(_mean_squares(tails).sum()), len(noises)), 0.0)


def _mean_squares(tails: MidTails) -> Floats:
    """The mean of a squared normal score over each count's slice of probability, or a little less."""
    middles = np.minimum(tails.logs, -math.log(2))
    widths = np.minimum(tails.widths * np.exp(tails.logs - middles), 2)
    ends = np.maximum(1 + widths * [[0.5], [-0.5]], 1e-30)
    scores = -special.ndtri_exp(np.minimum(middles + np.log(ends), -1e-30))
    # Each is z times the density at z, as a multiple of the tail at the middle of the slice.
    inner, outer = ends * scores * math.sqrt(2 / math.pi) / special.erfcx(scores * math.sqrt(0.5))
    return (1 + (inner - outer) / widths) * (1 - _ROUNDING)
