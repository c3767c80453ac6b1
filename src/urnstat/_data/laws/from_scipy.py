"""SciPy's distributions, both frozen and of the newer classes such as `Binomial`."""

import math
import sys
from typing import Any

import numpy as np

from urnstat._arrays import Floats, Ints
from urnstat._data.laws.continuous import Continuous, scipy_parameters
from urnstat._data.laws.even import Even
from urnstat._data.laws.formula import FARTHEST, NEGLIGIBLE, ROUNDING, Formula, Functions
from urnstat._data.laws.law import Law
from urnstat._data.laws.table import make_table
from urnstat._data.outcomes import Progression
from urnstat._labels.integers import Array
from urnstat._labels.values import plain, show

_MOST_SUMMED = 2**20
_SLOW = {"nchypergeom_fisher": 20_000, "nchypergeom_wallenius": 10**5, "poisson_binom": 5_000}
"""The most outcomes at which SciPy lists these families in a few seconds."""


def is_scipy(value: Any) -> bool:
    """Whether this is one of SciPy's distributions, discrete or not."""
    return "scipy.stats" in sys.modules and hasattr(value, "support") and hasattr(value, "logcdf")


def is_discrete(distribution: Any) -> bool:
    """Of a SciPy distribution."""
    parents = type(getattr(distribution, "dist", distribution)).__mro__
    return any(parent.__name__ in ("rv_discrete", "DiscreteDistribution") for parent in parents)


def scipy_law(distribution: Any) -> Law:
    """The law of a SciPy distribution."""
    from scipy import stats

    if isinstance(distribution, stats.rv_discrete | stats.rv_continuous):
        if distribution.numargs:
            name = distribution.name
            raise TypeError(f"{name} needs its parameters: pass {name}({distribution.shapes}).")
        distribution = distribution.freeze()
    family: Any = getattr(distribution, "dist", None)
    with np.errstate(invalid="ignore"):
        low, high = distribution.support()
    if np.ndim(low) or math.isnan(low):
        raise ValueError(
            "The distribution's parameters are invalid, or are arrays. Give one valid value each. For a law "
            "that differs from draw to draw, use per_draw_test."
        )
    given = [*getattr(distribution, "args", ()), *getattr(distribution, "kwds", {}).values()]
    # An infinite shape can have a limit, as the degrees of freedom of t do.
    if any(isinstance(value, float) and math.isinf(value) for value in given):
        with np.errstate(all="ignore"):
            if is_discrete(distribution) or not math.isfinite(distribution.median()):
                raise ValueError(f"The SciPy distribution's parameters must be finite, not {show(given)}.")
    if not is_discrete(distribution):
        return Continuous(distribution)
    if hasattr(family, "xk"):
        return make_table(family.xk + (low - family.xk[0]), np.asarray(family.pk, dtype=float))
    low, high = plain(low), plain(high)
    if any(not isinstance(end, int) and math.isfinite(end) for end in (low, high)):
        raise ValueError(f"The SciPy distribution starts at {low}. Its loc must be a whole number.")
    if isinstance(family, type(stats.randint)):
        return Even(Progression(low, high - low + 1))
    functions = _Newer(distribution) if family is None else _frozen_functions(distribution, low, high)
    return Formula(functions, low, high)


