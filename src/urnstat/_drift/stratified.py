"""Do two tables differ within groups, in a way that adds up? An exact form of Mantel and Haenszel's test.

Given each group's sizes and pooled counts, the first table's count of a set of outcomes is a sum of
independent hypergeometric counts. A change in the mix of groups does not move its law.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import special

from urnstat._arrays import Floats, Ints
from urnstat._data import Aligned, Outcomes
from urnstat._groups.evidence import sums
from urnstat._report import words
from urnstat._results import ALPHA, Annotations, Details, Finding, Result
from urnstat._results.building import build_result
from urnstat._results.combining import Part
from urnstat._results.finding import briefly, located
from urnstat._tails import Bracket, splits
from urnstat._tails.strata import Strata

if TYPE_CHECKING:
    from matplotlib.axes import Axes

StratumCounts = Sequence[tuple[Ints, Ints]]
"""For each group, the positions of its outcomes and their counts."""

_MOST_CELLS = 256
_MOST_RANGES = 32
_MOST_FINDINGS = 3
_WORTH_A_TAIL = math.log(0.2)
"""An exact tail is computed only where the normal approximation's adjusted log p-value is below this."""
HYPOTHESIS = "a common distribution within each group"
NO_DISTANCE = "The test of all groups together has no distance, since the tables may mix them differently."


@dataclass(frozen=True)
class _Set:
    """Cells from `first` to `last`, and their part of alpha."""

    first: int
    last: int
    weight: float


def stratified_test(outcomes: Outcomes, first: StratumCounts, second: StratumCounts) -> Result:
    """The least p-value of single outcomes, of ranges and of all cells at once, each over its weight."""
    totals = [_total(side, outcomes.size) for side in (first, second)]
    cells = _cells(outcomes, totals[0] + totals[1])
    size = int(cells.max()) + 1
    a, b = (np.array([sums(cells[at], counts, size) for at, counts in side]) for side in (first, second))
    ranges = _ranges(size - outcomes.missing) if outcomes.ordered and size > 2 else []
    share = 1 / (1 + bool(ranges) + (size > 2))
    sets = [_Set(i, i, share / size) for i in range(size)] if size > 2 else [_Set(size - 1, size - 1, 1.0)]
    sets += [_Set(cut, size - 1 - outcomes.missing, share / len(ranges)) for cut in ranges]

    findings = _findings(outcomes, cells, a, b, sets)
    log_pvalue = min([0.0, *(finding.log_pvalue for finding in findings)])
    squares, log_tail = _all_cells(a, b, min(log_pvalue, _WORTH_A_TAIL) + math.log(share))
    log_pvalue = min(log_pvalue, log_tail - math.log(share))
    aligned = Aligned(outcomes, *(total.astype(np.int64) for total in totals))  # type: ignore[arg-type]
    tail = Bracket(-math.inf, log_pvalue, "exact sums of counts within groups")
    return build_result(
        [Part(1.0, tail, [finding for finding in findings if finding.pvalue <= ALPHA].copy)],
        Details(NO_DISTANCE, partial(plot_pooled, aligned)),
        hypothesis=HYPOTHESIS,
        statistic=squares,
        samples=(int(a.sum()), int(b.sum())),
        distinct=outcomes.size,
    )


def _total(side: StratumCounts, size: int) -> Floats:
    positions, counts = map(np.concatenate, zip(*side, strict=True))
    return sums(positions, counts, size)


def _cells(outcomes: Outcomes, pooled: Floats) -> Ints:
    """Each outcome's cell. Too many are joined: numbers with their neighbours, others if they are rare."""
    if outcomes.size <= _MOST_CELLS:
        return np.arange(outcomes.size)
    if outcomes.ordered:
        cells = (np.cumsum(pooled) - pooled / 2) * (_MOST_CELLS / pooled.sum()) // 1
    else:
        cells = np.full(outcomes.size, -1.0)
        commonest = np.argsort(-pooled, kind="stable")[:_MOST_CELLS]
        cells[commonest] = commonest
    if outcomes.missing:
        cells[-1] = math.inf
    return np.unique(cells, return_inverse=True)[1]


