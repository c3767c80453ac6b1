"""A mapping, a frame, a CSV and a Parquet file give the same answer or the same refusal, at every door."""

import json
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import urnstat as us
from urnstat._cli import run
from urnstat._sources.files.datafile import DataFile

HOLDERS = ["mapping", "pandas", "polars", "csv", "parquet"]
TABLES = "urnstat._sources.tables"
LONG = {
    f"{TABLES}.interface.LONG_ROWS": 2,
    f"{TABLES}.file.FEW_ROWS": 2,
    f"{TABLES}.count_tables.FIRST_ROWS": 3,
}
SIZES = {
    "short": {},
    "long": LONG | {f"{TABLES}.file._QUICK_OUTCOMES": 0, f"{TABLES}.file._LONG_BYTES": 0},
    "longest": LONG
    | {
        f"{TABLES}.interface.MOST_SORTED": 0,
        f"{TABLES}.interface.ROWS_A_GROUP": 1,
        f"{TABLES}.file._FEW_OUTCOMES": 0,
        "urnstat._sources.files.scan._BATCH_COLUMNS": 2,
    },
}


def samples(side):
    rng = np.random.default_rng(side)
    return {
        "day": rng.choice(["mon", "tue"], 60).tolist(),
        "city": rng.choice(["Oslo", "Lima", None], 60, p=[[0.7, 0.2, 0.1], [0.2, 0.7, 0.1]][side]).tolist(),
        "stars": rng.integers(1 + 2 * side, 6, 60).tolist(),
        "user": rng.integers(30, size=60).tolist(),
    }


def counts(side):
    amounts = [[50, 10, 40, 20], [10, 50, 20, 40]][side]
    return {"day": ["mon", "mon", "tue", "tue"], "city": ["Oslo", "Lima"] * 2, "n": amounts}


def with_total(side):
    return {"day": ["mon"] * 4, "city": ["a", "b", "c", "Total"], "n": [10 + side, 20, 30 - side, 60]}


def heights(side):
    return {"height": [170.5 + side, 171.25, 172.75, 171.5], "age": [31, 45, 28, 52]}


COUNTS, TOTAL = "may hold the counts", "looks like a total"
# The table, its column of outcomes, the options, and the words of the refusal if there is one.
CASES = {
    "words": (samples, "city", {}, None),
    "numbers": (samples, "stars", {}, None),
    "units": (samples, "stars", {"unit": "user"}, None),
    "counts": (counts, "city", {}, COUNTS),
    "counts, named": (counts, "city", {"count_column": "n"}, None),
    "counts, denied": (counts, "city", {"count_column": False}, None),
    "total": (with_total, "city", {"count_column": "n"}, TOTAL),
}


def hold(columns, holder, path):
    if holder in ("csv", "parquet"):
        getattr(pl.DataFrame(columns), f"write_{holder}")(path := path.with_suffix(f".{holder}"))
        return path
    return {"mapping": dict, "pandas": pd.DataFrame, "polars": pl.DataFrame}[holder](columns)


def as_text(counted):
    return {None if label is None else str(label): rows for label, rows in counted.items()}


def flags(options):
    for name, value in options.items():
        flag = name.replace("_", "-")
        yield from [f"--no-{flag}"] if value is False else [f"--{flag}", value]


@pytest.fixture
def command(capsys):
    def call(*arguments, **options):
        status = run([*map(str, arguments), *flags(options), "--json"])
        out, err = capsys.readouterr()
        if status == 2:
            raise ValueError(err)
        return json.loads(out)

    return call


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("case", CASES)
def test_every_door_gives_one_answer(tmp_path, monkeypatch, command, case, size):
    make, column, options, refusal = CASES[case]
    plain = make(0), make(1)

    def at_each_door(a, b):
        yield "count", lambda: as_text(us.count(a, column, **options))
        for by in ({}, {"by": "day"}):
            yield f"p {by}", lambda by=by: us.compare_tables(a, b, column, **options, **by).pvalue
            if isinstance(a, Path) and (a.suffix == ".csv") == bool(by):
                yield (
                    f"p {by}",
                    lambda by=by: command("compare", a, b, column=column, **options, **by)["pvalue"],
                )
        if isinstance(a, Path) and "unit" not in options and size == "short":
            yield "count", lambda: counted_by_command(a)

    def counted_by_command(path):
        found = command("count", path, column=column, **options)
        return found["counts"] | ({None: found["missing"]} if found["missing"] else {})

    expected = {} if refusal else {door: call() for door, call in at_each_door(*plain)}
    if not refusal and "unit" not in options:
        weights = plain[0].get(options.get("count_column"), [1] * len(plain[0][column]))
        assert expected["count"] == as_text(Counter(np.repeat(plain[0][column], weights).tolist()))
        assert (expected["p {}"] < 0.01) == (case != "counts, denied")
    for name, value in SIZES[size].items():
        monkeypatch.setattr(name, value)
    for holder in HOLDERS:
        for door, call in at_each_door(
            *(hold(own, holder, tmp_path / n) for own, n in zip(plain, "ab", strict=True))
        ):
            if refusal:
                with pytest.raises(ValueError, match=refusal):
                    call()
            else:
                assert call() == pytest.approx(expected[door]), (holder, door)


