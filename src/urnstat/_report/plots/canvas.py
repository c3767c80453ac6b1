"""Figures, panels, colours and safe text, which every picture shares."""

import io
import math
import textwrap
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

from urnstat._report import words

if TYPE_CHECKING:
    from matplotlib.axes import Axes

DATA, REFERENCE, FAINT = "#7fb2d6", "#222222", "#999999"
MARKS = ("#d55e00", "#009e73", "#7550b8", "#c99000", "#cc5f9f", "#8c564b")
VERBATIM: dict[str, Any] = {"parse_math": False, "usetex": False}
"""Keeps a ``$`` in users' text from starting a formula."""
_FIGURE: dict[str, Any] = {"figsize": (8, 5), "layout": "constrained", "gid": "urnstat"}
"""The gid tells our own figures, which may grow, from a caller's."""
_CHARACTERS_AN_INCH = 14
"""About how many fit, in the small font."""
_NARROW = 72
"""Axes that fit fewer characters than this are narrow."""
_SPARE = 1.3
"""The inches that our own figure gives to lower panels before it grows."""
_MOST_BELOW = 0.65
"""The part of a caller's axes that lower panels may take."""


def require_matplotlib() -> None:
    """Says how to get Matplotlib, if it is missing."""
    if find_spec("matplotlib") is None:
        raise ImportError("Pictures need the plot extra, which is Matplotlib: pip install matplotlib")


class Sketchpad:
    """What a page passes in place of axes."""


class NeedsAxes(Exception):
    """Only Matplotlib can draw this picture."""


def open_axes(ax: "Axes | None") -> "Axes":
    """The caller's axes, or those of a new figure."""
    if isinstance(ax, Sketchpad):
        raise NeedsAxes
    require_matplotlib()
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(**_FIGURE).add_subplot()
    elif isinstance(corner := ax.get_axes_locator(), _Corner):
        ax.set_axes_locator(corner.outer)
        ax.apply_aspect(ax.get_position(original=True))
    ax.spines[["top", "right"]].set_visible(False)
    ax.tick_params(labelsize="small")
    return ax


@dataclass(frozen=True)
class _Corner:
    """Keeps axes to the upper left of their place. Layout engines still see the whole of that place."""

    outer: Any
    width: float
    height: float
    get_subplotspec: Callable[[], Any]

    def __call__(self, ax: Any, renderer: Any) -> Any:
        whole = self.outer(ax, renderer) if self.outer else ax.get_position(original=True)
        return whole.shrunk(self.width, self.height).anchored("NW", whole)


def split(ax: "Axes", rows: Sequence[tuple[float, float]], width: float = 1.0) -> list["Axes"]:
    """Panels in the lower part of `ax`, each given as the inches of the gap above it and of its height.

    They are children of `ax`, so they move with it and go when it is cleared.
    """
    figure: Any = ax.figure
    gaps, heights = sum(gap for gap, _ in rows), sum(height for _, height in rows)
    whole = ax.bbox.height / figure.dpi
    if figure.get_gid() == _FIGURE["gid"]:
        growth = max(gaps + heights - _SPARE, 0)
        figure.set_figheight(figure.get_figheight() + growth)
        whole += growth
    # In small axes the panels shrink. The gaps hold text, so they shrink last.
    squeeze = min(max((_MOST_BELOW * whole - gaps) / (heights or 1), 0.3), 1)
    below = gaps + squeeze * heights
    top = max(whole - below, 0.2 * below)
    corner = _Corner(ax.get_axes_locator(), width, top / (top + below), ax.get_subplotspec)
    ax.set_axes_locator(corner)
    ax.apply_aspect(corner(ax, None))
    panels, bottom = [], 0.0
    for gap, height in rows:
        bottom -= gap + squeeze * height
        panels.append(ax.inset_axes((0, bottom / top, 1 / width, squeeze * height / top)))
    return panels


def characters_across(ax: "Axes") -> int:
    """How many characters of the small font fit across the axes."""
    return max(int(_CHARACTERS_AN_INCH * ax.bbox.width / ax.figure.dpi), 20)


