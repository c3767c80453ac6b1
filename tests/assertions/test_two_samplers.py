"""Two samplers, with an epsilon: both errors, early stops, real numbers and supports."""

import itertools
import math
import pickle
from fractions import Fraction

import numpy as np
import pytest

import urnstat as us
from urnstat._hypothesis_tests.homogeneity import real_pairs
from urnstat._hypothesis_tests.homogeneity.real_pairs import RealPair, kuiper_threshold, log_kuiper_tail
from urnstat._intervals.intervals import gap_between
from urnstat._planning.distance_planner import DistancePlanner
from urnstat._planning.empirical_distances import TwoSampleKuiper, TwoSampleTotalVariation


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def failure(*samplers, **options):
    with pytest.raises(AssertionError) as caught:
        us.assert_same_distribution(*samplers, **options)
    return caught.value


@pytest.mark.parametrize("size", [1, 4, 8])
def test_kuipers_tail_counts_every_order(size):
    ranges = np.array(
        [
            np.ptp(np.cumsum([0, *(1 if place in firsts else -1 for place in range(2 * size))]))
            for firsts in itertools.combinations(range(2 * size), size)
        ]
    )
    for lead in range(size + 2):
        tail, truth = math.exp(log_kuiper_tail(lead, size)), np.mean(ranges >= lead)
        assert truth <= tail <= (truth * (1 + 1e-6) if lead**2 > size else 1)


def test_kuipers_tail_keeps_its_digits():
    for lead in (55, 300, 2900):
        ways = sum(
            sign * width * math.comb(6000, 3000 + shift)
            for sign, width in ((2, lead), (-2, lead + 1))
            for shift in range(width, 3001, width)
        )
        truth = Fraction(ways, math.comb(6000, 3000))
        assert (
            0 < log_kuiper_tail(lead, 3000) - math.log(truth.numerator) + math.log(truth.denominator) < 1e-6
        )
    square = kuiper_threshold(5 * 10**7, 1e-9) ** 2 * 5 * 10**7 / 2
    assert 2 * (4 * square - 1) * math.exp(-2 * square) == pytest.approx(1e-9, rel=0.01)


def test_the_gap_and_cells_of_values_with_ties_and_gaps(rng, monkeypatch):
    monkeypatch.setattr(real_pairs, "_CHUNK", 7)
    monkeypatch.setattr(real_pairs, "_CUTS", 4)
    values = np.array([-np.inf, *np.arange(20) / 4, np.inf, np.nan])
    for counts in rng.multinomial(60, rng.dirichlet(np.ones(23), (10, 2))):
        pair = RealPair(*(np.repeat(values, side) for side in counts))
        assert pair.gap == pytest.approx(gap_between(*counts))
        result = pair.test()
        assert (result.sample_sizes, result.distinct) == ((60, 60), np.count_nonzero(counts.sum(axis=0)))
        assert result.distance(0.01).high >= pair.gap


@pytest.mark.parametrize(("outcomes", "tolerance"), [(None, 0), (None, 0.05), (300, 0.05)])
def test_a_gap_rule_keeps_both_errors(rng, outcomes, tolerance):
    distance = TwoSampleTotalVariation(outcomes) if outcomes else TwoSampleKuiper()
    rule = DistancePlanner(distance, 0.1, 0.1, tolerance).for_epsilon(0.3)

    def rejects(shift):
        sides = [
            np.sort(rng.random(rule.samples) + (rng.random(rule.samples) < chance)) / 2
            for chance in (0.5 + shift / 2, 0.5 - shift / 2)
        ]
        if outcomes:
            return rule.rejects([np.bincount((s * outcomes).astype(int), minlength=outcomes) for s in sides])
        return rule.rejects(RealPair(*sides))

    assert np.mean([rejects(tolerance) for _ in range(400)]) <= 0.13
    assert np.mean([rejects(0.3) for _ in range(400)]) >= 0.9


@pytest.mark.parametrize("support", [None, 4])
def test_both_error_rates_at_a_large_delta(rng, support):
    def tilted(shift):
        def draw(size):
            levels = (rng.random(size) + (rng.random(size) < 0.5 + shift)) / 2
            return (levels * support).astype(int) if support else levels

        return draw

    def passes(shift):
        try:
            us.assert_same_distribution(
                tilted(shift), tilted(-shift), epsilon=0.3, support=support, delta=0.3
            )
        except AssertionError:
            return False
        return True

    assert sum(not passes(0) for _ in range(15)) <= 7
    assert sum(passes(0.15) for _ in range(15)) <= 7


