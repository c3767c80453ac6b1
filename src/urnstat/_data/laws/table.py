"""A distribution that lists its outcomes."""

from functools import cached_property
from typing import Any

import numpy as np

from urnstat._arrays import Floats
from urnstat._data.laws.law import Law
from urnstat._data.layout import Layout, even_layout
from urnstat._data.outcomes import Listed
from urnstat._labels.integers import Array
from urnstat._labels.order import canonical_order
from urnstat._labels.spelling import as_numbers
from urnstat._labels.text import pool_text
from urnstat._labels.values import are_booleans, comparable, is_numeric, number_array, objects, tally


class Categorical(Law):
    """A probability for each listed outcome."""

    def __init__(self, outcomes: Listed, probabilities: Floats) -> None:
        self.outcomes, self.probabilities, self.size = outcomes, probabilities, outcomes.size
        numeric = outcomes.ordered and not outcomes.missing and is_numeric(outcomes.labels)
        self.bounds = outcomes.span(0, outcomes.size - 1) if numeric else None

    @cached_property
    def layout(self) -> Layout:
        outcomes, probabilities = self.outcomes, self.probabilities
        if not probabilities.all():
            possible = probabilities > 0
            outcomes, probabilities = outcomes.take(possible), probabilities[possible]
        if probabilities[0] == probabilities[-1] and probabilities.min() == probabilities.max():
            return even_layout(outcomes)
        return Layout(outcomes, np.arange(outcomes.size), np.ones(outcomes.size), probabilities)

    @cached_property
    def _cumulative(self) -> Floats:
        sums = np.cumsum(self.probabilities)
        return np.concatenate([[0.0], sums / sums[-1]])

    def pmf(self, labels: Array) -> Floats:
        positions, found = self.outcomes.locate(labels)
        masses = np.zeros(len(labels))
        masses[found] = self.probabilities[positions]
        if self.outcomes.missing and labels.dtype.kind == "O":
            masses[[label is None for label in labels.tolist()]] = self.probabilities[-1]
        return masses

    def cdf(self, numbers: Array) -> Floats:
        return self._cumulative[np.searchsorted(*comparable(self.outcomes.labels, numbers), side="right")]

    def ppf(self, quantiles: Floats) -> Array:
        # A quantile such as 0.8 must not be passed over because 0.7 + 0.1 falls just short of it.
        reach = quantiles * (1 - 4 * np.finfo(float).eps)
        return self.outcomes.labels[np.searchsorted(self._cumulative[1:], reach)]

    def sample(self, size: int, rng: np.random.Generator) -> Array:
        labels = self.outcomes.labels
        if self.outcomes.missing:
            labels = objects([*labels.tolist(), None])
        elif are_booleans(labels):
            labels = labels.astype(bool)
        return labels[np.searchsorted(self._cumulative[1:], rng.random(size), side="right")]

    def clip(self, low: Any, high: Any) -> Law:
        labels, ends = comparable(self.outcomes.labels, number_array([low, high]))
        return make_table(np.clip(labels, ends[:1], ends[1:]), self.probabilities)


def make_table(labels: Any, weights: Floats, *, distinct: bool = False) -> Categorical:
    """The distribution in proportion to the weights of labels, which may repeat or be missing."""
    numbers = None
    if isinstance(labels, list) and set(map(type, labels)) == {str}:
        labels, positions = pool_text(labels)
        weights, missing = np.bincount(positions, weights).astype(float), None
    else:
        labels, weights, missing = tally(labels, weights, distinct=distinct)
        if not is_numeric(labels):
            order = canonical_order(labels)
            labels, weights = labels[order], weights[order]
    # Text that spells different numbers is ordered by value.
    spelled = as_numbers(labels)
    if spelled is not None and spelled is not labels and len(set(spelled.tolist())) == len(labels):
        order = np.argsort(spelled)
        labels, weights, numbers = labels[order], weights[order], spelled[order]
    if missing is not None:
        weights = np.append(weights, missing)
    return Categorical(Listed(labels, missing is not None, numbers), weights / weights.sum())
