"""Exact tails for many equal cells and few collisions: list how many cells hold each count.

Such a list is a profile, and it fixes the sum of scores. There are few likely profiles however many cells
there are. In far tails this is up to 40 times as quick as inversion, and it is exact.
"""

import math

import numpy as np
from scipy.special import logsumexp

from urnstat._arrays import Floats
from urnstat._tails.budget import Budget
from urnstat._tails.cells import Cells
from urnstat._tails.masses import log_all_distinct
from urnstat._tails.score_table import ScoreTable

_MOST_PROFILES = 3e5
_STEP_WORK = 300
"""What the interpreter adds to a step, in profiles."""


def worth_profiling(cells: Cells) -> bool:
    """Whether the cells are equal, with few samples or few expected collisions."""
    if cells.trials is not None or len(cells.copies) > 1 or cells.copies[0] <= 12:
        return False
    return bool(cells.means[0] < 1 and (cells.total <= 32 or cells.total * cells.means[0] < 2))


def profile_tail(cells: Cells, table: ScoreTable, depth: float, *, upper: bool) -> tuple[float, float]:
    """Logs of the probability of the table's event (or its complement), and of the profiles left out.

    Cells are filled in falling order of count. A partial profile carries the expected number of ways to
    find it in a sample, which bounds the probability of all its completions, so rare ones can go.
    Raises OutOfWork if too many remain.
    """
    n, m, scores, budget = float(cells.copies[0]), cells.total, table.scores, Budget(_MOST_PROFILES)

    def log_chance_of_missing(filled: Floats, used: Floats) -> Floats:
        """The log of the chance that the other samples all miss the filled cells."""
        return (m - used) * np.log1p(-np.minimum(filled / n, 1 - 1e-16))

    # Rows: cells filled, samples used, sum of scores, log weight.
    profiles = np.zeros((4, 1))
    dropped = [-math.inf]
    for count in range(len(scores) - 1, 1, -1):
        grown, layer = [profiles], profiles
        for repeat in range(1, m // count + 1):
            budget.spend(_STEP_WORK + layer.shape[1])
            filled, used, sums, logs = layer[:, (layer[1] + count <= m) & (layer[0] + 1 <= n)]
            ways = np.log((m - used)[:, None] - np.arange(count)).sum(axis=1) - math.lgamma(count + 1)
            logs = logs + ways + np.log((n - filled) / repeat) - count * math.log(n)
            layer = np.array([filled + 1, used + count, sums + scores[count], logs])
            bounds = logs + log_chance_of_missing(layer[0], layer[1])
            rare = bounds < -depth - 8
            if rare.any():
                dropped.append(float(bounds[rare].max()) + math.log(rare.sum()))
                layer = layer[:, ~rare]
            if layer.shape[1] == 0:
                break
            grown.append(layer)
        profiles = np.concatenate(grown, axis=1)
    filled, used, sums, logs = profiles
    # The other samples land alone.
    singles = m - used
    fits = filled + singles <= n
    seen = np.minimum(filled + singles, n)
    logs = logs + log_all_distinct(seen, n) - log_all_distinct(filled, n)
    chosen = fits & ((sums + singles * scores[1] >= table.threshold) == upper)
    log_tail = float(logsumexp(logs[chosen])) if chosen.any() else -math.inf
    return log_tail, float(logsumexp(dropped))
