"""Two samples side by side, and one side's labels as a distribution spells them."""

import math
from dataclasses import dataclass

import numpy as np

from urnstat._arrays import Ints
from urnstat._data.counts import MOST_SAMPLES, Counts
from urnstat._data.declared_order import Order, as_levels, common_order
from urnstat._data.laws.law import Law
from urnstat._data.laws.table import Categorical
from urnstat._data.outcomes import Listed
from urnstat._errors import InputError
from urnstat._labels.matching import match
from urnstat._labels.spelling import as_numbers, read_number
from urnstat._labels.values import Frequencies, objects, show, tally


@dataclass(frozen=True, eq=False)
class Aligned:
    """The counts of two samples for each pooled outcome, in an order that depends only on the labels."""

    outcomes: Listed
    first: Ints
    second: Ints


def align(a: Counts, b: Counts, *, literal: bool = False) -> Aligned:
    """Matches two samples' labels by value. Unless `literal`, one that seems respelled is an error."""
    matching = match(a._tally, b._tally, literal=literal)
    first, second = matching.totals(a._tally, b._tally)
    outcomes = Listed(matching.labels, bool(first[-1] or second[-1]), matching.numbers)
    if found := as_levels(outcomes, _shared_order(a, b)):
        levels, old = found
        return Aligned(levels, first[old], second[old])
    return Aligned(outcomes, first[: outcomes.size], second[: outcomes.size])


def _shared_order(a: Counts, b: Counts) -> Order:
    """One sample's order serves both only if it is of words.

    The other may grow to hold a label that it lacks. Numbers and times would then take their own order, and
    the ranges of a test at every look would have changed.
    """
    order = common_order(a._order, b._order)
    return order if (a._order and b._order) or all(isinstance(read_number(x), str) for x in order) else ()


def as_sample(table: Categorical) -> Frequencies:
    """A listed distribution, as the expected counts of a sample so large that it has no noise."""
    amounts, listed = table.probabilities * MOST_SAMPLES, len(table.outcomes.labels)
    return Frequencies(table.outcomes.labels, amounts[:listed], amounts[listed:].sum())


def respell(given: Frequencies, law: Law, names: tuple[str, str]) -> Frequencies:
    """With each label that matches an outcome of the law replaced by that outcome."""
    theirs = as_sample(law) if isinstance(law, Categorical) else _nearest_integers(given, law)
    if all(side.labels.dtype.kind == "i" and side.labels.max(initial=0) < 2**53 for side in (given, theirs)):
        return given
    matching = match(given, theirs, names=names)
    spelled = objects([*matching.labels.tolist(), None])
    spelled[matching.second] = theirs.labels
    labels = spelled[matching.first]
    rivals = np.bincount(matching.second, minlength=len(spelled))[matching.first] > 1
    for index in np.flatnonzero(rivals).tolist():
        labels[index], outcomes = given.labels[index], theirs.labels[matching.second == matching.first[index]]
        if labels[index] not in outcomes.tolist():
            raise InputError(
                f"In {names[0]}, {show([labels[index]])} matches several outcomes of {names[1]}: "
                f"{show(outcomes)}. Merge those into one."
            )
    labels, amounts, missing = tally(labels, given.amounts)
    return Frequencies(labels, amounts, given.missing + (missing or 0))


def _nearest_integers(given: Frequencies, law: Law) -> Frequencies:
    """What stands in for the outcomes of a law on numbers that are too many to list."""
    ends = [end for end in law.bounds or () if isinstance(end, int) or math.isfinite(end)] or [0]
    numbers = as_numbers(given.labels)
    if numbers is not None and numbers.dtype.kind == "f":
        ends += np.unique(np.rint(numbers)).tolist()
    return tally(ends, np.zeros(len(ends)))._replace(missing=0)
