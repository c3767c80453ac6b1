"""The joint characteristic function of the total and the sum of scores under a tilt.

The cells are independent, so it is the product of their own functions. Each of those is held as its
difference from 1, so that a power such as 2^64 of a nearly empty cell keeps its digits.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from urnstat._arrays import Bools, Complexes, Floats, Ints
from urnstat._tails.budget import OutOfWork
from urnstat._tails.tilt import Tilt, log_none_large

_CHUNK = 1 << 15
"""Complex numbers to work on at once: enough to hide the interpreter, few enough to stay in cache."""
_MOST_HELD = 1 << 22
"""The most complex numbers in one array: 64 MB."""
_NEAR_ZERO = -0.99
"""Below this, a squared modulus less 1 has lost the digits that its log needs."""
_MOST_SQUARED = 1024
"""Higher powers are taken through logs, since repeated squaring would magnify rounding."""
_MOST_MULTIPLIED = 16
"""So many cells are multiplied out one by one, which is quicker than logs and rounds no worse."""
_ONE_BLOCK = 2000
"""Up to so many entries, padding all classes to one width costs less than a second block."""
_FFT_WORK, _PRODUCT_WORK = 8, 0.2
"""Modelled nanoseconds for each point of a Fourier transform, and for each term of a matrix product."""
_BLOCK_WORK, _ENTRY_WORK, _TERM_WORK, _NODE_WORK, _WAVE_WORK = 80_000, 60, 3, 15, 4
"""The same for a block, an entry, an entry at one k, a class at one node, and an entry at one u."""


@dataclass(frozen=True)
class PaddedClasses:
    """Classes of similar width, padded to one matrix whose column `left` holds each one's likeliest count."""

    classes: Ints
    left: int
    scores: Floats
    weights: Floats
    """Tilted probabilities of the small entries. The likeliest holds its probability less 1."""
    large: Floats | None


def progression(first: Complexes | Floats, ratio: Complexes, length: int) -> Complexes:
    """first * ratio**k for k below `length`, along a new first axis."""
    terms = np.empty((length, *first.shape), dtype=complex)
    terms[0] = first
    done = 1
    while done < length:
        more = min(done, length - done)
        np.multiply(terms[:more], ratio, out=terms[done : done + more])
        ratio = ratio * ratio
        done += more
    return terms


def folded(terms: Complexes, length: int) -> Complexes:
    """Adds up, in place, the columns that are equal modulo `length`."""
    for start in range(length, terms.shape[-1], length):
        part = terms[..., start : start + length]
        terms[..., : part.shape[-1]] += part
    return terms[..., :length]


def square_deficit(changes: Complexes) -> Floats:
    """|1 + change|^2 - 1."""
    return np.maximum(changes.real * (2 + changes.real) + changes.imag**2, -1 + 1e-16)


def _log_product(changes: Complexes, copies: Floats) -> Complexes:
    """The log of the product over classes (axis 1) of (1 + change)**copies, exact near 1 and near 0."""
    deficits, reals = square_deficit(changes), 1 + changes.real
    logs = np.log1p(deficits)
    if (small := deficits < _NEAR_ZERO).any():
        logs[small] = np.log(reals[small] ** 2 + changes.imag[small] ** 2 + 1e-300)
    return 0.5 * (copies @ logs) + 1j * (copies @ np.arctan2(changes.imag, reals))


def _product(changes: Complexes, copies: Floats) -> Complexes:
    """That product itself: by repeated squaring, by plain multiplication, or else through logs."""
    if len(copies) == 1 and copies[0] < _MOST_SQUARED:
        power, base = int(copies[0]), 1 + changes[:, 0]
        result = base
        for bit in f"{power:b}"[1:]:
            result = result * result * base if bit == "1" else result * result
        return result
    if copies.max() == 1:
        return np.prod(1 + changes, axis=1)
    return np.exp(_log_product(changes, copies))


