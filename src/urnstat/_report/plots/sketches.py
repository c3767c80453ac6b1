"""Pictures as plain numbers and text, which a page lays out. They need no Matplotlib."""

import base64
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from importlib.util import find_spec
from typing import Any, ClassVar, NamedTuple

import numpy as np

from urnstat._arrays import Floats
from urnstat._labels.integers import Array
from urnstat._report import words
from urnstat._report.plots.bins import Bins
from urnstat._report.plots.canvas import NeedsAxes, Sketchpad, as_svg, tick
from urnstat._report.plots.findings import Mark
from urnstat._report.plots.line import CountLine

_MOST_ROWS = 12
_PHONE, _PAPER = 40, 85
"""The characters that fit along an axis."""


class Pair(NamedTuple):
    """One outcome's two amounts: as lengths from 0 to 100, and in words."""

    name: str
    expected: float
    seen: float
    captions: tuple[str, str]


@dataclass(frozen=True)
class Pairs:
    """A row for each outcome."""

    kind: ClassVar[str] = "pairs"
    legend: tuple[str, str]
    rows: list[Pair]
    note: str


@dataclass(frozen=True)
class Histogram:
    """Places run from 0 to 100, rightward and downward."""

    kind: ClassVar[str] = "histogram"
    legend: tuple[str, str]
    expected: str
    seen: str
    """Each is an SVG path."""
    ticks: list[tuple[float, str, bool]]
    """The place, the text, and whether a phone has room for it."""
    levels: list[tuple[float, str]]
    spans: list[tuple[int, float, float]]
    """A finding's number, and where its outcomes start and stop."""
    note: str


@dataclass(frozen=True)
class Grid:
    """A table whose cells each have a text, and "more", "fewer" or "" for how they differ from chance."""

    kind: ClassVar[str] = "grid"
    columns: list[str]
    rows: list[tuple[str, list[tuple[str, str]]]]
    note: str


@dataclass
class Sketch(Sketchpad):
    """Passed in place of Matplotlib's axes, it receives the picture, and its title as a caption."""

    marks: Sequence[Mark]
    label: Callable[[float], Any] | None = None
    """What a number on the axis stands for, if it was read from a time or from text."""
    chart: Pairs | Histogram | Grid | None = None
    caption: str = ""
    image: str = ""
    """In place of a chart, Matplotlib's picture as SVG in base 64."""

    def relabelled(self, bins: Bins) -> Bins:
        """The bars at the sides keep their names."""
        if self.label is None:
            return bins
        numbers = {at: text.replace(",", "") for at, text in bins.ticks.items() if text[-1].isdigit()}
        labels = {at: self.label(float(number)) for at, number in numbers.items()}
        days = {at: label.date() for at, label in labels.items() if isinstance(label, datetime)}
        if len(set(days.values())) == len(labels):
            labels = days
        return replace(bins, ticks=bins.ticks | {at: tick(label) for at, label in labels.items()})

    def draw(self, plot: Callable[[Any], object]) -> "Sketch":
        """A picture that has no chart is left to Matplotlib, or left out if that is not installed."""
        try:
            plot(self)
        except NeedsAxes:
            if find_spec("matplotlib"):
                self.image = base64.b64encode(as_svg(plot)).decode()
        return self


def pairs(
    line: CountLine,
    legend: tuple[str, str],
    marked: Sequence[int],
    label: Callable[[float], Any] | None,
    *,
    shares: bool,
) -> Pairs:
    """Of many outcomes, those at the positions `marked` and those that moved most."""
    size = line.outcomes.size + bool(line.impossible)
    seen, expected = line.between(np.arange(size + 1))
    total, places = seen.sum(), line.original(np.arange(line.outcomes.size))
    gaps = np.abs(seen - expected)
    gaps[np.flatnonzero(np.isin(places, marked))] = np.inf
    gaps[line.outcomes.size :] = np.inf
    shown = np.sort(np.argsort(-gaps, kind="stable")[:_MOST_ROWS])
    longest, rows = max(seen[shown].max(), expected[shown].max()), []
    for at in shown.tolist():
        name = "impossible"
        if at < line.outcomes.size:
            low, high = (None, None) if at == line.size else line.outcomes.span(*[int(places[at])] * 2)
            if label and low is not None:
                low = high = label(float(low))
            name = tick(low, 60) if low == high else words.values(low, high)
        captions = words.amount(expected[at]), words.amount(seen[at])
        if shares:
            captions = words.percentage(expected[at] / total), words.percentage(seen[at] / total)
        rows.append(Pair(name, 100 * expected[at] / longest, 100 * seen[at] / longest, captions))
    note = (
        f"The {len(shown)} of {size:,} outcomes that moved most, or have a finding."
        if len(shown) < size
        else ""
    )
    return Pairs(legend, rows, note)


def histogram(
    bins: Bins,
    heights: tuple[Floats, Floats],
    legend: tuple[str, str],
    marked: Sequence[Array],
    note: str,
    *,
    logarithmic: bool,
) -> Histogram:
    """`heights` are those expected and those seen. `marked` says which bars hold each finding."""
    x = 100 * (bins.x - bins.x[0]) / (bins.x[-1] - bins.x[0])
    top = float(np.max(heights)) or 1.0
    if logarithmic:
        least = heights[1][heights[1] > 0].min(initial=top) / 3
        powers = 10.0 ** np.arange(np.floor(np.log10(top)), np.log10(least), -1)
        levels = powers[:: len(powers) // 5 + 1]
    else:
        least, power = 0.0, 10 ** np.floor(np.log10(top / 2))
        levels = np.arange(0, top, power * max(step for step in (1, 2, 5, 0.5) if step * power <= top / 2))

    def depths(amounts: Floats) -> Floats:
        if logarithmic:
            return 100 * np.log(top / amounts.clip(min=least)) / np.log(top / least)
        return 100 * (1 - amounts / top)

    expected, seen = (
        "M0 100" + "".join(f"V{y:.1f}H{end:.1f}" for y, end in zip(depths(own), x[1:], strict=True)) + "V100"
        for own in heights
    )
    places = np.interp(list(bins.ticks), bins.x, x).tolist()
    ticks = sorted(zip(places, (text.split("\n")[0] for text in bins.ticks.values()), strict=True))
    ticks = _with_room(ticks, _PAPER)
    on_phone = _with_room(ticks, _PHONE)
    runs = [(number, np.flatnonzero(inside)) for number, inside in enumerate(marked, 1) if inside.any()]
    return Histogram(
        legend,
        expected,
        seen,
        [(place, text, (place, text) in on_phone) for place, text in ticks],
        list(zip(depths(levels).tolist(), map(words.amount, levels), strict=True)),
        [(number, x[bars[0]], x[bars[-1] + 1]) for number, bars in runs],
        note + (" The heights are on a log scale." if logarithmic else ""),
    )


def _with_room(ticks: list[tuple[float, str]], characters: int) -> list[tuple[float, str]]:
    """Those that do not collide. They are taken from the right, where the missing values stand."""
    kept: list[tuple[float, str]] = []
    for place, text in reversed(ticks):
        if not kept or (kept[-1][0] - place) * characters / 100 >= (len(kept[-1][1]) + len(text)) / 2 + 1:
            kept.append((place, text))
    return kept[::-1]
