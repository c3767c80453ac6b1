"""`anytime=True`, as users call it."""

import itertools
import json
import math
import pickle

import numpy as np
import pytest
from scipy import stats

import urnstat as us


def first_finding(result):
    assert result.pvalue < 1e-4
    assert all(finding.pvalue >= result.pvalue for finding in result.findings)
    json.dumps(pickle.loads(pickle.dumps(result)).to_dict(), allow_nan=False)
    assert "however often you look" in str(result)
    return result.findings[0].description


def test_a_split_against_the_closed_form_of_its_parts():
    """Each Dirichlet mixture is a beta-binomial over a binomial, and the e-value lies between its parts."""
    result = us.identity_test({"A": 5300, "B": 4700}, {"A": 1, "B": 1}, anytime=True)
    halves = 2.0 ** np.arange(-3, 40)
    best = np.max(stats.betabinom.logpmf(5300, 10**4, halves, halves) - stats.binom.logpmf(5300, 10**4, 0.5))
    assert best - 1.5 < -result.log_pvalue < best
    assert result.pvalue > stats.binomtest(5300, 10**4).pvalue
    assert result.findings[0].pvalue == result.pvalue
    assert result.distance().verdict(0.06) == "within"
    assert result.distance().verdict(0.005) == "beyond"


@pytest.mark.parametrize(
    ("reference", "sound", "faulty", "words"),
    [
        (
            us.Distribution.uniform(2**40),
            lambda r: r.integers(2**40, size=500),
            lambda x: x | 1,
            "odd values",
        ),
        (
            us.Distribution.uniform(9000),
            lambda r: r.integers(9000, size=3000),
            lambda x: x[x % 37 != 5],
            "5 mod 37",
        ),
        (stats.poisson(3), lambda r: r.poisson(3, 3000), lambda x: x[x < 7], "7"),
        (stats.geom(0.1), lambda r: r.geometric(0.1, 3000), lambda x: x.clip(max=30), "30"),
        (stats.norm(), lambda r: r.normal(size=3000), lambda x: x[x < 2], "values above"),
        (
            stats.expon(),
            lambda r: r.standard_exponential(3000, np.float32),
            lambda x: x[x > 0.03],
            "values below",
        ),
    ],
)
def test_sparse_infinite_and_continuous_references(reference, sound, faulty, words):
    draws = sound(np.random.default_rng(0))
    result = us.identity_test(draws, reference, anytime=True)
    assert result.pvalue > 0.05
    assert result.distance().low == 0
    assert words in first_finding(us.identity_test(faulty(draws), reference, anytime=True))


def test_unnamed_outcomes_repeats_and_shuffles():
    rng = np.random.default_rng(0)
    codes = [f"x{code:x}" for code in rng.integers(2**16, size=2000)]
    assert us.uniformity_test(codes, 2**32, anytime=True).pvalue < 1e-9
    assert us.uniformity_test(codes, 2**16, anytime=True).pvalue > 0.05
    orders = [tuple(rng.permutation(8).tolist()) for _ in range(400)]
    assert us.uniformity_test(orders, 40_320, anytime=True).pvalue > 0.05
    assert "0 at index 0" in first_finding(
        us.uniformity_test([x for x in orders if x[0]], 40_320, anytime=True)
    )


def test_an_impossible_outcome():
    result = us.identity_test({"A": 5, "C": 1}, {"A": 1, "B": 1, "C": 0}, anytime=True)
    assert (result.pvalue, first_finding(result)) == (0, "impossible outcome 'C'")


@pytest.mark.parametrize(
    ("draw", "change", "words"),
    [
        (lambda r, n: r.lognormal(4, 1, n), lambda x: x[x < 200], "values of 200 or more"),
        (lambda r, n: r.integers(10**9, size=n), lambda x: x[(x % 2 == 0) | (x % 3 > 0)], "mod 6"),
        (lambda r, n: 1e9 + r.normal(size=n), lambda x: x[abs(x - 1e9 - 0.5) > 0.1], "values from"),
        (
            lambda r, n: [f"w{i}" for i in r.integers(5000, size=n)],
            lambda x: [s for s in x if s[-1] != "7"],
            "end in '7'",
        ),
        (
            lambda r, n: [f"{i:x}g" for i in r.integers(2**20, size=n)],
            lambda x: [s for s in x if s[0] != "c"],
            "start with 'c'",
        ),
        (lambda r, n: r.integers(10**12, size=n).astype("m8[ns]"), lambda x: x * 2, "values of 0:16:40"),
        (
            lambda r, n: np.datetime64("2031") + r.integers(10**6, size=n).astype("m8[s]"),
            lambda x: x + 10**5,
            "2031-01-0",
        ),
        (lambda r, n: np.append(r.random(n), 1e15), lambda x: x[abs(x - 0.4) > 0.02], "values from 0.3"),
        (lambda r, n: r.zipf(1.3, n), lambda x: [None if v == 3 else v for v in x], "missing"),
    ],
)
def test_two_samples_are_checked_on_groups(draw, change, words):
    rng = np.random.default_rng(1)
    a, b = draw(rng, 4000), draw(rng, 3000)
    assert us.two_sample_test(a, b, anytime=True).pvalue > 0.05
    result = us.two_sample_test(a, change(b), anytime=True)
    first_finding(result)
    assert any(words in finding.description for finding in result.findings)
    assert us.two_sample_test(change(b), a, anytime=True).pvalue == result.pvalue


