"""Ranges of a measurement: their words, and bounds on how many times as common they have become."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from urnstat._arrays import Floats, Ints
from urnstat._intervals.inequalities import least_probability, most_probability
from urnstat._report import words
from urnstat._results.ratios import quotient

_EVEN_CUTS = 20
_MOST_RANGES = 2


class RangeName(str):
    """Words for a range, where an outcome's label would stand."""

    __slots__ = ()


@dataclass(frozen=True)
class Ranges:
    """Cells in ascending order, with the ends of each and its two counts. `sizes` include missing values."""

    lows: Floats
    highs: Floats
    first: Ints
    second: Ints
    sizes: tuple[int, int]
    label: Callable[[float], Any] | None
    """What a number stands for, if it was read from a time or from text."""
    anytime: bool

    def describe(self, start: int, last: int) -> str:
        """The cells from `start` to `last`."""
        at_top = last + 1 >= len(self.lows)
        if self.label is None:
            above = words.roundest(self.highs[start - 1], self.lows[start]) if start else None
            return words.stretch(
                above, None if at_top else words.roundest(self.highs[last], self.lows[last + 1])
            )
        low, high = (self.label(float(end)) for end in (self.lows[start], self.highs[-1 if at_top else last]))
        if low == high:
            return f"outcome {words.label(low)}"
        if at_top:
            return f"values from {words.label(low)} upward"
        return words.values(low if start else -np.inf, high)

    def beyond(self, most: float, error: float) -> dict[RangeName, tuple[float, float]]:
        """The ranges, which do not overlap, whose ratios are proven furthest beyond `most` or 1 / `most`.

        The bounds hold for all intervals together, so the data may pick the ranges.
        """
        starts, stops = self._candidates()
        first, second = (
            total[stops] - total[starts]
            for total in (np.append(0, np.cumsum(counts)) for counts in (self.first, self.second))
        )
        ratios = quotient(second * self.sizes[0] / self.sizes[1], first.astype(float))
        seem = (ratios > most) | (ratios * most < 1)
        starts, stops = starts[seem], stops[seem]
        (least, greatest), (other_least, other_greatest) = (
            self._probabilities(counts[seem], size, error / 4)
            for counts, size in zip((first, second), self.sizes, strict=True)
        )
        lows, highs = quotient(other_least, greatest), quotient(other_greatest, least)
        proven = np.maximum(lows, 1 / highs)
        found: dict[RangeName, tuple[float, float]] = {}
        while len(found) < _MOST_RANGES and proven.max(initial=0) > most:
            best = int(proven.argmax())
            found[RangeName(self.describe(starts[best], stops[best] - 1))] = (
                float(lows[best]),
                float(highs[best]),
            )
            proven[(starts < stops[best]) & (stops > starts[best])] = 0
        return found

    def _candidates(self) -> tuple[Ints, Ints]:
        """Every stretch between two cuts. The cuts are even in rows, and crowd by halves toward the ends."""
        total = np.cumsum(self.first + self.second)
        tails = 0.5 ** np.arange(1, np.log2(total[-1] + 1))
        shares = np.concatenate([np.linspace(0, 1, _EVEN_CUTS + 1), tails, 1 - tails])
        cuts = np.unique(np.append(np.searchsorted(total, shares * total[-1], side="right"), 0))
        starts, stops = np.triu_indices(len(cuts), 1)
        return cuts[starts], cuts[stops]

    def _probabilities(self, counts: Ints, size: int, error: float) -> tuple[Floats, Floats]:
        """An interval lies between two order statistics and holds two others. Each pair gets a share."""
        each = error / ((size + 1) * (size + 2) / 2)
        if self.anytime:
            each /= size * (size + 1)
        return least_probability(np.maximum(counts - 1, 0), size, each), most_probability(counts, size, each)
