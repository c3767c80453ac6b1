"""Cutting a line of cells into as many bars as a picture can show, with ticks in the user's values.

A few outcomes get a named bar each. Outcomes whose order means nothing are ranked by probability. Numbers get
bins with round ends, which widen if the tails are long. Edges are exact fractions, so 2^64 values can be cut.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from typing import TypeVar

import numpy as np

from urnstat._arrays import Floats
from urnstat._data.outcomes import Levels
from urnstat._labels.integers import Array, overflow_safe
from urnstat._report import words
from urnstat._report.plots.canvas import shorten, tick
from urnstat._report.plots.line import CountLine

_Item = TypeVar("_Item")

MOST_NAMED = 60
"""Up to this many labels each get a tick."""
MOST_BARS = 130
"""Up to this many outcomes each get a bar: enough for the orders of five items."""
_MOST_NAMED_NUMBERS = 16
_MOST_RANKED = 10**7
_LONG_TAILED = 12
"""Bins widen if 99% of the mass spreads this many times as far as its middle does."""
_UNSEEN = 0.05
"""A tail that expects fewer samples than this, and has none, is left out."""
_DECADES = [(10, 13, 16, 20, 25, 32, 40, 50, 63, 80), (10, 16, 25, 40, 63), (10, 30), (10,)]
"""Ways to split a power of ten into nearly equal ratios, from the finest."""
_TICK_ROOM = 70
"""The characters that the ticks of an axis may take together."""


@dataclass(frozen=True)
class Bins:
    """Bar i holds the cells from `cuts[i]` up to `cuts[i + 1]`, and stands from `x[i]` to `x[i + 1]`."""

    cuts: Array
    x: Floats
    ticks: dict[float, str]
    widths: Floats
    """What to divide each bar's count by, to make bars of unequal width comparable."""
    per: str = ""
    """What the heights are then counted in."""
    note: str = ""
    """What a reader must know of the axis."""
    logarithmic: bool = False
    """Whether the heights span several powers of ten."""
    named: bool = False
    """Whether each outcome has a bar with its name."""


def choose_bins(line: CountLine, *, by_data: bool = False) -> tuple[CountLine, Bins]:
    """The line in the order in which it is best shown, and its bars. `by_data` frames the samples alone."""
    if isinstance(line.outcomes, Levels):
        bins = _by_position(line, named=line.size <= MOST_NAMED)
    elif _is_named(line):
        bins = _by_position(line, named=True)
    elif _is_better_ranked(line):
        line = line.ranked()
        bins = _by_position(line, named=line.size <= MOST_NAMED)
    elif line.outcomes.ordered:
        bins = _by_value(line, by_data)
    else:
        bins = _by_position(line, named=False)
    if line.outcomes.missing:
        bins = _with_side(bins, line.outcomes.size, "missing")
    if line.impossible:
        bins = _with_side(bins, line.outcomes.size + 1, "impossible")
    return line, bins


def _is_named(line: CountLine) -> bool:
    """Few labels, or few numbers that are codes rather than a run or measurements."""
    if line.size > MOST_NAMED:
        return False
    if line.size <= _MOST_NAMED_NUMBERS or not line.outcomes.ordered:
        return True
    low, high = line.values(np.array([0, line.size - 1]))
    return line.counts.sum() > 5 * line.size and not (line.outcomes.integers and high - low < 3 * line.size)


def _is_better_ranked(line: CountLine) -> bool:
    """Whether the outcomes' own order says nothing, as for words or token numbers, but not dates."""
    if line.weights is None or line.size > _MOST_RANKED or line.weights.min() == line.weights.max():
        return False
    if line.outcomes.ordered:
        jumps = np.abs(np.diff(np.log(line.weights.clip(min=1e-300))))
        return line.outcomes.integers and line.size > MOST_BARS and jumps.mean() > 1
    label = line.outcomes.label(0)
    return isinstance(label, tuple) or (isinstance(label, str) and not label[:4].isdigit())