def label_x(ax: "Axes", ticks: dict[float, str], name: str) -> float:
    """Writes the x axis, slanted if it is crowded, and gives the inches that it takes."""
    lengths = {place: max(map(len, text.split("\n"))) for place, text in sorted(ticks.items())}
    tightest = max((((lengths[a] + lengths[b]) / 2 + 1) / (b - a) for a, b in pairwise(lengths)), default=0)
    left, right = ax.get_xlim()
    style: dict[str, Any] = {}
    if tightest * (right - left) > characters_across(ax):
        style = {"rotation": 40, "rotation_mode": "anchor", "ha": "right"}
        if 4 * len(ticks) >= characters_across(ax):
            style |= {"rotation": 90, "va": "center"}
    ax.set_xticks(list(ticks), list(ticks.values()), fontsize="small", **style, **VERBATIM)
    ax.set_xlabel(name, fontsize="small", **VERBATIM)
    depth = max((label.get_window_extent().height for label in ax.get_xticklabels()), default=0)
    return 0.36 + depth / ax.figure.dpi


def finish(ax: "Axes", title: str, handles: Sequence[Any] = ()) -> "Axes":
    """Adds the title and, under it, a legend where it hides nothing. Narrow axes get smaller type."""
    narrow = characters_across(ax) < _NARROW
    width = characters_across(ax) + 8 if narrow else int(0.9 * characters_across(ax))
    headline, *rest = title.split("\n")
    if headline.find(": p = ") < width < len(headline):
        headline = headline.replace(": p = ", ":\np = ")
        if narrow:
            rest = []
    legend_characters = sum(len(handle.get_label()) + 7 for handle in handles)
    lines = 1 + legend_characters // (characters_across(ax) + 15) if handles else 0
    text = wrap("\n".join([headline, *rest]), width)
    size = "small" if narrow else "medium"
    ax.set_title(text, fontsize=size, pad=max((12 if narrow else 14) * lines + 7, 10), **VERBATIM)
    if handles:
        legend = ax.legend(
            handles=handles,
            loc="lower center",
            bbox_to_anchor=(0.5, 1),
            borderaxespad=0,
            frameon=False,
            fontsize="x-small" if narrow else "small",
            ncols=math.ceil(len(handles) / lines),
        )
        for label in legend.get_texts():
            label.set(**VERBATIM)
    return ax


def wrap(text: str, width: int, **limits: Any) -> str:
    return "\n".join(textwrap.fill(words.printable(line), width, **limits) for line in text.split("\n"))


def shorten(text: str, width: int) -> str:
    """Text that fits beside an axis."""
    return text if len(text) <= width else f"{text[: width - 7]}...{text[-4:]}"


def tick(label: object, width: int = 26) -> str:
    """An outcome beside an axis, where text needs no quotes."""
    return shorten(words.printable(label) if isinstance(label, str) else words.label(label), width)


def as_svg(draw: Callable[["Axes"], object]) -> bytes:
    """A small picture for a page. Its letters are outlines, so it needs no font."""
    from matplotlib.figure import Figure

    figure, svg = Figure(**_FIGURE), io.BytesIO()
    figure.set_size_inches(5.5, 4)
    draw(figure.add_subplot())
    figure.savefig(svg, format="svg", metadata={"Date": None})
    return svg.getvalue()


def save_plot(draw: Callable[["Axes"], object], path: Path | str) -> None:
    """Writes the command's picture, in the format that the file's name ends in, with no need for a display.

    It turns off one of Matplotlib's warnings for the rest of the process, which the command owns.
    """
    require_matplotlib()
    from matplotlib.figure import Figure

    figure = Figure(**_FIGURE)
    if (ending := Path(path).suffix[1:].lower()) not in figure.canvas.get_supported_filetypes():
        raise ValueError(
            f"Cannot tell the picture's format from {str(path)!r}. End the name in .png or .svg."
        )
    # A label in a script that the font lacks is drawn as boxes, which says as much.
    warnings.filterwarnings("ignore", "Glyph .* missing from")
    draw(figure.add_subplot())
    figure.savefig(path, format=ending, dpi=150)
