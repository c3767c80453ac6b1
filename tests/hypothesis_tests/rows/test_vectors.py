"""Vectors: against SciPy's laws of rows, and as two samples."""

import itertools
import json
import math
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats

import urnstat as us
from urnstat._data.laws.vectors import vector_law
from urnstat._hypothesis_tests.rows import two_samples
from urnstat._hypothesis_tests.rows.reference import reference_parts

EVEN = 0.3 + 0.7 * np.eye(3)
FACTOR = np.linalg.cholesky(EVEN)
THIN = np.array([[1e3, 200], [1, -1], [1e-3, 0], [0, 0], [2, 1]])
LAWS = {
    "normal": stats.multivariate_normal([1, 2, 3], EVEN),
    "far": stats.multivariate_normal([1e5, -1e5], np.eye(2)),
    "singular": stats.multivariate_normal(np.ones(5), THIN @ THIN.T, allow_singular=True),
    "dirichlet": stats.dirichlet([0.5, 2, 7]),
    "tiny": stats.dirichlet([1e-3, 1e-2, 1e-6, 1e-3]),
    "multinomial": stats.multinomial(6, [0.1, 0, 0.6, 0.3]),
    "circle": stats.uniform_direction(2),
    "sphere": stats.uniform_direction(7),
}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def unit(rows, order=2):
    return rows / np.linalg.norm(rows, order, axis=1, keepdims=True)


def assert_level(pvalues):
    for level in (0.01, 0.1, 0.3):
        assert stats.binom.sf(np.sum(np.less_equal(pvalues, level)) - 1, len(pvalues), level) > 1e-4


@pytest.mark.parametrize("kind", [np.float32, np.float64])
@pytest.mark.parametrize("name", LAWS)
def test_sound_rows_give_independent_normal_scores_and_pass(name, kind, rng):
    rows = LAWS[name].rvs(20_000, random_state=rng).astype(kind)
    law, forgiven = vector_law(LAWS[name]).forgiving(rows.astype(float), rng)
    scores = law.scores(forgiven, rng)
    assert stats.kstest(scores, "norm").pvalue.min() > 1e-4
    both = np.hstack([scores, scores**2])
    assert np.abs(np.corrcoef(both.T) - np.eye(both.shape[1])).max() < 0.05
    assert us.identity_test(rows, LAWS[name], serial=True).pvalue > 1e-3


@pytest.mark.parametrize(("name", "size"), [("normal", 2), ("dirichlet", 30), ("multinomial", 12)])
def test_each_part_against_a_law_holds_its_own_level(name, size, rng):
    law = vector_law(LAWS[name])
    samples = LAWS[name].rvs(150 * size, random_state=rng).reshape(150, size, -1).astype(float)
    tails = [[part.tail.high for part in reference_parts(rows, law, list("abcd"))] for rows in samples]
    for own in np.transpose(tails):
        assert_level(own)


def test_each_part_of_two_samples_holds_its_level_over_all_shuffles(rng, monkeypatch):
    monkeypatch.setattr(two_samples, "_MOST_SHUFFLED", 0)
    rows = np.column_stack([rng.standard_cauchy(10), rng.integers(0, 2, 10)])
    tails = []
    for first in map(list, itertools.combinations(range(10), 3)):
        parts = two_samples.two_sample_parts(rows[first], np.delete(rows, first, axis=0), ["a", "b"])
        tails.append([part.tail.high for part in parts])
    for own in np.transpose(tails):
        assert all(np.mean(own <= level) <= level + 1e-9 for level in own)


def test_the_bound_on_a_sum_of_squares_is_above_its_tail_over_all_signs(rng):
    differences = rng.normal(size=(3, 10)) + 2
    tails, lengths = [], []
    for signs in itertools.product([-1, 1], repeat=10):
        scores = np.hstack([differences * signs, np.zeros((3, 10))])
        tails.append(two_samples._squares_part(np.arange(10), np.arange(10, 20), 1, scores, "").tail.high)
        lengths.append(np.square(differences @ signs).sum())
    assert min(tails) < 0.05
    assert np.all(np.array(tails) >= np.mean(np.array(lengths) >= np.array(lengths)[:, None], axis=1))


def test_two_samples_hold_the_level_with_shuffling(rng):
    pairs = rng.standard_t(2, (40, 19, 3)).round()
    assert_level([us.two_sample_test(rows[:7], rows[7:]).pvalue for rows in pairs])
    assert us.two_sample_test(np.ones((50, 3)), np.ones((60, 3))).pvalue == 1


