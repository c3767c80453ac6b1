"""The picture of a test: seen against expected, the residuals with the range of chance, and the findings."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy import special

from urnstat._arrays import Floats
from urnstat._labels.integers import Array, random_below
from urnstat._report import words
from urnstat._report.plots.bins import MOST_BARS, Bins, choose_bins
from urnstat._report.plots.canvas import (
    DATA,
    FAINT,
    MARKS,
    REFERENCE,
    finish,
    label_x,
    open_axes,
    split,
)
from urnstat._report.plots.findings import Mark, badge, draw_findings, rows_for
from urnstat._report.plots.line import CountLine, running_total, subdivide
from urnstat._report.plots.sketches import Histogram, Pairs, Sketch, histogram, pairs
from urnstat._tails.single import log_binomial_tail

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Tails = Callable[[Floats, Floats], Floats]
"""From the amounts seen and expected to the log chance of a count so far out, on its own side."""
_RESIDUAL_ROW = (0.12, 1.15)
_BEYOND, _PART = "#2b6a99", "#f2bf98"
_FAINTEST = 0.06
"""If a finding's bars are lower than this part of the tallest, the scale becomes logarithmic."""
_LANE = 0.085
"""The part of the top panel's height that a lane of findings' numbers takes."""
_PROBES = 1024
"""So many cells of a bar stand for all, in working out how much of it a scattered finding should hold."""


class Names(NamedTuple):
    """The words on a picture."""

    seen: str = "seen"
    expected: str = "expected"
    x: str = "outcome"
    y: str = "samples"


def binomial_tails(trials: float) -> Tails:
    """For counts among so many independent trials. Chances too small to survive a subtraction are raised."""

    def tails(seen: Floats, expected: Floats) -> Floats:
        chances = np.where(expected == 0, 1e-15, np.clip(expected / trials, 0, 1))
        return log_binomial_tail(seen, trials, chances, upper=seen > expected)

    return tails


def residuals(gaps: Floats, log_tails: Floats) -> Floats:
    """The normal deviates that have these tails, so that one range of chance serves counts of every size."""
    return np.sign(gaps) * np.maximum(-special.ndtri_exp(log_tails), 0)


def chance_limit(bars: int) -> float:
    """What all residuals stay within, 19 times in 20 or more, by Bonferroni's inequality."""
    return float(-special.ndtri(0.025 / max(bars, 1)))


def plot_line(
    line: CountLine,
    marks: Sequence[Mark],
    tails: Tails | None,
    names: Names,
    *,
    title: str,
    ax: "Axes | None",
    scale: float = 1.0,
    logarithmic: bool = False,
) -> "Axes":
    """Counts are multiplied by `scale`. With no `tails` there are no residuals."""
    line, bins = choose_bins(line)
    if isinstance(ax, Sketch):
        ax.chart, ax.caption = _sketched(ax, line, bins, marks, names, scale, logarithmic), title.strip()
        return ax
    ax = open_axes(ax)
    seen, expected = line.between(bins.cuts)
    heights, expected_heights = scale * seen / bins.widths, scale * expected / bins.widths
    handles = [draw_bars(ax, bins, heights, color=DATA, label=names.seen)]
    handles.append(_draw_expected(ax, bins, expected_heights, color=REFERENCE, label=names.expected))
    rows = [_RESIDUAL_ROW] if tails else []
    rows += rows_for(marks, label_x(ax, bins.ticks, x_name(names.x, bins)))
    lower = split(ax, rows)
    if marks:
        draw_findings(lower.pop(), marks)
    if tails:
        scores = residuals(seen - expected, tails(seen, expected))
        if line.impossible:
            scores[-1] = np.inf
        handles.append(_draw_residuals(lower[0], bins, scores))
        label_x(lower[0], bins.ticks, x_name(names.x, bins))
        ax.set(xticks=[], xlabel="")

    tallest = np.maximum(heights, expected_heights)
    lanes = np.zeros((len(MARKS), len(seen)), dtype=bool)
    for index, mark in enumerate(marks[: len(MARKS)]):
        inside = _bars_of(mark, line, bins)
        worth_locating = index == 0 or line.size <= MOST_BARS or line.order is not None
        if mark.holds and worth_locating and not inside.any():
            own_seen, own_expected = _parts_of(mark.holds, line, bins.cuts)
            inside = own_seen + own_expected > 0
            if np.count_nonzero(inside & (own_seen + own_expected < 0.99 * (seen + expected))) > 2:
                # The group runs through the bars. Only the strongest is drawn in them, as more would clash.
                if index == 0:
                    text = mark.text if len(mark.text) < 24 else "finding 1"
                    parts = scale / bins.widths
                    bars = draw_bars(ax, bins, own_seen * parts, color=_PART, label=f"{names.seen}: {text}")
                    style = {"color": MARKS[0], "label": f"{names.expected}: {text}"}
                    handles[2:2] = bars, _draw_expected(ax, bins, own_expected * parts, **style)
                continue
        if inside.any():
            _shade([ax, *lower], bins, inside, index, lanes)
            logarithmic |= bool(tallest[inside].max() < _FAINTEST * tallest.max())
    visible = np.append(heights[seen > 0], expected_heights[expected > 0.5])
    clear = min(0.04 + _LANE * max(int(lanes.any(axis=1).sum()), 1), 0.5)
    set_heights(ax, visible, f"{names.y} {bins.per}", clear, logarithmic=logarithmic or bins.logarithmic)
    return finish(ax, title, handles)


