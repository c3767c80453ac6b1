import json
import math
import pickle
import re

import numpy as np
import pytest
from scipy import integrate, stats

import urnstat as us
from urnstat._cli.estimating import estimate as command
from urnstat._estimation.measurements import read_measurements
from urnstat._estimation.shapes.spacings import Cells, _deep_windows

LAWS = {
    "decreasing": (stats.halfnorm(), (0, None)),
    "convex": (stats.expon(), (0, None)),
    "increasing": (stats.beta(3, 1), (None, 1)),
    "unimodal": (stats.gamma(3), None),
}
ROUNDINGS = {
    "none": lambda x: x,
    "nearest": lambda x: x.round(1),
    "down": lambda x: np.floor(x * 10) / 10,
    "up": lambda x: np.ceil(x * 10) / 10,
    "two digits": lambda x: np.array([float(f"{value:.2g}") for value in x]),
    "float32": lambda x: x.round(1).astype(np.float32),
    "differences": lambda x: (x.round(1) + 7.3 * np.arange(len(x))) - 7.3 * np.arange(len(x)),
}


def distance(fit, law):
    x = law.ppf((np.arange(2000) + 0.5) / 2000)
    return np.maximum(1 - fit.pdf(x) / law.pdf(x), 0).mean()


def two_peaks(size, shift=4, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=size) + shift * (rng.random(size) < 0.4)


@pytest.mark.parametrize("rounding", ROUNDINGS)
@pytest.mark.parametrize("shape", LAWS)
def test_rounding_raises_no_alarm_and_voids_no_bound(shape, rounding):
    law, bounds = LAWS[shape]
    data = ROUNDINGS[rounding](law.rvs(20_000, random_state=1))
    fit = us.estimate(data, float, shape=shape, bounds=bounds)
    x = law.ppf(np.linspace(1e-6, 1 - 1e-6, 999))
    low, high = fit.band(x)
    assert np.all((low <= law.pdf(x)) & (law.pdf(x) <= high))
    assert distance(fit, law) <= fit.radius() < (0.25 if rounding == "none" else 0.85)
    assert fit.to_dict()["shape_pvalue"] > 0.01
    if rounding not in ("down", "up"):
        assert distance(fit, law) < 0.025
        assert fit.pdf(fit.peak) < 1.25 * law.pdf(x).max()
    if shape == "unimodal":
        assert 0 < fit.peak_range()[0] < 2 < fit.peak_range()[1] < 4.5


@pytest.mark.parametrize("method", ["auto", "greedy", "minimum-distance", "grenander", "birge"])
@pytest.mark.parametrize("shape", LAWS)
def test_every_method_gives_a_density(shape, method):
    law, bounds = LAWS[shape]
    fit = us.estimate(law.rvs(2000, random_state=2), float, shape=shape, bounds=bounds, method=method)
    assert distance(fit, law) < 0.12
    levels = np.linspace(0.01, 0.99, 9)
    assert fit.cdf(fit.ppf(levels)) == pytest.approx(levels)
    x = np.linspace(*fit.ppf([0.2, 0.7]), 100_001)
    assert integrate.trapezoid(fit.pdf(x), x) == pytest.approx(0.5, abs=1e-3)
    if method == "auto":
        slopes = np.diff(fit.pdf(np.linspace(*fit.ppf([1e-9, 1 - 1e-4]), 3000)))
        signs = np.sign(slopes[np.abs(slopes) > 1e-12])
        assert np.all(np.diff(signs) <= 0)
        assert shape == "unimodal" or set(signs) == {1 if shape == "increasing" else -1}
        assert shape != "convex" or np.diff(slopes).min() > -1e-9


def test_the_greedy_tree_halves_the_bounds():
    data = np.concatenate([np.linspace(0.01, 1.49, 300), np.linspace(1.51, 5.99, 150)])
    fit = us.estimate(data, float, shape="decreasing", bounds=(0, 6), method="greedy")
    assert fit.edges == pytest.approx([0, 1.5, 3, 6])


