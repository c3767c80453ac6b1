"""A quick upper bound on the tail of a small problem, by inversion on one whole grid of frequencies.

What is skipped is bounded, and mass that wraps around can only add, so the sum is an upper bound whatever the
grid. Its size is guessed from the saddle point, and a poor guess costs only sharpness. There is no bottom.
"""

import math

import numpy as np

from urnstat._arrays import Floats, Ints
from urnstat._tails.bounds.majorization import RateGroups
from urnstat._tails.bracket import log_add
from urnstat._tails.cells import Cells, Score
from urnstat._tails.fourier.grid_sums import CellLaws, sums_near_peaks, whole_sums
from urnstat._tails.fourier.inversion import envelope_transforms
from urnstat._tails.masses import log_pmf, log_total_mass, windows
from urnstat._tails.question import UNREMARKABLE
from urnstat._tails.score_table import SCORE_CAP, TIE

_MOST_CLASSES, _MOST_GROUPS = 64, 256
_MOST_CELLS = 1000
_MOST_SAMPLES = 30_000
_MOST_NODES = 400_000
"""Classes times frequencies. Past these limits, the engine's search of the grid is quicker."""
_PEAKED_CELLS, _PEAKED_NODES = 50, 25_000
"""On so many cells most of a grid is negligible, and from so many nodes on it pays to prove that."""
_SKIPPED = 0.003
"""A node is skipped if its modulus is below this part of the mean that is expected."""
_GROUPS_PER_ROOT, _GROUPED_CELLS = 12, 200
"""More classes than _MOST_CLASSES are grouped by rate, a sixth of a standard deviation at a time. Each cell
adds to the excess, so the groups narrow past this many."""
_FREE_NODES, _FINEST = 6000, 0.25
"""A smaller grid takes no time to speak of, so its spacing shrinks, down to this part."""
_COSTLY_NODES = 40_000
"""A grid this large is made coarse where the tail is unremarkable."""
_FINE, _FINE_PER_DEPTH, _COARSE = 0.06, 0.02, 0.4
"""Spacings times the rate at which the tail falls. The bound's relative excess is half of that."""
_DEEPEST = 40.0
"""A tail below exp(-depth) needs so long a period that the engine is quicker."""
_GUARD = 3.7
"""Each kind of wrap-around is meant to add exp(-_GUARD) of the tail: 2.5%."""
_LEAST_DEPTH, _DEPTH_PER_GUESS = 7, 1.3
"""Counts are listed so far beyond the guessed tail that the rest adds little, even if the guess is high."""
_TOTAL_DEVIATIONS = 3.2
"""The total's period, in its tilted standard deviations. Its wrap-around then adds about 1%."""
_NEWTON_STEPS = 16
_CLOSE = 0.3
"""Newton's search ends when its next step is this short, in squared standard deviations."""
_MISJUDGED = 1.0
"""A log bound this far above the estimate shows that the grid did not suit the problem."""
_ROUNDING = 1e-9
"""More than rounding can move a mean of the characteristic function, on a grid within the limits."""


