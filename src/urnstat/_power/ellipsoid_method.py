"""Minimises a convex function of a few variables that has kinks, where methods that use curvature stall."""

import math
from collections.abc import Callable

import numpy as np

from urnstat._arrays import Floats

_MOST_STEPS = 500


def minimise(objective: Callable[[Floats], tuple[float, Floats]], radii: Floats, within: float) -> Floats:
    """A point near the least of `objective` in the ellipsoid with these `radii` round the origin.

    `objective` gives a value and a subgradient, or inf and a direction that leads away from its domain. The
    search ends when the value is known to the relative `within`, or to `within` where it is under 1.
    """
    n = len(radii)
    axes, point = np.diag(radii), np.zeros(n)
    best, least, floor = point, math.inf, -math.inf
    for _ in range(_MOST_STEPS):
        value, gradient = objective(point)
        direction = gradient @ axes
        reach = math.hypot(*direction)
        if value < least:
            best, least = point, value
        if not 0 < reach < math.inf:
            break
        depth = 0.0
        if value < math.inf:
            floor, depth = max(floor, value - reach), (value - least) / reach
            if least - floor <= within * max(abs(least), 1):
                break
        direction /= reach
        step = axes @ direction
        point = point - (1 + n * depth) / (n + 1) * step
        across = n * math.sqrt((1 - depth**2) / (n * n - 1))
        axes = across * axes + (n * (1 - depth) / (n + 1) - across) * step[:, None] * direction
    return best
