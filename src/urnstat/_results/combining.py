"""Dividing alpha among several tests, or several looks, of the same draws: weighted Bonferroni."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from urnstat._arrays import Floats
from urnstat._results.finding import LOG_LEVEL, MOST_FINDINGS
from urnstat._results.ratios import Ratios
from urnstat._results.result import Finding, Result


@dataclass(frozen=True)
class SideTest:
    """A further test of a result's null hypothesis."""

    log_pvalue: float
    method: str
    findings: tuple[Finding, ...] = ()
    note: str = ""
    """Ends the summary, if there are findings."""
    about_distance: bool = True
    """False if it tests the order of the draws, and not their distribution."""


def at_share(result: Result, share: float) -> Result:
    """`result` as one of several: its p-value, findings and bounds get this share of their error."""
    cost, details = -math.log(share), result._details
    distance = details.distance
    return replace(
        result,
        log_pvalue=min(result.log_pvalue + cost, 0.0),
        _log_low=min(result._log_low + cost, 0.0),
        _details=replace(
            details,
            findings=partial(_dearer, details.findings, cost),
            distance=distance if isinstance(distance, str) else partial(_wider, distance, share),
            ratios=details.ratios and partial(_wider_ratios, details.ratios, share),
        ),
    )


def with_side_test(result: Result, side: SideTest, share: float) -> Result:
    """Gives `share` of alpha to `side`, and the rest to `result`. Its bounds stay as they are."""
    own = at_share(result, 1 - share)
    log_pvalue = side.log_pvalue - math.log(share)
    found = _dearer(lambda: side.findings, -math.log(share))
    noted = with_note(result, side.note) if found and side.note else result
    details = replace(noted._details, findings=partial(_together, found, own._details.findings))
    if log_pvalue >= own.log_pvalue:
        return replace(own, _log_low=min(own._log_low, log_pvalue), _details=details)
    low, details = min(own._log_low, log_pvalue), replace(details, about_distance=side.about_distance)
    return replace(own, log_pvalue=log_pvalue, _log_low=low, method=side.method, tight=True, _details=details)


def with_note(result: Result, note: str) -> Result:
    """`result` with one more sentence at the end of its summary."""
    return result._with_details(notes=partial(_noted, result._details.notes, note))


def _dearer(findings: Callable[[], Sequence[Finding]], cost: float) -> list[Finding]:
    raised = [replace(finding, log_pvalue=finding.log_pvalue + cost) for finding in findings()]
    return [finding for finding in raised if finding.log_pvalue <= LOG_LEVEL]


def _wider(
    distance: Callable[[float], tuple[float, float]], share: float, error: float
) -> tuple[float, float]:
    return distance(error * share)


def _wider_ratios(ratios: Callable[[], Ratios], share: float) -> Ratios:
    found = ratios()
    return replace(found, ends=partial(_wider_ends, found.ends, share))


def _wider_ends(
    ends: Callable[..., tuple[Floats, Floats]], share: float, bases: Floats, counts: Floats, error: float
) -> tuple[Floats, Floats]:
    return ends(bases, counts, error * share)


def _together(first: list[Finding], second: Callable[[], Sequence[Finding]]) -> list[Finding]:
    return sorted([*first, *second()], key=lambda finding: finding.log_pvalue)[:MOST_FINDINGS]


def _noted(notes: Callable[[], Sequence[str]], note: str) -> list[str]:
    return [*notes(), note]
