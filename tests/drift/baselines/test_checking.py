"""A comparison with a baseline, beside one with its table."""

import subprocess
import sys
from datetime import datetime

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import urnstat as us
from urnstat._cli import run
from urnstat._drift.baselines import histograms
from urnstat._sources.columns import counted


def orders(week, rows=3_000):
    rng = np.random.default_rng(week)
    serial = week * rows + np.arange(rows)
    return pd.DataFrame(
        {
            "order": [f"A-{i}" for i in serial],
            "placed": np.datetime64("2024-03-04T00:00:00") + 7 * serial,
            "price": np.where(rng.random(rows) < 0.2, 9.99, rng.lognormal(3.5, 0.7, rows).round(2)),
            "score": np.where(rng.random(rows) < 0.1, np.nan, rng.normal(size=rows)),
            "city": rng.choice(["Oslo", "Lima", "Pune"], rows, p=[0.6, 0.35, 0.05]),
        }
    )


def flagged(drift):
    assert not drift.errors
    return {name for name, pvalue in drift.adjusted_pvalues.items() if pvalue < 0.001}


def test_cuts_know_nothing_of_the_rows_that_are_tested():
    """Cuts at a table's own quantiles would give it counts far more even than these, which are binomial."""
    rng, scores = np.random.default_rng(0), []
    for _ in range(40):
        tested = histograms.histograms_of(counted(us.count(np.sort(rng.random(1_000)))))["tested_rows"]
        chances = np.diff(np.clip([0, *tested["cuts"], 1], 0, 1))
        expected, counts = 950 * chances[chances > 0], np.array(tested["counts"])[chances > 0]
        scores.append(((counts - expected) ** 2 / expected).sum() / (len(counts) - 1))
    assert 0.88 < np.mean(scores) < 1.12


def test_false_alarms_are_within_their_rate():
    rng = np.random.default_rng(1)
    pairs = [[{"x": np.sort(rng.lognormal(size=size))} for size in (900, 3_000)] for _ in range(60)]
    pvalues = np.array([us.compare_tables(us.Baseline(a), b)["x"].pvalue for a, b in pairs])
    assert (pvalues <= 0.2).sum() <= 20
    assert (pvalues <= 0.05).sum() <= 8


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng, n: rng.lognormal(0, 3, n),
        lambda rng, n: 1e9 + rng.random(n),
        lambda rng, n: rng.choice([0, np.inf, -np.inf, np.nan, 1, 1], n) * rng.exponential(size=n),
        lambda rng, n: rng.normal(50, 5, n).round(2),
        lambda rng, n: rng.poisson(1e6, n),
    ],
)
def test_intervals_hold_the_table_s_own_and_are_hardly_wider(draw):
    rng = np.random.default_rng(2)
    a, b = {"x": draw(rng, 100_000)}, {"x": draw(rng, 100_000)}
    baseline = us.Baseline(a)
    for later in (b, {"x": b["x"][:2_000] * 1.001}):
        own, saved = (us.compare_tables(first, later).distances()["x"] for first in (a, baseline))
        assert saved.high - saved.low <= own.high - own.low + 0.005
        assert saved.low <= own.low + 0.002
        assert saved.high >= own.high - 0.002


@pytest.mark.parametrize("by", [None, "city"])
def test_every_engine_gives_the_same_answer(tmp_path, by):
    def forms(frame, name):
        frame.to_csv(tmp_path / f"{name}.csv", index=False)
        arrow = pa.Table.from_pandas(frame)
        return [frame, pl.from_arrow(arrow).lazy(), duckdb.from_arrow(arrow), tmp_path / f"{name}.csv"]

    first, second = (orders(week, 42_000).assign(city=["Oslo", "Lima"] * 21_000) for week in (0, 1))
    baselines = [us.Baseline(own, by=by) for own in forms(first, "a")]
    assert all(own._table["columns"] == baselines[0]._table["columns"] for own in baselines)
    results = [us.compare_tables(baselines[0], own) for own in forms(second, "b")]
    assert all(own.adjusted_pvalues == results[0].adjusted_pvalues for own in results)
    assert (results[0].verdict(0.05), flagged(results[0])) == ("within", set())


def test_float32_is_no_change():
    first, second = (orders(week, 100_000)[["price"]] for week in (0, 1))
    assert us.compare_tables(us.Baseline(first), second.astype("f4")).pvalue > 0.01
    assert us.compare_tables(us.Baseline(first.astype("f4")), second).pvalue > 0.01


