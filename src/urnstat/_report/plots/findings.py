"""The panel that gives each finding a row: its number, its words, and a bar each for seen and expected."""

from collections.abc import Callable, Sequence
from itertools import cycle
from typing import TYPE_CHECKING, Any, NamedTuple

from urnstat._arrays import Bools
from urnstat._labels.integers import Array
from urnstat._report.plots.canvas import MARKS, REFERENCE, VERBATIM, characters_across, wrap

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_ROW = 0.42
"""Inches, which hold two lines."""


class Mark(NamedTuple):
    """A finding, as a picture needs it."""

    text: str
    seen: float
    expected: float
    captions: tuple[str, str]
    """The words beside the bars of `seen` and `expected`."""
    span: tuple[int, int] | None = None
    """The first and last position of its outcomes, if they are adjacent."""
    holds: Callable[[Array], Bools] | None = None
    """Which positions are among its outcomes, if they are scattered."""
    impossible: bool = False


def rows_for(marks: Sequence[Mark], gap: float) -> list[tuple[float, float]]:
    """What to ask of `split` for this panel."""
    return [(gap, _ROW * len(marks))] if marks else []


def badge(ax: "Axes", index: int, place: tuple[float, float], coordinates: Any, lower: int = 0) -> None:
    """The number that ties a finding's row to its place in the other panels."""
    ax.annotate(
        str(index + 1),
        place,
        (0, -13 * lower),
        xycoords=coordinates,
        textcoords="offset points",
        bbox={"boxstyle": "circle,pad=0.2", "color": MARKS[index % len(MARKS)]},
        color="white",
        fontsize="x-small",
        weight="bold",
        ha="center",
        va="center",
        annotation_clip=False,
    )


def draw_findings(ax: "Axes", marks: Sequence[Mark], *, numbered: bool = True, margin: int = 0) -> None:
    """Each row has its own scale, so that 81 shows as well as a million.

    `margin` is the characters of width that the layout will give to the ticks of the panel above.
    """
    ax.set(xlim=(0, 1), ylim=(len(marks) - 0.5, -0.5), label="findings")
    ax.set_axis_off()
    # In a caller's small axes, a row shrinks to one line.
    tall = ax.get_window_extent().height / ax.figure.dpi > 0.72 * _ROW * len(marks)
    size, lines = (8.5, 3) if tall else (6.5, 1)
    start, longest = (0.57, 0.22) if tall else (0.56, 0.1)  # of the bars, as parts of the width
    style: dict[str, Any] = {"va": "center", "fontsize": size, "in_layout": False, **VERBATIM}
    width = int(max(characters_across(ax) - margin, 30) * start * 8.5 / size)
    for (row, mark), colour in zip(enumerate(marks), cycle(MARKS if numbered else MARKS[:1])):
        if numbered:
            badge(ax, row, (0, row), "data")
        text = wrap(mark.text, width, max_lines=lines, placeholder="...")
        ax.text(0.03 if numbered else 0, row, text, linespacing=1, **style)
        amounts, heights = (mark.seen, mark.expected), (row - 0.19, row + 0.19)
        lengths = [longest * amount / (max(amounts) or 1) for amount in amounts]
        ax.barh(heights, lengths, 0.3, start, color=[colour, REFERENCE])
        ax.vlines(start, row - 0.38, row + 0.38, color=REFERENCE, linewidth=0.6)
        if tall:
            for length, height, caption in zip(lengths, heights, mark.captions, strict=True):
                ax.text(start + length + 0.01, height, caption, **style)
        else:
            ax.text(start + longest + 0.01, row, ", ".join(mark.captions), **style)
