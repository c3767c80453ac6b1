"""Brackets an event by Fourier inversion under a tilt.

The event's probability is Chernoff's bound times the tilted mean of g(x) = exp(-theta x) [x >= 0] on the
right total, where x is the sum less the threshold. Graham and Vaaler's functions of bounded frequency lie
above and below g, and equal it at the multiples of a chosen resolution. Their means are finite sums of the
characteristic function, so the only other errors are wrap-around and skipped boxes, and both are bounded.
"""

import math

import numpy as np

from urnstat._arrays import Complexes, Floats
from urnstat._tails.bracket import log_or_floor
from urnstat._tails.budget import OutOfWork
from urnstat._tails.fourier.characteristic_function import Spectrum
from urnstat._tails.fourier.frequency_sum import FrequencySum
from urnstat._tails.tilt import COUNT_VARIANCE, Tilt

_UPWARD_STEPS, _UPWARD_LIMITS = np.array([6, 2.5, 0.8]), np.array([8, 2, 0.3])
"""Further tilts of the sum to try, per standard deviation, and the most that each may be, over theta."""
_SIDEWAYS_STEPS = np.array([6, 0.8])
"""The same for the total. Large steps suit a normal law, and small ones a long tail."""
_LOG_SPARE = 2
"""Each direction may wrap around exp(-_LOG_SPARE) of the allowed error. Four of them add up to about half."""
_MOST_CELLS_FOR_MILDER, _LARGE_GRID = 16, 3000
"""On so few cells, and with so many nodes for each unit of the tail's decay, a milder tilt may pay."""
_MILDER, _MOST_LOG_LOSS = 0.75, 3
"""That tilt's part of theta, and the most by which it may raise the log of Chernoff's bound."""


def envelope_transforms(frequencies: Floats, decay: float) -> tuple[Complexes, Complexes]:
    """Fourier transforms of the functions below and above exp(-decay x) [x >= 0].

    The frequencies lie from 0 to 1. Both functions match it and its slope at every integer but 0, where
    they are 0 and 1.
    """
    geometric = -1 / np.expm1(-decay - 2j * np.pi * frequencies)
    slopes = -decay * (geometric + 1 / math.expm1(-decay))
    above = (1 - frequencies) * geometric + slopes / (2j * np.pi)
    return above - (1 - frequencies), above


def _periods(tilt: Tilt, log_error: float) -> tuple[float, int]:
    """Periods for the sum and the total that are long enough for little mass to wrap around.

    Each of the four directions gets Chernoff's bound, at the best of a few further tilts.
    """
    ups = np.minimum(_UPWARD_STEPS / tilt.spread, tilt.theta * _UPWARD_LIMITS)
    down = min(tilt.theta, ups[0])
    sideways = _SIDEWAYS_STEPS / math.sqrt(max(tilt.moments[COUNT_VARIANCE], 1.0))
    # The further tilts in order: the sum up (three) and down (one), then the total up (two) and down (two).
    thetas = np.concatenate([ups, [-down], np.zeros(4)])
    phis = np.concatenate([-tilt.slope * thetas[:4], sideways, -sideways])
    gains = tilt.event.log_scales(tilt.theta + thetas, tilt.phi + phis) - tilt.log_scale + 2 * tilt.rounding
    reach = (gains - log_error + _LOG_SPARE) / np.abs(np.concatenate([thetas[:4], phis[4:]]))
    period = max(reach[:3].min(), reach[3], 2 / down)
    size = max(reach[4:6].min(), reach[6:].min(), 8)
    if not (size < 2**31 and period < 1e300):
        raise OutOfWork
    # A size with three significant bits suits the fast Fourier transform, and can be halved often.
    grain = 1 << (int(size).bit_length() - 3)
    period = math.ceil(period) + 1 if tilt.event.table.whole else float(period)
    return period, grain * math.ceil(size / grain)


