"""Dümbgen and Walther's (2008) test for a fall or a rise, on a few dozen quantiles and at any sample size.

Where a density is flat, the quantiles inside a window lie about its middle on average. Where it falls, they
lie earlier. The windows are calibrated together by simulation. docs/proofs/estimates.md has the proof.
"""

import math
from functools import partial

import numpy as np

from urnstat._arrays import Floats, Ints
from urnstat._estimation.shapes.spacings import NOTHING, Cells, Excess, forbidden
from urnstat._tails import Bracket
from urnstat._tails.simulation import simulated_tail

_BLOCKS = 40
"""Into how many blocks of equal count, at most, a sample is cut."""
_WIDTHS = np.array([3, 4, 6, 8, 11, 14, 18, 22])
"""The blocks in a window."""
_WIDE = 8
"""Narrower windows are more numerous, and count for less."""


class Slopes:
    """The clearest slope, or pair of slopes, that a shape forbids."""

    def __init__(self, cells: Cells, shape: str) -> None:
        self._counts, spacings = cells.sample.counts, cells.sample.total + 1
        self._block = -(-spacings // _BLOCKS)
        self._blocks, spare = divmod(spacings, self._block)
        offset = {"unimodal": spare // 2, "increasing": spare}.get(shape, 0)
        least, most = cells.places(offset + self._block * np.arange(self._blocks + 1))
        fall, rise = partial(self._clearest, least, most), partial(self._clearest, -most[::-1], -least[::-1])
        self.excesses = forbidden(shape, fall, rise, np.append(least, most))

    def tail(self) -> Bracket:
        """The chance that a flat density shows so clear a fall, anywhere."""
        score = np.array(min(excess.score for excess in self.excesses))
        return simulated_tail(score, self._flat_scores, lambda scores: [scores], [1.0], [self._counts, score])

    def _windows(self, blocks: int) -> tuple[Ints, Ints]:
        """The first and last edge of every window."""
        starts, kinds = np.nonzero(np.arange(blocks)[:, None] + _WIDTHS <= blocks)
        return starts, starts + _WIDTHS[kinds]

    def _scores(self, means: Floats, widths: Ints | int) -> Floats:
        """Weighted log likelihood ratios, from the mean place of the inner edges within windows."""
        variances = (widths + 1) / (12.0 * (widths - 1) * (widths * self._block + 1))
        return np.maximum(0.5 - means, 0) ** 2 / variances / 2 + 1.5 * np.log(np.minimum(widths, _WIDE))

    @np.errstate(invalid="ignore")
    def _clearest(self, least: Floats, most: Floats, limit: float) -> Excess:
        """The clearest fall before `limit`, which may cut the last block of a window short."""
        first, last = self._windows(self._blocks)
        ends = np.minimum(least[last], limit)
        usable = (most[last - 1] < ends) & np.isfinite(least[first])
        if not usable.any():
            return NOTHING
        first, last, ends = first[usable, None], last[usable, None], ends[usable, None]
        edges, widths = np.arange(self._blocks + 1), last - first
        inner = (first < edges) & (edges < last)
        shares = np.where(inner, most - least[first], 0) / (ends - least[first])
        scores = self._scores(shares.sum(axis=1) / (widths[:, 0] - 1), widths[:, 0])
        best = scores.argmax()
        # For words, the window is divided where its first part is most crowded.
        edge = np.where(inner, (edges - first) / widths - shares, -math.inf)[best].argmax()
        start, blocks = least[first[best, 0]], np.array([edge, last[best, 0]]) - first[best, 0]
        observed, samples = (blocks * self._block).tolist()
        share = shares[best, edge]
        return Excess(start, start, most[edge], ends[best, 0], observed, samples - 1, share, scores[best])

    def _flat_scores(self, rng: np.random.Generator, size: int) -> Floats:
        """There is one block more than in the data, since the peak cuts one in two."""
        edges = np.zeros((self._blocks + 2, size))
        np.cumsum(rng.standard_gamma(self._block, (self._blocks + 1, size)), axis=0, out=edges[1:])
        sums, scores = np.cumsum(edges, axis=0), []
        for w in _WIDTHS[self._blocks >= _WIDTHS].tolist():
            means = ((sums[w - 1 : -1] - sums[:-w]) / (w - 1) - edges[:-w]) / (edges[w:] - edges[:-w])
            scores.append(self._scores(means.min(axis=0), w))
        return np.max(scores, axis=0)
