"""Do two samples come from one distribution?"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from urnstat import _intervals as distance
from urnstat import _statistics
from urnstat._arguments import check_flag
from urnstat._blas import one_thread
from urnstat._data import Aligned, align
from urnstat._groups.evidence import Evidence, from_pair
from urnstat._groups.groups import ObservedStatistic
from urnstat._hypothesis_tests import findings, judge
from urnstat._hypothesis_tests.by_outcome import BetweenSamples
from urnstat._hypothesis_tests.homogeneity import tuned_pair
from urnstat._hypothesis_tests.homogeneity.anytime import TwoSampleLook
from urnstat._hypothesis_tests.homogeneity.paired import judge_pairs
from urnstat._hypothesis_tests.homogeneity.picture import plot_samples
from urnstat._hypothesis_tests.look import check_options
from urnstat._hypothesis_tests.rows import refuse_options, two_vector_test
from urnstat._intervals import anytime_ratios, ratios
from urnstat._results import Details, Finding, Result
from urnstat._results.building import build_result
from urnstat._results.combining import Part, e_value_tail
from urnstat._results.finding import located, out_of
from urnstat._sources import as_two_counts
from urnstat._sources.paired import as_pairs
from urnstat._sources.rows import are_vectors
from urnstat._tails.two_way.tail import refined


def two_sample_test(
    a: Any,
    b: Any,
    *,
    statistic: str = "auto",
    epsilon: float | None = None,
    anytime: bool = False,
    paired: bool = False,
) -> Result:
    """Do `a` and `b` come from the same distribution?

    Each is samples, or counts as a mapping or `Counts`. Their sizes may differ, and so may the outcomes that
    they hold. `statistic` is "auto", which looks for many kinds of difference at once, or one of "omnibus",
    "tv", "pearson", "g" and "probability" (Fisher's test). `epsilon` tunes "auto" to the smallest total
    variation distance that matters, which makes it the test of ``plan(..., two_sample=True)``.
    Two 2-D arrays of floats, or frames of numbers with floats among them, are two samples of vectors.

    This is the exact permutation test. If all draws are independent and come from one distribution, then
    P(pvalue <= a) <= a for every a, at any sizes fixed in advance. Swapping the samples changes nothing.
    With `anytime`, either sample may grow: the p-value, findings and bounds hold at all looks together.

    With `paired`, item i of each is the same unit, and the units are independent. The null hypothesis is that
    swapping the two items of a pair changes nothing. With two outcomes, this is McNemar's exact test.

    >>> result = two_sample_test({"a": 5, "b": 5}, {"a": 8, "b": 3, "c": 5}, statistic="pearson")
    >>> round(result.pvalue, 3), result.distance().verdict(0.1)
    (0.084, 'undecided')
    """
    anytime = check_flag("anytime", anytime)
    if check_flag("paired", paired):
        if anytime or statistic != "auto" or epsilon is not None:
            raise ValueError(
                "paired=True has only the default test, at a fixed sample size. Leave out statistic, "
                "epsilon and anytime."
            )
        return judge_pairs(as_pairs(a, b))
    if are_vectors(a, b):
        refuse_options(statistic, epsilon, anytime)
        return two_vector_test(a, b)
    return judge_aligned(align(*as_two_counts(a, b)), statistic=statistic, epsilon=epsilon, anytime=anytime)


@one_thread()
def judge_aligned(
    aligned: Aligned, *, statistic: str = "auto", epsilon: float | None = None, anytime: bool = False
) -> Result:
    """`two_sample_test`, for counts whose labels have been matched."""
    swapped = tuned_pair.second_leads(aligned.first, aligned.second)
    lead, other = (aligned.second, aligned.first) if swapped else (aligned.first, aligned.second)
    evidence = from_pair(aligned, lead)
    sizes = int(aligned.first.sum()), int(aligned.second.sum())
    if anytime:
        check_options(statistic, epsilon)
        look = TwoSampleLook(evidence)
        details = Details(
            distance=look.distance,
            ratios=partial(anytime_ratios.between_samples, aligned),
            plot=partial(plot_samples, aligned),
            by_outcome=BetweenSamples(aligned, anytime),
        )
        return build_result(
            [Part(1.0, e_value_tail(look.log_e_value), partial(_findings, look.leads, swapped, sizes))],
            details,
            hypothesis="a common distribution",
            statistic=look.log_e_value,
            samples=sizes,
            distinct=len(lead),
            anytime=True,
        )
    epsilon = None if epsilon is None else tuned_pair.check_tuning(statistic, epsilon)
    scored = pair_scored(evidence, statistic)
    bracket = refined(judge.tail(evidence, statistic, scored), statistic, lead, other)
    leads = partial(findings.leads, evidence, judge.floor(statistic, bracket))
    ends = partial(distance.between_samples, lead, other)
    if statistic == "auto":
        ends = partial(distance.with_test, ends, bracket.log_high, min(sizes))
    details = Details(
        distance=ends,
        plot=partial(plot_samples, aligned),
        by_outcome=BetweenSamples(aligned, anytime),
        ratios=partial(ratios.between_samples, aligned),
        null_mean=partial(_null_mean, evidence, statistic),
    )
    result = build_result(
        [Part(1.0, bracket, partial(_findings, leads, swapped, sizes))],
        details,
        hypothesis="a common distribution",
        statistic_name=statistic,
        statistic=float(scored.statistic.value(scored.total)),
        samples=sizes,
        distinct=len(lead),
    )
    return result if epsilon is None else tuned_pair.with_tuning(result, lead, other, epsilon)


def pair_scored(evidence: Evidence, name: str) -> ObservedStatistic:
    """The statistic `name` on two samples. Outcomes with equal pooled counts form one class."""
    pooled = evidence.line.masses.astype(np.int64)
    if pooled.max() > 8 * len(pooled):
        distinct, classes, copies = np.unique(pooled, return_inverse=True, return_counts=True)
    else:
        tally = np.bincount(pooled)
        distinct, classes, copies = (
            np.flatnonzero(tally),
            (np.cumsum(tally > 0) - 1)[pooled],
            tally[tally > 0],
        )
    statistic = _statistics.two_sample(judge.score_name(name), copies, distinct, evidence.null.samples)
    return ObservedStatistic(statistic, classes, evidence.line.counts)


def _null_mean(evidence: Evidence, name: str) -> float:
    return pair_scored(evidence, name).statistic.null_mean()


def _findings(
    leads: Callable[[], list[findings.Lead]], swapped: bool, sizes: tuple[int, int]
) -> list[Finding]:
    found = []
    for lead in leads():
        group, pooled = lead.group, round(lead.mass)
        first = pooled - lead.count if swapped else lead.count
        expected = pooled * sizes[0] / sum(sizes)
        finding = Finding(group.description, first, expected, lead.log_pvalue, group.outcomes, pooled - first)
        found.append(located(out_of(finding, sizes), group.span, group.holds))
    return found
