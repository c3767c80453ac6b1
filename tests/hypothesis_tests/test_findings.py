"""Planted faults are found, and named in few words."""

import math
import random

import numpy as np
import pytest
from scipy import stats

import urnstat as us


def descriptions(result):
    return [finding.description for finding in result.findings]


def draw(weights, samples):
    return us.Counts(np.random.default_rng(0).multinomial(samples, weights / weights.sum()))


VALUES = np.arange(4096)


@pytest.mark.parametrize("two", [False, True])
@pytest.mark.parametrize(
    ("weights", "expected"),
    [
        (1 + 0.1 * (VALUES % 2), ["odd values"]),
        (1 + 0.2 * (VALUES >> 5 & 1), ["values with bit 5 set"]),
        (1 + 0.3 * (VALUES % 10 == 0), ["multiples of 10"]),
        (1.0 * (VALUES % 256 != 255), ["values equal to 255 mod 256"]),
        (1.0 * (VALUES != 4095), ["outcome 4095"]),
        (1.0 * (VALUES < 4000), ["values of 4000 or more"]),
        (
            ((VALUES < 300) | (VALUES > 359)) + 9.0 * (VALUES == 777),
            ["values from 300 to 359", "outcome 777"],
        ),
    ],
)
def test_a_fault_is_named_once(weights, expected, two):
    data = draw(weights, 300_000)
    fair = us.Counts(np.random.default_rng(1).multinomial(200_000, np.full(4096, 1 / 4096)))
    result = us.two_sample_test(data, fair) if two else us.uniformity_test(data, 4096)
    assert descriptions(result) == expected
    assert all(result.log_pvalue <= finding.log_pvalue < math.log(1e-6) for finding in result.findings)


def test_a_truncated_tail_is_named():
    law = np.exp(2 * np.random.default_rng(0).normal(size=5000))
    result = us.identity_test(draw(law * (law > np.median(law)), 5000), law)
    assert "least likely outcomes" in descriptions(result)[0]
    assert result.findings[0].observed == 0


def test_a_stuck_bit_among_64():
    values = np.random.default_rng(0).integers(2**64, size=200, dtype=np.uint64) | np.uint64(1 << 40)
    assert descriptions(us.uniformity_test(values, 2**64)) == ["values with bit 40 set"]


def test_impossible_samples_alone_make_no_group_a_finding():
    draws = np.random.default_rng(0).geometric(0.3, 5000) - 1
    assert [f.description for f in us.identity_test(draws, stats.geom(0.3)).findings] == [
        "impossible outcome 0"
    ]
    findings = us.identity_test({0: 50, 1: 900, 2: 50, 9: 300}, [1, 1, 1]).findings
    assert [finding.description for finding in findings] == ["impossible outcome 9", "outcome 1"]


def test_a_finding_on_digits_says_that_it_leaves_out_blocks():
    draws = np.random.default_rng(0).geometric(1e-7, 20_000) // 2 * 2 + 1
    finding = us.identity_test(draws, stats.geom(1e-7)).findings[0]
    *words, low, _, high = finding.description.replace(",", "").split()
    assert " ".join(words) == "odd values among values from"
    assert finding.observed == np.sum((int(low) <= draws) & (draws <= int(high)))


def test_a_range_of_floats_has_short_ends():
    low = np.random.default_rng(0).uniform(0, 0.45, 40)
    finding = us.two_sample_test(low, low + 0.55).findings[0]
    assert finding.description in ("values above 0.5", "values up to 0.5")


