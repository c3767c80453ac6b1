"""What the tests of rows share: the checks of single columns, and a part made of many members."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import special

from urnstat._arrays import Bools, Floats
from urnstat._groups.nulls import Null
from urnstat._report import words
from urnstat._results import Finding
from urnstat._results.combining import DEEP, Part, combine, within
from urnstat._results.finding import out_of
from urnstat._tails import Bracket

Cells = Sequence[tuple[int, int]]

_TAIL = 2.0 ** -np.array([22, 18, 15, 12, 10, 8, 7, 6])
LEVELS = np.concatenate([_TAIL, np.arange(1, 32) / 32, 1 - _TAIL[::-1]])
"""The quantiles at which each column is cut into cells."""
_CELLS, _MIDDLE = len(LEVELS) + 1, len(LEVELS) // 2 + 1
_RANGES = np.array(
    [(0, stop) for stop in range(1, _MIDDLE + 1)]
    + [(start, _CELLS) for start in range(_MIDDLE + 1, _CELLS)]
    + [(start, start + width) for width in (1, 2, 4, 8) for start in range(8, 41 - width, max(width // 2, 1))]
).T
"""The first cell of each range, and the one after its last: both tails, and windows of four widths."""
_COARSE = np.array([0, 6, 8, 10, 13, 18, 24, 30, 35, 38, 40, 42])
"""The first cells of the groups that a trend sees. They are of about equal width on a normal scale."""
_TRENDS = (
    (0.3, ("lower", "higher"), [(0, _MIDDLE)]),
    (0.25, ("less spread out", "more spread out"), [(13, 35)]),
    (0.05, ("skewed more to the left", "skewed more to the right"), [(0, 10), (_MIDDLE, 38)]),
    (0.1, ("lighter in the tails", "heavier in the tails"), [(10, 18), (30, 38)]),
)
"""For each Hermite polynomial of the normal scores: its weight, its words, and the cells that show it."""
_RANGE_WEIGHT = 0.3
_WORTH_COMPUTING = 2.0
"""A member's exact tail is computed only if it is about so many standard deviations out."""


def finding_of(null: Null, description: str, count: float, mass: float, log_pvalue: float) -> Finding:
    """About a group of rows, with its count and its mass under the null hypothesis."""
    expected = float(null.samples * mass / null.whole)
    if not null.two_samples:
        return Finding(description, int(count), expected, log_pvalue)
    found = Finding(description, int(count), expected, log_pvalue, second=int(mass - count))
    return out_of(found, (null.samples, int(null.whole) - null.samples))


def strongest(
    weight: float,
    screen: Floats,
    tests: int,
    test: Callable[[int], Finding],
    method: str,
    most: int = 3,
    shows: Callable[[int, Finding], bool] = lambda member, finding: True,
) -> Part:
    """Bonferroni's bound over so many `tests`. Only the `most` members that `screen` puts first are tested.

    `screen` is in rough standard deviations, and `test` gives a member's exact one-sided p-value. Its finding
    is kept if it `shows` what its words say.
    """
    leading = np.flatnonzero(screen > _WORTH_COMPUTING)
    parts = []
    for member in leading[np.argsort(-screen[leading])[:most]].tolist():
        found = test(member)
        kept = [found] if shows(member, found) else []
        parts.append(Part(1 / tests, Bracket.at(found.log_pvalue, method), kept.copy))
    return combine(parts, weight)


def counts_part(
    weight: float, null: Null, counts: Floats, masses: Floats, members: int, describe: Callable[[int], str]
) -> Part:
    """The counts of some groups of rows, out of so many `members` that could have been tested."""

    def test(member: int) -> Finding:
        (tail,) = null.log_tails(counts[[member]], masses[[member]])
        return finding_of(null, describe(member), counts[member], masses[member], float(tail))

    return strongest(weight, _deviations(null, counts, masses), 2 * members, test, "the count of one group")


def _deviations(null: Null, counts: Floats, masses: Floats) -> Floats:
    """About how many standard deviations each count is from its mean."""
    varies = (masses > 0) & (masses < null.whole * (1 - 1e-12))
    deviances = np.zeros(masses.shape)
    deviances[varies] = null.deviance(
        counts[varies], masses[varies] * null.samples / null.whole, masses[varies]
    )
    return np.sqrt(2 * deviances.clip(0))


class Cut(NamedTuple):
    """Columns, each cut into cells at `LEVELS`. A cell holds the values up to its cut."""

    cuts: Floats
    masses: Floats
    counts: Floats


def cell_counts(ascending: Floats, cuts: Floats) -> Floats:
    """From one sorted row of values, and one row of cuts, for each column."""
    below = [np.searchsorted(values, own, "right") for values, own in zip(ascending, cuts, strict=True)]
    return np.diff(below, prepend=0, append=ascending.shape[1]).astype(float)


