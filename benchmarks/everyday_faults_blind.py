"""Faults that were written after the test at everyday levels was fixed. They are model-written."""

import everyday_group_faults_blind
import numpy as np
from everyday_cases import mixed, sliced, with_density
from everyday_faults_design import noisy, raised, rows, zipf
from scipy import special, stats

NORMAL, UNIFORM, EXPONENTIAL = stats.norm(), stats.uniform(), stats.expon()
REAL_FAULTS = [
    ("A logistic shift", 45, stats.logistic(), lambda r, t, s: r.logistic(3 * t, 1, s)),
    ("A normal shift", 300, NORMAL, lambda r, t, s: r.normal(0.6 * t, 1, s)),
    ("A Laplace stretch", 120, stats.laplace(), lambda r, t, s: r.laplace(0, 1 + t, s)),
    ("A Weibull shape", 80, EXPONENTIAL, lambda r, t, s: r.weibull(1 + t, s)),
    ("A gamma shape", 25, stats.gamma(3), lambda r, t, s: r.gamma(3 + 4 * t, size=s)),
    ("Two peaks", 250, NORMAL, lambda r, t, s: r.normal(t * r.choice([-1, 1], s), np.sqrt(1 - t * t))),
    ("High outliers", 500, NORMAL, lambda r, t, s: r.normal(mixed(r, s, t / 5, 0, 2.5))),
    ("Both tails cut", 200, NORMAL, lambda r, t, s: special.ndtri(r.uniform(t / 8, 1 - t / 8, s))),
    ("A power", 700, UNIFORM, lambda r, t, s: r.random(s) ** (1 + t / 2)),
    ("A dip", 1500, UNIFORM, lambda r, t, s: with_density(r, s, lambda x: 1 - t * (abs(x - 0.6) < 0.08))),
    ("A longer tail", 160, EXPONENTIAL, lambda r, t, s: np.expm1(t * r.exponential(size=s)) / t),
    ("One side stretched", 2000, NORMAL, lambda r, t, s: (x := r.normal(size=s)) * (1 + t / 2 * (x > 0))),
]

FOUR, SEVEN, K = [-0.9, 0, 1.1], [-1.9, -1.1, -0.5, 0.2, 0.8, 1.5], np.arange(25)
STARS = np.array([8.0, 4, 9, 25, 54])
ORDERED_FAULTS = [
    ("A shift on 4", 20, lambda t: sliced(stats.norm(2.5 * t), FOUR)),
    ("A shift on 7", 900, lambda t: sliced(stats.norm(t / 2), SEVEN)),
    ("Fewer stars", 250, lambda t: STARS * np.exp(-t * np.arange(5))),
    ("More one-star reviews", 600, lambda t: raised(STARS, 0, 1 + 2 * t)),
    ("Stars toward the middle", 120, lambda t: STARS * np.exp(-t * (np.arange(5) - 2) ** 2)),
    ("Shifted and wider on 7", 70, lambda t: sliced(stats.norm(t, 1 + t), SEVEN)),
    (
        "Neighbours trade places",
        1500,
        lambda t: raised(raised(sliced(NORMAL, SEVEN), 2, 1 + t), 3, 1 - t / 2),
    ),
    ("A binomial rate", 35, lambda t: stats.binom(10, 0.3 + 0.3 * t).pmf(K[:11])),
    ("Overdispersed counts", 180, lambda t: stats.nbinom(3 / (t + 1e-6), 1 / (1 + 2 * (t + 1e-6))).pmf(K)),
    ("A geometric rate", 400, lambda t: stats.geom(0.3 + 0.2 * t).pmf(K + 1)),
    ("Heaping on fives", 350, lambda t: raised(stats.poisson(11).pmf(K), slice(0, None, 5), 1 + 3 * t)),
    ("Skew on 7", 2000, lambda t: sliced(stats.pearson3(t + 1e-9), SEVEN)),
]

BLOOD, MARKET = np.array([38.0, 34, 9, 7, 6, 3, 2, 1]), 0.75 ** np.arange(18)
LABEL_FAULTS = [
    ("4 labels, two trade", 25, lambda t: np.array([4 - 3.9 * t, 3, 2, 1 + 3.9 * t])),
    ("Blood groups, all off", 150, noisy(BLOOD, 10)),
    ("Blood groups, the rarest up", 900, lambda t: raised(BLOOD, 7, 1 + 6 * t)),
    ("3 well filled, one up", 1800, lambda t: raised([5, 3, 2], 1, 1 + t)),
    ("12 even, half up", 240, lambda t: raised(np.ones(12), slice(6), 1 + 4 * t)),
    ("18 brands, the leader down", 500, lambda t: raised(MARKET, 0, 1 - t)),
    ("18 brands, flatter", 60, lambda t: MARKET ** (1 - t)),
    ("26 letters, five up", 350, lambda t: raised(zipf(26) ** 0.7, slice(3, None, 5), 1 + 4 * t)),
    ("60 even, all off", 120, noisy(np.ones(60), 11)),
    ("150 towns, all off", 2000, noisy(zipf(150) ** 1.2, 12)),
    ("80 even, a fifth rarer", 700, lambda t: raised(np.ones(80), slice(16), 1 - t)),
    ("1,000 words, all off", 400, noisy(zipf(1000), 13)),
]

ROWS = rows(REAL_FAULTS, ORDERED_FAULTS, LABEL_FAULTS) | everyday_group_faults_blind.ROWS
