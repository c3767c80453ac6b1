"""Each grouping on its own: its groups are what they say, and it spends no more than its weight."""

import itertools
import math
from dataclasses import replace
from decimal import Decimal
from functools import cache

import numpy as np
import pytest
from oracles import hypergeometric_outcomes, multinomial_outcomes
from scipy import stats

import urnstat as us
from urnstat._data import align, place
from urnstat._groups import scattered
from urnstat._groups.evidence import Evidence, Line, from_pair, from_placement
from urnstat._groups.groupings import GROUPINGS, grouping_checks
from urnstat._groups.groups import Group, GroupCheck, PartitionCheck, SearchCheck, strongest
from urnstat._groups.nulls import Draws, Shuffles
from urnstat._groups.periods import period_checks
from urnstat._groups.shuffles import shuffle_checks

RNG = np.random.default_rng(0)
REFERENCES = {
    "range": us.Distribution.uniform(range(-300, 1777)),
    "stepped range": us.Distribution.uniform(range(5, 3000, 7)),
    "past 64 bits": us.Distribution.uniform(range(2**64 - 700, 2**64 + 900)),
    "wide": us.Distribution.uniform(RNG.choice(2**62, 400, replace=False).tolist()),
    "skewed": us.Distribution(np.exp(12 * RNG.normal(size=1500)), normalize=True),
    "infinite": us.Distribution(stats.poisson(40)),
    "pieces": us.Distribution._from_pieces(np.array([0, 10, 200, 1500]), np.array([0.02, 0.002, 0.0003])),
    "missing": us.Distribution({None: 50} | {float(i): i + 1 for i in range(70)}),
    "reals": us.Distribution.uniform([-np.inf, *RNG.lognormal(0, 3, 300).tolist(), 1e200]),
    "text": us.Distribution({None: 9, "": 3, "é": 2} | {f"a long word {i}": i % 7 + 1 for i in range(200)}),
    "tuples": us.Distribution.uniform(list(itertools.product("abc", range(5), range(5)))),
    "dice": us.Distribution(dict.fromkeys([None, *itertools.product(range(1, 4), repeat=4)], 1)),
    "orders": us.Distribution.uniform(list(itertools.permutations("abcd"))),
}
NULLS = ("one sample", "two samples", "growing")


@cache
def evidence_for(name, null):
    reference, rng = REFERENCES[name], np.random.default_rng(1)
    a, b = us.count(reference.rvs(3000, rng)), us.count(reference.rvs(2000, rng))
    if null == "one sample":
        return from_placement(place(a, reference))
    aligned = align(a, b)
    return replace(from_pair(aligned, aligned.first), growing=null == "growing")


def against(counts, weights):
    return from_placement(place(us.Counts(counts), us.Distribution(weights, normalize=True)))


def listed(grouping, evidence):
    """The checks that a grouping yields for a weight of 1, and those that its searches find."""
    if evidence.growing and not grouping.fixed_in_advance:
        return [], []
    checks = list(grouping.checks(evidence, 1.0))
    return checks, [(check, check.find()) for check in checks if isinstance(check, SearchCheck)]


@pytest.mark.parametrize("grouping", GROUPINGS, ids=lambda grouping: grouping.name)
def test_a_grouping_spends_no_more_than_its_weight(grouping):
    shuffled = us.count(itertools.permutations("abcde"))
    sparse = [f"a long word {i}" for i in range(500)]
    cases = [*itertools.starmap(evidence_for, itertools.product(REFERENCES, NULLS))]
    cases.append(from_placement(place(shuffled, us.Distribution.uniform(120))))
    cases.append(from_placement(place(us.count(["a long word 1"] * 40), us.Distribution.uniform(sparse))))
    levels = us.Counts({"low": 5, "middle": 9, "high": 7})._in_order(("low", "middle", "high"))
    cases.append(from_placement(place(levels, us.Distribution.uniform(list(levels))).in_declared_order()))
    most = 0
    for evidence in cases:
        checks, searches = listed(grouping, evidence)
        most = max(most, sum(check.weight for check in checks))
        for search, found in searches:
            assert sum(check.weight for check in found) <= search.weight * (1 + 1e-12)
        for check in checks + [check for _, found in searches for check in found]:
            if isinstance(check, GroupCheck):
                assert np.sum(check.shares * np.ones(len(check.masses))) <= 1 + 1e-12
    assert 0 < most <= 1 + 1e-12


@pytest.mark.parametrize("null", NULLS)
@pytest.mark.parametrize("name", REFERENCES)
def test_groups_are_what_they_say(name, null):
    evidence, rng = evidence_for(name, null), np.random.default_rng(2)
    masses, counts = evidence.line.every_cell()
    for grouping in GROUPINGS:
        checks, searches = listed(grouping, evidence)
        for check in checks + [check for _, found in searches for check in found]:
            if isinstance(check, PartitionCheck) and not evidence.growing:
                assert check.masses.sum() == pytest.approx(evidence.null.whole, rel=1e-12)
                assert check.counts.sum() == evidence.null.samples
            if not isinstance(check, GroupCheck):
                continue
            members = rng.permutation(np.flatnonzero(check.masses))[:12]
            chosen = [(check, member) for member in members]
            chosen += [(check.sharpen(member), 0) for member in members[:2] if check.sharpen]
            for own, member in chosen:
                inside = own.group(member).holds(np.arange(len(masses)))
                assert own.masses[member] == pytest.approx(masses[inside].sum(), rel=1e-12, abs=0)
                assert own.counts[member] == counts[inside].sum()


