"""Continuous references: sound floats pass, faults are named by their values, and rounding has a law."""

import json
import pickle

import numpy as np
import pytest
from scipy import stats

import urnstat as us
from urnstat._data.float_types import precision_of
from urnstat._data.precision import Precision
from urnstat._data.quantile_cells import POINTS, cells_for
from urnstat._data.rounding import Rounding

NORMAL = stats.norm()
SOUND = {
    "normal": (lambda rng, m: rng.normal(size=m), NORMAL),
    "unfrozen": (lambda rng, m: rng.random(m, np.float32), stats.uniform),
    "printed": (lambda rng, m: rng.random(m, np.float32).astype(str), stats.uniform()),
    "rounds to 1": (lambda rng, m: rng.beta(0.1, 0.1, m), stats.beta(0.1, 0.1)),
    "underflows": (lambda rng, m: rng.gamma(0.005, size=m), stats.gamma(0.005)),
    "mostly 0": (lambda rng, m: rng.standard_gamma(0.005, m, np.float32), stats.gamma(0.005)),
    "overflows": (lambda rng, m: rng.pareto(0.005, m), stats.lomax(0.005)),
    "far from 0": (lambda rng, m: rng.standard_normal(m, np.float32) + 5000, stats.norm(5000)),
    "inner spike": (lambda rng, m: 1 + rng.gamma(0.1, size=m) * rng.choice([-1, 1], m), stats.dgamma(0.1, 1)),
    "no cdf far out": (lambda rng, m: stats.mielke(10.4, 4.6).rvs(m, rng), stats.mielke(10.4, 4.6)),
    "widened": (lambda rng, m: rng.random(m, np.float32).astype(float) * 3 + 0.1, stats.uniform(0.1, 3)),
    "widened, mostly 0": (
        lambda rng, m: rng.standard_gamma(0.005, m, np.float32).astype(float) * 10,
        stats.gamma(0.005, scale=10),
    ),
    "widened normal": (
        lambda rng, m: np.exp(0.3 * rng.standard_normal(m, np.float32).astype(float)),
        stats.lognorm(0.3),
    ),
    "widened uniform": (
        lambda rng, m: np.tan(np.pi * rng.random(m, np.float32).astype(float) - np.pi / 2),
        stats.cauchy(),
    ),
    "printed by C": (lambda rng, m: np.char.mod("%.9g", rng.random(m, np.float32)), stats.uniform()),
    "eight decimals": (lambda rng, m: rng.random(m).round(8), stats.uniform()),
    "angles": (lambda rng, m: rng.vonmises(2, 1, m), stats.vonmises(1, 2)),
}


@pytest.mark.parametrize("name", SOUND)
def test_sound_floats_pass(name):
    draw, reference = SOUND[name]
    result = us.identity_test(draw(np.random.default_rng(0), 50_000), reference)
    assert result.pvalue > 0.001
    assert result.distance(0.999).low == 0
    assert result.distance().metric == "interval"


@pytest.mark.skipif(not hasattr(stats, "Mixture"), reason="needs SciPy 1.15")
def test_the_newer_classes():
    law = stats.Mixture([stats.Normal(), 2 * stats.Normal() + 5], weights=[0.3, 0.7])
    assert us.identity_test(us.Distribution(law).rvs(2000, 0), law).pvalue > 0.001
    assert us.identity_test(us.Distribution(law).rvs(2000, 0), stats.Normal()).pvalue < 1e-100


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (lambda z: np.where(z < -3.1, -np.inf, z), "impossible outcome -inf"),
        (lambda z: z * (np.arange(len(z)) % 10_000 > 0), "value 0: 10 seen"),
        (lambda z: z[z < 3], "values above 3"),
        (lambda z: z.astype(np.float16), "half precision"),
        (lambda z: z.round(2), "multiples of 0.01"),
        (lambda z: NORMAL.ppf((np.floor(NORMAL.cdf(z) * 2**16) + 0.5) / 2**16), "too few random bits"),
    ],
)
def test_faults_are_named_by_their_values(fault, words):
    result = pickle.loads(pickle.dumps(us.identity_test(fault(NORMAL.rvs(100_000, 1)), NORMAL)))
    assert result.pvalue < 1e-20
    assert words in str(result)
    json.dumps(result.to_dict(), allow_nan=False)


def test_values_outside_the_support_are_one_finding():
    first = us.identity_test([-0.3, -0.25, -0.11, 0.5], stats.expon()).findings[0]
    assert (first.description, first.observed, first.pvalue) == ("impossible values below 0", 3, 0)


def test_a_plan_keeps_its_word():
    plan = pickle.loads(pickle.dumps(us.plan(NORMAL, epsilon=0.05, delta=1e-3)))
    assert plan.lower_bound < plan.samples < 2.2 * plan.lower_bound
    assert us.plan(NORMAL, samples=plan.samples, delta=1e-3).epsilon == pytest.approx(0.05, rel=1e-3)
    x = NORMAL.rvs(plan.samples, 0)
    assert (plan.rejects(x), plan.rejects(x + 2 * NORMAL.ppf(0.525))) == (False, True)
    assert "on some interval" in str(plan)


def test_a_shift_has_its_distance_and_does_not_look_rounded():
    result = us.identity_test(NORMAL.rvs(100_000, 2).astype(np.float32) + 0.1, NORMAL)
    assert result.distance().low < 2 * NORMAL.cdf(0.05) - 1 < result.distance().high < 0.05
    assert "rounded" not in str(result)


