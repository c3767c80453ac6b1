"""A table's residuals, as a grid of colours."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from urnstat._arrays import Floats, Ints
from urnstat._data.crosstab import Crosstab
from urnstat._data.outcomes import Listed
from urnstat._report import words
from urnstat._report.plots.canvas import MARKS, VERBATIM, finish, label_x, open_axes, split, tick
from urnstat._report.plots.findings import Mark, badge, draw_findings, rows_for
from urnstat._report.plots.panels import chance_limit, residual_ticks, residuals
from urnstat._report.plots.sketches import Grid, Sketch
from urnstat._tails.single import log_hypergeometric_tail

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_BINS = 80
_FILLED = 10
"""The samples that a cell should expect, on average."""
_MOST_TICKS = 16
_MOST_WRITTEN = 10
"""Up to this many rows and columns, each cell shows its counts."""
_PAGE_ROWS, _PAGE_COLUMNS = 31, 7

Extent = tuple[int, int] | None


def plot_residuals(
    table: Crosstab,
    marks: Sequence[Mark],
    blocks: Sequence[tuple[Extent, Extent]],
    *,
    title: str,
    ax: "Axes | None",
) -> "Axes":
    """Each mark has a block: the first and last of its rows, and of its columns."""
    if isinstance(ax, Sketch):
        ax.chart = _sketched(table)
        return ax
    ax = open_axes(ax)
    most_rows = _most_bins(table.groups, table.outcomes, table.total)
    most_columns = _most_bins(table.outcomes, table.groups, table.total)
    row_bins = _bins(table.groups, table.row_totals, [rows for rows, _ in blocks], most_rows)
    column_bins = _bins(table.outcomes, table.column_totals, [columns for _, columns in blocks], most_columns)
    _draw_cells(ax, table.binned(row_bins, column_bins))
    corners: list[tuple[float, float]] = []
    for index, (rows, columns) in enumerate(blocks):
        top, bottom = row_bins[list(rows or (0, -1))] + [-0.5, 0.5]
        left, right = column_bins[list(columns or (0, -1))] + [-0.5, 0.5]
        x, y = [left, right, right, left], [top, top, bottom, bottom]
        ax.fill(x, y, fill=False, color=MARKS[index], linewidth=2, clip_on=False, zorder=2.9)
        badge(ax, index, (right, top), "data", corners.count((right, top)))
        corners.append((right, top))
    xlabel, ylabel = _axis_name("outcome", column_bins), _axis_name("group", row_bins)
    if max(row_bins[-1], column_bins[-1]) < _MOST_WRITTEN:
        xlabel += "; cells show seen and (expected)"
    down = _ticks(table.groups, row_bins)
    ax.set_yticks(list(down), list(down.values()), fontsize="small", **VERBATIM)
    ax.set_ylabel(ylabel, fontsize="small")
    gap = label_x(ax, _ticks(table.outcomes, column_bins), xlabel)
    for panel in split(ax, rows_for(marks, gap), 0.87):
        draw_findings(panel, marks)
    return finish(ax, title)


def _sketched(table: Crosstab) -> Grid:
    """Numbers and dates are pooled to fit a page. Of many categories, those that differ most are shown."""
    sides = (table.groups, table.row_totals, _PAGE_ROWS), (table.outcomes, table.column_totals, _PAGE_COLUMNS)
    bins = [
        _bins(labels, totals, [], _MOST_BINS if isinstance(labels.label(0), str) else most)
        for labels, totals, most in sides
    ]
    counts = table.binned(*bins)
    scores = _scores(counts)[1]
    shown, names = [], []
    for (labels, _, most), own, axis in zip(sides, bins, (1, 0), strict=True):
        shown.append(np.sort(np.argsort(-np.abs(scores).max(axis=axis), kind="stable")[: most + 1]))
        ends = zip(np.searchsorted(own, shown[-1]), np.searchsorted(own, shown[-1], "right") - 1, strict=True)
        names.append(
            [" to ".join(tick(labels.label(at)) for at in sorted({*map(int, pair)})) for pair in ends]
        )
    shares, limit = counts / counts.sum(axis=1, keepdims=True), chance_limit(counts.size)
    tones = np.select([scores > limit, scores < -limit], ["more", "fewer"], "")
    cells = [[(words.percentage(shares[i, j]), str(tones[i, j])) for j in shown[1]] for i in shown[0]]
    note = "Each row is a group, with the share of each outcome in it. Arrows mark shares that stand out."
    if len(cells) * len(cells[0]) < counts.size:
        note += " Only the rows and columns that differ most are shown."
    return Grid(names[1], list(zip(names[0], cells, strict=True)), note)


def _scores(counts: Floats) -> tuple[Floats, Floats]:
    """Each cell's expected count, and its residual."""
    down, across, total = counts.sum(axis=1, keepdims=True), counts.sum(axis=0, keepdims=True), counts.sum()
    expected = down * across / total
    tails = log_hypergeometric_tail(counts, down, across, total, upper=counts > expected, terms=16)
    return expected, residuals(counts - expected, tails)


