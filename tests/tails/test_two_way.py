"""Each method for a table's named statistics, against enumeration."""

import numpy as np
import pytest
from scipy import stats
from table_oracles import every_table, statistic_of

import urnstat as us
from urnstat._tails.two_way import monte_carlo, network, tilted
from urnstat._tails.two_way.tail import ObservedTable

NAMES = ["pearson", "g", "probability"]
MARGINS = [
    ([6, 7, 7], [6, 7, 7]),
    ([2, 2, 5, 5], [1, 3, 3, 7]),
    ([1, 4, 12], [2, 2, 3, 4, 6]),
    ([9, 14, 40], [8, 15, 40]),
]


def observe(name, table):
    rows, columns = np.nonzero(table)
    return ObservedTable(name, rows, columns, table[rows, columns])


def some_tails(name, margins, number=7):
    """Tables from the least extreme to the most, with their exact tails."""
    tables, chances = every_table(*margins)
    values = statistic_of(name, tables)
    for i in np.argsort(values)[np.geomspace(1, len(tables), number).astype(int) - 1].tolist() + [
        np.argsort(values)[len(tables) // 2]
    ]:
        yield tables[i], chances[values >= values[i] - 1e-9].sum()


@pytest.mark.parametrize("margins", MARGINS)
@pytest.mark.parametrize("name", NAMES)
def test_the_network_is_exact_and_chernoffs_bound_is_above_it(name, margins):
    for table, tail in some_tails(name, margins):
        observed = observe(name, table)
        exact, bound = observed.exact_tail(), observed.bound()
        assert exact.low <= tail * (1 + 1e-12)
        assert tail * (1 - 1e-12) <= exact.high <= tail * (1 + 1e-7)
        assert bound.low <= tail <= bound.high * (1 + 1e-12)


@pytest.mark.parametrize("name", NAMES)
def test_chernoffs_bound_holds_where_counts_are_listed_in_blocks(name):
    table = np.array([[900, 500, 30], [600, 900, 10]])
    observed = observe(name, table)
    assert observed.exact_tail().log_high <= observed.bound().log_high < 0.6 * observed.exact_tail().log_high


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    "table",
    [
        [[0, 1, 5], [1, 5, 1], [5, 1, 1]],
        [[25, 30, 90], [60, 45, 50], [40, 70, 75]],
        [[3, 0, 4], [20, 400, 600]],
    ],
)
def test_sampled_tables_bracket_the_exact_tail(name, table, monkeypatch):
    monkeypatch.setattr(monte_carlo, "_MOST_TABLES", 20_000)
    table = np.array(table)
    table = table[np.argsort(table.sum(axis=1), kind="stable")][
        :, np.argsort(table.sum(axis=0), kind="stable")
    ]
    observed = observe(name, table)
    sampled = monte_carlo.bracket_by_weighted_tables(observed.statistic, table, observed.score)
    assert sampled.low <= observed.exact_tail().high <= sampled.high < 2.5 * sampled.low


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("margins", MARGINS[:3])
def test_tilted_tables_bracket_the_exact_tail(name, margins, monkeypatch):
    monkeypatch.setattr(monte_carlo, "_MOST_TABLES", 8000)
    tables, chances = every_table(*margins)
    values = statistic_of(name, tables)
    for i in np.argsort(values)[[len(tables) // 2, -len(tables) // 20]]:
        observed = observe(name, tables[i])
        sampled = monte_carlo.bracket_by_tilted_tables(observed.statistic, tables[i], observed.score)
        assert sampled.low <= chances[values >= values[i] - 1e-9].sum() <= sampled.high


@pytest.mark.parametrize("name", NAMES)
def test_a_sparse_table_gets_a_narrow_bracket_far_in_its_tail(name, monkeypatch):
    monkeypatch.setattr(monte_carlo, "_MOST_TABLES", 30_000)
    table = (
        5 * np.eye(6, dtype=int)
        + np.roll(np.eye(6, dtype=int), 1, axis=0)
        + np.eye(6, dtype=int)[[2, 3, 4, 5, 0, 1]]
    )
    observed = observe(name, table)
    exact = observed.exact_tail().high
    monkeypatch.setattr(network, "_WORK", 0)
    sampled = observed.tail()
    assert sampled.low <= exact <= sampled.high < 1.2 * exact < 1e-6


def test_a_tilted_law_adds_up_to_one():
    tables, _ = every_table([1, 3, 4], [1, 2, 2, 3])
    statistic, rng = observe("g", tables[0]).statistic, np.random.default_rng(0)
    law = tilted._laws(statistic, np.broadcast_to(statistic.score(np.arange(4), 1, 1), (3, 4, 4)))[0]
    logs = [tilted._draw(statistic, law, 1, rng, table)[1] for table in tables]
    assert np.exp(logs).sum() == pytest.approx(1)


@pytest.mark.parametrize(
    "table", [[[2, 2, 5], [2, 5, 2], [5, 2, 2]], 9 + 4 * np.eye(3), np.diag([2] + [1] * 9)]
)
def test_plain_tables_bracket_the_exact_tail(table, monkeypatch):
    monkeypatch.setattr(monte_carlo, "_PLAIN_DRAWS", 10**6)
    observed = observe("g", np.array(table, dtype=int))
    sampled = monte_carlo.bracket_by_plain_tables(observed.statistic, observed.score)
    assert sampled.low <= observed.exact_tail().high <= sampled.high < sampled.low + 0.1


def test_a_table_past_the_network_names_its_method(monkeypatch):
    monkeypatch.setattr(network, "_WORK", 0)
    monkeypatch.setattr(monte_carlo, "_MOST_TABLES", 5000)
    near = us.independence_test([[5, 1, 0], [1, 4, 2], [0, 2, 5]], statistic="probability")
    far = us.independence_test(300 * np.eye(3) + 100, statistic="g")
    assert near.method == "importance sampling of 5,000 tables"
    assert 0.00531 < near.pvalue < 0.008
    assert (far.method, far.tight) == ("Chernoff bound", False)
    assert far.log_pvalue < -300


def test_agresti_s_job_satisfaction_table_has_r_s_p_value():
    table = [[1, 3, 10, 6], [2, 3, 10, 7], [1, 6, 14, 12], [0, 1, 9, 11]]
    assert us.independence_test(table, statistic="probability").pvalue == pytest.approx(0.782684939)
    for name, power in ("pearson", 1), ("g", 0):
        value = stats.chi2_contingency(table, lambda_=power).statistic
        assert us.independence_test(table, statistic=name).statistic == pytest.approx(value)
    chance = stats.random_table(np.sum(table, axis=1), np.sum(table, axis=0)).pmf(table)
    assert us.independence_test(table, statistic="probability").statistic == pytest.approx(chance)


def test_two_long_rows_get_exact_digits_either_way_round():
    table = np.random.default_rng(0).poisson(2.5, (2, 25)) + [[1], [0]]
    wide, tall = (
        us.independence_test(dict(enumerate(map(us.Counts, t))), statistic="g") for t in (table, table.T)
    )
    assert wide.pvalue == pytest.approx(tall.pvalue, rel=1e-7) == pytest.approx(wide.pvalue_bounds[0])


def test_paths_join_to_the_same_tail_in_any_batches(monkeypatch):
    table = [[7, 7, 2, 3], [2, 8, 3, 7], [1, 5, 4, 9], [2, 8, 9, 14]]
    monkeypatch.setattr("urnstat._tails.two_way.paths._JOIN_BATCH", 300)
    assert us.independence_test(table, statistic="probability").pvalue == pytest.approx(0.0957817792128)