def log_upper_bound(cells: Cells, score: Score, threshold: float, log_guess: float) -> float | None:
    """Bounds log P(sum of scores >= threshold), or gives None if the problem is not small.

    The bound is about 10% above a tail near 0.05, and 25% above one near 1e-6. `log_guess` is a rough value.
    """
    if cells.copies.sum() > _MOST_CELLS or cells.total > _MOST_SAMPLES or log_guess < -_DEEPEST:
        return None
    if len(cells.copies) > _MOST_CLASSES and cells.trials is None:
        groups = RateGroups(cells)
        crowding = max(cells.copies.sum() / _GROUPED_CELLS, 1)
        slots = (_GROUPS_PER_ROOT * np.sqrt(crowding * groups.means)).astype(np.int64)
        cells = groups.spread(np.flatnonzero(np.diff(slots, prepend=-1) | np.diff(groups.rows, prepend=-1)))
    copies = cells.copies
    if len(copies) > _MOST_GROUPS:
        return None
    # One row for each class. Counts are measured from the least listed, and scores from their least.
    low, high, log_unlisted = windows(cells, _LEAST_DEPTH - _DEPTH_PER_GUESS * log_guess)
    shared = cells.trials is None and len(low) > cells.rows.max() + 1
    if shared:
        low, high = _by_row(np.minimum, low, cells.rows), _by_row(np.maximum, high, cells.rows)
    ranks = np.arange((high - low).max() + 1)
    counts = low[:, None] + ranks
    listed = np.minimum(counts, high[:, None]).ravel()
    classes = np.repeat(np.arange(len(low)), len(ranks))
    logs = np.where(counts <= high[:, None], log_pmf(cells, classes, listed).reshape(counts.shape), -np.inf)
    scores = score(cells.rows[classes], listed).reshape(counts.shape)
    least = scores.min(axis=1)
    room = threshold - copies @ least
    slack = TIE * (abs(threshold) + copies @ np.abs(least))
    if room <= slack:
        return 0.0
    whole = len(copies) == 1 and room % 1 == 0 and not (scores % 1).any()
    if not whole:
        room -= slack
    cap = math.ceil(SCORE_CAP * room) if whole else SCORE_CAP * room
    scores = np.minimum(scores - least[:, None], cap)
    total = cells.total - int(copies @ low)

    if (saddle := _saddle(logs, scores, copies, room, total)) is None:
        return None
    theta, phi, log_chernoff, spread, total_spread = saddle
    # The tail falls at about the rate `hazard`. A milder tilt makes the wrap-around from above small too.
    hazard = theta + 0.8 / (spread * (1 + 0.25 * theta * spread))
    log_estimate = min(log_chernoff - math.log(2 + 2.5 * theta * spread), 0)
    if not log_estimate > max(log_unlisted + 2, -_DEEPEST):
        return None

    # The grid: its columns cover the total, and its rows the sum.
    depth = _GUARD - log_estimate
    reach = min(_TOTAL_DEVIATIONS * total_spread, math.sqrt(2 * depth * cells.total) + 2)
    columns = 8 * math.ceil(reach / 8 + 0.01)
    period, spacing = (depth + _GUARD) / hazard, min(_FINE + _FINE_PER_DEPTH * depth, _COARSE) / hazard
    nodes = len(copies) * columns * period / spacing
    spacing *= min(max(nodes / _FREE_NODES, _FINEST), 1)
    if nodes > _COSTLY_NODES and log_estimate > UNREMARKABLE:
        spacing = _COARSE / hazard
    if whole:
        period, spacing = math.ceil(period), max(round(spacing), 1)
    rows = math.ceil(period / spacing)
    nodes = len(copies) * rows * columns
    peaked = nodes > _PEAKED_NODES and copies.sum() >= _PEAKED_CELLS
    if nodes > _MOST_NODES and not peaked:
        return None
    milder = hazard * depth / (depth + _GUARD)
    if theta > 0:
        phi *= min(milder / theta, 1)
    theta = milder

    # The tilted mean of the upper envelope, as a sum over that grid.
    weights, log_norms = _tilted(logs + theta * scores + phi * ranks)
    step = 2 * math.pi / (rows * spacing)
    laws = CellLaws(weights, step * scores, copies, cells.rows if shared else np.arange(len(copies)), total)
    log_scale = copies @ log_norms - theta * room - phi * total - log_total_mass(cells)
    floor = _SKIPPED * math.exp(min(log_estimate - log_scale, 0))
    if peaked and (found := sums_near_peaks(laws, rows, columns, floor, min(nodes // 3, _MOST_NODES))):
        on_total, skipped = found
    elif nodes <= _MOST_NODES:
        on_total, skipped = whole_sums(laws, rows, columns), np.zeros(rows)
    else:
        return None
    ks = np.arange(rows)
    _, envelope = envelope_transforms(ks / rows, theta * spacing)
    terms = (envelope * np.exp(-1j * step * room * ks) * on_total).real + np.abs(envelope) * skipped
    mean = (2 * terms.sum() - terms[0]) / rows + _ROUNDING
    log_bound = min(log_add(math.log(mean) + log_scale + _ROUNDING, log_unlisted), 0.0)
    return log_bound if log_bound < log_estimate + _MISJUDGED else None


def _by_row(extreme: np.ufunc, counts: Ints, rows: Ints) -> Ints:
    """For each class, the extreme of the counts of all that share its row."""
    extremes = np.zeros(rows.max() + 1, dtype=np.int64)
    extremes[rows] = counts
    extreme.at(extremes, rows, counts)
    return extremes[rows]


def _tilted(logs: Floats) -> tuple[Floats, Floats]:
    """Each row's probabilities, and the log of what it added up to."""
    tops = logs.max(axis=1)
    weights = np.exp(logs - tops[:, None])
    norms = weights.sum(axis=1)
    return weights / norms[:, None], tops + np.log(norms)


def _saddle(
    logs: Floats, scores: Floats, copies: Floats, room: float, total: int
) -> tuple[float, float, float, float, float] | None:
    """Roughly the best tilt, Chernoff's bound there, and the tilted spreads of the sum and of the total."""
    ranks = np.arange(logs.shape[1]) + np.zeros((len(logs), 1))
    powers = np.array([ranks, scores, ranks * ranks, ranks * scores, scores * scores])
    theta = phi = theta_step = phi_step = 0.0
    best = math.inf
    for _ in range(_NEWTON_STEPS):
        weights, log_norms = _tilted(logs + theta * scores + phi * ranks)
        log_chernoff = float(copies @ log_norms) - theta * room - phi * total
        if log_chernoff > best:  # The step went too far.
            theta_step, phi_step = theta_step / 2, phi_step / 2
            theta, phi = theta - theta_step, phi - phi_step
            continue
        best = log_chernoff
        moments = np.einsum("pck,ck->pc", powers, weights)
        moments[2:] -= moments[[0, 0, 1]] * moments[[0, 1, 1]]
        count, mean, count_variance, covariance, variance = (moments @ copies).tolist()
        count_variance = max(count_variance, 0.25)
        slope = covariance / count_variance
        variance = max(variance - slope * covariance, 1e-6 * room**2 / copies.sum())
        mean = max(mean + slope * (total - count), 0.01 * room)
        # Exact for a gamma law. No step is taken where the threshold is below the mean.
        theta_step = max((room - mean) / variance * min(mean / room, 1), -0.5 * theta)
        phi_step = (total - count) / count_variance - slope * theta_step
        theta, phi, gain = theta + theta_step, phi + phi_step, theta_step**2 * variance
        if gain + (total - count) ** 2 / count_variance < _CLOSE:
            return theta, phi, log_chernoff - gain / 2, math.sqrt(variance), math.sqrt(count_variance)
    return None
