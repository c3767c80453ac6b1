"""The trees of Devroye and Reddad, grown a level at a time.

The greedy and the idealized tree differ only in their counts: those of a sample, or those expected.
"""

from collections.abc import Callable

import numpy as np

from urnstat._arrays import Bools, Floats, Ints
from urnstat._estimation.sample import Fit, flat_fit, position_type, sloped_fit, widths_of
from urnstat._labels.integers import Array

Below = Callable[[Array], Floats | Ints]
"""The count before each edge."""
Rule = Callable[[Floats, Floats], Bools]
"""Which nodes split, from the counts and the widths of their parts, a row for each node."""


def tree(size: int, below: Below, shape: str) -> Fit:
    """Halves with flat leaves for a decreasing shape; thirds with a line on each leaf for a convex one."""
    if shape == "convex":
        return lines(grow(size, below, 3, _bends), below)
    edges = grow(size, below, 2, _falls)
    return flat_fit(edges, _counts(edges, below))


def grow(size: int, below: Below, parts: int, splits: Rule) -> Array:
    """The edges of the leaves. A node with fewer positions than `parts` is always a leaf."""
    root = np.array([0, size], dtype=position_type(size))
    lows, highs, edges = root[:1], root[1:], [root]
    while (wide := highs - lows >= parts).any():
        cuts = _divide(lows[wide], highs[wide], parts)
        cuts = cuts[splits(_counts(cuts, below), widths_of(cuts))]
        edges.append(cuts[:, 1:-1].ravel())
        lows, highs = cuts[:, :-1].ravel(), cuts[:, 1:].ravel()
    return np.sort(np.concatenate(edges))


def lines(edges: Array, below: Below) -> Fit:
    """On each piece, the line that has its count, and the slope between its outer thirds."""
    cuts = _divide(edges[:-1], edges[1:], 3)
    counts, widths = _counts(cuts, below), widths_of(edges)
    outer = np.maximum(widths_of(cuts)[:, 0], 1)  # the width of each outer third
    totals = counts.sum(axis=1)
    excess = np.divide(counts[:, 0] - counts[:, 2], totals, out=np.zeros(len(totals)), where=totals > 0)
    return sloped_fit(edges, totals, excess * (widths / outer) * (widths - 1) / np.maximum(widths - outer, 1))


def _divide(lows: Array, highs: Array, parts: int) -> Array:
    """Edges of nearly equal parts. The left half is never the narrower, and the outer thirds are equal."""
    return lows[:, None] + ((highs - lows)[:, None] * np.arange(parts + 1) + parts // 2) // parts


def _counts(edges: Array, below: Below) -> Floats:
    return np.maximum(np.diff(below(edges)), 0.0)


def _falls(counts: Floats, widths: Floats) -> Bools:
    """N_v - N_w > sqrt(N_v + N_w), with N_w scaled to the width of the left half."""
    left, right = counts.T
    return left - right * (widths[:, 0] / widths[:, 1]) > np.sqrt(left + right)


def _bends(counts: Floats, widths: Floats) -> Bools:
    """N_v - 2 N_w + N_r > sqrt(N_v + N_w + N_r), with N_w scaled to the width of the outer thirds."""
    left, middle, right = counts.T
    return left + right - 2 * middle * (widths[:, 0] / widths[:, 1]) > np.sqrt(left + middle + right)
