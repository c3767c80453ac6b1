"""Checks on the parts of labels: the items of tuples, and the length and characters of text."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np

from urnstat._arrays import Bools, Floats, Ints
from urnstat._groups.evidence import Evidence, sums
from urnstat._groups.groups import Check, Group, GroupCheck, PartitionCheck
from urnstat._report import words

_LONGEST_TUPLE = 170
"""No longer tuple has a factorial that a float can hold."""
_MOST_ITEMS = 2 * 10**7
_MOST_KINDS = 2**16
_MOST_RELATED = 10**6
"""Up to so many items in all, the relations between places are worth their time."""
_MOST_SPELT = 10**5
"""Up to so many labels, their inner characters are worth their time."""
_ASCII = 128
_MOST_SUMS = 256
_FURTHEST = 8
"""Places further apart than this are not compared, and later characters are not read."""

Part = tuple[Ints, Callable[[int], str]]
"""A small whole number for each label, and the words for the labels with one such number."""


def part_checks(evidence: Evidence, labels: Sequence[Any]) -> Iterator[Check]:
    """For labels that are all listed, so that the mass of each kind is a sum."""
    kinds = set(map(type, labels))
    if kinds == {str}:
        yield from _checks_on(evidence, 1.5, text_parts(labels))
    elif kinds == {tuple} and (coded := code_tuples(labels)) and len(coded[1]) <= _MOST_KINDS:
        yield from _checks_on(evidence, 4.0, tuple_parts(*coded))
        if coded[0].size <= _MOST_RELATED:
            yield from _checks_on(evidence, 3.0, _tuple_relations(*coded))
            yield from _checks_on(evidence, 3.0, _tuple_summaries(*coded), trend=True)


def _checks_on(evidence: Evidence, weight: float, parts: list[Part], trend: bool = False) -> Iterator[Check]:
    """Each kind of each part alone, and all of a part's kinds at once."""
    masses, counts = evidence.line.every_cell()
    for codes, describe in parts:
        # Missing values are a kind of their own, which is checked elsewhere.
        kind_count = int(codes.max()) + 1
        every = np.append(codes, np.full(len(masses) - len(codes), kind_count))
        totals, seen = sums(every, masses), sums(every, counts)
        used = np.flatnonzero(totals[:kind_count])

        def group(member: int, every: Ints = every, used: Ints = used, describe: Any = describe) -> Group:
            return Group(describe(int(used[member])), lambda at: every[at] == used[member], 0.9)

        yield GroupCheck(0.7 * weight / len(parts), totals[used], seen[used], 1 / len(used), group)
        yield PartitionCheck(
            0.3 * weight / len(parts), totals, seen, np.arange(len(totals), dtype=float) if trend else None
        )


def shuffled_items(size: int) -> int | None:
    """The number of items that have `size` orders, if there is one from 4 up."""
    return next((items for items in range(4, _LONGEST_TUPLE + 1) if math.factorial(items) == size), None)


def shuffle_checks(evidence: Evidence, length: int, labels: Sequence[Any]) -> GroupCheck:
    """Places, neighbours and parity, if `length`! unnamed outcomes turn out to be orders of some items.

    The family has its weight whatever the data are. Its power pays for reading the items off the data.
    """
    samples = evidence.null.samples
    coded = code_tuples(labels) if set(map(type, labels)) == {tuple} else None
    if not (coded and _are_orders(*coded, length)):
        return GroupCheck(12.0, np.zeros(0), np.zeros(0), 1.0, lambda _: Group("", np.isnan))
    columns, items = coded
    counts, square = evidence.line.counts.astype(float), length * length
    places = np.concatenate([np.bincount(column, counts, length) for column in columns])
    pairs = sum(
        np.bincount(a * length + b, counts, square) for a, b in zip(columns, columns[1:], strict=False)
    )
    seen: Floats = np.concatenate([places, pairs, [counts @ _is_odd(columns)]])
    masses = np.concatenate([np.full(square, 1 / length), (1 - np.eye(length).ravel()) / length, [0.5]])
    shares = np.concatenate([np.full(square, 0.65 / square), np.full(square, 0.3 / square), [0.05]])

    def group(member: int) -> Group:
        kind, (a, b) = member // square, divmod(member % square, length)
        texts = [_place_words(items[b], a), _neighbour_words(items[a], items[b]), "odd permutations"]
        return Group(texts[kind], lambda at: np.zeros(len(at), dtype=bool))

    return GroupCheck(12.0, masses, seen, shares, group, power=1 - 1 / samples)


def code_tuples(labels: Sequence[Any]) -> tuple[Ints, list[Any]] | None:
    """The items of equally long tuples as numbers, one row for each place, and the item for each number."""
    length = len(labels[0])
    if set(map(len, labels)) != {length} or not 1 < length <= min(_LONGEST_TUPLE, _MOST_ITEMS / len(labels)):
        return None
    distinct = set(chain.from_iterable(labels))
    items = sorted(distinct, key=None if set(map(type, distinct)) == {int} else repr)
    numbers = {item: number for number, item in enumerate(items)}
    codes = np.fromiter(map(numbers.__getitem__, chain.from_iterable(labels)), np.int32, length * len(labels))
    return np.ascontiguousarray(codes.reshape(-1, length).T), items


