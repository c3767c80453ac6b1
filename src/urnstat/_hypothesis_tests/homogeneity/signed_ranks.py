"""Did ordered values rise or fall within their pairs? The sign test and Wilcoxon's signed-rank test."""

import math

import numpy as np
from scipy import special

from urnstat._arrays import Floats, Ints
from urnstat._tails import Bracket
from urnstat._tails.simulation import listed_tail, simulated_tail
from urnstat._tails.single import log_binomial_test

_MOST_SIZES = 32
"""More sizes of change than these are merged, which loses 0.1% of what their ranks show."""
_MOST_CONVOLVED, _MOST_LISTED = 1000, 2**14
_WEIGHTS = (1, 3)
"""For the sign test and Wilcoxon's. Where the first is the better, the second is seldom far behind."""
_RADEMACHER = 3.18
"""A sum with random signs has at most this many times the normal tail (Bentkus and Dzindzalieta, 2015)."""


class SignedRanks:
    """The pairs that changed, by the size of the change. Under the null each rose with chance 1/2."""

    def __init__(self, sizes: Floats, rose: Ints, fell: Ints) -> None:
        kinds = np.unique(sizes, return_inverse=True)[1]
        pairs = np.bincount(kinds, rose + fell)
        if len(pairs) > _MOST_SIZES:
            bins = (np.cumsum(pairs) - pairs / 2) * (_MOST_SIZES / pairs.sum())
            kinds = np.unique(bins.astype(np.int64), return_inverse=True)[1][kinds]
        self.pairs, self.rose = (np.bincount(kinds, each).astype(np.int64) for each in (rose + fell, rose))
        self.total = int(self.pairs.sum())
        self.ranks = 2 * np.cumsum(self.pairs) - self.pairs + 1
        """Twice the mean rank, which is a whole number."""

    def sign_test(self) -> Bracket:
        return Bracket.at(log_binomial_test(int(self.rose.sum()), self.total, 0.5), "sign test")

    def wilcoxon_test(self) -> Bracket:
        if self.total > _MOST_CONVOLVED:
            ranks = self.ranks.astype(float)
            score = abs(ranks @ (2 * self.rose - self.pairs)) / math.sqrt(ranks**2 @ self.pairs)
            log_tail = float(special.log_ndtr(-score * (1 - 1e-12))) + math.log(_RADEMACHER)
        else:
            # Any whole scores give an exact test, and small ones keep the law short.
            scores = np.ceil(self.ranks * min(1, 2 * _MOST_SIZES / self.total)).astype(np.int64)
            law = np.zeros(min(scores @ self.rose, scores @ (self.pairs - self.rose)) + 1)
            law[0] = 1
            for score in np.repeat(scores, self.pairs).tolist():
                law[score:] += law[:-score].copy()
            log_tail = math.log(law.sum()) - self.total * math.log(2) + 1e-9
        return Bracket.at(min(log_tail + math.log(2), 0.0), "Wilcoxon's signed-rank test")

    def both_together(self) -> Bracket:
        """The two, calibrated together. It is the same whichever item of the pairs comes first."""
        rose = np.array(min(self.rose.tolist(), (self.pairs - self.rose).tolist()))
        if math.prod((self.pairs + 1).tolist()) > _MOST_LISTED:
            return simulated_tail(rose, self._draw, self._statistics, _WEIGHTS, [self.pairs, rose])
        every = np.indices((self.pairs + 1).tolist()).reshape(len(rose), -1).T
        chances = special.softmax(-special.betaln(every + 1, self.pairs - every + 1).sum(axis=1))
        return listed_tail(rose, every, chances, self._statistics, _WEIGHTS)

    def _draw(self, rng: np.random.Generator, size: int) -> Ints:
        return rng.binomial(self.pairs, 0.5, (size, len(self.pairs)))

    def _statistics(self, rose: Ints) -> list[Floats]:
        leads = (2 * rose - self.pairs).astype(float)
        return [np.abs(leads.sum(axis=1)), np.abs(leads @ self.ranks)]
