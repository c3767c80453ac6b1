"""A table with every kind of column and label. tests/drift/baselines holds its baselines of format 1."""

import math
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from statistics import NormalDist
from uuid import UUID

import pandas as pd

from urnstat._labels.times import Precise

LABELS = {
    "text": ["Oslo", "Łódź 北京", "a\nb", '"', "\ud800"],
    "flags": [False, True],
    "numbers": [-3, 0.1, 2**70 + 1, math.inf, -math.inf],
    "decimals": [Decimal("0.12345678901234567890"), Fraction(1, 3)],
    "complex": [1 + 2j, 3j],
    "bytes": [b"\x00\xff", b"ab"],
    "uuids": [UUID(int=1), UUID(int=2)],
    "dates": [date(1950, 1, 2), date(2024, 2, 29)],
    "timestamps": [datetime(2024, 3, 1, 9, 30, 0, 5), Precise(datetime(2024, 3, 1, 10), 7)],
    "zoned": [datetime(2024, 3, 1, 9, tzinfo=UTC), datetime(2024, 3, 2, 9, tzinfo=UTC)],
    "clock": [time(9, 30), time(23, 59, 59, 999_999)],
    "lengths": [timedelta(-1, 5, 7), timedelta(hours=2)],
    "tuples": [("a", 1), ("b", None), ("c", (2.5, date(2024, 1, 1)))],
    "sets": [frozenset("ab"), frozenset([1, 2])],
    "bins": [pd.Interval(0, 1.5), pd.Interval(1.5, 3)],
    "months": [pd.Period("2024-01"), pd.Period("2024-02")],
}
KINDS = dict.fromkeys(LABELS, "category")


def table(week=0, rows=1_800):
    """With no generator, whose stream a later NumPy might change. Each week has the same distributions."""
    serial = range(week * rows + 1, (week + 1) * rows + 1)
    levels = [(i * 0.6180339887498949) % 1 for i in serial]
    normal = list(map(NormalDist().inv_cdf, levels))
    start = datetime(2024, 3, 4)
    return {
        name: [[*labels, None][i // 2 % (len(labels) + 1)] for i in serial] for name, labels in LABELS.items()
    } | {
        "half": [i % 2 for i in serial],
        "grade": pd.Series(pd.cut(levels, [0, 0.2, 0.7, 1], labels=["low", "fair", "high"])),
        "count": [round(50 + 10 * x) for x in normal],
        "real": [None if u < 0.02 else 0.0 if u < 0.1 else x for u, x in zip(levels, normal, strict=True)],
        "price": [f"EUR {100 + 20 * x:.3f}".replace(".", ",") + "1" for x in normal],
        "wait": [timedelta(seconds=round(100 + 10 * x, 3)) for x in normal],
        "born": [datetime(1980, 1, 1) + timedelta(seconds=round(3e8 * x)) for x in normal],
        "size": [f"{i % 15 + 1} {'kg' if i % 4 else 'lb'}" for i in serial],
        "row": list(serial),
        "line": [i - 1 for i in serial],
        "order": ["unknown" if i % 20 == 0 else f"ORD-{i}" for i in serial],
        "token": [f"tok {''.join(chr(97 + int(digit)) for digit in str(i))} {i}" for i in serial],
        "placed": [start + timedelta(minutes=i) if i % 10 else datetime(1900, 1, 1) for i in serial],
        "due": [f"{13 + i % 14}/{week + 1:02}/2024" for i in serial],
        "logged": [(start + timedelta(minutes=i)).isoformat() for i in serial],
    }
