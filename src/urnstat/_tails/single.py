"""Log tails of one binomial or hypergeometric count: never below the truth, and finite however small.

Every function broadcasts its arguments. The excess over the true tail is about a relative 1e-9, and at most
1e-5 once the count's standard deviation is in the hundreds.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from urnstat._arrays import Floats
from urnstat._tails.masses import log_poisson

MOST_EXCESS = 1e-5
"""The most by which a log tail here is above the truth, but for the rounding of a very large log."""
_MOST_TERMS = 4096
_FISHER_TERMS = 900
"""Enough for tails that lead away from the mean."""
LEAST_TRUSTED = 1e-200
"""Below this, the incomplete beta function may have underflowed on the way."""


def log_binomial_tail(
    counts: ArrayLike, trials: ArrayLike, probability: ArrayLike, *, upper: ArrayLike = True
) -> Floats:
    """log P(X >= counts) where `upper`, else log P(X <= counts), for X ~ Binomial(trials, probability)."""
    (k, n, p, up), shape = _flat(counts, trials, probability, upper)
    # A lower tail is the upper tail of the failures.
    hits, chance, rest = np.where(up, k, n - k), np.where(up, p, 1 - p), np.where(up, 1 - p, p)
    tails = np.where(hits > 0, 0.0, 1.0)
    possible = (hits > 0) & (hits <= n) & (chance > 0)
    above, below = possible & (up == 1), possible & (up == 0)
    tails[above] = special.betainc(k[above], (n - k + 1)[above], p[above])
    tails[below] = special.betaincc(k[below] + 1, (n - k)[below], p[below])
    with np.errstate(divide="ignore"):
        logs = np.log(tails)
    deep = possible & ~(tails > LEAST_TRUSTED)
    if deep.any():
        table = np.array([hits, n - hits, chance, rest])[:, deep]
        mean, variance = (n * chance)[deep], (n * chance * rest)[deep]
        logs[deep] = _log_series(table, _BINOMIAL_STEP, _log_binomial, _binomial_ratio, mean, variance)
    return _round_up(logs, k - n * p, n * p).reshape(shape)


def log_hypergeometric_tail(
    counts: ArrayLike,
    draws: ArrayLike,
    marked: ArrayLike,
    total: ArrayLike,
    *,
    upper: ArrayLike = True,
    terms: int = _MOST_TERMS,
) -> Floats:
    """log P(X >= counts) where `upper`, else log P(X <= counts), for X marked among `draws` of `total`.

    Fewer `terms` are quicker, with an excess of about 10 / terms^2.
    """
    (k, n, good, balls, up), shape = _flat(counts, draws, marked, total, upper)
    # A lower tail is the upper tail of the unmarked balls.
    k, good = np.where(up, k, n - k), np.where(up, good, balls - good)
    table = np.array([k, n - k, good - k, balls - n - good + k])
    mean = n * (good / balls)
    variance = mean * (1 - good / balls) * (1 - n / balls)
    certain = (table[0] <= 0) | (table[3] <= 0) | (k < mean - 8 * np.sqrt(variance) - 30)
    impossible = (table[1] < 0) | (table[2] < 0)
    logs = np.where(impossible, -np.inf, 0.0)
    rest = ~(certain | impossible)
    if rest.any():
        logs[rest] = _log_series(
            table[:, rest], _TABLE_STEP, log_table_mass, _table_ratio, mean[rest], variance[rest], terms
        )
    return _round_up(logs, k - mean, mean).reshape(shape)


def log_binomial_test(count: int, trials: int, probability: float) -> float:
    """The log of the chance of a count no likelier than this one: the two-sided exact binomial test."""

    def log_pmf(k: Floats) -> Floats:
        return _log_binomial(np.array(np.broadcast_arrays(k, trials - k, probability, 1 - probability)))

    ends = _unlikely_ends(log_pmf, count, 0, trials, (trials + 1) * probability)
    return _log_both_tails(log_binomial_tail(ends, trials, probability, upper=[False, True]))


def log_fisher_test(count: int, draws: int, marked: int, total: int) -> float:
    """The same for a hypergeometric count: Fisher's two-sided exact test."""

    def log_pmf(k: Floats) -> Floats:
        return log_table_mass(np.array([k, draws - k, marked - k, total - draws - marked + k]))

    least, most = max(0, draws + marked - total), min(draws, marked)
    if 2 * draws == total:  # The law is symmetric.
        ends = sorted([count, marked - count])
    else:
        ends = _unlikely_ends(log_pmf, count, least, most, (draws + 1) * (marked + 1) / (total + 2))
    return _log_both_tails(
        log_hypergeometric_tail(ends, draws, marked, total, upper=[False, True], terms=_FISHER_TERMS)
    )


