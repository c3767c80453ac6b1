"""When to look, and each look's share of the errors. docs/proofs/assertions.md shows why both errors hold."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from scipy.special import ndtr, ndtri

from urnstat._hypothesis_tests.goodness_of_fit.serial import SERIAL_SHARE

Planner = Any
"""A frozen dataclass with `alpha`, `beta`, `guess`, `for_epsilon` and `early_rule`, as in `_planning`."""

_FIRST_LOOK, _GROWTH = 100, 4
"""Looks that can only fail start here, and grow by this factor."""
_GOING_ON = (0.4, 0.14, 0.025, 0.001)
_MISS_SHARES = (0.35, 0.35, 0.2, 0.1)
"""About how often a sound sampler goes on past each look that can pass it, and their shares of the miss."""
_TOLERANT_LOOKS = (0.3, 0.55)
"""With a tolerance, two more looks can pass a sampler that is not exact, at these parts of the last."""
_LEAST_KEPT = 0.4
_STRETCH = 1.03
"""The last look keeps so much of each error that its normal quantile grows by at most this factor."""


@dataclass(frozen=True)
class Look:
    """A size at which the draws so far are judged."""

    samples: int
    share: float
    """Its part of the chance of a false alarm."""
    rule: Callable[[], Any] | None = None
    """Gives the rule that passes the sampler unless it rejects. It is planned only if the look is reached."""


@dataclass(frozen=True)
class Schedule:
    looks: list[Look]
    serial_share: float
    """The part of each look's share that goes to the checks of independence."""
    epsilon: float | None = None


def budget_schedule(samples: int, *, serial: bool) -> Schedule:
    """Looks that can only fail, up to `samples`."""
    return Schedule(_looks({}, Look(samples, 0.6)), SERIAL_SHARE * serial)


def last_planner(planner: Planner, delta: float) -> Planner:
    """`planner`, which was made for errors of `delta`, with the shares of them that the last look gets."""
    kept = _kept(delta)
    return replace(planner, alpha=planner.alpha * kept, beta=delta * kept)


def planned_schedule(
    planner: Planner, epsilon: float, delta: float, most: int, *, serial: bool, exact: Planner | None = None
) -> Schedule | None:
    """Looks that can also pass, or None if the last would be past `most`.

    If `planner` has a tolerance, `exact` is one without. It passes an exact sampler far sooner.
    """
    kept, last = _kept(delta), last_planner(planner, delta)
    if (final := last.for_epsilon(epsilon, most)) is None:
        return None
    passes = []
    guide = last if exact is None else last_planner(exact, delta)
    if (yardstick := final if exact is None else guide.for_epsilon(epsilon, most)) is not None:
        for going_on, share in zip(_GOING_ON, _MISS_SHARES, strict=True):
            early = replace(guide, alpha=going_on, beta=delta * (1 - kept) * share)
            part = early.guess(epsilon) / guide.guess(epsilon)
            passes.append((math.ceil(yardstick.samples * part), guide, share))
    if exact is not None:
        beyond = max((samples for samples, _, _ in passes), default=0)
        sizes = [math.ceil(final.samples * part) for part in _TOLERANT_LOOKS]
        passes += [(samples, last, 0.2) for samples in sizes if samples > beyond]
    miss = delta * (1 - kept) / max(sum(share for _, _, share in passes), 1)
    rules = {
        m: partial(by.early_rule, m, epsilon, miss * share) for m, by, share in passes if m < final.samples
    }
    serial_share = (1 - kept) / 4 * serial
    looks = _looks(rules, Look(final.samples, kept / (1 - serial_share), lambda: final))
    return Schedule(looks, serial_share, epsilon)


def _kept(delta: float) -> float:
    """At a large delta each share costs many samples, so the early looks get less."""
    return min(max(float(ndtr(_STRETCH * ndtri(min(delta, 0.2)))) / min(delta, 0.2), _LEAST_KEPT), 0.97)


def _looks(rules: dict[int, Any], last: Look) -> list[Look]:
    """Adds the looks that can only fail, where no other is near. The early looks share alike."""
    sizes, size = set(rules), _FIRST_LOOK
    while size < last.samples:
        if not any(size <= other < 1.5 * size for other in [*rules, last.samples]):
            sizes.add(size)
        size *= _GROWTH
    return [*(Look(size, (1 - last.share) / len(sizes), rules.get(size)) for size in sorted(sizes)), last]
