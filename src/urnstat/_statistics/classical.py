"""The classical statistics of one sample, each as the best-conditioned score that orders samples alike.

The total is fixed, so adding a constant to a cell's score, or one multiple of the count to every cell's,
changes no p-value. That freedom makes scores whole numbers where they can be, zero for cells that are
usually empty, and small near the mean of well-filled cells.
"""

import math
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import gammaln, xlog1py, xlogy

from urnstat._arrays import Bools, Floats, Ints
from urnstat._labels.duplicates import firsts
from urnstat._statistics.statistic import Statistic
from urnstat._tails import Cells, log_pmf
from urnstat._tails.cells import Envelopes
from urnstat._tails.masses import deviance, log_total_mass

_LEAST_MEAN = 1e-270
"""Smaller expected counts are raised to this before dividing by them, so that no score overflows."""
_ENVELOPE_ROWS, _WIDEST_ROW = 2000, 0.02
"""Rows are few enough to invert in a second, and narrow even where one rare cell decides the tail."""


def equal_cells(cells: Cells) -> bool:
    """Whether every cell has the same expected count."""
    return len(cells.means) == 1 or bool(cells.means.min() == cells.means.max())


def tv(cells: Cells) -> Statistic:
    """Empirical total variation, which is the sum of ``max(X - E, 0) / m``."""
    m, means = cells.total, cells.means

    def mean() -> float:
        return _mean_tv(cells)

    if not equal_cells(cells):
        if cells.copies @ np.minimum(means, 1) > 0.9 * m:  # nearly 1, so sum what it lacks
            return Statistic("tv", cells, lambda rows, x: -np.minimum(x, means[rows]), 1, 1 / m, mean)
        return Statistic("tv", cells, lambda rows, x: np.maximum(x - means[rows], 0), 0, 1 / m, mean)
    n, cells = _outcomes(cells), _one_row(cells)
    if m <= n:
        return Statistic("tv", cells, _repeats, (n - m) / n, 1 / n, mean)
    floor, rest = divmod(m, n)
    unit = math.gcd(n, rest)
    step, shift = float(n // unit), float(rest // unit)

    def whole_excess(_: Ints, x: Ints) -> Floats:
        return np.maximum(step * (x - floor) - shift, 0)

    return Statistic("tv", cells, whole_excess, offset=0, scale=unit / n / m, closed_mean=mean)


def pearson(cells: Cells) -> Statistic:
    """Pearson's chi-squared statistic."""
    m, n = cells.total, _outcomes(cells)
    if equal_cells(cells):
        rest = m % n
        return _centred_pairs("pearson", cells, rest * (n - rest) / m, 2 * n / m, n - 1.0)
    means = np.maximum(cells.means, _LEAST_MEAN)
    sparse = means < 1

    def score(rows: Ints, x: Ints) -> Floats:
        return _pearson_term(x, means[rows], sparse[rows])

    offset = float(cells.copies @ np.where(sparse, means, 0))
    envelopes = partial(_pearson_envelopes, cells)
    return Statistic("pearson", cells, score, offset, 1, lambda: n - 1.0, envelopes=envelopes)


def _pearson_term(x: Ints, mean: Floats, sparse: Bools) -> Floats:
    """(x - mean)^2 / mean. A `sparse` cell leaves out the constant term, so that it scores 0 when empty."""
    return np.where(sparse, x * (x - 2 * mean), (x - mean) ** 2) / mean


def _pearson_envelopes(cells: Cells) -> Envelopes:
    """Neighbouring means share a row, with the least and the greatest score of any mean in their range."""
    order = np.argsort(cells.means)
    means = np.maximum(cells.means[order], _LEAST_MEAN)
    # A step on this scale moves a cell's score by about as much. The sum moves least if rows are narrower
    # by the root of the cells' density.
    steps = np.diff(np.where(means < 1, np.log(means), 2 * np.sqrt(means) - 2), prepend=math.log(means[0]))
    places = np.cumsum(np.sqrt(np.abs(steps) * cells.copies[order]))
    places *= _ENVELOPE_ROWS / max(places[-1], _LEAST_MEAN)
    places += np.cumsum(np.abs(steps)) / max(_WIDEST_ROW, np.abs(steps).sum() / _ENVELOPE_ROWS)
    new = firsts(places.astype(np.int64)) | firsts(means < 1)
    least, most = means[new], means[np.roll(new, -1)]
    sparse = most < 1

    def below(rows: Ints, x: Ints) -> Floats:
        nearest = np.where(sparse[rows], most[rows], np.clip(x, least[rows], most[rows]))
        return _pearson_term(x, nearest, sparse[rows])

    def above(rows: Ints, x: Ints) -> Floats:
        return np.maximum(*(_pearson_term(x, ends[rows], sparse[rows]) for ends in (least, most)))

    in_shared_rows = Cells(cells.total, cells.copies[order], cells.means[order], np.cumsum(new) - 1)
    return Envelopes(in_shared_rows, below, above)


def g(cells: Cells) -> Statistic:
    """Twice the log likelihood ratio."""
    means = np.maximum(cells.means, _LEAST_MEAN)
    largest = float(means.max())
    if equal_cells(cells):
        cells = _one_row(cells)
    if largest < 1:
        rarity = np.log(largest / means)
        offset = -2 * cells.total * math.log(largest)
        return Statistic("g", cells, lambda rows, x: xlogy(x, x) + x * rarity[rows], offset, 2)
    if_empty = np.where(means < 1, means, 0)
    offset = 2 * float(cells.copies @ if_empty)
    return Statistic("g", cells, lambda rows, x: deviance(x, means[rows]) - if_empty[rows], offset, 2)


def probability(cells: Cells) -> Statistic:
    """The probability of the counts."""
    m, largest = cells.total, float(cells.means.max())
    if equal_cells(cells):
        cells = _one_row(cells)
    if largest >= 1:
        return improbability(cells)
    rarity = math.log(largest) - np.log(cells.means)
    offset = math.lgamma(m + 1) + m * math.log(largest / m)

    def score(rows: Ints, x: Ints) -> Floats:
        return gammaln(x + 1.0) + x * rarity[rows]

    return Statistic("probability", cells, score, offset, -1, logarithmic=True)


def improbability(cells: Cells) -> Statistic:
    """The probability of the counts given their total. A cell scores its log odds against its own mode."""
    classes = np.arange(len(cells.means))
    modes = cells.means if cells.trials is None else cells.means + cells.means / cells.trials
    at_mode = log_pmf(cells, classes, modes.astype(np.int64))

    def score(rows: Ints, x: Ints) -> Floats:
        return at_mode[rows] - log_pmf(cells, rows, x)

    offset = float(cells.copies @ at_mode) - log_total_mass(cells)
    return Statistic("probability", cells, score, offset, -1, logarithmic=True)


def collisions(cells: Cells) -> Statistic:
    """Pairs of samples with the same outcome."""
    m, n = cells.total, _outcomes(cells)
    floor, rest = divmod(m, n)
    fewest = floor * rest + n * math.comb(floor, 2)
    return _centred_pairs("collisions", cells, float(fewest), 1, math.comb(m, 2) / n)


def distinct(cells: Cells) -> Statistic:
    """Outcomes seen at least once."""
    m, n, cells = cells.total, _outcomes(cells), _one_row(cells)

    def mean() -> float:
        return -n * math.expm1(xlog1py(m, -1 / n))

    if m <= n:
        return Statistic("distinct", cells, _repeats, m, -1, mean)
    return Statistic("distinct", cells, lambda _, x: np.where(x == 0, 1.0, 0.0), n, -1, mean)


def singletons(cells: Cells) -> Statistic:
    """Outcomes seen exactly once."""
    m, n = cells.total, _outcomes(cells)

    def mean() -> float:
        return m * math.exp(xlog1py(m - 1, -1 / n))

    if m <= n:
        return Statistic("singletons", cells, lambda _, x: np.where(x > 1, x, 0.0), m, -1, mean, convex=False)
    return Statistic("singletons", cells, lambda _, x: np.where(x == 1, -1.0, 0.0), 0, -1, mean, convex=False)


def _outcomes(cells: Cells) -> int:
    return int(cells.copies.sum())


def _one_row(cells: Cells) -> Cells:
    return cells if len(cells.rows) == 1 else replace(cells, rows=np.zeros_like(cells.rows))


def _repeats(_: Ints, counts: Ints) -> Floats:
    return np.maximum(counts - 1.0, 0)


def _centred_pairs(name: str, cells: Cells, offset: float, scale: float, mean: float) -> Statistic:
    """Collisions among equal cells, beyond the fewest that the total forces."""
    floor = float(cells.total // _outcomes(cells))

    def score(_: Ints, x: Ints) -> Floats:
        above = x - floor
        return above * (above - 1) / 2

    return Statistic(name, _one_row(cells), score, offset, scale, lambda: mean)


def _mean_tv(cells: Cells) -> float:
    """De Moivre: a binomial count has ``E max(X - mp, 0) = k (1 - p) P(X = k)``, for the least k above mp."""
    m, means = cells.total, cells.means
    unsure = np.flatnonzero(means < m)
    above = means[unsure].astype(np.int64) + 1
    marginals = replace(cells, trials=np.full(len(means), m))
    excess = above * (1 - means[unsure] / m) * np.exp(log_pmf(marginals, unsure, above))
    return min(float(cells.copies[unsure] @ excess) / m, 1.0)
