"""Findings in a table: the cell, the group or the block that is off."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from urnstat._arrays import Ints
from urnstat._data.crosstab import Crosstab, Ranked
from urnstat._data.outcomes import Listed
from urnstat._groups.groups import Group
from urnstat._hypothesis_tests.findings import leads
from urnstat._hypothesis_tests.independence.contrasts import Contrast
from urnstat._hypothesis_tests.independence.default import PROMISING, default_test, worth_testing
from urnstat._report import words
from urnstat._results import Finding
from urnstat._results.combining import log_weights
from urnstat._results.finding import LOG_LEVEL, MOST_FINDINGS
from urnstat._tails.single import log_hypergeometric_tail

_GROUPS, _OUTCOMES = 0.8, 0.2
"""The weights of the two kinds of contrast."""
_FAIR_PART = 0.25
"""A group is named as a whole only if it has this part of the table's log p-value."""
_MOST_FOR_ONE = 3
"""Findings for one contrast."""

Span = tuple[int, int]
"""The first and last position of a run of rows or of columns."""


class Block(NamedTuple):
    """A finding, with the rows and the columns that it covers, where those are runs."""

    finding: Finding
    rows: Span | None
    columns: Span | None


class _Subtable(NamedTuple):
    """The strongest contrast in a part of the table, and where that part's rows and columns are."""

    contrast: Contrast
    rows: Ints
    columns: Ints


def blocks(table: Crosstab, floor: float) -> list[Block]:
    """The findings of the strongest contrast, then of the strongest within either of its sides, and so on.

    No adjusted log p-value is put below `floor`, or below that of an earlier contrast.
    """
    if floor > LOG_LEVEL or min(table.groups.size, table.outcomes.size) < 2:
        return []
    for_groups, for_outcomes = log_weights([_GROUPS, _OUTCOMES]).tolist()
    # Two groups have one contrast, which says all that the outcomes' could.
    contrast, log_weight = _strongest(table), for_groups if table.groups.size > 2 else 0.0
    flipped = table.groups.size > 2 and contrast.log_pvalue - log_weight > LOG_LEVEL
    if flipped:
        contrast, log_weight = _strongest(table.transposed), for_outcomes
    whole, found = contrast.table, list[Block]()
    waiting = [_Subtable(contrast, np.arange(whole.groups.size), np.arange(whole.outcomes.size))]
    for _ in range(MOST_FINDINGS):
        if not waiting:
            break
        waiting.sort(key=lambda part: part.contrast.log_pvalue)
        contrast, rows, columns = waiting.pop(0)
        if (floor := max(floor, contrast.log_pvalue - log_weight)) > LOG_LEVEL:
            break
        log_share = log_weight + math.log(contrast.weight)
        if not (off := _outcomes_off(contrast, log_share, floor)):
            continue
        run = int(rows[contrast.low]), int(rows[contrast.high - 1])
        line = contrast.evidence.line
        gaps = line.counts - contrast.evidence.expected(line.masses)
        for group, log_pvalue in off:
            inside = group.holds(np.arange(len(columns)))
            seen, expected, log_tail = _against_margins(whole, run, columns[inside], gaps[inside].sum() > 0)
            # What is off against the groups that are left must be so against the whole table too.
            if (log_pvalue := max(log_pvalue, log_tail - log_share)) <= LOG_LEVEL:
                span = (
                    None if group.span is None else (int(columns[group.span[0]]), int(columns[group.span[1]]))
                )
                down, across = (span, run) if flipped else (run, span)
                description, cell = _words(table, down, across, group.description, flipped=flipped)
                found.append(Block(Finding(description, seen, expected, log_pvalue, cell), down, across))
        if len(found) >= MOST_FINDINGS:
            break
        waiting += _sides(_Subtable(contrast, rows, columns))
    return sorted(found[:MOST_FINDINGS], key=lambda block: block.finding.log_pvalue)


def _against_margins(table: Crosstab, run: Span, columns: Ints, upper: bool) -> tuple[int, float, float]:
    """The count in a run of rows and some columns, what the margins predict, and its log tail."""
    within = (table.rows >= run[0]) & (table.rows <= run[1])
    counts = np.bincount(table.columns[within], table.counts[within], table.outcomes.size)
    seen, drawn, marked = int(counts[columns].sum()), counts.sum(), table.column_totals[columns].sum()
    log_tail = log_hypergeometric_tail(seen, drawn, marked, table.total, upper=upper)
    return seen, float(drawn * marked / table.total), float(log_tail)


def _strongest(table: Crosstab) -> Contrast:
    return _best_of(worth_testing(table))


def _best_of(contrasts: list[Contrast]) -> Contrast:
    """After the first, a contrast gets its exact tail only if it promises to be better."""
    best, *others = contrasts
    for other in others:
        if other.closer_guess < min(best.log_pvalue, PROMISING) and other.log_pvalue < best.log_pvalue:
            best = other
    return best


def _sides(part: _Subtable) -> Iterator[_Subtable]:
    """Each side of a contrast whose own groups seem to differ."""
    for side in (part.contrast.others, part.contrast.own):
        rows, columns = part.rows[side.row_totals > 0], part.columns[side.column_totals > 0]
        if min(len(rows), len(columns)) < 2:
            continue
        if promising := [each for each in worth_testing(side.trimmed()) if each.closer_guess < PROMISING]:
            yield _Subtable(_best_of(promising), rows, columns)


def _outcomes_off(contrast: Contrast, log_weight: float, floor: float) -> list[tuple[Group, float]]:
    """Sets of outcomes with their adjusted log p-values. If none stands out, the groups differ as a whole."""
    evidence = contrast.evidence
    found = [(lead.group, lead.log_pvalue - log_weight) for lead in leads(evidence, floor + log_weight)]
    if found := [(group, max(log_pvalue, floor)) for group, log_pvalue in found if log_pvalue <= LOG_LEVEL]:
        return found[:_MOST_FOR_ONE]
    if contrast.table.groups.size > 2 and floor > _FAIR_PART * default_test(contrast.table).log_high:
        return []
    above = evidence.line.counts > evidence.expected(evidence.line.masses)
    text = f"many small gaps (adding up the {np.count_nonzero(above):,} that are gains)"
    return [(Group(text, above.__getitem__), floor)]


def _words(
    table: Crosstab, rows: Span | None, columns: Span | None, text: str, *, flipped: bool
) -> tuple[str, tuple[Any, ...]]:
    """A block's description, and its pair of labels if it is one cell. `text` is the two-sample test's."""
    where = _place(table.groups, rows, "group")
    what = _place(table.outcomes, columns, "outcome")
    if flipped:
        description = f"{what} in {where or f'the groups: {text}'}"
    else:
        numbers = table.outcomes.ordered and not isinstance(table.outcomes, Ranked)
        description = f"{what if what and not numbers else text} in {where}"
    if rows and columns and rows[0] == rows[1] and columns[0] == columns[1]:
        return description, ((table.groups.label(rows[0]), table.outcomes.label(columns[0])),)
    return description, ()


def _place(labels: Listed, span: Span | None, noun: str) -> str | None:
    """One label or a run of ordered ones, in words."""
    if span is None:
        return None
    first, last = labels.label(span[0]), labels.label(span[1])
    start, end = (words.label(label).removesuffix(" 00:00:00") for label in (first, last))
    if span[0] == span[1]:
        return f"the missing {noun}" if first is None else f"{noun} {start}"
    if last is None or not labels.ordered:
        return None
    reach = "on" if span[1] == len(labels.labels) - 1 else "to " + end.strip("'")
    return f"{noun}s from " + start.strip("'") + f" {reach}"
