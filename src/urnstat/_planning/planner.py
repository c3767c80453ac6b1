"""What a planner is: a kind of test with the errors allowed, which finds a rule that keeps them."""

import math
from typing import Protocol, Self, TypeVar

Sample = TypeVar("Sample")
"""The form in which a rule reads the data: counts on cells, a pair of counts, or real numbers."""
_Read = TypeVar("_Read", contravariant=True)


class Rule(Protocol[_Read]):
    """A test of a fixed number of samples, whose miss is bounded for everything `epsilon` away."""

    @property
    def samples(self) -> int:
        """The size of the sample, or of the first of two."""

    @property
    def epsilon(self) -> float: ...

    def rejects(self, sample: _Read, /) -> bool: ...


class Planner(Protocol[_Read]):
    """Finds rules with a false alarm of at most `alpha` and a miss of at most `beta`."""

    @property
    def alpha(self) -> float: ...

    @property
    def beta(self) -> float: ...

    @property
    def most_samples(self) -> int:
        """The largest sample that can be planned."""

    @property
    def floor(self) -> float:
        """Epsilon must be above this: the tolerance, plus any distance that the test cannot see."""

    def with_errors(self, alpha: float, beta: float) -> Self:
        """The same kind of test, with other errors allowed."""

    def guess(self, epsilon: float) -> float:
        """Roughly the samples needed. It only steers."""

    def for_epsilon(self, epsilon: float, most: float = math.inf) -> Rule[_Read] | None:
        """The rule with about the fewest samples, or None if `most` are not enough."""

    def for_samples(self, samples: int, reach: float) -> Rule[_Read] | None:
        """The rule with about the least epsilon, or None if even `reach` needs more samples."""

    def early_rule(self, samples: int, epsilon: float, beta: float) -> Rule[_Read]:
        """The rule that passes most readily while its miss is at most `beta`. Its false alarm is unbounded.

        If the samples are too few, it never passes.
        """
