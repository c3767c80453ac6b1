"""Faults for several groups and for families, model-written after the design was fixed."""

import numpy as np
from everyday_cases import Table, mixed
from everyday_group_cases import Family, Mixed, block, noise, shifted, tilted, zipf
from scipy import stats

FOUR, SEVEN, SKEWED = [-1, 0, 1.2], np.linspace(-1.5, 1.5, 6), [0, 0.7, 1.3, 1.9]
BLOOD = [38, 34, 9, 7, 6, 3, 2, 1]

LABELS = [
    Table("3 by 4, all off, 21", (7,) * 3, tilted([4, 3, 2, 2], noise(3, 4, 21, 5))),
    Table("3 by 2, one rate, 45", (15,) * 3, tilted([3, 1], block(3, 2, [1], [1], 5))),
    Table("Blood groups in 4 towns, 800", (200,) * 4, tilted(BLOOD, noise(4, 8, 22))),
    Table("12 by 12 even, all off, 120", (10,) * 12, tilted(np.ones(12), noise(12, 12, 23))),
    Table("5 by 60, all off, 500", (100,) * 5, tilted(zipf(60) ** 1.3, noise(5, 60, 24))),
    Table("30 by 3, all off, 1,800", (60,) * 30, tilted([6, 3, 1], noise(30, 3, 25, 1))),
    Table("Unequal groups, 330", (8, 22, 60, 240), tilted(zipf(10), noise(4, 10, 26))),
    Table("Two of 7 groups differ, 560", (80,) * 7, tilted(zipf(5), block(7, 5, [2, 5], [0]))),
    Table(
        "A long tail raised in one of 4", (150,) * 4, tilted(zipf(25) ** 2, block(4, 25, [3], range(5, 25)))
    ),
    Table("A rare cell of 6 by 4, 1,980", (330,) * 6, tilted([70, 20, 9, 1], block(6, 4, [4], [3]))),
    Table("One outcome lost in a group, 160", (40,) * 4, tilted(np.ones(6), block(4, 6, [0], [3], -6))),
    Table("Two blocks of 8 by 8, 96", (12,) * 8, tilted(np.ones(8), np.kron(3 * np.eye(2), np.ones((4, 4))))),
]
ORDERED = [
    Table("A trend on 4 in 3 groups, 24", (8,) * 3, shifted(FOUR, [0, 2, 4]), True),
    Table(
        "A trend on 7 in 8 groups, 1,200", (150,) * 8, shifted(SEVEN, np.arange(8) / 9, stats.logistic), True
    ),
    Table("A trend that levels off, 250", (50,) * 5, shifted(SKEWED, [0, 1.2, 1.7, 1.9, 2]), True),
    Table("Doses of unequal size, 210", (120, 30, 30, 30), shifted([1.4], [0, 1, 2, 3]), True),
    Table("A rate steps up in 12 groups, 1,800", (150,) * 12, shifted([1.8], np.arange(12) >= 8), True),
    Table("An arch in 5 groups, 300", (60,) * 5, shifted(SEVEN, [0, 1.5, 2, 1.5, 0]), True),
    Table("The third of 6 is lower, 1,980", (330,) * 6, shifted(FOUR, [0, 0, -1, 0, 0, 0]), True),
    Mixed("Shifts in 3 named groups, 36", (12,) * 3, shifted(SEVEN, [2, 0, 4]), True),
    Mixed("One of 10 named groups, skewed, 900", (90,) * 10, shifted(SKEWED, 2 * np.eye(10)[3]), True),
    Mixed(
        "Shifts on 40 in 4 named groups, 160", (40,) * 4, shifted(np.linspace(-2, 2, 39), [1, 0, 2, 0]), True
    ),
    Table(
        "More top answers in one of 4, 600", (150,) * 4, tilted([3, 4, 4, 2, 1], block(4, 5, [1], [4])), True
    ),
    Table("3 by 7, all off, 240", (80,) * 3, tilted(np.ones(7), noise(3, 7, 27)), True),
]
FAMILIES = [
    Family("Lognormal rates, 20", 20, lambda r, t, s: r.poisson(r.lognormal(2, t, s))),
    Family("Two rates, 600", 600, lambda r, t, s: r.poisson(mixed(r, s, 0.5, 0.4 * (1 - t), 0.4 * (1 + t)))),
    Family("A drifting rate, 250", 250, lambda r, t, s: r.poisson(30 + 20 * t * np.linspace(0, 1, s[1]), s)),
    Family("Clusters, 1,500", 1500, lambda r, t, s: r.poisson(1.2, s) + 3 * r.poisson(t / 10, s)),
    Family("Extra zeros, 60", 60, lambda r, t, s: r.poisson(5, s) * (r.random(s) > t / 3)),
    Family("Capped at 5, 400", 400, lambda r, t, s: r.poisson(3, s).clip(0, mixed(r, s, t, 99, 5))),
    Family("A dead time, 120", 120, lambda r, t, s: r.binomial(round(6 / t), 6 / round(6 / t), s)),
    Family("Rounded to even, 300", 300, lambda r, t, s: (k := r.poisson(9, s)) - k % 2 * (r.random(s) < t)),
    Family("Litters of 6, 50", 50, lambda r, t, s: r.binomial(6, r.beta(1 / t, 4 / t, s)), 6),
    Family("Drawn from an urn, 150", 150, lambda r, t, s: r.hypergeometric(*[round(8 / t)] * 2, 15, s), 15),
    Family("More heterozygotes, 900", 900, lambda r, t, s: mixed(r, s, t / 2, r.binomial(2, 0.2, s), 1), 2),
    Family("Some guessers, 200", 200, lambda r, t, s: r.binomial(20, mixed(r, s, t / 4, 0.7, 0.35)), 20),
]

ROWS = {
    "Tables of text labels": LABELS,
    "Tables with an order": ORDERED,
    "Poisson and binomial families": FAMILIES,
}
