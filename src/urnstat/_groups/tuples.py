"""Checks on the parts of tuples: their items, the relations between places, and totals over the places."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from urnstat._arrays import Bools, Ints
from urnstat._groups.e_values import share_by_arrival
from urnstat._groups.evidence import Evidence
from urnstat._groups.groups import Check, Group, GroupCheck
from urnstat._groups.kinds import Rule, kind_group, rule_checks
from urnstat._labels.order import canonical_order
from urnstat._labels.spelling import as_numbers, read_number
from urnstat._labels.values import objects
from urnstat._report import words

LONGEST_TUPLE = 170
"""No longer tuple has a factorial that a float can hold."""
_MOST_ITEMS = 2 * 10**7
_MOST_DISTINCT = 2**16
_MOST_RELATED = 10**6
"""Up to so many items in all, the relations between places are worth their time."""
_MOST_SUMS = 256
_FURTHEST = 8
"""Places further apart than this are not compared."""
_ORDERINGS = 3
"""Items sort by the numbers that they spell, as in Python, or by type. Growing samples may meet all three."""


class Tuples(NamedTuple):
    """Equally long tuples."""

    columns: Ints
    """For each place, the rank of each tuple's item there."""
    items: list[Hashable]
    """In ascending order."""

    @classmethod
    def of(cls, labels: Sequence[tuple[Hashable, ...]]) -> "Tuples | None":
        """None unless they are equally long, and few enough to go through."""
        length = len(labels[0])
        if set(map(len, labels)) != {length}:
            return None
        if not 1 < length <= LONGEST_TUPLE or length * len(labels) > _MOST_ITEMS:
            return None
        distinct = set(chain.from_iterable(labels))
        if len(distinct) > _MOST_DISTINCT:
            return None
        items = _ascending(list(distinct))
        rank = {item: number for number, item in enumerate(items)}
        ranks = np.fromiter(
            map(rank.__getitem__, chain.from_iterable(labels)), np.int32, length * len(labels)
        )
        return cls(np.ascontiguousarray(ranks.reshape(-1, length).T), items)

    def are_orders(self) -> bool:
        """Whether each tuple holds every item once."""
        if len(self.columns) != len(self.items):
            return False
        present = np.zeros(self.columns.shape, dtype=bool)
        present[self.columns, np.arange(self.columns.shape[1])] = True
        return bool(present.all())

    def parities(self) -> Ints:
        """For orders, 1 if the number of pairs that are out of order is odd."""
        narrow = self.columns.astype(np.uint8)
        odd = np.zeros(narrow.shape[1], dtype=bool)
        for place in range(1, len(narrow)):
            odd ^= np.logical_xor.reduce(narrow[:place] > narrow[place], axis=0)
        return odd.astype(np.int64)


def _ascending(items: list[Hashable]) -> list[Hashable]:
    """A file's items are text. If all spell numbers they go by value, with the missing value last."""
    texts = [item for item in items if isinstance(item, str)]
    missing: list[Hashable] = [None] if None in items else []
    if texts and len(texts) + len(missing) == len(items) and as_numbers(objects(texts)) is not None:
        return [*sorted(texts, key=lambda text: (read_number(text), text)), *missing]
    unsorted = objects(items)
    return list(unsorted[canonical_order(unsorted)].tolist())


def tuple_checks(evidence: Evidence, weight: float) -> Iterator[Check]:
    """For labels that are all listed. Items, relations and totals have a third of the weight each."""
    labels = evidence.labels_of_type(tuple)
    tuples = Tuples.of(labels) if labels else None
    if tuples is None:
        return
    length, third = len(tuples.columns), weight / 3
    yield from rule_checks(evidence, third, _items(tuples), 2 * length - 1)
    # Growing samples need about twice the draws, and so may hold twice the labels.
    if tuples.columns.size > (3 * _MOST_RELATED if evidence.growing else _MOST_RELATED):
        return
    yield _orders(evidence, third / 2, tuples)
    if not evidence.growing:
        yield from rule_checks(evidence, third / 2, _pairs(tuples) + _steps(tuples))
        yield from rule_checks(evidence, third, _totals(tuples) + _sums(tuples))
        return
    yield from rule_checks(evidence, third / 4, _pairs(tuples), length - 1)
    yield from rule_checks(evidence, third / 2, _totals(tuples), _ORDERINGS * 3 + 1)
    # Ranks follow the items seen so far, unless those are consecutive integers, which can stand for them.
    items = tuples.items
    integers = [item for item in items if isinstance(item, int)]
    if len(integers) == len(items) == max(integers, default=0) - min(integers, default=0) + 1:
        for_this_modulus = share_by_arrival(len(items))
        yield from rule_checks(evidence, third / 4 * for_this_modulus, _steps(tuples), length - 1)
        yield from rule_checks(evidence, third / 2, _sums(tuples), 1)


