"""Upper bounds on the modulus of a spectrum over whole regions of its grid.

The modulus is the product of the cells' own, and each of those is at most 1. So bounds on some of the cells
bound the whole, and a region with a negligible bound need not be summed.
"""

import math

import numpy as np

from urnstat._arrays import Floats, Ints
from urnstat._tails.fourier.characteristic_function import (
    PaddedClasses,
    Spectrum,
    progression,
    square_deficit,
)
from urnstat._tails.tilt import COUNT_VARIANCE, log_none_large

_TRIMMED_PART, _MOST_TRIMMED = 0.004, 0.2
"""Trimming the blocks may raise a log bound by this part of its depth, up to this much."""
_USEFUL_DEFICIT = 0.3
"""A cell whose modulus falls less than this adds too little to a row's bound to pay for its transform."""
_CLASS_WORK, _POINT_WORK = 30_000, 12
"""Modelled nanoseconds for that transform: in all, and for each point."""
_REACHES = 0.85 ** np.arange(1, 60)
"""The parts of half a turn at which `reach` looks."""


def _core(block: PaddedClasses, copies: Floats, allowance: float) -> tuple[PaddedClasses, Floats]:
    """The block without its outermost columns, and by class the probability that they held."""
    masses = np.abs(copies[block.classes] @ block.weights)
    first = min(int(np.searchsorted(np.cumsum(masses), allowance)), block.left)
    last = max(len(masses) - int(np.searchsorted(np.cumsum(masses[::-1]), allowance)), block.left + 1)
    lost = block.weights[:, :first].sum(axis=1) + block.weights[:, last:].sum(axis=1)
    scores, weights = block.scores[:, first:last], block.weights[:, first:last]
    return PaddedClasses(block.classes, block.left - first, scores, weights, None), lost


