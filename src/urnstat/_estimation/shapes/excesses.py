"""The clearest evidence against a shape: groups of outcomes that hold more than it allows."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import rel_entr

from urnstat._arrays import Bools, Floats, Ints
from urnstat._estimation.sample import Sample
from urnstat._estimation.shapes.comparisons import Comparisons, rises_and_falls, rises_from_start
from urnstat._estimation.support import Support
from urnstat._labels.integers import Array
from urnstat._results import Finding
from urnstat._results.finding import located
from urnstat._tails.single import log_binomial_tail

_MOST_FINDINGS = 5
_KEPT = 32
"""How many comparisons, the most promising, get an exact tail. A valley has as many for each of its sides."""


class Excesses(NamedTuple):
    """The groups that exceed their share most clearly, the clearest first."""

    groups: Comparisons
    log_pvalues: Floats
    """Adjusted for the whole family."""
    valleys: bool
    """Whether a rise counts only after a fall, and a fall only before a rise."""

    @property
    def log_pvalue(self) -> float:
        return float(self.log_pvalues.min(initial=0))


def excesses(sample: Sample, shape: str) -> Excesses:
    """The clearest evidence against a shape."""
    valleys, origin = shape == "unimodal", 0
    if valleys:
        groups, origin = rises_and_falls(sample)
    elif shape == "increasing":
        groups = rises_from_start(sample.mirrored(), convex=False).mirrored(sample.size)
    else:
        groups = rises_from_start(sample, convex=shape == "convex")
    groups = groups.take(np.flatnonzero(groups.observed > groups.trials * groups.shares))
    _, _, observed, trials, shares, log_weights = groups
    chernoff = -rel_entr(observed, trials * shares) - rel_entr(trials - observed, trials * (1 - shares))
    groups = groups.take(_clearest(groups, chernoff - log_weights, valleys)[0])
    adjusted = log_binomial_tail(groups.observed, groups.trials, groups.shares) - groups.log_weights
    order, log_pvalues = _clearest(groups, adjusted, valleys)
    groups = groups._replace(edges=groups.edges.astype(sample.positions.dtype) + origin)
    return Excesses(groups.take(order), np.minimum(log_pvalues, 0), valleys)


def _clearest(groups: Comparisons, logs: Floats, valleys: bool) -> tuple[Ints, Floats]:
    """The few comparisons with the least log p-values, by number and in order, and those values."""
    counted = _as_valleys(groups, logs) if valleys else logs
    order = np.lexsort((logs, counted))
    rising = _rising(groups)[order]
    order = order[np.where(rising, np.cumsum(rising), np.cumsum(~rising)) <= _KEPT]
    return order, counted[order]


def _rising(groups: Comparisons) -> Bools:
    return np.asarray(groups.edges[:, 0] < groups.edges[:, 1], dtype=bool)


def _as_valleys(groups: Comparisons, values: Floats) -> Floats:
    """For each rise, the greater of its value and the least of a fall before it; and the reverse for falls.

    A rise puts every peak after the start of its context, and a fall puts it before the last of its context.
    """
    rising = _rising(groups)
    earliest, latest = groups.edges[rising, 0] + 1, groups.edges[~rising, 3] - 2
    partners = np.empty(len(values))
    partners[rising] = _least_below(latest, values[~rising], earliest)
    partners[~rising] = _least_below(-earliest, values[rising], -latest)
    return np.maximum(values, partners)


def _least_below(keys: Array, values: Floats, limits: Array) -> Floats:
    """For each limit, the least value whose key is below it."""
    order = np.argsort(keys)
    return np.minimum.accumulate(np.append(np.inf, values[order]))[np.searchsorted(keys[order], limits)]


def findings(found: Excesses, support: Support) -> list[Finding]:
    """The clearest excesses that do not overlap. For a valley, the first two are its sides."""
    order, rising = list(range(len(found.log_pvalues))), _rising(found.groups)
    if found.valleys and rising.any() and not rising.all():
        order = [int(rising.argmin()), int(rising.argmax()), *order]
    chosen: list[Finding] = []
    taken: list[tuple[int, int]] = []
    for row in order:
        edges, period, observed, trials, share, _ = (column[row] for column in found.groups)
        (_, low, high, _), log_pvalue = map(int, edges), float(found.log_pvalues[row])
        if log_pvalue <= math.log(0.05) and all(high <= start or end <= low for start, end in taken):
            taken.append((low, high))
            description = _describe(support, period, *map(int, edges))
            single = (support.outcomes.label(low),) if high - low == 1 else ()
            expected, span = float(trials * share), (low, high - 1)
            chosen.append(located(Finding(description, int(observed), expected, log_pvalue, single), span))
    return chosen[:_MOST_FINDINGS]


def _describe(support: Support, period: int, before: int, low: int, high: int, after: int) -> str:
    group = support.describe(low, high)
    if period > 1:
        side = "before" if before < low else "after"
        return f"{group} in steps of {period}, compared with those just {side} them"
    sides = [support.describe(start, stop) for start, stop in ((before, low), (high, after)) if start < stop]
    return against_sides(group, sides)


def against_sides(group: str, sides: list[str]) -> str:
    """Words for values that are too common, given their neighbours on one side or both."""
    return f"{group}, compared with {' and '.join(sides) or 'their neighbours'}"


def least_distance(found: Excesses, samples: int, error: float) -> float:
    """A lower bound on the distance from the truth to any distribution of the shape."""
    groups = found.groups
    gaps = (groups.observed - groups.trials * groups.shares) / samples
    if not found.valleys:
        return float(
            np.max(gaps - np.sqrt(-(math.log(error) + groups.log_weights) / (2 * samples)), initial=0)
        )
    # Dvoretzky, Kiefer and Wolfowitz's inequality bounds all intervals at once, but no combs.
    depths = -_as_valleys(groups, np.where(groups.periods == 1, -gaps, 0))
    return float(np.max(depths - math.sqrt(2 * math.log(2 / error) / samples), initial=0))
