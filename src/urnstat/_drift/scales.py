"""Times, durations and quantities such as `USD 12.50`, as numbers in the same order.

Each scale is a function of one value, and is chosen from the values of both tables together.
"""

import heapq
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from urnstat._data import Counts
from urnstat._errors import InputError
from urnstat._labels.spelling import is_missing
from urnstat._labels.times import Precise, read_duration, read_timestamp
from urnstat._sources.columns import Column, CountedColumn, counted
from urnstat._sources.queries import QueriedColumn

_EPOCH = datetime(1970, 1, 1)
_UTC_EPOCH = _EPOCH.replace(tzinfo=UTC)
_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1, "ms": 1e-3, "us": 1e-6, "µs": 1e-6, "ns": 1e-9}
_WORDS = "day", "hour", "hr", "minute", "min", "second", "sec"
_SECONDS |= {word + plural: _SECONDS[word[0]] for word in _WORDS for plural in ("", "s")}
_STEP = re.compile(rf"(\d+(?:\.\d+)?) ?({'|'.join(sorted(_SECONDS, key=len, reverse=True))}) ?")
_STEPS = re.compile(f"(?:{_STEP.pattern}){{1,5}}")
_LAP = re.compile(r"\d{1,9}:\d\d\.\d+")
"""Minutes and seconds. Without the fraction they might be hours and minutes."""
_QUANTITY = {
    mark: re.compile(
        rf"""\s*(?P<sign>[-+−(]?)
        (?P<before>[A-Z]{{0,3}}[$£¥฿₠-₿<>~≈≤≥]=?\s? | [^\W\d_]{{1,3}}\.?\s
            | (?:[^\W\d_]{{2,4}}\s? | ')(?=[\d.,]+[.,]\d) | )
        (?P<inner>[-−]?)
        (?P<whole>[1-9]\d{{0,2}}(?:[{other}'’\s]\d{{3}})+ | [1-9]\d?(?:,\d\d)+,\d{{3}}
            | \d{{1,300}} | (?=[{mark}]\d))
        (?:[{mark}](?P<part>\d+))? (?P<power>[eE][-+]?\d{{1,2}})?
        (?P<after>\s[^\d\s]{{1,14}}[23]? | [^\d\s_.,:)-]{{1,8}}[23]?
            | (?(part) (?:- | \s[^\W\d_][^\d)]{{1,24}}) | (?!)) | )\)?\s*""",
        re.VERBOSE,
    )
    for mark, other in (".,", ",.")
}
"""For each decimal mark, one number with at most a currency before it and a unit after it.

Only a number with a fraction may have a longer currency or unit: `User 12` and `12 High Street` are labels.
"""
_NOT_DIGITS = re.compile(r"\D")
_SAMPLE, _MOSTLY = 300, 2 / 3
"""Of about this many distinct values, spread evenly in order, more than this share must be quantities."""
_LEAST = 50
_FEW_ODD = 0.01
"""Up to this share of a column's cells may be words among its numbers, and count as missing."""
_BAND = 2000
"""With several units each has a band this wide, which holds the inverse hyperbolic sine of any float."""

Unit = tuple[str, str]
"""The text before a number and after it."""


@dataclass(frozen=True)
class Scale:
    """From a label to a number, or to NaN if it has none, and back."""

    number: Callable[[Any], float]
    label: Callable[[float], Any] | None = None
    """None if the number speaks for itself."""
    odd: tuple[str, ...] = ()
    """The cells that are no numbers, and so count as missing."""
    several_units: bool = False
    spelling: tuple[str, Unit] | None = None
    """The decimal mark and the unit, of quantities in one unit."""

    def read(self, column: Column) -> Column:
        """The column as numbers. Times stay in their engine."""
        if isinstance(column, QueriedColumn) and column.type == "time":
            return replace(column.in_seconds(), count=partial(self._count, column))
        return CountedColumn(self._count(column))

    def _count(self, column: Column) -> Counts:
        labels, rows, missing = counted(column).counts._tally
        numbers = np.fromiter(map(self.number, labels.tolist()), float, len(labels))
        return Counts._from_rows(np.append(numbers, np.nan), np.append(rows, missing))