WORDS = [a + b + c + "s" * (a == c) for a, b, c in itertools.product("abcdefgh", repeat=3)]
DICE = list(itertools.product(range(1, 7), repeat=3))


@pytest.mark.parametrize(
    ("labels", "inside", "factor"),
    [
        (range(300), lambda v: v == 123, 3),
        ([*range(50), None], lambda v: v is None, 2),
        (range(5000), lambda v: v % 37 == 5, 0),
        (range(5000), lambda v: v % 71 == 3, 2),
        (range(4096), lambda v: v >> 7 & 1, 1.2),
        (range(0, 2**20, 257), lambda v: v >> 8 & 255 == 9, 4),
        (range(1000), lambda v: v % 10 == 7, 0.7),
        (range(1000), lambda v: 340 <= v < 485, 1.4),
        ([1e9 + v / 7 for v in range(500)], lambda v: v > 1e9 + 47, 1.3),
        (WORDS, lambda w: len(w) == 4, 1.4),
        (WORDS, lambda w: w[1] == "c", 1.4),
        (WORDS, lambda w: "cb" <= w < "cg", 1.6),
        (DICE, lambda t: t[1] == 6, 1.3),
        (DICE, lambda t: t[0] == t[2], 1.3),
        (DICE, lambda t: sum(t) == 10, 1.4),
    ],
)
def test_two_samples_need_at_most_two_and_a_half_times_those_of_one_look(labels, inside, factor):
    """One look's size is put midway between the last that falls short of 1e-6 and the first that does not."""
    sources = np.array([np.ones(len(labels)), [factor if inside(label) else 1.0 for label in labels]])
    sources /= sources.sum(axis=1, keepdims=True)

    def median(size, anytime):
        draws = np.random.default_rng(0).multinomial(size, sources, (7, 2)).tolist()
        pairs = ([dict(zip(labels, counts, strict=True)) for counts in pair] for pair in draws)
        return np.median(
            [us.two_sample_test(*map(us.Counts, pair), anytime=anytime).log_pvalue for pair in pairs]
        )

    size = 1200
    while median(size, anytime=False) > math.log(1e-6):
        size = size * 13 // 10
    assert median(int(2.5 * size / 1.3**0.5), anytime=True) <= math.log(1e-6)


@pytest.mark.parametrize("cells", [2, 6, 40])
@pytest.mark.parametrize("sizes", [(1, 1), (30, 10**6), (10**5, 10**5), (10**12, 3 * 10**12)])
def test_distances_and_ratios_hold_the_truth_and_close_in(cells, sizes):
    rng = np.random.default_rng(cells)
    p, q = rng.dirichlet(np.full(cells, 3.0), 2)
    a, b = (us.Counts(rng.multinomial(size, source)) for size, source in zip(sizes, (p, q), strict=True))
    for result, size in (
        (us.identity_test(b, p, anytime=True), sizes[1]),
        (us.two_sample_test(a, b, anytime=True), sizes[0]),
    ):
        ends = result.distance()
        assert ends.low <= np.abs(p - q).sum() / 2 <= ends.high <= ends.low + 16 / size**0.5
        for outcome, (low, high) in result.ratios().items():
            assert low <= q[outcome] / p[outcome] <= high
            assert size < 10**12 or high < 1.001 * low


def test_the_distance_on_intervals_holds_a_shift():
    ends = us.identity_test(
        np.random.default_rng(2).normal(0.2, 1, 20_000), stats.norm(), anytime=True
    ).distance()
    assert ends.metric == "interval"
    assert 0.04 < ends.low < 2 * stats.norm.cdf(0.1) - 1 < ends.high < 0.11


def test_a_rare_class_that_doubled_is_beyond_a_ratio():
    result = us.two_sample_test({"fraud": 300, "ok": 99_700}, {"fraud": 600, "ok": 99_400}, anytime=True)
    assert 1.3 < result.ratios()["fraud"][0] < 2
    assert result.distance().verdict(0.01) == "within"


def test_odd_labels_and_sizes():
    samples = [
        [0.0],
        [None],
        [None, 1],
        [-np.inf, np.inf, *range(12)],
        [10**400 + i for i in range(12)],
        1e-310 * np.arange(12),
    ]
    for a, b in itertools.product(samples, repeat=2):
        result = us.two_sample_test(us.count(a), us.count(b), anytime=True)
        assert result.distance().low == 0 < 0.8 < result.distance().high
    assert us.identity_test({"A": 10**15}, {"A": 1}, anytime=True).pvalue == 1


@pytest.mark.parametrize("options", [{"statistic": "pearson"}, {"epsilon": 0.1}, {"serial": True}])
def test_options_for_one_look_are_refused(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        us.uniformity_test([0, 1, 1], 2, anytime=True, **options)
