"""The engine at sizes past enumeration, against recurrences, simulation and its own other methods."""

import math

import mpmath
import numpy as np
import pytest
from oracles import log_upper_tails, repeats_law, whole_score_law
from scipy.special import xlogy
from scipy.stats import binom

from urnstat._tails import engine, hypergeometric, log_pmf, lower_tail, multinomial, upper_tail
from urnstat._tails.bounds import saddle_point
from urnstat._tails.bounds.ellipsoids import bracket_by_ellipsoids
from urnstat._tails.fourier.inversion import envelope_transforms
from urnstat._tails.question import Listing, Question

LOG_TAILS = (-0.01, -0.7, -7, -30, -150, -690)


def repeats(rows, counts):
    return np.maximum(counts - 1.0, 0)


def assert_within_a_percent(cells, score, law, also=()):
    tails = log_upper_tails(law)
    for threshold in {np.flatnonzero(tails >= target)[-1] for target in LOG_TAILS} | set(also):
        bracket = upper_tail(cells, score, float(threshold))
        assert bracket.log_low - 1e-9 <= tails[threshold] <= bracket.log_high + 1e-9
        assert bracket.log_high <= tails[threshold] + math.log(1.01)


@pytest.mark.parametrize(
    ("n", "m"), [(2, 900), (50, 60), (300, 3000), (1000, 1000), (10**6, 5000), (10**12, 10**4)]
)
def test_repeats_match_the_occupancy_recurrence(n, m):
    assert_within_a_percent(multinomial(m, [n], [1 / n]), repeats, repeats_law(n, m))


