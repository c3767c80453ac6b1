"""Brackets the tail of a table's statistic, given both margins.

The network algorithm is exact, and goes first. If it is too much work, a very far tail gets Chernoff's bound,
and any other a p-value from random tables.
"""

import math
from dataclasses import replace

import numpy as np

from urnstat._arrays import Ints
from urnstat._tails.bracket import Bracket, log_add
from urnstat._tails.two_way.chernoff import log_chernoff_bound
from urnstat._tails.two_way.monte_carlo import bracket_by_sampling
from urnstat._tails.two_way.network import bracket_by_network
from urnstat._tails.two_way.statistic import NAMES, TableStatistic

_LOG_FAR = math.log(1e-14)
"""A bound below this is the answer. Every sampled p-value pays for that, by adding as much."""
_SAMPLED_WIDTH = 0.1
"""A sampled bracket counts as tight up to this relative width."""
_EXACT = 5e-7
"""A bracket of this relative width needs no refining."""
_MOST_REFINED, _QUICK = 100, 0.2
"""Two samples with up to this many outcomes get this part of the network's budget."""


class ObservedTable:
    """A table's filled cells, as their rows, columns and counts. No row or column may be empty."""

    def __init__(self, name: str, rows: Ints, columns: Ints, counts: Ints) -> None:
        if rows.max() > columns.max():
            rows, columns = columns, rows
        self._rows, row_totals = _ranked(rows, counts)
        self._columns, column_totals = _ranked(columns, counts)
        self._counts = counts
        self.statistic = TableStatistic(name, row_totals, column_totals)
        scores = self.statistic.score(counts, row_totals[self._rows], column_totals[self._columns])
        self.score = float(np.sort(scores).sum())

    def exact_tail(self, effort: float = 1.0) -> Bracket | None:
        """The tail by the network algorithm, if that can be afforded."""
        exact = bracket_by_network(self.statistic, self.score, effort)
        if exact and not exact.tight and (bound := self.bound()).log_high < exact.log_high:
            return bound
        return exact

    def bound(self) -> Bracket:
        """A bracket at any size, from the table's own probability to Chernoff's bound."""
        own = replace(self.statistic, name="probability").score(self._counts, 1, 1).sum()
        log_low = self.statistic.log_constant - float(own) - self.statistic.rounding()
        return Bracket(log_low, log_chernoff_bound(self.statistic, self.score), "Chernoff bound", tight=False)

    def tail(self) -> Bracket:
        """The exact tail if it can be had, else a bound if the tail is far, else a sampled p-value."""
        if exact := self.exact_tail():
            return exact
        if (bound := self.bound()).log_high <= _LOG_FAR:
            return bound
        sampled = bracket_by_sampling(self.statistic, (self._rows, self._columns), self._counts, self.score)
        if sampled is None:
            return bound
        # The second term also covers the tables that the sampler cannot draw.
        log_high = min(log_add(sampled.log_high, _LOG_FAR + 0.01), 0.0)
        return Bracket(max(sampled.log_low, bound.log_low), log_high, sampled.method).judged(_SAMPLED_WIDTH)


def refined(bracket: Bracket, name: str, first: Ints, second: Ints) -> Bracket:
    """A bracket for two samples, or the exact tail if that is narrower and quick to find."""
    if name not in NAMES or bracket.within(_EXACT) or len(first) > _MOST_REFINED:
        return bracket
    table = np.array([first, second])
    rows, columns = np.nonzero(table)
    exact = ObservedTable(name, rows, columns, table[rows, columns]).exact_tail(_QUICK)
    return exact if exact and exact.within(_EXACT) else bracket


def _ranked(places: Ints, counts: Ints) -> tuple[Ints, Ints]:
    """Each cell's place once the margin is in ascending order, and that margin."""
    totals = np.bincount(places, counts).astype(np.int64)
    order = np.argsort(totals, kind="stable")
    return np.argsort(order)[places], totals[order]
