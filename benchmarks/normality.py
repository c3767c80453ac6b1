"""The power, level and speed of `family_test` for real numbers. Name the tables to print, or none for all.

The departures were written after the test's design was fixed, and played no part in tuning it.
"""

import sys
import time

import numpy as np
from common import print_table, seconds
from scipy import stats

import urnstat as us

RNG = np.random.default_rng(27)
RUNS = 200


def mixed(share, first, second):
    return lambda n: np.where(RNG.random(n) < share, first(n), second(n))


def of(law):
    return lambda n: law.rvs(n, random_state=RNG)


DEPARTURES = {
    "normal": {
        "skew normal(3)": (120, of(stats.skewnorm(3))),
        "chi-squared(6)": (40, of(stats.chi2(6))),
        "Rayleigh": (100, of(stats.rayleigh())),
        "t(9)": (300, of(stats.t(9))),
        "hyperbolic secant": (120, of(stats.hypsecant())),
        "generalised normal(4)": (200, of(stats.gennorm(4))),
        "semicircle": (100, of(stats.semicircular())),
        "normal plus exponential": (100, of(stats.exponnorm(1.0))),
        "2% shifted by 4": (150, mixed(0.02, of(stats.norm(4)), of(stats.norm()))),
        "peaks of unequal width": (70, mixed(0.35, of(stats.norm(2.4, 0.6)), of(stats.norm()))),
        "cut off at 2 and -2": (250, of(stats.truncnorm(-2, 2))),
        "Johnson SU(1, 2)": (60, of(stats.johnsonsu(1, 2))),
    },
    "exponential": {
        "sum of two, one five times as fast": (80, lambda n: RNG.exponential([1, 0.2], (n, 2)).sum(axis=1)),
        "Gompertz(1.5)": (70, of(stats.gompertz(1.5))),
        "half logistic": (200, of(stats.halflogistic())),
        "log-logistic(2)": (50, of(stats.fisk(2))),
        "inverse Gaussian(1.5)": (60, of(stats.invgauss(1.5))),
        "fatigue life(1.1)": (150, of(stats.fatiguelife(1.1))),
        "cut off at 3": (120, of(stats.truncexpon(3))),
        "F(2, 12)": (200, of(stats.f(2, 12))),
        "half t(3)": (150, lambda n: np.abs(RNG.standard_t(3, n))),
        "equal mixture of means 1 and 3": (100, mixed(0.5, of(stats.expon(0, 3)), of(stats.expon()))),
        "chi(0.7)": (150, of(stats.chi(0.7))),
        "falling triangle": (40, of(stats.triang(0))),
    },
    "lognormal": {
        "gamma(5)": (100, of(stats.gamma(5))),
        "Weibull(2)": (35, of(stats.weibull_min(2))),
        "log-logistic(3)": (300, of(stats.fisk(3))),
        "inverse gamma(4)": (100, of(stats.invgamma(4))),
        "Pareto(3)": (20, of(stats.pareto(3))),
        "log-uniform": (60, of(stats.loguniform(1, 50))),
        "shifted lognormal": (100, of(stats.lognorm(0.6, 0.3))),
        "normal(10, 2)": (80, lambda n: np.abs(RNG.normal(10, 2, n))),
        "fatigue life(2)": (300, of(stats.fatiguelife(2))),
        "Burr(2, 2)": (100, of(stats.burr12(2, 2))),
        "two lognormals": (120, mixed(0.3, of(stats.lognorm(0.4, 0, 3)), of(stats.lognorm(0.4)))),
        "F(10, 30)": (400, of(stats.f(10, 30))),
    },
}


def anderson_darling(rows, family):
    if family == "exponential":
        levels = stats.expon.cdf(np.sort(rows) / rows.mean(axis=1, keepdims=True))
    else:
        levels = stats.norm.cdf(stats.zscore(np.sort(np.log(rows)), axis=1))
    levels, odd = levels.clip(1e-15, 1 - 1e-15), 2 * np.arange(rows.shape[1]) + 1
    return -(np.log(levels) + np.log1p(-levels)[:, ::-1]) @ odd


def peer_power(rows, family):
    if family == "normal":
        return np.mean(stats.shapiro(rows, axis=1).pvalue <= 0.05)
    null = getattr(RNG, family)(size=(5000, rows.shape[1]))
    return np.mean(anderson_darling(rows, family) > np.quantile(anderson_darling(null, family), 0.95))


def rejected(rows, family, levels=(0.05,)):
    pvalues = np.array([us.family_test(row, family).pvalue for row in rows if np.ptp(row)])
    return [float(np.mean(pvalues <= level)) for level in levels]


def rounded(rows, step):
    return np.round(rows / step) * step


def power(family):
    table = []
    for name, (size, draw) in DEPARTURES[family].items():
        rows = np.array([draw(size) for _ in range(RUNS)])
        table.append([name, size, peer_power(rows, family), *rejected(rows, family)])
        if family == "normal":
            table[-1] += rejected(rounded(rows, 0.15 * rows.std()), family)
    table.append(["Mean", "", *np.mean([row[2:] for row in table], axis=0)])
    print_table([family, "Samples", "Peer", "urnstat", "In steps of 0.15 sd"][: len(table[0])], table)


def level():
    def table():
        for family, step in (("normal", 0.5), ("lognormal", 0.25), ("exponential", 0.25)):
            for size in (3, 10, 200, 5000):
                rows = getattr(RNG, family)(size=(500, size))
                rows += RNG.random((500, 1)) if family == "normal" else 0
                rows = rounded(rows, step)
                rows = rows[(rows > 0).all(axis=1)] if family == "lognormal" and size <= 10 else rows
                yield [family, step, size, *rejected(rows, family, (0.05, 0.01, 0.001))]

    print_table(["Family", "Step", "Samples", "At 0.05", "At 0.01", "At 0.001"], table())


def speed():
    def slowest(family, size, repeats):
        rows = getattr(RNG, family)(size=(repeats, size))
        return 1000 * max(
            seconds(lambda row=row: us.family_test(row, family), 1, time.process_time)
            for row in (*rows, *rows.round(2))
        )

    table = []
    for family in DEPARTURES:
        slowest(family, 10, 1)
        table.append(
            [family, slowest(family, 1000, 50), slowest(family, 10**6, 2), slowest(family, 10**7, 1)]
        )
    print_table(["Slowest run, CPU ms", "1,000", "A million", "10 million"], table)


if __name__ == "__main__":
    for name in sys.argv[1:] or [*DEPARTURES, "level", "speed"]:
        RNG = np.random.default_rng(27)
        power(name) if name in DEPARTURES else {"level": level, "speed": speed}[name]()
