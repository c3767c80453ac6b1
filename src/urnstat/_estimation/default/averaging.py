"""The default estimate of a decreasing, a convex or a unimodal distribution.

It is Bayesian model averaging. The data are counted in narrow cells, and three families of curves are fitted:
simple stretches, smooth curves and staircases. Each is weighted by its evidence, or marginal likelihood. The
average is shrunk toward Grenander's estimate where none fits, and then projected onto the shape.

The radius and the band hold whatever the fit. The constants were set by simulation, on the densities that
benchmarks/densities.py says they were tuned to.
"""

import math
from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np
from scipy.special import softmax

from urnstat._arrays import Floats
from urnstat._estimation.default.cells import Partition, narrow_cells
from urnstat._estimation.default.projections import with_shape
from urnstat._estimation.default.regression import REACH, Regression
from urnstat._estimation.default.smooth import average_falling, average_peaked
from urnstat._estimation.default.staircases import average_staircases
from urnstat._estimation.default.stretches import average_stretches
from urnstat._estimation.peak import nearest_unimodal, sample_peak, turning_cell
from urnstat._estimation.sample import Fit, Sample, middles_of, widths_of

_TEMPERING = 0.3
"""The power of a model's evidence that weighs it. Below 1 it hedges, as no model is likely to be exact."""
_USUAL_GAIN, _GAIN_SPREAD = 0.62, 2.8
"""From a right fit, Grenander's estimate of k steps seldom gains over 0.62 k + 2.8 sqrt(k) by chasing noise.

A step that is one outcome wide pools nothing, and adds 1 in place of 0.62. A free peak adds another sqrt(k).
"""
_SHRINKAGE = 2.3
"""The weight that Grenander's estimate gets as its gain passes that, for each k that it passes it by."""


def default(sample: Sample, shape: str) -> Fit:
    """Averages three kinds of curve, leans to Grenander's estimate if they fit badly, and enforces the shape.

    Only the thin tails past the samples depend on where the support ends.
    """
    unimodal = shape == "unimodal"
    start = sample.start if unimodal else 0
    seen = sample.part(start, sample.end)
    peak = sample_peak(seen) if unimodal else 0
    cells = narrow_cells(seen, peak)
    widths = widths_of(cells.edges)

    def shaped(means: Floats) -> tuple[Floats, int]:
        turn = turning_cell(means, widths) if unimodal else 0
        return nearest_unimodal(means * (seen.total / means.sum()), widths, turn), turn

    # The first round only finds a better pilot than Grenander's, and another likely peak, so does less.
    first = int(np.searchsorted(cells.edges, peak))
    first_models = islice(_models(cells, cells.stepped, [first], shape), 2 if unimodal else 1)
    fitted, turn = shaped(_average(first_models))
    pilot = np.maximum(fitted, cells.stepped / REACH)
    fitted, turn = shaped(_average(_models(cells, pilot, [first, turn], shape)))
    fitted, turn = shaped(fitted + _shrinkage(cells, fitted, unimodal) * (cells.stepped - fitted))
    return with_shape(sample.size, cells.edges.astype(sample.positions.dtype) + start, fitted, turn, shape)


def _models(cells: Partition, pilot: Floats, turns: list[int], shape: str) -> Iterator[tuple[Floats, float]]:
    """Each model's mean counts and log evidence. `turns` are cells that are likely peaks, the best last."""
    regression = Regression(middles_of(cells.edges), widths_of(cells.edges), cells.counts, pilot)
    cuts, convex = np.union1d(cells.cuts, turns), shape == "convex"
    about = [average_stretches(regression, cuts, turn, convex=convex) for turn in sorted(set(turns))]
    log_total = np.logaddexp.reduce([evidence for _, evidence in about])
    yield _average(about, 1.0), log_total - math.log(len(about))
    yield average_peaked(regression, turns[-1]) if shape == "unimodal" else average_falling(regression)
    yield average_staircases(regression, cells.stairs)


def _average(models: Iterable[tuple[Floats, float]], power: float = _TEMPERING) -> Floats:
    means, log_evidence = map(np.array, zip(*models, strict=True))
    return softmax(power * log_evidence) @ means


def _shrinkage(cells: Partition, fitted: Floats, unimodal: bool) -> float:
    """The weight for Grenander's estimate, which bounds the loss where no simple curve is right.

    As Stein's does, it grows with how far the residuals point toward that estimate. Few outcomes or samples
    cannot show a misfit, and add to it.
    """
    variances, steps = (cells.stepped + fitted) / 2, len(cells.step_widths)
    gain = float(np.sum((cells.counts - fitted) * (cells.stepped - fitted) / variances))
    spread = _GAIN_SPREAD + 1 if unimodal else _GAIN_SPREAD
    usual = np.where(cells.step_widths == 1, 1, _USUAL_GAIN).sum() + spread * math.sqrt(steps)
    unseen = max(6 / int(cells.edges[-1]), 0.5 / math.sqrt(cells.counts.sum()))
    return min(_SHRINKAGE * max(gain - usual, 0) / steps + unseen, 1)
