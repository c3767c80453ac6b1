"""The order that an ordered categorical declares for its labels."""

from typing import Any

import numpy as np

from urnstat._arrays import Ints
from urnstat._data.inputs import is_instance
from urnstat._data.outcomes import Levels, Listed
from urnstat._labels.spelling import read_number
from urnstat._labels.values import plain

Order = tuple[Any, ...]
"""Labels from the lowest to the highest. It is empty if none was declared."""


def declared_order(column: Any) -> Order:
    """Of an ordered categorical of pandas or Arrow, or a Polars Enum. Numbers keep their own order."""
    dtype: Any = getattr(column, "dtype", None)
    if is_instance(dtype, "polars", "Enum") or (
        is_instance(dtype, "pandas", "CategoricalDtype") and dtype.ordered
    ):
        categories = dtype.categories
    elif is_instance(column, "pyarrow", "Array", "ChunkedArray") and getattr(column.type, "ordered", False):
        chunks = getattr(column, "chunks", [column])
        categories = common_order(*(tuple(chunk.dictionary.to_pylist()) for chunk in chunks))
    else:
        return ()
    order = tuple(map(plain, categories))
    return () if all(isinstance(read_number(label), int | float) for label in order) else order


def common_order(*orders: Order) -> Order:
    """The longest, if each of the others is a part of it. Orders that disagree give none."""
    longest = max(orders, key=len, default=())
    for order in set(orders) - {longest}:
        kept = set(order)
        if tuple(label for label in longest if label in kept) != order:
            return ()
    return longest


def as_levels(listed: Listed, order: Order) -> tuple[Levels, Ints] | None:
    """The outcomes in this order, and the old position of each. None unless it holds them all."""
    ranks = {label: rank for rank, label in enumerate(order)}
    if not order or not len(listed.labels) or not all(label in ranks for label in listed.labels.tolist()):
        return None
    own = np.array([ranks[label] + 0.5 for label in listed.labels.tolist()])
    old = np.argsort(own)
    return Levels(listed.labels[old], listed.missing, own[old]), np.append(
        old, np.arange(len(old), listed.size)
    )
