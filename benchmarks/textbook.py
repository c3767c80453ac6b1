"""The textbook tests, as statistics of many samples at once. Larger is more extreme."""

import numpy as np
from scipy import special


def against_uniform(pit_values):
    """For rows of real numbers, each put through the reference's distribution function."""
    u = np.sort(pit_values, axis=1).clip(1e-300, 1 - 1e-16)
    n, below, above = u.shape[1], np.log(u), np.log1p(-u)
    i = np.arange(1, n + 1)
    low, high = i - 0.5, n - i + 0.5
    return {
        "Kolmogorov-Smirnov": np.maximum(i / n - u, u - (i - 1) / n).max(axis=1),
        "Anderson-Darling": -(below + above[:, ::-1]) @ (2 * i - 1),
        "Zhang's ZK": (low * (np.log(low / n) - below) + high * (np.log(high / n) - above)).max(axis=1),
        "Zhang's ZA": -(below / high + above / low).sum(axis=1),
        "Zhang's ZC": ((above - below - np.log((n - 0.5) / (i - 0.75) - 1)) ** 2).sum(axis=1),
    }


def between_reals(first, second):
    """For rows of two samples with no ties. Zhang's are those of his 2006 paper."""
    a, b = first.shape[1], second.shape[1]
    n, k = a + b, np.arange(1, a + b + 1)
    is_first = np.argsort(np.hstack([first, second]), axis=1) < a
    seen = np.cumsum(is_first, axis=1)
    pooled, zk, za, zc = (k - 0.5) / n, 0, 0, 0
    for own, size in (is_first, a), (~is_first, b):
        ranks = np.cumsum(own, axis=1)
        cdf = (ranks - 0.5 * own) / size
        zk = zk + size * (special.rel_entr(cdf, pooled) + special.rel_entr(1 - cdf, 1 - pooled))
        za = za - size * (special.entr(cdf) + special.entr(1 - cdf)) / ((k - 0.5) * (n - k + 0.5))
        own_odds = np.log(size / (np.maximum(ranks, 1) - 0.5) - 1)
        zc = zc - own * own_odds * np.log(1 / pooled - 1)
    return {
        "Kolmogorov-Smirnov": np.abs(seen / a - (k - seen) / b).max(axis=1),
        "Anderson-Darling": ((n * seen - a * k) ** 2)[:, :-1] @ (1 / (k * (n - k))[:-1]),
        "Zhang's ZK": zk.max(axis=1),
        "Zhang's ZA": za.sum(axis=1),
        "Zhang's ZC": zc.sum(axis=1),
        "Mann-Whitney": np.abs(is_first @ k - a * (n + 1) / 2),
    }


def _expected(tables):
    rows, columns = tables.sum(axis=2, keepdims=True), tables.sum(axis=1, keepdims=True)
    return rows * columns / rows.sum(axis=1, keepdims=True)


def on_labels(tables, expected=None):
    """For tables of counts with a row for each group, or for one row against its `expected` counts."""
    expected = np.maximum(_expected(tables) if expected is None else expected, 1e-300)
    return {
        "Pearson": ((tables - expected) ** 2 / expected).sum(axis=(1, 2)),
        "G": special.rel_entr(tables, expected).sum(axis=(1, 2)),
        "Fisher": (special.gammaln(tables + 1) - tables * np.log(expected)).sum(axis=(1, 2)),
    }


def on_ordered(tables, expected=None):
    """The same, where the columns are in order. With two rows, the rank test is Mann and Whitney's."""
    fitted = _expected(tables) if expected is None else expected + 0 * tables
    totals = fitted.sum(axis=1, keepdims=True)
    ranks = np.cumsum(totals, axis=2) - totals / 2
    gaps = tables - fitted
    rank_sums, score_sums = (gaps * ranks).sum(axis=2), gaps @ np.arange(tables.shape[2])
    sizes = np.maximum(tables.sum(axis=2), 1)
    return {
        "Pearson": on_labels(tables, expected)["Pearson"],
        "Ranks": (rank_sums**2 / sizes).sum(axis=1),
        "Cochran-Armitage": np.abs(score_sums @ (1 + np.arange(tables.shape[1]))),
    }