def _most_bins(labels: Listed, across: Listed, samples: int) -> int:
    """Neighbouring numbers are pooled until the cells are full enough to show anything."""
    if not labels.ordered:
        return _MOST_BINS
    cells = samples / _FILLED
    return int(np.clip(cells / min(across.size, cells**0.5), _MOST_WRITTEN, _MOST_BINS))


def _axis_name(noun: str, bins: Ints) -> str:
    return noun if len(bins) == bins[-1] + 1 else f"{noun}s, pooled from each label on"


def _draw_cells(ax: "Axes", counts: Floats) -> None:
    """Cells that chance explains stay pale. Beyond, the scale is logarithmic, so none washes out the rest."""
    from matplotlib.colors import SymLogNorm

    (expected, scores), limit = _scores(counts), chance_limit(counts.size)
    top = max(float(np.abs(scores).max()), 3 * limit)
    norm = SymLogNorm(limit, 0.2 * np.log10(top / limit), vmin=-top, vmax=top)
    image = ax.imshow(scores, cmap="RdBu_r", norm=norm, aspect="auto", interpolation="nearest")
    ticks = residual_ticks(limit, top)
    bar = ax.figure.colorbar(image, ax.inset_axes((1.03, 0, 0.025, 1)), ticks=ticks, format="{x:,.0f}")
    bar.set_label(f"residual (chance: ±{limit:.1f})", fontsize="small")
    bar.ax.tick_params(labelsize="small")
    bar.minorticks_off()
    if max(counts.shape) <= _MOST_WRITTEN:
        for (i, j), count in np.ndenumerate(counts):
            colour = "white" if abs(norm(scores[i, j]) - 0.5) > 0.3 else "black"
            text = f"{words.amount(float(count))}\n({words.amount(expected.item(i, j))})"
            ax.text(j, i, text, ha="center", va="center", color=colour, fontsize="x-small")


def _bins(labels: Listed, totals: Floats, spans: Sequence[Extent], most: int) -> Ints:
    """A bin for each row or column. Many are pooled with their neighbours, but not across a mark's edge."""
    if len(totals) <= most:
        return np.arange(len(totals))
    starts = np.diff((np.cumsum(totals) - totals) * most // totals.sum(), prepend=-1, append=0) > 0
    starts[-2] |= labels.missing
    for first, last in filter(None, spans):
        starts[[first, last + 1]] = True
    return np.cumsum(starts[:-1]) - 1


def _ticks(labels: Listed, bins: Ints) -> dict[float, str]:
    size = int(bins[-1]) + 1
    step = math.ceil(size / _MOST_TICKS)
    # The missing value is last, and always has a tick, with room before it.
    places = [*range(0, size - step, step), size - 1] if labels.missing else range(0, size, step)
    return {place: tick(labels.label(int(np.searchsorted(bins, place)))) for place in places}
