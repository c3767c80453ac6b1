"""Tests that hold at every look: samples needed, false alarms and time.

Usage: python benchmarks/anytime.py faults|groupings|few|many|alarms|stopping|speed [RUNS]
`few`, `many` and `speed` need Lindon and Malek's test: pip install savvi
"""

import bisect
import itertools
import math
import sys
import time

import numpy as np
import power
from common import print_table
from faults import Fault, changed, listed, unlisted
from scipy import stats

import urnstat as us

ALPHA = 0.001


def needed(test, fault, runs):
    """Samples at which the median p-value of one look is `ALPHA`. Looking earlier as well can only help."""

    def shifted(fault, samples):
        run = test(fault, samples)
        return lambda rng: run(rng) + power.LOG_LEVEL - math.log(ALPHA)

    return power.samples_needed(shifted, fault, runs)


def anytime(fault, samples):
    reference = us.Distribution(power.labelled(fault, fault.reference))

    def run(rng):
        return us.identity_test(
            power.draw(fault, samples, fault.actual, rng), reference, anytime=True
        ).log_pvalue

    return run


def anytime_pair(fault, samples):
    def run(rng):
        a, b = (power.draw(fault, samples, source, rng) for source in (fault.reference, fault.actual))
        return us.two_sample_test(a, b, anytime=True).log_pvalue

    return run


def faults(runs=24):
    tests = power.chi_squared, anytime, power.contingency, anytime_pair
    for title, cases in ("Known fault", listed()), ("New fault", unlisted()):
        sizes = np.array([[needed(test, fault, runs) for test in tests] for fault in cases])
        gains = sizes[:, ::2] / sizes[:, 1::2]
        rows = [
            (fault.name, *map(round, row), *gain)
            for fault, row, gain in zip(cases, sizes, gains, strict=True)
        ]
        rows.append(("Geometric mean", *[""] * 4, *stats.gmean(gains)))
        print_table(
            [title, "Chi-squared", "Anytime", "Two: chi-squared", "Anytime", "Gain", "Two: gain"], rows
        )


