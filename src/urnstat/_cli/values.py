"""Sizes, supports and references as they are typed on a command line. Nothing typed is ever evaluated."""

import difflib
import math
import os
import re
import sys
from collections import Counter
from fractions import Fraction
from typing import Any

_MOST_DIGITS = 4_000


def number(text: str) -> Fraction:
    """A number as a file's weights are written, with a decimal point; or a power or a factorial.

    Windows' cmd drops a ``^``, so help and errors write powers with ``**``.

    >>> [str(number(text)) for text in ("1_000", "1,000", "1e6", "2^10", "2**10-1", "5!", "5%", "1/3")]
    ['1000', '1000', '1000000', '1024', '1023', '120', '1/20', '1/3']
    """
    from urnstat._sources.files.numbers import parse

    plain = text.strip().replace("_", "").replace("**", "^")
    if power := re.fullmatch(r"([1-9]\d{0,99})\^(-?\d{1,9})([-+]\d+)?", plain):
        _check_digits(abs(int(power[2])) * math.log10(int(power[1])), text)
        return Fraction(power[1]) ** int(power[2]) + int(power[3] or 0)
    if re.fullmatch(r"\d{1,9}!", plain):
        _check_digits(math.lgamma(int(plain[:-1]) + 1) / math.log(10), text)
        return Fraction(math.factorial(int(plain[:-1])))
    if exponent := re.fullmatch(r".*\d[eE][-+]?(\d{1,9})", plain):
        _check_digits(int(exponent[1]), text)
    if (value := parse(plain)) is None:
        raise ValueError(f"{text.strip()!r} is not a number such as 1000, 0.05, 1e-9, 5%, 1/3, 2**32 or 52!.")
    return value


def whole_number(text: str) -> int:
    """A `number` that must be whole."""
    if (value := number(text)).denominator != 1:
        raise ValueError(f"{text!r} is not a whole number such as 1000, 1e6, 2**32 or 52!.")
    return int(value)


def real_number(text: str) -> int | float:
    """A `number` as NumPy takes it."""
    if abs(value := number(text)) > sys.float_info.max:
        raise ValueError(f"{text!r} is too large.")
    return int(value) if value.denominator == 1 and abs(value) < 2**63 else float(value)


def ends(text: str) -> tuple[int | None, int | None]:
    """The two ends of LOW..HIGH, either of which may be left out."""
    if ".." not in text:
        raise ValueError(f"{text!r} is not a range such as 0..10, ..10 or 1..")
    low, high = (whole_number(end) if end.strip() else None for end in text.split("..", 1))
    return low, high


def support(text: str) -> int | range | set[Any]:
    """A range with both ends included, a number of outcomes, or a list of them.

    >>> support("1..6"), support("2^8"), support("A,B") == {"A", "B"}
    (range(1, 7), 256, True)
    """
    if re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+", text):
        raise ValueError(
            f"{text!r} could be one number or a list. Write {text.replace(',', '')} for the number, "
            "or put a space after each comma for the list."
        )
    if ".." in text and not re.search(r"[^\W\deE_]", text):
        low, high = ends(text)
        if low is None or high is None or low > high:
            raise ValueError(f"{text!r} needs both ends, the lower first, as in 1..6.")
        return range(low, high + 1)
    if "," in text:
        return set(_labels(text.split(",")))
    try:
        return whole_number(text)
    except ValueError as error:
        raise ValueError(f"{error} A range is written 1..6, and a list A,B,C.") from None


def reference(
    text: str, *, column: str | None, weight_column: str | None, normalize: bool, **options: Any
) -> Any:
    """A file of outcomes and weights, a SciPy distribution such as poisson(3), or a list such as A=1,B=1."""
    if text != "-" and not os.path.exists(text):
        if call := re.fullmatch(r"\s*(?:scipy\.)?(?:stats\.)?([a-z_][a-z_0-9]*)\((.*)\)\s*", text):
            return _scipy_distribution(call[1], call[2])
        if "=" in text:
            return _listed_weights(text, normalize)
        raise ValueError(
            f"--against {text!r} is not a file. A reference is a file of outcomes and weights, a list such "
            "as A=1,B=1, or a SciPy distribution such as 'poisson(3)'."
        )
    from urnstat._sources.files import DataFile

    return DataFile(text, **options).reference(column, weight_column, normalize=normalize)


def _listed_weights(text: str, normalize: bool) -> Any:
    from urnstat._data import Distribution
    from urnstat._sources.files.references import check_percentages, parse_weights

    items = text.strip().removesuffix(",").split(",")
    if bad := [item for item in items if "=" not in item]:
        raise ValueError(f"{bad[0]!r} in --against has no weight. Write OUTCOME=WEIGHT, with decimal points.")
    names, cells = zip(*(item.rsplit("=", 1) for item in items), strict=True)
    weights = parse_weights(cells, lambda cell: f"{items[cells.index(cell)]!r} in --against", ".", ",")
    check_percentages(cells, sum(weights))
    return Distribution._from_rows(_labels(list(names)), weights, normalize=normalize)


def _labels(texts: list[str]) -> list[Any]:
    """Numbers or booleans if each plainly spells one, so that 6 matches 06 in a file. Otherwise text."""
    from urnstat._labels.spelling import TRUTHS, read_number

    labels: list[Any] = [text.strip() or None for text in texts]
    if repeated := [label for label, times in Counter(labels).items() if times > 1]:
        raise ValueError(f"{repeated[0]!r} is listed twice. List each outcome once.")
    truths = [TRUTHS.get(str(label).lower()) for label in labels]
    if set(truths) == {False, True} and len(truths) == 2:
        return truths
    if all(
        label is None or re.fullmatch(r"0|-?[1-9]\d*|-?(0|[1-9]\d*)\.\d*[1-9]", label) for label in labels
    ):
        return list(map(read_number, labels))
    return labels


def _scipy_distribution(name: str, arguments: str) -> Any:
    import scipy.stats

    kinds = scipy.stats.rv_discrete | scipy.stats.rv_continuous
    families = {key: value for key, value in vars(scipy.stats).items() if isinstance(value, kinds)}
    if name not in families:
        near = ", ".join(difflib.get_close_matches(name, families) or ["binom", "geom", "norm", "poisson"])
        raise ValueError(f"{name!r} is not one of SciPy's distributions, such as {near}.")
    continuous = isinstance(families[name], scipy.stats.rv_continuous)
    parameters = ", ".join(filter(None, [families[name].shapes, "loc, scale" if continuous else ""]))
    usage = f"Write {name}({parameters}) with numbers such as 3, 0.25 or 1/3."
    positional, named = [], {}
    for argument in arguments.split(",") if arguments.strip() else ():
        key, _, written = argument.rpartition("=")
        try:
            value = real_number(written)
        except ValueError:
            raise ValueError(f"{argument.strip()!r} is not a number. {usage}") from None
        if key:
            named[key.strip()] = value
        else:
            positional.append(value)
    try:
        return families[name](*positional, **named)
    except TypeError:
        raise ValueError(f"{name}({arguments}) has the wrong arguments. {usage}") from None


def _check_digits(digits: float, text: str) -> None:
    if digits > _MOST_DIGITS:
        raise ValueError(f"{text!r} has more than {_MOST_DIGITS:,} digits, which is the limit.")
