"""Numbers, labels and groups of outcomes in words."""

import math
from collections.abc import Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from typing import Any

_LONGEST_LABEL = 60


def printable(text: str) -> str:
    r"""`text` with escape codes, line breaks and other unprintable characters spelled out.

    >>> print(printable("caf\u00e9\x1b[2J\n"))
    café\x1b[2J\n
    """
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def label(outcome: object) -> str:
    """An outcome as users would write it: safe to print, and cut short if it is very long.

    >>> label(1294967296), label(2024), label("7"), label(None)
    ('1,294,967,296', '2024', "'7'", 'missing')
    """
    if outcome is None:
        return "missing"
    if isinstance(outcome, int) and abs(outcome) >= 10**6:
        return f"{outcome:,}" if abs(outcome) < 10**45 else f"{Decimal(outcome):.12e}"
    text = printable(repr(outcome) if isinstance(outcome, str) else str(outcome))
    return text if len(text) <= _LONGEST_LABEL else f"{text[: _LONGEST_LABEL - 13]}...{text[-10:]}"


def amount(value: float) -> str:
    """A count or an expected count, with no more digits than matter.

    >>> amount(431655.77), amount(16.6667), amount(0.00004)
    ('431,656', '16.7', '4e-05')
    """
    return f"{round(value):,}" if 100 <= abs(value) < 1e15 else f"{value:.3g}"


def percentages(first: float, second: float) -> tuple[str, str]:
    """Two fractions, with digits enough to show their difference.

    >>> percentages(0.32, 0.3971), percentages(0.500213, 0.49981)
    (('32%', '39.7%'), ('50.021%', '49.981%'))
    """
    gap = abs(first - second) / max(first, second) if first != second else 1
    digits = max(3, 1 - math.floor(math.log10(gap)))
    return percentage(first, digits), percentage(second, digits)


def percentage(fraction: float, digits: int = 3) -> str:
    """A fraction, with no exponent.

    >>> percentage(0.3971), percentage(2e-7)
    ('39.7%', '0.00002%')
    """
    return f"{Decimal(f'{100 * fraction:.{digits}g}'):f}%"


def move(first: float, second: float) -> tuple[str, str]:
    """Two numbers, with a few digits, and enough to show their difference.

    >>> move(10.0312, 12.4871), move(1013.2512, 1013.4189), move(20_000, 31_250.7)
    (('10', '12.5'), ('1013.25', '1013.42'), ('20000', '31251'))
    """
    size, gap = max(abs(first), abs(second)), abs(first - second)
    if not 0 < size < 1e20:
        return f"{first:.3g}", f"{second:.3g}"
    places = max(2 - math.floor(math.log10(size)), 1 - math.floor(math.log10(gap or size)), 0)
    rounded = [round(number, places) for number in (first, second)]
    before, after = (label(int(number) if number == int(number) else number) for number in rounded)
    return before, after


