"""The picture of a result that has no outcomes to lay along a line."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from urnstat._report.plots.canvas import finish, open_axes
from urnstat._report.plots.findings import Mark, draw_findings

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_findings(marks: Sequence[Mark], *, title: str, ax: "Axes | None" = None) -> "Axes":
    ax = open_axes(ax)
    if marks:
        draw_findings(ax, marks, numbered=False)
    else:
        ax.set_axis_off()
        ax.text(0.5, 0.5, "No column, item or pair stands out.", ha="center", transform=ax.transAxes)
    return finish(ax, title)
