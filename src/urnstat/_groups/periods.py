"""A check for periodic faults of any period, such as scaled or folded integers leave.

One Fourier transform of the residuals names the most promising frequency. Its phases are then tested exactly,
with the weight that is left when every frequency on a fine grid has had its part.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from urnstat._arrays import Bools, Complexes, Floats, Ints
from urnstat._data import Outcomes
from urnstat._groups.evidence import Evidence, sums
from urnstat._groups.groups import Group, GroupCheck, PartitionCheck, SearchCheck
from urnstat._groups.nulls import Null

_LEAST_SPAN, _MOST_SPAN = 32, 2**20
_LONG = 2**18
"""From this length on, SciPy's faster transform repays its import."""
_FINER = 4
"""Frequencies on the grid for each cycle over the span, at least: a wave is then at most 1/16 cycle off."""
_FEWEST_CYCLES = 3
"""Slower waves are left to the ranges and trends."""
_SLOW_CYCLES = 64
"""Waves of up to so many cycles share half of the weight."""
_PROMISING = 3.5
"""A peak is tested if its power is this far above the log of the number of its rivals."""
_PHASES = 16
_ARCS = np.array(
    [
        (np.arange(_PHASES) - start) % _PHASES < length
        for length in range(1, _PHASES // 2 + 1)
        for start in range(_PHASES)
    ]
)
_ANGLES = 2 * np.pi * np.arange(_PHASES) / _PHASES


def period_checks(evidence: Evidence, weight: float) -> Iterator[SearchCheck]:
    """For integers whose span is short enough to transform."""
    outcomes = evidence.outcomes
    if outcomes and outcomes.integers and _LEAST_SPAN <= evidence.labelled <= _MOST_SPAN:
        low, high = (int(value) for value in outcomes.values(np.array([0, evidence.labelled - 1])))
        span = (high - low) // (outcomes.step or 1) + 1
        if span <= _MOST_SPAN and max(-low, high) < 2**53:
            yield SearchCheck(weight, partial(_in_values, evidence, outcomes, low, span, weight))


def _in_values(
    evidence: Evidence, outcomes: Outcomes, low: int, span: int, weight: float
) -> list[GroupCheck | PartitionCheck]:
    step, offsets = outcomes.step or 1, np.arange(evidence.labelled)
    if span > len(offsets):
        offsets = (outcomes.values(offsets).astype(np.int64) - low) // step

    def band(period: float, inside: Bools) -> Group:
        digits = 3 if span < _SLOW_CYCLES * period else 6
        text = f"values in a band that repeats every {float(f'{step * period:.{digits}g}'):g}"
        return Group(text, inside.__getitem__, 0.6, obscure=True, needs_examples=evidence.null.two_samples)

    return strongest_wave(evidence.null, weight, offsets, *evidence.line.every_cell(), band)


def strongest_wave(
    null: Null,
    weight: float,
    offsets: Ints,
    masses: Floats,
    counts: Floats | Ints,
    band: Callable[[float, Bools], Group],
) -> list[GroupCheck | PartitionCheck]:
    """Tests of the most promising wave, if any, along cells that lie at rising `offsets`.

    Cells beyond the last offset have no phase. `band` describes the cells in one part of each period.
    """
    cells, span = len(offsets), int(offsets[-1]) + 1
    residuals = np.zeros(min(2 << (span - 1).bit_length(), _MOST_SPAN), dtype=np.float32)
    gaps = counts[:cells] - masses[:cells] * (null.samples / null.whole)
    residuals[offsets if span > cells else slice(cells)] = gaps
    moduli = np.abs(_transform(residuals))

    first, slow = (cycles * len(residuals) // span for cycles in (_FEWEST_CYCLES, _SLOW_CYCLES))
    variance = null.whole * null.variance_per_mass
    peaks = [
        (first + int(np.argmax(moduli[first:end])), min(end, len(moduli))) for end in (slow, len(moduli))
    ]
    promises = [float(moduli[peak]) ** 2 / variance - math.log(rivals) for peak, rivals in peaks]
    if max(promises) < _PROMISING:
        return []
    peak, rivals = peaks[int(np.argmax(promises))]
    grid = _FINER << (span - 1).bit_length()
    finer = grid // len(residuals)
    frequency = peak * finer + round(_vertex(moduli, peak) * finer)

    phases = np.full(len(masses), _PHASES)
    phases[:cells] = (offsets * frequency & (grid - 1)) // (grid // _PHASES)
    masses, seen = sums(phases, masses, _PHASES + 1), sums(phases, counts, _PHASES + 1)

    def arc(member: int) -> Group:
        return band(grid / frequency, np.append(_ARCS[member], False)[phases])

    gaps = (seen - masses * (null.samples / null.whole))[:-1]
    crest = _ANGLES[np.argmax(np.cos(_ANGLES[:, None] - _ANGLES) @ gaps)]
    # Two tiers of frequencies, and two kinds of test. A trend is two-sided, so it covers two crests.
    weight = weight / 2 / (rivals * finer) / 2
    return [
        GroupCheck(weight, _ARCS @ masses[:-1], _ARCS @ seen[:-1], 1 / len(_ARCS), arc),
        PartitionCheck(weight / (_PHASES / 2), masses, seen, np.append(np.cos(_ANGLES - crest), 0)),
    ]


def _transform(values: Floats) -> Complexes:
    if len(values) < _LONG:
        return np.fft.rfft(values)
    from scipy import fft

    return fft.rfft(values)


def _vertex(moduli: Floats, peak: int) -> float:
    """Where a parabola puts the top of a peak, at most half a step from its highest point."""
    if peak + 1 == len(moduli):
        return 0.0
    before, top, after = moduli[peak - 1 : peak + 2].tolist()
    return min(max((after - before) / max(2 * (2 * top - before - after), 1e-30), -0.5), 0.5)
