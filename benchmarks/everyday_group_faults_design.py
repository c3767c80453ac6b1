"""The faults that guided the design for several groups and for families. They are model-written."""

import numpy as np
from everyday_cases import Table, mixed
from everyday_group_cases import Family, Mixed, block, noise, shifted, tilted, zipf

FIVE, TEN = [-1.3, -0.5, 0.4, 1.2], np.linspace(-1.8, 1.8, 9)
BELL = [1, 2, 3, 2, 1]

LABELS = [
    Table("3 by 3, all off, 24", (8,) * 3, tilted([1, 1, 1], noise(3, 3, 0, 4))),
    Table("4 by 5, all off, 2,000", (500,) * 4, tilted(zipf(5), noise(4, 5, 1, 0.5))),
    Table("6 by 8, all off, 90", (15,) * 6, tilted(zipf(8), noise(6, 8, 2))),
    Table("10 by 20, all off, 200", (20,) * 10, tilted(zipf(20), noise(10, 20, 3))),
    Table("3 by 100, all off, 300", (100,) * 3, tilted(zipf(100), noise(3, 100, 4))),
    Table("8 by 2, all off, 400", (50,) * 8, tilted([9, 1], noise(8, 2, 5))),
    Table("Unequal groups, all off, 375", (200, 100, 50, 15, 10), tilted(zipf(6), noise(5, 6, 6))),
    Table("One cell of 5 by 5, 250", (50,) * 5, tilted(np.ones(5), block(5, 5, [1], [2]))),
    Table("Rare ones raised in one of 5", (400,) * 5, tilted([985, 5, 5, 5], block(5, 4, [0], [1, 2, 3]))),
    Table("Rare ones lost in one of 3", (300,) * 3, tilted([90, 4, 3, 3], block(3, 4, [0], [1, 2, 3], -4))),
    Table("A small group differs", (300, 300, 20), tilted(zipf(6), block(3, 6, [2], [1, 4]))),
    Table("A diagonal of 6 by 6, 60", (10,) * 6, tilted(np.ones(6), 3 * np.eye(6))),
]
ORDERED = [
    Table("A trend on 5 in 4 groups, 40", (10,) * 4, shifted(FIVE, range(4)), True),
    Table("A trend on 5 in 5 groups, 2,000", (400,) * 5, shifted(FIVE, np.arange(5) / 8), True),
    Table("A trend on 10 in 10 groups, 200", (20,) * 10, shifted(TEN, np.arange(10) / 4), True),
    Table("A trend in a rate, 6 groups, 600", (100,) * 6, shifted([1.3], np.arange(6) / 3), True),
    Table("A trend in a rate, 20 groups, 200", (10,) * 20, shifted([0.5], np.arange(20) / 8), True),
    Table("The middle of 3 is higher, 90", (30,) * 3, shifted(FIVE, [0, 2, 0]), True),
    Table("Shifts in 5 groups, 2,000", (400,) * 5, shifted(TEN, [0, 0.5, -0.3, 0.4, -0.1]), True),
    Mixed("One of 4 named groups is higher, 100", (25,) * 4, shifted(FIVE, [0, 2, 0, 0]), True),
    Mixed("Shifts in 6 named groups, 1,800", (300,) * 6, shifted(TEN, [0.4, 0, 1, 0.2, 0.7, 0.1]), True),
    Table("One of 3 is polarised, 300", (100,) * 3, tilted(BELL, block(3, 5, [1], [0, 4])), True),
    Table("4 by 5, all off, 400", (100,) * 4, tilted(BELL, noise(4, 5, 7, 1)), True),
    Table("One rate of 8 is higher, 800", (100,) * 8, shifted([1], [0, 0, 0, 2, 0, 0, 0, 0]), True),
]
FAMILIES = [
    Family("Negative binomial, 30", 30, lambda r, t, s: r.poisson(r.gamma(1 / t, 3 * t, s))),
    Family("Negative binomial, 2,000", 2000, lambda r, t, s: r.poisson(r.gamma(5 / t, t / 5, s))),
    Family("Wider round 200, 100", 100, lambda r, t, s: r.poisson(r.normal(200, 20 * t, s))),
    Family("Extra zeros, 200", 200, lambda r, t, s: mixed(r, s, t / 2, r.poisson(2.5, s), 0)),
    Family("Zeros lost, 300", 300, lambda r, t, s: np.maximum(r.poisson(1.5, s), r.random(s) < t)),
    Family("Narrower, 100", 100, lambda r, t, s: r.poisson(4 * (1 - t), s) + r.binomial(4, t, s)),
    Family("Heaped on 5, 500", 500, lambda r, t, s: mixed(r, s, t / 3, r.poisson(4, s), 5)),
    Family("Some doubled, 150", 150, lambda r, t, s: r.poisson(2, s) * mixed(r, s, t / 2, 1, 2)),
    Family("Beta-binomial of 12, 80", 80, lambda r, t, s: r.binomial(12, r.beta(2 / t, 3 / t, s)), 12),
    Family("Inbred, 400", 400, lambda r, t, s: r.binomial(2, mixed(r, s, t, 0.3, r.random(s) < 0.3)), 2),
    Family("Unlike, 200", 200, lambda r, t, s: sum(r.binomial(4, (1 + d) / 2, s) for d in (t, -t)), 8),
    Family("Some all right, 300", 300, lambda r, t, s: mixed(r, s, t / 5, r.binomial(10, 0.6, s), 10), 10),
]

ROWS = {
    "Tables of text labels": LABELS,
    "Tables with an order": ORDERED,
    "Poisson and binomial families": FAMILIES,
}
