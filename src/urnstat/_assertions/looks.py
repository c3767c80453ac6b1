"""The loop that every assertion runs: draw, look, and then fail, pass or go on."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NoReturn

from urnstat._assertions.drawing import Stream
from urnstat._assertions.schedule import Schedule
from urnstat._data import Placement
from urnstat._hypothesis_tests.goodness_of_fit.serial import serial_test
from urnstat._report.terminal import progress
from urnstat._results import Result
from urnstat._results.combining import SideTest, at_share, with_side_test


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
                side = _independence(streams, None if claim.tolerance else seen.placed)
                result = with_side_test(alone, side, serial)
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
            if serial and side.log_pvalue <= math.log(level * serial):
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
    ends = result._details.distance
    return not tolerance or (not isinstance(ends, str) and ends(error)[0] > tolerance)


def _independence(streams: Sequence[Stream[Any]], placed: Placement | None) -> SideTest:
    sides = [serial_test(stream.order(), placed) for stream in streams]
    if len(sides) == 1:
        return sides[0]
    which, side = min(zip(("first", "second"), sides, strict=True), key=lambda pair: pair[1].log_pvalue)
    cost = math.log(len(sides))
    findings = tuple(
        replace(
            found,
            description=f"in the {which} sampler, {found.description}",
            log_pvalue=found.log_pvalue + cost,
        )
        for found in side.findings
    )
    return replace(side, log_pvalue=side.log_pvalue + cost, findings=findings)


def _fail(reason: str, claim: Claim, result: Result) -> NoReturn:
    __tracebackhide__ = True
    failure = AssertionError(f"{reason}\n{claim.setting}\n{result}")
    vars(failure)["result"] = result
    raise failure
