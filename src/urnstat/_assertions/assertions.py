"""One-line checks of a sampler, for test suites."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import Any

from urnstat._assertions.drawing import Stream, check_sampler
from urnstat._assertions.goal import BATCH_SIZE, MAX_SAMPLES, Goal
from urnstat._assertions.looks import Claim, Snapshot, run
from urnstat._assertions.parameters import assert_with_parameters
from urnstat._assertions.planners import schedule_for_counts, schedule_for_reals
from urnstat._assertions.rows import assert_rows
from urnstat._assertions.tallies import CountTally, PitTally
from urnstat._data import Counts, Distribution, Placement, place
from urnstat._data.laws.continuous import Continuous
from urnstat._data.laws.from_scipy import is_scipy
from urnstat._data.laws.from_torch import is_torch
from urnstat._data.quantile_cells import PitValues
from urnstat._hypothesis_tests.default import deep_test
from urnstat._hypothesis_tests.goodness_of_fit.continuous import continuous_test
from urnstat._hypothesis_tests.goodness_of_fit.one_sample import judge_placement
from urnstat._hypothesis_tests.rows import row_law
from urnstat._planning.arguments import check_error
from urnstat._planning.empirical_distances import Kuiper
from urnstat._report import words
from urnstat._results import Result
from urnstat._sources import as_reference


def assert_distribution(
    sampler: Callable[..., Any],
    reference: Any,
    *,
    epsilon: float | None = None,
    samples: int | None = None,
    parameters: Mapping[str, Any] | None = None,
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
    A law of vectors or of subsets takes only `samples`.

    `parameters` maps names to laws or lists, from which each draw gets its own values. The sampler is then
    called as ``sampler(size, **arrays)``, ``reference(**arrays)`` is the law, and a failure says where it
    breaks. This takes `samples`. Any failure carries its first 100,000 `draws` and their `parameters`.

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
    delta = check_error("delta", delta, 1e-9)
    goal = Goal(
        epsilon=epsilon,
        samples=samples,
        alpha=delta,
        delta=delta,
        tolerance=tolerance,
        serial=serial,
        max_samples=max_samples,
        batch_size=batch_size,
    ).checked()
    if parameters is not None:
        return assert_with_parameters(sampler, reference, parameters, goal)
    if of_rows := row_law(reference):
        return assert_rows(sampler, of_rows, goal)
    law = as_reference(reference)
    fault = f"is more than {goal.tolerance} from" if goal.tolerance else "does not follow"
    setting = f"Reference: {_reference_words(reference, law)}; {goal}."
    claim = Claim(goal, f"The sampler {fault} the reference", setting)
    log_delta = math.log(delta)
    if isinstance(law._law, Continuous):
        reals = Stream(sampler, PitTally(law._law), goal)
        return run(
            claim,
            schedule_for_reals(goal, Kuiper()),
            [reals],
            lambda size: _of_pit_values(reals.draw_to(size), log_delta),
        )
    stream = Stream(sampler, CountTally(), goal)
    return run(
        claim,
        schedule_for_counts(goal, law),
        [stream],
        lambda size: _of_counts(stream.draw_to(size), law, log_delta),
    )


def _reference_words(given: Any, reference: Distribution) -> str:
    """The reference, as near as can be to the way in which it was typed."""
    if isinstance(given, Integral):
        return f"{words.label(int(given))} equally likely outcomes"
    if isinstance(given, range):
        return f"uniform on {given}"
    if is_torch(given):
        return " ".join(str(given).split())
    if not is_scipy(given):
        return words.printable(repr(reference))
    if not hasattr(given, "ppf"):
        return " ".join(str(given).split())
    arguments = [*getattr(given, "args", ()), *(f"{k}={v}" for k, v in getattr(given, "kwds", {}).items())]
    return f"{getattr(given, 'dist', given).name}({', '.join(map(str, arguments))})"


def _of_pit_values(pit_values: PitValues, log_delta: float) -> Snapshot[PitValues]:
    return Snapshot(
        lambda epsilon: continuous_test(pit_values, epsilon=epsilon, log_level=log_delta),
        pit_values,
        pit_values.placed,
        _broken(pit_values.impossible),
    )


def _of_counts(counts: Counts, reference: Distribution, log_delta: float) -> Snapshot[Placement]:
    placed = place_drawn(counts, reference)
    return Snapshot(
        lambda epsilon: judge_placement(
            placed, epsilon=epsilon, tail=None if epsilon else partial(deep_test, log_delta)
        ),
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
