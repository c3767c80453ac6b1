"""The test of a shape."""

from functools import partial
from typing import Any

from urnstat._arguments import check_choice
from urnstat._data import Distribution
from urnstat._estimation.choices import TESTED_SHAPES, with_article
from urnstat._estimation.confidence.radius import radius
from urnstat._estimation.fitting import fitted, fitted_density
from urnstat._estimation.measurements import Measurements, read_measurements
from urnstat._estimation.sample import Sample
from urnstat._estimation.shapes.evidence import of_measurements, of_outcomes
from urnstat._estimation.shapes.excesses import Excesses, excesses, least_distance
from urnstat._estimation.support import Support, read
from urnstat._results import Annotations, Details, Result
from urnstat._results.building import build_result


def shape_test(data: Any, support: Any, *, shape: str, bounds: Any = None) -> Result:
    """Could these independent draws come from a distribution of this shape?

    `shape` is ``"decreasing"``, ``"convex"``, ``"increasing"`` or ``"unimodal"``, as in `estimate`.
    With ``float`` as the support, the draws are real numbers, rounded or not, within `bounds`.

    Neighbouring intervals of many widths are compared by exact binomial tests, and for real numbers
    or one peak also by a simulation that is seeded from the data. For every distribution of the
    shape, and at every sample size, P(pvalue <= a) <= a. The `findings` say where the shape fails, each with
    the most that it would allow as `expected`. `statistic` is the clearest excess in standard deviations, and
    `distance` is that to the nearest distribution of the shape. Real numbers have no distance.

    >>> result = shape_test({1: 40, 2: 30, 3: 90, 4: 10}, range(1, 5), shape="decreasing")
    >>> result.pvalue < 1e-6, result.findings[0].description
    (True, 'value 3, compared with values from 1 to 2')
    """
    check_choice("shape", shape, TESTED_SHAPES)
    if support is float:
        return _test_measurements(read_measurements(data, shape, bounds), shape)
    sample, outcomes = read(data, support, shape, bounds)
    found = excesses(sample, shape)
    evidence = of_outcomes(sample, outcomes, shape, found)
    return build_result(
        evidence.combined(),
        Details(
            partial(_distance_to_shape, sample, shape, found), partial(_plot_shape, sample, outcomes, shape)
        ),
        hypothesis=f"{with_article(shape)} distribution",
        statistic=evidence.statistic,
        samples=sample.total,
        distinct=len(sample.counts),
    )


def _test_measurements(sample: Measurements, shape: str) -> Result:
    evidence = of_measurements(sample, shape)
    no_distance = "No sample bounds a density's distance from a shape, since ripples may be too fine to see."
    return build_result(
        evidence.combined(),
        Details(no_distance, partial(_plot_measurements, sample, shape)),
        hypothesis=f"{with_article(shape)} distribution",
        statistic=evidence.statistic,
        samples=sample.total,
        distinct=len(sample.counts),
    )


def _plot_measurements(sample: Measurements, shape: str, said: Annotations, ax: Any) -> Any:
    from urnstat._report.plots.densities import plot_fitted_density

    pdf = fitted_density(sample, shape, "auto").pdf
    return plot_fitted_density(
        sample.values, sample.counts, pdf, None, said.title, ax, "best fit of the shape"
    )


def _distance_to_shape(sample: Sample, shape: str, found: Excesses, error: float) -> tuple[float, float]:
    """The default fit has the shape, so the truth is no further from the shape than from it."""
    high = radius(sample, fitted(sample, shape, "auto"), "any", error / 2)
    return least_distance(found, sample.total, error / 2), high


def _plot_shape(sample: Sample, support: Support, shape: str, said: Annotations, ax: Any) -> Any:
    from urnstat._report.plots import plot_shape

    fit, marks = Distribution._from_pieces(*fitted(sample, shape, "auto")), said.marks
    return plot_shape(support.outcomes, fit, sample.positions, sample.counts, marks, title=said.title, ax=ax)
