"""Tables in which one line of counts may contain another, as users do conversions.

A table of counts has each sample in one cell. Numbers alone cannot show that it does, so where one line is
the larger throughout, only the labels can settle it.
"""

import re
from collections import Counter
from collections.abc import Mapping
from itertools import islice
from typing import Any

import numpy as np

from urnstat._arrays import Ints
from urnstat._data import Counts, align
from urnstat._data.crosstab import Crosstab
from urnstat._data.outcomes import Listed
from urnstat._errors import InputError, Wording, option
from urnstat._labels.values import objects

_WHOLES = re.compile(
    r"(.* )?(n|total|size|trials|attempts|users|visitors|visits|sessions|impressions|views|sent|patients"
    r"|participants|respondents|population|subjects|customers|people|recipients|requests|pageviews|shown"
    r"|exposed|exposures|enrolled|assigned|asked|tested|inspected|samples|runs)|total .*"
)
_REMAINDERS = re.compile(r"left|bounced|rest|others?|none|nothing")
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
_MOST_NAMES = 20
"""More columns than these are the values of a variable, and not measures that someone listed."""
_MOST_SHOWN = 4


def refuse_subsets(table: Crosstab, *, exclusive: tuple[bool, bool] = (False, False)) -> None:
    """Raises, with the call for each reading, if a column may contain another, or a row another.

    `exclusive` says whether the rows, and the columns, are known to be the values of one variable.
    """
    rows, columns = _names(table.transposed), _names(table)
    _refuse_columns(table, columns, exclusive[1])
    # Columns such as yes and no are the outcomes, so the rows are groups, which may differ in size.
    _refuse_columns(table.transposed, rows, exclusive[0] or _are_opposites(columns))


def _refuse_columns(table: Crosstab, names: list[str], exclusive: bool) -> None:
    whole = _named_whole(table, names)
    if whole is None and len(names) == 2 and not (exclusive or _are_alternatives(names)):
        whole = _larger_of_two(table)
    if whole is not None:
        raise _error(table, whole)


def is_written(data: Any) -> bool:
    """Whether data are a mapping that someone wrote down, and not the result of counting samples."""
    return isinstance(data, Mapping) and not isinstance(data, Counts | Counter)


def refuse_wholes(first: Counts, second: Counts) -> None:
    """Raises if two samples count one thing, such as "users", that may include their other outcomes."""
    if len(first) > _MOST_NAMES or not any(_WHOLES.fullmatch(_words(str(label))) for label in first):
        return
    aligned = align(first, second)
    grid = np.array([aligned.first, aligned.second])
    rows, columns = np.nonzero(grid)
    table = Crosstab(Listed(objects(["a", "b"])), aligned.outcomes, rows, columns, grid[rows, columns])
    if (whole := _named_whole(table, _names(table))) is not None:
        raise _error(table, whole)


def _words(label: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", label.lower()))


def _names(table: Crosstab) -> list[str]:
    """The columns' labels as lower-case words, if there are few and all are text."""
    labels = table.outcomes.labels
    if min(table.groups.size, table.outcomes.size) < 2 or table.outcomes.missing or len(labels) > _MOST_NAMES:
        return []
    if not all(isinstance(label, str) for label in labels):
        return []
    return list(map(_words, labels))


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
    return (
        _are_opposites(names) or any(map(_REMAINDERS.fullmatch, names)) or all(map(_GROUPS.fullmatch, names))
    )


def _grid(table: Crosstab) -> Ints:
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

    def call(labels: list[str], rows: Ints) -> str:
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
            f"put their difference in place of {large!r}, and name it {rest!r}. Or, with a row for each arm, "
            f"run `urnstat experiment FILE --arm NAME --control ARM {option('users', large).command} "
            f"{option('conversions', small).command}`. If no sample is in both, pass --exclusive.",
        ),
    )
