"""One look at a growing sample of real numbers, against a continuous reference."""

import math
from functools import partial

from urnstat._data.quantile_cells import PitValues
from urnstat._data.rounding import Rounding
from urnstat._groups.bets import Balance
from urnstat._hypothesis_tests.goodness_of_fit.continuous import UNSEEN, in_values
from urnstat._hypothesis_tests.goodness_of_fit.continuous.notes import hidden_mass
from urnstat._hypothesis_tests.goodness_of_fit.one_sample import judge_look
from urnstat._intervals import confidence_sequences as bounds
from urnstat._intervals.intervals import log_kuiper_tail
from urnstat._results import Result
from urnstat._results.building import as_part, with_details, with_parts
from urnstat._results.combining import Part, check_total
from urnstat._tails import Bracket

_HORIZONS = (10**3, 10**5, 10**7, 10**9)
"""Where floats are coarse, a look uses the cells for the first of these sizes that it has not passed."""
_MOST_SAMPLES = _HORIZONS[-1]
_KUIPER_SHARE = 0.05
_CELL_SHARES = {
    Rounding.FLOAT64: 0.5,
    Rounding.FLOAT32_SOURCE: 0.075,
    Rounding.FLOAT32_VARIATE: 0.075,
    Rounding.FLOAT32: 0.3,
}
"""The data choose the kind of rounding anew at each look, so each has its own share."""


def continuous_look(pits: PitValues) -> Result:
    """`identity_test` with `anytime`, for the PIT values of a sample. docs/proofs/anytime.md proves it."""
    if pits.total > _MOST_SAMPLES:
        raise ValueError(
            f"An anytime test of real numbers takes up to {_MOST_SAMPLES:,} samples, not {pits.total:,}. "
            "Round them, and test them against the reference rounded to the same step."
        )
    check_total([_KUIPER_SHARE, *_CELL_SHARES.values()])
    horizons = _HORIZONS if pits.precision.is_coarse else (_MOST_SAMPLES,)
    placed = pits.place(samples=min(horizon for horizon in horizons if horizon >= pits.total))
    result = judge_look(placed)
    cells = as_part(result, _CELL_SHARES[pits.precision.rounding] / len(horizons))
    result = with_parts(result, [cells, Part(_KUIPER_SHARE, _kuiper_tail(pits.gap, pits.total))])
    result = with_details(result, distance=partial(_distance, pits), metric="interval")
    return in_values(result, pits, placed)


def _kuiper_tail(gap: float, samples: int) -> Bracket:
    """Kuiper's test needs no cells. The look at m samples gets 1 / (m (m + 1)) of its share."""
    log_pvalue = log_kuiper_tail(gap, samples) + math.log(samples * (samples + 1))
    return Bracket.at(min(log_pvalue, 0.0), "Kuiper's test")


def _distance(pits: PitValues, error: float) -> tuple[float, float]:
    low, high = bounds.interval_ends(pits.gap, Balance(pits.total, pits.total), (pits.total,), error)
    return low, high + UNSEEN + hidden_mass(pits)
