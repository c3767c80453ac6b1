"""Bounds for any number of outcomes at once, where each may err in proportion to its own probability.

The probabilities add up to 1, so the chances of error add up to a constant, however many outcomes there are.
An outcome's probability p is unknown, and so is the chance that it may spend. But a lower bound on p spends
no more than p itself would, and what it spends proves a higher lower bound. A few such rounds come close.
"""

from collections.abc import Callable

import numpy as np

from urnstat._arrays import Floats


def raised_lower_bounds(first: Floats, bounds_given: Callable[[Floats], Floats], rounds: int = 3) -> Floats:
    """Raises the `first` lower bounds on some probabilities.

    `bounds_given(p)` gives the lower bounds whose chances of error are in proportion to `p`. It must not fall
    as `p` rises. Wherever it and `first` are right at the true probabilities, so is the result.
    """
    bounds = first
    for _ in range(rounds):
        bounds = np.maximum(bounds, bounds_given(bounds))
    return bounds
