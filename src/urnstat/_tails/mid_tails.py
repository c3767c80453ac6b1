"""Mid-p tails of many binomial or hypergeometric counts at once, in few array operations.

A count's mid-p tail is the probability of the counts beyond it, on its own side of the mean, plus half of its
own. All arguments are flat arrays of floats, of one length.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from urnstat._arrays import Floats
from urnstat._tails import single

_TIE_AND_BEYOND = np.array([[0.0], [1.0]])
"""Added to counts, this gives two rows of tails: one from each count itself, and one from the next."""
_LEAST_CHANCE = 1e-5
"""Below this, one minus a chance keeps too few of its digits."""
_MOST_FOR_FACTORIALS = 1e8
"""Up to this total, a sum of log factorials is good to 1e-5."""
_LONGEST_SERIES = 128
_SERIES_ENTRIES = 2**13
"""A series may be longer than _LONGEST_SERIES if all together have no more terms than this."""
_REACH = 5.0
"""Standard deviations of a tail that are summed. A geometric series bounds the rest."""


class MidTails(NamedTuple):
    """Upper bounds on mid-p tails."""

    logs: Floats
    widths: Floats
    """Each count's own probability, or a little more, as a multiple of its bound."""

    @property
    def with_ties(self) -> Floats:
        """The logs of the usual tails, which hold all of the count's own probability."""
        return np.minimum(self.logs + np.log1p(self.widths / 2), 0.0)


def binomial_mid_tails(left: Floats, right: Floats, left_mass: Floats, right_mass: Floats) -> MidTails:
    """For draws that each go left or right, in proportion to two positive masses."""
    trials, mass = left + right, left_mass + right_mass
    chance, rest = left_mass / mass, right_mass / mass
    gaps = left - trials * chance
    upper = gaps > 0
    hits = np.where(upper, left, right) + _TIE_AND_BEYOND
    tied, beyond = special.betainc(hits, trials + 1 - hits, np.where(upper, chance, rest))
    spread = chance * rest
    if beyond.min() > single.LEAST_TRUSTED and spread.min() > _LEAST_CHANCE and hits.min() > 0:
        # An error in a chance moves a log tail by about the gap times the error in the log odds.
        margin = 1e-11 + 4e-15 * (np.abs(gaps) + np.sqrt(trials)) / spread
        middles = (tied + beyond) / 2
        return MidTails(np.log(middles) + margin, (tied - beyond) / middles + 2 * margin)
    # Far tails and extreme chances take the slower route, on the side whose chance is the smaller.
    lighter, chance = np.where(chance <= rest, left, right), np.minimum(chance, rest)
    upper = lighter > trials * chance
    counts = lighter + np.where(upper, 1, -1) * _TIE_AND_BEYOND
    log_tied, log_beyond = single.log_binomial_tail(counts, trials, chance, upper=upper)
    ratios = np.exp(np.minimum(log_beyond - log_tied, 0))
    widths = np.minimum(2 * (1 - ratios) / (1 + ratios) + 2 * single.MOST_EXCESS - 1e-12 * log_tied, 2)
    return MidTails(np.logaddexp(log_tied, log_beyond) - math.log(2), widths)


def hypergeometric_mid_tails(a: Floats, b: Floats, c: Floats, d: Floats) -> MidTails:
    """For the tables [[a, b], [c, d]], given their margins."""
    # The tail is where the first two rows of `table` grow, and the last two shrink.
    table = np.where(a * d > b * c, np.array([a, d, b, c]), np.array([b, c, a, d]))
    reaches = _REACH / np.sqrt((1 / (table + 1)).sum(axis=0)) + 2
    longest = max(_LONGEST_SERIES, _SERIES_ENTRIES // len(a))
    if (reach := reaches.max()) <= longest:
        sums = _series(table, int(reach))
    else:
        short = reaches <= longest
        sums = np.empty(len(a))
        sums[~short] = _normal_envelope(table[:, ~short], np.ceil(reaches[~short]))
        if short.any():
            sums[short] = _series(table[:, short], int(reaches[short].max()))
    return MidTails(_log_masses(a, b, c, d) + np.log(sums), 1 / sums)


def _log_masses(a: Floats, b: Floats, c: Floats, d: Floats) -> Floats:
    """The log probability of each table given its margins, rounded up."""
    total = a + b + c + d
    if total.max() > _MOST_FOR_FACTORIALS:
        held = (a + b > 0) & (c + d > 0) & (a + c > 0) & (b + d > 0)
        logs = np.zeros(len(a))
        logs[held] = single.log_table_mass(np.array([a, b, c, d])[:, held])
        return logs * (1 - 1e-13) + 1e-12 + 1e-14 * (np.abs(a * d - b * c) / (total + 1) + np.sqrt(total))
    logs = special.gammaln(np.array([a + b, c + d, a + c, b + d, total, a, b, c, d]) + 1)
    return logs[:4].sum(axis=0) - logs[4:].sum(axis=0) + (1e-12 + 4e-15 * logs[4])


def _series(table: Floats, terms: int) -> Floats:
    """A mid-p tail over the count's own probability, term by term."""
    steps = np.arange(terms + 1.0)
    growing, shrinking = table[:2, :, None] + (steps + 1), table[2:, :, None] - steps
    # Past the end of the support, one ratio has been 0, and so is every later product.
    ratios = shrinking[0] * shrinking[1] / (growing[0] * growing[1])
    products = np.cumprod(ratios, axis=1)
    rest = products[:, -1] / np.maximum(1 - ratios[:, -1], 1e-100)
    return 0.5 + products[:, :-1].sum(axis=1) + rest


def _normal_envelope(table: Floats, reaches: Floats) -> Floats:
    """The same for large tables. Up to `reaches`, term j is at most exp(-slope j - curvature j^2 / 2)."""
    growing, shrinking = 1 / (table[:2] + 1), 1 / table[2:]
    skew = np.maximum((growing**2 - shrinking**2).sum(axis=0), 0)
    curvature = (growing + shrinking).sum(axis=0) - skew * reaches / 3
    slope = np.log(shrinking[0] / growing[0] * (shrinking[1] / growing[1])) - curvature / 2
    root = np.sqrt(curvature)
    integral = math.sqrt(math.pi / 2) / root * special.erfcx(slope / root * math.sqrt(0.5))
    trapezoid_error = (np.abs(slope) + root) / 8
    rest = np.exp(-reaches * (slope + curvature * reaches / 2)) / (slope + curvature * (reaches - 0.5))
    return (integral + trapezoid_error + rest) * (1 + 1e-14 / root)
