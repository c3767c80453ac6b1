"""Do two equally large samples of real numbers agree? Kuiper's test, and the default test of their cells.

docs/proofs/two-samplers.md has the proofs.
"""

import math
from bisect import bisect_left
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from urnstat._arrays import Floats
from urnstat._data import Counts, align
from urnstat._hypothesis_tests.goodness_of_fit.continuous import PLANNED_SHARE
from urnstat._hypothesis_tests.homogeneity.measurements import on_cells
from urnstat._hypothesis_tests.homogeneity.two_sample import judge_aligned
from urnstat._results import Result
from urnstat._results.building import as_part, with_parts
from urnstat._results.combining import Part
from urnstat._sources.cuts import Stretches
from urnstat._tails import Bracket
from urnstat._tails.masses import log_mass

_CUTS = 2**15
"""The upper end of the distance cannot see between cuts, which adds up to 4 over this to it."""
_REFLECTIONS = np.arange(1, 13)
"""Wherever the tail is summed, further terms are under 1e-60 of it."""
_CHUNK = 2**20


@dataclass(frozen=True, eq=False)
class RealPair:
    """Two ascending samples of one size. A missing value is NaN, and comes last."""

    first: Floats
    second: Floats
    MOST_SAMPLES: ClassVar[int] = 50_000_000
    """Every value is held, and then copied for a test, which at this size takes about 2 GB."""

    @cached_property
    def gap(self) -> float:
        """Their distance on intervals, which is Kuiper's statistic."""
        return (_lead(self.first, self.second) + _lead(self.second, self.first)) / len(self.first)

    def test(self) -> Result:
        size = len(self.first)
        first, second = (side[: np.searchsorted(side, np.nan)] for side in (self.first, self.second))
        missing = size - len(first), size - len(second)
        if min(missing) == size:
            return _literal_test(Counts({None: size}), Counts({None: size}))
        pooled = np.concatenate([first, second])
        pooled.sort(kind="stable")
        result = on_cells(_cells(pooled, first, second), missing, _literal_test)
        kuiper = Bracket.at(log_kuiper_tail(round(self.gap * size), size), "Kuiper's test")
        result = with_parts(result, [as_part(result, 1 - PLANNED_SHARE), Part(PLANNED_SHARE, kuiper)])
        distinct = 1 + int(np.count_nonzero(pooled[1:] != pooled[:-1])) + any(missing)
        return replace(result, statistic=self.gap, distinct=distinct)


def log_kuiper_tail(lead: int, size: int) -> float:
    """The log chance that some interval holds `lead` more of one sample than of the other. Ties lower it.

    >>> round(math.exp(log_kuiper_tail(4, 4)) * math.comb(8, 4))
    8
    """
    if lead**2 <= size or lead > size:
        return 0.0 if lead <= size else -math.inf
    widths = np.array([[lead], [lead + 1]])
    shifts = np.append(0, widths * _REFLECTIONS)
    logs = log_mass(size + np.minimum(shifts, size), np.array([float(size)]), np.array([2 * size]))
    terms = np.where(shifts <= size, np.exp(np.minimum(logs - logs[1], 0)), 0)[1:].reshape(2, -1) * widths
    # The margin covers rounding, of which the difference keeps up to the root of `size` times as much.
    return min(math.log(2 * (terms[0].sum() - terms[1].sum())) + float(logs[1] - logs[0]) + 1e-7, 0.0)


def kuiper_threshold(size: int, error: float) -> float:
    """The least distance on intervals that two samples of one source reach with chance at most `error`."""
    leads = range(size + 2)
    return bisect_left(leads, True, key=lambda lead: log_kuiper_tail(lead, size) <= math.log(error)) / size


def _literal_test(first: Counts, second: Counts) -> Result:
    return judge_aligned(align(first, second, literal=True))


def _lead(one: Floats, other: Floats) -> int:
    """The most by which `one` has more values up to some number."""
    lead = 0
    for start in range(0, len(one), _CHUNK):
        behind = np.searchsorted(other, one[start : start + _CHUNK], side="right")
        lead = max(lead, start + 1 + int((np.arange(len(behind)) - behind).max()))
    return lead


def _cells(pooled: Floats, first: Floats, second: Floats) -> Stretches:
    """Values at fixed pooled ranks, closer toward the ends, and the stretches between them."""
    last = len(pooled) - 1
    tail = 2 ** np.arange((last // _CUTS).bit_length())
    cuts = np.unique(pooled[np.concatenate([np.arange(_CUTS + 1) * last // _CUTS, tail, last - tail])])
    edges = np.union1d(np.searchsorted(pooled, cuts), np.searchsorted(pooled, cuts, side="right"))
    lows, highs = pooled[edges[:-1]], pooled[edges[1:] - 1]
    return Stretches(
        lows, highs, *(np.diff(np.searchsorted(s, lows), append=len(s)) for s in (first, second))
    )
