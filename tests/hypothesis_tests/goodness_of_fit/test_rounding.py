"""The model of rounding, as a property: sound draws pass, and a gross shift fails or is said to be hidden."""

import re
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import stats

import urnstat as us

LAWS = {
    "norm": (),
    "uniform": (),
    "expon": (),
    "beta": (2, 0.2),
    "gamma": (0.005,),
    "lognorm": (0.5,),
    "dweibull": (0.5,),
    "t": (5,),
}
FRAMES = [(0, 1), (-5, 5), (37, 0.4), (1e5, 0.3), (1.7e9, 3600.7), (1e9, 1e-3), (0, 1e-40), (-1e38, 1e38)]
SAMPLERS = {
    "float64": lambda y, loc, scale: loc + scale * y,
    "widened": lambda y, loc, scale: loc + scale * y.astype(np.float32).astype(float),
    "narrowed": lambda y, loc, scale: (loc + scale * y).astype(np.float32),
    "float32": lambda y, loc, scale: np.float32(loc) + np.float32(scale) * y.astype(np.float32),
}
HIDDEN = "This precision hides"


def three_verdicts(sampler, reference):
    """The results of one look, of a look at any time, and of an assertion, passed or failed."""
    draws = sampler(3000)
    try:
        asserted = us.assert_distribution(sampler, reference, samples=1600, serial=False)
    except AssertionError as failure:
        asserted = failure.result
    return us.identity_test(draws, reference), us.identity_test(draws, reference, anytime=True), asserted


@pytest.mark.parametrize("kind", range(len(SAMPLERS)), ids=list(SAMPLERS))
@pytest.mark.parametrize("law", range(len(LAWS)), ids=list(LAWS))
def test_sound_draws_pass_and_a_shift_fails_or_is_hidden(law, kind):
    (name, shapes), compute = list(LAWS.items())[law], list(SAMPLERS.values())[kind]
    family, rng = getattr(stats, name), np.random.default_rng([law, kind])
    loc, scale = FRAMES[(law + 3 * kind) % len(FRAMES)]
    reference = family(*shapes, loc, scale)

    @np.errstate(over="ignore")
    def sampler(size, shift=0.0):
        return compute(family.rvs(*shapes, size=size, random_state=rng) + shift, loc, scale)

    assert min(result.pvalue for result in three_verdicts(sampler, reference)) > 1e-4
    for result in three_verdicts(lambda size: sampler(size, family.std(*shapes)), reference):
        assert result.pvalue < 1e-9 or HIDDEN in str(result)


def _ratio_of_gammas(rng, size):
    logs = stats.loggamma(0.01).rvs((2, size), rng)
    with np.errstate(over="ignore"):
        return np.exp(logs[0] - logs[1])


def _own(law):
    return lambda rng, size: law.rvs(size, rng), law


def _widened_normal(loc, scale):
    return lambda rng, m: rng.standard_normal(m, np.float32).astype(float) * scale + loc, stats.norm(
        loc, scale
    )


SOUND = {
    "ends at 0 after a shift": _own(stats.beta(2, 0.2, loc=-5, scale=5)),
    "seconds": _widened_normal(1.7e9, 3600.7),
    "narrow": _widened_normal(1e5, 0.3),
    "cancels": (lambda rng, m: (1 - rng.random(m, np.float32)) ** (-1 / 50) - 1, stats.lomax(50)),
    "cancels more": (lambda rng, m: (1 - rng.random(m, np.float32)) ** (-1 / 900) - 1, stats.lomax(900)),
    "overflows past its ppf": (_ratio_of_gammas, stats.betaprime(0.01, 0.01)),
    "its far ppf warns": _own(stats.beta(0.5, 3)),
    "wrapped": _own(stats.wrapcauchy(0.3, loc=1)),
    "part of a turn": _own(stats.vonmises(1, loc=3, scale=0.5)),
}


