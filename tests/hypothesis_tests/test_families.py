"""Families with an unknown parameter."""

import itertools
import json
import math
import pickle
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from table_oracles import assert_valid

import urnstat as us
from urnstat._hypothesis_tests.families import count_everyday
from urnstat._hypothesis_tests.families.count_parts import _single_values
from urnstat._hypothesis_tests.families.counts import CountSample


def every_sample(size, total, trials):
    """Each sample with this sum, in ascending order, and its probability given the sum."""
    values = range(min(total, trials or total) + 1)
    samples = [s for s in itertools.combinations_with_replacement(values, size) if sum(s) == total]
    weights = np.array(
        [
            math.prod(math.comb(trials, x) if trials else 1 / math.factorial(x) for x in sample)
            / math.prod(map(math.factorial, Counter(sample).values()))
            for sample in samples
        ]
    )
    return samples, weights / weights.sum()


@pytest.mark.parametrize(("size", "total", "trials"), [(5, 13, None), (3, 20, None), (7, 12, 4), (20, 17, 2)])
def test_every_sample_with_one_sum(size, total, trials):
    samples, chances = every_sample(size, total, trials)
    squares = np.square(samples).sum(axis=1)

    def run(statistic):
        family = "binomial" if trials else "poisson"
        return [us.family_test(Counter(s), family, trials=trials, statistic=statistic) for s in samples]

    assert_valid([result.pvalue for result in run("auto")], chances)
    named = run("dispersion")
    for result, square in zip(named, squares, strict=True):
        assert 1 - 1e-12 <= result.pvalue / chances[squares >= square].sum() <= 1.01
    assert named[0].null_mean == pytest.approx(chances @ [result.statistic for result in named])


@pytest.mark.parametrize(
    ("draw", "fault"),
    [
        (lambda rng: rng.negative_binomial(20, 0.5, 500), "too much spread for Poisson("),
        (lambda rng: rng.binomial(8, 0.5, 500), "too little spread for Poisson("),
        (lambda rng: rng.poisson(6, 2000) * (rng.random(2000) > 0.015), "too many zeros for Poisson("),
        (lambda rng: np.append(rng.poisson(30, 2000), [0, 0]), "too many zeros"),
        (lambda rng: np.append(rng.poisson(3, 2000), 25), "too large a value"),
    ],
)
def test_the_default_names_the_fault(draw, fault):
    result = us.family_test(draw(np.random.default_rng(0)), "poisson")
    assert result.pvalue < 1e-6
    assert result.findings[0].description.startswith(fault)


@pytest.mark.parametrize(("data", "trials"), [([0, 0, 0], None), ([4], None), ([0, 1, 1], 1), ([3, 3, 3], 3)])
def test_a_sum_that_settles_the_sample_gives_a_p_value_of_one(data, trials):
    result = us.family_test(data, "binomial" if trials else "poisson", trials=trials)
    assert result.pvalue == 1
    assert json.dumps(result.to_dict(), allow_nan=False)


@pytest.mark.parametrize(
    ("data", "family", "trials", "message"),
    [
        ([1, 2.5], "poisson", None, "not 2.5"),
        ([1, -2], "poisson", None, "not -2"),
        (["a", "b"], "poisson", None, "whole numbers"),
        ([1, None], "poisson", None, "missing"),
        ([1, 2], "gamma", None, "family must be one of"),
        ([1, 2], "poisson", 3, "no trials"),
        ([1, 2], "binomial", None, "trials=12"),
        ([1, 7], "binomial", 5, "7 is more than the 5 trials"),
        ([298, 489, 213], "binomial", 2, "counts or samples"),
    ],
)
def test_bad_input_is_named(data, family, trials, message):
    with pytest.raises(ValueError, match=message):
        us.family_test(data, family, trials=trials)


def test_a_result_pickles_and_plots_but_has_no_distance():
    figure = pytest.importorskip("matplotlib.figure")
    result = pickle.loads(pickle.dumps(us.family_test(us.Counts([156, 63, 29, 8, 4, 1, 1]), "poisson")))
    assert "Poisson(0.6565)" in result.plot(figure.Figure().add_subplot()).get_title()
    with pytest.raises(ValueError, match="family gives no distance"):
        result.distance()


@pytest.mark.parametrize("kind", [list, tuple, np.array])
@pytest.mark.parametrize("tallies", [[109, 65, 22, 3, 1], [40, 5, 12, 15, 10, 4, 1], [30, 70, 50, 90, 40, 0]])
def test_a_bare_histogram_is_not_read_as_samples(kind, tallies):
    for test, reference in (us.family_test, "poisson"), (us.identity_test, stats.poisson(2)):
        with pytest.raises(ValueError, match=r"rise and fall.*Counts\(data\)"):
            test(kind(tallies), reference)
        assert test(us.Counts(tallies), reference).samples == sum(tallies)
        assert test(us.count(tallies), reference).samples == len(tallies)


@pytest.mark.parametrize("values", [[12, 15, 9, 14, 11, 13], [2, 3, 1, 50, 2, 3], [0, 1, 1, 2, 4, 7, 9]])
def test_a_few_observations_are_still_samples(values):
    assert us.family_test(values, "poisson").samples == len(values)
    assert us.identity_test(values, stats.poisson(2)).samples == len(values)


