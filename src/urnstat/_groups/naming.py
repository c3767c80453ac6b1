"""Naming a group by its values: a range by its ends, and categories by examples."""

from dataclasses import replace

import numpy as np

from urnstat._arrays import Floats, Ints
from urnstat._groups.evidence import Evidence
from urnstat._groups.groups import Group
from urnstat._groups.ranges import range_group
from urnstat._report import words

_MOST_NAMED, _EXAMPLES = 5, 3
_MOST_SEARCHED = 2**21
_ARITHMETIC = "values equal to", "values with bit", "values whose bits", "values in a band"


def named(evidence: Evidence, group: Group, *, plainly: bool) -> Group:
    """The same outcomes, in better words. `plainly`, even a bit is called a range, if that is what it is.

    A few categories are all named. Of more, those that are furthest off in the group's own direction.
    """
    line, outcomes, obscure = evidence.line, evidence.outcomes, plainly and group.obscure
    if not (group.needs_examples or obscure) or evidence.merged_mass or line.size > _MOST_SEARCHED:
        return group
    members = np.flatnonzero(group.holds(np.arange(line.size)))
    low, high = int(members[0]), int(members[-1]) + 1
    if obscure and outcomes and outcomes.ordered and high - low == len(members) and high <= evidence.labelled:
        return range_group(evidence, low, high)
    masses, counts = line.every_cell()
    arithmetic = obscure and evidence.null.two_samples and group.description.startswith(_ARITHMETIC)
    accident = arithmetic and _is_accident(evidence, masses[members], counts[members])
    if not (group.needs_examples or accident):
        return group
    gaps = counts[members] - evidence.expected(masses[members])
    furthest = members[np.argsort(-gaps * np.sign(gaps.sum()), kind="stable")[:_MOST_NAMED]]
    mostly_few = np.sort(gaps * np.sign(gaps.sum()))[-_EXAMPLES:].sum() > abs(gaps.sum()) / 2
    names = [words.label(evidence.label(position)) for position in furthest.tolist()]
    if len(members) > _MOST_NAMED and obscure and evidence.null.two_samples and (mostly_few or accident):
        rest = f"{len(members) - _EXAMPLES:,} others"
        return replace(group, description=f"outcomes {words.listing([*names[:_EXAMPLES], rest])}")
    if len(members) > _MOST_NAMED:
        return replace(group, description=f"{group.description}, such as {words.listing(names[:_EXAMPLES])}")
    noun = "outcome" if len(names) == 1 else "outcomes"
    return replace(group, description=f"{noun} {words.listing(names)}")


def _is_accident(evidence: Evidence, masses: Floats, counts: Ints) -> bool:
    """Whether a rule's outcomes differ among themselves by more than chance, and than from the rest."""
    share, usual = counts.sum() / masses.sum(), evidence.null.samples / evidence.null.whole
    among = ((counts - share * masses) ** 2 / masses).sum() / max(share * (1 - share), 1e-300) - len(masses)
    from_rest = evidence.null.deviance(counts.sum(), usual * masses.sum(), masses.sum())
    return bool(among > max(from_rest, 3 * np.sqrt(2 * len(masses))))