@pytest.mark.parametrize("name", SOUND)
def test_awkward_sound_samplers_pass(name):
    draw, reference = SOUND[name]
    draws = draw(np.random.default_rng(0), 100_000)
    for anytime in (False, True):
        assert us.identity_test(draws, reference, anytime=anytime).pvalue > 0.001


def test_the_first_looks_at_widened_float32_pass():
    draws = np.random.default_rng(0).standard_gamma(0.002, 40, np.float32).astype(float) * 10.1
    looks = [
        us.identity_test(draws[:m], stats.gamma(0.002, scale=10.1), anytime=True) for m in range(2, 40, 4)
    ]
    assert min(look.pvalue for look in looks) > 0.01


@pytest.mark.parametrize(("loc", "shift"), [(37, 4), (37, 0.02), (2000, 0.4)])
def test_any_look_sees_a_shift_of_coarse_floats(loc, shift):
    draws = np.random.default_rng(0).normal(loc + shift, 0.4, 100_000).astype(np.float32)
    assert us.identity_test(draws, stats.norm(loc, 0.4), anytime=True).pvalue < 1e-9


@pytest.mark.parametrize("loc", [10, 1000, 1e6, 1e9])
def test_a_shift_keeps_the_cells_equal(loc):
    """Unequal cells that are nearly empty take a hundred times as long."""
    from urnstat._sources.reals import as_pit_values

    law = us.Distribution(stats.norm(loc))._law
    assert as_pit_values(np.random.default_rng(0).normal(loc, 1, 100), law).placed.layout.uniform


@pytest.mark.parametrize("kind", [np.float64, np.float32])
@pytest.mark.parametrize(
    ("loc", "scale", "step"), [(500, 100, 25), (1e5, 30, 5), (0, 1, 0.125), (9, 1, 0.05)]
)
def test_the_advice_on_rounded_data_works(loc, scale, step, kind):
    reference = stats.norm(loc, scale)
    draws = (np.round(reference.rvs(20_000, 0) / step) * step).astype(kind)
    advised = float(re.search(r"rounded\(([^)]+)\)", str(us.identity_test(draws, reference)))[1])
    assert advised == step
    assert us.identity_test(draws, us.Distribution(reference).rounded(advised)).pvalue > 0.001


@pytest.mark.parametrize(
    ("spoil", "reference"),
    [
        (lambda x: (x + 1).astype(np.float32), stats.norm(1e5, 0.3)),
        (lambda x: np.floor(x) + 0.5, stats.norm(50, 5)),
        (lambda x: np.char.mod("%.2g", x).astype(float), stats.norm(12, 2)),
    ],
)
def test_no_step_is_advised_where_there_is_none(spoil, reference):
    result = us.identity_test(spoil(reference.rvs(20_000, 0)), reference)
    assert result.pvalue < 1e-9
    assert "multiples of" not in str(result)


def test_a_tolerance_forgives_half_precision():
    rng = np.random.default_rng(0)
    sampler = lambda size: rng.normal(size=size).astype(np.float16)  # noqa: E731
    with pytest.raises(AssertionError, match="with a tolerance"):
        us.assert_distribution(sampler, stats.norm(), epsilon=0.05)
    us.assert_distribution(sampler, stats.norm(), epsilon=0.05, tolerance=0.01)


class _Mistyped(stats.rv_continuous):
    def _pdf(self, x):
        return 2 * x

    def _cdf(self, x):
        return x**2.2


def test_a_wrong_cdf_is_named_and_a_right_one_is_not():
    rng = np.random.default_rng(0)
    assert "cdf is suspect" in str(us.identity_test(np.sqrt(rng.random(20_000)), _Mistyped(a=0, b=1)))
    huge = us.identity_test(rng.beta(1e15, 1e15, 20_000), stats.beta(1e15, 1e15))
    assert huge.pvalue > 0.001 or "cdf is suspect" in str(huge)
    heavy = us.identity_test(rng.standard_t(0.01, 5000), stats.t(0.01))
    assert heavy.pvalue > 0.001 or "cdf is suspect" in str(heavy)
    for law in (stats.norm(1e9, 1e-3), stats.beta(0.1, 0.1), stats.dgamma(0.1), stats.triang(0.3)):
        assert "suspect" not in str(us.identity_test(law.rvs(500, rng) + law.std(), law))


