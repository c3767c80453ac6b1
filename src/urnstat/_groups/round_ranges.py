"""Ranges of numbers and times whose ends are fixed in advance: round decimals, and multiples of powers of 2.

Two growing samples need them, since ranges of equal pooled count would move from look to look.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from functools import partial
from typing import Any

import numpy as np

from urnstat._arrays import Bools, Floats, Ints
from urnstat._data.outcomes import Levels, Listed
from urnstat._groups.e_values import plateau
from urnstat._groups.evidence import Evidence, Line
from urnstat._groups.groups import Group, GroupCheck, PartitionCheck
from urnstat._groups.ranges import LEVELS_APPEAL, level_words
from urnstat._groups.shares import FEW_CELLS
from urnstat._groups.windows import window_checks
from urnstat._labels.duplicates import firsts
from urnstat._labels.times import Precise
from urnstat._report import words

_POWERS = np.arange(-1000, 1000)
_LOG_WIDTH_WEIGHTS = plateau(_POWERS.astype(float), 4, 11)
_WIDEST = 256
"""No window is wider than this times the usual width of a 32nd of the labels."""
_FURTHEST_WINDOW = 2.0**52
"""Windows beyond this are one with it, so that their numbers are exact as floats."""
_BELOW_EXPONENTS = 2048
"""Added to a float's exponent, this leaves it positive."""
_MOST_LOG_WINDOWS = 256
"""A narrower range holds numbers of about one size, and plain windows fit it."""
_DECADES = np.arange(-280, 280)
_LOG_DECADE_WEIGHTS = plateau(_DECADES.astype(float), 0.5, 2.5)
_DIGITS = np.arange(1, 14)
"""The significant digits of a cut."""
_SIGN_WEIGHTS = np.array([0.2, 0.1, 0.7])
"""Of the cuts below 0, at it and above it."""
_SMALL = np.append(2 ** -np.arange(20, 5, -0.5), np.arange(1, 16) / 32)
_ORIGIN = date(2025, 1, 1)
"""Times near this need few digits."""
_FRACTIONS = np.concatenate([_SMALL, [0.5], 1 - _SMALL])


def round_range_checks(evidence: Evidence, weight: float) -> Iterator[GroupCheck | PartitionCheck]:
    """A third of the weight each is for the tails, for windows, and for windows on a log scale."""
    if not evidence.growing or not isinstance(evidence.outcomes, Listed) or evidence.labelled < 3:
        return
    if numbers := NumberLine.of(evidence.outcomes, evidence.line):
        yield numbers.tails(weight / 3)
        if evidence.labelled > FEW_CELLS:
            yield from numbers.windows(weight / 3)
            if numbers.spans_many_octaves():
                yield from numbers.on_log_scale().windows(weight / 3, most=_MOST_LOG_WINDOWS)


