"""k of n items, drawn without replacement, with every set equally likely."""

import math
from functools import cached_property
from typing import Any, NoReturn

import numpy as np

from urnstat._arguments import check_whole
from urnstat._arrays import Floats, Ints
from urnstat._data.laws.law import Law
from urnstat._labels.integers import Array
from urnstat._labels.values import is_numeric, number_array, objects, plain


class Subsets(Law):
    """An outcome is a row of `k` different items, in any order."""

    bounds = None

    def __init__(self, items: Law, k: int) -> None:
        self.items, self.n, self.k = items.layout.outcomes, items.layout.size, check_whole("k", k)
        if self.n >= 2**53:
            raise ValueError(
                "Subsets take fewer than 2**53 items. With more, test the items as single draws."
            )
        if self.k > self.n:
            raise ValueError(f"k={k} is more than the {self.n:,} items. Pass the items first, and then k.")
        self.size, self.width = None, self.k

    def __str__(self) -> str:
        return f"sets of {self.k:,} of {self.n:,} items"

    def positions(self, labels: Array) -> Ints:
        """The place of each label among the items, or -1 if it is none of them."""
        labels = objects([plain(label) for label in labels.tolist()])
        found, known = self.items.locate(number_array(labels.tolist()) if is_numeric(labels) else labels)
        positions = np.full(len(labels), -1)
        positions[known] = found
        return positions

    def pmf(self, labels: Array) -> Floats:
        def is_possible(row: object) -> bool:
            if not isinstance(row, tuple | frozenset) or len(row) != self.k:
                return False
            return len(set(self.positions(objects(list(row))).tolist()) - {-1}) == self.k

        return np.array([is_possible(row) / math.comb(self.n, self.k) for row in labels.tolist()])

    def sample(self, size: int, rng: np.random.Generator) -> Array:
        drawn = np.array([rng.choice(self.n, self.k, replace=False) for _ in range(size)], dtype=np.int64)
        labels = self.items.values(drawn.ravel()) if self.items.labels is None else self.items.labels[drawn]
        return labels.reshape(size, self.k)

    def _refuse(self, *_: Any) -> NoReturn:
        raise ValueError(
            f"The {self} are not listed one by one, so they have no order, distance or plan. They serve as "
            "the reference of identity_test, and of assert_distribution with samples=."
        )

    cdf = ppf = clip = _refuse  # type: ignore[assignment]
    layout = cached_property(_refuse)
