"""`family_test` for the normal, the lognormal and the exponential."""

import json
import math
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats

import urnstat as us
from urnstat._cli import run
from urnstat._hypothesis_tests.families.real import _band, parts
from urnstat._hypothesis_tests.families.real.sample import LAWS, RealSample

DRAWS = {
    "normal": lambda rng, size: rng.normal(7 + rng.random(), 1, size),
    "lognormal": lambda rng, size: rng.lognormal(rng.random(), 0.8, size),
    "exponential": lambda rng, size: rng.exponential(1 + rng.random(), size),
}


def rounded(values, step):
    return np.round(values / step) * step


def assert_level(pvalues):
    for level in (0.01, 0.05, 0.3):
        rejected = np.count_nonzero(np.array(pvalues) <= level)
        assert stats.binom.sf(rejected - 1, len(pvalues), level) > 0.001


@pytest.mark.parametrize(
    ("family", "size", "rounding"),
    [
        ("normal", 3, lambda x: x),
        ("normal", 3000, lambda x: x),
        ("exponential", 8, lambda x: x),
        ("normal", 3, lambda x: rounded(x, 0.5)),
        ("normal", 200, lambda x: rounded(x, 0.5)),
        ("normal", 2000, lambda x: (2.54 * np.round(3 * x)).round(1).astype(np.float32)),
        ("normal", 1000, lambda x: (rounded(x, 0.3) + np.arange(1000) / 7) - np.arange(1000) / 7),
        ("lognormal", 2000, lambda x: rounded(x, 0.25)),
        ("lognormal", 1000, lambda x: rounded(x, 10 ** np.floor(np.log10(x) - 1))),
        ("exponential", 2000, lambda x: np.floor(4 * x)),
        ("exponential", 2000, lambda x: np.ceil(4 * x)),
    ],
)
def test_the_level_is_kept(family, size, rounding):
    rng = np.random.default_rng(size)
    samples = [rounding(DRAWS[family](rng, size)) for _ in range(80)]
    assert_level([us.family_test(sample, family).pvalue for sample in samples if np.ptp(sample)])


@pytest.mark.parametrize("family", ["normal", "exponential"])
def test_each_deep_part_keeps_its_own_level(family, monkeypatch):
    seen, combine = [], parts.combine_with_everyday
    monkeypatch.setattr(parts, "_WORTH_SAMPLING", (-1.0, 40.0))
    monkeypatch.setattr(parts, "_IMPORTANCE_DRAWS", 100)
    monkeypatch.setattr(
        parts, "combine_with_everyday", lambda deep, _, w: seen.append(deep) or combine(deep, lambda: None, w)
    )
    rng = np.random.default_rng(0)
    for _ in range(400):
        us.family_test(DRAWS[family](rng, 25), family)
    for part in zip(*seen, strict=True):
        assert_level([each.tail.high for each in part])


@pytest.mark.parametrize("family", ["normal", "exponential"])
def test_the_alternatives_are_distributions(family):
    masses, _ = parts._alternatives(family)
    assert masses.min() > 0
    np.testing.assert_allclose(masses.sum(axis=1), 1, rtol=1e-12)


