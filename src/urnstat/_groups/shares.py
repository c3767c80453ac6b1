"""The weights of the default test. They may rest only on the null hypothesis and the sizes.

For two samples the pooled counts are part of the null hypothesis.
"""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from urnstat._arrays import Floats
from urnstat._data.outcomes import Levels
from urnstat._groups.evidence import Evidence
from urnstat._groups.groups import Check, GroupCheck
from urnstat._groups.nulls import Draws, Null
from urnstat._groups.ranges import FEW_LABELS
from urnstat._groups.shuffles import shuffled_items

WELL_FILLED = 100
"""From this variance of a count on, the closed form costs under 5% of the samples, at any level."""
FEW_CELLS = 8
"""Up to here the omnibus score has so few degrees of freedom that no group could do much better."""
_FEW_REPEATS = 20
"""With fewer pairs of equal draws expected, the omnibus score takes too few values to use a large share."""
_SMALL = 150
"""In a sample of up to this size, little but a shift can show."""
_OUT_OF_REACH = math.log(0.01)
"""A part that can never get below this log p-value gets no alpha."""


def is_die(evidence: Evidence) -> bool:
    """Whether this is one sample on a few equally likely outcomes, whose order the user has not declared."""
    line = evidence.line
    if isinstance(evidence.outcomes, Levels):
        return False
    return not evidence.null.two_samples and line.size <= FEW_CELLS and len(line.masses) == 1


def is_measured(evidence: Evidence) -> bool:
    """Whether the outcomes' order matters. A few equally likely numbers, as on a die, are only labels."""
    if isinstance(evidence.outcomes, Levels):
        return True
    return evidence.outcomes is not None and evidence.outcomes.ordered and not is_die(evidence)


def is_plain(evidence: Evidence) -> bool:
    """Whether the omnibus score is the whole test: on a few well-filled labels no other part does better."""
    return evidence.line.size <= FEW_CELLS and omnibus_share(evidence) == 1 and not is_measured(evidence)


def everyday_share(evidence: Evidence) -> float:
    """The everyday part's weight at levels above 0.001. The others can see more in numbers than in labels."""
    if is_measured(evidence):
        return 0.9
    if is_die(evidence):
        return 0.0  # the omnibus score is then Pearson's, with nearly all of alpha
    return 0.97 if evidence.line.size <= FEW_CELLS or _can_stand_out(evidence) else 0.0


def omnibus_share(evidence: Evidence) -> float:
    """The omnibus score's part of what the shift leaves. The groupings have the rest."""
    null, line, outcomes = evidence.null, evidence.line, evidence.outcomes
    if line.size <= FEW_CELLS:
        # On well-filled cells the closed form finds one wrong outcome as soon as that outcome's own check.
        return 1.0 if fullness(null, line.masses).min() >= WELL_FILLED else 0.95
    if outcomes is None and not shuffled_items(line.size):
        return 0.9  # unnamed outcomes can hardly be grouped
    if not _can_stand_out(evidence):
        return 0.0
    if has_few_repeats(evidence):
        return 0.1
    # Numbers can be grouped in many ways, and other labels in few.
    return 0.5 if outcomes and outcomes.ordered else 0.75


def shift_share(evidence: Evidence) -> float:
    """The part of alpha that goes first to a shift, which is the usual way for measurements to differ."""
    if not (evidence.outcomes and evidence.outcomes.ordered):
        return 0.0
    if is_small(evidence) and (evidence.null.two_samples or has_few_repeats(evidence)):
        return 0.8
    return 0.3 if has_few_repeats(evidence) else 0.0


def is_small(evidence: Evidence) -> bool:
    """Two samples count as the harmonic mean of their sizes."""
    return float(fullness(evidence.null, np.array(evidence.null.whole))) <= _SMALL


def fullness(null: Null, masses: Floats) -> Floats:
    """How well filled cells of these masses are: for one sample, or two of one size, the count expected."""
    # Two samples of one size share a pooled count, so each varies half as much as it would alone.
    return masses * null.variance_per_mass * (2 if null.two_samples else 1)


def _can_stand_out(evidence: Evidence) -> bool:
    """Could the omnibus score be significant, were every repeated outcome all in the smaller sample?"""
    null, line = evidence.null, evidence.line
    if not null.two_samples:
        return True
    single = np.count_nonzero(line.masses == 1)
    return bool(
        (null.whole - single) * _log_rarer(null) + (line.size - single) * math.log(2) <= _OUT_OF_REACH
    )


def has_few_repeats(evidence: Evidence) -> bool:
    """Are repeats so rare that the omnibus score takes few values, and could not spend a large share?"""
    null, line = evidence.null, evidence.line
    if line.size <= FEW_LABELS:
        return False
    if isinstance(null, Draws):
        return null.samples**2 / 2 * line.sum_of_squares < _FEW_REPEATS
    return (line.sum_of_squares - null.whole) * null.sampling_fraction * (
        1 - null.sampling_fraction
    ) < _FEW_REPEATS / 2


def within_reach(null: Null, checks: Iterable[Check]) -> list[Check]:
    """For two samples, takes the weight from each group that is too small to stand out however it splits."""
    if not null.two_samples:
        return list(checks)
    kept: list[Check] = []
    for check in checks:
        if isinstance(check, GroupCheck):
            live = check.masses > _OUT_OF_REACH / _log_rarer(null)
            if not live.any():
                continue
            if not live.all():
                shares = np.where(live, check.shares, 1e-300)
                total = float(shares.sum())
                check = replace(check, weight=check.weight * total, shares=shares / total)
        kept.append(check)
    return kept


def _log_rarer(null: Null) -> float:
    """The log of the chance that a pooled draw is in the smaller sample."""
    return math.log(min(null.sampling_fraction, 1 - null.sampling_fraction))