class Spectrum:
    """E exp(i u (total - its target) + i v (sum - threshold)), at u = 2 pi j / size and v = k * step.

    Scores are taken less their regression on the counts, which puts the main peak square to the axes.
    """

    def __init__(self, tilt: Tilt, size: int, step: float, negligible: float) -> None:
        table, law = tilt.event.table, tilt.small
        self.budget, self.size, self.step = tilt.event.budget, size, step
        self.budget.spend(3 * tilt.event.work)
        self.copies, self.large_chances = table.copies, tilt.large_chances
        owners, weights = table.owners, law.weights
        peaks = np.flatnonzero(weights == table.per_class(np.maximum, weights)[owners])
        peaks = peaks[np.searchsorted(peaks, table.starts)]
        counts = table.counts - table.counts[peaks][owners]
        scores = table.scores - table.scores[peaks][owners] - tilt.slope * counts
        self.total = table.total - round(float(table.copies @ table.counts[peaks]))
        self.threshold = table.threshold - float(table.copies @ table.scores[peaks]) - tilt.slope * self.total

        expected = table.copies[owners] * weights
        large = None
        if tilt.large is not None and tilt.large_chances is not None:
            self.any_large = -math.expm1(log_none_large(table.copies, tilt.large_chances))
            large = tilt.large.weights
            expected = expected + (table.copies * tilt.large_chances / self.any_large)[owners] * large
        kept = expected > negligible / len(weights)
        kept[peaks] = True
        self.dropped = float(expected[~kept].sum())
        others = weights.copy()
        others[peaks] = 0
        off_peak = table.per_class(np.add, others)
        self.cells_off_peak = float(table.copies @ off_peak)
        self.size_of_sum = abs(self.threshold) + float(expected @ np.abs(scores))
        """Rounding errors in a value scale with `cells_off_peak` plus v times `size_of_sum`."""
        centred = scores - table.per_class(np.add, weights * scores)[owners]
        self.jump = math.sqrt(float(expected @ centred**4) / max(float(expected @ centred**2), 1e-300))
        """The size of the single moves that make up the variance of the sum."""
        self.entries = int(kept.sum())
        self.tilt, self.counts, self.scores, self.off_peak = tilt, counts, centred, off_peak
        others[peaks] = -off_peak
        self.blocks = list(self._blocks(owners[kept], counts[kept], scores[kept], others[kept], large, kept))

    def _blocks(
        self, owners: Ints, counts: Ints, scores: Floats, weights: Floats, large: Floats | None, kept: Bools
    ) -> Iterator[PaddedClasses]:
        starts = np.searchsorted(owners, np.arange(len(self.copies) + 1))
        lows, highs = counts[starts[:-1]], counts[starts[1:] - 1]
        kinds = np.zeros(len(lows), dtype=np.int64)
        if len(lows) * int((highs - lows).max()) > _ONE_BLOCK:
            kinds = np.log2(np.maximum(highs - lows, 4)).astype(np.int64)
        for kind in sorted(set(kinds.tolist())):
            classes = np.flatnonzero(kinds == kind)
            own = kinds[owners] == kind
            left = -int(lows[classes].min())
            layers = np.zeros((3, len(classes), left + int(highs[classes].max()) + 1))
            places = np.searchsorted(classes, owners[own]), counts[own] + left
            layers[0][places], layers[1][places] = scores[own], weights[own]
            if large is not None:
                layers[2][places] = large[kept][own]
            yield PaddedClasses(classes, left, layers[0], layers[1], None if large is None else layers[2])

    def transforms(
        self, us: Ints, ks: range, blocks: list[PaddedClasses], wanted: Bools | None = None
    ) -> Iterator[tuple[Ints, slice, Complexes, Complexes | None]]:
        """Chunks of the classes' own characteristic functions, with axes (k, class, u).

        Each is the classes, the part of `ks`, the small entries' function less 1, and the large entries'.
        Given `wanted`, it skips other classes, and neighbouring chunks share a k.
        """
        stride = math.gcd(int(np.gcd.reduce(us)), self.size)
        length = self.size // stride
        turns = np.exp(2j * np.pi / self.size * us)
        overlap = 1 if wanted is not None and ks.step > 1 else 0
        for block in blocks:
            members = np.arange(len(block.classes))
            if wanted is not None:
                members = members[wanted[block.classes]]
            if len(members) == 0:
                continue
            # A few values of u are quicker by a matrix product, and many by a fast Fourier transform.
            width = block.weights.shape[1]
            fft_work, product_work = _FFT_WORK * length + width, _PRODUCT_WORK * width * len(us)
            by_fft = fft_work < product_work + _TERM_WORK * width * len(us) / (len(members) * len(ks))
            by_fft |= width * len(us) > _MOST_HELD
            if by_fft and length > _MOST_HELD:
                raise OutOfWork
            each = (fft_work if by_fft else product_work) + _TERM_WORK * width + _NODE_WORK * len(us)
            parts = len(members) * (1 if block.large is None else 4)
            self.budget.spend(_BLOCK_WORK + parts * (_ENTRY_WORK * width + len(ks) * each))
            self.budget.spend(0 if by_fft else _WAVE_WORK * width * len(us))
            shift = np.exp(-2j * np.pi / self.size * (us * block.left % self.size))
            waves = None if by_fft else progression(shift, turns, width)
            longest = max(width, length if by_fft else len(us))
            k_span = min(len(ks), max(min(8, 2 + _MOST_HELD // longest), _CHUNK // longest))
            class_span = max(1, _CHUNK // (longest * k_span))
            for begin in range(0, len(members), class_span):
                chosen = members[begin : begin + class_span]
                phases = block.scores[chosen] * self.step
                ratio = np.exp(1j * ks.step * phases)
                for first in range(0, len(ks) - overlap, k_span - overlap):
                    part = slice(first, min(first + k_span, len(ks)))
                    start = np.exp(1j * ks[first] * phases) if ks[first] else np.ones_like(ratio)
                    results = []
                    for weights in (block.weights, block.large):
                        if weights is None:
                            continue
                        terms = progression(start * weights[chosen], ratio, part.stop - first)
                        if waves is None:
                            spectra = np.fft.ifft(folded(terms, length), length, norm="forward")
                            results.append(spectra[..., us // stride % length] * shift)
                        else:
                            results.append((terms.reshape(-1, width) @ waves).reshape(*terms.shape[:2], -1))
                    yield block.classes[chosen], part, results[0], results[1] if len(results) > 1 else None

    def sums(self, us: Ints, ks: range) -> tuple[Complexes, Floats]:
        """For each k, the sum over `us` of the function, and of its modulus."""
        widest = max(block.weights.shape[1] for block in self.blocks)
        if self.size > _MOST_HELD and len(us) > 1 and widest * len(us) > _MOST_HELD:
            first, second = (self.sums(half, ks) for half in np.array_split(us, 2))
            return first[0] + second[0], first[1] + second[1]
        if self.large_chances is None:
            values = np.ones((len(ks), len(us)), dtype=complex)
            for classes, part, small, _ in self.transforms(us, ks, self.blocks):
                values[part] *= _product(small, self.copies[classes])
        elif self.copies.sum() <= _MOST_MULTIPLIED:
            values = self._by_cell(us, ks, self.large_chances) / self.any_large
        else:
            values = self._by_logs(us, ks, self.large_chances) / self.any_large
        totals = values @ np.exp(-2j * np.pi / self.size * (us * (self.total % self.size) % self.size))
        phases = np.arange(ks.start, ks.stop) * (self.step * self.threshold)
        return totals * np.exp(-1j * phases), np.abs(values).sum(axis=1)

    def _by_cell(self, us: Ints, ks: range, large_chances: Floats) -> Complexes:
        """The part of the function in which some cell is large, with one cell added at a time."""
        some, none = np.zeros((len(ks), len(us)), dtype=complex), np.ones((len(ks), len(us)), dtype=complex)
        for classes, part, small, large in self.transforms(us, ks, self.blocks):
            assert large is not None
            for at, each in enumerate(classes):
                if_small = (1 - large_chances[each]) * (1 + small[:, at])
                if_large = large_chances[each] * large[:, at]
                for _ in range(int(self.copies[each])):
                    some[part] = some[part] * (if_small + if_large) + none[part] * if_large
                    none[part] *= if_small
        return some

    def _by_logs(self, us: Ints, ks: range, large_chances: Floats) -> Complexes:
        """The same, as the whole function less the part in which no cell is large."""
        log_all, log_none = np.zeros((2, len(ks), len(us)), dtype=complex)
        for classes, part, small, large in self.transforms(us, ks, self.blocks):
            assert large is not None
            own, copies = large_chances[classes, None], self.copies[classes]
            either = (1 - own) * small + own * (large - 1) + 1e-100j
            log_all[part] += _log_product(either, copies)
            log_none[part] += _log_product(-own * large / (1 + either), copies)
        near = log_none.real < 1
        differences = -np.exp(log_all) * np.expm1(np.where(near, log_none, 0))
        return np.where(near, differences, np.exp(log_all) - np.exp(log_all + log_none))