def _sketched(
    sketch: Sketch,
    line: CountLine,
    bins: Bins,
    marks: Sequence[Mark],
    names: Names,
    scale: float,
    logarithmic: bool,
) -> Pairs | Histogram:
    """Categories get a row each, where their names have room. Numbers and dates get a histogram."""
    legend = names.expected, names.seen
    if not logarithmic and (line.order is not None or bins.named):
        singles = [mark.span[0] for mark in marks if mark.span and mark.span[0] == mark.span[1]]
        return pairs(line, legend, singles, sketch.label, shares=names.y.startswith("%"))
    if bins.logarithmic:  # Plain shares show the move of a long tail better than densities on a log scale.
        bins = replace(bins, widths=np.ones(len(bins.widths)), per="per bar")
    seen, expected = (scale * amounts / bins.widths for amounts in line.between(bins.cuts))
    bins = sketch.relabelled(bins)
    marked = [_bars_of(mark, line, bins) for mark in marks]
    note = f"Across: {x_name(names.x, bins)}. Up: {f'{names.y} {bins.per}'.strip()}."
    return histogram(bins, (expected, seen), legend, marked, note, logarithmic=logarithmic)


def x_name(name: str, bins: Bins) -> str:
    return ", ".join(filter(None, [name, bins.note]))


def draw_bars(ax: "Axes", bins: Bins, heights: Floats, **style: Any) -> Any:
    """Bars at the sides, which are wide to make room for their names, are drawn apart from the rest."""
    room = np.diff(bins.x)
    ax.set_xlim(bins.x[0] - 0.01 * room.sum(), bins.x[-1] + 0.01 * room.sum())
    return ax.bar(bins.x[:-1] + room / 2, heights, _fill(room), linewidth=0, snap=False, **style)


def _fill(room: Floats) -> Floats:
    return np.where(room > 1.5, 0.5 * room, room - (0.2 if len(room) < 40 else 0.1))


def _draw_expected(ax: "Axes", bins: Bins, expected_heights: Floats, **style: Any) -> Any:
    room = np.diff(bins.x)
    middles, reach = bins.x[:-1] + room / 2, np.minimum(_fill(room) + 0.1, room) / 2
    return ax.hlines(expected_heights, middles - reach, middles + reach, linewidth=1.5, zorder=3, **style)


def set_heights(ax: "Axes", visible: Floats, name: str, clear: float, *, logarithmic: bool) -> None:
    """A y axis that holds these heights, and leaves the part `clear` at its top."""
    visible = visible[visible > 0] if visible.any() else np.ones(1)
    low, high = visible.min(), visible.max()
    if logarithmic:
        ax.set(yscale="log", ylim=(low / 3, high * (3 * high / low) ** (clear / (1 - clear))))
        ax.minorticks_off()
    else:
        ax.set_ylim(0, high / (1 - clear))
        ax.locator_params(axis="y", nbins=5, integer=high > 2)
    ax.yaxis.set_major_formatter(lambda value, _: words.amount(value))
    ax.set_ylabel(name.strip() + (" (log scale)" if logarithmic else ""), fontsize="small")