@pytest.mark.parametrize(("loc", "scale"), [(1e9, 1.0), (0, 1e-200), (-1e200, 1e198)])
def test_the_fit_moves_and_scales_with_the_data(loc, scale):
    data = stats.cauchy.rvs(size=2000, random_state=3)
    fit = us.estimate(loc + scale * data, float, shape="unimodal")
    assert distance(fit, stats.cauchy(loc, scale)) < 0.035
    assert fit.radius() == pytest.approx(us.estimate(data, float, shape="unimodal").radius(), abs=0.01)


@pytest.mark.parametrize("shape", [*LAWS, "any"])
@pytest.mark.parametrize(
    "data", [[0, 1], [0.5, 0.5, 1], [0, 1e-3, 0.3, 0.4, 1], {0.25: 10**12, 0.5: 10**12, 0.75: 10**12}]
)
def test_tiny_and_vast_samples(shape, data):
    bounds = (0.125, 0.875) if isinstance(data, dict) else (0, 1)
    fit = us.estimate(data, float, shape=shape, bounds=bounds)
    assert (fit.cdf(0), fit.cdf(1)) == (0, 1)
    assert 0 < fit.radius() <= 1
    assert "nan" not in str(fit)


def test_a_wild_value_changes_little():
    data = np.append(stats.norm.rvs(size=1000, random_state=4), 1e250)
    assert distance(us.estimate(data, float, shape="unimodal"), stats.norm()) < 0.06


def test_it_is_a_continuous_reference():
    law = stats.lognorm(0.5, scale=150)
    fit = us.estimate(law.rvs(500, random_state=5), float, shape="unimodal", bounds=(0, None))
    fit = pickle.loads(pickle.dumps(fit))
    assert stats.kstest(fit.rvs(5000, rng=0), fit.cdf).pvalue > 0.01
    assert us.identity_test(fit.rvs(5000, rng=1), fit).pvalue > 0.01
    assert 0 < us.identity_test(1.3 * law.rvs(1000, random_state=6), fit).pvalue < 1e-6
    rng = np.random.default_rng(2)
    us.assert_distribution(lambda size: fit.rvs(size, rng), fit, samples=2000)
    assert fit.band(-1.0) == (0, 0)
    assert fit.pdf(-1) == 0
    assert fit.band(fit.peak)[1] == math.inf
    assert json.loads(json.dumps(fit.to_dict(), allow_nan=False))["peak"] == fit.peak


def test_the_band_covers_a_flat_density():
    rng, x, misses = np.random.default_rng(0), np.linspace(0, 1, 201), 0
    for _ in range(100):
        fit = us.estimate(rng.random(60), float, shape="decreasing", bounds=(0, 1), method="grenander")
        low, high = fit.band(x, 0.5)
        misses += low.max() > 1 or high.min() < 1
    assert misses <= 50


@pytest.mark.parametrize(("shape", "step"), [("unimodal", 0), ("unimodal", 0.05), ("decreasing", 0)])
def test_the_level_at_the_worst_case(shape, step):
    rng, pvalues = np.random.default_rng(7), []
    for _ in range(120):
        data = rng.random(100) * np.where(rng.random(100) < 0.3 * (shape == "unimodal"), 0.01, 1)
        data = (data / step).round() * step if step else data
        pvalues.append(us.shape_test(data, float, shape=shape, bounds=(0, 1)).pvalue)
    for level in (0.05, 0.2):
        assert np.sum(np.array(pvalues) <= level) <= stats.binom.isf(0.01, 120, level)


@pytest.mark.parametrize("size", [2, 9, 1000, 10**5])
def test_the_weights_of_windows_total_at_most_one(size):
    ranks, log_weights = _deep_windows(read_measurements(np.arange(float(size)), "any", None))
    assert np.exp(log_weights).sum() <= 1 + 1e-9
    assert ranks.min() >= 0
    assert ranks.max() <= size + 1


