"""How much of a continuous reference is hidden by rounding.

The *grain* at a value is the probability of the numbers that it stands for. It is measured at fixed quantiles
and wherever floats pile up, so it does not depend on the sample.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from urnstat._arrays import Bools, Floats
from urnstat._data.laws.continuous import ENORMOUS, Continuous
from urnstat._data.rounding import SPACINGS, Rounding

FINE_GRAIN = 2.0**-21
EDGE_STEP = 2.0**-22
"""Where the edge of a cell may fall, the grain is measured at a multiple of this probability."""
_TAILS = 2.0 ** -np.arange(7, 23, 2)
"""Further out, SciPy's ppf warns for laws as plain as beta(0.5, 3)."""
_QUANTILES = np.concatenate([_TAILS[::-1], np.arange(1, 64) / 64, 1 - _TAILS])
_QUANTILE_ERROR = 2.0**-10
"""A quantile is passed over if the cdf there is off by more than this share of its tail."""
_MOST_CANCELLED = 2.0**-13


class Grains(NamedTuple):
    """The grain at some places, in ascending order of their PIT values."""

    pits: Floats
    masses: Floats
    for_cells: Floats
    """The same, with room for a float32 formula that cancels."""


@dataclass(frozen=True)
class Precision:
    """A continuous reference, as a sampler with one kind of rounding can show it."""

    law: Continuous
    rounding: Rounding

    @property
    def single(self) -> bool:
        """Whether any of the sampler's work is in float32."""
        return self.rounding is not Rounding.FLOAT64

    def interval(self, values: Floats) -> tuple[Floats, Floats]:
        return self.rounding.interval(values, self.law.loc, self.law.scale)

    def pit_bounds(self, values: Floats) -> tuple[Floats, Floats]:
        """The least and greatest PIT values that each value may stand for."""
        return self.law.cdf_bounds(*self.interval(values))

    @cached_property
    def grains(self) -> Grains:
        quantiles = self.law.ppf(_QUANTILES)
        pits, quantiles = _QUANTILES[~np.isnan(quantiles)], quantiles[~np.isnan(quantiles)]
        values = np.append(quantiles, self._piles(quantiles))
        low, high = self.pit_bounds(values)
        pits = np.append(pits, np.rint((low + high)[len(pits) :] / 2 / EDGE_STEP) * EDGE_STEP)
        # SciPy's ppf may stop short of a far quantile. The grain there says nothing of that quantile's.
        slack = _QUANTILE_ERROR * np.minimum(pits, 1 - pits) + 2.0**-50
        kept = (low - slack <= pits) & (pits <= high + slack)
        kept[len(quantiles) :] = True
        masses = np.abs(high - low) + self.rounding.source_step
        for_cells = np.maximum(masses, self._cancelled(values))
        order = np.flatnonzero(kept)[np.argsort(pits[kept])]
        return Grains(pits[order], masses[order], for_cells[order])

    def _piles(self, quantiles: Floats) -> list[float]:
        """Where rounding bites hardest: at 0, at `loc`, at the ends, and at infinity if draws get near it."""
        law = self.law
        # Far beyond its quantiles, many a cdf is wrong or slow.
        reach = ENORMOUS * min(law.scale, 1)
        near = {math.copysign(math.inf, value) for value in quantiles[np.abs(quantiles) > reach].tolist()}
        return [0.0, law.loc, *(end for end in law.bounds if math.isfinite(end) or end in near)]

    def _cancelled(self, values: Floats) -> Floats:
        """What a float32 formula such as exp(t) - 1 may misplace: it rounds at 1, whatever its result."""
        if self.rounding.variate_type is np.float64:
            return np.zeros(len(values))
        reach = SPACINGS * 2.0**-23 * self.law.scale
        return np.minimum(self.law.cdf(values + reach) - self.law.cdf(values - reach), _MOST_CANCELLED)

    @property
    def is_coarse(self) -> bool:
        return bool(self.grains.masses.max() > FINE_GRAIN)

    def are_coarse(self, pits: Floats) -> Bools:
        """Whether the grain is coarse at either of the two measured places on each side of a PIT value."""
        near = np.convolve(self.grains.masses > FINE_GRAIN, np.ones(4), "full")[1:-1] > 0
        return near[np.searchsorted(self.grains.pits, pits)]
