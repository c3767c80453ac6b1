"""Should the alarm be raised? By the p-value, or by a tolerance and a greatest ratio, which share alpha."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from urnstat._drift import report
from urnstat._drift.entries import Entry, Together
from urnstat._drift.page import table_page
from urnstat._drift.ranges import RangeName
from urnstat._drift.result import TableResult
from urnstat._report import words
from urnstat._report.page import ALARM, CLEAR, OPEN
from urnstat._report.strict_json import for_json
from urnstat._results import Report, Result
from urnstat._results.building import at_share
from urnstat._results.combining import divide
from urnstat._results.page import result_page
from urnstat._tails.bracket import from_log

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_RATIOS = 10
"""The outcomes beyond the ratio that are printed. JSON has them all."""


class _BeyondRatio(NamedTuple):
    key: Any
    outcome: Any
    ends: tuple[float, float]


@dataclass
class Decision:
    """A result and what was decided of it, as the command prints and draws them. All is at level `error`."""

    result: Result | TableResult
    error: float
    rejected: bool = False
    undecided: bool = False
    claims: list[str] = field(default_factory=list)
    """Clauses of the first line."""
    flagged: list[Any] = field(default_factory=list)
    """In a table, the tests that raise the alarm."""
    last_lines: list[str] = field(default_factory=list)
    _restated: list[str] = field(default_factory=list)
    keys: dict[str, Any] = field(default_factory=dict)
    """Further keys of the JSON."""

    @property
    def errors(self) -> Mapping[Any, Exception]:
        """The columns that could not be compared."""
        return self.result._errors if isinstance(self.result, TableResult) else {}

    @property
    def tolerance(self) -> float | None:
        return self.keys.get("tolerance")

    def restate(self, verdict: str) -> None:
        """A terminal shows the end of a report, so the verdict comes again there. A page has it once."""
        self.last_lines.append(verdict)
        self._restated.append(verdict)

    def to_dict(self) -> dict[str, Any]:
        if isinstance(self.result, TableResult):
            return report.to_dict(self.result, self.error, self.tolerance, command=True) | self.keys
        return Report(self.result, self.error).to_dict() | self.keys

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        return self.result.plot(ax, alpha=self.error)

    def to_html(self, subject: str) -> str:
        """The result's page, under the same verdict as is printed."""
        if isinstance(self.result, TableResult):
            alarms = self.flagged if self.claims else None
            page = table_page(self.result, self.error, self.tolerance, alarms, command=True)
        else:
            page = result_page(Report(self.result, self.error))
        tone = ALARM if self.rejected else OPEN if self.undecided or self.errors else CLEAR
        headline = str(self).partition("\n")[0]
        lines = [line for line in [*self.last_lines, *page.lines] if line not in self._restated]
        return replace(page, headline=headline, tone=tone, lines=lines, subject=subject).document()

    def __str__(self) -> str:
        result = self.result
        lines = self._table_lines(result) if isinstance(result, TableResult) else self._lines(result)
        return "\n".join([*lines, *self.last_lines])

    def _lines(self, result: Result) -> list[str]:
        own = Report(result, self.error)
        if not self.rejected:
            step = report.MORE_SAMPLES if self.undecided else "Nothing to do."
        elif own.findings():
            step = "Next: look at what differs, below."
        else:
            step = "Next: look at the source of the data."
        if not self.claims:
            return [f"{own.headline()} {step}", *own.body()]
        exact = f"Against {result.hypothesis} exactly, p = {words.pvalue(result.log_pvalue)}."
        return [f"{_sentence(self.claims)}. {step}", exact, *own.body()]

    def _table_lines(self, table: TableResult) -> list[str]:
        alarms = list(dict.fromkeys(self.flagged)) if self.claims else report.differing(table, self.error)
        body = report.body(table, self.error, alarms, self.tolerance, command=True)
        if "max_ratio" not in self.keys:
            return [report.headline(table, self.error, self.tolerance), *body]
        claims = self.claims
        if table.lost and self.tolerance is None:
            claims = [f"the second table has lost {words.counted(len(table.lost), 'column')}", *claims]
        waiting = self.undecided and not (self.rejected or self.errors)
        step = report.MORE_SAMPLES if waiting else report.advice(table, alarms)
        return [f"{_sentence(claims)}. {step}", *body]


