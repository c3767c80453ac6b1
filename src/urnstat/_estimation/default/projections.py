"""From counts in narrow cells to a distribution that has a shape exactly."""

import numpy as np

from urnstat._arrays import Floats
from urnstat._estimation.sample import Fit, joined, middles_of, position_type, widths_of
from urnstat._labels.integers import Array


def with_shape(size: int, edges: Array, counts: Floats, turn: int, shape: str) -> Fit:
    """A fit on the whole support, from heights that rise before the cell `turn` and fall from it on."""
    peak, top = int(edges[turn]), counts[turn] / float(edges[turn + 1] - edges[turn])
    right = _with_tail(size - peak, edges[turn:] - peak, counts[turn:], top)
    if peak == 0:
        return _made_convex(*right) if shape == "convex" else _without_steps(*right)
    left = _with_tail(peak, peak - edges[turn::-1], counts[:turn][::-1], top)
    return joined([_without_steps(*left).mirrored(), _without_steps(*right)], [left[1].sum(), right[1].sum()])


def _with_tail(size: int, edges: Array, counts: Floats, top: float) -> tuple[Array, Floats]:
    """Adds a tail out to `size`, which falls as an inverse square and holds at most one sample.

    It starts from the last cell's height, or from `top` if there are no cells.
    """
    end = int(edges[-1])
    doublings = {min(2**power, size - end) for power in range((size - end).bit_length() + 1)}
    tail = np.array(sorted({0, *doublings}), dtype=position_type(size))
    height = max(counts[-1] / float(edges[-1] - edges[-2]) if end else top, 1e-300)
    scale = 1 / height / (1 + height)
    beyond = scale / (scale + tail.astype(float)) / (1 + height)
    return np.concatenate([edges, tail[1:] + end]), np.append(counts, -np.diff(beyond))


def _without_steps(edges: Array, counts: Floats) -> Fit:
    """Tilts each cell by the gentler of the slopes to its neighbours, which keeps jumps and the order."""
    widths = widths_of(edges)
    heights = np.minimum.accumulate(counts / counts.sum() / widths)
    falls, spans = -np.diff(heights), widths[1:] + widths[:-1]
    from_left = np.append(np.inf, falls * ((widths[1:] - 1) / spans))
    to_right = np.append(falls * ((widths[:-1] - 1) / spans), np.inf)
    tilts = np.minimum(from_left, to_right)
    tilts = np.where(tilts < np.inf, np.minimum(tilts, heights), 0)
    return Fit(edges, heights + tilts, heights - tilts)


def _made_convex(edges: Array, counts: Floats) -> Fit:
    """A broken line through the cells' middles, refitted without its concave corners until it has none."""
    widths, shares = widths_of(edges), counts / counts.sum()
    middles, heights = middles_of(edges), shares / widths
    # Variances come from a little to the left, so that a sudden end of the data does not pin the fit to 0.
    variances = np.maximum(np.interp(0.8 * middles, middles, heights) * widths, 1e-12)
    weights = (widths / widths.max()) ** 2 / variances + 1e-300
    heights /= heights.max()
    knots, cells = np.unique(middles, return_index=True)
    # Lines between the middles of a convex curve pass above it, by this much on average over a cell.
    inner = cells[1:-1]
    heights[inner] -= _bends(knots, heights[cells]) * (widths[inner] - widths[inner] % 2 / widths[inner]) / 8
    values = heights[cells]
    while (concave := _bends(knots, values) < 0).any():
        knots = np.delete(knots, np.flatnonzero(concave) + 1)
        values = _broken_line(knots, middles, heights, weights)
    values = np.minimum.accumulate(np.maximum(values, 0))

    # Each piece runs from just past one middle to the next, and the last is flat.
    cuts = np.unique(np.concatenate([edges[:1], (edges[:-1] + edges[1:] + 1) // 2, edges[-1:]]))
    first, last = (np.interp(ends.astype(float), knots, values) for ends in (cuts[:-1] + 1, cuts[1:]))
    total = (first + last) @ widths_of(cuts) / 2
    return Fit(cuts, first / total, last / total)


def _bends(knots: Floats, values: Floats) -> Floats:
    """How much the slope rises at each inner knot."""
    return np.diff(np.diff(values) / np.diff(knots))


def _broken_line(knots: Floats, x: Floats, y: Floats, weights: Floats) -> Floats:
    """The values at the knots of the weighted least-squares line that may bend at them."""
    from scipy.linalg import solveh_banded

    left = np.minimum(np.searchsorted(knots, x, side="right"), len(knots) - 1) - 1
    along = (x - knots[left]) / np.diff(knots)[left]

    def gather(at_left: Floats, at_right: Floats) -> Floats:
        size = len(knots)
        sums = np.bincount(left, weights * at_left, size) + np.bincount(left + 1, weights * at_right, size)
        return np.asarray(sums, dtype=float)

    diagonal = gather((1 - along) ** 2, along**2) * (1 + 1e-12)
    beside = gather(np.zeros_like(along), along * (1 - along))
    return solveh_banded([beside, diagonal], gather(y * (1 - along), y * along))
