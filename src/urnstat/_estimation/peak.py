"""Where a distribution with one peak turns, and decreasing fits on either side of that place."""

from bisect import bisect_left
from collections.abc import Callable

import numpy as np

from urnstat._arrays import Floats
from urnstat._estimation.histograms import grenander_edges, nearest_decreasing
from urnstat._estimation.sample import Fit, Sample, flat_fit, joined, widths_of
from urnstat._labels.duplicates import distinct
from urnstat._labels.integers import Array

_QUANTILES = 2048
"""How many quantiles of a sample may be its peak. A finer search gains less than the sample's own noise."""


def sample_peak(sample: Sample) -> int:
    """The position from which the sample falls: Birgé's choice of a mode."""
    seen = sample.quantiles(_QUANTILES)
    edges = distinct(seen, seen + 1)
    peak = edges[turning_cell(sample.between(edges).astype(float), widths_of(edges))]
    # Right at a lone sample, Grenander's estimate would have a spike, however sparse the data are.
    after = max(int(np.searchsorted(sample.positions, peak)), 1)
    if sample.counts[after - 1 : after + 1].tolist() == [1, 1]:
        return (int(sample.positions[after - 1]) + int(sample.positions[after]) + 1) // 2
    return int(peak)


def turning_cell(counts: Floats, widths: Floats) -> int:
    """The cell before which the counts best rise and from which they best fall, in Kolmogorov distance.

    The misfit of the rise only grows with the cell, and that of the fall only shrinks, so they cross once.
    """

    def misfits(cell: int) -> tuple[float, float]:
        return _misfit(counts[:cell][::-1], widths[:cell][::-1]), _misfit(counts[cell:], widths[cell:])

    def rise_fits_worse(cell: int) -> bool:
        rise, fall = misfits(cell)
        return rise >= fall

    crossing = bisect_left(range(len(counts) - 1), True, key=rise_fits_worse)
    return min({crossing, max(crossing - 1, 0)}, key=lambda cell: (max(misfits(cell)), cell))


def _misfit(counts: Floats, widths: Floats) -> float:
    return float(np.cumsum(nearest_decreasing(counts, widths) - counts).max(initial=0))


def nearest_unimodal(counts: Floats, widths: Floats, turn: int) -> Floats:
    """Pools neighbouring cells until their heights rise before the cell `turn`, and fall from it on."""
    rise = nearest_decreasing(counts[:turn][::-1], widths[:turn][::-1])[::-1]
    return np.concatenate([rise, nearest_decreasing(counts[turn:], widths[turn:])])


def two_sided_edges(sample: Sample, peak: int) -> Array:
    """The steps of Grenander's estimate on each side of `peak`, from the first sample to the last."""
    left, right = sample.sides(peak)
    kind = sample.positions.dtype
    before = peak - grenander_edges(left)[:0:-1].astype(kind) if left.total else np.zeros(0, dtype=kind)
    return np.concatenate([before, peak + grenander_edges(right).astype(kind)])


def two_sided(sample: Sample, decreasing: Callable[[Sample], Fit]) -> Fit:
    """Applies an estimator of decreasing distributions to each side of the sample's peak."""
    left, right = sample.sides(sample_peak(sample))
    if not left.size:
        return decreasing(right)
    rise = decreasing(left).mirrored() if left.total else flat_fit(left.edges(), np.ones(1))
    return joined([rise, decreasing(right)], [left.total, right.total])
