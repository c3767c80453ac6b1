"""Checks on how text starts. For two growing samples they stand in for ranges in sorted order."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from urnstat._arrays import Ints
from urnstat._groups.evidence import Evidence
from urnstat._groups.groups import Check, Group
from urnstat._groups.text import CodePoints
from urnstat._groups.windows import nearly_all, window_checks
from urnstat._report import words

_LONGEST = 64
"""Each length of prefix up to this has the same weight."""
_PAST_UNICODE = 2**22


def prefix_checks(evidence: Evidence, weight: float) -> Iterator[Check]:
    """A window holds the labels with one prefix. Its neighbours differ from it in the last character."""
    labels = evidence.labels_of_type(str) if evidence.growing else None
    if labels is None:
        return
    text, line = CodePoints(labels), evidence.line
    masses_before, counts_before = (np.append(0.0, np.cumsum(side)) for side in (line.masses, line.counts))
    shorter = np.zeros(len(labels), dtype=np.int64)
    for length in range(1, min(int(text.lengths.max()), _LONGEST) + 1):
        # The labels are sorted, so these ascend.
        numbers = shorter * _PAST_UNICODE + text.at(length - 1)
        is_new = np.append(True, numbers[1:] != numbers[:-1])
        cuts = np.append(np.flatnonzero(is_new), len(labels))
        windows = len(cuts) - 1
        if windows > shorter[-1] + 1:
            tallies = masses_before[cuts], counts_before[cuts]
            group = partial(_starting, labels, cuts, length)
            yield from window_checks(weight / _LONGEST, numbers[is_new], *tallies, group, len(labels))
            shorter = np.cumsum(is_new) - 1
        if nearly_all(windows, len(labels)):
            return


def _starting(labels: list[str], cuts: Ints, length: int, start: int, stop: int) -> Group:
    low, high = int(cuts[start]), int(cuts[stop])
    first, last = labels[low][:length], labels[high - 1][:length]
    if high - low == 1:
        text = f"outcome {words.label(labels[low])}"
    elif first == last:
        text = f"labels that start with {words.label(first)}"
    else:
        text = f"labels from {words.label(labels[low])} to {words.label(labels[high - 1])} in sorted order"
    return Group(text, lambda at: (at >= low) & (at < high), 0.9 if first == last else 0.5, (low, high - 1))