@dataclass(frozen=True)
class Columns:
    """The checks of each column alone: its ranges, and Neyman's smooth trends."""

    null: Null
    cut: Cut
    subjects: Sequence[str]

    def parts(self, weight: float) -> list[Part]:
        masses, counts = (np.add.reduceat(cells, _COARSE, axis=1) for cells in self.cut[1:])
        z = special.ndtri(((np.cumsum(masses, axis=1) - masses / 2) / self.null.whole).clip(1e-3, 1 - 1e-3))
        trends = [self._trend(masses, counts, z, degree, *kind) for degree, kind in enumerate(_TRENDS, 1)]
        return within(weight, [self._ranges(), *trends])

    def _ranges(self) -> Part:
        null = self.null
        inside = (np.arange(_CELLS)[:, None] >= _RANGES[0]) & (np.arange(_CELLS)[:, None] < _RANGES[1])
        masses, counts = np.minimum(self.cut.masses @ inside, null.whole), self.cut.counts @ inside
        deviations = _deviations(null, counts, masses)

        def test(column: int) -> Finding:
            at = column, int(deviations[column].argmax())
            (tail,) = null.log_tails(counts[at][None], masses[at][None])
            text = f"{self.subjects[column]} {self._values(column, *_RANGES[:, at[1]])}"
            return finding_of(null, text, counts[at], masses[at], float(tail))

        screen = deviations.max(axis=1)
        return strongest(_RANGE_WEIGHT, screen, 2 * masses.size, test, "a range of one column")

    def _trend(
        self,
        masses: Floats,
        counts: Floats,
        z: Floats,
        degree: int,
        weight: float,
        changes: Sequence[str],
        shown: Cells,
    ) -> Part:
        null, slopes = self.null, special.eval_hermitenorm(degree, z)
        slopes = slopes - (slopes * masses).sum(axis=1, keepdims=True) / null.whole
        variances = null.variance_per_mass * (masses * slopes**2).sum(axis=1)

        sums = (counts * slopes).sum(axis=1)

        def test(column: int) -> Finding:
            used = masses[column] > 0
            tail = null.log_trend(counts[column, used], masses[column, used], slopes[column, used])
            mass, count = (sum(cells[column, a:b].sum() for a, b in shown) for cells in self.cut[1:])
            values = " or ".join(self._values(column, *ends) for ends in shown)
            change = changes[int(sums[column] > 0)] + (" in the first sample" if null.two_samples else "")
            return finding_of(
                null, f"{self.subjects[column]} is {change}, seen in values {values}", count, mass, tail
            )

        def shows(column: int, found: Finding) -> bool:
            """The cells that are shown are those where the polynomial is negative."""
            is_distinct = np.count_nonzero(masses[column]) > degree  # Two values have no spread of their own.
            return bool(is_distinct and (found.expected - found.observed) * np.sign(sums[column]) > 0.5)

        screen = np.abs(sums) / np.sqrt(variances + 1e-12)
        return strongest(weight, screen, 2 * len(masses), test, "a trend in one column", shows=shows)

    def _values(self, column: int, start: int, stop: int) -> str:
        cuts = self.cut.cuts[column]
        low, high = (_short(cuts, cuts[index]) for index in (start - 1, min(stop, len(cuts)) - 1))
        if start == 0 or stop == _CELLS:
            return f"up to {high}" if start == 0 else f"above {low}"
        return f"above {low} and up to {high}"


def _short(cuts: Floats, cut: float) -> str:
    """A cut, in as few digits as keep it well apart from the others, and from 0 and 1."""
    if math.isinf(cut):
        return str(cut)
    others = np.append(cuts, [0, 1])
    slack = np.abs(others[others != cut] - cut).min() / 20
    return words.label(
        words.roundest(cut - slack, cut + slack) if cut - slack < cut + slack < math.inf else float(cut)
    )


def unless_named(named: Sequence[Part], summaries: Sequence[Part]) -> list[Part]:
    """Checks such as those of a row's summaries, which keep their findings only if `named` tell little."""
    if any(finding.pvalue <= DEEP for finding in combine(named).findings()):
        return [replace(part, findings=tuple) for part in summaries]
    return list(summaries)


def beyond_luck(parts: Sequence[Part], log_chance: float) -> list[Part]:
    """Parts that draw random numbers, on discrete data that have this chance.

    Where few samples are possible, one sample's lucky seed would count for much. So no p-value is reported
    below 100 times the sample's own chance.
    """
    floor = min(log_chance + math.log(100), 0.0)
    return [
        part if part.tail.log_high >= floor else Part(part.weight, Bracket.at(floor, part.tail.method))
        for part in parts
    ]


def pair_words(names: Sequence[str], first: int, second: int) -> str:
    return f"columns {names[min(first, second)]} and {names[max(first, second)]}"


def impossible_part(description: str, impossible: Bools) -> Part:
    """The whole test, once some rows are of a kind that the reference never gives."""
    found = [Finding(description, int(impossible.sum()), 0.0, -math.inf)]
    return Part(1.0, Bracket(-math.inf, -math.inf, "impossible outcome"), found.copy)
