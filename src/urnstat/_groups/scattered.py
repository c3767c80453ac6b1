"""A check for a fault in a small, scattered part of the outcomes: too many for one, too few for all at once.

Each cell is faulty with a small chance, and then has its odds multiplied. The product of the cells'
likelihood ratios has a mean of at most 1 under the null hypothesis, so it is an e-value.
"""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from urnstat._arrays import Bools, Floats
from urnstat._groups.evidence import Evidence
from urnstat._groups.groups import RatioCheck
from urnstat._sources.integers import count_integers

_FEWEST_CELLS = 256
_LEAST_EXPECTED, _MOST_EXPECTED = 0.01, 1000
"""A fault in emptier cells shows as plain repeats. Fuller ones are found one at a time."""
_MOST_KINDS = 2**13
"""Of a reference with more distinct probabilities than this, only the likeliest are worth the time."""
_SHIFTS = np.array([-4.5, -2.0, 2.0, 4.5])[:, None]
"""How far a faulty cell is off, in standard deviations. Two samples need these to be symmetric."""
_EXPONENTS = (0.2, 0.35, 0.5, 0.7)
"""The chance that a cell is faulty is the number of cells to minus one of these powers."""
_LARGEST_LOG, _LARGEST_LOG_ODDS = 500, 20
"""Caps against overflow."""
_ROUNDING = 1e-6


def scattered_checks(evidence: Evidence, weight: float) -> Iterator[RatioCheck]:
    line = evidence.line
    if line.size <= _FEWEST_CELLS:
        return
    expected = evidence.expected(line.masses)
    runs = (expected >= _LEAST_EXPECTED) & (expected <= _MOST_EXPECTED)
    if not evidence.null.two_samples and (surplus := int(runs.sum()) - _MOST_KINDS) > 0:
        runs &= expected > np.partition(expected[runs], surplus)[surplus]
    if line.copies[runs].sum() > _FEWEST_CELLS:
        log_pvalue = partial(_log_pvalue, evidence, runs)
        yield RatioCheck(weight, "scattered outcomes", "a likelihood ratio", log_pvalue)


def _log_pvalue(evidence: Evidence, runs: Bools) -> float:
    return min(_ROUNDING - log_ratio(evidence, runs) * (1 - _ROUNDING), 0.0)


def log_ratio(evidence: Evidence, runs: Bools) -> float:
    """The log of the likelihood ratio of the cells in these runs, averaged over the kinds of fault."""
    null = evidence.null
    masses, counts, copies = _kinds(evidence, runs)
    shifts = _SHIFTS / np.sqrt(masses * null.variance_per_mass)
    if null.two_samples:
        trials, chances = masses, np.full_like(masses, null.sampling_fraction)
        log_odds = np.clip(shifts, -_LARGEST_LOG_ODDS, _LARGEST_LOG_ODDS)
    else:
        trials, chances = np.full_like(masses, null.samples), masses
        log_odds = np.where(shifts > 0, np.log1p(np.abs(shifts)), shifts)
    log_ratios = log_odds * counts - trials * np.log1p(chances * np.expm1(log_odds))
    gains = np.expm1(np.minimum(log_ratios, _LARGEST_LOG))
    logs = np.array([np.log1p(copies.sum() ** -exponent * gains) @ copies for exponent in _EXPONENTS])
    return float(logs.max() + math.log(np.exp(logs - logs.max()).mean()))


def _kinds(evidence: Evidence, runs: Bools) -> tuple[Floats, Floats, Floats]:
    """The masses and counts that occur in these runs, and the number of cells with each pair."""
    line = evidence.line
    if len(runs) == 1:
        counts, tally = line.occupied.profile
        copies = np.append(line.copies - len(line.counts), tally)
        return np.repeat(line.masses, len(copies)), np.append(0.0, counts), copies.astype(float)
    if evidence.null.two_samples:
        pooled = line.masses[runs].astype(np.int64)
        width = int(pooled.max()) + 1
        keys, tally = count_integers(pooled * width + line.counts[runs])
        return (keys // width).astype(float), (keys % width).astype(float), tally.astype(float)
    inside, chosen = np.flatnonzero(runs[line.runs]), np.flatnonzero(runs)
    held = line.runs[inside]
    vacant = line.copies[chosen] - np.bincount(np.searchsorted(chosen, held), minlength=len(chosen))
    empty = chosen[vacant > 0]
    return (
        line.masses[np.append(held, empty)],
        np.append(line.counts[inside], np.zeros(len(empty))),
        np.append(np.ones(len(held)), vacant[vacant > 0]),
    )
