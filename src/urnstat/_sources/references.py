"""What a reference or a support means, where it could be outcomes or weights."""

import numbers
from collections.abc import Mapping, Set
from typing import Any

import numpy as np

from urnstat._data import Counts, Distribution
from urnstat._data.inputs import drop_unit_axes, is_array, is_instance, to_array
from urnstat._data.laws.from_scipy import is_scipy
from urnstat._data.laws.from_torch import is_torch
from urnstat._data.laws.varying import is_law
from urnstat._data.laws.vectors import vector_law
from urnstat._data.weights import is_size
from urnstat._labels.values import NUMBERS, kind_of, plain, show

_MOST_TYPED = 1_000
"""A longer list of integers is taken for weights without a doubt."""


def as_support(support: Any) -> Distribution:
    """The uniform distribution on a support."""
    if isinstance(support, Distribution) and support._is_support:
        return support
    if is_law(support):
        raise TypeError(
            "A support is a range, a collection of labels or a number of outcomes, not a distribution. To "
            "test against a distribution, use identity_test."
        )
    return Distribution.uniform(support)


def as_reference(reference: Any) -> Distribution:
    """The distribution that a reference stands for."""
    if isinstance(reference, Distribution):
        return reference
    if type(reference) is np.ndarray and reference.dtype.kind == "f" and reference.ndim == 1:
        return Distribution(reference)
    if isinstance(reference, Counts):
        raise TypeError(
            "Counts are a sample, with noise of their own, so they cannot be a reference. To compare two "
            "samples use two_sample_test. To treat the counts as exact weights, pass "
            "Distribution(counts.to_dict())."
        )
    if vector_law(reference):
        raise TypeError(
            "A law of vectors has no distance or plan. It serves as the reference of identity_test, and of "
            "assert_distribution with samples=."
        )
    if is_size(reference) or isinstance(reference, range | Set):
        return Distribution.uniform(reference)
    if isinstance(reference, Mapping) or is_scipy(reference) or is_torch(reference):
        return Distribution(reference)
    if is_instance(reference, "pandas", "Series"):
        if reference.index.name is None and type(reference.index).__name__ == "RangeIndex":
            raise _outcomes_or_weights("a Series with a default index")
        return Distribution(reference)
    if is_instance(reference, "polars", "Series"):
        raise _outcomes_or_weights("a Series with no labels")
    if list(getattr(reference, "columns", ()))[1:] in (["count"], ["proportion"]) and hasattr(
        reference, "shape"
    ):
        labels, weights = (reference[name] for name in reference.columns)
        return Distribution._from_rows(list(labels), weights)
    if (
        isinstance(reference, str | bytes)
        or not hasattr(reference, "__iter__")
        or hasattr(reference, "columns")
    ):
        raise TypeError(
            "A reference is a sequence or mapping of weights, a labelled Series, a SciPy distribution or a "
            f"support, not a {type(reference).__name__}."
            + (
                " For a formula, use Distribution.from_cdf or from_log_density."
                if callable(reference)
                else ""
            )
        )
    return _from_sequence(drop_unit_axes(to_array(reference)) if is_array(reference) else list(reference))


def _from_sequence(values: Any) -> Distribution:
    if not len(values) or isinstance(values[0], list | np.ndarray):
        return Distribution(values)
    head = plain(values[0])
    if head is not None and kind_of(type(head)) != NUMBERS:
        return Distribution.uniform(values)
    consecutive = len(values) > 1 and isinstance(values[0], numbers.Integral)
    if consecutive and all(value == head + index for index, value in enumerate(values)):
        raise _outcomes_or_weights(f"a list of consecutive integers ({show(values)})")
    weighted = Distribution(values)
    if isinstance(values[0], numbers.Integral) and len(values) <= _MOST_TYPED:
        distinct = frozenset(map(plain, values))
        weighted._as_outcomes = distinct if len(distinct) == len(values) > 1 else frozenset()
    return weighted


def _outcomes_or_weights(what: str) -> ValueError:
    return ValueError(
        f"The reference is {what}, which could be outcomes or weights. Pass Distribution.uniform(reference) "
        "for equally likely outcomes, or Distribution(reference) for the weights of outcomes 0..n-1."
    )


def total_variation(p: Any, q: Any) -> float:
    """The total variation distance between two references: the most that they differ on any event.

    Labels match by value. Time follows the outcomes or pieces that are listed, not the size of the support.

    >>> total_variation({"a": 0.5, "b": 0.5}, {"b": 0.25, "c": 0.75})
    0.75
    >>> total_variation(range(2**64), range(2**63))
    0.5
    """
    return as_reference(p)._distance(as_reference(q))
