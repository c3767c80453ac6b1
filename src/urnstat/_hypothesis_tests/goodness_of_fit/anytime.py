"""One look at a growing sample, against a reference."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from urnstat._arrays import Floats, Ints
from urnstat._groups import e_values
from urnstat._groups.bets import Balance
from urnstat._groups.evidence import subsets
from urnstat._groups.groupings import one_growing_sample
from urnstat._groups.groups import GroupCheck, PartitionCheck
from urnstat._groups.shares import FEW_CELLS
from urnstat._hypothesis_tests.look import MOST_BOUNDED, AnytimeLook, distinct_pairs, promising
from urnstat._intervals import confidence_sequences as bounds
from urnstat._intervals.group_gaps import sure_gap
from urnstat._results.combining import EValuePart, divide

_VERY_FEW = 5
"""Up to here, the mixture over all cells finds a fault in one of them nearly as soon as its own check."""


@dataclass(frozen=True)
class OneSampleLook(AnytimeLook):
    """Samples that the evidence's line does not hold are impossible."""

    @property
    def samples(self) -> int:
        return self.evidence.null.samples

    @cached_property
    def _impossible(self) -> int:
        return self.samples - int(self.evidence.line.counts.sum())

    @property
    def _cells_weight(self) -> float:
        """The weight of the mixture over all cells at once."""
        size = self.evidence.line.size
        if size <= _VERY_FEW:
            return 0.95
        return 0.7 if size <= FEW_CELLS else 0.3

    def checks(self) -> list[GroupCheck | PartitionCheck]:
        return one_growing_sample(self.evidence, 1 - self._cells_weight)

    def parts(self) -> list[EValuePart]:
        line = self.evidence.line
        counts, runs, copies = distinct_pairs(line.counts, line.runs)
        cells = 1 / line.sum_of_squares
        masses = line.masses[runs.astype(np.int64)]
        whole = e_values.log_dirichlet_e_value(counts, masses, copies, cells, focused=line.size <= _VERY_FEW)
        if line.size <= 2:
            return [EValuePart(1.0, whole)]
        checks = self.checks()
        return [
            EValuePart(self._cells_weight, whole),
            *map(_partition_part, promising(self.evidence.null, checks)),
            *(term.part for term in self.terms(checks)),
        ]

    @cached_property
    def log_e_value(self) -> float:
        return math.inf if self._impossible else super().log_e_value

    def log_e_values(self, check: GroupCheck, members: Ints) -> Floats:
        counts, masses = check.counts[members], check.masses[members]
        if check.power == 1:
            return e_values.log_binomial_e_value(counts, self.samples, masses)
        # These groups were read off the first draw, so it does not count, wherever it fell.
        either = np.clip([counts - 1, counts], 0, self.samples - 1)
        return e_values.log_binomial_e_value(either, self.samples - 1, masses).min(axis=0)

    def distance(self, error: float) -> tuple[float, float]:
        line, m, merged = self.evidence.line, self.samples, self.evidence.merged_mass
        lower, upper = divide(error, [1 / 2, 1 / 2])
        if line.size <= FEW_CELLS:
            masses, every = line.every_cell()
            sets = subsets(line.size)[:-1]
            seen, due = sets @ every + self._impossible, sets @ masses
            low = float(np.max(bounds.least(seen, m, lower / len(sets)) - due))
            return low, float(np.max(bounds.most(seen, m, upper) - due)) + merged

        counts, runs, copies = distinct_pairs(line.counts, line.runs)
        gaps = counts / m - line.masses[runs.astype(np.int64)]
        observed, balance = copies @ np.maximum(gaps, 0) + self._impossible / m, Balance(m, m)
        vacant = line.copies - np.bincount(line.runs, minlength=len(line.copies))
        gaps = np.concatenate([gaps, -line.masses, [self._impossible / m]])
        checks = [check for check in self.group_checks() if check.power == 1]
        for_all_sets, for_groups, for_impossible = divide(lower, [0.5, 0.4, 0.1])
        per_weight = for_groups / (1 - self._cells_weight)
        low = max(
            bounds.least_distance(gaps, np.concatenate([copies, vacant, [1]]), balance, for_all_sets),
            sure_gap(checks, m, per_weight, bounds.least, bounds.most, MOST_BOUNDED),
            bounds.least(np.array(self._impossible), m, for_impossible).item(),
        )
        return low, float(observed) + bounds.deviation(balance, upper) + merged


def _partition_part(partition: PartitionCheck) -> EValuePart:
    kept = partition.masses > 0
    masses, counts = partition.masses[kept], partition.counts[kept]
    if partition.slopes is not None:
        return EValuePart(
            partition.weight, e_values.log_trend_e_value(counts, masses, partition.slopes[kept])
        )
    cells = 1 / float(masses @ masses)
    return EValuePart(
        partition.weight, e_values.log_dirichlet_e_value(counts, masses, np.ones(len(masses)), cells)
    )
