"""A density that is linear on each of a few intervals."""

import numpy as np

from urnstat._arrays import Floats, Ints


class BrokenLine:
    """It runs from `first[i]` at ``edges[i]`` to `last[i]` at ``edges[i + 1]``, as a SciPy law would."""

    def __init__(self, edges: Floats, first: Floats, last: Floats) -> None:
        """The heights are scaled to hold a probability of 1. Pieces with no width are dropped."""
        wide = np.diff(edges) > 0
        self.edges = np.append(edges[:-1][wide], edges[-1])
        self._widths = np.diff(self.edges)
        masses = self._widths * (first + last)[wide] / 2
        self.first, self.last = first[wide] / masses.sum(), last[wide] / masses.sum()
        self._masses = masses / masses.sum()
        self._before = np.append(0, np.cumsum(self._masses))
        self._after = np.append(np.cumsum(self._masses[::-1])[::-1], 0)

    def support(self) -> tuple[float, float]:
        return self.edges[0], self.edges[-1]

    def _find(self, x: Floats) -> tuple[Ints, Floats, Floats]:
        """The piece of each number, the nearest number within it, and the height there."""
        piece, x = np.searchsorted(self.edges[1:-1], x, side="right"), x.clip(*self.support())
        part = (x - self.edges[piece]) / self._widths[piece]
        return piece, x, self.first[piece] + (self.last - self.first)[piece] * part

    def pdf(self, x: Floats) -> Floats:
        _, within, heights = self._find(x)
        return heights * (x == within)

    def cdf(self, x: Floats) -> Floats:
        piece, x, heights = self._find(x)
        return self._before[piece] + (x - self.edges[piece]) * (self.first[piece] + heights) / 2

    def ccdf(self, x: Floats) -> Floats:
        piece, x, heights = self._find(x)
        return self._after[piece + 1] + (self.edges[piece + 1] - x) * (self.last[piece] + heights) / 2

    def icdf(self, quantiles: Floats) -> Floats:
        piece = np.searchsorted(self._before[1:-1], quantiles)
        share = ((quantiles - self._before[piece]) / np.maximum(self._masses[piece], 1e-300)).clip(0, 1)
        # The root of a quadratic, in the form that does not cancel.
        start = self.first[piece] / np.maximum((self.first + self.last)[piece], 1e-308)
        part = share / np.maximum(start + np.sqrt(start**2 * (1 - share) + (1 - start) ** 2 * share), 1e-300)
        return self.edges[piece] + self._widths[piece] * np.minimum(part, 1)

    def sample(self, size: int, rng: np.random.Generator) -> Floats:
        return self.icdf(rng.random(size))
