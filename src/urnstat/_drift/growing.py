"""What changes when tables grow and are tested again and again: nothing may be tuned to the rows so far.

docs/proofs/anytime.md gives the reasons.
"""

import math
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from urnstat._data import Aligned, Outcomes
from urnstat._drift import stratified
from urnstat._drift.anytime_strata import StratumCounts, log_stratified_e_value
from urnstat._drift.kinds import Reading
from urnstat._drift.result import TOGETHER_SHARE, TableResult, Together
from urnstat._errors import InputError, option
from urnstat._groups.e_values import share_by_arrival
from urnstat._results import Details, Finding, Result
from urnstat._results.building import build_result
from urnstat._results.combining import Part, e_value_tail
from urnstat._results.finding import LOG_LEVEL, briefly, located
from urnstat._sources.columns import Column, counted
from urnstat._tails.strata import Strata


@dataclass(frozen=True, repr=False, eq=False)
class GrowingResult(TableResult):
    """Each column keeps an equal part of alpha, whatever the others show, or fail to, at this look."""

    _columns: int = 1

    @classmethod
    def of(cls, table: TableResult, columns: int = 1) -> "GrowingResult":
        return cls(**{field.name: getattr(table, field.name) for field in fields(table)}, _columns=columns)

    @cached_property
    def _weights(self) -> dict[Any, float]:
        return dict.fromkeys(self._entries, 1 / self._columns)

    @cached_property
    def _log_adjusted(self) -> dict[Any, float]:
        return {
            key: min(entry.result.log_pvalue + math.log(self._columns / entry.alpha_share), 0.0)
            for key, entry in self._entries.items()
        }


def refuse_unit(unit: Any) -> None:
    if unit is not None:
        raise InputError(
            option("unit", unit),
            " may pick other rows as the table grows, so it cannot go with ",
            option("anytime", True),
            ". Keep only the first row of each unit, in order of time, and test those.",
        )


def with_every_value(reading: Reading, a: Column, b: Column) -> Reading:
    """Cuts follow the rows so far, so a column that is tested by its values has each of them counted."""
    if reading.forms is not None:
        return reading
    return replace(reading, first=counted(a).counts, second=counted(b).counts, cells=None)


def by_arrival(table: TableResult) -> GrowingResult:
    """One column's groups, each with a part of alpha that leaves room for any number still to come."""
    each = (1 - TOGETHER_SHARE) * share_by_arrival(len(table) + len(table.only_in_a) + len(table.only_in_b))
    entries = {}
    for key, entry in table._entries.items():
        share = TOGETHER_SHARE if isinstance(key, Together) else each
        entries[key] = replace(
            entry, alpha_share=entry.alpha_share * share, error_share=entry.error_share * share
        )
    return GrowingResult.of(replace(table, _entries=entries))


def stratified_look(
    outcomes: Outcomes, first: stratified.StratumCounts, second: stratified.StratumCounts, seen: int
) -> Result:
    """All groups together. `seen` also counts the groups that only one table has so far."""
    sides = StratumCounts.of(first), StratumCounts.of(second)
    totals = (np.bincount(side.positions, side.counts, outcomes.size).astype(np.int64) for side in sides)
    aligned = Aligned(outcomes, *totals)  # type: ignore[arg-type]
    log_e_value, terms = log_stratified_e_value(aligned, *sides, seen)
    (a, b), findings = (side.by_group() for side in sides), []
    if (
        log_e_value >= -LOG_LEVEL
        and (best := max(terms, key=lambda term: term.part.log_weighted)).part.log_weighted >= -LOG_LEVEL
    ):
        group = best.check.group(best.member)
        x, y = (side.by_group(group.holds(np.arange(outcomes.size))) for side in sides)
        own = Strata(x, a, x + y, a + b)
        finding = Finding(
            group.description, int(x.sum()), own.mean, -best.part.log_weighted, group.outcomes, int(y.sum())
        )
        findings.append(briefly(located(finding, group.span), stratified.standardized(own)))
    return build_result(
        [Part(1.0, e_value_tail(log_e_value), findings.copy)],
        Details(stratified.NO_DISTANCE, partial(stratified.plot_pooled, aligned)),
        hypothesis=stratified.HYPOTHESIS,
        statistic=log_e_value,
        samples=(int(a.sum()), int(b.sum())),
        anytime=True,
        distinct=outcomes.size,
    )
