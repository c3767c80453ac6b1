"""Checks on groups of outcomes, one group at a time or several jointly, and the screens that rank them.

A screen only decides which exact tails are worth computing. A check that is passed over counts as p = 1, so a
poor screen can cost power but never validity.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from urnstat._arrays import Bools, Floats, Ints
from urnstat._groups.nulls import Null, leaning
from urnstat._groups.occupied import Occupied
from urnstat._results.combining import check_total
from urnstat._statistics import Statistic
from urnstat._tails import PATIENCE, Bracket, upper_tail
from urnstat._tails.fourier import small_grid

_QUICK_WIDTH = 0.07
_FAR = math.log(1e-18)
"""Tails below this are costly, and seldom the least of the parts, so they are first bracketed roughly."""
_FINE_LATTICE = 500
"""From this mean count on, the values that a square can take are too close to be worth telling apart."""
_MANY_COUNTS = 500
"""Past so many equal cells, it is quicker to score each distinct count once."""
_SCREEN_SLACK = 2
"""About how far the log of an exact two-sided tail can be below that of Chernoff's bound."""
_LONG = 2000
"""From so many groups on, a check has a cheaper screen."""
_PIECE = 2**15
"""So many groups at a time stay in the cache."""
_CANDIDATES = 6
"""So many of the groups that look strongest get an exact tail."""


@dataclass(frozen=True)
class Group:
    """What a finding says of a set of outcomes."""

    description: str
    holds: Callable[[Ints], Bools]
    """Which of these positions are in the group."""
    appeal: float = 1.0
    """How readily users can act on it, against a range of numbers. It only orders the findings."""
    span: tuple[int, int] | None = None
    outcomes: tuple[Any, ...] = ()
    obscure: bool = False
    """Whether its rule, such as a bit or a remainder, means little to someone who does not write samplers."""
    needs_examples: bool = False
    """Whether its description leaves a reader unable to tell which outcomes are meant."""


@dataclass(frozen=True)
class GroupCheck:
    """Groups that each get an exact two-sided test, and divide the check's weight by `shares`."""

    weight: float
    masses: Floats
    counts: Floats
    shares: Floats | float
    """They total at most 1, and each pays for both of its group's tails."""
    group: Callable[[int], Group]
    sharpen: Callable[[int], "GroupCheck"] | None = None
    """For ranges: moves the ends of one to where the data put them, and pays for having looked."""
    power: float = 1.0
    """The power to which p-values are raised once they are adjusted within the check."""

    def check_shares(self) -> None:
        check_total(self.shares, len(self.masses) if np.ndim(self.shares) == 0 else 1)


@dataclass(frozen=True)
class ObservedStatistic:
    """A statistic, with the classes and counts of the cells that were seen."""

    statistic: Statistic
    classes: Ints
    counts: Ints
    occupied: Occupied | None = None
    """The same counts, if other checks share the passes over them."""

    @cached_property
    def total(self) -> float:
        if self.occupied and len(self.statistic.cells.rows) == 1 and len(self.counts) > _MANY_COUNTS:
            return self.statistic.sum_of_profile(*self.occupied.profile)
        return self.statistic.sum(self.classes, self.counts)

    def tail(self) -> Bracket:
        """The tail, as exactly as the engine can."""
        name, cells = self.statistic.name, self.statistic.cells
        # A square's lattice is too fine to be worth resolving on a few well-filled cells, and TV's is coarse
        # enough that inversion gives its digits sooner than a long enumeration.
        fine = name in ("pearson", "omnibus") and cells.total > _FINE_LATTICE * cells.copies.sum()
        return upper_tail(
            cells,
            self.statistic.score,
            self.total,
            width=0.05 if fine else None,
            patience=PATIENCE / 100 if name == "tv" else PATIENCE,
            observed=(self.classes, self.counts),
            envelopes=self.statistic.envelopes,
        )

    def chernoff_tail(self) -> Bracket:
        """A bound that takes no inversion, and stands as the p-value."""
        bound = upper_tail(
            self.statistic.cells, self.statistic.score, self.total, width=1.0, enough=-math.inf
        )
        return Bracket.at(bound.log_high, bound.method)

    def quick_tail(self, enough: float, guess: float | None = None) -> Bracket:
        """The tail to a few percent, or only roughly if its log is above `enough`.

        Only the top is worked for, and it is the p-value. A `guess` at its log opens a shorter route.
        """
        cells, score, observed = self.statistic.cells, self.statistic.score, (self.classes, self.counts)
        if (
            guess is not None
            and (bound := small_grid.log_upper_bound(cells, score, self.total, guess)) is not None
        ):
            return Bracket.at(bound, "Fourier inversion")
        width = 1.0 if enough < _FAR else _QUICK_WIDTH
        return upper_tail(
            cells, score, self.total, width=width, enough=enough, observed=observed, top_only=True
        )


