"""The part of the test of two samples of vectors that is calibrated by shuffling, for everyday levels.

It sums many scores over one sample. Normal and chi-squared tails only put those sums on one scale, inside a
statistic. The p-value is that statistic's rank among shuffles.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import special

from urnstat._arrays import Bools, Floats
from urnstat._hypothesis_tests.rows.pooled import Pooled, normal_scores, standardised
from urnstat._tails import Bracket
from urnstat._tails.simulation import Samples, simulated_tail

_MOST_PRODUCTS = 2**22
"""The products of pairs of columns are left out if they would have more entries than this."""
_WAVES = 96
"""A Gaussian kernel is stood in for by the sines and cosines of so many random projections."""


class _Block(NamedTuple):
    """Scores with mean 0, and the weights of each one alone and of their sum of squares."""

    scores: Floats
    alone: float
    together: float


def shuffled_tail(pooled: Pooled, in_first: Bools, rng: np.random.Generator) -> Bracket:
    length = len(in_first)
    smaller = in_first if 2 * in_first.sum() <= length else ~in_first
    size = int(smaller.sum())
    # In steps of 1/256, the sums are exact in float32. So equal shuffles tie, in any order of addition.
    blocks = [block._replace(scores=np.rint(block.scores * 256) / 256) for block in _blocks(pooled, rng)]
    moments = [_moments(block.scores) for block in blocks]
    unit = size * (length - size) / (length - 1)

    def statistics(shuffles: Samples) -> list[Floats]:
        """One over each rough p-value, in a weighted sum."""
        logs, weights = [], shuffles.T.astype(np.float32)
        for block, (scale, freedom) in zip(blocks, moments, strict=True):
            means = block.scores.sum(axis=1, keepdims=True, dtype=float) * (size / length)
            squares = np.square(block.scores @ weights - means) / unit
            if block.alone:
                inverses = -special.log_ndtr(-np.sqrt(squares)) + np.log(block.alone / (2 * len(squares)))
                logs.append(special.logsumexp(inverses, axis=0))
            if block.together:
                tails = special.chdtrc(freedom, squares.sum(axis=0) / scale)
                logs.append(np.log(block.together) - np.log(tails + 1e-300))
        # Near 0, rounding would tell equal values apart.
        return [1 + special.logsumexp(logs, axis=0)]

    def draw(rng: np.random.Generator, count: int) -> Samples:
        shuffles = np.zeros((count, length), dtype=bool)
        for shuffle in shuffles:
            shuffle[rng.choice(length, size, replace=False, shuffle=False)] = True
        return shuffles

    return simulated_tail(smaller, draw, statistics, [1.0], [pooled.columns])


def _moments(scores: Floats) -> tuple[float, float]:
    """Satterthwaite's scale and degrees of freedom, for the sum of the squares of these scores' sums."""
    width, length = scores.shape
    gram = (scores @ scores.T if width < length else scores.T @ scores).astype(float) / length
    own = np.square(np.square(scores, dtype=float).sum(axis=0) / length).sum()
    mean = np.trace(gram) + 1e-30
    # A row's product with itself is the same in every shuffle.
    variance = max(np.square(gram).sum() - own, mean**2 / (width * length))
    return variance / mean, mean**2 / variance


def _blocks(pooled: Pooled, rng: np.random.Generator) -> Iterator[_Block]:
    scores, whitened, sizes = pooled.scores, pooled.whitened, pooled.sizes
    width, length = scores.shape
    yield _Block(scores, 0.08, 0.08)
    yield _Block(whitened, 0.0, 0.04)
    yield _Block(standardised(scores**2), 0.08, 0.04)
    yield _Block(standardised(whitened**2), 0.02, 0.0)
    yield _Block(_shapes(scores), 0.06, 0.0)
    summaries = normal_scores(np.array(list(pooled.summaries.values())))
    yield _Block(summaries, 0.16, 0.0)
    yield _Block(np.concatenate([standardised(summaries**2), _tails(summaries)]), 0.08, 0.0)
    if width**2 * length <= 2 * _MOST_PRODUCTS:
        i, j = np.triu_indices(width, 1)
        yield _Block(standardised((whitened[i] * whitened[j]).clip(-4, 4)), 0.08, 0.05)
        yield _Block(standardised((sizes[i] * sizes[j]).clip(-4, 4)), 0.02, 0.0)
        bent = np.concatenate([sizes[i] * scores[j], sizes[j] * scores[i]])
        yield _Block(standardised(bent.clip(-4, 4)), 0.02, 0.0)
    yield _Block(pooled.centred, 0.0, 0.06)
    yield _Block(_waves(pooled.centred, 1.0, rng), 0.0, 0.08)
    yield _Block(_waves(whitened, 2.5, rng), 0.0, 0.05)


def _shapes(scores: Floats) -> Floats:
    """For each column: its skew, its kurtosis, and two waves along its ranks."""
    z, angles = scores.clip(-2.5, 2.5), 2 * np.pi * special.ndtr(scores)
    return standardised(
        np.concatenate([z**3 - 2.6 * z, np.sin(angles), np.cos(2 * angles), np.sin(2 * angles)])
    )


def _tails(scores: Floats) -> Floats:
    """Whether each is among the lowest or the highest 1% and 5%."""
    return standardised(
        np.concatenate([side * scores > z for side in (-1, 1) for z in (1.64, 2.33)], dtype="f")
    )


def _waves(columns: Floats, frequency: float, rng: np.random.Generator) -> Floats:
    """Random Fourier features. At frequency 1, the kernel is as wide as a typical row is long."""
    width = np.sqrt(np.median(np.square(columns).sum(axis=0))) or 1
    angles = rng.standard_normal((_WAVES, len(columns)), dtype=np.float32) @ columns * (frequency / width)
    waves = np.concatenate([np.sin(angles), np.cos(angles)])
    return np.asarray(waves - waves.mean(axis=1, keepdims=True))
