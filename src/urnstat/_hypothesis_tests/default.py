"""The default test: all cells at once, and many checks on groups of them, joined by weighted Bonferroni.

docs/proofs/default-test.md shows why it is valid.
"""

import math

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
from urnstat._groups.nulls import Draws, Null
from urnstat._hypothesis_tests import routes
from urnstat._tails import Bracket
from urnstat._tails.bracket import lesser

_DECIDED = -100.0
"""Below this log p-value, no decision can hang on one more tail."""
_WORTH_A_GROUP = math.log(0.5)
_WORTH_A_JOINT = math.log(0.15)
"""A part whose weighted p-value seems to be above these is passed over."""
_NOTHING = Bracket.at(0.0, "no part of the default test stands out")


def two_cell_test(evidence: Evidence) -> Bracket:
    """With two outcomes all checks say the same thing, so one exact test gets the whole of alpha."""
    masses, counts = evidence.line.every_cell()
    rarer = int(np.argmin(masses))
    log_pvalue = evidence.null.log_two_sided(int(counts[rarer]), float(masses[rarer]))
    method = "exact binomial test" if isinstance(evidence.null, Draws) else "Fisher's exact test"
    return Bracket.at(log_pvalue, method)


def default_test(evidence: Evidence, omnibus: ObservedStatistic, tuned_share: float | None) -> Bracket:
    """The least of the p-values, each divided by its weight. `tuned_share` fixes the omnibus score's."""
    share = tuned_share or shares.omnibus_share(evidence)
    if share == 1:
        tail = omnibus.tail() if tuned_share else routes.omnibus_tail(evidence, omnibus, 0.0)
        return _with_part(_NOTHING, tail, 1.0, "omnibus score")
    with one_thread():
        checks = list(grouping_checks(evidence))
        weight = sum(check.weight for check in checks)
        share, scale = (share, (1 - share) / weight) if weight else (tuned_share or 1.0, 0.0)
        best = _best_group(evidence.null, checks, scale, _NOTHING)
        if tuned_share:
            # A plan's miss bound counts on this tail, so it is never cut short.
            best = _with_part(best, omnibus.tail(), share, "omnibus score")
        elif share and best.log_high > _DECIDED:
            tail = routes.omnibus_tail(evidence, omnibus, best.log_high + math.log(share))
            best = _with_part(best, tail, share, "omnibus score")
        return best if best.log_high < _DECIDED else _best_of_the_rest(evidence.null, checks, scale, best)


def _best_group(null: Null, checks: list[Check], scale: float, best: Bracket) -> Bracket:
    families = [check for check in checks if isinstance(check, GroupCheck)]
    least = strongest(null, families, scale, min(best.log_high, _WORTH_A_GROUP))
    return Bracket.at(least, "exact check of a group") if least < best.log_high else best


def _best_of_the_rest(null: Null, checks: list[Check], scale: float, best: Bracket) -> Bracket:
    """The searches, the bounds, and the one partition that looks most promising."""
    found: list[Check] = [each for check in checks if isinstance(check, SearchCheck) for each in check.find()]
    best = _best_group(null, found, scale, best)
    for bound in checks:
        if isinstance(bound, RatioCheck):
            best = _with_part(
                best, Bracket.at(bound.log_pvalue(), bound.method), bound.weight * scale, bound.name
            )
    joints = [check for check in checks + found if isinstance(check, PartitionCheck)]
    if not joints:
        return best
    guesses = screens(null, joints)
    weighted = guesses - np.log([joint.weight * scale for joint in joints])
    index = int(np.argmin(weighted))
    if weighted[index] > min(best.log_high, _WORTH_A_JOINT):
        return best
    joint = joints[index]
    name, sides = ("omnibus score of groups", 1) if joint.slopes is None else ("trend", 2)
    weight = joint.weight * scale / sides
    tail = routes.joint_tail(null, joint, best.log_high + math.log(weight), float(guesses[index]))
    return _with_part(best, tail, weight, name)


def _with_part(best: Bracket, tail: Bracket, weight: float, name: str) -> Bracket:
    return lesser(best, tail, weight, f"{name}, by {tail.method}")
