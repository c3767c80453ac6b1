"""What one table's column is like, whatever the other table holds."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from urnstat._arrays import Ints
from urnstat._labels.folding import MONTH_PATTERN
from urnstat._labels.integers import Array
from urnstat._sources.columns import Column
from urnstat._sources.forms import NO_WORDS, POSITIVE, Form
from urnstat._sources.queries import QueriedColumn, Repeats

FEWEST_DISTINCT = 10
"""A column with fewer distinct values than this is never nearly distinct, nor a run."""
MOST_REPEATED = 0.02
"""In a nearly distinct column, at most this share of the rows repeat another."""
_PLACEHOLDERS, _PLACEHOLDER_SHARE, _PLACEHOLDER_TIMES = 2, 0.01, 10
"""Up to two values are placeholders, if each fills 1% of the rows, and ten times a typical value's."""
_FEWEST_PAIRS = 7
"""A run has gaps only if as many independent draws from its range would have this many equal pairs."""
LEAST_JAGGED = 0.005
"""Codes are at least as jagged as scattered values of which this share repeat."""

_YEAR, _MONTH = r"(19|20)\d\d", rf"{MONTH_PATTERN}\.?"
_CLOCK = r"\d\d?:?\d\d(:?\d\d([.,]\d+)?)?(\ ?[ap]m)?(\ ?(z|utc|gmt|[a-z]{1,2}[sd]?t|[-+]\d\d(:?\d\d)?))?"
_TIME = re.compile(
    rf"""(\d{{4}}-\d\d-\d\d | {_YEAR}/\d\d?/\d\d? | {_YEAR}\.\d\d\.\d\d        # year first
        | {_YEAR}-(0[1-9]|1[0-2]|W\d\d|Q[1-4])$ | {_YEAR}[01]\d[0-3]\d(?=T)  # a period, or compact
        | \d\d?[./-]\d\d?[./-]{_YEAR} | \d\d?/\d\d?/\d\d                    # year last
        | ([a-z]{{3,9}},?\ )?                                               # a weekday, and a named month
          (\d\d?[ /-]{_MONTH}[ /-]\d\d(\d\d)? | {_MONTH}\ +\d\d?,?\ ([\d:]{{8}}\ )?{_YEAR})
        ) ((T|,?\ |:){_CLOCK})?""",
    re.VERBOSE | re.IGNORECASE,
)


def is_time(text: Any) -> bool:
    """Whether the whole of a text is a date, with or without a time of day.

    >>> is_time("4 Mar 2024, 9:30 PM"), is_time("2024-03-01 10:00:00 INFO ok")
    (True, False)
    """
    return _TIME.fullmatch(str(text)) is not None


@dataclass(frozen=True)
class Profile:
    """A column of numbers or text, with each summary worked out once."""

    column: Column
    _forms: dict[int, dict[str, Form]] = field(default_factory=dict)
    _repeats: Repeats | None = None
    """These and the forms may be given, where the values are no longer at hand."""

    def forms(self, detail: int = NO_WORDS) -> dict[str, Form]:
        if detail not in self._forms:
            self._forms[detail] = self.column.forms(detail)
        return self._forms[detail]

    @cached_property
    def repeats(self) -> Repeats:
        return self._repeats or self.column.repeats()

    def placeholders(self, typical: int | None = None) -> dict[Any, int]:
        """The values that are far more common than the others, such as 0 or "unknown", and their rows."""
        times, values, examples = self.repeats
        least = max(
            _PLACEHOLDER_SHARE * self.repeats.rows, _PLACEHOLDER_TIMES * (typical or self.repeats.typical)
        )
        return {examples[i]: int(times[i]) for i in np.flatnonzero(times >= least)[-_PLACEHOLDERS:]}

    def may_have_placeholders(self) -> bool:
        """Spares an engine from counting every value, if no narrow stretch holds enough rows for one."""
        if not isinstance(self.column, QueriedColumn):
            return True
        if self.column.type != "number":
            valued = sum(form.rows for form in next(iter(self._forms.values()), {}).values())
            return (
                self.column.type != "text" or self.column.most_in_one_second() >= _PLACEHOLDER_SHARE * valued
            )
        low, high, below, above = self.column.span()
        if below or above or not low < high:
            return True
        _, _, rows = self.column.cells(low, high, high / 1000 - low / 1000, False)
        return bool(rows.max() >= _PLACEHOLDER_SHARE * rows.sum())

    @cached_property
    def nearly_distinct(self) -> bool:
        """Apart from its placeholders."""
        common = self.placeholders()
        rows, distinct = self.repeats.rows - sum(common.values()), self.repeats.distinct - len(common)
        return distinct >= max(FEWEST_DISTINCT, (1 - MOST_REPEATED) * rows)

    @cached_property
    def is_run(self) -> bool:
        """Whether whole numbers are nearly distinct and fill half of their range, as row numbers do."""
        if not (positive := self.forms().get(POSITIVE)):
            return False
        rows, width = positive.rows, positive.greatest - positive.least + 1
        widest = max(rows, min(2 * rows, rows * (rows - 1) / (2 * _FEWEST_PAIRS)))
        return (1 - MOST_REPEATED) * rows <= width <= widest and self.nearly_distinct


def is_jagged(values: Array, counts: Ints) -> bool:
    """Whether the count of each whole number says little of the next one's, as for codes.

    Where a distribution is smooth, two neighbours share their rows like heads and tails, so the squared
    difference of their counts averages their sum. `values` are in ascending order.
    """
    adjacent = np.diff(values) == 1
    alone = np.concatenate([counts[np.append(~adjacent, True)], counts[np.append(True, ~adjacent)]])
    sums = np.concatenate([(counts[1:] + counts[:-1])[adjacent], alone]).astype(float)
    differences = np.concatenate([np.diff(counts)[adjacent], alone]).astype(float)
    excess, deviation = (differences**2 / sums - 1).sum(), np.sqrt((2 - 2 / sums).sum())
    return bool(excess > max(4 * deviation, LEAST_JAGGED * 2 * counts.sum()))
