import json
import pickle

import numpy as np
import pandas as pd
import pytest

from urnstat import Counts, compare_tables, count, two_sample_test


def table(seed, moved=0.0, rows=3000):
    rng = np.random.default_rng(seed)
    return {
        "user": rng.integers(10**9, size=rows),
        "slight": rng.random(rows) < 0.5 + moved / 3,
        "city": np.where(rng.random(rows) < 0.5 + moved, "Oslo", "Lima"),
        "die": rng.integers(6, size=rows),
    }


def test_ranks_by_proven_distance_and_names_lone_columns():
    drift = compare_tables(table(0), pd.DataFrame(table(1, 0.3)).assign(new=1))
    assert list(drift)[:2] == ["city", "slight"]
    assert (drift.only_in_a, drift.only_in_b) == ((), ("new",))
    assert drift.distances()["city"].low < 0.3 < drift.distances()["city"].high
    assert drift.verdict(0.1) == "beyond"
    assert drift["city"].pvalue == two_sample_test(table(0)["city"], table(1, 0.3)["city"]).pvalue
    assert "2 of 4 columns" in str(drift)
    assert "not tested: new." in str(drift)
    assert json.loads(json.dumps(drift.to_dict(), allow_nan=False))["results"][0]["name"] == "city"
    with pytest.raises(TypeError):
        bool(drift)


def test_holm_adjustment():
    # Fisher's two-sided p-value for k of one outcome against k of another is 2 / C(2k, k).
    a = {name: Counts({"x": k}) for name, k in zip("abcd", [5, 4, 4, 1], strict=True)}
    drift = compare_tables(a, {name: Counts({"y": counts.total}) for name, counts in a.items()})
    assert drift.adjusted_pvalues == pytest.approx({"a": 4 / 126, "b": 3 / 35, "c": 3 / 35, "d": 1})
    assert drift.pvalue == pytest.approx(4 / 126)


def test_false_alarms_are_rare_over_all_columns():
    rng = np.random.default_rng(0)

    def coins():
        return {name: Counts(rng.multinomial(200, [0.5, 0.5])) for name in "abcdefgh"}

    assert sum(compare_tables(coins(), coins()).pvalue <= 0.1 for _ in range(100)) <= 16


def test_verdicts_need_every_column():
    a, b = table(0), table(1)
    assert compare_tables(a, b, ["city", "die"]).verdict(0.2) == "within"
    assert compare_tables(a, b).verdict(0.2) == "within"
    assert compare_tables(a, b).verdict(0.01) == "undecided"


def test_files_pair_their_columns_loosely(tmp_path):
    (tmp_path / "a.csv").write_text("City,n\nOslo,30\nLima,10\n")
    frame = pd.DataFrame({"city": ["Oslo", "Lima"], "n": [10, 30]})
    drift = compare_tables(tmp_path / "a.csv", frame, count_column="n")
    assert list(drift) == ["City"]
    assert drift.pvalue == pytest.approx(two_sample_test(Counts([30, 10]), Counts([10, 30])).pvalue)


def test_a_lost_column_is_a_difference_unless_it_is_excluded():
    a, b = table(0) | {"label": np.ones(3000)}, table(1)
    drift = compare_tables(a, b)
    assert (drift.pvalue, drift.verdict(0.5), drift.lost, drift.only_in_a) == (0, "beyond", *[("label",)] * 2)
    assert str(drift).startswith("The second table has lost 1 column. Next: restore label.")
    assert compare_tables(a, b, ["city", "label"]).lost == ("label",)
    assert compare_tables(a, b, exclude="label").pvalue > 0.05
    assert set(compare_tables(a, b, exclude=["label", "user"])) == {"slight", "city", "die"}
    with pytest.raises(ValueError, match="exclude= names 'lable'"):
        compare_tables(a, b, exclude=["lable"])


def test_a_column_that_cannot_be_compared_does_not_stop_the_others():
    drift = compare_tables(table(0), table(1) | {"die": ["one", "two"] * 1500})
    assert (len(drift), list(drift.errors), drift.verdict(0.5)) == (3, ["die"], "undecided")
    with pytest.raises(ValueError, match=r"'die' could not be compared.*exclude=\['die'\]"):
        _ = drift.pvalue
    assert compare_tables(table(0), table(1, 0.3) | {"die": ["one", "two"] * 1500}).pvalue < 1e-9
    assert "Next: fix die" in str(drift).splitlines()[0]
    assert str(pickle.loads(pickle.dumps(drift))) == str(drift)


@pytest.mark.parametrize("name", ["city", "user"])
def test_missing_values_count_unless_dropped(name):
    a, b = pd.DataFrame(table(0)), pd.DataFrame(table(1))
    b[name] = b[name].where(np.arange(3000) % 10 > 2)
    assert compare_tables(a, b)[name].findings[0].outcomes == (None,)
    assert compare_tables(a, b, drop_missing=True).pvalue > 0.05


def test_counts_stand_in_for_columns():
    a, b = table(0, rows=25_000), table(1, rows=25_000)
    assert compare_tables({name: count(a, name) for name in a}, b).to_dict() == compare_tables(a, b).to_dict()


@pytest.mark.parametrize("alpha", [0.05, 0.001])
def test_the_headline_and_the_intervals_agree(alpha):
    for moved in np.linspace(0.02, 0.07, 6):
        drift = compare_tables(table(0), table(1, moved), exclude="user")
        lines = drift.summary(alpha).splitlines()
        assert lines[0].startswith("Evidence") == ("Next: look at" in lines[0]) == (drift.pvalue <= alpha)
        for name, pvalue in drift.adjusted_pvalues.items():
            (row,) = (line for line in lines[2:5] if line.startswith(name))
            assert ("  0 to" in row) == (pvalue > alpha)


@pytest.mark.parametrize(
    ("a", "b", "columns", "message"),
    [
        ({"x": [1]}, {"y": [1]}, None, "share no column"),
        ({"x": [1]}, {"x": ["one"]}, None, "In column 'x': "),
        ({"x": [np.datetime64("2024-03-01")]}, {"x": [1709251200000]}, None, "numbers such as 1709251200000"),
        ({"city": ["a", "b"], "visits": [90, 1]}, {"city": ["a", "b"], "visits": [1, 90]}, None, "of counts"),
        ({"x": [1]}, {"x": []}, None, "In column 'x'.*no samples"),
        ({"x": [1]}, {"y": [1]}, "x", "no column 'x'"),
    ],
)
def test_errors_name_the_column(a, b, columns, message):
    with pytest.raises(ValueError, match=message):
        compare_tables(a, b, columns)
