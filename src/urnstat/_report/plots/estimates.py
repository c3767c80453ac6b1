"""A fitted distribution over the data that it was fitted to."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from urnstat._arrays import Floats, Ints
from urnstat._data import Distribution, Outcomes
from urnstat._labels.integers import Array
from urnstat._report.plots.bins import choose_bins
from urnstat._report.plots.canvas import DATA, MARKS, finish, label_x, open_axes
from urnstat._report.plots.findings import Mark
from urnstat._report.plots.line import CountLine, subdivide
from urnstat._report.plots.panels import Names, binomial_tails, draw_bars, plot_line, set_heights, x_name

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_STEPS_A_BAR = 8
"""The fit is smoother than the data, so it is drawn more finely."""
_TALLEST_BAND = 2.5
"""Where a peak may lie the band would flatten all else, so it is cut off at this many times their height."""


def _line(outcomes: Outcomes, fit: Distribution, positions: Array, counts: Ints, samples: int) -> CountLine:
    """`fit` is a distribution on the positions of the outcomes."""
    weights = None if outcomes.ordered else fit.pmf(np.arange(outcomes.size))
    return CountLine(outcomes, positions, counts, lambda cuts: samples * fit.cdf(cuts - 1), weights)


def plot_estimate(
    outcomes: Outcomes,
    fit: Distribution,
    positions: Array,
    counts: Ints,
    band: Callable[[Array], tuple[Floats, Floats]] | None,
    *,
    samples: int,
    title: str,
    ax: "Axes | None" = None,
) -> "Axes":
    """The fit and its band, over bars of the data if there are any. `band` takes positions."""
    line, bins = choose_bins(_line(outcomes, fit, positions, counts, samples), by_data=True)
    ax, cells = open_axes(ax), np.diff(bins.cuts).astype(float).clip(min=1)
    shares = line.between(bins.cuts)[0] / cells / samples
    bars = draw_bars(ax, bins, shares, color=(DATA, 0.6), label="data")
    fine = np.unique(subdivide(bins.cuts, _STEPS_A_BAR))
    heights = line.between(fine)[1] / np.diff(fine).astype(float) / samples
    # A step ends where its last cell does, and starts after any empty bars.
    bar = np.searchsorted(bins.cuts, fine[:-1], side="right") - 1
    ends = np.stack([fine[:-1], fine[1:]], axis=1) - bins.cuts[bar, None]
    x = (bins.x[bar, None] + ends.astype(float) * (np.diff(bins.x) / cells)[bar, None]).ravel()
    handles = [bars] if len(counts) else []
    handles += ax.plot(x, heights.repeat(2), color=MARKS[0], label="estimate")
    visible = np.append(shares if len(counts) else heights, heights.max())
    if band:
        least, most = band(line.original((fine[:-1] + fine[1:] - 1) // 2))
        style = {"facecolor": (MARKS[0], 0.25), "label": "95% band", "zorder": 2}
        handles.append(ax.fill_between(x, least.repeat(2), most.repeat(2), **style))  # type: ignore[arg-type]
        visible = np.append(visible, min(most.max(), _TALLEST_BAND * visible.max()))
    set_heights(ax, visible, "probability of each outcome", 0.05, logarithmic=bins.logarithmic)
    label_x(ax, bins.ticks, x_name("outcome", bins))
    return finish(ax, title, handles)


def plot_shape(
    outcomes: Outcomes,
    fit: Distribution,
    positions: Array,
    counts: Ints,
    marks: Sequence[Mark],
    *,
    title: str,
    ax: "Axes | None" = None,
) -> "Axes":
    """A sample against the best fit of the shape that it was tested for."""
    samples = int(counts.sum())
    line = _line(outcomes, fit, positions, counts, samples)
    names = Names(expected="best fit of the shape")
    return plot_line(line, marks, binomial_tails(samples), names, title=title, ax=ax)