def every_fifth(name, value):
    return lambda t: t.assign(**{name: t[name].where(t.index % 5 > 0, value)})


@pytest.mark.parametrize(
    ("change", "name", "words"),
    [
        (lambda t: t.assign(price=t.price * 1.3), "price", "The median rose from about 2"),
        (every_fifth("score", np.nan), "score", "missing values: up from"),
        (every_fifth("score", 1e6), "score", "up from 0% to 20%"),
        (every_fifth("city", "Rome"), "city", "'Rome': up from 0% to 20%"),
        (every_fifth("order", "A-0"), "order", "the commonest value (now 'A-0')"),
        (lambda t: t.assign(order=t.order.str.replace("A", "B")), "order", "values like 'B-"),
        (every_fifth("placed", datetime(1970, 1, 1)), "placed", "the placeholder 1970-01-01"),
        (lambda t: t.assign(placed=t.placed - pd.Timedelta(days=19_000)), "placed", "values from 1972"),
        (lambda t: t.assign(price=t.price.map("{} EUR".format)), "price", "hold no number count as missing"),
    ],
)
def test_a_change_is_found_and_put_in_words(change, name, words):
    baseline = us.Baseline(orders(0))
    drift = us.compare_tables(baseline, change(orders(1)))
    assert (flagged(drift), drift.kinds) == ({name}, baseline.kinds)
    assert words in str(drift)


def test_codes_that_are_dealt_out_again_are_beyond_a_tolerance():
    rng = np.random.default_rng(3)
    a, b = ({"item": rng.choice(500, 50_000, p=rng.dirichlet(np.ones(500)))} for _ in range(2))
    assert us.compare_tables(us.Baseline(a), b).verdict(0.25) == "beyond"


def test_a_change_in_one_group_is_placed():
    later = orders(1)
    later.loc[later.city == "Lima", "score"] += 0.5
    later.loc[later.city == "Pune", "city"] = "Rome"
    drift = us.compare_tables(us.Baseline(orders(0), by="city", drop_missing=True), later)
    assert (flagged(drift), drift.together["score"].pvalue < 0.001) == ({("Lima", "score")}, True)
    assert ("Rome", "price") in drift.only_in_b


