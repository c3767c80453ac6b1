"""Findings in a table: the cell, the group or the block that is off."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from urnstat._arrays import Ints
from urnstat._data.crosstab import Crosstab
from urnstat._data.outcomes import Levels, Listed, Ranked
from urnstat._groups.groups import Group
from urnstat._groups.ranges import level_words, range_words
from urnstat._hypothesis_tests.findings import leads
from urnstat._hypothesis_tests.independence.contrasts import Contrast
from urnstat._hypothesis_tests.independence.default import PROMISING, worth_testing
from urnstat._hypothesis_tests.independence.leanings import Leaning, clearest_leaning
from urnstat._report import words
from urnstat._results import Finding
from urnstat._results.combining import log_weights
from urnstat._results.finding import LOG_LEVEL, MOST_FINDINGS
from urnstat._tails.single import log_hypergeometric_tail

_GROUPS, _OUTCOMES = 0.8, 0.2
"""The weights of the two kinds of contrast."""
_FAIR_PART = 0.4
"""A leaning is given as the reason for a rejection only if it has this part of the test's log p-value."""
_MOST_FOR_ONE = 3
"""Findings for one contrast."""
_MOST_NAMED = 3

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
    """A table's findings. `floor` is the default test's log p-value, or minus infinity for a named one."""
    if floor > LOG_LEVEL or min(table.groups.size, table.outcomes.size) < 2:
        return []
    found = _of_contrasts(table, floor)
    leaning = clearest_leaning(table) if floor > -math.inf else None
    if leaning is None or leaning.log_pvalue > _FAIR_PART * floor:
        return found
    # A contrast would make a steady trend, or one group's shift, look like a sudden change.
    if found and not (leaning.across_groups or (leaning.along_outcomes and len(leaning.rows) == 1)):
        return found
    first = _of_leaning(table, leaning, floor)
    return [first, *(block for block in found if not _repeats(block, first))][:MOST_FINDINGS]


def _repeats(block: Block, other: Block) -> bool:
    """Whether it is the same block, or the rest of that block's rows or columns, which is off by as much."""
    gaps = (abs(each.finding.observed - each.finding.expected) for each in (block, other))
    return (block.rows == other.rows or block.columns == other.columns) and math.isclose(*gaps)


def _of_leaning(table: Crosstab, leaning: Leaning, floor: float) -> Block:
    """What the test rejected for, with the test's own p-value."""
    rows, where = _set_words(table.groups, leaning.rows, "group")
    columns, what = _set_words(table.outcomes, leaning.columns, "outcome")
    if columns and _are_numbers(table.outcomes) and len(leaning.columns) > 1:
        what = range_words(table.outcomes, *columns, len(table.outcomes.labels))
    text = f"{what} in {where}"
    if leaning.across_groups:
        text = f"{'a rising' if leaning.rises else 'a falling'} trend across the groups, as in {text}"
    elif leaning.along_outcomes:
        text = f"a shift {'up' if leaning.rises else 'down'} in {where}, as in {what}"
    seen = table.counts[np.isin(table.rows, leaning.rows) & np.isin(table.columns, leaning.columns)].sum()
    expected = table.row_totals[leaning.rows].sum() * table.column_totals[leaning.columns].sum() / table.total
    finding = Finding(text, int(seen), float(expected), floor, _cell(table, rows, columns))
    return Block(finding, rows, columns)


def _set_words(labels: Listed, positions: Ints, noun: str) -> tuple[Span | None, str]:
    """The span of one label, a run of ordered ones or the rarest few, if they have one, and their name."""
    span = int(positions[0]), int(positions[-1])
    if span[1] - span[0] < len(positions) and (text := _place(labels, span, noun)):
        return span, text
    if len(positions) <= _MOST_NAMED:
        return None, f"{noun}s " + words.listing([words.label(labels.label(at)) for at in positions])
    return None, f"the {len(positions):,} rarest {noun}s"


def _of_contrasts(table: Crosstab, floor: float) -> list[Block]:
    """The findings of the strongest contrast, then of the strongest within either of its sides, and so on.

    No adjusted log p-value is put below `floor`, or below that of an earlier contrast.
    """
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
                text = _words(table, down, across, group.description, flipped=flipped)
                finding = Finding(text, seen, expected, log_pvalue, _cell(table, down, across))
                found.append(Block(finding, down, across))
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
    """Sets of outcomes with their adjusted log p-values."""
    evidence = contrast.evidence
    found = [(lead.group, lead.log_pvalue - log_weight) for lead in leads(evidence, floor + log_weight)]
    return [(group, max(own, floor)) for group, own in found if own <= LOG_LEVEL][:_MOST_FOR_ONE]


def _words(table: Crosstab, rows: Span | None, columns: Span | None, text: str, *, flipped: bool) -> str:
    """A block's description. `text` is the two-sample test's."""
    where = _place(table.groups, rows, "group")
    what = _place(table.outcomes, columns, "outcome")
    if flipped:
        return f"{what} in {where or f'the groups: {text}'}"
    return f"{what if what and not _are_numbers(table.outcomes) else text} in {where}"


def _are_numbers(labels: Listed) -> bool:
    return labels.ordered and not isinstance(labels, Ranked)


def _cell(table: Crosstab, rows: Span | None, columns: Span | None) -> tuple[Any, ...]:
    """A block's pair of labels, if it is one cell."""
    if rows and columns and rows[0] == rows[1] and columns[0] == columns[1]:
        return ((table.groups.label(rows[0]), table.outcomes.label(columns[0])),)
    return ()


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
    if isinstance(labels, Levels) and noun == "outcome":
        return level_words(labels, *span)
    reach = "on" if span[1] == len(labels.labels) - 1 else "to " + end.strip("'")
    return f"{noun}s from " + start.strip("'") + f" {reach}"
