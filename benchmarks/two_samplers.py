"""What two sound samplers cost `assert_same_distribution`, and both of its error rates at a large delta."""

import sys
import time

import numpy as np
from common import print_table

import urnstat as us
from urnstat._assertions.goal import Goal
from urnstat._assertions.planners import schedule_for_reals, schedule_for_two_counts
from urnstat._planning.empirical_distances import TwoSampleKuiper

rng = np.random.default_rng(0)


def tilted(outcomes, shift):
    """Moves `shift` from one half of the outcomes to the other. Without outcomes, it gives real numbers."""

    def draw(size):
        upper = rng.random(size) < 0.5 + shift
        if not outcomes:
            return (rng.random(size) + upper) / 2
        # The halves are scattered, so that no range of outcomes shows the difference.
        return labels[rng.integers(outcomes // 2, size=size) + upper * (outcomes // 2)]

    labels = np.random.default_rng(1).permutation(outcomes or 0)
    return draw


def costs(runs=8):
    for outcomes, epsilon in [(2, 0.05), (6, 0.05), (50, 0.1), (1000, 0.1), (10**6, 0.25), (None, 0.03)]:
        sound, drawn, seconds = tilted(outcomes, 0), [], []
        for _ in range(runs):
            start = time.process_time()
            drawn.append(us.assert_same_distribution(sound, sound, epsilon=epsilon, support=outcomes).samples)
            seconds.append(time.process_time() - start)
        support = outcomes and us.Distribution.uniform(outcomes)
        goal = Goal(epsilon=epsilon, alpha=1e-9, delta=1e-9)
        schedule = (
            schedule_for_two_counts(goal, support)
            if outcomes
            else schedule_for_reals(goal, TwoSampleKuiper())
        )
        fixed = last = 2 * schedule.looks[-1].samples
        if outcomes:
            fixed = us.plan(outcomes, epsilon=epsilon, delta=1e-9, two_sample=True).samples
        yield outcomes or "Real", epsilon, f"{fixed:,}", np.mean(drawn) / fixed, last / fixed, seconds[0]


def error_rates(delta=0.2, runs=100):
    def fails(outcomes, apart, tolerance):
        samplers = tilted(outcomes, apart / 2), tilted(outcomes, -apart / 2)
        try:
            us.assert_same_distribution(
                *samplers, epsilon=0.15, support=outcomes, delta=delta, tolerance=tolerance
            )
        except AssertionError:
            return True
        return False

    for outcomes, tolerance in [(2, 0), (6, 0), (200, 0), (None, 0), (2, 0.05), (None, 0.05)]:
        alarms = np.mean([fails(outcomes, tolerance, tolerance) for _ in range(runs)])
        misses = np.mean([not fails(outcomes, 0.15, tolerance) for _ in range(runs)])
        yield outcomes or "Real", tolerance, alarms, misses


if __name__ == "__main__":
    if sys.argv[1:] == ["errors"]:
        print_table(["Outcomes", "Tolerance", "False alarms", "Misses"], error_rates())
    else:
        print_table(["Outcomes", "ε", "Fixed plan", "Mean drawn", "Last look", "First call, s"], costs())
