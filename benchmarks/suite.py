"""The time of a suite of 200 assertions, each on another everyday reference, at epsilon = 0.02."""

import time

import numpy as np
from common import print_table
from scipy import stats

import urnstat as us

rng = np.random.default_rng(0)
KINDS = {
    "Poisson": lambda k: (stats.poisson(0.5 + 2 * k), lambda size: rng.poisson(0.5 + 2 * k, size)),
    "Binomial": lambda k: (stats.binom(5 + 5 * k, 0.3), lambda size: rng.binomial(5 + 5 * k, 0.3, size)),
    "Geometric": lambda k: (stats.geom(0.1 + k / 25), lambda size: rng.geometric(0.1 + k / 25, size)),
    "Negative binomial": lambda k: (
        stats.nbinom(k + 1, 0.5),
        lambda size: rng.negative_binomial(k + 1, 0.5, size),
    ),
    "Integers": lambda k: (range(2 + 4 * k), lambda size: rng.integers(2 + 4 * k, size=size)),
    "Weights": lambda k: (p := rng.dirichlet(np.ones(3 + k)), lambda size: rng.choice(3 + k, size, p=p)),
    "Normal": lambda k: (stats.norm(50 * k, 1 + k), lambda size: rng.normal(50 * k, 1 + k, size)),
    "Exponential": lambda k: (stats.expon(0, 1 + k), lambda size: rng.exponential(1 + k, size)),
    "Gamma": lambda k: (stats.gamma(0.5 + k), lambda size: rng.gamma(0.5 + k, size=size)),
    "Beta": lambda k: (stats.beta(1 + k, 2), lambda size: rng.beta(1 + k, 2, size)),
}


def rows():
    total = 0
    for name, make in KINDS.items():
        times, drawn = [], []
        for reference, sampler in map(make, range(20)):
            start = time.process_time()
            drawn.append(us.assert_distribution(sampler, reference, epsilon=0.02).samples)
            times.append(time.process_time() - start)
        total += sum(times)
        yield name, times[0], sum(times), f"{np.mean(drawn):,.0f}"
    yield "All", "", total, ""


if __name__ == "__main__":
    assert us.assert_distribution  # loads the package
    print_table(["References", "The first, CPU s", "All 20", "Mean draws"], rows())
