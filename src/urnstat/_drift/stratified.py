"""Do two tables differ within groups, in a way that adds up? An exact form of Mantel and Haenszel's test.

Given each group's sizes and pooled counts, the first table's count of a set of outcomes is a sum of
independent hypergeometric counts. A change in the mix of groups does not move its law.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy import special

from urnstat._arrays import Floats, Ints
from urnstat._data import Aligned
from urnstat._data.outcomes import Levels, Listed
from urnstat._groups.evidence import sums
from urnstat._groups.ranges import level_words
from urnstat._report import words
from urnstat._results import Annotations, Details, Finding, Result
from urnstat._results.building import build_result
from urnstat._results.combining import Part, ScreenedPart, log_weights
from urnstat._results.finding import briefly, located
from urnstat._tails import Bracket
from urnstat._tails.splits import log_chi_squared_tail
from urnstat._tails.strata import Strata

if TYPE_CHECKING:
    from matplotlib.axes import Axes

StratumCounts = Sequence[tuple[Ints, Ints]]
"""For each group, the positions of its outcomes and their counts."""

_MOST_CELLS = 256
_MOST_RANGES = 32
_MOST_FINDINGS = 3
_MOST_CONVOLVED = 200_000
"""The most groups to convolve, over all splits. The other splits take bounds in closed form."""
_METHOD = "exact sums of counts within groups"
_WORTH_A_TAIL = math.log(0.2)
"""An exact tail is computed only where the normal approximation's adjusted log p-value is below this."""
HYPOTHESIS = "a common distribution within each group"
NO_DISTANCE = "The test of all groups together has no distance, since the mix of groups may have changed."


class _Set(NamedTuple):
    """Cells from `first` to `last`."""

    first: int
    last: int


@dataclass(frozen=True)
class _Cumulative:
    """Row i of each table has every group's count of the cells before cell i."""

    a: Ints
    b: Ints

    @classmethod
    def of(cls, cells: Ints, first: StratumCounts, second: StratumCounts) -> "_Cumulative":
        tables = []
        for side in (first, second):
            # Many groups are small groups, whose counts fit in a byte or two.
            narrow = np.min_scalar_type(max(int(counts.sum()) for _, counts in side))
            table = np.zeros((int(cells.max()) + 2, len(side)), narrow)
            for group, (positions, counts) in enumerate(side):
                table[1:, group] = np.cumsum(sums(cells[positions], counts, len(table) - 1))
            tables.append(table)
        return cls(*tables)

    @property
    def whole(self) -> _Set:
        return _Set(0, len(self.a) - 2)

    def strata(self, part: _Set, among: _Set) -> Strata:
        """The first table's count of `part` in each group, given the counts of a set that holds it."""
        counts, others, draws, other_draws = (
            (table[own.last + 1] - table[own.first]).astype(float)
            for own in (part, among)
            for table in (self.a, self.b)
        )
        return Strata(counts, draws, counts + others, draws + other_draws)


def stratified_test(outcomes: Listed, first: StratumCounts, second: StratumCounts) -> Result:
    """Single outcomes, ranges and all cells at once are its parts, with equal weights."""
    totals = [_total(side, outcomes.size).astype(np.int64) for side in (first, second)]
    cells = _cells(outcomes, totals[0] + totals[1])
    counts, size = _Cumulative.of(cells, first, second), int(cells.max()) + 1
    lists = [[_Set(i, i) for i in range(size)] if size > 2 else [_Set(size - 1, size - 1)]]
    if outcomes.ordered and size > 2:
        last = size - 1 - outcomes.missing
        lists.append([_Set(cut, last) for cut in _ranges(last + 1)])
    weight = 1 / (len(lists) + (size > 2))
    parts: list[Part | ScreenedPart] = [_strongest(outcomes, cells, counts, own, weight) for own in lists]
    splits = list(_halvings(counts.whole))
    scores = np.array([counts.strata(*split).score for split in splits])
    if size > 2:
        parts.append(ScreenedPart(weight, partial(_all_cells, counts, splits, scores)))
    return build_result(
        parts,
        Details(NO_DISTANCE, partial(plot_pooled, Aligned(outcomes, *totals))),
        hypothesis=HYPOTHESIS,
        statistic=float(scores @ scores),
        samples=(int(totals[0].sum()), int(totals[1].sum())),
        distinct=outcomes.size,
    )


