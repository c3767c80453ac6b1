"""Are the PIT values of some draws uniform? Each is known to lie in a range, and gets the benefit of that."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import special

from urnstat._arrays import Bools, Floats, Ints
from urnstat._data.laws.varying import PitRanges
from urnstat._groups.deviance import binomial_deviance
from urnstat._report import words
from urnstat._results import Finding
from urnstat._results.combining import NOTHING_STANDS_OUT, Part, adjusted, log_weights
from urnstat._tails import Bracket
from urnstat._tails.single import log_binomial_tail
from urnstat._tails.splits import log_chi_squared_lower_tail, log_chi_squared_tail

_SHIFT_WEIGHT, _SPREAD_WEIGHT, _RANGES_WEIGHT = 0.35, 0.35, 0.3
_LARGEST_SCORE = 8.3
_REAL_EFFECT = 2.5
"""A shift or a spread is named only if it is so many standard errors, once the other is allowed for."""
_ALIKE = 0.8
"""A range is named by one value, if this share of its draws are near that."""


@dataclass(frozen=True)
class Vocabulary:
    """The words for draws that are too high, too low, too spread out or too close, and for a range."""

    high: str
    low: str
    spread: str
    close: str
    values: str
    law: str
    hypothesis: str


def _ranges() -> tuple[Floats, Ints, Ints, Floats]:
    """The cuts; and for each range its first and last cut, and the log weight of each of its two sides."""
    tails = np.union1d(2.0 ** -np.arange(4, 41), np.arange(1, 9) / 16)
    rows = [(0.0, mass, 0.25 / len(tails)) for mass in tails] + [
        (1 - mass, 1.0, 0.25 / len(tails)) for mass in tails
    ]
    rows += [(0.5 - radius, 0.5 + radius, 0.1 / 20) for radius in 2.0 ** -np.arange(2, 22)]
    for halves in 2 ** np.arange(3, 11):
        rows += [(step / halves, (step + 2) / halves, 0.05 / (halves - 1)) for step in range(halves - 1)]
    starts, stops, weights = np.array(rows).T
    cuts = np.union1d(starts, stops)
    firsts, lasts = np.searchsorted(cuts, np.array([starts, stops]))
    return cuts, firsts, lasts, log_weights(weights / 2, 2)


_CUTS, _FIRSTS, _LASTS, _LOG_WEIGHTS = _ranges()
_MASSES = _CUTS[_LASTS] - _CUTS[_FIRSTS]


class PitChecks:
    """The sum of the normal scores, the sum of their squares, and the counts in ranges and in `piles`."""

    def __init__(self, pits: PitRanges, piles: dict[float, Floats], vocabulary: Vocabulary) -> None:
        self._pits, self._piles, self._words = pits, piles, vocabulary
        self._scores = special.ndtri([pits.low, pits.high])
        self._squares = np.array([np.clip(0, *self._scores) ** 2, np.max(self._scores**2, axis=0)])
        self._cuts_above = np.searchsorted(_CUTS, pits.high), np.searchsorted(_CUTS, pits.low, side="right")

    def parts(self, rows: Ints) -> list[Part]:
        return [self._shift(rows), self._spread(rows), self._range(rows)]

    def _shift(self, rows: Ints) -> Part:
        least, most = self._scores[:, rows].sum(axis=1) / math.sqrt(len(rows))
        log_upper, log_lower = special.log_ndtr([-least, most])
        tail = adjusted(Bracket.at(float(min(log_upper, log_lower)), "the sum of normal scores"), 0.5)
        return Part(_SHIFT_WEIGHT, tail, partial(self._shift_findings, rows, log_upper < log_lower, tail))

    def _spread(self, rows: Ints) -> Part:
        least, most = self._squares[:, rows].sum(axis=1)
        log_upper = log_chi_squared_tail(least, len(rows))
        log_lower = log_chi_squared_lower_tail(most, len(rows))
        tail = adjusted(Bracket.at(min(log_upper, log_lower), "the sum of squared normal scores"), 0.5)
        return Part(_SPREAD_WEIGHT, tail, partial(self._spread_findings, rows, log_upper < log_lower, tail))

    def _range(self, rows: Ints) -> Part:
        surely_below, maybe_below = (
            np.cumsum(np.bincount(cuts[rows], minlength=len(_CUTS) + 1)) for cuts in self._cuts_above
        )
        expected = len(rows) * _MASSES
        # Of all the counts that the ranges allow, this is the nearest to what was expected.
        counts = expected.clip(
            surely_below[_LASTS] - maybe_below[_FIRSTS], maybe_below[_LASTS] - surely_below[_FIRSTS]
        )
        best = int(np.argmax(binomial_deviance(counts, expected, len(rows)) + _LOG_WEIGHTS))
        count, due, log_tail = counts[best], expected[best], 0.0
        if count != due:
            log_tail = float(log_binomial_tail(count, len(rows), _MASSES[best], upper=count > due))
        tail = adjusted(Bracket.at(log_tail, "a range of PIT values"), math.exp(_LOG_WEIGHTS[best]))
        return Part(_RANGES_WEIGHT, tail, partial(self._range_findings, rows, best, round(count), tail))

    def pile_parts(self, rows: Ints) -> list[Part]:
        """Any one draw may name the value, so each has an equal weight, and only the others count."""
        best = Part(1.0, NOTHING_STANDS_OUT)
        for value, chances in self._piles.items():
            count, due = int(np.count_nonzero(self._pits.values[rows] == value)), float(chances[rows].sum())
            if count - 1 < due + 1:
                continue
            log_tail = float(log_binomial_tail(count - 1, len(rows), due / len(rows)))
            tail = adjusted(Bracket.at(log_tail, "the repeats of one value"), 1 / len(chances))
            if tail.log_high < best.tail.log_high:
                found = [Finding(f"the value {value + 0.0:.9g} comes too often", count, due, tail.log_high)]
                best = Part(1.0, tail, found.copy)
        return [best]

    def _rough_scores(self, rows: Ints) -> Floats:
        return self._scores[:, rows].clip(-_LARGEST_SCORE, _LARGEST_SCORE).mean(axis=0)

    def _shift_findings(self, rows: Ints, high: bool, tail: Bracket) -> list[Finding]:
        scores = self._rough_scores(rows)
        if abs(scores.mean()) * math.sqrt(len(rows)) < _REAL_EFFECT * scores.std():
            return []
        if high:
            return self._with_count(
                self._words.high, "in the top half", self._pits.low[rows] > 0.5, 0.5, tail
            )
        return self._with_count(self._words.low, "in the bottom half", self._pits.high[rows] < 0.5, 0.5, tail)

    def _spread_findings(self, rows: Ints, spread: bool, tail: Bracket) -> list[Finding]:
        excess = (self._rough_scores(rows).var() - 1) * math.sqrt(len(rows) / 2)
        if (excess if spread else -excess) < _REAL_EFFECT / 2:
            return []
        low, high = self._pits.low[rows], self._pits.high[rows]
        if spread:
            outside = (high < 0.05) | (low > 0.95)
            return self._with_count(self._words.spread, "outside the middle 90%", outside, 0.1, tail)
        return self._with_count(self._words.close, "in the middle 80%", (low > 0.1) & (high < 0.9), 0.8, tail)

    def _with_count(self, cause: str, place: str, inside: Bools, mass: float, tail: Bracket) -> list[Finding]:
        text = f"{cause}, and {self._words.values} {place} of {self._words.law} come too often"
        count, due = int(inside.sum()), mass * len(inside)
        return [Finding(text, count, due, tail.log_high)] if count > due + math.sqrt(due * (1 - mass)) else []

    def _range_findings(self, rows: Ints, index: int, count: int, tail: Bracket) -> list[Finding]:
        start, stop, due = _CUTS[_FIRSTS[index]], _CUTS[_LASTS[index]], len(rows) * _MASSES[index]
        first, last = words.percentages(start, stop)
        place = f"from {first} to {last} of the way through"
        if start == 0 or stop == 1:
            place = f"in the {'bottom' if start == 0 else 'top'} {100 * (stop - start):.3g}% of"
        inside = (self._pits.high[rows] > start) & (self._pits.low[rows] < stop)
        near = _common_value(self._pits.values[rows], inside)
        which = f"{place} {self._words.law}" if near is None else f"near {near + 0.0:.6g}"
        text = f"{self._words.values} {which} come too {'often' if count > due else 'seldom'}"
        return [Finding(text, count, float(due), tail.log_high)]


def _common_value(values: Floats, inside: Bools) -> float | None:
    """A value that most of the draws `inside` a range share, to six digits, and that few others do."""
    if inside.sum() < 3:
        return None
    value = float(f"{np.quantile(values[inside], 0.5, method='lower'):.6g}")
    same = np.isclose(values, value, rtol=1e-5, atol=1e-300)
    return value if min(same[inside].mean(), inside[same].mean()) >= _ALIKE else None