@pytest.mark.parametrize("name", REFERENCES)
def test_weights_ignore_the_data(name):
    def weights(seed):
        counts = us.count(REFERENCES[name].rvs(5, np.random.default_rng(seed)))
        placed = place(us.Counts({label: 100 * count for label, count in counts.items()}), REFERENCES[name])
        return [check.weight for check in grouping_checks(from_placement(placed))]

    assert weights(1) == weights(2)


@pytest.mark.parametrize("two", [False, True])
def test_a_check_holds_its_level_on_both_sides(two):
    """Over every table, with each of three outcomes as a group. A one-sided charge would overspend."""
    masses = np.array([40.0, 35, 45]) if two else np.array([0.3, 0.3, 0.4])
    tables, logs = hypergeometric_outcomes(55, masses) if two else multinomial_outcomes(50, masses)
    null = Shuffles(55, 120) if two else Draws(50)
    checks = (GroupCheck(1.0, masses, 1.0 * table, 1 / 3, lambda _: Group("", np.isnan)) for table in tables)
    found = np.array([strongest(null, [check], 1.0, 0.0) for check in checks])
    for level in 0.1, 0.02, 0.001:
        assert level / 4 < np.exp(logs[found <= math.log(level)]).sum() <= level


def test_shares_that_overspend_are_refused():
    check = GroupCheck(1.0, np.full(3, 1 / 3), np.full(3, 5.0), 0.4, lambda _: Group("", np.isnan))
    with pytest.raises(RuntimeError, match="1.2 of its alpha"):
        strongest(Draws(15), [check], 1.0, 0.0)


@pytest.mark.parametrize(("cycles", "rivals"), [(20.3, 4 * 64), (301.7, 4 * 1024 / 2)])
def test_a_wave_pays_for_every_frequency_and_phase(cycles, rivals):
    counts = np.rint(100 + 5 * np.sin(2 * np.pi * cycles * np.arange(1024) / 1024)).astype(int)
    (search,) = period_checks(against(counts, np.ones(1024)), 1.0)
    arcs, trend = search.find()
    assert arcs.shares * len(arcs.masses) == 1
    assert 0.99 < 2 * rivals * (arcs.weight + 8 * trend.weight) <= 1
    assert float(arcs.group(0).description.split()[-1]) == pytest.approx(1024 / cycles, rel=0.007)


@pytest.mark.parametrize("modulus", [9, 67, 71, 127, 251])
def test_every_modulus_below_256_is_checked(modulus):
    values = np.random.default_rng(0).integers(2**32, size=45 * modulus)
    result = us.uniformity_test(values[values % modulus != 5], 2**32)
    assert result.pvalue < 1e-6
    assert result.findings[0].description == f"values equal to 5 mod {modulus}"


@pytest.mark.parametrize("two", [False, True])
def test_the_scattered_likelihood_ratio_is_an_e_value(two):
    masses = np.array([7.0, 7, 9, 8]) if two else np.array([0.2, 0.2, 0.25, 0.35])
    tables, logs = hypergeometric_outcomes(14, masses) if two else multinomial_outcomes(12, masses)
    null = Shuffles(14, 31) if two else Draws(12)

    def mean(runs):
        lines = (Line.listed(masses, table) for table in tables)
        return np.exp(
            logs + [scattered.log_ratio(Evidence(null, line, str, None), runs) for line in lines]
        ).sum()

    assert 0.1 < mean(np.ones(4, dtype=bool)) <= 1
    assert two or mean(np.arange(4) == 0) == pytest.approx(1)


def test_shuffle_masses_are_those_of_all_orders():
    orders = us.count(itertools.permutations("abcde"))
    (check,) = shuffle_checks(from_placement(place(orders, us.Distribution.uniform(120))), 1.0)
    assert check.counts == pytest.approx(120 * check.masses)


def test_shuffles_pay_for_reading_their_items_off_the_data():
    orders = us.count([(0, *order) for order in itertools.permutations(range(1, 8))][::250])
    evidence = from_placement(place(orders, us.Distribution.uniform(math.factorial(8))))
    (check,) = shuffle_checks(evidence, 1.0)
    adjusted = (1 / 8) ** 21 * 2 / check.shares[0]
    assert strongest(evidence.null, [check], 1.0, 0) == pytest.approx(math.log(adjusted) * 20 / 21)


@pytest.mark.parametrize("anytime", [False, True])
@pytest.mark.parametrize(
    "items",
    [
        [-0.5 * k for k in range(30, 0, -1)],
        [k if k % 2 else k + 0.5 for k in range(-12, 18)],
        [Decimal(k) / 4 for k in range(-50, 100, 5)],
        [*(str(k / 2) for k in range(-25, 4)), None],
        [(k, "x") for k in range(-12, 18)],
    ],
)
def test_the_items_of_tuples_are_ordered_by_value(items, anytime):
    a, b = np.random.default_rng(0).integers(30, size=(2, 600, 2))
    b[:300].sort(axis=1)
    first, second = (us.count([(items[i], items[j]) for i, j in rows]) for rows in (a, b))
    finding = us.two_sample_test(first, second, anytime=anytime).findings[0]
    falling = "sorts after" in finding.description
    assert falling or finding.description.endswith(
        ("sorts before that at index 1", " rising step", " rising steps")
    )
    inside = [np.sum(rows[:, 0] > rows[:, 1] if falling else rows[:, 0] < rows[:, 1]) for rows in (a, b)]
    assert finding.observed in (inside[0], 600 - inside[0])
