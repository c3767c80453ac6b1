"""A `TableResult` in words, all at one level."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from urnstat._drift.kinds import IDENTIFIER, MEASUREMENT, TIME
from urnstat._drift.result import TableResult, Together
from urnstat._report import words
from urnstat._report.terminal import table
from urnstat._results import Report
from urnstat._results.finding import mark_of
from urnstat._results.report import EVERY_LOOK

if TYPE_CHECKING:
    from urnstat._report.plots import Mark

_MOST_PRINTED = 40
_MOST_EXPLAINED = 10
_FINDINGS_EACH = 2
_MOST_NAMED = 3


def name_of(key: Any) -> str:
    """A column or a group, or a group and its column."""
    if isinstance(key, Together):
        return "all groups together" + ("" if key.column is None else f" / {name_of(key.column)}")
    if isinstance(key, tuple):
        return " / ".join(map(name_of, key))
    return words.printable(key) if isinstance(key, str) else words.label(key)


def names_of(keys: Sequence[Any], most: int = _MOST_NAMED) -> str:
    """The first few, as in a sentence."""
    rest = [f"{len(keys) - most:,} more"] if len(keys) > most else []
    return words.listing([*map(name_of, keys[:most]), *rest])


def differing(result: TableResult, alpha: float) -> list[Any]:
    return [key for key in result._ranked(alpha) if result._differs(key, alpha)]


def evidence(result: TableResult, alpha: float) -> str:
    keys, tested = differing(result, alpha), words.counted(len(result), result.unit)
    own = sum(not isinstance(key, Together) for key in keys)
    pvalue = words.pvalue(min(result._log_adjusted.values()))
    if keys:
        places = [f"{own:,} of {tested}"] * bool(own) + ["all groups together"] * (own < len(keys))
        return f"Evidence of a difference, at level {alpha:g}, in {words.listing(places)}: p = {pvalue}."
    if result.lost:
        return f"The second table has lost {words.counted(len(result.lost), 'column')}."
    return f"No evidence of a difference, at level {alpha:g}, in {tested}: p = {pvalue}."


def advice(result: TableResult, flagged: Sequence[Any]) -> str:
    """The next step, given the tests that raise the alarm."""
    steps = [
        f"{step} {names_of(keys)}"
        for step, keys in (("restore", result.lost), ("look at", flagged), ("fix", list(result._errors)))
        if keys
    ]
    if result._errors:
        steps[-1] += ", which could not be compared"
    return f"Next: {'; '.join(steps)}." if steps else "Nothing to do."


def headline(result: TableResult, alpha: float) -> str:
    return f"{evidence(result, alpha)} {advice(result, differing(result, alpha))}"


def body(
    result: TableResult,
    alpha: float,
    flagged: Sequence[Any] | None = None,
    explain: Callable[[Exception], str] = str,
) -> list[str]:
    """The table, then the findings of the `flagged` tests, then what was not tested."""
    flagged = differing(result, alpha) if flagged is None else flagged
    ranked = result._ranked(alpha)
    shown = dict.fromkeys(
        [*ranked[:_MOST_PRINTED], *flagged, *(k for k in ranked if isinstance(k, Together))]
    )
    header = [result.unit, "judged as", f"distance ({words.confidence(alpha)})", "adjusted p", "samples"]
    kinds = {entry.kind for entry in result._entries.values()}
    rows = [header, *(_row(result, key, alpha) for key in shown)]
    rows = [[row[0], *row[2:]] for row in rows] if kinds == {None} else rows
    lines = [table(list(map(str, rows[0])), rows[1:])]
    if len(shown) < len(ranked):
        lines.append(f"... and {len(ranked) - len(shown):,} more, which raise no alarm.")
    for key in flagged[:_MOST_EXPLAINED]:
        own = Report(result._entries[key].result, alpha, result._error_of(key, alpha))
        for finding in own.findings()[:_FINDINGS_EACH]:
            lines.append(f"In {name_of(key)}, {finding.change()}")
        lines += [f"In {name_of(key)}: {note}" for note in own.own_notes()]
    if MEASUREMENT in kinds:
        lines.append("A measurement's distance is the most that the share of one interval has moved.")
    if kinds & {TIME, IDENTIFIER}:
        lines.append("Times and identifiers are tested only for their form and their missing values.")
    if any(entry.result.anytime for entry in result._entries.values()):
        lines.append(EVERY_LOOK)
    return [*lines, *_untested(result, explain)]


def marks(result: TableResult, alpha: float) -> list["Mark"]:
    """For a picture, the first finding of each test that differs, and then the second while there is room."""
    found = [
        (rank, mark_of(finding, f"{name_of(key)}: "))
        for key in differing(result, alpha)[:_MOST_EXPLAINED]
        for rank, finding in enumerate(Report(result._entries[key].result, alpha).findings()[:_FINDINGS_EACH])
    ]
    return [mark for rank, mark in found if not rank or len(found) <= _MOST_EXPLAINED]


def _row(result: TableResult, key: Any, alpha: float) -> list[Any]:
    entry, ends = result._entries[key], result._intervals(alpha).get(key)
    positive = result._differs(key, alpha) and entry.result.statistic_name == "auto"
    span = words.interval(ends.low, ends.high, positive=positive) if ends else ""
    return [name_of(key), entry.kind, span, words.pvalue(result._log_adjusted[key]), entry.result.samples]


def _untested(result: TableResult, explain: Callable[[Exception], str]) -> list[str]:
    lists = [
        ("Lost from the second table, which is a difference", result.lost),
        ("New in the second table, so not tested", result.new),
    ]
    if result.unit == "group":
        lists += [
            (f"Only in the {side} table, so not tested", keys)
            for side, keys in (("first", result.only_in_a), ("second", result.only_in_b))
        ]
    lines = [f"{text}: {names_of(keys, _MOST_PRINTED)}." for text, keys in lists if keys]
    return lines + [
        f"Could not compare {name_of(name)}: {words.printable(explain(error))}"
        for name, error in result._errors.items()
    ]
