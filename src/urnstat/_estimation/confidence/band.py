"""Bounds on every outcome's probability together, from intervals beside it (Hengartner and Stark, 1995).

Under a decreasing shape, an outcome is at least as likely as the mean of any interval after it, and at most
as likely as that of any before it. The bounds on all intervals hold together, so the best may be picked by
looking at the data. The other shapes follow by mirror images. docs/proofs/estimates.md has the proof.
"""

from typing import NamedTuple

import numpy as np

from urnstat._arrays import Floats, Ints
from urnstat._estimation.confidence.intervals import Intervals, thinned
from urnstat._estimation.sample import Sample, width_ladder
from urnstat._labels.integers import Array

_MOST_CELLS = 4096
"""A band is worked out on about this many cells at most, or at each outcome of a support this small."""
_CELLS_PER_ROOT = 40
"""Cells for each unit of m^(1/3). The best intervals hold about m^(-1/3) of the mass, so span many cells."""


class Band(NamedTuple):
    """Each probability in the cell ``edges[i] <= x < edges[i + 1]`` is from `low[i]` to `high[i]`."""

    edges: Array
    low: Floats
    high: Floats
    peak: tuple[int, int]
    """The first and last position at which the peak may be."""
    intervals: Intervals

    def at(self, positions: Array) -> tuple[Floats, Floats]:
        """The bounds at some positions, with the help of each one's own count."""
        cells = _cell_of(self.edges, positions)
        own_low, own_high = self.intervals.singles(positions)
        low, high = np.maximum(self.low[cells], own_low), np.minimum(self.high[cells], own_high)
        # They cross only if one is wrong, or the shape is.
        return np.minimum(low, high), np.maximum(low, high)


def band(sample: Sample, shape: str, error: float) -> Band:
    """Bounds that all hold, except with chance `error`, if the truth has the shape."""
    intervals, last = Intervals.of(sample, error, singles_only=shape == "any"), sample.size - 1
    if shape == "any":
        return Band(sample.edges(), np.zeros(1), np.ones(1), (0, last), intervals)
    edges = _cells(sample)
    mirrored, mirrored_edges = intervals.mirrored(), sample.size - edges[::-1]
    if shape == "increasing":
        low, high = _decreasing(mirrored, mirrored_edges, convex=False)
        return Band(edges, low[::-1], high[::-1], (last, last), intervals)
    if shape != "unimodal":
        return Band(edges, *_decreasing(intervals, edges, convex=shape == "convex"), (0, 0), intervals)

    after, before = _reached_after(intervals, edges), _reached_after(mirrored, mirrored_edges)[::-1]
    falling = _past_the_peak(intervals, edges, before)
    rising = _past_the_peak(mirrored, mirrored_edges, after[::-1])[::-1]
    # The peak lies after the cells that are known to rise, and before those that are known to fall.
    after_rise = int(edges[np.isfinite(rising).sum()])
    before_fall = int(edges[np.isinf(falling).sum()]) - 1
    peak = min(after_rise, before_fall, last), max(after_rise, before_fall, 0)
    high = np.minimum(np.minimum(rising, falling), 1)
    return Band(edges, np.minimum(before, after), high, peak, intervals)


def _decreasing(intervals: Intervals, edges: Array, *, convex: bool) -> tuple[Floats, Floats]:
    """An outcome is no likelier than the mean before it or, if the shape is convex, than that around it."""
    high = intervals.least_mean(*intervals.last_before(edges[:-1], centred=convex))
    return _reached_after(intervals, edges), np.minimum.accumulate(np.minimum(high, 1))


def _reached_after(intervals: Intervals, edges: Array) -> Floats:
    """For each cell, a probability that its last outcome, or a later one, reaches."""
    return np.maximum.accumulate(intervals.reached_after(edges[1:] - 1)[::-1])[::-1]


def _past_the_peak(intervals: Intervals, edges: Array, reached_before: Floats) -> Floats:
    """Upper bounds from intervals that are lower than some earlier outcome. Elsewhere inf."""
    starts, stops = intervals.last_before(edges[:-1])
    return np.minimum.accumulate(intervals.least_mean(starts, stops, reached_before[_cell_of(edges, starts)]))


def _cell_of(edges: Array, positions: Array) -> Ints:
    return np.searchsorted(edges, positions, side="right") - 1


def _cells(sample: Sample) -> Array:
    """Cuts round many quantiles and in the tails, and ever further apart past the samples."""
    if sample.size <= _MOST_CELLS:
        return sample.edges(np.arange(sample.size))
    number = min(int(_CELLS_PER_ROOT * sample.total ** (1 / 3)), _MOST_CELLS) // 2
    outermost = np.unique(np.geomspace(1, len(sample.positions), 100).astype(np.int64))
    seen = np.concatenate([sample.quantiles(number), sample.positions[np.append(outermost - 1, -outermost)]])
    ladder = np.array(thinned(width_ladder(sample.size)), dtype=object)
    outside = [ladder, sample.end + ladder, sample.start - ladder[ladder < sample.start]]
    return sample.edges(seen, seen + 1, *outside, sample.size - ladder)
