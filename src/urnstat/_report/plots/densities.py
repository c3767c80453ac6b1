"""A fitted density over a histogram of the real numbers that it was fitted to."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from urnstat._arrays import Floats, Ints
from urnstat._report import words
from urnstat._report.plots.canvas import DATA, MARKS, finish, open_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_REACH = 5
"""The picture ends this many interquartile ranges past the quartiles, or with 92% of the data if later."""


def plot_fitted_density(
    values: Floats,
    counts: Ints,
    pdf: Callable[[Floats], Floats],
    band: Callable[[Floats], tuple[Floats, Floats]] | None,
    title: str,
    ax: "Axes | None" = None,
    name: str = "estimate",
) -> "Axes":
    """`values` are distinct and ascending. Bars end halfway between two of them, so ties make no comb."""
    below, total = np.append(0, np.cumsum(counts)), int(counts.sum())
    least, lower, upper, most = values[np.searchsorted(below[1:], np.array([0.04, 0.25, 0.75, 0.96]) * total)]
    reach = _REACH * (upper - lower) or np.inf
    shown = values[(values >= min(least, lower - reach)) & (values <= max(most, upper + reach))]
    cuts = np.concatenate([values[:1], values[1:] / 2 + values[:-1] / 2, values[-1:]])
    if total > len(values):
        cuts[[0, -1]] = 2 * cuts[[0, -1]] - cuts[[1, -2]]
    even = np.linspace(shown[0], shown[-1], int(np.clip(4 * total ** (1 / 3), 8, 100)))
    # The outer bars do not stretch toward a value that is far off.
    margin = max(even[1] - even[0], np.median(np.diff(values)))
    cuts = cuts.clip(shown[0] - margin, shown[-1] + margin)
    chosen = np.union1d(np.searchsorted(values, even), np.searchsorted(values, shown[-1], side="right"))
    edges, heights = cuts[chosen], np.diff(below[chosen]) / np.diff(cuts[chosen]) / total
    ax, x = open_axes(ax), np.linspace(edges[0], edges[-1], 800)
    handles = [
        ax.stairs(heights, edges, fill=True, color=(DATA, 0.9), label="data"),
        *ax.plot(x, pdf(x), color=MARKS[0], label=name),
    ]
    top = 1.1 * max(heights.max(), np.quantile(pdf(x), 0.995))
    if band:
        top *= 1.3
        low, high = np.minimum(band(x), top)
        handles.append(ax.fill_between(x, low, high, facecolor=(MARKS[0], 0.15), zorder=0, label="95% band"))
        ax.plot(x, low, x, np.where(high < top, high, np.nan), color=MARKS[0], linestyle=":", linewidth=1)
    ax.set_ylim(0, float(top))
    hidden = total - int(below[chosen[-1]] - below[chosen[0]])
    beyond = f" ({words.counted(hidden, 'sample')} further out)" if hidden else ""
    ax.set_xlabel(f"value{beyond}", fontsize="small")
    ax.set_ylabel("density", fontsize="small")
    return finish(ax, title, handles)
