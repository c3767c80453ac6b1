"""Whether numbers are tested one by one or between cuts, and whether whole numbers are codes."""

import numpy as np

from urnstat._arrays import Ints
from urnstat._data import Aligned, Counts
from urnstat._drift.profiles import LEAST_JAGGED, Profile, is_jagged
from urnstat._intervals import between_samples, intervals
from urnstat._results import ALPHA
from urnstat._sources.columns import Column, CountedColumn, counted
from urnstat._sources.cuts import Stretches
from urnstat._sources.queries import EXACT_FLOATS, QueriedColumn

_MOST_WHOLE, _MOST_FLOATS = 2**17, 2**10
"""In a long table, up to this many distinct numbers are tested one by one."""


def are_few(cells: Stretches, profiles: tuple[Profile, Profile]) -> bool:
    """Whether to test every value. Only the values of both tables together decide it."""
    most = _MOST_WHOLE if cells.whole else _MOST_FLOATS
    if cells.whole and float(cells.highs[-1]) - float(cells.lows[0]) < most:
        return True
    if len(cells.lows) > most or cells.single.mean() < 0.5:
        return False
    if _hold_exact_values(cells):
        return True
    # More than `most` on one side settles it without the counts.
    if any(profile.repeats.distinct > most for profile in profiles):
        return False
    return len(profiles[0].column.count() + profiles[1].column.count()) <= most


def _hold_exact_values(cells: Stretches) -> bool:
    return bool(np.all(cells.lows == cells.highs) and np.abs(cells.lows).max() < EXACT_FLOATS)


def counted_from(cells: Stretches, a: Column, b: Column) -> tuple[CountedColumn, CountedColumn]:
    """If each cell holds one value, the cells spare an engine from counting again."""
    if not (_hold_exact_values(cells) and any(isinstance(own, QueriedColumn) for own in (a, b))):
        return counted(a), counted(b)
    values = cells.lows.astype(np.int64) if cells.whole else cells.lows
    first, second = (
        CountedColumn(Counts._of(values[counts > 0], counts[counts > 0], own.rows - int(counts.sum())))
        for counts, own in ((cells.first, a), (cells.second, b))
    )
    return first, second


def repeat_enough_for_codes(profile: Profile) -> bool:
    return profile.repeats.distinct < (1 - LEAST_JAGGED) * profile.repeats.rows


def differ_as_codes(aligned: Aligned) -> bool:
    """Are whole numbers jagged in a table, and do they differ one by one far more than in any interval?"""
    size = aligned.outcomes.size - aligned.outcomes.missing
    first, second = aligned.first[:size], aligned.second[:size]
    if not (aligned.outcomes.integers and differ_one_by_one(first, second)):
        return False
    return is_jagged_in(aligned, first) or is_jagged_in(aligned, second)


def differ_one_by_one(first: Ints, second: Ints) -> bool:
    """Do the counts of ordered cells differ far more than those of any interval, and than by chance?"""
    size, a, b = len(first), int(first.sum()), int(second.sum())
    if not (a and b):
        return False
    pooled, gaps, scale = first + second, first / a - second / b, 1 / a + 1 / b
    # Pearson's statistic, less what chance alone gives it, and its variance by chance.
    excess = float((gaps**2 / pooled).sum()) * (a + b) / scale - (size - 1)
    variance = float((2 + ((a + b) * scale - 6) / pooled).sum())
    if excess <= 4 * max(variance, 1) ** 0.5:
        return False
    scattered = min(float(np.abs(gaps).sum()), (excess * scale) ** 0.5) / 2
    return scattered > 3 * intervals.gap_between(first, second)


def plainly_differ_as_codes(aligned: Aligned) -> bool:
    """And is their total variation proven to be more than their distance on intervals can be?"""
    if not differ_as_codes(aligned):
        return False
    counts = aligned.first, aligned.second
    return between_samples(*counts, ALPHA)[0] > intervals.between_samples(*counts, ALPHA)[1]


def is_jagged_in(aligned: Aligned, counts: Ints) -> bool:
    """Of one table's counts of whole numbers."""
    seen = np.flatnonzero(counts[: aligned.outcomes.size - aligned.outcomes.missing])
    return bool(len(seen)) and is_jagged(aligned.outcomes.values(seen), counts[seen])
