"""One look at two samples, which may grow in any order."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from urnstat._arrays import Floats, Ints
from urnstat._groups import label_groups
from urnstat._groups.bets import DECISIVE, Stakes
from urnstat._groups.evidence import subsets
from urnstat._groups.groups import GroupCheck, PartitionCheck
from urnstat._groups.shares import FEW_CELLS
from urnstat._hypothesis_tests.look import MOST_BOUNDED, AnytimeLook, distinct_pairs, promising
from urnstat._intervals import confidence_sequences as bounds
from urnstat._intervals.group_gaps import widest_groups
from urnstat._intervals.intervals import gap_between


@dataclass(frozen=True)
class TwoSampleLook(AnytimeLook):
    """The evidence counts one sample, here called the first, against both pooled."""

    @property
    def samples(self) -> int:
        return int(self.evidence.null.whole)

    @property
    def _sizes(self) -> tuple[int, int]:
        return self.evidence.null.samples, self.samples - self.evidence.null.samples

    @cached_property
    def _stakes(self) -> Stakes:
        return Stakes.best(*self._sizes, DECISIVE)

    def families(self) -> list[GroupCheck]:
        return [
            check for check in label_groups.grouping_checks(self.evidence) if isinstance(check, GroupCheck)
        ]

    def parts(self) -> tuple[list[GroupCheck], list[float]]:
        checks = list(label_groups.grouping_checks(self.evidence))
        labels, *joints = (check for check in checks if isinstance(check, PartitionCheck))
        others = [self._log_joint(joint) for joint in [labels, *promising(self.evidence.null, joints)]]
        return [check for check in checks if isinstance(check, GroupCheck)], others

    def log_e_values(self, family: GroupCheck, members: Ints) -> Floats:
        first = family.counts[members]
        return self._stakes.log_group_e_value(first, family.masses[members] - first)

    def _log_joint(self, joint: PartitionCheck) -> float:
        # Among n kinds the evidence is a small difference of terms that total about 4 root n.
        kinds = len(joint.masses) ** 2 / (np.count_nonzero(joint.masses > 1) + 1)
        stakes = self._stakes if kinds <= FEW_CELLS else Stakes.best(*self._sizes, DECISIVE + 4 * kinds**0.5)
        pairs = distinct_pairs(joint.counts, joint.masses - joint.counts)
        return stakes.log_product_e_value(*pairs) + math.log(joint.weight)

    def distance(self, error: float) -> tuple[float, float]:
        line, stakes, (a, b) = self.evidence.line, self._stakes, self._sizes
        first, second, copies = distinct_pairs(line.counts, line.masses - line.counts)
        gaps = first / a - second / b
        low = bounds.least_distance(gaps, copies, stakes.balance, error / 4)
        for family in self.families():
            observed = family.counts / a - (family.masses - family.counts) / b
            members, errors = widest_groups(family, observed, error / 4, MOST_BOUNDED)
            counts = family.counts[members], (family.masses - family.counts)[members]
            sure = np.maximum(stakes.least_gap(*counts, errors), -stakes.most_gap(*counts, errors))
            low = max(low, sure.max(initial=0))
        high = copies @ np.abs(gaps) / 2 + bounds.deviation(stakes.balance, error / 4)
        if line.size <= FEW_CELLS:
            # The set with the greatest true gap holds one of these sets of the labels seen. A bet is
            # sharper on the smaller of a set and its complement, which comes in the reverse order.
            sets = subsets(line.size)
            inside = sets @ line.counts, sets @ (line.masses - line.counts)
            ends = stakes.most_gap(*inside, error / 4), -stakes.least_gap(*inside, error / 4)[::-1]
            high = min(high, np.minimum(*ends).max())
        return float(low), float(high)


def interval_ends(first: Ints, second: Ints, error: float) -> tuple[float, float]:
    """Bounds on the distance on intervals, from two samples' counts of the same ascending values."""
    a, b = int(first.sum()), int(second.sum())
    return bounds.interval_ends(
        gap_between(first, second), Stakes.best(a, b, DECISIVE).balance, (a, b), error
    )