def _are_orders(columns: Ints, items: list[Any], length: int) -> bool:
    if not len(columns) == len(items) == length:
        return False
    present = np.zeros(columns.shape, dtype=bool)
    present[columns, np.arange(columns.shape[1])] = True
    return bool(present.all())


def _is_odd(columns: Ints) -> Ints:
    """The parity of each permutation, from the swaps that sort it."""
    narrow = columns.astype(np.uint8)
    odd = np.zeros(columns.shape[1], dtype=bool)
    for place in range(1, len(narrow)):
        odd ^= np.logical_xor.reduce(narrow[:place] > narrow[place], axis=0)
    return odd.astype(np.int64)


def tuple_parts(columns: Ints, items: list[Any]) -> list[Part]:
    def at(place: int) -> Part:
        return columns[place], lambda code: _place_words(items[code], place)

    def repeats(place: int) -> Part:
        text = f"tuples with {{}} items at index {place} and {place + 1}"
        same = (columns[place] == columns[place + 1]).astype(np.int32)
        return same, lambda code: text.format("equal" if code else "different")

    return [*map(at, range(len(columns))), *map(repeats, range(len(columns) - 1))]


def _tuple_relations(columns: Ints, items: list[Any]) -> list[Part]:
    """The order of the items at two places, the step between neighbours, and each pair of neighbours."""
    length, kinds = len(columns), len(items)

    def order(i: int, j: int) -> Part:
        texts = ("sorts before", "equals", "sorts after")
        signs = np.sign(columns[i] - columns[j]) + 1
        return signs, lambda code: f"tuples whose item at index {i} {texts[code]} that at index {j}"

    def step(i: int) -> Part:
        text = f"tuples whose item at index {i + 1} is {{}} on from that at index {i}, cyclically"
        return (columns[i + 1] - columns[i]) % kinds, text.format

    def pair(i: int) -> Part:
        def describe(code: int) -> str:
            return f"{_neighbour_words(items[code // kinds], items[code % kinds])}, at index {i}"

        return columns[i] * kinds + columns[i + 1], describe

    parts = [order(i, j) for j in range(length) for i in range(max(j - _FURTHEST, 0), j)]
    parts += map(step, range(length - 1))
    return parts + list(map(pair, range(length - 1))) if 2 * kinds**2 <= columns.shape[1] else parts


def _tuple_summaries(columns: Ints, items: list[Any]) -> list[Part]:
    """Numbers that add up over the places, and so show a small fault that all places share."""

    def counting(noun: str, marks: Bools) -> Part:
        return marks.sum(axis=0), lambda number: f"tuples with {words.counted(number, noun)}"

    parts = [counting("rising step", columns[1:] > columns[:-1])]
    if _are_orders(columns, items, len(columns)):
        return [
            *parts,
            counting("fixed point", columns == np.arange(len(columns))[:, None]),
            (_is_odd(columns), lambda odd: "odd permutations" if odd else "even permutations"),
        ]
    parts.append(counting("equal neighbour", columns[1:] == columns[:-1]))
    if len(items) * len(columns) <= _MOST_SUMS:
        parts.append((columns.sum(axis=0), "tuples whose items' ranks, from 0, add up to {}".format))
    return parts


def text_parts(labels: Sequence[str]) -> list[Part]:
    lengths = np.fromiter(map(len, labels), np.int64, len(labels))
    points = np.frombuffer(("\0" + "".join(labels)).encode("utf-32-le", "surrogatepass"), np.uint32)
    ends = np.cumsum(lengths)
    lasts = np.minimum(points[ends] * (lengths > 0), _ASCII).astype(np.int64)

    def character(index: int) -> Part:
        def describe(code: int) -> str:
            what = words.label(chr(code)) if 0 < code < _ASCII else "no ASCII" if code else "nothing, or NUL,"
            return f"labels with {what} at index {index}"

        held = points[np.minimum(ends - lengths + index + 1, ends)] * (lengths > index)
        return np.minimum(held, _ASCII).astype(np.int64), describe

    def ending(code: int) -> str:
        if code in (0, _ASCII):
            return "labels that end outside ASCII" if code else "labels that are empty or end in NUL"
        return f"labels that end in {words.label(chr(code))}"

    def length(code: int) -> str:
        return f"labels of {words.counted(code, 'character')}{' or more' * (code == 255)}"

    # Ranges in sorted order have the first character already.
    spelt = min(int(lengths.max()) - 1, _FURTHEST) if len(labels) <= _MOST_SPELT else 0
    return [(lasts, ending), (np.minimum(lengths, 255), length), *map(character, range(1, spelt))]


def _place_words(item: object, place: int) -> str:
    return f"tuples with {words.label(item)} at index {place}"


def _neighbour_words(first: object, second: object) -> str:
    return f"tuples with {words.label(first)} just before {words.label(second)}"
