"""Sampled p-values for tables that are too large for the network.

The observed table is weighted and counted with the random ones, whose law depends on the margins alone. That
makes the estimate a valid p-value for any number of them, as docs/proofs/groups.md shows. A margin is then
added, so that it also stays above the exact tail.
"""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy import special

from urnstat._arrays import Bools, Floats, Ints
from urnstat._tails.bracket import Bracket, log_or_floor
from urnstat._tails.two_way import tilted
from urnstat._tails.two_way.statistic import TableStatistic, log_factorials

_MOST_WEIGHTED, _MOST_WEIGHTED_IF_FILLED, _MOST_AFFORDED = 200, 2500, 10_000
"""Free cells up to which weights pay in any table, pay in a well-filled one, and can be afforded at all."""
_TILTED_MEAN, _FEWEST_TILTED = 4, 10_000
"""Tilted tables pay where cells average under this count, if so many of them can be drawn."""
_MOST_PLAIN = 10**7
"""Plain tables take memory for each sample."""
_WEIGHTED_DRAWS = 10**7
_PLAIN_DRAWS = 5 * 10**7
"""Cells or samples that are drawn in all, in a second or two."""
_BATCH, _PLAIN_OVERHEAD = 2**20, 1000
_PATEFIELD_PRICE = 2.5
"""How many times as long a cell takes by the method that suits full tables."""
_MOST_TABLES = 500_000
_STANDARD_ERRORS = 4
"""The margin on each side of an estimate."""
_NORMAL_SCORES = np.array([2.0, 3.7, 5.3, 6.8])
"""Besides the null law, wider ones are drawn from, whose typical tables have these normal scores."""
_SMALL_MEAN, _SMALL_COUNTS = 12, 64
"""A count whose mean is below the first comes from a list, and passes its end with a chance under 1e-23."""
_DROPPED_BITS = 19
"""Margins share a list if they agree to five binary digits, which this leaves of a float32."""
_TILTS = 3
_SPARSE_MEAN = 2
"""Where cells average this count, each power is squared."""
_SEED = 1983


def bracket_by_sampling(
    statistic: TableStatistic, cells: tuple[Ints, Ints], counts: Ints, threshold: float
) -> Bracket | None:
    """For the table whose filled `cells` hold `counts`, by the sampler that suits its margins, if any."""
    freedom, mean = statistic.freedom, statistic.total / len(statistic.rows) / len(statistic.columns)
    sparse = mean < (_SMALL_MEAN if statistic.name == "pearson" else _TILTED_MEAN)
    weights_pay = freedom <= (_MOST_WEIGHTED_IF_FILLED if mean > _SMALL_MEAN else _MOST_WEIGHTED)
    if sparse and tilted.affordable(statistic) >= _FEWEST_TILTED:
        sampler = bracket_by_tilted_tables
    elif not weights_pay and statistic.total <= _MOST_PLAIN:
        return bracket_by_plain_tables(statistic, threshold)
    elif freedom <= _MOST_AFFORDED:
        sampler = bracket_by_weighted_tables
    else:
        return None
    table = np.zeros((len(statistic.rows), len(statistic.columns)), dtype=np.int64)
    table[cells] = counts
    return sampler(statistic, table, threshold)


def bracket_by_tilted_tables(statistic: TableStatistic, observed: Ints, threshold: float) -> Bracket:
    """By importance sampling of whole columns, which suits sparse tables."""
    size = min(tilted.affordable(statistic), _MOST_TABLES)
    scores, logs = tilted.weighted_scores(statistic, observed, size, np.random.default_rng(_SEED))
    # One weight this large already makes the p-value 1.
    logs = np.minimum(logs[scores >= threshold - statistic.rounding(threshold)], math.log(size + 1))
    return _bracket(np.exp(logs + statistic.rounding()), size + 1, f"importance sampling of {size:,} tables")