def test_sorted_observations_are_samples():
    assert us.family_test([3] * 5 + [2] * 9 + [1] * 20 + [0] * 20, "poisson").samples == 54


def test_events_a_day_are_not_read_as_a_histogram_of_days():
    rng = np.random.default_rng(0)
    events = pd.DataFrame({"day": np.repeat(np.arange(1, 32), rng.poisson(9, 31))})["day"].value_counts()
    with pytest.raises(ValueError, match="are all about the same"):
        us.family_test(events, "poisson")
    assert us.family_test(us.count(events.to_numpy()), "poisson").samples == 31
    assert us.family_test(us.Counts(events), "poisson").samples == events.sum()
    for values in rng.poisson(100, 200), rng.poisson(3, 60), rng.geometric(0.1, 300):
        assert us.family_test(pd.Series(values, name="goals").value_counts(), "poisson").samples == len(
            values
        )


def test_values_that_suit_the_reference_are_samples_in_any_order():
    assert us.identity_test([20, 90, 40, 7], stats.geom(0.02)).samples == 4


def test_single_values_are_named_where_the_spread_is_right():
    result = us.family_test({2: 500, 6: 500}, "poisson")
    assert result.pvalue < 1e-100
    assert {finding.outcomes for finding in result.findings} >= {(2,), (6,), (4,)}
    heaped = np.random.default_rng(0).poisson(50, 5000)
    heaped[:2500] = np.round(heaped[:2500] / 5) * 5
    assert us.family_test(heaped, "poisson").findings[0].description.startswith("value 50 comes too often")


@pytest.mark.parametrize("mean", [200, 10**9])
def test_the_bound_on_one_value_of_a_wide_law_is_above_a_chance_that_it_covers(mean):
    # All 40 observations equal to the mean is one way for it to come 30 times or more.
    sample = np.append(np.full(30, mean), mean + np.array([-1, 1] * 5) * round(2 * mean**0.5))
    (finding,) = (f for f in us.family_test(sample, "poisson").findings if f.outcomes == (mean,))
    log_all_equal = 40 * stats.poisson.logpmf(mean, mean) - stats.poisson.logpmf(40 * mean, 40 * mean)
    assert log_all_equal < finding.log_pvalue < -50


def test_one_value_pays_for_its_rivals_and_both_tails():
    sample = CountSample(np.arange(3), np.array([100, 20, 100]), 2)
    weights = [part.weight for part in _single_values(sample)]
    assert len(weights) == 3
    assert 2 * sum(weights) == pytest.approx(1)


@pytest.mark.parametrize(("size", "total", "trials"), [(6, 9, None), (7, 12, 4)])
def test_random_and_listed_histograms_have_the_null_law(size, total, trials):
    samples, chances = every_sample(size, total, trials)
    values, rng = np.arange((trials or total) + 1), np.random.default_rng(0)
    keys = [np.bincount(own, minlength=len(values)).tobytes() for own in samples]
    sample = CountSample(*np.unique(samples[0], return_counts=True), trials)
    assert sorted(own.tobytes() for own in count_everyday._every_histogram(sample, values)) == sorted(keys)
    for drawn in (
        count_everyday._dealt(sample, 0, int(values[-1]), 1, rng, 30_000),
        count_everyday._poisson_counts(sample, values, size * sample.chances(values), rng, 30_000),
    ):
        seen = Counter(own.tobytes() for own in drawn)
        assert seen.keys() <= set(keys)
        counts, often = np.array([seen[key] for key in keys]), chances > 1e-3
        pooled = [np.append(own[often], own[~often].sum()) for own in (counts, len(drawn) * chances)]
        assert stats.chisquare(*(own[pooled[1] > 0] for own in pooled)).pvalue > 0.001


@pytest.mark.parametrize(("size", "mean"), [(40, 300), (400, 1)])
def test_a_simulated_p_value_keeps_its_level_and_uses_it(size, mean):
    samples = np.random.default_rng(1).poisson(mean, (150, size))
    rejected = sum(us.family_test(us.count(own), "poisson").pvalue <= 0.1 for own in samples)
    assert stats.binom.ppf(1e-3, 150, 0.09) <= rejected <= stats.binom.isf(1e-3, 150, 0.1)


def test_a_narrow_rejection_says_why_and_what_was_looked_at():
    result = us.family_test(us.Counts([24, 17, 9, 5, 3, 1]), "poisson")
    assert result.findings[0].pvalue == result.pvalue <= 0.05
    assert result.findings[0].description.startswith("too much spread")
    assert "Checked the spread" in str(result)


def test_too_many_zeros_is_said_once():
    findings = us.family_test(us.Counts([130, 20, 45, 60, 60, 45, 30, 15]), "poisson").findings
    assert [finding.observed for finding in findings if finding.outcomes == (0,)] == [130]


def test_the_one_word_among_counts_is_named():
    with pytest.raises(ValueError, match=r"not '5\+'\.$"):
        us.family_test({"0": 20, "1": 30, "2": 10, "5+": 3}, "poisson")