def _unlikely_ends(
    log_pmf: Callable[[Floats], Floats], count: int, least: int, most: int, peak: float
) -> list[int]:
    """`count`, and the first count on the other side of the mode that is no likelier, in ascending order."""
    toward = 1 if count <= peak else -1
    likely = count
    unlikely = most + 1 if toward > 0 else least - 1
    # The answer is nearly always among the first probes, which surround the mirror image of the count.
    probes = round(2 * peak - 1 - count) + toward * np.arange(-32.0, 33)
    while abs(unlikely - likely) > 1:
        probes = probes[(toward * (probes - likely) > 0) & (toward * (unlikely - probes) > 0)]
        logs = log_pmf(np.append(probes, count))
        above = np.flatnonzero(logs[:-1] > logs[-1] + 1e-9 + 1e-13 * abs(logs[-1]))
        likelier = above[-1] + 1 if len(above) else 0
        if likelier > 0:
            likely = int(probes[likelier - 1])
        if likelier < len(probes):
            unlikely = int(probes[likelier])
        probes = np.round(np.linspace(likely, unlikely, min(abs(unlikely - likely) + 1, 200)))
    return sorted([count, unlikely])


def _log_both_tails(logs: Floats) -> float:
    return min(float(np.logaddexp(*logs)), 0.0)


def _flat(*arguments: ArrayLike) -> tuple[Floats, tuple[int, ...]]:
    """The arguments, broadcast and flattened into one row of floats each, and their common shape."""
    shape = np.broadcast(*arguments).shape
    rows = np.empty((len(arguments), *shape))
    for index, argument in enumerate(arguments):
        rows[index] = argument
    return rows.reshape(len(arguments), -1), shape


def _round_up(logs: Floats, gaps: Floats, means: Floats) -> Floats:
    """Adds more than rounding can take. A relative error in the mean moves a log tail by gap times it."""
    return np.minimum(logs * (1 - 1e-13) + 1e-12 + 1e-14 * (np.abs(gaps) + np.sqrt(means)), 0.0)


def _log_series(
    table: Floats,
    step: Floats,
    log_pmf: Callable[[Floats], Floats],
    ratio: Callable[[Floats], Floats],
    mean: Floats,
    variance: Floats,
    most_terms: int = _MOST_TERMS,
) -> Floats:
    """Bounds the sum of a log-concave mass function from each column of `table` on, in steps of `step`.

    Long sums go in strides. Log-concavity puts the terms of a stride, and all that follow the last one, below
    the geometric series that its first two terms begin.
    """
    decay = -np.log(np.clip(ratio(table), 1e-300, 1 - 1e-15))
    reach = np.maximum(mean - table[0], 0) + np.minimum(7 * np.sqrt(variance) + 12, 25 / decay) + 2
    widths = np.minimum(2 ** np.ceil(np.log2(np.maximum(reach, 64))), most_terms)
    logs = np.empty(len(mean))
    for width in np.unique(widths):
        chosen = widths == width
        strides = np.ceil(reach[chosen] / width)[:, None]
        tables = table[:, chosen, None] + step * (strides * np.arange(width + 1))
        inside = (tables >= 0).all(axis=0)
        tables = np.where(inside, tables, tables[:, :, :1])
        ratios = np.where(inside, ratio(tables), 0)
        if strides.max() == 1:
            first = log_pmf(tables[:, :, 0])
            terms = np.ones_like(ratios)
            np.cumprod(ratios[:, :-1], axis=1, out=terms[:, 1:])
            sums = terms[:, :-1].sum(axis=1)
        else:
            log_terms = np.where(inside, log_pmf(tables), -np.inf)
            first = log_terms[:, 0]
            terms = np.exp(log_terms - first[:, None])
            slopes = np.log(np.maximum(ratios, 1e-300))
            stride_sums = terms * strides * special.exprel(strides * slopes) / special.exprel(slopes)
            sums = stride_sums[:, :-1].sum(axis=1)
        logs[chosen] = first + np.log(sums + terms[:, -1] / (1 - ratios[:, -1]))
    return logs


# A binomial is the column (hits, misses, and the chance of each). A hypergeometric is its 2 x 2 table.
_BINOMIAL_STEP = np.array([1.0, -1, 0, 0])[:, None, None]
_TABLE_STEP = np.array([1.0, -1, -1, 1])[:, None, None]


def _binomial_ratio(column: Floats) -> Floats:
    return column[1] * column[2] / ((column[0] + 1) * column[3])


def _table_ratio(table: Floats) -> Floats:
    return table[1] * table[2] / ((table[0] + 1) * (table[3] + 1))


def _log_binomial(column: Floats) -> Floats:
    trials = column[0] + column[1]
    counts = np.array([*column[:2], trials], dtype=np.int64)
    logs = log_poisson(counts, np.array([*(trials * column[2:]), trials]))
    return logs[0] + logs[1] - logs[2]


def log_table_mass(table: Floats) -> Floats:
    """The log probability of each column (a, b, c, d), as a 2 x 2 table with its margins fixed."""
    a, b, c, d = table
    top, bottom, left, right, total = a + b, c + d, a + c, b + d, a + b + c + d
    means = np.array([top * left, top * right, bottom * left, bottom * right]) / total
    margins = np.array([total, top, bottom, left, right])
    logs = log_poisson(np.concatenate([table, margins]).astype(np.int64), np.concatenate([means, margins]))
    return logs[:5].sum(axis=0) - logs[5:].sum(axis=0)
