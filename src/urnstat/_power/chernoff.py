"""The miss bound of any convex statistic at fixed multipliers. The proof is docs/proofs/miss-bound.md."""

import copy
import math
from dataclasses import dataclass

import numpy as np

from urnstat._arrays import Bools, Floats, Ints
from urnstat._power.laplace_transform import FINE, Detail, Windows, list_windows
from urnstat._statistics.buckets import row_summary, row_totals
from urnstat._statistics.mixture import price_of, widths
from urnstat._statistics.statistic import Statistic
from urnstat._tails.masses import log_total_mass

_SHRINKS = (0.0, 0.001, 0.01, 0.04, 0.15, 0.4)
"""Multipliers are chosen from a sample of the rows, and may be slightly too large for the others."""


@dataclass(frozen=True)
class Multipliers:
    """Any values with theta > 0, a <= 1 and a + b > 0 give a valid bound."""

    theta: float
    gauge: float
    """The multiple of the count that is taken off every score. The proof's z is exp(theta * gauge)."""
    a: float
    b: float


class Rows:
    """The rows of a statistic's score, with how far an alternative `epsilon` away would move their cells."""

    def __init__(self, statistic: Statistic, epsilon: float, detail: Detail = FINE) -> None:
        self.cells, self.score, self.detail = statistic.cells, statistic.score, detail
        cells = self.cells
        self.copies, means = row_summary(cells)
        self.means = np.maximum(means, 1e-200)
        gaps = np.abs(cells.means - self.means[cells.rows])
        self.spreads = row_totals(cells.rows, cells.copies * gaps) / self.copies
        up, down = widths(self.means, price_of(self.copies, self.means, min(epsilon, 0.5)))
        # Larger moves than these would be seen past any level that a float holds, and are slow to list.
        ranks = np.argsort(np.argsort(-self.means)) + 1
        widest = (3 + 60 / np.sqrt(ranks)) * (np.sqrt(self.means) + 1)
        self.up, self.down = np.minimum(np.maximum([up, down], self.spreads), widest)
        self.windows = self.listed(np.arange(len(self.means)))
        self.sides = np.zeros(len(self.means))
        """1 for a row that may only gain mass, -1 for one that may only lose it, and otherwise 0."""
        self.reach = 1.0
        """No alternative of this case is farther away."""

    def cases(self) -> list["Rows"]:
        """Cases that cover all alternatives.

        The bound lets a cell move partly up and partly down. That is harmless but for an outcome with most
        of the mass, whose two directions are therefore bounded apart.
        """
        majority = (self.means > 0.5 * self.cells.total) & (self.copies == 1)
        if not majority.any():
            return [self]
        gaining, losing = copy.copy(self), copy.copy(self)
        gaining.sides, losing.sides = np.where(majority, 1.0, 0.0), np.where(majority, -1.0, 0.0)
        gaining.reach = 1 - float(self.means.max()) / self.cells.total + 1e-12
        return [gaining, losing]

    def barred(self, rows: Ints, moves: Floats) -> Bools:
        """Which moves of these rows lie outside this case."""
        return self.sides[rows, None] * moves < 0

    def listed(self, rows: Ints) -> list[Windows]:
        """The windows of some rows."""
        scales = self.means[rows], self.up[rows], self.down[rows]
        sizes = self.cells.total, float(self.copies.sum())
        return list(list_windows(self.score, rows, *scales, *sizes, self.detail))

    def gauged(self, threshold: float, gauge: float) -> float:
        """The threshold for the scores that `Windows.gauged` gives."""
        return threshold - gauge * (self.cells.total - float(self.copies @ np.floor(self.means)))


@dataclass(frozen=True)
class Certificate:
    """The bound, for every epsilon at once."""

    log_at_zero: float
    rate: float
    """(A + B) m, by which the log of the bound falls for each unit of distance."""
    variance: float
    variance_rate: float
    """The tilted total has at least `variance`, less this for each unit of distance."""

    def log_miss(self, epsilon: float) -> float:
        """The log of a bound on the miss of every distribution at least `epsilon` away."""
        left = max(self.variance - self.variance_rate * epsilon, 0)
        refund = min(math.log1p(left) / 2, self.rate * left / self.variance_rate) if left else 0.0
        return self.log_at_zero - self.rate * epsilon - refund

    def distance(self, log_miss: float) -> float:
        """An epsilon whose bound is at most `log_miss`."""
        enough = (self.log_at_zero - log_miss) / self.rate
        return enough + (self.log_miss(enough) - log_miss) / self.rate


