"""Cases of several groups and of families, for the benchmark of power at 0.05."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from everyday_cases import Table, text_labels
from scipy import stats

import urnstat as us


@dataclass
class Mixed(Table):
    """An ordered table in which one side is text. The textbook tests still see the true order."""

    text: str = "groups"

    def ours(self, table):
        groups, outcomes = (
            text_labels(size) if side == self.text else range(size)
            for side, size in zip(("groups", "outcomes"), table.shape, strict=True)
        )
        rows = [us.Counts(dict(zip(outcomes, row, strict=True))) for row in table.tolist()]
        return us.independence_test(dict(zip(groups, rows, strict=True)))


@dataclass
class Family:
    """`fault(rng, strength, shape)` draws counts. The textbook tests use the chi-squared law."""

    name: str
    size: int
    fault: Callable
    trials: int | None = None
    fixed: bool = False

    def draw(self, rng, strength, runs):
        return self.fault(rng, strength, (runs, self.size))

    def textbook(self, samples, rng, rough=False):
        means = samples.mean(axis=1).clip(1e-9)
        variances = means * (1 - means / self.trials) if self.trials else means
        wide = stats.chi2.sf(samples.var(axis=1) * self.size / variances, self.size - 1)
        values = np.arange((self.trials or samples.max() + 20) + 1)
        if self.trials:
            chances = stats.binom.pmf(values, self.trials, means[:, None] / self.trials)
        else:
            chances = stats.poisson.pmf(values, means[:, None])
        pearson = [pooled_pearson(own, self.size * fit) for own, fit in zip(samples, chances, strict=True)]
        return {
            "Dispersion": wide,
            "Dispersion, two-sided": 2 * np.minimum(wide, 1 - wide),
            "Pooled Pearson": np.array(pearson),
        }

    def ours(self, sample):
        return us.family_test(us.count(sample), "binomial" if self.trials else "poisson", trials=self.trials)


def pooled_pearson(sample, expected):
    """Neighbours are pooled until each cell expects 5, and the fit takes one degree of freedom."""
    starts, held = [0], 0
    for value, left in enumerate(np.cumsum(expected[::-1])[::-1]):
        if min(held, left) >= 5:
            starts, held = [*starts, value], 0
        held += expected[value]
    seen, due = (np.add.reduceat(own, starts) for own in (np.bincount(sample, None, len(expected)), expected))
    return stats.chi2.sf(((seen - due) ** 2 / due).sum(), len(starts) - 2) if len(starts) > 2 else 1.0


def tilted(base, pattern):
    """Each group's weights are `base` times exp(strength times its row of `pattern`)."""
    return lambda t: np.asarray(base) * np.exp(t * np.asarray(pattern))


def noise(groups, outcomes, seed, scale=2):
    return scale * np.random.default_rng(seed).normal(size=(groups, outcomes))


def block(groups, outcomes, rows, columns, scale=3):
    pattern = np.zeros((groups, outcomes))
    pattern[np.ix_(rows, columns)] = scale
    return pattern


def shifted(cuts, means, law=stats.norm):
    """Each group's feeling is moved by the strength times its entry in `means`, and put on a scale."""
    return lambda t: np.diff(law.cdf(np.array([-np.inf, *cuts, np.inf]) - t * np.array(means)[:, None]))


def zipf(size):
    return 1 / np.arange(1, size + 1)
