"""The default test of independence: the whole table, contrasts and cells, joined by weighted Bonferroni."""

import math

from scipy.special import kl_div

from urnstat._data.crosstab import Crosstab
from urnstat._hypothesis_tests.independence.contrasts import Contrast, likeliest
from urnstat._hypothesis_tests.independence.screen import MANY_OUTCOMES
from urnstat._hypothesis_tests.independence.whole_table import is_small, whole_table_parts
from urnstat._tails import Bracket
from urnstat._tails.bracket import lesser
from urnstat._tails.single import log_hypergeometric_tail

_WHOLE, _GROUPS, _OUTCOMES, _CELLS = 0.81, 0.14, 0.03, 0.02
"""The weights of the whole table, the groups' contrasts, the outcomes' contrasts, and single cells."""
_FEW_GROUPS, _GUESSED_CELLS = 24, 10**6
"""With many outcomes, each of so few groups gets a closer look, if the table has no more cells than this."""
_CLEARLY = 3.0
"""Once a cell or a contrast leads, another contrast must promise a log p-value that is less by this much."""
_MOST_TESTED = 2
PROMISING = math.log(0.2)


def default_test(table: Crosstab) -> Bracket:
    """For a table with three groups or more, and two outcomes or more."""
    best = Bracket(0.0, 0.0, "no part of the default test stands out")
    sides = [(table, _GROUPS, "groups"), (table.transposed, _OUTCOMES, "outcomes")]
    if table.outcomes.size == 2 and not is_small(table):
        # The one contrast of the outcomes is then a test of the whole table.
        sides[1] = table.transposed, _WHOLE + _OUTCOMES, "outcomes"
    else:
        for weight, tail in whole_table_parts(table):
            best = lesser(best, tail, _WHOLE * weight, f"whole table, by {tail.method}")
    found = [(contrast, weight, name) for side, weight, name in sides for contrast in worth_testing(side)]
    margin = 0.0
    if (log_pvalue := _clearest_cell(table, min(best.log_high, PROMISING))) < best.log_high:
        best, margin = Bracket.at(log_pvalue, "exact test of one cell"), _CLEARLY
    for contrast, weight, name in sorted(found, key=lambda each: each[0].closer_guess - math.log(each[1])):
        if contrast.closer_guess - math.log(weight) < min(best.log_high - margin, PROMISING):
            method = f"contrast of {name}, by {contrast.tail.method}"
            best, margin = lesser(best, contrast.tail, weight * contrast.weight, method), _CLEARLY
    return best


def _clearest_cell(table: Crosstab, to_beat: float) -> float:
    """The log p-value of a cell's hypergeometric tail over its weight, or 0 if it seems not to beat this."""
    log_weight = math.log(_CELLS / 2 / table.groups.size / table.outcomes.size)
    strengths = kl_div(table.counts, table.expected)
    at = strengths.argmax()
    row, column = table.row_totals[table.rows[at]], table.column_totals[table.columns[at]]
    # With its margins fixed, a count varies less than a Poisson count does.
    strength = strengths[at] / (1 - row / table.total) / (1 - column / table.total)
    if -strength - _CLEARLY - log_weight > to_beat:
        return 0.0
    count, upper = table.counts[at], table.counts[at] > table.expected[at]
    return float(log_hypergeometric_tail(count, row, column, table.total, upper=upper)) - log_weight


def worth_testing(table: Crosstab) -> list[Contrast]:
    """The contrasts that may hold the most evidence, the likeliest first."""
    height, width = table.groups.size, table.outcomes.size
    every = height <= _FEW_GROUPS and width > MANY_OUTCOMES and height * width <= _GUESSED_CELLS
    found = likeliest(table, height if every else _MOST_TESTED)
    return sorted(found, key=lambda contrast: contrast.closer_guess)[:_MOST_TESTED]
