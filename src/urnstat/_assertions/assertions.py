"""One-line checks of a sampler, for test suites."""

from dataclasses import replace
from typing import Any

from urnstat._arguments import check_fraction, check_whole
from urnstat._assertions import arguments
from urnstat._assertions.drawing import Sampler, Stream, check_sampler
from urnstat._assertions.looks import Claim, Snapshot, run
from urnstat._assertions.schedule import Planner, Schedule, budget_schedule, planned_schedule
from urnstat._assertions.tallies import CountTally, PitTally
from urnstat._assertions.tolerance import TolerantPlanner, learning_schedule
from urnstat._data import Counts, Distribution, Placement, place
from urnstat._data.laws.continuous import Continuous
from urnstat._data.quantile_cells import PitValues
from urnstat._hypothesis_tests.goodness_of_fit.continuous import PLANNED_SHARE, continuous_test
from urnstat._hypothesis_tests.goodness_of_fit.one_sample import judge_placement
from urnstat._planning.arguments import check_epsilon, farthest
from urnstat._planning.continuous import KuiperPlanner
from urnstat._planning.one_sample import planner_for
from urnstat._results import Result
from urnstat._sources import as_reference

BATCH_SIZE = 100_000
MAX_SAMPLES = 200_000_000
_HOPELESS = 100
"""No plan is sought if its rough size is this many times the limit."""


def assert_distribution(
    sampler: Sampler,
    reference: Any,
    *,
    epsilon: float | None = None,
    samples: int | None = None,
    delta: float = 1e-9,
    tolerance: float = 0,
    serial: bool = True,
    max_samples: int = MAX_SAMPLES,
    batch_size: int = BATCH_SIZE,
) -> Result:
    """Does `sampler` draw from `reference`? If not, raises an AssertionError whose `result` has the findings.

    `sampler(size)` returns `size` samples, or rows, and is called with at most `batch_size`. Distances are
    total variation, or on intervals if the reference is continuous. With `serial`, the order of the draws
    must also look independent.

    A sampler whose draws are independent and within `tolerance` of the reference fails with probability at
    most `delta`. Given `epsilon`, one at least that far away passes with probability at most `delta`; drawing
    stops as soon as the answer is known, and a plan past `max_samples` is refused before it starts. Given
    `samples` instead, at most that many are drawn and no miss rate is promised.

    With a tolerance, an impossible outcome counts only by its mass, and the result's p-value, which is for
    exact equality, may be tiny. A NaN always fails, unless the reference has the outcome None.

    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> result = assert_distribution(lambda size: rng.integers(1, 7, size), range(1, 7), epsilon=0.02)
    >>> result.pvalue > 1e-9
    True
    """
    __tracebackhide__ = True
    check_sampler("sampler", sampler)
    check_goal(epsilon, samples)
    delta, tolerance = check_fraction("delta", delta, 1e-9), arguments.check_tolerance(tolerance)
    most, batch_size = check_whole("max_samples", max_samples), check_whole("batch_size", batch_size)
    law = as_reference(reference)
    if epsilon is None:
        schedule = budget_schedule(arguments.check_budget(samples, most), serial=serial)
    else:
        schedule = _planned(law, epsilon, delta, tolerance, most, serial)
    options = arguments.setting(epsilon=epsilon, samples=samples, tolerance=tolerance)
    fault = f"is more than {tolerance} from" if tolerance else "does not follow"
    setting = f"Reference: {arguments.reference_words(reference, law)}; {options}."
    claim = Claim(delta, tolerance, f"The sampler {fault} the reference", setting)
    if isinstance(law._law, Continuous):
        reals = Stream(sampler, PitTally(law._law), batch_size, ordered=serial)
        return run(claim, schedule, [reals], lambda size: _of_pit_values(reals.draw_to(size)))
    stream = Stream(sampler, CountTally(), batch_size, ordered=serial)
    return run(claim, schedule, [stream], lambda size: _of_counts(stream.draw_to(size), law))


def check_goal(epsilon: float | None, samples: int | None) -> None:
    if (epsilon is None) == (samples is None):
        raise ValueError(
            "Give either epsilon, the least distance that must be caught, such as 0.02, or samples, the most "
            "to draw, but not both."
        )


def plan_looks(
    exact: Planner,
    tolerant: Planner,
    epsilon: float,
    delta: float,
    most: int,
    *,
    serial: bool,
    reach: float = 1.0,
    lost: float = 0.0,
) -> Schedule:
    """The looks for `epsilon`, or an error that says what is within reach.

    No distance exceeds `reach`, and the mass `lost` is tested only in blocks.
    """
    tolerance, epsilon = tolerant.tolerance, check_epsilon(epsilon, reach)
    planner = tolerant if tolerance else exact
    if tolerance >= epsilon:
        raise ValueError(
            f"tolerance={tolerance} must be below epsilon={epsilon}: samplers within the first must pass, "
            "and those beyond the second must fail. The wider the gap, the fewer the samples."
        )
    if epsilon <= tolerance + lost:
        raise ValueError(
            f"{lost:.3g} of the reference's mass is too finely spread to test outcome by outcome, so "
            f"epsilon={epsilon} cannot be promised, and none were drawn. {arguments.BUDGET}"
        )
    schedule = None
    if exact.guess(epsilon) < _HOPELESS * most:
        untolerant = exact if tolerance else None
        schedule = planned_schedule(planner, epsilon, delta, most, serial=serial, exact=untolerant)
        schedule = schedule or learning_schedule(planner, epsilon, delta, most, serial)
    if schedule is None:
        hopeful = exact.guess(reach / 2) < _HOPELESS * most
        raise ValueError(arguments.refusal(planner, epsilon, delta, most, reach if hopeful else None))
    return schedule


def _planned(
    reference: Distribution, epsilon: float, delta: float, tolerance: float, most: int, serial: bool
) -> Schedule:
    exact: Planner
    tolerant: Planner
    if isinstance(reference._law, Continuous):
        exact, reach = KuiperPlanner(delta * PLANNED_SHARE, delta), 1.0
        tolerant = KuiperPlanner(delta, delta, tolerance)
    else:
        exact, reach = planner_for(reference, "auto", "direct", delta, delta), farthest(reference)
        tolerant = TolerantPlanner(reference._layout, delta, delta, tolerance)
    lost = (tolerant if tolerance else exact).lost
    return plan_looks(exact, tolerant, epsilon, delta, most, serial=serial, reach=reach, lost=lost)


def _of_pit_values(levels: PitValues) -> Snapshot:
    return Snapshot(
        lambda epsilon: continuous_test(levels, epsilon=epsilon),
        levels,
        levels.placed,
        _broken(levels.impossible),
    )


def _of_counts(counts: Counts, reference: Distribution) -> Snapshot:
    placed = place_drawn(counts, reference)
    return Snapshot(
        lambda epsilon: judge_placement(placed, epsilon=epsilon),
        placed,
        placed,
        _broken(placed.impossible),
        "" if placed.checked else placed.unchecked_reason,
    )


def place_drawn(counts: Counts, reference: Distribution) -> Placement:
    """In data a missing value is bad input, but from a sampler it is an impossible outcome."""
    if not counts._missing or reference.pmf(None):
        return place(counts, reference, strict=False)
    placed = place(counts._present(), reference, strict=False)
    impossible = placed.impossible + Counts({None: counts._missing})
    return replace(placed, total=counts.total, distinct=len(counts), impossible=impossible)


def _broken(impossible: Counts) -> str:
    return "The sampler returned NaN or None." if impossible._missing else ""
