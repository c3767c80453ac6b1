"""Chernoff's bound on a table's tail, for tails of any depth.

A table's probability is that of independent Poisson cells, over that of its margins. The cells outside the
largest row and column are summed over freely, and each of the others is taken at its worst.
"""

import math

import numpy as np

from urnstat._arrays import Floats, Ints
from urnstat._tails.masses import deviance, log_poisson
from urnstat._tails.two_way.statistic import TableStatistic

_MOST_ENTRIES = 2**19
_FEWEST_POINTS, _MOST_POINTS = 8, 512
"""Counts that are listed on each side of a cell's mean."""
_BISECTIONS = 12
_DEPTHS = np.array([0.75, 0.5, 0.25])
"""Guesses at minus the log of Pearson's tail, as parts of half the statistic."""


def log_chernoff_bound(statistic: TableStatistic, threshold: float) -> float:
    """At least the log of P(sum of scores >= threshold)."""
    bounds = [_bound(statistic, threshold, math.inf)]
    if statistic.name == "pearson":
        # One overfull cell can rule the mean of a tilted square, so such cells are charged apart.
        log_cells = math.log(len(statistic.rows) * len(statistic.columns))
        for depth in max(threshold - statistic.offset, 1) * _DEPTHS:
            bounds.append(float(np.logaddexp(_bound(statistic, threshold, depth), log_cells - depth)))
    return min(bounds)


def _bound(statistic: TableStatistic, threshold: float, depth: float) -> float:
    """For the tables with no count so high that Bernstein's bound on its tail is below exp(-`depth`)."""
    rows, row_copies = _classes(statistic.rows)
    columns, column_copies = _classes(statistic.columns)
    points = min(_MOST_ENTRIES // (2 * len(rows) * len(columns)), _MOST_POINTS)
    if points < _FEWEST_POINTS:
        return 0.0
    copies = np.outer(row_copies, column_copies)
    free = np.pad(copies[:-1, :-1], (0, 1)).ravel()
    forced = copies.ravel() - free
    expected = np.outer(rows, columns / statistic.total).reshape(-1, 1)
    highest = np.ceil(expected + depth / 3 + np.sqrt(depth * (depth / 9 + 2 * expected)))
    possible = np.minimum.outer(rows, columns).reshape(-1, 1)
    counts = _listed_counts(expected, np.minimum(possible, highest), points)
    scores, log_masses = statistic.centred_score(counts, expected), log_poisson(counts, expected)
    # Between listed counts a tilted mass is greatest at an end, but for Stirling's factor, which only falls.
    widths = np.diff(counts, append=counts[:, -1:] + 1)
    rises: Floats | float = 0.0
    if statistic.name != "probability":
        rises = -np.diff(log_masses + deviance(counts, expected))
    following = np.where(widths[:, :-1] > 1, log_masses[:, 1:] + rises, -np.inf)
    margins = np.concatenate([statistic.rows, statistic.columns, [statistic.total]])
    logs = log_poisson(margins, margins.astype(float))
    log_margins = float(logs[:-1].sum() - logs[-1])
    rounding = statistic.rounding(threshold)

    def bound(tilt: float) -> float:
        terms = log_masses + tilt * scores
        terms[:, :-1] = np.maximum(terms[:, :-1], following + tilt * scores[:, 1:])
        peaks = terms.max(axis=1)
        sums = peaks + np.log((np.exp(terms - peaks[:, None]) * widths).sum(axis=1))
        cells = float(free @ sums + forced @ peaks)
        return cells - log_margins - tilt * (threshold - statistic.offset) + 4 * rounding

    # The bound is convex in the tilt, whose best value nears 1 as the tail deepens.
    low, high = 0.0, math.log(2 + abs(threshold))
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        if bound(-math.expm1(-middle * 1.001)) > bound(-math.expm1(-middle)):
            high = middle
        else:
            low = middle
    return min(bound(-math.expm1(-low)), 0.0)


def _classes(margin: Ints) -> tuple[Ints, Floats]:
    """The distinct totals and how often each occurs, with the last and largest in a class of its own."""
    totals, copies = np.unique(margin[:-1], return_counts=True)
    return np.append(totals, margin[-1]), np.append(copies, 1.0)


def _listed_counts(expected: Floats, most: Floats, points: int) -> Ints:
    """Counts from 0 to `most` that thin out away from each mean, and include both of its neighbours."""
    points = min(points, 4 * int(most.max()) + 2)
    unit = np.maximum(np.sqrt(expected), 2)
    offsets = np.floor(unit * np.sinh(np.linspace(0, 1, points) * np.arcsinh((most + 1) / unit)))
    centre = np.floor(expected)
    return np.clip(np.hstack([centre - offsets[:, ::-1], centre + 1 + offsets]), 0, most).astype(np.int64)
