"""Faults that the default test finds, and names, with far fewer samples than Pearson's test needs."""

import itertools

import numpy as np
import pytest
from scipy import special, stats

import urnstat as us

STEPS = np.arange(6000)
LOGITS = 2.5 * np.random.default_rng(0).normal(size=5000)
FAULTS = {
    "repeats every 3.7": (np.ones(6000), np.bincount(np.arange(2**14) * 6000 >> 14), 4000),
    "equal to 5 mod 37": (np.ones(6000), STEPS % 37 != 5, 2000),
    "equal to 9 mod 71": (np.ones(6000), STEPS % 71 != 9, 3000),
    "bits 2 and 7 differ": (np.ones(4096), 5 + ((STEPS >> 2 ^ STEPS >> 7) & 1)[:4096], 8000),
    "each factor of 1.6": (special.softmax(LOGITS), special.softmax(np.round(2 * LOGITS) / 2), 5000),
}


@pytest.mark.parametrize("text", FAULTS)
def test_a_pattern_is_found_and_named(text):
    reference, actual, samples = FAULTS[text]
    counts = us.Counts(np.random.default_rng(0).multinomial(samples, actual / actual.sum()))
    result = us.identity_test(counts, us.Distribution(reference, normalize=True))
    assert result.pvalue < 1e-6
    assert any(text in finding.description for finding in result.findings)


def test_a_relation_between_distant_items_is_found_and_named():
    rolls = np.random.default_rng(0).integers(6, size=(3000, 4))
    rolls[:200, 3] = rolls[:200, 0]
    result = us.uniformity_test(
        us.count(map(tuple, rolls.tolist())), list(itertools.product(range(6), repeat=4))
    )
    assert result.findings[0].description == "tuples whose item at index 0 equals that at index 3"


@pytest.mark.parametrize("coarse", [False, True])
def test_small_ordered_samples_keep_up_with_the_rank_test(coarse):
    pairs = np.random.default_rng(0).normal([[0], [1.1]], size=(120, 2, 12))
    pairs = pairs.round().clip(-1, 2) if coarse else pairs
    ours = np.mean([us.two_sample_test(us.count(a), us.count(b)).pvalue <= 0.05 for a, b in pairs])
    assert ours >= np.mean(stats.mannwhitneyu(pairs[:, 0], pairs[:, 1], axis=1).pvalue <= 0.05) - 0.12


@pytest.mark.parametrize("cells", [20, 200])
def test_well_filled_cells_take_the_closed_form(cells):
    rng = np.random.default_rng(0)
    law = rng.dirichlet(np.full(cells, 5))
    a, b = (us.Counts(counts) for counts in rng.multinomial(10**7, rng.dirichlet(2e6 * law, 2)))
    for result in us.identity_test(a, law), us.two_sample_test(a, b):
        assert result.method == "omnibus score, by chi-squared bound"


@pytest.mark.parametrize("rare", [[1e-13, 2e-13], [1e-13, 1e-12, 1e-11, 1e-9]])
def test_a_vast_sample_with_rare_outcomes_is_still_tested_on_them(rare):
    law = np.array([*rare, 1 - sum(rare)])
    counts = np.rint(1e13 * law).astype(int) + np.append(np.full(len(rare), 9), 0)
    assert us.identity_test(us.Counts(counts), law).pvalue < 0.01
    assert us.identity_test(us.Counts(np.rint(1e13 * law).astype(int)), law).pvalue > 0.5
