"""Rows: `python benchmarks/vectors.py listed`, `new`, `subsets` or `time`.

The first two give the rows on each side at which the median p-value reaches 0.01, in steps of 1.4, beside the
better of the energy and MMD tests. Those are not followed past 3,000 rows, which flatters them.
"""

import bisect
import sys
import time

import numpy as np
from common import print_table, seconds
from scipy import stats

import urnstat as us

rng = np.random.default_rng(0)
SIZES = [round(3000 / 1.4**step) for step in range(17, -3, -1)]
RUNS = 61


def normal(n, d):
    return rng.standard_normal((n, d))


def unit(rows, order=2):
    return rows / np.linalg.norm(rows, order, axis=1, keepdims=True)


def factor(d, correlation):
    return np.linalg.cholesky(correlation + (1 - correlation) * np.eye(d))


def changed(d, change):
    """Standard normal rows, and those rows with a change."""
    return lambda n: normal(n, d), lambda n: change(normal(n, d))


def first_is(d, value, others=0.0):
    return np.append(value, np.full(d - 1, others))


LISTED = {
    "One of 20 columns shifts by 0.3": changed(20, lambda x: x + first_is(20, 0.3)),
    "All 20 shift, by 0.3 in all": changed(20, lambda x: x + 0.3 * unit(normal(1, 20))),
    "One of 5 stretches by 1.3": changed(5, lambda x: x * first_is(5, 1.3, 1)),
    "All of 10 stretch by 1.07": changed(10, lambda x: x * 1.07),
    "One pair of 10 has correlation 0.5": changed(10, lambda x: np.c_[x[:, :2] @ factor(2, 0.5).T, x[:, 2:]]),
    "A transposed Cholesky factor": (
        lambda n: normal(n, 2) @ factor(2, 0.3).T,
        lambda n: normal(n, 2) @ factor(2, 0.3),
    ),
    "A sphere from a cube": (lambda n: unit(normal(n, 3)), lambda n: unit(rng.uniform(-1, 1, (n, 3)))),
    "A simplex from uniforms": (lambda n: rng.dirichlet([1] * 4, n), lambda n: unit(rng.random((n, 4)), 1)),
    "A t(4) with a scale for each column": (
        lambda n: normal(n, 4) / np.sqrt(rng.chisquare(4, (n, 1)) / 4),
        lambda n: rng.standard_t(4, (n, 4)),
    ),
    "2% of the rows of 5 are zero": changed(5, lambda x: x * (rng.random((len(x), 1)) > 0.02)),
}


def ring(n, noise):
    return unit(normal(n, 2)) * (1 + noise * normal(n, 1))


def walk(rows, memory):
    for column in range(1, rows.shape[1]):
        rows[:, column] = memory * rows[:, column - 1] + np.sqrt(1 - memory**2) * rows[:, column]
    return rows


def blobs(n, chances):
    return np.array([[0, 0], [4, 0], [0, 4], [4, 4]])[rng.choice(4, n, p=chances)] + normal(n, 2)


def signs(n, d):
    return rng.choice([-1.0, 1.0], (n, d))


NEW = {
    "Two columns shift by 0.7": changed(2, lambda x: x + 0.7),
    "100 columns shift, by 0.8 in all": changed(100, lambda x: x + 0.8 * unit(normal(1, 100))),
    "The widest of 12 columns shifts": (
        lambda n: normal(n, 12) * first_is(12, 30, 1),
        lambda n: (normal(n, 12) + first_is(12, 0.3)) * first_is(12, 30, 1),
    ),
    "A narrow column of 4 shifts": (
        lambda n: normal(n, 4) * first_is(4, 0.2, 1),
        lambda n: (normal(n, 4) + first_is(4, 0.4)) * first_is(4, 0.2, 1),
    ),
    "An autoregression's memory grows": (
        lambda n: walk(normal(n, 8), 0.5),
        lambda n: walk(normal(n, 8), 0.62),
    ),
    "Four clusters change their weights": (
        lambda n: blobs(n, [0.25] * 4),
        lambda n: blobs(n, [0.32, 0.18, 0.18, 0.32]),
    ),
    "A ring thickens": (lambda n: ring(n, 0.1), lambda n: ring(n, 0.16)),
    "5% of the rows form a cluster": changed(
        6, lambda x: np.where(rng.random((len(x), 1)) < 0.05, 1 + 0.3 * x, x)
    ),
    "Normal columns become Laplace": (lambda n: normal(n, 5), lambda n: rng.laplace(0, 0.5**0.5, (n, 5))),
    "One column bends with another": changed(
        4, lambda x: np.c_[0.92 * x[:, 0] + 0.28 * (x[:, 1] ** 2 - 1), x[:, 1:]]
    ),
    "Three signs multiply to 1": changed(
        3, lambda x: np.c_[x[:, :2], np.abs(x[:, 2]) * np.sign(x[:, 0] * x[:, 1])]
    ),
    "Lognormal columns grow by 15%": (
        lambda n: np.exp(normal(n, 6)),
        lambda n: 1.15 * np.exp(normal(n, 6)),
    ),
    "A column of 3 gets two peaks": changed(
        3, lambda x: np.c_[0.6 * x[:, :1] + 0.8 * signs(len(x), 1), x[:, 1:]]
    ),
    "All 30 columns correlate by 0.05": changed(30, lambda x: x @ factor(30, 0.05).T),
}
"""Written once the test was fixed."""