@dataclass(frozen=True)
class PartitionCheck:
    """A partition of all outcomes, tested at once: for a trend along `slopes`, or by the omnibus score."""

    weight: float
    masses: Floats
    counts: Floats
    slopes: Floats | None = None

    def screen(self, null: Null) -> float:
        """Roughly the log p-value."""
        return float(screens(null, [self])[0])

    def scored(self, null: Null) -> ObservedStatistic:
        """The exact test. A trend is taken in the direction that the data show, so it pays for two."""
        kept = self.masses > 0
        masses, counts = self.masses[kept], self.counts[kept].astype(np.int64)
        if self.slopes is None:
            distinct, classes, copies = np.unique(masses, return_inverse=True, return_counts=True)
            return ObservedStatistic(null.omnibus(copies, distinct), classes, counts)
        cells = null.cells(masses)
        slopes = leaning(counts, masses, self.slopes[kept])
        statistic = Statistic("trend", cells, lambda rows, x: slopes[rows] * (x - cells.means[rows]))
        return ObservedStatistic(statistic, cells.rows, counts)


@dataclass(frozen=True)
class SearchCheck:
    """More checks than can be listed. `find` names the few that look best, each with its own small weight."""

    weight: float
    find: Callable[[], Sequence[GroupCheck | PartitionCheck]]


@dataclass(frozen=True)
class RatioCheck:
    """A check whose p-value is one over a likelihood ratio. It has no group to name."""

    weight: float
    name: str
    method: str
    log_pvalue: Callable[[], float]


Check = GroupCheck | PartitionCheck | SearchCheck | RatioCheck


def screens(null: Null, partitions: Sequence[PartitionCheck]) -> Floats:
    """Roughly the log p-value of each partition, from a normal law for a trend and else a chi-squared one."""
    sums, long = np.zeros((4, len(partitions))), np.array([_is_long(partition) for partition in partitions])
    for index in np.flatnonzero(long).tolist():
        sums[2:, index] = _long_sums(null, partitions[index])
    if not long.all():
        sums[:, ~long] = _short_sums(null, [partition for partition in partitions if not _is_long(partition)])
    lean, spread, excess, freedom = sums
    trends = np.array([partition.slopes is not None for partition in partitions])
    excess, freedom = np.where(freedom >= 1, np.maximum(excess, 0), 0), np.maximum(freedom, 1)
    squares = np.where(trends, lean**2 / (spread + 1e-300), excess - freedom * np.log1p(excess / freedom))
    sides = np.where(trends | (excess == 0), 2, 1)
    return special.log_ndtr(-np.sqrt(np.maximum(squares, 0))) + np.log(sides)


def _is_long(partition: PartitionCheck) -> bool:
    return partition.slopes is None and len(partition.masses) >= _LONG


def _long_sums(null: Null, partition: PartitionCheck) -> Floats:
    """The sums of `_square_terms`, in pieces that stay in the cache."""
    sums = np.zeros(2)
    for start in range(0, len(partition.masses), _PIECE):
        fractions = partition.masses[start : start + _PIECE] / null.whole
        gaps = partition.counts[start : start + _PIECE] - null.samples * fractions
        # Single precision is plenty for a screen, and twice as quick.
        sums += [terms.sum() for terms in _square_terms(null, fractions.astype("f4"), gaps.astype("f4"))]
    return sums


def _short_sums(null: Null, partitions: Sequence[PartitionCheck]) -> list[Floats]:
    """For all partitions at once: the sum along the slopes, its variance, and the sums of `_square_terms`."""
    lengths = [len(partition.masses) for partition in partitions]
    starts = np.cumsum([0, *lengths[:-1]])
    fractions = np.concatenate([partition.masses for partition in partitions]) / null.whole
    slopes = np.concatenate(
        [partition.masses if partition.slopes is None else partition.slopes for partition in partitions]
    )
    slopes -= np.repeat(np.add.reduceat(slopes * fractions, starts), lengths)
    gaps = np.concatenate([partition.counts for partition in partitions]) - null.samples * fractions
    spreads = slopes * slopes * fractions * (null.samples * (1 - null.sampling_fraction))
    terms = slopes * gaps, spreads, *_square_terms(null, fractions, gaps)
    return [np.add.reduceat(term, starts) for term in terms]


def _square_terms(null: Null, fractions: Floats, gaps: Floats) -> tuple[Floats, Floats]:
    """What each group adds to a chi-squared statistic beyond its mean, and to its degrees of freedom."""
    variances = (null.samples * (1 - null.sampling_fraction)) * fractions
    scales, others = 1 / (variances + 1), variances * (1 - fractions)
    # With the linear term, a group that holds one sample adds nothing to the noise.
    excess = (gaps * (gaps - (1 - 2 * null.sampling_fraction)) - others) * scales
    return excess, others * (
        variances - null.sampling_fraction * (1 - null.sampling_fraction)
    ) * scales * scales


