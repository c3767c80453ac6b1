"""Inputs that look like samples and are counts, or the reverse. Each remedy is run too."""

import re

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import stats

import urnstat as us

SPECIES = pd.DataFrame({"species": np.repeat(["a", "b", "c"], [50, 30, 20]), "x": 1.0})
FACES = pd.DataFrame({"face": np.repeat(range(1, 7), [16, 18, 16, 14, 12, 3]), "x": 1.0})


@pytest.mark.parametrize(
    ("series", "reference", "samples"),
    [
        (SPECIES.groupby("species").size(), {"a": 0.5, "b": 0.3, "c": 0.2}, 100),
        (SPECIES.groupby("species")["x"].count(), ["c", "b", "a"], 100),
        (SPECIES.groupby("species").size().to_frame("n"), ["a", "b", "c", "unseen"], 100),
        (SPECIES.groupby("species").size(), ["a", "b"], 100),
        (SPECIES.groupby("species").size(), 3, 100),
        (FACES.groupby("face").size(), range(1, 7), 79),
        (pd.Series([0, 1, 2] * 9).value_counts().sort_index(), 3, 27),
        (pd.Series({1: 16, 2: 18, 3: 0}), range(1, 4), 34),
    ],
)
def test_an_index_of_the_references_outcomes_settles_a_series(series, reference, samples):
    as_counts = us.Counts(series.squeeze())
    if reference == ["a", "b"]:
        reference = dict.fromkeys(reference, 1)
    result = us.identity_test(series, reference)
    assert (result.samples, result.pvalue) == (samples, us.identity_test(as_counts, reference).pvalue)


@pytest.mark.parametrize(
    ("series", "reference"),
    [
        (pd.Series([3, 1, 4, 1, 5, 6], pd.Index(range(1, 7), name="roll")), range(1, 7)),
        (pd.Series([3, 1, 400], pd.Index([0, 1, 2], name="trial")), range(100)),
        (pd.Series([16, 18, 16]), range(3)),
        (pd.Series({"Ann": 3, "Bo": 1}), range(1, 7)),
        (FACES.groupby("face").size(), stats.poisson(3)),
    ],
)
def test_a_series_that_its_labels_do_not_settle_is_refused(series, reference):
    with pytest.raises(ValueError, match="counts or samples"):
        us.identity_test(series, reference)


def test_long_value_counts_on_a_range_are_not_taken_for_a_column():
    rng = np.random.default_rng(0)
    draws = [pd.Series(rng.poisson(80, 50_000)) for _ in range(2)]
    a, b = (each.value_counts().reindex(range(150), fill_value=0) for each in draws)
    for test, other in [
        (us.two_sample_test, b),
        (us.identity_test, stats.poisson(80)),
        (us.uniformity_test, 150),
    ]:
        with pytest.raises(ValueError, match="counts or samples"):
            test(a, other)
    assert us.two_sample_test(us.Counts(a), us.Counts(b)).samples == 100_000


@pytest.mark.parametrize(
    "form",
    [
        lambda x: x.value_counts(normalize=True) * 100,
        lambda x: (x.value_counts(normalize=True) * 100).round().astype(int),
        lambda x: (x.value_counts(normalize=True) * 1000).head(2),
        lambda x: x.value_counts(normalize=True).round(2).rename("share"),
        lambda x: (x.value_counts() / len(x) * 100).round(1),
        lambda x: (x.groupby(x).size() / len(x) * 100).to_frame("percent"),
        lambda x: (x.value_counts(normalize=True) * 100).round(1).tolist(),
    ],
)
@pytest.mark.parametrize("labels", [["a", "b", "c"], [0, 1, 2]])
def test_percentages_are_refused(form, labels):
    a, b = (pd.Series(np.repeat(labels, counts), name="x") for counts in ([100, 100, 100], [170, 90, 41]))
    with pytest.raises(ValueError, match="proportions"):
        us.two_sample_test(form(a), form(b))
    assert us.two_sample_test(a.value_counts(), b.value_counts()).samples == 601


