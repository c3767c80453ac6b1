"""Each part of the default test pays what it owes: its weight, its sides, and its search."""

import math
import threading

import numpy as np
import pytest
from scipy import stats
from threadpoolctl import threadpool_info, threadpool_limits

import urnstat as us
from urnstat._blas import one_thread
from urnstat._data import align, place
from urnstat._groups import shares
from urnstat._groups.evidence import from_pair, from_placement
from urnstat._groups.groupings import grouping_checks
from urnstat._groups.groups import GroupCheck, PartitionCheck, RatioCheck, SearchCheck
from urnstat._hypothesis_tests.findings import leads
from urnstat._intervals import with_test


def against(counts, weights):
    return from_placement(place(us.Counts(counts), us.Distribution(weights, normalize=True)))


def between(a, b):
    aligned = align(us.count(a), us.count(b))
    return from_pair(aligned, aligned.first)


def alpha_per_weight(evidence):
    return (1 - shares.omnibus_share(evidence)) / sum(check.weight for check in grouping_checks(evidence))


def test_a_group_pays_for_both_tails_and_all_its_rivals():
    counts = [0, 20, 20, 20, 20, 20]
    assert us.uniformity_test(us.Counts(counts), 6).pvalue == pytest.approx(
        2 * 6 * (5 / 6) ** 100 / (1 - shares.omnibus_share(against(counts, np.ones(6))))
    )


def test_the_omnibus_score_pays_for_its_share():
    counts = np.resize([1030, 970], 12) + np.repeat([40, -40, 40], 4) * np.resize([1, -1, -1, 1], 12)
    labels = [f"{letter}!" for letter in "abcdefghijkl"]
    result = us.uniformity_test(dict(zip(labels, counts.tolist(), strict=True)), labels)
    assert 1 <= result.pvalue * 0.75 / stats.power_divergence(counts, lambda_=0).pvalue < 1.3


def test_a_tuned_score_pays_for_its_share():
    counts = us.Counts([30, 10, 30, 10, 30, 10])
    auto, alone = (us.uniformity_test(counts, 6, statistic=name, epsilon=0.2) for name in ("auto", "omnibus"))
    assert auto.pvalue == pytest.approx(alone.pvalue / 0.9)


@pytest.mark.parametrize("shift", [7.3, 100])
def test_the_sum_of_ranks_pays_for_both_directions(shift):
    a, b = np.arange(10.0), np.arange(10) + 0.5 + shift
    result, exact = us.two_sample_test(a, b), stats.mannwhitneyu(a, b, method="exact").pvalue
    assert result.method.startswith("trend")
    assert 1 - 1e-9 <= result.pvalue * shares.shift_share(between(a, b)) / exact < 1.25


def test_a_large_trend_pays_for_both_directions():
    counts = np.rint(10**5 * (1 + stats.norm.ppf((np.arange(19) + 0.5) / 19) / 250)).astype(int)
    evidence, result = against(counts, np.ones(19)), us.uniformity_test(us.Counts(counts), 19)
    trend = next(
        check
        for check in grouping_checks(evidence)
        if isinstance(check, PartitionCheck) and check.slopes is not None
    )
    gaps = trend.counts - counts.sum() * trend.masses
    score = trend.slopes @ gaps / math.sqrt(counts.sum() * (trend.slopes**2 @ trend.masses))
    assert result.method == "trend, by normal bound"
    assert 1 <= result.pvalue * trend.weight * alpha_per_weight(evidence) / (2 * stats.norm.sf(score)) < 1.3


def test_scattered_outcomes_pay_for_their_weight():
    rng = np.random.default_rng(0)
    counts = rng.poisson(5, 5000) * (rng.random(5000) > 0.02)
    evidence, result = against(counts, np.ones(5000)), us.uniformity_test(us.Counts(counts), range(5000))
    bound = next(check for check in grouping_checks(evidence) if isinstance(check, RatioCheck))
    assert result.log_pvalue == pytest.approx(
        bound.log_pvalue() - math.log(bound.weight * alpha_per_weight(evidence))
    )


