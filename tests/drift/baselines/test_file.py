"""A baseline's file. The files of format 1 beside this one must never be written again."""

import json
import os
from pathlib import Path

import pytest
from baseline_tables import KINDS, LABELS, table

import urnstat as us
from urnstat._drift.baselines.labels import from_json

HERE = Path(__file__).parent


def assert_stands_for_the_table(baseline, later):
    drift = us.compare_tables(baseline, later)
    assert (drift.errors, drift.lost, drift.new) == ({}, (), ())
    assert drift.pvalue > 0.05
    assert max(interval.high for interval in drift.distances().values()) < 0.4


def test_format_1_opens_whole():
    baseline = us.Baseline.load(HERE / "format-1.json")
    measurements = dict.fromkeys(["count", "real", "price", "wait", "born", "size"], "measurement")
    identifiers = dict.fromkeys(["row", "line", "order", "token"], "identifier")
    times = {"placed": "time", "logged": "time", "due": "time"}
    assert baseline.kinds == KINDS | measurements | identifiers | times | {
        "half": "category",
        "grade": "category",
    }
    assert baseline._columns["grade"]["order"] == ["low", "fair", "high"]
    assert_stands_for_the_table(baseline, table(1))
    for name, column in baseline._columns.items():
        if name in LABELS:
            assert set(map(from_json, column["groups"][0]["values"])) == set(LABELS[name])


def test_format_1_still_finds_a_change_in_every_column():
    later = {name: [column[7]] * 900 + [*column[900:]] for name, column in table(1).items()}
    later["logged"][:900] = ["9999-12-31"] * 900
    later["due"][:900] = ["01/01/1900"] * 900
    drift = us.compare_tables(HERE / "format-1.json", later)
    assert {name for name, pvalue in drift.adjusted_pvalues.items() if pvalue > 1e-6} == set()


def test_format_1_opens_with_groups_and_units():
    baseline = us.Baseline.load(HERE / "format-1-groups.json")
    assert_stands_for_the_table(baseline, table(1))
    assert set(us.compare_tables(baseline, table(1)).together) == {"text", "real", "order", "placed"}


def test_every_label_comes_back_equal(tmp_path):
    columns = {(name, 1): labels * 3 for name, labels in LABELS.items()}
    us.Baseline(columns, kinds=dict.fromkeys(columns, "category")).save(tmp_path / "b.json")
    json.loads((tmp_path / "b.json").read_text("utf-8"), parse_constant=pytest.fail)
    for name, column in us.Baseline.load(tmp_path / "b.json")._columns.items():
        assert set(map(from_json, column["groups"][0]["values"])) == set(columns[name])


def test_a_label_that_cannot_be_saved_is_named():
    labels = [object(), object()] * 5
    with pytest.raises(TypeError, match="In column 'x': A baseline cannot hold <object"):
        us.Baseline({"x": labels})
    assert us.Baseline({"x": list(map(str, labels))}).kinds == {"x": "category"}


def test_no_identifier_is_saved(tmp_path):
    names = [f"{first}{last}" for first in ("ann", "bob", "eve") for last in "abcdefghijklmnopqrst"]
    orders = [f"ORD-{7_654_000 + i}" for i in range(2_899)] + ["secret"] + ["ORD-424242"] * 100
    us.Baseline({"user_id": names * 50, "order": orders, "row": range(555_000, 558_000)}).save(tmp_path / "b")
    text = json.dumps(json.loads((tmp_path / "b").read_text())["table"])
    assert [word for word in ("ann", "7654", "secret", "424242", "555", "557") if word in text] == []


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[: len(text) // 2], "is damaged"),
        (lambda text: "", "is damaged"),
        (lambda text: text.replace("Oslo", "Olso"), "has changed since it was saved"),
        (lambda text: text.replace('"version":1', '"version":2'), "version 2, from a later urnstat"),
        (lambda text: text.replace('"version":1', '"version":"x"'), "is damaged"),
        (lambda text: "[1]", "is no baseline"),
    ],
)
def test_a_damaged_or_later_file_is_refused(tmp_path, damage, message):
    (tmp_path / "b.json").write_text(damage((HERE / "format-1.json").read_text("utf-8")), "utf-8")
    with pytest.raises(ValueError, match=message):
        us.Baseline.load(tmp_path / "b.json")


def test_a_formatter_does_no_harm(tmp_path):
    document = json.loads((HERE / "format-1.json").read_bytes())
    (tmp_path / "b.json").write_text(json.dumps(document, indent=2, sort_keys=True), "utf-8-sig")
    assert us.Baseline.load(tmp_path / "b.json") == us.Baseline.load(HERE / "format-1.json")
    assert us.compare_tables(tmp_path / "b.json", table(1), "flags").pvalue == 1


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    def fail(descriptor):
        raise OSError(28, "No space left on device")

    old = us.Baseline({"x": [1, 2, 2]})
    old.save(tmp_path / "b.json")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OSError, match=r"No space left.*b\.json"):
        us.Baseline({"x": [3, 4, 4]}).save(tmp_path / "b.json")
    assert (os.listdir(tmp_path), us.Baseline.load(tmp_path / "b.json")) == (["b.json"], old)
