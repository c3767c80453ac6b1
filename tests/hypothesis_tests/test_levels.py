"""Each part of a test keeps its own level. The combiner then checks that their weights total at most 1.

A whole test is conservative enough to hide one part that overspends, so the parts are tried alone: on every
sample of a small size, or on seeded ones.
"""

import itertools

import numpy as np
import pytest
from oracles import hypergeometric_outcomes, multinomial_outcomes
from scipy import stats
from table_oracles import assert_valid

import urnstat as us
from urnstat._hypothesis_tests.goodness_of_fit import serial
from urnstat._hypothesis_tests.goodness_of_fit.serial import rectangles, repeats
from urnstat._hypothesis_tests.goodness_of_fit.serial.views import lags_to_try, views_of
from urnstat._results import combining
from urnstat._sources.sequences import numbered

NORMAL = us.Distribution(stats.norm())


@pytest.fixture
def parts_of(monkeypatch):
    """Runs a test, and gives the p-value of each part that a module hands to the combiner."""

    def run(module, test):
        found = []

        def combine(parts, *weight, **options):
            for part in parts:
                # Asked to beat nothing, a screened part does all that it ever would.
                tail = part.tail(0.0) if callable(part.tail) and part.weight else part.tail
                found.append(min(tail.high, 1.0) if isinstance(tail, combining.Bracket) else 1.0)
            return real(parts, *weight, **options)

        real = combining.combine
        with monkeypatch.context() as patch:
            patch.setattr(f"urnstat.{module}.combine", combine)
            test()
        return found

    return run


def assert_each_valid(rows, chances):
    pvalues = np.array(rows)
    assert (pvalues < 0.5).any()
    for column in pvalues.T:
        assert_valid(column, chances)


def assert_each_near_its_level(rows):
    pvalues = np.array(rows)
    for level in 0.5, 0.2, 0.05:
        most = stats.binom.isf(1e-4, len(pvalues), level)
        assert (pvalues <= level).sum(axis=0).max() <= most


@pytest.mark.parametrize("masses", [[0.5, 0.3, 0.2], [0.1] * 10])
def test_the_parts_for_one_sample(masses, parts_of):
    tables, logs = multinomial_outcomes(14 if len(masses) == 3 else 3, np.array(masses))
    reference = us.Distribution(masses)
    rows = [
        parts_of("_results.combining", lambda t=table: us.identity_test(us.Counts(t), reference))
        for table in tables
    ]
    assert_each_valid(rows, np.exp(logs))


