"""Checks on the numbers and names that public calls of every package take."""

from collections.abc import Collection
from fractions import Fraction
from numbers import Integral, Real

import numpy as np


def check_fraction(name: str, value: object, example: float, *, closed: bool = False) -> float:
    """`value` as a float between 0 and 1, which may equal them only if `closed`."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a number such as {example}, not {value!r}.")
    try:
        number = float(value)
    except OverflowError:
        raise ValueError(f"{name} must lie between 0 and 1, such as {example}, but it is huge.") from None
    if not (0 < number < 1 or (closed and number in (0, 1))):
        raise ValueError(f"{name} must lie between 0 and 1, such as {example}, but it is {number}.")
    return number


def check_whole(name: str, value: object, least: int = 1) -> int:
    """`value` as an integer of at least `least`. A whole float such as 1e6 will do."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a whole number, not {value!r}.")
    if isinstance(value, Integral):
        number = int(value)
    elif float(value).is_integer():
        number = int(float(value))
    else:
        raise ValueError(f"{name} must be a whole number, but it is {value}.")
    if number < least:
        raise ValueError(f"{name} must be at least {least}, but it is {number}.")
    return number


def check_flag(name: str, value: object) -> bool:
    """`value` as a bool. Its truth is not enough: None and "no" could each be meant either way."""
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, not {value!r}.")
    return bool(value)


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    """Refuses a value that is none of the choices."""
    if not isinstance(value, str) or value not in choices:
        raise not_a_choice(name, value, choices)


def not_a_choice(name: str, value: object, choices: Collection[str]) -> ValueError:
    """The error that names a wrong value and lists the right ones."""
    return ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")


def error_of(confidence_level: object) -> float:
    """The chance of error that a confidence level leaves, worked out in decimals: 0.95 leaves just 0.05."""
    level = check_fraction("confidence_level", confidence_level, 0.95)
    return float(1 - Fraction(repr(level)))
