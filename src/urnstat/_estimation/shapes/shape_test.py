"""The test of a shape."""

from functools import partial
from typing import Any

import numpy as np

from urnstat._arguments import check_choice
from urnstat._data import Distribution
from urnstat._estimation.choices import TESTED_SHAPES, with_article
from urnstat._estimation.confidence.radius import radius
from urnstat._estimation.fitting import fitted
from urnstat._estimation.sample import Sample
from urnstat._estimation.shapes.excesses import Excesses, excesses, findings, least_distance
from urnstat._estimation.support import Support, read
from urnstat._results import Annotations, Details, Result
from urnstat._results.building import build_result
from urnstat._results.combining import Part
from urnstat._tails import Bracket


def shape_test(data: Any, support: Any, *, shape: str) -> Result:
    """Could these independent draws come from a distribution of this shape?

    `shape` is ``"decreasing"``, ``"convex"``, ``"increasing"`` or ``"unimodal"``, as in `estimate`.

    Neighbouring intervals of many widths are compared by exact binomial tests. For every distribution of the
    shape, and at every sample size, P(pvalue <= a) <= a. The `findings` say where the shape fails, each with
    the most that it would allow as `expected`. `statistic` is the clearest excess in standard deviations, and
    `distance` is that to the nearest distribution of the shape.

    >>> result = shape_test({1: 40, 2: 30, 3: 90, 4: 10}, range(1, 5), shape="decreasing")
    >>> result.pvalue < 1e-6, result.findings[0].description
    (True, 'value 3, next to values from 1 to 2')
    """
    check_choice("shape", shape, TESTED_SHAPES)
    sample, outcomes = read(data, support, shape)
    found = excesses(sample, shape)
    expected = found.groups.trials * found.groups.shares
    scores = (found.groups.observed - expected) / np.sqrt(expected * (1 - found.groups.shares))
    method = "exact binomial comparisons of neighbouring outcomes, with weighted Bonferroni"
    return build_result(
        [Part(1.0, Bracket(found.log_pvalue, found.log_pvalue, method), partial(findings, found, outcomes))],
        Details(
            partial(_distance_to_shape, sample, shape, found), partial(_plot_shape, sample, outcomes, shape)
        ),
        hypothesis=f"{with_article(shape)} distribution",
        statistic=scores[0] if len(scores) else 0.0,
        samples=sample.total,
        distinct=len(sample.counts),
    )


def _distance_to_shape(sample: Sample, shape: str, found: Excesses, error: float) -> tuple[float, float]:
    """The default fit has the shape, so the truth is no further from the shape than from it."""
    high = radius(sample, fitted(sample, shape, "auto"), "any", error / 2)
    return least_distance(found, sample.total, error / 2), high


def _plot_shape(sample: Sample, support: Support, shape: str, said: Annotations, ax: Any) -> Any:
    from urnstat._report.plots import plot_shape

    fit, marks = Distribution._from_pieces(*fitted(sample, shape, "auto")), said.marks
    return plot_shape(support.outcomes, fit, sample.positions, sample.counts, marks, title=said.title, ax=ax)
