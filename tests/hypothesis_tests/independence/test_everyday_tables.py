"""Tables at everyday levels: random and listed tables, power, the screens, and findings that say why."""

import math
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
from scipy import stats
from table_oracles import assert_valid, every_table

import urnstat as us
from urnstat._hypothesis_tests.independence import default, everyday
from urnstat._hypothesis_tests.independence.contrasts import Contrast
from urnstat._results.combining import combine
from urnstat._sources.crosstabs import as_crosstab
from urnstat._tails.two_way import null_tables


def named(table, *, outcomes=True):
    """With text for the groups, and for the outcomes too unless they are to be numbers."""
    return {
        f"g{i}": us.Counts({f"o{j}" if outcomes else j: count for j, count in enumerate(row)})
        for i, row in enumerate(np.asarray(table).tolist())
    }


@pytest.mark.parametrize("price", [0, 1000])
@pytest.mark.parametrize("margins", [([2, 3, 4], [4, 1, 2, 2]), ([3, 1, 2, 4], [6, 4])])
def test_random_and_listed_tables_have_the_null_law(margins, price, monkeypatch):
    monkeypatch.setattr(null_tables, "CELL_PRICE", price)
    tables, chances = every_table(*margins)
    law = {table.tobytes(): chance for table, chance in zip(tables, chances, strict=True)}
    rows, columns = map(np.array, margins)
    listed = zip(*null_tables.every_table(rows, columns, len(law)), strict=True)
    assert {table.tobytes(): chance for table, chance in listed} == pytest.approx(law)
    assert null_tables.every_table(rows, columns, len(law) - 1) is None
    drawn = null_tables.random_tables(rows, columns, np.random.default_rng(0), 50_000)
    seen = Counter(table.tobytes() for table in drawn)
    assert stats.chisquare([seen[key] for key in law], 50_000 * chances).pvalue > 0.001


@pytest.mark.parametrize("outcomes", [True, False])
def test_the_everyday_part_is_valid_for_every_table(outcomes):
    tables, chances = every_table([3, 4, 5], [3, 4, 5])
    crosstabs = [as_crosstab(named(table, outcomes=outcomes)) for table in tables]
    assert_valid([everyday.everyday_tail(own, *everyday.sides_of(own)).high for own in crosstabs], chances)


def test_a_simulated_p_value_keeps_its_level_and_uses_it():
    tables = stats.random_table([30, 45, 25, 60], [100, 40, 14, 4, 2], seed=0).rvs(400)
    rejected = sum(us.independence_test(table).pvalue <= 0.1 for table in tables)
    assert stats.binom.ppf(1e-3, 400, 0.09) <= rejected <= stats.binom.isf(1e-3, 400, 0.1)


@pytest.mark.parametrize("size", [30, 3000, 3_000_000])
def test_a_shift_is_not_far_behind_the_rank_test(size):
    cuts, means = np.array([-np.inf, -1.3, -0.5, 0.4, 1.2, np.inf]), np.array([[0], [3.7], [0]]) / size**0.5
    tables = np.random.default_rng(1).multinomial(size, np.diff(stats.norm.cdf(cuts - means)), (100, 3))
    totals = tables.sum(axis=1)
    ranks = (totals.cumsum(axis=1) - totals / 2) / (3 * size) - 0.5
    sums = np.einsum("tij,tj->ti", tables, ranks)
    kruskal = (sums**2).sum(axis=1) / size / ((totals * ranks**2).sum(axis=1) / (3 * size - 1))
    ours = sum(us.independence_test(named(table, outcomes=False)).pvalue <= 0.05 for table in tables)
    assert ours >= (kruskal >= stats.chi2.isf(0.05, 2)).sum() - 12 > 40


def test_no_screen_drops_a_contrast_that_is_plainly_significant():
    rng, significant = np.random.default_rng(2), 0
    for _ in range(40):
        weights = np.ones((rng.choice([3, 5]), rng.choice([4, 8, 20])))
        weights[:, 0] = weights.shape[1] * rng.choice([30, 300])
        weights[0, 1:] = rng.choice([4, 8, 15])
        table = as_crosstab(named(rng.multinomial(500, weights / weights.sum(axis=1, keepdims=True))))
        least = 0.0
        for side, weight in (table, default._GROUPS), (table.transposed, default._OUTCOMES):
            size = side.groups.size
            each = [Contrast(side, row, row + 1, 1 / size, 0.0).log_pvalue for row in range(size)]
            least = min(least, min(each) - math.log(weight))
        # Above this, the everyday part decides.
        if least < math.log(0.004):
            significant += 1
            assert combine(default.deep_parts(table)).tail.log_high < max(least + 1, -20)
    assert significant > 12


@pytest.mark.parametrize(
    ("table", "why"),
    [
        (
            np.array([[100 - hits, hits] for hits in (10, 12, 14, 17, 19, 22)]),
            "trend across the groups, as in outcome",
        ),
        (
            named([[20] * 10, range(11, 31, 2), *[[20] * 10] * 4], outcomes=False),
            "a shift up in group 'g1', as in values of",
        ),
        (named([[993, 3, 2, 2], [1000, 0, 0, 0], [999, 0, 1, 0], [999, 1, 0, 0]]), "in group 'g0'"),
        (named([[20, 20, 20], [20, 20, 20], [16, 40, 16]]), "outcome 'o1' in group 'g2'"),
    ],
)
def test_a_narrow_rejection_says_why(table, why):
    result = us.independence_test(table)
    assert 0.005 < result.pvalue <= result.findings[0].pvalue <= 0.05
    assert why in result.findings[0].description


def test_a_strong_trend_is_called_a_trend():
    table = np.array([[1000 - hits, hits] for hits in range(100, 300, 20)])
    assert "trend across the groups" in us.independence_test(table).findings[0].description


def test_a_change_that_is_spread_thin_has_no_finding():
    result = us.independence_test(named(100 + 11 * np.random.default_rng(3).choice([-1, 1], (30, 30))))
    assert result.pvalue < 1e-3
    assert not result.findings


def test_a_table_does_not_load_scipy_stats():
    code = "import sys, urnstat; urnstat.independence_test([[20, 9, 30], [9, 20, 30], [14, 15, 30]]).findings"
    subprocess.run([sys.executable, "-c", f"{code}; assert 'scipy.stats' not in sys.modules"], check=True)


def test_a_trend_is_not_repeated_as_a_block():
    (finding,) = us.independence_test([[0, 4], [9, 10], [15, 23], [67, 29], [81, 17]]).findings
    assert "trend across the groups" in finding.description


def test_a_trend_is_not_shown_by_nearly_all_of_the_samples():
    table = [[10, 3], [38, 14], [153, 95], [106, 81], [53, 37], [119, 108], [72, 55]]
    (finding,) = us.independence_test(table).findings
    assert finding.description == "a rising trend across the groups, as in outcome 1 in groups from 0 to 1"
    assert (finding.observed, round(finding.expected)) == (17, 27)
