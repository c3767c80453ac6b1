"""Tests of samples that are rows: vectors against a law or each other, and subsets.

docs/proofs/vectors.md shows why each part holds its level.
"""

import math
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from urnstat._blas import one_thread
from urnstat._data import Distribution
from urnstat._data.laws.from_torch import from_torch
from urnstat._data.laws.subsets import Subsets
from urnstat._data.laws.vectors import VectorLaw, vector_law
from urnstat._errors import InputError, option
from urnstat._hypothesis_tests.goodness_of_fit.serial import SERIAL_SHARE, serial_part
from urnstat._hypothesis_tests.rows.parts import impossible_part
from urnstat._hypothesis_tests.rows.reference import reference_parts
from urnstat._hypothesis_tests.rows.subsets import subset_parts
from urnstat._hypothesis_tests.rows.two_samples import two_sample_parts
from urnstat._labels.integers import Array
from urnstat._report import words
from urnstat._results import Annotations, Details, Result
from urnstat._results.building import as_part, build_result, with_parts
from urnstat._results.combining import Part
from urnstat._sources.rows import Rows, as_rows, complete, matched
from urnstat._sources.sequences import Ordered, numbered

if TYPE_CHECKING:
    from matplotlib.axes import Axes

RowLaw = VectorLaw | Subsets

NO_DISTANCE = (
    "Rows have no distance here: the test looks at columns, items and pairs, and distributions that agree "
    "on all of those can still differ completely."
)


def row_law(reference: Any) -> RowLaw | None:
    """The law of rows that a reference stands for, or None if it is of another kind."""
    if isinstance(reference, Distribution):
        return reference._law if not reference._given and isinstance(reference._law, Subsets) else None
    return vector_law(from_torch(reference))


def refuse_options(statistic: str, epsilon: float | None, anytime: bool) -> None:
    if epsilon is not None:
        raise InputError(f"{NO_DISTANCE} Drop ", option("epsilon"), ".")
    if statistic != "auto":
        raise InputError(
            f"Rows take only the default statistic, not {statistic!r}. Drop ", option("statistic"), "."
        )
    if anytime:
        raise InputError("The test of rows needs a fixed sample size. Drop ", option("anytime", True), ".")


@one_thread()
def rows_test(data: Any, law: RowLaw, *, serial: bool = False) -> Result:
    """`identity_test`, for a law of rows."""
    if isinstance(law, Subsets):
        rows = as_rows(data, "data", law.k)
        result = _result(subset_parts(rows.values, law), f"equally likely {law}", rows)
    else:
        rows = complete(as_rows(data, "data", law.width), "data")
        result = _result(reference_parts(rows.values, law, _names(rows)), "the reference", rows)
    if not serial:
        return result
    order = serial_part(order_of(rows.values, law), None, SERIAL_SHARE)
    result = with_parts(result, [as_part(result, 1 - SERIAL_SHARE), order])
    return replace(result, hypothesis=f"independent draws from {result.hypothesis}")


@one_thread()
def two_vector_test(a: Any, b: Any) -> Result:
    """`two_sample_test`, for two samples of vectors."""
    first, second = matched(
        complete(as_rows(a, "first sample"), "first sample"),
        complete(as_rows(b, "second sample"), "second sample"),
    )
    parts = two_sample_parts(first.values, second.values, _names(first))
    return _result(parts, "a common distribution", first, second)


def missing_rows(*samples: Rows) -> Result:
    """From a sampler, a missing entry is an impossible outcome."""
    missing = np.concatenate([np.isnan(sample.values).any(axis=1) for sample in samples])
    return _result(
        [impossible_part("rows with a NaN or a missing entry", missing)], "rows of numbers", *samples
    )


def order_of(rows: Array, law: RowLaw | None, batches: tuple[int, ...] = ()) -> Ordered:
    """What the checks of order see: each set as a whole, or the first column of vectors that varies."""
    if isinstance(law, Subsets):
        return numbered(_as_sets(rows), batches)
    return numbered(rows[:, int((rows != rows[0]).any(axis=0).argmax())], batches)


def _names(rows: Rows) -> list[str]:
    return [words.label(name) for name in rows.column_names()]


def _as_sets(rows: Array) -> Array:
    codes = numbered(rows.ravel()).codes.reshape(rows.shape) if rows.dtype == object else rows
    return np.sort(codes, axis=1)


def _result(parts: list[Part], hypothesis: str, *samples: Rows) -> Result:
    rows = np.concatenate([sample.values for sample in samples])
    sizes = len(samples[0].values), len(samples[-1].values)
    return build_result(
        parts,
        Details(NO_DISTANCE, _plot),
        hypothesis=hypothesis,
        statistic=math.nan,
        samples=sizes if len(samples) > 1 else len(rows),
        distinct=len(numbered(rows if rows.dtype.kind == "f" else _as_sets(rows)).counts),
    )


def _plot(said: Annotations, ax: "Axes | None") -> "Axes":
    from urnstat._report.plots.only_findings import plot_findings

    return plot_findings(said.marks, title=said.title, ax=ax)
