"""Kinds of case for the benchmark of power at 0.05. Each fault has a strength, from 0 for none up to 1."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
import textbook
from scipy import stats

import urnstat as us

NULL_RUNS, SHUFFLES, ROUGH_SHUFFLES = 4000, 499, 79


def pvalues(found, null):
    """Of each statistic, from its values on samples from the null hypothesis."""
    tails = {}
    for name, values in found.items():
        ordered = np.sort(null[name])
        at_least = len(ordered) - np.searchsorted(ordered, values - 1e-9 * np.abs(values))
        tails[name] = (at_least + 1) / (len(ordered) + 1)
    return tails


@cache
def null_of_reals(sizes):
    rng = np.random.default_rng(1)
    samples = [rng.random((NULL_RUNS, size)) for size in sizes]
    return textbook.against_uniform(*samples) if len(sizes) == 1 else textbook.between_reals(*samples)


@dataclass
class Reals:
    """`fault(rng, strength, shape)` draws values. With `other`, they meet a second sample of that size."""

    name: str
    size: int
    reference: object
    fault: Callable
    other: int = 0
    fixed: bool = False

    def draw(self, rng, strength, runs):
        values = self.fault(rng, strength, (runs, self.size))
        return np.hstack([values, self.reference.rvs((runs, self.other), random_state=rng)])

    def textbook(self, samples, rng, rough=False):
        if not self.other:
            return pvalues(textbook.against_uniform(self.reference.cdf(samples)), null_of_reals((self.size,)))
        found = textbook.between_reals(*np.hsplit(samples, [self.size]))
        return pvalues(found, null_of_reals((self.size, self.other)))

    def ours(self, sample):
        if self.other:
            return us.two_sample_test(*np.split(sample, [self.size]))
        return us.identity_test(sample, self.reference)


@dataclass
class Table:
    """`fault(strength)` gives each group's weights. One group is tested against those at strength 0."""

    name: str
    sizes: tuple
    fault: Callable
    ordered: bool = False
    """Whether the outcomes are numbers. The groups are numbers too if they are."""
    fixed: bool = False

    def laws(self, strength):
        weights = np.atleast_2d(np.array(self.fault(strength), dtype=float))
        return weights / weights.sum(axis=1, keepdims=True)

    def draw(self, rng, strength, runs):
        return rng.multinomial(self.sizes, self.laws(strength), (runs, len(self.sizes)))

    def textbook(self, tables, rng, rough=False):
        statistics = textbook.on_ordered if self.ordered else textbook.on_labels
        if len(self.sizes) == 1:
            expected = self.sizes[0] * self.laws(0)
            return pvalues(statistics(tables, expected), statistics(self.draw(rng, 0, NULL_RUNS), expected))
        each = []
        for table in tables:
            table = table[:, table.any(axis=0)] if not self.ordered else table
            shuffled = shuffles(table, ROUGH_SHUFFLES if rough else SHUFFLES, rng)
            each.append(pvalues(statistics(table[None]), statistics(shuffled)))
        return {name: np.concatenate([own[name] for own in each]) for name in each[0]}

    def ours(self, table):
        labels = list(range(table.shape[1])) if self.ordered else text_labels(table.shape[1])
        rows = [us.Counts(dict(zip(labels, row, strict=True))) for row in table.tolist()]
        if len(rows) == 1:
            return us.identity_test(rows[0], dict(zip(labels, self.laws(0)[0], strict=True)))
        if len(rows) == 2:
            return us.two_sample_test(*rows)
        groups = range(len(rows)) if self.ordered else text_labels(len(rows))
        return us.independence_test(dict(zip(groups, rows, strict=True)))


def shuffles(table, size, rng):
    """Tables with the same margins."""
    if len(table) > 2:
        return stats.random_table(table.sum(axis=1), table.sum(axis=0), seed=rng).rvs(size)
    first = rng.multivariate_hypergeometric(table.sum(axis=0), table[0].sum(), size)
    return np.stack([first, table.sum(axis=0) - first], axis=1)


@cache
def text_labels(size):
    """Words whose spelling says nothing of their place."""
    letters = np.random.default_rng(size).integers(ord("a"), ord("z") + 1, (size, 6))
    return ["".join(map(chr, word)) for word in letters.tolist()]


def mixed(rng, shape, share, usual, other):
    return np.where(rng.random(shape) < share, other, usual)


def with_density(rng, shape, density):
    """Draws on 0 to 1."""
    edges = np.linspace(0, 1, 2001)
    below = np.append(0, np.cumsum(density((edges[1:] + edges[:-1]) / 2)))
    return np.interp(rng.random(shape), below / below[-1], edges)


def sliced(law, cuts):
    """The chances of the ranges between cuts, as when a feeling is put on a scale."""
    return np.diff(law.cdf([-np.inf, *cuts, np.inf]))
