"""A law for each draw, and the range in which each draw's PIT value lies. See docs/proofs/per-draw.md."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import scipy

from urnstat._arrays import Bools, Floats
from urnstat._data.distribution import Distribution
from urnstat._data.float_types import probed, rounding_of_bits, rounding_of_type
from urnstat._data.inputs import to_array
from urnstat._data.laws.continuous import CIRCULAR, ENORMOUS, Continuous, cdf_at_both, scipy_parameters
from urnstat._data.laws.from_functions import GivenLaw
from urnstat._data.laws.from_scipy import is_discrete, is_scipy
from urnstat._data.laws.from_torch import from_torch, is_torch
from urnstat._data.laws.integration import cdf_bounds_of_each
from urnstat._data.rounding import Rounding

_CdfBounds = Callable[[Floats, Floats], tuple[Floats, Floats]]
_MOST_PILES, _LEAST_PILE = 3, 3
_MOST_SUMMED = 10**8
"""SciPy has no formula for the cdf of some discrete laws, and adds up the masses below each draw."""


class PitRanges(NamedTuple):
    """Flat arrays, with an entry for each draw. Under the null hypothesis a uniform lies in each range."""

    values: Floats
    low: Floats
    high: Floats
    impossible: Bools
    rounding: Rounding


@dataclass(frozen=True)
class VaryingLaw:
    """Its arrays, and those that its functions take and give, broadcast against the draws."""

    cdf_bounds: _CdfBounds
    """The cdf at the first numbers, or less, and at the second, or more."""
    low: Floats
    high: Floats
    parameters: dict[str, Any] = field(default_factory=dict)
    log_pmf: Callable[[Floats], Floats] | None = None
    """Only a law on the integers has one."""
    turn: Floats | None = None
    """For a law of angles, where its one turn starts."""

    @np.errstate(all="ignore")
    def pit_ranges(self, draws: Floats, rng: np.random.Generator) -> PitRanges:
        """`rng` places each draw of a discrete law at a random point of its outcome's mass."""
        self._check_fit(draws.shape)
        given = draws.astype(float)
        values = np.where(np.isnan(given), np.clip(0.0, self.low, self.high), given)
        if self.log_pmf:
            large = values[np.abs(values) >= 2**24]  # Every smaller integer is a float32.
            is_single = draws.dtype == np.float32 or (large.size and (large.astype("f") == large).all())
            rounding = Rounding.FLOAT32 if is_single else Rounding.FLOAT64
            low, high, impossible = self._of_integers(values, rounding, self.log_pmf, rng)
        else:
            low, high, impossible, rounding = self._of_reals(values)
        impossible |= np.isnan(given)
        if (unknown := ~((np.abs(low - 0.5) < 0.51) & (np.abs(high - 0.5) < 0.51)) & ~impossible).any():
            at = int(unknown.argmax())
            raise ValueError(
                f"The reference's cdf is {high.flat[at]:.6g} at draw {at}, which is "
                f"{given.flat[at]:.6g}{self._parameters_at(at, draws.shape)}. Narrow the parameters, or fix "
                "the cdf."
            )
        low, high = np.minimum(low, high) - rounding.source_step, np.maximum(low, high) + rounding.source_step
        return PitRanges(
            given.ravel(), low.clip(0, 1).ravel(), high.clip(0, 1).ravel(), impossible.ravel(), rounding
        )

    def _check_fit(self, shape: tuple[int, ...]) -> None:
        for own in map(np.shape, [self.low, self.high, *self.parameters.values()]):
            fits = len(own) <= len(shape) and all(
                a in (1, b) for a, b in zip(own[::-1], shape[::-1], strict=False)
            )
            if not fits:
                raise ValueError(
                    f"The draws have shape {shape}, but the law's parameters have shape {own}. Give each "
                    "parameter one value for each draw, in the same shape, or one value for all."
                )
        if (invalid := np.broadcast_to(~(self.low <= self.high), shape)).any():
            at = int(invalid.argmax())
            raise ValueError(
                f"The law of draw {at} is invalid{self._parameters_at(at, shape)}. Keep every parameter "
                "within its range, and leave out draws whose parameters are missing."
            )

    def _parameters_at(self, at: int, shape: tuple[int, ...]) -> str:
        shown = [
            f"{name}={np.broadcast_to(each, shape).flat[at]:.6g}" for name, each in self.parameters.items()
        ]
        return f", with {', '.join(shown)}" if shown else ""

    @np.errstate(all="ignore")
    def piles(self, pits: PitRanges) -> dict[float, Floats]:
        """The real numbers that came most often, and for every draw a bound on the chance of each."""
        values, counts = np.unique(pits.values[~pits.impossible], return_counts=True)
        found = {}
        for at in [] if self.log_pmf else np.argsort(counts)[-_MOST_PILES:]:
            if counts[at] >= _LEAST_PILE:
                low, high, _ = self._stood_for(np.full(len(pits.values), values[at]), pits.rounding)
                found[float(values[at])] = np.fmin(np.abs(high - low) + 2 * pits.rounding.source_step, 1)
        return found

    def _loc_and_scale(self, shape: tuple[int, ...]) -> tuple[Floats, Floats]:
        loc, scale = self.parameters.get("loc", 0.0), self.parameters.get("scale", 1.0)
        return np.broadcast_to(loc, shape).astype(float), np.abs(np.broadcast_to(scale, shape), dtype=float)

    def _stood_for(self, values: Floats, rounding: Rounding) -> tuple[Floats, Floats, Bools]:
        """The least and greatest PIT values that each value stands for, and whether it misses the support."""
        starts, stops = rounding.interval(values, *self._loc_and_scale(values.shape))
        if self.turn is not None:
            shift = 2 * math.pi * np.floor((values - self.turn) / (2 * math.pi))
            starts, stops = starts - shift, stops - shift
            # An angle within rounding of the turn's start may have come from either end.
            across = (starts < self.turn) | (stops > self.turn + 2 * math.pi)
            starts = np.where(across, self.turn, starts)
            stops = np.where(across, self.turn + 2 * math.pi, stops)
        return *self.cdf_bounds(starts, stops), ~((stops >= self.low) & (starts <= self.high))

    def _of_reals(self, values: Floats) -> tuple[Floats, Floats, Bools, Rounding]:
        by_type = rounding_of_type(probed(values), *map(probed, self._loc_and_scale(values.shape)))
        low, high, outside = self._stood_for(values, by_type or Rounding.FLOAT64)
        pits = np.array([probed(low), probed(low + high) / 2, probed(high)])
        impossible = outside | (np.isinf(values) & (low == high))
        return low, high, impossible, by_type or rounding_of_bits(probed(values), pits)

    def _of_integers(
        self,
        values: Floats,
        rounding: Rounding,
        log_pmf: Callable[[Floats], Floats],
        rng: np.random.Generator,
    ) -> tuple[Floats, Floats, Bools]:
        starts, stops = rounding.interval(values)
        first, last = np.maximum(np.ceil(starts), self.low), np.minimum(np.floor(stops), self.high)
        impossible = first > last
        anywhere = np.clip(0.0, self.low, self.high)
        first, last = np.where(impossible, anywhere, first), np.where(impossible, anywhere, last)
        low, high = self.cdf_bounds(first - 1, last)
        if (massless := (low == high) & ((first == last) | np.isinf(values))).any():
            impossible |= massless & (log_pmf(last) == -math.inf)
        # A large float stands for several integers, and keeps the whole of their range.
        points = low + rng.random(values.shape) * (high - low)
        return np.where(first == last, points, low), np.where(first == last, points, high), impossible


