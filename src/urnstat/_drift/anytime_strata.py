"""One look at two tables within groups: do the differences add up?

One bet is placed in every group, and the groups' wealths are multiplied. Each group's sizes cancel its own
shares, so a change in the mix of groups wins nothing.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import special

from urnstat._arrays import Bools, Floats, Ints
from urnstat._data import Aligned
from urnstat._groups.bets import DECISIVE, LOG_BET_WEIGHTS, group_bets
from urnstat._groups.e_values import ROUNDING, Term, group_terms, log_total
from urnstat._groups.evidence import from_pair, sums
from urnstat._groups.groups import GroupCheck
from urnstat._hypothesis_tests.homogeneity.anytime import TwoSampleLook
from urnstat._results.combining import combine_e_values

_STEPS = (2, 4, 8, 16, 32, 64, 128)
"""Brackets for the second table's part of a group are two steps wide, on grids of so many steps."""


class StratumCounts(NamedTuple):
    """One table's counts, each with its group and the position of its outcome."""

    groups: Ints
    positions: Ints
    counts: Ints

    @classmethod
    def of(cls, tally: Sequence[tuple[Ints, Ints]]) -> "StratumCounts":
        groups = np.repeat(np.arange(len(tally)), [len(counts) for _, counts in tally])
        return cls(groups, *map(np.concatenate, zip(*tally, strict=True)))

    def by_group(self, inside: Bools | None = None) -> Floats:
        return sums(self.groups, self.counts if inside is None else self.counts * inside[self.positions])


def log_stratified_e_value(
    aligned: Aligned, first: StratumCounts, second: StratumCounts, seen: int
) -> tuple[float, list[Term]]:
    """The e-value and its terms. The counts are of the groups that are in both tables, of those `seen`."""
    a, b = first.by_group(), second.by_group()
    low, high, staked, log_weight = _bracket(a, b, seen)
    mixes = ((b / (a + b) - low) / (high - low)).clip(0, 1)
    powers = np.array([1 - mixes, mixes]) * staked
    payoffs = np.concatenate([group_bets(low, high, mix)[1] for mix in (0.0, 1.0)])
    log_weight -= ROUNDING * float(a.sum() + b.sum())

    def log_e_values(check: GroupCheck, members: Ints) -> Floats:
        draws = []
        for member in members.tolist():
            inside = check.group(member).holds(np.arange(aligned.outcomes.size))
            x, y = first.by_group(inside), second.by_group(inside)
            draws.append((powers @ np.array([x, y, a - x, b - y]).T).ravel())
        return log_total(np.array(draws) @ payoffs + LOG_BET_WEIGHTS) + log_weight

    look = _screen(aligned, first, second, a / (a + b))
    terms = group_terms(look.evidence.null, look.group_checks(), log_e_values, most=3)
    return combine_e_values([term.part for term in terms]), terms


def _bracket(a: Floats, b: Floats, seen: int) -> tuple[float, float, Bools, float]:
    """The bracket that costs least, the groups in it, and its log weight. The others stake nothing."""
    parts, sizes = b / (a + b), a * b / (a + b)
    options = []
    for steps in _STEPS:
        ends = np.sin(np.linspace(0, math.pi / 2, steps + 1))[:, None] ** 2
        lows, highs = ends[:-2], ends[2:]
        staked, mixes = (lows <= parts) & (parts <= highs), ((parts - lows) / (highs - lows)).clip(0, 1)
        number = staked.sum(axis=1)
        # Half of the weight has a stake in every group. The rest leaves groups out at a uniform random rate.
        log_weights = np.logaddexp(
            special.betaln(number + 1, seen - number + 1), np.where(number == seen, 0, -np.inf)
        )
        log_weights += np.vecdot(special.entr(mixes) + special.entr(1 - mixes) - math.log(2), staked)
        log_weights -= math.log(2 * (steps - 1) * len(_STEPS))
        noise = 1 + mixes * (1 - mixes) * (highs - lows) ** 2 / (parts * (1 - parts))
        worths = log_weights - DECISIVE / np.maximum(staked / noise @ sizes / sizes.sum(), 1e-9)
        at = worths.argmax()
        options.append((worths[at], lows[at].item(), highs[at].item(), staked[at], float(log_weights[at])))
    return max(options, key=lambda option: option[0])[1:]


def _screen(aligned: Aligned, first: StratumCounts, second: StratumCounts, parts: Floats) -> TwoSampleLook:
    """The pooled tables, with each outcome's count moved so that it is off by its gaps within groups."""
    size, pooled = aligned.outcomes.size, aligned.first + aligned.second
    due = sum(sums(side.positions, side.counts * parts[side.groups], size) for side in (first, second))
    moved = aligned.first - due + pooled * (aligned.first.sum() / pooled.sum())
    evidence = from_pair(aligned, aligned.first)
    counts = np.diff(np.rint(np.cumsum(moved)), prepend=0).astype(np.int64)
    return TwoSampleLook(replace(evidence, line=replace(evidence.line, counts=counts)))
