"""The default test of independence: the whole table, contrasts and cells, beside the everyday part."""

import math
from functools import partial

from scipy.special import kl_div

from urnstat._data.crosstab import Crosstab
from urnstat._hypothesis_tests.independence.contrasts import Contrast, likeliest
from urnstat._hypothesis_tests.independence.everyday import everyday_tail, everyday_weight, sides_of
from urnstat._hypothesis_tests.independence.screen import MANY_OUTCOMES
from urnstat._hypothesis_tests.independence.whole_table import is_small, whole_table_parts
from urnstat._results.combining import Part, ScreenedPart, adjusted, combine, combine_with_everyday, within
from urnstat._tails import Bracket
from urnstat._tails.single import log_hypergeometric_tail

_WHOLE, _GROUPS, _OUTCOMES, _CELLS = 0.81, 0.14, 0.03, 0.02
"""The weights of the whole table, the groups' contrasts, the outcomes' contrasts, and single cells."""
_FEW_GROUPS, _GUESSED_CELLS = 24, 10**6
"""With many outcomes, each of so few groups gets a closer look, if the table has no more cells than this."""
_CLEARLY = 3.0
"""Once a contrast leads, another must promise a log p-value that is less by this much."""
_DOUBT = 2.0
"""A contrast's log p-value may be below its guess by about this much."""
_MOST_TESTED = 2
PROMISING = math.log(0.2)
"""A part whose adjusted log p-value seems to be above this is passed over."""


def default_test(table: Crosstab) -> Bracket:
    """For a table with three groups or more, and two outcomes or more."""
    parts, sides = deep_parts(table), sides_of(table)
    if weight := everyday_weight(*sides):
        return combine_with_everyday(parts, partial(everyday_tail, table, *sides), weight).tail
    return combine(parts).tail


def deep_parts(table: Crosstab) -> list[Part | ScreenedPart]:
    """The parts that serve at any level."""
    parts: list[Part | ScreenedPart] = []
    if table.outcomes.size == 2 and not is_small(table):
        # The one contrast of the outcomes is then a test of the whole table.
        outcomes_weight = _WHOLE + _OUTCOMES
    else:
        outcomes_weight = _OUTCOMES
        parts += within(_WHOLE, whole_table_parts(table))
    parts.append(ScreenedPart(_CELLS, partial(_clearest_cell, table)))
    contrasts = [
        ScreenedPart(_GROUPS, partial(_best_contrast, table, "groups", _GROUPS)),
        ScreenedPart(outcomes_weight, partial(_best_contrast, table.transposed, "outcomes", outcomes_weight)),
    ]
    return [*parts, *sorted(contrasts, key=lambda part: -part.weight)]


def _best_contrast(table: Crosstab, name: str, weight: float, enough: float) -> Bracket | None:
    """The adjusted p-value of the rows that differ most from the others, if that seems to be `enough`."""
    best = None
    to_beat = min(enough, PROMISING + math.log(weight))
    for contrast in worth_testing(table):
        if contrast.closer_guess - _DOUBT < to_beat:
            tail = adjusted(contrast.tail, contrast.weight, f"contrast of {name}")
            best = tail if best is None or tail.log_high < best.log_high else best
            to_beat = min(to_beat, best.log_high - _CLEARLY)
    return best


def _clearest_cell(table: Crosstab, enough: float) -> Bracket | None:
    """The adjusted hypergeometric tail of one count. Each side of each cell has an equal share."""
    share = 1 / (2 * table.groups.size * table.outcomes.size)
    strengths = kl_div(table.counts, table.expected)
    at = strengths.argmax()
    row, column = table.row_totals[table.rows[at]], table.column_totals[table.columns[at]]
    # With its margins fixed, a count varies less than a Poisson count does.
    strength = strengths[at] / (1 - row / table.total) / (1 - column / table.total)
    if -strength - _CLEARLY - math.log(share) > min(enough, PROMISING + math.log(_CELLS)):
        return None
    count, upper = table.counts[at], table.counts[at] > table.expected[at]
    log_tail = float(log_hypergeometric_tail(count, row, column, table.total, upper=upper))
    return adjusted(Bracket.at(log_tail, "exact test of one cell"), share)


def worth_testing(table: Crosstab) -> list[Contrast]:
    """The contrasts that may hold the most evidence, the likeliest first."""
    height, width = table.groups.size, table.outcomes.size
    every = height <= _FEW_GROUPS and width > MANY_OUTCOMES and height * width <= _GUESSED_CELLS
    found = likeliest(table, height if every else _MOST_TESTED)
    return sorted(found, key=lambda contrast: contrast.closer_guess)[:_MOST_TESTED]
