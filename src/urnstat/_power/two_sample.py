"""How often the two-sample score stays low, at worst over pairs of distributions.

Chernoff's bound is a sum over outcomes. Each outcome is paid for the distance that it carries and charged for
its mass, and then does the best that it can alone. docs/proofs/two-samples.md has the proof.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import gammainc

from urnstat._arrays import Floats, Ints
from urnstat._power.ellipsoid_method import minimise
from urnstat._power.split_transform import Boxes, boxes
from urnstat._statistics.split_mixture import SplitMixture
from urnstat._tails.score_table import spans

_NEGLIGIBLE = 1e-3
"""The share of epsilon that outcomes in the first box can carry."""
_BUCKET_WIDTH = 0.04
"""Known probabilities within this of each other, in logs, share their best move."""
_RAREST = 1e-4
"""Known outcomes are one bucket up to this share of epsilon."""


@dataclass(frozen=True)
class Outcomes:
    """Groups of outcomes, each with bounds on their probability under the first distribution."""

    copies: Floats
    least: Floats
    most: Floats
    unlisted: float | None = None
    """The first distribution's mass on any number of further outcomes, if there are such."""

    @staticmethod
    def unknown(n: int) -> "Outcomes":
        return Outcomes(np.array([float(n)]), np.zeros(1), np.ones(1))

    @staticmethod
    def known(copies: Floats, probabilities: Floats, epsilon: float, unlisted: float | None) -> "Outcomes":
        logs = np.log(np.maximum(probabilities, _RAREST * epsilon / copies.sum()))
        order = np.argsort(probabilities)
        starts = np.flatnonzero(np.diff(logs[order] // _BUCKET_WIDTH, prepend=-np.inf))
        ordered, lasts = probabilities[order], np.append(starts[1:], len(order)) - 1
        return Outcomes(np.add.reduceat(copies[order], starts), ordered[starts], ordered[lasts], unlisted)


def log_worst_transform(score: SplitMixture, theta: float, outcomes: Outcomes, epsilon: float) -> float:
    """Bounds log E exp(-θ · sum of scores) over all pairs on these outcomes at least `epsilon` apart."""
    table = boxes(score, theta, _NEGLIGIBLE * epsilon * score.total / max(outcomes.copies.sum(), 1))
    members, starts = _members(table, score.share, outcomes)
    heights, features = _corners(table, score.share, epsilon - (outcomes.unlisted or 0))
    heights, features = heights[members], np.ascontiguousarray(features[:, members])
    lengths, wanted = np.diff(starts, append=len(members)), np.array([1.0, 1.0, -1.0])
    # Unlisted outcomes may carry the second distribution's whole excess, so nothing is paid for that.
    used = [0, 1, 2] if outcomes.unlisted is None else [0, 2]
    features, wanted = features[used], wanted[used]

    unlisted_gain = table.growth[0] * table.size

    def bound(prices: Floats) -> tuple[float, Floats]:
        """The bound at these Lagrange multipliers, and a subgradient."""
        if prices.min() < 0:
            return math.inf, np.where(prices == prices.min(), -1.0, 0.0)
        values = heights + prices @ features
        if len(starts) == 1:
            best = values.argmax(axis=0, keepdims=True)
        else:
            tops = np.flatnonzero(values == np.repeat(np.maximum.reduceat(values, starts), lengths))
            best = tops[np.searchsorted(tops, starts)]
        value = float(outcomes.copies @ values[best] - prices @ wanted)
        gradient = features[:, best] @ outcomes.copies - wanted
        if outcomes.unlisted is not None and prices[-1] < unlisted_gain:
            value, gradient[-1] = value + unlisted_gain - prices[-1], gradient[-1] - 1
        return value, gradient

    scale = np.full(len(used), 12 * theta * score.strength + 30)
    prices = scale / 2 + minimise(lambda step: bound(scale / 2 + step), scale, 1e-3)
    unlisted = table.growth[1] * table.size * score.share * outcomes.unlisted if outcomes.unlisted else 0.0
    return bound(prices)[0] + unlisted + table.log_factor


def log_transform(score: SplitMixture, theta: float, copies: Floats, first: Floats, second: Floats) -> float:
    """Bounds log E exp(-θ · sum of scores) where `copies` outcomes have the probabilities given."""
    masses = score.share * first + (1 - score.share) * second
    table = boxes(score, theta, _NEGLIGIBLE * score.epsilon * score.total / copies.sum())
    splits = score.share * first / masses
    i = np.searchsorted(table.rates[1:-1], table.size * masses)
    j = np.searchsorted(table.splits[1:-1], splits)
    along = (splits - table.splits[j]) / np.diff(table.splits)[j]
    heights = (1 - along) * table.heights[0, i, j] + along * table.heights[1, i, j]
    rest, first_rest = max(1 - float(copies @ masses), 0), max(1 - float(copies @ first), 0) * score.share
    unlisted = table.size * (table.growth[0] * rest + table.growth[1] * first_rest)
    return float(copies @ heights) + unlisted + table.log_factor


def null_variance(score: SplitMixture, outcomes: Outcomes) -> float:
    """Roughly the variance of the sum of scores under the null, at most. It only steers."""
    unknown = outcomes.most[0] == 1 and outcomes.least[0] == 0
    rates = np.geomspace(1 / outcomes.copies[0], 1, 60) if unknown else (outcomes.least + outcomes.most) / 2
    reached = gammainc(score.blocks[1:], score.total * rates[:, None])
    squares = (score.gammas**2 * score.variance) ** 2 * score.blocks * (score.blocks - 1.0) / 2
    # The score is a square only near its centre. Beyond, its variance grows as the root of a square's.
    variances = reached @ np.diff(squares / np.sqrt(1 + 2 * squares))
    return float((variances / rates).max() if unknown else outcomes.copies @ variances)


def _corners(table: Boxes, share: float, epsilon: float) -> tuple[Floats, Floats]:
    """For both ends of each box: Ψ, the most that it adds to each excess, and minus its mass.

    An excess is in units of epsilon, and is capped at 1 in a box that is past that.
    """
    ends = np.stack([table.splits[:-1], table.splits[1:]])[:, None]
    low, high = table.rates[:-1, None] / table.size, table.rates[1:, None] / table.size
    gaps = (ends - share) / (share * (1 - share) * epsilon)
    features = []
    for excess in (np.maximum(gaps, 0) * high, np.maximum(-gaps, 0) * high):
        features.append(np.where(excess.min(axis=0) > 1, 1, excess))
    features.append(np.broadcast_to(-low, table.heights.shape))
    return table.heights.ravel(), np.reshape(features, (3, -1))


def _members(table: Boxes, share: float, outcomes: Outcomes) -> tuple[Ints, Ints]:
    """The corners that each group can reach, one group after another, and where each group starts."""
    rows, columns = table.heights.shape[1:]
    least, most = (each[:, None] * (share * table.size) for each in (outcomes.least, outcomes.most))
    firsts = np.searchsorted(table.rates[1:], least / table.splits[1:] * (1 - 1e-12))
    lasts = np.searchsorted(
        table.rates[:-1], most / np.maximum(table.splits[:-1], 1e-200) * (1 + 1e-12), "right"
    )
    lasts[:, 0] = rows
    counts = np.maximum(lasts - firsts, 0)
    _, owners, ranks = spans(counts.ravel())
    places = (firsts.ravel()[owners] + ranks) * columns + owners % columns
    sizes = 2 * counts.sum(axis=1)
    return (places[:, None] + [0, rows * columns]).ravel(), np.cumsum(sizes) - sizes
