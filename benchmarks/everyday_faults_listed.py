"""Thirteen faults of a fixed strength on 500 real numbers, after the case studies of Rolke's Rgof."""

from functools import partial

import numpy as np
from everyday_cases import Reals, Table, with_density
from scipy import stats

UNIFORM, NORMAL, EXPONENTIAL, BETA = stats.uniform(), stats.norm(), stats.expon(), stats.beta(2, 2)


def listed(name, reference, truth, count=0, planted=None):
    def fault(rng, _, shape):
        values = with_density(rng, shape, truth) if callable(truth) and not hasattr(truth, "rvs") else None
        values = truth.rvs(shape, random_state=rng) if values is None else values
        if count:
            values[:, :count] = planted(rng, (shape[0], count))
        return values

    return Reals(name, 500, reference, fault, fixed=True)


def bump(rng, shape):
    return rng.normal(0.5, 0.05, shape)


def rare_raised(groups, strength):
    return [[994, *[2 + 20 * strength] * 3]] + [[994, 2, 2, 2]] * (groups - 1)


ROWS = {
    "Listed cases": [
        listed("A slope", UNIFORM, lambda x: 1 + 0.208 * (2 * x - 1)),
        listed("A bowl", UNIFORM, lambda x: 1 + 2 * (x - 0.5) ** 2),
        listed("A bump", UNIFORM, UNIFORM, 50, bump),
        listed("Two waves", UNIFORM, lambda x: 1 + 0.263 * np.sin(4 * np.pi * x)),
        listed("A narrower beta", BETA, stats.beta(2.417, 2.417)),
        listed("A leaning beta", BETA, stats.beta(2, 2.208)),
        listed("A shift", NORMAL, stats.norm(0.117)),
        listed("A stretch", NORMAL, stats.norm(0, 1.1)),
        listed("t(14)", NORMAL, stats.t(14)),
        listed("14 high values", NORMAL, NORMAL, 14, lambda rng, shape: rng.uniform(2, 3, shape)),
        listed("10 high, 10 low", NORMAL, NORMAL, 20, lambda rng, s: rng.uniform(2, 3, s) * ([1, -1] * 10)),
        listed("A higher rate", EXPONENTIAL, stats.expon(scale=1 / 1.125)),
        listed("An exponential's bump", EXPONENTIAL, EXPONENTIAL, 45, bump),
    ],
    "Rare outcomes raised in one group": [
        Table(f"{groups} groups of 1,000", (1000,) * groups, partial(rare_raised, groups))
        for groups in (3, 5, 10)
    ],
}