def is_law(value: Any) -> bool:
    return is_scipy(value) or is_torch(value) or isinstance(value, Distribution)


def varying_law(reference: Any) -> VaryingLaw:
    """From a SciPy or PyTorch distribution, or one that is given by a function."""
    law = from_torch(reference)
    if isinstance(law, Distribution) and law._given:
        law = law._given
    if isinstance(law, Distribution) and isinstance(law._law, Continuous):
        single = law._law
        if not is_scipy(law := single.source):
            return VaryingLaw(single.cdf_bounds, *np.array(single.bounds))
    if isinstance(law, GivenLaw):
        integrated = partial(cdf_bounds_of_each, law, law.low, law.high)
        return VaryingLaw(integrated if law.is_log_density else _bounds_by(law.cdf), law.low, law.high)
    if is_torch(reference) and isinstance(law, np.ndarray):
        return _categorical(law)
    if not is_scipy(law):
        raise TypeError(
            "A law for each draw is a SciPy or PyTorch distribution of single numbers, or one made by "
            f"Distribution.from_cdf or from_log_density, not a {type(reference).__name__}."
        )
    return _from_scipy(law)


def _bounds_by(cdf: Callable[[Floats], Any], scale: Any = 1.0) -> _CdfBounds:
    def heights(values: Floats) -> Floats:
        found = to_array(cdf(values)).astype(float)
        if found.shape != values.shape:
            raise ValueError(
                f"The cdf gives shape {found.shape} for draws of shape {values.shape}. They must match."
            )
        return found

    def bounds(starts: Floats, stops: Floats) -> tuple[Floats, Floats]:
        low, high = cdf_at_both(heights, starts, stops, np.abs(np.asarray(scale, dtype=float)))
        # Where a formula overflows to NaN, all that is known is that the value lies far out.
        if (lost := np.isnan(low + high) & (np.abs(stops) > ENORMOUS)).any():
            edge = heights(stops.clip(-ENORMOUS, ENORMOUS))
            low[lost], high[lost] = np.where(stops > 0, edge, 0)[lost], np.where(stops > 0, 1, edge)[lost]
        return low, high

    return bounds


