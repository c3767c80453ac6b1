"""Lower bounds on a distance, from the groups of outcomes that are furthest off."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from urnstat._arrays import Floats, Ints
from urnstat._groups.groups import GroupCheck, log_shares
from urnstat._results.combining import divide

ProbabilityBound = Callable[[Any, int, Floats], Floats]
"""``bound(counts, samples, errors)``: one end of a confidence interval for each probability."""


def widest_groups(check: GroupCheck, gaps: Floats, error: float, width: int) -> tuple[Ints, Floats]:
    """The `width` members with the widest observed gaps, and each one's part of the check's `error`."""
    check.check_shares()
    members = np.argsort(np.abs(gaps))[-width:]
    return members, error * np.exp(log_shares(check, members))


def sure_gap(
    checks: Sequence[GroupCheck],
    samples: int,
    error: float,
    least: ProbabilityBound,
    most: ProbabilityBound,
    width: int,
) -> float:
    """The greatest gap from its mass that some group is sure to have. `error` is for a weight of 1."""
    best = 0.0
    each_side = divide(error, [check.weight / 2 for check in checks], copies=2)
    for check, own in zip(checks, each_side, strict=True):
        members, errors = widest_groups(check, check.counts / samples - check.masses, own, width)
        counts, masses = check.counts[members], check.masses[members]
        gaps = np.maximum(least(counts, samples, errors) - masses, masses - most(counts, samples, errors))
        best = max(best, gaps.max(initial=0))
    return float(best)
