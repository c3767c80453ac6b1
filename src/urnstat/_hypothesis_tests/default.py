"""The default test: all cells at once, and many checks on groups of them, joined by weighted Bonferroni.

docs/proofs/default-test.md shows why it is valid.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from urnstat._blas import one_thread
from urnstat._groups import shares
from urnstat._groups.evidence import Evidence
from urnstat._groups.groupings import grouping_checks
from urnstat._groups.groups import (
    Check,
    GroupCheck,
    ObservedStatistic,
    PartitionCheck,
    RatioCheck,
    SearchCheck,
    screens,
    strongest,
)
from urnstat._groups.masses import mass_checks
from urnstat._groups.nulls import Draws, Null
from urnstat._groups.trends import shift_check
from urnstat._hypothesis_tests import everyday, routes
from urnstat._results.combining import (
    NOTHING_STANDS_OUT,
    Part,
    ScreenedPart,
    adjusted,
    check_total,
    combine,
    combine_with_everyday,
    log_weights,
)
from urnstat._tails import Bracket

_MOST_PARTITIONS = 3
_SPARSE_SLACK = 2.0
_CLEARLY = 1.0
"""Once a partition leads, another must promise a log p-value that is less by this much."""
_RARITY_SHARE = 0.25
_WORTH_A_GROUP = 0.5
_WORTH_A_PARTITION = 0.15
"""A check whose adjusted p-value seems to be above these is passed over."""


def two_cell_test(evidence: Evidence) -> Bracket:
    """With two outcomes all checks say the same thing, so one exact test gets the whole of alpha."""
    masses, counts = evidence.line.every_cell()
    rarer = int(np.argmin(masses))
    log_pvalue = evidence.null.log_two_sided(int(counts[rarer]), float(masses[rarer]))
    method = "exact binomial test" if isinstance(evidence.null, Draws) else "Fisher's exact test"
    return Bracket.at(log_pvalue, method)


def default_test(evidence: Evidence, omnibus: ObservedStatistic, tuned_share: float | None) -> Bracket:
    """The p-value. `tuned_share` fixes the weight of the omnibus score, and leaves out the everyday part."""
    if tuned_share is None and shares.is_plain(evidence):
        return combine([_omnibus_part(evidence, omnibus, 1.0, tuned=False)]).tail
    with one_thread():
        parts = deep_parts(evidence, omnibus, tuned_share)
        return combine(parts).tail if tuned_share else with_everyday_part(evidence, omnibus, parts)


def deep_test(log_level: float, evidence: Evidence, omnibus: ObservedStatistic) -> Bracket:
    """The default test for one small level. A p-value that is not below it may be given as 1."""
    if evidence.line.size <= 2:
        return two_cell_test(evidence) if evidence.line.size == 2 else NOTHING_STANDS_OUT
    with one_thread():
        return combine(deep_parts(evidence, omnibus), enough=log_level).tail


def with_everyday_part(
    evidence: Evidence, omnibus: ObservedStatistic, parts: Sequence[Part | ScreenedPart]
) -> Bracket:
    """The p-value of these parts, beside the few statistics that do best at a level such as 0.05."""
    if not (weight := shares.everyday_share(evidence)):
        return combine(parts).tail
    return combine_with_everyday(parts, partial(_everyday_tail, evidence, omnibus), weight).tail


def _everyday_tail(evidence: Evidence, omnibus: ObservedStatistic) -> Bracket | None:
    if shares.is_measured(evidence):
        return everyday.ordered_tail(evidence)
    if evidence.line.size <= everyday.MOST_CELLS:
        return everyday.labels_tail(evidence)
    # Among many labels, the omnibus score stands for Pearson's. G also sees rare ones gain on common ones.
    checks = [check for check in mass_checks(evidence, 1.0) if not isinstance(check, SearchCheck)]
    share, claim = _RARITY_SHARE if checks else 0.0, sum(check.weight for check in checks)
    rarity = ScreenedPart(share, partial(_best_check, evidence.null, checks.copy, claim, share))
    return combine([_omnibus_part(evidence, omnibus, 1 - share, tuned=False), rarity]).tail


def deep_parts(
    evidence: Evidence, omnibus: ObservedStatistic, tuned_share: float | None = None
) -> list[Part | ScreenedPart]:
    """The parts that serve at any level: the omnibus score, the groupings' checks, and a shift."""
    tuned = tuned_share is not None
    share, shift = tuned_share or shares.omnibus_share(evidence), shares.shift_share(evidence)
    if tuned:
        # The shift's weight comes out of what the tuned score leaves.
        shift *= 1 - share
    else:
        share *= 1 - shift
    first, *others = _parts_beside_shift(evidence, omnibus, share, 1 - share - shift, tuned=tuned)
    # The shift has more weight here than among the trends, so once it is computed they need not be.
    return [first, ScreenedPart(shift, partial(_shift_tail, evidence, shift)), *others]


