"""A `TableResult` in words, all at one level."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from urnstat._drift.entries import TableData, Together
from urnstat._drift.kinds import MEASUREMENT
from urnstat._drift.sparseness import USUAL_TOLERANCE
from urnstat._errors import InputError, Wording
from urnstat._report import words
from urnstat._report.strict_json import for_json
from urnstat._report.terminal import table
from urnstat._results import Finding, Interval, Report
from urnstat._results.finding import mark_of
from urnstat._results.report import EVERY_LOOK
from urnstat._tails.bracket import from_log

if TYPE_CHECKING:
    from urnstat._report.plots import Mark

MORE_SAMPLES = "Next: gather more samples, or allow a wider tolerance."
_MOST_PRINTED = 40
_MOST_EXPLAINED = 10
_FINDINGS_EACH = 2
_MOST_NAMED = 3
_FAR, _WHOLLY = 0.5, 0.9
"""A column whose values have moved on may be this far away: the second, if sparse or a measurement."""


def name_of(key: Any) -> str:
    """A column or a group, or a group and its column."""
    if isinstance(key, Together):
        return "all groups together" + ("" if key.column is None else f" / {name_of(key.column)}")
    if isinstance(key, tuple):
        return " / ".join(map(name_of, key))
    return words.printable(key) if isinstance(key, str) else words.label(key)


def title(result: TableData, key: Any) -> str:
    """A test's name. A group such as 0 or True says little without its column."""
    group = key[0] if isinstance(key, tuple) and key else key
    if result._by is None or isinstance(group, str | Together):
        return name_of(key)
    return f"{name_of(result._by)}={name_of(key)}"


def names_of(keys: Sequence[Any], most: int = _MOST_NAMED) -> str:
    """The first few, as in a sentence."""
    rest = [f"{len(keys) - most:,} more"] if len(keys) > most else []
    return words.listing([*map(name_of, keys[:most]), *rest])


def noun(result: TableData) -> str:
    """What to call the tests. With groups and several columns, each is of one column in one group."""
    several = len({key.column for key in result._entries if isinstance(key, Together)}) > 1
    return "comparison" if several else result.unit


def differing(result: TableData, alpha: float) -> list[Any]:
    return [key for key in result._ranked(alpha) if result._differs(key, alpha)]


def evidence(result: TableData, alpha: float) -> str:
    keys, tested = differing(result, alpha), words.counted(len(result._own), noun(result))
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


def advice(result: TableData, alarms: Sequence[Any]) -> str:
    """The next step, given the tests that raise the alarm."""
    titles = [title(result, key) for key in alarms]
    steps = [
        f"{step} {names_of(keys)}"
        for step, keys in (("restore", result.lost), ("look at", titles), ("fix", list(result._errors)))
        if keys
    ]
    if result._errors:
        steps[-1] += ", which could not be compared"
    return f"Next: {'; '.join(steps)}." if steps else "Nothing to do."


def flagged(result: TableData, alpha: float, tolerance: float | None = None) -> list[Any]:
    """The tests that raise the alarm: those that differ, or those that are proven beyond a tolerance."""
    if tolerance is None:
        return differing(result, alpha)
    return [key for key in result._decide(tolerance, alpha).beyond if key not in result.lost]


def headline(result: TableData, alpha: float, tolerance: float | None = None) -> str:
    """The verdict, and what to do next."""
    step = advice(result, flagged(result, alpha, tolerance))
    if tolerance is None:
        return f"{evidence(result, alpha)} {step}"
    beyond, undecided = result._decide(tolerance, alpha)
    if beyond or not undecided:
        return f"{'Beyond' if beyond else 'Within'} tolerance {tolerance:g}. {step}"
    within, sparse = len(set(result._own) - set(undecided)), result._sparse(alpha, tolerance)
    said = [f"Undecided at tolerance {tolerance:g}."]
    if within:
        others = f"{words.counted(within, noun(result))} {'is' if within == 1 else 'are'} within it"
        why = "too sparse to settle" if sparse.keys() >= set(undecided) else "not settled"
        titles = [title(result, key) for key in undecided]
        said.append(f"{others}, and {names_of(titles)} {'is' if len(undecided) == 1 else 'are'} {why}.")
    return " ".join([*said, step if result._errors else MORE_SAMPLES])


