"""Do an old and a new sampler draw alike? docs/proofs/two-samplers.md shows why both errors hold."""

from dataclasses import replace
from typing import Any

import numpy as np

from urnstat._arrays import Floats
from urnstat._assertions.assertions import place_drawn
from urnstat._assertions.drawing import Sampler, Stream, check_sampler
from urnstat._assertions.goal import BATCH_SIZE, MAX_SAMPLES, Goal
from urnstat._assertions.looks import Claim, Snapshot, run
from urnstat._assertions.planners import schedule_for_reals, schedule_for_two_counts
from urnstat._assertions.rows import RowStream, of_two_vectors
from urnstat._assertions.tallies import CountTally, Tally
from urnstat._data import Counts, Distribution, align
from urnstat._data.unnamed import shows_support
from urnstat._errors import InputError
from urnstat._hypothesis_tests.homogeneity.real_pairs import RealPair
from urnstat._hypothesis_tests.homogeneity.tuned_pair import PairCounts
from urnstat._hypothesis_tests.homogeneity.two_sample import judge_aligned
from urnstat._labels.values import show
from urnstat._planning.arguments import check_error
from urnstat._planning.empirical_distances import TwoSampleKuiper
from urnstat._results import Result
from urnstat._sources import as_support, count
from urnstat._sources.reals import ascending
from urnstat._sources.rows import Rows

_SUPPORT = "support=, the outcomes that can occur or their number, such as range(1, 7) or 1000"
_ENOUGH_TO_TELL = 5000
"""If this many draws are all whole, the samplers are taken to be discrete."""


def assert_same_distribution(
    sampler: Sampler,
    other: Sampler,
    *,
    epsilon: float | None = None,
    support: Any = None,
    samples: int | None = None,
    delta: float | None = None,
    alpha: float | None = None,
    tolerance: float = 0,
    serial: bool = True,
    max_samples: int = MAX_SAMPLES,
    batch_size: int = BATCH_SIZE,
) -> Result:
    """Do an old and a new sampler draw alike? If not, raises an AssertionError whose `result` says how.

    It draws equally from both, stops early and checks order, as `assert_distribution` does. All draws must be
    independent, so do not give both one seed. Samplers within `tolerance` of each other then fail with
    probability at most `alpha`. Given `epsilon`, two that are at least that far apart pass with probability
    at most `delta`. Either chance alone sets both, and they are 1e-9 by default. Given `samples` in place of
    `epsilon`, at most that many are drawn from each, and no miss rate is promised.

    `support` is the outcomes that can occur, or a number that they cannot exceed; a draw outside it fails.
    Distances are then total variation. With ``support=float`` they are on intervals, for any numbers, as
    float64. With `epsilon`, real numbers need no `support` and all other outcomes do. Without either, rows
    of floats are compared as vectors.

    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> old = lambda size: rng.binomial(1, 0.5, (size, 9)).sum(axis=1)
    >>> new = lambda size: rng.binomial(9, 0.5, size)
    >>> assert_same_distribution(old, new, epsilon=0.05, support=range(10)).distance().verdict(0.05)
    'within'
    """
    __tracebackhide__ = True
    check_sampler("sampler", sampler)
    check_sampler("other", other)
    alpha = None if alpha is None else check_error("alpha", alpha, 1e-9)
    delta = (alpha or 1e-9) if delta is None else check_error("delta", delta, 1e-9)
    goal = Goal(
        epsilon=epsilon,
        samples=samples,
        alpha=alpha or delta,
        delta=delta,
        tolerance=tolerance,
        serial=serial,
        max_samples=max_samples,
        batch_size=batch_size,
    ).checked()
    fault = f"are more than {goal.tolerance} apart" if goal.tolerance else "differ"
    claim = Claim(goal, f"The two samplers {fault}", f"Options: {goal}.")
    if support is float or (support is None and epsilon is not None):
        return _compare_numbers(claim, (sampler, other), declared=support is float)
    if support is None:
        return _compare_rows_or_labels(claim, (sampler, other))
    outcomes = as_support(support)
    first, second = Stream(sampler, CountTally(), goal), Stream(other, CountTally(), goal)
    return run(
        claim,
        schedule_for_two_counts(goal, outcomes),
        [first, second],
        lambda size: _of_counts(first.draw_to(size), second.draw_to(size), outcomes),
    )