def test_chosen_ranks_are_drawn_as_order_statistics():
    ranks = parts.chosen_ranks(10**7)
    rows = parts.draw_ordered(LAWS["normal"], ranks, np.random.default_rng(0), 1000)
    for at in (0, 3, len(ranks) // 2, -1):
        law = stats.beta(ranks[at] + 1, 10**7 - ranks[at])
        assert stats.kstest(stats.norm.cdf(rows[:, at]), law.cdf).pvalue > 0.001


@pytest.mark.parametrize("outlier", [3.0, 8.0, -1e6])
@pytest.mark.parametrize("size", [3, 10, 200])
def test_the_bound_on_an_outlier_is_just_above_students_tail(size, outlier):
    rest = np.linspace(-1, 1, size - 1)
    t = abs(outlier) / rest.std(ddof=1) / math.sqrt(size / (size - 1))
    exact = math.log(2 * size) + stats.t.logsf(t, size - 2)
    bound = LAWS["normal"].log_outlier_tail(np.sort(np.append(rest, outlier)))
    assert exact - 1e-9 <= bound
    assert bound < exact + 0.2 or exact == -math.inf


@pytest.mark.parametrize(("family", "law"), [("normal", stats.norm), ("exponential", stats.expon)])
@pytest.mark.parametrize("cell", [(0, 0.5), (1, 3), (9, 9.1)])
def test_cells_agree_with_quadrature(family, law, cell):
    log_mass, mean, _ = LAWS[family].cells(*np.array(cell, dtype=float)[:, None])
    mass, moment = (integrate.quad(lambda z, k=k: z**k * law.pdf(z), *cell, epsabs=0)[0] for k in (0, 1))
    assert (log_mass[0], mean[0]) == pytest.approx((math.log(mass), moment / mass))


def test_the_grouped_fit_agrees_with_scipy():
    values = rounded(np.random.default_rng(0).normal(0, 1, 200), 1.0)
    sample = RealSample("normal", *np.unique(values, return_counts=True))
    mean, spread = stats.norm.fit(stats.CensoredData.interval_censored(values - 0.5, values + 0.5))
    assert sample.value_at(np.array([0.0, 1.0])) == pytest.approx([mean, mean + spread], abs=1e-3)


@pytest.mark.parametrize("step", [1e-9, 0.25])
def test_order_form_and_unit_do_not_matter(step):
    values = np.round(np.random.default_rng(1).gamma(12, size=120) / step)
    forms = [values[::-1], values.astype(int).tolist(), us.count(values), pd.Series(values), 2.54 * values]
    forms += [1e-300 * values, 1e290 * values, values + 2.0**52, values.astype(str).tolist()]
    pvalue = us.family_test(values, "normal").pvalue
    assert [us.family_test(form, "Normal").pvalue for form in forms] == pytest.approx([pvalue] * len(forms))


@pytest.mark.parametrize("family", list(DRAWS))
def test_the_p_value_goes_as_deep_as_the_evidence(family):
    assert us.family_test(np.random.default_rng(0).uniform(0, 1, 20_000), family).log_pvalue < -1000


@pytest.mark.parametrize("step", [1e-9, 0.1])
@pytest.mark.parametrize(
    ("family", "draw", "said"),
    [
        ("normal", lambda rng: rng.gamma(4, size=400), "skewed to the right, with too many values of"),
        ("normal", lambda rng: -rng.gamma(4, size=400), "skewed to the left"),
        ("normal", lambda rng: rng.laplace(size=500), "heavy-tailed"),
        ("normal", lambda rng: rng.uniform(0, 5, 300), "light-tailed"),
        ("normal", lambda rng: rng.normal([20, 30], 2, (200, 2)).ravel(), "two peaks, near 20 and 30"),
        ("normal", lambda rng: np.append(rng.normal(5, 1, 80), [14, 17.5]), "high outliers at 14 and 17.5"),
        ("normal", lambda rng: np.append(rng.normal(5, 1, 80), [-999] * 3), "low outliers at -999"),
        ("normal", lambda rng: np.append(rng.normal(1, 1, 300), [0] * 90), "a spike at 0"),
        ("lognormal", lambda rng: rng.gamma(3, 9, 500), "skewed to the left on a log scale"),
        ("exponential", lambda rng: 9 * rng.weibull(0.7, 500), "heavy-tailed"),
        ("exponential", lambda rng: rng.gamma(2, size=200), "less skewed than an exponential"),
        ("exponential", lambda rng: np.append(rng.exponential(1, 100), 40), "high outlier at 40"),
    ],
)
def test_findings_name_the_departure(family, draw, said, step):
    result = us.family_test(rounded(draw(np.random.default_rng(2)), step), family)
    assert result.findings[0].description.startswith(said)


def test_a_finding_counts_what_it_says():
    values = np.random.default_rng(0).gamma(3, size=300)
    finding = us.family_test(values, "normal").findings[0]
    cut = float(finding.description.split()[-3])
    assert finding.observed == np.count_nonzero(values >= cut)
    assert finding.expected == pytest.approx(300 * stats.norm.sf(cut, values.mean(), values.std()), rel=0.01)


def test_the_step_is_named_and_one_stray_value_does_not_hide_it():
    values = np.append(rounded(np.random.default_rng(0).normal(170, 10, 3000), 5), 171)
    result = us.family_test(values, "normal")
    assert result.pvalue > 0.01
    assert "in steps of about 5." in str(result)


@pytest.mark.parametrize("family", ["lognormal", "exponential"])
def test_a_negative_value_is_impossible(family):
    result = us.family_test([-1.5, 2.0, 3.1, 0.4], family)
    assert (result.pvalue, result.findings[0].observed) == (0, 1)


@pytest.mark.parametrize(
    ("data", "family", "options", "message"),
    [
        ([1.5, 2.5], "normal", {}, "at least 3 observations, not 2"),
        ([2.5] * 9, "normal", {}, "All 9 observations are 2.5"),
        ([1.5, 2.0, math.nan, 4.0], "normal", {}, "1 of the 4 observations are missing"),
        ([1.5, 2.0, math.inf, 4.0], "normal", {}, "infinite"),
        (["a", "b", "c"], "normal", {}, "needs numbers"),
        ({1: 10**12, 2: 10**12, 3: 5}, "normal", {}, "past the limit"),
        ({0: 50, 5: 50}, "normal", {}, "steps of 5,"),
        ({0: 900, 0.5: 90, 1: 10}, "exponential", {}, "steps of 0.5,"),
        ([0, 1.2345, 2.71828, 0.5772], "lognormal", {}, "never 0"),
        ([1, 2, 4], "normal", {"trials": 3}, "no trials"),
        ([1, 2, 4], "normal", {"statistic": "dispersion"}, "statistic must be"),
    ],
)
def test_bad_input_is_named(data, family, options, message):
    with pytest.raises(ValueError, match=message):
        us.family_test(data, family, **options)


def test_the_remedies_work():
    assert us.family_test({0: 900, 1: 95, 2: 5}, "poisson").pvalue > 0.05
    assert us.family_test([1.2345, 2.71828, 0.5772], "lognormal").pvalue > 0.05


@pytest.mark.parametrize("family", list(DRAWS))
def test_a_result_pickles_and_plots(family):
    from matplotlib.figure import Figure

    values = np.random.default_rng(0).uniform(1, 2, 400)
    result = pickle.loads(pickle.dumps(us.family_test(values, family)))
    assert json.dumps(result.to_dict(), allow_nan=False)
    points = {each.get_label(): each for each in result.plot(Figure().add_subplot()).collections}
    assert points["outside the band"].get_offsets()[:, 1].max() == pytest.approx(values.max())


def test_the_band_holds_about_95_in_100_samples():
    rng, ranks = np.random.default_rng(0), np.arange(40)
    low, high = _band(RealSample("normal", np.sort(rng.normal(size=40)), np.ones(40, int)), ranks)
    rows = parts.standardised(LAWS["normal"], ranks, np.sort(rng.normal(size=(4000, 40))))
    assert 0.935 < ((low <= rows) & (rows <= high)).all(axis=1).mean() < 0.975


def test_the_command_reads_a_column_with_gaps(tmp_path, capsys):
    values = np.random.default_rng(0).lognormal(3, 0.5, 300).round(1)
    (tmp_path / "a.csv").write_text("id,ms\n0,\n" + "".join(f"1,{value}\n" for value in values))
    command = ["test", str(tmp_path / "a.csv"), "--column", "ms", "--family"]
    assert run([*command, "normal"]) == 2
    assert "--drop-missing" in capsys.readouterr().err
    assert run([*command, "normal", "--drop-missing"]) == 1
    assert "skewed to the right" in capsys.readouterr().out
    assert run([*command, "lognormal", "--drop-missing", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["pvalue"] == us.family_test(values, "lognormal").pvalue


@pytest.mark.parametrize("family", ["normal", "exponential"])
def test_distortions_rise(family):
    law = LAWS[family]
    variates = law.ppf(stats.norm.cdf(np.linspace(-6, 6, 481)))
    assert all(np.diff(bend(variates, 4.0)).min() >= 0 for bend in law.distortions)


@pytest.mark.parametrize(("mean", "spread", "factor"), [(67, 3, 2.54), (15, 4, 1.8), (70, 9, 2.2046)])
def test_values_that_were_rounded_in_two_units_keep_the_level(mean, spread, factor):
    rng = np.random.default_rng(0)
    samples = [(rng.normal(mean, spread, 5000).round() * factor).round() for _ in range(30)]
    assert_level([us.family_test(sample, "normal").pvalue for sample in samples])
    skewed = (rng.gamma(30, spread / 5, 5000).round() * factor).round()
    assert us.family_test(skewed, "normal").pvalue < 1e-6


def test_a_lone_gap_is_not_taken_for_the_step():
    result = us.family_test(us.count([1] * 8 + [9]), "normal")
    assert result.pvalue < 0.001
    assert result.findings[0].description == "high outlier at 9"
    assert us.family_test(us.count([170] * 8 + [175]), "normal").pvalue > 0.05


def test_duplicates_are_not_called_rounding():
    values = np.random.default_rng(0).normal(900, 300, 200)
    assert "rounded" not in str(us.family_test(np.append(values, np.sort(values)[[1, 5, 90]]), "normal"))


def test_each_rejection_of_a_tiny_sample_has_a_finding():
    rng = np.random.default_rng(0)
    results = [us.family_test(rng.uniform(5, 9, size), "exponential") for size in (4, 5, 6) * 5]
    assert sum(result.pvalue <= 0.05 for result in results) > 10
    assert all(result.findings for result in results if result.pvalue <= 0.05)


def test_a_tail_that_is_as_expected_is_no_finding():
    rng = np.random.default_rng(0)
    for _ in range(10):
        findings = us.family_test(rng.gamma(8, size=150), "normal").findings
        assert len(findings) < 2 or all((f.observed - f.expected) ** 2 > f.expected for f in findings)


@pytest.mark.parametrize("null", ["--family normal", "--family poisson", "--against norm(9,3)"])
def test_na_in_a_column_is_called_missing(null, tmp_path, capsys):
    values = np.random.default_rng(0).poisson(9, 200)
    (tmp_path / "a.csv").write_text("id,n\n0,NA\n" + "".join(f"1,{value}\n" for value in values))
    command = ["test", str(tmp_path / "a.csv"), "--column", "n", *null.split()]
    assert run(command) == 2
    assert "--drop-missing" in capsys.readouterr().err
    if "--family" in null:
        assert run([*command, "--drop-missing"]) == 0
        assert "Read 200 samples" in capsys.readouterr().out


@pytest.mark.parametrize("share", [0.0001, 0.01, 0.1])
def test_values_with_more_digits_than_the_rest_keep_the_level(share):
    rng, finer = np.random.default_rng(0), np.arange(20_000) < share * 20_000
    samples = [np.where(finer, exact.round(1), exact.round()) for exact in rng.normal(170, 10, (20, 20_000))]
    assert_level([us.family_test(sample, "normal").pvalue for sample in samples])
    skewed = rng.gamma(30, 2, 20_000)
    assert us.family_test(np.where(finer, skewed.round(1), skewed.round()), "normal").pvalue < 1e-6