def counted(number: int, noun: str) -> str:
    """A number with its noun, in the plural unless the number is 1."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def pvalue(log_pvalue: float) -> str:
    """A p-value from its natural log, to two digits, however small it is.

    >>> pvalue(math.log(0.0843)), pvalue(-2000.0), pvalue(-math.inf)
    ('0.084', '2.6e-869', '0')
    """
    if log_pvalue > -700 or log_pvalue == -math.inf:
        return f"{math.exp(log_pvalue):.2g}"
    exponent, fraction = divmod(log_pvalue / math.log(10), 1)
    digits, carry = f"{10**fraction:.1e}".split("e")
    return f"{digits}e{int(exponent) + int(carry)}"


def rounded_up(value: float, digits: int = 2) -> str:
    """An upper bound to a few digits.

    >>> rounded_up(1e-6), rounded_up(0.03301), rounded_up(0.0)
    ('1e-06', '0.034', '0')
    """
    return f"{float(Context(digits, ROUND_CEILING).create_decimal(f'{value:.12g}')):.{digits}g}"


def interval(low: float, high: float, *, positive: bool = False) -> str:
    """Two bounds, rounded outward, with digits enough to tell them apart. `positive` rules out 0 itself.

    >>> interval(0.08291, 0.08324), interval(0, 0.1234), interval(0, 0.1234, positive=True)
    ('0.08291 to 0.08324', '0 to 0.13', 'more than 0, up to 0.13')
    """
    digits = min(1 - math.floor(math.log10(max(high - low, 1e-11))), 12)
    ends = math.floor(round(low * 10**digits, 6)), math.ceil(round(high * 10**digits, 6))
    least, most = (f"{end / 10**digits:.12g}" for end in ends)
    return f"more than 0, up to {most}" if positive and not ends[0] else f"{least} to {most}"


def confidence(error: float) -> str:
    """The confidence level that leaves this chance of error.

    >>> confidence(0.001), confidence(1e-20)
    ('99.9%', '1 - 1e-20')
    """
    return f"{100 * (1 - error):.12g}%" if error >= 1e-9 else f"1 - {error:g}"


def ratio(low: float, high: float) -> str:
    """Bounds on a ratio of probabilities, rounded outward, with digits enough to tell them from 1.

    >>> ratio(1.5678, 2.512), ratio(12.34, math.inf), ratio(0, 0.0123), ratio(1.00123, 1.00456)
    ... # doctest: +NORMALIZE_WHITESPACE
    ('1.56 to 2.52 times as common', 'at least 12.3 times as common', 'at most 0.0123 times as common',
     '1.0012 to 1.0046 times as common')
    """
    digits = max(3, 2 - math.floor(math.log10(max(min(abs(low - 1), abs(high - 1), 1), 1e-9))))
    least, most = (
        f"{float(Context(digits, rounding).create_decimal(repr(end))):.12g}"
        for end, rounding in ((low, ROUND_FLOOR), (high, ROUND_CEILING))
    )
    if high == math.inf:
        return f"at least {least} times as common"
    if low == 0:
        return f"at most {most} times as common"
    return f"{least} to {most} times as common"


def listing(items: Sequence[str]) -> str:
    """Items joined as in a sentence."""
    return items[0] if len(items) == 1 else f"{', '.join(items[:-1])} and {items[-1]}"


def values(low: object, high: object) -> str:
    """The numbers from `low` to `high`, either of which may be infinite.

    >>> values(3, 7), values(3, math.inf)
    ('values from 3 to 7', 'values of 3 or more')
    """
    if high == math.inf:
        return f"values of {label(low)} or more"
    return f"values up to {label(high)}" if low == -math.inf else f"values from {label(low)} to {label(high)}"


def roundest(low: Any, high: Any) -> int | float:
    """The number with the fewest digits that is at least `low` and below `high`.

    >>> roundest(119.97, 120.02), roundest(0.1234, 0.1301), roundest(7, 8)
    (120, 0.13, 7)
    """
    low, high = (end.item() if hasattr(end, "item") else end for end in (low, high))
    if low == -math.inf:
        return low
    candidates = (Context(digits, ROUND_CEILING).create_decimal(str(low)) for digits in range(1, 40))
    found: Any = 0 if low <= 0 < high else next((c for c in candidates if c < high and float(c) != high), low)
    return int(found) if abs(found) < 1e20 and found == int(found) else float(found)


def stretch(above: object, up_to: object) -> str:
    """The numbers above one and up to another. None leaves that end open.

    >>> stretch(120, None), stretch(0.5, 2)
    ('values above 120', 'values above 0.5 and up to 2')
    """
    ends = [f"{side} {label(end)}" for side, end in (("above", above), ("up to", up_to)) if end is not None]
    return f"values {' and '.join(ends)}" if ends else "values that are not missing"


def by_digit(shift: int, modulus: int, digit: int) -> str:
    """The integers for which ``(value >> shift) % modulus`` is `digit`. A shift goes with a bit or a byte.

    >>> by_digit(0, 2, 1), by_digit(0, 5, 0), by_digit(8, 256, 3)
    ('odd values', 'multiples of 5', 'values with bits 8 to 15 equal to 3')
    """
    if modulus == 2:
        bit = f"values with bit {shift} {'set' if digit else 'clear'}"
        return bit if shift else f"{'odd' if digit else 'even'} values"
    if shift:
        return f"values with bits {shift} to {shift + 7} equal to {digit}"
    return f"values equal to {digit} mod {modulus}" if digit else f"multiples of {modulus}"


def by_probability(number: int, least: float, most: float, *, rarest: bool, commonest: bool) -> str:
    """The `number` outcomes whose probabilities run from `least` to `most`."""
    if rarest:
        return f"the {counted(number, 'least likely outcome')} (probability up to {most:.3g} each)"
    if commonest:
        return f"the {counted(number, 'likeliest outcome')} (probability {least:.3g} or more each)"
    return f"the {counted(number, 'outcome')} with probability from {least:.3g} to {most:.3g}"


def by_pooled_count(number: int, least: float, most: float, *, rarest: bool, commonest: bool) -> str:
    """The `number` outcomes that two samples hold from `least` to `most` times between them."""
    if rarest:
        return f"the {counted(number, 'rarest value')}"
    if commonest:
        return f"the {counted(number, 'commonest value')}"
    times = f"{most:,.0f}" if least == most else f"{least:,.0f} to {most:,.0f}"
    return f"the {counted(number, 'value')} seen {times} times in all"