def test_the_options_are_the_baseline_s():
    rng = np.random.default_rng(4)
    plans = np.repeat(rng.choice(["x", "y"], (2, 300)), 20, axis=1)
    a, b = ({"user": np.arange(6_000) // 20, "plan": plans[k], "batch": [k] * 6_000} for k in range(2))
    baseline = us.Baseline(a, unit="user", exclude="batch")
    drift = us.compare_tables(baseline, b, unit="user")
    assert (list(drift), drift.new, drift["plan"].sample_sizes) == (["plan"], (), (300, 300))
    for options in ({"by": "batch"}, {"unit": "batch"}, {"kinds": {"plan": "identifier"}}):
        with pytest.raises(ValueError, match="The baseline was not made with"):
            us.compare_tables(baseline, b, **options)
    with pytest.raises(ValueError, match="needs both tables"):
        us.compare_tables(us.Baseline(a), b, anytime=True)
    with pytest.raises(TypeError, match="only for the first table"):
        us.compare_tables(a, baseline)
    counts = us.Baseline({"plan": ["x", "y"], "n": [600, 400]}, count_column="n")
    assert us.compare_tables(counts, {"plan": ["x", "y"], "n": [40, 60]})["plan"].sample_sizes == (1000, 100)


def test_times_over_many_years_are_tested_until_the_advice_is_taken():
    a, b = ({"day": np.datetime64("2010-01-01") + np.arange(*days)} for days in ((0, 2000), (2000, 2100)))
    assert "pass kinds={'day': 'time'} to Baseline" in str(us.compare_tables(us.Baseline(a), b))
    assert us.compare_tables(us.Baseline(a, kinds={"day": "time"}), b).pvalue == 1


def test_the_commands(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    orders(0).to_parquet("a.parquet")
    orders(1).rename(columns=str.upper).to_csv("b.csv", index=False)
    orders(1).drop(columns="city").to_csv("c.csv", index=False)
    commands = {
        "baseline a.parquet --output a.parquet": 2,
        "baseline a.parquet --output base --exclude score": 0,
        "compare base b.csv --tolerance 0.2": 0,
        "compare base c.csv": 1,
        "compare b.csv base": 2,
    }
    assert {command: run(command.split()) for command in commands} == commands
    assert "Within tolerance 0.2." in capsys.readouterr().out


def test_the_command_does_not_import_the_tests_on_two_threads_at_once(tmp_path):
    us.Baseline(orders(0, 100)).save(tmp_path / "base")
    orders(1, 100).to_csv(tmp_path / "b.csv", index=False)
    code = "from urnstat._cli import options, run; options._LONG_READ_SECONDS = 0; "
    code += f"raise SystemExit(run(['compare', {str(tmp_path / 'base')!r}, {str(tmp_path / 'b.csv')!r}]))"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_group_that_is_a_number_is_named_with_its_column():
    a = {"late": [0, 1] * 100, "gate": ["x", "y"] * 100}
    report = str(us.compare_tables(us.Baseline(a, by="late"), a | {"gate": ["y"] * 200}))
    assert "look at late=0" in report
    assert "In late=0, " in report


@pytest.mark.parametrize("kinds", [None, {"day": "time"}])
@pytest.mark.parametrize("spelling", ["%d %b %Y %H:%M", "%B %d, %Y"])
def test_the_name_of_a_new_month_is_no_change(spelling, kinds):
    a, b = (
        {"day": pd.date_range(start, periods=600, freq="h").strftime(spelling).tolist()}
        for start in ("2024-03-01", "2024-04-01")
    )
    assert us.compare_tables(us.Baseline(a, kinds=kinds), b).pvalue == 1
    assert us.compare_tables(a, b, kinds=kinds).pvalue == 1


def test_an_empty_table_is_named(tmp_path):
    orders(1, 0).to_csv(tmp_path / "b.csv", index=False)
    with pytest.raises(ValueError, match="the second table is empty"):
        us.compare_tables(us.Baseline(orders(0, 100)), tmp_path / "b.csv")


@pytest.mark.parametrize("by", [None, "city"])
@pytest.mark.parametrize("spell", [int, "u{}".format])
def test_a_unit_is_suggested_if_each_user_has_many_rows(by, spell):
    first, second = (
        orders(week).assign(user_id=[spell(1 + i // 6) for i in range(3_000)]) for week in (0, 1)
    )
    report = str(us.compare_tables(us.Baseline(first, by=by), second))
    assert "Each user_id has 6.0 rows" in report
    assert "remake the baseline with unit='user_id'" in report
    assert "Each user_id" not in str(us.compare_tables(us.Baseline(first, by=by, unit="user_id"), second))


def test_dates_that_are_months_apart_have_their_values_tested():
    versions = {"api_version": ["2023-10-16", "2024-06-20"] * 500, "day": ["2024-06-19", "2024-06-20"] * 500}
    later = {"api_version": ["2023-10-16"] * 1000, "day": ["2024-06-21", "2024-06-22"] * 500}
    drift = us.compare_tables(us.Baseline(versions), later)
    assert (drift.verdict(0.05), list(drift.untested)) == ("beyond", ["day"])


@pytest.mark.parametrize("by", [None, "shop"])
def test_recoded_whole_numbers_are_never_within(by):
    rng = np.random.default_rng(0)
    codes = rng.permutation(np.arange(10_000, 30_000))
    first, same, recoded = (
        {"item": rng.choice(own, 50_000), "shop": rng.choice(["x", "y"], 50_000)}
        for own in (codes[:10_000], codes[:10_000], codes[10_000:])
    )
    baseline = us.Baseline(first, by=by)
    assert us.compare_tables(baseline, same).verdict(0.05) == "within"
    drift = us.compare_tables(baseline, recoded)
    assert drift.verdict(0.05) == "undecided"
    assert "the kind 'category'" in drift.summary(tolerance=0.05)
    remade = us.Baseline(first, by=by, kinds={"item": "category"})
    assert us.compare_tables(remade, recoded).verdict(0.05) == "beyond"


def test_a_measurements_ratios_pay_for_the_choice_of_values_or_cuts():
    first, second = ({"x": own} for own in 1.5 * np.random.default_rng(0).integers(200, size=(2, 5000)))
    options = {"kinds": {"x": "measurement"}}
    saved = us.compare_tables(us.Baseline(first, **options), second).ratios(0.9)["x"]
    assert saved[3.0] == pytest.approx(us.compare_tables(first, second, **options).ratios(0.95)["x"][3.0])
