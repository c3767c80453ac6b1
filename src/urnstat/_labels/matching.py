"""The one function that matches two sets of labels. It looks only at them, never at where they came from."""

import re
from datetime import datetime, time
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np

from urnstat._arrays import Ints
from urnstat._errors import InputError
from urnstat._labels.duplicates import first_equal, firsts, originals
from urnstat._labels.floats import representatives
from urnstat._labels.integers import Array
from urnstat._labels.lookalikes import BARE_TIMES, refuse_lookalikes
from urnstat._labels.order import canonical_order
from urnstat._labels.spelling import is_missing, read, read_all, readers_for, readers_of
from urnstat._labels.text import pool_text
from urnstat._labels.values import (
    DATES,
    DURATIONS,
    NUMBERS,
    TEXT,
    TIMES,
    TIMESTAMPS,
    TUPLES,
    ZONED,
    Frequencies,
    as_objects,
    comparable,
    is_numeric,
    kind_of,
    kinds,
    number_array,
    objects,
    plain,
    show,
    tidy_numbers,
)

_SAMPLES = ("the first sample", "the second")
_ORDER_PROBES = 100
"""So many labels of a side show whether it is sorted. A wrong guess costs only time."""
_AS_CODE = re.compile(r"\s|^[+-]?0\d|^\+")
"""No program writes a number so: ``007`` may be a code, and `` 7`` a token."""
_PADDED = re.compile(r"\.\d*[1-9]0+$")
"""``3.10`` may be a version, unless all labels have as many decimals."""


class Matching(NamedTuple):
    """The outcomes of both sides together, and where each side's labels fall among them."""

    labels: Array
    """In canonical order, if checked or numeric. None is not listed: its position is ``len(labels)``."""
    first: Ints
    second: Ints
    numbers: Array | None = None
    """What the labels spell, if they are text that was ordered by value."""

    def totals(self, first: Frequencies, second: Frequencies) -> Array:
        """A row for each side, with its amount for each outcome and lastly for None."""
        totals = np.zeros((2, len(self.labels) + 1), dtype=first.amounts.dtype)
        for row, positions, side in zip(totals, (self.first, self.second), (first, second), strict=True):
            np.add.at(row, positions, side.amounts)
            row[-1] += side.missing
        return totals


def match(
    first: Frequencies,
    second: Frequencies,
    *,
    check: bool = True,
    literal: bool = False,
    names: tuple[str, str] = _SAMPLES,
) -> Matching:
    """Matches labels by value. Swapping the sides changes no match.

    Floats match if they differ only by rounding, and midnights match dates. Text is read as the other side's
    kind of value. Text against text stays as typed, unless all of it spells values of one kind.

    With `check`, sides whose labels cannot match, or that spell one outcome in two ways, are an error.
    With `literal` too, they are just different outcomes.
    """
    a, b = first.labels, second.labels
    own, other = kinds(a), kinds(b)
    if own == other == {TEXT}:
        matching, a, b = _match_text(a, b, check)
    else:
        a, b = _read_like(a, own, b, other), _read_like(b, other, a, own)
        if TUPLES in own | other:
            a, b = _match_parts(a, b)
        if DATES in own | other:
            a, b = _midnights_as_dates(a, b)
        matching = _pool(a, b, ordered=check)
    if check and not literal:
        held = np.zeros((2, len(matching.labels) + 1), dtype=bool)
        held[0, matching.first] = held[1, matching.second] = held[:, -1] = True
        alone = [~held[1, matching.first], ~held[0, matching.second]]
        if alone[0].any() or alone[1].any():
            refuse_lookalikes([first, second], [a, b], alone, names)
            if own != other or a is not first.labels:
                _refuse_kinds([first.labels, second.labels], [a, b], names)
    return matching


def match_values(a: list[Any], b: list[Any]) -> tuple[list[Any], list[Any]]:
    """Two lists, which may repeat labels or hold None, with the labels that match made equal."""
    given = [list(map(plain, values)) for values in (a, b)]
    distinct = [objects(dict.fromkeys(x for x in values if x is not None)) for values in given]
    matching = match(*(Frequencies(labels, np.ones(len(labels))) for labels in distinct), check=False)
    pooled = [*map(plain, matching.labels.tolist()), None]
    first, second = (
        list(map(dict(zip(labels, map(pooled.__getitem__, positions), strict=True)).get, values))
        for values, labels, positions in zip(given, distinct, (matching.first, matching.second), strict=True)
    )
    return first, second


