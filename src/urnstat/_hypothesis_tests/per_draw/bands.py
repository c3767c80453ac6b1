"""Bands of draws whose parameters are alike, in which a fault is looked for and by which it is placed."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product

import numpy as np

from urnstat._arrays import Ints
from urnstat._labels.integers import Array
from urnstat._report import words

_FEW_VALUES = 32
_FEWEST_DRAWS = 10
_COARSE = (1 / 8, 1 / 4, 1 / 2, 3 / 4, 7 / 8)
_SLACK = 0.1
"""To have fewer digits, a cut may move by this share of the draws in its band."""
_FIRST_DRAWS = 200
_SIZE_GROWTH = 1.1


@dataclass(frozen=True)
class Band:
    """The draws from `start` on whose parameters each lie between two values, both included."""

    words: str
    limits: tuple[tuple[Array, object, object], ...]
    weight: float = 1.0
    start: int = 0
    sizes: Ints | None = None
    """If given, only the band's first draws count: as many as the largest of these that it reaches."""

    def rows(self, samples: int) -> Ints:
        holds = np.arange(samples) >= self.start
        for values, low, high in self.limits:
            holds &= (values == low) if low == high else (values >= low) & (values <= high)
        rows = np.flatnonzero(holds)
        return rows if self.sizes is None else rows[: self.sizes[self.sizes <= len(rows)].max(initial=0)]


def bands_of_chosen(parameters: Mapping[str, Array]) -> list[Band]:
    """For parameters that were all chosen before any draw: all draws, each parameter, and each pair."""
    singly = [band for name, values in parameters.items() for band in _fine(name, values)]
    coarse = [_coarse(name, values, values) for name, values in parameters.items()]
    pairs = [
        Band(f"{first.words} and {second.words}", first.limits + second.limits)
        for both in combinations(coarse, 2)
        for first, second in product(*both)
    ]
    kinds = [(0.45, [Band("", ())]), (0.45, singly), (0.1, pairs)]
    return _weighted(kinds, sum(claim for claim, bands in kinds if bands))


def bands_of_forecasts(parameters: Mapping[str, Array], samples: int) -> list[Band]:
    """For parameters that may follow earlier outcomes. The first draws give the cuts, and are left out."""
    start, numbers = min(samples // 5, _FIRST_DRAWS), np.arange(samples)
    sizes = np.unique((_SIZE_GROWTH ** np.arange(math.log(samples, _SIZE_GROWTH) + 1)).astype(np.int64))
    singly = [
        replace(band, weight=1 / len(sizes), start=start, sizes=sizes)
        for name, values in parameters.items()
        for band in _coarse(name, values, values[:start])
    ]
    in_time = _coarse("the draw's number", numbers, numbers)
    # Whether there are bands of parameters may follow the first draws, so no other band gains by their lack.
    return _weighted([(0.85, [Band("", ())]), (0.1, singly), (0.05, in_time)])


def _weighted(kinds: Sequence[tuple[float, list[Band]]], total: float = 1.0) -> list[Band]:
    """The bands of each kind share its claim, out of this total, equally."""
    return [
        replace(band, weight=band.weight * claim / total / len(bands))
        for claim, bands in kinds
        for band in bands
    ]


def _fine(name: str, values: Array) -> list[Band]:
    """Each of a few values. For more, all that is beyond a cut, and windows of four widths that overlap."""
    if listed := _listed(values):
        return _of_listed(name, values, listed)
    ordered = np.sort(values)
    tails = 2 ** -np.arange(4.5, math.log2(len(values) / _FEWEST_DRAWS), 0.5)
    bands = _beyond_cuts(name, values, ordered, [*tails, *np.arange(2, 31) / 32, *(1 - tails)])
    for windows in 4, 8, 16, 32:
        cuts = [_cut(ordered, step / 2 / windows, 1 / windows) for step in range(1, 2 * windows)]
        bands += [
            Band(f"{name} is from {_digits(low)} to {_digits(high)}", ((values, low, high),))
            for low, high in dict.fromkeys(zip(cuts, cuts[2:], strict=False))
        ]
    return bands


def _coarse(name: str, values: Array, seen: Array) -> list[Band]:
    """A few bands, which depend only on the values that were `seen`."""
    if len(seen) < _FEWEST_DRAWS:
        return []
    listed = _listed(seen)
    if 0 < len(listed) <= len(_COARSE) or seen.dtype.kind not in "iuf":
        return _of_listed(name, values, listed)
    return _beyond_cuts(name, values, np.sort(seen), _COARSE)


def _listed(values: Array) -> list[object]:
    """The different values, if they are few or are not numbers."""
    if values.dtype.kind not in "iuf":
        return list(dict.fromkeys(values.tolist()))
    distinct = np.unique(values)
    return distinct.tolist() if len(distinct) <= _FEW_VALUES else []


def _of_listed(name: str, values: Array, listed: list[object]) -> list[Band]:
    if len(listed) == 1:
        return []
    bands = [Band(f"{name} is {words.label(value)}", ((values, value, value),)) for value in listed]
    for value in listed[1:-1] if values.dtype.kind in "iuf" else []:
        bands.append(Band(f"{name} is at most {words.label(value)}", ((values, -math.inf, value),)))
        bands.append(Band(f"{name} is at least {words.label(value)}", ((values, value, math.inf),)))
    return bands


def _beyond_cuts(name: str, values: Array, ordered: Array, shares: Sequence[float]) -> list[Band]:
    bands = []
    for cut in dict.fromkeys(_cut(ordered, share, min(share, 1 - share, 1 / 8)) for share in shares):
        below, above = math.nextafter(cut, -math.inf), math.nextafter(cut, math.inf)
        bands.append(Band(f"{name} is below {_digits(cut)}", ((values, -math.inf, below),)))
        bands.append(Band(f"{name} is above {_digits(cut)}", ((values, above, math.inf),)))
    return bands


def _digits(cut: float) -> str:
    return f"{cut:g}" if float(f"{cut:g}") == cut else repr(cut)


def _cut(ordered: Array, share: float, width: float) -> float:
    """A round number with about this share of the values below it."""
    low, high = (ordered[int((share + sign * _SLACK * width) * len(ordered))] for sign in (-1, 1))
    return float(words.roundest(low, high) if math.isfinite(high) else low)