@pytest.fixture(params=HOLDERS)
def held(request, tmp_path):
    return lambda columns, name="a": hold(columns, request.param, tmp_path / name)


@pytest.mark.parametrize("by", [None, "day"])
@pytest.mark.parametrize("name", ["n", "Count"])
def test_whole_tables_of_counts_are_refused_and_the_remedy_works(held, by, name):
    a, b = (held({name if k == "n" else k: v for k, v in counts(i).items()}, "ab"[i]) for i in (0, 1))
    with pytest.raises(ValueError, match=f"count_column='{name}'.*count_column=False"):
        us.compare_tables(a, b, by=by)
    assert us.compare_tables(a, b, by=by, count_column=name).pvalue < 1e-9
    assert us.compare_tables(a, b, by=by, count_column=False).pvalue == 1


def test_other_tables_of_counts_are_refused(held):
    grid = counts(0)
    grid["visitors"] = grid.pop("n")
    listed = {
        "country": list("nnpp"),
        "city": list("abcd"),
        "n": [50, 10, 40, 20],
        "share": [0.4, 0.1, 0.3, 0.2],
    }
    for table, column, name in ((grid, "city", "visitors"), (listed, None, "n"), (listed, "city", "n")):
        a, b = held(table), held(table, "b")
        with pytest.raises(ValueError, match=f"count_column='{name}'"):
            us.compare_tables(a, b, column)
        assert us.count(a, "city", count_column=name).total == 120


def test_samples_beside_whole_numbers_are_no_counts(held):
    compared = us.compare_tables(held(heights(0)), held(heights(1), "b"), "height")
    assert compared["height"].sample_sizes == (4, 4)
    people = heights(0) | {"n_children": [0, 2, 1, 2], "id": [1, 2, 3, 4]}
    assert us.count(held(people), "height").total == 4
    assert us.count(held(heights(0) | {"id": [1, 2, 3, 4]}), ["id", "height"]).total == 4
    with pytest.raises(ValueError, match=COUNTS):
        us.count(held({"midpoint": [0.5, 1.5, 2.5], "count": [9, 30, 4]}), "midpoint")
    rng = np.random.default_rng(0)
    orders = {"price": rng.integers(10**4, size=200) / 100, "age": rng.integers(18, 80, 200)}
    orders |= {"city": rng.choice(list("abcdefgh"), 200), "n_items": rng.integers(1, 9, 200)}
    assert len(set(orders["price"])) < 200
    assert us.compare_tables(held(orders), held(orders, "b")).pvalue == 1
    assert us.count(held(orders), "city").total == 200


def test_a_total_that_is_removed_or_renamed_is_counted_rightly(held):
    table = with_total(0)
    assert us.count(held({k: v[:3] for k, v in table.items()}), "city", count_column="n").total == 60
    assert us.count(held(table | {"city": list("abcd")}), "city", count_column="n").total == 120
    eclipses = {"kind": ["Partial", "Annular", "Total", "Hybrid"], "n": [77, 72, 68, 7]}
    assert us.count(held(eclipses), "kind", count_column="n").total == 224


def test_the_layout_of_value_counts_needs_no_names(held):
    assert us.count(held({"city": ["Oslo", "Lima"], "count": [5, 2]})) == {"Oslo": 5, "Lima": 2}
    with pytest.raises(ValueError, match=TOTAL):
        us.count(held({"city": ["Oslo", "Lima", "Total"], "count": [5, 2, 7]}))
    with pytest.raises(ValueError, match="column=.*'word', 'len'"):
        us.count(held({"word": ["a", "the"], "len": [1, 3]}))


def test_the_limit_on_groups_holds_for_every_table(held, monkeypatch):
    monkeypatch.setattr(f"{TABLES}.tally.MOST_GROUPS", 1)
    with pytest.raises(ValueError, match="2 groups, and the limit is 1"):
        us.compare_tables(held(samples(0)), held(samples(1), "b"), "city", by="day")


