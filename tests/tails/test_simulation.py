"""Statistics that are calibrated together keep their level, listed or simulated."""

import numpy as np
import pytest
from oracles import multinomial_outcomes
from scipy import stats
from table_oracles import assert_valid

from urnstat._tails.simulation import listed_tail, simulated_tail

MASSES = np.array([0.1, 0.2, 0.3, 0.4])


def statistics(counts):
    gaps = counts - counts.sum(axis=1, keepdims=True) * MASSES
    return [gaps**2 @ (1 / MASSES), np.abs(gaps @ np.arange(4))]


def simulated(counts, weights=(1, 1), **options):
    def draw(rng, size):
        return rng.multinomial(counts.sum(), MASSES, size)

    return simulated_tail(counts, draw, statistics, weights, [counts], **options).high


def test_listed_tails_are_valid_and_spend_their_level():
    tables, logs = multinomial_outcomes(11, MASSES)
    pvalues = np.array([listed_tail(own, tables, np.exp(logs), statistics, [1, 2]).high for own in tables])
    assert_valid(pvalues, np.exp(logs))
    assert np.exp(logs) @ (pvalues <= 0.05) > 0.045


@pytest.mark.parametrize("costly", [False, True])
def test_simulated_tails_are_uniform_through_every_round(costly):
    samples = np.random.default_rng(0).multinomial(900, MASSES, 1000)
    pvalues = np.array([simulated(own, costly=costly) for own in samples])
    for level in 0.02, 0.05, 0.13, 0.2, 0.25, 0.6:
        low, high = stats.binom.interval(0.999, len(pvalues), level)
        assert low * 0.9 <= np.count_nonzero(pvalues <= level) <= high


def test_one_statistic_gets_its_own_tail_and_the_same_one_each_time():
    counts = np.array([120, 190, 270, 420])
    assert simulated(counts, (1, 0)) == simulated(counts, (1, 0))
    assert simulated(counts, (1, 0)) == pytest.approx(
        stats.chisquare(counts, 1000 * MASSES).pvalue, abs=0.012
    )


def test_a_simulated_tail_counts_the_observed_sample():
    assert simulated(np.array([1000, 0, 0, 0])) == pytest.approx(1 / 2000)
