"""Lower bounds on a distance, from the groups of outcomes that are furthest off."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from urnstat._arrays import Floats, Ints
from urnstat._groups.groups import GroupCheck, log_shares

ProbabilityBound = Callable[[Any, int, Floats], Floats]
"""``bound(counts, samples, errors)``: one end of a confidence interval for each probability."""


def widest_groups(family: GroupCheck, gaps: Floats, error: float, width: int) -> tuple[Ints, Floats]:
    """The `width` members with the widest observed gaps, and the part of `error` that each may have."""
    members = np.argsort(np.abs(gaps))[-width:]
    return members, error * family.weight * np.exp(log_shares(family)[members])


def sure_gap(
    families: Iterable[GroupCheck],
    samples: int,
    error: float,
    least: ProbabilityBound,
    most: ProbabilityBound,
    width: int,
) -> float:
    """The greatest gap from its mass that some group is sure to have. `error` is for one end of weight 1."""
    best = 0.0
    for family in families:
        members, errors = widest_groups(family, family.counts / samples - family.masses, error, width)
        counts, masses = family.counts[members], family.masses[members]
        gaps = np.maximum(least(counts, samples, errors) - masses, masses - most(counts, samples, errors))
        best = max(best, gaps.max(initial=0))
    return float(best)
