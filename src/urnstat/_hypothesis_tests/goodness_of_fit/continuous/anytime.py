"""One look at a growing sample of real numbers, against a continuous reference."""

from functools import partial

from urnstat._data.quantile_cells import PitValues
from urnstat._groups.bets import Balance
from urnstat._hypothesis_tests.goodness_of_fit.continuous import UNSEEN, in_values
from urnstat._hypothesis_tests.goodness_of_fit.one_sample import judge_look
from urnstat._intervals import confidence_sequences as bounds
from urnstat._results import Result
from urnstat._results.building import at_share, with_details

_MOST_SAMPLES = 10**9
"""The cells are so wide that rounding is lost in the noise of this many samples."""


def continuous_look(levels: PitValues) -> Result:
    """`identity_test` with `anytime`, for the levels of a sample."""
    if levels.total > _MOST_SAMPLES:
        raise ValueError(
            f"An anytime test of real numbers takes up to {_MOST_SAMPLES:,} samples, not {levels.total:,}. "
            "Round them, and test them against the reference rounded to the same step."
        )
    placed = levels.place(samples=_MOST_SAMPLES)
    # Values that all fit float32 get wider cells, and the next one may not fit. Each kind has half of alpha.
    result = at_share(judge_look(placed), 0.5)
    result = with_details(result, distance=partial(_distance, levels.gap, levels.total), metric="interval")
    return in_values(result, levels, placed)


def _distance(gap: float, samples: int, error: float) -> tuple[float, float]:
    low, high = bounds.interval_ends(gap, Balance(samples, samples), (samples,), error)
    return low, high + UNSEEN
