"""The order in time of labels that are dates or times, however they are spelled."""

import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from typing import Any

from urnstat._labels.times import Precise

_ISO = re.compile(r"\d{4}([-/]\d\d|-?W\d\d|[-/ ]?Q\d)([-/]\d\d([T ]\d\d[^mM]*)?)?|\d\d:\d\d(:\d\d)?")
"""Text that sorts as its times do, which a clock with AM and PM does not."""
_MONTH = re.compile(
    r"\b(?=(\w{3}))(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?"
    r"|oct(ober)?|nov(ember)?|dec(ember)?)\b"
)
_DATE_AND_CLOCK = re.compile(r"((?:\d{1,4}|[a-z]{3})(?: \w{1,4}){0,2})( \d\d?:\d\d)?(:\d\d)?( [ap]m)?")
_FORMATS = (
    ("%b",),
    ("%b %Y", "%m %Y", "%Y %m", "%Y %b"),
    (
        "%Y %m %d",
        "%d %m %Y",
        "%m %d %Y",
        "%d %b %Y",
        "%b %d %Y",
        "%d %m %y",
        "%m %d %y",
        "%y %m %d",
        "%d %b %y",
    ),
)
"""Those of dates in one, two and three parts."""


def time_orders(labels: list[Any]) -> list[list[int]]:
    """Each order in which labels may run in time, as their indices. They must come in canonical order.

    There is none for labels that are no times, and several where the day and the month could be swapped.

    >>> time_orders(["01/13/2026", "12/31/2025"]), time_orders(["01/02/2026", "02/01/2026"])
    ([[1, 0]], [[1, 0], [0, 1]])
    """
    if not labels:
        return []
    if all(map(_sorts_by_time, labels)):
        return [list(range(len(labels)))]
    if not isinstance(labels[0], str) or not (found := _DATE_AND_CLOCK.fullmatch(_tidy(labels[0]))):
        return []
    day, minutes, seconds, noon = found.groups()
    parts = [(" %I:%M" if noon else " %H:%M", minutes), (":%S", seconds), (" %p", noon)]
    clock = "".join(code for code, present in parts if present)
    orders = []
    for spelling in _FORMATS[day.count(" ")]:
        with suppress(ValueError):
            times = [datetime.strptime(_tidy(str(label)), spelling + clock) for label in labels]
            if (order := sorted(range(len(times)), key=times.__getitem__)) not in orders:
                orders.append(order)
    return orders


def _sorts_by_time(label: Any) -> bool:
    if isinstance(label, str):
        return bool(_ISO.fullmatch(label))
    return isinstance(label, date | time | timedelta | Precise) or hasattr(label, "to_timestamp")


def _tidy(text: str) -> str:
    """In lower case, with single spaces between its parts and three letters for a month."""
    return _MONTH.sub(r"\1", re.sub(r"[-/., ]+", " ", text.strip().lower()))
