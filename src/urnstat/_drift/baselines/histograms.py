"""A long measurement as counts between cuts, and another table's counts between the same cuts.

There are two histograms. The bounds on the distance hold for any cuts, so one has all rows, between their
own quantiles. A test needs cuts that know nothing of the rows that it sees, so the other takes its cuts from
a few rows that are picked at random and then left out. docs/proofs/baselines.md has both arguments.
"""

import hashlib

import numpy as np

from urnstat._arrays import Floats, Ints
from urnstat._drift.baselines.labels import from_json, to_json
from urnstat._drift.baselines.layout import Group, Histogram
from urnstat._report.words import roundest
from urnstat._sources.columns import Column
from urnstat._sources.cuts import Stretches

_FINE_CELLS, _TESTED_CELLS = 800, 200
_ONE_LEFT_OUT_IN, _MOST_LEFT_OUT = 20, 50_000
_STEPS_OUTWARD = 4.0 ** np.arange(-3, 11)
"""Further cuts lie this many times the range beyond its ends, and at 0, so that wild values stand apart."""
_SAME = 1e-13
"""Format 1 takes a number that is relatively this near to a cut for the cut itself."""


def histograms_of(column: Column) -> Group:
    """Of a column of numbers."""
    valued = int(column.rows_up_to(np.array([np.inf]))[0])
    quantiles = column.at_ranks(_even_ranks(valued))
    # One fixed seed would favour the same ranks in every table.
    seed = hashlib.blake2b(np.append(quantiles, [valued, column.rows]).astype("<f8").tobytes()).digest()
    size = min(column.rows // _ONE_LEFT_OUT_IN, _MOST_LEFT_OUT)
    left_out = np.sort(np.random.default_rng(list(seed)).choice(column.rows, size, replace=False))
    with_values = left_out[left_out < valued]  # missing values rank last
    fine = _cuts_at(quantiles)
    coarse = _cuts_at(_extended(column.at_ranks(with_values[_tested_ranks(len(with_values))])))
    in_fine, in_coarse = _counts_between(column, [fine, coarse])
    in_coarse -= np.diff(np.searchsorted(left_out, np.cumsum(in_coarse)), prepend=0)
    return Group(
        all_rows=_histogram(fine, in_fine, column.rows),
        tested_rows=_histogram(coarse, in_coarse, column.rows - size),
    )


def _histogram(cuts: Floats, counts: Ints, rows: int) -> Histogram:
    missing = rows - int(counts.sum())
    return Histogram(cuts=list(map(to_json, cuts.tolist())), counts=counts.tolist(), missing=missing)


def _even_ranks(size: int, cells: int = _FINE_CELLS) -> Ints:
    return np.unique(np.linspace(0, size - 1, min(size, cells + 1)).astype(np.int64))


def _tested_ranks(size: int) -> Ints:
    """Even, and toward the ends ever closer."""
    ends = 2 ** np.arange((size // _TESTED_CELLS).bit_length())
    return np.unique(np.concatenate([_even_ranks(size, _TESTED_CELLS), ends, size - 1 - ends]))


def _extended(values: Floats) -> Floats:
    finite = values[np.isfinite(values)]
    if not len(finite):
        return values
    with np.errstate(over="ignore"):
        steps = (np.ptp(finite) or abs(finite[0]) or 1) * _STEPS_OUTWARD
        return np.concatenate([values, [0], finite[0] - steps, finite[-1] + steps])


def _cuts_at(values: Floats) -> Floats:
    """A round number just above each value. One that comes twice is cut twice, and so has its own cell."""
    distinct, times = np.unique(values, return_counts=True)
    cuts: list[float] = []
    for place, value in enumerate(distinct.tolist()):
        following = float(distinct[min(place + 1, len(distinct) - 1)])
        if times[place] > 1 or np.isinf(value):
            cuts += [_as_typed(value)] * 2
        else:
            cuts.append(roundest(value, 0.75 * value + 0.25 * following) if following < np.inf else value)
    return np.sort(np.array(cuts, float))


def _as_typed(value: float) -> float:
    """0.1, where a float32 has 0.10000000149."""
    if not abs(value) < 2**23 or float(np.float32(value)) != value:
        return value
    return float(str(np.float32(value)))


def _edges(cuts: Floats) -> Floats:
    """The greatest number in each cell but the last, given that those near a cut count as the cut."""
    distinct, places = np.unique(cuts, return_inverse=True)
    with np.errstate(over="ignore", invalid="ignore"):
        gaps = np.diff(distinct, prepend=np.nan, append=np.nan)
        room = np.nan_to_num(np.fmin(gaps[:-1], gaps[1:])[places] / 4, nan=np.inf)
        as_float32 = np.abs(cuts.astype(np.float32) - cuts)
        as_float32[(cuts == np.floor(cuts)) | ~(as_float32 < room)] = 0
        slack = np.where(np.isinf(cuts), 0, np.maximum(as_float32, np.minimum(_SAME * np.abs(cuts), room)))
        opens_a_value = np.diff(places, append=-1) == 0
        return np.where(opens_a_value, np.nextafter(cuts - slack, -np.inf), cuts + slack)


def _counts_between(column: Column, all_cuts: list[Floats]) -> list[Ints]:
    """For each list of cuts, in one pass over the rows."""
    all_edges = [np.append(_edges(cuts), np.inf) for cuts in all_cuts]
    joined = np.unique(np.concatenate(all_edges))
    up_to = column.rows_up_to(joined)
    found = []
    for cuts, edges in zip(all_cuts, all_edges, strict=True):
        totals = up_to[np.searchsorted(joined, edges)]
        if len(cuts) and cuts[0] == -np.inf:  # nothing lies below it
            totals[0] = 0
        found.append(np.diff(totals, prepend=0))
    return found


def beside(histograms: list[Histogram], column: Column) -> list[Stretches]:
    """Each histogram's counts, and those of a column of numbers, in the cells that either occupies."""
    all_cuts = [np.array(list(map(from_json, own["cuts"])), float) for own in histograms]
    found = []
    for own, cuts, second in zip(histograms, all_cuts, _counts_between(column, all_cuts), strict=True):
        first, (lows, highs) = np.array(own["counts"], np.int64), _ends_of_cells(cuts)
        held = first + second > 0
        found.append(Stretches(lows[held], highs[held], first[held], second[held]))
    return found


def _ends_of_cells(cuts: Floats) -> tuple[Floats, Floats]:
    """The outer cells have no ends, and get nominal ones. So does a cell that stops just short of a value."""
    finite = np.clip(cuts[np.isfinite(cuts)], -1e307, 1e307)
    reach = 2 * np.abs(finite).max(initial=1)
    every = np.concatenate([[-np.inf], cuts, [np.inf]])
    bounds = np.nan_to_num(every, neginf=-reach, posinf=reach)
    lows, highs = np.nextafter(bounds[:-1], np.inf), bounds[1:].copy()
    values = np.flatnonzero(cuts[1:] == cuts[:-1]) + 1
    highs[values - 1] -= highs[values - 1] / 1000 - lows[values - 1] / 1000
    lows[values] = highs[values] = cuts[values]
    return lows, highs
