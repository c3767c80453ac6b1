"""The averages are martingales, or lie below one: by enumeration, by mpmath and by seeded simulation."""

import itertools
import math
from collections import Counter
from functools import cache

import mpmath
import numpy as np
import pytest
from scipy import stats

import urnstat as us
from urnstat._data import align, place
from urnstat._groups import bets, e_values, label_groups, number_line
from urnstat._groups.bets import Stakes
from urnstat._groups.evidence import from_pair, from_placement
from urnstat._groups.groups import PartitionCheck, SearchCheck, log_shares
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
def test_the_next_draw_leaves_each_average_unchanged_on_average(name):
    average = ONE_SAMPLE[name]
    assert average(np.zeros(3)) == pytest.approx(0, abs=1e-12)
    for counts in map(np.array, [*itertools.product([0.0, 1, 2, 7], repeat=3), (6e8, 3.0003e8, 1e8)]):
        following = MASSES @ np.exp([average(counts + step) - average(counts) for step in np.eye(3)])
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
    """The best rule for stopping, found by backward induction, leaves the whole average's mean at most 1."""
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
    assert sum(label_groups.WEIGHTS.values()) == pytest.approx(1)
    assert sum(weight for *_, weight in bets._EVEN + bets._GRIDS) == pytest.approx(1)
    assert all(seen * e_values.share_of_one(seen) < 0.5 for seen in (1, 2, 3, 50, 10**9))
    assert (np.diff([e_values.share_of_one(seen) for seen in range(1, 99)]) < 0).all()
    decimals = np.outer(
        [-1, 1], np.outer(10.0 ** np.arange(-8, 4), np.arange(1000, 10_000, 1)).ravel()
    ).ravel()
    assert 0.7 < number_line._round_numbers(decimals[::10])[1].sum() <= 1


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
def test_groups_and_weights_follow_the_reference_alone(name):
    """The checks come from the default test, where they may follow the sample size. Here they must not."""
    reference, rng = us.Distribution(REFERENCES[name]), np.random.default_rng(0)
    few, many, heaped = (us.count(reference.rvs(size, rng=rng)) for size in (3, 20_000, 5))
    heaped = us.Counts(dict.fromkeys(heaped, 10**6))

    def plan(counts):
        """What must be fixed, and the count of each group."""
        look = OneSampleLook(from_placement(place(counts, reference)))
        assert look._cells_weight + sum(check.weight for check in look._checks()) <= 1 + 1e-9
        singles, *others = look._listed()
        # Single outcomes are listed as they come, each with a share that its mass fixes.
        assert singles.shares == pytest.approx((singles.masses + 1 / look.evidence.line.size) / 2)
        for check in look._checks():
            if isinstance(check, PartitionCheck):
                assert (check.masses.sum(), check.counts.sum()) == pytest.approx((1, counts.total))
            else:
                assert np.exp(log_shares(check)).sum() <= 1 + 1e-9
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
    values = np.arange(4096)
    faulty = 100 + 30 * (values % 37 == 0) + 20 * (np.bitwise_count(values & 0x155) % 2)

    def found(scale):
        look = OneSampleLook(from_placement(place(us.Counts(faulty * scale), us.Distribution.uniform(4096))))
        searches = [check for check in look._listed() if isinstance(check, SearchCheck)]
        checks = [check for search in searches for check in search.find()]
        return {(c.weight, c.masses.tobytes(), np.asarray(getattr(c, "shares", 0)).tobytes()) for c in checks}

    assert len(found(1)) >= 5
    assert found(1) <= found(1000)


@pytest.mark.parametrize(
    ("early", "later"),
    [
        (["a", "b", "cd"], ["a much longer label", "é"]),
        ([0, 1, 2, 3], [2**40, -7, *range(200)]),
        ([(0, 1), (1, 1)], [(5, "x"), (2, 2)]),
    ],
)
def test_a_rule_weighs_the_same_whatever_labels_have_come(early, later):
    def weights(labels):
        counts = us.Counts(dict.fromkeys(labels, 1))
        return Counter(weight for weight, _ in label_groups._rules(align(counts, counts).outcomes))

    assert Counter() < weights(early) <= weights(early + later)


def test_a_cut_weighs_the_same_whatever_labels_have_come():
    def cuts(values):
        counts = us.count(values)
        aligned = align(counts, counts)
        assert (
            sum(check.weight for check in label_groups.grouping_checks(from_pair(aligned, aligned.first)))
            <= 1
        )
        return dict(zip(*number_line._round_numbers(np.unique(values) + 0.0), strict=True))

    few, many = cuts([3, 120, 0.25]), cuts([*range(500), 0.25, 1e9])
    assert few == {cut: many[cut] for cut in few}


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
