"""Probabilities of single cells, accurate at any mean, and the counts that are worth listing.

The textbook formula subtracts huge log factorials. Here a log probability is minus the sum of a deviance and
the remainder of Stirling's series. Both are small near the mean, so no digits cancel.
"""

import math

import numpy as np
from scipy.special import gammaln, xlog1py, xlogy

from urnstat._arrays import Floats, Ints
from urnstat._tails.cells import Cells


def _stirling_series(x: Floats) -> Floats:
    r = 1 / (x * x)
    return 0.5 * np.log(2 * np.pi * x) + (1 / 12 - r * (1 / 360 - r * (1 / 1260 - r / 1680))) / x


def _by_log_gamma(x: Floats) -> Floats:
    return gammaln(x + 1) - xlogy(x, x) + x


_REMAINDERS = np.append(_by_log_gamma(np.arange(24.0)), _stirling_series(np.arange(24.0, 4096.0)))


def _remainder(counts: Ints) -> Floats:
    """log(x!) - x log x + x, which is minus the log probability that a Poisson cell equals its mean."""
    if counts.max(initial=0) < len(_REMAINDERS):
        return _REMAINDERS[counts]
    return np.where(
        counts < 24, _REMAINDERS[np.minimum(counts, 24)], _stirling_series(np.maximum(counts, 1.0))
    )


def deviance(counts: Floats | Ints, means: Floats) -> Floats:
    """x log(x / mean) - x + mean, without cancellation near the mean or overflow at a tiny one."""
    above = np.maximum(means, 1.0)
    logs = np.log1p(np.maximum((counts - above) / above, -1 + 2**-53)) - np.log(np.minimum(means, 1.0))
    return counts * logs - (counts - means)


def log_poisson(counts: Ints, means: Floats) -> Floats:
    return -deviance(counts, means) - _remainder(counts)


def log_mass(counts: Ints, means: Floats, trials: Ints | None) -> Floats:
    """Log probabilities of Poisson counts, or of binomial ones where `trials` is given."""
    if trials is None:
        return log_poisson(counts, means)
    return log_poisson(counts, means) + log_poisson(trials - counts, trials - means) + _remainder(trials)


def log_pmf(cells: Cells, classes: Ints, counts: Ints) -> Floats:
    """Log probabilities that cells of `classes` hold `counts`, before the total is fixed."""
    return log_mass(counts, cells.means[classes], None if cells.trials is None else cells.trials[classes])


def all_trials(cells: Cells) -> int | None:
    """The number of balls in the urn, for binomial cells."""
    return None if cells.trials is None else round(float(cells.copies @ cells.trials))


def log_total_mass(cells: Cells) -> float:
    """The log probability that the independent cells add up to their total."""
    balls = all_trials(cells)
    if balls is None:
        return -float(_remainder(np.array([cells.total]))[0])
    drawn, left, both = _remainder(np.array([cells.total, balls - cells.total, balls]))
    return float(-drawn - left + both)


def log_all_distinct(draws: Floats, n: Floats | float) -> Floats:
    """The log of n (n - 1) ... (n - draws + 1) / n^draws, for any size of n."""
    left, share = n - draws, draws / n
    series = draws * share * (1 / 2 + share * (1 / 6 + share * (1 / 12 + share / 20)))
    both = np.array(np.broadcast_arrays(left, n))
    listed = _REMAINDERS[np.minimum(both, 24).astype(np.int64)]
    remainders = np.where(both < 24, listed, _stirling_series(np.clip(both, 1, 1e150)))
    return remainders[1] - remainders[0] - np.where(share < 1e-3, series, draws + xlog1py(left, -share))


def log_profile_mass(cells: Cells, classes: Ints, counts: Ints) -> float:
    """The log probability of these counts in any arrangement within each class. Other cells are empty."""
    if len(cells.copies) == 1 and counts.max() < 1e6:
        repeats = np.bincount(counts)
        counts = np.flatnonzero(repeats)
        classes, repeats = np.zeros_like(counts), repeats[counts]
    else:
        order = np.lexsort((counts, classes))
        classes, counts = classes[order], counts[order]
        firsts = np.flatnonzero(np.diff(classes, prepend=-1) | np.diff(counts, prepend=-1))
        classes, counts, repeats = classes[firsts], counts[firsts], np.diff(firsts, append=len(order))
    repeats = np.where(counts > 0, repeats, 0)
    filled = np.bincount(classes, repeats, len(cells.copies)).astype(float)
    every_class = np.arange(len(filled))
    terms = (
        filled @ np.log(cells.copies),
        np.sum(log_all_distinct(filled, cells.copies)),
        -np.sum(gammaln(repeats + 1)),
        repeats @ log_pmf(cells, classes, counts),
        (cells.copies - filled) @ log_pmf(cells, every_class, np.zeros_like(every_class)),
        -log_total_mass(cells),
    )
    return float(sum(terms) - 1e-14 * np.abs(np.array(terms)).sum() - 1e-11)


def _poisson_window(means: Floats, depths: Floats) -> tuple[Floats, Floats]:
    """Counts beyond which Chernoff's bound on each tail is below exp(-depths)."""
    reach = np.sqrt(2 * means * depths)
    high = means + reach + depths * (2 / 3)
    if means.min() < 30:
        # Newton's steps on a convex function stay on the safe side of its root.
        for _ in range(2):
            slope = np.log(high) - np.log(means)
            high = np.where(means < 1e6, (depths + high - means) / slope, high)
    return np.ceil(means - reach), np.floor(high)


def windows(cells: Cells, depth: float) -> tuple[Ints, Ints, float]:
    """The least and greatest count to list for each class, and the log probability that any cell is outside.

    That probability is at most exp(-depth), given the total: fixing the total only tightens Chernoff's
    bound on a cell.
    """
    depths = depth + np.log(cells.copies) + math.log(2 * len(cells.copies))
    low, high = _poisson_window(cells.means, depths)
    least: Ints | int = cells.total if cells.copies.sum() == 1 else 0
    most: Ints | int = cells.total
    if cells.trials is not None:
        fewest_left, most_left = _poisson_window(cells.trials - cells.means, depths)
        low, high = np.maximum(low, cells.trials - most_left), np.minimum(high, cells.trials - fewest_left)
        most = np.minimum(cells.trials, cells.total)
        least = np.maximum(cells.total - (all_trials(cells) or 0) + cells.trials, 0)
    low, high = np.maximum(low, least), np.minimum(high, most)
    truncated = np.any((low > least) | (high < most))
    return low.astype(np.int64), high.astype(np.int64), -depth if truncated else -math.inf
