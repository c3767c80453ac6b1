"""Sums the characteristic function over a whole grid of frequencies, skipping only what is proven small.

Scores near a lattice bring the function back far from the origin. Nothing here assumes that they do not:
every box of the grid is either bounded or split, down to single nodes.
"""

import math
from collections.abc import Iterator

import numpy as np

from urnstat._arrays import Complexes, Floats, Ints
from urnstat._tails.fourier.characteristic_function import Spectrum
from urnstat._tails.fourier.modulus_bounds import ModulusBounds

_SUMS, _MODULI, _SKIPPED = range(3)
"""The rows of `found`: by k, the sum of the function, that of its modulus, and a bound on what is skipped."""
_FEWEST_BOXES = 96
"""The fewest boxes worth a round of bounding."""
_BATCH = 1 << 20
"""About how many numbers one step handles, so that a budget that runs out loses little."""
_ROW_WORK, _LEAST_WORK_PER_ROW, _SEARCH_WORK, _COLUMN_WORK = 150, 1000, 100_000, 200
"""Modelled nanoseconds: to keep a row, to cover one at best, to start a search, and for each column."""
_FILLED_DEFICIT = 0.7
"""A cell is well filled if its modulus falls this far away from its peaks."""
_SCREENED_NODES, _SCREENED_CELLS, _MOST_SCREENED_CLASSES = 3e5, 6, 300
"""Whole rows are bounded first past so many nodes and well-filled cells, unless the classes are too many."""
_FILLED_PART = 0.1
"""Where fewer of the cells are well filled, the others make boxes quicker to bound than rows."""
_BULGE_PER_CELL, _SPARED_BULGE, _MOST_BULGE = 0.01, 0.04, 0.4
"""The more well-filled cells, the more each may rise between the rows that are bounded."""
_CHEAP_NODES = 20_000
"""So many nodes, counted for each class, are quicker to sum than to bound."""
_BOUNDING_MARGIN = 1.2
"""Boxes are bounded only if their log bound could be this multiple of the floor."""
_MANY_COLUMNS = 64
"""Past so many, it pays to rule out the far ones all at once."""


