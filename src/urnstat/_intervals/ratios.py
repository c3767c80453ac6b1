"""Bounds on each outcome's ratio of probabilities, which hold all together.

docs/proofs/distances.md proves them.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy import special

from urnstat._arrays import Floats, Ints
from urnstat._data import Aligned, Placement
from urnstat._intervals import two_outcomes
from urnstat._intervals.group_gaps import ProbabilityBound
from urnstat._intervals.inequalities import SPLITS, least_probability, least_product, most_probability
from urnstat._results.combining import divide
from urnstat._results.ratios import Ratios, quotient

_MOST_UNSEEN = 10**5
"""A reference with more outcomes than this has ratios only for those that were seen."""


def to_reference(
    placed: Placement, least: ProbabilityBound = least_probability, most: ProbabilityBound = most_probability
) -> Ratios:
    """The probability of each outcome over the reference's. Blocks of merged outcomes are left out."""
    layout, positions, counts = placed.layout, placed.positions, placed.counts
    if placed.named and layout.size <= _MOST_UNSEEN:
        positions, counts = np.arange(layout.size), np.zeros(layout.size, dtype=np.int64)
        counts[placed.positions] = placed.counts
    if layout.merged_mass:
        spans = (layout.outcomes.span(position, position) for position in positions.tolist())
        single = np.array([low == high for low, high in spans], dtype=bool)
        positions, counts = positions[single], counts[single]
    expected = placed.total * layout.probabilities[layout.runs_of(positions)]
    impossible = placed.impossible.to_dict()
    return Ratios(
        partial(_placed_label, placed, positions, list(impossible)),
        np.append(expected, np.zeros(len(impossible))),
        np.append(counts, list(impossible.values())).astype(float),
        1.0,
        partial(_reference_ends, least, most, placed.total, layout.size),
    )


def _placed_label(placed: Placement, positions: Ints, impossible: list[Any], member: int) -> Any:
    beyond = member - len(positions)
    return impossible[beyond] if beyond >= 0 else placed.label(int(positions[member]))


def _reference_ends(
    least: ProbabilityBound,
    most: ProbabilityBound,
    samples: int,
    cells: int,
    expected: Floats,
    counts: Floats,
    error: float,
) -> tuple[Floats, Floats]:
    """Half of the error goes to all outcomes alike, and half by probability."""
    masses = expected / samples
    alike, by_probability = divide(error, [1 / 4, 1 / 4], copies=2)  # on each side
    errors = alike / cells + by_probability * masses
    lows = np.where(masses > 0, quotient(least(counts, samples, errors), masses), math.inf)
    return lows, quotient(most(counts, samples, errors), masses)


def between_samples(aligned: Aligned) -> Ratios:
    """The probability of each outcome in the second sample's source over that in the first's."""
    sizes = int(aligned.first.sum()), int(aligned.second.sum())
    found = of_some(aligned.outcomes.label, aligned.first, aligned.second, sizes, len(aligned.first))
    return replace(found, ends=partial(_ends_by_kind, *sizes, aligned.first + aligned.second))


def _ends_by_kind(
    a: int, b: int, pooled: Ints, first: Floats, second: Floats, error: float
) -> tuple[Floats, Floats]:
    kind = two_outcomes.kind_of(error, pooled)
    if kind == "two":
        return two_outcomes.ratio_ends(a, b, first, second, error)
    return _sample_ends(a, b, len(pooled), first, second, two_outcomes.general_error(kind, error))


def of_some(
    label: Callable[[int], Any], first: Ints, second: Ints, sizes: tuple[int, int], seen: int
) -> Ratios:
    """Of some outcomes of two samples, which hold at most `seen` different ones between them."""
    return Ratios(
        label,
        first.astype(float),
        second.astype(float),
        sizes[0] / sizes[1],
        partial(_sample_ends, *sizes, seen),
    )


def _sample_ends(
    a: int, b: int, seen: int, first: Floats, second: Floats, error: float
) -> tuple[Floats, Floats]:
    """However the two samples share an outcome's error, one of these pairs of bounds holds."""
    products = least_product(_own_errors(first + second, a + b, seen, error))
    errors = products ** (np.arange(1, SPLITS + 1)[:, None] / SPLITS)
    lows = quotient(least_probability(second, b, errors), most_probability(first, a, errors[::-1]))
    highs = quotient(most_probability(second, b, errors), least_probability(first, a, errors[::-1]))
    return lows.min(axis=0), highs.max(axis=0)


def _own_errors(pooled: Floats, samples: int, seen: int, error: float) -> Floats:
    """The error that each end of an outcome's ratio is sure to own, though the outcomes' number is unknown.

    At each end, outcomes too common to have been missed share 0.2 alike, those expected at least once share
    0.1 alike, and all share 0.095 by probability. The three facts that this rests on may each fail with 0.07.
    """
    for_common, for_expected, by_probability, each_fact = divide(error, [0.2, 0.1, 0.095, 0.07], [2, 2, 2, 3])
    depth, k = -math.log(each_fact), np.maximum(pooled, 2)
    log_means = (special.gammaln(k - 1) - math.log(samples) - depth) / (k - 1)
    least_means = np.where(pooled > 1, np.exp(log_means), 0)
    expected_once = (math.sqrt(depth / 2) + math.sqrt(seen + depth / 2)) ** 2 / -math.expm1(-1)
    common = np.where(least_means >= math.log(samples) + depth, for_common / seen, 0)
    return (
        common
        + np.where(least_means >= 1, for_expected / expected_once, 0)
        + by_probability * least_means / samples
    )
