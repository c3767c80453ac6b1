"""Bounds on a distance, and what they say of a tolerance."""

from dataclasses import asdict, dataclass
from typing import Any, NoReturn

from urnstat._arguments import check_fraction
from urnstat._report import words


class Verdict(str):
    """One of ``"within"``, ``"beyond"`` and ``"undecided"``. Compare it: it has no truth value."""

    __slots__ = ()

    def __bool__(self) -> NoReturn:
        raise TypeError('A verdict is neither true nor false. Compare it, as in `verdict == "within"`.')


@dataclass(frozen=True)
class Interval:
    """Bounds on a distance, which hold with probability at least `confidence_level`."""

    low: float
    high: float
    confidence_level: float = 0.95
    metric: str = "tv"
    """``"tv"``, or ``"interval"``: the largest error in the probability of one interval of values."""

    def verdict(self, tolerance: float) -> Verdict:
        """Is the distance at most `tolerance`? A definite answer is wrong only if the interval is.

        >>> Interval(0.02, 0.04).verdict(0.05), Interval(0.02, 0.04).verdict(0.03)
        ('within', 'undecided')
        """
        tolerance = check_fraction("tolerance", tolerance, 0.05, closed=True)
        if self.high <= tolerance:
            return Verdict("within")
        return Verdict("beyond" if self.low > tolerance else "undecided")

    def to_dict(self) -> dict[str, Any]:
        """The attributes, ready for JSON."""
        return asdict(self)

    def __str__(self) -> str:
        return f"{words.interval(self.low, self.high)} ({100 * self.confidence_level:.12g}% confidence)"
