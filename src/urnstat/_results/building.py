"""The one builder of results, and the ways in which a result may be revised."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from urnstat._arrays import Floats
from urnstat._results.combining import Part, ScreenedPart, combine, divide
from urnstat._results.finding import Finding
from urnstat._results.ratios import Ratios
from urnstat._results.result import Result
from urnstat._results.result_data import Details, DistanceBounds
from urnstat._tails.bracket import Bracket

Rewording = Callable[[Sequence[Finding]], Sequence[Finding]]


def build_result(
    parts: Sequence[Part | ScreenedPart],
    details: Details,
    *,
    hypothesis: str,
    statistic: float,
    samples: int | tuple[int, int],
    distinct: int,
    statistic_name: str = "auto",
    anytime: bool = False,
) -> Result:
    """The result of the test that has these parts. Two samples give the size of each."""
    return Result(
        hypothesis=hypothesis,
        statistic_name=statistic_name,
        statistic=float(statistic),
        samples=sum(samples) if isinstance(samples, tuple) else samples,
        sample_sizes=samples if isinstance(samples, tuple) else None,
        distinct=distinct,
        anytime=anytime,
        _details=details,
        **_fields_of(combine(parts)),
    )


def as_part(result: Result, weight: float) -> Part:
    """A whole test, as one part of a larger one."""
    tail = Bracket(result._log_low, result.log_pvalue, result.method, result.tight)
    return Part(weight, tail, partial(_findings_of, result), result._notes, result._about_distance)


def with_parts(result: Result, parts: Sequence[Part | ScreenedPart]) -> Result:
    """`result` with the p-value, findings and notes of these parts in place of its own. Its bounds stay."""
    return replace(result, **_fields_of(combine(parts)))


def at_share(result: Result, share: float, error_share: float | None = None) -> Result:
    """`result` as one of several: its p-value and findings get `share` of alpha, and so do its bounds.

    `error_share` gives the bounds another share.
    """
    error_share = share if error_share is None else error_share
    distance = result._details.distance
    return with_details(
        ratios_at_share(with_parts(result, [as_part(result, share)]), error_share),
        distance=distance if isinstance(distance, str) else partial(_wider, distance, error_share),
    )


def ratios_at_share(result: Result, share: float) -> Result:
    """`result` with bounds on ratios that get `share` of their error."""
    ratios = result._details.ratios
    return with_details(result, ratios=None if ratios is None else partial(_wider_ratios, ratios, share))


def with_details(result: Result, **changes: Any) -> Result:
    """`result` with other values in some fields of its `Details`."""
    return replace(result, _details=replace(result._details, **changes))


def with_findings(result: Result, reword: Rewording) -> Result:
    """`result` with findings that are made from its own, when they are first read."""
    return replace(result, _find=partial(_reworded, reword, result._find))


def with_notes(result: Result, notes: Callable[[], Sequence[str]]) -> Result:
    """`result` with more sentences at the end of its summary."""
    return replace(result, _notes=partial(_both, result._notes, notes))


def _fields_of(whole: Part) -> dict[str, Any]:
    return {
        "log_pvalue": float(whole.tail.log_high),
        "method": whole.tail.method,
        "tight": whole.tail.tight,
        "_log_low": whole.tail.log_low,
        "_find": whole.findings,
        "_notes": whole.notes,
        "_about_distance": whole.about_distance,
    }


# These are functions of the module, and not closures, so that a result can be pickled.


def _findings_of(result: Result) -> Sequence[Finding]:
    return result._findings


def _reworded(reword: Rewording, findings: Callable[[], Sequence[Finding]]) -> Sequence[Finding]:
    return reword(findings())


def _both(first: Callable[[], Sequence[str]], second: Callable[[], Sequence[str]]) -> list[str]:
    return [*first(), *second()]


def _wider(distance: DistanceBounds, share: float, error: float) -> tuple[float, float]:
    return distance(*divide(error, [share]))


def _wider_ratios(ratios: Callable[[], Ratios], share: float) -> Ratios:
    found = ratios()
    return replace(found, ends=partial(_wider_ends, found.ends, share))


def _wider_ends(
    ends: Callable[..., tuple[Floats, Floats]], share: float, bases: Floats, counts: Floats, error: float
) -> tuple[Floats, Floats]:
    return ends(bases, counts, *divide(error, [share]))
