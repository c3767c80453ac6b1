"""A baseline's file. The files of format 1 beside this one must never be written again."""

import json
import os
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pytest
from baseline_tables import KINDS, LABELS, table

import urnstat as us
from urnstat._drift.baselines.labels import from_json
from urnstat._sources.forms import DETAILS, form_of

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
        (lambda text: "[1]", "is not a baseline"),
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


@pytest.mark.parametrize("strays", [["secret.lee84@mail.com"], ["secret 7"] * 50, ["secret1", "secret2"]])
def test_a_stray_identifier_does_not_keep_its_words(tmp_path, strays):
    us.Baseline({"order_id": [f"ORD-{i}" for i in range(3_000)] + strays}).save(tmp_path / "b")
    assert "secret" not in (tmp_path / "b").read_text()


def test_a_few_rows_are_not_saved_as_categories(tmp_path):
    few = {"email": ["ann1@mail.com", "bob2@mail.com"]}
    with pytest.raises(ValueError, match="Pass kinds={'email': 'identifier'}"):
        us.Baseline(few)
    us.Baseline(few, kinds={"email": "identifier"}).save(tmp_path / "b")
    assert "ann" not in (tmp_path / "b").read_text()


def test_a_save_under_a_file_names_the_path(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(OSError, match=r"b\.json"):
        us.Baseline({"x": [1, 2, 2]}).save(tmp_path / "file" / "b.json")


@pytest.mark.parametrize(
    ("text", "forms"),
    [
        ("ORD-0099x ok", ("ORD-9 ok", "A-9 a\tORD", "A-9 a")),
        ("Łx_7", ("Łx_9", "a_9\tx", "a_9")),
        ("k:abcdefab-cdef-abc", ("k:9", "a:9\tk", "a:9")),
        ("1." * 150, ("9." * 100, "9." * 12, "9." * 12)),
        ("2024-03-01 09:00:05.5 +01:00", ("ISO time",) * 3),
        ("_" + "z" * 20, ("long code",) * 3),
        ("z" * 19, ("z" * 19, "a\t" + "z" * 19, "a")),
    ],
)
def test_format_1_fixes_the_forms(text, forms):
    """If two tables ever need other rules, baselines must keep these."""
    assert tuple(form_of(text, detail) for detail in DETAILS) == forms


def test_format_1_fixes_the_gap_between_periods():
    times = [datetime(1970, 1, 1) + timedelta(seconds=s) for s in (0, 63_115_200, 126_230_401)]
    (group,) = us.Baseline({"t": times}, kinds={"t": "time"})._columns["t"]["groups"]
    assert group["periods"] == [[0, 63_115_200, 2], [126_230_401, 126_230_401, 1]]


@pytest.mark.parametrize("rows", [300, 5_000])
@pytest.mark.parametrize("spell", [int, float, "+{}".format])
def test_numbers_that_may_be_identifiers_are_kept_only_if_asked(rows, spell):
    rng = np.random.default_rng(0)
    phones = {"phone": [spell(n) for n in (4_700_000_000 + rng.choice(10**8, rows)).tolist()]}
    with pytest.raises(ValueError, match="kinds={'phone': 'identifier'}, or the kind 'measurement'"):
        us.Baseline(phones)
    assert "values" not in us.Baseline(phones, kinds={"phone": "identifier"})._columns["phone"]["groups"][0]
    assert us.Baseline(phones, kinds={"phone": "measurement"}).kinds == {"phone": "measurement"}
    amounts = {"bytes": rng.lognormal(22, 3, rows).round(), "mass": 1e9 + rng.random(rows)}
    amounts |= {"key_size": rng.integers(10**7, 10**8, rows), "rupiah": rng.lognormal(21, 0.7, rows).round()}
    assert set(us.Baseline(amounts).kinds.values()) == {"measurement"}


def test_a_small_group_is_left_out():
    staff = {"team": ["a"] * 95 + ["b"] * 5 + ["chiefs"] * 4, "pay": [10, 20] * 50 + [987] * 4}
    baseline = us.Baseline(staff, by="team")
    assert [(own["group"], own["rows"]) for own in baseline._columns["pay"]["groups"]] == [
        ("a", 95),
        ("b", 5),
    ]
    drift = us.compare_tables(baseline, staff)
    assert drift.only_in_b == ("chiefs",)
    assert "A baseline leaves out groups of under 5 rows." in str(drift)
    with pytest.raises(ValueError, match="Every group has under 5 rows"):
        us.Baseline(staff | {"team": range(104)}, by="team")
