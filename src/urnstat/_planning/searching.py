"""The base of planners whose errors are costly to prove: they search for a rule, and remember it."""

import hashlib
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, lru_cache
from typing import Generic, Self, TypeVar, TypeVarTuple, cast

import numpy as np

from urnstat._data import Layout
from urnstat._planning.search import Search

Found = TypeVar("Found")
_Answer = TypeVar("_Answer")
_Arguments = TypeVarTuple("_Arguments")

_ANSWERS_KEPT = 64
HOPELESS = 100
"""A search is not begun if the first guess is this many times the limit."""
_WIDEST_SEARCH = 1e6
"""No statistic that works at all needs this many times the first guess."""


@dataclass(frozen=True, eq=False)
class SearchingPlanner(ABC, Generic[Found]):
    """Most of a `Planner`, given its `_search`. Planners with equal fields share their answers."""

    alpha: float = field(kw_only=True)
    beta: float = field(kw_only=True)

    @property
    @abstractmethod
    def most_samples(self) -> int: ...

    @property
    @abstractmethod
    def floor(self) -> float: ...

    @abstractmethod
    def guess(self, epsilon: float) -> float: ...

    @abstractmethod
    def _search(self, search: Search) -> Found | None:
        """The rule at about the least point of `search` at which both errors are proven."""

    def with_errors(self, alpha: float, beta: float) -> Self:
        return replace(self, alpha=alpha, beta=beta)

    def for_epsilon(self, epsilon: float, most: float = math.inf) -> Found | None:
        return self.remembered(type(self)._for_epsilon, epsilon, most)

    def for_samples(self, samples: int, reach: float) -> Found | None:
        return self.remembered(type(self)._for_samples, samples, reach)

    def remembered(
        self, question: Callable[[Self, *_Arguments], _Answer], *arguments: *_Arguments
    ) -> _Answer:
        """``question(self, *arguments)``, worked out once."""
        return cast(_Answer, _answer(question, (self, *arguments)))

    def _for_epsilon(self, epsilon: float, most: float) -> Found | None:
        start = self.guess(epsilon)
        if start > HOPELESS * self.most_samples:
            return None
        most = min(most, self.most_samples, math.ceil(_WIDEST_SEARCH * start))
        return self._search(Search(lambda m: (int(m), epsilon), start, 1, most, slope=0.9, whole=True))

    def _for_samples(self, samples: int, reach: float) -> Found | None:
        floor = self.floor
        most = min(reach, 1 - 1e-9) - floor
        if most <= 0:
            return None
        start = most * math.sqrt(self.guess(floor + most) / samples)
        return self._search(
            Search(lambda gap: (samples, floor + gap), start, 1e-30, most, slope=1.8, whole=False)
        )

    @cached_property
    def _content(self) -> tuple[Hashable, ...]:
        return type(self), *(_hashable(getattr(self, each.name)) for each in fields(self))

    def __hash__(self) -> int:
        return hash(self._content)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, SearchingPlanner) and self._content == other._content


@lru_cache(maxsize=_ANSWERS_KEPT)
def _answer(question: Callable[..., object], arguments: tuple[object, ...]) -> object:
    return question(*arguments)


def _hashable(value: object) -> Hashable:
    """Stands for a field by its content. A layout's labels play no part in a plan."""
    if isinstance(value, Layout):
        return value.size, value.merged_mass, _hashable(value.copies), _hashable(value.probabilities)
    if isinstance(value, np.ndarray):
        return hashlib.sha256(np.ascontiguousarray(value).data).digest()
    if isinstance(value, tuple):
        return tuple(map(_hashable, value))
    return value
