"""The statistics whose miss can be bounded: the convex ones, by name or as a user's own function."""

from collections.abc import Callable
from functools import cache

import numpy as np

from urnstat._arrays import Floats, Ints
from urnstat._data import Layout
from urnstat._hypothesis_tests.goodness_of_fit.one_sample import null_statistic
from urnstat._statistics import Statistic
from urnstat._tails import multinomial

_EVERY_COUNT_UP_TO = 100_000
_LARGEST_COUNT, _LARGEST_TOTAL = 1e12, 1e15


def most_samples(layout: Layout) -> int:
    """The limit on a sample size: 1e15 in all, and 1e12 expected of the likeliest outcome."""
    return round(min(_LARGEST_COUNT / float(layout.probabilities.max()), _LARGEST_TOTAL))


def convex_statistic(
    layout: Layout, statistic: str | Callable[[int], float], samples: int, epsilon: float
) -> Statistic:
    """The statistic that a test would use, if it is convex. A function needs a uniform layout."""
    if samples > most_samples(layout):
        raise ValueError(
            f"samples={samples} is past the limit for this reference, {most_samples(layout):.1e}."
        )
    if callable(statistic):
        return _from_function(statistic, layout.size, samples)
    if statistic == "singletons":
        raise ValueError(
            "The count of singletons is not a convex function of the counts, so no two-level alternative is "
            "its worst case and its miss has no proven bound. Use 'distinct', 'collisions' or 'tv'."
        )
    return null_statistic(layout, statistic, samples, epsilon)


def _from_function(function: Callable[[int], float], n: int, samples: int) -> Statistic:
    """The sum of `function` over the counts of `n` equally likely outcomes.

    Convexity is checked at every count up to 100,000, on a grid beyond, and wherever the score is used.
    """
    value_at = cache(lambda count: float(function(count)))

    def checked(counts: Ints) -> Floats:
        distinct, places = np.unique(counts, return_inverse=True)
        values = np.array([value_at(count) for count in distinct.tolist()])
        _check_convex(distinct, values)
        return values[places]

    grid = np.geomspace(1, samples, 2000).astype(np.int64)
    checked(np.concatenate([np.arange(min(samples, _EVERY_COUNT_UP_TO) + 1), grid - 1, grid]))
    # The total is fixed, so a line can be taken away. Cells that are mostly empty or single then score 0.
    empty = value_at(0)
    slope = value_at(1) - empty if samples <= n else 0.0
    return Statistic(
        getattr(function, "__name__", "custom").replace("<lambda>", "custom"),
        multinomial(samples, [n], [1 / n]),
        lambda _, counts: checked(counts) - empty - slope * counts,
        offset=n * empty + samples * slope,
    )


def _check_convex(counts: Ints, values: Floats) -> None:
    if not np.isfinite(values).all():
        at = np.argmin(np.isfinite(values))
        raise ValueError(f"The statistic must be finite, but at a count of {counts[at]} it is {values[at]}.")
    steps = np.diff(counts)
    slopes, rounding = np.diff(values) / steps, 1e-13 * (np.abs(values[1:]) + np.abs(values[:-1])) / steps
    bends = np.flatnonzero(np.diff(slopes) < -(rounding[1:] + rounding[:-1]))
    if len(bends):
        points = ", ".join(f"f({counts[i]}) = {values[i]:.6g}" for i in range(bends[0], bends[0] + 3))
        raise ValueError(
            f"The statistic is not convex: {points}. Only a convex function of the count has a two-level "
            "worst case. If yours is concave and rejects when low, pass its negative."
        )
