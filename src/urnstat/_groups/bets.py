"""Bets on the difference between two samples, which are fair whatever distribution they share.

A stake t on an outcome multiplies wealth by 1 + s t when the first sample draws it, and by 1 - (1 - s) t when
the second does. If s is the second sample's part of all draws, the two expected gains cancel. That part
changes as the samples grow, so it cannot be used. But wealth is spread over fixed values of s, and the
geometric mean of two that bracket it cancels as well.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from urnstat._arrays import Floats, Ints
from urnstat._groups.e_values import LOG_TILT_WEIGHTS, SIZES, TILTS, log_total, plateau

DECISIVE = 12.0
"""About the log e-value that a bet on one group must reach."""
_EVEN = ((0.46, 0.54, 0.3), (0.496, 0.504, 0.1))
"""The ends and weights of brackets for samples of about one size."""
_GRIDS = ((6, 0.35), (24, 0.15), (128, 0.07), (1024, 0.03))
"""The number and total weight of brackets that cover 0 to 1, narrower toward the ends."""
_OUTSIDE = np.array([0.0, 0.2, 0.5])[:, None]
"""The part of a tilt that is staked against the rest. The best is the group's own mass."""
LOG_BET_WEIGHTS = (np.log([[0.4], [0.3], [0.3]]) + LOG_TILT_WEIGHTS).ravel()
_SCALES = SIZES[10:-7]
"""Standard deviations of the tilts, when every outcome has its own."""
_LOG_SCALE_WEIGHTS = plateau(np.log(_SCALES), math.log(0.15), 2.2)
_NORMAL_WEIGHTS = np.exp(-np.minimum((TILTS[:, None] / _SCALES) ** 2 / 2, 700)) * np.abs(TILTS[:, None])
"""For each scale, a normal density on the tilts, times the spacing of the tilts."""
_ACTIVE = ((1.0, 0.7), (1 / 8, 0.2), (1 / 64, 0.1))
"""The part of the outcomes that have a stake at all, and the weight of each choice."""
_BLOCK = 2**11


@dataclass(frozen=True)
class Balance:
    """How the draws of one or two samples add up to one gap in frequency."""

    size: float
    """What turns the gap into a sum over draws: m, or ab / (a + b)."""
    spread: float
    """The sum over draws of the square of what each can add."""
    log_weight: float = 0.0


def _payoffs(low: float, high: float, mix: float, tilts: Floats) -> tuple[Floats, Floats, Floats]:
    """The stakes for these changes in log odds, and what a draw of each sample adds to log wealth."""
    # So large a stake leaves each factor at 1e-3 or more, where its log is still precise.
    stakes = 0.999 * np.expm1(tilts) / (high + (1 - low) * np.exp(tilts))
    logs = np.log1p(np.multiply.outer([low, high, low - 1, high - 1], stakes))
    first, second = (1 - mix) * logs[::2] + mix * logs[1::2]
    return stakes, first, second


def group_bets(low: float, high: float, mix: float) -> tuple[Floats, Floats]:
    """For each bet on a group, its stake less the rest's, and the payoffs of four kinds of draw.

    They are the first sample's and the second's in the group, then theirs outside it. `mix` is the power of
    the wealth at s = `high` in the geometric mean with that at `low`.
    """
    inside = _payoffs(low, high, mix, ((1 - _OUTSIDE) * TILTS).ravel())
    outside = _payoffs(low, high, mix, (-_OUTSIDE * TILTS).ravel())
    return inside[0] - outside[0], np.array([*inside[1:], *outside[1:]])


