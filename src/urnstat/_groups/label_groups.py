"""The groups that two growing samples are compared on.

Each is defined on all possible labels, and each weight is fixed, whatever labels have come so far. The data
only choose which of them are worth computing.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray

from urnstat._arrays import Floats, Ints
from urnstat._data.outcomes import Listed
from urnstat._groups import digits, parts
from urnstat._groups.digit_tallies import digits_of
from urnstat._groups.e_values import share_of_one
from urnstat._groups.evidence import Evidence, sums
from urnstat._groups.groups import Group, GroupCheck, PartitionCheck
from urnstat._groups.number_line import NumberLine
from urnstat._groups.shares import FEW_CELLS
from urnstat._groups.singles import single_outcome
from urnstat._labels.duplicates import firsts
from urnstat._labels.values import integers_among
from urnstat._report import words

WEIGHTS = {"labels": 0.55, "tails": 0.15, "windows": 0.08, "digits": 0.1, "tuples": 0.06, "text": 0.06}
"""Labels of one type leave the weight of the other types unused, since the next label may be of any."""
_SINGLES = 0.6
"""The part of a rule's weight for its kinds one at a time. The rest is for all of them at once."""
_PREFIXES = (1, 2, 4, 8)
_TEXT_RULES = 13
"""Longer labels bring more rules, so each has the weight that it would have among the most."""


def grouping_checks(evidence: Evidence) -> Iterator[GroupCheck | PartitionCheck]:
    """The labels themselves come first. Each weight is a part of the whole average."""
    line, outcomes, labelled = evidence.line, evidence.outcomes, evidence.labelled
    assert isinstance(outcomes, Listed)
    yield from _by_kind(
        WEIGHTS["labels"], line.masses, line.counts.astype(float), partial(single_outcome, evidence)
    )
    numbers = NumberLine.of(outcomes, line) if labelled > 2 else None
    if numbers:
        yield numbers.tails(WEIGHTS["tails"])
    if labelled <= FEW_CELLS:
        return
    for level in numbers.windows() if numbers else ():
        yield from _by_kind(WEIGHTS["windows"] * level.weight, level.masses, level.counts, level.group)
    for weight, (codes, describe) in _rules(outcomes):
        pooled, counts = (sums(codes, side[:labelled]) for side in (line.masses, line.counts))
        used = np.flatnonzero(pooled)
        narrow = codes.astype(np.min_scalar_type(used[-1]))
        yield from _by_kind(weight, pooled[used], counts[used], partial(_kind, narrow, used, describe))


def _by_kind(
    weight: float, pooled: Floats, counts: Floats, group: Callable[[int], Group]
) -> tuple[GroupCheck, PartitionCheck]:
    """Each kind against the rest, and all kinds at once."""
    singles = GroupCheck(weight * _SINGLES, pooled, counts, share_of_one(len(pooled)), group)
    return singles, PartitionCheck(weight * (1 - _SINGLES), pooled, counts)


def _kind(codes: Ints, used: Ints, describe: Callable[[int], str], member: int) -> Group:
    """Missing values come last, and are of no kind."""
    return Group(describe(int(used[member])), np.append(codes == used[member], False).__getitem__, 0.9)


def _rules(outcomes: Listed) -> Iterator[tuple[float, parts.Part]]:
    """Rules that sort labels into kinds, each with its weight: by digits, by parts of text, or by items."""
    if outcomes.ordered:
        if outcomes.integers:
            yield from _digits(integers_among(outcomes.values(np.arange(len(outcomes.labels))))[0])
        return
    labels = outcomes.labels.tolist()
    types = set(map(type, labels))
    if types == {str}:
        found = [*_prefixes(labels), *parts.text_parts(labels)][:_TEXT_RULES]
        yield from ((WEIGHTS["text"] / _TEXT_RULES, part) for part in found)
    elif types == {tuple} and (coded := parts.code_tuples(labels)):
        found = parts.tuple_parts(*coded)
        yield from ((WEIGHTS["tuples"] / len(found), part) for part in found)


def _prefixes(labels: list[str]) -> Iterator[parts.Part]:
    """The labels are in sorted order, so these stand in for its ranges."""
    heads = np.array(labels, dtype=f"U{max(_PREFIXES)}")
    for length in _PREFIXES:
        prefixes = heads.astype(f"U{length}")
        new = firsts(prefixes)
        yield np.cumsum(new) - 1, partial(_starting, prefixes[new])


def _starting(prefixes: NDArray[np.str_], code: int) -> str:
    return f"labels that start with {words.label(str(prefixes[code]))}"


def _digits(values: Ints) -> Iterator[tuple[float, parts.Part]]:
    """Each of 64 bits and 8 bytes, and the residues by small moduli."""
    width = min((int(values[-1]) - int(values[0])).bit_length(), 64)
    # Half of the weight of the bits goes to the lowest.
    rules = [(shift, 2, 0.25 / 63 if shift else 0.25) for shift in range(width)]
    rules += [(0, modulus, 0.4 / len(digits.MODULI)) for modulus in digits.MODULI if modulus < len(values)]
    rules += [(shift, 256, 0.1 / 8) for shift in range(0, width - 9, 8)]
    for shift, modulus, share in rules:
        describe = partial(words.by_digit, shift, modulus)
        yield WEIGHTS["digits"] * share, (digits_of(values, shift, modulus), describe)
