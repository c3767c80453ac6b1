"""The e-values are martingales, or lie below one: by enumeration, by mpmath and by seeded simulation."""

import itertools
import math
from dataclasses import replace
from functools import cache

import mpmath
import numpy as np
import pytest
from scipy import stats

import urnstat as us
from urnstat._data import align, place
from urnstat._groups import bets, e_values, groupings, round_ranges
from urnstat._groups.bets import Stakes
from urnstat._groups.evidence import from_pair, from_placement
from urnstat._groups.groups import GroupCheck, PartitionCheck
from urnstat._hypothesis_tests.goodness_of_fit.anytime import OneSampleLook
from urnstat._intervals import confidence_sequences as bounds

MASSES = np.array([0.6, 0.3, 0.1])
ONE_SAMPLE = {
    "dirichlet": lambda x: e_values.log_dirichlet_e_value(x, MASSES, np.ones(3), 2.0),
    "focused": lambda x: e_values.log_dirichlet_e_value(x, MASSES, np.ones(3), 2.0, focused=True),
    "group": lambda x: e_values.log_binomial_e_value(x[1:2], x.sum(), MASSES[1:2])[0],
    "trend": lambda x: e_values.log_trend_e_value(x, MASSES, np.array([0.0, 1, 5])),
}


@pytest.mark.parametrize("name", ONE_SAMPLE)
def test_the_next_draw_leaves_each_e_value_unchanged_on_e_value(name):
    e_value = ONE_SAMPLE[name]
    assert e_value(np.zeros(3)) == pytest.approx(0, abs=1e-12)
    for counts in map(np.array, [*itertools.product([0.0, 1, 2, 7], repeat=3), (6e8, 3.0003e8, 1e8)]):
        following = MASSES @ np.exp([e_value(counts + step) - e_value(counts) for step in np.eye(3)])
        assert following == pytest.approx(1, abs=1e-9 + 1e-14 * counts.sum())


@pytest.mark.parametrize("start", [1e-30, 0.3, 29.9, 30.1, 1e4, 1e15, 1e70])
@pytest.mark.parametrize("steps", [2, 50, 10**6, 10**12])
def test_rising_factorials_against_mpmath(start, steps):
    with mpmath.workdps(120):
        a = mpmath.mpf(start)
        exact = float(mpmath.loggamma(a + steps) - mpmath.loggamma(a) - steps * mpmath.log(a))
    found = e_values._log_rising(np.array([start]), np.array([float(steps)]))[0]
    assert found == pytest.approx(exact, rel=1e-14, abs=1e-12 + 1e-15 * steps)


def test_no_rule_for_stopping_one_sample_wins():
    """The best rule for stopping, found by backward induction, leaves the whole e-value's mean at most 1."""
    reference = us.Distribution(MASSES)

    @cache
    def worth(counts):
        now = (
            math.exp(us.identity_test(us.Counts(counts), reference, anytime=True).statistic)
            if any(counts)
            else 0
        )
        if sum(counts) == 9:
            return now
        return max(now, MASSES @ [worth(tuple((counts + step).tolist())) for step in np.eye(3, dtype=int)])

    assert 0.85 < worth((0, 0, 0)) <= 1


def best_play(log_value, first_mass, second_mass, most):
    """The mean of a value under the best rule for which sample draws next, and when to stop."""
    worth = {}
    for a, b in itertools.product(range(most, -1, -1), repeat=2):
        x, y = np.indices((a + 1, b + 1), dtype=float)
        options = [np.exp(log_value(a, b, x.ravel(), y.ravel())).reshape(x.shape) if a and b else 0 * x]
        if a < most:
            options.append(first_mass * worth[a + 1, b][1:] + (1 - first_mass) * worth[a + 1, b][:-1])
        if b < most:
            options.append(second_mass * worth[a, b + 1][:, 1:] + (1 - second_mass) * worth[a, b + 1][:, :-1])
        worth[a, b] = np.max(options, axis=0)
    return worth[0, 0].item()


def within(low, high, value):
    """A value of the bets of one bracket, which has all the weight. Outside the bracket it counts as 0."""

    def log_value(a, b, x, y):
        return value(Stakes(a, b, low, high, 1.0), x, y) if low <= b / (a + b) <= high else x - np.inf

    return log_value


@pytest.mark.parametrize("mass", [0.02, 0.3, 0.5])
@pytest.mark.parametrize("bracket", [(0.46, 0.54), (0.0, 0.25), (0.5, 0.75)])
def test_no_order_of_arrival_wins_on_a_group(mass, bracket):
    assert 0.9 < best_play(within(*bracket, Stakes.log_group_e_value), mass, mass, 12) <= 1


@pytest.mark.parametrize(("mass", "bracket"), [(0.5, (0.46, 0.54)), (0.1, (0.2, 0.4))])
def test_no_order_of_arrival_wins_on_all_outcomes_at_once(mass, bracket):
    def value(bets, first, second):
        pairs = zip(np.c_[first, bets.a - first], np.c_[second, bets.b - second], strict=True)
        return [
            bets.log_product_e_value(x[x + y > 0], y[x + y > 0], np.ones((x + y > 0).sum())) for x, y in pairs
        ]

    assert 0.9 < best_play(within(*bracket, value), mass, mass, 6) <= 1


