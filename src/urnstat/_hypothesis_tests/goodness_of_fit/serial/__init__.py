"""Are the draws independent? Tests of their order, and of counts that are too even.

The tests of order are given the counts, so they hold for independent draws from any distribution, and need no
reference. docs/proofs/order.md shows why.
"""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from urnstat._data import Placement
from urnstat._hypothesis_tests.goodness_of_fit.serial import evenness, rectangles, repeats
from urnstat._hypothesis_tests.goodness_of_fit.serial.views import lags_to_try, views_of
from urnstat._results import Finding, Result
from urnstat._results.building import as_part, with_notes, with_parts
from urnstat._results.combining import Part, combine, in_proportion
from urnstat._results.finding import LOG_LEVEL
from urnstat._sources.sequences import Ordered, in_order, numbered
from urnstat._tails import Bracket

SERIAL_SHARE = 0.2
"""The part of alpha that a test with `serial=True` gives to these checks."""
_MOST_FINDINGS = 4
_DEPENDENT = "The draws do not look independent, and the distance holds only if they are."
_MOST_ORDERED = 2**25
"""The checks of order hold about 50 bytes for each draw, so they stop here."""


def with_serial_checks(result: Result, data: Any, placed: Placement) -> Result:
    """`result`, which is about `placed`, with the hypothesis that the draws in `data` are independent too."""
    samples = in_order(data)
    draws = (
        numbered(samples[:_MOST_ORDERED]) if samples is not None and len(samples) == placed.total else None
    )
    result = with_parts(result, [as_part(result, 1 - SERIAL_SHARE), serial_part(draws, placed, SERIAL_SHARE)])
    notes = []
    if draws is None:
        notes.append("The data have no order, so only the evenness of their counts was checked.")
    elif placed.total > _MOST_ORDERED:
        notes.append(f"The order was checked in the first {_MOST_ORDERED:,} samples.")
    result = with_notes(result, notes.copy)
    return replace(result, hypothesis=f"independent draws from {result.hypothesis}")


def serial_part(draws: Ordered | None, placed: Placement | None, weight: float) -> Part:
    """The checks of order, if there is one, and of evenness against the reference that `placed` is on."""
    checks: list[tuple[float, Iterable[Finding]]] = []
    if draws is not None:
        views = views_of(draws)
        lags = lags_to_try(views)
        checks += [
            (4, repeats.findings(draws, views, lags)),
            (2, rectangles.of_neighbours(views, lags)),
            (2, rectangles.of_places(views, draws.batches)),
        ]
        if len(draws.batches) > 1:
            checks.append((1, evenness.among_batches(views[0], draws.batches)))
    if placed is not None:
        checks.append((1, evenness.against_reference(placed)))
    weights = in_proportion([claim for claim, _ in checks])
    whole = combine(
        [_part(own, list(found)) for own, (_, found) in zip(weights, checks, strict=True)], weight
    )
    found = list(whole.findings())[:_MOST_FINDINGS]
    notes = [_DEPENDENT] if whole.tail.log_high <= LOG_LEVEL + math.log(weight) else []
    return replace(whole, findings=found.copy, notes=notes.copy, about_distance=False)


def _part(weight: float, found: list[Finding]) -> Part:
    """A check whose p-value is that of its strongest finding."""
    log_pvalue = min([0.0, *(finding.log_pvalue for finding in found)])
    return Part(weight, Bracket(log_pvalue, log_pvalue, "check that the draws are independent"), found.copy)
