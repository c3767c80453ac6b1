"""A reference and a named alternative side by side, as classes of outcomes that are alike under both."""

import math
from typing import NamedTuple

import numpy as np

from urnstat._arrays import Bools, Floats, Ints
from urnstat._data import Distribution, Layout
from urnstat._data.outcomes import Spans
from urnstat._errors import InputError, option
from urnstat._sources import as_reference

_MOST_OUTCOMES = 5_000_000
"""Listing more takes seconds and hundreds of megabytes."""
_ROUNDING = 1e-12
"""Probabilities that fall short of 1 by less than this are taken to be complete."""


class Pair(NamedTuple):
    """Classes of the reference's cells, and the probability of one cell of each under both distributions."""

    runs: Ints
    """The run of the reference's layout that each class belongs to."""
    copies: Floats
    reference: Floats
    alternative: Floats
    outside: float
    """The alternative's mass on outcomes that the reference rules out."""
    outside_outcomes: int | None
    """At most how many those are, or None if there is no end to them."""

    @property
    def distance(self) -> float:
        """The total variation distance, between cells."""
        return float(self.copies @ np.maximum(self.reference - self.alternative, 0))


def pair_of(reference: Distribution, alternative: object) -> Pair:
    """Lays `alternative` on the cells of `reference`."""
    other, layout = as_reference(alternative), reference._layout
    if layout.size > _MOST_OUTCOMES:
        raise InputError(
            f"The reference has {layout.size:,} outcomes, and a named alternative is compared on at most "
            f"{_MOST_OUTCOMES:,}. Give its distance as ",
            option("epsilon"),
            " instead.",
        )
    masses = _on_cells(layout, other)
    runs = layout.runs_of(np.arange(layout.size))
    outside = 1 - math.fsum(masses)
    outside = outside if outside > _ROUNDING else 0.0
    if outside == 1 or (outside and reference._is_support):
        raise ValueError(
            f"The alternative puts {outside:.3g} of its mass on outcomes that the reference does not list. "
            "Give both the same labels, with a weight of 0 for any that the reference rules out."
        )
    # Complex numbers are a quick way to find the distinct pairs of run and mass.
    classes, copies = np.unique(runs + 1j * masses, return_counts=True)
    runs = classes.real.astype(np.int64)
    beyond = None if other._size is None else other._size - int(np.count_nonzero(masses))
    pair = Pair(
        runs, 1.0 * copies, layout.probabilities[runs], classes.imag, outside, beyond if outside else 0
    )
    if pair.distance < _ROUNDING:
        raise ValueError("The alternative is the reference itself, so no test can tell them apart.")
    return pair


def blocks_of(layout: Layout) -> Bools:
    """Which runs are blocks of several outcomes."""
    outcomes = layout.outcomes
    return outcomes._merged if isinstance(outcomes, Spans) else np.zeros(len(layout.copies), dtype=bool)


def _on_cells(layout: Layout, other: Distribution) -> Floats:
    outcomes, blocks = layout.outcomes, blocks_of(layout)
    labels = outcomes.values(np.arange(layout.size)) if outcomes.labels is None else outcomes.labels
    masses = np.array(other.pmf(labels), dtype=float)
    if outcomes.missing:
        return np.append(masses, other.pmf(None))
    if isinstance(outcomes, Spans) and blocks.any():
        if not other._layout.outcomes.integers:
            raise ValueError("The reference is a law on the integers, so the alternative must be one too.")
        lows, highs = outcomes._lows[blocks], outcomes._highs[blocks]
        below, up_to = other.cdf(lows - 1), other.cdf(highs)
        first, last = outcomes.span(0, layout.size - 1)
        if blocks[0] and first == -math.inf:
            below[0] = 0.0
        if blocks[-1] and last == math.inf:
            up_to[-1] = 1.0
        masses[layout.starts[blocks].astype(np.int64)] = np.maximum(up_to - below, 0)
    return masses
