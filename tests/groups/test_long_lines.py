"""The short cuts for long lines of cells, against plain NumPy."""

import numpy as np
import pytest

import urnstat as us
from urnstat import _threads
from urnstat._data import place
from urnstat._groups import groups
from urnstat._groups.digit_tallies import listed_tally, range_tally
from urnstat._groups.evidence import from_placement
from urnstat._groups.nulls import Draws, Shuffles
from urnstat._groups.occupied import Occupied, number_up_to
from urnstat._sources.integers import count_integers

LONG = 150_000


@pytest.fixture(autouse=True)
def three_threads(monkeypatch):
    monkeypatch.setattr(_threads, "_WORTH_A_THREAD", 40_000)
    monkeypatch.setattr(_threads.os, "cpu_count", lambda: 3)


@pytest.mark.parametrize(
    ("low", "span"),
    [(0, 5), (-7, 1000), (90_000, 400_000), (0, 2_200_000), (-5, 2**31), (0, 2**32), (2**40, 2**61)],
)
def test_counting_in_parts(low, span):
    values = np.random.default_rng(0).integers(low, low + span, 600_000)
    for first in 0, 256, 400_000:  # 256 repeats wrap a byte round.
        values[:first] = values[0]
        for ours, theirs in zip(count_integers(values), np.unique(values, return_counts=True), strict=True):
            assert np.array_equal(ours, theirs)


@pytest.mark.parametrize(("length", "mean"), [(50, 3), (LONG, 0.01), (LONG, 0), (LONG, 2), (2**21 + 9, 1)])
def test_sums_of_counts(length, mean):
    rng = np.random.default_rng(1)
    counts = 1 + rng.poisson(mean, length)
    occupied, running = Occupied(counts), np.append(0, np.cumsum(counts))
    indices = np.sort(np.append(rng.integers(length, size=300), [0, 0, length, length]))
    assert np.array_equal(occupied.before(indices), running[indices])
    for some in indices, indices[5:-5], indices[:2]:
        assert np.array_equal(occupied.between(some), np.diff(running[some]))
    assert np.array_equal(occupied.profile, np.unique(counts, return_counts=True))
    for low, high in (0, 1), (2, 3):
        assert np.array_equal(occupied.outside(low, high), np.flatnonzero((counts < low) | (counts > high)))
    kinds = np.arange(length) % 7
    assert np.array_equal(occupied.by_kind(kinds.__getitem__, 7), np.bincount(kinds, counts))


def test_many_searches_at_once():
    rng = np.random.default_rng(2)
    for length in LONG, 128 * 1200, 128 * 1200 - 1:
        values, keys = np.sort(rng.integers(10, 90_000, length)), np.arange(90_010)
        assert np.array_equal(number_up_to(values, keys), np.searchsorted(values, keys, side="right"))


@pytest.mark.parametrize(
    ("first", "size"), [(0, 70_001), (-300_007, 900_000), (-(2**31) + 5, 2**32 - 9), (3, 2**64 - 3)]
)
def test_digits_are_tallied_as_by_a_plain_pass(first, size):
    rng = np.random.default_rng(3)
    samples = rng.integers(first, first + size, LONG, dtype=np.int64 if first < 0 else np.uint64)
    samples[:300] = samples[300:600]
    evidence = from_placement(place(us.count(samples), us.Distribution.uniform(range(first, first + size))))
    values, counts = np.unique(samples, return_counts=True)
    tallies = range_tally(evidence.line, evidence.outcomes), listed_tally(values, 1.0 * counts, 1.0 * counts)
    for shift, modulus in [
        (0, 8400),
        (0, 37),
        (0, 2**16),
        *((at, 256) for at in range(0, size.bit_length(), 8)),
    ]:
        plain = np.bincount(((samples >> shift) % modulus).astype(int), minlength=modulus)
        for tally in tallies:
            assert np.array_equal(tally.of(shift, modulus)[1], plain)


def test_a_long_partition_is_screened_as_a_short_one_would_be(monkeypatch):
    rng = np.random.default_rng(5)
    masses = rng.dirichlet(np.full(70_000, 5))
    counts = 1.0 * rng.multinomial(10**5, rng.dirichlet(masses * 3e6))
    partitions = [
        groups.PartitionCheck(1.0, masses, counts),
        groups.PartitionCheck(1.0, masses, counts, np.arange(70_000.0)),
    ]
    quick = groups.screens(Draws(10**5), partitions)
    monkeypatch.setattr(groups, "_LONG", 10**6)
    assert quick[0] < -5
    assert quick == pytest.approx(groups.screens(Draws(10**5), partitions), abs=0.01)


def test_many_cells_score_as_one_by_one():
    a, b = np.random.default_rng(6).poisson(3, (2, 20_000))
    table = np.array([a, b])[:, a + b > 0]
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    result = us.two_sample_test(us.Counts(a), us.Counts(b), statistic="pearson")
    assert result.statistic == pytest.approx((np.square(table - expected) / expected).sum(), rel=1e-12)


@pytest.mark.parametrize("two", [False, True])
def test_the_cheap_screen_drops_no_group_that_would_be_tested(two):
    rng = np.random.default_rng(4)
    masses = 1.0 + rng.poisson(rng.lognormal(2, 1.5, 5000))
    counts = 1.0 * rng.binomial(masses.astype(int), 0.1)
    null = Shuffles(int(counts.sum()), int(masses.sum())) if two else Draws(int(counts.sum()))
    check = groups.GroupCheck(1.0, masses / masses.sum() * null.whole, counts, 1 / 5000, None)
    guesses = groups._guesses(null, counts, check.masses) + np.log(5000)
    kept = groups._shortened(null, check, 1.0, 3.0)
    wanted = guesses < 3.0 + groups._SCREEN_SLACK
    assert 0 < wanted.sum() <= len(kept.masses) < 1000
    assert {*zip(check.masses[wanted], counts[wanted], strict=True)} <= {
        *zip(kept.masses, kept.counts, strict=True)
    }
