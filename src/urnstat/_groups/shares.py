"""How the default test divides alpha. Nothing here may look at more than the null hypothesis and the sizes.

For two samples the pooled counts are part of the null hypothesis.
"""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from urnstat._groups.evidence import Evidence
from urnstat._groups.groups import Check, GroupCheck
from urnstat._groups.nulls import Draws, Null
from urnstat._groups.parts import shuffled_items
from urnstat._groups.ranges import FEW_LABELS

WELL_FILLED = 100
"""From this variance of a count on, the closed form costs under 5% of the samples, at any level."""
FEW_CELLS = 8
"""Up to here the omnibus score has so few degrees of freedom that no group could do much better."""
_MANY_CELLS = 256
"""From here on most faults show first in some group, and a smaller share costs the score little."""
_THIN = 3
_THIN_MASS = 0.25
"""With this much mass in cells that expect under _THIN, the score beats pooling and can spare more alpha."""
_FEW_REPEATS = 20
_SMALL, _LARGE = 100, 400
"""Sample sizes between which the share of a shift falls from `_SMALL_SHIFT` to its usual one."""
_WITH_REPEATS = 0.6
"""Those sizes shrink by this factor where outcomes repeat, since other faults can then show too."""
_SMALL_SHIFT = 0.78
"""So much of alpha keeps the power for a shift within 0.1 of the rank test's."""
_SPARSE_SHIFT = 0.3
"""So much keeps a shift in real numbers within 1.3 times the samples of Anderson and Darling's test."""
_OUT_OF_REACH = math.log(0.01)
"""A part that can never get below this log p-value gets no alpha."""


def omnibus_share(evidence: Evidence) -> float:
    """The part of alpha that the omnibus score gets when no epsilon is given."""
    return _share_beside_groups(evidence) * (1 - _shift_share(evidence))


def shift_odds(evidence: Evidence) -> float:
    """The least weight of the check for a shift, as a multiple of all other checks' weights."""
    shift = _shift_share(evidence)
    return shift and shift / (1 - shift) / max(1 - _share_beside_groups(evidence), 0.1)


def _share_beside_groups(evidence: Evidence) -> float:
    null, line = evidence.null, evidence.line
    if line.size <= FEW_CELLS:
        # On well-filled cells the closed form finds one wrong outcome as soon as that outcome's own check.
        filled = line.masses.min() * null.variance_per_mass * (2 if null.two_samples else 1) >= WELL_FILLED
        return 1.0 if filled else 0.9
    if evidence.outcomes is None and not shuffled_items(line.size):
        return 0.8
    if null.two_samples:
        single = np.count_nonzero(line.masses == 1)
        if (null.whole - single) * _log_rarer(null) + (line.size - single) * math.log(2) > _OUT_OF_REACH:
            return 0.0
    if has_few_repeats(evidence):
        return 0.1
    if line.size <= _MANY_CELLS:
        return 0.75
    thin = evidence.expected(line.masses) < _THIN
    return 0.35 if (line.copies * line.masses)[thin].sum() > _THIN_MASS * null.whole else 0.6


def _shift_share(evidence: Evidence) -> float:
    if not (evidence.outcomes and evidence.outcomes.ordered):
        return 0.0
    return max(_SMALL_SHIFT * smallness(evidence), _SPARSE_SHIFT * has_few_repeats(evidence))


def smallness(evidence: Evidence) -> float:
    """From 1 for samples so small that little but a shift can show, down to 0 for large ones.

    One sample on a few outcomes, such as a die's, does not count as small: a shift is not its usual fault.
    """
    null = evidence.null
    size = null.samples * (1 - null.sampling_fraction) * (2 if null.two_samples else 1)
    if size >= _LARGE:
        return 0.0
    if not has_few_repeats(evidence):
        size = min(size / _WITH_REPEATS, _LARGE) if null.two_samples else _LARGE
    return min(math.log(_LARGE / size) / math.log(_LARGE / _SMALL), 1.0)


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
