"""The deviances that rank groups, against SciPy's G statistic."""

import numpy as np
import pytest
from scipy import stats

from urnstat._groups.deviance import binomial_deviance, two_by_two_deviance


@pytest.mark.parametrize("table", [[[12, 5], [7, 30]], [[0, 9], [4, 1]], [[10**6, 3], [10**7, 0]]])
def test_a_table_has_half_of_its_g_statistic(table):
    g = stats.chi2_contingency(table, correction=False, lambda_="log-likelihood")
    (a, b), (c, d) = np.array(table, dtype=float)
    deviance = two_by_two_deviance(a, g.expected_freq[0, 0], a + b, a + c, a + b + c + d)
    assert 2 * deviance == pytest.approx(g.statistic)


def test_a_table_with_an_empty_row_has_none():
    assert two_by_two_deviance(np.zeros(1), np.zeros(1), 0, 4, 9) == 0


def test_a_binomial_count_has_its_log_likelihood_ratio():
    counts = np.arange(11.0)
    ratios = stats.binom.logpmf(counts, 10, counts / 10) - stats.binom.logpmf(counts, 10, 0.3)
    assert binomial_deviance(counts, np.array(3.0), 10) == pytest.approx(ratios)
