"""How many rows a column of many values needs, before its distance can be settled.

These are estimates. They word a report, and no bound or verdict rests on them.
"""

import math

import numpy as np

from urnstat._data import Counts
from urnstat._results import Interval

USUAL_TOLERANCE = 0.1
"""What a report measures a column against, if it is given no tolerance."""


def root_sum(counts: Counts) -> float:
    """The sum of the roots of the values' probabilities, with Chao's estimate for those not yet seen."""
    once, twice = (np.count_nonzero(counts._counts == times) for times in (1, 2))
    unseen = once * (once - 1) / (2 * (twice + 1))
    return float(np.sqrt(counts._counts).sum() + math.sqrt(unseen * once)) / math.sqrt(counts.total)


def rows_to_settle(roots: float, interval: Interval, tolerance: float, error: float) -> int | None:
    """The rows in each table that would bring the upper end within the tolerance, if nothing else differs.

    Two samples of n from one source are about `roots` / sqrt(pi n) apart by chance, and the upper end adds
    a margin. None if the interval is settled or narrow, or if the margin is more to blame than the values.
    """
    noise, margin = roots / math.sqrt(math.pi), 1.1 * math.sqrt(math.log(4 / error))
    if noise < margin or not interval.low < tolerance < interval.high - interval.low:
        return None
    return int(float(f"{((noise + margin) / (tolerance - interval.low)) ** 2:.2g}"))
