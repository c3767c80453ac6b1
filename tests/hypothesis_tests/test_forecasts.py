"""`per_draw_test` with a law for each draw."""

import math
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import urnstat as us
from urnstat._data.laws.varying import PitRanges
from urnstat._data.rounding import Rounding
from urnstat._hypothesis_tests.per_draw.bands import bands_of_forecasts
from urnstat._hypothesis_tests.per_draw.laws import FORECASTS
from urnstat._hypothesis_tests.per_draw.pit_checks import PitChecks
from urnstat._tails.splits import log_chi_squared_lower_tail


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def checks(low, high, piles=None, values=None):
    pits = PitRanges(low if values is None else values, low, high, low < 0, Rounding.FLOAT64)
    made = PitChecks(pits, piles or {}, FORECASTS)
    return (made.pile_parts if piles else made.parts)(np.arange(len(low)))


@pytest.mark.parametrize(
    ("shift", "stretch", "words"),
    [
        (0.3, 1, "low"),
        (8, 1, "low"),
        (-0.3, 1, "high"),
        (0, 1.3, "narrow"),
        (0, 20, "narrow"),
        (0, 0.7, "wide"),
    ],
)
def test_the_fault_is_named_and_no_other(rng, shift, stretch, words):
    means, sds = rng.normal(size=500), rng.uniform(1, 3, 500)
    result = us.per_draw_test(rng.normal(means + shift * sds, stretch * sds), stats.norm(means, sds))
    assert [each.description.split(",")[0] for each in result.findings] == [f"the forecasts are too {words}"]


def test_counts_whose_rates_are_three_percent_too_high(rng):
    rates = np.linspace(1, 30, 5000)
    assert us.per_draw_test(rng.poisson(1.03 * rates), stats.poisson(rates)).pvalue < 1e-9
    assert us.per_draw_test(rng.poisson(rates), stats.poisson(rates)).pvalue > 0.01


def test_faults_that_cancel_are_placed(rng):
    means = rng.normal(size=3000)
    result = us.per_draw_test(rng.normal(means - 0.3 * np.sign(means), 0.954), stats.norm(means))
    assert result.findings[0].description.startswith("where loc is")


def test_the_scores_have_their_textbook_tails_and_pay_for_both_sides(rng):
    scores = rng.normal(0.5, 1.3, 40)
    shift, spread, *_ = checks(*[stats.norm.cdf(scores)] * 2)
    assert shift.tail.high == pytest.approx(2 * stats.norm.sf(scores.sum() / math.sqrt(40)))
    assert spread.tail.high == pytest.approx(2 * stats.chi2.sf(scores @ scores, 40), rel=1e-5)


@pytest.mark.parametrize("draws", [10**3, 10**7, 10**8])
@pytest.mark.parametrize("deviations", [3, 4.6, 6])
def test_the_lower_tail_of_the_squares_is_never_below_its_whole_series(draws, deviations):
    shape = draws / 2
    x = shape - deviations * math.sqrt(shape)
    series = 1 + np.cumprod(x / (shape + np.arange(1, 10**5))).sum()
    exact = shape * math.log(x) - x - math.lgamma(shape + 1) + math.log(series)
    assert exact <= log_chi_squared_lower_tail(2 * x, draws) <= exact + 0.05


def test_each_check_keeps_its_level_and_wider_ranges_only_help(rng):
    pvalues = []
    for points in rng.random((600, 60)):
        exact = [part.tail.high for part in checks(points, points)]
        blurred = [part.tail.high for part in checks(np.floor(points * 7) / 7, np.ceil(points * 7) / 7)]
        assert np.all(np.minimum(exact[:2], 1) <= blurred[:2])
        pvalues.append([*exact, *blurred])
    assert np.mean(np.array(pvalues) <= 0.1, axis=0).max() <= 0.1 + 3 * math.sqrt(0.09 / 600)


def test_a_pile_leaves_out_one_draw_and_pays_for_its_choice(rng):
    points, values = rng.random(100), np.minimum(np.arange(100.0), 90)
    pile = checks(points, points, {90.0: np.full(100, 0.001)}, values)[0]
    assert pile.tail.high == pytest.approx(100 * stats.binom.sf(8, 100, 0.001), rel=1e-4)