def kernel_pvalue(a, b, energy):
    """The energy test, or MMD with a Gaussian kernel of the median width, by 199 shuffles."""
    rows = np.concatenate([a, b])
    rows = (rows - rows.mean(axis=0)).astype(np.float32)
    lengths = np.square(rows).sum(axis=1)
    width = 2 * np.median(np.square(rows[:, None][:: 1 + len(rows) // 100] - rows[1::3]).sum(axis=2))
    signs = np.tile(np.repeat(np.float32([1, -1]), len(a)), (200, 1))
    signs[1:] = rng.permuted(signs[1:], axis=1)
    values = np.zeros(200)
    for start in range(0, len(rows), 128):
        block = slice(start, start + 128)
        squares = (lengths[block, None] + lengths - 2 * rows[block] @ rows.T).clip(0)
        kernel = -np.sqrt(squares) if energy else np.exp(-squares / width)
        values += ((kernel @ signs.T) * signs.T[block]).sum(axis=0)
    return np.mean(values >= values[0])


def rows_needed(pvalue, samplers, most):
    """The least size at which most runs reach 0.01, by bisection. A lead of eight settles a size."""

    def is_enough(size):
        hits = misses = 0
        while max(hits, misses) <= RUNS // 2 and abs(hits - misses) < 8:
            hit = pvalue(*(sampler(size) for sampler in samplers)) <= 0.01
            hits, misses = hits + hit, misses + (not hit)
        return hits > misses

    sizes = [size for size in SIZES if size < most]
    return [*sizes, most][bisect.bisect_left(sizes, True, key=is_enough)]


def compare(faults):
    ratios = []

    def row(name, samplers):
        best = rows_needed(lambda a, b: kernel_pvalue(a, b, True), samplers, 3000)
        best = rows_needed(lambda a, b: kernel_pvalue(a, b, False), samplers, best)
        ours = rows_needed(lambda a, b: us.two_sample_test(a, b).pvalue, samplers, 8232)
        ratios.append(ours / best)
        return name, best, ours, ratios[-1]

    print_table(["Fault", "Energy or MMD", "urnstat", "Ratio"], (row(*each) for each in faults.items()))
    print(f"Geometric mean {stats.gmean(ratios):.2f}, worst {max(ratios):.2f}")


def subsets():
    """Power at 0.05 and 0.001, when each item's weight is off by a lognormal factor."""
    rows = []
    for n, k, draws, spread in [
        (80, 20, 300, 0.075),
        (49, 6, 100, 0.24),
        (60, 5, 2000, 0.058),
        (10, 5, 100, 0.18),
        (500, 5, 500, 0.19),
    ]:
        ours, plain = [], []
        for _ in range(300):
            drawn = np.argsort(rng.gumbel(size=(draws, n)) + spread * normal(1, n))[:, -k:]
            counts, mean = np.bincount(drawn.ravel(), minlength=n), draws * k / n
            plain.append(stats.chi2.sf(np.square(counts - mean).sum() / mean * (n - 1) / (n - k), n - 1))
            ours.append(us.identity_test(drawn, us.Distribution.subsets(n, k)).pvalue)
        powers = (np.mean(np.less_equal(each, level)) for level in (0.05, 0.001) for each in (plain, ours))
        rows.append((f"{k} of {n}, {draws} draws", *powers))
    print_table(["Sets", "Chi-squared at 0.05", "urnstat", "Chi-squared at 0.001", "urnstat"], rows)


def times():
    def row(n, d):
        laws = stats.multivariate_normal(np.zeros(d)), stats.dirichlet(np.ones(d))
        laws += stats.multinomial(50, np.ones(d) / d), stats.uniform_direction(d)
        works = [(us.two_sample_test, normal(n, d), normal(n, d))]
        works += [(us.identity_test, law.rvs(n, random_state=rng), law) for law in laws]
        return f"{n:,} by {d:,}", *(
            seconds(lambda w=w: str(w[0](*w[1:])), 1, time.process_time) for w in works
        )

    header = ["Rows", "Two samples", "Normal", "Dirichlet", "Multinomial", "Direction"]
    print_table(header, (row(n, d) for n, d in [(25_000, 20), (100_000, 20), (2000, 1000)]))


if __name__ == "__main__":
    {"listed": lambda: compare(LISTED), "new": lambda: compare(NEW), "subsets": subsets, "time": times}[
        sys.argv[1]
    ]()
