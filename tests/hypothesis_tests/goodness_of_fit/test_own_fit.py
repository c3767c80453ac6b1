"""`identity_test` notices a reference that was fitted to the same sample."""

import re

import numpy as np
import pytest
from scipy import stats

import urnstat as us
from urnstat._hypothesis_tests.goodness_of_fit.own_fit import own_fit_notes

RNG = np.random.default_rng(0)
REALS, WHOLES = RNG.gamma(8, size=150), RNG.binomial(12, 0.4, 210)


@pytest.mark.parametrize(
    ("data", "reference", "family"),
    [
        (REALS, stats.norm(*stats.norm.fit(REALS)), "normal"),
        (REALS, stats.norm(REALS.mean().round(2), REALS.std(ddof=1).round(2)), "normal"),
        (stats.zscore(REALS).astype(np.float32), stats.norm(), "normal"),
        (REALS.round(1), us.Distribution(stats.norm(*stats.norm.fit(REALS.round(1)))).rounded(0.1), "normal"),
        (REALS, stats.lognorm(*stats.lognorm.fit(REALS, floc=0)), "lognormal"),
        (REALS, stats.lognorm(*stats.lognorm.fit(REALS)), "lognormal"),
        (REALS, stats.expon(scale=REALS.mean()), "exponential"),
        (REALS, stats.expon(*stats.expon.fit(REALS)), "exponential"),
        (WHOLES, stats.poisson(WHOLES.mean()), "poisson"),
        (us.count(WHOLES), stats.poisson(WHOLES.mean().round(2)), "poisson"),
        (WHOLES, stats.binom(12, WHOLES.mean() / 12), "binomial"),
    ],
)
def test_a_plugged_in_fit_is_noticed_and_its_remedy_runs(data, reference, family):
    remedy = re.search(
        r"family_test\(data, '(\w+)'(?:, trials=(\d+))?\)", str(us.identity_test(data, reference))
    )
    assert remedy[1] == family
    assert us.family_test(data, family, trials=remedy[2] and int(remedy[2])).samples in (150, 210)


@pytest.mark.parametrize("law", [stats.norm(3, 2), stats.expon(), stats.poisson(3), stats.binom(10, 0.5)])
def test_a_true_reference_is_seldom_taken_for_a_fit(law):
    samples, reference = law.rvs((200, 100), random_state=0), us.Distribution(law)
    assert sum(bool(own_fit_notes(us.count(sample), reference)) for sample in samples) <= 4
