"""The combiner keeps the level, and refuses weights that total more than 1."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from urnstat._results import Finding, combining
from urnstat._results.combining import EValuePart, Part, ScreenedPart, combine, within
from urnstat._tails import Bracket


def at(pvalue, method="a test"):
    return Bracket(math.log(pvalue), math.log(pvalue), method)


@pytest.mark.parametrize(
    "overspend",
    [
        lambda: combine([Part(0.6, at(0.5)), Part(0.41, at(0.5))]),
        lambda: combine([Part(0.6, at(1e-300)), ScreenedPart(0.41, lambda _: None)]),
        lambda: combine([Part(1.5, at(0.5)), Part(-0.5, at(0.5))]),
        lambda: combine([Part(math.nan, at(0.5))]),
        lambda: within(0.1, [Part(0.6, at(0.5)), Part(0.6, at(0.5))]),
        lambda: combining.combine_e_values([EValuePart(0.6, 0.0), EValuePart(0.6, 0.0)]),
        lambda: combining.log_weights(np.full(10, 0.06), copies=2),
        lambda: combining.divide(0.05, [0.5, 0.3, 0.3]),
        lambda: combining.divide(0.05, [0.5, 0.3], copies=[1, 2]),
        lambda: combining.holm([-1.0, -2.0], [0.7, 0.7]),
    ],
)
def test_overspending_is_an_error(overspend):
    with pytest.raises(RuntimeError, match="of its alpha"):
        overspend()


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.lists(st.integers(1, 9), min_size=2, max_size=4), st.randoms(use_true_random=False))
def test_the_level_holds_however_the_parts_depend_on_each_other(claims, random):
    # Each part's p-value is its own shuffle of one uniform grid.
    grid, weights = np.arange(1, 61) / 60, combining.in_proportion(claims)
    pvalues = np.array([random.sample(list(grid), len(grid)) for _ in claims]).T
    joined = np.array([combine(list(map(Part, weights, map(at, row)))).tail.high for row in pvalues])
    assert all(np.mean(joined <= level) <= level + 1e-12 for level in joined)
    assert joined == pytest.approx(np.minimum((pvalues / weights).min(axis=1), 1))


def test_a_screened_part_is_told_what_it_must_beat():
    asked = []
    joined = combine([Part(0.5, at(0.01, "first")), ScreenedPart(0.25, asked.append)])
    assert np.exp(asked) == pytest.approx([0.02 * 0.25])
    assert (joined.tail.high, joined.tail.method) == (pytest.approx(0.02), "first")


def test_findings_pay_for_their_part_at_every_depth():
    found = [Finding("strong", 9, 1.0, math.log(0.001)), Finding("weak", 4, 1.0, math.log(0.01))]
    inner = combine([Part(0.5, at(0.001), found.copy)], weight=0.2)
    (finding,) = combine([inner, Part(0.8, at(0.9))]).findings()
    assert (finding.description, finding.pvalue) == ("strong", pytest.approx(0.01))


def test_e_values_are_averaged_by_weight():
    parts = [EValuePart(0.5, math.log(30)), *within(0.5, [EValuePart(0.2, math.log(50))])]
    assert combining.e_value_tail(combining.combine_e_values(parts)).high == pytest.approx(1 / 20)


def test_holm_is_the_closed_test_of_weighted_bonferroni():
    rng = np.random.default_rng(0)
    for _ in range(20):
        pvalues, weights = rng.random(5) ** 4, rng.dirichlet(np.ones(5))
        sets = [list(each) for size in range(1, 6) for each in itertools.combinations(range(5), size)]
        closed = [
            max(min(1, (pvalues[s] / weights[s]).min() * weights[s].sum()) for s in sets if own in s)
            for own in range(5)
        ]
        assert np.exp(combining.holm(np.log(pvalues), weights)) == pytest.approx(closed)


@pytest.mark.parametrize("level", [1e-5, 0.001, 0.002, 0.01, 0.05, 0.3])
def test_an_everyday_part_and_the_others_spend_one_alpha_between_them(level):
    def rejects(deep, everyday):
        return (
            combining.combine_with_everyday([Part(1.0, at(deep))], lambda: at(everyday), 0.9).tail.high
            <= level
        )

    grid = np.geomspace(1e-6, 1, 2000)
    for_deep = max(pvalue for pvalue in grid if rejects(pvalue, 1.0))
    for_everyday = max((pvalue for pvalue in grid if rejects(1.0, pvalue)), default=0)
    assert 0.9 * level < for_deep + for_everyday <= level
