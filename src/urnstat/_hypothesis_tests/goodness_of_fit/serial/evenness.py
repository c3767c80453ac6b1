"""Counts that are more even than independent draws would leave them."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import special

from urnstat import _statistics, _tails
from urnstat._arrays import Floats, Ints
from urnstat._data import Placement
from urnstat._groups.evidence import from_placement
from urnstat._hypothesis_tests.goodness_of_fit.serial.views import CLASSES, View
from urnstat._report import words
from urnstat._results import Finding
from urnstat._results.combining import log_weights
from urnstat._tails import splits

_FILLED = 20
"""The count that a group should expect. The lower tail is 1 as soon as one split is all on one side."""
_GROUPS = (4096, 256, 16)
_SUSPICIOUS = 0.05
"""An exact tail is computed only if the usual approximation is below this."""


def against_reference(placed: Placement) -> Iterator[Finding]:
    """Groups that lie too near to their means, at a few scales, and too few repeats among rare outcomes."""
    line, samples = from_placement(placed).line, placed.total
    if placed.impossible.total or line.size < 2:
        return
    checks = len(_GROUPS) + 1
    cost = -float(log_weights(1 / checks, copies=checks))
    found = []
    counts: Floats | Ints
    for most in _GROUPS:
        most = min(most, samples // _FILLED)
        if line.size <= most and line.masses.min() * samples >= _FILLED:
            masses, counts = line.every_cell()
        elif placed.named and most >= 2:
            masses, counts = line.even_groups(most)
        else:
            continue
        freedom, pearson = len(masses) - 1, float((counts - samples * masses) ** 2 @ (1 / masses)) / samples
        if freedom and special.chdtr(freedom, pearson) < _SUSPICIOUS:
            noun = "outcome" if len(masses) == line.size else "group"
            text = f"counts that are too even (chi-squared over {words.counted(len(masses), noun)})"
            found.append(
                Finding(text, round(pearson), freedom, splits.multinomial_lower_tail(counts, masses) + cost)
            )
    yield from sorted(found, key=lambda finding: finding.log_pvalue)[:1]
    if placed.layout.uniform and samples < _FILLED * line.size:
        pairs, mean = int(placed.counts @ (placed.counts - 1)) // 2, samples * (samples - 1) / 2 / line.size
        if special.pdtr(pairs, mean) < _SUSPICIOUS:
            statistic = _statistics.one_sample("collisions", line.copies, line.masses, samples)
            total = statistic.sum(placed.runs, placed.counts)
            tail = _tails.lower_tail(statistic.cells, statistic.score, total, width=0.5)
            text = "counts that are too even (pairs of equal draws)"
            yield Finding(text, pairs, mean, tail.log_high + cost)


def among_batches(view: View, batches: Sequence[int]) -> Iterator[Finding]:
    """Batches that agree too well, each with all before it. Given the margins those tests are independent."""
    ends = np.cumsum(batches)
    counts = np.array([np.bincount(batch, minlength=CLASSES) for batch in np.split(view.classes, ends[:-1])])
    counts = counts[:, counts.any(axis=0)]
    means = np.outer(batches, counts.sum(axis=0)) / ends[-1]
    freedom, pearson = (
        (len(batches) - 1) * (counts.shape[1] - 1),
        float(((counts - means) ** 2 / means).sum()),
    )
    if not freedom or special.chdtr(freedom, pearson) >= _SUSPICIOUS:
        return
    pooled = np.cumsum(counts, axis=0)
    logs = [
        splits.hypergeometric_lower_tail(batch[so_far > 0], so_far[so_far > 0])
        for batch, so_far in zip(counts[1:], pooled[1:], strict=True)
        if np.count_nonzero(so_far) > 1
    ]
    log_pvalue = splits.log_chi_squared_tail(-2 * sum(logs), 2 * (len(batches) - 1))
    text = f"counts that are too even from batch to batch (chi-squared over {len(batches):,} batches)"
    yield Finding(text, round(pearson), freedom, log_pvalue)
