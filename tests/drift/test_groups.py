"""The test of all groups together."""

import itertools
import json
import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import urnstat as us
from urnstat._data import align
from urnstat._drift.groups import fit_groups
from urnstat._drift.stratified import stratified_test
from urnstat._tails import strata


def visits(rng, sizes, chances):
    day = np.repeat(np.arange(len(sizes)), sizes)
    return pd.DataFrame({"day": day, "bought": rng.random(len(day)) < np.asarray(chances)[day]})


def test_a_bias_that_every_day_shares_is_found():
    days = {day: us.Counts([515, 485]) for day in range(60)}
    fits = fit_groups(days, lambda counts: us.uniformity_test(counts, 2), "arm")
    assert fits.pvalue == pytest.approx(stats.binomtest(60 * 515, 60_000).pvalue / 0.15, rel=1e-3)
    assert (len(fits), list(fits.together), min(fits.adjusted_pvalues.values())) == (
        60,
        ["arm"],
        pytest.approx(1),
    )
    assert "in all groups together" in str(fits).splitlines()[0]


def test_a_change_in_the_mix_of_groups_is_no_change_in_any():
    rng = np.random.default_rng(0)
    a, b = visits(rng, [9000, 1000], [0.1, 0.6]), visits(rng, [1000, 9000], [0.1, 0.6])
    assert us.compare_tables(a, b, "bought").pvalue < 1e-100
    assert us.compare_tables(a, b, by="day").pvalue > 0.05


def test_differences_within_groups_add_up_even_against_the_mix():
    rng, chances = np.random.default_rng(0), np.linspace(0.1, 0.7, 40)
    sizes = np.linspace(200, 900, 40).astype(int)
    a, b = visits(rng, sizes, chances), visits(rng, sizes[::-1], chances + 0.03)
    drift = us.compare_tables(a, b, by="day")
    assert a.bought.mean() > b.bought.mean()
    assert drift.pvalue < 1e-5 < min(drift.adjusted_pvalues.values())
    (finding,) = json.loads(json.dumps(drift.to_dict(), allow_nan=False))["together"][0]["findings"]
    assert (finding["outcomes"], finding["observed"] < finding["expected"]) == ([True], True)


@pytest.mark.parametrize("kind", ["measurement", "category"])
def test_shared_changes_of_many_outcomes_add_up(kind):
    rng = np.random.default_rng(0)

    def table(moved):
        group, chances = rng.integers(15, size=9000), 1 + 0.15 * moved * (-1) ** np.arange(40)
        labels = rng.choice([f"c{i}" for i in range(40)], 9000, p=chances / 40)
        return {
            "g": group,
            "x": labels if kind == "category" else rng.normal(0.12 * moved, 1, 9000) + group / 9,
        }

    assert us.compare_tables(table(0), table(1), by="g").together["x"].pvalue < 1e-5
    assert us.compare_tables(table(0), table(0), by="g").pvalue > 0.01


def test_groups_on_one_side_are_named():
    a, b = ({"g": groups * 2, "x": list("abab")} for groups in (["u", None], ["u", "v"]))
    result = us.compare_tables(a, b, by="g")
    assert (list(result), result.only_in_a, result.only_in_b, result.pvalue) == (["u"], (None,), ("v",), 1)


@pytest.mark.parametrize("convolved", [0, 300])
@pytest.mark.parametrize(
    "shape", [[(3, 4, 9), (5, 2, 6), (1, 1, 2)], [(400, 30, 900), (50, 600, 1000), (7, 0, 9)]]
)
def test_the_tail_of_a_sum_is_bounded(monkeypatch, shape, convolved):
    monkeypatch.setattr(strata, "_MOST_CONVOLVED", convolved)
    masses = np.ones(1)
    for draws, marked, total in shape:
        masses = np.convolve(masses, stats.hypergeom.pmf(range(draws + 1), total, marked, draws))
    for total in np.flatnonzero(masses):
        counts = [total, 0, 0]
        own = strata.Strata(*np.array([counts, *zip(*shape, strict=True)], dtype=float))
        tail = masses[total:].sum() if total > own.mean else masses[: total + 1].sum()
        assert math.exp(own.log_tail()) >= tail
        if convolved and own.score and tail > 1e-25:
            assert math.exp(own.log_tail()) == pytest.approx(tail, rel=1e-6)


def test_the_test_of_all_groups_is_valid_by_enumeration():
    from urnstat._data import align
    from urnstat._drift.stratified import stratified_test

    pooled, at = np.array([[3, 2, 3], [2, 4, 2]]), np.arange(3)
    outcomes = align(us.Counts([1, 1, 1]), us.Counts([1, 1, 1])).outcomes
    splits = [
        [np.array(x) for x in itertools.product(*(range(k + 1) for k in row)) if sum(x) == 4]
        for row in pooled
    ]
    pvalues, masses = [], []
    for first in itertools.product(*splits):
        masses.append(
            np.prod(
                [stats.multivariate_hypergeom.pmf(x, row, 4) for x, row in zip(first, pooled, strict=True)]
            )
        )
        pvalues.append(
            stratified_test(outcomes, [(at, x) for x in first], [(at, x) for x in pooled - first]).pvalue
        )
    assert min(pvalues) < 0.06
    assert all(np.sum(masses, where=np.array(pvalues) <= level) <= level + 1e-12 for level in pvalues)


@pytest.mark.parametrize("kind", [dict, pd.DataFrame])
def test_a_column_named_0_can_hold_the_counts(kind):
    labels = {"arm": ["a", "b", "a", "b"], "day": [1, 1, 2, 2]}
    old, new = kind({0: [900, 100, 900, 100]} | labels), kind({0: [100, 900, 100, 900]} | labels)
    drift = us.compare_tables(old, new, by="day", count_column=0)
    assert drift[1].sample_sizes == (1000, 1000)
    assert drift.pvalue < 1e-100
    with pytest.raises(ValueError, match="cannot go with"):
        us.compare_tables(old, new, unit="day", count_column=0)


def test_a_set_pays_for_both_tails():
    a, b = {"x": 30, "y": 10}, {"x": 10, "y": 30}
    aligned = align(us.count(a), us.count(b))
    first, second = ([(np.arange(2), side)] for side in (aligned.first, aligned.second))
    exact = stats.fisher_exact([[30, 10], [10, 30]]).pvalue
    assert stratified_test(aligned.outcomes, first, second).pvalue == pytest.approx(exact, rel=1e-3)
