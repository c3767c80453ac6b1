"""The allowances that keep the engine's brackets on the safe side."""

import math
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

from urnstat import _statistics
from urnstat._tails import critical_value, engine, estimate_critical_value, multinomial, upper_tail
from urnstat._tails.bounds import saddle_point
from urnstat._tails.enumeration import meet_in_the_middle
from urnstat._tails.fourier.inversion import Inversion
from urnstat._tails.masses import windows
from urnstat._tails.question import Question


@pytest.mark.parametrize(("copies", "mean"), [([10**6], 50.0), (np.ones(3000), 400.0)])
def test_all_cells_together_leave_their_windows_as_seldom_as_is_charged(copies, mean):
    cells = multinomial(round(np.sum(copies) * mean), copies, np.ones(len(copies)))
    low, high, log_unlisted = windows(cells, 5.0)
    outside = stats.poisson.cdf(low - 1, mean) + stats.poisson.sf(high, mean)
    assert cells.copies @ outside <= math.exp(log_unlisted)


def test_counts_that_are_not_listed_are_added_to_the_top(monkeypatch):
    def with_more_unlisted(*arguments):
        saddle = saddle_point.find_saddle(*arguments)
        return saddle_point.Saddle(saddle.tilt, math.log(0.25), saddle.invertible)

    monkeypatch.setattr(engine, "find_saddle", with_more_unlisted)
    statistic = _statistics.one_sample("pearson", [100], [0.01], 1000)
    assert upper_tail(statistic.cells, statistic.score, statistic.sum_at(150)).high > 0.25


@pytest.mark.parametrize("samples", [700, 900, 1100, 1300, 1500, 1700])
def test_a_critical_value_leaves_room_for_any_tight_bracket(samples):
    statistic = _statistics.one_sample("g", [300], [1 / 300], samples)
    _, bracket = critical_value(statistic.cells, statistic.score, math.log(1e-4), width=0.08)
    assert bracket.high * 1.1 <= 1e-4


@pytest.mark.parametrize("alpha", [0.6, 0.8, 0.95])
def test_a_critical_value_below_the_mean_is_found(alpha):
    statistic = _statistics.one_sample("pearson", [100], [0.01], 1000)
    threshold, bracket = critical_value(statistic.cells, statistic.score, math.log(alpha))
    assert alpha / 2 < bracket.high <= alpha
    guess = estimate_critical_value(statistic.cells, statistic.score, math.log(alpha))
    assert guess == pytest.approx(threshold, rel=0.25)


def test_many_distinct_rates_lie_between_their_groupings(monkeypatch):
    law = np.linspace(1, 3, 400) / 800
    statistic = _statistics.one_sample("omnibus", np.ones(400), law, 800)
    rng = np.random.default_rng(0)
    threshold = statistic.sum(np.arange(400), rng.multinomial(800, rng.dirichlet(3000 * law)))
    grouped = upper_tail(statistic.cells, statistic.score, threshold, width=0.3)
    monkeypatch.setattr(engine, "compressible", lambda _: False)
    direct = upper_tail(statistic.cells, statistic.score, threshold, width=0.02)
    assert grouped.log_low <= direct.log_high
    assert direct.log_low <= grouped.log_high


def test_rounding_never_takes_an_enumerated_tail_below_the_truth():
    statistic = _statistics.one_sample("pearson", [2], [0.5], 60)
    for count in range(31, 61):
        bracket = upper_tail(
            statistic.cells, statistic.score, statistic.sum(np.array([0, 0]), np.array([count, 60 - count]))
        )
        assert bracket.low <= Fraction(sum(math.comb(60, k) for k in range(count, 61)), 2**59) <= bracket.high


def test_what_underflows_in_an_enumeration_is_charged_given_the_total():
    statistic = _statistics.one_sample("pearson", [3], [1 / 3], 600)
    table = Question(statistic.cells, statistic.score, statistic.sum_at(20), upper=True).listing(1e4).table
    _, log_lost = meet_in_the_middle.enumerate_tail(table, 1e6, upper=True)
    # The products that underflow are probabilities of independent cells, before the total is fixed.
    assert log_lost >= meet_in_the_middle._LOG_UNDERFLOW - stats.poisson.logpmf(600, 600) - 1e-9


def test_mass_that_wraps_around_is_taken_off_the_bottom():
    statistic = _statistics.one_sample("g", [50], [0.02], 300)
    tilt = saddle_point.find_saddle(
        Question(statistic.cells, statistic.score, statistic.sum_at(80), upper=True)
    ).tilt
    inversion = Inversion(tilt, -8.0)
    inversion.refine(0.05)
    low, high = np.exp(inversion.log_bounds())
    inversion.error *= 2
    lower, higher = np.exp(inversion.log_bounds())
    wrapped = inversion.error / 4 * math.exp(inversion.tilt.log_bound)
    assert low - lower == pytest.approx(higher - high + wrapped, rel=1e-4)