def _seconds_since_1970(label: Any) -> float:
    if isinstance(label, str):
        try:
            label = read_timestamp(label)
        except (ValueError, OverflowError):  # such as 0000-00-00
            return math.nan
    if isinstance(label, Precise):
        label = label.value
    if isinstance(label, datetime):
        return (label - (_UTC_EPOCH if label.tzinfo else _EPOCH)).total_seconds()
    return (label - _EPOCH.date()).total_seconds() if isinstance(label, date) else math.nan


def _time_at(seconds: float) -> date | float:
    try:
        moment = _EPOCH + timedelta(seconds=seconds)
    except OverflowError:
        return seconds
    return moment.date() if moment.time() == time() else moment


def _length_in_seconds(label: Any) -> float:
    if isinstance(label, str):
        if _STEPS.fullmatch(label):
            return float(sum(float(amount) * _SECONDS[unit] for amount, unit in _STEP.findall(label)))
        if _LAP.fullmatch(label):
            minutes, seconds = map(float, label.split(":"))
            return 60 * minutes + seconds
        with suppress(ValueError, OverflowError):
            label = read_duration(label)
    if isinstance(label, Precise):
        return _length_in_seconds(label.value) + label.nanoseconds / 1e9
    if isinstance(label, time):
        label = datetime.combine(_EPOCH, label, None) - _EPOCH
    return label.total_seconds() if isinstance(label, timedelta) else math.nan


def _duration_of(seconds: float) -> timedelta | str:
    return timedelta(seconds=seconds) if 1e-3 <= abs(seconds) < 1e13 else f"{seconds:.6g} s"


TIMES = Scale(_seconds_since_1970, _time_at)
DURATIONS = Scale(_length_in_seconds, _duration_of)


def _quantity(mark: str, label: Any) -> tuple[Unit, float] | None:
    if isinstance(label, int | float):
        return ("", ""), float(max(min(label, 1e308), -1e308))
    if not (found := _QUANTITY[mark].fullmatch(str(label))):
        return None
    sign, before, inner, whole, part, power, after = found.groups("")
    if after == "-":  # as ledgers write it
        inner, after = after, ""
    number = float(f"{_NOT_DIGITS.sub('', whole)}.{part or 0}{power}")
    return (before.strip(), after.strip()), -number if inner or sign not in ("", "+") else number


def is_quantity(label: Any) -> bool:
    """Whether a label is a number or a duration, however it is written.

    >>> [is_quantity(text) for text in ("1.234,5 €", "USD 12", "35ms", "0 days 00:01:30", "ORD-12", "A12")]
    [True, True, True, True, False, False]
    """
    return any(_quantity(mark, label) for mark in ".,") or not math.isnan(_length_in_seconds(label))


def _plain_number(mark: str, label: Any) -> float:
    found = _quantity(mark, label)
    return found[1] if found else math.nan


def _banded_number(mark: str, bands: dict[Unit | str, int], label: Any) -> float:
    """In order of unit and then of number. Each word that is no quantity has a band of its own."""
    if is_missing(label):
        return math.nan
    unit, number = _quantity(mark, label) or (str(label), 0.0)
    return bands[unit] * _BAND + math.asinh(max(min(number, 1e308), -1e308))


def _banded_label(units: list[Unit | str], place: float) -> str:
    unit = units[band := round(place / _BAND)]
    if isinstance(unit, str):
        return unit
    return f"{unit[0]} {math.sinh(place - band * _BAND):.9g} {unit[1]}".strip()


def least_texts(a: CountedColumn, b: CountedColumn) -> list[str]:
    """A few values that show at once whether there may be numbers, since digits sort before letters."""
    return sorted({*chain(*(heapq.nsmallest(_LEAST, own.texts.tolist()) for own in (a, b)))})[:_LEAST]


