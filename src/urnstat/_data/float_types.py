"""Which kind of rounding a sampler has, told from its values: float32 often arrives in a wider type.

The rule is to take the coarsest kind that could have given the values. So a sound sampler is not held to more
digits than it has, however few its draws or large its shift.
"""

from collections.abc import Callable

import numpy as np
import scipy

from urnstat._arrays import Floats, Ints
from urnstat._data.laws.continuous import Continuous
from urnstat._data.precision import Precision
from urnstat._data.rounding import Rounding

_PROBED = 64
"""About so many values are enough to look at."""
_STUCK = 8
"""One value so many times, and no other, is a constant."""
_ENOUGH_FOR_LAST_BITS = 32
_NEAR = 2.0**-36
"""The relative error allowed in undoing a formula. It is far below float32's spacing of 2^-24."""
_SHORT_DIGITS = 12
_SOURCES: tuple[Callable[[Floats], Floats], ...] = (
    lambda pits: pits,
    lambda pits: 1 - pits,
    lambda pits: scipy.special.ndtri(pits),
    np.log,
    lambda pits: np.log1p(-pits),
)
"""From a PIT value to the uniform, normal or exponential variate that most samplers start with."""


def precision_of(values: Floats, counts: Ints, law: Continuous) -> Precision:
    """From the different values of a sample, and the count of each."""
    with np.errstate(all="ignore"):
        return Precision(law, _rounding_of(values, counts, law))


def _rounding_of(values: Floats, counts: Ints, law: Continuous) -> Rounding:
    if values.itemsize == 4:
        return Rounding.FLOAT32
    if _is_stuck(values, counts, law):
        return Rounding.FLOAT64
    if by_type := rounding_of_type(probed(values), law.loc, law.scale):
        return by_type
    some = law.wrap(probed(values))
    spans = _spans(some, law.loc, law.scale)
    return rounding_of_bits(some, law.cdf(spans.ravel()).reshape(spans.shape))


def probed(values: Floats) -> Floats:
    """The few that are looked at."""
    return values.flat[:: values.size // _PROBED + 1]


def _spans(some: Floats, loc: Floats | float, scale: Floats | float) -> Floats:
    """The rows are the least number that each value stands for in float64, the value, and the greatest."""
    low, high = Rounding.FLOAT64.interval(some, loc, scale)
    return np.array([low, some, high])


def rounding_of_type(some: Floats, loc: Floats | float, scale: Floats | float) -> Rounding | None:
    """The kind of rounding, if the values or their standard variates are float32's."""
    if _are_single(some):
        return Rounding.FLOAT32
    shifted = _spans(some, loc, scale) - loc
    if any(_share_of_singles(variates) == 1 for variates in (shifted / scale, shifted)):
        return Rounding.FLOAT32_VARIATE
    return None


def rounding_of_bits(some: Floats, pits: Floats) -> Rounding:
    """The kind of rounding of other values. The rows of `pits` are the PIT values of their spans."""
    # Half is enough, since a cdf loses digits far out in a tail.
    if any(_share_of_singles(source(pits)) >= 0.5 for source in _SOURCES):
        return Rounding.FLOAT32_SOURCE
    is_short = np.array_equal(_printed(some, _SHORT_DIGITS), some)
    return Rounding.FLOAT32_SOURCE if is_short else Rounding.FLOAT64


def _are_single(values: Floats) -> bool:
    """Whether the values are float32's: as they are, or as Python or C prints them."""
    single = values.astype(np.float32)
    forms = single, single.astype(str).astype(float), _printed(single, 8), _printed(single, 9)
    return any(np.array_equal(form, values) for form in forms)


def _printed(values: Floats, digits: int) -> Floats:
    return np.array([float(f"{value:.{digits}g}") for value in values.tolist()])


def _share_of_singles(spans: Floats) -> float:
    """The share of the columns whose span holds a float32. The middle row is the best guess at each."""
    single = spans[1].astype(np.float32)
    slack = np.where(np.isfinite(single), _NEAR * np.abs(single.astype(float)), 0)
    fits = (spans.min(axis=0) - slack <= single) & (single <= spans.max(axis=0) + slack)
    # A source of far fewer bits gives float32's too, but never sets their last three.
    found = np.unique(single[fits])
    if len(found) >= _ENOUGH_FOR_LAST_BITS and not (found.view(np.uint32) & 7).any():
        return 0.0
    return float(fits.mean())


def _is_stuck(values: Floats, counts: Ints, law: Continuous) -> bool:
    """One round number over and over is no sign of float32, unless it is where floats pile up."""
    if len(values) != 1 or counts[0] < _STUCK:
        return False
    low, high = Rounding.FLOAT32.interval(values, law.loc, law.scale)
    return not any(low[0] <= place <= high[0] for place in (0, *law.bounds))
