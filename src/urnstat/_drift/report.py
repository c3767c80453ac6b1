"""A `TableResult` in words, all at one level."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from urnstat._drift.entries import TableData, Together
from urnstat._drift.kinds import MEASUREMENT
from urnstat._errors import InputError, Wording
from urnstat._report import words
from urnstat._report.strict_json import for_json
from urnstat._report.terminal import table
from urnstat._results import Report
from urnstat._results.finding import mark_of
from urnstat._results.report import EVERY_LOOK
from urnstat._tails.bracket import from_log

if TYPE_CHECKING:
    from urnstat._report.plots import Mark

_MOST_PRINTED = 40
_MOST_EXPLAINED = 10
_FINDINGS_EACH = 2
_MOST_NAMED = 3
_FAR = 0.5
"""A column whose values have moved on has a distance that may be this or more."""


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


def differing(result: TableData, alpha: float) -> list[Any]:
    return [key for key in result._ranked(alpha) if result._differs(key, alpha)]


def evidence(result: TableData, alpha: float) -> str:
    keys, tested = differing(result, alpha), words.counted(len(result._own), result.unit)
    own = sum(not isinstance(key, Together) for key in keys)
    pvalue = words.pvalue(min(result._log_adjusted.values()))
    if keys:
        places = [f"{own:,} of {tested}"] if own else []
        if own < len(keys):
            places.append("all groups together")
        return f"Evidence of a difference, at level {alpha:g}, in {words.listing(places)}: p = {pvalue}."
    if result.lost:
        return f"The second table has lost {words.counted(len(result.lost), 'column')}."
    return f"No evidence of a difference, at level {alpha:g}, in {tested}: p = {pvalue}."


def advice(result: TableData, flagged: Sequence[Any]) -> str:
    """The next step, given the tests that raise the alarm."""
    steps = [
        f"{step} {names_of(keys)}"
        for step, keys in (("restore", result.lost), ("look at", flagged), ("fix", list(result._errors)))
        if keys
    ]
    if result._errors:
        steps[-1] += ", which could not be compared"
    return f"Next: {'; '.join(steps)}." if steps else "Nothing to do."


def headline(result: TableData, alpha: float) -> str:
    return f"{evidence(result, alpha)} {advice(result, differing(result, alpha))}"


def body(
    result: TableData,
    alpha: float,
    flagged: Sequence[Any] | None = None,
    *,
    command: bool = False,
) -> list[str]:
    """The columns whose values were not tested, the table, the findings of the `flagged` tests, and notes."""
    flagged = differing(result, alpha) if flagged is None else flagged
    ranked = result._ranked(alpha)
    shown = dict.fromkeys(
        [*ranked[:_MOST_PRINTED], *flagged, *(k for k in ranked if isinstance(k, Together))]
    )
    header = [result.unit, "judged as", f"distance ({words.confidence(alpha)})", "adjusted p", "samples"]
    kinds = {entry.kind for entry in result._entries.values()}
    rows = [header, *(_row(result, key, alpha) for key in shown)]
    rows = [[row[0], *row[2:]] for row in rows] if kinds == {None} else rows
    lines = []
    if result.untested:
        lines.append(
            f"Values not tested: {names_of(result.untested, len(result.untested))}. Only form, missing and "
            "placeholder values, and repeated keys were checked."
        )
    lines += [table(list(map(str, rows[0])), rows[1:])]
    if len(shown) < len(ranked):
        lines.append(f"... and {len(ranked) - len(shown):,} more, which raise no alarm.")
    for key in flagged[:_MOST_EXPLAINED]:
        own = result._report(key, alpha)
        for finding in own.findings()[:_FINDINGS_EACH]:
            lines.append(f"In {name_of(key)}, {finding.change()}")
        lines += [f"In {name_of(key)}: {note}" for note in own.own_notes()]
    if MEASUREMENT in kinds:
        lines.append("A measurement's distance is the most that the share of one interval has moved.")
    if any(entry.result.anytime for entry in result._entries.values()):
        lines.append(EVERY_LOOK)
    return [*lines, *notes(result, alpha, flagged, command=command), *_left_out(result, command=command)]


def sentence(*parts: str | Wording) -> Wording:
    """Text that may hold options, as it reads in Python and on the command line."""
    whole = InputError(*parts)
    return Wording(str(whole), whole.for_command())


def notes(result: TableData, alpha: float, flagged: Sequence[Any], *, command: bool) -> list[str]:
    """How cells were read, and the options that may mend a needless alarm."""
    intervals = result._intervals(alpha)
    far = [key for key in flagged if key in intervals and intervals[key].high >= _FAR]
    options = dict.fromkeys(filter(None, (result._entries[key].suggestion for key in far)))
    said = [
        *(sentence("If new values are normal, pass ", own, " to leave them untested.") for own in options),
        *result._notes,
    ]
    return [words.printable(own.command if command else own.python) for own in said]


def to_dict(result: TableData, alpha: float, *, command: bool = False) -> dict[str, Any]:
    """Ready for strict JSON."""
    results: list[dict[str, Any]] = []
    together: list[dict[str, Any]] = []
    for key in result._ranked(alpha):
        interval = result._intervals(alpha).get(key)
        (together if isinstance(key, Together) else results).append(
            {"name": for_json(key.column if isinstance(key, Together) else key)}
            | {"kind": result._entries[key].kind, "adjusted_pvalue": from_log(result._log_adjusted[key])}
            | result._report(key, alpha).to_dict()
            | {"distance": interval.to_dict() if interval else None}
        )
    lists = ("untested", "only_in_a", "only_in_b", "lost", "new")
    return {
        "unit": result.unit,
        "pvalue": from_log(result._log_compared),
        "log_pvalue": for_json(result._log_compared),
        **{name: for_json(getattr(result, name)) for name in lists},
        "errors": [{"name": for_json(name), "message": str(error)} for name, error in result._errors.items()],
        "notes": notes(result, alpha, differing(result, alpha), command=command),
        "results": results,
        "together": together,
    }


def marks(result: TableData, alpha: float) -> list["Mark"]:
    """For a picture, the first finding of each test that differs, and then the second while there is room."""
    found = [
        (rank, mark_of(finding, f"{name_of(key)}: "))
        for key in differing(result, alpha)[:_MOST_EXPLAINED]
        for rank, finding in enumerate(Report(result._entries[key].result, alpha).findings()[:_FINDINGS_EACH])
    ]
    return [mark for rank, mark in found if not rank or len(found) <= _MOST_EXPLAINED]


def _row(result: TableData, key: Any, alpha: float) -> list[Any]:
    entry, ends = result._entries[key], result._intervals(alpha).get(key)
    positive = result._differs(key, alpha) and entry.result.statistic_name == "auto"
    span = words.interval(ends.low, ends.high, positive=positive) if ends else ""
    return [name_of(key), entry.kind, span, words.pvalue(result._log_adjusted[key]), entry.result.samples]


def _explained(error: Exception, command: bool) -> str:
    return error.for_command() if command and isinstance(error, InputError) else str(error)


def _left_out(result: TableData, *, command: bool) -> list[str]:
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
        f"Could not compare {name_of(name)}: {words.printable(_explained(error, command))}"
        for name, error in result._errors.items()
    ]
