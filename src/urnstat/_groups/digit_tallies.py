"""The mass and the count of each digit of integer outcomes, in as few passes over them as will do."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from urnstat._arrays import Floats, Ints
from urnstat._data import Outcomes
from urnstat._groups.evidence import Line, sums
from urnstat._groups.occupied import number_up_to, sums_between

_WORD = 2**16
"""Past so many values, one pass tallies two bytes. A table this long still stays in the cache."""
_WORTH_FOLDING = 2**9
"""From so many values on, it pays to lay them out as one row, with an entry for every integer."""
_ENTRIES_PER_VALUE, _LONGEST_ROW = 8, 2**21
"""Unless that row would be emptier or longer than this."""


class DigitTally(NamedTuple):
    of: Callable[[int, int], tuple[Floats, Floats]]
    """``of(shift, modulus)``: the mass and the count for each value of ``(outcome >> shift) % modulus``."""
    cost: int
    """About how long that takes, as a number of values to divide one by one."""


def digits_of(values: Ints, shift: int, modulus: int) -> Ints:
    """``(values >> shift) % modulus``."""
    if modulus.bit_count() == 1 and not shift:
        return (values & (modulus - 1)).astype(np.int64, copy=False)
    digits: Ints
    if modulus.bit_count() == 1:
        digits = values >> shift
        digits &= modulus - 1
    else:
        # NumPy divides by a constant several times faster than it takes a remainder.
        shifted = values >> shift if shift else values
        digits = shifted // modulus
        digits *= modulus
        np.subtract(shifted, digits, out=digits)
    return digits.view(np.int64) if digits.dtype == np.uint64 else digits.astype(np.int64, copy=False)


def listed_tally(values: Ints, masses: Floats, counts: Floats) -> DigitTally:
    """For ascending integers with a mass and a count each."""
    if _are_dense(values):
        by_mass, by_count = _folding(values, masses), _folding(values, counts)
        return DigitTally(lambda *digit: (by_mass(*digit), by_count(*digit)), _cost(values))

    def tally(shift: int, modulus: int) -> tuple[Floats, Floats]:
        digits = digits_of(values, shift, modulus)
        return sums(digits, masses, modulus), sums(digits, counts, modulus)

    return DigitTally(tally, _cost(values))


def range_tally(line: Line, outcomes: Outcomes) -> DigitTally:
    """For equally likely consecutive integers, however many."""
    first, values = int(outcomes.label(0)), outcomes.values(line.positions)
    folding = _folding(values, line.counts) if _are_dense(values) else None
    by_word = cache(partial(_sparse_counts, line, values, modulus=_WORD))

    def counts(shift: int, modulus: int) -> Floats:
        if folding:
            return folding(shift, modulus)
        if modulus == 256 and len(values) > _WORD:
            return by_word(shift // 16 * 16).reshape(256, 256).sum(axis=shift // 8 % 2)
        return _sparse_counts(line, values, shift, modulus)

    def tally(shift: int, modulus: int) -> tuple[Floats, Floats]:
        block, period = 1 << shift, modulus << shift
        cycles, spare = divmod(line.size, period)
        start = first % period
        if not shift:
            sizes = float(cycles) + ((np.arange(modulus) - start) % modulus < spare)
            return sizes * line.masses[0], counts(shift, modulus)
        lows = np.arange(modulus, dtype=np.int64 if period < 2**60 else object) * block

        def below(end: int) -> Ints:
            return np.clip(end - lows, 0, block)

        sizes = below(start + spare) - below(start) + below(start + spare - period)
        return (float(cycles * block) + sizes.astype(float)) * line.masses[0], counts(shift, modulus)

    return DigitTally(tally, _cost(values))


def _cost(values: Ints) -> int:
    if values.dtype.kind == "O":
        return 20 * len(values) + 1
    if _are_dense(values):
        return int(values.item(-1) - values.item(0)) // 4
    return len(values) + 1


def _are_dense(values: Ints) -> bool:
    if len(values) < _WORTH_FOLDING or values.dtype.kind == "O":
        return False
    return values.item(-1) - values.item(0) < min(_ENTRIES_PER_VALUE * len(values), _LONGEST_ROW)


def _folding(values: Ints, amounts: Floats | Ints) -> Callable[[int, int], Floats]:
    """Tallies by adding up slices of a row that has an entry for every integer in the values' span."""
    first = values.item(0)
    row: NDArray[Any] = amounts
    if (span := values.item(-1) - first + 1) > len(values):
        row = np.zeros(span, dtype=amounts.dtype)
        row[values - values[0]] = amounts

    def fold(shift: int, modulus: int) -> Floats:
        blocks, size = row, 1 << shift
        if shift:
            blocks = sums_between(row, np.arange(-(first % size), span + size, size).clip(0, span))
        return _wrapped(blocks, first >> shift, modulus)

    return fold


def _wrapped(amounts: Floats | Ints, first: int, modulus: int) -> Floats:
    """The total for each residue, given the amounts of consecutive integers from `first` up."""
    head = min(-first % modulus, len(amounts))
    end = len(amounts) - (len(amounts) - head) % modulus
    table: Floats = amounts[head:end].reshape(-1, modulus).sum(axis=0).astype(float, copy=False)
    table[first % modulus : first % modulus + head] += amounts[:head]
    table[: len(amounts) - end] += amounts[end:]
    return table


def _sparse_counts(line: Line, values: Ints, shift: int, modulus: int) -> Floats:
    if shift and len(values) > _WORD and values.dtype.kind != "O":
        low, high = values.item(0) >> shift, values.item(-1) >> shift
        if high - low <= _WORD:
            # The values are sorted, so their leading digits change in few places, which a search finds.
            lasts = (np.arange(low + 1, high + 1, dtype=values.dtype) << shift) - 1
            indices = np.concatenate([[0], number_up_to(values, lasts), [len(values)]])
            return _wrapped(line.occupied.between(indices), low, modulus)
    return line.occupied.by_kind(lambda at: digits_of(values[at], shift, modulus), modulus).astype(float)