def _compare_rows_or_labels(claim: Claim, samplers: tuple[Sampler, Sampler]) -> Result:
    """With no support and no epsilon. Rows of floats are vectors, and all else is counted."""
    __tracebackhide__ = True
    streams = [RowStream(each, claim.goal) for each in samplers]

    def snapshot(size: int) -> Snapshot[PairCounts]:
        first, second = drawn = [stream.draw_rows_to(size) for stream in streams]
        if isinstance(first, Rows) and isinstance(second, Rows):
            return of_two_vectors(first, second)
        first, second = (count(each.values) if isinstance(each, Rows) else each for each in drawn)
        return _of_counts(first, second, None)

    return run(claim, schedule_for_two_counts(claim.goal, None), streams, snapshot)


def _compare_numbers(claim: Claim, samplers: tuple[Sampler, Sampler], *, declared: bool) -> Result:
    """Compares on intervals. Unless the user `declared` that, whole numbers are refused."""
    __tracebackhide__ = True
    goal = claim.goal
    if goal.samples is not None and goal.samples > RealPair.MOST_SAMPLES:
        raise ValueError(f"Real numbers are held in memory, so samples is at most {RealPair.MOST_SAMPLES:,}.")
    schedule = schedule_for_reals(goal, TwoSampleKuiper())
    streams = [Stream(each, _ValueTally(), goal) for each in samplers]
    told_by = min([_ENOUGH_TO_TELL, *(look.samples for look in schedule.looks if look.rule)])

    def snapshot(size: int) -> Snapshot[RealPair]:
        first, second = (stream.draw_to(size) for stream in streams)
        if not declared and size >= told_by and _are_whole(first) and _are_whole(second):
            raise ValueError(
                f"Both samplers give whole numbers. For a total variation distance of "
                f"epsilon={goal.epsilon}, give {_SUPPORT}. To compare them only on intervals of values, "
                "give support=float."
            )
        pair = RealPair(first, second)
        return Snapshot(lambda _: pair.test(), pair)

    return run(claim, schedule, streams, snapshot)


class _ValueTally(Tally[Floats]):
    """Every number drawn, in ascending order. With no reference there are no fixed cells to count them on."""

    def __init__(self) -> None:
        self._parts: list[Floats] = []

    def add(self, drawn: object) -> int:
        try:
            values, counts, missing = ascending(drawn, "sampler's output", exact=True)
        except InputError as error:
            raise ValueError(
                f"They must be real numbers, unless you give {_SUPPORT}. No miss rate is proven for vectors, "
                "so for those give samples=20_000 in place of epsilon."
            ) from error
        self._parts.append(np.repeat(np.append(values, np.nan), np.append(counts, missing)))
        return len(self._parts[-1])

    def total(self) -> Floats:
        self._parts = [values := np.concatenate(self._parts)]
        values.sort()
        return values


def _are_whole(values: Floats) -> bool:
    return not np.any(np.floor(values) < values)


def _of_counts(first: Counts, second: Counts, support: Distribution | None) -> Snapshot[PairCounts]:
    # Rare labels can look respelled by chance, far more often than a sound sampler may fail.
    aligned = align(first, second, literal=True)
    seen = Snapshot(lambda epsilon: judge_aligned(aligned, epsilon=epsilon), (aligned.first, aligned.second))
    if support is None:
        return seen
    if not support._unnamed:
        for which, counts in (("first", first), ("second", second)):
            if outside := place_drawn(counts, support).impossible:
                return replace(
                    seen, broken=f"The {which} sampler returned {show(outside)}, outside the support."
                )
        return seen
    size, distinct, pooled = support._layout.size, len(aligned.first), first + second
    if distinct > size:
        return replace(seen, broken=f"The samplers returned {distinct:,} outcomes, more than support={size}.")
    if (
        distinct == size
        or _spans_at_most(pooled, size)
        or shows_support(pooled._labels, pooled._counts, size)
    ):
        return seen
    return replace(
        seen,
        unchecked=f"The support is only a number, and nothing shows that labels such as {show(pooled)} can "
        f"take just {size:,} values, so the chance of a miss cannot be bounded. List the labels, or number "
        "the outcomes.",
    )


def _spans_at_most(counts: Counts, size: int) -> bool:
    """Whether the outcomes are whole numbers in one range of this size, so that no more can be among them."""
    if not len(counts._labels):
        return True
    low, high = counts._labels[[0, -1]].tolist()
    whole = counts._labels.dtype.kind == "i" or all(
        isinstance(label, int) for label in counts._labels.tolist()
    )
    return whole and high - low + bool(counts._missing) < size