def test_angles_wider_than_a_turn_are_refused_and_the_remedy_works():
    for law in (stats.vonmises(1, scale=2), stats.wrapcauchy(0.3, scale=2)):
        with pytest.raises(ValueError, match="Leave out the scale"):
            us.Distribution(law)
    degrees = np.degrees(np.random.default_rng(0).vonmises(1, 2, 2000))
    assert us.identity_test(np.radians(degrees), stats.vonmises(2, loc=1)).pvalue > 0.001
    assert us.identity_test(np.radians(degrees + 30), stats.vonmises(2, loc=1)).pvalue < 1e-9


def test_the_remedies_for_huge_counts_work():
    rng = np.random.default_rng(0)
    with pytest.raises(ValueError, match=r"subtract that.*norm\(mean, sd\).*expon\(scale=mean\)"):
        us.identity_test([10**16] * 200, stats.poisson(1e16))
    noise = rng.normal(0, 1e8, 5000).astype(np.int64)
    waits = stats.expon(scale=1e20).rvs(5000, rng)
    counts = 2**60 + rng.poisson(3, 5000)
    for sound, faulty, reference in (
        (10**16 + noise, 10**16 + 2 * noise, stats.norm(1e16, 1e8)),
        (waits, 2 * waits, stats.expon(scale=1e20)),
        (counts - 2**60, counts + 1 - 2**60, stats.poisson(3)),
    ):
        assert us.identity_test(sound, reference).pvalue > 0.001
        assert us.identity_test(faulty, reference).pvalue < 1e-9


@pytest.mark.parametrize("law", [stats.norm(0, np.inf), stats.expon(scale=np.inf), stats.poisson(np.inf)])
def test_infinite_parameters_are_refused(law):
    with pytest.raises(ValueError, match=r"finite|invalid"):
        us.Distribution(law)


def test_limits_of_families_are_accepted_without_a_warning():
    assert us.identity_test([1] * 200, stats.geom(1)).pvalue == 1
    assert us.identity_test(stats.norm.rvs(size=200, random_state=0), stats.t(np.inf)).pvalue > 0.001


def test_threads_leave_the_warnings_alone():
    draws, before = np.random.default_rng(0).normal(size=2000), list(warnings.filters)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: us.identity_test(draws, stats.norm()), range(40)))
    assert warnings.filters == before


@pytest.mark.parametrize("bump", [0.1, 1e-3, 1e-25])
@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_nearly_flat_logits_raise_no_alarm(bump, kind):
    logits = np.zeros((20, 128_256), kind)
    logits[:, 5] = bump
    draws = np.random.default_rng(0).integers(128_256, size=20)
    assert us.per_draw_test(draws, logits=logits).pvalue > 0.01


def test_separate_markov_chains_pass_as_the_manual_advises():
    rng = np.random.default_rng(0)

    def last_states(size, noise=0.6):
        states = np.full(size, 3.0)
        for _ in range(80):
            states = 0.8 * states + noise * rng.normal(size=size)
        return states

    us.assert_distribution(last_states, stats.norm(), epsilon=0.05)
    with pytest.raises(AssertionError):
        us.assert_distribution(lambda size: last_states(size, 0.8), stats.norm(), epsilon=0.05)


def test_a_heavy_tail_is_told_to_clip_and_that_works():
    with pytest.raises(ValueError, match="clip both"):
        us.identity_test([1, 2] * 100, stats.zipf(1.01))
    sound, faulty = (us.Distribution(stats.zipf(a)).clip(high=10**6) for a in (1.01, 1.02))
    rng = np.random.default_rng(0)
    assert us.identity_test(sound.ppf(rng.random(2000)), sound).pvalue > 0.001
    assert us.identity_test(faulty.ppf(rng.random(2000)), sound).pvalue < 1e-9
