"""Text that spells a value: a number, a truth value, a time, a JSON list or record, or a missing value."""

import json
import math
import re
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from functools import partial
from typing import Any

import numpy as np

from urnstat._labels import times
from urnstat._labels.integers import Array
from urnstat._labels.values import (
    DATES,
    DURATIONS,
    NUMBERS,
    OBJECTS,
    TIMES,
    TIMESTAMPS,
    TUPLES,
    ZONED,
    is_numeric,
    kind_of,
    number_array,
    plain,
)

Reader = Callable[[str], Any]
"""Gives the label that a text spells, or raises ValueError or KeyError."""

TRUTHS = {"false": False, "true": True}
MISSING = {"", "na", "n/a", "#n/a", "<na>", "nan", "-nan", "nat", "none", "null", "\\n"}
"""What programs write for a missing value, in lower case."""
_WORDS = TRUTHS | {sign + word: float(sign + word) for sign in ("", "+", "-") for word in ("inf", "infinity")}
# The bounds on length keep a label such as 1e999999999 from becoming an integer of that many digits.
_NUMBER = re.compile(r"\s*[+-]?(?=\.?\d)\d{0,400}(?:\.(\d{0,400}))?([eE][+-]?\d{1,3})?\s*", re.ASCII)
_OPENING = re.compile(r"[\s\d.+\-\[{]|P[\dT]")
_FLOAT_DIGITS = 17
_MONEY_PLACES = 4


def _number(text: str, exact: bool = False) -> Any:
    """Text with few decimals, or more digits than a float has, is an exact decimal."""
    if not (found := _NUMBER.fullmatch(text)):
        if (word := _WORDS.get(text.lower())) is None:
            raise ValueError(text)
        return word
    decimals, exponent = found.groups("")
    if not (decimals or exponent or "." in text):
        return int(text)
    if not (exponent or exact) and len(text) > 13:
        digits = len(text.replace(".", "").strip("+-0 "))
        exact = len(decimals) <= _MONEY_PLACES or digits > _FLOAT_DIGITS
    return plain(Decimal(text) if exact or math.isinf(value := float(text)) else value)


def _nested(text: str) -> Any:
    if not text.startswith(("[", "{")) or len(text) > 10**5 or text.count("[") + text.count("{") > 200:
        raise ValueError(text)
    return plain(json.loads(text))


READERS: dict[str, Reader] = {
    NUMBERS: _number,
    TIMESTAMPS: times.read_timestamp,
    TIMES: times.read_time,
    DURATIONS: times.read_duration,
    TUPLES: _nested,
}


def readers_for(others: Array, kinds: set[str]) -> list[Reader]:
    """What reads text as the labels `others`, which are of these kinds."""
    wanted = {TIMESTAMPS if kind in (DATES, ZONED) else kind for kind in kinds}
    exact = others.dtype.kind == "O" and Decimal in map(type, others.tolist())
    readers = READERS | {NUMBERS: partial(_number, exact=True)} if exact else READERS
    if OBJECTS in kinds:
        printed = {str(label): label for label in others.tolist() if kind_of(type(label)) == OBJECTS}
        readers = readers | {OBJECTS: printed.__getitem__} if len(printed) == len(others) else readers
    return [reader for kind, reader in readers.items() if kind in wanted]


def readers_of(*texts: str) -> list[Reader]:
    """The readers worth trying on labels that include these. Most words start unlike any value."""
    worth = all(
        _OPENING.match(text) or text.strip().lower() in MISSING or text.lower() in _WORDS for text in texts
    )
    return list(READERS.values()) if worth else []


def read(label: Any, readers: list[Reader]) -> Any:
    """The value that a label spells, or else the label itself."""
    if isinstance(label, str):
        for reader in readers:
            with suppress(KeyError, ValueError, OverflowError):
                return reader(label)
    return label


def read_number(label: Any) -> Any:
    """The number or truth value that a label spells, or else the label itself."""
    return read(label, [_number]) if isinstance(label, str) and readers_of(label) else label


def is_missing(label: Any) -> bool:
    """Whether a label is text that programs write for a missing value."""
    return isinstance(label, str) and label.strip().lower() in MISSING


def read_all(labels: Array, reader: Reader, *, missing: bool = False) -> Array | None:
    """The value of each label, if the reader reads them all. With `missing`, ``NA`` gives None."""
    values: list[Any] = []
    with suppress(KeyError, TypeError, ValueError, OverflowError):
        if reader is _number and len(labels) and str.isdigit(labels[0]):
            digits = "".join(texts := labels.tolist())
            if digits.isascii() and digits.isdigit() and all(texts):
                return number_array(list(map(int, texts)))
        for text in labels:
            values.append(None if missing and is_missing(text) else reader(text))
        whole = reader is _number and None not in values
        return number_array(values) if whole else np.fromiter(values, object, len(values))
    return None


def as_numbers(labels: Array) -> Array | None:
    """Labels as numbers, in their own order, if all are numbers or all spell them."""
    if is_numeric(labels):
        return labels
    return read_all(labels, _number) if isinstance(labels[0], str) and readers_of(labels[0]) else None
