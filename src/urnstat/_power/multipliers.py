"""Chooses the multipliers of the miss bound. Nothing here needs to be exact: any choice is valid."""

import math
from functools import partial

import numpy as np

from urnstat._arrays import Floats, Ints
from urnstat._power.chernoff import Multipliers, Rows
from urnstat._power.ellipsoid_method import minimise

_ROUNDS = 12
_AMPLE = -3000
"""A log of the bound past which it is pointless, and unstable, to go on."""
_SETBACK = 0.5
"""A round that leaves the bound worse by this share of its log has been misled, and ends the search."""
_COST_OF_TOTAL = 1.3
"""About what fixing the total adds to the log of the bound."""


@np.errstate(all="ignore")
def choose(
    rows: Rows, threshold: float, epsilon: float, start: Multipliers | None, log_miss: float | None = None
) -> Multipliers:
    """Multipliers that about minimise the bound at `epsilon`, or the epsilon that reaches `log_miss`."""
    model = _Model(rows, threshold)
    current = start or model.guess()
    best, least = current, math.inf
    for _ in range(_ROUNDS):
        table = model.table(current)
        if start is None:
            current = start = model.priced(current, table)
        size = current.a + current.b
        if not size > 0:
            break
        objective = partial(model.evaluate, current, table, epsilon, log_miss)
        # The table is exact only where it was made, so this is the one value that rounds can be judged by.
        value = objective(np.zeros(4))[0]
        if value > least + _SETBACK * max(abs(least), 1):
            return best
        best, least = (current, value) if value < least else (best, least)
        found = minimise(objective, np.array([0.8 * current.theta, size, size, min(size, 2)]), 2e-3)
        ample = log_miss is None and objective(found)[0] < _AMPLE
        step = found.tolist()
        theta = current.theta + step[0]
        current = Multipliers(
            theta, current.gauge + step[3] / theta, current.a + step[1], current.b + step[2]
        )
        if ample or (abs(step[0]) < 0.15 * theta and max(map(abs, step[1:])) < 0.3 * min(size, 1)):
            break
    return current


