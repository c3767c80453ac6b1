"""Bounds on each outcome's ratio of probabilities, worked out when they are asked for."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from urnstat._arrays import Floats


@dataclass(frozen=True)
class Ratios:
    """For each outcome, its count over what it is set against: an expected count, or the first sample's."""

    label: Callable[[int], Any]
    bases: Floats
    counts: Floats
    scale: float
    """What turns a count over its base into a ratio of probabilities."""
    ends: Callable[[Floats, Floats, float], tuple[Floats, Floats]]
    """From any of the bases and counts, and the chance of error allowed for all outcomes, to their bounds."""

    def bounds(self, error: float, beyond: float | None = None) -> dict[Any, tuple[float, float]]:
        """Of every outcome; or of those proven `beyond` that many times too common or rare, worst first."""
        members = np.arange(len(self.counts))
        if beyond is not None:
            scaled = self.counts * self.scale
            members = np.flatnonzero((scaled > beyond * self.bases) | (beyond * scaled < self.bases))
        # Where outcomes are many, most share their counts with others.
        pairs, kinds = np.unique(self.bases[members] + 1j * self.counts[members], return_inverse=True)
        lows, highs = (ends[kinds] for ends in self.ends(pairs.real, pairs.imag, error))
        if beyond is not None:
            proven = np.maximum(lows, quotient(np.ones(len(highs)), highs))
            order = np.argsort(-proven, kind="stable")[: np.count_nonzero(proven > beyond)]
            members, lows, highs = members[order], lows[order], highs[order]
        labels = map(self.label, members.tolist())
        return dict(zip(labels, zip(lows.tolist(), highs.tolist(), strict=True), strict=True))

    def of(self, base: float, count: float, error: float) -> tuple[float, float]:
        """The bounds of the outcome that has this base and count."""
        low, high = self.ends(np.array([float(base)]), np.array([float(count)]), error)
        return low.item(), high.item()


def quotient(above: Floats, below: Floats) -> Floats:
    """Infinite where `below` is 0."""
    with np.errstate(over="ignore"):
        return np.divide(above, below, out=np.full(np.shape(above), math.inf), where=below > 0)
