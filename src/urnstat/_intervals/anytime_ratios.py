"""Bounds on each outcome's ratio of probabilities, which hold for all outcomes and all looks together."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from urnstat._arrays import Floats
from urnstat._data import Aligned, Placement
from urnstat._intervals import ratios
from urnstat._intervals.confidence_sequences import least, most
from urnstat._intervals.inequalities import SPLITS
from urnstat._intervals.proportional import raised_lower_bounds
from urnstat._results.combining import divide
from urnstat._results.ratios import Ratios


def to_reference(placed: Placement) -> Ratios:
    """The probability of each outcome over the reference's."""
    return ratios.to_reference(placed, least, most)


def between_samples(aligned: Aligned) -> Ratios:
    """The probability of each outcome in the second sample's source over that in the first's."""
    ends = partial(_sample_ends, int(aligned.first.sum()), int(aligned.second.sum()))
    return replace(ratios.between_samples(aligned), ends=ends)


def _sample_ends(a: int, b: int, first: Floats, second: Floats, error: float) -> tuple[Floats, Floats]:
    """Each outcome may err in proportion to its own probability, for which the last lower bound stands in."""
    # The first two are for each sample, and the last is for each end.
    for_repeats, for_masses, for_ratios = divide(error, [0.05, 0.1, 0.35], copies=2)

    def least_masses(masses: Floats) -> Floats:
        errors = for_masses * masses
        return (least(first, a, errors) + least(second, b, errors)) / 2

    from_repeats = np.where(np.maximum(first, second) > 1, for_repeats / float(max(a, b)) ** 3, 0.0)
    masses = raised_lower_bounds(from_repeats, least_masses)
    # However the two samples share an outcome's error, one of these pairs of bounds holds.
    errors = (for_ratios * masses / 4) ** (np.arange(1, SPLITS + 1)[:, None] / SPLITS)
    with np.errstate(divide="ignore", over="ignore"):
        lows = least(second, b, errors) / most(first, a, errors[::-1])
        highs = most(second, b, errors) / least(first, a, errors[::-1])
    return np.where(masses > 0, lows.min(axis=0), 0.0), np.where(masses > 0, highs.max(axis=0), math.inf)