class _Proposal:
    """Fills the cells of many tables at once. The first table is the observed one.

    Each table has one of a few laws, which raise every cell's hypergeometric probabilities to one power.
    """

    def __init__(self, statistic: TableStatistic, size: int) -> None:
        chi_squares = special.chdtri(statistic.freedom, special.ndtr(-_NORMAL_SCORES))
        powers = np.append(1, statistic.freedom / chi_squares)
        # Sparse cells spread less under the same power.
        cells = len(statistic.rows) * len(statistic.columns)
        self._powers = powers ** (1 + _SPARSE_MEAN * cells / statistic.total)
        self._rng = np.random.default_rng(_SEED)
        self._laws = self._rng.integers(len(powers), size=size)
        self._logs = np.zeros((size, len(powers)))

    def log_chances(self, tables: Bools) -> Floats:
        """Of the cells so far, under the mixture of the laws."""
        return special.logsumexp(self._logs[tables], axis=1) - math.log(len(self._powers))

    def draw(
        self, own: Ints, draws: Ints, balls: Ints, observed: int, left: tuple[int, int]
    ) -> tuple[Ints, Bools]:
        """One cell's counts, and which are possible. Its column and its row have `left` cells to fill.

        Of the four counts that the cell settles, the rarest is drawn.
        """
        other_row, other_column = 2 * own > balls, 2 * draws > balls
        marked, taken = np.minimum(own, balls - own), np.minimum(draws, balls - draws)
        # This cell's count is shift + sign * the rarest count.
        signs = np.where(other_row == other_column, 1, -1)
        shifts = other_row * draws + other_column * own - (other_row & other_column) * balls
        rarest = np.empty_like(own)
        small = marked * taken.astype(float) < _SMALL_MEAN * (balls + 1.0)
        for chosen, method in (small, partial(self._from_lists, left)), (~small, self._from_normals):
            if chosen.any():
                first = int(signs[0] * (observed - shifts[0])) if chosen[0] else None
                at = slice(None) if chosen.all() else np.flatnonzero(chosen)
                rarest[at], logs = method(marked[at], taken[at], balls[at], self._laws[at], first)
                self._logs[at] += logs
        counts = np.clip(rarest, 0, np.minimum(marked, taken))
        return shifts + signs * counts, counts == rarest

    def _from_lists(
        self, left: tuple[int, int], marked: Ints, taken: Ints, balls: Ints, laws: Ints, first: int | None
    ) -> tuple[Ints, Floats]:
        """Small counts, from lists for margins that are rounded up. One past its list comes back as -1."""
        one, other, powers = _round_up(marked), _round_up(taken), self._powers
        growth = np.maximum(one * other.astype(float), 1) / np.maximum(marked * taken.astype(float), 1)
        # Each rounded margin is 12 bits of a float32, so the three pack into one key for their list.
        bits = np.array([one, other, _round_up(balls * growth)]).view(np.int32) >> _DROPPED_BITS
        keys, classes = np.unique(
            bits[0].astype(np.int64) << 24 | bits[1] << 12 | bits[2], return_inverse=True
        )
        codes = (keys >> np.array([[24], [12], [0]]) & 4095) << _DROPPED_BITS
        a, n, total = codes.astype(np.int32).view(np.float32).astype(float)[:, :, None]
        width = min(1 << int(np.minimum(a, n).max()).bit_length(), _SMALL_COUNTS)
        x = np.arange(width - 1.0)
        ratios = (a - x).clip(0) * (n - x).clip(0) / ((x + 1) * ((total - a - n).clip(0) + x + 1))
        logs = np.zeros((len(keys), width))
        np.cumsum(np.log(np.maximum(ratios, 1e-300)), axis=1, out=logs[:, 1:])
        # The flatter the law, the more evenly a row or a column spreads its samples.
        mean, even = a * n / np.maximum(total, a + n).clip(1), np.minimum(n / left[0], a / left[1])
        chances = _flattened(logs, powers, mean**powers * np.maximum(mean, even.clip(0, 1)) ** (1 - powers))
        sums = np.cumsum(chances, axis=2)
        lists = classes * len(powers) + laws
        targets, places = self._rng.random(len(laws)) * sums[:, :, -1].ravel()[lists], lists * width
        # A binary search for each table's target, in its own list.
        for step in 1 << np.arange(width.bit_length() - 1)[::-1]:
            places += step * (sums.ravel()[places + (step - 1)] <= targets)
        counts = places - lists * width
        if first is not None:
            counts[0] = first if first < width else -1
        log_chances = np.log(chances.transpose(0, 2, 1)).reshape(-1, len(powers))
        return counts, log_chances.take(classes * width + counts, axis=0)

    def _from_normals(
        self, marked: Ints, taken: Ints, balls: Ints, laws: Ints, first: int | None
    ) -> tuple[Ints, Floats]:
        """Larger counts, as skewed normal values that are rounded, with the log densities of those values."""
        p, q, powers = marked / balls, taken / balls, self._powers
        mean = marked * q
        spread = np.sqrt(mean * (1 - p) * (1 - q) + 1 / 12)
        skew = (1 - 2 * p) * (1 - 2 * q) / (6 * spread)
        z = self._rng.standard_normal(len(laws)) / np.sqrt(powers)[laws]
        if first is not None:
            gap = (first + self._rng.random() - 0.5 - mean[0]) / spread[0] + skew[0]
            z[0] = 2 * gap / (1 + math.sqrt(1 + 4 * skew[0] * gap))
        slopes = spread * (1 + 2 * skew * z)
        counts = np.where(slopes > 0, np.rint(mean + spread * (z + skew * (z * z - 1))), -1).astype(np.int64)
        logs = np.multiply.outer(z * z, -powers / 2) + np.log(powers / (2 * math.pi)) / 2
        return counts, logs - np.log(np.maximum(slopes, 1e-300))[:, None]


