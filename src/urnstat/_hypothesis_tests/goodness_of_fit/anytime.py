"""One look at a growing sample, against a reference."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from urnstat._arrays import Floats, Ints
from urnstat._groups import e_values
from urnstat._groups.bets import Balance
from urnstat._groups.digits import digit_checks
from urnstat._groups.evidence import subsets
from urnstat._groups.groupings import grouping_checks
from urnstat._groups.groups import GroupCheck, PartitionCheck, SearchCheck
from urnstat._groups.nulls import Draws
from urnstat._groups.periods import period_checks
from urnstat._groups.shares import FEW_CELLS
from urnstat._groups.singles import single_checks
from urnstat._hypothesis_tests.look import MOST_BOUNDED, AnytimeLook, distinct_pairs, promising
from urnstat._intervals import confidence_sequences as bounds
from urnstat._intervals.group_gaps import sure_gap

_HORIZON = 2**15
"""The groups are those that the default test would check at this sample size, whatever the real one is."""
_HEAVIEST = 4.0
"""No check outweighs the others by more, since a weight here costs only its log."""
_VERY_FEW = 5
"""Up to here, the average over all cells finds a fault in one of them nearly as soon as its own check."""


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
        """The weight of the average over all cells at once."""
        size = self.evidence.line.size
        return 0.95 if size <= _VERY_FEW else 0.7 if size <= FEW_CELLS else 0.3

    def _listed(self) -> list[GroupCheck | PartitionCheck | SearchCheck]:
        """Single outcomes and searches weigh the same at any sample size, and screen by the real one."""
        evidence, outcomes = self.evidence, self.evidence.outcomes
        checks: list[GroupCheck | PartitionCheck | SearchCheck] = [*single_checks(evidence)]
        if evidence.line.size > FEW_CELLS:
            # The single outcomes come first there too.
            fixed = list(grouping_checks(replace(evidence, null=Draws(_HORIZON))))[len(checks) :]
            checks += [check for check in fixed if isinstance(check, GroupCheck | PartitionCheck)]
            if outcomes and outcomes.integers:
                real = [*digit_checks(evidence, outcomes), *period_checks(evidence, outcomes)]
                checks += [check for check in real if isinstance(check, SearchCheck)]
        return checks

    def _checks(self) -> list[GroupCheck | PartitionCheck]:
        """With their weights as parts of the whole average."""
        listed = self._listed()
        scale = (1 - self._cells_weight) / sum(min(check.weight, _HEAVIEST) for check in listed)
        return [
            replace(found, weight=found.weight * scale * min(_HEAVIEST / check.weight, 1))
            for check in listed
            for found in (check.find() if isinstance(check, SearchCheck) else [check])
        ]

    def families(self) -> list[GroupCheck]:
        return [check for check in self._checks() if isinstance(check, GroupCheck)]

    def parts(self) -> tuple[list[GroupCheck], list[float]]:
        line, null = self.evidence.line, self.evidence.null
        counts, runs, copies = distinct_pairs(line.counts, line.runs)
        cells = 1 / line.sum_of_squares
        masses = line.masses[runs.astype(np.int64)]
        whole = e_values.log_dirichlet_e_value(counts, masses, copies, cells, focused=line.size <= _VERY_FEW)
        if line.size <= 2:
            return [], [whole]
        checks = self._checks()
        joints = promising(null, [check for check in checks if isinstance(check, PartitionCheck)])
        others = [whole + math.log(self._cells_weight), *map(_log_joint, joints)]
        return [check for check in checks if isinstance(check, GroupCheck)], others

    @cached_property
    def log_e_value(self) -> float:
        return math.inf if self._impossible else super().log_e_value

    def log_e_values(self, family: GroupCheck, members: Ints) -> Floats:
        counts, masses = family.counts[members], family.masses[members]
        if family.power == 1:
            return e_values.log_binomial_e_value(counts, self.samples, masses)
        # These groups were read off the first draw, so it does not count, wherever it fell.
        either = np.clip([counts - 1, counts], 0, self.samples - 1)
        return e_values.log_binomial_e_value(either, self.samples - 1, masses).min(axis=0)

    def distance(self, error: float) -> tuple[float, float]:
        line, m, merged = self.evidence.line, self.samples, self.evidence.merged_mass
        if line.size <= FEW_CELLS:
            masses, every = line.every_cell()
            sets = subsets(line.size)[:-1]
            seen, due = sets @ every + self._impossible, sets @ masses
            low = float(np.max(bounds.least(seen, m, error / 2 / len(sets)) - due))
            return low, float(np.max(bounds.most(seen, m, error / 2) - due)) + merged

        counts, runs, copies = distinct_pairs(line.counts, line.runs)
        gaps = counts / m - line.masses[runs.astype(np.int64)]
        observed, balance = copies @ np.maximum(gaps, 0) + self._impossible / m, Balance(m, m)
        vacant = line.copies - np.bincount(line.runs, minlength=len(line.copies))
        gaps = np.concatenate([gaps, -line.masses, [self._impossible / m]])
        families = [family for family in self.families() if family.power == 1]
        low = max(
            bounds.least_distance(gaps, np.concatenate([copies, vacant, [1]]), balance, error / 4),
            sure_gap(
                families,
                m,
                error / 5 / (2 * (1 - self._cells_weight)),
                bounds.least,
                bounds.most,
                MOST_BOUNDED,
            ),
            bounds.least(np.array(self._impossible), m, error / 20).item(),
        )
        return low, float(observed) + bounds.deviation(balance, error / 2) + merged


def _log_joint(joint: PartitionCheck) -> float:
    kept = joint.masses > 0
    masses, counts = joint.masses[kept], joint.counts[kept]
    if joint.slopes is not None:
        return e_values.log_trend_e_value(counts, masses, joint.slopes[kept]) + math.log(joint.weight)
    copies = np.ones(len(masses))
    return e_values.log_dirichlet_e_value(counts, masses, copies, 1 / float(masses @ masses)) + math.log(
        joint.weight
    )
