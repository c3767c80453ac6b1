"""Upper bounds on Ψ(λ, π), the log Laplace transform of one outcome's two-sample score, on a grid of boxes.

The outcome's pooled count is Poisson with mean λ, and each of its draws is in the first sample with chance π.
docs/proofs/two-samples.md derives every step.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, gammainc, gammaincc, logit

from urnstat._arrays import Floats, Ints
from urnstat._statistics.split_mixture import SplitMixture
from urnstat._tails.masses import log_mass, log_poisson

_SPLIT_STEP = 0.12
"""The relative step between splits, measured from the null's."""
_FINE, _COARSE = 0.012, 0.07
"""The relative step between rates, near those at which differences hide best, and elsewhere."""
_LEAST_LOG = -650.0
"""Transforms are raised to this, so that floats hold them."""
_TRUSTED = 15.0
"""A transform is summed if its log may be within this of the largest term's. Otherwise a line bounds it."""
_DEVIATIONS = 9.5
_ROUNDING = 1e-14
"""For each draw, more than rounding and quadrature can take from the log of a transform."""
_BATCH = 30_000
_ENOUGH_VARIANCE = 0.7
"""Draws with this share of a typical one's variance pay no penalty."""
_RISE = 15
"""Transforms of outcomes that agree rise by about this, times the strength, over all draws."""


@dataclass(frozen=True)
class Boxes:
    """Bounds on Ψ. Box (i, j) runs from rates[i] to rates[i + 1], and from splits[j] to splits[j + 1]."""

    rates: Floats
    splits: Floats
    heights: Floats
    """By end (0 or 1), i and j: in a box, Ψ is below the line in π between its two heights."""
    size: float
    """The total of all rates."""
    log_factor: float
    """What fixing both sample sizes adds to the log of the transform."""
    growth: tuple[float, float]
    """Ψ is at most λ times the first, plus λπ times the second."""


def boxes(score: SplitMixture, theta: float, least_rate: float) -> Boxes:
    """The bounds for exp(-θ score). The first box starts at 0, and ends at `least_rate`."""
    splits, total = _splits(score), score.total
    logs = _log_transforms(score, theta, splits)
    penalties, log_factor = _fixed_split(score, theta, splits)
    logs = np.maximum(logs + penalties, _LEAST_LOG)
    eta = max(_RISE * score.strength / total, 0.05 / math.sqrt(total))
    # With this, an outcome that is never drawn keeps its transform of 1.
    eta = max(eta, float(np.max(logs[:, 1:] / score.blocks[1:, None])))
    logs, eta = _slowly_rising(logs, score.blocks, eta)
    size, log_poissonisation = _fixed_total(total, eta, score.strength)
    rates = _rates(score, least_rate, size)
    return Boxes(
        rates,
        splits,
        _poisson_means(logs, score.blocks, rates),
        size,
        log_factor + log_poissonisation + _ROUNDING * total,
        _growth(logs, score.blocks, splits),
    )


def _growth(logs: Floats, blocks: Ints, splits: Floats) -> tuple[float, float]:
    """The two slopes of `Boxes.growth`, which bound outcomes that are not listed."""
    each = logs[:, 1:] / blocks[1:, None]
    base = max(float(each[0, :, 0].max()), 0.0)
    ends = np.maximum(np.stack([splits[:-1], splits[1:]])[:, None], 1e-300)
    slope = min(float(np.max((each - base) / ends, initial=0.0)), 600)
    return math.expm1(base), math.exp(base) * math.expm1(slope)


def _splits(score: SplitMixture) -> Floats:
    """From 0 to 1, closest together near the null's split and near the ends."""
    r, unit = score.share, score.variance * score.epsilon * 0.8
    sides = []
    for room in (r, 1 - r):
        reach = math.asinh(room / unit)
        gaps = room * np.sinh(np.linspace(0, reach, math.ceil(reach / _SPLIT_STEP) + 1)) / math.sinh(reach)
        sides.append(np.append(gaps[:-1], room - (room - gaps[-2]) * np.array([0.5, 0.15, 0])))
    return np.concatenate([r - sides[0][::-1], r + sides[1][1:]]).clip(0, 1)


