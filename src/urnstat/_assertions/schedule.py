"""When to look, and each look's share of the errors. docs/proofs/assertions.md shows why both errors hold."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Generic

from scipy.special import ndtr, ndtri

from urnstat._assertions.goal import Goal
from urnstat._hypothesis_tests.goodness_of_fit.serial import SERIAL_SHARE
from urnstat._planning.planner import Planner, Rule, Sample
from urnstat._results.combining import check_total, divide, in_proportion

_FIRST_LOOK, _GROWTH = 100, 10
"""Looks that can only fail start here, and grow by this factor."""
_LAST_OF_A_BUDGET = 0.6
"""The last look's share of alpha, where no epsilon is given."""
_EARLY_PASSES = ((0.4, 0.35), (0.14, 0.35), (0.025, 0.2), (0.001, 0.1))
"""For each look that can pass: about how often a sound sampler goes on past it, and its claim on the miss."""
_TOLERANT_PASSES = ((0.3, 0.2), (0.55, 0.2))
"""Two more, for a sampler that is only within the tolerance: the size over the last's, and the claim."""
_LEAST_KEPT, _MOST_KEPT = 0.4, 0.97
_STRETCH = 1.03
"""The last look keeps so much of each error that its normal quantile grows by at most this factor."""


@dataclass(frozen=True)
class Look(Generic[Sample]):
    """A size at which the draws so far are judged."""

    samples: int
    share: float
    """The part of alpha for its tests of the distribution and of the order."""
    rule: Callable[[], Rule[Sample]] | None = None
    """Gives the rule that passes the sampler unless it rejects. It is planned only if the look is reached."""


@dataclass(frozen=True)
class Schedule(Generic[Sample]):
    """The looks. The last one's rule can also fail the sampler."""

    looks: list[Look[Sample]]
    serial_share: float
    """The part of each look's share that goes to the checks of order."""
    rule_share: float = 0.0
    """The part of alpha for the last rule, unless that is a part of the look's test or takes its place."""

    def __post_init__(self) -> None:
        check_total([self.rule_share, *(look.share for look in self.looks)])


def budget_schedule(samples: int, *, serial: bool) -> Schedule[Sample]:
    """Looks that can only fail, up to `samples`."""
    return Schedule(_looks({}, Look(samples, _LAST_OF_A_BUDGET)), SERIAL_SHARE if serial else 0.0)


def last_planner(planner: Planner[Sample]) -> Planner[Sample]:
    """`planner`, with the shares of its errors that the last look gets."""
    kept = _kept(planner.beta)
    return planner.with_errors(divide(planner.alpha, [kept])[0], divide(planner.beta, [kept])[0])


def planned_schedule(
    planner: Planner[Sample], epsilon: float, goal: Goal, exact: Planner[Sample] | None = None
) -> Schedule[Sample] | None:
    """Looks that can also pass, or None if the last would be past the goal's limit.

    If `planner` has a tolerance, `exact` is one without. It passes an exact sampler far sooner.
    """
    kept, last = _kept(planner.beta), last_planner(planner)
    if (final := last.for_epsilon(epsilon, goal.max_samples)) is None:
        return None
    if exact is None:
        passes = _early_passes(planner, final)
    else:
        exact_final = last_planner(exact).for_epsilon(epsilon, goal.max_samples)
        passes = _early_passes(exact, exact_final) if exact_final else []
        beyond = max((each.samples for each in passes), default=0)
        later = (_Pass(math.ceil(final.samples * part), last, claim) for part, claim in _TOLERANT_PASSES)
        passes += [each for each in later if each.samples > beyond]
    weights = in_proportion([each.claim for each in passes], 1 - kept)
    misses = divide(planner.beta, [kept, *weights])[1:]
    rules = {
        each.samples: partial(each.planner.early_rule, each.samples, epsilon, miss)
        for each, miss in zip(passes, misses, strict=True)
        if each.samples < final.samples
    }
    serial_share = (1 - kept) / 4 if goal.serial else 0.0
    # What the checks of order leave of the last look's share is just what its rule was planned for.
    return Schedule(
        _looks(rules, Look(final.samples, kept / (1 - serial_share), lambda: final)), serial_share
    )


def separate_rule_schedule(planner: Planner[Sample], epsilon: float, goal: Goal) -> Schedule[Sample] | None:
    """The same, where the last rule is no part of the default test. Each has half of the look's share."""
    if (schedule := planned_schedule(halved(planner), epsilon, goal)) is None:
        return None
    *early, last = schedule.looks
    for_tests, for_rule = divide(last.share, [0.5, 0.5])
    return replace(schedule, looks=[*early, replace(last, share=for_tests)], rule_share=for_rule)


def halved(planner: Planner[Sample]) -> Planner[Sample]:
    """`planner` with half of its false alarm."""
    return planner.with_errors(divide(planner.alpha, [0.5, 0.5])[0], planner.beta)


@dataclass(frozen=True)
class _Pass(Generic[Sample]):
    """An early look that can pass the sampler, by a rule of `planner`."""

    samples: int
    planner: Planner[Sample]
    claim: float
    """Its weight, beside the others', in the miss that the last look leaves."""


def _early_passes(planner: Planner[Sample], final: Rule[Sample]) -> list[_Pass[Sample]]:
    """Looks placed by the planner's guesses, scaled to the size of its `final` rule."""
    last, passes = last_planner(planner), []
    for going_on, claim in _EARLY_PASSES:
        early = planner.with_errors(going_on, (planner.beta - last.beta) * claim)
        part = early.guess(final.epsilon) / last.guess(final.epsilon)
        passes.append(_Pass(math.ceil(final.samples * part), last, claim))
    return passes


def _kept(delta: float) -> float:
    """The last look's share of each error. At a large delta each share costs many samples, so it is more."""
    delta = min(delta, 0.2)
    stretched = float(ndtr(_STRETCH * ndtri(delta)))
    return min(max(stretched / delta, _LEAST_KEPT), _MOST_KEPT)


def _looks(rules: Mapping[int, Callable[[], Rule[Sample]]], last: Look[Sample]) -> list[Look[Sample]]:
    """Adds the looks that can only fail, where no other is near. The early looks share alike."""
    sizes, size = set(rules), _FIRST_LOOK
    while size < last.samples:
        if not any(size <= other < 1.5 * size for other in [*rules, last.samples]):
            sizes.add(size)
        size *= _GROWTH
    shares = in_proportion([1.0] * len(sizes), 1 - last.share)
    early = [Look(size, share, rules.get(size)) for size, share in zip(sorted(sizes), shares, strict=True)]
    return [*early, last]
