"""`urnstat compare`, and the options that `urnstat test` shares with it."""

import json
import shlex

import numpy as np
import pandas as pd
import pytest

from urnstat._cli import run


@pytest.fixture
def urnstat(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def call(line):
        status = run(shlex.split(line))
        out, err = capsys.readouterr()
        return status, json.loads(out) if "--json" in line else out, err

    return call


def week(number, rows=1500):
    rng, row = np.random.default_rng(number), np.arange(rows) + number * rows
    placed = pd.Timestamp("2024-03-04") + pd.to_timedelta(row * 400, "s")
    columns = {
        "order": [f"A-{i}" for i in row],
        "placed": placed,
        "price": rng.lognormal(3, 1, rows).round(2),
    }
    return pd.DataFrame(columns | {"city": rng.choice(["Oslo", "Lima"], rows)}, index=row)


@pytest.mark.parametrize(
    ("change", "flags", "status", "start", "end"),
    [
        (lambda t: t, "", 0, "No evidence of a difference, at level 0.001, in ", "Nothing to do."),
        (lambda t: t, "--tolerance 0.2", 0, "Within tolerance 0.2.", "Nothing to do."),
        (lambda t: t, "--tolerance 0.01", 0, "Undecided at tolerance 0.01.", "a wider tolerance."),
        (lambda t: t.assign(price=t.price * 2), "", 1, "Evidence", "Next: look at price."),
        (lambda t: t.assign(price=t.price * 2), "--tolerance 0.05", 1, "Beyond", "Next: look at price."),
        (lambda t: t.assign(price=t.price * 2), "--tolerance 0.5", 0, "Within", "Nothing to do."),
        (lambda t: t.assign(price=t.price * 2), "--exclude PRICE", 0, "No evidence", "Nothing to do."),
        (lambda t: t.assign(city="Oslo"), "--max-ratio 3", 1, "1 outcome proven", "Next: look at city."),
        (lambda t: t.drop(columns="city"), "", 1, "The second table has lost", "Next: restore city."),
        (lambda t: t.drop(columns="city"), "--tolerance 0.5", 1, "Beyond", "Next: restore city."),
        (lambda t: t.drop(columns="city"), "--max-ratio 9", 1, "The second table", "Next: restore city."),
        (lambda t: t.assign(coupon=1), "", 0, "No evidence", "Nothing to do."),
        (lambda t: t.assign(city=t.city.str.upper()), "", 2, "No evidence", "could not be compared."),
        (lambda t: t.assign(city=t.city.str.upper(), price=1), "", 1, "Evidence", "could not be compared."),
    ],
)
def test_the_first_line_agrees_with_the_status(urnstat, change, flags, status, start, end):
    week(0).to_csv("a.csv", index_label="row")
    change(week(1)).to_csv("b.csv", index_label="row")
    found, out, _ = urnstat(f"compare a.csv b.csv {flags}")
    first = out.splitlines()[0]
    assert (found, first[: len(start)], first[-len(end) :]) == (status, start, end)


def test_a_column_that_cannot_be_compared_is_reported(urnstat):
    week(0).to_parquet("a.parquet")
    week(1).assign(price="free").to_parquet("b.parquet")
    status, report, err = urnstat("compare a.parquet b.parquet --json")
    assert (status, [error["name"] for error in report["errors"]]) == (2, ["price"])
    assert "could not compare the column 'price'" in err
    assert {own["name"]: own["kind"] for own in report["results"]}["placed"] == "time"


@pytest.mark.parametrize("columns", ["", "--column city"])
@pytest.mark.parametrize(("alpha", "status"), [(0.001, 0), (0.1, 1)])
def test_json_is_at_the_level_of_the_status(urnstat, columns, alpha, status):
    for name, oslo in (("a", 500), ("b", 560)):
        table = pd.DataFrame({"city": ["Oslo"] * oslo + ["Lima"] * (1000 - oslo), "plan": "free"})
        table.to_csv(f"{name}.csv", index=False)
    found, report, _ = urnstat(f"compare a.csv b.csv {columns} --alpha {alpha} --json")
    city = report.get("results", [report])[0]
    assert (found, len(city["findings"]), city["distance"]["confidence_level"]) == (status, status, 1 - alpha)
    assert status or city["distance"]["low"] == 0


def test_a_rare_class_that_doubled(urnstat, tmp_path):
    for name, rare in (("a", 300), ("b", 600)):
        (tmp_path / f"{name}.csv").write_text(f"kind,n\nrare,{rare}\nrest,{100_000 - rare}\n")
    for line in ("compare a.csv b.csv", "test b.csv --against rare=3,rest=997"):
        line += " --count-column n"
        assert [urnstat(f"{line} {flags}")[0] for flags in ("--tolerance 0.01", "--max-ratio 2.5")] == [0, 0]
        status, report, _ = urnstat(f"{line} --tolerance 0.01 --max-ratio 1.3 --json")
        assert (status, report["verdict"], report["beyond_ratio"][0]["outcome"]) == (1, "within", "rare")


def test_units_and_groups(urnstat):
    user = np.repeat(np.arange(600), 10)
    rows = pd.DataFrame({"user": user, "day": user // 20, "arm": np.where(user % 15 < 8, "A", "B")})
    rows.to_csv("a.csv", index=False)
    rows.assign(arm=np.where(user % 15 < 7, "A", "B")).to_csv("b.csv", index=False)
    for line in ("test a.csv --column arm --uniform A,B", "compare a.csv b.csv --column arm"):
        status, out, _ = urnstat(f"{line} --by day")
        assert (status, "all groups together" in out.splitlines()[0]) == (1, True)
        assert urnstat(f"{line} --by day --unit user")[0] == 0
        status, report, _ = urnstat(f"{line} --unit user --json")
        assert (status, report["samples"] // len(report.get("sample_sizes", [1]))) == (0, 600)


@pytest.mark.parametrize("flags", ["", "--column x", "--anytime"])
def test_a_range_of_a_measurement_can_be_beyond_a_ratio(urnstat, flags):
    rng = np.random.default_rng(0)
    for name, centre in (("a", 0), ("b", 1), ("c", 0)):
        pd.DataFrame({"x": rng.laplace(centre, 0.2, 1500)}).to_csv(f"{name}.csv", index=False)
    status, report, _ = urnstat(f"compare a.csv b.csv --max-ratio 2.72 {flags} --json")
    assert (status, report["beyond_ratio"][0]["outcome"][:7]) == (1, "values ")
    assert urnstat(f"compare a.csv c.csv --max-ratio 1 {flags}")[0] == 0


def test_the_suggested_kind_mends_the_alarm(urnstat):
    for number in (0, 1):
        week(number).assign(batch=lambda t: t.index // 50).to_csv(f"{number}.csv", index=False)
    status, out, _ = urnstat("compare 0.csv 1.csv")
    assert (status, "pass --kind batch=identifier " in out) == (1, True)
    status, report, _ = urnstat("compare 0.csv 1.csv --kind Batch=identifier --json")
    assert (status, report["untested"]) == (0, ["order", "placed", "batch"])
    for flags in ("--kind batch", "--kind batch=id", "--kind batch=time --kind batch=category"):
        assert urnstat(f"compare 0.csv 1.csv {flags}")[0] == 2


def test_prices_with_decimal_commas_are_a_measurement(urnstat):
    for name, factor in (("a", 1), ("b", 2)):
        week(0).assign(price=lambda t, f=factor: t.price * f).to_csv(
            f"{name}.csv", sep=";", decimal=",", index=False
        )
    status, report, _ = urnstat("compare a.csv b.csv --tolerance 0.08 --json")
    assert (status, report["beyond"]) == (1, ["price"])
