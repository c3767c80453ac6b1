"""The counts of the combinations of labels in some columns, which every kind of table can give."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from urnstat._arrays import Bools, Ints
from urnstat._data import Counts
from urnstat._data.declared_order import Order
from urnstat._errors import InputError, option
from urnstat._labels.integers import Array
from urnstat._labels.values import plain

Groups = dict[Any, Counts]

MOST_GROUPS = 100_000


@dataclass(frozen=True)
class Tally:
    """An array of labels for each column, and how many samples each row stands for. Rows may repeat."""

    labels: Sequence[Array]
    amounts: Ints
    distinct: bool = False
    """A promise that there is one column, with no label twice."""
    orders: Sequence[Order] = ((),)
    """What each column declares, as an ordered categorical."""

    @cached_property
    def margins(self) -> list[Counts]:
        """The counts of each column on its own."""
        first, *others = (Counts._from_rows(own, self.amounts, distinct=self.distinct) for own in self.labels)
        return [first._in_order(self.orders[0]), *others]

    def tuples(self) -> Counts:
        """The counts of the combinations."""
        columns = [map(plain, own) if own.dtype.kind in "mM" else own.tolist() for own in self.labels]
        return Counts._from_rows(list(zip(*columns, strict=True)), self.amounts)._in_order(*self.orders)

    def has_repeats(self) -> bool:
        """Whether some combination has several samples."""
        if self.amounts.max(initial=0) > 1:
            return True
        combinations = np.zeros(len(self.amounts), np.int64)
        for own in self.labels:
            combinations = np.unique(combinations * len(own) + encode(own)[1], return_inverse=True)[1]
        return bool(combinations.max(initial=-1) + 1 < len(combinations))

    def groups(self) -> Groups:
        """The counts of the first column, within each label of the second."""
        seen = self.where(self.amounts > 0)
        outcomes, (names, codes) = seen.labels[0], encode(seen.labels[1])
        if len(names) > MOST_GROUPS:
            raise InputError(
                option("by"),
                f" gives {len(names):,} groups, and the limit is {MOST_GROUPS:,}. Choose a coarser column.",
            )
        members = np.split(np.argsort(codes, stable=True), np.cumsum(np.bincount(codes)))
        return {
            name: Counts._from_rows(outcomes[rows], seen.amounts[rows])._in_order(self.orders[0])
            for name, rows in zip(names, members[:-1], strict=True)
        }

    def where(self, kept: Bools) -> "Tally":
        """Just these rows."""
        if kept.all():
            return self
        return replace(self, labels=[own[kept] for own in self.labels], amounts=self.amounts[kept])


def encode(values: Array) -> tuple[list[Any], Ints]:
    """The distinct labels among the values, and the position of each value among those.

    >>> encode(np.array(["b", None, "b", np.nan], dtype=object))
    (['b', None], array([0, 1, 0, 1]))
    """
    if values.dtype.kind in "biufmM":
        distinct, codes = np.unique(values, return_inverse=True)
        return list(map(plain, distinct if values.dtype.kind in "mM" else distinct.tolist())), codes
    positions: dict[Any, int] = {}
    found = [positions.setdefault(label, len(positions)) for label in map(plain, values.tolist())]
    return list(positions), np.array(found, dtype=np.int64)
