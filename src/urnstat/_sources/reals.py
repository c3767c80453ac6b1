"""Samples of real numbers, with every digit that they came with."""

from collections import Counter
from typing import Any

import numpy as np

from urnstat._arrays import Floats, Ints
from urnstat._data.float_types import precision_of
from urnstat._data.inputs import drop_unit_axes, is_array, to_array
from urnstat._data.laws.continuous import Continuous
from urnstat._data.quantile_cells import PitValues
from urnstat._errors import InputError, Wording
from urnstat._labels.integers import Array
from urnstat._labels.spelling import read_number
from urnstat._labels.values import show
from urnstat._sources.rules import as_counts

_CROWD = 3
"""So many samples that round to one float are no accident, as two among 64-bit integers can be."""
_CONVERT = "Convert them to plain numbers, such as seconds for times."


def as_pit_values(data: Any, law: Continuous) -> PitValues:
    """The PIT values of samples, or of counted values, under a continuous reference."""
    values, counts, missing = ascending(data, "data")
    if missing:
        raise InputError(
            f"{missing:,} of the {counts.sum() + missing:,} samples are missing (None, NaN or empty), and a "
            "continuous reference gives only numbers. ",
            Wording("Drop them.", "Pass --drop-missing to leave them out."),
        )
    return PitValues.of(values, counts, precision_of(values, counts, law))


def ascending(data: Any, name: str, *, exact: bool = False) -> tuple[Floats, Ints, int]:
    """The values in order, the count of each, and the number that are missing.

    The values of a float32 array keep their type, which tells how they were rounded. Others are float64.
    With `exact`, whole numbers that crowd closer than floats can tell apart are an error.
    """
    if is_array(data):
        array = drop_unit_axes(to_array(data))
        if type(array) is np.ndarray and array.ndim == 1 and array.dtype.kind == "f" and len(array):
            values, counts = np.unique(array, return_counts=True)
            if not np.isnan(values[-1]):
                return values if values.itemsize == 4 else values.astype(float, copy=False), counts, 0
    counted = as_counts(data, name=name)._measured()
    labels = counted._labels
    if exact:
        _refuse_crowded(labels, counted._counts)
    if labels.dtype.kind == "O":
        numbers = [read_number(label) for label in labels.tolist()]
        if wrong := [label for label in numbers if not hasattr(label, "as_integer_ratio")]:
            remedy = "If they have decimal commas, pass --decimal ," if "," in str(wrong[0]) else _CONVERT
            raise InputError(
                f"A continuous distribution needs numbers, but the samples hold {show(wrong[:1])}. ",
                Wording(_CONVERT, remedy),
            )
        labels = np.array(numbers, dtype=float)
    order = np.argsort(labels, kind="stable")
    return labels[order].astype(float), counted._counts[order], counted._missing


def _refuse_crowded(labels: Array, counts: Ints) -> None:
    rounded: Counter[float] = Counter()
    for label, count in zip(labels.tolist(), counts.tolist(), strict=True):
        if isinstance(label, int) and float(label) != label:
            rounded[float(label)] += count
    if rounded and max(rounded.values()) >= _CROWD:
        raise ValueError(
            f"Whole numbers near {max(rounded, key=rounded.__getitem__):.6g} lie closer together than floats "
            "can tell apart. Subtract one number from all draws, or give their range as the support."
        )
