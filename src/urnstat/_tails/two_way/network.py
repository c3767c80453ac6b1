"""The exact tail, by a network of partial tables (after Mehta and Patel).

Cells are filled one at a time, column by column. A node is what is left of the row totals, an arc is one
cell's count, and a table is a path. Each limit on work is passed at a threshold only if it is passed at all
higher ones, on which the validity of a sampled answer rests: see docs/proofs/groups.md.
"""

import math
from collections.abc import Iterator

import numpy as np

from urnstat._arrays import Bools, Floats, Ints
from urnstat._tails.bracket import Bracket, log_or_floor
from urnstat._tails.budget import Budget, OutOfWork
from urnstat._tails.masses import log_poisson
from urnstat._tails.score_table import spans
from urnstat._tails.two_way.paths import Arcs, tail_of_paths
from urnstat._tails.two_way.statistic import TableStatistic, log_factorials

_MOST_CELLS = 1000
"""With more free cells than this, even a network of few nodes is slow."""
_WORK = 1.2e9
"""For building the network, in modelled nanoseconds. It also keeps memory near 500 MB."""
_STAGE_PRICE = 2e5
_DEPTH = 28.0
"""Arcs that are exp(-_DEPTH) times as likely as the tail seems to be are dropped, and charged to the top."""
_DEEPEST = 660.0
_MOST_INCREMENTS = 10**7
"""Past this product of samples and columns, the least scores of the cells to come are not worked out."""


def bracket_by_network(statistic: TableStatistic, threshold: float, effort: float = 1.0) -> Bracket | None:
    """Brackets P(sum of scores >= threshold), ties included, or gives None if that is too much work."""
    if statistic.freedom > _MOST_CELLS:
        return None
    expected = np.outer(statistic.rows, statistic.columns / statistic.total)
    excess = threshold - statistic.offset
    if statistic.name == "probability":
        excess += float(log_poisson(expected.astype(np.int64), expected).sum())
    least = math.exp(-min(max(excess, 0) + _DEPTH, _DEEPEST))
    threshold -= statistic.rounding(threshold)
    try:
        stages, sure, losses = zip(*_stages(statistic, threshold, least, Budget(effort * _WORK)), strict=True)
        tail = sum(sure) + tail_of_paths(list(stages), threshold, effort)
    except OutOfWork:
        return None
    error = statistic.rounding() * len(stages)
    log_high = min(math.log(tail + sum(losses) + least * 1e-6) + error, 0.0)
    return Bracket(min(log_or_floor(tail) - error, log_high), log_high, "network algorithm").judged(0.01)


def _stages(
    statistic: TableStatistic, threshold: float, least: float, budget: Budget
) -> Iterator[tuple[Arcs, float, float]]:
    """The arcs of each free cell in turn, and the probability of two kinds that are left out.

    The first kind is sure to lead to the tail. The second is too unlikely to follow.
    """
    rows, columns = statistic.rows, statistic.columns
    nodes = rows[:, None].astype(np.min_scalar_type(-2 * statistic.total))
    price = 60 + 4 * nodes.nbytes
    masses: Floats = np.ones(1)
    least_scores, remainder = np.zeros(1), _Remainder(statistic)
    # Rows that the score treats alike are kept sorted, so that their nodes merge.
    alike = np.diff(rows) == 0 if statistic.name == "pearson" else np.ones(len(rows) - 1, dtype=bool)
    for j, row in np.ndindex(len(columns) - 1, len(rows) - 1):
        column, later = int(columns[j]), int(columns[j + 1 :].sum())
        draws, others = nodes.sum(axis=0) - later, nodes[row + 1 :].sum(axis=0)
        budget.spend(_STAGE_PRICE)
        parents, counts, chances, modes, lost = _counts(
            nodes[row], others, draws, masses, least, budget, price
        )
        nodes, scores = nodes.take(parents, axis=1), statistic.score(counts, rows[row], column)
        nodes[row] -= counts
        draws, filled = draws[parents] - counts, [row]
        if row == len(rows) - 2:
            nodes[-1] -= draws
            scores += statistic.score(draws, rows[-1], column)
            draws, filled = np.zeros_like(draws), [row, row + 1]
        ends = j == len(columns) - 2 and len(filled) == 2
        if ends:
            scores += sum(statistic.score(*pair, later) for pair in zip(nodes, rows, strict=True))
        reached, flows = least_scores[parents] + scores, masses[parents] * chances
        ahead = 0.0 if ends else remainder.least(nodes, j, filled[-1], draws)
        kept = (reached + ahead < threshold) | modes
        sure = float(flows[~kept].sum())
        children: Ints = np.zeros(np.count_nonzero(kept), dtype=np.int32)
        if not ends:
            budget.spend(price * len(children))
            nodes, children = _distinct(_sorted(nodes.compress(kept, axis=1), filled, alike))
            masses = np.bincount(children, flows[kept]).astype(float, copy=False)
            least_scores = np.full(nodes.shape[1], np.inf)
            np.minimum.at(least_scores, children, reached[kept])
        yield Arcs(parents[kept], children, scores[kept], chances[kept]), sure, lost


