"""Between the outcomes of a support and the positions ``0..size-1`` that estimators work on."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from urnstat._arrays import Bools
from urnstat._data import Counts, Distribution, Outcomes, place
from urnstat._errors import InputError, Wording, option
from urnstat._estimation.sample import Fit, Sample, position_type
from urnstat._labels.integers import Array, exact_array, overflow_safe
from urnstat._labels.values import integers_among, show
from urnstat._report import words
from urnstat._sources import as_counts, as_support

MOST_LISTED = 10**7
"""The most outcomes of a support with gaps, whose estimate has to list them."""
_REALS = Wording("float as the support", "--support float")


@dataclass(frozen=True, eq=False)
class Support:
    """Outcomes in their canonical order."""

    outcomes: Outcomes

    @property
    def ordered(self) -> bool:
        return self.outcomes.ordered and not self.outcomes.missing

    @property
    def consecutive(self) -> bool:
        """Whether the outcomes are all the integers from the first to the last."""
        outcomes, last = self.outcomes, self.outcomes.size - 1
        return self.ordered and outcomes.integers and outcomes.label(last) - outcomes.label(0) == last

    def check_listable(self) -> None:
        """Refuses a support whose estimate would have to list too many outcomes."""
        if not self.consecutive and self.outcomes.size > MOST_LISTED:
            raise ValueError(
                f"The support has {self.outcomes.size:,} outcomes that are not consecutive integers, and the "
                f"limit is {MOST_LISTED:,}. Number them consecutively, as by dividing by their step."
            )

    def edges(self, edges: Array) -> Array:
        """Positions as numbers, where the end of the support is one more than its last outcome."""
        if self.consecutive:
            start = int(self.outcomes.label(0))
            return edges.astype(position_type(abs(start) + self.outcomes.size)) + start
        values = self.outcomes.values(edges[:-1])
        end = self.outcomes.label(self.outcomes.size - 1) + 1
        if self.outcomes.integers:
            return np.append(overflow_safe(values), overflow_safe([end]))
        return np.append(values, end)

    def listing(self, fit: Fit) -> tuple[list[Any], Array]:
        """Every outcome, and its probability."""
        size = self.outcomes.size
        probabilities = Distribution._from_pieces(*fit).pmf(np.arange(size))
        return list(map(self.outcomes.label, range(size))), probabilities

    def locate(self, labels: Array) -> tuple[Array, Bools]:
        """The positions of those labels that are outcomes, and which labels they are."""
        known, found = self.outcomes.locate(labels)
        # A missing value, if it is an outcome, is the last.
        positions = np.full(len(labels), self.outcomes.size - 1, dtype=position_type(self.outcomes.size))
        positions[found] = exact_array(known).astype(positions.dtype)
        if self.outcomes.missing:
            found = found | np.array([label is None for label in labels.tolist()], dtype=bool)
        return positions[found], found

    def describe(self, low: int, high: int) -> str:
        """The outcomes at the positions from `low` up to but not including `high`."""
        first, last = self.outcomes.span(low, high - 1)
        return f"value {words.label(first)}" if high - low == 1 else words.values(first, last)


def _check_usual_mistakes(counts: Counts, uniform: Distribution) -> None:
    """Names the two usual reasons why samples that lie between a support's ends are not in it."""
    labels, outcomes = counts._numeric()._labels, uniform._layout.outcomes
    if labels.dtype.kind not in "if" or not len(labels) or not (outcomes.ordered and outcomes.integers):
        return
    if labels.dtype.kind == "f" and not (whole := integers_among(labels)[1]).all():
        raise InputError(
            f"Samples such as {show(labels[~whole])} are outside the support, which holds only whole "
            "numbers. Round them first, in a unit that is fine enough, or use ",
            _REALS,
            ".",
        )
    if outcomes.size == 2 and not outcomes.missing and len(labels) > 2:
        low, high = outcomes.label(0), outcomes.label(1)
        if low <= labels[0] and labels[-1] <= high:
            raise InputError(
                f"The support lists two outcomes, {low} and {high}, and other samples are outside it. Write ",
                Wording(f"range({low}, {high + 1})", f"{low}..{high}"),
                " for all from one to the other.",
            )


def read(data: Any, support: Any, shape: str, bounds: Any = None) -> tuple[Sample, Support]:
    """The data as counts on positions, if the support has the order that the shape needs."""
    if bounds is not None:
        raise InputError("Only real numbers take ", option("bounds"), ". Leave it out, or use ", _REALS, ".")
    if isinstance(support, type):
        raise InputError(
            f"The type {support.__name__} is not a support. List the outcomes, or use ", _REALS, "."
        )
    uniform = as_support(support)
    counts = as_counts(data, uniform)
    _check_usual_mistakes(counts, uniform)
    placed = place(counts, uniform)
    outcomes = placed.layout.outcomes
    if not placed.named:
        raise InputError(
            f"Labels such as {words.label(placed.label(0))} have no order, and a number as the support does "
            "not name the unseen ones. Number the outcomes, or list them and use ",
            option("shape", "any"),
            ".",
        )
    found = Support(outcomes)
    if shape != "any" and not found.ordered:
        raise InputError(
            f"The shape {shape!r} needs outcomes that are numbers, and knows no order for labels such as "
            f"{words.label(outcomes.label(outcomes.size - 1))}. Replace a date by a number of days, and any "
            "other label by its rank in an order that is fixed in advance, or use ",
            option("shape", "any"),
            ".",
        )
    positions = exact_array(placed.positions).astype(position_type(outcomes.size), copy=False)
    return Sample(positions, placed.counts, outcomes.size, placed.total), found
