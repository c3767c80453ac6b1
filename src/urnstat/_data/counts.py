"""How often each outcome was seen."""

from collections.abc import Iterator, Mapping
from copy import copy
from functools import cached_property
from itertools import islice
from typing import Any, Self

import numpy as np

from urnstat._arrays import Ints
from urnstat._data.declared_order import Order, common_order, declared_order
from urnstat._data.inputs import read_amounts, read_table, refuse_amount
from urnstat._labels.integers import Array
from urnstat._labels.matching import match
from urnstat._labels.spelling import as_numbers, is_missing
from urnstat._labels.values import Frequencies, plain, tally

MOST_SAMPLES = 2**53
"""Up to here, floats hold every count exactly."""


class Counts(Mapping[Any, int]):
    """How often each outcome was seen: an immutable mapping that holds only the outcomes seen.

    `table` is a mapping, a labelled Series, or a sequence of the counts of the outcomes ``0..n-1``. To count
    samples, use `count`. Equal numbers are one outcome, and every missing value is the outcome None.

    >>> both = Counts({"heads": 6, "tails": 3, "edge": 0}) + Counts({"tails": 1})
    >>> both.total, both["tails"], both["edge"]
    (10, 4, 0)
    >>> Counts([3, 0, 2]).to_dict()
    {0: 3, 2: 2}
    """

    _labels: Array
    _counts: Ints
    _missing: int
    _total: int
    _orders: tuple[Order, ...] = ((),)
    """What ordered categoricals declared: for the one column that was counted, or for each of several."""

    def __init__(self, table: Any) -> None:
        if isinstance(table, Counts):
            self._set(*table._tally)
            self._orders = table._orders
        else:
            labels, amounts = read_table(table, "counts")
            self._set(*_check_and_tally(labels, amounts, isinstance(table, dict)))
            if hasattr(table, "iloc"):
                self._orders = (declared_order(table.index),)

    def _set(self, labels: Array, counts: Ints, missing: int | None) -> None:
        self._labels, self._counts, self._missing = labels, counts, missing or 0
        self._total = int(counts.sum()) + self._missing
        if self._total > MOST_SAMPLES:
            raise ValueError(f"The counts add up to {self._total:,}, past the limit of 2**53 samples.")

    @classmethod
    def _of(cls, labels: Array, counts: Ints, missing: int | None = 0) -> Self:
        """From a label array and its positive counts, unchecked."""
        made = cls.__new__(cls)
        made._set(labels, counts, missing)
        return made

    @classmethod
    def _from_rows(cls, labels: Any, counts: Any, *, distinct: bool = False) -> Self:
        """From labels that may be missing, and may repeat unless `distinct`, each with a count."""
        return cls._of(*_check_and_tally(labels, read_amounts(counts, "counts"), distinct))

    @property
    def _tally(self) -> Frequencies:
        return Frequencies(self._labels, self._counts, self._missing)

    @property
    def _order(self) -> Order:
        return self._orders[0] if len(self._orders) == 1 else ()

    def _in_order(self, *orders: Order) -> "Counts":
        if not any(orders):
            return self
        ordered = copy(self)
        ordered._orders = orders
        return ordered

    def _present(self) -> "Counts":
        """Without the missing values."""
        return Counts._of(self._labels, self._counts)._in_order(*self._orders)

    def _numeric(self) -> "Counts":
        """With text read as numbers, if all of it spells them."""
        if (numbers := as_numbers(self._labels)) is None or numbers is self._labels:
            return self
        return Counts._of(*tally(numbers, self._counts)[:2], self._missing)

    def _measured(self) -> "Counts":
        """The same where only numbers make sense, so that text such as NA is missing."""
        if self._labels.dtype.kind != "O":
            return self._numeric()
        marked = np.array([is_missing(label) for label in self._labels.tolist()], dtype=bool)
        missing = self._missing + int(self._counts[marked].sum())
        return Counts._of(self._labels[~marked], self._counts[~marked], missing)._numeric()

    @property
    def total(self) -> int:
        """The number of samples."""
        return self._total

    def to_dict(self) -> dict[Any, int]:
        """The count of each outcome that was seen."""
        return dict(zip(self, [*self._counts.tolist(), self._missing], strict=False))

    @cached_property
    def _table(self) -> dict[Any, int]:
        return self.to_dict()

    def __getitem__(self, outcome: Any) -> int:
        return self._table.get(plain(outcome), 0)

    def __contains__(self, outcome: object) -> bool:
        return self[outcome] > 0

    def __iter__(self) -> Iterator[Any]:
        yield from (
            map(plain, self._labels.tolist()) if self._labels.dtype.kind == "f" else self._labels.tolist()
        )
        if self._missing:
            yield None

    def __len__(self) -> int:
        return len(self._labels) + bool(self._missing)

    def __hash__(self) -> int:
        return hash(frozenset(self._table.items()))

    def __add__(self, other: "Counts") -> "Counts":
        if not isinstance(other, Counts):
            return NotImplemented
        matching = match(self._tally, other._tally, check=False)
        totals = matching.totals(self._tally, other._tally).sum(axis=0)
        orders = [own._order for own in (self, other) if len(own._labels)]
        order = common_order(*orders) if all(orders) else ()
        return Counts._of(matching.labels, totals[:-1], int(totals[-1]))._in_order(order)

    def __radd__(self, other: int) -> "Counts":
        """Lets `sum` start from its 0."""
        return self if isinstance(other, int) and other == 0 else NotImplemented

    def __repr__(self) -> str:
        head = Counts._of(self._labels[:11], self._counts[:11], self._missing).to_dict()
        shown = ", ".join(f"{label!r}: {count}" for label, count in islice(head.items(), 10))
        return f"Counts({{{shown}{', ...' if len(self) > 10 else ''}}})"


def _check_and_tally(labels: Any | None, amounts: Array, distinct: bool) -> tuple[Array, Ints, int | None]:
    refuse_amount(labels, amounts, ~(amounts >= 0), "count", "Counts must be whole numbers, 0 or more.")
    if amounts.dtype.kind == "f":
        remedy = "Counts must be whole numbers: pass the counts, not shares or weights (no normalize=True)."
        refuse_amount(labels, amounts, amounts != np.floor(amounts), "count", remedy)
    if (total := amounts.sum(dtype=float)) > MOST_SAMPLES:
        raise ValueError(f"The counts add up to {total:.3g}, past the limit of 2**53 samples.")
    counts = amounts.astype(np.int64)
    if labels is None:
        seen = np.flatnonzero(counts)
        return seen, counts[seen], 0
    if not counts.all():
        seen = np.flatnonzero(counts)
        labels = labels[seen] if isinstance(labels, np.ndarray) else [labels[i] for i in seen.tolist()]
        counts = counts[seen]
    return tally(labels.copy() if isinstance(labels, np.ndarray) else labels, counts, distinct=distinct)
