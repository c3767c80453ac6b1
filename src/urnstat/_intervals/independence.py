"""Bounds on the total variation distance from a joint distribution to the product of its margins."""

import math
from functools import partial

import numpy as np

from urnstat._arrays import Floats
from urnstat._data.crosstab import Crosstab
from urnstat._intervals import two_outcomes
from urnstat._intervals.inequalities import hoeffding, least_probability, most_probability
from urnstat._intervals.proportional import raised_lower_bounds
from urnstat._results.combining import divide

_MOST_COMPARED = 16
_INFLUENCE = 3
"""One sample moves the plug-in distance by at most this over the number of samples."""


def from_product(table: Crosstab, error: float) -> tuple[float, float]:
    """Bounds that hold however many labels were never seen."""
    kind = two_outcomes.kind_of(error, table.row_totals, table.column_totals)
    if kind == "two":
        return two_outcomes.table_ends(table.binned(np.arange(2), np.arange(2)), error)
    return two_outcomes.general_ends(partial(_general_ends, table), kind, error)


def _general_ends(table: Crosstab, error: float) -> tuple[float, float]:
    total, expected = table.total, table.expected
    for_noise, for_plug_in, for_cells, upper = divide(error, [1 / 8, 1 / 8, 1 / 4, 1 / 2])
    plug_in = float(np.maximum(table.counts - expected, 0).sum()) / total
    # This is at least the mean surplus of the counts over their own means, in the cells and both margins.
    noise = sum(
        float(np.sqrt(counts).sum() + len(counts)) / 2
        for counts in (table.counts, table.row_totals, table.column_totals)
    )
    margin = math.sqrt(_INFLUENCE * -math.log(for_noise) / 2)
    noise = (math.sqrt(noise + margin**2) + margin) ** 2
    low = plug_in - noise / total - hoeffding(_INFLUENCE**2 / total, for_plug_in)
    high = (plug_in + hoeffding(_INFLUENCE**2 / total, upper)) * total / max(total - 1, 1)
    return max(low, _from_cells(table, table.counts - expected, for_cells)), high


def _from_cells(table: Crosstab, gaps: Floats, error: float) -> float:
    """The greatest distance that is sure to remain when all but one row and one column are merged.

    Each cell may err in proportion to its own probability, for which the last lower bound stands in.
    """
    total, chosen = table.total, np.argsort(np.abs(gaps))[-_MOST_COMPARED:]
    own = table.counts[chosen].astype(float)
    row, column = table.row_totals[table.rows[chosen]], table.column_totals[table.columns[chosen]]
    (each_bound,) = divide(error, [1 / 8], copies=8)  # both sides of four cells
    from_repeats = np.where(own > 1, 2 * each_bound / total**2, 0.0)
    mass = raised_lower_bounds(from_repeats, lambda mass: least_probability(own, total, each_bound * mass))
    parts = np.array([own, total - row - column + own, row - own, column - own])
    least = least_probability(parts, total, each_bound * mass)
    most = most_probability(parts, total, each_bound * mass)
    # The distance of a 2 by 2 table is twice the gap between the products of its two diagonals.
    differences = least[0] * least[1] - most[2] * most[3], least[2] * least[3] - most[0] * most[1]
    return 2 * float(np.max(differences))