def test_tied_samples_are_placed_as_uniform_order_statistics():
    sample = read_measurements({0.0: 5, 1.0: 4000, 2.0: 5}, "any", None)
    least, most = Cells.of(sample).places(np.arange(6, 4006))
    assert least == pytest.approx(most)
    assert stats.kstest(least, stats.uniform(0.5).cdf).pvalue > 0.01


@pytest.mark.parametrize(
    ("data", "support"), [(two_peaks(700), float), ((5 * two_peaks(700)).round(), range(-99, 99))]
)
def test_two_peaks_are_found_and_the_estimate_says_so(data, support):
    result = us.shape_test(data, support, shape="unimodal")
    assert result.pvalue < 0.01
    assert len(result.findings) == 2
    fit = us.estimate(data, support, shape="unimodal")
    for text in (str(fit), fit.plot().get_title().replace("\n", " ")):
        assert "assuming a unimodal shape" in text
        assert "speak against" in text
    assert "against" in result.plot().get_title()


def test_an_empty_valley_needs_few_samples():
    assert us.shape_test(two_peaks(30, shift=50), float, shape="unimodal").pvalue < 0.01


@pytest.mark.parametrize(
    ("shape", "law"),
    [("decreasing", stats.beta(2, 3)), ("increasing", stats.beta(3, 2)), ("convex", stats.beta(1, 1.3))],
)
def test_wrong_shapes_are_refused_with_one_that_works(shape, law):
    data = law.rvs(30_000, random_state=8)
    with pytest.raises(ValueError, match="shape='unimodal'"):
        us.estimate(data, float, shape=shape, bounds=(0, 1))
    assert distance(us.estimate(data, float, shape="unimodal", bounds=(0, 1)), law) < 0.02


def test_any_shape_follows_two_peaks():
    data = two_peaks(5000)
    with pytest.raises(ValueError, match=r"do not reject: shape='any'"):
        us.estimate(data, float, shape="unimodal")
    fit, x = us.estimate(data, float, shape="any"), np.linspace(-5, 9, 1401)
    truth = 0.6 * stats.norm.pdf(x) + 0.4 * stats.norm.pdf(x, 4)
    assert np.abs(fit.pdf(x) - truth).sum() * 0.01 / 2 < 0.03
    assert fit.radius() == pytest.approx(1)
    assert fit.band(0.0) == (0, math.inf)


@pytest.mark.parametrize(
    ("data", "support", "options", "message"),
    [
        ([1.0, 2.0], float, {"shape": "decreasing"}, r"bounds=\(0, None\)"),
        ([0.1, 0.2], float, {"shape": "increasing", "bounds": (0, None)}, r"bounds=\(None, 1\)"),
        ([1.0, 2.5], float, {"bounds": (0, 2)}, "2.5 are outside"),
        ([1.0, 2.0], float, {"bounds": (2, 0)}, "low < high"),
        ([1.0, 2.0, math.nan, math.inf], float, {}, "2 of the 4"),
        ([1.5, 1.5], float, {}, "two different"),
        ([1.0, 2.0], float, {"method": "empirical"}, "method='auto'"),
        ([1, 2], 5, {"bounds": (0, 4)}, "float as the support"),
        ([1.5, 2], 5, {}, "float as the support"),
        ([1.5, 2], np.float64, {}, "float as the support"),
    ],
)
def test_bad_input(data, support, options, message):
    with pytest.raises(ValueError, match=message):
        us.estimate(data, support, **{"shape": "unimodal"} | options)


def test_the_command(tmp_path, capsys):
    data = stats.expon.rvs(size=300, random_state=9).round(3)
    (tmp_path / "waits.csv").write_text("\n".join(map(str, data)))
    options = ["--support", "float", "--bounds", "0..", "--shape", "decreasing", "--json"]
    command.main([str(tmp_path / "waits.csv"), *options], standalone_mode=False)
    expected = us.estimate(data, float, shape="decreasing", bounds=(0, None))
    assert json.loads(capsys.readouterr().out) == expected.to_dict()


