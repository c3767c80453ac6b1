"""Labels as JSON, and back. One that JSON lacks is an object with a single key, which names its type."""

import math
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from importlib import import_module
from typing import Any
from uuid import UUID

from urnstat._data.inputs import is_instance
from urnstat._drift.baselines.layout import Json
from urnstat._labels.times import Precise
from urnstat._labels.values import plain, show

_EXACT = 2**53
"""Every reader of JSON keeps whole numbers up to this."""

_TYPES: dict[str, tuple[type, Callable[[Any], Any], Callable[[Any], Any]]] = {
    "integer": (int, int.__repr__, int),
    "float": (float, repr, float),
    "decimal": (Decimal, str, Decimal),
    "fraction": (Fraction, str, Fraction),
    "complex": (complex, lambda z: (z.real, z.imag), lambda parts: complex(*parts)),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "uuid": (UUID, str, UUID),
    "timestamp": (datetime, datetime.isoformat, datetime.fromisoformat),
    "date": (date, date.isoformat, date.fromisoformat),
    "time": (time, time.isoformat, time.fromisoformat),
    "duration": (timedelta, lambda d: (d.days, d.seconds, d.microseconds), lambda parts: timedelta(*parts)),
    "nanoseconds": (Precise, lambda p: (p.value, p.nanoseconds), lambda parts: Precise(*parts)),
    "set": (frozenset, lambda items: tuple(sorted(items, key=repr)), frozenset),
}
"""Each key's type, and the ways from a label to simpler ones and back. A subtype comes before its parent."""
_OF_PANDAS = {"interval": ("left", "right", "closed"), "period": ("start_time", "freqstr")}
"""The attributes from which each is made again."""


def to_json(label: Any) -> Json:
    """A label, in a form that strict JSON can hold.

    >>> to_json(("a", 2.0, None, date(2024, 3, 1), math.inf))
    ['a', 2, None, {'date': '2024-03-01'}, {'float': 'inf'}]
    """
    label = plain(label)
    if label is None or isinstance(label, bool):
        return label
    if isinstance(label, str):
        return str.__str__(label)
    if isinstance(label, int) and abs(label) <= _EXACT:
        return int(label)
    if isinstance(label, float) and math.isfinite(label):
        return label
    if isinstance(label, tuple):
        return [to_json(part) for part in label]
    for key, (own_type, simpler, _) in _TYPES.items():
        if isinstance(label, own_type):
            return {key: to_json(simpler(label))}
    for key, attributes in _OF_PANDAS.items():
        if is_instance(label, "pandas", key.title()):
            return {key: [to_json(getattr(label, name)) for name in attributes]}
    raise TypeError(
        f"A baseline cannot hold {show([label])}, which is a {type(label).__name__}. Convert such values to "
        "text, in this table and in those that are compared with it."
    )


def from_json(value: Json) -> Any:
    """The label that `to_json` was given."""
    if isinstance(value, list):
        return tuple(map(from_json, value))
    if not isinstance(value, dict):
        return value
    ((key, inner),) = value.items()
    if key not in _OF_PANDAS:
        return _TYPES[key][2](from_json(inner))
    pandas = import_module("pandas")
    of_pandas = {datetime: pandas.Timestamp, timedelta: pandas.Timedelta}
    parts = [of_pandas[type(part)](part) if type(part) in of_pandas else part for part in from_json(inner)]
    return getattr(pandas, key.title())(*parts)
