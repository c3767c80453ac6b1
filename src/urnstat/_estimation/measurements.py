"""Real numbers that may have been rounded, and what they tell of the values before rounding."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from urnstat._arrays import Floats, Ints
from urnstat._data.off_grid import round_strays
from urnstat._errors import InputError, Wording, option
from urnstat._report import words
from urnstat._sources.reals import ascending

_MOST_STARTS = 512
"""How many windows of one width are taken from each end of a sample."""


@dataclass(frozen=True, eq=False)
class Measurements:
    """Distinct values, ascending. Samples have the ranks 1 to m, and the bounds the ranks 0 and m + 1."""

    values: Floats
    counts: Ints
    bounds: tuple[float, float]

    @cached_property
    def total(self) -> int:
        return int(self.counts.sum())

    @cached_property
    def below(self) -> Ints:
        """The number of samples before each value, and then their total."""
        return np.append(0, np.cumsum(self.counts))

    @property
    def tied(self) -> bool:
        return self.total > len(self.values)

    def index(self, ranks: Ints) -> Ints:
        """Which value each rank has. The bounds count as the values next to them."""
        return np.searchsorted(self.below[1:-1], ranks)

    def neighbours(self, ranks: Ints) -> tuple[Floats, Floats]:
        """However a sample was rounded, it lay between the values on each side of its own."""
        line, index = np.concatenate([self.bounds[:1], self.values, self.bounds[1:]]), self.index(ranks)
        return self.at_bounds(ranks, line[index]), self.at_bounds(ranks, line[index + 2])

    def at_bounds(self, ranks: Ints, places: Floats) -> Floats:
        """The places of some ranks, with the bounds at the two ranks that are no samples."""
        return np.select([ranks == 0, ranks > self.total], self.bounds, places)

    def window_starts(self, width: int, step: int) -> Ints:
        """The first ranks of windows of `width` spacings. They depend on the size of the sample alone."""
        last = self.total + 1 - width
        starts = np.arange(min(last // step + 1, _MOST_STARTS)) * step
        return np.union1d(starts, last - starts) if len(starts) == _MOST_STARTS else np.union1d(starts, last)


def read_measurements(data: Any, shape: str, bounds: Any) -> Measurements:
    """The data and the bounds, if they suit each other and the shape."""
    low, high = _read_bounds(bounds, shape)
    values, counts, missing = ascending(data, "data", exact=True)
    values = values.astype(float)
    if unusable := missing + int(counts[~(np.abs(values) < 1e300)].sum()):
        raise InputError(
            f"A density needs finite numbers, but {unusable:,} of the {counts.sum() + missing:,} samples are "
            "missing, infinite or beyond 1e300. ",
            Wording("Drop them.", "Remove them. --drop-missing leaves out those that are missing."),
        )
    # A bound such as 0.1 is not quite the float32 of the same name.
    inside = values.clip(low, high)
    if (outside := np.abs(values - inside) > 2.0**-23 * np.abs(inside)).any():
        raise InputError(
            f"Samples such as {words.label(float(values[outside][0]))} are outside the bounds, {low:g} to "
            f"{high:g}. Widen ",
            option("bounds"),
            ", or drop them.",
        )
    firsts = np.flatnonzero(np.append(True, np.diff(inside) > _float_noise(inside)))
    if len(firsts) < 2:
        raise ValueError("A density needs at least two different values. List the outcomes as the support.")
    return Measurements(*round_strays(inside[firsts], np.add.reduceat(counts, firsts)), (low, high))


def _read_bounds(bounds: Any, shape: str) -> tuple[float, float]:
    try:
        low, high = (None, None) if bounds is None else bounds
        low, high = -math.inf if low is None else float(low), math.inf if high is None else float(high)
    except (TypeError, ValueError):
        low = high = math.nan
    if not low < high:
        raise ValueError(f"bounds must be (low, high) with low < high, such as (0, None), not {bounds!r}.")
    if shape in ("decreasing", "convex") and low == -math.inf:
        example = Wording("bounds=(0, None)", "--bounds 0..")
        raise InputError(f"The shape {shape!r} needs the least possible value, as in ", example, ".")
    if shape == "increasing" and high == math.inf:
        example = Wording("bounds=(None, 1)", "--bounds ..1")
        raise InputError(f"The shape {shape!r} needs the greatest possible value, as in ", example, ".")
    return low, high


def _float_noise(values: Floats) -> float:
    """The widest gap that is only the noise of arithmetic on rounded values, as in 0.3 - 0.1 against 0.2.

    The next four gaps in size are then alike, since they are one step, and a hundred times as wide.
    """
    gaps = np.sort(np.diff(values))
    is_noise = (gaps[1:-3] / 100 > gaps[:-4]) & (gaps[4:] / 1.02 < gaps[1:-3])
    return float(gaps[:-4][is_noise].max(initial=0))
