"""Tables that list only some counts, for cells too wide to list in full.

Each listed count is weighted for its neighbours too, so that every tilted sum of a convex score is
overstated. Such a table serves for Chernoff's bound on an upper tail, and for estimates.
"""

from dataclasses import replace

import numpy as np

from urnstat._arrays import Floats, Ints
from urnstat._tails.cells import Cells, Score
from urnstat._tails.masses import log_pmf
from urnstat._tails.score_table import ScoreTable, centred, spans


def _table(
    cells: Cells, score: Score, threshold: float, owners: Ints, counts: Ints, log_weights: Floats
) -> ScoreTable:
    starts = np.searchsorted(owners, np.arange(len(cells.copies)))
    log_masses = log_pmf(cells, owners, counts) + log_weights
    table = centred(cells, score(cells.rows[owners], counts), threshold, starts, owners, counts, log_masses)
    return replace(table, threshold=table.threshold - table.slack)


def evenly(
    cells: Cells, score: Score, threshold: float, low: Ints, high: Ints, entries: float, *, bound: bool
) -> ScoreTable:
    """About `entries` counts at even strides: for many cells, since each loses almost nothing near its mean.

    Sharing each count's probability between its two listed neighbours raises the mean of any convex function.
    A listed count then gathers a triangle of probabilities, whose logs lie below a parabola. The triangle is
    sub-Gaussian, which bounds the parabola's slope, and its curvature can only lower the sum.
    Without `bound` each count just stands for its stride, which is closer but on no known side.
    """
    most = np.full(len(low), cells.total) if cells.trials is None else cells.trials
    strides = np.maximum((high - low) // max(int(entries / len(low)), 16), 1)
    strides = np.where((low > strides) & (high + 2 * strides < most), strides, 1)
    _, owners, ranks = spans(1 - (low - high) // strides)
    counts = low[owners] + ranks * strides[owners]
    if not bound:
        return _table(cells, score, threshold, owners, counts, np.log(strides)[owners])
    log_weights, wide = np.zeros(len(counts)), np.flatnonzero(strides[owners] > 1)
    x = counts[wide].astype(float)
    stride, mean = strides[owners[wide]].astype(float), cells.means[owners[wide]]
    slope, curvature = np.log(mean / np.sqrt(x * (x + 1))), 1 / (x + stride + 1)
    if cells.trials is not None:
        trials = cells.trials[owners[wide]]
        slope += np.log(np.sqrt((trials - x) * (trials - x + 1)) / (trials - mean))
        curvature += 1 / (trials - x + stride + 1)
    spread = (stride**2 - 1) / 12
    log_weights[wide] = np.log(stride) + (slope**2 - curvature) * spread + (curvature * stride**2) ** 2 / 120
    return _table(cells, score, threshold, owners, counts, log_weights)


def thinning(
    cells: Cells, score: Score, threshold: float, low: Ints, high: Ints, entries: float
) -> ScoreTable:
    """About `entries` counts that thin out away from the means: for tails of any depth.

    Between two listed counts the log probability exceeds its chord by a known bulge at most, and the rest
    of a tilted term is convex when the score is. So the trapezoid rule overstates the sum.
    """
    step = min(0.25, 16 * len(low) / entries)
    unit = np.maximum(np.sqrt(cells.means), 1 / step)
    centre = np.floor(cells.means)
    first = np.floor(np.arcsinh((low - centre) / unit) / step)
    last = np.ceil(np.arcsinh((high - centre) / unit) / step)
    _, owners, ranks = spans((last - first + 1).astype(np.int64))
    offsets = np.rint(unit[owners] * np.sinh((ranks + first[owners]) * step))
    counts = np.clip(centre[owners] + offsets, low[owners], high[owners]).astype(np.int64)
    fresh = (ranks == 0) | (np.diff(counts, prepend=-1) != 0)
    owners, counts, first_of_class = owners[fresh], counts[fresh], ranks[fresh] == 0
    before = np.where(first_of_class, 1, np.diff(counts, prepend=0)).astype(float)
    curvature = 1 / np.maximum(counts - before + 1, 1)
    if cells.trials is not None:
        curvature += 1 / (cells.trials[owners] - counts + 1)
    # A side of width w gives each of its ends (w - 1) / 2 of the counts inside it.
    inside = np.log(np.maximum((before - 1) / 2, 1e-300)) + np.where(before > 1, before**2 * curvature / 8, 0)
    weights = np.logaddexp(0, np.logaddexp(inside, np.roll(inside, -1)))
    return _table(cells, score, threshold, owners, counts, weights)