class _Model:
    """The bound on a weighted sample of the rows, with ψ quadratic in θ and known at the listed rates."""

    def __init__(self, rows: Rows, threshold: float) -> None:
        self.rows, self.threshold, self.total = rows, threshold, rows.cells.total
        chosen, weights = _sample(rows)
        self.windows = rows.windows if len(chosen) == len(weights) else rows.listed(chosen)
        order = np.concatenate([windows.rows for windows in self.windows])
        self.copies, self.means = (rows.copies * weights)[order], rows.means[order]
        self.spreads, self.moved = rows.spreads[order], self.copies * rows.down[order]
        rates = np.vstack([windows.rates for windows in self.windows])
        self.rates = np.hstack([0 * rates[:, :1], rates, np.maximum(rates[:, -1:], self.total)])
        self.moves = self.rates - self.means[:, None]
        self.firsts = np.arange(len(order)) * self.rates.shape[1]
        # Scores are measured from their null means, so that the error of sampling rows is a small share.
        self.null_means = np.empty(len(rows.means))
        for windows in rows.windows:
            self.null_means[windows.rows] = windows.null_means(np.minimum(windows.scores, 1e6 + threshold**2))
        self.excess = threshold - float(rows.copies @ self.null_means)
        self.order, self.sides = order, rows.sides[order]

    def guess(self) -> Multipliers:
        """The θ that suits normal sums, and a gauge that levels the typical score."""
        slopes = np.concatenate([w.null_means(np.minimum(w.slopes, 1e50)) for w in self.windows])
        order = np.argsort(slopes)
        masses = np.cumsum((self.copies * self.means)[order])
        gauge = float(slopes[order[np.searchsorted(masses, masses[-1] / 2)]])
        variances = []
        for windows in self.windows:
            scores = np.minimum(windows.gauged(gauge), 1e6 + self.threshold**2)
            variances.append(windows.null_means((scores - windows.null_means(scores)[:, None]) ** 2))
        variance = max(float(self.copies @ np.concatenate(variances)), 1e-100)
        return Multipliers(max(self.excess, math.sqrt(variance)) / variance, gauge, 0.0, 0.0)

    def priced(self, current: Multipliers, table: Floats) -> Multipliers:
        """With a and b set from how fast ψ falls on either side of the means."""
        offsets = self.rows.detail.offsets
        centre, away = len(offsets) + 1, int(np.searchsorted(offsets, 1)) + 1
        a, b = (
            float(self.moved @ ((table[0, :, centre] - table[0, :, k]) / np.abs(self.moves[:, k])))
            / float(self.moved.sum())
            for k in (centre + away, centre - away)
        )
        extra = max(a + b, 1e-30) / 2
        return Multipliers(current.theta, current.gauge, min(a + extra, 1), b + extra)

    def table(self, at: Multipliers) -> Floats:
        """Coefficients of ψ in the change of θ, by row and rate, extended to the rates 0 and m."""
        inner = np.concatenate([windows.expansion(at.theta, at.gauge) for windows in self.windows], axis=1)
        centres = self.null_means[self.order] - at.gauge * (self.means - np.floor(self.means))
        inner[0] += at.theta * centres[:, None]
        inner[1] += centres[:, None]
        rates, ends = self.rates, []
        for end, near, far in ((0, 0, 1), (-1, -1, -2)):
            listed = rates[:, 1:-1]
            reach = (rates[:, end] - listed[:, near]) / (listed[:, near] - listed[:, far])
            ends.append((inner[..., near] + (inner[..., near] - inner[..., far]) * reach)[..., None])
        return np.concatenate([ends[0], inner, ends[1]], axis=2)

    def evaluate(
        self, at: Multipliers, table: Floats, epsilon: float, log_miss: float | None, step: Floats
    ) -> tuple[float, Floats]:
        """The objective and its gradient, after a `step` in θ, A, B and log z."""
        change, a, b, log_z = step.tolist()
        a, b, m = at.a + a, at.b + b, self.total
        if not -0.6 * at.theta < change < 0.8 * at.theta:
            return math.inf, np.array([change, 0, 0, 0])
        if abs(log_z) > 3:
            return math.inf, np.array([0, 0, 0, log_z])
        if not a + b > 0.1 * (at.a + at.b):
            return math.inf, np.array([0.0, -1, -1, 0])
        if a > 1:
            return math.inf, np.array([0.0, 1, 0, 0])
        # Multiplying by z^x turns the rate ℓ into zℓ, so one table serves every z.
        z, shrink = math.exp(log_z), -math.expm1(-log_z)
        psi = (np.array([1, change, change**2]) @ table.reshape(3, -1)).reshape(self.moves.shape)
        sides = []
        for price in (a, -b):
            values = psi + (shrink + price / z) * self.moves
            best = values.argmax(axis=1) + self.firsts
            moves = self.moves.take(best) / z - shrink * self.means
            value = values.take(best) + (shrink - log_z - price * shrink) * self.means
            by_theta = table[1].take(best) + 2 * change * table[2].take(best)
            sides.append((value, by_theta, moves, (1 - price) * moves - price * self.means))
        up, down = np.array(sides)
        # A row that may move only one way is paid only for that way.
        up, down = np.where(self.sides < 0, down, up), np.where(self.sides > 0, up, down)
        # A bucket's lower cells move up and its higher cells down, which smooths the choice between them.
        lead = (up[0] - down[0]) / 2
        smooth = np.hypot(lead, (a + b) / 2 * self.spreads) + 1e-300
        rising = self.copies * (0.5 + lead / (2 * smooth))
        rising = np.where(self.sides == 0, rising, self.copies * (self.sides > 0))
        ups, downs = up @ rising, down @ (self.copies - rising)
        value = (at.theta + change) * self.excess + float(self.copies @ ((up[0] + down[0]) / 2 + smooth))
        blurred = (a + b) / 4 * float(self.copies @ (self.spreads**2 / smooth))
        if log_miss is not None:
            epsilon = (value + _COST_OF_TOTAL - log_miss) / ((a + b) * m)
        by_a, by_b = ups[2] + blurred - epsilon * m, blurred - downs[2] - epsilon * m
        gradient = np.array([self.excess + ups[1] + downs[1], by_a, by_b, ups[3] + downs[3]])
        if log_miss is None:
            return value - (a + b) * epsilon * m, gradient
        return 1e6 * epsilon, gradient * (1e6 / ((a + b) * m))


def _sample(rows: Rows) -> tuple[Ints, Floats]:
    """Rows spread evenly by their part in the bound, and for every row the weight it has if chosen."""
    count, wanted = len(rows.means), rows.detail.sampled_rows
    if count <= wanted:
        return np.arange(count), np.ones(count)
    moved = rows.copies * rows.down
    chances = np.minimum(wanted * (0.8 * moved / moved.sum() + 0.2 / count), 1)
    order = np.argsort(rows.means)
    marks = np.floor(np.cumsum(chances[order]) + 0.5)
    return order[np.diff(marks, prepend=0) > 0], 1 / chances
