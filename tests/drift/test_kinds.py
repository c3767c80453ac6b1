"""Each column is judged as what it is, in every engine alike."""

import re
import uuid

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import stats

import urnstat as us
from urnstat._drift import kinds, numbers

KINDS = {
    "row": "identifier",
    "order": "identifier",
    "token": "identifier",
    "basket_id": "identifier",
    "placed": "time",
    "day": "time",
    "created_at": "time",
    "price": "measurement",
    "age": "measurement",
    "stars": "category",
    "store_id": "category",
    "city": "category",
}


def orders(week, rows=600):
    rng, row = np.random.default_rng(week), np.arange(rows) + week * rows
    placed = pd.Timestamp("2024-03-04") + pd.to_timedelta(
        7 * 86_400 * week + rng.integers(7 * 86_400, size=rows), "s"
    )
    return pd.DataFrame(
        {
            "row": row,
            "order": [f"ORD-{number}" for number in row],
            "token": [str(uuid.UUID(bytes=rng.bytes(16))) for _ in row],
            "basket_id": row // 3,
            "placed": placed,
            "day": placed.strftime("%d.%m.%Y"),
            "created_at": placed.as_unit("s").astype("int64"),
            "price": np.where(rng.random(rows) < 0.05, np.nan, rng.lognormal(3, 1, rows)),
            "age": rng.integers(18, 80, rows),
            "stars": rng.integers(1, 6, rows),
            "store_id": rng.integers(40, size=rows),
            "city": rng.choice(["Oslo", "Lima", "Pune"], rows),
        }
    )


@pytest.fixture
def long_tables(monkeypatch):
    """Makes short tables take the way of long ones, through their engine."""
    for size in ("LONG_ROWS", "MOST_SORTED", "ROWS_A_GROUP"):
        monkeypatch.setattr(f"urnstat._sources.tables.interface.{size}", 10)
    monkeypatch.setattr("urnstat._sources.files.scan._BATCH_COLUMNS", 7)
    monkeypatch.setattr(kinds, "FEW_ROWS", 10)
    monkeypatch.setattr("urnstat._drift.groups.FEW_ROWS", 10)
    monkeypatch.setattr("urnstat._sources.queries._SLICE", 400)


def differing(drift):
    return {name for name, pvalue in drift.adjusted_pvalues.items() if pvalue <= 0.001}


def test_a_quiet_week_is_quiet_and_within():
    drift = us.compare_tables(orders(0), orders(1))
    assert (drift.kinds, drift.pvalue > 0.05, drift.verdict(0.35)) == (KINDS, True, "within")
    assert {name for name, ends in drift.distances().items() if ends.metric == "interval"} == {"price", "age"}


@pytest.fixture(params=["pandas", "polars", "arrow", "duckdb", "csv", "parquet"])
def held(request, tmp_path, long_tables):
    def hold(frame, name):
        if request.param in ("csv", "parquet"):
            getattr(frame, f"to_{request.param}")(path := tmp_path / f"{name}.{request.param}", index=False)
            return path
        engines = {
            "polars": lambda t: pl.from_arrow(t).lazy(),
            "arrow": pa.table,
            "duckdb": duckdb.from_arrow,
        }
        return engines[request.param](pa.table(frame)) if request.param in engines else frame

    return hold


@pytest.mark.parametrize("drop_missing", [False, True])
def test_every_engine_cuts_within_groups(held, monkeypatch, drop_missing):
    monkeypatch.setattr(numbers, "_MOST_FLOATS", 10)
    a, b = (orders(week)[["price", "order", "city"]].replace("Pune", None) for week in (0, 1))
    b["price"] = (b.price * np.where(b.city == "Oslo", 2, 1)).where(b.city != "Lima")
    plain = us.compare_tables(a.to_dict("list"), b.to_dict("list"), by="city", drop_missing=drop_missing)
    monkeypatch.setattr("urnstat._sources.tables.tally.Tally.groups", None)  # no value is counted
    drift = us.compare_tables(held(a, "a"), held(b, "b"), by="city", drop_missing=drop_missing)
    lima = {("Lima", "price")}
    assert differing(drift) | set(drift.only_in_a) == {("Oslo", "price")} | lima
    assert (drift.errors, set(drift.only_in_a)) == ({}, lima if drop_missing else set())
    assert drift.adjusted_pvalues == pytest.approx(plain.adjusted_pvalues)
    assert drift.together["price"].log_pvalue == pytest.approx(plain.together["price"].log_pvalue)


@pytest.mark.parametrize("by", [None, "shop"])
def test_numbers_among_text_keep_their_form(by):
    a, b = (
        {"InvoiceNo": [str(i + start) for i in range(300)], "shop": ["x", "y"] * 150} for start in (1, 301)
    )
    b["InvoiceNo"][0] = "C301"
    assert us.compare_tables(a, b, by=by).pvalue == 1


