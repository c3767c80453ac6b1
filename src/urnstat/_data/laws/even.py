"""The uniform distribution on a range, in constant memory."""

from functools import cached_property
from typing import Any

import numpy as np

from urnstat._arrays import Floats
from urnstat._data.laws.law import Law
from urnstat._data.laws.pieces import Pieces
from urnstat._data.laws.table import make_table
from urnstat._data.layout import Layout, even_layout
from urnstat._data.outcomes import Progression
from urnstat._labels.integers import Array, first_true, floors, integer_type, overflow_safe, random_below

_MOST_LISTED = 2**24


class Even(Law):
    """Equal probability on each integer of a progression."""

    size: int
    bounds: tuple[int, int]

    def __init__(self, outcomes: Progression) -> None:
        self.outcomes, self.size, self.bounds = outcomes, outcomes.size, outcomes.span(0, outcomes.size - 1)

    @cached_property
    def layout(self) -> Layout:
        return even_layout(self.outcomes)

    def pmf(self, labels: Array) -> Floats:
        return self.outcomes.locate(labels)[1] * (1 / self.size)

    def cdf(self, numbers: Array) -> Floats:
        low, high = self.bounds
        values = floors(numbers, low - 1, high)
        offsets = values.astype(np.result_type(values, overflow_safe([low, high, self.outcomes.step]))) - low
        return (offsets // self.outcomes.step + 1).astype(float) / float(self.size)

    def ppf(self, quantiles: Floats) -> Array:
        highs = np.repeat(overflow_safe([self.size - 1]), len(quantiles))
        positions = first_true(
            lambda x: (x + 1).astype(float) / float(self.size) >= quantiles, highs * 0, highs
        )
        return self.outcomes.values(positions)

    def sample(self, size: int, rng: np.random.Generator) -> Array:
        dtype = integer_type(0, self.size - 1)
        if dtype.kind == "O":
            return self.outcomes.values(random_below(np.full(size, self.size, dtype=object), rng))
        return self.outcomes.values(rng.integers(self.size, size=size, dtype=dtype))

    def clip(self, low: Any, high: Any) -> Law:
        return self.expand().clip(low, high)

    def expand(self) -> Law:
        """The same distribution, stored in a way that allows unequal probabilities."""
        low, high = self.bounds
        if self.outcomes.step == 1:
            return Pieces(overflow_safe([low, high + 1]), np.ones(1), np.ones(1))
        if self.size > _MOST_LISTED:
            raise ValueError(
                f"This needs a list of the {self.size:,} outcomes of a range with step {self.outcomes.step}, "
                f"and the limit is {_MOST_LISTED:,}. Divide the outcomes by the step."
            )
        return make_table(self.outcomes.values(np.arange(self.size)), np.ones(self.size))