def test_no_order_of_arrival_breaks_the_bound_on_a_gap():
    def misses(bets, first, second):
        wrong = (bets.least_gap(first, second, 0.9) > 0.2) | (bets.most_gap(first, second, 0.9) < 0.2)
        return np.where(wrong, 0, -np.inf)

    assert 0 < best_play(within(0.4, 0.6, misses), 0.6, 0.4, 20) <= 0.9


@pytest.mark.parametrize("mass", [0.01, 0.4])
def test_bounds_on_a_probability_hold_at_every_size_together(mass):
    alive = np.ones(1)
    for size in range(1, 200):
        alive, counts = np.convolve(alive, [1 - mass, mass]), np.arange(size + 1)
        alive *= (bounds.least(counts, size, 0.25) <= mass) & (mass <= bounds.most(counts, size, 0.25))
    assert 0.5 <= alive.sum() < 1


def test_the_weights_total_at_most_one():
    assert sum(weight for *_, weight in bets._EVEN + bets._GRIDS) == pytest.approx(1)
    assert all(seen * e_values.share_of_one(seen) < 0.5 for seen in (1, 2, 3, 50, 10**9))
    assert (np.diff([e_values.share_of_one(seen) for seen in range(1, 99)]) < 0).all()
    decimals = np.outer(
        [-1, 1], np.outer(10.0 ** np.arange(-8, 4), np.arange(1000, 10_000, 1)).ravel()
    ).ravel()
    assert 0.7 < round_ranges._round_numbers(decimals[::10])[1].sum() <= 1


REFERENCES = {
    "infinite": stats.poisson(20),
    "sloping": np.arange(1, 3001) / 4_501_500,
    "skewed": us.Distribution(1 / np.arange(1, 2001), normalize=True),
    "sparse": us.Distribution.uniform(2**32),
    "text": {f"w{number**3}": 1 / number for number in range(1, 300)},
    "tuples": us.Distribution.uniform(list(itertools.permutations(range(4)))),
    "missing": dict.fromkeys([*range(40), None], 1),
}


@pytest.mark.parametrize("name", REFERENCES)
def test_groups_and_weights_follow_the_reference_alone(name, monkeypatch):
    """At one look they may follow the sample size. Here they must not."""
    reference, rng = us.Distribution(REFERENCES[name]), np.random.default_rng(0)
    few, many, heaped = (us.count(reference.rvs(size, rng=rng)) for size in (3, 20_000, 5))
    heaped = us.Counts(dict.fromkeys(heaped, 10**6))
    # A search lists only some of its groups, and is tested below.
    monkeypatch.setattr(groupings, "_searched", lambda checks: checks)

    def plan(counts):
        """What must be fixed, and the count of each group."""
        evidence = from_placement(place(counts, reference))
        singles, *others = groupings.one_growing_sample(evidence, 1.0)
        assert sum(check.weight for check in [singles, *others]) == pytest.approx(1)
        # Single outcomes are listed as they come, each with a share that its mass fixes.
        assert singles.shares == pytest.approx((singles.masses + 1 / evidence.line.size) / 2)
        fixed = [
            [np.copy(getattr(check, part, 0)).tolist() for part in ("weight", "masses", "shares", "slopes")]
            for check in others
        ]
        return (singles.weight, fixed), np.concatenate([getattr(check, "counts", []) for check in others])

    plans, seen = zip(*map(plan, [few, many, heaped, few + many + heaped]), strict=True)
    assert all(other == plans[0] for other in plans)
    # A group that moved with the data could keep its mass, but its counts would not add up.
    assert np.array_equal(sum(seen[:3]), seen[3])


def test_what_a_search_finds_weighs_the_same_at_any_sample_size():
    faulty = 100 + 30 * (np.arange(4096) % 37 == 0)

    def found(scale):
        checks = OneSampleLook(
            from_placement(place(us.Counts(faulty * scale), us.Distribution.uniform(4096)))
        ).checks()
        return [
            (c.weight, c.masses.tobytes(), np.asarray(getattr(c, "shares", 0)).tobytes()) for c in checks[1:]
        ]

    assert found(1) == found(1000)


def growing_checks(first, second):
    aligned = align(us.Counts(first), us.Counts(second))
    return groupings.two_growing_samples(from_pair(aligned, aligned.first)), aligned.outcomes.labels.tolist()


GROWING = {
    "integers": ([*range(0, 60, 2)], [2**40, -7, *range(61, 700)]),
    "reals": ([0.37 * k for k in range(12)], [1e9, *(0.011 * k for k in range(1, 300))]),
    "text": ([a + b + "z" for a in "abc" for b in "pqrs"], ["a much longer label", "é", "ap", "aqq", "bt"]),
    "dice": ([*itertools.product(range(2), repeat=4)], [*itertools.product(range(3), repeat=4)]),
    "tuples": ([*itertools.product(range(3), repeat=2)], [(5, "x"), (2, 7), (-1, 0.5)]),
}