class FrequencySum:
    """For each k below a growing limit, the mean of a spectrum over all u."""

    def __init__(self, spectrum: Spectrum, log_floor: float) -> None:
        self.spectrum, self.log_floor = spectrum, log_floor
        self.bounds = ModulusBounds(spectrum)
        self._reached = 0
        self.means: Complexes = np.zeros(0, dtype=complex)
        self.moduli: Floats = np.zeros(0)
        self.skipped: Floats = np.zeros(0)
        """By k, a bound on what the boxes left out add to the mean."""

    def extend(self, limit: int) -> None:
        """Covers every k below `limit`. If the budget runs out, what was covered stands."""
        spectrum, done = self.spectrum, len(self.means)
        limit = min(limit, max(int(spectrum.budget.left / _LEAST_WORK_PER_ROW), done + 1))
        spectrum.budget.spend(_ROW_WORK * limit)
        found = np.zeros((3, limit), dtype=complex)
        self._reached = done
        try:
            for ks in self._unscreened(found, range(done, limit)):
                # The first boxes are as large as can be, with sides that are powers of 2.
                u_stride = spectrum.size & -spectrum.size  # the greatest that divides the size
                k_stride = 1 << len(ks).bit_length()
                self._search(found, np.arange(0, spectrum.size, u_stride), u_stride, ks[::k_stride])
            self._reached = limit
        finally:
            found = found[:, done : self._reached] / spectrum.size
            self.means = np.concatenate([self.means, found[_SUMS]])
            self.moduli = np.concatenate([self.moduli, found[_MODULI].real])
            self.skipped = np.concatenate([self.skipped, found[_SKIPPED].real])

    def _unscreened(self, found: Complexes, ks: range) -> Iterator[range]:
        """The runs of `ks` whose rows are not small as a whole. Only well-filled cells can show that."""
        spectrum = self.spectrum
        filled = self.bounds.deficits > _FILLED_DEFICIT
        filled_cells = spectrum.copies @ filled
        worthwhile = (
            spectrum.large_chances is None
            and len(filled) <= _MOST_SCREENED_CLASSES
            and len(ks) * spectrum.size * len(filled) > _SCREENED_NODES
            and filled_cells > max(_SCREENED_CELLS, _FILLED_PART * spectrum.copies.sum())
        )
        if not worthwhile:
            yield ks
            return
        typical = float(np.median(self.bounds.score_variances[filled]))
        bulge = min(_BULGE_PER_CELL * float(filled_cells) - _SPARED_BULGE, _MOST_BULGE)
        stride = max(1, int(math.sqrt(8 * bulge / max(typical, 1e-300)) / spectrum.step))
        stride, begin = min(stride, len(ks)), ks.start
        span = stride * max(8, min(_BATCH // spectrum.entries, 64))
        for start in range(ks.start, ks.stop, span):
            part = range(start, min(start + span, ks.stop), stride)
            logs = self.bounds.log_row_bounds(part)
            for k, log_bound in zip(part, logs, strict=True):
                if log_bound <= self.log_floor:
                    if begin < k:
                        yield range(begin, k)
                    begin = self._reached = min(k + stride, ks.stop)
                    found[_SKIPPED, k:begin] = spectrum.size * math.exp(log_bound)
            if part.stop - begin >= 4 * span:
                yield range(begin, part.stop)
                begin = part.stop
        if begin < ks.stop:
            yield range(begin, ks.stop)

    def _finer(self, boxes: int, u_stride: int, ks: range) -> tuple[int, int]:
        """The next strides: the widest at which boxes are numerous enough, and could be bounded."""
        spectrum = self.spectrum
        copies, deficits = spectrum.copies, self.bounds.deficits
        span = ks.stop - ks.start
        nodes = boxes * u_stride * span
        cheap = _CHEAP_NODES / (len(copies) + 1)
        if nodes < max(4 * _FEWEST_BOXES, cheap):
            return 1, 1
        new_u, new_k, halvings = u_stride, ks.step, 0
        while new_u * new_k > 4:
            u_bulges, v_bulges = self.bounds.bulges(new_u, new_k)
            best_log_bound = copies @ np.log1p(np.clip(u_bulges + v_bulges - deficits, -0.999, 0))
            enough = nodes / (new_u * new_k) >= max(_FEWEST_BOXES, cheap / 8)
            if halvings >= 2 and enough and best_log_bound < _BOUNDING_MARGIN * self.log_floor:
                return new_u, new_k
            losses = [
                copies @ np.minimum(bulges, deficits + 1e-9 * bulges) for bulges in (u_bulges, v_bulges)
            ]
            if new_k == 1 or (new_u > 1 and losses[0] >= losses[1]):
                new_u //= 2
            else:
                new_k //= 2
            halvings += 1
        return 1, 1

    def _search(self, found: Complexes, us: Ints, u_stride: int, ks: range) -> None:
        """Adds the boxes that start at `us` and `ks` to the sums, moduli and skipped parts in `found`."""
        new_u, new_k = self._finer(len(us), u_stride, ks)
        spectrum = self.spectrum
        spectrum.budget.spend(_SEARCH_WORK + _COLUMN_WORK * len(us) * u_stride // new_u)
        us = (us[:, None] + np.arange(0, u_stride, new_u)).ravel()
        span = new_k * max(16, _BATCH // (len(us) * len(spectrum.copies) + spectrum.entries))
        for start in range(ks.start, ks.stop, span):
            part = range(start, min(start + span, ks.stop), new_k)
            near = us
            if len(us) > _MANY_COLUMNS:
                reach, log_bound = self.bounds.reach(part.stop, self.log_floor)
                near = us[(us < reach) | (us + new_u > spectrum.size - reach)]
                found[_SKIPPED, part.start : part.stop] += (len(us) - len(near)) * new_u * math.exp(log_bound)
            if len(near) and new_u * new_k == 1:
                sums, moduli = spectrum.sums(near, part)
                found[_SUMS, part.start : part.stop] += sums
                found[_MODULI, part.start : part.stop] += moduli
            elif len(near):
                self._prune(found, near, new_u, part)
            self._reached = part.stop

    def _prune(self, found: Complexes, us: Ints, u_stride: int, ks: range) -> None:
        """Charges the boxes whose bounds are below the floor as skipped, and searches the others."""
        logs = self.bounds.log_bounds(us, u_stride, ks)
        too_large = logs > self.log_floor
        edges = np.flatnonzero(np.diff(too_large.any(axis=1), prepend=False, append=False)).tolist()
        peaks = []
        for first, last in zip(edges[::2], edges[1::2], strict=True):
            columns = too_large[first:last].any(axis=0)
            logs[first:last, columns] = -np.inf
            peaks.append((us[columns], range(ks[first], min(ks.start + last * ks.step, ks.stop), ks.step)))
        skipped = u_stride * np.exp(logs).sum(axis=1)
        found[_SKIPPED, ks.start : ks.stop] += np.repeat(skipped, ks.step)[: ks.stop - ks.start]
        for starts, rows in peaks:
            self._search(found, starts, u_stride, rows)
