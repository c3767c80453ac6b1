"""What changes when tables grow and are tested again and again: nothing may be tuned to the rows so far.

docs/proofs/anytime.md gives the reasons.
"""

from functools import partial
from typing import Any

import numpy as np

from urnstat._data import Aligned
from urnstat._data.outcomes import Listed
from urnstat._drift import stratified
from urnstat._drift.anytime_strata import StratumCounts, log_stratified_e_value
from urnstat._errors import InputError, option
from urnstat._results import Details, Finding, Result
from urnstat._results.building import build_result
from urnstat._results.combining import Part, e_value_tail
from urnstat._results.finding import LOG_LEVEL, briefly, located
from urnstat._tails.strata import Strata


def refuse_unit(unit: Any) -> None:
    if unit is not None:
        raise InputError(
            option("unit", unit),
            " may pick other rows as the table grows, so it cannot go with ",
            option("anytime", True),
            ". Keep only the first row of each unit, in order of time, and test those.",
        )


def stratified_look(
    outcomes: Listed, first: stratified.StratumCounts, second: stratified.StratumCounts, seen: int
) -> Result:
    """All groups together. `seen` also counts the groups that only one table has so far."""
    sides = StratumCounts.of(first), StratumCounts.of(second)
    totals = (np.bincount(side.positions, side.counts, outcomes.size).astype(np.int64) for side in sides)
    aligned = Aligned(outcomes, *totals)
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
