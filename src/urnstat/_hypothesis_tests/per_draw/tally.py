"""One pass over the rows, which keeps only sums."""

import math
from typing import NamedTuple

import numpy as np

from urnstat._arrays import Floats, Ints
from urnstat._groups.e_values import ROUNDING

FLOOR = -80.0
"""Logits further below their row's largest are raised to this, whose exponential float32 still holds."""
_SINGLE_ROUNDING = 2e-6
"""What rounding in float32 can add to a log likelihood ratio, for each row."""
_LEAST_ERROR = 1e-9
"""This caps the stakes, so that a variance which underflows in float32 wins nothing."""
_MOST_WAITING = 2**13
_ROWS_KEPT, _NUMBERS_KEPT = 32, 2**17
"""So many rows are kept to fit a temperature, or more if they are short."""

CUTS = np.concatenate(
    [[0], np.outer(10.0 ** np.arange(-9, -1), [1, 2, 3, 5, 7]).ravel(), np.arange(2, 21) / 20]
)
"""Of a row's mass, counted from its least likely outcome."""
BINS = np.array([0, 0.001, 0.01, 0.05, *np.arange(1, 10) / 10, 0.95, 0.99, 0.999, 1])
"""Of stated probability."""
MOST_BINNED = 32
"""With more outcomes than this, only each row's likeliest is grouped by its probability."""
POWERS = np.outer([1, -1], 2 ** np.arange(-9.0, 1)).ravel()
"""Changes in the power to which the rows are raised: 1 / temperature - 1."""
DEVIATIONS = np.outer([1, -1], [2.8, 4.0, 5.6, 8.0]).ravel()
"""More such changes, as the standard errors by which they would move the log loss of all the draws."""
RATES = 2 ** np.arange(-15.0, 0)
"""Parts of the draws that are greedy, or uniform."""
SHIFTS = np.array([1, -1])
MOST_RANKS = 1024
_RANKED_FIRST, _RANKED_WIDTH = 512, 4096
"""Ranking is costly, so after the first rows, only one in k is ranked if they are k times this wide."""


class DrawSummaries(NamedTuple):
    """What the checks need of each draw and its row."""

    probability: Floats
    below: Floats
    """The mass of the outcomes that are less likely, or as likely and of lower index."""
    score: Floats
    """The draw's log probability, less the row's mean of that."""
    variance: Floats
    top: Floats
    """The probability of the row's likeliest outcome."""
    is_top: Floats


