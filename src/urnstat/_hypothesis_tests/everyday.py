"""The default test's part for everyday levels: a few textbook statistics, calibrated together.

Many small checks find rare kinds of fault at a level of 1e-6. At 0.05 they are too many and too alike, and a
few broad statistics do better. docs/proofs/default-test.md says how the two divide alpha.
"""

import math
from functools import partial

import numpy as np
from scipy import special

from urnstat._arrays import Floats, Ints
from urnstat._groups.evidence import Evidence
from urnstat._groups.nulls import Null
from urnstat._results.combining import adjusted
from urnstat._tails import Bracket
from urnstat._tails.masses import log_poisson
from urnstat._tails.simulation import MOST_LISTED, Samples, Statistics, listed_tail, simulated_tail

MOST_CELLS = 48
"""Up to so many outcomes each is a cell. More are cut into ranges, if they are ordered."""
_MIDDLE_RANGES = 24
_TAIL_STEP = 0.75
"""Toward each end, each range holds 2 to this power times less than the last."""
_MOST_TAIL_RANGES = 12
_EMPTIEST = 256
"""In one sample of so many, the last range is not empty."""
_WAVES = 8
_MOST_RARE, _RARE_COUNTS, _LOG_UNLIKELY = 12, np.arange(40), math.log(1e-7)
"""What rare outcomes may expect in all, the counts tried for each, and a listed sample's least chance."""
_ORDERED_WEIGHTS = (4, 2, 3, 2)
"""Of a shift, a stretch, the tails and the waves. A shift is the commonest change in measurements."""
_LABEL_WEIGHTS = (2, 2, 1, 1)
"""Of Pearson's statistic, G, the clearest outcome and a trend in rarity."""


def ordered_tail(evidence: Evidence) -> Bracket | None:
    """For outcomes in order: a shift, a stretch, a change in either tail, or a few waves."""
    null, (masses, counts) = evidence.null, evidence.line.between(ranges(evidence))
    return _tail(null, masses, counts, partial(_ordered_statistics, null, masses), _ORDERED_WEIGHTS)


def labels_tail(evidence: Evidence) -> Bracket | None:
    """For a few outcomes with no order: Pearson's and the G statistic, the clearest, and rarity."""
    masses, counts = (side.astype(float) for side in evidence.line.every_cell())
    statistics = partial(_label_statistics, evidence.null, masses)
    return _tail(evidence.null, masses, counts, statistics, _LABEL_WEIGHTS)


def ranges(evidence: Evidence) -> Ints:
    """The cuts that part ordered outcomes into a few dozen ranges at most."""
    line = evidence.line
    if line.size <= MOST_CELLS:
        return np.arange(line.size + 1)
    return np.unique(line.cuts([0, *line.cuts_near(_fractions(evidence.null)), line.size]))


def _fractions(null: Null) -> Floats:
    """Even cuts in the middle, and ever closer ones in the tails, until a range is almost surely empty."""
    deepest = math.log2(null.whole if null.two_samples else _EMPTIEST * null.samples)
    first = math.log2(_MIDDLE_RANGES) + _TAIL_STEP
    tail = 2 ** -np.arange(first, deepest + 0.1, max(_TAIL_STEP, (deepest - first) / _MOST_TAIL_RANGES))
    return np.concatenate([tail[::-1], np.arange(1, _MIDDLE_RANGES) / _MIDDLE_RANGES, 1 - tail])


def _tail(
    null: Null, masses: Floats, counts: Floats, statistics: Statistics, weights: tuple[int, ...]
) -> Bracket | None:
    if len(masses) < 2 or not null.can_draw or masses.min() < 1e-200:
        return None
    if (listed := null.every_sample(masses, MOST_LISTED)) is not None:
        tail = listed_tail(counts, *listed, statistics, weights)
    elif not null.two_samples and (likely := _likely_samples(null.samples, masses)) is not None:
        # The samples that are left out count as the most extreme.
        samples, chances = likely
        pvalue = max(1 - chances.sum(), 0) + 1e-9
        if (samples == counts).all(axis=1).any():
            pvalue += listed_tail(counts, samples, chances, statistics, weights).high
        tail = Bracket.at(math.log(min(pvalue, 1)), "enumeration")
    else:
        tail = simulated_tail(counts, partial(null.draw, masses), statistics, weights, [masses, counts])
    return adjusted(tail, 1.0, "broad statistics together")


