"""Why a table was rejected, where no contrast is significant alone: a trend, a shifted group or a block."""

import math
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr

from urnstat._arrays import Bools, Floats, Ints
from urnstat._data.crosstab import Crosstab
from urnstat._groups.deviance import two_by_two_deviance
from urnstat._hypothesis_tests.independence.everyday import Side, everyday_weight, sides_of

_MOST_RARE_SETS = 32
_NEARLY_ALL = 0.75
"""Groups that hold more of the samples can hardly differ from the whole, so the others show a trend."""
_TREND_APPEAL = 1.5
"""A trend says more than a block, so it is preferred unless its log p-value is greater by this much."""


class Leaning(NamedTuple):
    """The positions of some groups and outcomes, and whether each stands for a slope along its side."""

    log_pvalue: float
    """An approximation, which pays for the other leanings of its kind. It only picks the words."""
    rows: Ints
    columns: Ints
    across_groups: bool
    along_outcomes: bool
    rises: bool


class _Sets(NamedTuple):
    """Sets of bins, one a row. If they have `scores`, the set only illustrates the slope along those."""

    members: Bools
    scores: Floats | None = None


def clearest_leaning(table: Crosstab) -> Leaning | None:
    groups, outcomes = sides_of(table)
    if not everyday_weight(groups, outcomes):
        return None
    counts = table.binned(groups.bins, outcomes.bins)
    pairs = product(_sets(groups), [*_sets(outcomes), *_rarest(outcomes)])
    found = (_best(counts, groups, outcomes, *sets) for sets in pairs)
    return min(found, key=lambda leaning: leaning.log_pvalue - _TREND_APPEAL * leaning.across_groups)


def _sets(side: Side) -> Iterator[_Sets]:
    """Single bins, and if they are ordered, all from each bin on."""
    places = np.arange(len(side.totals))
    yield _Sets(places == places[:, None])
    if side.scores is not None:
        named = places[: len(places) - side.labels.missing]
        upper = (places >= named[1:, None]) & (places <= named[-1])
        yield _Sets(upper)
        yield _Sets(upper, side.scores)


def _rarest(side: Side) -> Iterator[_Sets]:
    """The rarest few labels, while they hold under half of the samples."""
    members = side.totals <= np.unique(side.totals)[:_MOST_RARE_SETS, None]
    members = members[2 * (members @ side.totals) < side.totals.sum()]
    if side.scores is None and len(members):
        yield _Sets(members)


def _best(counts: Floats, groups: Side, outcomes: Side, down: _Sets, across: _Sets) -> Leaning:
    total = counts.sum()
    heights, widths = down.members @ counts.sum(axis=1, keepdims=True), across.members @ counts.sum(axis=0)
    seen, expected = down.members @ counts @ across.members.T, heights * (widths / total)
    deviances = np.maximum(two_by_two_deviance(seen, expected, heights, widths, total), 0)
    blocks = np.sign(seen - expected) * np.sqrt(2 * deviances)
    # These are normal scores. That of a slope is the correlation times the root of the sample size.
    tested = blocks
    if down.scores is not None or across.scores is not None:
        tested = _unit_rows(down, groups) @ counts @ _unit_rows(across, outcomes).T / math.sqrt(total)
    i, j = np.unravel_index(np.abs(tested).argmax(), tested.shape)
    score = float(tested[i, j])
    # Of the blocks that could illustrate a slope, take the one that leans furthest its way.
    fits = np.outer(
        (np.arange(len(heights)) == i) | (down.scores is not None),
        (np.arange(len(widths)) == j) | (across.scores is not None),
    )
    i, j = np.unravel_index(np.where(fits, blocks * score, -np.inf).argmax(), blocks.shape)
    members = down.members[i]
    if down.scores is not None and heights[i, 0] > _NEARLY_ALL * total:
        members = np.arange(len(members)) < members.argmax()
    return Leaning(
        float(log_ndtr(-abs(score))) + math.log(2 * tested.size),
        np.flatnonzero(members[groups.bins]),
        np.flatnonzero(across.members[j, outcomes.bins]),
        down.scores is not None,
        across.scores is not None,
        score > 0,
    )


def _unit_rows(sets: _Sets, side: Side) -> Floats:
    """The scores, or each set's indicator, with mean 0 and variance 1 over the samples."""
    if sets.scores is not None:
        return sets.scores[None]
    shares = (sets.members @ side.totals / side.totals.sum())[:, None]
    return (sets.members - shares) / np.sqrt(np.maximum(shares * (1 - shares), 1e-300))