def test_a_marker_means_the_same_in_every_group():
    a = {"code": ["NA"] * 50 + ["1", "x"], "size": ["NA"] * 51 + ["3"], "shop": ["p"] * 51 + ["q"]}
    b = {"code": ["NA"] * 50 + ["x", "x"], "size": [None] * 51 + [3], "shop": a["shop"]}
    assert us.compare_tables(a, b, by="shop").pvalue == 1


def test_a_narrow_group_of_a_wide_column_shows_its_change(long_tables):
    rng, group = np.random.default_rng(0), np.arange(30_000) < 15
    a, b = (
        pl.DataFrame(
            {"x": np.where(group, 5 + 1e-6 * (shift + rng.random(30_000)), rng.random(30_000) * 1e3)}
        )
        for shift in (0, 1)
    )
    assert differing(us.compare_tables(*(t.with_columns(g=group) for t in (a, b)), by="g")) == {True}


def test_every_engine_gives_the_answer_of_plain_counts(held):
    a, b = (
        orders(0),
        orders(1).assign(price=lambda t: t.price * 1.3, order=lambda t: t.order.where(t.row % 20 > 0)),
    )
    drift = us.compare_tables(held(a, "a"), held(b, "b"))
    plain = us.compare_tables(*({name: us.count(frame, name) for name in frame} for frame in (a, b)))
    assert (drift.kinds, drift.errors) == (KINDS, {})
    assert drift.adjusted_pvalues == pytest.approx(plain.adjusted_pvalues)
    assert drift.distances() == plain.distances()


@pytest.mark.parametrize(
    ("name", "change", "words"),
    [
        (
            "order",
            lambda t: t.order.str.replace("ORD", "INV"),
            "like 'ORD-0', and the second values like 'INV-",
        ),
        (
            "order",
            lambda t: t.order.where(t.row % 5 > 0, "R" + t.order),
            "values like 'RORD-1000': up from 0% to 20%",
        ),
        ("order", lambda t: t.order.str.lower(), "values like 'ord-"),
        (
            "order",
            lambda t: t.order.where(t.row % 5 > 0, "unknown"),
            "values like 'unknown': up from 0% to 20%",
        ),
        (
            "order",
            lambda t: t.order.where(t.row % 5 > 0, "ORD-0"),
            "the placeholder 'ORD-0': up from [\\d.]+% to 20%",
        ),
        ("token", lambda t: t.token.str[:8], "values like"),
        ("row", lambda t: t.row.where(t.row % 5 > 0, -1), "numbers up to 0|positive numbers"),
        ("placed", lambda t: t.placed.where(t.row % 5 > 0), "missing values: up from 0% to 20%"),
        (
            "day",
            lambda t: t.placed.dt.strftime("%Y-%m-%d"),
            "like '04.03.2024', and the second times like '2024-03-11'",
        ),
        (
            "price",
            lambda t: t.price.where(t.row % 4 > 0, 500 + t.row),
            r"values above [\d.]+: up from 0% to 25",
        ),
        ("age", lambda t: t.age + 15, r"values (above|up to) \d+: "),
        ("store_id", lambda t: t.store_id.where(t.row % 5 > 0, 7), "outcome 7"),
    ],
)
def test_each_change_is_named(name, change, words):
    a, b = orders(0), orders(1)
    drift = us.compare_tables(a[[name, "stars"]], b.assign(**{name: change})[[name, "stars"]])
    assert differing(drift) == {name}
    assert re.search(words, str(drift))


@pytest.mark.parametrize("name", ["row", "order", "placed"])
def test_a_column_that_is_asked_for_is_tested_by_its_values(name):
    assert us.compare_tables(orders(0), orders(1), name).pvalue < 1e-50


@pytest.mark.parametrize(
    "values",
    [
        lambda rng, moved: rng.integers(10**9, size=2000) + moved * 2 * 10**8,
        lambda rng, moved: rng.integers(10**5, size=2000) + moved * 2 * 10**4,
        lambda rng, moved: np.sort(rng.normal(1.7e9 + moved * 3e4, 1e5, 2000)),
        lambda rng, moved: [f"{x:.4f}".replace(".", ",") for x in rng.uniform(100, 500, 2000) + moved * 80],
        lambda rng, moved: [f"${x:,.2f}" for x in rng.uniform(1000, 5000, 2000) + moved * 800],
        lambda rng, moved: [f"sku{x}" for x in rng.integers(3000, size=2000) + moved * 1500],
        lambda rng, moved: rng.exponential(1e6 + moved * 4e5, 2000).astype("timedelta64[ms]"),
    ],
)
def test_values_that_seldom_repeat_are_not_taken_for_identifiers(values):
    rng = np.random.default_rng(0)
    assert us.compare_tables({"x": values(rng, 0)}, {"x": values(rng, 1)}).pvalue < 1e-6


@pytest.mark.parametrize("name", ["sku_id", "StoreID", "user_segment_id"])
@pytest.mark.parametrize(
    ("spell", "values", "shift"),
    [(int, 1200, 400), (int, 100, -100), ("S{}".format, 1200, 600), ("S{}".format, 100, 100)],
)
def test_a_category_with_the_name_of_a_key_shows_its_change(name, spell, values, shift):
    rng = np.random.default_rng(0)
    a, b = ({name: list(map(spell, rng.integers(values, size=1000) + moved))} for moved in (101, shift + 101))
    drift = us.compare_tables(a, b)
    assert (drift.kinds[name], drift.pvalue < 1e-6) == ("category", True)


