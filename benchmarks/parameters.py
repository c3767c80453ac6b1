"""How often, and where, an assertion with `parameters` finds known faults."""

import random
import re
import time

import numpy as np
from scipy import stats

import urnstat as us

RUNS = 10
WIDE = {"a": stats.loguniform(1e-3, 1e3)}
rng = np.random.default_rng(0)
random.seed(0)
JOBS = {
    "betavariate(a, a)": (lambda size, a: [random.betavariate(x, x) for x in a], lambda a: stats.beta(a, a)),
    "gennorm(a)": (lambda size, a: stats.gennorm.rvs(a, random_state=rng), lambda a: stats.gennorm(a)),
    "tukeylambda(a)": (
        lambda size, a: stats.tukeylambda.rvs(a, random_state=rng),
        lambda a: stats.tukeylambda(a),
    ),
    "NumPy's gamma(a)": (lambda size, a: rng.gamma(a), stats.gamma),
}

for name, (sampler, reference) in JOBS.items():
    places, start = [], time.process_time()
    for _ in range(RUNS):
        try:
            us.assert_distribution(sampler, reference, parameters=WIDE, samples=20_000)
        except AssertionError as failure:
            places.append(re.sub(",.*", "", failure.result.findings[0].description))
    seconds = (time.process_time() - start) / RUNS
    print(f"{name}: {len(places)} of {RUNS} fail, in {seconds:.2f} s each: {sorted(set(places))}")

rates = rng.uniform(1, 30, (200, 5000))
for excess in 1.03, 1:
    pvalues = np.array(
        [us.per_draw_test(rng.poisson(excess * each), stats.poisson(each)).pvalue for each in rates]
    )
    deep, everyday = np.mean(pvalues <= 1e-9), np.mean(pvalues <= 0.05)
    print(f"Poisson rates times {excess}: p <= 1e-9 in {deep:.0%}, and <= 0.05 in {everyday:.0%}")
