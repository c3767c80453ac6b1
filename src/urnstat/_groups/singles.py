"""Checks on single outcomes."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from urnstat._arrays import Floats, Ints
from urnstat._groups.e_values import share_of_one
from urnstat._groups.evidence import Evidence, Line
from urnstat._groups.groups import Group, GroupCheck, PartitionCheck
from urnstat._groups.nulls import Draws, Shuffles
from urnstat._report import words

_FEW_FOR_ENDS = 16
"""Up to so many outcomes, those at the ends get enough weight without a check of their own."""
_MANY_CELLS, _DEVIATIONS = 1000, 3
"""Among so many cells, none within so many standard deviations of its mean can stand out."""
_LEAST_EXPECTED = 2
"""An empty cell that expects no more than this is no evidence."""


def single_checks(evidence: Evidence, weight: float) -> Iterator[GroupCheck | PartitionCheck]:
    """Every outcome. A quarter of the weight is for the first, the last and the missing value."""
    null, line = evidence.null, evidence.line
    if evidence.growing:
        yield from _among_unseen(evidence, weight)
        return
    if isinstance(null, Draws):
        yield _against_reference(evidence, weight * 3 / 4)
    else:
        yield _against_pool(evidence, null, weight * 3 / 4)
    if evidence.outcomes and line.size > _FEW_FOR_ENDS:
        yield _at(evidence, sorted({0, evidence.labelled - 1, line.size - 1}), weight / 4)


def _at(evidence: Evidence, positions: list[int], weight: float) -> GroupCheck:
    masses, counts = np.array([evidence.line.cell(position) for position in positions], dtype=float).T
    share = 1 / len(positions)
    return GroupCheck(weight, masses, counts, share, lambda i: single_outcome(evidence, positions[i]))


def _among_unseen(evidence: Evidence, weight: float) -> Iterator[GroupCheck | PartitionCheck]:
    """Each outcome against the rest, all at once, and the missing value, which can be named in advance."""
    line = evidence.line
    counts, group = line.counts.astype(float), partial(single_outcome, evidence)
    yield GroupCheck(0.55 * weight, line.masses, counts, share_of_one(line.size), group)
    yield PartitionCheck(0.4 * weight, line.masses, counts)
    if evidence.labelled < line.size:
        yield _at(evidence, [line.size - 1], 0.05 * weight)


def _against_reference(evidence: Evidence, weight: float) -> GroupCheck:
    """Half of the weight goes to all cells alike, and half by probability."""
    line = evidence.line
    means = evidence.expected(line.masses)
    seen: Ints
    if len(line.counts) <= _MANY_CELLS:
        seen = np.arange(len(line.counts))
    elif len(means) == 1:
        reach = _DEVIATIONS * means[0] ** 0.5
        seen = line.occupied.outside(int(means[0] - reach + 1), int(max(means[0] + reach, 1)))
    else:
        due = means[line.runs]
        variances = due * (1 - due / evidence.null.samples)
        seen = np.flatnonzero(np.square(line.counts - due) > _DEVIATIONS**2 * variances)
    occupied = np.bincount(line.runs, minlength=len(means)) if len(means) > 1 else len(line.counts)
    vacant = np.flatnonzero((means > _LEAST_EXPECTED) & (occupied < line.copies))
    masses = line.masses[np.concatenate([line.runs[seen], vacant])]
    counts = np.append(line.counts[seen], np.zeros(len(vacant))).astype(float)

    def group(member: int) -> Group:
        if member < len(seen):
            return single_outcome(evidence, int(line.positions[seen[member]]))
        position = _first_vacant(line, int(vacant[member - len(seen)]))
        if evidence.outcomes:
            return single_outcome(evidence, position)
        return Group("an outcome that was never seen", lambda at: at == position, span=(position, position))

    return GroupCheck(weight, masses, counts, (masses + 1 / line.size) / 2, group)


def _first_vacant(line: Line, run: int) -> int:
    start = int(line.starts[run])
    taken = line.cuts(line.positions[line.runs == run]) - start
    return start + int(np.sum(taken == np.arange(len(taken))))


def _against_pool(evidence: Evidence, null: Shuffles, weight: float) -> GroupCheck:
    """Outcomes too rare ever to be significant get no weight. Each octave of pooled counts gets the same."""
    line = evidence.line
    smaller = min(null.sampling_fraction, 1 - null.sampling_fraction)
    kept = np.flatnonzero(line.masses >= np.log(0.05) / np.log(smaller))
    masses: Floats = line.masses[kept]
    octaves = np.frexp(masses)[1]
    sizes = np.bincount(octaves)
    shares = 1 / (sizes[octaves] * np.count_nonzero(sizes))
    return GroupCheck(
        weight,
        masses,
        line.counts[kept].astype(float),
        shares,
        lambda i: single_outcome(evidence, int(kept[i])),
    )


def single_outcome(evidence: Evidence, position: int) -> Group:
    label, outcomes = evidence.label(position), evidence.outcomes
    text = "missing values" if label is None else f"outcome {words.label(label)}"
    if outcomes and outcomes.ordered and label is not None:
        low, high = outcomes.span(position, position)
        if low != high:
            return Group(words.values(low, high), lambda at: at == position, span=(position, position))
    return Group(text, lambda at: at == position, 2.2, (position, position), (label,))
