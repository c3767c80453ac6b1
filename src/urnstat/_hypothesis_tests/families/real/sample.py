"""A sample of real numbers, on the scale on which its family is one of locations and scales.

A rounded value stands for a cell. It is replaced by a draw from the fitted member within that cell.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from urnstat._arrays import Floats, Ints
from urnstat._hypothesis_tests.families.real.standard_laws import Exponential, Normal, StandardLaw
from urnstat._hypothesis_tests.families.real.steps import cells_before_conversion, have_ties, steps_around
from urnstat._tails.simulation import seeded_generator

LAWS: dict[str, StandardLaw] = {"normal": Normal(), "lognormal": Normal(), "exponential": Exponential()}
_FEW = 20
"""Fewer samples can fall on one or two values by chance, even where the step is fine."""
_TRIES = 21
_FULLEST_CELL = 0.6
_MOST_ITERATIONS = 100


class Cells(NamedTuple):
    """The ends of the cell that each value stands for, and the member that makes those cells likeliest."""

    low: Floats
    high: Floats
    location: float
    scale: float
    log_masses: Floats


@dataclass(frozen=True, eq=False)
class RealSample:
    """Distinct values in ascending order, at least two of them, and how often each was seen."""

    family: str
    values: Floats
    counts: Ints

    @property
    def law(self) -> StandardLaw:
        return LAWS[self.family]

    @cached_property
    def size(self) -> int:
        return int(self.counts.sum())

    @cached_property
    def _centre(self) -> float:
        """Positions are measured from here, so that a huge location costs no digits."""
        middle = np.searchsorted(np.cumsum(self.counts), self.size / 2)
        return 0.0 if self.family == "exponential" else float(self.values[middle] or self.values[1])

    @property
    def unit(self) -> float:
        """A power of two, so that dividing by it is exact, and no square overflows or underflows."""
        return math.ldexp(0.5, math.frexp(max(-self.values[0], self.values[-1]))[1])

    @np.errstate(divide="ignore", invalid="ignore", over="ignore")
    def _positions(self, shifts: Floats | float = 0.0) -> Floats:
        """Each value on the family's scale, after a shift that may be finer than its last digit."""
        centre, unit = self._centre, self.unit
        if self.family != "lognormal":
            return self.values / unit - centre / unit + shifts / unit
        near = (self.values - centre + shifts) / centre
        return np.where(np.abs(near) < 0.5, np.log1p(near), np.log(self.values + shifts) - math.log(centre))

    def value_at(self, z: Floats) -> Floats:
        """From standard units under the fit, back to the user's."""
        positions = self.fit[0] + self.fit[1] * z
        if self.family == "lognormal":
            return self._centre * np.exp(positions)
        return self._centre + self.unit * positions

    @cached_property
    def is_rounded(self) -> bool:
        return have_ties(self.counts) or (self.family != "normal" and self.values[0] == 0)

    @cached_property
    def _steps(self) -> tuple[Floats, Floats]:
        return steps_around(self.values, self.counts)

    @property
    def step(self) -> float:
        """The step at a typical value."""
        return float(np.quantile(np.repeat(self._steps[1], self.counts), 0.5, method="lower"))

    @property
    def shows_step(self) -> bool:
        """False if the ties are only a few duplicates among values that lie on no grid."""
        if not self.is_rounded or np.count_nonzero(self.counts > 1) < 2:
            return False
        multiples = np.diff(self.values) / self.step
        on_grid = np.abs(multiples - np.rint(multiples)) < 0.1
        return bool(on_grid.mean() > 0.5 or 4 * self.counts[self.counts > 1].sum() > self.size)

    @cached_property
    def _cells(self) -> Cells:
        """Where 0 is the start, it matters if values were rounded down or up. The likeliest way is taken."""
        below, above = self._steps
        down, up = cells_before_conversion(self.values, self.counts) or (-below / 2, above / 2)
        if self.family == "normal":
            return self._fit_cells(down, up)
        ways = [(np.maximum(down, -self.values), np.maximum(up, above / 100)), (0 * below, above)]
        if self.values[0] > 0:
            ways.append((np.maximum(-below, -self.values), 0 * above))
        return max((self._fit_cells(*way) for way in ways), key=lambda cells: cells.log_masses @ self.counts)

    def _fit_cells(self, down: Floats, up: Floats) -> Cells:
        """Maximises the grouped likelihood by the EM algorithm. The plain standard deviation is biased."""
        low, high, shares = self._positions(down), self._positions(up), self.counts / self.size
        location, scale = map(float, self.law.fit(self._positions((down + up) / 2), shares))
        for _ in range(_MOST_ITERATIONS):
            log_masses, means, variances = self.law.cells((low - location) / scale, (high - location) / scale)
            shift, stretch = map(float, self.law.fit(means, shares, variances))
            location, scale = location + scale * shift, scale * stretch
            if abs(shift) + abs(stretch - 1) < 0.01 / math.sqrt(self.size):
                break
        return Cells(low, high, location, scale, log_masses)

    @property
    def is_too_coarse(self) -> bool:
        if not self.is_rounded or self.size < _FEW:
            return False
        return len(self.values) < 3 or math.exp(self._cells.log_masses.max()) > _FULLEST_CELL

    @cached_property
    def fit(self) -> tuple[float, float]:
        """The location and scale of the likeliest member."""
        if self.is_rounded:
            return self._cells.location, self._cells.scale
        location, scale = self.law.fit(self._positions(), self.counts / self.size)
        return float(location), float(scale)

    @cached_property
    def ends(self) -> tuple[Floats, Floats]:
        """Those of each value's cell, in standard units under the fit."""
        location, scale = self.fit
        low, high = self._cells[:2] if self.is_rounded else (self._positions(),) * 2
        return (low - location) / scale, (high - location) / scale

    def seed(self, purpose: int) -> list[Floats]:
        """A few standardised values, which neither the order of the samples nor their unit changes."""
        some = np.linspace(0, len(self.values) - 1, 16).astype(int)
        return [self.ends[1][some].round(4) + 0.0, np.append(self.counts[some], [self.size, float(purpose)])]

    @cached_property
    def ordered(self) -> Floats:
        """The position of every sample, ascending, with the rounding undone at random."""
        if not self.is_rounded:
            return np.repeat(self._positions(), self.counts)
        rows = _TRIES if self.size < _FEW else 1
        uniforms, (location, scale) = seeded_generator(self.seed(0)).random((rows, self.size)), self.fit
        low, high = (np.repeat(end, self.counts) for end in self.ends)
        drawn = location + scale * self.law.within(low, high, uniforms)
        drawn = np.sort(drawn.clip(*(np.repeat(end, self.counts) for end in self._cells[:2])))
        if rows == 1:
            return drawn[0]
        # A few rounded values fall in few patterns, so one unlucky draw would serve many users.
        straightness = np.corrcoef(self.law.ppf((np.arange(self.size) + 0.5) / self.size), drawn)[0, 1:]
        return drawn[np.argsort(straightness)[rows // 2]]