def _parts_beside_shift(
    evidence: Evidence, omnibus: ObservedStatistic, share: float, rest: float, *, tuned: bool
) -> list[Part | ScreenedPart]:
    """The omnibus score gets `share`, and the checks the `rest`. The cheapest parts come first."""
    null = evidence.null
    checks = [check for check in grouping_checks(evidence) if check.weight] if rest > 0 else []
    if not checks:
        return [_omnibus_part(evidence, omnibus, share if tuned else share + rest, tuned=tuned)]
    scale = rest / sum(check.weight for check in checks)

    def best_of(find: Callable[[], Sequence[Check]], claim: float) -> ScreenedPart:
        return ScreenedPart(claim * scale, partial(_best_check, null, find, claim, claim * scale))

    groups = [check for check in checks if isinstance(check, GroupCheck)]
    partitions = [check for check in checks if isinstance(check, PartitionCheck)]
    parts = [
        best_of(groups.copy, sum(check.weight for check in groups)),
        _omnibus_part(evidence, omnibus, share, tuned=tuned),
    ]
    for check in checks:
        if isinstance(check, SearchCheck):
            parts.append(best_of(check.find, check.weight))
        elif isinstance(check, RatioCheck):
            parts.append(ScreenedPart(check.weight * scale, partial(_ratio_tail, check)))
    return [*parts, best_of(partitions.copy, sum(check.weight for check in partitions))]


def _omnibus_part(
    evidence: Evidence, omnibus: ObservedStatistic, weight: float, *, tuned: bool
) -> Part | ScreenedPart:
    """A plan's miss bound counts on the tuned score's tail, so that one is never cut short."""
    if tuned:
        return Part(weight, adjusted(omnibus.tail(), 1.0, "omnibus score"))
    return ScreenedPart(
        weight, lambda enough: adjusted(routes.omnibus_tail(evidence, omnibus, enough), 1.0, "omnibus score")
    )


def _shift_tail(evidence: Evidence, weight: float, enough: float) -> Bracket | None:
    """In a small sample, this is Wilcoxon's and Mann and Whitney's test."""
    shift = shift_check(evidence, ranks=shares.is_small(evidence))
    return best_partition(evidence.null, [shift], shift.weight, enough, worth=_WORTH_A_PARTITION * weight)


def _ratio_tail(check: RatioCheck, enough: float) -> Bracket:
    return Bracket.at(check.log_pvalue(), f"{check.name}, by {check.method}")


def _best_check(
    null: Null, find: Callable[[], Sequence[Check]], claim: float, weight: float, enough: float
) -> Bracket | None:
    """The p-value of checks whose weights total `claim` at most, and which have `weight` in the test."""
    checks = find()
    check_total([check.weight / claim for check in checks])
    groups = [check for check in checks if isinstance(check, GroupCheck)]
    partitions = [check for check in checks if isinstance(check, PartitionCheck)]
    best = None
    least = strongest(null, groups, 1 / claim, min(enough, math.log(_WORTH_A_GROUP * weight)))
    if least < enough:
        best, enough = Bracket.at(least, "exact check of a group"), least
    tail = best_partition(null, partitions, claim, enough, worth=_WORTH_A_PARTITION * weight)
    return tail if tail is not None and (best is None or tail.log_high < enough) else best


def best_partition(
    null: Null, partitions: Sequence[PartitionCheck], claim: float, enough: float, *, worth: float
) -> Bracket | None:
    """The least adjusted tail of the few that look most promising, if they seem to be below `worth`."""
    if not partitions:
        return None
    guesses = screens(null, partitions)
    weighted = guesses - log_weights([partition.weight / claim for partition in partitions])
    # On sparse ranges, the guess at a sum of squares can be well above the tail.
    weighted -= [_SPARSE_SLACK if partition.slopes is None else 0.0 for partition in partitions]
    best, to_beat = None, min(enough, math.log(worth))
    for index in np.argsort(weighted)[:_MOST_PARTITIONS].tolist():
        if weighted[index] > to_beat:
            break
        partition = partitions[index]
        name, sides = ("omnibus score of groups", 1) if partition.slopes is None else ("trend", 2)
        weight = partition.weight / claim / sides
        tail = routes.partition_tail(null, partition, enough + math.log(weight), float(guesses[index]))
        tail = adjusted(tail, weight, name)
        if best is None or tail.log_high < best.log_high:
            best, to_beat = tail, min(to_beat, tail.log_high - _CLEARLY)
    return best