def test_parts_that_cannot_stand_out_get_no_alpha():
    evidence = between(np.arange(12.0), np.arange(12) + 0.5)
    assert shares.omnibus_share(evidence) == 0
    for family in (check for check in grouping_checks(evidence) if isinstance(check, GroupCheck)):
        assert family.shares[family.masses < 7].sum() < 1e-100
        assert family.shares.sum() <= 1 + 1e-12
    assert us.two_sample_test(["a", "b", "c"] * 1 + list("defgh"), list("stuvwxyz")).pvalue == 1


def test_findings_pay_for_every_group_and_for_moving_a_range():
    result = us.uniformity_test(us.Counts([0, 20, 20, 20, 20, 20]), 6, statistic="tv")
    assert result.findings[0].pvalue == pytest.approx(2 * 6 * (5 / 6) ** 100 / 0.9)


@pytest.mark.parametrize("level", [0.95, 0.8])
@pytest.mark.parametrize("two", [False, True])
def test_with_two_outcomes_the_headline_finding_and_interval_agree(two, level):
    for count in range(5, 36):
        data = {"a": count, "b": 100 - count}
        result = (
            us.two_sample_test(data, {"a": 60, "b": 240}) if two else us.identity_test(data, {"a": 1, "b": 4})
        )
        assert [finding.pvalue for finding in result.findings] == [result.pvalue] * (result.pvalue <= 0.05)
        assert (result.distance(level).low > 0) == (result.pvalue <= 1 - level)


def test_with_two_outcomes_the_interval_covers():
    ends = [us.identity_test(us.Counts([k, 40 - k]), [0.2, 0.8]).distance(0.8) for k in range(41)]
    lows, highs = np.array([[interval.low, interval.high] for interval in ends]).T
    for truth in np.concatenate([np.linspace(0, 1, 201), 0.2 + np.linspace(-0.006, 0.006, 121)]):
        missed = (lows > abs(truth - 0.2)) | (highs < abs(truth - 0.2) - 1e-12)
        assert stats.binom.pmf(np.arange(41), 40, truth) @ missed <= 0.2


def test_blas_gets_its_threads_back_whoever_leaves_last():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if "numpy" in pool["filepath"]}

    entered, leave = threading.Event(), threading.Event()

    @one_thread()
    def other():
        entered.set()
        leave.wait()

    with threadpool_limits(2):
        before, worker = threads(), threading.Thread(target=other)
        with one_thread():
            worker.start()
            entered.wait()
            during = threads()
        leave.set()
        worker.join()
        assert during <= {1}
        assert threads() == before


@pytest.mark.parametrize(("first", "last", "ranges"), [(1234, 1456, 5000**2), (0, 222, 4 * 5000)])
def test_a_range_whose_ends_were_moved_pays_for_all_ranges(first, last, ranges):
    counts = np.ones(5000, dtype=int)
    counts[first : last + 1] = 12
    evidence = against(counts, np.ones(5000))
    (lead,) = leads(evidence, -math.inf)
    weight = sum(
        check.weight for check in grouping_checks(evidence) if isinstance(check, GroupCheck | SearchCheck)
    )
    assert lead.group.span == (first, last)
    heaviest = max(check.weight for check in grouping_checks(evidence) if getattr(check, "sharpen", None))
    assert lead.log_weight == pytest.approx(math.log(0.1 * heaviest / weight / ranges / 2))


def test_near_the_null_only_the_test_speaks():
    # A distance of 0.001 changes one of 100 draws with a chance of up to 0.1.
    assert with_test(lambda _: (0.3, 0.4), math.log(0.195), 100, 0.2) == pytest.approx((0.005 / 100, 0.4))
    assert with_test(lambda _: (0.0, 0.0), 0.0, 100, 0.2) == pytest.approx((0, 0.0002))
