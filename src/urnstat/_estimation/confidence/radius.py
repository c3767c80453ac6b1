"""How far the truth can be from a fit. The proofs are in docs/proofs/estimates.md.

By the triangle inequality, it is no further than from a histogram, plus the histogram's own distance from the
fit. The first is at most a bias, which the shape bounds, plus the noise in the counts. The band gives another
bound. A few such bounds divide the chance of error equally, and the least is the radius.
"""

import math

import numpy as np

from urnstat._arrays import Ints
from urnstat._data import Distribution
from urnstat._estimation.confidence.band import Band, band
from urnstat._estimation.histograms import empirical, geometric_edges
from urnstat._estimation.sample import Fit, Sample, flat_fit, widths_of
from urnstat._labels.duplicates import distinct

_GROWTHS = (1.5, 3.0)
"""The geometric partitions tried, in units of m^(-1/3). None depends on where the support ends."""


def radius(sample: Sample, fit: Fit, shape: str, error: float) -> float:
    """A bound on the distance from `fit` to the truth, if that has the shape, wrong with chance `error`."""
    if shape == "increasing":
        return radius(sample.mirrored(), fit.mirrored(), "decreasing", error)
    growths = []
    if shape in ("decreasing", "convex"):
        growths = [growth / sample.total ** (1 / 3) for growth in _GROWTHS]
    # Besides those partitions, the single outcomes give a bound, and under a shape so does the band.
    error /= len(growths) + (1 if shape == "any" else 2)
    estimate = Distribution._from_pieces(*fit)
    best = 1.0 if shape == "any" else _from_band(estimate, fit, band(sample, shape, error))
    for growth in growths:
        edges = geometric_edges(sample, growth)
        counts = sample.between(edges)
        gap = estimate._distance(Distribution._from_pieces(*flat_fit(edges, counts)))
        best = min(best, binning_bias(growth) + noise(counts, error) + gap)
    if (unbinned := noise(sample.counts, error)) < best:
        best = min(best, unbinned + estimate._distance(Distribution._from_pieces(*empirical(sample))))
    return best


def _from_band(estimate: Distribution, fit: Fit, bounds: Band) -> float:
    """The distance is all that the estimate has too much, and also all that it has too little."""
    edges = distinct(fit.edges, bounds.edges)
    cells = np.searchsorted(bounds.edges, edges[:-1], side="right") - 1
    # The estimate is a line on each piece, so a positive part is at most the mean of those at the two ends.
    ends, widths = np.array([estimate.pmf(edges[:-1]), estimate.pmf(edges[1:] - 1)]), widths_of(edges)
    gaps = ends - bounds.low[cells], bounds.high[cells] - ends
    return min(1.0, *(float(np.maximum(gap, 0).mean(axis=0) @ widths) for gap in gaps))


def binning_bias(growth: float) -> float:
    """The most that a decreasing distribution can lose by being flattened on a geometric partition."""
    root = math.sqrt(1 + growth)
    return (root - 1) / (root + 1)


def noise(counts: Ints, error: float) -> float:
    """A bound on the distance from the observed shares of any fixed cells to their probabilities."""
    seen = counts[counts > 0]
    total, half_log = float(seen.sum()), math.log(2 / error) / 2
    spread = float(np.sum(1 + np.sqrt(seen))) / 2
    return (math.sqrt(spread + half_log) + math.sqrt(half_log)) ** 2 / total + math.sqrt(half_log / total)
