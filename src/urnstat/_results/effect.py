"""How much more or less common one outcome is, and what a test can tell of single outcomes."""

import math
from dataclasses import dataclass, fields, replace
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from typing import Any, NamedTuple, Protocol

from urnstat._arrays import Floats
from urnstat._report import words
from urnstat._report.strict_json import for_json

_NO_EFFECT = {"difference": 0.0, "ratio": 1.0, "odds_ratio": 1.0}


class Measure(NamedTuple):
    """An estimate and its confidence interval. The estimate is NaN if it is 0 over 0."""

    estimate: float
    low: float
    high: float


@dataclass(frozen=True)
class Effect:
    """One outcome's probability in a sample, against that in a reference, a first sample or a control.

    Each of the three intervals holds the truth with probability at least `confidence_level`.

    >>> from urnstat import two_sample_test
    >>> effect = two_sample_test({"ill": 10, "well": 990}, {"ill": 30, "well": 970}).effect("ill")
    >>> [round(number, 1) for number in effect.odds_ratio]
    [3.1, 1.4, 7.1]
    """

    outcome: Any
    shares: tuple[float, float]
    """The outcome's share of what the sample is set against, and then of the sample."""
    sides: tuple[str, str]
    """Those two, in words."""
    difference: Measure
    ratio: Measure
    odds_ratio: Measure
    confidence_level: float

    def to_dict(self) -> dict[str, Any]:
        """The attributes, ready for strict JSON: a number that is not finite becomes None."""
        return {each.name: for_json(getattr(self, each.name)) for each in fields(self)} | {
            name: dict(zip(Measure._fields, map(for_json, getattr(self, name)), strict=True))
            for name in _NO_EFFECT
        }

    def __str__(self) -> str:
        base, own = words.percentages(*self.shares)
        difference, ratio, odds_ratio = (_words(getattr(self, name), at) for name, at in _NO_EFFECT.items())
        percent = min(100 * self.confidence_level, 99.9999999999)
        return (
            f"Outcome {words.label(self.outcome)} is {own} of {self.sides[1]}, against {base} of "
            f"{self.sides[0]}. With {percent:.12g}% confidence,\n"
            f"  the difference is {difference}, the ratio {ratio} and the odds ratio {odds_ratio}."
        )


class Cells(NamedTuple):
    """Columns with a row for each outcome or cell, and its adjusted log p-value."""

    columns: dict[str, list[Any]]
    log_pvalues: Floats


class ByOutcome(Protocol):
    """What a test can tell of single outcomes. A method that has no meaning for it raises, and says why."""

    def effect(self, outcome: Any, error: float) -> Effect: ...

    def effects(self, outcome: Any, control: Any, error: float) -> dict[Any, Effect]: ...

    def effect_of_rarer(self, error: float) -> Effect | None:
        """None unless there are just two outcomes, and one comparison to make."""

    def cells(self) -> Cells: ...


def leaves_out_no_effect(effect: Effect) -> list[bool]:
    """For each of the three intervals, whether it does."""
    return [
        not getattr(effect, name).low <= at <= getattr(effect, name).high for name, at in _NO_EFFECT.items()
    ]


def widened_to_no_effect(effect: Effect) -> Effect:
    for name, at in _NO_EFFECT.items():
        estimate, low, high = getattr(effect, name)
        wider: dict[str, Any] = {name: Measure(estimate, min(low, at), max(high, at))}
        effect = replace(effect, **wider)
    return effect


def _words(measure: Measure, no_effect: float) -> str:
    """The ends are rounded outward, with digits enough to tell them from each other and from no effect."""
    estimate, low, high = measure

    def rounded(number: float, rounding: str | None = None) -> str:
        if not math.isfinite(number):
            return "unknown" if math.isnan(number) else "infinity"
        if number != no_effect and math.nextafter(no_effect, number) == number:
            return f"{'above' if number > no_effect else 'below'} {no_effect:g}"
        detail = min(abs(number - no_effect) or 1, high - low or 1) / (abs(number) or 1)
        digits = min(max(3, 1 - math.floor(math.log10(detail))), 12)
        return f"{float(Context(digits, rounding).create_decimal(repr(number))):.12g}"

    return f"{rounded(estimate)} ({rounded(low, ROUND_FLOOR)} to {rounded(high, ROUND_CEILING)})"
