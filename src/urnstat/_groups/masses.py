"""Checks on outcomes in order of reference probability, or of pooled count."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from urnstat._arrays import Bools
from urnstat._groups.evidence import Evidence, Line, sums
from urnstat._groups.groups import Check, Group, PartitionCheck, SearchCheck
from urnstat._groups.nulls import Draws
from urnstat._groups.periods import strongest_wave
from urnstat._groups.ranges import Axis
from urnstat._report import words

_MASS_BINS = 1024
"""Equal steps in the log of the mass."""
_TREND_GROUPS = 32
_PLACES = np.linspace(0, 1, _MASS_BINS)
_NEGLIGIBLE = 1e-3
"""Cells so light that all of them together would expect this many samples share the lowest bin."""
_MANY_CELLS = 256
_SKEWED = 3
"""Many cells are skewed if two draws agree this many times as often as on equal cells."""


def mass_checks(evidence: Evidence, weight: float) -> Iterator[Check]:
    """Ranges of reference probability, or of pooled count. Equal masses always stay together.

    The two ends, a trend and a wave have a third of the weight each.
    """
    if evidence.outcomes is None:
        return
    null, line, third = evidence.null, evidence.line, weight / 3
    logs = np.log(line.masses)
    top = logs.max()
    bottom = max(logs.min(), min(top - 1, math.log(_NEGLIGIBLE / null.samples / line.size)))
    if top - bottom < 1e-9:
        return
    bins = (np.maximum(logs - bottom, 0) * ((_MASS_BINS - 0.5) / (top - bottom))).astype(np.int64)
    # Between two samples, missing values are a finding of their own.
    kept = np.ones(len(bins), dtype=bool)
    kept[-1] = not (evidence.for_findings and null.two_samples and evidence.outcomes.missing)
    masses = sums(bins, line.copies * line.masses * kept, _MASS_BINS)
    counts = np.bincount(bins[line.runs], line.counts * kept[line.runs], _MASS_BINS).astype(np.int64)
    used = np.flatnonzero(masses)

    def group(low: int, high: int) -> Group:
        inside = kept & (bins >= used[low]) & (bins <= used[high - 1])
        least, most = line.masses[inside].min(), line.masses[inside].max()
        number = round(line.copies[inside].sum())
        phrase = words.by_probability if isinstance(null, Draws) else words.by_pooled_count
        text = phrase(number, least, most, rarest=low == 0, commonest=high == len(used))
        text += ", counting each block of rare values as one" if evidence.merged_mass else ""
        appeal = 0.7 if number > 1 else 0.1
        return Group(
            text, lambda at: inside[line.runs_at(at)], appeal, obscure=null.two_samples, needs_examples=True
        )

    skewed = line.size > _MANY_CELLS and line.sum_of_squares * line.size > _SKEWED * null.whole**2
    axis = Axis(null, Line.listed(masses[used], counts[used]), group)
    yield axis.tails(third)
    # A change of temperature or of a power law's exponent is a trend in the log of the mass.
    steps = np.arange(0, _MASS_BINS, _MASS_BINS // _TREND_GROUPS)
    stepped = np.add.reduceat(masses, steps)
    centres = np.add.reduceat(masses * _PLACES, steps) / np.maximum(stepped, 1e-300)
    yield PartitionCheck(third, stepped, np.add.reduceat(counts, steps).astype(float), centres)

    def band(period: float, inside: Bools) -> Group:
        ratio = math.exp(period * (top - bottom) / _MASS_BINS)
        text = f"outcomes in a band of probability that repeats at each factor of {ratio:.4g}"
        return Group(text, lambda at: inside[bins[line.runs_at(at)]], 0.6)

    if skewed and isinstance(null, Draws):
        # Logits that were rounded to a few bits leave a sawtooth along the log of the mass.
        yield SearchCheck(
            third, partial(strongest_wave, null, third, np.arange(_MASS_BINS), masses, counts, band)
        )