def _items(tuples: Tuples) -> list[Rule]:
    """The item at each place, and whether the next place repeats it."""
    columns, items = tuples

    def at(place: int) -> Rule:
        return Rule(columns[place], lambda rank: place_words(items[rank], place))

    def repeats(place: int) -> Rule:
        text = f"tuples with {{}} items at index {place} and {place + 1}"
        same = (columns[place] == columns[place + 1]).astype(np.int32)
        return Rule(same, lambda equal: text.format("equal" if equal else "different"))

    return [*map(at, range(len(columns))), *map(repeats, range(len(columns) - 1))]


def _orders(evidence: Evidence, weight: float, tuples: Tuples) -> GroupCheck:
    """For each two places that are near, whether the first item sorts before, equals or sorts after."""
    columns = tuples.columns
    sides = np.array(evidence.line.every_cell(), dtype=float)[:, : evidence.labelled].T
    places, tallies = [], []
    for gap in range(1, min(len(columns) - 1, _FURTHEST) + 1):
        for sign, compare in enumerate((np.less, np.equal, np.greater)):
            places += [(i, i + gap, sign) for i in range(len(columns) - gap)]
            tallies.append(compare(columns[:-gap], columns[gap:]) @ sides)

    def group(member: int) -> Group:
        i, j, sign = places[member]
        verb = ("sorts before", "equals", "sorts after")[sign]
        text = f"tuples whose item at index {i} {verb} that at index {j}"
        return kind_group(Rule(np.sign(columns[i] - columns[j]) + 1, lambda _: text), sign)

    masses, counts = np.concatenate(tallies).T
    return GroupCheck(
        weight / _ORDERINGS if evidence.growing else weight, masses, counts, 1 / len(places), group
    )


def _pairs(tuples: Tuples) -> list[Rule]:
    """Each pair of neighbours, if there are fewer of those than of tuples."""
    columns, items = tuples

    def pair(i: int) -> Rule:
        def describe(kind: int) -> str:
            first, second = divmod(kind, len(items))
            return f"{neighbour_words(items[first], items[second])}, at index {i}"

        return Rule(columns[i] * len(items) + columns[i + 1], describe)

    return [pair(i) for i in range(len(columns) - 1)] if 2 * len(items) ** 2 <= columns.shape[1] else []


def _steps(tuples: Tuples) -> list[Rule]:
    """The difference between the ranks of neighbours, modulo the number of items."""
    columns, items = tuples

    def step(i: int) -> Rule:
        text = f"tuples whose item at index {i + 1} is {{}} on from that at index {i}, cyclically"
        return Rule((columns[i + 1] - columns[i]) % len(items), text.format)

    return [step(i) for i in range(len(columns) - 1)]


def _totals(tuples: Tuples) -> list[Rule]:
    """Counts over all places, which show a small fault that the places share."""
    columns = tuples.columns

    def counting(noun: str, marks: Bools) -> Rule:
        return Rule(marks.sum(axis=0), lambda number: f"tuples with {words.counted(number, noun)}", True)

    rises = counting("rising step", columns[1:] > columns[:-1])
    if not tuples.are_orders():
        return [rises, counting("equal neighbour", columns[1:] == columns[:-1])]
    parity = Rule(tuples.parities(), lambda odd: "odd permutations" if odd else "even permutations", True)
    return [rises, counting("fixed point", columns == np.arange(len(columns))[:, None]), parity]


def _sums(tuples: Tuples) -> list[Rule]:
    """The sum of the items' ranks, where it can vary and takes few values."""
    if len(tuples.items) * len(tuples.columns) > _MOST_SUMS or tuples.are_orders():
        return []
    return [Rule(tuples.columns.sum(axis=0), "tuples whose items' ranks, from 0, add up to {}".format, True)]


def place_words(item: object, place: int) -> str:
    return f"tuples with {words.label(item)} at index {place}"


def neighbour_words(first: object, second: object) -> str:
    return f"tuples with {words.label(first)} just before {words.label(second)}"
