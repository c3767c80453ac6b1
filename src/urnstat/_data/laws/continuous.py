"""SciPy's continuous distributions, and the discrete laws of their values rounded to a step."""

import math
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from urnstat._arrays import Bools, Floats, Ints
from urnstat._data.laws.formula import FARTHEST, Formula
from urnstat._data.laws.law import Law
from urnstat._data.layout import SMALLEST, Layout
from urnstat._data.outcomes import Outcomes
from urnstat._errors import InputError, Wording
from urnstat._labels.integers import Array
from urnstat._labels.values import plain

_OFF_STEP = 2.0**-21
"""A value is a multiple of a step if it is within this share of itself from one: a few float32 spacings."""
ENORMOUS = 1e20
_SQUARABLE = 1e150
CIRCULAR = {"vonmises": 0.0, "wrapcauchy": math.pi}
"""The laws of angles, with the centre of each. SciPy wraps their draws to one turn, but not their cdf."""
ROUNDED = Wording("Distribution(reference).rounded(step)", "--rounded STEP")


def scipy_parameters(distribution: Any) -> dict[str, Any]:
    """Those that a frozen distribution was given, by name. Of a newer class, only its `loc` and `scale`."""
    if hasattr(distribution, "dist"):
        names = [*(distribution.dist.shapes or "").replace(",", " ").split(), "loc", "scale"]
        return dict(zip(names, distribution.args, strict=False)) | distribution.kwds
    names_of = {"mu": "loc", "sigma": "scale", "loc": "loc", "scale": "scale"}
    return {name: getattr(distribution, own) for own, name in names_of.items() if hasattr(distribution, own)}