def _rates(score: SplitMixture, least: float, most: float) -> Floats:
    """From 0 to `most`, closest together near the rates at which differences hide best."""
    typical = score.typical_count
    shrink = min(score.epsilon, 0.25) if typical < 4 else 1.0
    low, high = math.log(typical * shrink / 4), math.log(3 * typical + 4)
    corners = np.clip([math.log(least), low, high, math.log(most)], math.log(least), math.log(most))
    parts = [
        np.arange(a, b, step)
        for a, b, step in zip(corners[:-1], corners[1:], (_COARSE, _FINE, _COARSE), strict=True)
    ]
    return np.concatenate([[0.0], np.exp(np.concatenate(parts)), [most]])


def _log_transforms(score: SplitMixture, theta: float, splits: Floats) -> Floats:
    """By end, block and interval of splits: a tangent to log E exp(-θ score), which is concave in π."""
    middles, halves = (splits[1:] + splits[:-1]) / 2, np.diff(splits) / 2
    counts, gammas = score.blocks[:, None], score.gammas[:, None]
    rising, falling = (each[:, None] for each in score.components(np.arange(len(counts))))
    # The score is above each of its two lines, whose transforms have closed forms.
    above = middles > score.share
    tilts = np.where(above, -theta, theta) * gammas
    gains = np.expm1(tilts)
    values = counts * (np.log1p(middles * gains) - score.share * tilts) - theta * np.where(
        above, rising, falling
    )
    slopes = counts * gains / (1 + middles * gains)
    largest = -theta * ((rising + falling) / 2 + math.log(2))
    blocks, columns = np.nonzero((values > largest - _TRUSTED) & (gammas > 0))
    values[blocks, columns], slopes[blocks, columns] = _summed(score, theta, blocks, middles[columns])
    values[score.gammas == 0] = 0
    return np.stack([values - slopes * halves, values + slopes * halves])