def _likely_samples(size: int, masses: Floats) -> tuple[Ints, Floats] | None:
    """Where all outcomes but one are rare, a few samples hold nearly all the chance.

    Each would always get the same seed, so a simulation's luck would not even out.
    """
    means, common = size * masses / masses.sum(), int(masses.argmax())
    if size - means[common] > min(_MOST_RARE, size / 2):
        return None
    rare, logs = np.zeros((1, 0), dtype=np.int64), np.zeros(1)
    for mean in np.delete(means, common):
        longer = logs[:, None] + log_poisson(_RARE_COUNTS, mean)
        parents, taken = np.nonzero(longer > _LOG_UNLIKELY)
        if len(parents) > MOST_LISTED:
            return None
        rare, logs = np.column_stack([rare[parents], taken]), longer[parents, taken]
    rare = rare[rare.sum(axis=1) <= size]
    samples = np.insert(rare, common, size - rare.sum(axis=1), axis=1)
    # Multinomial counts are Poisson ones, given their total.
    return samples, np.exp(log_poisson(samples, means).sum(axis=1) - log_poisson(np.array(size), means.sum()))


def _ordered_statistics(null: Null, masses: Floats, counts: Samples) -> list[Floats]:
    chances = masses / masses.sum()
    gaps = counts - null.samples * chances
    variance = null.samples * (1 - null.sampling_fraction)
    below, above = np.cumsum(chances)[:-1], np.cumsum(chances[::-1])[-2::-1]
    middles = np.cumsum(chances) - chances / 2

    # The means of z and z^2 over each cell's slice of the normal law.
    z = np.where(below < above, special.ndtri(below), -special.ndtri(above))
    density = np.exp(-z * z / 2) / math.sqrt(2 * math.pi)
    normal, squared = (-np.diff(edge, prepend=0, append=0) / chances for edge in (density, z * density))
    # Halfway between normal scores and ranks, a shift loses almost nothing to either test.
    shift = np.abs(gaps @ (normal + math.sqrt(12) * middles))
    spread = gaps @ squared
    if not null.two_samples:
        # The cube root evens out the two tails. Two samples need a statistic that ignores which is first.
        spread = np.cbrt(np.maximum(1 + spread / null.samples, 0)) - 1

    # Zhang's statistic: the likelihood ratio of every cut, with most weight on those near the ends.
    cuts = null.deviance(np.cumsum(counts, axis=1)[:, :-1], null.samples * below, null.whole * below)
    tails = cuts @ ((chances[1:] + chances[:-1]) / np.maximum(below * above, 1 / (_EMPTIEST * null.samples)))

    # Neyman's smooth test, which takes as many waves as earn their place.
    basis = _waves(middles, chances)
    waves = np.cumsum((gaps @ basis) ** 2 / variance - 2, axis=1).max(axis=1)
    return [shift, np.abs(spread), tails, waves]


def _waves(middles: Floats, chances: Floats) -> Floats:
    """Cosines along the outcomes, made orthonormal. On a few outcomes they add up to Pearson's statistic."""
    cosines = np.cos(np.pi * np.outer(middles, np.arange(min(_WAVES + 1, len(chances)))))
    roots = np.sqrt(chances)[:, None]
    return (np.linalg.qr(cosines * roots)[0] / roots)[:, 1:]


def _label_statistics(null: Null, masses: Floats, counts: Samples) -> list[Floats]:
    expected = masses * (null.samples / null.whole)
    deviances = null.deviance(counts, expected, masses)
    gaps, rarities = counts - expected, -np.log(masses / masses.max())
    return [gaps**2 @ (1 / expected), deviances.sum(axis=1), deviances.max(axis=1), np.abs(gaps @ rarities)]