class _Remainder:
    """Lower bounds on the score of the cells to come.

    Each row spreads what it has left as cheaply as it can. A price on each column stands in for its total.
    """

    def __init__(self, statistic: TableStatistic) -> None:
        columns, pearson = statistic.columns, statistic.name == "pearson"
        self._scales = 1 / statistic.rows if pearson else np.ones(len(statistic.rows))
        self._prices = np.zeros(len(columns)) if pearson else np.log(columns)
        self._later_prices = np.cumsum((self._prices * columns)[::-1])[::-1]
        self._rounding = 1e-13 * statistic.total**1.5 * float(np.log(statistic.total))
        # Scores are convex, so the cheapest spread of k samples takes the k least increments.
        self._costs: list[Floats] = []
        increments = np.zeros(0)
        if statistic.total * len(columns) > _MOST_INCREMENTS:
            return
        for j in reversed(range(len(columns))):
            own = np.diff(statistic.score(np.arange(columns[j] + 1), 1, columns[j])) - self._prices[j]
            increments = np.sort(np.concatenate([increments, own]))[: statistic.rows[-1]]
            self._costs.insert(0, np.append(0, np.cumsum(increments)))

    def least(self, nodes: Ints, column: int, row: int, draws: Ints) -> Floats | float:
        """Once this cell is filled, with `draws` samples of its column still to place."""
        if not self._costs:
            return 0.0
        total = draws * self._prices[column] + (self._later_prices[column + 1] - self._rounding)
        for i, left in enumerate(nodes):
            next_column = column + 1 if i <= row else column
            total += self._costs[next_column].take(left) * self._scales[i]
        return total


def _sorted(nodes: Ints, filled: list[int], alike: Bools) -> Ints:
    """Moves the rows that were just filled to their places among the like rows before them."""
    for row in filled:
        while row and alike[row - 1]:
            above, below = nodes[row - 1], nodes[row]
            above[:], below[:] = np.minimum(above, below), np.maximum(above, below)
            row -= 1
    return nodes


def _counts(
    own: Ints, others: Ints, draws: Ints, masses: Floats, least: float, budget: Budget, price: float
) -> tuple[Ints, Ints, Floats, Bools, float]:
    """The arcs that are likely enough, and the probability of the rest.

    Each has its node, count and hypergeometric chance, and a mark if it is its node's likeliest. Those are
    always kept, so that no path ends early.
    """
    balls = own + others
    share = own / np.maximum(balls, 1)
    mean = draws * share
    variance = mean * (1 - share) * (balls - draws) / np.maximum(balls - 1, 1)
    # A hypergeometric count is a sum of independent trials, so Bernstein's inequality holds.
    depth = np.log(np.maximum(masses / least, 3))
    reach = depth / 3 + np.sqrt(depth * (depth / 9 + 2 * variance))
    fewest, most = np.maximum(draws - others, 0), np.minimum(own, draws)
    low = np.maximum(fewest, np.floor(mean - reach).astype(np.int64))
    high = np.minimum(most, np.ceil(mean + reach).astype(np.int64))
    lost = least * (np.count_nonzero(low > fewest) + np.count_nonzero(high < most))
    budget.spend(price * float(np.sum(high - low + 1)))
    _, parents, counts = spans(high - low + 1)
    counts += low[parents]
    margins = log_factorials(np.array([own, others, draws, balls - draws])).sum(axis=0)
    logs = (margins - log_factorials(balls))[parents] - log_factorials(counts)
    for margin in own, draws:
        logs -= log_factorials(margin[parents] - counts)
    logs -= log_factorials((others - draws)[parents] + counts)
    chances = np.exp(logs, out=logs)
    flows = masses[parents] * chances
    modes = counts == np.clip((draws + 1.0) * (own + 1.0) // (balls + 2), low, high).astype(int)[parents]
    kept = (flows >= least) | modes
    lost += float(flows[~kept].sum())
    return parents[kept].astype(np.int32), counts[kept], chances[kept], modes[kept], lost


def _distinct(nodes: Ints) -> tuple[Ints, Ints]:
    """The distinct columns of an array, and the place of each column among them."""
    keys, size = np.zeros(nodes.shape[1], dtype=np.int64), 1
    for row in nodes:
        low = int(row.min())
        width = int(row.max()) - low + 1
        if size * width >= 2**63:
            keys, size = np.unique(keys, return_inverse=True)[1], len(keys)
        keys, size = keys * width + (row - low), size * width
    if size < 8 * len(keys):
        held = np.zeros(size, dtype=bool)
        held[keys] = True
        places = np.cumsum(held, dtype=np.int32)[keys] - 1
    else:
        places = np.unique(keys, return_inverse=True)[1].astype(np.int32)
    examples = np.empty(places.max() + 1, dtype=np.int64)
    examples[places] = np.arange(len(places))
    return nodes.take(examples, axis=1), places
