"""A sampler's output, a batch at a time: its counts, and the order of its first draws."""

import math
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, Generic

import numpy as np

from urnstat._assertions.goal import Goal
from urnstat._assertions.tallies import Tally, Total
from urnstat._data.inputs import to_array
from urnstat._labels.integers import Array
from urnstat._sources import count
from urnstat._sources.sequences import Ordered, in_order, numbered

Sampler = Callable[[int], Any]

_MOST_ORDERED = 2**20
"""The checks of order see the batches that start within this many draws, or entries of rows."""
MOST_CARRIED = 100_000
"""A failure carries so many draws."""
_SMALL_BATCH, _ENOUGH_BATCHES = 50, 8
"""Each stretch is drawn in up to this many batches of at least this size, so that batches can be compared."""
_WRAP = (
    "If the function takes other arguments first, pass lambda size: draw(..., size=size). If it draws one "
    "sample, pass lambda size: [draw() for _ in range(size)]."
)


def check_sampler(name: str, sampler: object) -> None:
    if callable(sampler):
        return
    remedy = "To test samples that you already have, use identity_test or two_sample_test."
    if hasattr(sampler, "rvs"):
        remedy = "Pass lambda size: distribution.rvs(size=size)."
    elif hasattr(sampler, "sample") and not hasattr(sampler, "__len__"):
        remedy = "Pass lambda size: distribution.sample((size,))."
    raise TypeError(
        f"{name} must be a function that takes a size and returns that many samples, not a "
        f"{type(sampler).__name__}. {remedy}"
    )


def _call(sampler: Sampler, size: int, wanted: str) -> Any:
    """One batch. The usual mistakes in passing a sampler are named here."""
    try:
        drawn = sampler(size)
    except TypeError as error:
        error.add_note(f"urnstat called sampler({size}), for {size:,} samples. {_WRAP}")
        raise
    if isinstance(drawn, bytes | bytearray):
        return np.frombuffer(drawn, dtype=np.uint8)
    if isinstance(drawn, Iterator):
        # A shuffle in place may yield one list again and again.
        drawn = [
            each.copy() if isinstance(each, list | np.ndarray) else each for each in islice(drawn, size + 1)
        ]
    if isinstance(drawn, list) and _are_rows(drawn):
        return np.stack(drawn)
    is_batch = isinstance(drawn, Iterable) or hasattr(drawn, "__array__")
    if isinstance(drawn, str) or not is_batch or (size > 1 and getattr(drawn, "shape", None) == ()):
        raise TypeError(f"{wanted}, but it returned one {type(drawn).__name__}. {_WRAP}")
    return drawn


def _are_rows(drawn: list[Any]) -> bool:
    """Whether the samples are arrays of one shape and type. They are counted far faster once stacked."""
    if not drawn or not all(type(each) is np.ndarray for each in drawn):
        return False
    return drawn[0].size > 1 and len({(each.shape, each.dtype) for each in drawn}) == 1


class Stream(Generic[Total]):
    """What one sampler has drawn so far."""

    def __init__(self, sampler: Sampler, tally: Tally[Total], goal: Goal) -> None:
        self._sampler, self._batch_size, self._ordered = sampler, goal.batch_size, goal.serial
        self._tally: Tally[Total] = tally
        self._kept: list[Array] = []
        self._first: list[Array] = []
        self._entries = self.drawn = 0

    def draw_to(self, samples: int) -> Total:
        """The tally of all draws, once there are `samples` of them."""
        self._draw_up_to(samples)
        return self._tally.total()

    def _draw_up_to(self, samples: int) -> None:
        wanted = samples - self.drawn
        enough = min(max(wanted // _SMALL_BATCH, 2), _ENOUGH_BATCHES, wanted)
        batches = max(-(-wanted // self._batch_size), enough)
        for index in range(batches):  # These sizes differ by at most 1, and total `wanted`.
            self._draw((wanted + index) // batches)

    def order(self) -> Ordered | None:
        """The first draws in order, unless the sampler gives only counts."""
        if not self._kept:
            return None
        return numbered(_joined(self._kept), tuple(map(len, self._kept)))

    def first_draws(self) -> Array | None:
        """Those that a failure carries. A sampler that gives only counts has none."""
        if not self._first:
            return None
        draws = _joined(self._first)
        if draws.dtype.kind == "O" and set(map(type, draws)) in ({int}, {float}, {int, float}, {bool}):
            return np.array(draws.tolist())
        return draws

    def _draw(self, size: int) -> None:
        wanted = f"sampler({size}) must return {size:,} samples, as an array or a list"
        self._take(_call(self._sampler, size, wanted), size, wanted)

    def _take(self, drawn: Any, size: int, wanted: str) -> None:
        shape = tuple(getattr(drawn, "shape", ()))
        rows = None
        if shape[:1] == (size,) and math.prod(shape) > size:
            rows = to_array(drawn).reshape(size, -1)
            drawn = count(rows if size > 1 else rows.tolist())
        try:
            returned = self._tally.add(count(drawn) if isinstance(drawn, list | tuple) else drawn)
        except ValueError as error:
            raise ValueError(f"{wanted}. {error}") from None
        if returned != size:
            shown = f"{returned:,} (shape {shape})" if shape else f"{returned:,}"
            raise ValueError(f"{wanted}, but it returned {shown}.")
        self._note(drawn, rows, size)

    def _note(self, drawn: Any, rows: Array | None, size: int) -> None:
        self._ordered = self._ordered and self._entries < _MOST_ORDERED
        if self._ordered or self.drawn < MOST_CARRIED:
            self._keep(in_order(drawn) if rows is None else rows, size)
        self.drawn += size

    def _keep(self, batch: Array | None, size: int) -> None:
        before = self._first[0] if self._first else batch
        if batch is None or before is None or batch.shape != (size, *before.shape[1:]):
            self._ordered = False
            return
        batch = batch.copy()  # A sampler may write each batch into the same array.
        if self.drawn < MOST_CARRIED:
            self._first.append(batch[: MOST_CARRIED - self.drawn])
        if self._ordered:
            self._kept.append(batch)
            self._entries += batch.size


def _joined(batches: list[Array]) -> Array:
    alike = len({batch.dtype.kind for batch in batches}) == 1
    return np.concatenate(batches, dtype=None if alike else object)
