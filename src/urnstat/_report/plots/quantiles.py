"""A quantile plot: the ordered values against where the fitted member of a family would put them."""

from typing import TYPE_CHECKING

from urnstat._arrays import Floats
from urnstat._report.plots.canvas import DATA, MARKS, REFERENCE, finish, open_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_quantiles(
    fitted: Floats, seen: Floats, band: tuple[Floats, Floats], *, family: str, title: str, ax: "Axes | None"
) -> "Axes":
    ax, outside = open_axes(ax), (seen < band[0]) | (seen > band[1])
    handles = [
        ax.fill_between(fitted, *band, facecolor=(DATA, 0.4), label="95% band, for all points together"),
        *ax.plot(fitted, fitted, color=REFERENCE, linewidth=0.8, label="fit"),
    ]
    for chosen, colour, label in ((~outside, REFERENCE, "data"), (outside, MARKS[0], "outside the band")):
        if chosen.any():
            handles.append(
                ax.scatter(fitted[chosen], seen[chosen], s=10, color=colour, label=label, zorder=3)
            )
    if family == "lognormal":
        ax.set(xscale="log", yscale="log")
    ax.set_xlabel(f"quantile of the fitted {family}", fontsize="small")
    ax.set_ylabel("value", fontsize="small")
    return finish(ax, title, handles)