@pytest.mark.parametrize(
    ("draw", "law", "named"),
    [
        (lambda rng, n: rng.normal(size=(n, 3)) @ FACTOR + [1, 2, 3], LAWS["normal"], "column"),
        (lambda rng, n: unit(rng.uniform(-1, 1, (n, 3))), stats.uniform_direction(3), "column"),
        (lambda rng, n: unit(rng.random((n, 4)), 1), stats.dirichlet([1] * 4), "column"),
        (
            lambda rng, n: rng.normal(size=(n, 5)) * [1, 1, 1.1, 1, 1],
            stats.multivariate_normal(np.zeros(5)),
            "column 2 is more spread out",
        ),
        (lambda rng, n: rng.multinomial(6, [0.12, 0, 0.59, 0.29], n), LAWS["multinomial"], "column 0"),
        (lambda rng, n: rng.multinomial(6, [0.1, 0.01, 0.59, 0.3], n), LAWS["multinomial"], "impossible"),
        (lambda rng, n: rng.dirichlet([2e-3, 1e-2, 1e-6, 1e-3], n), LAWS["tiny"], "column"),
        (lambda rng, n: 1.001 * unit(rng.normal(size=(n, 2))), LAWS["circle"], "length other than 1"),
        (lambda rng, n: rng.normal(size=(n, 3)) * np.nan, LAWS["normal"], "NaN"),
    ],
)
def test_a_faulty_sampler_fails_and_the_finding_says_where(draw, law, named, rng):
    with pytest.raises(AssertionError) as failure:
        us.assert_distribution(lambda size: draw(rng, size), law, samples=20_000)
    assert named in failure.value.result.findings[0].description
    assert failure.value.draws.ndim == 2


def test_a_singular_normal_must_keep_to_its_subspace(rng):
    law = stats.multivariate_normal([0, 0], np.ones((2, 2)), allow_singular=True)
    rows = law.rvs(1000, random_state=rng)
    assert us.identity_test(rows + rng.normal(0, 1e-3, rows.shape), law).pvalue < 1e-9


def test_rows_that_repeat_fail_the_check_of_order(rng):
    def twice(size):
        return np.repeat(LAWS["normal"].rvs(size, random_state=rng), 2, axis=0)[:size]

    with pytest.raises(AssertionError, match="not independent"):
        us.assert_distribution(twice, LAWS["normal"], samples=2000)


@pytest.mark.parametrize(
    "form", [np.asarray, np.ndarray.tolist, lambda rows: list(map(tuple, rows)), pd.DataFrame]
)
def test_two_samplers_of_float_rows_are_compared_as_vectors(form, rng):
    def sampler(scale):
        return lambda size: form(rng.normal(size=(size, 3)) * [1, scale, 1])

    assert us.assert_same_distribution(sampler(1), sampler(1), samples=300).samples == 600
    with pytest.raises(AssertionError, match="column 1 is less spread out in the first"):
        us.assert_same_distribution(sampler(1), sampler(1.5), samples=5000)


def test_frames_match_by_name_and_a_pair_is_named(rng):
    def frame(correlation):
        rows = rng.multivariate_normal([0, 0], [[1, correlation], [correlation, 1]], 2000)
        return pd.DataFrame({"height": rows[:, 0], "weight": rows[:, 1], "age": rng.integers(20, 70, 2000)})

    first, second = frame(0.9), pl.DataFrame(frame(0.6)[["age", "weight", "height"]].to_dict("list")).lazy()
    result = us.two_sample_test(first, second)
    assert result.pvalue < 1e-15
    assert "columns 'height' and 'weight'" in result.findings[0].description
    assert us.two_sample_test(second, first).log_pvalue == pytest.approx(result.log_pvalue)
    assert json.dumps(pickle.loads(pickle.dumps(result)).to_dict(), allow_nan=False)
    assert "Strong evidence" in result.plot().get_title()
    with pytest.raises(ValueError, match="Rows have no distance"):
        result.distance()


def test_a_default_that_fills_a_column_is_named(rng):
    first, second = rng.normal(size=(2, 500, 3))
    first[:30, 1] = 0
    found = us.two_sample_test(first, second).findings[0]
    assert (found.description, found.observed, found.second) == ("column 1 equal to 0", 30, 0)


def test_more_columns_than_rows(rng):
    first, second = rng.normal(size=(2, 60, 300))
    second[:, 123] += 3
    assert "column 123" in us.two_sample_test(first, second).findings[0].description
    assert (
        "column 123"
        in us.identity_test(second, stats.multivariate_normal(np.zeros(300))).findings[0].description
    )