class ModulusBounds:
    """Three kinds of bound: beyond some u, on whole rows of v, and in boxes."""

    def __init__(self, spectrum: Spectrum) -> None:
        self.spectrum = spectrum
        table, law = spectrum.tilt.event.table, spectrum.tilt.small
        weights = law.weights
        self.count_variances = np.maximum(law.moments[COUNT_VARIANCE], 0)
        self.score_variances = table.per_class(np.add, weights * spectrum.scores**2)
        root_mean_squares = np.sqrt(table.per_class(np.add, weights**2))
        self.deficits = np.minimum(1 - root_mean_squares + 1e-16, spectrum.off_peak)
        """By class, about how far the modulus falls below 1 away from its peaks."""

        adjacent = (np.diff(table.owners) == 0) & (np.diff(table.counts) == 1)
        shared = np.append(np.minimum(weights[1:], weights[:-1]) * adjacent, 0)
        turns = shared * np.abs(np.diff(spectrum.scores, append=0))
        self.mass_variations = 2 * table.per_class(np.add, weights - shared)
        self.phase_variations = table.per_class(np.add, turns)
        """By class, its terms vary in all by at most the first of these plus v times the second."""

        # Narrower blocks are good enough for bounds, once what they leave out is added back.
        depth = float(spectrum.copies @ self.deficits)
        allowance = min(_MOST_TRIMMED, _TRIMMED_PART * depth) / len(spectrum.blocks)
        self.cores: list[PaddedClasses] = []
        self.lost = np.zeros(len(spectrum.copies))
        for block in spectrum.blocks:
            core, self.lost[block.classes] = _core(block, spectrum.copies, allowance)
            self.cores.append(core)

    def reach(self, k: int, log_floor: float) -> tuple[int, float]:
        """An index j beyond which the function is small for all nodes up to k, and a log bound on it there.

        Summing by parts, a class's function is at most its terms' variation over 2 sin(u / 2).
        """
        spectrum = self.spectrum
        variations = self.mass_variations + k * spectrum.step * self.phase_variations
        useful = variations < 1
        if spectrum.large_chances is not None or not useful.any():
            return spectrum.size, 0.0
        indices = np.ceil(spectrum.size / 2 * _REACHES)
        ratios = variations[useful] / (2 * np.sin(np.pi * indices / spectrum.size))[:, None]
        logs = np.minimum(np.log(ratios), 0) @ spectrum.copies[useful]
        small = int(np.count_nonzero(logs < log_floor))
        return (int(indices[small - 1]), float(logs[small - 1])) if small else (spectrum.size, 0.0)

    def log_row_bounds(self, ks: range) -> Floats:
        """Bounds on the log of the modulus's mean over all u, in the rows of boxes that start at `ks`.

        By Parseval's identity the two widest cells together have a mean that is small at every v. Every
        other well-filled cell is bounded by its peak over u, found on a grid that suits its own width.
        """
        spectrum = self.spectrum
        copies, logs = spectrum.copies.copy(), np.zeros(len(ks))
        for _ in range(2):
            widest = int(np.argmax(np.where(copies > 0, self.count_variances, 0)))
            copies[widest] -= 1
            entries = spectrum.tilt.event.table.owners == widest
            counts, weights = spectrum.counts[entries], spectrum.tilt.small.weights[entries]
            logs += 0.5 * math.log(np.sum(np.bincount((counts - counts[0]) % spectrum.size, weights) ** 2))
        extra = self.bulges(1, ks.step)[1] + self.lost + 1e-7
        for block in self.cores:
            length = 1 << (2 * block.weights.shape[1]).bit_length()
            members = np.flatnonzero(
                (self.deficits[block.classes] > _USEFUL_DEFICIT) & (copies[block.classes] > 0)
            )
            spectrum.budget.spend(len(members) * (_CLASS_WORK + _POINT_WORK * length * (len(ks) + 8)))
            for member in members:
                cell, phases = block.classes[member], 1j * spectrum.step * block.scores[member]
                first = block.weights[member] * np.exp(ks.start * phases)
                first[block.left] += 1
                spectra = np.fft.fft(progression(first, np.exp(ks.step * phases), len(ks) + 1), length)
                bulge = self.count_variances[cell] * (2 * np.pi / length) ** 2 / 8
                peaks = np.abs(spectra).max(axis=1) + bulge
                logs += copies[cell] * np.log(np.minimum(np.maximum(peaks[1:], peaks[:-1]) + extra[cell], 1))
        return logs

    def bulges(self, u_stride: int, k_stride: int) -> tuple[Floats, Floats]:
        """By class, how far the modulus inside a box can rise above its corners, for each axis."""
        u_width = 2 * np.pi * u_stride / self.spectrum.size if u_stride > 1 else 0
        v_width = self.spectrum.step * k_stride if k_stride > 1 else 0
        return self.count_variances * (u_width**2 / 8), self.score_variances * (v_width**2 / 8)

    def log_bounds(self, us: Ints, u_stride: int, ks: range) -> Floats:
        """Bounds on the log modulus in the boxes that start at each of `ks` and `us`.

        Up to a phase, a class's function has second derivatives no larger than its variances. So inside a
        box it differs from the bilinear interpolation of its corners by at most the bulge.
        """
        spectrum = self.spectrum
        u_bulges, v_bulges = self.bulges(u_stride, ks.step)
        bulges = u_bulges + v_bulges + self.lost
        corners = np.union1d(us, us + u_stride) if u_stride > 1 else us
        lefts = np.searchsorted(corners, us)
        edge = 1 if ks.step > 1 else 0  # A box of several rows needs the corners of its far edge too.
        logs, log_none = np.zeros((2, len(ks), len(us)))
        nodes = range(ks.start, ks.start + (len(ks) + edge) * ks.step, ks.step)
        wanted = bulges < 2 * self.deficits
        for classes, part, small, _ in spectrum.transforms(corners, nodes, self.cores, wanted):
            squares = square_deficit(small)
            if ks.step > 1:
                squares = np.maximum(squares[1:], squares[:-1])
            if u_stride > 1:
                squares = np.maximum(squares[..., 1:], squares[..., :-1])
                if squares.shape[-1] != len(us):
                    squares = squares[..., lefts]
            deficits = np.minimum(squares / (1 + np.sqrt(1 + squares)) + bulges[classes, None], 0)
            boxes, copies = slice(part.start, part.stop - edge), spectrum.copies[classes]
            if spectrum.large_chances is not None:
                large_chances = spectrum.large_chances[classes, None]
                deficits *= 1 - large_chances
                log_none[boxes] += copies @ np.log1p(-np.minimum(large_chances / (1 + deficits), 1 - 1e-16))
            logs[boxes] += copies @ np.log1p(deficits)
        if spectrum.large_chances is not None:
            log_none += log_none_large(spectrum.copies[~wanted], spectrum.large_chances[~wanted])
            logs += np.log(-np.expm1(log_none) / spectrum.any_large + 1e-300)
        return logs * (1 - 1e-9)
