"""Does a continuous reference agree with itself? SciPy's functions can part ways at extreme parameters."""

import numpy as np

from urnstat._arrays import Floats
from urnstat._data.laws.continuous import Continuous
from urnstat._data.rounding import Rounding

_TAILS = 2.0 ** -np.arange(7, 13)
_QUANTILES = np.concatenate([_TAILS[::-1], np.arange(1, 64) / 64, 1 - _TAILS])
_NOTABLE = 1e-4
"""A smaller error in a probability is far too small to explain most rejections."""


def inconsistency(law: Continuous) -> str | None:
    """Says where the cdf disagrees with the quantiles, or with the integral of the density, if it does."""
    values = law.ppf(_QUANTILES)
    quantiles, values = _QUANTILES[np.isfinite(values)], values[np.isfinite(values)]
    if len(values) < 2:
        return None
    low, high = map(law.cdf, Rounding.FLOAT64.interval(values, law.loc, law.scale))
    misses = np.maximum(np.minimum(low, high) - quantiles, quantiles - np.maximum(low, high))
    rough, fine = _integrals(law, values, 4), _integrals(law, values, 7)
    with np.errstate(invalid="ignore"):
        # Where the two rules differ, the density is too wild for either, and nothing is concluded.
        settled = np.abs(fine - rough) < _NOTABLE / 100
        excess = np.maximum(low[1:] - high[:-1] - fine, fine - (high[1:] - low[:-1]))
    for other, errors in (("ppf", misses), ("pdf", np.where(settled, excess, 0))):
        if errors.max() > _NOTABLE:
            return f"it disagrees with its {other} by {errors.max():.2g} near {values[errors.argmax()]:.9g}"
    return None


def _integrals(law: Continuous, edges: Floats, order: int) -> Floats:
    """The density's integral between neighbouring edges, by Gauss's rule."""
    nodes, weights = np.polynomial.legendre.leggauss(order)
    with np.errstate(all="ignore"):
        radii = np.diff(edges) / 2
        places = edges[:-1, None] + radii[:, None] * (nodes + 1)
        found = law.pdf(places.ravel()).reshape(places.shape) @ weights * radii
    # A density of 0 at every node means that the mass lies in a spike between them.
    return np.where(found > _NOTABLE, found, np.nan)
