"""The cdf of a log density, by numerical integration. Its error is an estimate, and no proven bound.

Where the log density is NaN or infinite, as where a formula overflows, there is taken to be no mass.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np
import scipy

from urnstat._arrays import Floats

LogDensity = Callable[[Floats], Floats]

MOST_ERROR = 1e-4
_FARTHEST = 1e300
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(8)
_MOST_PEAKS, _MOST_PANELS = 32, 2**18
_PANEL_ERROR = 1e-14
_UNRELIABLE = (
    "The log density cannot be integrated closely enough. Its total may be infinite, or it may jump, swing "
    "or crowd against an end. Give the bounds of its support, or use Distribution.from_cdf."
)


def points_around(centres: Sequence[float], low: float, high: float, ratio: float) -> Floats:
    """Points from `low` to `high`, whose distances from each centre grow by `ratio` through all scales."""
    offsets = np.append(0.0, np.exp(np.arange(-744, math.log(_FARTHEST), math.log(ratio))))
    points = np.add.outer([each for each in centres if math.isfinite(each)], [*-offsets, *offsets])
    return np.unique(points.clip(low, high))


def _logs(log_density: LogDensity, values: Floats) -> Floats:
    logs = log_density(values)
    return np.where(np.isfinite(logs), logs, -math.inf)


@np.errstate(all="ignore")
def _log_mass_at_ends(log_density: LogDensity, low: Floats, high: Floats) -> Floats:
    """The mass too close to a bound, or too far out, for floats to reach, if it falls off as a power."""
    masses = []
    for end, inward in (low, 1), (high, -1):
        finite = np.isfinite(end)
        near = np.where(finite, np.maximum(np.abs(np.spacing(end)), 1 / _FARTHEST), _FARTHEST)
        outer, inner = (
            _logs(log_density, np.where(finite, end + inward * gap, -inward * gap)) + np.log(gap)
            for gap in (near, np.where(finite, near * 256, near / 256))
        )
        power = np.maximum((inner - outer) / math.log(256), 1e-300)
        masses.append(np.where(outer > -math.inf, outer - np.log(power), -math.inf))
    return np.logaddexp(*masses)


class IntegratedDensity:
    """One law, by Gauss's rule on panels that start at every scale round each peak, and are then halved."""

    @np.errstate(all="ignore")
    def __init__(self, log_density: LogDensity, low: float, high: float) -> None:
        self._log_density = log_density
        peaks = self._peaks(points_around([0.0, low, high], low, high, ratio=1.01))
        self._top = float(_logs(log_density, peaks).max())
        edges = points_around([0.0, low, high, *peaks.tolist()], low, high, ratio=2.0)
        for _ in range(60):
            self._edges, middles = edges, edges[:-1] + np.diff(edges) / 2
            masses = self._integrals(edges[:-1], edges[1:])
            errors = np.abs(
                self._integrals(edges[:-1], middles) + self._integrals(middles, edges[1:]) - masses
            )
            edges = np.union1d(edges, middles[errors > _PANEL_ERROR * masses.sum()])
            if not len(self._edges) < len(edges) < _MOST_PANELS:
                break
        self._below = np.append(0.0, np.cumsum(masses))
        at_ends = np.exp(_log_mass_at_ends(log_density, np.array([low]), np.array([high]))[0] - self._top)
        self.error = float((errors.sum() + at_ends) / self._below[-1])
        if not (self.error <= MOST_ERROR and math.isfinite(self._below[-1])):
            raise ValueError(_UNRELIABLE)

    def _peaks(self, points: Floats) -> Floats:
        """The highest local maxima among the points, each followed to its top."""
        logs = np.pad(_logs(self._log_density, points), 1, constant_values=-math.inf)
        found = np.flatnonzero((logs[1:-1] > logs[:-2]) & (logs[1:-1] >= logs[2:]))
        if not len(found):
            raise ValueError("The log density is not finite at any point tried. Give bounds=(low, high).")
        # Rounding makes a flat stretch a row of peaks, each of which barely rises above its neighbours.
        found = found[np.argsort(np.minimum(logs[found], logs[found + 2]) - logs[found + 1])[:_MOST_PEAKS]]
        lows, highs = points[np.maximum(found - 1, 0)], points[np.minimum(found + 1, len(points) - 1)]
        for _ in range(14):
            tried = np.linspace(lows, highs, 33, axis=1)
            best = _logs(self._log_density, tried.ravel()).reshape(tried.shape).argmax(axis=1)
            lows, peaks, highs = (tried[np.arange(len(best)), (best + k).clip(0, 32)] for k in (-1, 0, 1))
        return peaks

    def _integrals(self, lows: Floats, highs: Floats) -> Floats:
        radii, sums = (highs - lows) / 2, np.zeros(len(lows))
        for node, weight in zip(_NODES, _WEIGHTS, strict=True):
            sums += weight * np.exp(_logs(self._log_density, lows + radii * (node + 1)) - self._top)
        return sums * radii

    def cdf(self, values: Floats) -> Floats:
        values = values.clip(self._edges[0], self._edges[-1])
        panels = np.searchsorted(self._edges[1:-1], values, side="right")
        return (self._below[panels] + self._integrals(self._edges[panels], values)) / self._below[-1]


@np.errstate(all="ignore")
def cdf_bounds_of_each(
    log_density: LogDensity, low: Floats, high: Floats, starts: Floats, stops: Floats
) -> tuple[Floats, Floats]:
    """With a law for each draw: its cdf at `starts` less the error, and at the nearby `stops` plus the error.

    Each side of a draw is integrated by Takahasi and Mori's double exponential rule, whose nodes crowd at
    the draw and at the bound. The step is halved until the answers agree.
    """
    values = (starts.clip(-_FARTHEST, _FARTHEST) / 2 + stops.clip(-_FARTHEST, _FARTHEST) / 2).clip(low, high)
    sides, before = np.full((2, *values.shape), -math.inf), np.full(values.shape, math.nan)
    for step in 2.0 ** -np.arange(5, 10):
        multiples = np.arange(-round(7.25 / step), round(7.25 / step) + 1)
        for node in step * (multiples if step == 2**-5 else multiples[1::2]):
            for side, (end, sign) in enumerate([(low, -1), (high, 1)]):
                places, log_weights = _node(values, end, sign, node)
                sides[side] = np.logaddexp(sides[side], _logs(log_density, places) + log_weights)
        heights = scipy.special.expit(sides[0] - sides[1])
        errors, before = np.abs(heights - before), heights
        if errors.max() <= MOST_ERROR / 4:
            break
    log_total = np.logaddexp(*sides) + math.log(step)
    errors += np.exp(_log_mass_at_ends(log_density, low + 0 * values, high + 0 * values) - log_total)
    if not errors.max() <= 10 * MOST_ERROR:
        raise ValueError(_UNRELIABLE)
    errors += np.nan_to_num(np.exp(_logs(log_density, values) - log_total) * (stops - starts))
    return heights - errors, heights + errors


def _node(values: Floats, end: Floats, sign: int, node: float) -> tuple[Floats, Floats]:
    """A place between each value and the bound, and the log of its derivative in `node`."""
    power, log_slope = math.sinh(node), math.log(math.cosh(node))
    finite, gaps = np.isfinite(end), end - values
    inside = (
        values + gaps * scipy.special.expit(power) if node < 0 else end - gaps * scipy.special.expit(-power)
    )
    log_weights = np.log(np.abs(gaps)) + scipy.special.log_expit(power) + scipy.special.log_expit(-power)
    places = np.where(finite, inside, values + sign * math.exp(power))
    return places, np.where(finite, log_weights, power) + log_slope