class Continuous(Law):
    """A distribution function with no jumps. Tests reach it through `quantile_cells`: it has no layout."""

    size = None
    bounds: tuple[float, float]

    def __init__(self, distribution: Any, error: float = 0.0) -> None:
        self.error = error
        """How far the cdf is estimated to be off, if it was integrated here."""
        self.source, self._frozen = distribution, hasattr(distribution, "ppf")
        low, high = distribution.support()
        self.bounds = float(low), float(high)
        self.loc, self.scale = self._loc_and_scale()
        self._turn: float | None = None
        """For a law of angles, where the one turn that holds its support starts."""
        if self._frozen and distribution.dist.name in CIRCULAR:
            self._set_turn(distribution.dist.name)

    def _loc_and_scale(self) -> tuple[float, float]:
        """SciPy's `loc` and the size of its `scale`, or 0 and 1 for a distribution that has none."""
        given = scipy_parameters(self.source)
        loc, scale = given.get("loc", 0), given.get("scale", 1)
        if not (math.isfinite(loc) and math.isfinite(scale)):
            raise ValueError(f"The SciPy distribution has loc={loc} and scale={scale}. Both must be finite.")
        return float(loc), abs(float(scale))

    def _set_turn(self, name: str) -> None:
        centre, radius = self.loc + self.scale * CIRCULAR[name], math.pi * self.scale
        self.bounds, self._turn = (centre - radius, centre + radius), centre - math.pi
        if self.scale > 1 and self.cdf(np.array([self._turn]))[0] > 1e-15:
            raise ValueError(
                f"With scale={self.scale:g}, SciPy's {name} spans more than one turn. Its rvs wraps draws "
                "to one turn and its cdf does not, so they are two different laws. Leave out the scale, and "
                "give the samples and loc in radians."
            )

    @cached_property
    def layout(self) -> Layout:
        raise InputError("This needs a discrete distribution, not a continuous one. Use ", ROUNDED, ".")

    def pmf(self, labels: Array) -> Floats:
        return np.zeros(len(labels))

    def pdf(self, values: Floats) -> Floats:
        return _quietly(self.source.pdf, values)

    def cdf(self, numbers: Array) -> Floats:
        return self._probabilities(self.source.cdf, numbers, 0.0)

    def cdf_bounds(self, starts: Floats, stops: Floats) -> tuple[Floats, Floats]:
        """The cdf at `starts` less its error, and at `stops` plus its error."""
        low, high = cdf_at_both(self.cdf, starts, stops, self.scale)
        return np.maximum(low - self.error, 0), np.minimum(high + self.error, 1)

    def sf(self, numbers: Array) -> Floats:
        """The probability of a value above each number."""
        function = self.source.sf if self._frozen else self.source.ccdf
        return self._probabilities(function, numbers, 1.0)

    def ppf(self, quantiles: Floats) -> Floats:
        """NaN stands for a quantile that SciPy's root finder gives up on."""
        try:
            return _quietly(self.source.ppf if self._frozen else self.source.icdf, quantiles)
        except (ValueError, RuntimeError, OverflowError, RuntimeWarning):
            if len(quantiles) == 1:
                return np.full(1, math.nan)
            return np.concatenate([self.ppf(half) for half in np.array_split(quantiles, 2)])

    def sample(self, size: int, rng: np.random.Generator) -> Array:
        if self._frozen:
            return self.wrap(self.source.rvs(size=size, random_state=rng))
        return self.source.sample(size, rng=rng)

    def clip(self, low: Any, high: Any) -> Law:
        raise InputError("Only a discrete distribution can be clipped. First use ", ROUNDED, ".")

    def wrap(self, values: Floats) -> Floats:
        """Angles brought into the one turn that holds the support. Other values stay as they are."""
        if self._turn is None:
            return values
        low, high = self._turn, self._turn + 2 * math.pi
        outside = np.isfinite(values) & ((values < low) | (values > high))
        if self.source.dist.name == "wrapcauchy":
            # Its support has ends, so only the turn that SciPy's rvs gives is another way to write it.
            outside &= (values >= 0) & (values <= float(np.float32(2 * math.pi))) & (low != 0)
        return np.where(outside, (np.where(outside, values, 0) - low) % (2 * math.pi) + low, values)

    def rounded(self, step: object) -> Law:
        """The law of the nearest multiple of `step`."""
        if isinstance(step, bool) or not isinstance(step, Real) or not 0 < float(step) < math.inf:
            raise ValueError(f"step must be a positive number such as 0.01, not {step!r}.")
        exact = Fraction(str(step))
        # An end of the support that lies halfway between two multiples gives the outer one no mass.
        low, high = (
            end if math.isinf(end) else sign * math.floor(sign * Fraction(repr(end)) / exact + Fraction(1, 2))
            for end, sign in zip(self.bounds, (1, -1), strict=True)
        )
        steps = Formula(_Steps(self, float(exact)), low, high)
        return steps if exact == 1 else Multiples(steps, exact)

    def _probabilities(self, function: Callable[[Floats], Any], numbers: Array, at_low: float) -> Floats:
        values, (low, high) = numbers.astype(float, copy=False), self.bounds
        inside = (values > low) & (values < high)
        found = np.where(values <= low, at_low, 1 - at_low)
        found[inside] = _quietly(function, values[inside])
        # Some formulas overflow to NaN on the way to their limit.
        lost = np.isnan(found) & (np.abs(values) > ENORMOUS)
        found[lost] = np.where(values[lost] < 0, at_low, 1 - at_low)
        if (unknown := np.isnan(found) & ~np.isnan(values)).any():
            raise ValueError(f"This distribution's cdf is NaN at {values[unknown][0]}.")
        return found.clip(0, 1, out=found)


def cdf_at_both(
    cdf: Callable[[Floats], Floats], starts: Floats, stops: Floats, scale: Floats | float = 1.0
) -> tuple[Floats, Floats]:
    """A cdf that squares its argument jumps to 0 or 1 far out. Its last jump goes to all that lies beyond."""
    low, high, far = cdf(starts), cdf(stops), _SQUARABLE * np.minimum(scale, 1)
    if (lost := (starts > far) & (low == 1)).any():
        low[lost] = cdf(np.minimum(starts, far))[lost]
    if (lost := (stops < -far) & (high == 0)).any():
        high[lost] = cdf(np.maximum(stops, -far))[lost]
    return low, high


def _quietly(function: Callable[[Floats], Any], arguments: Floats) -> Floats:
    """NumPy warns of overflow in far tails, where the answer is still right. Its switch is for one thread."""
    if not len(arguments):
        return np.zeros(0)
    with np.errstate(all="ignore"):
        return np.asarray(function(arguments), dtype=float)


