"""One thing that a test found."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from urnstat._report import words
from urnstat._report.strict_json import for_json
from urnstat._tails.bracket import from_log

if TYPE_CHECKING:
    from urnstat._report.plots import Mark

MOST_FINDINGS = 6
LOG_LEVEL = math.log(0.05)
"""A finding's adjusted p-value is at most this."""


@dataclass(frozen=True)
class Finding:
    """An outcome, or a group of outcomes, that is too frequent or too rare.

    Under the null hypothesis, the chance that any finding has `pvalue` at most a is at most a. With two
    samples, `observed` is the count in the first, and `expected` its share of the count in both.
    """

    description: str
    observed: int
    expected: float
    log_pvalue: float
    outcomes: tuple[Any, ...] = ()
    """The outcome, if the finding is about just one."""
    second: int | None = None
    """With two samples, the count in the second."""
    ratio: tuple[float, float] | None = field(default=None, kw_only=True)
    """For one outcome, its bounds in `Result.ratios`."""
    _span: tuple[int, int] | None = field(default=None, repr=False, compare=False)
    """The first and last position of a range of outcomes, for pictures."""
    _totals: tuple[int, int] = field(default=(1, 1), repr=False, compare=False)
    _shares: tuple[float, float] | None = field(default=None, repr=False, compare=False)
    """Each sample's share, where that is not its count over its total."""
    _brief: bool = field(default=False, repr=False, compare=False)
    _holds: Callable[[Any], Any] | None = field(default=None, repr=False, compare=False)
    """Which positions are among its outcomes, for pictures. A closure, so it is not pickled."""

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_holds": None}

    @property
    def pvalue(self) -> float:
        """The p-value, adjusted for every other outcome and group that was checked."""
        return from_log(self.log_pvalue)

    def to_dict(self) -> dict[str, Any]:
        """The attributes, ready for JSON."""
        return {
            "description": self.description,
            "outcomes": [for_json(outcome) for outcome in self.outcomes],
            "observed": self.observed,
            "expected": self.expected,
            **({} if self.second is None else {"second": self.second}),
            "ratio": for_json(self.ratio),
            "pvalue": self.pvalue,
            "log_pvalue": for_json(self.log_pvalue),
        }

    def change(self) -> str:
        """The finding without its p-value, and for two samples without its counts."""
        return self._words(brief=True)

    def __str__(self) -> str:
        return f"{self._words(brief=self._brief)} (adjusted p = {words.pvalue(self.log_pvalue)})"

    def _words(self, *, brief: bool) -> str:
        if self.second is None:
            counts = f"{self.observed:,} seen, {words.amount(self.expected)} expected"
        else:
            shares = self._shares or (self.observed / self._totals[0], self.second / self._totals[1])
            first, second = words.percentages(*shares)
            counts = (
                f"{self.observed:,} ({first}) in the first sample, {self.second:,} ({second}) in the second"
            )
            counts = f"{first} to {second}" if brief else counts
        if self.ratio and self.ratio[0] < math.inf and not self.ratio[0] <= 1 <= self.ratio[1]:
            counts += f", {words.ratio(*self.ratio)}"
        return f"{self.description}: {counts}"


def located(
    finding: Finding, span: tuple[int, int] | None, holds: Callable[[Any], Any] | None = None
) -> Finding:
    """With the first and last position of its outcomes, or a test of which positions it holds."""
    return replace(finding, _span=span, _holds=holds)


def span_of(finding: Finding) -> tuple[int, int] | None:
    return finding._span


def out_of(finding: Finding, sizes: tuple[int, int]) -> Finding:
    """A finding about two samples of these sizes."""
    return replace(finding, _totals=sizes)


def briefly(finding: Finding, shares: tuple[float, float] | None = None) -> Finding:
    """Printed as each sample's share alone. `shares` stand in for the counts over the sizes."""
    return replace(finding, _brief=True, _shares=shares or finding._shares)


def mark_of(finding: Finding, prefix: str = "") -> "Mark":
    """For a picture. Of two samples, the second stands for seen and the first for expected."""
    from urnstat._report.plots import Mark

    seen, expected = float(finding.observed), finding.expected
    captions = f"{finding.observed:,} seen", f"{words.amount(expected)} expected"
    if finding.second is not None:
        sizes = finding._totals
        expected, seen = finding._shares or (finding.observed / sizes[0], finding.second / sizes[1])
        first, second = words.percentages(expected, seen)
        captions = f"{second} of second", f"{first} of first"
    impossible = finding.log_pvalue == -math.inf and not finding.expected
    return Mark(
        prefix + finding.description, seen, expected, captions, finding._span, finding._holds, impossible
    )
