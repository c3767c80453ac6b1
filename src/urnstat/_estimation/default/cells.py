"""The few hundred narrow cells that the default estimator works on, and the places where it may cut them."""

import math
from typing import NamedTuple

import numpy as np

from urnstat._arrays import Floats, Ints
from urnstat._estimation.peak import two_sided_edges
from urnstat._estimation.sample import Sample, widths_of
from urnstat._labels.integers import Array

_JUMPS = 28
"""How many of Grenander's steps, the clearest, may end a curve."""
_STAIRS = 400
"""How many of them may be a step of a staircase. The work grows as the square of either number."""
_QUANTILES = 32
"""How many quantiles may end a curve too. Three times as many are edges of cells."""
_LOG_STEP = 0.06
"""A cell's greatest width, over its distance from the peak, so that a curve is nearly straight in it."""


class Partition(NamedTuple):
    """Cell i is ``edges[i] <= x < edges[i + 1]``. Together they run from position 0 to the last sample."""

    edges: Array
    counts: Floats
    stepped: Floats
    """The mean counts under Grenander's estimate."""
    step_widths: Floats
    """The width of each piece of that estimate."""
    cuts: Ints
    """The edges, by number, at which a curve may end."""
    stairs: Ints
    """The edges, by number, at which a staircase may step."""


def narrow_cells(sample: Sample, peak: int) -> Partition:
    """Cells for a sample that rises before `peak` and falls from it on, and whose support ends with it."""
    steps = two_sided_edges(sample, peak)
    clearest = _clearest(sample, steps)
    cuts = sample.edges([peak], clearest[:_JUMPS], _quantiles(sample, steps, _QUANTILES))
    edges = sample.edges(steps, cuts, _quantiles(sample, steps, 3 * _QUANTILES), *_grids(sample, peak))
    step = np.searchsorted(steps, edges[:-1], side="right") - 1
    return Partition(
        edges=edges,
        counts=sample.between(edges).astype(float),
        stepped=sample.between(steps)[step] * (widths_of(edges) / widths_of(steps)[step]),
        step_widths=widths_of(steps),
        cuts=np.searchsorted(edges, cuts),
        stairs=np.searchsorted(edges, sample.edges(clearest[:_STAIRS])),
    )


def _clearest(sample: Sample, steps: Array) -> Array:
    """The inner edges of Grenander's pieces, by how much likelihood merging the two at each would lose."""
    counts, widths = sample.between(steps), widths_of(steps)
    pooled = counts[1:] + counts[:-1]
    apart = counts * np.log(counts / widths)
    losses = apart[1:] + apart[:-1] - pooled * np.log(pooled / (widths[1:] + widths[:-1]))
    return steps[1:-1][np.argsort(-losses, kind="stable")]


def _quantiles(sample: Sample, steps: Array, number: int) -> Floats:
    """Quantiles of Grenander's estimate, closer together at both ends."""
    shares = np.sin(np.linspace(0, np.pi / 2, number + 1)[1:-1]) ** 2
    return np.interp(shares * sample.total, sample.below(steps), steps.astype(float)).round()


def _grids(sample: Sample, peak: int) -> tuple[Array, Array, Floats]:
    """Geometric grids on both sides of the peak, of at most 400 edges in all, and an even grid."""
    log_end = math.log(sample.size)
    sides = 2 if peak > 0 else 1
    offsets = sample.edges(np.exp(np.arange(0, log_end, sides * max(_LOG_STEP, log_end / 400))))
    return peak + offsets, peak - offsets[offsets < peak], np.linspace(0, float(sample.size), 64)[:-1]
