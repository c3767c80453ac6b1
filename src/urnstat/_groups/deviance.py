"""How far a count is from what was expected, as a log likelihood ratio: half of the G statistic.

These rank groups, to pick those whose exact tails are computed. No p-value is read from them.
"""

import numpy as np

from urnstat._arrays import Floats


def binomial_deviance(counts: Floats, expected: Floats, trials: Floats | float) -> Floats:
    """For `counts` hits in so many `trials`, where `expected` hits were due."""
    return _term(counts, expected) + _term(trials - counts, trials - expected)


def two_by_two_deviance(
    counts: Floats, expected: Floats, row: Floats | float, column: Floats | float, total: Floats | float
) -> Floats:
    """For tables whose first cell holds `counts`, and whose first `row` and `column` have these totals."""
    first_row = binomial_deviance(counts, expected, row)
    return first_row + binomial_deviance(column - counts, column - expected, total - row)


def _term(counts: Floats, expected: Floats) -> Floats:
    """x log(x / expected). The floors keep it finite in empty cells, even if rounding left them below 0."""
    return counts * np.log(np.maximum(counts, 1e-9) / np.maximum(expected, 1e-290))
