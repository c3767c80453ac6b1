"""The two-sample test for a given epsilon, whose miss a plan can bound.

It adds two parts to the default test: Fisher's test of sets of outcomes, where few are seen, and an average
of likelihood ratios. docs/proofs/two-samples.md shows why it is valid.
"""

import math
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from urnstat._arguments import check_fraction
from urnstat._arrays import Ints
from urnstat._errors import InputError, option
from urnstat._groups.evidence import subsets
from urnstat._results import Finding, Result
from urnstat._results.building import as_part, with_parts
from urnstat._results.combining import Part, combine, e_value_tail, log_e_value
from urnstat._statistics.split_mixture import STRENGTHS, SplitMixture
from urnstat._tails import Bracket
from urnstat._tails.single import log_hypergeometric_tail

PairCounts = tuple[Ints, Ints]
"""Each sample's count of every outcome that either holds."""

EVERY_SET_UP_TO = 8
"""With more outcomes, only the set on which the first sample leads is tested."""
FEW_OUTCOMES = 100
"""With more, paying for every set costs more than the likelihood ratios lose."""


class Shares(NamedTuple):
    """The parts of alpha that go to the sets and to the likelihood ratios. The default test has the rest."""

    sets: float
    ratios: float


def shares(distinct: int) -> Shares:
    """For samples that hold this many outcomes between them."""
    if distinct <= 2:
        return Shares(1.0, 0.0)
    return Shares(0.7, 0.2) if distinct <= FEW_OUTCOMES else Shares(0.0, 0.9)


def log_set_share(distinct: int) -> float:
    """The log of the part of alpha that each set of outcomes gets, for its upper tail."""
    return math.log(shares(distinct).sets / (2**distinct - 2))


def check_tuning(statistic: str, epsilon: float) -> float:
    """`epsilon` as a distance, if the statistic is one that it tunes."""
    if statistic != "auto":
        raise InputError(
            option("epsilon", epsilon),
            " tunes only the default test of two samples, not ",
            option("statistic", statistic),
            ". Leave one of them out.",
        )
    return check_fraction("epsilon", epsilon, 0.05)


def second_leads(first: Ints, second: Ints) -> bool:
    """Picks the sample to compute with by its content, so that even rounding ignores the order of the two."""
    gaps = first - second
    if gaps.sum() != 0:
        return bool(gaps.sum() > 0)
    return bool(gaps[np.argmax(gaps != 0)] > 0)


def tuned_parts(first: Ints, second: Ints, epsilon: float) -> list[Part]:
    """The sets of outcomes and the likelihood ratios. They are the same whichever sample comes first."""
    if second_leads(first, second):
        first, second = second, first
    parts, distinct = [], len(first)
    weights = shares(distinct)
    if weights.sets and distinct >= 2:
        method = "Fisher's exact test" + (" of a set of outcomes" if distinct > 2 else ", both tails alike")
        log_pvalue = _log_least_tail(first, second) + math.log(2**distinct - 2)
        parts.append(Part(weights.sets, Bracket(log_pvalue, log_pvalue, method)))
    if weights.ratios:
        tail = e_value_tail(_log_mean_ratio(first, second, epsilon), "likelihood ratio tuned to epsilon")
        parts.append(Part(weights.ratios, tail))
    return parts


def tuned_log_pvalue(first: Ints, second: Ints, epsilon: float) -> float:
    """The p-value of the tuned parts, without the default test. A plan's miss rests on it."""
    return combine(tuned_parts(first, second, epsilon)).tail.log_high


def with_tuning(result: Result, first: Ints, second: Ints, epsilon: float) -> Result:
    """The default test's `result` for these counts, joined with the tuned parts."""
    parts, left = tuned_parts(first, second, epsilon), 1 - sum(shares(len(first)))
    if left:
        return with_parts(result, [as_part(result, left), *parts])
    # Two outcomes pose one question, so the default test's finding stands, with the tuned p-value.
    whole = combine(parts)
    return with_parts(
        result, [replace(whole, findings=partial(_no_stronger_than, result, whole.tail.log_high))]
    )


def sum_of_scores(score: SplitMixture, first: Ints, second: Ints) -> float:
    """The log of one likelihood ratio."""
    pooled, counts, copies = _repeated(first, second)
    return float(copies @ score.scores(pooled, counts))


def empirical_distance(first: Ints, second: Ints) -> float:
    """The total variation distance between the samples themselves."""
    return float(np.abs(first / first.sum() - second / second.sum()).sum()) / 2


def _no_stronger_than(result: Result, log_pvalue: float) -> list[Finding]:
    return [replace(each, log_pvalue=max(each.log_pvalue, log_pvalue)) for each in result.findings]


def _log_least_tail(first: Ints, second: Ints) -> float:
    """The least of Fisher's upper tails, over the sets that are tested."""
    distinct, a, b = len(first), int(first.sum()), int(second.sum())
    if distinct <= EVERY_SET_UP_TO:
        sets = subsets(distinct)[1:-1]
    else:
        sets = (first / a > second / b)[None].astype(np.int64)
    return float(log_hypergeometric_tail(sets @ first, a, sets @ (first + second), a + b).min())


def _log_mean_ratio(first: Ints, second: Ints, epsilon: float) -> float:
    """The log of a weighted mean of ratios that each average at most 1 under the null."""
    pooled, counts, copies = _repeated(first, second)
    scores = [SplitMixture(int(first.sum()), int(second.sum()), epsilon, each) for each in STRENGTHS]
    logs = [copies @ score.scores(pooled, counts) - score.log_null_mean for score in scores]
    return log_e_value(list(STRENGTHS.values()), logs)


def _repeated(first: Ints, second: Ints) -> tuple[Ints, Ints, Ints]:
    """The pooled and first counts that outcomes seen twice or more have, and how many have each."""
    pooled = first + second
    pairs, copies = np.unique(pooled[pooled > 1] + 1j * first[pooled > 1], return_counts=True)
    return pairs.real.astype(np.int64), pairs.imag.astype(np.int64), copies
