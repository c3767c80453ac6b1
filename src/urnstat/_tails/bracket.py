"""What the engine returns: an interval that holds a probability."""

import math
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Bracket:
    """Natural logs of a lower and an upper bound on a probability."""

    log_low: float
    log_high: float
    method: str
    tight: bool = True
    """False when the bracket is wider than was asked for. It holds the truth all the same."""

    @classmethod
    def at(cls, log_pvalue: float, method: str) -> "Bracket":
        """A p-value that is the answer itself, and was rounded up by at most 2e-5."""
        if log_pvalue == 0:
            return cls(log_pvalue, log_pvalue, method)
        return cls(log_pvalue * (1 + 1e-12) - 2e-5, log_pvalue, method)

    def within(self, width: float) -> bool:
        """Whether the top is at most 1 + `width` times the bottom."""
        return self.log_high <= self.log_low + math.log1p(width)

    def judged(self, width: float) -> "Bracket":
        """This bracket, marked tight or not."""
        return replace(self, tight=self.within(width))

    @property
    def low(self) -> float:
        return math.exp(self.log_low)

    @property
    def high(self) -> float:
        return from_log(self.log_high)


def from_log(log_probability: float) -> float:
    """A probability that is 0 only if its log is minus infinity, and is never rounded down to a subnormal."""
    if log_probability == -math.inf:
        return 0.0
    value = math.exp(log_probability)
    return value if value > 1e-307 else math.nextafter(value, 1.0)


def log_or_floor(value: float) -> float:
    """The log of a lower bound, which rounding may have left at or below 0."""
    return math.log(value) if value > 0 else -math.inf


def log_add(*logs: float) -> float:
    """The log of a sum of a few terms, given their logs."""
    top = max(logs)
    return top + math.log(sum(math.exp(term - top) for term in logs)) if math.isfinite(top) else top