class Hit(NamedTuple):
    """A group with its exact log p-value, divided by its weight."""

    log_pvalue: float
    log_weight: float
    check: GroupCheck
    """The check that holds the group."""
    member: int


def log_shares(check: GroupCheck, members: Ints) -> Floats:
    return np.log(np.broadcast_to(check.shares, check.masses.shape)[members])


def _guesses(null: Null, counts: Floats, masses: Floats) -> Floats:
    """Chernoff's bound on each group's log tail, or infinity for a group that is not to be tested."""
    # Rounding can ruin the complement of a mass near 1, and other groups hold that complement anyway.
    sound = (masses > 0) & (masses < null.whole * (1 - 1e-9))
    return np.where(sound, -null.deviance(counts, masses * (null.samples / null.whole), masses), np.inf)


def _least(guesses: Floats, keep: int, below: float) -> Ints:
    members = np.flatnonzero(guesses < below + _SCREEN_SLACK)
    return members[np.argpartition(guesses[members], keep)[:keep]] if len(members) > keep else members


def leading(null: Null, check: GroupCheck, keep: int, below: float) -> Ints:
    """Up to `keep` members whose log p-values, adjusted within the check, look least and under `below`."""
    check.check_shares()
    members = _within_sight(null, check, below)
    guesses = _guesses(null, check.counts[members], check.masses[members]) - log_shares(check, members)
    return members[_least(guesses, keep, below)]


def strongest(null: Null, checks: Sequence[GroupCheck], scale: float, below: float) -> float:
    """The least adjusted log p-value of any group, or 0 if none looks as if it is under `below`."""
    for check in checks:
        check.check_shares()
    checks = [_shortened(null, check, scale, below) for check in checks if len(check.masses)]
    if not checks:
        return 0.0
    masses = np.concatenate([check.masses for check in checks])
    counts = np.concatenate([check.counts for check in checks])
    weights, ends = np.empty(len(masses)), [0]
    for check in checks:
        ends.append(ends[-1] + len(check.masses))
        weights[ends[-2] : ends[-1]] = check.shares * (check.weight * scale)
    members = _least(_guesses(null, counts, masses) - np.log(weights), _CANDIDATES, below)
    owners = np.searchsorted(ends, members, side="right") - 1
    chosen = [(checks[owner], at - ends[owner]) for owner, at in zip(owners, members.tolist(), strict=True)]
    return min([0.0, *(hit.log_pvalue for hit in _tested(null, chosen, scale))])


def _shortened(null: Null, check: GroupCheck, scale: float, below: float) -> GroupCheck:
    """A long check's numbers, for the members within sight. Its `group` no longer names them."""
    if len(check.masses) < _LONG:
        return check
    kept = _within_sight(null, check, below + math.log(check.weight * scale))
    shares = np.broadcast_to(check.shares, check.masses.shape)
    return replace(check, masses=check.masses[kept], counts=check.counts[kept], shares=shares[kept])


def _within_sight(null: Null, check: GroupCheck, below: float) -> Ints:
    """The members but for those that `_guesses` would pass over, if there are many.

    Pearson's statistic is never below the deviance, and needs no logs.
    """
    masses = check.masses
    if len(masses) < _LONG:
        return np.arange(len(masses))
    least = -math.log(np.max(check.shares)) - below - _SCREEN_SLACK
    gaps = check.counts - masses * (null.samples / null.whole)
    return np.flatnonzero(
        gaps * gaps > masses * (null.whole - masses) * (least * null.variance_per_mass / null.whole)
    )


def hits(null: Null, checks: Sequence[GroupCheck], scale: float, keep: int, below: float) -> list[Hit]:
    """The leading groups with adjusted log p-values under `below`. `scale` turns weights into shares."""
    chosen = [
        (check, int(member))
        for check in checks
        for member in leading(null, check, keep, below + math.log(check.weight * scale))
    ]
    return [hit for hit in _tested(null, chosen, scale) if hit.log_pvalue < below]


def _tested(null: Null, chosen: list[tuple[GroupCheck, int]], scale: float) -> list[Hit]:
    """Each group pays for both of its tails."""
    if not chosen:
        return []
    counts = np.array([check.counts[member] for check, member in chosen], dtype=float)
    masses = np.array([check.masses[member] for check, member in chosen], dtype=float)
    found = []
    for (check, member), log_tail in zip(chosen, null.log_tails(counts, masses).tolist(), strict=True):
        share = check.shares if isinstance(check.shares, float) else check.shares[member]
        log_share, log_weight = math.log(share / 2), math.log(check.weight * scale)
        log_pvalue = check.power * (log_tail - log_share) - log_weight
        found.append(Hit(log_pvalue, log_share + log_weight, check, member))
    return found
