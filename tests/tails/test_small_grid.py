"""The quick upper bound for small problems, against enumeration and the engine's bracket."""

import numpy as np
import pytest
from oracles import hypergeometric_outcomes, multinomial_outcomes
from scipy.special import logsumexp

from urnstat import _statistics
from urnstat._tails import upper_tail
from urnstat._tails.fourier import small_grid
from urnstat._tails.fourier.small_grid import log_upper_bound
from urnstat._tails.masses import windows


def problem(name, weights, total, two):
    ones = np.ones(len(weights))
    if two:
        return _statistics.two_sample(name, ones, weights, total), *hypergeometric_outcomes(total, weights)
    law = np.array(weights) / sum(weights)
    return _statistics.one_sample(name, ones, law, total), *multinomial_outcomes(total, law)


@pytest.mark.parametrize("name", ["omnibus", "g", "tv"])
@pytest.mark.parametrize(
    ("weights", "total", "two"),
    [
        ([1, 2, 4], 90, False),
        ([100, 30, 5, 1], 25, False),
        ([30, 41, 9, 20], 35, True),
        ([3, 2, 1, 9, 4], 6, True),
    ],
)
def test_it_is_never_below_the_tail_and_seldom_far_above(name, weights, total, two):
    statistic, tables, logs = problem(name, weights, total, two)
    rows = np.tile(statistic.cells.rows, len(tables))
    sums = statistic.score(rows, tables.ravel()).reshape(tables.shape).sum(axis=1)
    order = np.argsort(-sums)
    tails, excesses = np.logaddexp.accumulate(logs[order]), []
    for level in -0.2, -1, -3, -6, -10, -15, -25:
        threshold = sums[order[np.searchsorted(tails, level)]]
        exact = logsumexp(logs[sums >= threshold - 1e-13 * abs(threshold)])
        for guess in exact, -1.0:
            if (bound := log_upper_bound(statistic.cells, statistic.score, threshold, guess)) is not None:
                excesses.append(bound - exact)
    assert min(excesses) >= -1e-12
    assert np.median(excesses) < 0.25
    assert max(excesses) < 1.5


def test_counts_that_are_not_listed_are_paid_for(monkeypatch):
    statistic = _statistics.one_sample("pearson", [6], [1 / 6], 100)
    question = statistic.cells, statistic.score, statistic.sum_at(9), -2.0
    listed = log_upper_bound(*question)
    monkeypatch.setattr(small_grid, "windows", lambda *arguments: (*windows(*arguments)[:2], -6.0))
    assert log_upper_bound(*question) == pytest.approx(np.logaddexp(listed, -6), abs=1e-3)


def test_grouped_rates_err_high(monkeypatch):
    rng, law = np.random.default_rng(0), np.linspace(1, 3, 400) / 800
    statistic = _statistics.one_sample("omnibus", np.ones(400), law, 1200)
    threshold = statistic.sum(np.arange(400), rng.multinomial(1200, rng.dirichlet(3500 * law)))
    bracket = upper_tail(statistic.cells, statistic.score, threshold)
    monkeypatch.setattr(small_grid, "_GROUPS_PER_ROOT", 0)
    assert log_upper_bound(statistic.cells, statistic.score, threshold, bracket.log_high) >= bracket.log_low


@pytest.mark.parametrize(("weights", "total"), [(np.ones(30), 100), (np.linspace(1, 3, 200), 300)])
def test_many_cells_lie_just_above_the_engines_bracket(weights, total):
    rng, law = np.random.default_rng(0), weights / weights.sum()
    statistic = _statistics.one_sample("omnibus", np.ones(len(law)), law, total)
    for concentration in 1e5, 4 * total, total:
        threshold = statistic.sum(
            np.arange(len(law)), rng.multinomial(total, rng.dirichlet(concentration * law))
        )
        bracket = upper_tail(statistic.cells, statistic.score, threshold, width=0.01)
        bound = log_upper_bound(statistic.cells, statistic.score, threshold, bracket.log_high)
        assert bracket.log_low <= bound <= 0.99 * bracket.log_high + 0.4


def test_a_strong_fault_in_a_small_sample_is_never_lost():
    rng = np.random.default_rng(0)
    for _ in range(60):
        law = rng.dirichlet(np.full(5, 3))
        statistic = _statistics.one_sample("omnibus", np.ones(5), law, 25)
        question = (
            statistic.cells,
            statistic.score,
            statistic.sum(np.arange(5), rng.multinomial(25, rng.dirichlet(4 * law))),
        )
        exact = upper_tail(*question).log_high
        bound = log_upper_bound(*question, exact)
        assert bound is None or exact - 1e-6 <= bound <= exact + 1