@dataclass(frozen=True)
class NumberLine:
    """Labels in the order of the numbers that they stand for. A cut parts those before it from the rest."""

    outcomes: Listed
    values: Floats
    positions: Ints
    pooled_before: Floats
    first_before: Floats

    @classmethod
    def of(cls, outcomes: Listed, line: Line) -> "NumberLine | None":
        """None unless the labels are all numbers, or all times."""
        positions = np.arange(len(outcomes.labels))
        if outcomes.ordered:
            values = outcomes.values(positions)
            # Python's integers can be too large for a float, so they are clipped first.
            values = values if values.dtype == object else values.astype(float)
            values = np.clip(values, -1e290, 1e290).astype(float)
        elif all(isinstance(label, date | time | timedelta | Precise) for label in outcomes.labels):
            values = np.fromiter(map(_seconds, outcomes.labels), float)
            positions = np.argsort(values, kind="stable")
            values = values[positions]
        else:
            return None
        before = (np.append(0.0, np.cumsum(side[positions])) for side in (line.masses, line.counts))
        return cls(outcomes, values, positions, *before)

    def spans_many_octaves(self) -> bool:
        """Whether the sizes of the middle half of the labels differ more than fourfold."""
        step = len(self.values) // 64 + 1
        low, high = np.quantile(np.abs(self.values[::step]), [0.25, 0.75])
        return bool(high > 4 * low)

    def on_log_scale(self) -> "NumberLine":
        """Each size's binary exponent, with a straight line between powers of 2, and the number's sign."""
        fractions, exponents = np.frexp(np.abs(self.values))
        return replace(self, values=np.sign(self.values) * (exponents + 2 * fractions + _BELOW_EXPONENTS))

    def windows(self, weight: float, most: int = 2**16) -> Iterator[GroupCheck | PartitionCheck]:
        """The line, cut at the multiples of each power of 2 that makes no more than about `most` windows."""
        values, starts = self.values, np.arange(len(self.values))
        for power in self._powers(most):
            with np.errstate(over="ignore"):
                numbers = np.floor(np.ldexp(values[starts], -power))
            # Each window is two of the last, so only the first label of each need be placed again.
            is_first = firsts(numbers)
            starts, numbers = starts[is_first], numbers[is_first].clip(-_FURTHEST_WINDOW, _FURTHEST_WINDOW)
            is_first = firsts(numbers)
            cuts = np.append(starts[is_first], len(values))
            yield from window_checks(
                weight * math.exp(_LOG_WIDTH_WEIGHTS[power - _POWERS[0]]),
                numbers[is_first],
                self.pooled_before[cuts],
                self.first_before[cuts],
                partial(self._window, cuts),
                len(values),
            )

    def _powers(self, most: int) -> range:
        """Those worth computing: from the labels' spacing where they are densest, to a part of their span."""
        step = len(self.values) // 32 + 1
        marks = self.values[step:-1:step]
        gaps = np.diff(marks[np.abs(marks) < 1e280])
        gaps = gaps[gaps > 1e-280]
        if not len(gaps):
            return range(0)
        usual = float(np.median(gaps))
        narrowest = max(gaps.min() / step / 2, usual * 32 / most)
        widest = min(gaps.sum() / 4, usual * _WIDEST)
        return range(math.frexp(narrowest)[1], math.frexp(widest)[1] + 1)

    def _window(self, cuts: Ints, start: int, stop: int) -> Group:
        low, high = int(cuts[start]), int(cuts[stop])
        first, last = self._label(low), self._label(high - 1)
        return self._group(
            low, high, f"outcome {words.label(first)}" if first == last else words.values(first, last)
        )

    def tails(self, weight: float) -> GroupCheck:
        """The values below a round number, and those from it up. Rounder numbers weigh more."""
        values, pooled, seen = self.values, self.pooled_before, self.first_before
        near = np.minimum(np.searchsorted(pooled[1:], _FRACTIONS * pooled[-1]) + 1, len(values) - 1)
        cuts, weights = _round_numbers(values[np.unique(near)])
        # Cuts with no value between them part the samples alike, and the roundest speaks for them all.
        order = np.argsort(-weights, kind="stable")
        cuts, weights = cuts[order], weights[order]
        places, roundest, which = np.unique(
            np.searchsorted(values, cuts), return_index=True, return_inverse=True
        )

        def group(member: int) -> Group:
            above, index = divmod(member, len(places))
            place, cut = int(places[index]), float(cuts[roundest[index]])
            end: Any = int(cut) if cut.is_integer() and abs(cut) < 1e15 else cut
            if not self.outcomes.ordered:
                end = self._label(min(place, len(values) - 1))
            if above:
                return self._group(place, len(values), words.values(end, math.inf))
            return self._group(0, place, f"values below {words.label(end)}")

        masses, counts = (np.append(side[places], side[-1] - side[places]) for side in (pooled, seen))
        return GroupCheck(weight, masses, counts, np.tile(np.bincount(which, weights) / 2, 2), group)

    def _label(self, index: int) -> Any:
        if self.outcomes.ordered:
            return self.outcomes.values(np.array([index])).item()
        return self.outcomes.label(int(self.positions[index]))

    def _group(self, low: int, high: int, text: str) -> Group:
        def holds(positions: Ints) -> Bools:
            return np.isin(positions, self.positions[low:high])

        if isinstance(self.outcomes, Levels) and low < high:
            return Group(level_words(self.outcomes, low, high - 1), holds, LEVELS_APPEAL, (low, high - 1))
        return Group(text, holds, 1.0, (low, high - 1) if self.outcomes.ordered else None)


def _seconds(label: Any) -> float:
    """A duration's length, or how long after midnight or the start of 2025 a time comes."""
    if isinstance(label, Precise):
        return _seconds(label.value)
    if isinstance(label, time):
        label = datetime.combine(_ORIGIN, label)
    if isinstance(label, datetime):
        label = label.replace(tzinfo=None) - datetime.combine(_ORIGIN, time())
    elif isinstance(label, date):
        label = label - _ORIGIN
    return float(label.total_seconds())


def _round_numbers(values: Floats) -> tuple[Floats, Floats]:
    """0, and the values rounded to each number of digits, with weights that total 1 over all decimals."""
    values = values[(np.abs(values) > 1e-270) & (np.abs(values) < 1e270)]
    decades = np.floor(np.log10(np.abs(values)))[:, None]
    exponents = decades - _DIGITS + 1
    whole = np.rint(values[:, None] / 10**exponents)
    # A decimal counts once, in its shortest form.
    shortest = (whole % 10 != 0) & (np.abs(whole) >= 10.0 ** (_DIGITS - 1)) & (np.abs(whole) < 10.0**_DIGITS)
    cuts = np.where(exponents < 0, whole / 10**-exponents, whole * 10**exponents)
    weights = np.exp(_LOG_DECADE_WEIGHTS[decades.astype(np.int64) - _DECADES[0]])
    weights = weights * _SIGN_WEIGHTS[np.where(whole > 0, 2, 0)] / (_DIGITS * (_DIGITS + 1))
    cuts, firsts = np.unique(cuts[shortest], return_index=True)
    weights = (weights / (9 * 10.0 ** (_DIGITS - 1)))[shortest][firsts]
    return np.append(cuts, 0.0), np.append(weights, _SIGN_WEIGHTS[1])
