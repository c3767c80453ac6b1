"""Pictures of many results, and of error against samples."""

import math
from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from urnstat._report import words
from urnstat._report.plots.canvas import FAINT, MARKS, REFERENCE, VERBATIM, finish, open_axes, shorten, split
from urnstat._report.plots.findings import Mark, draw_findings, rows_for

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_ROWS = 25


def plot_table(
    names: Sequence[str],
    lows: Sequence[float],
    highs: Sequence[float],
    log_pvalues: Sequence[float],
    marks: Sequence[Mark],
    *,
    alpha: float,
    title: str,
    ax: "Axes | None" = None,
) -> "Axes":
    """An interval for each distance, from the top down, coloured if it differs at level `alpha`."""
    ax, rows = open_axes(ax), range(min(len(names), _MOST_ROWS))
    for row in rows:
        colour = MARKS[0] if log_pvalues[row] <= math.log(alpha) else FAINT
        ax.plot(
            [lows[row], highs[row]], [row, row], "|-", color=colour, linewidth=3, markersize=9, clip_on=False
        )
    labels = [f"{shorten(names[row], 32)}  (p = {words.pvalue(log_pvalues[row])})" for row in rows]
    ax.set_yticks(rows, labels, fontsize="small", **VERBATIM)
    ax.set(ylim=(len(rows) - 0.5, -0.5), xlim=(0, None))
    ax.grid(axis="x", linewidth=0.3)
    rest = f"; the furthest {len(rows)} of {len(names):,}" if len(rows) < len(names) else ""
    ax.set_xlabel(f"distance ({words.confidence(alpha)} confidence, all together{rest})", fontsize="small")
    for panel in split(ax, rows_for(marks, 0.55)):
        draw_findings(panel, marks, numbered=False, margin=max(map(len, labels)) - 15)
    return finish(ax, title)


def plot_errors(
    curves: Mapping[str, tuple[ArrayLike, ArrayLike]],
    *,
    chosen: tuple[float, float] | None = None,
    title: str,
    ax: "Axes | None" = None,
) -> "Axes":
    """A curve of error against samples for each statistic, and the point that was `chosen`."""
    ax = open_axes(ax)
    # Curves often coincide, and dashes let one show through another.
    styles = zip(cycle(MARKS), cycle(["-", "--", "-.", ":"]))
    for (name, (samples, errors)), (colour, dashes) in zip(curves.items(), styles, strict=False):
        sizes, heights = np.asarray(samples, dtype=float), np.maximum(errors, 1e-300)
        ax.plot(sizes, heights, color=colour, linestyle=dashes, marker=".", label=name)
    if chosen is not None:
        text = f"{words.amount(chosen[0])} samples, error {chosen[1]:.2g}"
        ax.plot(float(chosen[0]), max(chosen[1], 1e-300), "o", color=REFERENCE, label=text)
    ax.set_yscale("log")
    ax.set_ylim(top=min(ax.get_ylim()[1], 1.5))
    ax.xaxis.set_major_formatter(lambda value, _: words.amount(value))
    ax.locator_params(axis="x", nbins=6)
    ax.grid(linewidth=0.3)
    ax.set(xlabel="samples", ylabel="chance of error")
    return finish(ax, title, ax.lines)