@pytest.mark.parametrize("name", ["user_id", "customerID", "dim_session_key", "orderid", "id"])
def test_keys_of_things_that_keep_arriving_are_identifiers(name):
    rng = np.random.default_rng(0)
    a, b = ({name: rng.integers(1200, size=1000) + moved} for moved in (1, 600))
    assert us.compare_tables(a, b).kinds[name] == "identifier"


@pytest.mark.parametrize("table", [dict, pl.DataFrame])
@pytest.mark.parametrize("rows", [40, 400])
def test_letters_that_count_up_are_no_prefix(long_tables, table, rows):
    plates = [f"{'ABCDEFGHIJKLMNOPQRSTUVWXYZ'[i // 31]}{chr(65 + i % 26)}-{i}" for i in range(2 * rows)]
    drift = us.compare_tables(table({"plate": plates[:rows]}), table({"plate": plates[rows:]}))
    assert (drift.kinds["plate"], drift.pvalue) == ("identifier", 1)


def test_a_changed_prefix_is_found_in_an_engine_and_in_groups(long_tables):
    a, b = (orders(week)[["order", "city"]] for week in (0, 1))
    b["order"] = b.order.where(b.city != "Oslo", b.order.str.replace("ORD", "INV"))
    assert differing(us.compare_tables(pl.from_pandas(a).lazy(), duckdb.from_df(b))) == {"order"}
    assert differing(us.compare_tables(a, b, by="city")) == {"Oslo"}


def test_codes_that_change_one_by_one_are_not_within():
    rng, p = np.random.default_rng(0), np.full(500, 1 / 500)
    a, b = (
        {"x": us.Counts(rng.multinomial(10**5, law))} for law in (p, p * (1 + 0.3 * (-1) ** np.arange(500)))
    )
    drift = us.compare_tables(a, b)
    assert (drift.kinds["x"], drift.verdict(0.05)) == ("category", "beyond")


@pytest.mark.parametrize(
    "law",
    [
        stats.norm(),
        stats.norm(1e9, 0.01),
        stats.cauchy(),
        stats.loguniform(1e-12, 1e12),
        stats.uniform(-8e307, 1.6e308),
    ],
    ids=lambda law: law.dist.name,
)
def test_the_distance_on_cuts_is_near_that_on_every_value(law):
    a, b = (
        law.ppf(np.random.default_rng(seed).random(40_000) ** power) for seed, power in ((0, 1), (1, 1.1))
    )
    ends = us.compare_tables({"x": a}, {"x": b})["x"].distance()
    exact = sum(stats.ks_2samp(a, b, side, "asymp").statistic for side in ("less", "greater"))
    reach = np.sqrt(np.log(40) / 40_000)
    # Near 1e9, values that agree to 14 digits are one.
    assert exact + reach - 1e-4 <= ends.high <= exact + reach + 0.005
    assert 0 < ends.low < exact


def test_floats_that_a_writer_changed_are_the_same(long_tables):
    rng = np.random.default_rng(0)
    cents = np.where(
        rng.random(5000) < 0.5, rng.choice([10, 35, 57, 70], 5000), rng.integers(10**6, size=5000)
    )
    x = np.append(cents / 100, [np.inf, -np.inf, np.nan])
    for copy in (np.append(cents * 0.01, x[-3:]), x.astype(np.float32)):
        assert us.compare_tables(pl.DataFrame({"x": x}), pl.DataFrame({"x": copy})).pvalue == 1


def test_cuts_keep_the_error_rate(long_tables):
    rng = np.random.default_rng(0)
    a, b = ({i: rng.standard_cauchy(rows) for i in range(60)} for rows in (900, 300))
    pvalues = np.array([result.pvalue for result in us.compare_tables(a, b).values()])
    assert np.sum(pvalues <= 0.2) <= stats.binom.ppf(0.99, 60, 0.2)


def test_a_shift_of_a_few_common_values_reads_as_a_range():
    rng = np.random.default_rng(0)
    a, b = (rng.normal(15, 5, 5000).round() * 1.8 + shift for shift in (0.5, 3.5))
    finding = us.compare_tables({"x": a}, {"x": b})["x"].findings[0]
    above = float(re.fullmatch(r"values above ([\d.]+)", finding.description)[1])
    assert (finding.observed, finding.second) == (np.sum(a > above), np.sum(b > above))


def test_markers_among_numbers_and_times_are_missing_values(tmp_path):
    frame = orders(0)[["price", "placed", "city"]].assign(placed=lambda t: t.placed.where(t.index % 5 > 0))
    frame.to_csv(tmp_path / "a.csv", na_rep="NA", index=False)
    drift = us.compare_tables(tmp_path / "a.csv", frame)
    assert (drift.pvalue, drift.kinds) == (
        1,
        {"price": "measurement", "placed": "measurement", "city": "category"},
    )
