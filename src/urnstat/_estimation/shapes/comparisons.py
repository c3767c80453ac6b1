"""Exact comparisons between neighbouring groups of outcomes, which a shape constrains.

Each belongs to a family that is fixed before the data are seen, with weights that total at most 1. So the
least p-value over weight is valid, whichever of them are worked out. See docs/proofs/estimates.md.
"""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from urnstat._arrays import Floats, Ints
from urnstat._estimation.sample import Sample, width_ladder, widths_of
from urnstat._labels.integers import Array
from urnstat._results.combining import check_total

_STEPS = 64
"""How many intervals of each width are compared, from the start of the support."""
_NEIGHBOUR_WEIGHT, _PEAK_WEIGHT, _COMB_WEIGHT = 0.7, 0.2, 0.1
_PERIODS = (2, 3, 5, 7)
_MOST_COMBED = 2**14
"""How many of the first distinct outcomes are searched for a period."""
_ANCHORS = 128
"""At how many places in a sample a rise is looked for, where the shape's peak is not known."""
_FEWEST = 4
"""With fewer samples, a group there cannot stand out among so many."""
_REACHES = (1, 4, 32)
"""How many times as wide as a group the rest of its context is. A wide one shows up a narrow bump."""


class Comparisons(NamedTuple):
    """Groups of outcomes, each with a context of whose probability the shape allows it only a share."""

    edges: Array
    """A row for each: the start of the context, the group's start and end, and the end of the context."""
    periods: Ints
    """1 for an interval. Otherwise the group is every so many outcomes, each next to one of the context."""
    observed: Floats
    trials: Floats
    """The samples in the context, the group's own included."""
    shares: Floats
    log_weights: Floats

    def take(self, rows: Ints) -> "Comparisons":
        return Comparisons._make(column[rows] for column in self)

    def mirrored(self, size: int) -> "Comparisons":
        """The same comparisons, with the support read from its other end."""
        return self._replace(edges=size - self.edges[:, ::-1])


def together(*families: Comparisons) -> Comparisons:
    """Several families as one."""
    return Comparisons._make(map(np.concatenate, zip(*families, strict=True)))


def rises_from_start(sample: Sample, *, convex: bool) -> Comparisons:
    """Comparisons that a decreasing or convex shape constrains, finest where such a shape has most mass."""
    runs = (2, 3) if convex else (2,)
    check_total([_NEIGHBOUR_WEIGHT, _PEAK_WEIGHT, _COMB_WEIGHT])
    neighbours = [_neighbours(sample, run, _NEIGHBOUR_WEIGHT / len(runs)) for run in runs]
    return together(*neighbours, _peaks(sample), _combs(sample))


