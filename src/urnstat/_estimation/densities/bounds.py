"""Proven bounds on a density, from the order statistics (Hengartner and Stark, 1995).

The probability between two ranks has a beta law, whatever the density. So windows of ranks that are fixed in
advance take the place of the discrete band's intervals. docs/proofs/estimates.md has the proof.
"""

import math
from typing import NamedTuple

import numpy as np

from urnstat._arrays import Floats
from urnstat._estimation.densities.broken_line import BrokenLine
from urnstat._estimation.measurements import Measurements
from urnstat._estimation.sample import width_ladder
from urnstat._intervals.inequalities import least_probability, most_probability
from urnstat._results.combining import divide, in_proportion

_OVERLAP = 6
"""A window starts at every sixth of its width."""


class DensityBand(NamedTuple):
    """The density is from `low[i]` to `high[i]` between ``edges[i]`` and ``edges[i + 1]``."""

    edges: Floats
    low: Floats
    high: Floats
    peak: tuple[float, float]

    def at(self, points: Floats) -> tuple[Floats, Floats]:
        """A point on an edge gets the weaker bounds of the two sides. Outside the bounds both are 0."""
        left, right = (np.searchsorted(self.edges[1:-1], points, side) for side in ("left", "right"))
        inside = (points >= self.edges[0]) & (points <= self.edges[-1])
        low, high = np.minimum(self.low[left], self.low[right]), np.maximum(self.high[left], self.high[right])
        return np.where(inside, low, 0), np.where(inside, high, 0)

    def radius(self, estimate: BrokenLine) -> float:
        """The distance is all that the estimate has too much, and the truth is nowhere under the band."""
        edges = np.union1d(estimate.edges, self.edges.clip(*estimate.support()))
        low = self.low[np.searchsorted(self.edges[1:-1], edges[:-1], side="right")]
        # The estimate is a line on each piece, so a positive part is at most the mean of those at the ends.
        ends = estimate.pdf(np.array([edges[:-1], np.nextafter(edges[1:], -math.inf)]))
        return min(float(np.maximum(ends - low, 0).mean(axis=0) @ np.diff(edges)), 1.0)


def density_band(sample: Measurements, shape: str, error: float) -> DensityBand:
    """Bounds that all hold, except with chance `error`, if the density has the shape."""
    if shape == "any":
        return DensityBand(np.array(sample.bounds), np.zeros(1), np.full(1, math.inf), sample.bounds)
    outer, reached, inner, ceilings = _windows(sample, error)
    if shape == "convex":
        # By Jensen's inequality, the density in the middle of a window is at most its mean there.
        inner[1] = inner[0] / 2 + inner[1] / 2
    edges = np.unique(np.concatenate([sample.bounds, outer.ravel(), inner.ravel()]))
    starts, ends = edges[:-1], edges[1:]
    after, before = _greatest(-outer[0], reached, -ends), _greatest(outer[1], reached, starts)
    # A window is past the peak if an earlier one is surely higher, and before it if a later one is.
    falls = (shape != "unimodal") | (ceilings < _greatest(outer[1], reached, inner[0]))
    rises = (shape != "unimodal") | (ceilings < _greatest(-outer[0], reached, -inner[1]))
    falling = -_greatest(inner[1, falls], -ceilings[falls], starts, -math.inf)
    rising = -_greatest(-inner[0, rises], -ceilings[rises], -ends, -math.inf)
    if shape == "increasing":
        low, high = before, rising
    elif shape == "unimodal":
        low, high = np.minimum(before, after), np.minimum(rising, falling)
    else:
        low, high = after, falling
    peak = inner[0, rises].max(initial=edges[0]), inner[1, falls].min(initial=edges[-1])
    # The bounds cross only if one is wrong, or the shape is.
    return DensityBand(edges, np.minimum(low, high), np.maximum(low, high), (min(peak), max(peak)))


@np.errstate(over="ignore")
def _windows(sample: Measurements, error: float) -> tuple[Floats, Floats, Floats, Floats]:
    """Intervals with a height that the density reaches in each, and others with one that it falls to."""
    m = sample.total
    widths = np.array(width_ladder(m))
    starts = [sample.window_starts(width, max(width // _OVERLAP, 1)) for width in widths.tolist()]
    numbers = np.array(list(map(len, starts)))
    errors = np.array(divide(error, in_proportion([1.0] * len(widths)))) / numbers / 2
    least = least_probability(widths, m, errors).repeat(numbers)
    most = most_probability(widths - 1, m, errors).repeat(numbers)
    first = np.concatenate(starts)
    (early, late), (low, high) = sample.neighbours(first), sample.neighbours(first + widths.repeat(numbers))
    wide = (late < low) & np.isfinite(late) & np.isfinite(low)
    late, low = late[wide], low[wide]
    return np.array([early, high]), least / (high - early), np.array([late, low]), most[wide] / (low - late)


def _greatest(keys: Floats, values: Floats, limits: Floats, least: float = 0.0) -> Floats:
    """For each limit, the greatest value whose key is at most that."""
    order = np.argsort(keys)
    return np.maximum.accumulate(np.append(least, values[order]))[
        np.searchsorted(keys[order], limits, "right")
    ]
