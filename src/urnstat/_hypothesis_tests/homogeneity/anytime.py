"""One look at two samples, which may grow in any order."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from urnstat._arrays import Floats, Ints
from urnstat._groups.bets import DECISIVE, Stakes
from urnstat._groups.evidence import subsets
from urnstat._groups.groupings import two_growing_samples
from urnstat._groups.groups import GroupCheck, PartitionCheck
from urnstat._groups.shares import FEW_CELLS
from urnstat._hypothesis_tests.look import MOST_BOUNDED, AnytimeLook, distinct_pairs, promising
from urnstat._intervals import confidence_sequences as bounds
from urnstat._intervals.group_gaps import widest_groups
from urnstat._intervals.intervals import gap_between
from urnstat._results.combining import EValuePart, divide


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

    def checks(self) -> list[GroupCheck | PartitionCheck]:
        return two_growing_samples(self.evidence)

    def parts(self) -> list[EValuePart]:
        checks = self.checks()
        partitions = [check for check in checks if isinstance(check, PartitionCheck)]
        # The heaviest is always computed, since the screen can miss a change in a few of its kinds.
        heaviest = max(partitions, key=lambda partition: partition.weight)
        others = promising(self.evidence.null, [each for each in partitions if each is not heaviest])
        return [*map(self._partition_part, [heaviest, *others]), *(term.part for term in self.terms(checks))]

    def log_e_values(self, check: GroupCheck, members: Ints) -> Floats:
        first = check.counts[members]
        return self._stakes.log_group_e_value(first, check.masses[members] - first)

    def _partition_part(self, partition: PartitionCheck) -> EValuePart:
        seen = partition.masses > 0
        pooled, first = partition.masses[seen], partition.counts[seen]
        # Among n kinds the evidence is a small difference of terms that total about 4 root n.
        kinds = len(pooled) ** 2 / (np.count_nonzero(pooled > 1) + 1)
        stakes = self._stakes if kinds <= FEW_CELLS else Stakes.best(*self._sizes, DECISIVE + 4 * kinds**0.5)
        return EValuePart(
            partition.weight, stakes.log_product_e_value(*distinct_pairs(first, pooled - first))
        )

    def distance(self, error: float) -> tuple[float, float]:
        line, stakes, (a, b) = self.evidence.line, self._stakes, self._sizes
        first, second, copies = distinct_pairs(line.counts, line.masses - line.counts)
        gaps = first / a - second / b
        for_all_sets, for_groups, for_plug_in, for_few = divide(error, [1 / 4] * 4)
        low = bounds.least_distance(gaps, copies, stakes.balance, for_all_sets)
        checks = self.group_checks()
        for check, own in zip(checks, divide(for_groups, [check.weight for check in checks]), strict=True):
            observed = check.counts / a - (check.masses - check.counts) / b
            members, errors = widest_groups(check, observed, own, MOST_BOUNDED)
            counts = check.counts[members], (check.masses - check.counts)[members]
            sure = np.maximum(stakes.least_gap(*counts, errors), -stakes.most_gap(*counts, errors))
            low = max(low, sure.max(initial=0))
        high = copies @ np.abs(gaps) / 2 + bounds.deviation(stakes.balance, for_plug_in)
        if line.size <= FEW_CELLS:
            # The set with the greatest true gap holds one of these sets of the labels seen. A bet is
            # sharper on the smaller of a set and its complement, which comes in the reverse order.
            sets = subsets(line.size)
            inside = sets @ line.counts, sets @ (line.masses - line.counts)
            ends = stakes.most_gap(*inside, for_few), -stakes.least_gap(*inside, for_few)[::-1]
            high = min(high, np.minimum(*ends).max())
        return float(low), float(high)


def interval_ends(first: Ints, second: Ints, error: float) -> tuple[float, float]:
    """Bounds on the distance on intervals, from two samples' counts of the same ascending values."""
    a, b = int(first.sum()), int(second.sum())
    return bounds.interval_ends(
        gap_between(first, second), Stakes.best(a, b, DECISIVE).balance, (a, b), error
    )
