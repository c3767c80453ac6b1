"""Tables in which one line of counts may contain another, as users do conversions.

A table of counts has each sample in one cell. Numbers alone cannot show that it does, so where one line is
the larger throughout, only the labels can settle it.
"""

import re
from itertools import islice
from typing import Any

import numpy as np

from urnstat._data.crosstab import Crosstab
from urnstat._errors import InputError, Wording

_WHOLES = re.compile(
    r"(.* )?(n|total|size|trials|attempts|users|visitors|visits|sessions|impressions|views|sent|patients"
    r"|participants|respondents|population)|total .*"
)
_NEGATION = re.compile(r"\b(no|not|non|never|without|didn t)\b|^(un|non)")
_OPPOSITES = re.compile(
    r"yes|no|y|n|true|false|success(es)?|fail(s|ed|ures?)?|pass(es|ed)?|heads?|tails?|w[io]ns?|los[st](es)?"
    r"|alive|survived|dead|died|positive|negative|present|absent|hits?|miss(es)?|ok|errors?|good|bad"
    r"|accepted|rejected|(in)?correct|(dis)?agree|on|off|high|low|other"
)
_GROUPS = re.compile(
    r"(.* )?[a-z]|\d.*|(group|arm|variant|sample|day|week|v) ?\d+|controls?|cases|treat(ment|ed)|test|variant"
    r"|baseline|placebo|drug|old|new|before|after|first|second|(fe)?males?|(wo)?men"
)
_MOST_SHOWN = 4


def refuse_subsets(table: Crosstab, *, exclusive: tuple[bool, bool] = (False, False)) -> None:
    """Raises, with the call for each reading, if a column may contain another, or a row another.

    `exclusive` says whether the rows, and the columns, are known to be the values of one variable.
    """
    names = [_names(side) for side in (table.transposed, table)]
    # Columns such as yes and no are the outcomes, so the rows are groups, which may differ in size.
    settled = exclusive[0] or _are_opposites(names[1]), exclusive[1]
    for side, labels, known in zip((table, table.transposed), names[::-1], settled[::-1], strict=True):
        whole = _named_whole(side, labels)
        if whole is None and len(labels) == 2 and not (known or _are_alternatives(labels)):
            whole = _larger_of_two(side)
        if whole is not None:
            raise _error(side, whole)


def _names(table: Crosstab) -> list[str]:
    """The columns' labels as lower-case words, if there are few and all are text."""
    labels = table.outcomes.labels
    if min(table.groups.size, table.outcomes.size) < 2 or table.outcomes.missing or len(labels) > 20:
        return []
    if not all(isinstance(label, str) for label in labels):
        return []
    return [" ".join(re.findall(r"[^\W_]+", label.lower())) for label in labels]


def _are_opposites(names: list[str]) -> bool:
    if len(names) != 2:
        return False
    first, second = (_NEGATION.search(name) is not None for name in names)
    if first != second:
        negated, other = names if first else names[::-1]
        if other[:4] in negated:
            return True
    return all(map(_OPPOSITES.fullmatch, names))


def _are_alternatives(names: list[str]) -> bool:
    return _are_opposites(names) or all(map(_GROUPS.fullmatch, names))


def _grid(table: Crosstab) -> Any:
    return table.binned(np.arange(table.groups.size), np.arange(table.outcomes.size)).astype(np.int64)


def _named_whole(table: Crosstab, names: list[str]) -> int | None:
    """The column with a name such as "users" that no other exceeds in any row."""
    for column, name in enumerate(names):
        # A lone "n" may be no, or one of several letters.
        if name == "n" and ("y" in names or len(names) > 2 and all(len(each) == 1 for each in names)):
            continue
        if _WHOLES.fullmatch(name):
            grid = _grid(table)
            if (grid[:, column] == grid.max(axis=1)).all():
                return column
    return None


def _larger_of_two(table: Crosstab) -> int | None:
    """The column that is the larger in every row, unless the two add up to one round number throughout."""
    grid = _grid(table)
    sums = grid.sum(axis=1)
    if (sums == sums[0]).all() and len(str(sums[0]).rstrip("0")) == 1:
        return None
    return next((column for column in (0, 1) if (grid[:, column] > grid[:, 1 - column]).all()), None)


def _error(table: Crosstab, whole: int) -> InputError:
    grid, names = _grid(table), table.outcomes.labels.tolist()
    part = next(column for column in np.argsort(grid.sum(axis=0)).tolist() if column != whole)
    large, small, rest = names[whole], names[part], f"not {names[part]}"

    def call(labels: list[str], rows: Any) -> str:
        groups = [
            f"{table.groups.label(i)!r}: Counts({dict(zip(labels, row.tolist(), strict=True))})"
            for i, row in enumerate(islice(rows, _MOST_SHOWN))
        ]
        return f"independence_test({{{', '.join(groups)}{', ...' if len(rows) > _MOST_SHOWN else ''}}})"

    split = np.column_stack([grid[:, part], grid[:, whole] - grid[:, part]])
    return InputError(
        f"The counts of {large!r} could include those of {small!r}, as they are never smaller. If they do, ",
        Wording(
            f"subtract them: {call([small, rest], split)}. If no sample is in both: {call(names, grid)}.",
            f"put their difference in place of {large!r}, and name it {rest!r}. If no sample is in both, "
            "pass --exclusive.",
        ),
    )
