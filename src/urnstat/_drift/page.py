"""A `TableResult` as a page, all at one level."""

from collections.abc import Sequence
from typing import Any

from urnstat._drift import report
from urnstat._drift.entries import TableData
from urnstat._report import words
from urnstat._report.page import ALARM, CLEAR, OPEN, Page, Row, Section
from urnstat._results.page import sketch_of

_MOST_SECTIONS = 200


def table_page(
    result: TableData,
    alpha: float,
    tolerance: float | None,
    alarms: Sequence[Any] | None = None,
    *,
    command: bool = False,
) -> Page:
    """Those that raise the alarm come first, and then the others that differ."""
    alarms = report.flagged(result, alpha, tolerance) if alarms is None else list(dict.fromkeys(alarms))
    changed = dict.fromkeys([*alarms, *report.differing(result, alpha)])
    tests = changed | {row.key: row for row in report.rows(result, alpha, tolerance)}
    rows = [_row(result, test, alarm=key in alarms) for key, test in tests.items() if test]
    pictured = list(changed)[:_MOST_SECTIONS]
    sections = [_section(result, key, alpha, row) for key, row in zip(pictured, rows, strict=False)]
    for names, verdict, tone in (
        (result.lost, "lost", ALARM),
        (result._errors, "could not be compared", OPEN),
        (result.new, "new, so not tested", CLEAR),
    ):
        rows += [Row(report.name_of(name), "", verdict, tone, "", "", None) for name in names]
    remarks = [*report.untested(result), *report.remarks(result, alpha, alarms, tolerance, command=command)]
    if len(pictured) < len(changed):
        remarks.append(f"Only the first {len(pictured)} of the {len(changed):,} that differ have a picture.")
    unsettled = result._errors or (tolerance is not None and result._decide(tolerance, alpha).undecided)
    return Page(
        report.headline(result, alpha, tolerance),
        ALARM if alarms or result.lost else OPEN if unsettled else CLEAR,
        sections,
        _sizes(result),
        header=[result.unit.capitalize(), "Verdict", f"Distance ({words.confidence(alpha)} confidence)"],
        rows=rows,
        tolerance=tolerance,
        remarks=remarks,
    )


def _sizes(result: TableData) -> list[str]:
    sizes = [entry.result.sample_sizes for entry in result._entries.values() if entry.result.sample_sizes]
    if result.unit != "column" or not sizes:
        return []
    first, second = map(max, zip(*sizes, strict=True))
    return [f"Compared {words.counted(first, 'row')} of the first table with {second:,} of the second."]


def _row(result: TableData, test: report.Row, *, alarm: bool) -> Row:
    detail = "values not tested" if test.key in result.untested else ""
    if result.unit != "column":
        detail = words.counted(test.samples, "sample")
    verdict, tone = test.status, OPEN if test.status in ("undecided", "too sparse") else CLEAR
    if alarm:
        verdict, tone = verdict if verdict in ("differs", "beyond") else "beyond the ratio", ALARM
    ends = (test.interval.low, test.interval.high) if test.interval else None
    about, pvalue = ", ".join(filter(None, [test.kind, detail])), words.pvalue(test.log_pvalue)
    return Row(test.name, about, verdict, tone, f"p = {pvalue}", test.distance, ends)


def _section(result: TableData, key: Any, alpha: float, row: Row) -> Section:
    own = result._report(key, alpha)
    findings, notes = [*map(report.change, own.findings())], report.own_notes(own)
    facts = "; ".join(filter(None, [row.verdict.capitalize(), row.distance and f"distance {row.distance}"]))
    if findings and own.result.sample_sizes:
        facts += ". Shares are of the first table's rows, then of the second's"
    ranges = result._entries[key].ranges
    return Section(row.name, [f"{facts}."], sketch_of(own, ranges.label if ranges else None), findings, notes)
