"""The default test of independence: validity, power, findings and distance."""

import datetime
import json
import math
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from table_oracles import assert_valid, every_table

import urnstat as us
from urnstat._hypothesis_tests.independence import whole_table
from urnstat._tails.two_way import partition
from urnstat._tails.two_way.urn import log_urn_tail


def of_groups(table):
    return us.independence_test(dict(enumerate(map(us.Counts, table))))


@pytest.mark.parametrize("small", [0, 300])
@pytest.mark.parametrize("margins", [([4, 4, 5], [3, 4, 6]), ([3, 4, 5, 5], [7, 10])])
def test_the_default_is_valid_for_every_table(margins, small, monkeypatch):
    monkeypatch.setattr(whole_table, "_SMALL", small)
    tables, chances = every_table(*margins)
    pvalues = [of_groups(table).pvalue for table in tables]
    assert_valid(pvalues, chances)
    assert min(pvalues) < 0.1


@pytest.mark.parametrize("coarse", [0, math.inf])
@pytest.mark.parametrize("margins", [([8, 9, 10], [6, 9, 12]), ([1, 3, 4, 6], [2, 3, 4, 5])])
def test_lancasters_partition_is_valid(margins, coarse, monkeypatch):
    monkeypatch.setattr(partition, "_COARSE", coarse)
    tables, chances = every_table(*margins)
    assert_valid([math.exp(partition.log_partition_tail(table.astype(float))) for table in tables], chances)


def test_mean_squares_average_to_one():
    a = np.arange(8.0)
    tails = partition.hypergeometric_mid_tails(a, 7 - a, 12 - a, 11 + a)
    assert 1 - 1e-4 < stats.hypergeom(30, 7, 12).pmf(a) @ partition._mean_squares(tails) <= 1


@pytest.mark.parametrize("rare", [[1, 1, 1, 1, 1], [1, 0, 1, 1, 0]])
def test_repeated_pairs_have_a_likelihood_ratio_of_mean_one_at_most(rare):
    tables, chances = every_table([3, 4, 6], [3, 2, 2, 3, 3])
    logs = np.array([log_urn_tail(*np.nonzero(t), t[t > 0], np.array(rare, dtype=bool)) for t in tables])
    assert 0 < chances @ (np.exp(-logs) * (logs < 0)) <= 1


@pytest.mark.parametrize("statistic", ["auto", "pearson", "probability"])
def test_two_groups_get_the_two_sample_test(statistic):
    rng = np.random.default_rng(1)
    a, b = rng.poisson(20, 300), rng.poisson(21, 200)
    pair = us.two_sample_test(a, b, statistic=statistic)
    table = us.independence_test({"a": a, "b": b}, statistic=statistic)
    assert (table.pvalue, table.statistic, table.method) == (pair.pvalue, pair.statistic, pair.method)


def test_a_table_that_is_off_everywhere_gets_about_the_usual_p_value():
    rng = np.random.default_rng(2)
    table = rng.poisson(200 * np.exp(0.09 * rng.normal(size=(10, 10))))
    usual = math.log(stats.chi2_contingency(table).pvalue)
    assert us.independence_test(table).log_pvalue == pytest.approx(usual, abs=2)
    assert usual < -15


def test_a_sparse_table_is_rejected_for_its_repeated_pairs_alone():
    rng = np.random.default_rng(3)
    x, y = rng.integers(3000, size=(2, 6000))
    assert us.independence_test(x, y).pvalue > 0.01
    result = us.independence_test(np.append(x, x[:100]), np.append(y, y[:100]))
    assert result.pvalue < 1e-50
    assert "repeated pairs" in result.method


def test_a_fault_in_one_group_is_named():
    rng = np.random.default_rng(4)
    groups = {name: rng.integers(4096, size=8000) for name in "ABCDE"}
    groups["C"][:1200] |= 1
    assert [finding.description for finding in us.independence_test(groups).findings] == [
        "odd values in group 'C'"
    ]


@pytest.mark.parametrize("label", [str, lambda day: day])
@pytest.mark.parametrize(
    ("start", "end", "place"),
    [(40, 60, "groups from 2026-05-11 on"), (21, 28, "groups from 2026-04-22 to 2026-04-28")],
)
def test_a_change_is_placed(label, start, end, place):
    days = [label(datetime.date(2026, 4, 1) + datetime.timedelta(i)) for i in range(60)]
    visits = {day: {"a": 600, "b": 200, "c": 200 + 70 * (start <= i < end)} for i, day in enumerate(days)}
    (finding,) = us.independence_test(visits).findings
    assert (finding.description, finding.observed) == (f"outcome 'c' in {place}", 270 * (end - start))
    turned = us.Counts({(key, day): number for day in visits for key, number in visits[day].items()})
    assert place.replace("groups", "outcomes") in us.independence_test(turned).findings[0].description


DAYS = pd.date_range("2025-12-20", periods=40)
MONTHS = pd.period_range("2025-01", periods=40, freq="M")
LEVELS = [f"level {i}" for i in range(40)]