def quantities(a: CountedColumn, b: CountedColumn) -> Scale | None:
    """The scale of text that is mostly quantities, or else None."""
    if not any(map(is_quantity, least_texts(a, b))):
        return None
    pool = [pair for own in (a, b) for pair in _labels_and_rows(own) if not is_missing(pair[0])]
    texts = sorted({str(label) for label, _ in pool})
    sample = texts[:: len(texts) // _SAMPLE + 1]
    if sum(map(is_quantity, sample)) <= _MOSTLY * len(sample):
        return None
    few = _FEW_ODD * sum(rows for _, rows in pool)
    if sum(not math.isnan(_length_in_seconds(text)) for text in sample) > _MOSTLY * len(sample):
        odd = [(str(label), rows) for label, rows in pool if math.isnan(_length_in_seconds(label))]
        if sum(rows for _, rows in odd) <= max(few, 1):
            return replace(DURATIONS, odd=tuple(sorted(dict(odd))))
    mark = max(".,", key=lambda mark: sum(_quantity(mark, text) is not None for text in sample))
    _refuse_two_marks(a, b, mark)
    units: Counter[Unit | str] = Counter()
    for label, rows in pool:
        found = _quantity(mark, label)
        units[found[0] if found else str(label)] += rows
    words = sorted(unit for unit in units if isinstance(unit, str))
    if len(units) - len(words) == 1 and sum(units[word] for word in words) <= max(few, 1):
        unit = next(unit for unit in units if not isinstance(unit, str))
        return Scale(partial(_plain_number, mark), odd=tuple(words), spelling=(mark, unit))
    ordered: list[Unit | str] = [*sorted(unit for unit in units if not isinstance(unit, str)), *words]
    bands = {unit: band for band, unit in enumerate(ordered)}
    return Scale(partial(_banded_number, mark, bands), partial(_banded_label, ordered), several_units=True)


def in_unit(unit: Unit, mark: str, usual: CountedColumn, column: CountedColumn) -> Scale:
    """For a column that holds numbers like the `usual` ones, in this unit. Its mark may be the other."""
    sample = column.counts._labels[:: len(column.counts._labels) // _SAMPLE + 1].tolist()
    mark = max(mark + ".,", key=lambda mark: sum(_quantity(mark, label) is not None for label in sample))
    _refuse_two_marks(usual, column, mark)
    return Scale(partial(_number_in_unit, mark, unit), spelling=(mark, unit))


def _number_in_unit(mark: str, unit: Unit, label: Any) -> float:
    found = _quantity(mark, label)
    return found[1] if found and found[0] == unit else math.nan


def as_numbers(column: Column, scale: Scale | None) -> Column:
    """A column of any type on a scale, or with none one whose values are numbers."""
    if scale is None:
        return column if column.type == "number" else counted(column)
    return scale.read(column if scale.number is TIMES.number else counted(column))


def unread(column: CountedColumn, numbers: CountedColumn, scale: Scale) -> tuple[str, ...]:
    """A few of the cells that became missing when the column was read as these numbers."""
    labels = column.counts._labels.tolist() if numbers.valued < column.valued else []
    odd = (str(label) for label in labels if not is_missing(label) and math.isnan(scale.number(label)))
    return tuple(heapq.nsmallest(_LEAST, odd))


def _refuse_two_marks(a: CountedColumn, b: CountedColumn, mark: str) -> None:
    """Raises if one table's 4,123 is nearer to the other's numbers as a decimal than as thousands."""
    other = "," if mark == "." else "."
    first, second = (own.counts._labels[:: len(own.counts._labels) // _SAMPLE + 1].tolist() for own in (a, b))
    for name, ours, theirs in (("first", first, second), ("second", second, first)):
        doubtful = [
            label
            for label in ours
            if isinstance(label, str)
            and other in label
            and _quantity(mark, label)
            and _quantity(other, label)
        ]
        if 2 * len(doubtful) <= len(ours):
            continue
        usual = _typical_size(mark, theirs)
        if abs(_typical_size(other, doubtful) - usual) < abs(_typical_size(mark, doubtful) - usual):
            raise InputError(
                f"Numbers seem to be spelled in two ways: in the {name} table's {doubtful[0]!r}, {other!r} "
                "may mark decimals or thousands. Write both tables with one decimal mark, and with no "
                "mark for thousands."
            )


def _typical_size(mark: str, labels: list[Any]) -> float:
    """The median logarithm of the numbers' sizes, or NaN if there are none but 0."""
    sizes = [size for label in labels if (size := abs(_plain_number(mark, label))) > 0]
    return float(np.median(np.log(sizes))) if sizes else math.nan


def _labels_and_rows(column: CountedColumn) -> Iterable[tuple[Any, int]]:
    return zip(column.counts._labels.tolist(), column.counts._counts.tolist(), strict=True)
