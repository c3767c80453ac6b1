"""The loop that every assertion runs: draw, look, and then fail, pass or go on."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NoReturn

from urnstat._assertions.drawing import Stream
from urnstat._assertions.schedule import Schedule
from urnstat._data import Placement
from urnstat._hypothesis_tests.goodness_of_fit.serial import serial_part
from urnstat._report.terminal import progress
from urnstat._results import Report, Result
from urnstat._results.building import as_part, at_share, with_parts
from urnstat._results.combining import Part, combine


@dataclass(frozen=True)
class Snapshot:
    """The draws so far, as one assertion sees them."""

    test: Callable[[float | None], Result]
    """The test of exact equality, tuned to an epsilon if it is given one."""
    sample: Any = None
    """What the `rejects` of a planned rule takes."""
    placed: Placement | None = None
    """The counts on the cells of the reference, if there is one."""
    broken: str = ""
    """Why the assertion fails whatever the tolerance."""
    unchecked: str = ""
    """Why no miss rate can be promised yet."""


@dataclass(frozen=True)
class Claim:
    """What is asserted, and the words for its failure."""

    error: float
    tolerance: float
    differs: str
    setting: str
    """The reference and the options, for the reader of a failure."""


def run(
    claim: Claim, schedule: Schedule, streams: Sequence[Stream[Any]], snapshot: Callable[[int], Snapshot]
) -> Result:
    """`snapshot(samples)` draws from `streams` up to a look. The result holds over all the looks together."""
    __tracebackhide__ = True
    last, serial = schedule.looks[-1], schedule.serial_share
    with progress("Testing the sampler", lambda: streams[0].drawn / last.samples):
        for look in schedule.looks:
            seen = snapshot(look.samples)
            alone = seen.test(schedule.epsilon if look is last else None)
            result, level = alone, claim.error * look.share
            if serial:
                side = _independence(streams, None if claim.tolerance else seen.placed, serial)
                result = with_parts(alone, [as_part(alone, 1 - serial), side])
            result = at_share(result, look.share)
            if seen.broken:
                _fail(seen.broken, claim, result)
            chance = f"(A false alarm has probability at most {claim.error:g}.)"
            decisive = look is last and look.rule is not None
            far = look.rule is None or look.rule().rejects(seen.sample)
            # With a tolerance, the last rule takes the whole of that look's share.
            shown = not (decisive and claim.tolerance) and _is_beyond(
                alone, claim.tolerance, level * (1 - serial)
            )
            if shown or (decisive and far):
                _fail(f"{claim.differs}. {chance}", claim, result)
            if serial and side.tail.log_high <= math.log(level * serial):
                result = replace(result, hypothesis="independent draws")
                # Too few repeats are also what a source with more outcomes gives.
                doubt = ", or have more outcomes than the support" if seen.unchecked else ""
                _fail(f"The draws are not independent{doubt}. {chance}", claim, result)
            if not far and not seen.unchecked:
                break
    if schedule.epsilon is not None and seen.unchecked:
        _fail(seen.unchecked, claim, result)
    return result


def _is_beyond(result: Result, tolerance: float, error: float) -> bool:
    if result.log_pvalue > math.log(error):
        return False
    report = Report(result, error)
    return not tolerance or (report.has_distance and report.interval().low > tolerance)


def _independence(streams: Sequence[Stream[Any]], placed: Placement | None, weight: float) -> Part:
    if len(streams) == 1:
        return serial_part(streams[0].order(), placed, weight)
    parts = []
    for which, stream in zip(("first", "second"), streams, strict=True):
        part = serial_part(stream.order(), placed, weight / 2)
        found = [
            replace(finding, description=f"in the {which} sampler, {finding.description}")
            for finding in part.findings()
        ]
        parts.append(replace(part, weight=0.5, findings=found.copy))
    return combine(parts, weight)


def _fail(reason: str, claim: Claim, result: Result) -> NoReturn:
    __tracebackhide__ = True
    failure = AssertionError(f"{reason}\n{claim.setting}\n{result}")
    vars(failure)["result"] = result
    raise failure