def rises_and_falls(sample: Sample) -> tuple[Comparisons, int]:
    """Comparisons with an earlier or a later context, and the position that their edges count from.

    Each is weighted by the share of the samples in its context, so the weights total at most 1 on average.
    """
    # No context leaves this window. Its ends are whole numbers of every step from those of the support.
    span = sample.end - sample.start
    block, margin = 3 << span.bit_length(), (max(_REACHES) + 2) * span
    low, spare = (max(room - margin, 0) // block * block for room in (sample.start, sample.size - sample.end))
    window = sample.part(low, sample.size - spare)
    rises, falls = (
        together(_floating(side, sample.size), *_combed_blocks(side, sample.size))
        for side in (window, window.mirrored())
    )
    both = together(rises, falls.mirrored(window.size))
    return both._replace(
        log_weights=both.log_weights + np.log(np.maximum(both.trials, 1) / sample.total / 2)
    ), low


def _intervals(sample: Sample, edges: Array, log_weights: Floats) -> Comparisons:
    """Each interval may have its share of the context's width."""
    counts, widths = sample.between(edges).astype(float), widths_of(edges)
    periods = np.ones(len(edges), dtype=np.int64)
    shares = widths[:, 1] / widths.sum(axis=1)
    return Comparisons(edges, periods, counts[:, 1], counts.sum(axis=1), shares, log_weights)


def _neighbours(sample: Sample, number: int, weight: float) -> Comparisons:
    """Runs of two or three intervals of one width, in which the second is judged.

    Widths grow by factors of about sqrt(2). The second of two may be cut short by the end of the support.
    """
    size = sample.size
    ladder = {*width_ladder(size), size // number}
    longest = size - 1 if number == 2 else size // 3
    widths = sorted(width for width in ladder if 0 < width <= longest)
    fitting = [min(longest // width if number == 2 else size // width - 2, _STEPS) for width in widths]
    # An interval that starts past the last sample has no excess.
    useful = [min(fit, (sample.end - 1) // width) for fit, width in zip(fitting, widths, strict=True)]
    scale, step = np.nonzero(np.arange(_STEPS) < np.array(useful, dtype=int)[:, None])
    width = np.array(widths, dtype=sample.positions.dtype)[scale]
    edges = np.minimum(width[:, None] * (step[:, None] + np.array([0, 1, 2, number])), size)
    harmonic = np.cumsum(1 / np.arange(1, _STEPS + 1))
    divisors = len(widths) * (step + 1) * harmonic[np.array(fitting, dtype=int)[scale] - 1]
    return _intervals(sample, edges, np.log(weight / divisors))


def _floating(sample: Sample, size: int) -> Comparisons:
    """Intervals of each width, at every half of that width, against 1, 4 or 32 times as much before them.

    Only those round the commonest outcome of each stretch of the sample are worked out. `size` is that of the
    whole support.
    """
    ranks = np.sin(np.linspace(0, np.pi / 2, _ANCHORS + 1)) ** 2 * len(sample.positions)
    stretches = pairwise(np.unique(ranks.round().astype(np.int64)).tolist())
    anchors = sample.positions[[low + sample.counts[low:high].argmax() for low, high in stretches]]
    ladder, rows, divisors = width_ladder(size), [], []
    widths = [width for width in ladder[1:] if sample.least_gap <= width <= sample.end - sample.start]
    for width in [1, *widths]:
        step = width // 2 if width % 2 == 0 else width
        starts = np.unique(anchors // step * step)
        starts = np.union1d(starts, starts + step - width)
        stops = np.minimum(starts + width, sample.size)
        telling = (starts > 0) & (sample.below(stops) - sample.below(starts) >= _FEWEST)
        starts, stops = starts[telling], stops[telling]
        for reach in _REACHES:
            earliest = np.maximum(starts - min(reach * width, sample.size), 0)
            rows.append(np.column_stack([earliest, starts, stops, stops]))
            # So many of these contexts hold any one position.
            divisors.append(np.full(len(starts), (reach + 1) * (width // step)))
    weight = (1 - _COMB_WEIGHT) / len(ladder) / len(_REACHES)
    return _intervals(sample, np.concatenate(rows), np.log(weight / np.concatenate(divisors)))


def _combed_blocks(sample: Sample, size: int) -> Iterator[Comparisons]:
    """Combs in the aligned blocks that hold the quartiles, and are nearly as wide as their range."""
    _, low, middle, high, _ = np.resize(sample.quantiles(5), 5).tolist()
    width = 1 << max(abs(high - low).bit_length() - 1, 0)
    for start in {position // width * width for position in (low, middle, high)}:
        combs = _combs(sample.part(start, min(start + width, sample.size)))
        log_weight = math.log(_COMB_WEIGHT / sum(_PERIODS) / (size.bit_length() + 1))
        edges = combs.edges.astype(sample.positions.dtype) + start
        yield combs._replace(edges=edges, log_weights=np.full(len(edges), log_weight))


def _peaks(sample: Sample) -> Comparisons:
    """The commonest outcome of each octave against the 1, 4, 16, ... before it.

    The family has these for every outcome, so choosing by the counts is free.
    """
    octaves = sample.edges([2**power for power in range(sample.end.bit_length())])[1:]
    bounds = np.searchsorted(sample.positions, octaves).tolist()
    rows, log_weights = [], []
    for low, high in zip(bounds, bounds[1:], strict=False):
        if low < high:
            peak = int(sample.positions[low + sample.counts[low:high].argmax()])
            reaches = [min(4**power, peak) for power in range(min(peak.bit_length() // 2 + 1, 16))]
            rows += [(peak - reach, peak, peak + 1, peak + 1) for reach in reaches]
            share = _PEAK_WEIGHT / (1 + math.log(sample.size)) / len(reaches)
            log_weights += [math.log(share) - math.log(peak)] * len(reaches)
    return _intervals(
        sample, np.array(rows, dtype=sample.positions.dtype).reshape(-1, 4), np.array(log_weights)
    )


def _combs(sample: Sample) -> Comparisons:
    """Every second, third, ... outcome, which rounded data favour, against the outcomes just before those.

    The family has these for each prefix of the support that ends at a power of two, and for the whole.
    """
    # Larger values have often been through floats, which round off low bits that nobody means to model.
    end = min(sample.size, 2**50)
    if len(sample.positions) > _MOST_COMBED:
        end = min(end, 1 << (int(sample.positions[_MOST_COMBED]).bit_length() - 1))
    seen = int(np.searchsorted(sample.positions, end))
    cycle = math.prod(_PERIODS)
    counts = np.bincount((sample.positions[:seen] % cycle).astype(np.int64), sample.counts[:seen], cycle)
    at_origin = sample.counts[0] if sample.positions[0] == 0 else 0
    rows, periods, observed, before = [], [], [], []
    for period in _PERIODS:
        classes = counts.reshape(-1, period).sum(axis=0)
        for start in range(1, min(period + 1, end)):
            stop = end - (end - 1 - start) % period
            rows.append((start - 1, start, stop, stop))
            periods.append(period)
            observed.append(classes[start] if start < period else classes[0] - at_origin)
            before.append(classes[start - 1])
    log_weight = math.log(_COMB_WEIGHT / sum(_PERIODS) / sample.size.bit_length())
    edges = np.array(rows, dtype=sample.positions.dtype).reshape(-1, 4)
    halves, log_weights = np.full(len(rows), 0.5), np.full(len(rows), log_weight)
    return Comparisons(
        edges, np.array(periods, int), np.array(observed), np.add(observed, before), halves, log_weights
    )
