"""No screen drops a part that is plainly below alpha: the default test, against running every part."""

import math

import numpy as np
import pytest

import urnstat as us
from urnstat._data import align, place
from urnstat._groups import shares
from urnstat._groups.evidence import from_pair, from_placement
from urnstat._groups.groupings import grouping_checks
from urnstat._groups.groups import GroupCheck, ObservedStatistic, PartitionCheck
from urnstat._hypothesis_tests import routes
from urnstat._hypothesis_tests.default import deep_parts
from urnstat._hypothesis_tests.goodness_of_fit.one_sample import null_statistic
from urnstat._hypothesis_tests.homogeneity.two_sample import pair_scored
from urnstat._results.combining import combine


def with_rare_outcomes(rng, two):
    """A few common outcomes and many rare ones, some of which are raised."""
    size, samples = rng.choice([4, 7, 12, 30]), rng.choice([40, 200, 1000])
    law = np.append(rng.random(2) + 0.2, rng.random(size - 2) * 2 / samples)[rng.permutation(size)]
    other = np.where((law < 0.2) & (rng.random(size) < 0.6), law * rng.uniform(2, 8), law)
    law, other = law / law.sum(), other / other.sum()
    counts = us.Counts(rng.multinomial(samples, other))
    if two:
        aligned = align(counts, us.Counts(rng.multinomial(samples * rng.choice([1, 4]), law)))
        evidence = from_pair(aligned, aligned.first)
        return evidence, pair_scored(evidence, "auto")
    placed = place(counts, us.Distribution(law))
    statistic = null_statistic(placed.layout, "auto", samples, None)
    return from_placement(placed), ObservedStatistic(statistic, placed.runs, placed.counts)


def every_part(evidence, omnibus):
    """The least adjusted log p-value of the omnibus score, and of each listed group and partition."""
    null, checks, left = evidence.null, grouping_checks(evidence), 1 - shares.shift_share(evidence)
    share = shares.omnibus_share(evidence)
    logs = [routes.omnibus_tail(evidence, omnibus, 0.0).log_high - math.log(share * left)] if share else [0]
    for check in checks if share < 1 else []:
        log_weight = math.log(left * (1 - share) * check.weight / sum(other.weight for other in checks))
        if isinstance(check, GroupCheck):
            proper = (check.masses > 0) & (check.masses < null.whole * (1 - 1e-9))
            own = np.broadcast_to(check.shares, check.masses.shape)[proper]
            logs += list(
                null.log_tails(check.counts[proper], check.masses[proper]) - np.log(own / 2) - log_weight
            )
        elif isinstance(check, PartitionCheck) and np.count_nonzero(check.masses) > 1:
            sides = 1 if check.slopes is None else 2
            logs.append(routes.partition_tail(null, check, 0.0, -1.0).log_high + math.log(sides) - log_weight)
    return min(logs)


@pytest.mark.parametrize("two", [False, True])
def test_rare_outcomes(two):
    rng, plain = np.random.default_rng(0), 0
    for _ in range(30):
        evidence, omnibus = with_rare_outcomes(rng, two)
        if evidence.line.size > 2 and (least := every_part(evidence, omnibus)) < math.log(0.01):
            plain += 1
            found = combine(deep_parts(evidence, omnibus)).tail.log_high
            assert found <= max(least + math.log(2), math.log(0.002))
    assert plain > 5