def test_forecasts_may_follow_earlier_outcomes(rng):
    walks = rng.normal(size=(150, 101)).cumsum(axis=1)
    pvalues = np.array([us.per_draw_test(walk[1:], stats.norm(walk[:-1])).pvalue for walk in walks])
    assert np.mean(pvalues <= 0.2) <= 0.2


def test_whether_a_draw_is_in_a_band_never_depends_on_later_parameters(rng):
    means = rng.normal(size=500)
    changed = np.append(means[:100], means[100:] + 9)
    bands, others = (bands_of_forecasts({"loc": each}, 500) for each in (means, changed))
    assert [band.words for band in bands] == [band.words for band in others]
    for band in (band for band in bands if band.words.startswith("loc")):
        assert band.rows(500).min() >= 100
        assert len(band.rows(500)) in band.sizes
        assert band.weight * len(band.sizes) <= 0.1


def test_shapes_series_and_single_laws(rng):
    means = rng.normal(size=(20, 10))
    outcomes = rng.normal(means + 0.5)
    pvalue = us.per_draw_test(outcomes, stats.norm(means)).pvalue
    flat, law = pd.Series(outcomes.ravel()), stats.norm(pd.Series(means.ravel()))
    assert us.per_draw_test(flat, law).pvalue == pvalue
    assert us.per_draw_test(outcomes - means, stats.norm()).pvalue == pytest.approx(pvalue, rel=0.2)
    assert us.per_draw_test(flat.tolist(), stats.Normal(mu=means.ravel())).pvalue == pytest.approx(pvalue)
    with pytest.raises(ValueError, match="differ in their index"):
        us.per_draw_test(flat[::-1], law)
    with pytest.raises(ValueError, match="one value for each draw"):
        us.per_draw_test(flat, stats.norm(means.reshape(-1, 1)))


@pytest.mark.parametrize(
    ("outcomes", "law", "message"),
    [
        ([1, None], stats.norm([0, 0]), "Draw 1 is missing"),
        ([1, 2], stats.norm([0, np.nan]), "law of draw 1 is invalid"),
        ([1, 2], stats.norm(0, [1, -1]), "scale=-1"),
        ([1, 2], stats.norm, "needs its parameters"),
        ([1, 2], stats.poisson([1, 2], loc=0.5), "on the integers"),
    ],
)
def test_bad_input_is_named(outcomes, law, message):
    with pytest.raises((TypeError, ValueError), match=message):
        us.per_draw_test(outcomes, law)


def test_float32_counts_may_come_in_a_wider_type(rng):
    counts = rng.poisson(1e11, 5000).astype("f4").astype(np.int64)
    assert us.per_draw_test(counts, stats.poisson(1e11)).pvalue > 1e-3


@pytest.mark.parametrize("test", [us.per_draw_test, us.identity_test])
def test_an_angle_that_rounds_past_a_whole_turn_raises_no_alarm(rng, test):
    law = stats.wrapcauchy(1 - 1e-7)
    assert test(law.rvs(5000, rng).astype("f4"), law).pvalue > 1e-3


def test_one_draw_is_enough():
    assert us.per_draw_test([0.1], stats.norm([0.0])).pvalue > 0.05


def test_the_picture_shows_the_pit_values_and_survives_pickling(rng):
    figure = pytest.importorskip("matplotlib.figure")
    result = pickle.loads(pickle.dumps(us.per_draw_test(rng.normal(0, 2, 500), stats.norm(np.zeros(500)))))
    ax = result.plot(ax=figure.Figure().add_subplot())
    assert any("PIT value" in each.get_xlabel() for each in [ax, *ax.child_axes])


def test_the_first_draws_do_not_sway_the_weight_of_a_band_that_holds_them():
    steady, moving = (bands_of_forecasts({"loc": loc}, 500) for loc in (np.zeros(500), np.arange(500.0)))
    assert [band.weight for band in steady] == [band.weight for band in moving if not band.start]