def _summed(score: SplitMixture, theta: float, blocks: Ints, splits: Floats) -> Floats:
    """log E exp(-θ score) and its derivative in π, by sums at a stride that loses less than rounding does."""
    counts, gammas = score.blocks[blocks], score.gammas[blocks]
    strides = np.maximum(np.minimum(np.sqrt(counts * splits * (1 - splits)) / 4, 1 / (14 * gammas)), 1) // 1
    # The tilted count lies between the binomial counts that the score's two slopes would give.
    ends = expit(logit(splits) + theta * gammas * np.array([[-1], [1]]))
    reach = _DEVIATIONS * np.sqrt(counts * ends * (1 - ends)) + 30
    low = np.maximum(counts * ends[0] - reach[0], 0) // 1
    needed = (np.minimum(counts * ends[1] + reach[1], counts) - low) // strides + 1
    lengths = np.ceil(1.2 ** np.ceil(np.log(needed) / math.log(1.2))).astype(np.int64)
    results = np.empty((2, len(blocks)))
    for length in np.unique(lengths):
        alike = np.flatnonzero(lengths == length)
        for batch in np.array_split(alike[:, None], min(len(alike), 1 + len(alike) * length // _BATCH)):
            k, split = counts[batch], splits[batch]
            x = (low[batch] + strides[batch] * np.arange(length)).astype(np.int64)
            log_masses = np.where(x <= k, log_mass(np.minimum(x, k), k * split, k), -np.inf)
            log_terms = log_masses - theta * score.block_scores(blocks[batch], x)
            top = log_terms.max(axis=1, keepdims=True)
            terms, masses = np.exp(log_terms - top), np.exp(log_masses)
            sums = terms.sum(axis=1)
            shift = (terms * (x - k * split)).sum(axis=1) / sums
            results[0, batch[:, 0]] = top[:, 0] + np.log(sums / masses.sum(axis=1))
            results[1, batch[:, 0]] = shift / (split * (1 - split))[:, 0]
    return results


def _fixed_split(score: SplitMixture, theta: float, splits: Floats) -> tuple[Floats, float]:
    """The cost of fixing the first sample's size: a penalty for each block and interval, and a log factor."""
    counts, tilts = score.blocks[:, None], theta * score.gammas[:, None]

    def variance(least: Floats, most: Floats) -> Floats:
        """For each tilted draw, where π(1 - π) lies between these."""
        steepest = np.minimum(most * np.exp(tilts), 0.25) * tilts * score.gammas[:, None]
        return least * np.exp(-tilts) / (1 + counts * steepest)

    spreads = splits * (1 - splits)
    most = np.where((splits[:-1] < 0.5) & (splits[1:] > 0.5), 0.25, np.maximum(spreads[:-1], spreads[1:]))
    variances = variance(np.minimum(spreads[:-1], spreads[1:]), most)
    typical = np.searchsorted(score.blocks, 1.5 * score.typical_count + 2, side="right") - 1
    null = np.array([score.variance])
    enough = _ENOUGH_VARIANCE * float(variance(null, null)[typical, 0])
    refund = math.log1p(score.total * enough) / 2
    lasts = np.append(score.blocks[1:] - 1, score.total)[:, None]
    penalties = refund / score.total * lasts * np.maximum(1 - variances / enough, 0)
    return penalties, -refund - score.log_even_split


def _slowly_rising(logs: Floats, blocks: Ints, eta: float) -> tuple[Floats, float]:
    """Bounds, by block, the least sequence above `logs` that rises by at most η a draw. Also gives η."""
    eta = min(eta, max(float(np.diff(logs, axis=1).max(initial=0)), 0.0))
    raised, widths = logs.copy(), np.diff(blocks)
    following = logs[:, -1]
    for block in reversed(range(len(widths))):
        raised[:, block] = np.maximum(logs[:, block], following - eta)
        following = np.maximum(logs[:, block], following - eta * widths[block])
    return raised, eta


def _fixed_total(total: int, eta: float, strength: float) -> tuple[float, float]:
    """A Poisson size, and the log of the factor by which its transform bounds that at the fixed total."""
    sizes = total * np.exp(-np.linspace(0, 3, 13) / math.sqrt(total))
    means = sizes * math.exp(eta)
    # The tail is needed from below. Where it underflows, its last term stands for it.
    within = gammaincc(total + 1, means)
    log_within = np.log(within, where=within > 1e-300, out=log_poisson(np.array([total]), means)) - 1e-6
    logs = eta * total - sizes * math.expm1(eta) - log_within
    best = np.argmin(logs + 4 * strength * (1 - sizes / total))
    return float(sizes[best]), float(logs[best])


def _poisson_means(logs: Floats, blocks: Ints, rates: Floats) -> Floats:
    """Bounds the log of the Poisson mean of exp(`logs`) between each two rates.

    The mean is a sum of steps, each times a Poisson tail. Steps up are taken at the higher rate and steps
    down at the lower. Summing from the first block is precise near 1, and from the last near 0.
    """
    values = np.exp(logs)
    steps = np.diff(values, axis=1)
    ups, downs = np.maximum(steps, 0), np.maximum(-steps, 0)
    counts, means = np.broadcast_arrays(blocks[1:], rates[:, None])
    rare, tails = counts > means, np.empty(counts.shape)
    tails[rare], tails[~rare] = gammainc(counts[rare], means[rare]), gammaincc(counts[~rare], means[~rare])
    reached, short = np.where(rare, tails, 1 - tails), np.where(rare, 1 - tails, tails)
    gained, lost = reached[1:] @ ups, reached[:-1] @ downs
    above_one = np.expm1(logs[:, :1]) + gained * (1 + _ROUNDING) - lost * (1 - _ROUNDING)
    from_last = (values[:, -1:] + short[:-1] @ downs) * (1 + _ROUNDING) - short[1:] @ ups * (1 - _ROUNDING)
    return np.where(
        above_one > -0.5, np.log1p(np.maximum(above_one, -0.5)), np.log(np.maximum(from_last, 1e-300))
    )
