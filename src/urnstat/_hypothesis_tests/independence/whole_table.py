"""P-values for a table in which many cells are a little off."""

import math
from collections.abc import Iterator

import numpy as np

from urnstat._arrays import Floats, Ints
from urnstat._data.crosstab import Crosstab
from urnstat._results.combining import Part, adjusted
from urnstat._tails import Bracket, splits
from urnstat._tails.two_way.partition import log_partition_tail
from urnstat._tails.two_way.tail import ObservedTable
from urnstat._tails.two_way.urn import log_urn_tail

_SMALL = 300
"""Up to this product of the samples and the root of the degrees of freedom, the exact tail is quick."""
_POOLED_MEAN = 3
"""Rare columns are pooled until a cell of the average row expects this many."""
_MOST_CELLS = 2**21
_URN_SHARE = 0.8
"""The part of the weight that goes to repeated pairs, if all samples are in rare columns."""
_LARGE = 2**12
_HOPELESS = math.log(0.3)
"""A table of over _LARGE cells is passed over if the usual chi-squared test gives more than this."""


def is_small(table: Crosstab) -> bool:
    return table.total**2 * (table.groups.size - 1) * (table.outcomes.size - 1) <= _SMALL**2


def whole_table_parts(table: Crosstab) -> Iterator[Part]:
    """Their weights depend on the margins alone."""
    if is_small(table):
        observed = ObservedTable("probability", table.rows, table.columns, table.counts)
        yield Part(1.0, adjusted(observed.exact_tail() or observed.bound(), 1.0, "whole table"))
        return
    if table.groups.size > table.outcomes.size:
        table = table.transposed
    height = table.groups.size
    least = float(_POOLED_MEAN * height)
    if height * table.outcomes.size > _MOST_CELLS:
        least = max(least, table.total * height / _MOST_CELLS)
    rare = table.column_totals < least
    share = _URN_SHARE * float(table.column_totals @ rare) / table.total
    if share:
        log_tail = log_urn_tail(table.rows, table.columns, table.counts, rare)
        yield Part(share, Bracket(log_tail, log_tail, "whole table, by repeated pairs"))
    column_bins = _pooled(table.column_totals, least)
    counts = table.binned(_pooled(table.row_totals, column_bins.max() + 1), column_bins)
    if min(counts.shape) > 1 and (counts.size <= _LARGE or _log_usual_pvalue(counts) < _HOPELESS):
        log_tail = log_partition_tail(counts)
        yield Part(1 - share, Bracket(log_tail, log_tail, "whole table, by Lancaster's partition"))


def _pooled(totals: Floats, least: float) -> Ints:
    """A bin for each total, commonest first. Those under `least` share bins of about that size.

    They never join a full one, which would hide them.
    """
    order = totals.argsort(kind="stable")[::-1]
    full = int(np.count_nonzero(totals >= least))
    bins = np.empty_like(order)
    bins[order[:full]] = np.arange(full)
    if full < len(totals):
        ends = np.cumsum(totals[order[full:]])
        bins[order[full:]] = full + np.minimum((ends - 0.5) // least, max(ends[-1] // least - 1, 0))
    return bins


def _log_usual_pvalue(counts: Floats) -> float:
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0) / counts.sum())
    freedom = (counts.shape[0] - 1) * (counts.shape[1] - 1)
    return splits.log_chi_squared_tail(float(((counts - expected) ** 2 / expected).sum()), freedom)
