"""One sample's counts on the cells of a reference."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from urnstat._arrays import Ints
from urnstat._data.alignment import respell
from urnstat._data.counts import Counts
from urnstat._data.declared_order import Order, as_levels
from urnstat._data.distribution import Distribution
from urnstat._data.laws.table import Categorical
from urnstat._data.layout import Layout, even_layout
from urnstat._data.outcomes import Listed
from urnstat._data.unnamed import are_unnamed, possible_rows, shows_support
from urnstat._errors import InputError, Wording
from urnstat._labels.integers import Array
from urnstat._labels.spelling import is_missing, read_number
from urnstat._labels.values import label_at, merge_numbers, show, tally

_NOTHING = Counts({})
_BITS = re.compile("[01]{1,1000}")


@dataclass(frozen=True, eq=False)
class Placement:
    """The occupied cells of a layout, in ascending order, with their counts."""

    layout: Layout
    positions: Array
    runs: Ints
    counts: Ints
    total: int
    """The number of samples, impossible ones included."""
    distinct: int
    """The number of different outcomes among them."""
    impossible: Counts = _NOTHING
    """The samples that have probability 0."""
    names: Array | None = None
    """The label of each occupied cell, if the reference gave only the number of outcomes."""
    order: Order = ()
    """What the sample declared, as an ordered categorical."""

    def in_declared_order(self) -> "Placement":
        """On the same cells in the sample's own order, if that holds all of the reference's outcomes."""
        layout = self.layout
        if not isinstance(layout.outcomes, Listed) or not (found := as_levels(layout.outcomes, self.order)):
            return self
        levels, old = found
        chances = layout.probabilities[layout.runs_of(old)]
        listed = Layout(levels, np.arange(len(old)), np.ones(len(old)), chances)
        layout = even_layout(levels) if layout.uniform else listed
        positions, counts = merge_numbers(np.argsort(old)[self.positions], self.counts)
        return replace(
            self, layout=layout, positions=positions, runs=layout.runs_of(positions), counts=counts
        )

    @property
    def named(self) -> bool:
        """Whether positions mean anything. Unnamed outcomes take the first positions, in no order."""
        return self.names is None

    @cached_property
    def checked(self) -> bool:
        """Whether it is known which outcomes the reference has. No miss rate or upper end holds otherwise."""
        return self.names is None or shows_support(self.names, self.counts, self.layout.size)

    @property
    def unchecked_reason(self) -> str:
        """Why nothing shows that the source is near the reference, if `checked` is false."""
        return (
            f"The support is only a number, and nothing shows that labels such as {show([self.label(0)])} "
            f"can take just {self.layout.size:,} values, so the source is not shown to be near uniform. List "
            "the support's labels, or number the outcomes from 0."
        )

    def label(self, position: int) -> Any:
        """The outcome at a position. An unnamed outcome that was not seen has the label ``...``."""
        if self.names is None:
            return self.layout.outcomes.label(position)
        return label_at(self.names, int(position)) if position < len(self.names) else ...


def place(counts: Counts, reference: Distribution, strict: bool | None = None) -> Placement:
    """Matches a sample's labels to a reference's by value.

    With `strict`, the default for a bare support, a sample outside the reference is an error. Otherwise it
    is impossible, like one of weight 0.
    """
    layout, order = reference._layout, counts._order
    if not counts._missing and (positions := layout.outcomes.holds_all(counts._labels)) is not None:
        return Placement(
            layout, positions, layout.runs_of(positions), counts._counts, counts.total, len(counts)
        )
    _check_missing(counts, counts, reference)
    if reference._unnamed and are_unnamed(counts._labels, layout.size):
        return _place_unnamed(counts, layout, strict)
    counts = _bits_as_numbers(counts, reference)
    positions, found = layout.outcomes.locate(counts._labels)
    if len(positions) < len(found):
        if strict is not False:
            _refuse_positions(counts, reference)
        names = ("the sample", "the reference or support")
        as_given, counts = counts, Counts._of(*respell(counts._tally, reference._law, names))
        _check_missing(as_given, counts, reference)
        positions, found = layout.outcomes.locate(counts._labels)
    tallies, impossible = counts._counts, _NOTHING
    if len(positions) < len(found) or (counts._missing and not layout.outcomes.missing):
        lost = 0 if layout.outcomes.missing else counts._missing
        tallies, impossible = tallies[found], Counts._of(counts._labels[~found], tallies[~found], lost)
        _check_outside(counts, impossible, reference, strict)
    if counts._missing and layout.outcomes.missing:
        positions, tallies = np.append(positions, layout.size - 1), np.append(tallies, counts._missing)
    if layout.merged_mass or counts._labels.dtype.kind != "i" or not layout.outcomes.integers:
        positions, tallies = merge_numbers(positions, tallies)
    return Placement(
        layout,
        positions,
        layout.runs_of(positions),
        tallies,
        counts.total,
        len(counts),
        impossible,
        order=order,
    )


def _bits_as_numbers(counts: Counts, reference: Distribution) -> Counts:
    """Strings of k bits, against the outcomes ``0..2^k-1``, are those outcomes in binary."""
    labels, size = counts._labels, reference._size
    if size is None or not len(labels) or not all(isinstance(x, str) and _BITS.fullmatch(x) for x in labels):
        return counts
    if reference._bounds != (0, size - 1) and not reference._positional:
        return counts
    numbers = [int(label, 2) for label in labels]
    if {1 << len(label) for label in labels} == {size}:
        return Counts._of(*tally(numbers, counts._counts)[:2], counts._missing)
    longest = max(labels, key=lambda label: int(label, 2))
    if max(numbers) < size and int(longest) >= size:
        raise InputError(
            f"Labels such as {show([longest])} could be binary, but the reference does not have one outcome "
            "for each string of that many bits. ",
            Wording(
                "Convert them with int(label, 2), or int(label).",
                "Pad them with zeros, or name the reference's outcomes alike.",
            ),
        )
    return counts


def _refuse_positions(counts: Counts, reference: Distribution) -> None:
    """Refuses the outcomes ``0..n-1`` against `n` others, as when a list of counts was meant by position."""
    labels, outcomes = counts._labels, reference._layout.outcomes
    if labels.dtype.kind != "i" or (labels[0], int(labels[-1]) + 1) != (0, reference._size):
        return
    if 2 * len(labels) <= outcomes.size or reference._positional or reference._bounds == (0, labels[-1]):
        return
    if not (reference.pmf(0) if outcomes.labels is None else 0 in map(read_number, outcomes.labels)):
        raise InputError(
            f"The samples seem to count from 0 to {labels[-1]}, but the reference or support has "
            f"{outcomes.size:,} other outcomes ({show(map(outcomes.label, range(outcomes.size)))}). ",
            Wording(
                "Outcomes match by label, not position. Name them: Counts(dict(zip(outcomes, counts))).",
                "Number them alike.",
            ),
        )


def _check_missing(as_given: Counts, counts: Counts, reference: Distribution) -> None:
    if counts._missing and not (isinstance(reference._law, Categorical) and reference._law.outcomes.missing):
        spellings = "None, NaN or empty" if as_given._missing else show(filter(is_missing, as_given))
        raise InputError(
            f"{counts._missing:,} of the {counts.total:,} samples are missing ({spellings}), and the "
            "reference or support has no outcome None. ",
            Wording("Drop them, or add the outcome None.", "Pass --drop-missing to leave out empty cells."),
        )


def _place_unnamed(counts: Counts, layout: Layout, strict: bool | None) -> Placement:
    possible = possible_rows(counts._labels, layout.size)
    if (seen := int(possible.sum())) > layout.size:
        if strict is not False:
            raise ValueError(
                f"The samples hold {seen:,} different outcomes ({show(counts._labels)}), more than the "
                f"{layout.size:,} of the support. Correct the samples or the support."
            )
        # Whichever outcomes are meant, at least the rarest samples are not among them.
        possible[np.argsort(counts._counts)[: -layout.size]] = False
    names, tallies = counts._labels[possible], counts._counts[possible]
    impossible = Counts._of(counts._labels[~possible], counts._counts[~possible])
    positions = np.arange(len(names)).astype(layout.starts.dtype)
    runs = layout.runs_of(positions)
    return Placement(layout, positions, runs, tallies, counts.total, len(counts), impossible, names)


def _check_outside(counts: Counts, outside: Counts, reference: Distribution, strict: bool | None) -> None:
    """Raises if samples that have no cell are bad input, rather than evidence against the reference."""
    labels, bounds = counts._labels, reference._bounds
    if len(counts) <= len(reference._as_outcomes) and reference._as_outcomes.issuperset(counts):
        raise ValueError(
            f"The reference was read as the weights of outcomes 0..n-1, but its entries ({show(labels)}) "
            "are the samples' outcomes. Pass Distribution.uniform(reference) for equally likely outcomes, "
            "or Distribution(reference) for weights."
        )
    shifted: list[str | Wording] = []
    if bounds and labels.dtype.kind == "i" and len(labels):
        low, high = bounds
        if low == 0 and labels[0] >= 1 and labels[-1] == high + 1:
            python = f"range(1, {high + 2}) as the support, or a mapping from outcomes to weights."
            shifted = [
                f"The outcomes here are 0 to {high}, but the samples seem to count from 1: use ",
                Wording(python, f"1..{high + 1} as the support."),
            ]
        elif low == 1 and labels[0] == 0 and labels[-1] < high:
            python = (
                ", as Counts does for a sequence. Name the outcomes: Counts(dict(zip(outcomes, counts)))."
            )
            shifted = ["The samples seem to count from 0", Wording(python, ".")]
    if strict is None:
        strict = reference._is_support or (bool(shifted) and reference._positional)
    if strict:
        outcomes = reference._layout.outcomes
        where = (
            f"from {bounds[0]} to {bounds[1]}" if bounds else show(map(outcomes.label, range(outcomes.size)))
        )
        raise InputError(
            f"{outside.total:,} of the {counts.total:,} samples {'is' if outside.total == 1 else 'are'} "
            f"outside the support ({where}): {show(outside)}. ",
            *(shifted or ["Correct the samples, or widen the support."]),
        )
