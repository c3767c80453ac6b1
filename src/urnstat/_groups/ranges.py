"""Checks on ranges of outcomes: by their ends, by windows, and by coarse partitions."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from urnstat._arrays import Floats, Ints
from urnstat._data import Outcomes
from urnstat._data.outcomes import Levels
from urnstat._groups.evidence import MACHINE_CUTS, Evidence, Line
from urnstat._groups.groups import Check, Group, GroupCheck, PartitionCheck
from urnstat._groups.nulls import Null
from urnstat._labels.spelling import read_number
from urnstat._report import words

FEW_LABELS = 32
"""Up to here, ranges of labels that are not numbers are not worth a check."""
LEVELS_APPEAL = 2.0
"""A run of an ordered categorical's labels is nearly as easy to read as one of them."""
_MOST_LEAVES = 2**18
_MOST_SEARCHED = 2**13
"""Past this many cells, a range's end is sought among so many evenly spaced, then so many near the best."""
_MOST_WINDOWS = 2**14
"""The most ranges at one scale of coarse scores, and of windows. Cuts that are Python integers get fewer."""
_EVERY_CELL = 1024
"""Up to here the finest scale may part every cell. Past it, single cells are left to their own check."""
_SHORT_NUMBER = 8
"""An end of a range with more characters than this is not worth reading in full."""


@dataclass(frozen=True)
class Axis:
    """Cells in an order, and the words for those between two cuts."""

    null: Null
    line: Line
    group: Callable[[int, int], Group]
    missing: bool = False
    """Whether the last cell holds the missing values, and tails and moved ends must stop before it."""

    def tails(self, weight: float) -> GroupCheck:
        """All that lies before a cut, or after it: by 64ths in the middle, and by ratios toward the ends."""
        line = self.line
        steps = np.arange(3 * math.log2(self.null.whole + self.null.samples), 9, -1)
        small = np.concatenate([2 ** (-steps / 3), np.arange(9, 33) / 64])
        cuts = np.unique(
            np.concatenate([line.cuts([0, line.size]), line.cuts_near(np.append(small, 1 - small[::-1]))])
        )
        if self.missing:
            cuts = np.union1d(cuts[:-1], line.cuts([line.size - 1]))
        masses, counts = line.between(cuts)
        before, after = np.cumsum(masses)[:-1], np.cumsum(masses[::-1])[-2::-1]
        head = before <= after
        seen = np.where(head, np.cumsum(counts)[:-1], np.cumsum(counts[::-1])[-2::-1])
        # The halves and quarters are where most faults show best.
        shares = 1 + 6 * np.minimum(before, after) / self.null.whole

        def ends(member: int) -> tuple[int, int]:
            return (0, int(cuts[member + 1])) if head[member] else (int(cuts[member + 1]), int(cuts[-1]))

        return self._check(weight, np.minimum(before, after), seen, shares / (shares.sum() or 1), ends)

    def scales(self, leaves: int) -> list[tuple[Ints, Floats, Floats]]:
        """Cuts, masses and counts of `leaves` groups of about equal mass, then of half as many, down to 4."""
        cuts = self.line.cuts_near(np.arange(leaves + 1) / leaves)
        cuts[0], cuts[-1] = 0, self.line.size
        found = [(cuts, *self.line.between(cuts))]
        while len(found[-1][1]) > 4:
            cuts, masses, counts = found[-1]
            found.append((cuts[::2], masses[::2] + masses[1::2], counts[::2] + counts[1::2]))
        return found

    def windows(self, weight: float, scales: list[tuple[Ints, Floats, Floats]]) -> GroupCheck:
        """Each pair of neighbours at each scale, so that windows of one width overlap by half."""
        scales = [scale for scale in scales if len(scale[1]) <= _MOST_WINDOWS]
        lows = np.concatenate([cuts[:-2] for cuts, _, _ in scales])
        highs = np.concatenate([cuts[2:] for cuts, _, _ in scales])
        masses = np.concatenate([masses[:-1] + masses[1:] for _, masses, _ in scales])
        counts = np.concatenate([counts[:-1] + counts[1:] for _, _, counts in scales])
        sizes = np.array([len(cuts) - 2 for cuts, _, _ in scales])
        shares = np.repeat(1 / (sizes * len(sizes)), sizes)
        # Round a heavy cell many windows are one and the same. The first takes the weight of them all.
        firsts = np.flatnonzero(np.append(True, (lows[1:] != lows[:-1]) | (highs[1:] != highs[:-1])))
        shares, lows, highs = np.add.reduceat(shares, firsts), lows[firsts], highs[firsts]
        return self._check(
            weight, masses[firsts], counts[firsts], shares, lambda i: (int(lows[i]), int(highs[i]))
        )

    def _check(
        self,
        weight: float,
        masses: Floats,
        counts: Floats,
        shares: Floats,
        ends: Callable[[int], tuple[int, int]],
    ) -> GroupCheck:
        return GroupCheck(
            weight,
            masses,
            counts,
            shares,
            lambda i: self.group(*ends(i)),
            lambda i: self._sharpen(weight, *ends(i)),
        )

    def _sharpen(self, weight: float, low: int, high: int) -> GroupCheck:
        """The most striking range near this one, with the share that it has among all ranges."""
        line = self.line
        top = line.size - self.missing
        low = min(low, top - 1)
        occupied, ends = line.cuts(line.positions), line.cuts([low, min(high, top)])
        stride = len(occupied) // _MOST_SEARCHED + 1
        for moving in (0, 1, 0):
            if ends[moving] in (0, top):
                continue
            most = 2 * np.diff(line.mass_before(ends)).item()
            ends[moving] = self._best_end(ends, moving, most, occupied[::stride])
            if stride > 1:
                at, reach = int(occupied.searchsorted(ends[moving])), _MOST_SEARCHED // 2 + stride
                ends[moving] = self._best_end(ends, moving, most, occupied[max(at - reach, 0) : at + reach])
        low, high = int(ends[0]), min(int(ends[1]), top)
        # There are under 2 * size ranges that touch an end, and under size^2 / 2 others.
        share = 0.25 / line.size if low == 0 or high == top else (1 / line.size) ** 2
        tally = line.between(line.cuts([low, high] if share > 1e-300 else [low]))
        return GroupCheck(weight, *tally, max(share, 1e-300), lambda _: self.group(low, high))

    def _best_end(self, ends: Ints, moving: int, most: float, cells: Ints) -> int:
        """Where one end, beside one of these cells, makes the most striking range of under `most` mass."""
        line, null = self.line, self.null
        options = np.concatenate([line.cuts([0, line.size]), cells, cells + 1])
        fixed, sign = ends[[1 - moving]], 1 if moving else -1
        masses = sign * (line.mass_before(options) - line.mass_before(fixed))
        counts = sign * (line.count_before(options) - line.count_before(fixed))
        near = np.flatnonzero((masses > 0) & (masses < most))
        if not len(near):
            return int(ends[moving])
        strengths = null.deviance(counts[near], masses[near] * (null.samples / null.whole), masses[near])
        return int(options[near[np.argmax(strengths)]])


