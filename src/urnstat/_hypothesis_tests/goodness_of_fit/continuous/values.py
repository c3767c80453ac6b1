"""A result about cells of PIT values, put in terms of the values that they hold."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from urnstat._data import Placement
from urnstat._data.quantile_cells import PitValues, QuantileCells
from urnstat._hypothesis_tests.goodness_of_fit.continuous.notes import notes_on
from urnstat._report import words
from urnstat._results import Annotations, Finding, Result
from urnstat._results.building import with_details, with_findings, with_notes
from urnstat._results.finding import LOG_LEVEL, MOST_FINDINGS, span_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SLACK_OF_AN_END = 0.01
"""To have fewer digits, the end of a range may move by this share of the range's probability."""
_SLACK_OF_A_VALUE = 1e-6
"""To the same end, a single value may move by this much probability."""


def in_values(result: Result, pits: PitValues, placed: Placement, log_kuiper: float = 0.0) -> Result:
    """A result about the cells of `placed`, reworded to speak of the values that they hold.

    If no cells stand out, Kuiper's interval is the finding, with this adjusted log p-value.
    """
    cells = placed.layout.outcomes
    assert isinstance(cells, QuantileCells)
    findings = partial(_findings, pits, cells, max(log_kuiper, result.log_pvalue))
    result = with_findings(replace(result, hypothesis="the reference"), findings)
    result = with_notes(result, partial(notes_on, pits, result.pvalue))
    return with_details(result, plot=partial(_plot, pits, cells), ratios=None)


def _findings(
    pits: PitValues, cells: QuantileCells, log_kuiper: float, on_cells: Sequence[Finding]
) -> list[Finding]:
    """Cells differ in mass only where floats are coarse, so only ranges say anything of values."""
    found = _impossible(pits)
    for finding in on_cells:
        if span := span_of(finding):
            found.append(_reworded(finding, pits, cells, *cells.mass_before(np.add(span, [0, 1]))))
    if not found and log_kuiper <= LOG_LEVEL:
        start, stop, count = pits.worst_interval()
        worst = Finding("", count, pits.total * (stop - start), log_kuiper)
        found.append(_reworded(worst, pits, cells, start, stop))
    return found[:MOST_FINDINGS]


def _impossible(pits: PitValues) -> list[Finding]:
    """Missing values, and those beyond each end of the support."""
    impossible, (low, high) = pits.impossible, pits.precision.law.bounds
    found = [Finding("NaN or missing values", impossible._missing, 0.0, -math.inf, (None,))]
    values = impossible._labels.astype(float)
    for side, beyond in (
        (f"below {_digits(low)}", values <= low),
        (f"above {_digits(high)}", values >= high),
    ):
        outcomes = tuple(values[beyond].tolist()) if beyond.sum() == 1 else ()
        text = f"impossible outcome {_digits(outcomes[0])}" if outcomes else f"impossible values {side}"
        found.append(Finding(text, int(impossible._counts[beyond].sum()), 0.0, -math.inf, outcomes))
    return [finding for finding in found if finding.observed]


def _reworded(finding: Finding, pits: PitValues, cells: QuantileCells, start: float, stop: float) -> Finding:
    slack = _SLACK_OF_AN_END * (stop - start)
    ends = cells.law.ppf(np.clip([start - slack, start + slack, stop - slack, stop + slack], 0, 1))
    if np.isnan(ends).any():
        text = f"values from quantile {start:.12g} to {stop:.12g} of the reference"
        return replace(finding, description=text, outcomes=())
    values, counts = pits.raw
    inside = np.flatnonzero((values >= ends[0]) & (values <= ends[3]))
    if len(inside) and finding.observed > finding.expected:
        commonest = inside[np.argmax(counts[inside])]
        if counts[commonest] > max(0.8 * counts[inside].sum(), 1):
            value = float(values[commonest])
            near = cells.law.cdf(values[[commonest]]) + [-_SLACK_OF_A_VALUE, _SLACK_OF_A_VALUE]
            low, high = cells.law.ppf(near.clip(0, 1))
            short = words.roundest(low, high) if math.isfinite(high - low) else float(f"{value:.6g}")
            short = value if len(_digits(value)) <= len(_digits(short)) + 2 else short
            text = f"value {'' if short == value else 'near '}{_digits(short)}"
            return replace(finding, description=text, outcomes=(value,))
    low, high = _digits(words.roundest(*ends[:2])), _digits(words.roundest(*ends[2:]))
    if start == 0 or stop == 1:
        text = f"values below {high}" if start == 0 else f"values above {low}"
    else:
        text = f"values from {low} to {high}"
    return replace(finding, description=text, outcomes=())


def _digits(value: float) -> str:
    return repr(float(value) + 0.0).removesuffix(".0")


def _plot(pits: PitValues, cells: QuantileCells, said: Annotations, ax: "Axes | None") -> "Axes":
    from urnstat._report.plots import plot_density

    return plot_density(pits, cells, said.marks, title=said.title, ax=ax)
