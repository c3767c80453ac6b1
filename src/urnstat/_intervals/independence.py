"""Bounds on the total variation distance from a joint distribution to the product of its margins."""

import math

import numpy as np

from urnstat._arrays import Floats
from urnstat._data.crosstab import Crosstab
from urnstat._intervals.inequalities import hoeffding, least_probability, most_probability

_MOST_COMPARED = 16
_INFLUENCE = 3
"""One sample moves the plug-in distance by at most this over the number of samples."""


def from_product(table: Crosstab, error: float) -> tuple[float, float]:
    """Each end errs with at most half of `error`, however many labels were never seen."""
    total, expected = table.total, table.expected
    plug_in = float(np.maximum(table.counts - expected, 0).sum()) / total
    # This is at least the mean surplus of the counts over their own means, in the cells and both margins.
    noise = sum(
        float(np.sqrt(counts).sum() + len(counts)) / 2
        for counts in (table.counts, table.row_totals, table.column_totals)
    )
    margin = math.sqrt(_INFLUENCE * math.log(8 / error) / 2)
    noise = (math.sqrt(noise + margin**2) + margin) ** 2
    low = plug_in - noise / total - hoeffding(_INFLUENCE**2 / total, error / 8)
    high = (plug_in + hoeffding(_INFLUENCE**2 / total, error / 2)) * total / max(total - 1, 1)
    return max(low, _from_cells(table, table.counts - expected, error / 4)), high


def _from_cells(table: Crosstab, gaps: Floats, error: float) -> float:
    """The greatest distance that is sure to remain when all but one row and one column are merged.

    Each cell may err in proportion to its own probability, for which the last lower bound stands in.
    """
    total, chosen = table.total, np.argsort(np.abs(gaps))[-_MOST_COMPARED:]
    own = table.counts[chosen].astype(float)
    row, column = table.row_totals[table.rows[chosen]], table.column_totals[table.columns[chosen]]
    mass = np.where(own > 1, error / 4 / total**2, 0.0)
    for _ in range(3):
        mass = np.maximum(mass, least_probability(own, total, error / 8 * mass))
    parts = np.array([own, total - row - column + own, row - own, column - own])
    (a, d, b, c), most = (
        least_probability(parts, total, error / 8 * mass),
        most_probability(parts, total, error / 8 * mass),
    )
    return 2 * float(np.maximum(a * d - most[2] * most[3], b * c - most[0] * most[1]).max())
