"""A column whose counts are at hand, with the same summaries as one that an engine queries."""

from dataclasses import dataclass
from datetime import date, time, timedelta
from functools import cached_property
from uuid import UUID

import numpy as np

from urnstat._arrays import Floats, Ints
from urnstat._data import Counts
from urnstat._labels.integers import Array
from urnstat._labels.spelling import as_numbers, is_missing, read_number
from urnstat._labels.times import Precise
from urnstat._labels.values import is_numeric, objects
from urnstat._sources.forms import ISO_TIME, NO_WORDS, NOT_POSITIVE, POSITIVE, Form, form_of, forms_of
from urnstat._sources.queries import Extremes, QueriedColumn, Repeats, cells_of_sorted

_TYPES = {"time": date, "duration": timedelta | time, "text": str | UUID | bytes}
_LARGEST = float(np.finfo(float).max)


@dataclass(frozen=True)
class CountedColumn:
    """Its `type` is "number", "time", "duration", "text" or "other". Text that spells numbers is numbers."""

    counts: Counts
    as_text: bool = False
    """Keeps digits as text, in a part of a column whose other parts have letters."""

    def count(self) -> Counts:
        return self.counts

    @property
    def rows(self) -> int:
        return self.counts.total

    @property
    def valued(self) -> int:
        """The rows that are not missing."""
        return self.counts.total - self.counts._missing

    @cached_property
    def type(self) -> str:
        if self.as_text:
            return "text"
        if not len(self._read._labels) or is_numeric(self._read._labels):
            return "number"
        found = set(map(type, self.counts._labels))
        if Precise in found:
            found = {type(x.value if isinstance(x, Precise) else x) for x in self.counts._labels}
        return next((name for name, own in _TYPES.items() if all(issubclass(t, own) for t in found)), "other")

    @cached_property
    def _read(self) -> Counts:
        return self.counts if self.as_text else self.counts._numeric()

    @cached_property
    def numbers(self) -> Floats:
        """In ascending order. Integers can lie beyond the floats."""
        labels = self._read._labels
        if labels.dtype.kind == "O":
            return np.array(
                [x if isinstance(x, float) else max(min(x, _LARGEST), -_LARGEST) for x in labels], float
            )
        return labels.astype(float)

    @property
    def number_counts(self) -> Ints:
        """The count of each of `numbers`."""
        return self._read._counts

    def span(self) -> Extremes:
        x, counts = self.numbers, self._read._counts
        finite, below, above = x[np.isfinite(x)], counts[x == -np.inf].sum(), counts[x == np.inf].sum()
        return Extremes(finite.min(initial=np.inf), finite.max(initial=-np.inf), int(below), int(above))

    def cells(self, low: float, high: float, step: float, single: bool) -> tuple[Floats, Floats, Ints]:
        return cells_of_sorted(self.numbers, self._read._counts, low, high, step, single)

    def rows_up_to(self, edges: Floats) -> Ints:
        return np.append(0, np.cumsum(self._read._counts))[np.searchsorted(self.numbers, edges, side="right")]

    def at_ranks(self, ranks: Ints) -> Floats:
        return self.numbers[np.searchsorted(np.cumsum(self._read._counts), ranks, side="right")]

    def repeats(self) -> Repeats:
        counts = self._read._counts
        times, firsts, values = np.unique(counts, return_index=True, return_counts=True)
        if self.type == "number" or not len(counts):
            return Repeats(times, values, self.numbers[firsts].tolist())
        least = np.minimum.reduceat(self.texts[np.argsort(counts)], np.cumsum(values) - values)
        return Repeats(times, values, least.tolist())

    def rows_holding(self, value: float | str) -> int:
        values = self.numbers if self.type == "number" else self.texts
        return int(self._read._counts[values == value].sum())

    def forms(self, detail: int = NO_WORDS) -> dict[str, Form]:
        counts = self._read._counts
        if self.type != "number":
            return forms_of(zip(self.texts.tolist(), counts.tolist(), strict=True), detail)
        x = self.numbers
        parts = ((POSITIVE, x > 0), (NOT_POSITIVE, x <= 0))
        return {name: Form(int(counts[at].sum()), x[at][0], x[at][-1]) for name, at in parts if at.any()}

    @cached_property
    def texts(self) -> Array:
        """Each label as text."""
        labels = self.counts._labels
        if set(map(type, labels.tolist())) == {str}:
            return labels
        return objects([x.hex() if isinstance(x, bytes) else str(x) for x in labels.tolist()])


Column = CountedColumn | QueriedColumn


def counted(column: Column | Counts) -> CountedColumn:
    """With every value's count at hand."""
    if isinstance(column, CountedColumn):
        return column
    counts = column if isinstance(column, Counts) else column.count()
    return CountedColumn(without_markers(counts) if has_markers(counts) else counts)


def only_missing(rows: int) -> CountedColumn:
    """A column of so many rows, none of which has a value."""
    return CountedColumn(Counts({None: rows}))


def has_markers(counts: Counts) -> bool:
    """Among text that spells numbers or ISO times, a marker such as NA is a missing value."""
    labels = counts._labels
    first = next((label for label in labels if not is_missing(label)), None)
    if not isinstance(first, str) or (isinstance(read_number(first), str) and form_of(first) != ISO_TIME):
        return False
    rest = without_markers(counts)._labels
    return len(rest) < len(labels) and (
        as_numbers(rest) is not None or all(form_of(str(label)) == ISO_TIME for label in rest)
    )


def without_markers(counts: Counts) -> Counts:
    marked = np.fromiter(map(is_missing, counts._labels), bool, len(counts._labels))
    missing = counts._missing + int(counts._counts[marked].sum())
    return Counts._of(counts._labels[~marked], counts._counts[~marked], missing)