@pytest.mark.parametrize(
    "line",
    [
        "test a.csv --column low --column high --uniform 6",
        "test a.csv --column=low --uniform 6 --uniform 7",
        "count a.csv --header --no-header",
        "compare a.csv a.csv --by low --by high",
        "plan --uniform 6 --epsilon 0.1 --epsilon 0.2 --delta 0.1",
    ],
)
def test_an_option_of_one_value_cannot_be_repeated(command, line):
    with pytest.raises(ValueError, match="is given 2 times"):
        command(*line.split())


@pytest.mark.parametrize("size", ["short", "longest"])
def test_a_decimal_comma_gives_the_result_of_a_point(save, monkeypatch, command, size):
    for name, value in SIZES[size].items():
        monkeypatch.setattr(name, value)

    def write(name, seed, swap):
        values = np.random.default_rng(seed).normal(1000 + 8 * seed, 10, 80)
        cells = (f"{x:,.4f}".translate(str.maketrans(",.", ".,")) if swap else f"{x:.4f}" for x in values)
        return save(
            "x;version\n" + "".join(f"{cell};1.{100 * (i % 2)}\n" for i, cell in enumerate(cells)), name
        )

    answers = []
    for options in ({}, {"decimal": ","}):
        a, b = write("a.csv", 0, options), write("b.csv", 1, options)
        answers.append(
            [
                command("test", a, column="x", against="norm(1000,10)", **options),
                command("test", a, column="x", against="norm(1000,10)", by="version", **options),
                command("compare", a, b, **options),
                command("count", a, column="x", **options),
                command("count", a, column="version", **options),
            ]
        )
    assert answers[0] == answers[1]
    assert answers[0][2]["pvalue"] < 0.01 < answers[0][0]["pvalue"]


def test_points_that_may_mark_decimals_or_thousands_are_refused(save, command):
    def written(mark, name):
        return save("id;x\n" + "".join(f"{i};{1 + i % 7}{mark}{100 + i}\n" for i in range(300)), name)

    commas, points = written(",", "a.csv"), written(".", "b.csv")
    with pytest.raises(ValueError, match=r"b.csv.*'x' has '1.100'.* 1,100 if .* decimals, or 1100 if"):
        us.count(points, "x", decimal=",")
    with pytest.raises(ValueError, match="decimals or thousands"):
        DataFile(save("x;p\n1.100;0,25\n2.100;0,75\n", "p.csv"), decimal=",").reference()
    assert us.count(points, "id", unit="id", decimal=",").total == 300
    assert command("compare", commas, str(written(",", "c.csv")), column="x", decimal=",")["pvalue"] == 1
    assert us.count(written("", "d.csv"), "x", decimal=",")["1100"] == 1
    assert us.count(save("id;x\n1;1.100\n2;1.100.000\n", "e.csv"), "x", decimal=",") == {
        "1100": 1,
        "1100000": 1,
    }


def test_a_decimal_comma_holds_for_outcomes_counts_and_the_reference(save, command):
    data, reference = save("x;n\n1,5;1.000\n2.000;3.000\n"), save("x;p\n1,5;0,25\n2.000;0,75\n", "p.csv")
    assert us.count(data, "x", count_column="n", decimal=",") == {"1.5": 1000, "2000": 3000}
    found = command("test", data, column="x", count_column="n", against=str(reference), decimal=",")
    assert found["pvalue"] == pytest.approx(1)


@pytest.mark.parametrize("column", [None, "city"])
@pytest.mark.parametrize("shares", [[0.5, 0.3, 0.2], [33.4, 41.7, 25.0], ["50%", "30%", "20%"]])
def test_tables_of_shares_are_refused(held, shares, column):
    a, b = (held({"city": list("abc"), "part": shares[::step]}, n) for n, step in (("a", 1), ("b", -1)))
    with pytest.raises(ValueError, match="lost the sample size"):
        us.compare_tables(a, b, column)
    assert us.compare_tables(a, b, column, count_column=False).pvalue == 1


def test_a_grid_of_counts_is_refused_with_no_column_named(held):
    a, b = counts(0), counts(1)
    a["visitors"], b["visitors"] = a.pop("n"), b.pop("n")
    a, b = held(a), held(b, "b")
    with pytest.raises(ValueError, match="count_column='visitors'"):
        us.compare_tables(a, b)
    assert us.compare_tables(a, b, count_column="visitors").verdict(0.1) == "beyond"