def _total(side: StratumCounts, size: int) -> Floats:
    positions, counts = map(np.concatenate, zip(*side, strict=True))
    return sums(positions, counts, size)


def _cells(outcomes: Listed, pooled: Ints) -> Ints:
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


def _strongest(outcomes: Listed, cells: Ints, counts: _Cumulative, sets: list[_Set], weight: float) -> Part:
    """The sets that stand out most: a few single cells, or one range. Each pays for both of its tails."""
    cost = -float(log_weights(1 / (2 * len(sets)), 2 * len(sets)))
    guesses = special.log_ndtr([-abs(counts.strata(own, counts.whole).score) for own in sets]) + cost
    most = _MOST_FINDINGS if all(own.first == own.last for own in sets) else 1
    found: list[Finding] = []
    for i in np.argsort(guesses)[:most].tolist():
        if found and guesses[i] > _WORTH_A_TAIL:
            break
        own = counts.strata(sets[i], counts.whole)
        inside = np.flatnonzero((cells >= sets[i].first) & (cells <= sets[i].last))
        description, labels = _describe(outcomes, inside)
        observed, log_pvalue = int(own.counts.sum()), min(own.log_tail() + cost, 0.0)
        second = int(own.marked.sum()) - observed
        finding = Finding(description, observed, own.mean, log_pvalue, labels, second)
        span = (int(inside[0]), int(inside[-1])) if np.ptp(inside) < len(inside) else None
        found.append(briefly(located(finding, span), standardized(own)))
    return Part(weight, Bracket(-math.inf, min(finding.log_pvalue for finding in found), _METHOD), found.copy)


def standardized(strata: Strata) -> tuple[float, float]:
    """Each table's share of a set, if both had one mix of groups: that of Mantel and Haenszel's weights."""
    a, b = strata.draws, strata.totals - strata.draws
    weights = a * b / strata.totals
    shares = strata.counts / a, (strata.marked - strata.counts) / b
    return float(np.average(shares[0], weights=weights)), float(np.average(shares[1], weights=weights))


def _describe(outcomes: Listed, positions: Ints) -> tuple[str, tuple[Any, ...]]:
    if len(positions) == 1:
        label = outcomes.label(int(positions[0]))
        return "missing values" if label is None else f"outcome {words.label(label)}", (label,)
    if not outcomes.ordered:
        examples = words.listing([words.label(outcomes.label(at)) for at in positions[:3].tolist()])
        return f"{words.counted(len(positions), 'rare outcome')}, such as {examples}", ()
    first, last = int(positions[0]), int(positions[-1])
    if isinstance(outcomes, Levels):
        return level_words(outcomes, first, last), ()
    ends = (
        words.roundest(*outcomes.values(np.array([at, at + 1])))
        if 0 <= at < outcomes.size - outcomes.missing - 1
        else None
        for at in (first - 1, last)
    )
    return words.stretch(*ends), ()


def _halvings(node: _Set) -> Iterator[tuple[_Set, _Set]]:
    """The left half of each node, and the node, as the cells are halved until each stands alone."""
    if node.first < node.last:
        middle = (node.first + node.last + 1) // 2
        left, right = _Set(node.first, middle - 1), _Set(middle, node.last)
        yield left, node
        yield from _halvings(left)
        yield from _halvings(right)


def _all_cells(
    counts: _Cumulative, splits: list[tuple[_Set, _Set]], scores: Floats, enough: float
) -> Bracket | None:
    """Chi-squared from halving the cells, if its log p-value may be below `enough`."""
    if log_chi_squared_tail(float(scores @ scores), len(splits)) > min(enough, _WORTH_A_TAIL):
        return None
    convolved = np.argsort(-np.abs(scores))[: _MOST_CONVOLVED // counts.a.shape[1] + 1]
    tails = [counts.strata(*split).log_tail(convolve=i in convolved) for i, split in enumerate(splits)]
    proven = np.maximum(-special.ndtri_exp(tails), 0)
    return Bracket(-math.inf, log_chi_squared_tail(float(proven @ proven), len(splits)), _METHOD)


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
