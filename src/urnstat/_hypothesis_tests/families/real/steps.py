"""How values were rounded, as their ties show it. The step may be any number, and may vary along the line."""

import numpy as np

from urnstat._arrays import Floats, Ints

_NOISE = 1000
"""Gaps that are this many times shorter than all others come from arithmetic, as in 0.1 + 0.2 and 0.3."""
_STRAY = 5
"""A value that is this many times rarer than both of its neighbours lies between the steps."""
_ALIKE = 1.8
"""Neighbouring steps differ by less than this factor, even after a logarithm."""
_COMMON = 5
"""Between values that were seen this often, a step is seldom left empty by chance."""


def merge_near_ties(values: Floats, counts: Ints) -> tuple[Floats, Ints]:
    """Joins values that are equal, or that differ only by noise in at least three places along the line."""
    gaps = np.diff(values)
    apart, lengths = gaps > 0, np.sort(gaps[gaps > 0])
    for noise in lengths[:-1][lengths[1:] / _NOISE > lengths[:-1]]:
        wide = gaps > noise
        if len(np.unique(np.cumsum(wide)[~wide])) >= 3:
            apart = wide
    starts = np.flatnonzero(np.append(True, apart))
    return values[starts], np.add.reduceat(counts, starts)


def have_ties(counts: Ints) -> bool:
    """Whether any tie is more than a tenth of the noise in the ranks at its place."""
    tied, ranks = np.flatnonzero(counts > 1), np.cumsum(counts)
    from_an_end = np.minimum(ranks[tied], ranks[-1] - ranks[tied] + counts[tied])
    return bool(np.any(counts[tied] > np.sqrt(from_an_end) / 10))


def steps_around(values: Floats, counts: Ints) -> tuple[Floats, Floats]:
    """The step below each value, and the step above it.

    A gap is one step if a value at its ends repeats and the next gap is about as long. Elsewhere the step is
    the longest that divides the shortest gaps.
    """
    regular = np.ones(len(values), dtype=bool)
    regular[1:-1] = _STRAY * counts[1:-1] > np.minimum(counts[:-2], counts[2:])
    gaps, tied = np.diff(values[regular]), counts[regular] > 1
    alike = np.abs(np.diff(np.log(gaps))) < np.log(_ALIKE)
    is_step = (tied[1:] | tied[:-1]) & (np.append(alike, False) | np.append(False, alike))
    # A lone gap may be one step or many. The values' distances from 0 then help to tell.
    least = _common_step(gaps if len(values) > 2 else np.append(gaps, np.abs(values[values != 0])))
    steps = np.where(is_step, gaps, least)
    below, above = np.full((2, len(values)), least)
    below[regular], above[regular] = np.append(steps[0], steps), np.append(steps, steps[-1])
    return below, above


def cells_before_conversion(values: Floats, counts: Ints) -> tuple[Floats, Floats] | None:
    """How far each value's cell reaches down and up, if the values were rounded in one unit and then another.

    Whole inches, given in whole centimetres, lie 2 or 3 apart, but stand for cells that are all 2.54 wide.
    """
    common = np.flatnonzero(counts >= max(_COMMON, counts.max() / 20))
    if len(common) < 5:
        return None
    bulk = values[common[0] : common[-1] + 1]
    gaps, places = np.diff(bulk), np.arange(len(bulk))
    fine, long = np.ptp(gaps), int(np.count_nonzero(gaps > gaps.mean()))
    if fine < gaps.mean() / 20 or fine > 1.01 * gaps.min() or min(long, len(gaps) - long) < 2:
        return None
    step, start = np.polyfit(places, bulk - bulk[0], 1)
    if np.abs(bulk - bulk[0] - start - step * places).max() > 0.6 * fine:
        return None
    offsets = (values - bulk[0] - start) / step
    shifts = step * (np.rint(offsets) - offsets)
    return shifts - step / 2, shifts + step / 2


def _common_step(gaps: Floats) -> float:
    least = float(gaps.min())
    ratios = gaps[gaps < 4.5 * least] / least
    for parts in range(1, 11):
        if np.abs(parts * ratios - np.rint(parts * ratios)).max() < 0.12:
            return least / parts
    return least