@pytest.mark.parametrize("share", [0.0001, 0.01, 0.1])
@pytest.mark.parametrize("size", [1000, 50_000])
def test_a_few_values_off_the_grid_are_no_valleys(share, size):
    exact = np.random.default_rng(0).normal(170, 10, size)
    data = np.where(np.arange(size) <= share * size, exact.round(1 if share > 0.01 else 9), exact.round())
    assert us.shape_test(data, float, shape="unimodal").pvalue > 0.05
    assert distance(us.estimate(data, float, shape="any"), stats.norm(170, 10)) < 0.06


def test_values_on_one_grid_are_left_as_they_are():
    for data in (np.repeat(np.arange(50), 40), np.random.default_rng(0).poisson(30, 5000) / 10):
        assert np.array_equal(read_measurements(data, "any", None).values, np.unique(data))


@pytest.mark.parametrize("sign", [1, -1])
def test_a_pile_far_from_the_peak_is_a_second_peak(sign):
    data = sign * np.append(np.zeros(5000), np.random.default_rng(0).normal(50, 5, 5000))
    assert us.shape_test(data, float, shape="unimodal").pvalue < 1e-6


@pytest.mark.parametrize("rounding", ["none", "nearest"])
@pytest.mark.parametrize("size", [700, 30_000])
def test_a_finding_counts_the_values_that_it_names(size, rounding):
    data = ROUNDINGS[rounding](two_peaks(size))
    findings = us.shape_test(data, float, shape="unimodal").findings
    assert len(findings) == 2
    for finding in findings:
        low, high = map(float, re.match(r"values from (\S+) to (\S+),", finding.description).groups())
        assert finding.expected < finding.observed == np.count_nonzero((low <= data) & (data <= high))


def test_the_clearest_valleys_are_followed_however_they_lie():
    rng, peaks = np.random.default_rng(0), np.arange(12)
    data = rng.normal(rng.choice(5 * peaks, 60_000, p=0.7**peaks / np.sum(0.7**peaks)))
    fit = us.estimate(data, float, shape="any")
    assert np.all(fit.pdf(5 * peaks[1:]) > 2 * fit.pdf(5 * peaks[1:] - 2.3))


def test_a_summary_keeps_within_the_bounds_or_asks_for_them():
    data = stats.expon.rvs(scale=500, size=100, random_state=0)
    assert "lies from 0 to" in str(us.estimate(data, float, shape="unimodal", bounds=(0, None)))
    rain = np.random.default_rng(0).exponential(0.01, 1000).round(2)
    assert "set the lower bound to 0" in str(us.estimate(rain, float, shape="unimodal"))
    assert "lower bound" not in str(us.estimate(rain, float, shape="unimodal", bounds=(0, None)))


def test_a_wild_value_does_not_stretch_the_picture():
    data = np.append(stats.norm.rvs(size=1000, random_state=4), 1e12)
    assert us.estimate(data, float, shape="unimodal").plot().get_xlim()[1] < 10


def test_rounded_values_against_a_fit_are_told_their_step():
    masses = 25 * np.random.default_rng(0).normal(168, 30, 400).round()
    masses = np.where(masses > 5000, 50 * (masses / 50).round(), masses)  # the heaviest, less finely
    fit = us.estimate(masses[:200], float, shape="unimodal")
    assert "rounded(25)" in str(us.identity_test(masses[200:], fit))
    assert us.identity_test(masses[200:], fit.rounded(25)).pvalue > 0.001


@pytest.mark.parametrize(
    ("sign", "shape", "bounds"), [(1, "decreasing", (60, None)), (-1, "increasing", (None, -60))]
)
def test_the_last_cell_may_be_ten_times_as_wide_as_the_one_before(sign, shape, bounds):
    exact = np.random.default_rng(0).uniform(60, 105, 200_000)
    two_digits = np.where(exact < 99.5, exact.round(), 100)
    assert us.shape_test(sign * two_digits, float, shape=shape, bounds=bounds).pvalue > 0.01