@dataclass(frozen=True)
class Stakes:
    """The bets at two values of s, `low` and `high`, for samples of sizes `a` and `b`."""

    a: int
    b: int
    low: float
    high: float
    weight: float

    @classmethod
    def best(cls, a: int, b: int, evidence: float) -> "Stakes":
        """The bracket that costs least, if a wide one loses its part of so many nats of `evidence`."""
        part = b / (a + b)
        brackets = [bracket for bracket in _EVEN if bracket[0] <= part <= bracket[1]]
        for number, weight in _GRIDS:
            step = math.pi / 2 / number
            index = min(int(math.asin(math.sqrt(part)) / step), number - 1)
            brackets.append((math.sin(index * step) ** 2, math.sin((index + 1) * step) ** 2, weight / number))

        def worth(stakes: Stakes) -> float:
            lost = (part - stakes.low) * (stakes.high - part) / (part * (a / (a + b)))
            return stakes.log_weight - evidence * lost

        return max((cls(a, b, *bracket) for bracket in brackets), key=worth)

    @cached_property
    def mix(self) -> float:
        """The power of the bet at `high` in the geometric mean."""
        return min(max((self.b / (self.a + self.b) - self.low) / (self.high - self.low), 0.0), 1.0)

    @cached_property
    def log_weight(self) -> float:
        """Each end has half of the weight, and their sum is at least this times the geometric mean."""
        entropy = -sum(power * math.log(power) for power in (self.mix, 1 - self.mix) if power)
        return math.log(self.weight / 2) + entropy

    @property
    def balance(self) -> Balance:
        ends = ((self.low, 1 - self.mix), (self.high, self.mix))
        spread = sum(power * (self.a * s**2 + self.b * (1 - s) ** 2) for s, power in ends)
        return Balance(self.a * self.b / (self.a + self.b), spread, self.log_weight)

    @cached_property
    def _bets(self) -> tuple[Floats, Floats]:
        return group_bets(self.low, self.high, self.mix)

    def _log_wealth(self, first: Floats | Ints, second: Floats | Ints) -> Floats:
        draws = np.array([first, second, self.a - first, self.b - second]).T
        return draws @ self._bets[1] + (LOG_BET_WEIGHTS + self.log_weight)

    def log_group_e_value(self, first: Floats, second: Floats) -> Floats:
        """The mixture of the bets on a group, for each pair of counts."""
        return log_total(self._log_wealth(first, second))

    def least_gap(self, first: Floats | Ints, second: Floats | Ints, errors: Floats | float) -> Floats:
        """Lower bounds on each group's probability under the first source less that under the second."""
        return self._gaps(first, second, errors)[:, self._bets[0] > 0].max(axis=1)

    def most_gap(self, first: Floats | Ints, second: Floats | Ints, errors: Floats | float) -> Floats:
        """Upper bounds on the same."""
        return self._gaps(first, second, errors)[:, self._bets[0] < 0].min(axis=1)

    def _gaps(self, first: Floats | Ints, second: Floats | Ints, errors: Floats | float) -> Floats:
        surplus = self._log_wealth(first, second) + np.log(errors)[..., None]
        return surplus / (self._bets[0] * self.balance.size)

    def log_product_e_value(self, first: Floats | Ints, second: Floats | Ints, copies: Floats) -> float:
        """The mixture over independent stakes on all outcomes, `copies` of which have each pair of counts."""
        stakes, *payoffs = _payoffs(self.low, self.high, self.mix, TILTS)
        # Stakes that average 0 lose least on outcomes that are seen once.
        up, down = np.maximum(stakes, 0) @ _NORMAL_WEIGHTS, np.maximum(-stakes, 0) @ _NORMAL_WEIGHTS
        priors = _NORMAL_WEIGHTS / np.where(stakes[:, None] > 0, up, down)
        priors /= priors.sum(axis=0)
        active, weights = np.array(_ACTIVE).T[:, :, None]
        totals = np.log(weights) + _LOG_SCALE_WEIGHTS
        for at in range(0, len(copies), _BLOCK):
            logs = np.array([first[at : at + _BLOCK], second[at : at + _BLOCK]]).T @ payoffs
            top = np.maximum(logs.max(axis=1, keepdims=True), 0)
            means = np.exp(logs - top) @ priors
            mixed = active[:, None] * means + (1 - active[:, None]) * np.exp(-top)
            with np.errstate(divide="ignore"):
                totals += copies[at : at + _BLOCK] @ (np.log(mixed) + top)
        return float(log_total(totals.ravel())) + self.log_weight