def range_checks(evidence: Evidence, weight: float) -> Iterator[Check]:
    """Ranges of values, or of labels in sorted order.

    A quarter of the weight each goes to the tails, the windows, all partitions, and the one partition that a
    chi-squared test would pool sparse cells into.
    """
    null, line, outcomes = evidence.null, evidence.line, evidence.outcomes
    if outcomes is None or (line.size <= FEW_LABELS and not outcomes.ordered):
        return

    missing = outcomes.missing and evidence.for_findings
    axis, quarter = Axis(null, line, partial(range_group, evidence), missing), weight / 4
    fewest = null.samples * (1 - null.sampling_fraction)
    most = _MOST_LEAVES if line.size < MACHINE_CUTS else _MOST_WINDOWS
    leaves = min(2 * fewest, max(line.size / 2, min(line.size, _EVERY_CELL)), most)
    scales = axis.scales(2 ** int(math.log2(max(leaves, 4))))
    yield axis.tails(quarter)
    yield axis.windows(quarter, scales)
    coarse = [scale for scale in scales if 8 <= len(scale[1]) <= line.size / 2]
    for _, masses, counts in coarse:
        # Each scale has half the ranges of the last, so one at most expects from 2 to 4 samples in each.
        pooled = quarter if 2 <= fewest / len(masses) < 4 else 0.0
        yield PartitionCheck(quarter / len(coarse) + pooled, masses, counts)


def level_checks(evidence: Evidence, weight: float) -> Iterator[Check]:
    """Each level of an ordered categorical with all above it, or all below it."""
    if isinstance(levels := evidence.outcomes, Levels):
        yield Axis(evidence.null, evidence.line, partial(range_group, evidence), levels.missing).tails(weight)


def range_group(evidence: Evidence, low: int, high: int) -> Group:
    """The named outcomes from position `low` up to but not including `high`."""
    outcomes = evidence.outcomes
    assert outcomes is not None
    last = min(high, evidence.labelled) - 1
    text = range_words(outcomes, low, last, evidence.labelled) if last >= low else ""
    if high > evidence.labelled:
        text = f"{text} or missing" if text else "missing values"
    appeal, span = 1.0 if outcomes.ordered else 0.5, (low, high - 1)
    if isinstance(outcomes, Levels):
        return Group(text, lambda at: (at >= low) & (at < high), LEVELS_APPEAL, span)
    # The order of words is an accident of spelling. That of dates is not.
    of_words = isinstance(first := evidence.label(low), str) and not first.lstrip("-")[:1].isdigit()
    obscure = of_words and evidence.null.two_samples
    return Group(text, lambda at: (at >= low) & (at < high), appeal, span, (), obscure, of_words)


def level_words(levels: Levels, first: int, last: int) -> str:
    """A run of an ordered categorical's labels, such as 'Agree' or higher."""
    low, high = map(words.label, levels.span(first, last))
    if first == last:
        return f"outcome {low}"
    if last == len(levels.labels) - 1:
        return f"{low} or higher"
    return f"outcomes from {low} to {high}" if first else f"{high} or lower"


def range_words(outcomes: Outcomes, first: int, last: int, cells: int) -> str:
    if isinstance(outcomes, Levels):
        return level_words(outcomes, first, last)
    low, high = outcomes.span(first, last)
    if low == high:
        return f"outcome {words.label(low)}"
    if not outcomes.ordered:
        return f"labels from {words.label(low)} to {words.label(high)} in sorted order"
    if any(isinstance(end, float) and len(repr(end)) > _SHORT_NUMBER for end in (low, high)):
        # Any number in the gap beside an end describes the same range.
        before, after = outcomes.label(max(first - 1, 0)), outcomes.label(min(last + 1, cells - 1))
        if all(isinstance(end, int | float) for end in (before, low, high, after)):
            above = words.roundest(before, low) if first else None
            return words.stretch(above, words.roundest(high, after) if last < cells - 1 else None)
    # Two files' labels stay text, but as the ends of a range they read as numbers.
    if first == 0 and last < cells - 1:
        return f"values below {words.label(read_number(outcomes.span(last + 1, last + 1)[0]))}"
    return words.values(read_number(low), math.inf if last == cells - 1 else read_number(high))
