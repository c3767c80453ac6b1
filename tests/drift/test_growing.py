"""`anytime` over columns and groups, in Python and through the command."""

import itertools
import json
import math
import pickle

import numpy as np
import pytest
from scipy import stats

import urnstat as us
from urnstat._cli import run
from urnstat._data import align
from urnstat._drift import anytime_strata as strata
from urnstat._groups.e_values import share_by_arrival


def orders(rows, rng, start=0, shift=0.0):
    return {
        "order_id": np.arange(start, start + rows),
        "price": rng.lognormal(3 + shift, 1, rows),
        "city": rng.choice(["Oslo", "Lima", "Pune"], rows),
    }


def test_each_column_is_judged_as_what_it_is():
    rng = np.random.default_rng(0)
    old = orders(8000, rng)
    quiet = us.compare_tables(old, orders(8000, rng, 8000), anytime=True)
    assert (quiet.pvalue, quiet.verdict(0.1)) == (1, "within")
    assert quiet.kinds == {"order_id": "identifier", "price": "measurement", "city": "category"}
    drift = pickle.loads(pickle.dumps(us.compare_tables(old, orders(8000, rng, 8000, 0.5), anytime=True)))
    assert [name for name, pvalue in drift.adjusted_pvalues.items() if pvalue < 0.01] == ["price"]
    assert (
        0.05 < drift.distances()["price"].low < 2 * stats.norm.cdf(0.25) - 1 < drift.distances()["price"].high
    )
    assert drift.log_pvalue == pytest.approx(drift["price"].log_pvalue + math.log(3 / 0.9))
    assert str(drift).count("however often you look") == 1
    json.dumps(drift.to_dict(), allow_nan=False)


def test_a_long_measurement_is_not_cut_where_its_rows_lie(monkeypatch):
    monkeypatch.setattr("urnstat._drift.kinds.FEW_ROWS", 100)
    a, b = np.random.default_rng(1).normal([[0], [0.3]], 1, (2, 3000))
    column = us.compare_tables({"x": a}, {"x": b}, anytime=True)["x"]
    assert column.log_pvalue == us.two_sample_test(a, b, anytime=True).log_pvalue < -10


def test_endless_groups_share_one_alpha():
    shares = np.array([share_by_arrival(seen) for seen in range(1, 5000)])
    assert (np.diff(shares) < 0).all()
    assert 0.9 < shares.sum() < 1


def days(rates, sizes, rng):
    bought = rng.binomial(sizes, rates)
    return {
        "day": [*range(len(sizes))] * 2,
        "bought": np.repeat(["yes", "no"], len(sizes)),
        "n": [*bought, *(sizes - bought)],
    }


def test_a_gap_that_every_group_shares_is_found_and_a_change_of_mix_is_not():
    rng, rates = np.random.default_rng(2), np.linspace(0.1, 0.5, 30)
    a, b = rng.binomial(2000, 0.5, (2, 30))
    options = {"by": "day", "count_column": "n", "anytime": True}
    shared = us.compare_tables(days(rates, a, rng), days(rates + 0.035, b, rng), **options)
    assert shared.pvalue < 1e-6 < 0.05 < min(shared.adjusted_pvalues.values())
    assert shared.together["bought"].findings[0].outcomes in [("yes",), ("no",)]
    rising = np.arange(100, 3100, 100)
    assert us.compare_tables(days(rates, rising, rng), days(rates, rising[::-1], rng), **options).pvalue > 0.5


@pytest.mark.parametrize("sizes", [[(2, 2), (3, 3)], [(1, 4), (3, 1)]])
def test_the_bets_within_groups_average_at_most_their_weight(sizes, monkeypatch):
    """The groups have different shares. All members are kept, so that each outcome's term can be averaged."""
    monkeypatch.setattr("urnstat._groups.e_values.leading", lambda *_: np.arange(2))
    aligned = align(us.Counts({"a": 1, "b": 1}), us.Counts({"a": 1, "b": 1}))
    trials, chances, mean = np.ravel(sizes), [0.1, 0.1, 0.6, 0.6], 0
    for hits in map(np.array, itertools.product(*(range(size + 1) for size in trials))):
        tallies = [
            (np.arange(2), np.array([hit, size - hit])) for hit, size in zip(hits, trials, strict=True)
        ]
        terms = strata.log_stratified_e_value(
            aligned, strata.StratumCounts.of(tallies[::2]), strata.StratumCounts.of(tallies[1::2]), 2
        )[1]
        mean += stats.binom.pmf(hits, trials, chances).prod() * math.exp(terms[0].part.log_value)
    assert 0.9 < mean / math.exp(strata._bracket(*np.transpose(sizes), 2)[3]) <= 1


@pytest.fixture
def urnstat(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    rows = [f"{day},{arm},{users}" for day in range(60) for arm, users in (("A", 515), ("B", 485))]
    (tmp_path / "split.csv").write_text("\n".join(["day,arm,users", *rows]))
    (tmp_path / "fair.csv").write_text("\n".join(["day,arm,users", *(row[:-3] + "500" for row in rows)]))

    return lambda line: (run(line.split()), "".join(capsys.readouterr()))


def test_the_command(urnstat):
    options = "--column arm --count-column users --anytime"
    status, text = urnstat(f"test split.csv --uniform A,B {options} --json")
    expected = us.uniformity_test({"A": 30_900, "B": 29_100}, ["A", "B"], anytime=True)
    assert (status, json.loads(text)["pvalue"], json.loads(text)["anytime"]) == (1, expected.pvalue, True)
    for more, expected in ("--by day", 1), ("--tolerance 0.03", 0), ("--max-ratio 1.005", 1):
        status, text = urnstat(f"test split.csv --uniform A,B {options} {more}")
        assert (status, text.count("however often you look")) == (expected, 1)
    assert urnstat(f"compare split.csv fair.csv {options} --alpha 0.05")[0] == 1
    assert urnstat(f"compare fair.csv fair.csv {options} --by day --max-ratio 1.1 --tolerance 0.1")[0] == 0
    for more in "--unit day", "--statistic g":
        status, text = urnstat(f"compare split.csv fair.csv --column arm --no-count-column --anytime {more}")
        assert status == 2
        assert f"{more} " in text
