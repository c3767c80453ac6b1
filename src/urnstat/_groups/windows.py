"""Checks on numbered windows that hold the labels of two growing samples, and on runs of those windows."""

from collections.abc import Callable, Iterator

import numpy as np

from urnstat._arrays import Floats, Ints
from urnstat._groups.e_values import share_of_one
from urnstat._groups.groups import Group, GroupCheck, PartitionCheck

_LONGEST_RUN = 8
"""Each length of run up to this has the same weight. Longer ones are near a run of wider windows."""
_MOST_RUNS = 2**13
"""Among many windows only the shortest runs are computed, so that there are about so many at most."""


def nearly_all(windows: int, labels: int) -> bool:
    """Whether most of these windows hold one label."""
    return windows > 0.7 * labels


def window_checks(
    weight: float,
    numbers: Floats | Ints,
    masses_before: Floats,
    counts_before: Floats,
    group: Callable[[int, int], Group],
    labels: int,
) -> Iterator[GroupCheck | PartitionCheck]:
    """Half of the weight is for each run against the rest, and half for all windows at once.

    `numbers` ascend, and are those of the windows that hold some of the `labels`. The two running totals have
    one entry more. ``group(start, stop)`` describes a slice of those windows.
    """
    windows = len(numbers)
    longest = min(max(_MOST_RUNS // windows, 1), _LONGEST_RUN)
    if longest == 1 and nearly_all(windows, labels):
        return
    stops = np.arange(1, windows + 1)[None]
    if longest > 1:
        stops = np.searchsorted(numbers, numbers + np.arange(1, longest + 1)[:, None])
    masses, counts = ((before[stops] - before[:-1]).ravel() for before in (masses_before, counts_before))
    # At most so many runs of one length hold a label.
    rivals = int(min(longest * windows, numbers[-1] - numbers[0] + longest))

    def run(member: int) -> Group:
        return group(member % windows, int(stops.flat[member]))

    yield GroupCheck(weight / 2, masses, counts, share_of_one(rivals) / _LONGEST_RUN, run)
    if not nearly_all(windows, labels):
        yield PartitionCheck(weight / 2, masses[:windows], counts[:windows])
