"""One row of each unit counts."""

import dask.dataframe as dd
import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import stats

import urnstat as us


def events(rng, users=500):
    user = np.repeat(np.arange(users), rng.integers(1, 20, users))
    return pd.DataFrame(
        {"user": user, "plan": rng.integers(3, size=users)[user], "step": rng.random(len(user))}
    )


def test_alike_rows_alarm_only_at_the_stated_rate():
    rng = np.random.default_rng(0)
    pairs = [(events(rng), events(rng)) for _ in range(12)]
    assert sum(us.compare_tables(a, b, "plan").pvalue <= 0.05 for a, b in pairs) > 4
    assert sum(us.compare_tables(a, b, "plan", unit="user").pvalue <= 0.05 for a, b in pairs) <= 2


@pytest.mark.parametrize("engine", ["pandas", "polars", "lazy", "arrow", "duckdb", "dask", "csv", "parquet"])
def test_every_engine_picks_the_same_rows(tmp_path, engine):
    frame = events(np.random.default_rng(0)).assign(step=lambda t: np.arange(len(t)))
    frame["user"] = frame.user.map("u{}".format).where(frame.user > 3)
    frame.to_csv(tmp_path / "csv", index=False)
    frame.to_parquet(tmp_path / "parquet")
    held = {
        "pandas": frame.set_index(frame.plan),
        "polars": pl.from_pandas(frame),
        "lazy": pl.from_pandas(frame).lazy(),
        "arrow": pa.table(frame),
        "duckdb": duckdb.from_arrow(pa.table(frame)),
        "dask": dd.from_pandas(frame, 3),
    }.get(engine, tmp_path / engine)
    picked = sorted(map(int, us.count(held, "step", unit="user")))
    assert picked == sorted(us.count(frame.to_dict("list"), "step", unit="user"))
    assert len(picked) == frame.user.iloc[picked].nunique(dropna=False) == 497


@pytest.mark.parametrize("rows", [2, 3, 10])
def test_a_table_that_is_sorted_by_its_values_gives_a_fair_pick(rows):
    table = {"user": np.arange(20_000 * rows) // rows, "rank": np.arange(20_000 * rows) % rows}
    assert stats.chisquare(list(us.count(table, "rank", unit="user").values())).pvalue > 0.01


def test_units_need_rows():
    with pytest.raises(ValueError, match="cannot go with count_column"):
        us.count({"u": [1], "x": [1], "n": [2]}, "x", unit="u", count_column="n")
    with pytest.raises(ValueError, match="a value for each row"):
        us.count({"u": [1], "x": us.Counts([3])}, "x", unit="u")
    with pytest.raises(ValueError, match="no column 'user'"):
        us.count({"x": [1]}, "x", unit="user")


def sorted_log(rng, users):
    return {
        "user": rng.permutation(np.repeat(np.arange(users), 5)),
        "late": np.sort(rng.random(5 * users)) > 0.8,
    }


def panel(rng, users):
    """The units are laid out alike in every table, and only the values vary."""
    visit = np.tile(np.arange(5), users)
    return {"user": np.repeat(np.arange(users), 5), "late": (visit == 4) ^ (rng.random(5 * users) < 0.05)}


@pytest.mark.parametrize(("make", "share"), [(sorted_log, 0.2), (panel, 0.23)])
@pytest.mark.parametrize("users", [290, 420, 2900])
def test_the_picked_rows_vary_as_independent_draws_do(make, share, users):
    """A fixed pick would give each size of table a bias of its own, of about one standard deviation."""
    rng, tables = np.random.default_rng(users), 100
    late = np.array([us.count(make(rng, users), "late", unit="user")[True] for _ in range(tables)])
    z = (late - users * share) / np.sqrt(users * share * (1 - share))
    assert abs(z.mean()) < 3.5 / np.sqrt(tables)
    assert 0.75 < z.std() < 1.25


def test_the_columns_that_are_read_and_their_order_change_no_pick():
    frame = events(np.random.default_rng(1)).assign(flag=lambda t: t.step > 0.5, odd=lambda t: [{1}] * len(t))
    picked = us.count(frame, ["step", "plan"], unit="user")
    assert us.count(frame.iloc[:, ::-1], "step", unit="user") == {step: 1 for step, _ in picked}


def test_a_copy_that_spells_its_values_otherwise_gives_the_same_pick(tmp_path):
    rng = np.random.default_rng(2)
    frame = events(rng).assign(
        row=lambda t: np.arange(len(t)),
        flag=lambda t: t.step > 0.5,
        single=lambda t: t.step.astype("float32").where(t.step > 0.1),
        span=lambda t: pd.to_timedelta(rng.integers(50, size=len(t)), "h"),
        at=lambda t: pd.Timestamp("2024-03-01", tz="Europe/Oslo") + t.span,
    )
    frame.to_csv(tmp_path / "a.csv", na_rep="NA")
    frame.to_parquet(tmp_path / "a.parquet")
    for name in ("a.csv", "a.parquet"):
        assert set(map(int, us.count(tmp_path / name, "row", unit="USER"))) == set(
            us.count(frame, "row", unit="user")
        )
