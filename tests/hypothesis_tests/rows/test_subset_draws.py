"""k of n items, in tests, assertions and the command."""

import itertools
import random

import numpy as np
import pytest
from scipy import stats

import urnstat as us
from urnstat._cli import run
from urnstat._hypothesis_tests.rows import subsets

LOTTO = us.Distribution.subsets(range(1, 50), 6)


def fair(rng, draws, n, k, bias=0.0):
    return np.argsort(rng.gumbel(size=(draws, n)) + bias)[:, -k:]


@pytest.mark.parametrize(("n", "k", "draws"), [(6, 2, 3), (7, 5, 20), (6, 3, 200)])
def test_the_scores_of_the_items_are_independent_standard_normals(n, k, draws):
    rng, law = np.random.default_rng(0), us.Distribution.subsets(n, k)._law
    scores = np.array([subsets._item_scores(np.sort(fair(rng, draws, n, k)), law, rng) for _ in range(500)])
    assert stats.kstest(scores, "norm").pvalue.min() > 1e-3
    assert stats.kstest(np.square(scores).sum(axis=1), stats.chi2(n - 1).cdf).pvalue > 1e-3


def test_the_scores_follow_the_corrected_chi_squared():
    rng = np.random.default_rng(0)
    rows = np.sort(fair(rng, 20_000, 20, 8, rng.normal(0, 0.03, 20)))
    counts = np.bincount(rows.ravel())
    scores = subsets._item_scores(rows, us.Distribution.subsets(20, 8)._law, rng)
    assert scores @ scores == pytest.approx(stats.chisquare(counts).statistic * 19 / 12, rel=0.03)


def test_the_level_holds_over_every_small_sample():
    sets, reference = list(itertools.combinations(range(4), 2)), us.Distribution.subsets(4, 2)
    pvalues = np.array(
        [us.identity_test(rows, reference).pvalue for rows in itertools.product(sets, repeat=3)]
    )
    assert all(np.mean(pvalues <= level) <= level for level in (0.001, 0.01, 0.05, 0.2, 0.5))


def test_a_reservoir_that_is_off_by_one_fails():
    source = random.Random(0)

    def reservoir(slip):
        kept = list(range(5))
        for item in range(5, 60):
            if (place := source.randrange(item + 1 - slip)) < 5:
                kept[place] = item
        return kept

    sets = us.Distribution.subsets(range(60), 5)
    us.assert_distribution(lambda size: [set(reservoir(0)) for _ in range(size)], sets, samples=2000)
    with pytest.raises(AssertionError, match="items from 0 to 4"):
        us.assert_distribution(lambda size: [reservoir(1) for _ in range(size)], sets, samples=8000)


def test_a_block_of_neighbours_has_fair_items_but_not_fair_pairs():
    rows = (np.random.default_rng(0).integers(20, size=(500, 1)) + np.arange(3)) % 20
    result = us.identity_test(rows, us.Distribution.subsets(20, 3))
    assert result.pvalue < 1e-9
    assert result.findings[0].description.endswith("together")


