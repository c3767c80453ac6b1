"""From data and a shape to an estimate."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from urnstat._arguments import check_choice
from urnstat._blas import one_thread
from urnstat._errors import InputError, Wording, option
from urnstat._estimation import histograms
from urnstat._estimation.choices import METHODS, SHAPES, TESTED_SHAPES, with_article
from urnstat._estimation.confidence.radius import radius
from urnstat._estimation.default.averaging import default
from urnstat._estimation.default.good_turing import unshaped
from urnstat._estimation.default.several_peaks import between_valleys
from urnstat._estimation.densities.broken_line import BrokenLine
from urnstat._estimation.densities.grid import fit_on_grid
from urnstat._estimation.densities.result import DensityEstimate
from urnstat._estimation.measurements import Measurements, read_measurements
from urnstat._estimation.paper.minimum_distance import minimum_distance
from urnstat._estimation.paper.trees import tree
from urnstat._estimation.peak import two_sided
from urnstat._estimation.result import Estimate
from urnstat._estimation.sample import Fit, Sample
from urnstat._estimation.shapes.evidence import Evidence, of_measurements, of_outcomes
from urnstat._estimation.support import MOST_LISTED, Support, read
from urnstat._results.combining import combine

_LOG_REFUSED = math.log(1e-6)
"""The log p-value at which `estimate` refuses a shape."""
_LOG_NOT_OFFERED = math.log(1e-3)
"""The log p-value at which it does not offer a shape in place of one that it refused."""
_INCLUDES = {"decreasing": ("convex",), "unimodal": ("decreasing", "convex", "increasing")}
"""The narrower shapes that are ruled out with each."""
_FEWEST_ROUNDED = 6
"""Fewer distinct outcomes often share a step by chance."""


@one_thread()
def estimate(data: Any, support: Any, *, shape: str, bounds: Any = None, method: str = "auto") -> Estimate:
    """Which distribution on `support` gave these independent draws?

    With ``float`` as the support, the answer is a density, and the draws may have been rounded. `bounds` are
    then the least and greatest possible values, and either may be None. A decreasing or convex shape needs
    the first, and an increasing one the second.

    `shape` is an assumption: ``"decreasing"`` (never rising), ``"convex"`` (and decreasing),
    ``"increasing"``, ``"unimodal"`` (rising to one peak, which is not known, and then falling), or ``"any"``.
    Data that plainly contradict it raise a ValueError that says where, which happens to data of that shape
    at most once in a million. The summary tells of weaker evidence against it.
    The estimate's `radius` and `band` bound its error at any sample size.

    The default `method` always gives a distribution of the stated shape, the same one for the same data, and
    loses next to nothing to a generous end on a side where the shape falls. The others are ``"greedy"`` and
    ``"minimum-distance"`` (Devroye and Reddad, 2019), ``"grenander"``, ``"birge"`` and ``"empirical"``.

    >>> import numpy as np
    >>> sizes = np.random.default_rng(0).geometric(0.01, size=10_000)
    >>> fit = estimate(sizes, range(1, 2**40), shape="decreasing")
    >>> round(fit.pmf(1), 3), round(fit.cdf(100), 1), fit.radius() < 0.15
    (0.01, 0.6, True)
    """
    check_choice("shape", shape, SHAPES)
    check_choice("method", method, METHODS)
    if shape == "any" and method in ("greedy", "grenander", "birge"):
        raise ValueError(
            f'The method {method!r} assumes a shape, such as "decreasing" or "unimodal". Name one, or else '
            'use the method "auto" or "empirical".'
        )
    if support is float:
        return _estimate_density(read_measurements(data, shape, bounds), shape, method)
    sample, outcomes = read(data, support, shape, bounds)
    outcomes.check_listable()
    evidence = _unless_refused(
        partial(of_outcomes, sample, outcomes), shape, partial(_rounding, sample, outcomes)
    )
    return make_estimate(sample, outcomes, shape, method, evidence)


def _estimate_density(sample: Measurements, shape: str, method: str) -> Estimate:
    if method == "empirical" or (shape == "any" and method != "auto"):
        raise InputError(
            f"The method {method!r} would only list the samples here, and give no density. Use ",
            option("method", "auto"),
            ".",
        )
    evidence = _unless_refused(partial(of_measurements, sample), shape, list, sample.bounds)
    line = fitted_density(sample, shape, method)
    return DensityEstimate(line, sample, shape=shape, method=method, evidence=evidence)


def fitted_density(sample: Measurements, shape: str, method: str) -> BrokenLine:
    """What a method makes of real numbers."""
    estimator = between_valleys if shape == "any" else partial(fitted, shape=shape, method=method)
    return fit_on_grid(sample, estimator, smooth=method == "auto", convex=shape == "convex")


def _unless_refused(
    evidence_against: Callable[[str], Evidence],
    shape: str,
    hints: Callable[[], list[str | Wording]],
    ends: tuple[float, float] = (0, 0),
) -> Evidence | None:
    """The evidence against a shape. If that is plain, an error names the shapes that the data do not reject.

    Real numbers give their `ends`, since a shape that needs one that is infinite cannot be offered.
    """
    if shape == "any":
        return None
    evidence = evidence_against(shape)
    found = combine(evidence.deep)
    if found.tail.log_high > _LOG_REFUSED:
        return evidence
    places = "; and ".join(map(str, found.findings()[: 2 if shape == "unimodal" else 1]))
    needs = {"decreasing": ends[0], "convex": ends[0], "increasing": ends[1], "unimodal": 0}
    advice = f"Check where the support {'ends' if shape == 'increasing' else 'starts'}, or use"
    remedy: list[str | Wording] = [
        "Use" if shape == "unimodal" else advice,
        " a shape that the data do not reject: ",
    ]
    for other in TESTED_SHAPES:
        possible = other not in (shape, *_INCLUDES.get(shape, ())) and math.isfinite(needs[other])
        if possible and combine(evidence_against(other).deep).tail.log_high > _LOG_NOT_OFFERED:
            remedy += [option("shape", other), " or "]
    raise InputError(
        f"The data contradict {with_article(shape)} shape. Too many samples have {places}. ",
        *hints(),
        *remedy,
        option("shape", "any"),
        ".",
    )


def _rounding(sample: Sample, support: Support) -> list[str | Wording]:
    """If all samples lie on a coarser grid than the support's, offers that grid."""
    step = math.gcd(*np.diff(sample.positions).tolist())
    if not support.consecutive or len(sample.positions) < _FEWEST_ROUNDED or step == 1:
        return []
    first, last = support.outcomes.label(sample.start % step), support.outcomes.label(sample.size - 1)
    grid = ""
    if sample.size <= step * MOST_LISTED:
        grid = f", or pass range({first}, {last + 1}, {step}) as the support"
    return [f"They differ only by multiples of {step}, so first divide them by it", Wording(grid, ""), ". "]