@pytest.mark.parametrize("pooled", [[9, 8, 10], [1] * 7 + [2] * 2])
def test_the_parts_for_two_samples(pooled, parts_of):
    pooled = np.array(pooled)
    tables, logs = hypergeometric_outcomes(pooled.sum() // 3, pooled)
    rows = [
        parts_of(
            "_results.combining",
            lambda t=table: us.two_sample_test(us.Counts(t), us.Counts(pooled - t)),
        )
        for table in tables
    ]
    assert_each_valid(rows, np.exp(logs))


def test_the_parts_for_real_numbers(parts_of):
    rng, reference = np.random.default_rng(0), us.Distribution(stats.norm())
    module = "_results.combining"
    assert_each_near_its_level(
        [parts_of(module, lambda: us.identity_test(rng.normal(size=60), reference)) for _ in range(200)]
    )


def test_the_parts_for_a_table(parts_of):
    margins = stats.random_table([30, 45, 25, 60, 40], [100, 60, 30, 6, 4], seed=0)
    module = "_results.combining"
    assert_each_near_its_level(
        [parts_of(module, lambda t=table: us.independence_test(t))[:4] for table in margins.rvs(300)]
    )


def test_the_parts_for_a_family(parts_of):
    rng = np.random.default_rng(0)
    samples = rng.multinomial(240, np.full(80, 1 / 80), 300)
    rows = [parts_of("_results.combining", lambda s=s: us.family_test(list(s), "poisson")) for s in samples]
    # The parts between these are the few single values that were picked for looking furthest off.
    assert_each_near_its_level([row[:3] + row[-1:] for row in rows])


def test_the_checks_of_order_on_every_order():
    orders = sorted(set(itertools.permutations([0, 0, 0, 0, 0, 1, 1, 1, 1])))
    rows = []
    for order in orders:
        draws = numbered(np.array(order))
        views = views_of(draws)
        lags = lags_to_try(views)
        checks = (
            repeats.findings(draws, views, lags),
            rectangles.of_neighbours(views, lags),
            rectangles.of_places(views, draws.batches),
        )
        rows.append([min([1.0, *(finding.pvalue for finding in found)]) for found in checks])
    for column in np.array(rows).T:
        assert_valid(column, np.full(len(orders), 1 / len(orders)))


@pytest.mark.parametrize(
    ("module", "name", "factor"),
    [
        (rectangles, "_SHARES", 4),
        (rectangles, "_PAIRS", 2),
        (repeats, "_EQUAL", 1.2),
        (serial, "SERIAL_SHARE", 6),
    ],
)
def test_a_share_that_is_raised_is_noticed(module, name, factor, monkeypatch):
    monkeypatch.setattr(module, name, getattr(module, name) * factor)
    with pytest.raises(RuntimeError, match="of its alpha"):
        us.uniformity_test(np.random.default_rng(0).integers(20, size=500), 20, serial=True)


@pytest.mark.parametrize("labels", [range(5), "abcde"])
def test_the_everyday_part_on_every_sample(labels):
    masses = np.array([0.1, 0.3, 0.05, 0.35, 0.2])
    reference = dict(zip(labels, masses, strict=True))
    tables, logs = multinomial_outcomes(7, masses)
    pvalues = [
        us.identity_test(dict(zip(labels, table.tolist(), strict=True)), reference).pvalue for table in tables
    ]
    assert_valid(pvalues, np.exp(logs))
    assert np.exp(logs) @ (np.array(pvalues) <= 0.05) > 0.035


@pytest.mark.parametrize(
    "test",
    [
        lambda rng: us.identity_test(rng.normal(size=40), NORMAL),
        lambda rng: us.two_sample_test(rng.normal(size=15), rng.normal(size=15)),
        lambda rng: us.two_sample_test(*map(us.Counts, rng.multinomial(300, [0.1, 0.2, 0.4, 0.2, 0.1], 2))),
    ],
)
def test_the_simulated_part_keeps_its_level_and_spends_most_of_it(test):
    rng = np.random.default_rng(0)
    pvalues = np.array([test(rng).pvalue for _ in range(400)])
    for level in 0.05, 0.2:
        assert stats.binom.ppf(0.001, 400, 0.85 * level) <= np.count_nonzero(pvalues <= level)
        assert np.count_nonzero(pvalues <= level) <= stats.binom.ppf(0.999, 400, level)


@pytest.mark.parametrize("size", [184, 10**12])
def test_rare_outcomes_keep_the_level_with_no_average_over_seeds(size):
    """So few samples are likely that simulating them gave a level of 0.057 at the first size."""
    masses = np.array([size - 0.80895 - 0.9644, 0.80895, 0.9644]) / size
    reference = dict(zip("abc", masses, strict=True))
    rare = np.array(list(itertools.product(range(8), repeat=2)))
    samples = np.column_stack([size - rare.sum(axis=1), rare])
    chances = stats.binom.pmf(rare[:, 0], size, masses[1])
    chances *= stats.binom.pmf(rare[:, 1], size - rare[:, 0], masses[2] / (1 - masses[1]))
    results = [us.identity_test(dict(zip("abc", row, strict=True)), reference) for row in samples.tolist()]
    pvalues = np.array([result.pvalue for result in results])
    assert not any("simulation" in result.method for result in results)
    assert all(chances[pvalues <= level].sum() <= level for level in pvalues[pvalues < 1])
    assert chances[pvalues <= 0.05].sum() > 0.03
