"""The mean and spread of a sum of cell scores, given the total."""

import math

import numpy as np

from urnstat._arrays import Floats, Ints
from urnstat._tails.cells import Cells, Score
from urnstat._tails.masses import all_trials, log_pmf, windows
from urnstat._tails.score_table import spans

_MOST_COUNTS = 200_000
"""A wider window is summed at a stride, a small fraction of its standard deviation."""


def _marginals(cells: Cells) -> tuple[Ints, Ints, Floats]:
    """Classes and counts, with how many cells are expected to hold each, given the total."""
    # The other cells together are one more cell, and a count must be likely on both sides.
    balls = all_trials(cells)
    trials = None if balls is None or cells.trials is None else np.maximum(balls - cells.trials, 1)
    rest = Cells(cells.total, cells.copies, np.maximum(cells.total - cells.means, 1e-300), cells.rows, trials)
    low, high, _ = windows(cells, 60.0)
    fewest, most, _ = windows(rest, 60.0)
    if cells.copies.sum() == 1:
        return np.zeros_like(cells.rows), high, cells.copies
    low, high = np.maximum(low, cells.total - most), np.minimum(high, cells.total - fewest)
    strides = 1 + (high - low) // max(_MOST_COUNTS // max(len(low) // 20, 1), 400)
    starts, owners, ranks = spans((high - low) // strides + 1)
    counts = low[owners] + ranks * strides[owners]
    logs = log_pmf(cells, owners, counts) + log_pmf(rest, owners, cells.total - counts)
    weights = np.exp(logs)
    return owners, counts, weights * (cells.copies / np.add.reduceat(weights, starts))[owners]


def mean_score(cells: Cells, score: Score) -> float:
    """The mean of the sum of scores, given the total."""
    owners, counts, expected = _marginals(cells)
    return float(expected @ score(cells.rows[owners], counts))


def mean_and_spread(cells: Cells, score: Score) -> tuple[float, float]:
    """The mean, and roughly the standard deviation."""
    owners, counts, expected = _marginals(cells)
    scores = score(cells.rows[owners], counts)
    centred = scores - (np.bincount(owners, expected * scores) / cells.copies)[owners]
    surplus = counts - cells.means[owners]
    slope = float(expected @ (centred * surplus)) / max(float(expected @ surplus**2), 1e-300)
    return float(expected @ scores), math.sqrt(float(expected @ (centred - slope * surplus) ** 2))
