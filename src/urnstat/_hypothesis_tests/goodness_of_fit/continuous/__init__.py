"""Do real numbers come from a continuous distribution? The default test of their cells, and two more."""

from dataclasses import replace
from functools import partial

from urnstat._arguments import check_fraction
from urnstat._data.quantile_cells import BLUR, PitValues
from urnstat._hypothesis_tests.goodness_of_fit.continuous.smooth import smooth_parts
from urnstat._hypothesis_tests.goodness_of_fit.continuous.values import in_values
from urnstat._hypothesis_tests.goodness_of_fit.one_sample import judge_placement
from urnstat._intervals import intervals
from urnstat._results import Result
from urnstat._results.building import as_part, with_details, with_parts
from urnstat._results.combining import Part, within
from urnstat._tails import Bracket

__all__ = ["PLANNED_SHARE", "UNSEEN", "check_statistic", "continuous_test", "in_values"]

PLANNED_SHARE = 0.6
"""The part of alpha that Kuiper's test gets when an epsilon is given. Plans rest on that test alone."""
_UNPLANNED_SHARE = 0.05
_SMOOTH_SHARE = 0.65
UNSEEN = 4 * BLUR
"""How far the true distance of a sample may be above its `gap`."""


def continuous_test(levels: PitValues, *, statistic: str = "auto", epsilon: float | None = None) -> Result:
    """`identity_test`, for the levels of a sample under a continuous reference."""
    check_statistic(statistic)
    if epsilon is not None:
        check_fraction("epsilon", epsilon, 0.05)
    placed = levels.placed
    kuiper = Bracket.at(intervals.log_kuiper_tail(levels.gap, levels.total), "Kuiper's test")
    kuiper_share = PLANNED_SHARE if epsilon else _UNPLANNED_SHARE
    result = judge_placement(placed)
    others = [as_part(result, 1 - _SMOOTH_SHARE), *within(_SMOOTH_SHARE, smooth_parts(levels))]
    result = with_parts(result, [Part(kuiper_share, kuiper), *within(1 - kuiper_share, others)])
    distance = partial(_distance, levels.gap, levels.total)
    result = with_details(result, distance=distance, metric="interval", null_mean=None)
    return in_values(replace(result, statistic=levels.gap), levels, placed)


def check_statistic(statistic: object) -> None:
    if statistic != "auto":
        raise ValueError(
            f"A continuous reference takes only the default statistic, 'auto', not {statistic!r}. For "
            "another, round the samples and test them against the reference rounded to the same step."
        )


def _distance(gap: float, samples: int, error: float) -> tuple[float, float]:
    low, high = intervals.ends(gap, (samples,), error)
    return low, high + UNSEEN
