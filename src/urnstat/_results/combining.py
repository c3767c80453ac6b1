"""The one place that divides alpha.

A test is a list of parts with weights that total at most 1, and that do not depend on the counts.

- P-values are joined by weighted Bonferroni, min P_j / w_j. Under the null hypothesis that is at most a with
  chance at most the sum of w_j a, however the parts depend on each other.
- E-values are joined by their weighted sum, whose mean is at most 1. One over it is a p-value.

Every function here checks the total, so a test that overspends fails at once, on any data.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from urnstat._arrays import Floats
from urnstat._results.finding import LOG_LEVEL, MOST_FINDINGS, Finding
from urnstat._tails.bracket import Bracket

_ROUNDING = 1e-9
"""Weights that should total 1 may exceed it by this much in floating point."""
_DECIDED = -100.0
"""Below this log p-value no decision can hang on one more tail, so screened parts are passed over."""
DEEP = 0.001
"""Levels up to this are beyond the reach of a quick simulation."""
_EVERYDAY_BAR = 0.1
"""Beside an everyday part, the others are passed over unless they seem to give less than this."""
NOTHING_STANDS_OUT = Bracket(0.0, 0.0, "no part of the default test stands out")


@dataclass(frozen=True)
class Part:
    """A test of the null hypothesis. Its p-value and findings are valid on their own, before the weight."""

    weight: float
    tail: Bracket
    findings: Callable[[], Sequence[Finding]] = tuple
    notes: Callable[[], Sequence[str]] = tuple
    """Sentences that end the summary."""
    about_distance: bool = True
    """False if it tests the order of the draws, so that a small p-value does not rule out distance 0."""


@dataclass(frozen=True)
class ScreenedPart:
    """A part whose tail is costly, and is computed only if it may be the least. If not, it counts as 1."""

    weight: float
    tail: Callable[[float], Bracket | None]
    """From the log p-value that it must get below to matter. It may give None, or a rough top, above that."""


@dataclass(frozen=True)
class EValuePart:
    """A statistic whose mean is at most 1 under the null hypothesis."""

    weight: float
    log_value: float
    finding: Callable[[float], Finding] | None = None
    """What it would tell the user, given its adjusted log p-value."""

    @property
    def log_weighted(self) -> float:
        return self.log_value + math.log(self.weight)


AnyPart = TypeVar("AnyPart", bound=Part | ScreenedPart | EValuePart)


def check_total(weights: ArrayLike, copies: ArrayLike = 1) -> None:
    """Raises unless the weights, each taken `copies` times, total at most 1."""
    if isinstance(weights, list) and isinstance(copies, int):
        total, least = sum(weights) * copies, min(weights, default=0)  # far quicker for a few parts
    else:
        total, least = float(np.sum(np.multiply(weights, copies))), np.min(weights, initial=0)
    if not (least >= 0 and total <= 1 + _ROUNDING):
        raise RuntimeError(f"The parts of a test take {total:.6g} of its alpha. This is a fault in urnstat.")


def in_proportion(claims: Sequence[float], whole: float = 1.0) -> list[float]:
    """Weights that total `whole`, in proportion to the claims."""
    total = sum(claims)
    return [whole * claim / total for claim in claims]


def divide(error: float, weights: Sequence[float], copies: ArrayLike = 1) -> list[float]:
    """The chance of error of each of several bounds or looks, so that they hold all together.

    Each weight may serve several `copies` of its bound, such as the two sides.
    """
    check_total(list(weights), copies)
    return [error * weight for weight in weights]


def log_weights(weights: ArrayLike, copies: ArrayLike = 1) -> Floats:
    """For many tests of one kind: what to take from each log p-value, or add to each log e-value."""
    check_total(weights, copies)
    return np.log(weights)


def adjusted(tail: Bracket, weight: float, name: str = "") -> Bracket:
    """The p-value of the one part that was picked from many, whose weights have been checked."""
    low, high = (end - math.log(weight) for end in (tail.log_low, tail.log_high))
    return Bracket(low, high, f"{name}, by {tail.method}" if name else tail.method, tail.tight)


def within(weight: float, parts: Iterable[AnyPart]) -> list[AnyPart]:
    """The parts of a test that is itself a part, with this weight, of a larger one."""
    parts = list(parts)
    check_total([part.weight for part in parts])
    return [replace(part, weight=part.weight * weight) for part in parts]


def combine(parts: Sequence[Part | ScreenedPart], weight: float = 1.0, *, enough: float = 0.0) -> Part:
    """The parts as one, which has `weight` in any larger test. Screened parts are tried in their order.

    They are passed over unless they may bring the log p-value below `enough`.

    >>> trend, cells = Part(0.8, Bracket.at(-2.0, "trend")), Part(0.2, Bracket.at(math.log(0.002), "cells"))
    >>> joined = combine([trend, cells]).tail
    >>> round(joined.high, 6), joined.method
    (0.01, 'cells')
    """
    check_total([part.weight for part in parts])
    parts = [part for part in parts if part.weight]
    computed = [part for part in parts if isinstance(part, Part)]
    if len(parts) == len(computed) == 1 and computed[0].weight == 1 and computed[0].tail.log_high <= 0:
        return replace(computed[0], weight=weight)
    best, about_distance = NOTHING_STANDS_OUT, True
    for part in parts:
        tail = part.tail if isinstance(part, Part) else _screened_tail(part, min(best.log_high, enough))
        if tail is None:
            continue
        tail = adjusted(tail, part.weight)
        if tail.log_high < best.log_high:
            best = replace(tail, log_low=min(tail.log_low, best.log_low))
            about_distance = part.about_distance if isinstance(part, Part) else True
        elif tail.tight and tail.log_low < best.log_low:
            best = replace(best, log_low=tail.log_low)
    return Part(weight, best, partial(_findings, computed), partial(_notes, computed), about_distance)


def _screened_tail(part: ScreenedPart, to_beat: float) -> Bracket | None:
    return None if to_beat < _DECIDED else part.tail(to_beat + math.log(part.weight))


def combine_with_everyday(
    parts: Sequence[Part | ScreenedPart], everyday: Callable[[], Bracket | None], weight: float
) -> Part:
    """The parts as one, beside a part that serves only at everyday levels, such as a simulated one.

    The first `DEEP` of alpha goes to the parts. Of the rest, `weight` goes to the everyday part and the
    remainder to them. So at 0.001 and below the everyday part costs nothing, and at 0.05 it has nearly all.
    """
    check_total([weight, 1 - weight])
    log_bar = math.log(DEEP + (1 - weight) * _EVERYDAY_BAR)
    deep = combine(parts, enough=log_bar)
    if deep.tail.high <= DEEP:
        return deep
    best, about_distance = NOTHING_STANDS_OUT, True
    if deep.tail.log_high < log_bar:
        pvalue = DEEP + (deep.tail.high - DEEP) / (1 - weight)
        best, about_distance = _raised_to(pvalue, deep.tail), deep.about_distance
    if (tail := everyday()) is not None and (pvalue := DEEP + tail.high / weight) < best.high:
        best, about_distance = _raised_to(pvalue, tail), True
    return Part(1.0, best, partial(_no_stronger, deep.findings, best.log_high), deep.notes, about_distance)


def _raised_to(pvalue: float, tail: Bracket) -> Bracket:
    """A tail whose work ran out of budget still says so."""
    if tail.tight:
        return Bracket.at(math.log(pvalue), tail.method)
    return replace(tail, log_high=math.log(pvalue))


def _no_stronger(findings: Callable[[], Sequence[Finding]], floor: float) -> list[Finding]:
    found = [replace(finding, log_pvalue=max(finding.log_pvalue, floor)) for finding in findings()]
    return [finding for finding in found if finding.log_pvalue <= LOG_LEVEL]


def _findings(parts: Sequence[Part]) -> list[Finding]:
    found = [
        replace(finding, log_pvalue=finding.log_pvalue - math.log(part.weight))
        for part in parts
        for finding in part.findings()
    ]
    found = [finding for finding in found if finding.log_pvalue <= LOG_LEVEL]
    return sorted(found, key=lambda finding: finding.log_pvalue)[:MOST_FINDINGS]


def _notes(parts: Sequence[Part]) -> list[str]:
    return list(dict.fromkeys(note for part in parts for note in part.notes()))


def combine_e_values(parts: Sequence[EValuePart]) -> float:
    """The log of the weighted sum, which is an e-value."""
    return log_e_value([part.weight for part in parts], [part.log_value for part in parts])


def log_e_value(weights: ArrayLike, log_values: ArrayLike) -> float:
    """The same, for e-values that come as an array. Any may be left out, which only lowers the sum."""
    check_total(weights)
    with np.errstate(divide="ignore"):
        return float(np.logaddexp.reduce(np.log(weights) + log_values, initial=-np.inf))


def e_value_tail(log_value: float, method: str = "average of likelihood ratios") -> Bracket:
    """One over an e-value is a p-value: by Markov's inequality, or by Ville's at all looks together."""
    log_pvalue = min(-log_value, 0.0)
    return Bracket(log_pvalue, log_pvalue, method)


def holm(log_pvalues: ArrayLike, weights: ArrayLike) -> Floats:
    """Holm's step-down adjustment, for tests that each have a null hypothesis of their own."""
    logs = np.asarray(log_pvalues) - log_weights(weights)
    order = np.argsort(logs, kind="stable")
    left = np.cumsum(np.asarray(weights)[order][::-1])[::-1]
    adjusted = np.empty(len(logs))
    adjusted[order] = np.maximum.accumulate(logs[order] + np.log(left / left[0]))
    return np.minimum(adjusted, 0.0)
