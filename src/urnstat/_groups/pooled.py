"""A check for labels that have no order and seldom repeat: the omnibus score, once they are pooled.

Every other check then rests on a few rare events, and could spend little of its weight.
"""

import math
from collections.abc import Iterator

from urnstat._groups.evidence import Evidence
from urnstat._groups.groups import PartitionCheck
from urnstat._groups.shares import has_few_repeats

_FEWEST_RANGES = 8


def pooled_checks(evidence: Evidence, weight: float) -> Iterator[PartitionCheck]:
    """Ranges in sorted order, which each expect from 2 to 4 samples."""
    null, outcomes = evidence.null, evidence.outcomes
    if outcomes is None or outcomes.ordered or not has_few_repeats(evidence):
        return
    ranges = 2 ** math.floor(math.log2(null.samples * (1 - null.sampling_fraction) / 2))
    if _FEWEST_RANGES <= ranges <= evidence.line.size / 2:
        yield PartitionCheck(weight, *evidence.line.even_groups(ranges))