def bracket_by_weighted_tables(statistic: TableStatistic, observed: Ints, threshold: float) -> Bracket:
    """By importance sampling of single cells. `observed` is in the order of the margins."""
    rows, columns = statistic.rows, statistic.columns
    size = min(_WEIGHTED_DRAWS // statistic.freedom, _MOST_TABLES) + 1
    proposal, unplaced = _Proposal(statistic, size), np.repeat(rows[:, None], size, axis=1)
    scores, log_null = np.zeros(size), np.full(size, statistic.log_constant)
    for j, column in enumerate(columns.tolist()):
        draws, balls = np.full(size, column), np.full(size, columns[j:].sum())
        for i, own in enumerate(unplaced):
            left = len(rows) - i, len(columns) - j
            if min(left) == 1:
                counts = np.minimum(own, draws)
            else:
                counts, possible = proposal.draw(own, draws, balls, observed[i, j], left)
                log_null[~possible] = -np.inf
            scores += statistic.score(counts, rows[i], column)
            log_null -= log_factorials(counts)
            draws -= counts
            balls -= own
            own -= counts
    hits = scores >= threshold - statistic.rounding(threshold)
    weights = np.exp(log_null[hits] - proposal.log_chances(hits) + statistic.rounding())
    return _bracket(weights, size, f"importance sampling of {size - 1:,} tables")


def _flattened(logs: Floats, powers: Floats, means: Floats) -> Floats:
    """Each row of log masses times each power, as probabilities that are tilted to about these means.

    Without the tilt, sparse rows would spend their samples in their first cells.
    """
    x, terms = np.arange(logs.shape[1]), logs[:, None, :] * powers[:, None]
    for _ in range(_TILTS):
        chances = np.exp(np.maximum(terms, -600))
        chances /= chances.sum(axis=2, keepdims=True)
        mean = chances @ x + 1e-9
        variance = np.maximum(chances @ x**2 - mean**2, 1e-3 * mean)
        terms += (np.log((means + 1e-9) / mean) * mean / variance).clip(-2, 2)[:, :, None] * x
    return chances


def _round_up(values: Ints | Floats) -> Floats:
    """To five binary digits."""
    bits = values.astype(np.float32).view(np.int32)
    return (-(-bits >> _DROPPED_BITS) << _DROPPED_BITS).view(np.float32)


def bracket_by_plain_tables(statistic: TableStatistic, threshold: float) -> Bracket:
    """By tables from the null hypothesis itself."""
    scores = np.fromiter(_random_scores(statistic), float)
    hits = np.count_nonzero(scores >= threshold - statistic.rounding(threshold))
    return _bracket(np.ones(hits + 1), len(scores) + 1, f"Monte Carlo test with {len(scores):,} tables")


def _random_scores(statistic: TableStatistic) -> Iterator[float]:
    """The scores of random tables with these margins. A very sparse table is made by shuffling samples."""
    rows, columns, rng = statistic.rows, statistic.columns, np.random.default_rng(_SEED)
    cells = len(rows) * len(columns)
    if statistic.total > cells / 4:
        from scipy.stats import random_table

        law, batch = random_table(rows, columns, seed=rng), max(_BATCH // cells, 1)
        method, price = ("patefield", _PATEFIELD_PRICE) if statistic.total > 5 * cells else ("boyett", 1)
        for _ in range(max(int(_PLAIN_DRAWS / (price * cells * batch + statistic.total / 4)), 1)):
            tables = law.rvs(batch, method=method)
            yield from statistic.score(tables.astype(np.int64), rows[:, None], columns).sum(axis=(1, 2))
    else:
        firsts = np.repeat(np.arange(len(rows)) * len(columns), rows)
        seconds = np.repeat(np.arange(len(columns)), columns)
        for _ in range(_PLAIN_DRAWS // (statistic.total + _PLAIN_OVERHEAD)):
            rng.shuffle(seconds)
            held, counts = np.unique(firsts + seconds, return_counts=True)
            i, j = np.divmod(held, len(columns))
            yield statistic.score(counts, rows[i], columns[j]).sum()


def _bracket(weights: Floats, size: int, method: str) -> Bracket:
    """From the weights of those among `size` tables that reach the threshold."""
    estimate = float(weights.sum()) / size
    error = _STANDARD_ERRORS * math.sqrt(max(float(np.square(weights).sum()) / size - estimate**2, 0) / size)
    # Where few tables carry the estimate, its standard error is itself unsure.
    error += _STANDARD_ERRORS**2 / 2 * float(weights.max(initial=0)) / size
    log_high = min(log_or_floor(estimate + error), 0.0)
    return Bracket(min(log_or_floor(estimate - error), log_high), log_high, method)
