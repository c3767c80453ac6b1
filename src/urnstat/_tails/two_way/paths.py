"""The probability of the long paths through a network of stages, by a search from both ends.

A path's length is its score, and it is long if that reaches the threshold. Partial paths grow from the first
stage and from the last. Those that are sure to be long merge into one, and the two sets join in the middle.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from urnstat._arrays import Floats, Ints
from urnstat._tails.budget import OutOfWork

_MOST_PATHS = 1.2e8
"""Partial paths are listed up to this many, shared evenly among the stages. Few stages come near it."""
_FEWEST_STAGES = 24
_JOIN_FACTOR, _JOIN_BATCH = 4, 2**18
"""Where the two ends meet, paths are neither sorted nor kept, so there may be this many times more."""
_STEPS = 2**38
"""The steps up to the threshold. Scores within one step merge, and the other bits of a key hold a node."""


class Arcs(NamedTuple):
    """One cell's counts, ordered by the node that they leave."""

    parents: Ints
    children: Ints
    scores: Floats
    chances: Floats
    """Given the parent."""


@dataclass(frozen=True)
class _Paths:
    """Partial paths from one end to the nodes of a stage, sorted by node and then by score.

    Scores are in steps. Each node's last entry has the score _STEPS, and holds all paths that are sure to
    reach the threshold.
    """

    keys: Ints
    scores: Floats
    masses: Floats

    @classmethod
    def merged(cls, nodes: Ints, scores: Floats, masses: Floats) -> "_Paths":
        keys = _keys(nodes, scores)
        order = np.argsort(keys)
        keys = keys[order]
        firsts = np.flatnonzero(np.diff(keys, prepend=-1))
        return cls(keys[firsts], scores[order[firsts]], np.add.reduceat(masses[order], firsts))

    @cached_property
    def starts(self) -> Ints:
        return np.flatnonzero(np.diff(self.keys // (2 * _STEPS), prepend=-1))

    @cached_property
    def tails(self) -> Floats:
        """The mass of each entry and of the later ones of its node. No sum comes from a subtraction."""
        sums, nodes, stride = self.masses.copy(), self.keys // (2 * _STEPS), 1
        while (together := nodes[stride:] == nodes[:-stride]).any():
            sums[:-stride] += sums[stride:] * together
            stride *= 2
        return sums

    def first_from(self, nodes: Ints, scores: Floats) -> Ints:
        """The first entry of each node that reaches each score."""
        return np.searchsorted(self.keys, _keys(nodes, scores))


def _keys(nodes: Ints, scores: Floats) -> Ints:
    return nodes.astype(np.int64) * (2 * _STEPS) + np.clip(scores, 0, _STEPS).astype(np.int64)


class _Extension:
    """The paths from one end, each followed by one more arc."""

    def __init__(
        self, paths: _Paths, sources: Ints, targets: Ints, arcs: Arcs, ahead: Floats | float
    ) -> None:
        """`ahead` is the least score that a path can still gain after each arc."""
        self._paths, self._sources, self._targets, self._arcs = paths, sources, targets, arcs
        self._sure = paths.first_from(sources, _STEPS - arcs.scores - ahead)
        self._undecided = self._sure - paths.starts[sources]
        self.size = int(self._undecided.sum())

    def merged(self) -> _Paths:
        """These paths, as the start of the next step."""
        nodes, scores, masses = self._undecided_paths(slice(None))
        sure_nodes, sure_scores, sure_masses = self._sure_paths()
        return _Paths.merged(
            np.append(nodes, sure_nodes), np.append(scores, sure_scores), np.append(masses, sure_masses)
        )

    def joined(self, other: _Paths) -> float:
        """The probability of reaching the threshold, with the paths from the other end."""
        stops = np.searchsorted(self._undecided.cumsum(), np.arange(_JOIN_BATCH, self.size, _JOIN_BATCH))
        batches = (self._undecided_paths(slice(start, stop)) for start, stop in pairwise([0, *stops, None]))
        return sum(
            float(masses @ other.tails[other.first_from(nodes, _STEPS - scores)])
            for nodes, scores, masses in chain([self._sure_paths()], batches)
        )

    def _undecided_paths(self, part: slice) -> tuple[Ints, Floats, Floats]:
        """The node, score and mass of each that follows one of these arcs."""
        paths, arcs, copies = self._paths, self._arcs, self._undecided[part]
        entries = np.repeat(paths.starts[self._sources[part]] - copies.cumsum() + copies, copies)
        entries += np.arange(len(entries))
        return (
            np.repeat(self._targets[part], copies),
            paths.scores[entries] + np.repeat(arcs.scores[part], copies),
            paths.masses[entries] * np.repeat(arcs.chances[part], copies),
        )

    def _sure_paths(self) -> tuple[Ints, Floats, Floats]:
        """One for each node, which stands for all that are sure to reach the threshold."""
        masses = np.bincount(self._targets, self._paths.tails[self._sure] * self._arcs.chances)
        return np.arange(len(masses)), np.full(len(masses), float(_STEPS)), masses.astype(float)


def tail_of_paths(stages: list[Arcs], threshold: float, effort: float) -> float:
    """The probability of the paths whose scores reach `threshold`."""
    # Each arc is charged only what it adds to the shortest path, so that no score is negative.
    shortest = np.zeros(1)
    for arcs in reversed(stages):
        arcs.scores[:] += shortest[arcs.children]
        shortest = np.full(arcs.parents[-1] + 1, np.inf)
        np.minimum.at(shortest, arcs.parents, arcs.scores)
        arcs.scores[:] -= shortest[arcs.parents]
    gap = threshold - float(shortest[0])
    # If every path reaches the threshold, any positive gap and sure scores say so.
    if gap <= 0:
        stages[0].scores[:], gap = 1.0, 1.0
    behind: list[Floats] = [np.zeros(1)]
    for arcs in stages:
        # Each stage's merging can take a step from a score.
        arcs.scores[:] *= (_STEPS + 2 * len(stages)) / gap
        behind.append(np.full(arcs.children.max() + 1, np.inf))
        np.minimum.at(behind[-1], arcs.children, behind[-2][arcs.parents] + arcs.scores)
    return _meet(stages, behind, effort * _MOST_PATHS / max(len(stages), _FEWEST_STAGES))


def _meet(stages: list[Arcs], behind: list[Floats], most: float) -> float:
    """Extends whichever end lists fewer paths, until the two meet."""
    start = _Paths(np.array([0, _STEPS]), np.array([0.0, _STEPS]), np.array([1.0, 0.0]))

    def forward(paths: _Paths, stage: int) -> _Extension:
        arcs = stages[stage]
        return _Extension(paths, arcs.parents, arcs.children, arcs, 0.0)

    def backward(paths: _Paths, stage: int) -> _Extension:
        arcs = stages[stage]
        return _Extension(paths, arcs.children, arcs.parents, arcs, behind[stage][arcs.parents])

    front, back = start, start
    first, last = 0, len(stages) - 1
    from_front, from_back = forward(front, first), backward(back, last)
    while first < last:
        if min(from_front.size, from_back.size) > most:
            raise OutOfWork
        if from_front.size <= from_back.size:
            front, first = from_front.merged(), first + 1
            from_front = forward(front, first)
        else:
            back, last = from_back.merged(), last - 1
            from_back = backward(back, last)
    if min(from_front.size, from_back.size) > most * _JOIN_FACTOR:
        raise OutOfWork
    return from_front.joined(back) if from_front.size <= from_back.size else from_back.joined(front)
