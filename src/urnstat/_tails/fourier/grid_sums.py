"""The characteristic function of a small problem, averaged over each row of a grid of frequencies.

Row k's mean is that of exp(i k sum of angles) over the outcomes whose counts add up to the total, modulo the
number of columns.
"""

import math
from typing import NamedTuple

import numpy as np

from urnstat._arrays import Complexes, Floats, Ints
from urnstat._tails.fourier.characteristic_function import folded, progression

_BOUNDING_KINDS = 16
"""So many kinds of cell, the commonest, bound the whole product. Every other factor is at most 1."""
_BULGE = 0.05
"""Boxes are sized so that along each axis a typical factor can rise this far above its corners."""
_FEW_FACTORS, _SMALL_FACTOR = 4, 1000
"""More factors than these, of fewer nodes, are quicker to multiply in one call."""
_ROUNDING = 1e-9
"""More than rounding can move the bound on one factor."""


class CellLaws(NamedTuple):
    """The probability and the angle of each count from 0 up, with one row for each class."""

    weights: Floats
    angles: Floats
    copies: Floats
    kinds: Ints
    """Classes of one kind have the same angles."""
    total: int


def whole_sums(laws: CellLaws, rows: int, columns: int) -> Complexes:
    """Each row's mean, from every node."""
    factors = _transforms(laws.weights, laws.angles, rows, columns)
    return _row_means(factors, laws, np.arange(columns), columns)


def sums_near_peaks(
    laws: CellLaws, rows: int, columns: int, floor: float, most_nodes: int
) -> tuple[Complexes, Floats] | None:
    """Each row's mean from the nodes that may be above `floor`, and a bound on what the others add to it.

    None if that still leaves over `most_nodes`, counted once for each class.
    """
    bounds, height = _box_bounds(laws, rows, columns)
    boxes = np.arange(columns) * bounds.shape[1] // columns
    us = np.flatnonzero(bounds.max(axis=0)[boxes] > floor)
    reach = int(np.flatnonzero(bounds.max(axis=1) > floor).max(initial=0)) + 1
    near = min(reach * height, rows)
    classes, width = laws.weights.shape
    if classes * near * len(us) > most_nodes or not len(us):
        return None
    by_column = bounds[:, boxes]
    by_column[:reach, us] = 0
    waves = np.exp((-2j * math.pi / columns) * np.arange(columns))[np.arange(width)[:, None] * us % columns]
    _, firsts, kinds = np.unique(laws.kinds, return_index=True, return_inverse=True)
    terms = progression(laws.weights, np.exp(1j * laws.angles[firsts])[kinds], near)
    factors = (terms.reshape(-1, width) @ waves).reshape(near, classes, -1)
    means = np.zeros(rows, dtype=complex)
    means[:near] = _row_means(factors, laws, us, columns)
    return means, np.repeat(by_column.sum(axis=1) / columns, height)[:rows]


def _box_bounds(laws: CellLaws, rows: int, columns: int) -> tuple[Floats, int]:
    """Bounds on the modulus in boxes that tile the grid, and the number of rows in a box.

    The classes of one kind have a part of their laws in common, and the rest adds at most its probability.
    Inside a box, that part's modulus is at most the largest at the corners plus a bulge from its variances.
    """
    order = np.argsort(laws.kinds, kind="stable")
    starts = np.flatnonzero(np.diff(laws.kinds[order], prepend=-1))
    common = np.minimum.reduceat(laws.weights[order], starts)
    copies, masses = np.add.reduceat(laws.copies[order], starts), common.sum(axis=1)
    chosen = np.argsort(copies * (common.max(axis=1) - masses))[:_BOUNDING_KINDS]
    common, copies, masses = common[chosen], copies[chosen], masses[chosen]
    angles = laws.angles[order[starts[chosen]]]

    axes = np.array(np.broadcast_arrays(np.arange(common.shape[1]), angles))
    centres = (axes * common).sum(axis=2, keepdims=True) / (masses[:, None] + _ROUNDING)
    variances = (np.square(axes - centres) * common).sum(axis=2)
    across, along = np.sqrt(8 * _BULGE / (variances @ copies / copies.sum() + _ROUNDING)).tolist()
    corners = min(8 * math.ceil(2 * math.pi / across / 8), columns)
    height = min(max(int(along), 1), rows)
    bulges = (variances[0] * (2 * math.pi / corners) ** 2 + variances[1] * height**2) / 8

    moduli = np.abs(_transforms(common, height * angles, math.ceil(rows / height) + 1, corners))
    moduli = np.maximum(moduli[1:], moduli[:-1])
    moduli = np.maximum(moduli, np.roll(moduli, -1, axis=2))
    moduli += (bulges + 1 - masses + _ROUNDING)[:, None]
    return np.exp(copies @ np.log(np.minimum(moduli, 1))), height


def _transforms(weights: Floats, angles: Floats, rows: int, columns: int) -> Complexes:
    """Each class's own function at every node, with the axes row, class and column."""
    return np.fft.fft(folded(progression(weights, np.exp(1j * angles), rows), columns), columns)


def _row_means(factors: Complexes, laws: CellLaws, us: Ints, columns: int) -> Complexes:
    """What the columns `us` add to each row's mean."""
    # Horner's rule on the bits of the numbers of copies.
    many = laws.copies.astype(int).tolist()
    product = np.ones((len(factors), len(us)), dtype=complex)
    for bit in reversed(range(max(many).bit_length())):
        product *= product
        chosen = [index for index, number in enumerate(many) if number >> bit & 1]
        if len(chosen) > _FEW_FACTORS and product.size < _SMALL_FACTOR:
            product *= factors[:, chosen].prod(axis=1)
        else:
            for index in chosen:
                product *= factors[:, index]
    phases = np.exp((2j * math.pi / columns) * (us * laws.total % columns))
    return np.einsum("ku,u->k", product, phases) / columns
