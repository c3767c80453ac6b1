"""What all planners share: their questions, a memory of the answers, and the rule for one sample."""

import hashlib
import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import cached_property, lru_cache
from typing import Any, Generic, TypeVar

import numpy as np
from scipy.special import ndtri, ndtri_exp

from urnstat._arrays import Ints
from urnstat._data import Layout, Placement
from urnstat._statistics import Statistic

AnyRule = TypeVar("AnyRule")
SizeAt = Callable[[float], tuple[int, float]]
"""The samples and the epsilon at each point of a search."""

_REMEMBERED = 64
_HOPELESS = 100
"""A search is not begun if the first guess is this many times the limit."""
_WIDEST_SEARCH = 1e6
"""No statistic that works at all needs this many times the first guess."""


@dataclass(frozen=True)
class Rule:
    """Rejects when a sum of scores reaches `threshold`, or more than `most_impossible` samples cannot be."""

    samples: int
    epsilon: float
    make_statistic: Callable[[], Statistic] = field(compare=False)
    """A score is a closure over large tables, so it is made when needed, and never pickled."""
    threshold: float
    log_false_alarm: float
    log_miss: float
    most_impossible: int = 0
    impossible_score: float = 0.0
    heavy: int = 0
    """For a uniform reference, how many outcomes the hardest alternative found so far raises."""
    counts_repeats: bool = False
    """Whether the statistic is the number of repeats, as it is for very large supports."""

    @cached_property
    def statistic(self) -> Statistic:
        return self.make_statistic()

    def rejects(self, placed: Placement) -> bool:
        return self.rejects_counts(placed.runs, placed.counts, placed.impossible.total)

    def rejects_counts(self, classes: Ints, counts: Ints, impossible: int = 0) -> bool:
        """The verdict on cells of `classes` that hold `counts`, and on `impossible` other samples."""
        total = self.statistic.sum(classes, counts) + impossible * self.impossible_score
        return impossible > self.most_impossible or total >= self.threshold

    def __getstate__(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}


@dataclass(frozen=True, eq=False)
class Planner(ABC, Generic[AnyRule]):
    """A kind of test and the errors allowed. Planners with equal fields share their answers."""

    @property
    @abstractmethod
    def most_samples(self) -> int:
        """The largest sample that can be planned."""

    @property
    def floor(self) -> float:
        """Epsilon must be above this."""
        return 0.0

    @abstractmethod
    def guess(self, epsilon: float) -> float:
        """Roughly the samples that a good statistic needs."""

    def for_epsilon(self, epsilon: float, most: float = math.inf) -> AnyRule | None:
        """The rule with about the fewest samples, or None if `most` are not enough."""
        return self.remembered(type(self)._for_epsilon, epsilon, most)

    def for_samples(self, samples: int, reach: float) -> AnyRule | None:
        """The rule with about the least epsilon, or None if even `reach` needs more samples."""
        return self.remembered(type(self)._for_samples, samples, reach)

    def remembered(self, question: Callable[..., Any], *arguments: Any) -> Any:
        """``question(self, *arguments)``, worked out once."""
        return _answer(self, question, arguments)

    @abstractmethod
    def _search(
        self, size_at: SizeAt, start: float, low: float, high: float, *, slope: float, whole: bool
    ) -> AnyRule | None:
        """The rule at about the least point from `low` to `high` at which both errors are proven."""

    def _for_epsilon(self, epsilon: float, most: float) -> AnyRule | None:
        start = self.guess(epsilon)
        if start > _HOPELESS * self.most_samples:
            return None
        most = min(most, self.most_samples, math.ceil(_WIDEST_SEARCH * start))
        return self._search(lambda m: (int(m), epsilon), start, 1, most, slope=0.9, whole=True)

    def _for_samples(self, samples: int, reach: float) -> AnyRule | None:
        floor = self.floor
        most = min(reach, 1 - 1e-9) - floor
        if most <= 0:
            return None
        start = most * math.sqrt(self.guess(floor + most) / samples)
        return self._search(lambda gap: (samples, floor + gap), start, 1e-30, most, slope=1.8, whole=False)

    @cached_property
    def _content(self) -> tuple[Any, ...]:
        return type(self), *(_hashable(getattr(self, each.name)) for each in fields(self))

    def __hash__(self) -> int:
        return hash(self._content)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Planner) and self._content == other._content


def surplus(log_error: float, allowed: float, other: float) -> float:
    """The log of the signal over that needed, were the statistic normal, when the other error is `other`.

    It is 0 where the error is just what is `allowed`, and grows about as fast as the log of the samples.
    """
    needed = -float(ndtri(allowed))
    base = max(-float(ndtri(other)), 1 - needed)
    ratio = (base - float(ndtri_exp(min(log_error, 0.0)))) / (base + needed)
    return math.log(max(ratio, 0.3)) - 1e-12


@lru_cache(maxsize=_REMEMBERED)
def _answer(planner: Planner[Any], question: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    return question(planner, *arguments)


def _hashable(value: Any) -> Any:
    """Stands for a field by its content. A layout's labels play no part in a plan."""
    if isinstance(value, Layout):
        return value.size, value.merged_mass, _hashable(value.copies), _hashable(value.probabilities)
    if isinstance(value, np.ndarray):
        return hashlib.sha256(np.ascontiguousarray(value).data).digest()
    return tuple(map(_hashable, value)) if isinstance(value, tuple) else value
