"""The two-sample score for a given epsilon: the log of a likelihood ratio, which is an e-value.

If two samples agree, each draw of an outcome falls in the first with the same chance. The score compares that
with a chance whose log odds are higher or lower by γ. docs/proofs/two-samples.md has the proofs. They hold
for any γ and any blocks, so the formulas for those decide only how many samples are needed.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, i0e

from urnstat._arrays import Floats, Ints
from urnstat._tails.masses import log_mass

STRENGTHS = {5.5: 0.15, 18.0: 0.6, 60.0: 0.15, 250.0: 0.05, 1500.0: 0.05}
"""The logs of 1 / alpha that scores are tuned to, and the weight of each. A known law uses the last ones."""
_STEEPEST = 2.5
"""The largest γ. Beyond it, so many draws would be certain that fixing the sample sizes costs dearly."""
_FINE, _COARSE = 0.02, 0.08
"""The relative width of blocks of pooled counts, near the count at which differences hide best, and not."""
_DEVIATIONS = 12
"""A sum over a count's likely values reaches this far on each side."""
_LINE_CAP = 0.3
"""With few outcomes, a steeper line would let one crowded outcome that agrees cancel all the others."""
_BATCH = 500_000
_SPARSE_COUNT, _COUNT_OFFSET, _PEARSON_FLOOR, _LINE_FLOOR, _SCALE = 0.27, 0.4, 2.3, 9.5, 1.08
"""Fitted to make the proven miss least, from 1e4 to 1e6 outcomes. `gammas` shows the part of each."""


@dataclass(frozen=True)
class SplitMixture:
    """The score of one strength, for samples of the sizes `first` and `second`."""

    first: int
    second: int
    epsilon: float
    strength: float

    @property
    def total(self) -> int:
        return self.first + self.second

    @property
    def share(self) -> float:
        """The chance that a draw is in the first sample, under the null."""
        return self.first / self.total

    @property
    def variance(self) -> float:
        """Of one draw's place, under the null."""
        return self.first * self.second / self.total**2

    @property
    def signal(self) -> float:
        """The least noncentrality of Pearson's statistic at distance epsilon."""
        return 4 * self.epsilon**2 * self.variance * self.total

    @property
    def typical_count(self) -> float:
        """Each outcome's pooled count, on the largest uniform support that these samples can test."""
        return min(16 * self.strength * self.total / self.signal**2, self.total)

    @cached_property
    def blocks(self) -> Ints:
        """The first pooled count of each block. An outcome is scored on a subsample of that many draws."""
        starts = [0]
        while starts[-1] <= self.total:
            near = self.typical_count / 4 < starts[-1] < 4 * self.typical_count + 20
            starts.append(starts[-1] + max(int(starts[-1] * (_FINE if near else _COARSE)), 1))
        return np.array(starts[:-1])

    @cached_property
    def gammas(self) -> Floats:
        """γ for each block. Crowded outcomes get less, so that those which agree add little noise."""
        others, typical = np.maximum(self.blocks - 1.0, 1), self.typical_count
        # A weight is γ² times the variance of a draw. The first is best where all outcomes are alike.
        alike_weight = math.sqrt(4 * self.strength / (self.total * typical))
        pearson = 8 * self.strength / self.signal
        pair = math.sqrt(4 * self.strength / (self.total * (typical + _SPARSE_COUNT)))
        filled = alike_weight * ((typical + _COUNT_OFFSET) / (others + _COUNT_OFFSET)) ** (2 / 3)
        weights = np.minimum(filled, _PEARSON_FLOOR * pearson / others)
        # With few samples, outcomes seen twice carry the signal, and a further draw must not dilute it.
        weights = np.maximum(weights, 2 * pair / (others * (others + 1)))
        # Where one outcome holds the whole difference, the score is a line, and needs this slope.
        line = _LINE_FLOOR * (4 * self.strength) ** 2 / (self.signal * self.total)
        weights = np.maximum(_SCALE * weights, min(line, _LINE_CAP * alike_weight))
        return np.where(self.blocks > 1, np.minimum(np.sqrt(weights / self.variance), _STEEPEST), 0.0)

    def components(self, blocks: Ints) -> tuple[Floats, Floats]:
        """The heights at the null mean of two lines, of slopes γ and -γ, whose soft maximum is the score."""
        gammas, r, counts = self.gammas[blocks], self.share, self.blocks[blocks]
        ups, downs = np.expm1(gammas), np.expm1(-gammas)
        # These odds keep the mean chance at `share`, so that an outcome seen once scores 0.
        odds = np.exp(-gammas) * (1 + r * ups) / (1 + r * downs)
        return (
            -np.log1p(1 / odds) - counts * (np.log1p(r * ups) - r * gammas),
            -np.log1p(odds) - counts * (np.log1p(r * downs) + r * gammas),
        )

    def block_scores(self, blocks: Ints, x: Ints) -> Floats:
        """The score when `x` of a block's first count of draws are in the first sample. They broadcast."""
        rising, falling = self.components(blocks)
        moves = self.gammas[blocks] * (x - self.blocks[blocks] * self.share)
        return np.logaddexp(rising + moves, falling - moves)

    def scores(self, pooled: Ints, x: Ints) -> Floats:
        """The score of outcomes with these counts: the mean of the block's score over all subsamples."""
        blocks = np.searchsorted(self.blocks, pooled, side="right") - 1
        dropped, scores = pooled - self.blocks[blocks], self.block_scores(blocks, x)
        spreads = np.sqrt(dropped) / 2
        windows = 2 ** np.ceil(np.log2(2 * _DEVIATIONS * spreads + 2))
        lengths = np.minimum(dropped + 1, windows).astype(np.int64)
        for length in np.unique(lengths[dropped > 0]):
            alike = np.flatnonzero(lengths == length)
            for batch in np.array_split(alike[:, None], min(len(alike), 1 + len(alike) * length // _BATCH)):
                k, seen, lost = pooled[batch], x[batch], dropped[batch]
                start = np.clip(lost * (seen / k) - length // 2, 0, lost + 1 - length).astype(np.int64)
                taken = start + np.arange(length)
                weights = _hypergeometric(taken, lost, seen, k)
                scores[batch[:, 0]] = (weights * self.block_scores(blocks[batch], seen - taken)).sum(axis=1)
        return scores

    @cached_property
    def log_even_split(self) -> float:
        """The log of the chance that a binomial split of all draws gives just these sample sizes."""
        first, total = np.array([self.first]), np.array([self.total])
        return float(log_mass(first, first.astype(float), total)[0])

    @cached_property
    def log_null_mean(self) -> float:
        """Bounds the log of the mean of exp(sum of scores) under the null, given any pooled counts."""
        odds = abs(math.log(self.first / self.second)) + float(self.gammas.max())
        variance = self.total * float(expit(odds) * expit(-odds))
        return math.log(i0e(variance)) - self.log_even_split + 1e-9 + 1e-14 * self.total


def _hypergeometric(taken: Ints, draws: Ints, marked: Ints, total: Ints) -> Floats:
    """The chances of consecutive counts `taken` in each row, which must hold all the likely ones."""
    j = taken.astype(float)
    possible = (j <= marked) & (draws - j <= total - marked)
    ratios = (marked - j + 1) * (draws - j + 1) / np.maximum(j * (total - marked - draws + j), 1)
    logs = np.cumsum(np.log(np.maximum(ratios, 1e-300), where=possible, out=np.zeros_like(j)), axis=1)
    logs = np.where(possible, logs, -np.inf)
    weights = np.exp(logs - logs.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)
