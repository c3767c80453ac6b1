"""The worst miss of a convex statistic over every distribution at least epsilon from uniform.

The worst alternative raises some k outcomes equally and lowers the others equally. One tail bounds a whole
range of k, so branch and bound covers any number of outcomes. docs/proofs/plans.md has the proof.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property

import numpy as np

from urnstat import _tails
from urnstat._statistics.statistic import Statistic
from urnstat._tails import Bracket, Cells

FINE_WIDTH = 0.01
"""The width of each bracket, when the worst miss is wanted within 5%."""
LOG_UNDERFLOW = -745.0
_LOG_SLACK = math.log(1.049)
"""How far above the largest miss seen a bound may be."""
_MOST_REPAIRS = 300
"""The most ranges that are split because their bound was too high."""
_SPANS_PER_DOUBLING = 200
_FEW_HEAVY = 8
"""With no more alternatives than this, each is tried alone."""


@dataclass(frozen=True)
class WorstMiss:
    """A bracket round the largest miss, and how many outcomes the hardest alternative found raises."""

    bracket: Bracket
    heavy: int


@dataclass(frozen=True)
class TwoLevel:
    """The two-level distributions `epsilon` from uniform on `n` outcomes, as `statistic` sees them."""

    statistic: Statistic
    n: int
    epsilon: float
    width: float = 0.05
    """The relative width of a bracket, wherever no narrower one is needed."""

    @cached_property
    def _distance(self) -> Fraction:
        """Epsilon as it was meant: 0.1 is a tenth, so that one outcome in ten can give up all its mass."""
        exact, farthest = Fraction(self.epsilon), 1 - Fraction(1, self.n)
        if 0 < exact - farthest < 1e-15 * farthest:  # as floats, 1 - 1/3 is above 2/3
            return farthest
        simple = exact.limit_denominator(10**9)
        return simple if float(simple) == self.epsilon else exact

    @cached_property
    def most_heavy(self) -> int:
        """The most outcomes that can be raised, which is 0 if no distribution is epsilon away."""
        return math.floor(self.n * (1 - self._distance))

    def miss(self, threshold: float, first: int, last: int, width: float | None = None) -> Bracket:
        """P(sum < threshold) with `first` outcomes raised, or a bound for all counts from there to `last`."""
        cells, emptied = self._alternative(first, last)
        score, width = self.statistic.score, width or self.width
        return _tails.lower_tail(cells, score, threshold - emptied, width=width, strict=True)

    def estimate(self, threshold: float, first: int, last: int) -> float:
        """A quick guess at the log of `miss`, only to steer by."""
        if math.isinf(threshold):
            return 0.0 if threshold > 0 else -math.inf
        cells, emptied = self._alternative(first, last)
        return _tails.estimate_log_tail(cells, self.statistic.score, threshold - emptied, upper=False)

    def mean(self, heavy: int) -> float:
        """The mean sum of scores with `heavy` outcomes raised. It is convex in `heavy`."""
        cells, emptied = self._alternative(heavy, heavy)
        return _tails.mean_score(cells, self.statistic.score) + emptied

    def nearest(self) -> int:
        """The number of raised outcomes that gives the least mean."""
        return _peak(lambda heavy: -self.mean(heavy), self.most_heavy, 1e-7)

    def hardest(self, threshold: float) -> int:
        """A guess at the number of raised outcomes that gives the largest miss."""
        if self.most_heavy <= 3 * _FEW_HEAVY:
            return _peak(lambda heavy: self.miss(threshold, heavy, heavy).log_high, self.most_heavy, 0)
        return _peak(lambda heavy: self.estimate(threshold, heavy, heavy), self.most_heavy, 5e-3)

    def worst(self, threshold: float, *, heavy: int | None = None, enough: float | None = None) -> WorstMiss:
        """The largest miss over all alternatives, within 5%. The search starts from `heavy`.

        With `enough`, it only settles whether the log of that miss is at most `enough`, which costs far less.
        """
        heavy = self.hardest(threshold) if heavy is None else heavy
        best = self.miss(threshold, heavy, heavy, FINE_WIDTH if enough is None else None)
        goal = _goal(best) if enough is None else enough
        if best.log_high > goal:
            return WorstMiss(Bracket(best.log_low, 0.0, best.method, tight=False), heavy)
        spans = list(self._spans(threshold, heavy, goal - best.log_high, goal))
        log_high, repairs = best.log_high, 0
        while spans:
            first, last = spans.pop()
            bracket = self.miss(threshold, first, last)
            if enough is None and bracket.log_high > goal and not bracket.within(FINE_WIDTH):
                bracket = self.miss(threshold, first, last, FINE_WIDTH)
            if first == last and bracket.log_low > best.log_low:
                best, heavy = bracket, first
                goal = _goal(best) if enough is None else enough
            # Splitting a range cannot help if it is the engine's bracket that is too wide.
            helps = first < last and (bracket.tight or bracket.log_low > goal)
            decided = enough is not None and log_high > enough
            if bracket.log_high > goal and helps and not decided and repairs < _MOST_REPAIRS:
                middle, repairs = (first + last) // 2, repairs + 1
                parts = (first, middle - 1), (middle + 1, last), (middle, middle)
                spans += [part for part in parts if part[0] <= part[1]]
            else:
                log_high = max(log_high, bracket.log_high)
        return WorstMiss(Bracket(best.log_low, log_high, best.method), heavy)

    def _spans(self, threshold: float, heavy: int, room: float, goal: float) -> Iterator[tuple[int, int]]:
        """Ranges that cover every count but `heavy`, each about as wide as a bound of `goal` allows."""
        if self.most_heavy <= _FEW_HEAVY:
            yield from ((k, k) for k in range(1, self.most_heavy + 1) if k != heavy)
            return
        peak = self.estimate(threshold, heavy, heavy)
        allowed = peak + 0.85 * room if math.isfinite(peak + room) else goal
        for step, end in ((-1, 1), (1, self.most_heavy)):
            # A range of w counts costs about w / n of epsilon, and the log miss moves some 7 times as fast.
            near, reach, taken = heavy + step, self.n * min(room / (7 * (1 - max(peak, -1e6))), 1.0), 0
            while step * (end - near) >= 0:
                # The least size doubles every so often, which bounds the work if the estimates mislead.
                narrowest = max(1, self.most_heavy * 2 ** (taken // _SPANS_PER_DOUBLING) // 2**18)
                size = min(max(int(reach), narrowest), abs(end - near) + 1)
                first, last = sorted((near, near + step * (size - 1)))
                if size > narrowest and self.estimate(threshold, first, last) > allowed:
                    reach = size * 0.75
                    continue
                yield first, last
                near, reach, taken = near + step * size, size * 1.35 + 0.7, taken + 1

    def _alternative(self, first: int, last: int) -> tuple[Cells, float]:
        """A distribution that every one in the range majorizes, and the score of its empty outcomes."""
        n, total = self.n, self.statistic.cells.total
        heavy = round(Fraction(n * last, n - first + last))
        moved = self._distance * min(Fraction(heavy, last), Fraction(n - heavy, n - first))
        high, low = Fraction(1, n) + moved / heavy, Fraction(1, n) - moved / (n - heavy)
        row = np.zeros(2, dtype=np.int64)
        if low > 0:
            return _tails.multinomial(total, [heavy, n - heavy], [float(high), float(low)], row), 0.0
        emptied = (n - heavy) * float(self.statistic.score(row, row)[0])
        return _tails.multinomial(total, [heavy], [float(high)]), emptied


def close_enough(bracket: Bracket) -> bool:
    """Whether a bracket's top is within 5% of the truth, or too small for a float to tell."""
    return bracket.log_high <= max(bracket.log_low + math.log(1.05), LOG_UNDERFLOW)


def _goal(best: Bracket) -> float:
    """The log of a bound that is near enough to the largest miss seen."""
    return max(best.log_low + _LOG_SLACK, best.log_high + _LOG_SLACK / 2, LOG_UNDERFLOW)


def _peak(height: Callable[[int], float], most: int, precision: float) -> int:
    """Where from 1 to `most` a function with one peak is highest, by golden section."""
    height = cache(height)
    low, high = 1, most
    inner = low + int(0.382 * (high - low))
    while high - low > max(2, precision * most):
        side = high if high - inner > inner - low else low
        step = max(int(0.382 * abs(side - inner)), 1)
        other = inner + step if side > inner else inner - step
        if height(other) > height(inner):
            inner, other = other, inner
        low, high = (low, other) if other > inner else (other, high)
    return max((inner, low, high, (low + high) // 2), key=height)
