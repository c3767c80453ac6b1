"""Random sparse tables that lean toward high scores, for importance sampling.

A tilt multiplies each table's probability by exp(tilt * score). With a price on each column in place of its
total, the rows are independent, and sums over each are exact. A table is drawn a column at a time from those
rows, given that the column has its total.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import log_softmax

from urnstat._arrays import Floats, Ints
from urnstat._tails.two_way.statistic import TableStatistic, log_factorials

_NORMAL_SCORES = np.array([1.2, 3.4, 5.2, 6.8])
"""The normal scores of the typical tables of each law."""
_MOST_ROUNDS, _DAMPING, _CLOSE, _MOST_TILT = 6, 0.7, 0.1, 4.0
"""For fitting the laws. A rough fit costs precision, never validity."""
_NEVER = -1e9
"""The log weight of what cannot happen. Unlike -inf, it can be subtracted."""
_WORK = 2e9
"""For drawing tables, in modelled nanoseconds."""
_MOST_STEPS = 1e6
"""Entries in the arrays of one law, which are worked out about a hundred times."""
_BATCH, _BATCH_CELLS = 2**11, 2**20
_CAP = 7.0
"""In Pearson's sum no cell leans by more than this many standard deviations, lest it take over the law."""


class TiltedTables(NamedTuple):
    """One tilt of the tables."""

    steps: list[Floats]
    """For each column but the last, the chance of each count, by row, count and what the row has left."""
    tilt: float
    log_mean: float
    """About the log mean of exp(tilt * score) under the null hypothesis, but for a constant."""


def affordable(statistic: TableStatistic) -> int:
    """How many tables can be drawn."""
    rows, columns = statistic.rows, statistic.columns
    if len(rows) * max(statistic.total * float(rows[-1]), len(columns) * float(columns[-1])) > _MOST_STEPS:
        return 0
    sizes = columns[:-1] + 1.0
    return int(_WORK / (50 + np.minimum.outer(rows + 1, sizes) * (8 + sizes / 2)).sum())


