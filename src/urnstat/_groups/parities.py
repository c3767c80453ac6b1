"""Checks on several bits of an integer together: the parity of any set, and the number of ones."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from urnstat._arrays import Bools, Floats, Ints
from urnstat._groups.evidence import Evidence, sums
from urnstat._groups.groups import Group, GroupCheck, PartitionCheck, SearchCheck

MOST_BITS = 16
"""Only so many of the lowest bits are looked at."""
FEWEST_FOR_PARITIES = 64
_PAIRS, _SETS, _ONES = 0.4, 0.4, 0.4
"""The weights of all pairs of bits, of all larger sets, and of the trend in the number of ones."""
_PROMISING = 2.0
"""A set is tested if half its squared score is this far above the log of the number of its rivals."""
_HADAMARD = 1 - 2.0 * (np.bitwise_count(np.arange(16)[:, None] & np.arange(16)) & 1)
_ONES_IN = np.bitwise_count(np.arange(2**MOST_BITS, dtype=np.uint16))


def parity_checks(
    evidence: Evidence,
    tally: Callable[[], tuple[Floats, Floats]],
    rest: tuple[float, float],
    low_bits: Callable[[Ints], Ints],
) -> SearchCheck:
    """`tally` gives the mass and count of each pattern of low bits, and `rest` those of other cells."""
    return SearchCheck(_PAIRS + _SETS + _ONES, partial(_strongest_parity, evidence, tally, rest, low_bits))


def _strongest_parity(
    evidence: Evidence,
    tally: Callable[[], tuple[Floats, Floats]],
    rest: tuple[float, float],
    low_bits: Callable[[Ints], Ints],
) -> list[GroupCheck | PartitionCheck]:
    null, (masses, counts) = evidence.null, tally()
    patterns, ones = len(masses), _ONES_IN[: len(masses)]
    bits = patterns.bit_length() - 1
    by_ones = [sums(ones, both, bits + 2) for both in (masses, counts)]
    by_ones[0][-1], by_ones[1][-1] = rest
    slopes = np.arange(bits + 2.0)
    slopes[-1] = bits / 2
    found: list[GroupCheck | PartitionCheck] = [PartitionCheck(_ONES, by_ones[0], by_ones[1], slopes)]

    sizes = np.abs(_walsh_transform(counts - evidence.expected(masses)))
    variance = null.whole * null.variance_per_mass
    for weight, chosen, rivals in (_PAIRS, ones == 2, math.comb(bits, 2)), (_SETS, ones > 2, patterns):
        mask = int(np.argmax(sizes * chosen))
        if chosen[mask] and sizes[mask] ** 2 / (2 * variance) > math.log(rivals) + _PROMISING:
            odd = (_ONES_IN[np.arange(patterns) & mask] & 1).astype(bool)
            group = partial(_group, mask, odd, low_bits)
            found.append(
                GroupCheck(weight, masses[odd].sum()[None], counts[odd].sum()[None], 1 / rivals, group)
            )
    return found


def _walsh_transform(values: Floats) -> Floats:
    """For each mask, the sum of the values with even parity under it, less those with odd parity."""
    left = len(values)
    while left > 1:
        # The lowest bits are transformed and become the highest, until all have gone round.
        size = min(left, len(_HADAMARD))
        values, left = (_HADAMARD[:size, :size] @ values.reshape(-1, size).T).ravel(), left // size
    return values


def _group(mask: int, odd: Bools, low_bits: Callable[[Ints], Ints], _: int) -> Group:
    *first, last = (str(bit) for bit in range(mask.bit_length()) if mask >> bit & 1)
    named = f"bits {', '.join(first)} and {last}"
    text = f"values whose {named} differ" if len(first) == 1 else f"values with an odd number of {named} set"
    return Group(text, lambda positions: np.append(odd, False)[low_bits(positions)], 0.6)