def _by_position(line: CountLine, *, named: bool) -> Bins:
    size, weights, ranked = line.size, line.weights, line.order is not None
    skewed = weights is not None and bool(weights.max() > 20 * weights.mean())
    long_tailed = ranked and skewed and size > MOST_BARS
    if long_tailed:
        cuts = np.unique(np.rint(np.geomspace(1, size + 1, MOST_NAMED)).astype(np.int64)) - 1
    else:
        bars = size if size <= MOST_BARS else MOST_NAMED
        cuts = np.arange(bars + 1) * size // max(bars, 1)
    places = np.arange(0, len(cuts) - 1, 1 if named else len(cuts) // 8 + 1)
    names = [_name(line, int(position)) for position in line.original(cuts[places])]
    if ranked and not named:
        names = [
            f"{shorten(name, 12)}\n#{rank + 1:,}" for name, rank in zip(names, cuts[places], strict=True)
        ]
    note = ""
    if ranked:
        note = "from the commonest to the rarest"
    elif not named and not line.outcomes.ordered:
        note = "in sorted order"
    ticks = dict(zip((places + 0.5).tolist(), names, strict=True))
    x = np.arange(len(cuts), dtype=float)
    per = "per outcome" if size > MOST_BARS else ""
    return Bins(cuts, x, ticks, np.diff(cuts).astype(float), per, note, long_tailed, named)


def _name(line: CountLine, position: int) -> str:
    low, high = line.outcomes.span(position, position)
    return tick(low) if low == high else words.values(low, high).removeprefix("values ")


def _by_value(line: CountLine, by_data: bool) -> Bins:
    """Bins with round ends. What lies far beyond the rest gets one bar at the side."""
    whole, samples = line.outcomes.integers, float(line.counts.sum())
    grain = (line.outcomes.step or 1) if whole else 0  # the least gap between outcomes
    least, low, tenth, quarter, middle, three_quarters, ninth, high, most = _quantiles(line, by_data)
    # Ties can make any of these widths 0, and a wider one then stands in.
    spread = min(ninth - tenth, 4 * (three_quarters - quarter) or ninth - tenth)
    spread = max(spread, Fraction(grain)) or high - low or most - least or Fraction(1)
    if high - low > max(_LONG_TAILED * spread, Fraction(grain * MOST_BARS)):
        origin = _round_up(spread) * round(middle / _round_up(spread)) if abs(middle) > 3 * spread else 0
        edges, ticks = _widening(least, Fraction(origin), most, quarter - tenth or spread, whole)
        per = "per outcome" if whole or line.complete else "per unit"
        bins = replace(_between(line, edges, ticks), per=per, note="in bars that widen", logarithmic=True)
        if not line.complete:
            bins = replace(bins, widths=np.diff(np.array(edges)).astype(float))
    else:
        reach = max(high - low, spread, Fraction(grain * 30))
        low = least if low - least < reach else low - spread
        high = most if most - high < reach else high + spread
        bars = MOST_BARS if high - low < grain * MOST_BARS else int(np.clip(4 * samples ** (1 / 3), 15, 90))
        step = _round_up(max((high - low or spread) / bars, Fraction(grain)))
        bins = _between(line, *_even(low, high, step, centred=step == grain))
        bins = replace(bins, widths=bins.widths / bins.widths.max(), per="" if step == grain else "per bar")
    seen, expected = line.between(overflow_safe([0, bins.cuts[0], bins.cuts[-1], line.size]))
    before, _, after = seen > 0 if by_data else (seen > 0) | (expected > _UNSEEN)
    if before:
        bins = _with_side(bins, 0, "lower")
    if after or (line.outcomes.missing and bins.cuts[-1] < line.size):
        return _with_side(bins, line.size, "higher")
    return bins


def _between(line: CountLine, edges: list[Fraction], ticks: dict[float, str]) -> Bins:
    """A bar in which the support soon ends joins its neighbour: scaled up, its noise would mislead."""
    values = [int(edge) if line.outcomes.integers else float(edge) for edge in edges]
    cuts = line.cuts_at(np.array(values, dtype=object))
    x = np.arange(len(cuts), dtype=float)
    widths = np.diff(cuts if line.complete else x).astype(float)
    for end, inner, outward in ((0, 1, -1), (-1, -2, 1)):
        if len(widths) > 2 and widths[inner] > 2 * widths[end] and cuts[end] in (0, line.size):
            x[end] = x[inner] + outward * widths[end] / widths[inner]
            widths[inner] += widths[end]
            cuts, x, widths = np.delete(cuts, inner), np.delete(x, inner), np.delete(widths, end)
    ticks = {place: text for place, text in ticks.items() if x[0] - 0.5 <= place <= x[-1] + 0.5}
    return Bins(cuts, x, ticks, widths.clip(min=1))


def _quantiles(line: CountLine, by_data: bool) -> list[Fraction]:
    """Of the samples and their reference together: the ends, 0.5%, 10%, 25% and 50% from each, in order."""
    totals = [(below, below(overflow_safe([line.size]))[0]) for below in (line.seen, line.expected)]
    totals = [(below, total) for below, total in totals if total > 0]
    if by_data:
        totals = totals[:1]
    end = min(max(_UNSEEN / 2 / max(total for _, total in totals), 1e-12), 0.001)
    shares = np.array([end, 0.005, 0.1, 0.25, 0.5, 0.75, 0.9, 0.995, 1 - end]) * len(totals)
    found = line.first(
        lambda at: sum(below(at + 1) / total for below, total in totals) >= shares, len(shares)
    )
    # An infinite outcome cannot be framed, so its neighbour stands in for it.
    lowest, highest = line.values(overflow_safe([0, line.size - 1]))
    first = 1 if abs(lowest) == math.inf else 0
    last = line.size - 2 if abs(highest) == math.inf else line.size - 1
    values = line.values(overflow_safe([min(max(at, first), last) for at in found.tolist()]))
    return [Fraction(v if line.outcomes.integers else np.clip(float(v), -1e300, 1e300)) for v in values]


def _power_below(number: Fraction) -> int:
    return (Decimal(number.numerator) / number.denominator).adjusted()


def _round_up(number: Fraction | int) -> Fraction:
    """The least of 1, 2, 5, 10 and so on that is at least this."""
    power = Fraction(10) ** _power_below(Fraction(number))
    return next(power * digit for digit in (1, 2, 5, 10) if power * digit >= number)


def _even(
    low: Fraction, high: Fraction, step: Fraction, *, centred: bool
) -> tuple[list[Fraction], dict[float, str]]:
    """Edges at the multiples of `step`, and ticks, which are `centred` in bars of one outcome each."""
    edges = [step * i for i in range(low // step, high // step + 2)]
    longest = max(len(_number(edge)) for edge in edges)
    most_ticks = min(max(_TICK_ROOM // (longest + 1) + 1, 5), 14)
    apart = _round_up(max((edges[-1] - edges[0]) / most_ticks, step))
    last, shift = (edges[-1] - 1, 0.5) if centred else (edges[-1], 0.0)
    marked = (apart * i for i in range(math.ceil(edges[0] / apart), last // apart + 1))
    return edges, {float((value - edges[0]) / step) + shift: _number(value) for value in marked}


def _widening(
    low: Fraction, origin: Fraction, high: Fraction, detail: Fraction, whole: bool
) -> tuple[list[Fraction], dict[float, str]]:
    """Edges whose distances from `origin` grow in nearly equal ratios, from well below `detail`."""
    first = 0 if whole and detail < 1000 else _power_below(detail) - 1
    last = _power_below(max(high - origin, origin - low, detail)) + 1
    decades = (last - first) * (2 if low < origin else 1)
    digits = next((digits for digits in _DECADES if len(digits) * decades <= 90), _DECADES[-1])
    powers = [Fraction(10) ** power for power in (*range(first, last, decades // 90 + 1), last)]
    offsets = [power * digit / 10 for power in powers for digit in digits]
    every = {origin + sign * (offset // 1 if whole else offset) for offset in offsets for sign in (-1, 0, 1)}
    start, stop = max(edge for edge in every if edge <= low), min(edge for edge in every if edge > high)
    edges = sorted(edge for edge in every if start <= edge <= stop)
    marked = [i for i, edge in enumerate(edges) if edge == origin or abs(edge - origin) in powers]
    marked = marked[:: len(marked) // 10 + 1]
    # A bar of one outcome has its tick in the middle.
    return edges, {i + (0.5 if whole and edges[i] + 1 in every else 0.0): _number(edges[i]) for i in marked}


def _number(value: Fraction) -> str:
    """A tick, in full unless it is long and round.

    >>> _number(Fraction(25, 100)), _number(Fraction(3 * 10**6)), _number(Fraction(5 * 10**18))
    ('0.25', '3,000,000', '5e+18')
    """
    if value.denominator > 1:
        return repr(float(value))
    short = f"{Decimal(int(value)).normalize():e}"
    if abs(value) >= 10**8 and len(short) < 10 and Decimal(short) == value:
        return short
    return words.label(int(value))


def _with_side(bins: Bins, cut: int, name: str) -> Bins:
    """With one more bar, which reaches to `cut` and is wide enough for its name."""
    width, first = max(len(bins.widths) / 8, 1), cut < bins.cuts[0]
    edge = bins.x[0] if first else bins.x[-1]
    outer = edge - width if first else edge + width
    all_named = len(bins.ticks) == len(bins.widths)
    ticks = {x: text for x, text in bins.ticks.items() if all_named or abs(x - edge) > width / 4}

    def grown(old: Iterable[_Item], new: _Item) -> list[_Item]:
        return [new, *old] if first else [*old, new]

    return replace(
        bins,
        cuts=overflow_safe(grown(bins.cuts.tolist(), cut)),
        x=np.array(grown(bins.x, outer)),
        widths=np.array(grown(bins.widths, 1.0)),
        ticks=ticks | {(edge + outer) / 2: name},
    )
