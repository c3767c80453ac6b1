"""One sample against its reference, or two samples against each other, each laid on a line of cells."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import special

from urnstat._arrays import Floats
from urnstat._data import Aligned, Placement
from urnstat._data.outcomes import Listed, Progression
from urnstat._data.quantile_cells import POINTS, PitValues, QuantileCells
from urnstat._labels.integers import Array
from urnstat._labels.values import objects
from urnstat._report import words
from urnstat._report.plots.bins import MOST_BARS, MOST_NAMED
from urnstat._report.plots.canvas import tick
from urnstat._report.plots.findings import Mark
from urnstat._report.plots.line import CountLine, running_total
from urnstat._report.plots.panels import Names, binomial_tails, plot_line
from urnstat._tails.single import log_hypergeometric_tail

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOSTLY_UNSEEN = 20
"""With more outcomes than this for each sample, a bar for those never seen would say nothing."""


def plot_fit(
    placed: Placement,
    marks: Sequence[Mark],
    *,
    title: str,
    name: str = "outcome",
    rejected: bool = False,
    ax: "Axes | None" = None,
) -> "Axes":
    """One sample against its reference. `name` is that of the x axis."""
    layout, size = placed.layout, placed.layout.size
    # Wide bars would average away a fault that has no place, such as many outcomes that never come.
    placeless = rejected and layout.uniform and not any(mark.span or mark.holds for mark in marks)
    if size > (MOST_BARS if placed.named else MOST_NAMED) and (placeless or not placed.named):
        return _plot_repeats(placed, marks, title, ax)
    line = CountLine(
        layout.outcomes,
        placed.positions,
        placed.counts,
        lambda positions: placed.total * layout.mass_below(positions),
        layout.probabilities if len(layout.copies) == size else None,
        complete=not layout.merged_mass,
        impossible=placed.impossible.total,
    )
    if placed.names is not None:
        unseen = ["never seen"] * (size - len(placed.names))
        line = replace(line, outcomes=Listed(objects([*map(tick, placed.names.tolist()), *unseen])))
    return plot_line(line, marks, binomial_tails(placed.total), Names(x=name), title=title, ax=ax)


def _plot_repeats(placed: Placement, marks: Sequence[Mark], title: str, ax: "Axes | None") -> "Axes":
    """How many of the equally likely outcomes were seen how often."""
    size, samples = placed.layout.size, placed.total
    least = 1 if size > _MOSTLY_UNSEEN * samples else 0  # the count in the first bar
    times, outcomes = np.unique(placed.counts, return_counts=True)
    if least == 0:
        times, outcomes = np.append(0, times), np.append(size - len(placed.counts), outcomes)

    def at_least(counts: Array) -> Floats:
        tails = special.betainc(counts.clip(min=1), (samples + 1 - counts).clip(min=1), 1 / size)
        return float(size) * np.where(counts > samples, 0, np.where(counts > 0, tails, 1))

    line = CountLine(
        Progression(least, samples + 1 - least),
        times - least,
        outcomes,
        lambda positions: at_least(np.array(least)) - at_least(positions + least),
        impossible=len(placed.impossible),
    )

    def on_its_count(mark: Mark) -> Mark:
        bar = int(mark.seen) - least
        return mark._replace(span=(bar, bar) if mark.span else None, holds=None)

    marks = [on_its_count(mark) for mark in marks]
    names = Names(x=f"times seen, for each of {words.amount(size)} equally likely outcomes", y="outcomes")
    tails = binomial_tails(min(size, 1000 * samples))
    return plot_line(line, marks, tails, names, title=title, ax=ax, logarithmic=True)


class _FineQuantiles(Progression):
    """The finest steps of a continuous reference's probability, each standing for the value at its middle."""

    integers = False

    def __init__(self, cells: QuantileCells) -> None:
        super().__init__(0, POINTS)
        self.law = cells.law

    def values(self, positions: Array) -> Array:
        return self.law.ppf((positions + 0.5) / POINTS)


def plot_density(
    pit_values: PitValues,
    cells: QuantileCells,
    marks: Sequence[Mark],
    *,
    title: str,
    ax: "Axes | None" = None,
) -> "Axes":
    """A sample of real numbers against its reference. The spans of the marks are of `cells`."""

    def in_points(first: int, last: int) -> tuple[int, int]:
        start, stop = cells.mass_before(np.array([first, last + 1])) * POINTS
        return int(start), int(stop) - 1

    line = CountLine(
        _FineQuantiles(cells),
        pit_values.points._labels,
        pit_values.points._counts,
        lambda positions: positions * (pit_values.total / POINTS),
        complete=False,
        impossible=pit_values.impossible.total,
        locate=lambda values: (cells.law.cdf(values.astype(float)) * POINTS).astype(np.int64),
    )
    marks = [mark._replace(span=in_points(*mark.span) if mark.span else None, holds=None) for mark in marks]
    return plot_line(line, marks, binomial_tails(pit_values.total), Names(x="value"), title=title, ax=ax)


def plot_pair(
    aligned: Aligned,
    marks: Sequence[Mark],
    *,
    title: str,
    aliases: Mapping[Any, str],
    residuals: bool = True,
    ax: "Axes | None" = None,
) -> "Axes":
    """The second sample against the first, each as shares of its own size. `aliases` rename outcomes."""
    outcomes, first, second = aligned.outcomes, aligned.first, aligned.second
    if aliases:
        outcomes = Listed(objects([aliases.get(x, x) for x in outcomes.labels.tolist()]), outcomes.missing)
    positions = np.arange(outcomes.size)
    a, b = float(first.sum()), float(second.sum())

    def tails(seen: Floats, expected: Floats) -> Floats:
        pooled = seen + np.rint(expected * a / b)
        return log_hypergeometric_tail(seen, b, pooled, a + b, upper=seen > expected)

    expected = running_total(positions, first * (b / a))
    line = CountLine(outcomes, positions, second, expected, (first + second).astype(float), complete=False)
    names = Names("second sample", "first sample", y="% of samples")
    return plot_line(line, marks, tails if residuals else None, names, title=title, ax=ax, scale=100 / b)