def test_sound_samplers_stop_early(rng):
    die = lambda size: rng.integers(1, 7, size)  # noqa: E731
    result = us.assert_same_distribution(die, die, epsilon=0.1, support=6)
    assert result.samples < 0.65 * us.plan(6, epsilon=0.1, delta=1e-9, two_sample=True).samples
    assert result.distance().verdict(0.1) == "within"


def test_precision_alone_is_no_difference_between_real_numbers(rng):
    result = us.assert_same_distribution(rng.random, lambda size: rng.random(size, "f"), epsilon=0.03)
    assert pickle.loads(pickle.dumps(result)).distance().metric == "interval"


def test_faults_in_real_numbers_are_named(rng):
    normal = rng.standard_normal
    for broken, words in (
        (lambda size: normal(size) + 0.3, "  values "),
        (lambda size: np.where(rng.random(size) < 0.05, np.nan, normal(size)), "missing values"),
        (lambda size: np.sort(normal(size)), "in the second sampler, drift"),
    ):
        assert words in str(failure(normal, broken, epsilon=0.05))
    assert "more than 0.02 apart" in str(
        failure(normal, rng.random, samples=999, tolerance=0.02, support=float)
    )


def test_labels_that_look_alike_by_chance_are_no_error():
    def sampler(rare):
        return lambda size: us.Counts({"x": size - 2, rare: 2})

    us.assert_same_distribution(sampler("The"), sampler("the"), samples=100, serial=False)


def test_outcomes_beyond_the_support_fail(rng):
    six, seven = (lambda size, n=n: rng.integers(n, size=size) for n in (6, 7))
    assert "second sampler returned 6" in str(failure(six, seven, epsilon=0.1, support=range(6)))
    assert "7 outcomes, more than support=6" in str(failure(seven, seven, epsilon=0.1, support=6))
    wide = lambda size: rng.integers(10**9, size=size)  # noqa: E731
    assert "the chance of a miss cannot be bounded" in str(
        failure(wide, wide, epsilon=0.9, support=5000, delta=1e-3)
    )


@pytest.mark.parametrize(
    ("draw", "options", "message"),
    [
        ([0, 1, 2], {"epsilon": 0.5}, "give support=,"),
        (["a", "b"], {"epsilon": 0.5}, "unless you give support="),
        ([], {}, "either epsilon"),
        ([], {"epsilon": 0.1, "samples": 10}, "not both"),
        ([], {"epsilon": 0.1, "alpha": 2, "delta": 0.1}, "alpha must lie"),
        ([], {"epsilon": 0.1, "support": 1}, "only one outcome"),
        ([], {"epsilon": 0.1, "tolerance": 0.1}, "must be below epsilon"),
        ([], {"epsilon": 1e-4}, r"epsilon=0\.001\d+ is within reach"),
        ([], {"epsilon": 0.1, "support": math.factorial(52)}, "No useful epsilon"),
        ([], {"samples": 10**8, "support": float}, "held in memory"),
    ],
)
def test_refusals(rng, draw, options, message):
    with pytest.raises(ValueError, match=message):
        us.assert_same_distribution(*[lambda size: rng.choice(draw, size)] * 2, **options)


def test_the_two_errors_may_differ():
    def drawn(**errors):
        rng = np.random.default_rng(0)

        def coin(size):
            return rng.integers(2, size=size)

        return us.assert_same_distribution(coin, coin, epsilon=0.1, support=2, **errors).samples

    assert drawn(alpha=1e-9, delta=0.01) < drawn(delta=1e-9) == drawn(alpha=1e-9)


def test_whole_numbers_that_floats_would_merge_are_refused():
    rng = np.random.default_rng(0)

    def draws(low, high):
        return lambda size: rng.integers(low, high, size)

    with pytest.raises(ValueError, match="closer together than floats"):
        us.assert_same_distribution(
            draws(2**60, 2**60 + 50), draws(2**60 + 50, 2**60 + 100), epsilon=0.1, support=float
        )
    wide = draws(0, 2**63)
    assert us.assert_same_distribution(wide, wide, epsilon=0.1, support=float).pvalue > 1e-9
