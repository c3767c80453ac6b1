"""Brackets the upper tail of a nearly quadratic score on a few very well-filled cells.

In standard units z, each outcome stands for a small tile of the plane of the right total. Its score and log
probability are squeezed between multiples of |z|^2, so the tail lies between two chi-squared tails. These
are bounds at the given total, not limits: the squeeze is measured on the cells themselves.
"""

import math

import numpy as np
from scipy.special import chdtrc

from urnstat._arrays import Floats, Ints
from urnstat._tails.bracket import Bracket, log_add, log_or_floor
from urnstat._tails.cells import Cells, Score
from urnstat._tails.masses import log_pmf, log_total_mass, windows
from urnstat._tails.score_table import TIE

_NODES = 1024
"""The counts of each cell at which the squeeze is measured."""
_SLOPES = 0.3 / 1.5 ** np.arange(30)
"""The slopes k that are tried. Each gives a true bracket, and the best is kept."""


def _ceilings(residuals: Floats, squares: Floats, copies: Floats, bends: Floats) -> Floats:
    """For each slope k, a number c such that the cells' residuals add up to at most c + k |z|^2."""
    return ((residuals - _SLOPES[:, None, None] * squares).max(axis=2) + bends) @ copies


def bracket_by_ellipsoids(cells: Cells, score: Score, threshold: float) -> Bracket | None:
    """None where the cells are too many or too thin, or the score is far from quadratic."""
    copies, means = cells.copies, cells.means
    variances = means if cells.trials is None else means * (1 - means / cells.trials)
    count = float(copies.sum())
    if variances.min() < 100 * count or len(copies) > 400:
        return None
    deviations = np.sqrt(variances)

    def scores_at(counts: Floats | Ints) -> Floats:
        rows = np.repeat(cells.rows, counts.shape[1])
        return score(rows, counts.astype(np.int64).ravel()).reshape(counts.shape)

    # The quadratic through three counts of the widest cell.
    widest, reach = int(np.argmax(variances)), np.rint(deviations)
    left, middle, right = scores_at(np.rint(means)[:, None] + reach[:, None] * [-1, 0, 1]).T
    curve = float(((left - 2 * middle + right) * variances / (2 * reach**2))[widest])
    slope = float(((right - left) / (2 * reach) - 2 * curve * (np.rint(means) - means) / variances)[widest])
    target = (threshold - float(copies @ middle)) / curve if curve > 0 else math.inf
    if not target < 1400 + 2 * count:
        return None

    depth = 8 - math.log(max(chdtrc(count - 1, max(target, 0)), 1e-305))
    low, high, log_unlisted = windows(cells, depth)
    nodes = min(_NODES, int((high - low).min()))
    strides = -((low - high) // nodes)
    counts = (low[:, None] + strides[:, None] * np.arange(-1, nodes + 2)).astype(np.int64)
    if counts.min() < 0 or np.any(counts[:, -1] > (cells.total if cells.trials is None else cells.trials)):
        return None
    surplus = counts - means[:, None]
    squares = surplus**2 / variances[:, None]
    scores = (scores_at(counts) - middle[:, None] - slope * surplus) / curve
    logs = log_pmf(cells, np.repeat(np.arange(len(means)), nodes + 3), counts.ravel()).reshape(counts.shape)
    logs += 0.5 * np.log(2 * np.pi * variances)[:, None]

    def squeeze(values: Floats, multiple: float) -> tuple[Floats, Floats]:
        # Between listed counts, a convex or concave function stays within a second difference of its chord.
        second_differences = np.abs(np.diff(values, 2)).max(axis=1) + strides**2 / variances
        bends = np.where(strides > 1, second_differences, 0) + 1e-9
        residuals = values - multiple * squares
        return _ceilings(residuals, squares, copies, bends), _ceilings(-residuals, squares, copies, bends)

    score_above, score_below = squeeze(scores, 1.0)
    log_above, log_below = squeeze(logs, -0.5)
    slack = 2 * TIE * (abs(threshold) + float(copies @ np.abs(middle))) / curve
    # Two tilings: each outcome's nearest points, or unit steps in all cells but the widest.
    # `tile` is the squared radius of the smaller kind of tile.
    unit_steps = copies @ (1 / variances) + count * (count - 2) / variances[widest]
    tile = min(count / variances.min(), unit_steps) / 4
    inner = math.sqrt(max(np.max((target - slack - score_above) / (1 + _SLOPES)), 0)) - math.sqrt(tile)
    outer = math.sqrt(max(np.min((target + slack + score_below) / (1 - _SLOPES)), 0)) + math.sqrt(tile)
    log_scale = -0.5 * math.log(2 * math.pi * float(copies @ variances)) - log_total_mass(cells)

    def log_beyond(radius: float, precisions: Floats, floor: float) -> Floats:
        """The log mass beyond `radius` of exp(-precision |z|^2 / 2), as a multiple of the normal's."""
        with np.errstate(divide="ignore"):
            log_tails = np.log(chdtrc(count - 1, precisions * max(radius, 0) ** 2) + floor)
        return log_scale + log_tails - (count - 1) / 2 * np.log(precisions)

    # At a precision p from 0 to 2, a tile's mean normal density is its centre's times a factor between
    # exp(-p tile / 2) and exp(2 tile |z|^2).
    tops = log_above + tile / 2 + log_beyond(inner, 1 - 2 * _SLOPES, 1e-306)
    log_low = np.max(log_beyond(outer, 1 + 2 * _SLOPES + 4 * tile, 0.0) - log_below)
    edges = np.minimum(means - low, high - means) / deviations - math.sqrt(tile)
    unlisted_normal_mass = math.exp(log_scale) * float(copies @ np.exp(-(edges**2) / 2))
    log_high = log_add(float(tops.min()) + 1e-8, log_unlisted)
    low_end = math.exp(log_low - 1e-8) - unlisted_normal_mass
    return Bracket(log_or_floor(low_end), min(log_high, 0.0), "ellipsoid bounds")
