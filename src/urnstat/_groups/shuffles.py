"""Checks for k! unnamed outcomes that turn out to be the orders of k items."""

import math
from collections.abc import Iterator

import numpy as np

from urnstat._arrays import Floats
from urnstat._groups.evidence import Evidence
from urnstat._groups.groups import Group, GroupCheck
from urnstat._groups.tuples import LONGEST_TUPLE, Tuples, neighbour_words, place_words


def shuffled_items(size: int) -> int | None:
    """The number of items that have `size` orders, if there is one from 4 up."""
    items, orders = 4, math.factorial(4)
    while orders < size and items < LONGEST_TUPLE:
        items += 1
        orders *= items
    return items if orders == size else None


def shuffle_checks(evidence: Evidence, weight: float) -> Iterator[GroupCheck]:
    """Each item in each place, each pair of neighbours, and parity, with a third of the weight each.

    The check has its weight whatever the data are. Its power pays for reading the items off the data.
    """
    if evidence.unnamed is None or not (length := shuffled_items(evidence.line.size)):
        return
    labels = evidence.unnamed.tolist()
    tuples = Tuples.of(labels) if set(map(type, labels)) == {tuple} else None
    if not (tuples and len(tuples.columns) == length and tuples.are_orders()):
        yield GroupCheck(weight, np.zeros(0), np.zeros(0), 1.0, lambda _: _unlocated(""))
        return
    columns, items = tuples
    counts, square = evidence.line.counts.astype(float), length * length
    places = np.concatenate([np.bincount(column, counts, length) for column in columns])
    pairs = sum(
        np.bincount(a * length + b, counts, square) for a, b in zip(columns, columns[1:], strict=False)
    )
    seen: Floats = np.concatenate([places, pairs, [counts @ tuples.parities()]])
    masses = np.concatenate([np.full(square, 1 / length), (1 - np.eye(length).ravel()) / length, [0.5]])
    shares = np.append(np.full(2 * square, 1 / square), 1) / 3

    def group(member: int) -> Group:
        a, b = divmod(member % square, length)
        if member < square:
            return _unlocated(place_words(items[b], a))
        if member < 2 * square:
            return _unlocated(neighbour_words(items[a], items[b]))
        return _unlocated("odd permutations")

    yield GroupCheck(weight, masses, seen, shares, group, power=1 - 1 / evidence.null.samples)


def _unlocated(description: str) -> Group:
    """Unnamed outcomes have no positions that a group could hold."""
    return Group(description, lambda at: np.zeros(len(at), dtype=bool))
