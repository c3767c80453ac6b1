"""Bounds on the total variation distance from a sample's source to a reference."""

import math
from dataclasses import replace

import numpy as np

from urnstat._arrays import Floats
from urnstat._groups.evidence import Evidence, subsets
from urnstat._groups.groupings import grouping_checks
from urnstat._groups.groups import GroupCheck
from urnstat._intervals.group_gaps import sure_gap
from urnstat._intervals.inequalities import (
    binomial_surplus,
    hoeffding,
    least_probability,
    most_probability,
    set_deviation,
)
from urnstat._results.combining import divide, in_proportion
from urnstat._statistics import tuned
from urnstat._tails.cells import multinomial

_MOST_FOR_ALL_SETS = 10
"""Up to here every set of cells gets a bound of its own."""
_MOST_BOUNDED = 8
"""Of each check, only this many groups get a bound on their gap."""
_BLUR = 0.03
"""The share of the upper end that the omnibus score's buckets may add, to save time."""
_UNLIKELY = 0.01
"""With two cells, the share of the error for each of the three sets, should an impossible outcome be seen."""


def from_reference(evidence: Evidence, error: float) -> tuple[float, float]:
    """Bounds on the distance from the sample's source to the reference."""
    line, m = evidence.line, evidence.null.samples
    impossible = m - int(line.counts.sum())
    lower, upper = divide(error, [1 / 2, 1 / 2])
    if line.size <= _MOST_FOR_ALL_SETS:
        masses, counts = line.every_cell()
        sets = subsets(line.size)[:-1]
        seen, due = sets @ counts + impossible, sets @ masses
        each_set = lower / len(sets)
        if line.size == 2:
            # The other outcome's lower bound can fail only where the upper end does.
            usual, unlikely = divide(lower, [1 - 3 * _UNLIKELY, _UNLIKELY], copies=[1, 3])
            each_set = unlikely if impossible else usual
        low = float(np.max(least_probability(seen, m, each_set) - due))
        return low, float(np.max(most_probability(seen, m, upper) - due)) + evidence.merged_mass

    means = m * line.masses
    plug_in = (np.maximum(line.counts - means[line.runs], 0).sum() + impossible) / m
    surplus = (np.maximum(line.counts - np.maximum(means[line.runs], 1), 0).sum() + impossible) / m
    for_surplus, for_groups, for_impossible = divide(lower, [0.5, 0.4, 0.1])
    low = max(
        surplus - line.copies @ _null_surplus(means, m) / m - hoeffding(1 / m, for_surplus),
        _from_groups(evidence, for_groups),
        least_probability(np.array(impossible), m, for_impossible).item(),
    )
    fullest = [(int(line.counts.max(initial=impossible)), m)]
    # Where the plug-in distance is mostly noise, the omnibus score rules out far more than it does.
    noisy = line.copies @ np.minimum(means, 0.4 * np.sqrt(means)) / m > 2 * hoeffding(1 / m, upper / 2)
    for_plug_in, for_omnibus = divide(upper, [1 / 2, 1 / 2] if noisy else [1, 0])
    high = plug_in + set_deviation(fullest, for_plug_in)
    if noisy and not impossible:
        high = min(high, _from_omnibus(evidence, for_omnibus))
        if high <= 0:  # The counts are too even for any distribution, the reference included.
            return low, -math.inf
    return low, high + evidence.merged_mass


def _null_surplus(means: Floats, samples: int) -> Floats:
    """An upper bound on E max(X - max(mean, 1), 0) for each cell under the null hypothesis."""
    small = np.minimum(means, 1)
    # The first three terms of inclusion and exclusion, for a Poisson count, which is more spread out.
    surplus = small**2 * (1 / 2 - small * (1 / 6 - small / 24))
    filled = means > 1
    surplus[filled] = binomial_surplus(np.full(filled.sum(), samples), means[filled])
    return surplus


def _from_groups(evidence: Evidence, error: float) -> float:
    """The greatest gap that some checked group is sure to have."""
    checks = [
        check for check in grouping_checks(evidence) if isinstance(check, GroupCheck) and check.power == 1
    ]
    weights = in_proportion([check.weight for check in checks])
    checks = [replace(check, weight=weight) for check, weight in zip(checks, weights, strict=True)]
    return sure_gap(checks, evidence.null.samples, error, least_probability, most_probability, _MOST_BOUNDED)


def _from_omnibus(evidence: Evidence, error: float) -> float:
    """A distance at which the omnibus score would hardly ever be as low as it is."""
    from urnstat._power.bound import farthest

    line, m = evidence.line, evidence.null.samples
    means = m * line.masses
    # The score is tuned to about the least distance that this many samples can see.
    effective_cells = (line.copies @ np.minimum(means ** (2 / 3), means * 30)) ** 3 / m**2
    visible = min((2 * effective_cells) ** 0.25 / math.sqrt(m), 0.25)
    statistic = tuned.one_sample(multinomial(m, line.copies, line.masses), visible, _BLUR)
    return farthest(statistic, statistic.sum(line.runs, line.counts), math.log(error), guess=visible)