def grouping_faults():
    """One or more faults in each grouping that is fixed in advance."""
    rng, steps = np.random.default_rng(4), np.arange

    def fault(name, labels, where, factor, reference=None):
        reference = np.ones(len(labels)) if reference is None else reference
        inside = np.array([where(label) for label in labels])
        return Fault(name, reference, changed(reference, inside, factor), list(labels))

    wide, zipf = rng.choice(2**40, 3000, replace=False).tolist(), 1 / steps(1, 3001)
    reals, skewed = rng.normal(size=4000).tolist(), rng.lognormal(0, 3, 4000).tolist()
    days = (np.datetime64("2019-01-01") + steps(2000)).tolist()
    words = sorted(
        {"".join(rng.choice(list("abcdefghijklmnopqrst"), size)) for size in rng.integers(3, 9, 3000)}
    )
    keys = [f"customer-{number:05}" for number in range(3000)]
    dice, orders = list(itertools.product(range(1, 7), repeat=4)), list(itertools.permutations("abcdef"))
    moved = rng.random(37) < 0.5
    return [
        fault("A coin, 55 to 45", range(2), lambda v: v == 0, 1.22),
        fault("One face of a die never comes", range(6), lambda v: v == 2, 0),
        fault("One of 3,000 is 30 times as common", range(3000), lambda v: v == 1234, 30),
        fault("The 20th word is 40% rarer", words, lambda w: w == words[19], 0.6, zipf[: len(words)]),
        fault("Missing values double", [*range(200), None], lambda v: v is None, 2),
        fault("Half of 500 labels, at random, up 30%", keys[:500], lambda _: rng.random() < 0.5, 1.3),
        fault("Odd values up 20%", wide, lambda v: v % 2 == 1, 1.2),
        fault("Bit 29 is stuck", wide, lambda v: v >> 29 & 1 == 1, 0),
        fault("Bit 7 up 10%", range(4096), lambda v: v & 128 > 0, 1.1),
        fault("Bits 10 and 13 agree 20% more", wide, lambda v: (v >> 10 ^ v >> 13) & 1 == 0, 1.2),
        fault("A second byte of 9 is 4 times as common", wide, lambda v: v >> 8 & 255 == 9, 4),
        fault("No value is 5 mod 37", range(5000), lambda v: v % 37 == 5, 0),
        fault("3 mod 71 doubles", wide, lambda v: v % 71 == 3, 2),
        fault("No value is 100 mod 211", range(20_000), lambda v: v % 211 == 100, 0),
        fault("Multiples of 5 up 30%", range(100), lambda v: v % 5 == 0, 1.3),
        fault("Half of the residues mod 37 up 20%", range(5000), lambda v: moved[v % 37], 1.2),
        fault("The last digit 7 is 20% rarer", range(3000), lambda v: v % 10 == 7, 0.8),
        fault("The top 3% never come", range(3000), lambda v: v >= 2910, 0),
        fault("1,700 to 2,400 up 25%", range(5000), lambda v: 1700 <= v < 2400, 1.25),
        fault("2,030 to 2,070 never come", range(5000), lambda v: 2030 <= v < 2070, 0),
        fault("Reals above 0.37 up 30%", reals, lambda v: v > 0.37, 1.3),
        fault("Reals above 0.37 never come", reals, lambda v: v > 0.37, 0),
        fault("Reals from -0.13 to 0.22 double", reals, lambda v: -0.13 < v < 0.22, 2),
        fault(
            "Reals near 1e9, the top third up 30%", [1e9 + v for v in reals], lambda v: v > 1e9 + 0.43, 1.3
        ),
        fault("Skewed reals from 0.003 to 0.01 double", skewed, lambda v: 0.003 < v < 0.01, 2),
        fault("Skewed reals from 30 to 700 up 50%", skewed, lambda v: 30 < v < 700, 1.5),
        fault("Skewed reals from 0.2 to 11 up 30%", skewed, lambda v: 0.2 < v < 11, 1.3),
        fault("The days of one spring up 50%", days, lambda d: d.year == 2021 and 3 <= d.month <= 5, 1.5),
        fault("Words of 5 letters up 30%", words, lambda w: len(w) == 5, 1.3),
        fault("No word ends in 'e'", words, lambda w: w[-1] == "e", 0),
        fault("A third letter 'c' up 50%", words, lambda w: w[2] == "c", 1.5),
        fault("A first letter 'k' up 50%", words, lambda w: w[0] == "k", 1.5),
        fault("Words from 'd' to 'j' up 20%", words, lambda w: "d" <= w < "k", 1.2),
        fault("Keys 1,150 to 1,420 up 40%", keys, lambda k: keys[1150] <= k < keys[1420], 1.4),
        fault("The first 5 of 500 keys up 30%", keys[:500], lambda k: k < keys[5], 1.3),
        fault("The second of four dice shows 6 20% more", dice, lambda t: t[1] == 6, 1.2),
        fault("The last die copies the first 30% more", dice, lambda t: t[3] == t[0], 1.3),
        fault("No 2 just before a 5", dice, lambda t: t[1:3] == (2, 5), 0),
        fault("A die is one more than the last 30% more", dice, lambda t: (t[1] - t[0]) % 6 == 1, 1.3),
        fault("Four dice add up to 14 30% more", dice, lambda t: sum(t) == 14, 1.3),
        fault("Orders that fix nothing up 20%", orders, lambda t: all(map(str.__ne__, t, "abcdef")), 1.2),
    ]


def groupings(runs=40):
    """The size of two samples at which the median p-value reaches 1e-6, at one look and at every look."""

    def rows():
        ratios = []
        for fault in grouping_faults():
            tests = power.default_pair, anytime_pair
            once, always = (power.samples_needed(test, fault, runs) for test in tests)
            ratios.append(always / once)
            yield fault.name, round(once), round(always), ratios[-1]
        yield "Geometric mean", "", "", stats.gmean(ratios)
        yield "Most", "", "", max(ratios)

    print_table(["Fault", "One look", "Anytime", "Ratio"], rows())