@pytest.mark.parametrize("name", GROWING)
def test_two_samples_weights_ignore_the_counts(name):
    def plan(seed):
        labels = [*GROWING[name][0], *GROWING[name][1]]
        counts = np.random.default_rng(seed).integers(1, 10**seed, (2, len(labels))).tolist()
        checks, _ = growing_checks(*(dict(zip(labels, row, strict=True)) for row in counts))
        assert sum(check.weight for check in checks) <= 1
        # Of the cuts at round numbers, those near the pooled quantiles are computed.
        return [
            (check.weight, len(check.masses) if isinstance(check, PartitionCheck) else 0) for check in checks
        ]

    assert plan(1) == plan(4)


@pytest.mark.parametrize("name", GROWING)
def test_new_labels_change_no_weight_that_was_already_staked(name, monkeypatch):
    """Only the chance of a mark, `share_of_one`, may follow the number of kinds. Here it is held still."""
    for module in "singles", "kinds", "windows":
        monkeypatch.setattr(f"urnstat._groups.{module}.share_of_one", lambda _: 1e-9)
    early, later = GROWING[name]

    def staked(labels):
        """For each group, the early labels in it and its weight."""
        checks, order = growing_checks(*[dict.fromkeys(labels, 1)] * 2)
        positions = np.array([order.index(label) for label in early])
        for check in checks:
            if isinstance(check, GroupCheck) and len(check.masses) < 1000:
                for member, weight in enumerate(check.weight * check.shares * np.ones(len(check.masses))):
                    group = check.group(member)
                    yield group.description, group.holds(positions).tobytes(), float(f"{weight:.9g}")

    before, after = {}, {}
    for weights, labels in (before, early), (after, early + later):
        for description, inside, weight in staked(labels):
            # Ranges are named by their labels, and steps have a weight for each modulus.
            if not any(word in description for word in ("below", "or more", " from ", "cyclically")):
                weights.setdefault((description, inside), set()).add(weight)
    shared = before.keys() & after.keys()
    assert len(shared) >= len(early)
    assert all(before[key] & after[key] for key in shared)


def test_a_cut_weighs_the_same_whatever_labels_have_come():
    def cuts(values):
        return dict(zip(*round_ranges._round_numbers(np.unique(values) + 0.0), strict=True))

    few, many = cuts([3, 120, 0.25]), cuts([*range(500), 0.25, 1e9])
    assert few == {cut: many[cut] for cut in few}


@pytest.mark.parametrize("labels", [(0, 1, 4), ("aa", "ab", "b"), ((0, 1), (1, 0), (1, 1))])
def test_no_order_of_arrival_wins_on_all_groupings_together(labels, monkeypatch):
    """The best rule for which sample draws next and when to stop, while new labels come, by induction."""
    every = [replace(grouping, fewest_outcomes=1) for grouping in groupings.GROUPINGS]
    monkeypatch.setattr(
        groupings, "GROUPINGS", [groupings.SINGLES, *(g for g in every if g != groupings.SINGLES)]
    )
    monkeypatch.setattr(round_ranges, "FEW_CELLS", 0)
    monkeypatch.setattr(e_values, "leading", lambda _, check, *__: np.flatnonzero(check.masses))

    @cache
    def worth(a, b):
        options = [0.0]
        if any(a) and any(b):
            samples = (dict(zip(labels, counts, strict=True)) for counts in (a, b))
            options.append(math.exp(us.two_sample_test(*samples, anytime=True).statistic))
        if sum(a) < 3:
            options.append(MASSES @ [worth(tuple((a + step).tolist()), b) for step in np.eye(3, dtype=int)])
        if sum(b) < 3:
            options.append(MASSES @ [worth(a, tuple((b + step).tolist())) for step in np.eye(3, dtype=int)])
        return max(options)

    assert 0.05 < worth((0, 0, 0), (0, 0, 0)) <= 1


def test_thousands_of_looks_seldom_alarm():
    """Ville's bound is nearly reached by a coin, so this also shows that little is thrown away."""
    rng, sizes = np.random.default_rng(0), np.unique(np.geomspace(1, 1e7, 2500).astype(int))
    heads = rng.binomial(np.diff(sizes, prepend=0), 0.5, (40, len(sizes))).cumsum(axis=1).astype(float)
    reached = [
        e_values.log_binomial_e_value(run, sizes, np.array(0.5)).max() >= -math.log(0.3) for run in heads
    ]
    assert 0.1 <= np.mean(reached) <= 0.4


@pytest.mark.parametrize("fixed", [None, 300])
def test_two_samples_with_ever_more_labels_seldom_alarm(fixed):
    rng, alarms = np.random.default_rng(1), 0
    for _ in range(6):
        a, b = rng.zipf(1.5, (2, 3000))
        looks = (
            us.two_sample_test(us.count(a[: fixed or size]), us.count(b[:size]), anytime=True)
            for size in 3 ** np.arange(8)
        )
        alarms += any(look.pvalue <= 0.2 or look.distance(0.8).low > 0 for look in looks)
    assert alarms <= 1
