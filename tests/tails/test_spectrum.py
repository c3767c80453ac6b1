"""The characteristic function and every bound on it, against its definition at each node of a grid."""

import numpy as np
import pytest

from urnstat._tails import multinomial
from urnstat._tails.budget import Budget
from urnstat._tails.fourier.characteristic_function import Spectrum
from urnstat._tails.fourier.modulus_bounds import ModulusBounds
from urnstat._tails.question import Question
from urnstat._tails.tilt import Event

SIZE, ROWS = 256, 64


def grid(seed, split):
    """A spectrum, and its values at every (k, u) from the definition."""
    rng = np.random.default_rng(seed)
    copies = rng.integers(1, 4, 4)
    cells = multinomial(int(rng.choice([15, 200, 1500])), copies, rng.uniform(0.05, 1, 4))
    power = rng.choice([1.0, 1.5, 2.0])

    def score(rows, counts):
        return (np.abs(counts - cells.means[rows]) / np.sqrt(cells.means[rows])) ** power

    table = Question(cells, score, 1.5 * copies.sum(), upper=True).listing(20).table.capped()
    large = table.scores > 3 if split else None
    tilt = Event(table, Budget(1e12), large).tilt(0.1, 0.01)
    step = rng.choice([0.02, 0.2])
    u, v = 2 * np.pi * np.arange(SIZE) / SIZE, step * np.arange(ROWS)[:, None]
    weights = np.exp(table.log_masses + 0.1 * table.scores + 0.01 * table.counts)

    def product(kept):
        values = np.exp(-1j * (u * table.total + v * (table.threshold - tilt.slope * table.total)))
        for index, power in enumerate(copies):
            mine = kept & (table.owners == index)
            terms = weights[mine] * np.exp(1j * v * (table.scores - tilt.slope * table.counts)[mine])
            values = values * (terms @ np.exp(1j * np.outer(table.counts[mine], u))) ** power
        return values

    values = product(weights >= 0) - (product(~large) if split else 0)
    return Spectrum(tilt, SIZE, step, 1e-14), values / values[0, 0]


@pytest.mark.parametrize("split", [False, True])
@pytest.mark.parametrize("seed", range(8))
def test_sums_and_boxes(seed, split):
    spectrum, values = grid(seed, split)
    for us in (np.arange(SIZE), np.array([0, 1, 255])):
        assert spectrum.sums(us, range(ROWS))[0] == pytest.approx(values[:, us].sum(axis=1), abs=1e-10)
    for u_stride, k_stride in [(1, 2), (2, 1), (4, 4), (32, 8)]:
        bounds = ModulusBounds(spectrum).log_bounds(
            np.arange(0, SIZE, u_stride), u_stride, range(0, ROWS, k_stride)
        )
        peaks = np.abs(values).reshape(ROWS // k_stride, k_stride, -1, u_stride).max(axis=(1, 3))
        assert np.all(peaks <= np.exp(bounds) + 1e-13)


@pytest.mark.parametrize("seed", range(12))
def test_rows_and_reach(seed):
    spectrum, values = grid(seed, False)
    ceilings, moduli = ModulusBounds(spectrum), np.abs(values)
    for stride in (1, 4):
        means = moduli.mean(axis=1).reshape(-1, stride).max(axis=1)
        assert np.all(means <= np.exp(ceilings.log_row_bounds(range(0, ROWS, stride))))
    reach, log_bound = ceilings.reach(8, -3.0)
    assert np.all(moduli[:8, reach : SIZE - reach + 1] <= np.exp(log_bound))


@pytest.mark.parametrize("seed", range(4))
def test_a_split_case_by_logs(seed):
    spectrum, values = grid(seed, True)
    found = spectrum._by_logs(np.arange(SIZE), range(ROWS), spectrum.large_chances) / spectrum.any_large
    assert np.abs(found) == pytest.approx(np.abs(values), abs=1e-10)
    by_cell = spectrum._by_cell(np.arange(SIZE), range(ROWS), spectrum.large_chances) / spectrum.any_large
    assert found == pytest.approx(by_cell, abs=1e-13)
