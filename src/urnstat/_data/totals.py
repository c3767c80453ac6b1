"""The one rule that tells a row or a column of totals from an outcome, in a Series, a frame or a file."""

import math
import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from urnstat._arrays import Floats
from urnstat._labels.integers import Array

TOTAL_WORDS = (
    r"\s*((grand |sub[- ]?|column |overall )?totals?( general| général| geral| count| result)?|sum|summe"
    r"|gesamt\w*|insgesamt|totale|totaal|totalt|summa|suma|somme|razem|итого|всего|合计|总计|合計|総計|합계"
    r")\s*(\(.*\))?[:.\s]*$"
)
"""Matched from the start and in any case. DuckDB reads it too, so it keeps to the syntax of RE2."""
_VAGUE_WORDS = r"\s*(all|overall|everything|alle|tous|todos|(.*\s)?totals?(\s.*)?|)\s*$"
_LEAST_SHARE = 0.2
"""A total holds half of all the amounts, or a third or a quarter of them beside subtotals."""
_NEARLY = 0.9
"""A published total may fall short of the sum by rounding, or exceed it where rows were left out."""
_FEWEST_IN_MARGIN = 20
"""An unlabelled last line with fewer counts than this is often the sum of the others by chance."""


def find_totals(labels: Sequence[object] | Array, amounts: ArrayLike, *, exact: bool = False) -> list[int]:
    """The positions of the labels that are totals and not outcomes. Each label is listed once.

    "Total", "Sum" and the like are totals if they hold nine tenths of the sum of the others, or more. With
    `exact`, or beside one other label, they must equal that sum. "All" and a missing label are totals if they
    equal the sum of two or more others.

    >>> find_totals(["a", "b", "Total"], [10, 20, 30])
    [2]
    >>> find_totals(["Partial", "Annular", "Total", "Hybrid"], [77, 72, 68, 7])
    []
    """
    values = np.asarray(amounts, dtype=float)
    whole = values.sum()
    if not 0 < whole < math.inf:
        return []
    large: list[int] = np.flatnonzero(values >= _LEAST_SHARE * whole).tolist()
    named = [i for i in large if _matches(TOTAL_WORDS, labels[i])]
    rest = whole - values[named].sum()
    if exact or len(values) == 2:
        totals = [i for i in named if math.isclose(values[i], rest)]
    else:
        totals = [i for i in named if values[i] >= _NEARLY * rest > 0]
    if totals or len(values) < 3:
        return totals
    halves = [i for i in large if math.isclose(2 * values[i], whole)]
    return [i for i in halves if labels[i] is None or i in named or _matches(_VAGUE_WORDS, labels[i])]


def unlabelled_totals(grid: Floats) -> list[str]:
    """Which of a grid's last "row" and last "column" add up the others, whatever they are called."""
    found = [
        kind
        for kind, lines in (("row", grid), ("column", grid.T))
        if len(lines) > 2 and (lines.sum(axis=0) == 2 * lines[-1]).all() and np.count_nonzero(lines[-1]) > 1
    ]
    if not found or grid.sum() < 2 * _FEWEST_IN_MARGIN / len(found):
        return []
    # Where the rows are in proportion, totals change nothing.
    return found if np.linalg.matrix_rank(grid) > 1 else []


def _matches(pattern: str, label: object) -> bool:
    return isinstance(label, str) and re.match(pattern, label, re.IGNORECASE) is not None
