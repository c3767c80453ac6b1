"""The loop that every assertion runs: draw, look, and then fail, pass or go on."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Generic, NoReturn

from urnstat._assertions.drawing import Stream
from urnstat._assertions.goal import Goal
from urnstat._assertions.schedule import Schedule
from urnstat._data import Placement
from urnstat._hypothesis_tests.goodness_of_fit.serial import serial_part
from urnstat._labels.integers import Array
from urnstat._planning.planner import Sample
from urnstat._report.terminal import progress
from urnstat._results import Report, Result
from urnstat._results.building import as_part, at_share, with_parts
from urnstat._results.combining import Part, combine, divide


@dataclass(frozen=True)
class Snapshot(Generic[Sample]):
    """The draws so far, as one assertion sees them."""

    test: Callable[[float | None], Result]
    """The test of exact equality, tuned to an epsilon if it is given one."""
    sample: Sample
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

    goal: Goal
    differs: str
    """The sentence that says that the distribution is wrong."""
    setting: str
    """The reference and the options, for the reader of a failure."""
    parameters: Callable[[], dict[str, Array]] = dict
    """Those of the draws that a failure carries."""


def run(
    claim: Claim,
    schedule: Schedule[Sample],
    streams: Sequence[Stream[object]],
    snapshot: Callable[[int], Snapshot[Sample]],
) -> Result:
    """`snapshot(samples)` draws from `streams` up to a look. The result holds over all the looks together."""
    __tracebackhide__ = True
    goal, last, serial_share = claim.goal, schedule.looks[-1], schedule.serial_share
    chance = f"(A false alarm has probability at most {goal.alpha:g}.)"
    levels = divide(goal.alpha, [look.share for look in schedule.looks])
    with progress("Testing the sampler", lambda: streams[0].drawn / last.samples):
        for look, level in zip(schedule.looks, levels, strict=True):
            distribution_level, order_level = divide(level, [1 - serial_share, serial_share])
            seen = snapshot(look.samples)
            tested = result = seen.test(goal.epsilon if look is last else None)
            dependent = False
            if serial_share:
                order = _order_part(streams, None if goal.tolerance else seen.placed, serial_share)
                result = with_parts(tested, [as_part(tested, 1 - serial_share), order])
                dependent = order.tail.log_high <= math.log(order_level)
            result = at_share(result, look.share)
            if seen.broken:
                fail(seen.broken, claim, result, streams)
            passed = look.rule is not None and not look.rule().rejects(seen.sample)
            if look is not last or look.rule is None:
                differs = _is_beyond(tested, goal.tolerance, distribution_level)
            elif goal.tolerance:  # The last rule was planned for the whole of that level.
                differs = not passed
            else:
                differs = not passed or _is_beyond(tested, 0.0, distribution_level)
            if differs:
                fail(f"{claim.differs}. {chance}", claim, result, streams)
            if dependent:
                result = replace(result, hypothesis="independent draws")
                # Too few repeats are also what a source with more outcomes gives.
                doubt = ", or have more outcomes than the support" if seen.unchecked else ""
                fail(f"The draws are not independent{doubt}. {chance}", claim, result, streams)
            if passed and not seen.unchecked:
                break
    if goal.epsilon is not None and seen.unchecked:
        fail(seen.unchecked, claim, result, streams)
    return result


def _is_beyond(result: Result, tolerance: float, error: float) -> bool:
    """Whether the distance is proven to exceed the tolerance, except with the chance `error`."""
    if result.log_pvalue > math.log(error):
        return False
    report = Report(result, error)
    return not tolerance or (report.has_distance and report.interval().low > tolerance)


def _order_part(streams: Sequence[Stream[object]], placed: Placement | None, weight: float) -> Part:
    """The checks that the draws are independent. Two samplers have half of the weight each."""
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


def fail(reason: str, claim: Claim, result: Result, streams: Sequence[Stream[object]]) -> NoReturn:
    """Raises the failure. Of two samplers, its `draws` are a pair."""
    __tracebackhide__ = True
    failure = AssertionError(f"{reason}\n{claim.setting}\n{result}")
    draws = tuple(stream.first_draws() for stream in streams)
    vars(failure).update(
        result=result, draws=draws if len(draws) > 1 else draws[0], parameters=claim.parameters()
    )
    raise failure