@pytest.mark.parametrize(
    ("labels", "start"),
    [
        (DAYS, "2026-01-14"),
        (DAYS.strftime("%m/%d/%Y"), "01/14/2026"),
        (DAYS.strftime("%d.%m.%Y %H:%M"), "14.01.2026 00:00"),
        (
            pd.date_range("2026-05-10 12:00", periods=40, freq="h").strftime("%Y-%m-%d %I:%M %p"),
            "2026-05-11 01:00 PM",
        ),
        (DAYS.strftime("%B %d, %Y"), "January 14, 2026"),
        (MONTHS, "2027-02"),
        (MONTHS.strftime("%b %Y"), "Feb 2027"),
        (pd.Categorical(LEVELS, LEVELS, ordered=True), "level 25"),
        (pd.cut(np.arange(40) + 0.5, range(41)), "(25, 26]"),
    ],
)
def test_every_spelling_of_an_order_gives_the_same_answer(labels, start):
    table = np.array([[60, 20, 20 + 25 * (row >= 25)] for row in range(40)])
    rows, columns = (np.repeat(each.ravel(), table.ravel()) for each in np.indices(table.shape))
    by_rank = us.independence_test(rows + 0.5, columns)
    for given in (pd.Series(labels[rows]), pd.Series(columns)), (pd.DataFrame(table, index=labels),):
        result = us.independence_test(*given)
        assert result.log_pvalue == pytest.approx(by_rank.log_pvalue)
        assert result.findings[0].description.endswith(f"in groups from {start} on")


def test_dates_that_have_two_orders_are_said_to_have_none():
    days = ["01/05/2026", "02/05/2026", "01/06/2026", "02/06/2026"]
    assert "cannot be put in order" in str(us.independence_test({day: {"a": 9, "b": 5} for day in days}))


def test_a_change_is_placed_with_one_sample_a_day():
    days = np.arange(1800)
    rare = (days < 600) & (days % 3 == 2)
    (finding,) = us.independence_test(days, rare).findings
    assert (finding.description, finding.observed) == ("outcome True in groups from 600 on", 0)


def test_a_shift_is_placed_though_no_value_repeats():
    values = np.random.default_rng(0).normal(size=100) - 2 * (np.arange(100) >= 28)
    result = us.independence_test(range(100), values)
    assert result.pvalue < 1e-6
    assert int(result.findings[0].description.split()[-2]) == pytest.approx(28, abs=3)


def test_each_finding_is_borne_out_by_its_own_counts():
    # Without the last group, the first would stand out. Yet it is nearly what the whole table predicts.
    table = np.array([[895, 105]] + [[970, 30]] * 9 + [[200, 800]])
    found = us.independence_test({f"g{i}": us.Counts(row) for i, row in enumerate(table[:, ::-1])}).findings
    assert [each.description.split()[-1] for each in found] == ["'g10'"]


def test_one_cell_gets_its_own_tail():
    table = np.full((10, 10), 100)
    table[3, 3] = 190
    tail = stats.hypergeom.sf(189, table.sum(), 1090, 1090)
    assert tail * 200 < us.independence_test(table).pvalue <= 1.01 * tail * 200 / 0.02


def test_two_faults_are_both_named_but_not_their_echoes():
    table = np.full((8, 6), 1000)
    table[2, 4], table[6, 1] = 1600, 1300
    found = us.independence_test(table).findings
    assert [finding.outcomes for finding in found] == [((2, 4),), ((6, 1),)]
    assert [finding.expected for finding in found] == pytest.approx(
        stats.contingency.expected_freq(table)[[2, 6], [4, 1]]
    )


@pytest.mark.parametrize(("size", "samples"), [(2, 30), (3, 3000), (40, 300), (4, 300_000)])
@pytest.mark.parametrize("link", [0, 0.3, 0.9])
def test_the_distance_interval_holds_the_truth(size, samples, link):
    joint = (1 - link) / size**2 + link * np.eye(size) / size
    truth, rng = link * (1 - 1 / size), np.random.default_rng(5)
    for _ in range(4):
        interval = of_groups(rng.multinomial(samples, joint.ravel()).reshape(size, size)).distance()
        assert interval.low <= truth <= interval.high
    assert interval.high - interval.low < 20 / math.sqrt(samples) or size == 40


def test_a_result_pickles_prints_plots_and_gives_json():
    figure = pytest.importorskip("matplotlib.figure")
    groups = {"$a": {"x": 90, None: 10}, "b": {"x": 50, None: 50}, None: {"x": 52, None: 49}}
    result = pickle.loads(pickle.dumps(us.independence_test(groups)))
    assert "in group '$a'" in str(result)
    assert json.dumps(result.to_dict(), allow_nan=False)
    ax = result.plot(figure.Figure().add_subplot())
    residuals = ax.images[0].get_array()
    assert residuals.shape == (3, 2)
    assert residuals[0, 0] > 5
    assert len(ax.patches) == len(result.findings)


def test_a_fault_within_a_run_that_changed_is_found_too():
    table = np.full((12, 4), 1000)
    table[3:, 0] = 2000
    table[8, 2] = 1400
    findings = us.independence_test(table).findings
    assert "from 3 on" in findings[0].description
    assert ((8, 2),) in [finding.outcomes for finding in findings]


@pytest.mark.parametrize("turn", [np.asarray, np.transpose])
def test_rare_columns_are_not_lost_in_a_full_one(turn):
    table = turn([[92, 4, 4], [100, 0, 0], [100, 0, 0]])
    assert us.independence_test(table).pvalue < 0.005
