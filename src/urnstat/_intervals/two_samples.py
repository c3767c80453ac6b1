"""Bounds on the total variation distance between the sources of two samples."""

import math
from functools import partial

import numpy as np

from urnstat._arrays import Floats, Ints
from urnstat._intervals import two_outcomes
from urnstat._intervals.inequalities import (
    SPLITS,
    binomial_surplus,
    hoeffding,
    least_probability,
    least_product,
    most_probability,
    set_deviation,
)
from urnstat._intervals.proportional import raised_lower_bounds
from urnstat._intervals.sparse import FEWEST_SAMPLES, sparse_upper_end
from urnstat._results.combining import divide

_MOST_COMPARED = 256
"""The outcomes with the widest gaps, which each get a bound of their own."""
_LOPSIDED = 100
"""Past this ratio of sizes the larger sample hardly errs, and an even division is sharper."""
_EXTRA_SLOPE, _CLIP, _LEAST_GAIN = 1.0, 3.0, 1.267
"""For a normal Z of mean d and variance 1, E(|Z| + min(|Z|, 3)) >= |d| + 1.267, whatever d is."""
_FILLED = math.sqrt(2) * (1 + _EXTRA_SLOPE) / _LEAST_GAIN
"""From this root of its counts, the gain of an outcome with a probability of at most 1/2 is positive."""


def between_samples(first: Ints, second: Ints, error: float) -> tuple[float, float]:
    """Both ends, from counts in the labels' order."""
    kind = two_outcomes.kind_of(error, first + second)
    if kind == "two":
        return two_outcomes.distance_ends(first, second, error)
    return two_outcomes.general_ends(partial(_general_ends, first, second), kind, error)


def _general_ends(first: Ints, second: Ints, error: float) -> tuple[float, float]:
    lower, upper = divide(error, [1 / 2, 1 / 2])
    return _lower_end(first, second, lower), _upper_end(first, second, upper)


def _lower_end(first: Ints, second: Ints, error: float) -> float:
    """The best of three bounds, which share the chance of error."""
    a, b = int(first.sum()), int(second.sum())
    gaps = first / a - second / b
    for_all, for_ranges, for_outcomes = divide(error, [1 / 3] * 3)

    pooled, copies = np.unique(first + second, return_counts=True)
    noise = copies @ binomial_surplus(pooled, pooled * (a / (a + b))) * (1 / a + 1 / b)
    noise += math.sqrt(1 / a + 1 / b) / 4
    squares = sum(size * (1 / size + 1 / (a + b)) ** 2 for size in (a, b))
    from_all = np.abs(gaps).sum() / 2 - noise - hoeffding(squares, for_all)

    drift = np.cumsum(gaps)
    (each_side,) = divide(for_ranges, [1 / 4], copies=4)
    band = min(
        hoeffding(1 / a, each_side) + hoeffding(1 / b, each_side),
        hoeffding(1 / a + 1 / b, least_product(np.array(for_ranges * 3 / 7)).item()),
    )
    from_ranges = max(np.abs(drift).max() - band, np.ptp(drift) - 2 * band)

    strongest = np.argsort(np.abs(gaps))[-_MOST_COMPARED:]
    return max(from_all, from_ranges, _from_outcomes(first[strongest], a, second[strongest], b, for_outcomes))


def _upper_end(first: Ints, second: Ints, error: float) -> float:
    """The best of several bounds, which share the chance of error."""
    shares = {_above_plug_in: 0.6, _without_noise: 0.4}
    if min(first.sum(), second.sum()) >= FEWEST_SAMPLES:
        shares = {_above_plug_in: 0.3, _without_noise: 0.35, sparse_upper_end: 0.35}
    errors = divide(error, list(shares.values()))
    return min(bound(first, second, own) for bound, own in zip(shares, errors, strict=True))


def _above_plug_in(first: Ints, second: Ints, error: float) -> float:
    """The distance between the samples, and what one fixed set of outcomes can fall short by."""
    a, b = int(first.sum()), int(second.sum())
    plug_in = float(np.abs(first / a - second / b).sum()) / 2
    return plug_in + set_deviation([(int(first.max()), a), (int(second.max()), b)], error)