def _draw_residuals(ax: "Axes", bins: Bins, scores: Floats) -> Any:
    """The scale is even within the range of chance, so that it is never a sliver, and logarithmic beyond."""
    limit = chance_limit(len(scores))
    top = 1.5 * max(np.abs(scores[np.isfinite(scores)]).max(initial=0), 1.2 * limit)
    ax.set_yscale("symlog", linthresh=limit, linscale=0.5)
    draw_bars(ax, bins, scores.clip(-top, top), color=np.where(np.abs(scores) > limit, _BEYOND, DATA))
    ends = residual_ticks(limit, top)
    ax.set(ylim=(-top, top), label="residuals")
    ax.set_yticks(ends, [f"{end:+,.0f}" if end else "0" for end in ends], fontsize="small")
    ax.minorticks_off()
    ax.set_ylabel("residual", fontsize="small")
    ax.spines[["top", "right"]].set_visible(False)
    return ax.axhspan(
        -limit, limit, color=FAINT, alpha=0.25, linewidth=0, zorder=0.5, label="range of chance"
    )


def residual_ticks(limit: float, top: float) -> list[float]:
    """Zero, the range of chance, and the last power of ten that is shown."""
    near = round(limit)
    far = max(10 ** int(np.log10(top)), near)
    return sorted({-far, -near, 0, near, far})


def _bars_of(mark: Mark, line: CountLine, bins: Bins) -> Array:
    """Which bars hold a run of outcomes, or the impossible ones."""
    if mark.impossible:
        first = last = line.outcomes.size
    elif mark.span and line.order is None:
        first, last = mark.span
    elif mark.span and mark.span[0] == mark.span[1]:  # Ranking scatters any longer run.
        first = last = int(np.argmax(line.order == mark.span[0]))
    else:
        return np.zeros(len(bins.widths), dtype=bool)
    return (bins.cuts[1:] > first) & (bins.cuts[:-1] <= last)


def _parts_of(holds: Callable[[Array], Array], line: CountLine, cuts: Array) -> tuple[Floats, Floats]:
    """How much of each bar is in a group: as seen, and as expected, which in wide bars is probed."""
    seen = np.diff(running_total(line.points, line.counts * holds(line.original(line.points)))(cuts))
    fine = subdivide(np.minimum(cuts, line.outcomes.size), _PROBES)
    room = np.diff(fine)
    filled = np.flatnonzero(room)
    probes = fine[filled] + random_below(room[filled], np.random.default_rng(0))
    masses, inside = np.diff(line.expected(fine)).clip(min=0), np.zeros(len(room))
    inside[filled] = holds(line.original(probes.astype(line.points.dtype)))
    totals, own = (amounts.reshape(-1, _PROBES).sum(axis=1) for amounts in (masses, masses * inside))
    # Shares that differ by no more than the probes' own noise are taken to be equal.
    if room.max() > 1 and np.std(own[totals > 0] / totals[totals > 0]) < _PROBES**-0.5:
        own = totals * own.sum() / totals.sum()
    return seen, own


def _shade(panels: Sequence["Axes"], bins: Bins, inside: Array, index: int, lanes: Array) -> None:
    """Draws a numbered rule over a finding's bars, in the first of `lanes` that has room, and tints them."""

    def spans(bars: Array) -> list[tuple[float, float]]:
        runs = bins.x[np.flatnonzero(np.diff(bars, prepend=False, append=False))].reshape(-1, 2)
        return [(start, stop - start) for start, stop in runs]

    runs, reach = spans(inside), len(inside) // 40
    # Tints upon tints cannot be read, and nor can two sets of stripes.
    tinted = spans(inside & ~lanes.any(axis=0)) if index == 0 or len(runs) <= 2 else []
    for ax in panels:
        ax.broken_barh(
            tinted, (0, 1), transform=ax.get_xaxis_transform(), facecolor=(MARKS[index], 0.17), zorder=0
        )
    near = np.convolve(inside, np.ones(2 * reach + 1), "same") > 0
    lane = int(np.argmin((lanes & near).any(axis=1)))
    lanes[lane] |= inside
    ax, height = panels[0], 1 - _LANE * (lane + 0.6)
    ax.broken_barh(runs, (height - 0.007, 0.014), transform=ax.get_xaxis_transform(), facecolor=MARKS[index])
    start, width = max(runs, key=lambda run: run[1])
    badge(ax, index, (start + width / 2, height), ("data", "axes fraction"))
