"""The model of rounding: which real numbers a float stands for. docs/proofs/real-numbers.md states it.

A sampler is taken to draw a standard variate y, and to return x = loc + scale * y. Each of the two is held in
a float type, and may be off by four of that type's spacings, underflow, or overflow.
"""

import math
from enum import Enum

import numpy as np

from urnstat._arrays import Floats

SPACINGS = 4
"""The spacings of its type by which a sound sampler's arithmetic may err."""


class Rounding(Enum):
    """How much of a sampler's work is in float32. Each member forgives all that those before it do."""

    FLOAT64 = "none of it"
    FLOAT32_SOURCE = "the random bits"
    FLOAT32_VARIATE = "the random bits and the standard variate"
    FLOAT32 = "all of it"

    @property
    def variate_type(self) -> type[np.floating]:
        return np.float32 if self in (Rounding.FLOAT32_VARIATE, Rounding.FLOAT32) else np.float64

    @property
    def value_type(self) -> type[np.floating]:
        return np.float32 if self is Rounding.FLOAT32 else np.float64

    @property
    def source_step(self) -> float:
        """The least probability that the sampler's random bits are expected to resolve."""
        return 2.0**-52 if self is Rounding.FLOAT64 else 2.0**-23

    def interval(
        self, values: Floats, loc: Floats | float = 0.0, scale: Floats | float = 1.0
    ) -> tuple[Floats, Floats]:
        """The least and greatest numbers that each value may stand for. `scale` is positive."""
        low, high = _around(values, self.value_type)
        with np.errstate(over="ignore"):
            least, most = _around((values - loc) / scale, self.variate_type)
            return np.minimum(low, loc + scale * least), np.maximum(high, loc + scale * most)


def _around(values: Floats, kind: type[np.floating]) -> tuple[Floats, Floats]:
    """A value beyond an eighth of the type's range, such as 1 over an underflow, stands for all past it."""
    limits = np.finfo(kind)
    largest = float(limits.max) / 8
    finite = values.clip(-largest, largest)
    reach = np.abs(finite)
    reach *= SPACINGS * float(limits.eps)
    reach += float(limits.smallest_normal)
    low, high = finite - reach, finite + reach
    low[values <= -largest], high[values >= largest] = -math.inf, math.inf
    return low, high
