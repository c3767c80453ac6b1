"""How two measurements of the same units become counts of pairs."""

from collections.abc import Mapping, Set
from typing import Any, NamedTuple

import numpy as np

from urnstat._arrays import Ints
from urnstat._data.crosstab import Crosstab
from urnstat._data.declared_order import Order, common_order, declared_order
from urnstat._data.outcomes import Listed
from urnstat._labels.matching import match
from urnstat._labels.values import Frequencies
from urnstat._sources.counting import is_value_counts
from urnstat._sources.crosstabs import _from_columns, _in_own_order
from urnstat._sources.series import refuse_unpaired


class Pairs(NamedTuple):
    """For each kind of pair, the positions of its two items among the outcomes, and its count."""

    outcomes: Listed
    first: Ints
    second: Ints
    counts: Ints


def as_pairs(a: Any, b: Any) -> Pairs:
    """Item i of `a` and of `b` is the same unit."""
    for side in (a, b):
        if isinstance(side, str | Mapping | Set) or not hasattr(side, "__iter__") or is_value_counts(side):
            raise TypeError(
                f"A {type(side).__name__} like this does not say which items are pairs. Pass two columns, "
                "with a row for each unit, or leave out paired=True if the samples are of different units."
            )
        if sum(length > 1 for length in getattr(side, "shape", ())) > 1:
            raise ValueError(
                f"A sample has shape {side.shape}. For pairs, pass one column of each at a time."
            )
    a, b = (side if hasattr(side, "__len__") else list(side) for side in (a, b))
    if len(a) != len(b) or not len(a):
        raise ValueError(
            f"The samples have {len(a):,} and {len(b):,} items. For pairs, they must be of equal length, "
            "and not empty. Keep the units that were measured twice, or leave out paired=True if the units "
            "are different."
        )
    refuse_unpaired(a, b, "Pass b.loc[a.index] to pair them by index, or a.to_numpy() by position.")
    return pairs_in(_from_columns(a, b), common_order(declared_order(a), declared_order(b)))


def pairs_in(table: Crosstab, order: Order = ()) -> Pairs:
    """The rows of the table are the first items, and its columns the second."""
    sides = [
        Frequencies(side.groups.labels, side.row_totals[: len(side.groups.labels)])
        for side in (table, table.transposed)
    ]
    labels, rows, columns, numbers = match(*sides)
    first, second = np.append(rows, len(labels))[table.rows], np.append(columns, len(labels))[table.columns]
    missing = max(first.max(), second.max()) == len(labels)
    outcomes, positions = _in_own_order(Listed(labels, bool(missing), numbers), order)
    return Pairs(outcomes, positions[first], positions[second], table.counts)