def savvi_log_pvalue(counts, reference, strength):
    from savvi.multinomial import Multinomial

    # It wants probabilities that total exactly 1.
    exact = np.round(reference * 2**52) / 2**52
    exact[exact.argmax()] += 1 - exact.sum()
    test = Multinomial(ALPHA, exact, k=strength)
    with np.errstate(over="ignore", divide="ignore"):
        test.update(counts)
        return -np.log(test.odds)


def savvi(strength):
    def test(fault, samples):
        return lambda rng: savvi_log_pvalue(rng.multinomial(samples, fault.actual), fault.reference, strength)

    return test


def few_outcomes():
    for reference, actual in [
        ([50, 50], [60, 40]),
        ([50, 50], [52, 48]),
        ([50, 50], [50.5, 49.5]),
        ([90, 10], [88, 12]),
        ([99, 1], [98.7, 1.3]),
        ([1, 1, 1], [35, 33, 32]),
        ([10, 40, 50], [10, 30, 60]),
        ([50, 25, 25], [50, 26, 24]),
        ([1, 1, 1, 1], [24, 26, 24, 26]),
        ([1, 1, 1, 1, 1], [18, 20, 20, 20, 20]),
        ([1, 4, 9, 16, 25], [1.1, 3.8, 9.36, 15.68, 25]),
    ]:
        name = " to ".join(":".join(map(str, weights)) for weights in (reference, actual))
        yield Fault(name, np.array(reference), np.array(actual))


def on_few(fault, runs):
    """Both tests see the same counts, at sizes 10% apart, and each median is interpolated."""
    reference, gaps = us.Distribution(fault.reference), fault.actual - fault.reference
    sizes = np.round(12 * 1.1 ** np.arange(15) / (gaps**2 @ (1 / fault.reference))).astype(int)
    steps = np.diff(sizes, prepend=0)[:, None]
    paths = np.random.default_rng(0).multinomial(steps, fault.actual, (len(sizes), runs)).cumsum(axis=0)

    def crossing(test):
        medians = [-np.median([test(counts) for counts in look]) for look in paths]
        return np.interp(-math.log(ALPHA), np.maximum.accumulate(medians), sizes, right=math.inf)

    strengths = sizes[0] * 2.0 ** np.arange(-5, 2)
    best = min(crossing(lambda x, k=k: savvi_log_pvalue(x, fault.reference, k)) for k in strengths)
    ours = crossing(lambda x: us.identity_test(us.Counts(x), reference, anytime=True).log_pvalue)
    return fault.name, round(best), round(ours), ours / best


def peer_on_few(runs=201):
    print_table(
        ["Split", "savvi's best strength", "Anytime", "Ratio"],
        (on_few(fault, runs) for fault in few_outcomes()),
    )


def peer_on_many(runs=12):
    cases = [fault for fault in listed() + unlisted() if len(fault.reference) >= 1000]
    sizes = np.array([[needed(test, fault, runs) for test in (savvi(100), anytime)] for fault in cases])
    rows = [(fault.name, *map(round, row), row[1] / row[0]) for fault, row in zip(cases, sizes, strict=True)]
    rows.append(("Geometric mean", "", "", stats.gmean(sizes[:, 1] / sizes[:, 0])))
    print_table(["Fault", "savvi's default", "Anytime", "Ratio"], rows)


def growing(shares, looks, step, rng):
    return map(us.Counts, rng.multinomial(step, np.divide(shares, sum(shares)), looks).cumsum(axis=0))


