"""The average of every way to cut a density into stretches, with a simple curve on each.

On a stretch the density f is flat, or f^a falls in a line with x^b, where x is the distance from the peak and
a power of 0 stands for the log. That takes in lines, exponentials, power laws, and the tails of Lomax,
Student, Weibull and normal distributions. The evidence of a way to cut is the product over its stretches, so
one pass in each direction sums over all ways.
"""

from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr, logsumexp, softmax

from urnstat._arrays import Floats, Ints
from urnstat._estimation.default.regression import Regression, power

_DENSITY_POWERS = (-1.0, -0.6, -0.3, 0.0, 0.3, 0.6, 1.0, 2.0)
_POSITION_POWERS = (0.0, 0.5, 1.0, 2.0, 4.0)
_COMMON = [(0, 0), (0, 1), (0, 2), (1, 1)]
"""Power laws, exponentials, half-normals and lines, which get `_FAVOUR` times the prior of another curve."""
_FAVOUR = 4.0
_FLAT_PRIOR = 0.3
_CUT_COSTS = np.array([3.0, 5.0, 7.0])
"""What a stretch costs in log evidence, under each of three priors that the data weigh against each other."""
_CUT_ODDS = 10 * np.exp(-_CUT_COSTS)
"""The prior odds of a cut at each candidate. The rest of the cost pays for the stretch's free level."""
_DRAWS = 400
"""How many curves, evenly spaced in the posterior, stand for it."""


class _Lines(NamedTuple):
    """A row for each stretch, and a column for each kind of curve. The last kind is flat."""

    log_evidence: Floats
    intercepts: Floats
    falls: Floats


def average_stretches(cells: Regression, cuts: Ints, turn: int, *, convex: bool) -> tuple[Floats, float]:
    """The posterior mean count of each cell, and the log evidence.

    Stretches end at the cells `cuts`, and the peak is at the start of the cell `turn`.
    """
    kinds = [kind for kind in product(_DENSITY_POWERS, _POSITION_POWERS) if not convex or max(kind) <= 1]
    priors = np.array([_FAVOUR if kind in _COMMON else 1.0 for kind in kinds])
    priors = np.append(priors * (1 - _FLAT_PRIOR) / priors.sum(), _FLAT_PRIOR)
    density_powers, position_powers = np.array([*kinds, (0.0, 1.0)]).T
    distances = np.abs(cells.middles - cells.middles[turn] + cells.widths[turn] / 2) + 0.5
    features = power(np.log(distances / distances.max())[:, None], position_powers)
    fits = _regress(cells, cuts, features, density_powers)

    by_kind = fits.log_evidence + np.log(priors)
    best = by_kind.max(axis=1)
    evidence = np.exp(by_kind - best[:, None])
    totals = evidence.sum(axis=1)
    chances, by_prior = stretch_chances(best + np.log(totals) - _CUT_COSTS[:, None], len(cuts))
    by_prior += _CUT_COSTS - (len(cuts) - 2) * np.log1p(_CUT_ODDS) - np.log(len(_CUT_COSTS))
    stretch, kind, copies = _draw(evidence * (softmax(by_prior) @ chances / totals)[:, None])

    lines = fits.intercepts[stretch, kind] - fits.falls[stretch, kind] * features[:, kind]
    starts, ends = (cuts[side[stretch]] for side in np.triu_indices(len(cuts), 1))
    cell = np.arange(len(features))[:, None]
    inside = (cell >= starts) & (cell < ends)
    curves = np.where(inside, cells.means(lines, density_powers[kind]), 0)
    curves *= (cells.counts @ inside) / curves.sum(axis=0)
    weights = inside @ copies
    means = np.divide(curves @ copies, weights, out=cells.pilot.copy(), where=weights > 0)
    return means, float(logsumexp(by_prior))


@np.errstate(all="ignore")
def _regress(cells: Regression, cuts: Ints, x: Floats, powers: Floats) -> _Lines:
    """Fits every kind of curve to every stretch. One that overflows, on a vast range, gets no evidence."""
    starts, ends = np.triu_indices(len(cuts), 1)
    block = np.arange(len(cuts) - 1)
    # Differences of running sums would cancel, as the weights span many orders of magnitude.
    members = ((block >= starts[:, None]) & (block < ends[:, None])).astype(float)

    def total(terms: Floats) -> Floats:
        return members @ np.add.reduceat(terms, cuts[:-1])

    y, w = cells.responses(powers)
    weight, sum_x, sum_y, sum_xx = total(w), total(w * x), total(w * y), total(w * x * x)
    mean_x, mean_y = sum_x / weight, sum_y / weight
    spread = np.sqrt(np.maximum(sum_xx - sum_x * mean_x, 1e-12 * sum_xx) + 1e-300)
    scores = (sum_x * mean_y - total(w * x * y)) / spread
    log_evidence = (sum_y * mean_y - total(w * y * y)) / 2

    # A half-normal prior on the fall, under which the density changes about e-fold along the stretch.
    expected = total(cells.pilot)[:, None]
    sloped = scores[:, :-1]
    log_falling = log_ndtr(sloped * np.sqrt(expected / (1 + expected)))
    log_evidence[:, :-1] += (sloped**2 - np.log1p(expected)) / 2 + log_falling + np.log(2)
    falls = np.maximum(scores, 0) / spread
    falls[:, -1] = 0
    intercepts = mean_y + falls * mean_x
    return _Lines(np.where(np.isfinite(log_evidence + intercepts), log_evidence, -np.inf), intercepts, falls)


def _draw(chances: Floats) -> tuple[Ints, Ints, Floats]:
    """Evenly spaced draws from a table of chances: their rows, their columns, and how often each came."""
    cumulative = np.cumsum(chances)
    draws = np.searchsorted(cumulative, (np.arange(_DRAWS) + 0.5) / _DRAWS * cumulative[-1])
    draws, copies = np.unique(draws, return_counts=True)
    rows, columns = np.divmod(draws, chances.shape[1])
    return rows, columns, copies.astype(float)


def stretch_chances(terms: Floats, cuts: int) -> tuple[Floats, Floats]:
    """The chance that each stretch is used, by the forward-backward pass, and the log evidence.

    `terms` has a row for each prior, with the log evidence of each stretch less its cost.
    """
    starts, ends = np.triu_indices(cuts, 1)
    table = np.zeros((len(terms), cuts, cuts))
    table[:, starts, ends] = terms
    before, after = np.zeros((2, len(terms), cuts))
    for end in range(1, cuts):
        start = cuts - 1 - end
        before[:, end] = np.logaddexp.reduce(before[:, :end] + table[:, :end, end], axis=1)
        after[:, start] = np.logaddexp.reduce(after[:, start + 1 :] + table[:, start, start + 1 :], axis=1)
    logs = before[:, starts] + terms + after[:, ends] - before[:, -1:]
    # With vast counts, rounding in the logs could overflow, or leave a cell with no stretch at all.
    return np.exp(np.clip(logs, -300, 0)), before[:, -1]
