"""The two-sample test for a given epsilon, whose miss a plan can bound.

It adds two parts to the default test: Fisher's test of sets of outcomes, where few are seen, and an average
of likelihood ratios. docs/proofs/two-samples.md shows why it is valid.
"""

import math
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from urnstat._arguments import check_fraction
from urnstat._arrays import Ints
from urnstat._errors import InputError, option
from urnstat._groups.evidence import subsets
from urnstat._results.combining import SideTest, with_side_test
from urnstat._results.result import Finding, Result
from urnstat._statistics.split_mixture import STRENGTHS, SplitMixture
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
    return bool((gaps.sum() or gaps[np.argmax(gaps != 0)]) > 0)


def tuned_test(first: Ints, second: Ints, epsilon: float) -> SideTest:
    """The two parts together, each divided by its share of alpha. It is the same whichever comes first."""
    if second_leads(first, second):
        first, second = second, first
    parts, distinct = [SideTest(0.0, "no part of the tuned test stands out")], len(first)
    if 2 <= distinct <= FEW_OUTCOMES:
        method = "Fisher's exact test" + (" of a set of outcomes" if distinct > 2 else ", both tails alike")
        parts.append(SideTest(_log_least_tail(first, second) - log_set_share(distinct), method))
    if share := shares(distinct).ratios:
        log_pvalue = -_log_mean_ratio(first, second, epsilon) - math.log(share)
        parts.append(SideTest(log_pvalue, "likelihood ratio tuned to epsilon"))
    return min(parts, key=lambda part: part.log_pvalue)


def with_tuning(result: Result, first: Ints, second: Ints, epsilon: float) -> Result:
    """The default test's `result` for these counts, joined with the tuned parts."""
    tuned, share = tuned_test(first, second, epsilon), sum(shares(len(first)))
    if share < 1:
        return with_side_test(result, replace(tuned, log_pvalue=tuned.log_pvalue + math.log(share)), share)
    log_pvalue = tuned.log_pvalue
    details = replace(result._details, findings=partial(_no_stronger_than, result, log_pvalue))
    return replace(result, log_pvalue=log_pvalue, _log_low=log_pvalue, method=tuned.method, _details=details)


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
    return float(logsumexp(logs, b=list(STRENGTHS.values())))


def _repeated(first: Ints, second: Ints) -> tuple[Ints, Ints, Ints]:
    """The pooled and first counts that outcomes seen twice or more have, and how many have each."""
    pooled = first + second
    pairs, copies = np.unique(pooled[pooled > 1] + 1j * first[pooled > 1], return_counts=True)
    return pairs.real.astype(np.int64), pairs.imag.astype(np.int64), copies