def test_floats_too_coarse_for_cells_still_show_a_gross_fault():
    result = us.identity_test(NORMAL.rvs(1000, 2).astype(np.float32) + 1_000_002, stats.norm(10**6))
    assert result.pvalue < 1e-20
    assert "last digits of one float32" in str(result)


def test_a_round_constant_is_not_forgiven_as_float32():
    """All of the reference is within four float32 spacings of it."""
    assert us.identity_test([1e6] * 20, stats.laplace(1e6, 0.01)).pvalue < 1e-9
    assert us.identity_test(np.zeros(20, np.float32), stats.gamma(1e-5)).pvalue > 0.05


@pytest.mark.parametrize("reference", [NORMAL, stats.uniform(), stats.expon(3, 2), stats.beta(0.1, 0.1)])
def test_float64_draws_are_not_taken_for_less(reference):
    law, rng = us.Distribution(reference)._law, np.random.default_rng(0)
    for size in 5 * (8, 20, 500):
        assert not precision_of(*np.unique(reference.rvs(size, rng), return_counts=True), law).single


def test_a_source_of_16_bits_is_not_taken_for_float32():
    draws = -np.log((np.random.default_rng(0).integers(2**16, size=1000) + 0.5) / 2**16)
    assert us.identity_test(draws, stats.expon()).pvalue < 1e-9


def test_there_are_no_ratios():
    result = us.identity_test([0.1] * 3 + [0.7], NORMAL)
    assert result.findings[0].ratio is None
    with pytest.raises(ValueError, match="need discrete outcomes"):
        result.ratios()


def test_the_statistic_is_kuipers():
    x = NORMAL.rvs(500, 3)
    both = sum(stats.kstest(x, NORMAL.cdf, alternative=side).statistic for side in ("less", "greater"))
    assert both - 2e-6 < us.identity_test(x, NORMAL).statistic <= both


@pytest.mark.parametrize("rounding", Rounding)
@pytest.mark.parametrize("reference", [NORMAL, stats.beta(0.1, 0.1), stats.gamma(0.005), stats.norm(3000)])
def test_cells_cover_all_pit_values(reference, rounding):
    layout = cells_for(Precision(us.Distribution(reference)._law, rounding), 10**6)
    cells = layout.outcomes
    assert layout.copies @ layout.probabilities == pytest.approx(1, abs=1e-15)
    points = np.append(np.random.default_rng(0).integers(POINTS, size=1000), [0, POINTS - 1])
    positions = cells.locate(points)[0]
    assert (cells.mass_before(positions) <= points / POINTS).all()
    assert (points / POINTS < cells.mass_before(positions + 1)).all()


@pytest.mark.parametrize("step", [1, 0.1, 0.25, 5])
def test_a_rounded_law(step):
    law, x = us.Distribution(stats.t(3, 2, 4)).rounded(step), stats.t(3, 2, 4).rvs(20_000, 0)
    assert law.pmf(3 * step) == pytest.approx(np.diff(stats.t(3, 2, 4).cdf([2.5 * step, 3.5 * step]))[0])
    assert law.pmf(3.5 * step) == 0
    for rounded in (
        np.round(x / step) * step,
        (np.round(x / step) * step).astype(np.float32),
        law.rvs(5000, 0),
    ):
        assert us.identity_test(rounded, law).pvalue > 0.001
    assert us.identity_test(np.round(1.2 * x / step) * step, law).pvalue < 1e-20


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: us.identity_test([0.5, np.nan, 0.25], NORMAL), "1 of the 3 samples are missing"),
        (lambda: us.identity_test(["a", "b"], NORMAL), "needs numbers"),
        (lambda: us.identity_test([0.1, 0.2], NORMAL, statistic="g"), "only the default"),
        (lambda: us.identity_test([0.1, 0.2], stats.norm(0, -1)), "invalid"),
        (lambda: us.Distribution(NORMAL).rounded(0), "positive"),
        (lambda: us.Distribution([1, 1]).rounded(1), "discrete"),
        (lambda: us.total_variation(NORMAL, stats.norm(1)), "rounded"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("anytime", [False, True])
def test_what_the_precision_hides_is_not_called_within(anytime):
    values = np.random.default_rng(0).normal(1e9 + 3, 1, 5000).astype(np.float32)
    assert (
        us.identity_test(values, stats.norm(1e9, 1), anytime=anytime).distance().verdict(0.5) == "undecided"
    )


@pytest.mark.parametrize(("shift", "side"), [(1, "below"), (-1, "above"), (100, "below"), (-100, "above")])
def test_kuipers_interval_is_the_finding_where_floats_leave_one_cell(shift, side):
    values, law = np.random.default_rng(0).normal(1e5, 3, 5000).astype("f4"), stats.norm(1e5 + shift, 3)
    result = us.identity_test(values, law)
    (found,) = result.findings
    assert found.description.startswith(f"values {side} ")
    assert result.log_pvalue <= found.log_pvalue < -50
    end = float(found.description.split()[-1])
    inside, mass = (values < end, law.cdf(end)) if side == "below" else (values > end, law.sf(end))
    assert (found.observed, found.expected) == pytest.approx((inside.sum(), 5000 * mass), abs=50)
