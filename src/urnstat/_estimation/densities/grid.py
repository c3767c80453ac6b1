"""From real numbers to the positions of a fine grid, and from a fit on those positions to a density."""

import math
from collections.abc import Callable

import numpy as np

from urnstat._arrays import Floats, Ints
from urnstat._estimation.densities.broken_line import BrokenLine
from urnstat._estimation.measurements import Measurements
from urnstat._estimation.sample import Fit, Sample

_FINENESS = 16
"""How many positions the most crowded sqrt(m) samples span."""
_FARTHEST_SAMPLE, _FARTHEST_END = 2**50, 2**58
"""In positions from the crowd. Floats still resolve the first, and int64 holds the second."""
_MOST_SPREAD = 2**20
"""Tied samples are spread over about this many places in all, at most."""


def fit_on_grid(
    sample: Measurements, estimator: Callable[[Sample], Fit], *, smooth: bool, convex: bool
) -> BrokenLine:
    """The density that a discrete estimator gives. The grid moves and scales with the data.

    A `smooth` one has tails past the samples, and no jumps. Otherwise an open side ends with the samples.
    """
    values, counts = _spread(sample) if sample.tied else (sample.values, sample.counts)
    low, high = sample.bounds
    if not smooth:
        low, high = values[0] if low == -math.inf else low, values[-1] if high == math.inf else high
    origin, unit = _grid(values, counts, low, high)
    if not smooth and unit < high - low < unit * _FARTHEST_SAMPLE:
        unit = (high - low) / 2 ** math.ceil(math.log2((high - low) / unit))  # so that a tree halves exactly
    with np.errstate(over="ignore"):
        start, end = np.rint((np.array([low, high]) - origin) / unit).clip(-_FARTHEST_END, _FARTHEST_END)
        places = np.floor((values - origin) / unit).clip(-_FARTHEST_SAMPLE, _FARTHEST_SAMPLE)
    start, size = int(start), max(int(end) - int(start), 1)
    places = (places.astype(np.int64) - start).clip(0, size - 1)
    firsts = np.flatnonzero(np.diff(places, prepend=-1))
    edges, first, last = estimator(
        Sample(places[firsts], np.add.reduceat(counts, firsts), size, sample.total)
    )
    knots = (edges + start).astype(float)
    if smooth:
        # The line through the middles of the positions has the same shape as their probabilities.
        middles = np.column_stack([knots[:-1] + 0.5, knots[1:] - 0.5]).ravel()
        heights = np.column_stack([first, last]).ravel()
        top = heights[0] + (heights[0] - np.interp(middles[0] + 1, middles, heights)) / 2 * convex
        knots = np.maximum.accumulate(np.concatenate([knots[:1], middles, knots[-1:]]))
        first, last = np.append(top, heights), np.append(heights, heights[-1])
    with np.errstate(over="ignore"):
        ends = (origin + knots * unit).clip(max(low, -1e307), min(high, 1e307))
    ends[0] = low if start > -_FARTHEST_END else ends[0]
    ends[-1] = high if end < _FARTHEST_END else ends[-1]
    return BrokenLine(ends, first, last)


def _grid(values: Floats, counts: Ints, low: float, high: float) -> tuple[float, float]:
    """An edge of the grid, near the crowd and if possible at a bound, and the width of a position."""
    below, total = np.cumsum(counts), int(counts.sum())
    reach = max(math.isqrt(len(values)), min(4, len(values) - 1))
    spans = values[reach:] - values[:-reach]
    crowd = int(spans.argmin())
    centre = float(values[crowd])
    lower, upper = values[np.searchsorted(below, [0.1 * total, 0.9 * total])]
    unit = max(spans[crowd] / _FINENESS, (upper - lower) * 2.0**-40, math.ulp(centre), 1e-300)
    bound = low if centre - low <= high - centre else high
    return bound if abs(bound - centre) < unit * 2**40 else centre, float(unit)


def _spread(sample: Measurements) -> tuple[Floats, Ints]:
    """Lays tied samples out across their cell, more densely toward a fuller neighbour."""
    values, counts, gaps = sample.values, sample.counts, np.diff(sample.values)
    # A gap that is far wider than both of its neighbours is more than one step.
    beside = np.pad(gaps, 1, mode="reflect")
    wider = np.maximum(beside[:-2], beside[2:])
    halves = np.pad(np.where(gaps > 1.5 * wider, wider, gaps), 1, mode="edge") / 2
    starts = np.maximum(values - halves[:-1], sample.bounds[0])
    widths = np.minimum(values + halves[1:], sample.bounds[1]) - starts
    shares = widths / widths.max() + 1e-300
    tilts = (np.gradient(counts / shares) * shares / counts / 2).clip(-0.8, 0.8)
    pieces = np.minimum(counts, max(_MOST_SPREAD // len(values), 16))
    own = np.repeat(np.arange(len(values)), pieces)
    number = np.arange(len(own)) - (np.cumsum(pieces) - pieces)[own]
    parts = (number + 0.5) / pieces[own]
    spread = starts[own] + widths[own] * (parts + tilts[own] * parts * (1 - parts))
    each, spare = np.divmod(counts, pieces)
    extra = (number + 1) * spare[own] // pieces[own] - number * spare[own] // pieces[own]
    return np.maximum.accumulate(np.where(counts[own] > 1, spread, values[own])), each[own] + extra
