"""What makes many cells quick: skipped parts of the small grid, grouped rates, and envelopes of a score."""

import numpy as np
import pytest

from urnstat import _statistics
from urnstat._statistics import classical
from urnstat._tails import engine, multinomial, upper_tail
from urnstat._tails.bounds.majorization import RateGroups
from urnstat._tails.fourier import grid_sums, small_grid


def laws(seed):
    """Cells of five kinds, whose angles are on a lattice for odd seeds, so that the function comes back."""
    rng, counts = np.random.default_rng(seed), np.arange(40)
    kinds = np.arange(15) // 3
    means = rng.uniform(1, 14, 5)[kinds] * rng.uniform(0.9, 1.1, 15)
    weights = np.cumprod(means[:, None] / np.maximum(counts, 1), axis=1)
    scales = np.full(5, np.pi / 20) if seed % 2 else rng.uniform(0.002, 0.01, 5)
    angles = (scales[:, None] * (counts - np.rint(means[::3, None])) ** 2)[kinds]
    copies = rng.integers(1, 9, 15).astype(float)
    return grid_sums.CellLaws(weights / weights.sum(1)[:, None], angles, copies, kinds, int(copies @ means))


@pytest.mark.parametrize("seed", range(8))
def test_every_node_is_below_its_box_and_what_is_skipped_is_paid_for(seed):
    cells, rows, columns = laws(seed), 61, 72
    factors = np.abs(grid_sums._transforms(cells.weights, cells.angles, rows, columns))
    moduli = np.prod(factors ** cells.copies[:, None], axis=1)
    bounds, height = grid_sums._box_bounds(cells, rows, columns)
    boxes = np.ix_(np.arange(rows) // height, np.arange(columns) * bounds.shape[1] // columns)
    assert np.all(moduli <= bounds[boxes] * (1 + 1e-12))
    whole = grid_sums.whole_sums(cells, rows, columns)
    for floor in 1e-6, 0.5:
        means, skipped = grid_sums.sums_near_peaks(cells, rows, columns, floor, 10**6)
        assert np.all(np.abs(means - whole) <= skipped + 1e-14)
        assert skipped.max() < floor
    assert skipped.any() or seed % 2


def test_skipping_errs_high_and_by_little(monkeypatch):
    statistic = _statistics.one_sample("omnibus", np.ones(200), np.linspace(1, 3, 200) / 400, 2000)
    question = statistic.cells, statistic.score, 290.0, -8.0
    monkeypatch.setattr(small_grid, "_MOST_NODES", 10**7)
    usual = small_grid.log_upper_bound(*question)
    monkeypatch.setattr(small_grid, "_SKIPPED", 30)
    careless = small_grid.log_upper_bound(*question)
    monkeypatch.setattr(small_grid, "_PEAKED_NODES", 10**9)
    whole = small_grid.log_upper_bound(*question)
    assert upper_tail(*question[:3], width=0.05).log_low < whole <= usual < whole + 0.01
    assert careless is None or careless > usual + 0.001


@pytest.mark.parametrize("rising", [True, False])
def test_groups_keep_each_rate_in_its_row(rising):
    rates = np.random.default_rng(0).uniform(1, 9, 6000).round(2)
    rows = 2 * (rates if rising else 10 * rates % 4).astype(int)
    cells = multinomial(500, np.ones(6000), rates, rows)
    groups, order = RateGroups(cells), np.lexsort((cells.means, rows))
    assert np.array_equal(groups.rows, rows[order])
    assert np.array_equal(groups.means, cells.means[order])


def test_pearsons_envelopes_are_convex_and_hold_its_score(monkeypatch):
    monkeypatch.setattr(classical, "_ENVELOPE_ROWS", 10)
    rates = np.sort(np.random.default_rng(1).lognormal(0, 2, 500))
    statistic = _statistics.one_sample("pearson", np.ones(500), rates / rates.sum(), 2000)
    cells, below, above = statistic.envelopes()
    classes, counts = (grid.ravel() for grid in np.mgrid[:500, :300])
    scores = statistic.score(classes, counts)
    for sign, envelope in (-1, below), (1, above):
        values = envelope(cells.rows[classes], counts)
        assert np.all(sign * (values - scores) >= -1e-12 * np.abs(scores))
        assert np.diff(values.reshape(500, 300), 2).min() > -1e-6
    assert cells.rows.max() < 25


def test_the_enveloped_bracket_holds_a_simulated_tail(monkeypatch):
    monkeypatch.setattr(engine, "_FEWEST_ENVELOPED", 0)
    monkeypatch.setattr(engine, "_MOST_INVERTED", 0)
    monkeypatch.setattr(engine, "_ENVELOPE_WIDTH", 10)
    monkeypatch.setattr(classical, "_ENVELOPE_ROWS", 40)
    rng = np.random.default_rng(2)
    law = rng.lognormal(0, 1, 300)
    law /= law.sum()
    values = (np.square(rng.multinomial(400, law, 8000) - 400 * law) / (400 * law)).sum(axis=1)
    statistic = _statistics.one_sample("pearson", np.ones(300), law, 400)
    threshold = statistic.sum_at(np.quantile(values, 0.8))
    bracket = upper_tail(statistic.cells, statistic.score, threshold, envelopes=statistic.envelopes)
    assert 0.05 < bracket.low < 0.2 < bracket.high < 0.5


@pytest.mark.parametrize("noise", [0.045, 0.06])
def test_a_far_top_on_many_rates_is_above_the_tail_and_of_its_size(noise):
    rng = np.random.default_rng(0)
    masses = 1 / (np.arange(1500) + 3.0)
    masses /= masses.sum()
    faulty = masses * np.exp(2 * noise * rng.normal(size=len(masses)))
    statistic = _statistics.one_sample("omnibus", np.ones(len(masses)), masses, 100_000)
    seen = statistic.sum(np.arange(len(masses)), rng.multinomial(100_000, faulty / faulty.sum()))
    question = statistic.cells, statistic.score, seen
    top, bracket = upper_tail(*question, width=0.07, top_only=True), upper_tail(*question)
    assert top.method == "Chernoff bound"
    assert -np.inf < bracket.log_low <= top.log_high <= 0.8 * bracket.log_high
