"""Do real numbers come from a continuous distribution? The default test of their cells, and two more."""

import math
from dataclasses import replace
from functools import partial

from urnstat._arguments import check_fraction
from urnstat._data.quantile_cells import BLUR, PitValues
from urnstat._hypothesis_tests.goodness_of_fit.continuous.smooth import smooth_test
from urnstat._hypothesis_tests.goodness_of_fit.continuous.values import in_values
from urnstat._hypothesis_tests.goodness_of_fit.one_sample import judge_placement
from urnstat._intervals import intervals
from urnstat._results.combining import SideTest, with_side_test
from urnstat._results.result import Result

__all__ = ["PLANNED_SHARE", "UNSEEN", "check_statistic", "continuous_test", "in_values"]

PLANNED_SHARE = 0.6
"""The part of alpha that Kuiper's test gets when an epsilon is given. Plans rest on that test alone."""
_UNPLANNED_SHARE = 0.05
_SMOOTH_SHARE = 0.65
_DECIDED = -60.0
"""Below this log p-value, no decision can hang on one more tail."""
UNSEEN = 4 * BLUR
"""How far the true distance of a sample may be above its `gap`."""


def continuous_test(levels: PitValues, *, statistic: str = "auto", epsilon: float | None = None) -> Result:
    """`identity_test`, for the levels of a sample under a continuous reference."""
    check_statistic(statistic)
    if epsilon is not None:
        check_fraction("epsilon", epsilon, 0.05)
    placed = levels.placed
    kuiper = SideTest(intervals.log_kuiper_tail(levels.gap, levels.total), "Kuiper's test")
    result = judge_placement(placed)
    smooth = smooth_test(levels, result.log_pvalue if result.log_pvalue > _DECIDED else -math.inf)
    result = with_side_test(result, smooth, _SMOOTH_SHARE)
    result = with_side_test(result, kuiper, PLANNED_SHARE if epsilon else _UNPLANNED_SHARE)
    distance = partial(_distance, levels.gap, levels.total)
    result = result._with_details(distance=distance, metric="interval", null_mean=None)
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
