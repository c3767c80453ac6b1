"""A column whose counts are at hand, with the same summaries as one that an engine queries."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, time, timedelta
from functools import cached_property
from uuid import UUID

import numpy as np

from urnstat._arrays import Floats, Ints
from urnstat._data import Counts
from urnstat._labels.spelling import as_numbers, is_missing, read_number
from urnstat._labels.values import is_numeric
from urnstat._sources.queries import (
    AFTER_PREFIX,
    ISO_TIME,
    LONGEST_FORM,
    MOST_PREFIXED,
    NAMED_FORMS,
    NOT_POSITIVE,
    POSITIVE,
    SKELETON,
    Extremes,
    Form,
    QueriedColumn,
    Repeats,
    with_prefix,
)

_TYPES = {"time": date, "duration": timedelta | time, "text": str | UUID | bytes}
_NAMED_FORMS = {name: re.compile(pattern) for name, (_, pattern) in NAMED_FORMS.items()}
_SKELETON = [(re.compile(pattern), symbol) for pattern, symbol in SKELETON]
_AFTER_PREFIX = re.compile(AFTER_PREFIX)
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
        return next((name for name, own in _TYPES.items() if all(issubclass(t, own) for t in found)), "other")

    @cached_property
    def _read(self) -> Counts:
        return self.counts if self.as_text else self.counts._numeric()

    @cached_property
    def _numbers(self) -> Floats:
        """In ascending order. Integers can lie beyond the floats."""
        labels = self._read._labels
        if labels.dtype.kind == "O":
            return np.array(
                [x if isinstance(x, float) else max(min(x, _LARGEST), -_LARGEST) for x in labels], float
            )
        return labels.astype(float)

    def span(self) -> Extremes:
        x, counts = self._numbers, self._read._counts
        finite, below, above = x[np.isfinite(x)], counts[x == -np.inf].sum(), counts[x == np.inf].sum()
        return Extremes(finite.min(initial=np.inf), finite.max(initial=-np.inf), int(below), int(above))

    def cells(self, low: float, high: float, step: float, single: bool) -> tuple[Floats, Floats, Ints]:
        x = self._numbers.astype(np.float32).astype(float) if single else self._numbers
        inside = slice(np.searchsorted(x, low), np.searchsorted(x, high, side="right"))
        x, counts = x[inside], self._read._counts[inside]
        starts = np.flatnonzero(np.diff(np.ceil(x / step), prepend=-np.inf))
        return x[starts], np.maximum.reduceat(x, starts), np.add.reduceat(counts, starts)

    def repeats(self, common: int) -> Repeats:
        counts = self._read._counts
        return Repeats(len(counts), int(counts[counts >= common].sum()))

    def forms(self, *, prefixes: bool = False) -> dict[str, Form]:
        counts = self._read._counts
        if self.type == "time":
            return {ISO_TIME: Form(int(counts.sum()), None, None)}
        if self.type == "number":
            x = self._numbers
            parts = ((POSITIVE, x > 0), (NOT_POSITIVE, x <= 0))
            return {name: Form(int(counts[at].sum()), x[at][0], x[at][-1]) for name, at in parts if at.any()}
        forms: dict[str, Form] = {}
        for text, rows in zip(self.texts(), counts.tolist(), strict=True):
            if prefixes and len(forms) > MOST_PREFIXED:
                break
            name = with_prefix(form_of(text), _AFTER_PREFIX.sub("", text) if prefixes else "")
            before, least, greatest = forms.get(name) or (0, text, text)
            forms[name] = Form(before + rows, min(least, text), max(greatest, text))
        return forms

    def texts(self) -> Iterable[str]:
        return (label.hex() if isinstance(label, bytes) else str(label) for label in self.counts._labels)


Column = CountedColumn | QueriedColumn


def counted(column: Column | Counts) -> CountedColumn:
    """With every value's count at hand."""
    if isinstance(column, CountedColumn):
        return column
    counts = column if isinstance(column, Counts) else column.count()
    return CountedColumn(without_markers(counts) if has_markers(counts) else counts)


def has_markers(counts: Counts) -> bool:
    """Among text that spells numbers or ISO times, a marker such as NA is a missing value."""
    labels, iso = counts._labels, _NAMED_FORMS[ISO_TIME].search
    first = next((label for label in labels if not is_missing(label)), None)
    if not isinstance(first, str) or (isinstance(read_number(first), str) and not iso(first)):
        return False
    rest = without_markers(counts)._labels
    return len(rest) < len(labels) and (
        as_numbers(rest) is not None or all(iso(str(label)) for label in rest)
    )


def without_markers(counts: Counts) -> Counts:
    marked = np.fromiter(map(is_missing, counts._labels), bool, len(counts._labels))
    missing = counts._missing + int(counts._counts[marked].sum())
    return Counts._of(counts._labels[~marked], counts._counts[~marked], missing)


def form_of(text: str) -> str:
    """What stays the same while times and identifiers move on.

    >>> form_of("ORD-0099"), form_of("user_7f3a"), form_of("1 Mar 2024"), form_of("2024-03-01T09:00")
    ('A-9', 'a_9', '9 Aa 9', 'ISO time')
    """
    for name, pattern in _NAMED_FORMS.items():
        if pattern.search(text):
            return name
    for pattern, symbol in _SKELETON:
        text = pattern.sub(symbol, text)
    return text[:LONGEST_FORM]
