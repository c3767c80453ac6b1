"""Arrays of integers of any size: int64 where they fit, then uint64, then Python's own."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from urnstat._arrays import Bools

Array = NDArray[Any]


def integer_type(low: int, high: int) -> np.dtype[Any]:
    """The quickest type that holds every integer from `low` to `high`."""
    if low >= -(2**63) and high < 2**63:
        return np.dtype(np.int64)
    return np.dtype(np.uint64 if low >= 0 and high < 2**64 else object)


def exact_array(values: Any) -> Array:
    """Integers as an array. Left to itself, NumPy would turn a list of large ones into floats."""
    if isinstance(values, np.ndarray) and values.dtype.kind in "iub":
        return values if values.dtype.itemsize == 8 else values.astype(np.int64)
    return np.frompyfunc(int, 1, 1)(np.atleast_1d(np.array(values, dtype=object)))


def narrow(values: Any) -> Array:
    """Integers in the quickest type that holds them."""
    array = exact_array(values)
    if array.dtype == np.int64:
        return array
    return array.astype(integer_type(int(array.min(initial=0)), int(array.max(initial=0))), copy=False)


def overflow_safe(values: Any) -> Array:
    """Integers in a type in which the sum or difference of two cannot overflow."""
    array = exact_array(values)
    fits = int(array.min(initial=0)) > -(2**62) and int(array.max(initial=0)) < 2**62
    return array.astype(np.int64 if fits else object, copy=False)


def shift(values: Array, by: int, dtype: np.dtype[Any]) -> Array:
    """`values + by`, exactly, where the results are known to fit `dtype`."""
    if values.dtype.kind == "O" or dtype.kind == "O":
        return (values.astype(object) + by).astype(dtype)
    return (values.view(np.uint64) + np.uint64(by % 2**64) if by else values).view(dtype)


def floors(numbers: Array, low: int, high: int) -> Array:
    """Any numbers, rounded down and clipped to the integers from `low` to `high`."""
    if numbers.dtype.kind in "if" and max(-low, high) < 2**53:
        clipped = np.clip(numbers, low, high)
        return (clipped if numbers.dtype.kind == "i" else np.floor(clipped)).astype(np.int64)
    if numbers.dtype.kind == "i" and max(-low, high) < 2**62:
        return np.clip(numbers, low, high)
    return overflow_safe([min(max(number, low), high) // 1 for number in numbers.tolist()])


def random_below(limits: Array, rng: np.random.Generator) -> Array:
    """One uniform integer below each limit."""
    if limits.dtype.kind != "O":
        return rng.integers(limits)
    # With 128 spare bits, the remainder's bias is below 2^-128.
    width = int(limits.max(initial=1)).bit_length() // 8 + 17
    chunks = np.frombuffer(rng.bytes(width * len(limits)), dtype=f"V{width}").tolist()
    return np.array([int.from_bytes(chunk) for chunk in chunks], dtype=object) % limits


def first_true(holds: Callable[[Array], Bools], lows: Array, highs: Array) -> Array:
    """The least integer of each closed interval at which `holds` is true, or else its end, by bisection."""
    while np.any(open_ := lows < highs):
        middles = lows + (highs - lows) // 2
        found = holds(middles)
        lows, highs = np.where(open_ & ~found, middles + 1, lows), np.where(found, middles, highs)
    return lows