def _without_noise(first: Ints, second: Ints, error: float) -> float:
    """For many well-filled outcomes, where the distance between the samples is mostly noise.

    Each gap is scored so that its mean is at least the true gap plus a known part of its standard deviation.
    """
    a, b = int(first.sum()), int(second.sum())
    gaps = np.abs(first / a - second / b)
    for_deviations, for_sum = divide(error, [1 / 16, 15 / 16])
    most, gain = _deviations(first, second, for_deviations)
    scores = gaps + _EXTRA_SLOPE * np.minimum(gaps, _CLIP * most)
    return (float(scores.sum()) - gain) / 2 + (1 + _EXTRA_SLOPE) * hoeffding(1 / a + 1 / b, for_sum)


def _deviations(first: Ints, second: Ints, error: float) -> tuple[Floats, float]:
    """Upper bounds on the gaps' standard deviations, and a lower bound on what all scores gain from them.

    Half of the error is for single outcomes, each in proportion to its variance, and half for their sum.
    """
    a, b = int(first.sum()), int(second.sum())
    fewer = min(a, b)
    roots = np.sqrt(first * (fewer / a) ** 2 + second * (fewer / b) ** 2)
    for_each_side, for_sum = divide(error, [1 / 4, 1 / 2], copies=[2, 1])
    depth = math.log(fewer**2 * (1 / a + 1 / b) / for_each_side)
    low = np.maximum(roots - math.sqrt(depth / 2), 0)
    depths = depth - 2 * np.log(np.maximum(low, 1))
    low, high = np.where(low >= 1, roots - np.sqrt(depths / 2), 0), roots + np.sqrt(depths)
    greatest_probability = np.minimum(high**2 * max(a, b) / fewer**2, 1)
    # The estimates for well-filled outcomes err both ways, so their sum needs only one margin.
    filled, summed = math.sqrt(depth) + _FILLED, -math.log(for_sum)
    least = np.where((low >= filled) & (greatest_probability <= 0.5), roots, low)
    margin = math.sqrt(np.count_nonzero(high >= filled) * summed / 2) + summed / (3 * filled)
    # A count is not quite normal, which by the Berry-Esseen theorem costs the score's slope.
    gains = np.maximum(_LEAST_GAIN * least * np.sqrt(1 - greatest_probability) - (1 + _EXTRA_SLOPE), 0)
    return high / fewer, max(float(gains.sum()) - _LEAST_GAIN * margin, 0) / fewer


def _from_outcomes(first: Ints, a: int, second: Ints, b: int, error: float) -> float:
    """The sum of the gaps that single outcomes are sure to have, however many outcomes there are.

    Each outcome may err in proportion to its own probability, for which the last lower bound stands in.
    """
    gaps = first / a - second / b
    clear = gaps**2 > 4 * (first / a**2 * (1 - first / a) + second / b**2 * (1 - second / b))
    first, second, gaps = first[clear], second[clear], gaps[clear]
    each_tail, each_direction = divide(error, [1 / 4] * 4)[0], divide(error, [1 / 2] * 2)[0]
    masses = np.where(np.maximum(first, second) > 1, each_tail**3 / float(max(a, b)) ** 4 / 2, 0.0)
    splits = 1 if max(a, b) > _LOPSIDED * min(a, b) else SPLITS

    def least_tails(masses: Floats) -> Floats:
        return each_tail * masses if splits == 1 else least_product(each_direction * masses)

    def least_masses(masses: Floats) -> Floats:
        errors = least_tails(masses)
        return (least_probability(first, a, errors) + least_probability(second, b, errors)) / 2

    masses = raised_lower_bounds(masses, least_masses)
    # However the two samples share the error, one of these pairs of bounds holds.
    errors = least_tails(masses) ** (np.arange(1, splits + 1)[:, None] / splits)
    sums = []
    for side, (more, m), (fewer, n) in (
        (gaps > 0, (first, a), (second, b)),
        (gaps < 0, (second, b), (first, a)),
    ):
        sure = least_probability(more[side], m, errors[:, side]) - most_probability(
            fewer[side], n, errors[::-1, side]
        )
        sums.append(float(np.maximum(sure.min(axis=0), 0).sum()))
    return max(sums)
