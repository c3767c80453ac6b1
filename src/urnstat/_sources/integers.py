"""Counting an array of integers: in a table if they are dense, and by sorting if they are sparse.

On 20 million values, `np.bincount` and `np.unique` take up to twice as long, and ten times for bits.
"""

from functools import partial, reduce

import numpy as np
from numpy.typing import DTypeLike

from urnstat._arrays import Ints
from urnstat._labels.duplicates import firsts
from urnstat._labels.integers import integer_type, shift
from urnstat._threads import CHUNK, chunks, in_parts, parts

_FEW = 12
"""Up to this many values, comparing bytes with each of them beats a table."""
_CACHED_TABLE = 2**21
"""A longer table of full counts would not stay in the processor's cache."""
_SMALL_TABLE, _ENTRIES_PER_VALUE = 1024, 4
"""A table beats sorting if it is this small, or has at most so many entries for each value."""
_MOSTLY_DISTINCT = 0.9
"""From this share of distinct values on, it is quicker to find the repeats than the first of each kind."""


def count_integers(values: Ints) -> tuple[Ints, Ints]:
    """The distinct values of a flat array that is not empty, ascending, and how often each occurs."""
    if not values.dtype.isnative:
        values = values.astype(values.dtype.newbyteorder("="))
    # Seen as unsigned, negative values are huge: one pass settles the usual case.
    low, high = 0, int(values.view(f"u{values.itemsize}").max())
    longest, largest = max(_ENTRIES_PER_VALUE * len(values), _SMALL_TABLE), np.iinfo(values.dtype).max
    if high >= min(max(len(values) // 4, _SMALL_TABLE), largest):
        # Values that are sparse, or that start near 0 anyway, need no shift, and so no further pass.
        some = values[:: len(values) // 64 + 1]
        spread = int(some.max()) - int(some.min())
        if high > largest or (spread <= longest and (high > 2 * spread or high >= longest)):
            low, high = int(values.min()), int(values.max())
    span = high - low + 1
    offsets: Ints
    counts: Ints
    if span <= longest:
        table = _table(values, low, span)
        offsets = np.flatnonzero(table != 0)
        counts = table.astype(np.int64, copy=False) if len(offsets) == span else _entries(table, offsets)
    elif span <= 2**32:
        words = _copy(values, np.uint32)
        if low:
            words -= np.uint32(low % 2**32)
        offsets, counts = _sort_and_count(words)
        offsets = _copy(offsets, np.int64)
    else:
        labels, counts = _sort_and_count(_copy(values, values.dtype))
        return labels.view(integer_type(low, high)), counts
    return shift(offsets, low, integer_type(low, high)), counts


def _copy(values: Ints, dtype: DTypeLike) -> Ints:
    copy = np.empty(len(values), dtype=dtype)
    in_parts(lambda part: np.copyto(copy[part], values[part], casting="unsafe"), len(values))
    return copy


def _entries(table: Ints, offsets: Ints) -> Ints:
    entries = np.empty(len(offsets), dtype=np.int64)
    in_parts(lambda part: np.copyto(entries[part], table.take(offsets[part])), len(offsets))
    return entries


def _table(values: Ints, low: int, span: int) -> Ints:
    """The count of each of `span` integers from `low` up."""
    if len(values) < CHUNK:
        return np.bincount(_offsets(values, low), minlength=span)
    if span <= _FEW:
        wanted = [(low + offset) % 256 for offset in range(span)]
        as_bytes = (values[chunk].astype(np.uint8) for chunk in chunks(slice(0, len(values))))
        return np.sum([[np.count_nonzero(chunk == byte) for byte in wanted] for chunk in as_bytes], axis=0)
    if span <= _CACHED_TABLE:
        dtype = np.int32 if len(values) < 2**31 else np.int64
        return reduce(np.add, in_parts(partial(_add_up, values, low, span, dtype), len(values)))
    # Bytes keep a wide table in the cache. If one wraps round, the total falls short.
    table: Ints = reduce(np.add, in_parts(partial(_add_up, values, low, span, np.uint8), len(values)))
    if table.sum(dtype=np.int64) == len(values):
        return table
    return _add_up(values, low, span, np.int64, slice(0, len(values)))


def _add_up(values: Ints, low: int, span: int, dtype: DTypeLike, part: slice) -> Ints:
    table = np.zeros(span, dtype=dtype)
    for chunk in chunks(part):
        np.add.at(table, _offsets(values[chunk], low), table.dtype.type(1))
    return table


def _offsets(values: Ints, low: int) -> Ints:
    return shift(values if values.itemsize == 8 else values.astype(np.int64), -low, np.dtype(np.int64))


def _sort_and_count(values: Ints) -> tuple[Ints, Ints]:
    """Sorts in place. A long array is first split by value, so that its parts can be sorted separately."""
    for part in parts(len(values))[:-1]:
        values[part.start :].partition(part.stop - part.start)
    in_parts(lambda part: values[part].sort(), len(values))
    new = firsts(values)
    distinct = int(np.count_nonzero(new))
    if distinct < _MOSTLY_DISTINCT * len(values):
        starts = np.flatnonzero(new)
        return values[starts], np.diff(starts, append=len(values))
    counts = _copy(np.broadcast_to(1, distinct), np.int64)
    if distinct == len(values):
        return values, counts
    repeats = np.flatnonzero(~new)
    np.add.at(counts, repeats - np.arange(1, len(repeats) + 1), 1)
    return values[new], counts
