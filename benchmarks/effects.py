"""Effects: their width, time and coverage, the proven bounds beside them, and the power of pairs."""

import time
from itertools import product

import numpy as np
from common import print_table
from scipy import optimize, special, stats

import urnstat as us
from urnstat._intervals import effects

TABLES = [(30, 60, 30, 60), (30, 1000, 30, 1000), (30, 10**6, 60, 10**6), (394, 3937, 472, 3937)]
TABLES += [
    (10**5, 10**6, 103_000, 10**6),
    (30, 1000, 3000, 10**5),
    (30, 1000, 300, 1000),
    (300, 1000, 30, 10**5),
]
NOISES = {"normal": stats.norm(), "uniform": stats.uniform(-1.7, 3.4), "Cauchy": stats.cauchy(0, 0.7)}
RUNS = 300


def melded_low(x, m, y, n):
    """The lower end of the difference, by quadrature."""
    nodes = stats.beta(x + 1, m - x).ppf(special.expit(z := np.linspace(-25, 25, 4001)))
    weights = special.softmax(stats.logistic.logpdf(z))
    return optimize.brentq(
        lambda t: weights @ special.betainc(y, n - y + 1, np.clip(nodes + t, 0, 1)) - 0.025, -1, 1, xtol=1e-14
    )


def widths():
    for x, m, y, n in TABLES:
        table = [[x, m - x], [y, n - y]]
        result, start = us.two_sample_test(*map(us.Counts, table)), time.process_time()
        effect, seconds = result.effect(0), time.process_time() - start
        low, high = melded_low(x, m, y, n), -melded_low(y, n, x, m)
        size = max(high, -low) - max(low, -high, 0)
        apart, related = result.distance(), us.independence_test(table).distance()
        factors = [
            np.ptp(effect.difference) / (high - low),
            np.ptp(result.ratios()[0]) / np.ptp(effect.ratio),
            (apart.high - apart.low) / size,
            (related.high - related.low) / (size * 2 * m * n / (m + n) ** 2),
        ]
        yield f"{x} of {m}, {y} of {n}", f"{1000 * seconds:.1f}", *(f"{factor:.3f}" for factor in factors)


def worst_miss(measures, chances, p, q):
    """The greatest chance that one end of one measure is wrong, over the laws in the rows of `chances`."""
    truths = np.array([q - p, q / p, q * (1 - p) / (p * (1 - q))]).T[:, None]
    wrong = np.array([measures[..., 1] > truths, measures[..., 2] < truths])
    return f"{np.einsum('lt,eltm->elm', chances, wrong).max():.4f}"


def coverage():
    p, q = np.array(list(product(special.expit(np.linspace(-5, 5, 61)), repeat=2))).T
    for m, n in ((5, 5), (3, 60), (10, 40), (30, 30)):
        x, y = np.array(tables := list(product(range(m + 1), range(n + 1)))).T
        measures = np.array([effects.between_samples((i, m), (j, n), 0.05, anytime=False) for i, j in tables])
        chances = stats.binom.pmf(x, m, p[:, None]) * stats.binom.pmf(y, n, q[:, None])
        yield f"{m} and {n}", worst_miss(measures, chances, p, q)
    laws = np.random.default_rng(0).dirichlet([0.7] * 4, 3000)
    for size in (5, 10, 20):
        tables = np.array([(*t, size - sum(t)) for t in product(range(size + 1), repeat=3) if sum(t) <= size])
        measures = np.array([effects.within_pairs(*table[:3].tolist(), size, 0.05) for table in tables])
        chances = special.softmax(np.log(laws) @ tables.T - special.gammaln(tables + 1).sum(axis=1), axis=1)
        yield f"{size} pairs", worst_miss(measures, chances, laws[:, 1] + laws[:, 2], laws[:, 0] + laws[:, 2])


def power():
    rng = np.random.default_rng(0)
    for (name, noise), size, rounded in product(NOISES.items(), (20, 300), (False, True)):
        before = 3 * rng.normal(size=(RUNS, size))
        after = before + 2.5 / size**0.5 + noise.rvs((RUNS, size), random_state=rng)
        before, after = (np.round(side).astype(int) if rounded else side for side in (before, after))
        ours = [us.two_sample_test(a, b, paired=True).pvalue for a, b in zip(before, after, strict=True)]
        rose, fell = (after > before).sum(axis=1), (after < before).sum(axis=1)
        signs = 2 * stats.binom.cdf(np.minimum(rose, fell), rose + fell, 0.5)
        ranks = [stats.wilcoxon(changes).pvalue for changes in after - before]
        powers = np.mean(np.array([ours, signs, ranks]) <= 0.05, axis=1)
        yield f"{size} pairs, {name}{', rounded' if rounded else ''}", *(f"{each:.2f}" for each in powers)


if __name__ == "__main__":
    print_table(["Data", "ms", "effect", "ratios", "distance", "distance of the table"], widths())
    print_table(["Sizes", "Worst chance that an end is wrong"], coverage())
    print_table(["Shift", "paired=True", "Sign test", "Wilcoxon"], power())