def decide(
    result: Result | TableResult,
    alpha: float,
    tolerance: float | None,
    max_ratio: float | None,
    *,
    alone: bool,
) -> Decision:
    """With `alone`, a table whose one column has nothing more to say is reported as that column's test."""
    shares = [0.5, 0.5] if tolerance is not None and max_ratio is not None else [1.0]
    decision, only = Decision(result, divide(alpha, shares)[0]), None
    if alone and isinstance(result, TableResult) and (only := _only_entry(result)):
        decision.result = at_share(only.result, only.alpha_share, only.error_share)
    if tolerance is not None:
        _by_distance(decision, tolerance)
    if max_ratio is not None:
        _by_ratio(decision, _beyond_ratio(result, max_ratio, decision.error), max_ratio)
    if not decision.claims:
        shown = decision.result
        log_pvalue = shown._log_compared if isinstance(shown, TableResult) else shown.log_pvalue
        decision.rejected = from_log(log_pvalue) <= alpha
        decision.restate(f"{'Rejected' if decision.rejected else 'Not rejected'} at alpha = {alpha:g}.")
    return decision


def _only_entry(table: TableResult) -> Entry | None:
    entry, *others = table._entries.values()
    more = others or table.lost or table.new or table.untested or table._errors or table._notes
    return None if more or table.unit != "column" else entry


def _sentence(claims: list[str]) -> str:
    text = "; ".join(claims)
    return text[0].upper() + text[1:]


def _json_name(key: Any) -> Any:
    return report.name_of(key) if isinstance(key, Together) else for_json(key)


def _by_distance(decision: Decision, tolerance: float) -> None:
    result, confidence = decision.result, f"({words.confidence(decision.error)} confidence)"
    if isinstance(result, TableResult):
        beyond, undecided = result._decide(tolerance, decision.error)
        verdict = "beyond" if beyond else "undecided" if undecided else "within"
        decision.keys |= {"beyond": [*map(_json_name, beyond)], "undecided": [*map(_json_name, undecided)]}
        culprits = [
            report.name_of(k) if isinstance(k, Together) else words.label(k) for k in beyond or undecided
        ]
        if len(culprits) > _MOST_RATIOS:
            culprits[_MOST_RATIOS:] = [f"{len(culprits) - _MOST_RATIOS:,} more"]
        reason = f" for {words.listing(culprits)} {confidence}" if culprits else f" {confidence}"
        decision.flagged += report.flagged(result, decision.error, tolerance)
    else:
        own = Report(result, decision.error)
        verdict = str(own.interval().verdict(tolerance))
        reason = f", as the distance is {own.interval_words()} {confidence}"
        decision.keys["verdict_distance"] = own.interval().to_dict()
    decision.rejected, decision.undecided = verdict == "beyond", verdict == "undecided"
    decision.claims.append(f"{'undecided at' if decision.undecided else verdict} tolerance {tolerance:g}")
    decision.restate(f"Verdict at tolerance {tolerance:g}: {verdict}{reason}.")
    decision.keys |= {"tolerance": tolerance, "verdict": verdict}


def _beyond_ratio(result: Result | TableResult, most: float, error: float) -> list[_BeyondRatio]:
    """Outcomes, and ranges of a measurement, that are proven over `most` times too common or too rare."""
    if not isinstance(result, TableResult):
        return [_BeyondRatio(None, *found) for found in Report(result, error).ratios(most).items()]
    beyond = []
    for key, entry in result._entries.items():
        own, found = result._error_of(key, error), dict[Any, tuple[float, float]]()
        if entry.ranges:
            own, of_ranges = divide(own, [0.5, 0.5])
            found.update(entry.ranges.beyond(most, of_ranges))
        if key in result._own or Report(entry.result).has_ratios:
            found.update(Report(entry.result, own).ratios(most))
        beyond += [_BeyondRatio(key, outcome, ends) for outcome, ends in found.items()]
    return beyond


def _by_ratio(decision: Decision, beyond: list[_BeyondRatio], most: float) -> None:
    table = decision.result if isinstance(decision.result, TableResult) else None
    decision.rejected |= bool(beyond or (table is not None and table.lost))
    decision.flagged += [own.key for own in beyond]
    ranges = sum(isinstance(own.outcome, RangeName) for own in beyond)
    counts = [
        words.counted(n, noun) for n, noun in ((len(beyond) - ranges, "outcome"), (ranges, "range")) if n
    ]
    claim = f"{words.listing(counts or ['no outcome'])} proven beyond a ratio of {most:g}"
    decision.claims.append(claim)
    decision.restate(
        f"{_sentence([claim])} ({words.confidence(decision.error)} confidence){':' if beyond else '.'}"
    )
    for key, outcome, (low, high) in beyond[:_MOST_RATIOS]:
        place = "" if table is None else f"in {report.name_of(key)}, "
        what = outcome if isinstance(outcome, RangeName) else words.label(outcome)
        decision.last_lines.append(
            f"  {place}{what}: {'impossible' if low == math.inf else words.ratio(low, high)}"
        )
    decision.keys["max_ratio"] = most
    decision.keys["beyond_ratio"] = [
        ({} if table is None else {"name": _json_name(key)})
        | {"outcome": for_json(outcome), "ratio": for_json(ends)}
        for key, outcome, ends in beyond
    ]