def _frozen_functions(frozen: Any, low: Any, high: Any) -> Functions:
    """Avoids SciPy's generic `cdf`, which sums every outcome up to its argument and can exhaust memory."""
    from scipy import stats

    from urnstat._data.laws.families import Quadrature, is_extreme

    family, name = type(frozen.dist), frozen.dist.name
    if family is type(getattr(stats, name, None)):
        if high - low > _SLOW.get(name, math.inf):
            raise ValueError(
                f"This {name} has {high - low + 1:,} outcomes, and SciPy takes minutes on more than "
                f"{_SLOW[name]:,}. Pass the probabilities of the likely outcomes as a mapping."
            )
        *shapes, loc = _parameters(frozen)
        if name.startswith("nchypergeom") and shapes[0] >= 2**31:
            raise ValueError(f"SciPy's {name} takes fewer than 2**31 objects, not {shapes[0]:,}.")
        if is_extreme(name, shapes):
            return Quadrature(name, shapes, int(loc), (low, high))
    if family._cdf is not stats.rv_discrete._cdf:
        return _Frozen(frozen)
    if family._sf is not stats.rv_discrete._sf:
        return _UpperTailOnly(frozen)
    if family is type(stats.zipf):
        return _Zipf(frozen)
    if math.isinf(low):
        raise ValueError("A SciPy distribution with no lowest outcome must define its own _cdf.")
    return _Summed(frozen, low, high)


def _parameters(frozen: Any) -> list[Any]:
    """The shapes, and then the shift."""
    given = {"loc": 0} | scipy_parameters(frozen)
    return [given[name] for name in [*frozen.dist.shapes.split(", "), "loc"]]


class _Frozen:
    reach = FARTHEST

    def __init__(self, distribution: Any) -> None:
        self._distribution = distribution

    @np.errstate(divide="ignore", invalid="ignore")
    def pmf(self, x: Ints) -> Floats:
        return self._distribution.pmf(x)

    @np.errstate(divide="ignore", invalid="ignore")
    def cdf(self, x: Ints) -> Floats:
        return self._distribution.cdf(x)

    @np.errstate(divide="ignore", invalid="ignore")
    def sf(self, x: Ints) -> Floats:
        return self._distribution.sf(x)

    def sample(self, size: int, rng: np.random.Generator) -> Array:
        return self._distribution.rvs(size=size, random_state=rng)


class _Newer(_Frozen):
    @np.errstate(divide="ignore", invalid="ignore")
    def sf(self, x: Ints) -> Floats:
        return self._distribution.ccdf(x)

    def sample(self, size: int, rng: np.random.Generator) -> Array:
        return self._distribution.sample(size, rng=rng).astype(np.int64)


class _UpperTailOnly(_Frozen):
    def cdf(self, x: Ints) -> Floats:
        return 1 - self.sf(x)


class _Zipf(_UpperTailOnly):
    def sf(self, x: Ints) -> Floats:
        from scipy.special import zeta

        exponent, loc = _parameters(self._distribution)
        return zeta(exponent, x + (1.0 - loc)) / zeta(exponent)


class _Summed(_Frozen):
    """Tails from one table of sums, as far as they matter or a million outcomes reach."""

    def __init__(self, distribution: Any, low: int, high: Any) -> None:
        super().__init__(distribution)
        masses, complete = np.zeros(0), False
        while not complete and len(masses) < _MOST_SUMMED:
            stop = min(low + max(4 * len(masses), 64), high + 1)
            masses = np.append(masses, self.pmf(np.arange(low + len(masses), stop)))
            complete = stop > high or (masses[-1] < NEGLIGIBLE and masses.sum() > 1 - ROUNDING)
        self._low, self._rest = low, 0.0 if complete else max(1 - masses.sum(), 0.0)
        self._below = np.cumsum(masses)
        self._above = np.append(np.cumsum(masses[:0:-1])[::-1], 0.0) + self._rest
        self.reach = FARTHEST if complete else low + len(masses) - 1

    def cdf(self, x: Ints) -> Floats:
        return self._below[self._index(x)]

    def sf(self, x: Ints) -> Floats:
        return self._above[self._index(x)]

    def _index(self, x: Ints) -> Ints:
        if self._rest > ROUNDING and np.any(x > self.reach):
            raise ValueError(
                "SciPy has no formula for this distribution's tail, so its cdf is known only up to "
                f"{self.reach:,}. Clip it there or below."
            )
        return np.minimum(x - self._low, len(self._below) - 1)
