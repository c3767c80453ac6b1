"""The upper end of the distance between two samples' sources, where most outcomes are seen seldom or never.

It needs no count of the outcomes. docs/proofs/sparse-distance.md has the proof.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import special

from urnstat._arrays import Floats, Ints
from urnstat._blas import one_thread
from urnstat._intervals.sparse_scores import COUNTS, GAPS, POOLED, TOP, excess, least_provable, scores_for

FEWEST_SAMPLES = 500
"""With fewer in either sample, this bound gains little on the distance between the samples."""
_WORKED_OUT = 5
"""How many scores, the most promising, get the exact bound on their mean."""
_RATE_MARGIN = 1.6
"""Scores for rates this far from those that the data show are still tried."""


class Kept(NamedTuple):
    """What a subsample keeps of each of some counts."""

    laws: Floats
    """A row for each, with the chance that 0, 1, ... `TOP` are kept."""
    means: Floats
    variances: Floats


def sparse_upper_end(first: Ints, second: Ints, error: float) -> float:
    """A bound from above on the distance, which is wrong with chance at most `error`."""
    totals = int(first.sum()), int(second.sum())
    size = min(totals) - math.sqrt(min(totals))
    # It gains only on the noise of outcomes that are seldom seen.
    pooled = first * (size / totals[0]) + second * (size / totals[1])
    floor = least_provable(TOP, 2 * size) / 2
    if np.sqrt(pooled[pooled <= TOP]).sum() / (2 * size) < floor:
        return 1.0
    if not np.any((first > 0) & (second > 0)):  # the two may have no outcome in common
        return 1.0
    error *= math.prod(special.gammaincc(total + 1, size) for total in totals)
    with one_thread():
        outcomes, gaps = _thinned(first, second, size)
        scores = scores_for(2 * size, *_likely_rates(outcomes))
        # At the true distance d, the sum of exp(slopes * d - offsets) passes 1 with chance at most `error`.
        slopes = np.array([2 * size * score.slope for score in scores])
        offsets = np.array(
            [s.slope * gaps + np.vdot(s.table, outcomes) - math.log(s.prior * error) for s in scores]
        )
        chosen = np.argsort(offsets / slopes)[:_WORKED_OUT]
        slopes, offsets = slopes[chosen], offsets[chosen] + [2 * size * excess(scores[row]) for row in chosen]
    distance = float(np.min(offsets / slopes))
    # From above, Newton's steps never pass the root of a convex, rising function.
    for _ in range(4):
        logs = slopes * distance - offsets
        distance -= float(np.logaddexp.reduce(logs) / (special.softmax(logs) @ slopes))
    # A sample and its own copy agree better than chance allows, and would get an end below 0.
    return max(distance, floor)


def _likely_rates(outcomes: Floats) -> tuple[float, float]:
    """A range round the rates of the rarest outcomes and of the average sample. It only steers."""
    numbers = np.bincount(POOLED.ravel(), outcomes.ravel())[: TOP + 1] + 1e-9
    samples = numbers * COUNTS
    rates = 2 * numbers[2] / numbers[1], samples @ (COUNTS - 1) / samples.sum()
    return min(rates) / _RATE_MARGIN, max(rates) * _RATE_MARGIN


def _thinned(first: Ints, second: Ints, size: float) -> tuple[Floats, float]:
    """Means over subsamples: how many outcomes have each pair of counts, and a bound on their summed gaps."""
    values, others = np.unique(first), np.unique(second)
    keys = np.searchsorted(values, first) * len(others) + np.searchsorted(others, second)
    pairs, copies = np.unique(keys, return_counts=True)
    rows, columns = np.divmod(pairs, len(others))
    x = Kept._make(part[rows] for part in kept(values, int(first.sum()), size))
    y = Kept._make(part[columns] for part in kept(others, int(second.sum()), size))
    listed, gaps, squares = (
        np.sum(x.laws @ (GAPS**power * (POOLED <= TOP)) * y.laws, axis=1) for power in range(3)
    )
    # Past the table, by Cauchy and Schwarz's inequality.
    squares = (x.means - y.means) ** 2 + x.variances + y.variances - squares
    gaps += np.sqrt(np.maximum(1 - listed, 0) * np.maximum(squares, 0))
    return (x.laws.T * copies) @ y.laws, float(copies @ gaps)


def kept(counts: Ints, total: int, size: float) -> Kept:
    """For a subsample whose own size is Poisson with the mean `size`, given that it is at most `total`.

    Such a subsample keeps each sample with chance size / T, for one T that is gamma(total + 1) above `size`.
    """
    low, high = max(size, total - 9 * math.sqrt(total)), total + 11 * math.sqrt(total)
    nodes, node_weights = _quadrature()
    spare = low - total + (high - low) * (nodes + 1) / 2
    weights = special.softmax(np.log(node_weights) + total * np.log1p(spare / total) - spare)
    shares, laws = size / (total + spare), np.zeros((len(counts), TOP + 1))
    small = counts * shares.min() < 4 * TOP
    lost = np.maximum(counts[small, None] - COUNTS, 0)
    ways = special.binom(counts[small, None], COUNTS)
    for share, weight in zip(shares, weights, strict=True):
        laws[small] += weight * ways * np.exp(COUNTS * math.log(share) + lost * math.log1p(-share))
    mean = weights @ shares
    spreads = weights @ (shares * (1 - shares)) + counts * (weights @ (shares - mean) ** 2)
    return Kept(laws, counts * mean, counts * spreads)


@cache
def _quadrature() -> tuple[Floats, Floats]:
    """Gauss's rule, which integrates over 20 standard deviations of a gamma law to rounding error."""
    return np.polynomial.legendre.leggauss(64)
