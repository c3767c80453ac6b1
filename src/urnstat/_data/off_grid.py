"""Values that have more digits than the rest of a rounded sample."""

import numpy as np

from urnstat._arrays import Floats, Ints

_TYPICAL_COUNT, _FEWEST_COMMON = 10, 4
"""A grid is evident if a typical value is seen so many times, and so many values are about that common."""
_REACH, _DOMINANCE = 0.7, 3
"""A point of the grid takes in the values within this many steps, if it is this many times as common."""


def round_strays(values: Floats, counts: Ints) -> tuple[Floats, Ints]:
    """Where most samples were rounded to an even grid, rounds the others too, such as 170.1 among integers.

    Left alone, each would look like a step of the grid that is nearly empty.
    """
    ordered = np.sort(counts)
    typical = ordered[np.searchsorted(np.cumsum(ordered), ordered.sum() / 2)]
    gaps = np.diff(values[counts >= typical / 2])
    if typical < _TYPICAL_COUNT or len(gaps) + 1 < _FEWEST_COMMON:
        return values, counts
    step = np.median(gaps)
    if np.mean(np.abs(gaps - step) < step / 4) < 0.5:
        return values, counts
    reach, below = _REACH * step, np.append(0, np.cumsum(counts))
    near = below[np.searchsorted(values, values + reach)] - below[np.searchsorted(values, values - reach)]
    points = values[counts >= _DOMINANCE * np.maximum(near - counts, 1)]
    if not len(points):
        return values, counts
    nearest = points[np.searchsorted(points[:-1] / 2 + points[1:] / 2, values)]
    rounded = np.where(np.abs(values - nearest) < reach, nearest, values)
    distinct, firsts = np.unique(rounded, return_index=True)
    return distinct, np.add.reduceat(counts, firsts)