class Row(NamedTuple):
    """One test, as a line of the report's table."""

    key: Any
    name: str
    kind: str | None
    interval: Interval | None
    distance: str
    """The interval in words."""
    log_pvalue: float
    samples: int
    status: str
    """Either "differs" or "no evidence", or with a tolerance its verdict. Or else "too sparse"."""


def rows(result: TableData, alpha: float, tolerance: float | None = None) -> list[Row]:
    """By rank, with those that are too sparse to settle last."""
    sparse, found = result._sparse(alpha, tolerance), []
    for key in sorted(result._ranked(alpha), key=sparse.__contains__):
        entry, ends = result._entries[key], result._intervals(alpha).get(key)
        differs = result._differs(key, alpha)
        status = "differs" if differs else "no evidence"
        if key in sparse and not (differs and tolerance is None):
            status = "too sparse"
        elif ends and tolerance is not None:
            status = str(ends.verdict(tolerance))
        positive = differs and entry.result.statistic_name == "auto"
        span = words.interval(ends.low, ends.high, positive=positive) if ends else ""
        kind = "measurement, as codes" if entry.kind == MEASUREMENT and entry.roots else entry.kind
        log_pvalue = result._log_adjusted[key]
        found.append(Row(key, title(result, key), kind, ends, span, log_pvalue, entry.result.samples, status))
    return found


def explanations(result: TableData, key: Any, alpha: float) -> list[str]:
    """One test's findings, and then its notes."""
    own = result._report(key, alpha)
    return [*map(change, own.findings()), *own_notes(own)]


def own_notes(own: Report) -> list[str]:
    return own.own_notes() if own.findings() else ["No one value or range stands out.", *own.own_notes()]


def change(finding: Finding) -> str:
    """Two shares alone would read as the ends of a range. Bounds on their ratio add little to them."""
    if finding.second is None:
        return finding.change()
    start = f"{finding.description}: "
    way = "up" if finding.observed < finding.expected else "down"
    return f"{start}{way} from {replace(finding, ratio=None).change().removeprefix(start)}"


def untested(result: TableData) -> list[str]:
    if not result.untested:
        return []
    return [
        f"Values not tested: {names_of(result.untested, len(result.untested))}. The test "
        "checked only the format, missing values, placeholders and repeated keys."
    ]


def body(
    result: TableData,
    alpha: float,
    alarms: Sequence[Any],
    tolerance: float | None = None,
    *,
    command: bool = False,
) -> list[str]:
    """The columns whose values were not tested, the table, the findings of the `alarms`, and remarks."""
    ranked = rows(result, alpha, tolerance)
    shown = [
        row
        for rank, row in enumerate(ranked)
        if rank < _MOST_PRINTED or row.key in alarms or isinstance(row.key, Together)
    ]
    cells: list[list[Any]] = [
        [result.unit, "judged as", f"distance ({words.confidence(alpha)})", "adjusted p", "samples"],
        *([row.name, row.kind, row.distance, words.pvalue(row.log_pvalue), row.samples] for row in shown),
    ]
    if not any(row.kind for row in ranked):
        cells = [[row[0], *row[2:]] for row in cells]
    lines = [*untested(result), table(cells[0], cells[1:])]
    if len(shown) < len(ranked):
        lines.append(f"... and {len(ranked) - len(shown):,} more, which raise no alarm.")
    for key in alarms[:_MOST_EXPLAINED]:
        own = result._report(key, alpha)
        for rank, finding in enumerate(own.findings()):
            if rank < _FINDINGS_EACH or finding.outcomes == (None,):
                lines.append(f"In {title(result, key)}, {change(finding)}")
        lines += [f"In {title(result, key)}: {note}" for note in own_notes(own)]
    for row in shown:  # Its notes say why a test that differs has no upper end.
        unbounded = row.interval is not None and row.interval.high == 1
        if unbounded and row.key not in alarms and result._differs(row.key, alpha):
            lines += [f"In {row.name}: {note}" for note in result._report(row.key, alpha).own_notes()]
    return [*lines, *remarks(result, alpha, alarms, tolerance, command=command)]


def remarks(
    result: TableData,
    alpha: float,
    alarms: Sequence[Any],
    tolerance: float | None = None,
    *,
    command: bool = False,
) -> list[str]:
    """The sentences that follow the table and the findings."""
    lines = []
    if any(entry.kind == MEASUREMENT for entry in result._entries.values()):
        lines.append("A measurement's distance is the largest change in the share of any range of values.")
    if any(entry.result.anytime for entry in result._entries.values()):
        lines.append(EVERY_LOOK)
    said = notes(result, alpha, alarms, tolerance, command=command)
    return [*lines, *said, *_left_out(result, command=command)]


