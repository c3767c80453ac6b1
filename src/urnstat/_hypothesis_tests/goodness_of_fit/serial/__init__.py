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
from urnstat._results.combining import SideTest, with_note, with_side_test
from urnstat._results.finding import LOG_LEVEL
from urnstat._results.result import Finding, Result
from urnstat._sources.sequences import Ordered, in_order, numbered

SERIAL_SHARE = 0.2
"""The part of alpha that a test with `serial=True` gives to these checks."""
_MOST_FINDINGS = 4
_MOST_ORDERED = 2**25
"""The checks of order hold about 50 bytes for each draw, so they stop here."""


def with_serial_checks(result: Result, data: Any, placed: Placement) -> Result:
    """`result`, which is about `placed`, with the hypothesis that the draws in `data` are independent too."""
    samples = in_order(data)
    draws = (
        numbered(samples[:_MOST_ORDERED]) if samples is not None and len(samples) == placed.total else None
    )
    result = with_side_test(result, serial_test(draws, placed), SERIAL_SHARE)
    if draws is None:
        result = with_note(
            result, "The data have no order, so only the evenness of their counts was checked."
        )
    elif placed.total > _MOST_ORDERED:
        result = with_note(result, f"The order was checked in the first {_MOST_ORDERED:,} samples.")
    return replace(result, hypothesis=f"independent draws from {result.hypothesis}")


def serial_test(draws: Ordered | None, placed: Placement | None = None) -> SideTest:
    """The checks of order, if there is one, and of evenness against the reference that `placed` is on."""
    parts: list[tuple[float, Iterable[Finding]]] = []
    if draws is not None:
        views = views_of(draws)
        lags = lags_to_try(views)
        parts += [
            (4, repeats.findings(draws, views, lags)),
            (2, rectangles.of_neighbours(views, lags)),
            (2, rectangles.of_places(views, draws.batches)),
        ]
        if len(draws.batches) > 1:
            parts.append((1, evenness.among_batches(views[0], draws.batches)))
    if placed is not None:
        parts.append((1, evenness.against_reference(placed)))
    total = sum(weight for weight, _ in parts)
    found = [
        replace(finding, log_pvalue=finding.log_pvalue - math.log(weight / total))
        for weight, findings in parts
        for finding in findings
    ]
    found.sort(key=lambda finding: finding.log_pvalue)
    return SideTest(
        min(found[0].log_pvalue, 0.0) if found else 0.0,
        "check that the draws are independent",
        tuple(finding for finding in found[:_MOST_FINDINGS] if finding.log_pvalue <= LOG_LEVEL),
        "The draws do not look independent, and the distance holds only if they are.",
        about_distance=False,
    )