class RunningSums:
    """Sums over the draws so far. `finish` must follow the last `add`."""

    def __init__(self, drawn: Ints, width: int, rng: np.random.Generator) -> None:
        self.drawn, self.samples, self.width, self._rng = drawn, len(drawn), width, rng
        self._read = self._settled = 0
        self._waiting: list[DrawSummaries] = []
        self.rounding = 0.0
        self.impossible: list[Ints] = []
        """The numbers of the draws that had probability 0."""
        self.expected = np.zeros(width)
        self.points = np.zeros(len(CUTS) - 1)
        """The draws between neighbouring `CUTS`."""
        self.binned = np.zeros((3, 1 + width * (width <= MOST_BINNED), len(BINS) - 1))
        """Rows, draws and expected draws in each bin: of the likeliest outcome, then of each outcome."""
        self.score = self.variance = 0.0
        self.shifted_scores = np.zeros(len(SHIFTS))
        """What `score` would be if each row went with the draw so many places on."""
        self.tempered = np.zeros(len(POWERS) + len(DEVIATIONS))
        self.greedy, self.uniform = np.zeros((2, len(RATES)))
        self.surprise, self.rarest = 0.0, (1.0, 0)
        """The sum of 1 / probability over the draws; and the least probability, with its draw's number."""
        self.truncated = np.zeros(min(width - 1, MOST_RANKS))
        """The log likelihood ratio of rows cut to their 1, 2, ... likeliest outcomes."""
        self.beyond = np.zeros(len(self.truncated))
        """The draws expected past each cut, in the rows that were ranked."""
        self.ranked = self.deepest = 0
        """`deepest` is the most outcomes that were likelier than a draw, until it passes every cut."""
        self.kept: list[Floats] = []
        self._stride = math.ceil(self.samples / max(_ROWS_KEPT, _NUMBERS_KEPT // width))

    def add(self, logits: Floats) -> None:
        """Takes the next block of rows, which it overwrites."""
        rows, tops = np.arange(len(logits)), logits.argmax(axis=1)
        drawn = self.drawn[self._read + rows]
        if (zero := logits[rows, drawn] == -np.inf).any():
            self.impossible.append(self._read + np.flatnonzero(zero))
        with np.errstate(over="ignore"):
            logits -= logits[rows, tops, None]
        # NumPy's kernels for two arrays are three times as fast as a plain sum, or a maximum with one number.
        ones = np.ones(self.width, logits.dtype)
        np.maximum(logits, FLOOR * ones, out=logits)
        weights, own = np.exp(logits), logits[rows, drawn, None]
        # A plain sum is pairwise. A running one drifts in float32, by far more than is allowed for.
        totals = weights.sum(axis=1).astype(float)
        lesser = logits < own
        if np.count_nonzero(tied := logits == own) > len(drawn):
            lesser |= tied & (np.arange(self.width, dtype=np.int32) < drawn.astype(np.int32)[:, None])
        below = np.vecdot(weights, lesser.astype(weights.dtype)) / totals
        probability = weights[rows, drawn] / totals
        self.expected += (1 / totals).astype(weights.dtype) @ weights
        if self.width <= MOST_BINNED:
            self.binned[:, 1:] += _binned(weights / totals[:, None], drawn[:, None] == np.arange(self.width))
        if self.deepest < len(self.truncated):
            self._rank(logits, own, totals)
        if len(kept := logits[-self._read % self._stride :: self._stride]):
            self.kept.append(kept.copy())
        # Centred on a first guess at their mean, the logits give a variance that does not cancel.
        logits -= (np.vecdot(weights, logits) / totals).astype(logits.dtype)[:, None]
        weights *= logits
        means = np.vecdot(weights, ones) / totals
        variance = np.maximum(np.vecdot(weights, logits) / totals - means**2, 0)
        # A later draw may be past the last column, which is reported when its own row is read.
        neighbours = self.drawn.take(self._read + rows + SHIFTS[:, None], mode="clip").clip(
            max=self.width - 1
        )
        self.shifted_scores += (logits[rows, neighbours] - means).sum(axis=1)
        self._waiting.append(
            DrawSummaries(
                probability, below, logits[rows, drawn] - means, variance, 1 / totals, 1.0 * (drawn == tops)
            )
        )
        self._read += len(drawn)
        self.rounding += len(drawn) * (_SINGLE_ROUNDING if logits.itemsize == 4 else ROUNDING)
        if self._read - self._settled >= _MOST_WAITING:
            self.finish()

    def _rank(self, logits: Floats, own: Floats, totals: Floats) -> None:
        """Bets that no draw comes from beyond the k likeliest outcomes, for each k that has not yet lost."""
        self.deepest = max(self.deepest, int(np.count_nonzero(logits > own, axis=1).max()))
        numbers, cuts = self._read + np.arange(len(own)), len(self.truncated)
        chosen = (numbers < _RANKED_FIRST) | (numbers % math.ceil(self.width / _RANKED_WIDTH) == 0)
        if self.deepest >= cuts or not chosen.any():
            return
        logits = logits[chosen]
        logits.partition(self.width - cuts, axis=1)
        likeliest = np.sort(logits[:, -cuts:], axis=1)[:, ::-1]
        # A draw that ties with the k-th counts as within the cut, so a cut through a tie wins nothing.
        following = np.column_stack([likeliest[:, 1:], logits[:, :-cuts].max(axis=1)])
        masses = np.cumsum(np.exp(likeliest, dtype=float), axis=1) / totals[chosen, None]
        masses = np.where(following < likeliest, np.minimum(masses, 1), 1)
        masses = np.minimum.accumulate(masses[:, ::-1], axis=1)[:, ::-1]
        self.truncated -= np.log(masses).sum(axis=0)
        self.beyond += (1 - masses).sum(axis=0)
        self.ranked += len(logits)

    def finish(self) -> None:
        """Settles the bets on the draws that wait, so that this costs little however few rows a block has."""
        if not self._waiting:
            return
        draws = DrawSummaries(*np.concatenate(self._waiting, axis=1))
        numbers = np.arange(self._settled, self._read) + 1
        self._waiting, self._settled = [], self._read
        points = draws.below + self._rng.random(len(numbers)) * draws.probability
        self.points += np.bincount(np.searchsorted(CUTS[1:-1], points), minlength=len(self.points))
        self.surprise += float(np.sum(1 / draws.probability))
        self.rarest = min(
            self.rarest, (draws.probability.min(), int(numbers[draws.probability.argmin()]) - 1)
        )
        self.binned[:, :1] += _binned(draws.top[:, None], draws.is_top[:, None])

        # A row is known before its draw, so the variance up to it may scale the bet on it.
        variances = self.variance + np.cumsum(draws.variance)
        errors = np.sqrt(variances / numbers * self.samples) + _LEAST_ERROR
        for index, power in enumerate([*POWERS, *(deviation / errors for deviation in DEVIATIONS)]):
            steps = power * draws.score
            gains = np.log1p(steps * (1 + steps / 2)) - np.log1p(power**2 * draws.variance / 2)
            self.tempered[index] += gains.sum()
        self.score, self.variance = self.score + draws.score.sum(), float(variances[-1])
        for sums, ratios in (
            (self.greedy, draws.is_top / draws.top),
            (self.uniform, 1 / (self.width * draws.probability)),
        ):
            sums += [np.log1p(rate * (ratios - 1)).sum() for rate in RATES]


def _binned(probabilities: Floats, came: Floats) -> Floats:
    """For each column and bin: the rows, the draws and the expected draws."""
    columns, bins = probabilities.shape[1], len(BINS) - 1
    # A round probability stays in one bin, whichever way it was rounded.
    cells = (np.searchsorted(BINS[1:-1] - 1e-9, probabilities) + bins * np.arange(columns)).ravel()
    sums = [
        np.bincount(cells, amounts, columns * bins) for amounts in (None, came.ravel(), probabilities.ravel())
    ]
    return np.reshape(sums, (3, columns, bins))
