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