def make_estimate(
    sample: Sample, support: Support, shape: str, method: str, evidence: Evidence | None = None
) -> Estimate:
    """The estimate, whether or not the data suit the shape."""
    fit = fitted(sample, shape, method, ordered=support.ordered)
    bound = partial(radius, sample, fit, shape)
    return Estimate(
        fit,
        support,
        sample,
        shape=shape,
        method=method,
        samples=sample.total,
        radius=bound,
        evidence=evidence,
    )


def fitted(sample: Sample, shape: str, method: str, *, ordered: bool = True) -> Fit:
    """What a method makes of a sample, on positions."""
    if shape == "increasing":
        return fitted(sample.mirrored(), "decreasing", method).mirrored()
    if method == "auto":
        return unshaped(sample, ordered=ordered) if shape == "any" else default(sample, shape)
    if method == "empirical" or shape == "any":
        # Among all distributions, the one at minimum distance from the data is the empirical one.
        return histograms.empirical(sample)
    if shape == "unimodal":
        return two_sided(sample, partial(fitted, shape="decreasing", method=method))
    if method == "greedy":
        return tree(sample.size, sample.below, shape)
    if method == "minimum-distance":
        return minimum_distance(sample, shape)
    return histograms.grenander(sample) if method == "grenander" else histograms.birge(sample)