def _pool(a: Array, b: Array, *, ordered: bool = True) -> Matching:
    """Matches equal labels, and floats that are nearly so. A side may repeat labels, and hold None."""
    if is_numeric(a) and is_numeric(b):
        labels, positions = _pool_ascending(np.concatenate(comparable(a, b)))
        numeric = np.arange(len(labels) if labels.dtype.kind in "fO" else 0)
    else:
        labels, positions, types = _pool_objects(np.concatenate([as_objects(a), as_objects(b)]), ordered)
        numeric = np.flatnonzero([kind_of(type(x)) == NUMBERS for x in labels] if float in types else [])
    if len(numeric) > 1:
        held = np.zeros((2, len(labels) + 1), dtype=bool)
        held[0, positions[: len(a)]] = held[1, positions[len(a) :]] = True
        if (chosen := representatives(labels[numeric], list(held[:, numeric]))) is not None:
            stands_for = np.arange(len(labels) + 1)
            stands_for[numeric] = numeric[chosen]
            kept, renumbered = np.unique(stands_for, return_inverse=True)
            labels, positions = labels[kept[:-1]], renumbered[positions]
    if labels.dtype.kind in "fO" and is_numeric(labels):
        labels = tidy_numbers(labels) if labels.dtype.kind == "f" else number_array(labels.tolist())
    return Matching(labels, positions[: len(a)], positions[len(a) :])


def _pool_ascending(both: Array) -> tuple[Array, Ints]:
    """The distinct labels in order, and the position of each given one. It is quickest on two sorted runs."""
    order = np.argsort(both, kind="stable")
    ordered, positions = both[order], np.empty_like(order)
    new = firsts(ordered)
    positions[order] = np.cumsum(new) - 1
    return ordered[new], positions


def _pool_objects(both: Array, ordered: bool) -> tuple[Array, Ints, set[type]]:
    equal = first_equal(both)
    kept = originals(equal)
    types = set(map(type, both[kept].tolist()))
    if type(None) in types:
        kept = kept[[label is not None for label in both[kept]]]
    if ordered or float in types or all(kind_of(each) == NUMBERS for each in types - {type(None)}):
        kept = kept[canonical_order(both[kept])]
    positions = np.full(len(both), len(kept))
    positions[kept] = np.arange(len(kept))
    return both[kept], positions[equal], types


def _read_like(labels: Array, own: set[str], others: Array, theirs: set[str]) -> Array:
    """Text as those kinds of value that only the other side has, unless it has the same text too."""
    if TEXT not in own or not (readers := readers_for(others, theirs - own)):
        return labels
    if own == {TEXT} and TEXT not in theirs and (values := read_all(labels, readers[0])) is not None:
        return values
    same = set(others.tolist())
    read_values = [label if label in same else read(label, readers) for label in labels.tolist()]
    if TEXT not in theirs and not all(isinstance(value, str) for value in read_values):
        read_values = [None if is_missing(value) else value for value in read_values]
    return objects(read_values)