ROWS = np.arange(30.0).reshape(10, 3)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: us.two_sample_test(ROWS, ROWS[:, :2]), "3 columns, and the second 2"),
        (lambda: us.two_sample_test(ROWS.astype(int), ROWS.astype(int)), "has shape"),
        (
            lambda: us.two_sample_test(np.where(ROWS == 4, math.nan, ROWS), ROWS),
            "1 of the 10 rows .* column 1",
        ),
        (lambda: us.two_sample_test(pd.DataFrame(ROWS).add_prefix("x"), pd.DataFrame(ROWS)), "Only one"),
        (lambda: us.two_sample_test(ROWS, ROWS, anytime=True), "fixed sample size"),
        (lambda: us.two_sample_test(ROWS, ROWS, statistic="tv"), "default statistic"),
        (lambda: us.identity_test(ROWS, LAWS["normal"], epsilon=0.1), "no distance"),
        (lambda: us.plan(LAWS["normal"], epsilon=0.1, delta=0.1), "no distance or plan"),
        (lambda: us.identity_test(ROWS.T, LAWS["normal"]), "a row of 3 entries"),
        (lambda: us.identity_test(ROWS, stats.multivariate_t([0, 0, 0])), "two_sample_test"),
        (lambda: us.assert_distribution(LAWS["normal"].rvs, LAWS["normal"], epsilon=0.1), "no miss rate"),
        (lambda: us.assert_distribution(LAWS["normal"].rvs, LAWS["normal"], samples=10**8), "at most"),
        (lambda: us.assert_same_distribution(LAWS["far"].rvs, LAWS["far"].rvs, epsilon=0.1), "for vectors"),
    ],
)
def test_what_has_no_meaning_is_refused(call, words):
    with pytest.raises((ValueError, TypeError), match=words):
        call()


def test_the_grid_of_float32_raises_no_alarm_in_a_narrow_dirichlet(rng):
    law = stats.dirichlet([5e8, 5e8])
    assert us.identity_test(law.rvs(20_000, rng).astype("f4"), law).pvalue > 1e-3
    law = stats.dirichlet([1e8, 1e4])
    with pytest.raises(ValueError, match="too narrow"):
        us.identity_test(law.rvs(20_000, rng).astype("f4"), law)


def narrow_rows(stretch, rows=20_000):
    return (1e3 + 0.01 * stretch * np.random.default_rng(0).normal(size=(rows, 2))).astype("f4")


def test_more_rows_do_not_hide_a_gross_fault_in_the_noise_for_rounding():
    law = stats.multivariate_normal([1e3, 1e3], 1e-4)
    sound, stretched = (us.identity_test(narrow_rows(stretch), law) for stretch in (1, 2))
    assert sound.pvalue > 0.01
    assert "Column 0 is narrow" in str(sound)
    assert stretched.pvalue < 1e-9
    assert "more spread out" in stretched.findings[0].description
    rng = np.random.default_rng(0)
    assert "narrow" not in str(us.identity_test(rng.normal(1e3, 0.01, (500, 2)), law))
    centred = rng.normal(0, 0.01, (500, 2)).astype("f4")
    assert "narrow" not in str(us.identity_test(centred, stats.multivariate_normal([0, 0], 1e-4)))


@pytest.mark.parametrize(("where", "change"), [(np.s_[:], 1), (np.s_[:, 1], 1e6), (np.s_[3, 1], 1e300)])
def test_a_shift_or_an_outlier_is_not_blamed_on_a_pair(where, change):
    rows = np.random.default_rng(0).normal(size=(500, 3))
    rows[where] += change
    found = us.identity_test(rows, stats.multivariate_normal(np.zeros(3))).findings
    assert found
    assert not any(each.description.startswith("rows where") for each in found)
    assert change == 1 or "column 1" in found[0].description


def test_a_constant_that_changed_is_not_said_to_spread():
    found = us.two_sample_test(np.ones((50, 3)), np.ones((60, 3)) * [1, 2, 1]).findings
    assert found
    assert all(abs(each.observed - each.expected) > 20 for each in found)
    assert not any("spread" in each.description or "tails" in each.description for each in found)


def test_ties_are_the_same_in_float32_and_float64():
    first, second = (np.random.default_rng(0).normal(size=(2, 2000, 3)) * [1, 0.1, 0] + 0.1).round(1)
    assert us.two_sample_test(first.astype("f4"), second).pvalue > 0.01
    assert us.two_sample_test(pd.DataFrame(first).astype({2: "f4"}), pd.DataFrame(second)).pvalue > 0.01
    assert us.two_sample_test(first, second + [0, 0, 1e-12]).pvalue < 1e-9


def test_equal_rows_do_not_tell_their_sample_by_their_place(monkeypatch):
    seen = []
    monkeypatch.setattr(two_samples, "shuffled_tail", lambda pooled, in_first, rng: seen.append(in_first))
    two_samples.two_sample_parts(np.ones((200, 2)), np.ones((200, 2)), ["a", "b"])
    assert 80 < seen[0][:200].sum() < 120


def test_one_column_may_come_flat():
    law = stats.multivariate_normal([0], seed=0)
    assert us.assert_distribution(law.rvs, law, samples=500).samples == 500