def split_alarms(looks=336, step=200):
    """The exact chance that a fair split ever reaches 0.05. The test rejects beyond some gap at each look."""
    alive, flips, coin = np.ones(1), stats.binom.pmf(np.arange(step + 1), step, 0.5), us.Distribution([1, 1])
    for size in range(step, step * looks + 1, step):

        def rejects(heads, size=size):
            return us.identity_test(us.Counts([heads, size - heads]), coin, anytime=True).pvalue <= 0.05

        least = bisect.bisect(range(size), False, size // 2, key=rejects)
        alive = np.convolve(alive, flips)
        alive[least:] = alive[: size - least + 1] = 0
    return 1 - alive.sum()


def alarms(runs=60):
    """The share of runs in which any look reaches 0.05, when nothing differs."""
    rng, five = np.random.default_rng(0), [1, 2, 3, 4, 10]

    def both():
        pairs = zip(growing([9, 1], 336, 200, rng), growing([9, 1], 336, 200, rng), strict=True)
        return (us.two_sample_test(a, b, anytime=True) for a, b in pairs)

    def fixed():
        a = next(growing(five, 1, 2000, rng))
        return (us.two_sample_test(a, b, anytime=True) for b in growing(five, 2000, 10, rng))

    def rate(looks):
        return np.mean([any(result.pvalue <= 0.05 for result in looks()) for _ in range(runs)])

    def rows():
        yield "A fair split, 336 looks (exact)", split_alarms()
        yield "Two arms, 336 looks", rate(both)
        yield "One sample fixed, 2,000 looks", rate(fixed)

    print_table(["Null", "Runs that alarm"], rows())


def stopping(runs=200):
    """Users by which an even experiment on 10% against 12% reaches 0.05, with a look after every 400."""
    rng = np.random.default_rng(0)
    tests = {
        "Two samples": lambda a, b: us.two_sample_test(us.Counts(a), us.Counts(b), anytime=True),
        "The split of the buyers": lambda a, b: us.uniformity_test(
            {"A": a[0], "B": b[0]}, ["A", "B"], anytime=True
        ),
    }

    def users(test):
        counts = np.zeros(4, dtype=int)
        while not counts.any() or test(counts[:2], counts[2:]).pvalue > 0.05:
            counts += rng.multinomial(400, [0.05, 0.45, 0.06, 0.44])
        return counts.sum()

    rows = (
        (name, *map(round, np.quantile([users(test) for _ in range(runs)], [0.5, 0.8])))
        for name, test in tests.items()
    )
    print_table(["Test", "Half have stopped", "80% have"], rows)


def speed(runs=300):
    from savvi.multinomial import Multinomial

    def milliseconds(work, repeats=runs):
        work()
        start = time.process_time()
        for _ in range(repeats):
            work()
        return 1000 * (time.process_time() - start) / repeats

    def split(counts):
        return lambda: us.identity_test(counts, dict.fromkeys(counts, 1), anytime=True).pvalue

    def with_intervals():
        test = Multinomial(0.05, np.array([0.5, 0.5]))
        test.update(np.array([5200, 4800]))
        test.infer()

    two, five = {"A": 5200, "B": 4800}, dict(zip("ABCDE", [2100, 2000, 1950, 2050, 1900], strict=True))
    a, b = (us.count(draws) for draws in np.random.default_rng(0).zipf(1.2, (2, 10**6)) % 10**5)
    zipf = us.Distribution(1 / np.arange(1, 10**5 + 1), normalize=True)
    rows = [
        ("Two outcomes", milliseconds(split(two))),
        ("Five outcomes", milliseconds(split(five))),
        (
            "Two samples of five outcomes",
            milliseconds(lambda: us.two_sample_test(five, five | {"A": 2300}, anytime=True)),
        ),
        (
            "Two outcomes, with the distance",
            milliseconds(lambda: us.uniformity_test(two, ["A", "B"], anytime=True).distance()),
        ),
        (
            "savvi, p-value alone",
            milliseconds(lambda: savvi_log_pvalue(np.array([5200, 4800]), np.ones(2) / 2, 100)),
        ),
        ("savvi, with its intervals", milliseconds(with_intervals, 5)),
        ("100,000 outcomes", milliseconds(lambda: us.identity_test(a, zipf, anytime=True), 3)),
        ("Two samples of 100,000 outcomes", milliseconds(lambda: us.two_sample_test(a, b, anytime=True), 3)),
    ]
    print_table(["One look", "CPU ms"], rows)


if __name__ == "__main__":
    {
        "faults": faults,
        "groupings": groupings,
        "few": peer_on_few,
        "many": peer_on_many,
        "alarms": alarms,
        "stopping": stopping,
        "speed": speed,
    }[sys.argv[1]](*map(int, sys.argv[2:]))
