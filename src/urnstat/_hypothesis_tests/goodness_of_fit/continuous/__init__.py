"""Do real numbers come from a continuous distribution? The default test of their cells, and two more."""

from dataclasses import replace
from functools import partial

from urnstat._arguments import check_fraction
from urnstat._blas import one_thread
from urnstat._data.quantile_cells import BLUR, PitValues
from urnstat._groups.evidence import Evidence
from urnstat._groups.groups import ObservedStatistic
from urnstat._hypothesis_tests.default import deep_parts, with_everyday_part
from urnstat._hypothesis_tests.goodness_of_fit.continuous.notes import hidden_mass
from urnstat._hypothesis_tests.goodness_of_fit.continuous.smooth import smooth_parts
from urnstat._hypothesis_tests.goodness_of_fit.continuous.values import in_values
from urnstat._hypothesis_tests.goodness_of_fit.one_sample import judge_placement
from urnstat._intervals import intervals
from urnstat._results import Result
from urnstat._results.building import with_details
from urnstat._results.combining import Part, combine, within
from urnstat._tails import Bracket

__all__ = ["PLANNED_SHARE", "UNSEEN", "check_statistic", "continuous_test", "in_values"]

PLANNED_SHARE = 0.6
"""The part of alpha that Kuiper's test gets when an epsilon is given. Plans rest on that test alone."""
_UNPLANNED_SHARE = 0.05
_SMOOTH_SHARE = 0.65
UNSEEN = 4 * BLUR
"""How far the true distance of a sample may be above its `gap`."""


def continuous_test(
    pit_values: PitValues,
    *,
    statistic: str = "auto",
    epsilon: float | None = None,
    log_level: float | None = None,
) -> Result:
    """`identity_test`, for the PIT values of a sample under a continuous reference.

    Given one small level, a p-value that is not below it may be given as 1.
    """
    check_statistic(statistic)
    if epsilon is not None:
        check_fraction("epsilon", epsilon, 0.05)
    placed = pit_values.placed
    planned = epsilon is not None
    tail = Bracket.at(intervals.log_kuiper_tail(pit_values.gap, pit_values.total), "Kuiper's test")
    kuiper = Part(PLANNED_SHARE if planned else _UNPLANNED_SHARE, tail)
    result = judge_placement(placed, tail=partial(_tail, pit_values, kuiper, planned, log_level))
    distance = partial(_distance, pit_values)
    result = with_details(result, distance=distance, metric="interval", null_mean=None)
    return in_values(
        replace(result, statistic=pit_values.gap), pit_values, placed, combine([kuiper]).tail.log_high
    )


def _tail(
    pit_values: PitValues,
    kuiper: Part,
    planned: bool,
    log_level: float | None,
    cells: Evidence,
    omnibus: ObservedStatistic,
) -> Bracket:
    """A plan counts on Kuiper's share at every level, so then there is no everyday part."""
    with one_thread():
        on_cells = deep_parts(cells, omnibus) if cells.line.size > 1 else []
        others = [*within(_SMOOTH_SHARE, smooth_parts(pit_values)), *within(1 - _SMOOTH_SHARE, on_cells)]
        parts = [kuiper, *within(1 - kuiper.weight, others)]
        if planned or log_level is not None:
            return combine(parts, enough=log_level or 0.0).tail
        return with_everyday_part(cells, omnibus, parts)


def check_statistic(statistic: object) -> None:
    if statistic != "auto":
        raise ValueError(
            f"A continuous reference takes only the default statistic, 'auto', not {statistic!r}. For "
            "another, round the samples and test them against the reference rounded to the same step."
        )


def _distance(pit_values: PitValues, error: float) -> tuple[float, float]:
    low, high = intervals.ends(pit_values.gap, (pit_values.total,), error)
    return low, high + UNSEEN + hidden_mass(pit_values)
