"""Checks on single outcomes."""

from collections.abc import Iterator

import numpy as np

from urnstat._arrays import Floats, Ints
from urnstat._groups.evidence import Evidence, Line
from urnstat._groups.groups import Group, GroupCheck
from urnstat._groups.nulls import Draws, Shuffles
from urnstat._report import words

_FEW_FOR_ENDS = 16
"""Up to so many outcomes, those at the ends get enough weight without a family of their own."""
_MANY_CELLS, _DEVIATIONS = 1000, 3
"""Among so many cells, none within so many standard deviations of its mean can stand out."""
_TELLING_VACANCY = 2
"""An empty cell that expects no more than this is no evidence."""


def single_checks(evidence: Evidence) -> Iterator[GroupCheck]:
    """Every outcome, and again, with more weight, those at the ends and the missing values."""
    null, line, outcomes = evidence.null, evidence.line, evidence.outcomes
    yield _against_reference(evidence) if isinstance(null, Draws) else _against_pool(evidence, null)
    if outcomes and line.size > _FEW_FOR_ENDS:
        ends = sorted({0, evidence.labelled - 1, line.size - 1})
        masses, counts = np.array([line.cell(end) for end in ends]).T
        weight = 0.7 if outcomes.ordered else 0.2
        yield GroupCheck(weight, masses, counts, 1 / len(ends), lambda i: single_outcome(evidence, ends[i]))


def _against_reference(evidence: Evidence) -> GroupCheck:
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
    vacant = np.flatnonzero((means > _TELLING_VACANCY) & (occupied < line.copies))
    masses = line.masses[np.concatenate([line.runs[seen], vacant])]
    counts = np.append(line.counts[seen], 0 * vacant).astype(float)

    def group(member: int) -> Group:
        if member < len(seen):
            return single_outcome(evidence, int(line.positions[seen[member]]))
        position = _first_vacant(line, int(vacant[member - len(seen)]))
        if evidence.outcomes:
            return single_outcome(evidence, position)
        return Group("an outcome that never came", lambda at: at == position, span=(position, position))

    return GroupCheck(3.0, masses, counts, (masses + 1 / line.size) / 2, group)


def _first_vacant(line: Line, run: int) -> int:
    start = int(line.starts[run])
    taken = line.cuts(line.positions[line.runs == run]) - start
    return start + int(np.sum(taken == np.arange(len(taken))))


def _against_pool(evidence: Evidence, null: Shuffles) -> GroupCheck:
    """Outcomes too rare ever to be significant get no weight. Each octave of pooled counts gets the same."""
    line = evidence.line
    kept = np.flatnonzero(
        line.masses >= np.log(0.05) / np.log(min(null.sampling_fraction, 1 - null.sampling_fraction))
    )
    masses: Floats = line.masses[kept]
    octaves = np.frexp(masses)[1]
    sizes = np.bincount(octaves)
    shares = 1 / (sizes[octaves] * np.count_nonzero(sizes))
    return GroupCheck(
        3.0, masses, line.counts[kept].astype(float), shares, lambda i: single_outcome(evidence, int(kept[i]))
    )


def single_outcome(evidence: Evidence, position: int) -> Group:
    label, outcomes = evidence.label(position), evidence.outcomes
    text = "missing values" if label is None else f"outcome {words.label(label)}"
    if outcomes and outcomes.ordered and label is not None:
        low, high = outcomes.span(position, position)
        if low != high:
            return Group(words.values(low, high), lambda at: at == position, span=(position, position))
    return Group(text, lambda at: at == position, 2.2, (position, position), (label,))
