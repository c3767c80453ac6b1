"""The default estimate when no shape is assumed: Good and Turing's, where the counts can support it."""

import numpy as np
from scipy.special import xlogy

from urnstat._arrays import Bools, Floats, Ints
from urnstat._estimation.histograms import isolate
from urnstat._estimation.paper.trees import grow
from urnstat._estimation.sample import Fit, Sample, widths_of

_UNEVEN = 10.0
"""The G statistic, on three degrees of freedom, past which the quarters of a block are told apart."""
_STRATA = 5
"""Strata for each factor of e in the share of a block's positions that were seen."""
_MOSTLY_IMPOSSIBLE = 1e-5
"""Most of a support is taken never to occur if the rate of unseen outcomes is below this.

It is measured against the share of the seen outcomes that repeat.
"""
_RESERVE = 0.02
"""The count that is spread over all the blocks, so that no outcome is impossible."""


def unshaped(sample: Sample, *, ordered: bool) -> Fit:
    """Corrects each count by how many comparable outcomes have that count, and one more.

    Ordered outcomes are comparable if their neighbourhoods are about as crowded. So the mass of the unseen
    goes where the data are, and not to the far end of a generous support.
    """
    blocks = sample.edges()
    if ordered:
        blocks = grow(sample.size, lambda edges: np.searchsorted(sample.positions, edges), 4, _uneven)
    widths, distinct = widths_of(blocks), np.diff(np.searchsorted(sample.positions, blocks))
    strata = np.where(distinct > 0, np.floor(_STRATA * np.log(np.maximum(distinct, 1) / widths)), np.inf)
    of_seen = np.repeat(strata, distinct)
    seen, unseen = np.zeros(len(of_seen)), np.zeros(len(widths))
    for stratum in np.unique(strata[distinct > 0]):
        members, own = strata == stratum, of_seen == stratum
        seen[own], unseen[members] = _correct(sample.counts[own], float(np.sum((widths - distinct)[members])))
    unseen += _RESERVE / len(widths) / widths
    total = seen.sum() + unseen @ (widths - distinct)
    return isolate(sample, blocks, seen / total, unseen / total)


def _uneven(distinct: Floats, widths: Floats) -> Bools:
    even = distinct.sum(axis=1, keepdims=True) * (widths / widths.sum(axis=1, keepdims=True))
    return 2 * np.sum(xlogy(distinct, distinct) - xlogy(distinct, even), axis=1) > _UNEVEN


def _correct(counts: Ints, unseen: float) -> tuple[Floats, float]:
    """The likely rate behind each count, and behind a count of 0, with the same total as the counts."""
    distinct, tallies = np.unique(counts, return_counts=True)
    values, outcomes = np.append(0.0, distinct), np.append(unseen, tallies)
    following = np.append(np.where(np.diff(values) == 1, outcomes[1:], 0), 0)
    ratios = following / np.maximum(outcomes, 1)
    # A true correction is about as large as a count's own noise. Trust it as far as its estimate is finer.
    limits = 2 * np.sqrt(np.maximum(values, 1))
    corrections = np.clip((values + 1) * ratios - values, -limits, limits)
    if values[1] == 1 and ratios[0] < _MOSTLY_IMPOSSIBLE * (1 - tallies[0] / len(counts)):
        # Most of the support seems never to occur, as with hashes, so mass given to the unseen is wasted.
        corrections[:2] = corrections[0] / 4, max(corrections[1], corrections[1] / 4)
    ratios = np.maximum(ratios, 1)
    rates = values + corrections * outcomes / (outcomes + 2 * (values + 1) * ratios * (1 + ratios))
    rates = np.maximum.accumulate(rates)
    rates *= counts.sum() / (rates @ outcomes)
    return rates[1:][np.searchsorted(distinct, counts)], float(rates[0])
