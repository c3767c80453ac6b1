"""Every way to group outcomes, in one list: for one sample, two or many, and for one look or every look.

To add one, write a function ``checks(evidence, weight)`` in a file of its own, and give it a line below. It
yields nothing for outcomes that it does not suit, and otherwise checks whose weights total at most `weight`.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from urnstat._groups import shares
from urnstat._groups.digits import digit_checks
from urnstat._groups.evidence import Evidence
from urnstat._groups.groups import Check, GroupCheck, PartitionCheck, SearchCheck
from urnstat._groups.masses import mass_checks
from urnstat._groups.nulls import Draws
from urnstat._groups.periods import period_checks
from urnstat._groups.pooled import pooled_checks
from urnstat._groups.prefixes import prefix_checks
from urnstat._groups.ranges import level_checks, range_checks
from urnstat._groups.round_ranges import round_range_checks
from urnstat._groups.scattered import scattered_checks
from urnstat._groups.shuffles import shuffle_checks
from urnstat._groups.singles import single_checks
from urnstat._groups.text import text_checks
from urnstat._groups.trends import trend_checks
from urnstat._groups.tuples import tuple_checks

_HORIZON = 2**15
"""One growing sample is checked on the groups that suit this sample size, whatever the real one is."""
_SINGLES_SHARE = 0.6
"""What single outcomes get when two samples grow. Most experiments have too few outcomes for other groups."""


@dataclass(frozen=True)
class Grouping:
    """One way to group outcomes."""

    name: str
    checks: Callable[[Evidence, float], Iterable[Check]]
    weight: int = 1
    """The number of kinds of fault that it looks for. No kind is taken to be likelier than another."""
    fixed_in_advance: bool = False
    """Whether its groups are chosen without looking at the pooled counts or the sample size.

    If `evidence.growing`, its weights and shares must then leave room for all outcomes that may yet come.
    """
    follows_sample_size: bool = False
    """Whether its groups change with the size of a sample that is tested against a reference."""
    fewest_outcomes: int = shares.FEW_CELLS + 1
    most_outcomes: float = math.inf


SINGLES = Grouping("single outcomes", single_checks, 2, fixed_in_advance=True, fewest_outcomes=1)

GROUPINGS = (
    SINGLES,
    Grouping("scattered outcomes", scattered_checks, follows_sample_size=True),
    Grouping("ranges of equal mass", range_checks, 4, follows_sample_size=True),
    Grouping(
        "runs of levels",
        level_checks,
        2,
        follows_sample_size=True,
        fewest_outcomes=3,
        most_outcomes=shares.FEW_CELLS,
    ),
    Grouping("ranges with round ends", round_range_checks, 4, fixed_in_advance=True, fewest_outcomes=3),
    Grouping("outcomes of like mass", mass_checks, 3, follows_sample_size=True),
    Grouping("bits, bytes and residues", digit_checks, 3, fixed_in_advance=True),
    Grouping("periods", period_checks),
    Grouping("parts of text", text_checks, fixed_in_advance=True),
    Grouping("prefixes of text", prefix_checks, 2, fixed_in_advance=True),
    Grouping("parts of tuples", tuple_checks, 3, fixed_in_advance=True),
    Grouping("shuffles of unnamed items", shuffle_checks, 3),
    # Where this one applies, it outweighs all the others together, for the reason given in its file.
    Grouping("sparse labels, pooled", pooled_checks, 32, follows_sample_size=True),
    Grouping("trends", trend_checks, 2, follows_sample_size=True),
)


def grouping_checks(evidence: Evidence) -> list[Check]:
    """The checks for one look. Their weights are relative, and depend on the null and the sizes alone."""
    checks = [check for each in _suited_to(evidence) for check in each.checks(evidence, each.weight)]
    return shares.within_reach(evidence.null, checks)


def one_growing_sample(evidence: Evidence, weight: float) -> list[GroupCheck | PartitionCheck]:
    """The checks for every look at one sample. Their weights total at most `weight`.

    The reference fixes all groups and weights, once the sample size that they suit is fixed too.
    """
    at_horizon = replace(evidence, null=Draws(_HORIZON))
    checks: list[Check] = []
    for grouping in _suited_to(evidence):
        if grouping.follows_sample_size:
            # A search would screen the counts against the wrong sample size.
            listed = grouping.checks(at_horizon, grouping.weight)
            checks += [check for check in listed if isinstance(check, GroupCheck | PartitionCheck)]
        else:
            checks += grouping.checks(evidence, grouping.weight)
    scale = weight / sum(check.weight for check in checks)
    return [replace(check, weight=check.weight * scale) for check in _searched(checks)]


def two_growing_samples(evidence: Evidence) -> list[GroupCheck | PartitionCheck]:
    """The checks for every look at two samples. Their weights total at most 1.

    A grouping that does not suit the outcomes so far leaves its weight unused, since it may suit later ones.
    """
    evidence = replace(evidence, growing=True)
    others = sum(each.weight for each in GROUPINGS if each.fixed_in_advance and each is not SINGLES)
    checks: list[Check] = []
    for grouping in _suited_to(evidence):
        if grouping is SINGLES:
            checks += grouping.checks(evidence, _SINGLES_SHARE)
        elif grouping.fixed_in_advance:
            checks += grouping.checks(evidence, (1 - _SINGLES_SHARE) * grouping.weight / others)
    return _searched(checks)


def _suited_to(evidence: Evidence) -> list[Grouping]:
    return [each for each in GROUPINGS if each.fewest_outcomes <= evidence.line.size <= each.most_outcomes]


def _searched(checks: list[Check]) -> list[GroupCheck | PartitionCheck]:
    """The checks of groups and partitions, with what each search finds in its place."""
    found: list[GroupCheck | PartitionCheck] = []
    for check in checks:
        if isinstance(check, SearchCheck):
            found += check.find()
        elif isinstance(check, GroupCheck | PartitionCheck):
            found.append(check)
    return found