def _categorical(shares: Floats) -> VaryingLaw:
    outcomes, last = np.arange(shares.shape[-1]), np.full(shares.shape[:-1], shares.shape[-1] - 1.0)
    return VaryingLaw(
        _bounds_by(lambda x: np.sum(shares * (outcomes <= x[..., None]), axis=-1)),
        0 * last,
        last,
        log_pmf=lambda x: np.log(np.sum(shares * (outcomes == x[..., None]), axis=-1)),
    )


@np.errstate(all="ignore")
def _from_scipy(law: Any) -> VaryingLaw:
    from scipy import stats

    if isinstance(law, stats.rv_discrete | stats.rv_continuous):
        raise TypeError(f"{law.name} needs its parameters: pass {law.name}({law.shapes or 'loc, scale'}).")
    parameters, family = scipy_parameters(law), getattr(law, "dist", None)
    low, high = (np.asarray(end, dtype=float) for end in law.support())
    made = VaryingLaw(_bounds_by(law.cdf, parameters.get("scale", 1.0)), low, high, parameters)
    loc = np.asarray(parameters.get("loc", 0.0), dtype=float)
    if family is not None and family.name in CIRCULAR:
        if np.any(parameters.get("scale", 1) != 1):
            raise ValueError(f"Leave out the scale of {family.name}, and give the draws and loc in radians.")
        return replace(made, turn=loc + CIRCULAR[family.name] - math.pi)
    if not is_discrete(law):
        return made
    if np.any(loc % 1 > 0) or np.any(getattr(family, "xk", 0) % 1):
        raise ValueError("A discrete law for each draw must be on the integers. Number its outcomes.")
    cdf = law.cdf
    if isinstance(family, type(stats.zipf)):
        cdf = partial(_zipf_cdf, np.asarray(parameters["a"]), loc)
    elif family is not None and type(family)._cdf is stats.rv_discrete._cdf:
        cdf = (
            partial(_summed_cdf, law)
            if type(family)._sf is stats.rv_discrete._sf
            else lambda x: 1 - law.sf(x)
        )
    return replace(made, cdf_bounds=_bounds_by(cdf), log_pmf=law.logpmf)


def _zipf_cdf(exponent: Floats, loc: Floats, values: Floats) -> Floats:
    return 1 - scipy.special.zeta(exponent, values + 1 - loc) / scipy.special.zeta(exponent)


def _summed_cdf(law: Any, values: Floats) -> Floats:
    if (terms := np.sum(values - law.support()[0])) > _MOST_SUMMED:
        raise ValueError(
            f"SciPy's cdf of {law.dist.name} would add up {terms:.3g} masses, and the limit is "
            f"{_MOST_SUMMED:,}. Narrow the parameters, or take fewer samples."
        )
    return law.cdf(values)