def _match_text(a: Array, b: Array, check: bool) -> tuple[Matching, Array, Array]:
    """Also gives each side's values, if it was read. Only a comparison takes ``NA`` among them for None."""
    readings = [
        [read_all(side, reader, missing=check) for side in (a, b)] for reader in readers_of(a[0], b[0])
    ]
    shared = [pair for pair in readings if pair[0] is not None and pair[1] is not None]
    if shared:
        x, y = shared[0]
    else:
        x = next((values for values, _ in readings if values is not None), None)
        y = next((values for _, values in readings if values is not None), None)
    if x is not None and y is not None:
        if check and kinds(x) and kinds(y) and not kinds(x) & kinds(y):
            return _pool(x, y), x, y  # To be refused: dates against numbers, say.
        if shared and (matching := _by_value(a, x, b, y)) is not None:
            return matching, x, y
    # A file gives its labels in order, and merging two such runs is quicker than any sort.
    probes = (side[:: 1 + len(side) // _ORDER_PROBES].tolist() for side in (a, b))
    if all(probe == sorted(probe) for probe in probes):
        labels, positions = _pool_ascending(np.concatenate([a, b]))
    else:
        labels, positions = pool_text(a.tolist() + b.tolist())
    return Matching(labels, positions[: len(a)], positions[len(a) :]), a, b


def _by_value(a: Array, x: Array, b: Array, y: Array) -> Matching | None:
    """Matches texts by their values `x` and `y`, unless that could join two that are meant to differ."""
    for values in (x, y):
        known = values if values.dtype.kind != "O" else objects([v for v in values.tolist() if v is not None])
        if len(set(known.tolist())) < len(known):
            return None
    values, first, second, _ = _pool(*(_match_parts(x, y) if TUPLES in kinds(x) else (x, y)))
    if not len(values):
        return None
    texts = np.empty((2, len(values) + 1), dtype=object)
    texts[1, first], texts[0, second] = a, b
    texts[0, first], texts[1, second] = a, b
    differ = np.flatnonzero(texts[0, :-1] != texts[1, :-1])
    numeric = is_numeric(values)
    for side, spellings in zip((a, b), texts[:, differ].tolist(), strict=True) if numeric else ():
        if any(map(_AS_CODE.search, spellings)):
            return None
        if (
            any(map(_PADDED.search, spellings))
            and len({len(t.partition(".")[2]) for t in side if "." in t}) > 1
        ):
            return None
    texts[0, differ] = [min(pair, key=lambda text: (len(text), text)) for pair in texts[:, differ].T.tolist()]
    return Matching(texts[0, :-1], first, second, values if numeric else None)


def _match_parts(a: Array, b: Array) -> tuple[Array, Array]:
    """Matches tuples place by place, or all their items together if their lengths vary."""
    marks = [np.array([isinstance(label, tuple) for label in side.tolist()], dtype=bool) for side in (a, b)]
    rows = a[marks[0]].tolist(), b[marks[1]].tolist()
    own, other = (set(map(type, chain.from_iterable(side))) for side in rows)
    if not (own and other) or (own == other and own <= {int, str, bool, bytes, type(None)}):
        return a, b
    if len(set(map(len, chain(*rows)))) == 1:
        columns = map(match_values, *(map(list, zip(*side, strict=True)) for side in rows))
        matched = [list(zip(*side, strict=True)) for side in zip(*columns, strict=True)]
    else:
        items = map(iter, match_values(*(list(chain.from_iterable(side)) for side in rows)))
        matched = [
            [tuple(islice(each, len(row))) for row in side] for side, each in zip(rows, items, strict=True)
        ]
    a, b = a.copy(), b.copy()
    a[marks[0]], b[marks[1]] = map(objects, matched)
    return a, b


def _midnights_as_dates(a: Array, b: Array) -> tuple[Array, Array]:
    """pandas and spreadsheets have no other way to hold a date."""
    moments = [label for label in chain(a, b) if isinstance(label, datetime)]
    if not moments or any(moment.timetz() != time() for moment in moments):
        return a, b
    first, second = (objects([x.date() if isinstance(x, datetime) else x for x in side]) for side in (a, b))
    return first, second


def _refuse_kinds(given: list[Array], values: list[Array], names: tuple[str, str]) -> None:
    """Refuses sides with no kind of label in common, and text that is not read as the other side's kind."""
    found = [kinds(labels) for labels in values]
    if not all(found):
        return
    described = [
        f"{name} has {' and '.join(sorted(own))} ({show(labels)})"
        for name, own, labels in zip(names, found, given, strict=True)
    ]
    if not found[0] & found[1]:
        timed = {NUMBERS} in found and (found[0] | found[1]) & {DATES, TIMESTAMPS, ZONED, TIMES, DURATIONS}
        remedy = BARE_TIMES if timed else "Convert one side to match."
        raise InputError(f"The labels differ in type: {described[0]}, but {described[1]}. {remedy}")
    for side in (0, 1):
        if TEXT in found[side] - found[1 - side] and kinds(given[side]) == {TEXT}:
            unread = show(label for label in values[side] if isinstance(label, str))
            raise InputError(
                f"The labels differ in type: {names[side]} holds {unread}, but the other side has only "
                f"{' and '.join(sorted(found[1 - side]))} ({show(given[1 - side])}). "
                "Correct or remove those rows."
            )
