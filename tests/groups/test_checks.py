"""Every group's mass and count, against sums over its members."""

import itertools
import math

import numpy as np
import pytest
from scipy import stats

import urnstat as us
from urnstat._data import align, place
from urnstat._groups.evidence import from_pair, from_placement
from urnstat._groups.groupings import grouping_checks
from urnstat._groups.groups import GroupCheck, PartitionCheck, RatioCheck, SearchCheck

RNG = np.random.default_rng(0)
REFERENCES = {
    "range": us.Distribution.uniform(range(-300, 1777)),
    "stepped range": us.Distribution.uniform(range(5, 3000, 7)),
    "past 64 bits": us.Distribution.uniform(range(2**64 - 700, 2**64 + 900)),
    "skewed": us.Distribution(np.exp(12 * RNG.normal(size=1500)), normalize=True),
    "infinite": us.Distribution(stats.poisson(40)),
    "pieces": us.Distribution._from_pieces(np.array([0, 10, 200, 1500]), np.array([0.02, 0.002, 0.0003])),
    "missing": us.Distribution({None: 50} | {float(i): i + 1 for i in range(70)}),
    "text": us.Distribution({None: 9, "": 3, "é": 2} | {f"w{i}": i % 7 + 1 for i in range(200)}),
    "tuples": us.Distribution.uniform(list(itertools.product("abc", range(5), range(5)))),
}


def evidence_for(name, two):
    reference, rng = REFERENCES[name], np.random.default_rng(1)
    a, b = us.count(reference.rvs(3000, rng)), us.count(reference.rvs(2000, rng))
    aligned = align(a, b)
    return from_pair(aligned, aligned.first) if two else from_placement(place(a, reference))


@pytest.mark.parametrize("two", [False, True])
@pytest.mark.parametrize("name", REFERENCES)
def test_groups_are_what_they_say(name, two):
    evidence, rng = evidence_for(name, two), np.random.default_rng(2)
    masses, counts = evidence.line.every_cell()
    checks = list(grouping_checks(evidence))
    found = [each for check in checks if isinstance(check, SearchCheck) for each in check.find()]
    for check in checks + found:
        if isinstance(check, SearchCheck | RatioCheck):
            continue
        if isinstance(check, PartitionCheck):
            assert check.masses.sum() == pytest.approx(evidence.null.whole, rel=1e-12)
            assert check.counts.sum() == evidence.null.samples
            continue
        assert np.sum(check.shares * np.ones(len(check.masses))) <= 1 + 1e-12
        members = rng.permutation(np.flatnonzero(check.masses))[:25]
        chosen = [(check, member) for member in members]
        chosen += [(check.sharpen(member), 0) for member in members[:2] if check.sharpen]
        for family, member in chosen:
            inside = family.group(member).holds(np.arange(len(masses)))
            assert family.masses[member] == pytest.approx(masses[inside].sum(), rel=1e-12, abs=0)
            assert family.counts[member] == counts[inside].sum()


@pytest.mark.parametrize("name", REFERENCES)
def test_weights_ignore_the_data(name):
    def weights(seed):
        counts = us.count(REFERENCES[name].rvs(5, np.random.default_rng(seed)))
        placed = place(us.Counts({label: 100 * count for label, count in counts.items()}), REFERENCES[name])
        return [check.weight for check in grouping_checks(from_placement(placed))]

    assert weights(1) == weights(2)


def test_shuffle_masses_are_those_of_all_orders():
    orders = us.count(itertools.permutations("abcde"))
    *_, family = grouping_checks(from_placement(place(orders, us.Distribution.uniform(math.factorial(5)))))
    assert isinstance(family, GroupCheck)
    assert family.counts == pytest.approx(120 * family.masses)
    assert family.shares.sum() == pytest.approx(1)