def sentence(*parts: str | Wording) -> Wording:
    """Text that may hold options, as it reads in Python and on the command line."""
    whole = InputError(*parts)
    return Wording(str(whole), whole.for_command())


def notes(
    result: TableData, alpha: float, alarms: Sequence[Any], tolerance: float | None, *, command: bool
) -> list[str]:
    """Columns that are too sparse, options that may mend a needless alarm, and how cells were read."""
    intervals, sparse = result._intervals(alpha), result._sparse(alpha, tolerance)
    doubted = {key for key in alarms if key in sparse or result._entries[key].kind == MEASUREMENT}
    far = [k for k in alarms if k in intervals and intervals[k].high >= (_WHOLLY if k in doubted else _FAR)]
    goal = USUAL_TOLERANCE if tolerance is None else tolerance
    options = dict.fromkeys(filter(None, (result._entries[key].suggestion for key in far)))
    said = [
        *(
            sentence(
                f"{title(result, key)} is too sparse to settle: it has "
                f"{result._entries[key].result.distinct:,} values. Showing that its distance is within "
                f"{goal:g} would take about {needed:,} rows in each table."
            )
            for key, needed in list(sparse.items())[:_MOST_EXPLAINED]
        ),
        *(sentence("If new values are expected, pass ", own, " to leave them untested.") for own in options),
        *result._notes,
    ]
    return [words.printable(own.command if command else own.python) for own in said]


def to_dict(
    result: TableData, alpha: float, tolerance: float | None = None, *, command: bool = False
) -> dict[str, Any]:
    """Ready for strict JSON."""
    results: list[dict[str, Any]] = []
    together: list[dict[str, Any]] = []
    sparse = result._sparse(alpha, tolerance)
    for key in result._ranked(alpha):
        interval = result._intervals(alpha).get(key)
        (together if isinstance(key, Together) else results).append(
            {"name": for_json(key.column if isinstance(key, Together) else key)}
            | {"kind": result._entries[key].kind, "adjusted_pvalue": from_log(result._log_adjusted[key])}
            | result._report(key, alpha).to_dict()
            | {"distance": interval.to_dict() if interval else None, "rows_to_settle": sparse.get(key)}
        )
    lists = ("untested", "only_in_a", "only_in_b", "lost", "new")
    return {
        "unit": result.unit,
        "pvalue": from_log(result._log_compared),
        "log_pvalue": for_json(result._log_compared),
        **{name: for_json(getattr(result, name)) for name in lists},
        "errors": [{"name": for_json(name), "message": str(error)} for name, error in result._errors.items()],
        "notes": notes(result, alpha, differing(result, alpha), tolerance, command=command),
        "results": results,
        "together": together,
    }


def records(result: TableData, alpha: float) -> list[dict[str, Any]]:
    """One flat record for each column or group."""
    intervals, sparse = result._intervals(alpha), result._sparse(alpha)
    return [
        {
            result.unit: key,
            "kind": entry.kind,
            "distance_low": intervals[key].low,
            "distance_high": intervals[key].high,
            "pvalue": entry.result.pvalue,
            "adjusted_pvalue": from_log(result._log_adjusted[key]),
            "samples": entry.result.samples,
            "rows_to_settle": sparse.get(key),
            "findings": "; ".join(explanations(result, key, alpha)) if result._differs(key, alpha) else "",
        }
        for key in result._ranked(alpha)
        if (entry := result._own.get(key))
    ]


def marks(result: TableData, alpha: float) -> list["Mark"]:
    """For a picture, the first finding of each test that differs, and then the second while there is room."""
    found = [
        (rank, mark_of(finding, f"{title(result, key)}: "))
        for key in differing(result, alpha)[:_MOST_EXPLAINED]
        for rank, finding in enumerate(Report(result._entries[key].result, alpha).findings()[:_FINDINGS_EACH])
    ]
    return [mark for rank, mark in found if not rank or len(found) <= _MOST_EXPLAINED]


def _explained(error: Exception, command: bool) -> str:
    return error.for_command() if command and isinstance(error, InputError) else str(error)


def _left_out(result: TableData, *, command: bool) -> list[str]:
    lists = [
        ("Lost from the second table, which counts as a difference", result.lost),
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
