"""Values go untested only where the manual says, and a table that has changed never passes."""

import itertools
import math
import re
import uuid
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats

import urnstat as us
from urnstat._drift import shares
from urnstat._drift.names import REPEATING_KEYS
from urnstat._drift.ranges import Ranges
from urnstat._sources.columns import CountedColumn
from urnstat._sources.forms import DETAILS
from urnstat._sources.queries import QueriedColumn

ROWS, WEEK = 2000, 7 * 86_400


def times(rng, week, unit="s"):
    seconds = np.datetime64("2024-03-04T00:00:00") + week * WEEK + rng.integers(WEEK, size=ROWS)
    return seconds.astype(f"M8[{unit}]").astype("M8[s]")


def texts(pattern, values):
    return [pattern.format(value) for value in values]


def dotted(values):
    return pd.DatetimeIndex(values).strftime("%d.%m.%Y").tolist()


def filled(values, share, placeholder):
    values = np.array(values)
    return np.where(np.arange(ROWS) < share * ROWS, np.array(placeholder).astype(values.dtype), values)


def amounts(rng, moved):
    return rng.lognormal(7, 1, ROWS) * 10**moved


def rows(week):
    return np.arange(ROWS) + 1 + week * ROWS


CHANGES = {
    **{
        name: lambda r, w: r.integers(10**7, 10**8, ROWS) if w else r.integers(10**6, size=ROWS)
        for name in ("key_size", "bytes_per_user_id", "idleCount", "amount_paid", "format")
    },
    **{
        name: lambda r, w: r.normal(1.2e9 + 7e8 * w, 1e7, ROWS).astype(int)
        for name in ("wall_time_ns", "responseTime", "time", "ticks_per_timestamp")
    },
    "api_version": lambda r, w: r.choice(["2023-10-16", "2024-06-20"][: 2 - w], ROWS),
    "rollout": lambda r, w: r.choice(["16.10.2023"] * 19 * (1 - w) + ["20.06.2024"], ROWS),
    "born": lambda r, w: np.datetime64("1950-01-01") + r.integers(18_000, size=ROWS) + 4000 * w,
    "msg": lambda r, w: [f"2024-03-01 10:00:00 {['INFO ok', 'ERROR bad'][w]}"] * ROWS,
    "line": lambda r, w: texts("{}.123 web " + ["INFO ok", "WARN no"][w], times(r, w)),
    "traced": lambda r, w: [f"{uuid.UUID(bytes=r.bytes(16))} status {['up', 'down'][w]}" for _ in rows(w)],
    "usd": lambda r, w: texts("USD {:.2f}", amounts(r, w)),
    "micro": lambda r, w: texts("{:.0f}us", 100 * amounts(r, w)),
    "euro": lambda r, w: [text.replace(".", ",") for text in texts("{:.2f} €", amounts(r, w))],
    "bytes": lambda r, w: [f"{x / 1e3:.3f} MB" if x > 1e3 else f"{x:.1f} kB" for x in amounts(r, w)],
    "took": lambda r, w: [f"{x // 60:.0f}m{x % 60:.3f}s" for x in amounts(r, w)],
    "saved": lambda r, w: pd.to_timedelta(amounts(r, w), "s").astype(str).tolist(),
    "nanos": lambda r, w: (amounts(r, w) * 1e6).astype("m8[ns]"),
    **{
        f"{unit} {share} {stamp}": lambda r, w, u=unit, s=share, p=stamp: filled(times(r, w, u), s * w, p)
        for unit in "sD"
        for share, stamp in ((1, "1970-01-01"), (0.5, "1970-01-01"), (0.3, "9999-12-31"), (0.3, "2000-01-01"))
    },
    "stuck": lambda r, w: filled(times(r, w), w, "2024-03-12T08:00"),
    "stuck text": lambda r, w: filled(times(r, w), w / 2, "2024-03-12T08:00").astype(str),
    "dotted": lambda r, w: dotted(filled(times(r, w), w * 0.3, "1970-01-01")),
    "wrong unit": lambda r, w: (times(r, w).astype(int) * 1000 ** (1 - w)).astype("M8[ms]"),
    "created_at": lambda r, w: filled(times(r, w).astype(int), w / 2, 0),
    "updated_at": lambda r, w: times(r, w).astype(int) * 1000**w,
    "order_id": lambda r, w: (rows(w) // 100 + ROWS) if w else rows(w),
    "review_id": lambda r, w: texts("R-{}", (rows(w) // 2 + ROWS) if w else rows(w)),
    "user_id": lambda r, w: filled(rows(w) // 50 + 1, w / 2, 999_999),
}


@pytest.mark.parametrize("name", CHANGES)
def test_a_table_that_has_changed_is_beyond(name):
    rng = np.random.default_rng(0)
    drift = us.compare_tables(*({name: CHANGES[name](rng, week)} for week in (0, 1)))
    assert (drift.pvalue < 1e-9, drift.verdict(0.05)) == (True, "beyond")


@pytest.mark.parametrize("name", ["usd", "micro", "euro", "bytes", "took", "saved", "nanos", "born"])
def test_quantities_of_one_law_are_within(name):
    rng = np.random.default_rng(0)
    drift = us.compare_tables(*({name: CHANGES[name](rng, 0)} for _ in "ab"))
    assert (drift.kinds[name], drift.pvalue > 0.01, drift.verdict(0.15)) == ("measurement", True, "within")


def quiet(week, length=ROWS):
    rng = np.random.default_rng(week)
    columns = {
        "placed": times(rng, week),
        "iso": times(rng, week).astype(str),
        "day": times(rng, week, "D"),
        "dotted": dotted(times(rng, week)),
        "shipped": times(rng, week) + rng.integers(5 * 86_400, size=ROWS),
        "deleted": filled(times(rng, week), 0.7, "1970-01-01")[rng.permutation(ROWS)],
        "created_at": times(rng, week).astype(int),
        "date_key": 20240304 + 7 * week + rng.integers(7, size=ROWS),
        "Unnamed: 0": rows(week),
        "token": [str(uuid.UUID(bytes=rng.bytes(16))) for _ in range(ROWS)],
        "hash": [rng.bytes(4).hex() for _ in range(ROWS)],
        "email": [f"{rng.bytes(5).hex()}@example.org" for _ in range(ROWS)],
        "order_id": texts("ORD-{}", rows(week) // 3),
        "userId": np.where(rng.random(ROWS) < 0.2, 0, rng.integers(1, 400, ROWS) + 50 * week),
    }
    return {name: values[:length] for name, values in columns.items()}


@pytest.mark.parametrize("lengths", [(ROWS, ROWS), (ROWS, 500), (100, ROWS)])
@pytest.mark.parametrize("weeks", [(0, 1), (1, 0)])
def test_a_quiet_week_stays_quiet(lengths, weeks):
    a, b = map(quiet, weeks, lengths)
    exclude = ["date_key"] if weeks[0] else []  # keys that repeat move on only forward
    drift = us.compare_tables(a, b, exclude=exclude)
    names = [name for name in a if name not in exclude]
    assert (drift.pvalue > 0.01, drift.untested, drift.to_dict()["untested"]) == (True, tuple(names), names)
    assert all(name in str(drift).splitlines()[1] for name in names)


def test_within_needs_the_missing_share_of_an_identifier_proven():
    a, b = (texts("A-{}", range(start, start + 100)) for start in (0, 100))
    assert us.compare_tables({"x": a}, {"x": [None] * 6 + b[6:]}).verdict(0.01) == "undecided"


@pytest.mark.parametrize("name", ["barcode", "item"])
@pytest.mark.parametrize(("length", "by"), [(10_000, None), (30_000, None), (30_000, "shop")])
@pytest.mark.parametrize("low", [10**4, 10**12])
def test_codes_that_were_replaced_are_beyond_at_any_size(name, length, by, low):
    rng = np.random.default_rng(0)
    codes = low + rng.choice(min(low, 8000) if low < 10**5 else low, 8000, replace=False).reshape(2, -1)
    a, b = (pl.DataFrame({name: rng.choice(own, length), "shop": np.arange(length) % 2}) for own in codes)
    assert us.compare_tables(a, b, by=by).verdict(0.05) == "beyond"


@pytest.mark.parametrize("step", [1, 5])
def test_a_measurement_keeps_its_kind_against_one_baseline(step):
    rng = np.random.default_rng(0)
    baseline, *days = (
        {"x": rng.lognormal(5, 0.5, n).astype(int) // step * step} for n in [15_000] + [300] * 10
    )
    days.append({"x": baseline["x"] + (step > 1)})
    assert {us.compare_tables(baseline, day).kinds["x"] for day in days} == {"measurement"}


@pytest.mark.parametrize("odd", ["-", "#DIV/0!"])
def test_an_odd_cell_among_prices_is_named(odd):
    rng = np.random.default_rng(0)
    a, b = (texts("{:.2f}", rng.lognormal(3, 0.5, ROWS) * factor) for factor in (1, 1.5))
    drift = us.compare_tables({"price": a}, {"price": [odd, *b[1:]]})
    assert (drift.kinds["price"], drift.verdict(0.08)) == ("measurement", "beyond")
    assert f"count as missing: {odd!r}" in str(drift)


def test_findings_speak_of_dates_and_durations():
    rng = np.random.default_rng(0)
    for name, words in (("born", r"values from \d{4}-\d\d-\d\d (to|upward)"), ("saved", r"\d:\d\d:\d\d")):
        assert re.search(words, str(us.compare_tables(*({"x": CHANGES[name](rng, w)} for w in (0, 1)))))


def test_each_suggestion_mends_the_alarm():
    a, b = ({"batch": rows(week) // 50, "ts": rows(week) * 1.5} for week in (0, 1))
    drift = us.compare_tables(a, b)
    assert "kinds={'batch': 'identifier'}" in str(drift)
    assert "kinds={'ts': 'time'}" in str(drift)
    assert us.compare_tables(a, b, kinds={"batch": "identifier", "ts": "time"}).pvalue == 1

    rng, users = np.random.default_rng(0), np.repeat(np.arange(100), 20)
    a, b = ({"user_id": users + 100 * week, "spend": rng.normal(size=100)[users]} for week in (0, 1))
    drift = us.compare_tables(a, b)
    assert (drift.pvalue < 0.001, "pass unit='user_id'" in str(drift)) == (True, True)
    assert us.compare_tables(a, b, unit="user_id").pvalue > 0.05


def test_kinds_fixes_a_kind():
    a, b = ({"store_id": rows(week) % 30 + 30 * week, "city": ["Oslo", "Lima"] * 1000} for week in (0, 1))
    assert us.compare_tables(a, b).untested == ("store_id",)
    for kind in ("category", "measurement"):
        drift = us.compare_tables(a, b, kinds={"store_id": kind})
        assert (drift.kinds["store_id"], drift.verdict(0.5), drift.untested) == (kind, "beyond", ())
    assert "'city': 'category'" in us.compare_tables(a, b, kinds={"city": "measurement"}).errors["city"]
    assert not us.compare_tables(a, b, kinds={"city": "category"}).errors
    for kinds, message in (
        ({"cty": "time"}, "names 'cty'"),
        ({"city": "word"}, "'word' is not a column kind"),
    ):
        with pytest.raises(ValueError, match=message):
            us.compare_tables(a, b, kinds=kinds)


def test_the_manual_prints_the_repeating_keys():
    manual = (Path(__file__).parents[2] / "docs" / "table-rules.md").read_text()
    assert ", ".join(REPEATING_KEYS) in " ".join(manual.split())


@pytest.mark.parametrize("engine", ["pandas", "polars", "duckdb"])
def test_an_engine_summarizes_text_as_counting_does(engine):
    import duckdb
    import narwhals.stable.v2 as nw

    values = [
        "ORD-1",
        "ORD-1",
        "é 12 ok\nno",
        "2024-03-01\n",
        "2024-03-01 10:00Z",
        "x" * 30,
        "7",
        None,
        "a\tb",
    ]
    values += [f"id {uuid.UUID(int=2**127 + 12345)} up", "-", "2024-03-01 10:00:00 INFO ok"]
    frame = pd.DataFrame({"x": values})
    native = {"pandas": frame, "polars": pl.from_pandas(frame), "duckdb": duckdb.from_df(frame)}[engine]
    queried = QueriedColumn("text", len(values), nw.from_native(native), list)
    counted = CountedColumn(us.count(values))
    assert [queried.forms(detail) for detail in DETAILS] == [counted.forms(detail) for detail in DETAILS]
    assert list(map(list, queried.repeats())) == list(map(list, counted.repeats()))
    assert queried.rows_holding("ORD-1") == counted.rows_holding("ORD-1") == 2


def test_thinned_repeats_are_the_mean_over_subsets():
    values = [1, 1, 1, 1, 1, 2, 2, 3, 4]
    repeats = CountedColumn(us.count(values)).repeats()
    for kept in range(1, 10):
        mean = np.mean([kept - len(set(part)) for part in itertools.combinations(values, kept)])
        assert shares._thinned(repeats, 9, kept) == pytest.approx(mean * 9 / kept, abs=1e-9)


@pytest.mark.parametrize(("values", "size"), [(20, 30), (400, 60), (30_000, 400), (300, 400)])
def test_the_bounds_on_repeats_hold_under_their_exact_law(values, size):
    masses, distinct = np.eye(size + 1)[0], np.arange(size + 1)
    for _ in range(size):
        masses = masses * distinct / values + np.roll(masses * (1 - distinct / values).clip(0), 1)
    mean = masses @ (size - distinct) / size
    for depth in (1, 3, 10):
        lows, highs = np.transpose([shares._mean_ends(size - d, size, 2, depth) for d in distinct])
        assert max(masses[lows > mean].sum(), masses[highs < mean].sum()) <= math.exp(-depth)


def test_the_bounds_on_a_placeholder_are_wider_than_exact_ones():
    for count in (0, 3, 50, 199, 200):
        low, high = shares._mean_ends(count, 200, 1, 5)
        exact = stats.binomtest(count, 200).proportion_ci(1 - 2 * math.exp(-5))
        assert low <= exact.low <= exact.high <= high


def test_no_range_is_claimed_beyond_the_true_ratio():
    rng, claims = np.random.default_rng(0), 0
    for _ in range(30):
        a, b = rng.laplace(0, 1, 1000), rng.laplace(1, 1, 1000)
        order = np.argsort(values := np.append(a, b))
        first = (order < 1000).astype(int)
        ranges = Ranges(values[order], values[order], first, 1 - first, (1000, 1000), None, False)
        assert ranges.beyond(1.2, 0.05)
        claims += bool(ranges.beyond(math.e, 0.05))
    assert claims <= 3


def test_the_error_rate_holds_where_the_kind_is_in_doubt():
    """About 2% of each table's keys repeat, so the split decides whether they are nearly distinct."""
    rng = np.random.default_rng(0)
    drifts = [
        us.compare_tables(*({"x": texts("A-{}", rng.integers(2000, size=80))} for _ in "ab"))
        for _ in range(150)
    ]
    assert {drift.kinds["x"] for drift in drifts} == {"category", "identifier"}
    assert sum(drift.pvalue <= 0.2 for drift in drifts) <= stats.binom.ppf(0.99, 150, 0.2)


def test_many_groups_take_little_memory():
    import tracemalloc

    from urnstat._data import align
    from urnstat._drift.stratified import stratified_test

    rng, ones = np.random.default_rng(0), np.ones(50, np.int64)
    outcomes = align(*[us.count(np.arange(1000))] * 2).outcomes
    first, second = ([(rng.integers(1000, size=50), ones) for _ in range(1000)] for _ in "ab")
    tracemalloc.start()
    stratified_test(outcomes, first, second)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1000 * 10_000