def test_blocks_of_outcomes_have_no_digits():
    result = us.identity_test(np.random.default_rng(0).poisson(1e9, 5000) // 2 * 2, stats.poisson(1e9))
    assert (result.findings[0].description, result.findings[0].observed) == (
        "odd values, among values from 999,934,464 to 1,000,065,535",
        0,
    )


def test_lost_low_bits_are_one_finding():
    values = np.random.default_rng(0).integers(2**24, size=5000) << 8
    assert descriptions(us.uniformity_test(values, 2**32)) == ["multiples of 256"]


@pytest.mark.parametrize("bit", [3, 12, 17, 25])
def test_bits_of_many_distinct_values(bit):
    values = np.random.default_rng(0).integers(2**40, size=150_000)
    values[:10_000] |= 1 << bit
    finding = us.uniformity_test(values, 2**40).findings[0]
    assert (finding.description, finding.observed) == (
        f"values with bit {bit} set",
        np.sum(values >> bit & 1),
    )


def test_a_deck_whose_top_card_never_moves():
    rng = random.Random(0)
    decks = [(0, *rng.sample(range(1, 52), 51)) for _ in range(20)]
    assert descriptions(us.uniformity_test(decks, math.factorial(52)))[0] == "tuples with 0 at index 0"


def test_a_change_in_the_format_of_identifiers():
    rng = np.random.default_rng(0)
    a, b = ([f"{value:x}" for value in rng.integers(2**40, 2**44, size=500)] for _ in range(2))
    result = us.two_sample_test(a, b[100:] + [f"{text[:-1]}?" for text in b[:100]])
    assert descriptions(result) == ["labels that end in '?'"]


def test_two_sample_findings_give_both_counts():
    a, b = ["x"] * 300 + ["y"] * 300, ["x"] * 200 + ["y"] * 200 + [None] * 50
    (finding,) = us.two_sample_test(a, b).findings
    assert (finding.description, finding.observed, finding.second) == ("missing values", 0, 50)
    assert finding.expected == pytest.approx(50 * 600 / 1050)
    assert us.two_sample_test(b, a).findings[0].observed == 50


def test_many_impossible_outcomes_are_summed_up():
    result = us.identity_test(us.count([0, 1, *range(10, 40)]), [0.5, 0.5])
    assert descriptions(result)[-1] == "25 other impossible outcomes"
    assert sum(finding.observed for finding in result.findings) == 30


def test_named_statistics_have_findings_too():
    assert descriptions(us.uniformity_test(us.Counts([10, 10, 60, 10]), 4, statistic="g")) == ["outcome 2"]


def test_a_smooth_shift_is_caught_before_any_group():
    result = us.uniformity_test(us.Counts(np.linspace(44, 56, 200).round()), 200)
    assert result.method.startswith("trend")
    assert result.pvalue < 1e-4


@pytest.mark.parametrize(
    "test",
    [
        lambda rng: us.identity_test(rng.normal(0.2, size=150), stats.norm()),
        lambda rng: us.identity_test(rng.normal(0, 1.15, size=150), stats.norm()),
        lambda rng: us.two_sample_test(rng.normal(size=60), rng.normal(0.45, size=60)),
        lambda rng: us.two_sample_test(
            *map(us.Counts, rng.multinomial(200, [[0.3, 0.4, 0.3], [0.22, 0.4, 0.38]]))
        ),
        lambda rng: us.identity_test(
            rng.choice(list("abc"), 90, p=[0.45, 0.3, 0.25]), dict.fromkeys("abc", 1)
        ),
    ],
)
def test_a_rejection_at_an_everyday_level_has_a_finding(test):
    rng = np.random.default_rng(0)
    results = [test(rng) for _ in range(30)]
    assert 8 < sum(result.pvalue <= 0.05 for result in results) < 30
    assert all(bool(result.findings) == (result.pvalue <= 0.05) for result in results)
    assert all(finding.pvalue >= result.pvalue for result in results for finding in result.findings)


def test_a_shift_on_a_scale_of_eight_is_found_and_named():
    result = us.two_sample_test(us.Counts([56] * 4 + [44] * 4), us.Counts([44] * 4 + [56] * 4))
    assert result.pvalue < 0.015
    assert (result.findings[0].observed, result.findings[0].second) in [(224, 176), (176, 224)]


def test_a_change_that_is_spread_thin_has_no_finding():
    rng = np.random.default_rng(0)
    counts = rng.poisson(40 * np.exp(0.07 * rng.normal(size=2000)))
    result = us.uniformity_test(us.Counts(counts), range(2000))
    assert result.pvalue < 1e-5
    assert not result.findings