def test_labels_and_huge_supports():
    cards = us.Distribution.subsets(list("abcde"), 2)
    assert cards.pmf(("e", "a")) == 0.1
    assert cards.pmf(("a", "a")) == cards.pmf(("a", "z")) == 0
    us.assert_distribution(
        lambda size: cards.rvs(size, rng=size), cards, samples=100, batch_size=100, serial=False
    )
    huge = us.Distribution.subsets(10**9, 3)
    assert us.identity_test(huge.rvs(500, rng=0), huge).pvalue > 0.01
    assert us.identity_test(us.Distribution.subsets(10**9 // 2, 3).rvs(500, rng=0), huge).pvalue < 1e-9


@pytest.mark.parametrize(
    ("row", "words"), [([1, 2, 3, 4, 5, 50], "such as 50"), ([1, 2, 3, 4, 5, 5], "twice")]
)
def test_an_impossible_row_is_named(row, words):
    result = us.identity_test([[6, 5, 4, 3, 2, 1], row], LOTTO)
    assert result.pvalue == 0
    assert words in result.findings[0].description


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: us.Distribution.subsets(6, 49), "more than the 6 items"),
        (lambda: us.identity_test([[1, 2, 3]], LOTTO), "a row of 6 entries"),
        (lambda: us.identity_test([[1, 2, 3], [1, 2]], LOTTO), "one length"),
        (lambda: us.identity_test([list("123456")], LOTTO), "both as numbers"),
        (lambda: us.plan(LOTTO, epsilon=0.1, delta=0.1), "no order, distance or plan"),
    ],
)
def test_refusals(call, words):
    with pytest.raises(ValueError, match=words):
        call()


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("fair.csv --subsets 3 --column a --column b --column c", 0, "Read 400 samples"),
        ("bare.csv --subsets 3 --no-header --serial", 1, "item 1:"),
        ("bare.csv --subsets 3 --no-header --samples 5", 0, "Read 5 samples"),
        ("listed.txt --subsets 3 --no-header --delimiter space --column 2", 1, "item 1:"),
        ("fair.csv --subsets 3", 2, "Choose them with --column"),
        ("fair.csv --column a --column b --column c", 2, "add --subsets"),
        ("fair.csv --subsets 3 --by week", 2, "cannot be used with --by"),
        ("gap.csv --subsets 3", 2, "lack an item"),
        ("bare.csv --subsets 3 --no-header --tolerance 0.1", 2, "no distance"),
    ],
)
def test_the_command_reads_a_draw_from_each_row(line, status, words, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    even, biased = 1 + fair(rng, 400, 10, 3), 1 + fair(rng, 400, 10, 3, np.eye(10)[0])
    np.savetxt("fair.csv", np.c_[np.arange(400), even], "%d", ",", header="week,a,b,c", comments="")
    np.savetxt("bare.csv", biased, "%02d", ",")
    np.savetxt("listed.txt", np.c_[np.arange(400), biased], "%d. %d,%02d,%d")
    (tmp_path / "gap.csv").write_text("a,b,c\n1,2,3\n4,,6\n7,8,9\n")
    assert run(["test", "--uniform", "1..10", *line.split()]) == status
    assert words in "".join(capsys.readouterr())


@pytest.mark.parametrize(("n", "step"), [(5000, 1), (5000, 1000), (10**7, 1)])
def test_blocks_and_even_steps_are_found_among_many_items(n, step):
    rows = (np.random.default_rng(0).integers(n, size=(300, 1)) + step * np.arange(5)) % n
    result = us.identity_test(rows, us.Distribution.subsets(n, 5))
    assert result.pvalue < 1e-30
    assert result.findings[0].description.startswith("rows with two items within")


@pytest.mark.parametrize(("n", "k"), [(12, 2), (13, 3), (11, 4), (7, 5)])
def test_the_chances_of_close_items_are_those_of_all_sets(n, k, monkeypatch):
    every = np.array(list(itertools.combinations(range(n), k)))
    monkeypatch.setattr(subsets, "counts_part", lambda weight, null, counts, chances, *_: (counts, chances))
    counts, chances = subsets._neighbours_part(1, None, us.Distribution.subsets(n, k)._law, every)
    assert counts / len(every) == pytest.approx(chances)


def test_a_range_is_named_among_very_many_items():
    source = random.Random(0)
    rows = [source.sample(range(1, 8 * 10**6), 3) for _ in range(300)]
    found = us.identity_test(rows, us.Distribution.subsets(range(1, 10**7), 3)).findings[0]
    assert "to 9,999,999" in found.description
    assert found.observed < found.expected / 5


def test_items_that_come_together_are_not_blamed_on_a_range():
    rows = (np.arange(300)[:, None] + np.arange(5)) % 60
    found = us.identity_test(rows, us.Distribution.subsets(60, 5)).findings
    assert found
    assert all("together" in each.description for each in found)
