"""Continuous laws that the user gives by a function of arrays: a cdf, or a log density."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from urnstat._arrays import Floats
from urnstat._data.inputs import to_array
from urnstat._data.laws.continuous import ENORMOUS, Continuous
from urnstat._data.laws.integration import IntegratedDensity, points_around

_ASTRAY = 1e-6
"""How far a cdf may be from 0 and 1 at its ends, or fall on its way."""
_JUMP = 1e-3
_OF_ARRAYS = "The function must map an array to one number for each entry. If it cannot, use np.vectorize."


@dataclass(frozen=True)
class GivenLaw:
    """A function and its bounds, unchecked. Both may hold parameters that have a value for each draw."""

    function: Callable[[Floats], Any]
    low: Floats
    high: Floats
    is_log_density: bool = False

    @classmethod
    def read(cls, function: Any, bounds: Any, *, is_log_density: bool = False) -> "GivenLaw":
        if not callable(function):
            raise TypeError(f"Expected a function of arrays, not a {type(function).__name__}.")
        if not isinstance(bounds, tuple | list | None) or (bounds is not None and len(bounds) != 2):
            raise TypeError(f"bounds must be a pair such as (0, 1) or (0, None), not {bounds!r}.")
        low, high = (
            to_array(default if end is None else end).astype(float)
            for end, default in zip(bounds or (None, None), (-math.inf, math.inf), strict=True)
        )
        if not np.all(low < high):
            raise ValueError(f"bounds must be (low, high), with low below high, not {bounds!r}.")
        return cls(function, low, high, is_log_density)

    def __call__(self, values: Floats) -> Floats:
        try:
            with np.errstate(all="ignore"):
                return to_array(self.function(values)).astype(float)
        except (TypeError, ValueError) as error:
            error.add_note(_OF_ARRAYS)
            raise

    def support(self) -> tuple[Floats, Floats]:
        return self.low, self.high

    def cdf(self, values: Floats) -> Floats:
        found = self(np.clip(values, self.low, self.high))
        return np.where(values <= self.low, 0.0, np.where(values >= self.high, 1.0, found))

    @property
    def varies(self) -> bool:
        """Whether it is a law for each of several draws."""
        point = np.atleast_1d(np.clip(0.5, self.low, self.high))
        return point.size > 1 or self(point).size > 1

    def law(self) -> Continuous:
        low, high = self.low.item(), self.high.item()
        if self(np.full(2, np.clip(0.5, low, high))).shape != (2,):
            raise TypeError(_OF_ARRAYS)
        if not self.is_log_density:
            return Continuous(_CheckedCdf(self, low, high))
        density = IntegratedDensity(self, low, high)
        return Continuous(_CheckedCdf(density.cdf, low, high), density.error)


class _CheckedCdf:
    """A distribution function, with the methods of SciPy's newer classes."""

    def __init__(self, function: Callable[[Floats], Floats], low: float, high: float) -> None:
        self._function, self._bounds = function, (low, high)
        points = points_around([0.0, low, high], low, high, ratio=4.0)
        heights = function(points)
        _check_rise(points[~np.isnan(heights)], heights[~np.isnan(heights)])
        # Many formulas overflow once they have reached 0 or 1, so they are not asked further out.
        last = int(np.nanargmax(heights))
        first = last - int(np.nanargmin(heights[last::-1]))
        self._points = points[first : last + 1]
        self._heights = np.fmax.accumulate(heights[first : last + 1])
        self._check_jumps()

    def _check_jumps(self) -> None:
        values = self.icdf(np.arange(1, 256) / 256)
        before = np.nextafter(values, -math.inf)
        jumps = self.cdf(values) - self.cdf(before)
        # Next to a bound, a continuous law can crowd within one float.
        for end in filter(math.isfinite, self._bounds):
            jumps[np.isclose(values, end, rtol=1e-12, atol=1e-300)] = 0
        if jumps.max() > _JUMP:
            raise ValueError(
                f"The cdf jumps by {jumps.max():.3g} at {values[jumps.argmax()]:.6g}, so its law is not "
                "continuous. For a discrete law, pass Distribution a mapping of outcomes to probabilities."
            )

    def support(self) -> tuple[float, float]:
        return self._bounds

    def cdf(self, values: Floats) -> Floats:
        return self._function(values.clip(self._points[0], self._points[-1]))

    def ccdf(self, values: Floats) -> Floats:
        return 1 - self.cdf(values)

    def pdf(self, values: Floats) -> Floats:
        """Unknown, so nothing is concluded from it."""
        return np.full(len(values), math.nan)

    def icdf(self, quantiles: Floats) -> Floats:
        """By bisection, from the neighbouring points down to neighbouring floats."""
        above = np.searchsorted(self._heights, quantiles).clip(1, len(self._points) - 1)
        lows, highs = self._points[above - 1], self._points[above]
        for _ in range(56):
            middles = lows + (highs - lows) / 2
            reached = self.cdf(middles) >= quantiles
            lows, highs = np.where(reached, lows, middles), np.where(reached, middles, highs)
        return np.where(quantiles <= 0, self._bounds[0], np.where(quantiles >= 1, self._bounds[1], highs))

    def sample(self, size: int, rng: np.random.Generator) -> Floats:
        return self.icdf(rng.random(size))


def _check_rise(points: Floats, heights: Floats) -> None:
    remedy = "A cdf rises from 0 to 1. If the formula holds only on a range, give bounds=(low, high)."
    near = np.flatnonzero(np.abs(points) < ENORMOUS)
    falls = np.diff(heights[near].clip(-1, 2), prepend=0) < -_ASTRAY
    if len(wrong := near[falls | (np.abs(heights[near] - 0.5) > 0.5 + _ASTRAY)]):
        at = wrong[np.argmin(np.abs(np.abs(points[wrong]) - 1))]
        raise ValueError(
            f"The cdf falls, or goes outside the range 0 to 1: it is {heights[at]:g} at {points[at]:g}. "
            f"{remedy}"
        )
    least, most = heights.min(initial=1), heights.max(initial=0)
    if least > _ASTRAY or most < 1 - _ASTRAY:
        raise ValueError(f"Within its bounds, the cdf runs from {least:.7g} to {most:.7g}. {remedy}")
