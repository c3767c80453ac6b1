"""Assertions on samplers of rows: vectors and subsets."""

from contextlib import suppress
from typing import Any

import numpy as np

from urnstat._assertions.drawing import Sampler, Stream
from urnstat._assertions.goal import Goal
from urnstat._assertions.looks import Claim, Snapshot, run
from urnstat._assertions.schedule import budget_schedule
from urnstat._assertions.tallies import CountTally
from urnstat._data import Counts
from urnstat._data.inputs import is_array, to_array
from urnstat._data.laws.subsets import Subsets
from urnstat._hypothesis_tests.rows import (
    NO_DISTANCE,
    RowLaw,
    missing_rows,
    order_of,
    rows_test,
    two_vector_test,
)
from urnstat._results import Result
from urnstat._sources.rows import Rows, as_numbers, as_rows
from urnstat._sources.sequences import Ordered

_MOST_ENTRIES = 2**26
_OUTPUT = "sampler's output"


def assert_rows(sampler: Sampler, law: RowLaw, goal: Goal) -> Result:
    """`assert_distribution`, for a law of rows."""
    __tracebackhide__ = True
    samples, stream = _budget(goal), RowStream(sampler, goal, law)
    claim = Claim(goal, "The sampler does not follow the reference", f"Reference: {law}; {goal}.")

    def snapshot(size: int) -> Snapshot[None]:
        rows = stream.draw_rows_to(size)
        assert isinstance(rows, Rows)
        if not isinstance(law, Subsets) and (broken := _if_missing(rows)):
            return broken
        return Snapshot(lambda _: rows_test(rows, law), None)

    return run(claim, budget_schedule(samples, serial=goal.serial), [stream], snapshot)


def of_two_vectors(first: Rows, second: Rows) -> Snapshot[Any]:
    return _if_missing(first, second) or Snapshot(lambda _: two_vector_test(first, second), None)


def _if_missing(*samples: Rows) -> Snapshot[None] | None:
    if not any(np.isnan(sample.values).any() for sample in samples):
        return None
    return Snapshot(lambda _: missing_rows(*samples), None, broken="The sampler returned NaN or None.")


def _budget(goal: Goal) -> int:
    if goal.samples is None or goal.tolerance:
        raise ValueError(
            f"{NO_DISTANCE} So no miss rate or tolerance can be promised. Give samples=20_000, and neither "
            "epsilon nor tolerance."
        )
    return goal.samples


class RowStream(Stream[Counts]):
    """Keeps every row. With no law, it counts the draws instead unless the first are rows of floats."""

    def __init__(self, sampler: Sampler, goal: Goal, law: RowLaw | None = None) -> None:
        super().__init__(sampler, CountTally(), goal)
        self._goal, self._law = goal, law
        self._batches: list[Rows] = []

    def draw_rows_to(self, samples: int) -> Rows | Counts:
        self._draw_up_to(samples)
        if not self._batches:
            return self._tally.total()
        return Rows(np.concatenate([batch.values for batch in self._batches]), self._batches[0].names)

    def order(self) -> Ordered | None:
        if not (self._batches and self._kept):
            return super().order()
        return order_of(np.concatenate(self._kept), self._law, tuple(map(len, self._kept)))

    def _take(self, drawn: Any, size: int, wanted: str) -> None:
        if not (self._law or self._batches or (not self.drawn and _are_float_rows(drawn, size))):
            super()._take(drawn, size, wanted)
            return
        known = self._batches[0].values.shape[1] if self._batches else None
        rows = as_rows(_flattened(drawn, size), _OUTPUT, self._law.width if self._law else known)
        if len(rows.values) != size:
            raise ValueError(f"{wanted}, but it returned {len(rows.values):,} rows.")
        if _budget(self._goal) * rows.values.shape[1] > _MOST_ENTRIES:
            most = _MOST_ENTRIES // rows.values.shape[1]
            raise ValueError(
                f"Rows are held in memory, so for rows of this length samples is at most {most:,}."
            )
        values = rows.values if isinstance(self._law, Subsets) else as_numbers(rows, _OUTPUT)
        self._batches.append(Rows(values.copy(), rows.names))
        self._note(drawn, values, size)


def _flattened(drawn: Any, size: int) -> Any:
    """A matrix for each draw is one long row. SciPy drops the first axis of a single draw."""
    if is_array(drawn) and (size == 1 or (drawn.ndim > 2 and len(drawn) == size)):
        return to_array(drawn).reshape(size, -1)
    return drawn


def _are_float_rows(drawn: Any, size: int) -> bool:
    with suppress(TypeError, ValueError):
        values = as_rows(_flattened(drawn, size), _OUTPUT).values
        return values.dtype.kind == "f" and len(values) == size and values.shape[1] > 1
    return False