class _Steps:
    """The whole number of steps that is nearest to a continuous value."""

    reach = FARTHEST

    def __init__(self, law: Continuous, step: float) -> None:
        self._law, self._step = law, step

    def pmf(self, x: Ints) -> Floats:
        below = self.cdf(x - 1)
        masses, upper = self.cdf(x) - below, below > 0.5
        masses[upper] = self.sf(x[upper] - 1) - self.sf(x[upper])
        # Where the difference is lost to rounding, the outcome is still possible.
        return np.maximum(masses, SMALLEST)

    def cdf(self, x: Ints) -> Floats:
        return self._law.cdf((x + 0.5) * self._step)

    def sf(self, x: Ints) -> Floats:
        return self._law.sf((x + 0.5) * self._step)

    def sample(self, size: int, rng: np.random.Generator) -> Array:
        return np.rint(self._law.sample(size, rng) / self._step).clip(-(2.0**62), 2.0**62).astype(np.int64)


class Multiples(Law):
    """A law on the integers, times a step."""

    bounds: tuple[Any, Any]

    def __init__(self, steps: Law, step: Fraction) -> None:
        self._steps, self.step, self.size = steps, step, steps.size
        low, high = steps.bounds or (-math.inf, math.inf)
        self.bounds = _times(low, step), _times(high, step)

    @cached_property
    def layout(self) -> Layout:
        layout = self._steps.layout
        return replace(layout, outcomes=_Scaled(layout.outcomes, self.step))

    def pmf(self, labels: Array) -> Floats:
        steps, on_step = _in_steps(labels, self.step)
        return self._steps.pmf(steps) * on_step

    def cdf(self, numbers: Array) -> Floats:
        steps, on_step = _in_steps(numbers, self.step)
        return self._steps.cdf(np.where(on_step, steps, numbers.astype(float) / float(self.step)))

    def ppf(self, quantiles: Floats) -> Array:
        return _scale(self._steps.ppf(quantiles), self.step)

    def sample(self, size: int, rng: np.random.Generator) -> Array:
        return _scale(self._steps.sample(size, rng), self.step)

    def clip(self, low: Any, high: Any) -> Law:
        ends = np.array([low, high], dtype=float)
        steps, on_step = _in_steps(ends, self.step)
        if not (on_step | np.isinf(ends)).all():
            raise ValueError(f"clip needs multiples of the step {float(self.step)}, not {low} and {high}.")
        low, high = (int(k) if on else end for k, on, end in zip(steps, on_step, ends, strict=True))
        return Multiples(self._steps.clip(low, high), self.step)


def in_whole_steps(p: Law, q: Law) -> tuple[Law, Law]:
    """Two laws on the multiples of one step, as laws on the integers."""
    if not (isinstance(p, Multiples) and isinstance(q, Multiples) and p.step == q.step):
        raise InputError("Total variation needs both distributions rounded to one step, by ", ROUNDED, ".")
    return p._steps, q._steps


class _Scaled(Outcomes):
    """Cells of integers, named by their multiples of a step."""

    integers = False

    def __init__(self, steps: Outcomes, step: Fraction) -> None:
        self._steps, self._step, self.size = steps, step, steps.size

    def label(self, position: int) -> Any:
        return _times(self._steps.label(position), self._step)

    def values(self, positions: Array) -> Array:
        return _scale(self._steps.values(positions), self._step)

    def span(self, first: int, last: int) -> tuple[Any, Any]:
        low, high = self._steps.span(first, last)
        return _times(low, self._step), _times(high, self._step)

    def locate(self, labels: Array) -> tuple[Array, Bools]:
        steps, found = _in_steps(labels, self._step)
        positions, found[found] = self._steps.locate(steps[found])
        return positions, found


def _times(steps: Any, step: Fraction) -> Any:
    return steps if math.isinf(steps) else plain(float(steps * step))


def _scale(steps: Array, step: Fraction) -> Array:
    """Dividing last gives the float that a decimal such as 0.3 is read as."""
    return steps.astype(float) * float(step.numerator) / float(step.denominator)


def _in_steps(labels: Array, step: Fraction) -> tuple[Ints, Bools]:
    """The nearest whole number of steps to each label, and whether the label is that multiple."""
    if labels.dtype.kind == "O":
        labels = np.array([label if isinstance(label, Real) else math.nan for label in labels.tolist()])
    ratios = labels.astype(float) / float(step)
    finite = np.isfinite(ratios)
    ratios = np.where(finite, ratios, 0).clip(-(2.0**61), 2.0**61)
    steps = np.rint(ratios)
    return steps.astype(np.int64), finite & (np.abs(ratios - steps) <= _OFF_STEP * (np.abs(steps) + 1))