@np.errstate(all="ignore")  # Extreme inputs overflow, and a bound that is not finite is dropped.
def certify(rows: Rows, threshold: float, multipliers: Multipliers) -> list[Certificate]:
    """The bounds that these multipliers prove, and slightly smaller ones, for P(sum <= threshold)."""
    cells, theta, gauge = rows.cells, multipliers.theta, multipliers.gauge
    m, middle = cells.total, min(multipliers.a, 1.0) / 2 + multipliers.b / 2
    if not (theta > 0 and middle > 0):
        return []
    cuts = middle * np.array(_SHRINKS)
    a, b = min(multipliers.a, 1.0) - cuts, multipliers.b - cuts
    raised, lowered = np.empty((2, len(cuts), len(rows.means)))
    for windows in rows.windows:
        knots, heights = _upper_envelope(windows.rates, *windows.bounds(theta, gauge), m)
        moves = knots - windows.means
        heights[rows.barred(windows.rows, moves)] = -np.inf
        raised[:, windows.rows] = (heights + a[:, None, None] * moves).max(axis=-1)
        lowered[:, windows.rows] = (heights - b[:, None, None] * moves).max(axis=-1)
    above = cells.means - rows.means[cells.rows]
    base = theta * rows.gauged(threshold, gauge) - log_total_mass(cells)
    variance = _least_variance(rows, theta, gauge)
    certificates = []
    for k in range(len(cuts)):
        gains = np.maximum(raised[k, cells.rows] - a[k] * above, lowered[k, cells.rows] + b[k] * above)
        rounding = 1e-9 + 1e-14 * (abs(base) + float(cells.copies @ np.abs(gains)))
        total = base + float(cells.copies @ gains) + rounding
        certificates.append(Certificate(total, float(a[k] + b[k]) * m, *variance))
    return [each for each in certificates if math.isfinite(each.log_at_zero) and each.rate > 0]


def _upper_envelope(rates: Floats, low: Floats, high: Floats, total: int) -> tuple[Floats, Floats]:
    """The corners of a broken line that lies above a concave function on [0, total], given bounds at `rates`.

    A concave function lies below the extension of each of its chords beyond the chord's ends.
    """
    gaps = np.diff(rates)
    onward, backward = (high[:, 1:] - low[:, :-1]) / gaps, (low[:, 1:] - high[:, :-1]) / gaps
    left, right, inner = onward[:, :-2], backward[:, 2:], gaps[:, 1:-1]
    with np.errstate(all="ignore"):
        crossing = (high[:, 2:-1] - high[:, 1:-2] - right * inner) / (left - right)
    crossing = np.fmin(np.fmax(crossing, 0), inner)
    peaks = np.maximum(high[:, 1:-2] + left * crossing, high[:, 2:-1] - right * (inner - crossing))
    beyond = np.maximum(total - rates[:, -1:], 0)
    corners = [
        (0 * beyond, high[:, :1] - backward[:, :1] * rates[:, :1]),
        (rates[:, :1], high[:, 1:2] - backward[:, 1:2] * gaps[:, :1]),
        (rates, high),
        (rates[:, 1:-2] + crossing, peaks),
        (rates[:, -1:], high[:, -2:-1] + onward[:, -2:-1] * gaps[:, -1:]),
        (rates[:, -1:] + beyond, high[:, -1:] + onward[:, -1:] * beyond),
    ]
    return np.hstack([knot for knot, _ in corners]), np.hstack([height for _, height in corners])


def _least_variance(rows: Rows, theta: float, gauge: float) -> tuple[float, float]:
    """V and m max c of the proof."""
    least, steepest, slack = np.empty((3, len(rows.means)))
    for windows in rows.windows:
        rho = np.exp(-theta * (windows.slopes - gauge))
        strides = windows.strides[:, 0]
        least[windows.rows] = rho.min(axis=1)
        steepest[windows.rows] = np.abs(np.diff(rho)).max(axis=1) / strides
        slack[windows.rows] = math.sqrt(2) * (strides - 1)
    cells = rows.cells
    shares = np.minimum(least[cells.rows] / (1 + cells.means * steepest[cells.rows]), 1)
    variances = shares * cells.means - slack[cells.rows] * np.sqrt(shares * cells.means)
    return float(cells.copies @ np.maximum(variances, 0)), cells.total * float(shares.max())
