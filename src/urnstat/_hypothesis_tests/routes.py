"""How the default test gets the p-value of a part that looks at many cells at once.

Well-filled cells get the closed form of `_tails.splits`, and others the tail of their score. The two are
different statistics, so the choice between them depends on the null hypothesis alone.
"""

import math

import numpy as np

from urnstat._arrays import Floats, Ints
from urnstat._groups.evidence import Evidence
from urnstat._groups.groups import ObservedStatistic, PartitionCheck
from urnstat._groups.nulls import Null
from urnstat._groups.shares import WELL_FILLED, fullness
from urnstat._tails import Bracket

_FILLED_ENOUGH = 30
"""From this count on, the closed form costs under 5% of the samples at levels near 1e-6.

It serves where the cells are so many and varied that the tail of a score is slow.
"""
_MANY_CELLS = 16
_MOST_POOLED = 256
"""Up to so many cells, a few sparse ones are pooled. Among more, the score's weights are worth their time."""
_MOST_HALVED = 1024
"""Past so many cells the closed form wants `_CROWDED` counts, and is slower than a score on equal cells."""
_CROWDED = 1000
_MOST_LISTED = 2**16
_SPARSE_MASS = 0.1
"""Of the mass outside the heaviest cell, the most that may lie in cells that are not well filled."""
_TOO_FULL = 1e7
"""A cell that expects this many would make the tail of a score take seconds."""
_POOLED_VARIANCE = 10
_TREND_VARIANCE = 2500
"""From this variance of the whole sample on, the closed form for a trend costs under 5% of the samples."""
_TREND_GROUP_VARIANCE = 20
"""A group that may well be empty would void the closed form for a trend, so it joins its neighbour."""
_FAR = -30.0
"""Where Chernoff's bound on a partition's log tail is below this it stands, as inversion would be slow."""
_CHERNOFF_SLACK = 5
"""About how far that bound is above the log tail."""
_CLOSED_FORM = "chi-squared bound"


def omnibus_tail(evidence: Evidence, scored: ObservedStatistic, enough: float) -> Bracket:
    """The p-value of all cells together, or a rough one if its log is above `enough`."""
    null, line = evidence.null, evidence.line
    if line.size <= _MOST_HALVED or 1 < len(line.masses) <= line.size <= _MOST_LISTED:
        masses, counts = line.every_cell()
        if bracket := _closed_form(null, masses, counts):
            return bracket
        if line.size <= _MOST_HALVED:
            return scored.quick_tail(enough, _guess(null, masses, counts))
    return scored.quick_tail(enough)


def partition_tail(null: Null, partition: PartitionCheck, enough: float, guess: float) -> Bracket:
    """The same for a partition. A trend is taken in the direction that the data show, for one side only."""
    kept = partition.masses > 0
    masses, counts = partition.masses[kept], partition.counts[kept]
    if partition.slopes is None:
        if bracket := _closed_form(null, masses, counts):
            return bracket
    elif null.samples * (1 - null.sampling_fraction) >= _TREND_VARIANCE:
        starts = _pooled_starts(masses * null.variance_per_mass, _TREND_GROUP_VARIANCE)
        if len(starts) > 1:
            rows = np.array([masses, counts, masses * partition.slopes[kept]])
            masses, counts, moments = np.add.reduceat(rows, starts, axis=1)
            return Bracket.at(null.log_trend(counts, masses, moments / masses), "normal bound")
    scored = partition.scored(null)
    if guess < _FAR:
        if (bound := scored.chernoff_tail()).log_high < _FAR:
            return bound
        guess = _FAR - _CHERNOFF_SLACK
    return scored.quick_tail(enough, guess)


def _closed_form(null: Null, masses: Floats, counts: Floats | Ints) -> Bracket | None:
    """None unless nearly all of the mass is in well-filled cells."""
    cells = len(masses)
    sizes = fullness(null, masses)
    needed = _needed_fullness(cells)
    if sizes.min() < needed:
        sparse = masses[sizes < needed].sum() > _SPARSE_MASS * (null.whole - masses.max())
        if cells > _MOST_POOLED or (sparse and sizes.max() < _TOO_FULL):
            return None
        order = np.argsort(masses, kind="stable")
        starts = _pooled_starts(sizes[order], _POOLED_VARIANCE)
        if len(starts) > 1:
            masses, counts = np.add.reduceat(np.array([masses, counts])[:, order], starts, axis=1)
    return Bracket.at(null.log_chi_squared(counts, masses), _CLOSED_FORM) if cells > 1 else None


def _needed_fullness(cells: int) -> float:
    if cells <= _MANY_CELLS:
        return WELL_FILLED
    return _FILLED_ENOUGH if cells <= _MOST_HALVED else _CROWDED


def _pooled_starts(sizes: Floats, least: float) -> list[int]:
    """Where each group of neighbours starts, if each takes cells until its size is `least`."""
    starts, held = [0], 0.0
    for index, size in enumerate(sizes.tolist(), 1):
        held += size
        if held >= least:
            starts.append(index)
            held = 0.0
    return starts[:-1] or [0]


def _guess(null: Null, masses: Floats, counts: Ints) -> float:
    """Roughly the log p-value, from Pearson's statistic with a floor under the variances."""
    variances = masses * null.variance_per_mass
    scales = 1 / (variances + 0.5)
    gaps = counts - masses * (null.samples / null.whole)
    value, mean = float((gaps * gaps * scales).sum()), float((variances * scales).sum())
    return -1 - (value - mean - mean * math.log(value / mean)) / 2 if value > mean else -1.0