def _ranges(cells: int) -> list[int]:
    """The first cell of each upper range."""
    return sorted(set(np.rint(np.linspace(1, cells - 1, _MOST_RANGES)).astype(int).tolist()))


def _findings(outcomes: Outcomes, cells: Ints, a: Floats, b: Floats, sets: list[_Set]) -> list[Finding]:
    """The strongest few sets. Each pays for both of its tails."""
    sizes, wholes = a.sum(axis=1), (a + b).sum(axis=1)
    counts = [
        Strata(
            a[:, s.first : s.last + 1].sum(axis=1),
            sizes,
            (a + b)[:, s.first : s.last + 1].sum(axis=1),
            wholes,
        )
        for s in sets
    ]
    guesses = [
        special.log_ndtr(-abs(own.score)) + math.log(2 / s.weight)
        for own, s in zip(counts, sets, strict=True)
    ]
    found: list[Finding] = []
    taken: list[_Set] = []
    for i in np.argsort(guesses).tolist():
        own, chosen = counts[i], sets[i]
        if len(found) == _MOST_FINDINGS or (found and guesses[i] > _WORTH_A_TAIL):
            break
        if chosen.first < chosen.last and any(other.first < other.last for other in taken):
            continue
        taken.append(chosen)
        inside = np.flatnonzero((cells >= chosen.first) & (cells <= chosen.last))
        description, labels = _describe(outcomes, inside)
        observed, log_pvalue = int(own.counts.sum()), min(own.log_tail() + math.log(2 / chosen.weight), 0.0)
        finding = Finding(
            description, observed, own.mean, log_pvalue, labels, int(own.marked.sum()) - observed
        )
        span = (int(inside[0]), int(inside[-1])) if np.ptp(inside) < len(inside) else None
        found.append(briefly(located(finding, span), standardized(own)))
    return sorted(found, key=lambda finding: finding.log_pvalue)


def standardized(strata: Strata) -> tuple[float, float]:
    """Each table's share of a set, if both had one mix of groups: that of Mantel and Haenszel's weights."""
    a, b = strata.draws, strata.totals - strata.draws
    weights = a * b / strata.totals
    shares = strata.counts / a, (strata.marked - strata.counts) / b
    return float(np.average(shares[0], weights=weights)), float(np.average(shares[1], weights=weights))


def _describe(outcomes: Outcomes, positions: Ints) -> tuple[str, tuple[Any, ...]]:
    if len(positions) == 1:
        label = outcomes.label(int(positions[0]))
        return "missing values" if label is None else f"outcome {words.label(label)}", (label,)
    if not outcomes.ordered:
        return f"the {words.counted(len(positions), 'rarest outcome')}", ()
    first, last = int(positions[0]), int(positions[-1])
    ends = (
        words.roundest(*outcomes.values(np.array([at, at + 1])))
        if 0 <= at < outcomes.size - outcomes.missing - 1
        else None
        for at in (first - 1, last)
    )
    return words.stretch(*ends), ()


def _all_cells(a: Floats, b: Floats, enough: float) -> tuple[float, float]:
    """Chi-squared from halving the cells, and its valid log p-value if that may be below `enough`."""
    if a.shape[1] < 2:
        return 0.0, 0.0
    (left, right), (left_pooled, right_pooled) = splits.halves(a), splits.halves(a + b)
    nodes = [
        Strata(*(own[:, node] for own in (left, left + right, left_pooled, left_pooled + right_pooled)))
        for node in range(left.shape[1])
    ]
    squares = sum(node.score**2 for node in nodes)
    if len(nodes) == 1 or splits.log_chi_squared_tail(squares, len(nodes)) > enough:
        return squares, 0.0
    scores = np.maximum(-special.ndtri_exp([node.log_tail() for node in nodes]), 0)
    return squares, splits.log_chi_squared_tail(float(scores @ scores), len(nodes))


def plot_pooled(aligned: Aligned, said: Annotations, ax: "Axes | None") -> "Axes":
    from urnstat._report.plots import plot_pair

    # Pooled counts also move with the mix of groups, so their residuals would mislead.
    title = f"{said.title}\nThe bars pool all groups, and the findings compare within them."
    return plot_pair(
        aligned,
        said.marks,
        title=title,
        aliases=said.aliases,
        residuals=False,
        ax=ax,
    )