def test_a_column_of_real_numbers_is_samples_whatever_its_name():
    frame = pd.DataFrame({"proportion": np.random.default_rng(0).random(40)})
    assert us.identity_test(frame["proportion"], stats.uniform()).samples == 40


@pytest.mark.parametrize("form", [pd.DataFrame, pl.DataFrame, pa.table])
def test_two_short_columns_of_a_frame_are_samples(form):
    a, b = np.random.default_rng(0).integers(20, 70, size=(2, 30))
    frame = form({"a": a, "b": b})
    assert (
        us.two_sample_test(frame["a"], frame["b"]).pvalue
        == us.two_sample_test(us.count(a), us.count(b)).pvalue
    )
    assert us.independence_test(frame["a"], frame["b"]).samples == 30


@pytest.mark.parametrize(
    "columns",
    [
        {"before": [500, 400, 30], "after": [900, 100, 5]},
        {"count_a": [5, 9, 1, 7, 3, 8, 2, 6], "count_b": [6, 2, 8, 3, 7, 1, 9, 5]},
        {"english": 1000 // np.arange(1, 27), "french": 900 // np.arange(2, 28)},
    ],
)
def test_two_columns_that_may_be_counts_are_refused(columns):
    a, b = (column for _, column in pd.DataFrame(columns).items())
    with pytest.raises(ValueError, match=r"Counts\(a\) and Counts\(b\)"):
        us.two_sample_test(a, b)
    assert us.two_sample_test(us.Counts(a), us.Counts(b)).samples == a.sum() + b.sum()


@pytest.mark.parametrize("form", [pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize("outcomes", [["u", "v"], [0, 1], [False, True]])
def test_a_frame_of_two_columns_of_labels_is_samples(form, outcomes):
    x, y = np.repeat(["a", "b", "a", "b"], [20, 5, 7, 18]), np.repeat(outcomes, 25)
    result = us.independence_test(form({"x": x, "y": y}))
    assert (result.samples, result.pvalue) == (50, us.independence_test(x, y).pvalue)


def layouts(whole, part):
    frame = pd.DataFrame({whole: [1000, 1000], part: [600, 660]}, index=["A", "B"])
    named = frame.rename_axis("arm")
    pairs = dict(frame.stack().items())
    mappings = [] if whole == "Besucher" else [frame.to_dict(), frame.T.to_dict(), pairs]
    return [frame, frame.T, frame.iloc[:, ::-1], named, named.T, *mappings]


def test_the_keys_of_a_mapping_are_outcomes_as_for_two_samples():
    control, new = {"tea": 200, "milk": 1800}, {"tea": 240, "milk": 1700}
    result = us.independence_test({"control": control, "new": new})
    assert result.pvalue == us.two_sample_test(control, new).pvalue


@pytest.mark.parametrize(
    "names", [("users", "conversions"), ("Besucher", "Käufe"), ("n", "k"), ("asked", "yes")]
)
def test_users_and_conversions_are_refused_with_both_calls(names):
    for table in layouts(*names):
        with pytest.raises(ValueError, match=f"{names[0]!r} could include those of {names[1]!r}") as error:
            us.independence_test(table)
        calls = re.findall(r"independence_test\(.*?\}\)\}\)", str(error.value))
        subtracted, as_given = (eval(call, vars(us)) for call in calls)
        assert (subtracted.samples, as_given.samples) == (2000, 3260)
        assert subtracted.pvalue == pytest.approx(stats.fisher_exact([[600, 400], [660, 340]]).pvalue)


@pytest.mark.parametrize(
    "columns",
    [
        {"sent": [50, 60], "delivered": [50, 41]},
        {"clicks": [90, 70], "Visitors": [900, 800], "sales": [9, 3]},
    ],
)
def test_a_column_named_as_a_whole_is_refused_in_any_table(columns):
    with pytest.raises(ValueError, match="could include"):
        us.independence_test(pd.DataFrame(columns, index=["A", "B"]))


def test_two_samples_of_users_and_conversions_are_refused():
    a, b = {"users": 1000, "conversions": 600}, {"users": 1000, "conversions": 660}
    with pytest.raises(ValueError, match="'not conversions': 340"):
        us.two_sample_test(a, b)
    assert us.two_sample_test(us.Counts(a), us.Counts(b)).samples == 3260


@pytest.mark.parametrize(("arms", "spread"), [(12, 200), (2, 1)])
def test_two_columns_of_users_and_conversions_are_not_pairs(arms, spread):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"users": 900 + rng.integers(spread, size=arms), "conversions": rng.integers(50, 150, arms)}
    )
    users, conversions = frame["users"], frame["conversions"]
    with pytest.raises(ValueError, match=r"\[conversions, users - conversions\]"):
        us.independence_test(users, conversions)
    assert us.independence_test([conversions, users - conversions]).samples == users.sum()


@pytest.mark.parametrize(
    "names",
    [("no", "yes"), ("N", "Y"), ("not_converted", "converted"), ("Survived", "Died"), ("a", "b"), (0, 1)],
)
def test_outcomes_that_exclude_each_other_are_read(names):
    frame = pd.DataFrame([[900, 100], [480, 60]], index=["Oslo", "Lima"], columns=names)
    if not re.fullmatch("a|0", str(names[0])):
        assert us.independence_test(frame).samples == 1540
    assert us.independence_test(frame.set_axis(["control", "treatment"])).samples == 1540


def test_tables_that_were_counted_or_fill_equal_groups_are_read():
    frame = pd.DataFrame([[900, 100], [480, 60]], index=["Oslo", "Lima"], columns=["tea", "milk"])
    assert us.independence_test(frame.rename_axis(index="city", columns="drink")).samples == 1540
    assert us.independence_test(frame.to_numpy()).samples == 1540
    assert us.independence_test({"x": {"tea": 60, "milk": 40}, "y": {"tea": 70, "milk": 30}}).samples == 200


@pytest.mark.parametrize(
    "reference", [[0.5, 0, 0, 0.5], np.array([0.5, 0, 0, 0.5]), [0.3, 0.2, 0.5, 0], range(4)]
)
@pytest.mark.parametrize("anytime", [False, True])
def test_bit_strings_are_the_outcomes_that_they_spell(reference, anytime):
    for bits, numbers in [({"00": 50, "11": 50}, {0: 50, 3: 50}), ({"01": 20, "10": 50}, {1: 20, 2: 50})]:
        given, plain = (us.identity_test(data, reference, anytime=anytime) for data in (bits, numbers))
        assert given.pvalue == plain.pvalue


def test_bit_strings_of_another_length_are_refused():
    data, weights = {"0": 50, "11": 50}, [0.5, 0, 0, 0.5]
    with pytest.raises(ValueError, match=r"int\(label, 2\)"):
        us.identity_test(data, weights)
    assert us.identity_test({int(label, 2): n for label, n in data.items()}, weights).pvalue == 1
    assert us.identity_test({"10": 50, "11": 50}, [0] * 10 + [0.5, 0.5]).pvalue == 1


@pytest.mark.parametrize("form", [lambda p: p, lambda p: pd.DataFrame({0: 1 - p, 1: p})])
def test_draws_and_rows_whose_indexes_differ_are_refused(form):
    rng = np.random.default_rng(0)
    chances = pd.Series(rng.random(300))
    outcomes, rows = (chances > rng.random(300)).astype(int), form(chances)
    shuffled = rows.sample(frac=1, random_state=0)
    with pytest.raises(ValueError, match="differ in their index"):
        us.per_draw_test(outcomes, shuffled)
    right = us.per_draw_test(outcomes, rows, rng=0).pvalue
    assert us.per_draw_test(outcomes, shuffled.loc[outcomes.index], rng=0).pvalue == right
    assert us.per_draw_test(outcomes.to_numpy(), rows.set_axis(shuffled.index), rng=0).pvalue == right
