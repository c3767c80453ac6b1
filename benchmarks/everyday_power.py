"""Power at a level of 0.05, on 20 to 2,000 samples, beside the textbook tests at their exact levels.

Usage: python benchmarks/everyday_power.py [design | blind | listed] [RUNS] [PART OF A ROW'S NAME]

Each fault is scaled until the best textbook test has a power of about 0.7. Every test then sees the same
samples. A textbook test of counts gets its p-value from 499 tables with the sample's own margins.
"""

import importlib
import sys

import numpy as np
from common import print_table

ALPHA, TARGET = 0.05, 0.7
STEPS, STEP_RUNS = 7, 150


def strength_for(case, rng):
    """Bisects between no fault and the strongest, which is 1."""
    if case.fixed:
        return 1.0
    low, high = 0.0, 1.0
    for _ in range(STEPS):
        middle = (low + high) / 2
        rejected = case.textbook(case.draw(rng, middle, STEP_RUNS), rng, rough=True)
        best = max(np.mean(pvalues <= ALPHA) for pvalues in rejected.values())
        low, high = (low, middle) if best > TARGET else (middle, high)
    return (low + high) / 2


def powers(case, runs):
    rng = np.random.default_rng(0)
    samples = case.draw(rng, strength_for(case, rng), runs)
    found = {name: np.mean(pvalues <= ALPHA) for name, pvalues in case.textbook(samples, rng).items()}
    return found | {"urnstat": np.mean([case.ours(sample).pvalue <= ALPHA for sample in samples])}


def main(faults="blind", runs=300, only=""):
    for title, cases in importlib.import_module(f"everyday_faults_{faults}").ROWS.items():
        if only.lower() in title.lower():
            found = [powers(case, int(runs)) for case in cases]
            rows = [[case.name, *own.values()] for case, own in zip(cases, found, strict=True)]
            means = np.mean([row[1:] for row in rows], axis=0)
            print_table([title, *found[0]], [*rows, ["Mean", *means]])


if __name__ == "__main__":
    main(*sys.argv[1:])