def weighted_scores(
    statistic: TableStatistic, observed: Ints, size: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """The scores and log weights of the observed table and of `size` random ones.

    Each table is paired with a law. A random table has the one that drew it. Under the null, a table
    takes one at random, with chances that say how well each suits it.
    """
    rows, columns, counts = statistic.rows, statistic.columns, np.arange(statistic.columns[-1] + 1)
    scores = statistic.score(counts, rows[:, None, None], columns[:, None])
    excess = np.zeros((len(rows), len(columns), len(counts)))
    if statistic.name == "pearson":
        centred = statistic.centred_score(counts, np.outer(rows, columns / statistic.total)[:, :, None])
        excess = np.maximum(centred - _CAP * math.sqrt(statistic.freedom / 2), 0)
    capped = scores - excess
    laws = _laws(statistic, capped)
    tilts, log_means = np.array([(law.tilt, law.log_mean) for law in laws]).T[:, :, None]
    firsts = np.arange(observed.size).reshape(*observed.shape, 1) * len(counts)

    def log_law_chances(tables: Ints) -> Floats:
        return log_softmax(tilts * capped.take(firsts + tables).sum(axis=(0, 1)) - log_means, axis=0)

    def weighed(index: int, size: int, given: Ints | None = None) -> tuple[Floats, Floats]:
        tables, log_chances = _draw(statistic, laws[index], size, rng, given)
        log_null = statistic.log_constant - log_factorials(tables).sum(axis=(0, 1))
        totals = statistic.score(tables, rows[:, None, None], columns[:, None]).sum(axis=(0, 1))
        return totals, log_null + log_law_chances(tables)[index] - log_chances + math.log(len(laws))

    observed_law = rng.choice(len(laws), p=np.exp(log_law_chances(observed[:, :, None])[:, 0]))
    found = [weighed(observed_law, 1, observed)]
    batch = min(_BATCH, _BATCH_CELLS // observed.size + 1)
    for index, number in enumerate(rng.multinomial(size, [1 / len(laws)] * len(laws))):
        found += [weighed(index, min(batch, number - start)) for start in range(0, number, batch)]
    totals, log_weights = np.concatenate(found, axis=1)
    return totals, log_weights


@np.errstate(divide="ignore", invalid="ignore")
def _draw(
    statistic: TableStatistic, law: TiltedTables, size: int, rng: np.random.Generator, given: Ints | None
) -> tuple[Ints, Floats]:
    """Random tables, or the given one, by row, column and table; and their log chances under the law."""
    rows, each, logs = statistic.rows, np.arange(size), np.zeros(size)
    tables = np.empty((len(rows), len(statistic.columns), size), dtype=np.int64)
    left = np.repeat(rows[:, None], size, axis=1)
    for j, (column, steps) in enumerate(zip(statistic.columns[:-1], law.steps, strict=True)):
        chances = [steps[i, : row + 1].take(left[i], axis=1) for i, row in enumerate(rows)]
        # sums[i, column + k] is the chance that the rows before i put k in this column.
        sums = np.zeros((len(rows), 2 * column + 1, size))
        sums[0, column] = 1
        for i, own in enumerate(chances[:-1]):
            windows = sliding_window_view(sums[i, column + 1 - len(own) :], len(own), axis=0)
            np.einsum("ktx,xt->kt", windows, own[::-1], out=sums[i + 1, column:])
        places = 2 * column * size + each
        for i, own in reversed(list(enumerate(chances))):
            below = sums[i].take(places - size * np.arange(len(own))[:, None]) * own
            for count in range(1, len(own)):
                below[count] += below[count - 1]
            if i == len(rows) - 1:
                logs -= np.log(below[-1])
            drawn = (below < (1 - rng.random(size)) * below[-1]).sum(axis=0)
            tables[i, j] = drawn if given is None else given[i, j]
            logs += np.log(own.take(tables[i, j] * size + each))
            places -= size * tables[i, j]
        left -= tables[:, j]
    tables[:, -1] = left
    # A chance that underflows counts as 0, which gives the table an infinite weight.
    return tables, np.where(np.isfinite(logs), logs, -np.inf)


def _laws(statistic: TableStatistic, capped: Floats) -> list[TiltedTables]:
    """A tilt of these cell scores for each normal score, with prices that give each column its mean total."""
    columns, counts = statistic.columns, np.arange(capped.shape[2])
    prices = np.log(columns)
    untilted = np.broadcast_to(np.outer(prices, counts) - log_factorials(counts), capped.shape)
    _, _, log_null = _rows(statistic, untilted)
    log_null -= float(prices @ columns)

    def priced(tilt: float) -> tuple[TiltedTables, float]:
        """The law of a tilt, once the prices are moved to suit it, and its divergence from the null."""
        for _ in range(_MOST_ROUNDS):
            logs = tilt * capped + np.outer(prices, counts) - log_factorials(counts)
            steps, chances, log_sum = _rows(statistic, logs)
            log_mean, means = log_sum - float(prices @ columns) - log_null, chances @ counts
            gaps = columns - means.sum(axis=0)
            variances = (chances @ counts**2 - means**2).sum(axis=0) + 0.1
            prices[:] += np.clip(_DAMPING * gaps / variances, -1, 1)
            if (gaps**2 / variances).sum() < _CLOSE:
                break
        # The more the columns vary, the less likely they are to have their totals.
        law = TiltedTables(steps, tilt, log_mean - float(np.log(variances).sum()) / 2)
        return law, tilt * float((chances * capped).sum()) - log_mean

    laws, tilt, reached = [], 1 / (math.sqrt(2 * statistic.freedom) + 2), 1.0
    for wanted in _NORMAL_SCORES:
        for _ in range(_MOST_ROUNDS):
            tilt = min(tilt * np.clip(wanted / reached, 0.5, 2) ** _DAMPING, _MOST_TILT)
            law, divergence = priced(tilt)
            reached = math.sqrt(2 * max(divergence, 1e-3))
            if abs(reached - wanted) < 0.3 or tilt == _MOST_TILT:
                break
        laws.append(law)
    return laws


def _rows(statistic: TableStatistic, logs: Floats) -> tuple[list[Floats], Floats, float]:
    """For independent rows with these log weights: the steps, each cell's law, and the log sum."""
    rows, left = statistic.rows, np.arange(statistic.rows[-1] + 1)
    # Backward: the log weight of all ways in which each row can spend what it has left on the later columns.
    later = np.tile(np.where(left == 0, 0.0, _NEVER), (len(rows), 1))
    steps: list[Floats] = []
    for j, column in reversed(list(enumerate(statistic.columns))):
        rests = left - np.arange(column + 1)[:, None]
        terms = np.where(rests < 0, 2 * _NEVER, logs[:, j, : column + 1, None] + later[:, rests.clip(0)])
        peaks = terms.max(axis=1)
        step = np.exp(terms - peaks[:, None])
        sums = step.sum(axis=1)
        later = np.maximum(peaks + np.log(sums), _NEVER)
        steps.insert(0, step / sums[:, None])
    # Forward: the law of what each row has left, and from that the law of each cell.
    chances, held = np.zeros(logs.shape), (left == rows[:, None]).astype(float)
    for j, step in enumerate(steps):
        flows, held = step * held[:, None], np.zeros_like(held)
        chances[:, j, : step.shape[1]] = flows.sum(axis=2)
        for x in range(min(step.shape[1], len(left))):
            held[:, : len(left) - x] += flows[:, x, x:]
    return steps[:-1], chances, float(later[np.arange(len(rows)), rows].sum())
