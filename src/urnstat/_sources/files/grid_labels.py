"""Whether the first row and the first column of a grid in a file are labels, or more of its counts."""

import re
from collections.abc import Sequence
from itertools import pairwise

from urnstat._errors import InputError, option
from urnstat._labels.values import show

_WHOLE = re.compile(r"(\d{1,3}(?:[,.' ]\d{3})+|\d{1,18})(?:\.0)?")
_FEWEST_ASCENDING = 5
"""Fewer counts than these often ascend by chance."""


def refuse_counts_as_labels(names: Sequence[str], rows: Sequence[object], *, header: bool) -> None:
    """Raises if whole numbers stand where labels should, unless they step evenly or the first cell is empty.

    `names` is the first row, `rows` the first column below it, and `header` whether the file has one.
    """
    if not names[0]:
        return
    down, across = _whole_numbers(rows), _whole_numbers([name for name in names[1:] if name])
    if down and (not header or _whole_numbers(names[:1]) or not _are_steps(down)):
        raise InputError(
            f"the first column ({show(down)}) could be labels or counts. If it is counts, add a column of "
            "labels before it. Either way, name the columns in a first row whose first cell is empty."
        )
    if across and header and not _are_steps(across):
        raise InputError(
            f"the first row ({show(across)}) could be labels or counts. If it is labels, leave its first "
            "cell empty. If it is counts, pass ",
            option("header", False),
            ".",
        )


def _whole_numbers(cells: Sequence[object]) -> list[int]:
    """The cells as whole numbers, if they all are."""
    found = [_WHOLE.fullmatch(str(cell).strip()) for cell in cells]
    return [int(re.sub(r"\D", "", each[1])) for each in found if each] if all(found) else []


def _are_steps(numbers: list[int]) -> bool:
    """Whether numbers run as years, ranks or doses do."""
    steps = {after - before for before, after in pairwise(numbers)}
    if len(numbers) < 3:
        return steps in ({1}, {-1})
    return (len(steps) == 1 and steps != {0}) or (len(numbers) >= _FEWEST_ASCENDING and min(steps) > 0)
