"""What every planner must do, whatever its test."""

import numpy as np
import pytest

import urnstat as us
from urnstat._planning import empirical_distances as distances
from urnstat._planning.distance_planner import DistancePlanner
from urnstat._planning.one_sample.planner import planner_for
from urnstat._planning.one_sample.tolerant import TolerantPlanner
from urnstat._planning.two_sample.planner import two_sample_planner_for

DIE = us.Distribution.uniform(6)
PLANNERS = {
    "score": planner_for(DIE, "tv", "direct", 0.01, 0.01),
    "tolerant": TolerantPlanner(DIE._layout, 0.01, 0.01, 0.05),
    "two samples": two_sample_planner_for(DIE, 0.01, 0.01),
    "total variation": DistancePlanner(distances.TotalVariation(DIE._layout), 0.01, 0.01, 0.05),
    "two total variation": DistancePlanner(distances.TwoSampleTotalVariation(6), 0.01, 0.01, 0.05),
    "Kuiper": DistancePlanner(distances.Kuiper(), 0.01, 0.01),
    "two Kuiper": DistancePlanner(distances.TwoSampleKuiper(), 0.01, 0.01),
}


@pytest.mark.parametrize("planner", PLANNERS.values(), ids=PLANNERS)
def test_a_planner_answers_its_questions_consistently(planner):
    rule = planner.for_epsilon(0.3)
    assert planner.floor < rule.epsilon <= 0.3
    assert abs(np.log(planner.guess(0.3) / rule.samples)) < np.log(5)
    assert planner.for_epsilon(0.3, rule.samples // 2) is None
    assert planner.for_samples(2 * rule.samples, 0.8).epsilon < 0.3
    assert planner.for_samples(rule.samples // 2, 0.3) is None
    assert planner.with_errors(1e-4, 1e-4).for_epsilon(0.3).samples > rule.samples
    assert planner.early_rule(rule.samples // 2, 0.3, 0.01).samples == rule.samples // 2