@pytest.mark.parametrize(("n", "m"), [(5, 45), (20, 40), (100, 40), (10**4, 36), (10**12, 36)])
def test_collisions_match_a_recurrence_even_where_one_cell_drives_the_tail(n, m, monkeypatch):
    law = whole_score_law(n, m, lambda count: count * (count - 1) // 2, 400)
    monkeypatch.setattr(engine, "bracket_by_enumeration", lambda *_: None)
    monkeypatch.setattr(engine, "bracket_extreme_tail", lambda *_: None)
    assert_within_a_percent(multinomial(m, [n], [1 / n]), lambda rows, x: x * (x - 1) / 2, law)


@pytest.mark.parametrize(("n", "m"), [(41, 42), (41, 61), (13, 90), (15, 100)])
def test_total_variation_between_two_lattices(n, m):
    def excess(counts):
        return np.maximum(n * counts - m, 0)

    law = whole_score_law(n, m, excess, (n - 1) * m)
    # The last of these have nearly every sample in two or three cells.
    crowded = np.flatnonzero(law > -np.inf)[-9::2]
    assert_within_a_percent(multinomial(m, [n], [1 / n]), lambda rows, x: 1.0 * excess(x), law, crowded)


@pytest.mark.parametrize("stretch", [1 + 1e-7, math.pi])
def test_a_hidden_lattice_is_not_smoothed_over(stretch):
    """Real scores that stay near a lattice: a normal curve would be a fifth off between its points."""
    n, m = 10**5, 1500
    law = repeats_law(n, m)
    cells = multinomial(m, [n], [1 / n])

    def score(rows, counts):
        return stretch * repeats(rows, counts) + 1e-5 * np.sqrt(2.0) * (counts > 2)

    for repeated in (12, 25):
        for offset in (-0.9, -0.1):
            upper = upper_tail(cells, score, stretch * (repeated + offset))
            assert upper.log_low <= log_upper_tails(law)[repeated] <= upper.log_high
            lower = lower_tail(cells, score, stretch * (repeated - 10 + offset))
            assert lower.log_low <= np.logaddexp.reduce(law[: repeated - 10]) <= lower.log_high
            assert upper.within(0.1)
            assert lower.within(0.1)


def huber(centres):
    def score(rows, counts):
        z = np.abs(counts - centres[rows]) / np.sqrt(1 + centres[rows])
        return np.where(z < 2, z * z / 2, 2 * z - 2)

    return score


@pytest.mark.parametrize("threshold", [300.0, 350.0, 450.0])
@pytest.mark.parametrize("tail", [upper_tail, lower_tail])
def test_grouped_rates_bracket_the_ungrouped_tail(tail, threshold, monkeypatch):
    weights = np.exp(2 * np.random.default_rng(0).normal(size=2500))
    means = 3000 * weights / weights.sum()
    levels, rows = np.unique(np.floor(2 * np.log(means)), return_inverse=True)
    cells = multinomial(3000, np.ones(2500), weights, rows)
    score = huber(np.exp(levels / 2 + 0.25))
    grouped = tail(cells, score, threshold)
    monkeypatch.setattr(engine, "compressible", lambda _: False)
    truth = tail(cells, score, threshold, width=0.003)
    assert grouped.log_low <= truth.log_high
    assert truth.log_low <= grouped.log_high
    assert grouped.within(0.1)


@pytest.mark.parametrize("threshold", [0.3, 4.0, 30.0])
@pytest.mark.parametrize("kind", ["pearson", "g", "two samples"])
def test_ellipsoids_hold_the_enumerated_tail(kind, threshold):
    if kind == "two samples":
        cells = hypergeometric(9000, [1, 1, 1], [4000, 7001, 12345])
    else:
        cells = multinomial(12001, [2, 1], [0.2, 0.6])

    def score(rows, counts):
        means = cells.means[rows]
        return 2 * xlogy(counts, counts / means) if kind == "g" else (counts - means) ** 2 / means

    truth, rough = upper_tail(cells, score, threshold), bracket_by_ellipsoids(cells, score, threshold)
    assert truth.method == "enumeration"
    assert -math.inf < rough.log_low <= truth.log_high <= rough.log_high


def test_two_samples_against_simulation():
    trials = np.repeat([1, 2, 3, 7, 40], [300, 100, 50, 20, 3])
    cells = hypergeometric(400, [300, 100, 50, 20, 3], [1, 2, 3, 7, 40])
    draws = np.random.default_rng(0).multivariate_hypergeometric(trials, 400, size=10_000)
    means = trials * 400 / trials.sum()
    sums = ((draws - means) ** 2 / means).sum(axis=1)
    threshold = np.quantile(sums, 0.8)
    bracket = upper_tail(cells, lambda rows, x: (x - cells.means[rows]) ** 2 / cells.means[rows], threshold)
    assert bracket.low - 0.016 <= np.mean(sums >= threshold) <= bracket.high + 0.016
    assert bracket.within(0.1)


def test_a_tail_far_below_the_least_float_is_bounded_closely():
    m, heavy = 60_000_000, 22_000_000
    cells = multinomial(m, [1, 2], [1 / 3, 1 / 3])
    bracket = upper_tail(cells, lambda rows, x: 1.0 * x * (rows == 0), heavy)
    # Past the mean, a binomial tail is between its first term and that term over 1 - ratio.
    first = binom.logpmf(heavy, m, 1 / 3)
    assert first <= bracket.log_high <= 0.999 * first
    assert bracket.high == 5e-324


@pytest.mark.parametrize("mean", [1e-300, 1e-9, 0.7, 33.3, 5e3, 1e12])
def test_cell_probabilities_match_mpmath(mean):
    counts = np.maximum(int(mean) + np.array([-3, 0, 1, 9]) * int(1 + mean**0.5), 0)
    cells = multinomial(10**13, [1, 1], [mean, 1e13 - mean])
    with mpmath.workdps(50):
        rate = mpmath.mpf(cells.means[0])
        truth = [float(int(x) * mpmath.log(rate) - rate - mpmath.loggamma(int(x) + 1)) for x in counts]
    assert log_pmf(cells, 0 * counts, counts) == pytest.approx(truth, rel=1e-10, abs=0)


@pytest.mark.parametrize("decay", [0.01, 0.3, 4.0])
def test_envelopes_enclose_the_decaying_step(decay):
    period = 4000
    frequencies = np.arange(period) / period
    x = np.linspace(-30, 30, 481) + 1e-9
    waves = np.exp(2j * np.pi * np.outer(x, frequencies)) * np.where(frequencies == 0, 1, 2) / period
    below, above = ((waves @ transform).real for transform in envelope_transforms(frequencies, decay))
    step = np.exp(-decay * np.abs(x)) * (x >= 0)
    assert np.all(below <= step + 1e-9)
    assert np.all(step <= above + 1e-9)
    assert above - below == pytest.approx(np.sinc(x) ** 2, abs=1e-6)


@pytest.mark.parametrize("first", [956, 1500, 2046])
def test_scores_that_differ_only_by_rounding_all_tie(first):
    """Whole-number differences between scores do not make their sum exact."""
    cells = hypergeometric(first, [3000], [1])
    total = sum([0.1] * 3000)
    for threshold in (total, np.nextafter(300.0, 400)):
        assert upper_tail(cells, lambda rows, x: 0.1 + 0 * x, threshold).high == pytest.approx(1, abs=1e-3)


def test_a_few_repeated_labels_among_many_single_ones_are_enumerated():
    cells = hypergeometric(100, [196, 2], [1, 2])
    bracket = upper_tail(cells, lambda rows, x: np.sqrt(2.0) * (x - 0.5 * (rows + 1)) ** 2, np.sqrt(2.0) * 51)
    # Both repeated labels fall wholly on one side or the other.
    truth = sum(math.comb(2, k) * math.comb(196, 100 - 2 * k) for k in range(3)) / math.comb(200, 100)
    assert bracket.method == "enumeration"
    assert truth <= bracket.high <= truth * (1 + 1e-8)


@pytest.mark.parametrize("two_samples", [False, True])
@pytest.mark.parametrize("threshold", [330.0, 450.0, 4000.0])
def test_sampled_counts_give_a_bound_not_far_above_the_truth(two_samples, threshold, monkeypatch):
    sizes = np.arange(1, 31) * 2000
    cells = hypergeometric(10**6, [10] * 30, sizes) if two_samples else multinomial(10**7, [10] * 30, sizes)

    def score(rows, counts):
        return (counts - cells.means[rows]) ** 2 / cells.means[rows]

    truth = upper_tail(cells, score, threshold)
    monkeypatch.setattr(Question, "listing", lambda *_: Listing(None, 0.0))
    monkeypatch.setattr(saddle_point, "MOST_ENTRIES", 20_000)
    monkeypatch.setattr(engine, "bracket_by_ellipsoids", lambda *_: None)
    bound = upper_tail(cells, score, threshold)
    assert (bound.method, bound.tight) == ("Chernoff bound", False)
    assert truth.log_low <= bound.log_high <= 0.9 * truth.log_high + 7
