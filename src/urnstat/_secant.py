"""The search for where a rising function crosses 0: a sample size, a distance or a threshold.

Each value of the function is costly, so this is the secant method, with two safeguards. Until the crossing is
bracketed, the least step keeps growing. After that, bisection takes over wherever a secant step stalls.
"""

import math
from collections.abc import Callable

_MOST_STEPS = 60
_STEEPEST = 3.0
"""Values are clipped to this, so that an error of 0 or 1 does not throw the next step far off."""


def crossing(
    surplus: Callable[[float], float],
    start: float,
    low: float = -math.inf,
    high: float = math.inf,
    *,
    unit: float | None = None,
    slope: float = 1.0,
    precision: float = 0.003,
    whole: bool = False,
) -> tuple[float | None, float | None]:
    """The last x tried with ``surplus(x) < 0`` and the last with ``surplus(x) >= 0``, by secant steps.

    Steps and `precision` are measured in `unit`, or without one in log x, and the search is fastest when
    `surplus` grows by about `slope` in each. Both values were tried, so `surplus` need not be monotone.
    """

    def gap(a: float, b: float) -> float:
        return math.log(b / a) if unit is None else (b - a) / unit

    def moved(x: float, by: float) -> float:
        return x * math.exp(by) if unit is None else x + by * unit

    short = enough = None
    x, rate, least_move = start, slope, precision / 2
    last_x = last_value = math.nan
    for step in range(_MOST_STEPS):
        if whole:
            x = math.ceil(x)
        x = min(max(x, low), high)
        value = min(max(surplus(x), -_STEEPEST), _STEEPEST)
        if value >= 0:
            enough = x
        else:
            short = x
        if step and x != last_x:
            rate = min(max((value - last_value) / gap(last_x, x), slope / 4), 20 * slope)
        if (value < 0 and x >= high) or (value >= 0 and (x <= low or value <= precision * slope / 2)):
            break
        stalled = value == last_value
        last_x, last_value = x, value
        move = precision / 4 - value / rate
        if short is None or enough is None:
            # Steps never stay small for long, so a plateau is crossed quickly.
            size = max(abs(move), least_move)
            if stalled:
                size *= 1 + 2 * step
            size = min(size, 3 + step) if unit is None else min(size, 3.0 ** (1 + step))
            x = moved(x, size if value < 0 else -size)
            least_move *= 3
        elif gap(short, enough) <= precision or (whole and enough - short <= 1):
            break
        else:
            x = moved(x, move)
            if not short < x < enough or stalled or (step > 5 and step % 2 == 1):
                x = moved(short, gap(short, enough) / 2)
        if whole and enough is not None:
            x = min(x, enough - 1)
    return short, enough