def _cheapest_grid(tilt: Tilt, log_error: float) -> tuple[Tilt, float, float, int]:
    """A tilt, its allowed error and its periods. On few cells a milder tilt has shorter tails."""
    period, size = _periods(tilt, log_error)
    if tilt.event.table.copies.sum() <= _MOST_CELLS_FOR_MILDER and size * period * tilt.theta > _LARGE_GRID:
        milder = tilt.event.tilt(_MILDER * tilt.theta, tilt.phi + (1 - _MILDER) * tilt.theta * tilt.slope)
        loss = milder.log_scale - tilt.log_scale
        if 0 < loss < _MOST_LOG_LOSS:
            shorter, smaller = _periods(milder, log_error - loss)
            if shorter * smaller < period * size:
                return milder, log_error - loss, shorter, smaller
    return tilt, log_error, period, size


class Inversion:
    """Bounds on an event that tighten as the resolution gets finer."""

    def __init__(self, tilt: Tilt, log_error: float) -> None:
        """`log_error` is what each kind of error may add, as a share of Chernoff's bound."""
        self.tilt, log_error, self.period, size = _cheapest_grid(tilt, log_error)
        self.error = math.exp(log_error)
        self.whole = tilt.event.table.whole
        spectrum = Spectrum(self.tilt, size, 2 * math.pi / self.period, self.error / 16)
        self.sums = FrequencySum(spectrum, log_error - 1)
        self.resolution = math.inf
        self.exact = False
        self.noise = 0.0
        """The part of the last bracket's width that no resolution can remove, as a share of that width."""

    def refine(self, resolution: float) -> None:
        """Goes as far toward `resolution` as the budget pays for, and raises OutOfWork if that is nowhere."""
        exact = self.whole and resolution < 2
        nodes = int(self.period) // 2 + 1 if exact else max(math.ceil(self.period / resolution), 2)
        before = len(self.sums.means)
        try:
            if nodes > before:
                self.sums.extend(nodes)
        except OutOfWork:
            if len(self.sums.means) == before:
                raise
        self.exact = self.whole and len(self.sums.means) > self.period // 2
        self.resolution = 1.0 if self.exact else self.period / len(self.sums.means)

    def log_bounds(self) -> tuple[float, float]:
        """The bracket at the current resolution. For real scores, its bottom leaves out ties."""
        tilt, sums, spectrum = self.tilt, self.sums, self.sums.spectrum
        table = tilt.event.table
        ks = np.arange(len(sums.means))
        weights = np.where(ks == 0, 1.0, 2.0) * self.resolution / self.period
        frequencies = ks * self.resolution / self.period
        below: Complexes | Floats
        above: Complexes | Floats
        if self.exact:
            # The node at half the period is its own mirror image, and those past it repeat earlier ones.
            weights[2 * ks == self.period] /= 2
            weights[2 * ks > self.period] = 0
            below = above = -1 / np.expm1(-tilt.theta - 2j * np.pi * frequencies)
        else:
            below, above = envelope_transforms(frequencies, tilt.theta * self.resolution)
            # A whole-number sum reaches the threshold when it passes the number before. A real one is
            # counted below only when it is past any tie.
            shift = -1.0 if self.whole else 2 * table.slack
            below = below * np.exp(-shift * (tilt.theta + 1j * spectrum.step * ks))
        sizes = weights * np.maximum(np.abs(above), np.abs(below))
        rounding = 4e-16 * (1000 + spectrum.cells_off_peak + spectrum.step * ks * spectrum.size_of_sum)
        aliased_or_dropped = self.error * 2 * math.exp(-_LOG_SPARE) + spectrum.dropped + 1e-14
        error = float(sizes @ (sums.skipped + rounding * sums.moduli + aliased_or_dropped))
        wrapped = self.error / 2 * (math.exp(tilt.theta) if self.whole and not self.exact else 1)
        low = float((weights * below @ sums.means).real) - error - wrapped
        high = float((weights * above @ sums.means).real) + error
        if not high > max(low, 0):
            self.noise = 1.0
            return -math.inf, math.inf
        self.noise = (2 * error + wrapped) / (high - low)
        log_scale = tilt.log_bound - tilt.rounding
        return log_scale + log_or_floor(low) - tilt.rounding, log_scale + math.log(high) + tilt.rounding
