"""The faults that guided the design of the test at everyday levels. They are model-written."""

import everyday_group_faults_design
import numpy as np
from everyday_cases import Reals, Table, mixed, sliced, with_density
from scipy import stats

NORMAL, UNIFORM, EXPONENTIAL = stats.norm(), stats.uniform(), stats.expon()
REAL_FAULTS = [
    ("A normal shift", 20, NORMAL, lambda r, t, s: r.normal(2 * t, 1, s)),
    ("A normal shift", 2000, NORMAL, lambda r, t, s: r.normal(0.3 * t, 1, s)),
    ("A Cauchy shift", 100, stats.cauchy(), lambda r, t, s: r.standard_cauchy(s) + 2 * t),
    ("Wider", 50, NORMAL, lambda r, t, s: r.normal(0, 1 + t, s)),
    ("Narrower", 150, NORMAL, lambda r, t, s: r.normal(0, 1 - t / 2, s)),
    ("Heavy tails", 150, NORMAL, lambda r, t, s: r.standard_t(1 / t, s)),
    ("Some wide draws", 300, NORMAL, lambda r, t, s: r.normal(0, mixed(r, s, t / 2, 1, 3))),
    ("Skew", 200, NORMAL, lambda r, t, s: r.gamma(1 / t**2, t, s) - 1 / t),
    ("A top cut off", 150, UNIFORM, lambda r, t, s: r.random(s) * (1 - t / 4)),
    ("A rate", 60, EXPONENTIAL, lambda r, t, s: r.exponential(1 + 2 * t, s)),
    ("A bump", 400, UNIFORM, lambda r, t, s: mixed(r, s, t / 2, r.random(s), r.uniform(0.3, 0.4, s))),
    ("Three waves", 1000, UNIFORM, lambda r, t, s: with_density(r, s, lambda x: 1 + t * np.sin(19 * x))),
]

FIVE, TEN, K = [-1.3, -0.5, 0.4, 1.2], np.linspace(-1.8, 1.8, 9), np.arange(30)


def raised(weights, where, factor):
    weights = np.array(weights, dtype=float)
    weights[where] *= factor
    return weights


ORDERED_FAULTS = [
    ("A shift on 5", 30, lambda t: sliced(stats.norm(2 * t), FIVE)),
    ("A shift on 5", 2000, lambda t: sliced(stats.norm(t / 3), FIVE)),
    ("A shift on 10", 200, lambda t: sliced(stats.logistic(t, 0.6), TEN)),
    ("A shift on 3", 100, lambda t: sliced(stats.norm(t), [-0.5, 0.8])),
    ("Polarised on 5", 150, lambda t: sliced(stats.norm(0, 1 + t), FIVE)),
    ("Narrower on 10", 80, lambda t: sliced(stats.norm(0, 1 - 0.7 * t), TEN)),
    ("More top answers", 300, lambda t: raised(sliced(NORMAL, FIVE), 4, 1 + 2 * t)),
    ("More middle answers", 500, lambda t: raised(sliced(NORMAL, FIVE), 2, 1 + 2 * t)),
    ("One answer of 10", 400, lambda t: raised(sliced(NORMAL, TEN), 6, 1 + 2 * t)),
    ("A Poisson mean", 40, lambda t: stats.poisson(4 + 4 * t).pmf(K)),
    ("Extra zeros", 200, lambda t: raised(stats.poisson(3).pmf(K), 0, 1 + 6 * t)),
    ("Even answers of 10", 600, lambda t: raised(sliced(NORMAL, TEN), slice(0, None, 2), 1 + t)),
]


def noisy(weights, seed):
    noise = np.random.default_rng(seed).normal(size=len(weights))
    return lambda t: weights * np.exp(2 * t * noise)


def zipf(size):
    return 1 / np.arange(1, size + 1)


LABEL_FAULTS = [
    ("One of 3", 20, lambda t: raised([5, 3, 2], 2, 1 + 12 * t)),
    ("One of 6", 100, lambda t: raised(np.ones(6), 2, 1 + 4 * t)),
    ("4 well filled, all off", 2000, noisy(np.arange(2.0, 6), 0)),
    ("8 all off", 200, noisy(zipf(8), 1)),
    ("20 all off", 100, noisy(np.ones(20), 2)),
    ("40 all off", 1000, noisy(zipf(40), 3)),
    ("200 all off", 300, noisy(zipf(200), 4)),
    ("500 even, all off", 500, noisy(np.ones(500), 5)),
    ("Rare ones raised", 1000, lambda t: raised([990, 4, 3, 3], slice(1, None), 1 + 8 * t)),
    ("Rare ones lowered", 400, lambda t: raised(zipf(15) ** 2, slice(5, None), 1 - t)),
    ("The tail of 100 raised", 200, lambda t: raised(zipf(100) ** 1.5, slice(20, None), 1 + 5 * t)),
    ("The commonest of 30", 300, lambda t: raised(zipf(30), 0, 1 + 3 * t)),
]


def tables(faults, groups, **options):
    """The fault is in the last group."""

    def case(name, size, law):
        return Table(
            f"{name}, {size}", (size,) * groups, lambda t: [law(0)] * (groups - 1) + [law(t)], **options
        )

    return [case(*fault) for fault in faults]


def rows(real_faults, ordered_faults, label_faults):
    """Each kind of fault, for one sample and for two."""
    return {
        "Real numbers, one sample": [
            Reals(f"{name}, {size}", size, *rest) for name, size, *rest in real_faults
        ],
        "Real numbers, two samples": [
            Reals(f"{name}, {size}", size, *rest, other=size) for name, size, *rest in real_faults
        ],
        "Ordered outcomes, one sample": tables(ordered_faults, 1, ordered=True),
        "Ordered outcomes, two samples": tables(ordered_faults, 2, ordered=True),
        "Text labels, one sample": tables(label_faults, 1),
        "Text labels, two samples": tables(label_faults, 2),
    }


ROWS = rows(REAL_FAULTS, ORDERED_FAULTS, LABEL_FAULTS) | everyday_group_faults_design.ROWS
