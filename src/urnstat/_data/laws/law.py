"""What every way to store a distribution provides."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any

import numpy as np

from urnstat._arrays import Floats
from urnstat._data.layout import Layout
from urnstat._labels.integers import Array, first_true, narrow


class Law(ABC):
    """A distribution's arithmetic, on flat arrays and with no checks."""

    size: int | None
    """The number of outcomes, impossible ones included, or None if there is no end to them."""
    bounds: tuple[Any, Any] | None
    """The lowest and highest outcomes, or None if the outcomes are not all numbers."""

    @cached_property
    @abstractmethod
    def layout(self) -> Layout:
        """The possible cells."""

    @abstractmethod
    def pmf(self, labels: Array) -> Floats:
        """The probability of each label."""

    @abstractmethod
    def cdf(self, numbers: Array) -> Floats:
        """The probability of an outcome at or below each number."""

    @abstractmethod
    def ppf(self, quantiles: Floats) -> Array:
        """The least outcome at which `cdf` reaches each quantile, for quantiles strictly between 0 and 1."""

    @abstractmethod
    def sample(self, size: int, rng: np.random.Generator) -> Array:
        """Independent draws."""

    @abstractmethod
    def clip(self, low: Any, high: Any) -> "Law":
        """With the mass beyond two different outcomes, both within `bounds`, moved onto them."""


class Curve(Law):
    """A distribution on consecutive integers, which may be too many to list."""

    bounds: tuple[Any, Any]
    edges: Array
    """Piece i is ``edges[i] <= x < edges[i + 1]``. On each, `pmf` is linear or as good as linear."""

    def ppf(self, quantiles: Floats) -> Array:
        edges = self.edges
        reached = np.maximum.accumulate(self.cdf(edges[1:] - 1))
        piece = np.minimum(np.searchsorted(reached, quantiles), len(edges) - 2)
        return narrow(first_true(lambda x: self.cdf(x) >= quantiles, edges[piece], edges[piece + 1] - 1))
