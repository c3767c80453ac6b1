"""A result read at one level: its findings and bounds, as values, words and the marks of a picture."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from urnstat._errors import InputError, Wording
from urnstat._report import words
from urnstat._report.strict_json import for_json
from urnstat._results.effect import ByOutcome, Effect, leaves_out_no_effect, widened_to_no_effect
from urnstat._results.finding import Finding, mark_of
from urnstat._results.result_data import ALPHA, Annotations, ResultData
from urnstat._results.verdict import Interval
from urnstat._tails.bracket import from_log

_STRONG = 0.001
"""Evidence is called strong from this p-value down."""
_METRIC_NAMES = {"tv": "Total variation distance", "interval": "Distance on intervals"}
EVERY_LOOK = "These numbers stay valid however often you look, so you may stop whenever you like."
_DEPENDENT = (
    "The counts are too even for independent draws from any distribution, so the draws seem dependent, as "
    "from a generator that never repeats. No upper bound on the distance can then be given."
)
_NO_EFFECT = '"no effect"'
_WIDENED = f"These intervals are widened to include {_NO_EFFECT}, since the test does not rule that out."


class Report:
    """The headline and findings are at level `alpha`. Among many tests, the bounds get a smaller `error`."""

    def __init__(self, result: ResultData, alpha: float = ALPHA, error: float | None = None) -> None:
        self.result, self.alpha = result, alpha
        self.error = alpha if error is None else error

    @property
    def rejected(self) -> bool:
        return self.result.pvalue <= self.alpha

    @property
    def has_distance(self) -> bool:
        return not isinstance(self.result._details.distance, str)

    @property
    def has_ratios(self) -> bool:
        return self.result._details.ratios is not None

    def findings(self) -> list[Finding]:
        """Those at this level: none, if the headline claims no evidence."""
        found = self.result._findings if self.rejected else ()
        return [self.with_ratio(finding) for finding in found if finding.pvalue <= self.alpha]

    def with_ratio(self, finding: Finding) -> Finding:
        if len(finding.outcomes) != 1 or (ratios := self.result._ratios) is None:
            return finding
        if finding.second is None:
            return replace(finding, ratio=ratios.of(finding.expected, finding.observed, self.error))
        return replace(finding, ratio=ratios.of(finding.observed, finding.second, self.error))

    def ratios(self, beyond: float | None = None) -> dict[Any, tuple[float, float]]:
        """Of every outcome; or of those proven `beyond` that many times too common or rare, worst first."""
        if self.result._ratios is None:
            raise ValueError(
                "This test has no ratios. They need discrete outcomes, and one reference or two samples "
                "that are not paired."
            )
        return self.result._ratios.bounds(self.error, beyond)

    def by_outcome(self) -> ByOutcome:
        """What the test tells of single outcomes. If that is nothing, the error says why."""
        if not self._has_outcomes:
            raise InputError(
                "This test did not compare the counts of single outcomes, so it has no effects or cells. ",
                Wording(
                    "Test a yes-or-no question about each value, as in two_sample_test(a > 100, b > 100).",
                    "In `urnstat compare`, name one --column, with --kind NAME=category.",
                ),
            )
        assert self.result._details.by_outcome is not None
        return self.result._details.by_outcome

    @property
    def _has_outcomes(self) -> bool:
        """Measurements are tested on cells, and identifiers on their forms. Neither are the user's labels."""
        details = self.result._details
        return details.by_outcome is not None and details.metric == "tv" and not details.aliases

    def cells(self) -> dict[str, list[Any]]:
        """Columns with a row for each outcome or cell. No p-value is put below the headline's."""
        columns, logs = self.by_outcome().cells()
        logs = np.clip(logs, self.result.log_pvalue, 0).tolist()
        return columns | {"pvalue": list(map(from_log, logs)), "log_pvalue": logs}

    @cached_property
    def _effects(self) -> tuple[Effect, ...]:
        """Those that were asked for, or else that of the rarer of two outcomes."""
        if self.result._details.named_effects or not self._has_outcomes:
            return self.result._details.named_effects
        effect = self.by_outcome().effect_of_rarer(self.error)
        return () if effect is None else (effect,)

    def _effect_lines(self) -> list[str]:
        """The effects, and the reason for any gap between them and the headline."""
        effects, result = self._effects, self.result
        clear = [leaves_out_no_effect(effect) for effect in effects]
        overstated = not self.rejected and any(map(any, clear))
        if overstated and not result._details.named_effects:
            return [*str(widened_to_no_effect(effects[0])).splitlines(), _WIDENED]
        lines = [line for effect in effects for line in str(effect).splitlines()]
        if len(effects) > 1:
            lines.append(
                f"The intervals cover all {len(effects):,} comparisons with {effects[0].sides[0]} together. "
                "The test itself compares each group with all the others."
            )
        if not overstated and not (self.rejected and effects and not any(map(all, clear))):
            return lines
        if result.distinct > 2 or len(effects) > 1:
            reason = "the test is of all outcomes and groups at once"
        elif not result._about_distance:
            reason = "what the test found is in the order of the draws"
        elif result.anytime:
            reason = "an anytime test computes its intervals and its p-value by different methods"
        else:
            reason = "an interval splits the chance of error evenly between its sides, and the test need not"
        clash = (
            "leaves out {}, yet the test does not reject"
            if overstated
            else "includes {}, yet the test rejects"
        )
        return [*lines, f"An interval {clash.format(_NO_EFFECT)}: {reason}."]

    def interval(self) -> Interval:
        """Bounds on the distance. If the test has none, the error says why."""
        low, high = self.result._distance_ends(self.error)
        high = min(high, 1.0) if low <= high else 1.0
        # To lower an end is always safe, and keeps it from claiming what the default test does not.
        if self.result.statistic_name == "auto" and self.result.pvalue > self.error:
            low = 0.0
        return Interval(low, high, 1 - self.error, self.result._details.metric)

    def interval_words(self) -> str:
        ends, result = self.interval(), self.result
        differs = self.rejected and result.statistic_name == "auto" and result._about_distance
        return words.interval(ends.low, ends.high, positive=differs)

    def own_notes(self) -> list[str]:
        """The sentences that the test itself adds."""
        return list(self.result._notes())

    def notes(self) -> list[str]:
        notes = self.own_notes()
        if self.has_distance:
            low, high = self.result._distance_ends(self.error)
            if low > high:
                notes.append(_DEPENDENT)
        if self.result.anytime:
            notes.append(EVERY_LOOK)
        return notes

    def headline(self) -> str:
        result = self.result
        if not self.rejected:
            strength = "No evidence"
        else:
            strength = "Strong evidence" if result.pvalue <= _STRONG else "Some evidence"
        level = f", at level {self.alpha:g}" if self.alpha < result.pvalue <= ALPHA else ""
        return f"{strength} against {result.hypothesis}{level}: p = {words.pvalue(result.log_pvalue)}."

    def body(self) -> list[str]:
        """The lines of a summary that follow its headline."""
        result = self.result
        size = words.counted(result.samples, "sample")
        if result.sample_sizes:
            size = f"{result.sample_sizes[0]:,} and {words.counted(result.sample_sizes[1], 'sample')}"
        lines = [f"Read {size}, with {words.counted(result.distinct, 'distinct outcome')}."]
        if result.statistic_name != "auto" and math.isfinite(result.statistic):
            mean = "" if result.null_mean is None else f"; chance alone averages {result.null_mean:.6g}"
            lines.append(f"The {result.statistic_name} statistic is {result.statistic:.6g}{mean}.")
        if not result.tight and result._log_low > -math.inf:
            lines.append(
                "The p-value is valid, but may be too large: the exact one is at least "
                f"{words.pvalue(result._log_low)}."
            )
        elif not result.tight:
            lines.append("The p-value is valid, but may be too large by an unknown factor.")
        lines += self._distance_lines()
        lines += self._effect_lines()
        # One ratio for an outcome is enough.
        told = [(effect.outcome,) for effect in self._effects]
        findings = [replace(f, ratio=None) if f.outcomes in told else f for f in self.findings()]
        if findings:
            lines += ["What differs:", *(f"  {finding}" for finding in findings)]
        elif result.pvalue <= min(self.alpha, _STRONG) and not result._findings:
            lines.append("No outcome or group stands out: the difference is spread over many.")
        return [*lines, *self.notes()]

    def _distance_lines(self) -> list[str]:
        if not self.has_distance:
            return []
        metric = _METRIC_NAMES[self.result._details.metric]
        return [f"{metric}: {self.interval_words()} ({words.confidence(self.error)} confidence)."]

    def annotations(self) -> Annotations:
        title, findings = "\n".join([self.headline(), *self._distance_lines()]), self.findings()
        marks = [mark_of(finding) for finding in findings]
        return Annotations(title, marks, findings, self.rejected, self.result._details.aliases)

    def to_dict(self) -> dict[str, Any]:
        """Ready for strict JSON: an infinite number becomes None."""
        result = self.result
        names = ["hypothesis", "statistic_name", "statistic", "null_mean", "samples", "distinct"]
        names += ["sample_sizes"] if result.sample_sizes else []
        names += ["anytime"] if result.anytime else []
        names += ["pvalue", "log_pvalue", "pvalue_bounds", "method", "tight"]
        return {name: for_json(getattr(result, name)) for name in names} | {
            "findings": [finding.to_dict() for finding in self.findings()],
            "distance": self.interval().to_dict() if self.has_distance else None,
            "notes": self.notes(),
        }
