"""Checks on the bits, bytes and residues of integer outcomes."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from urnstat._arrays import Bools, Floats, Ints
from urnstat._data import Outcomes
from urnstat._groups.digit_tallies import DigitTally, digits_of, listed_tally, range_tally
from urnstat._groups.evidence import Evidence
from urnstat._groups.groups import Check, Group, GroupCheck, PartitionCheck, SearchCheck
from urnstat._labels.values import integers_among
from urnstat._report import words

_ROUND_MODULI = (3, 4, 5, 6, 7, 8, 10, 12, 16, 60, 100, 1000)
"""The smallest, and those in which people and machines count. One pass over the outcomes serves them all."""
_OTHER_MODULI = tuple(modulus for modulus in range(3, 256) if modulus not in _ROUND_MODULI)
"""All the rest below a byte's 256. Their weights go as 1 / modulus, so that each octave has the same."""
_OTHERS_TOTAL = sum(1 / modulus for modulus in _OTHER_MODULI)
_MOST_WORK = 4_500_000
"""The other moduli are tried from the least up, until the modulus times the cost of a pass reaches this."""
_FEWEST_FOR_OTHERS = 256
"""Among no more outcomes than this, the check for periods finds the other moduli nearly as soon."""
_BITS, _BYTES = 64, 8
_MOST_LISTED = 2**20
_BITS_OF_BYTES = (np.arange(256)[:, None] >> np.arange(8) & 1).astype(float)
_PAIRS = list(itertools.combinations(range(8), 2))
_DIFFER = np.array([_BITS_OF_BYTES[:, i] != _BITS_OF_BYTES[:, j] for i, j in _PAIRS], dtype=float).T
"""For each value of a byte, and each pair of its bits, whether they differ."""

Tables = dict[tuple[int, int], Floats]
"""By shift and modulus, a row of masses and a row of counts, with an entry for each digit."""


def digit_checks(evidence: Evidence, weight: float) -> Iterator[Check]:
    """A third of the weight each goes to bits, to bytes and round moduli, and to the other moduli."""
    digits = _Digits.of(evidence)
    if digits is None:
        return
    third, width = weight / 3, digits.width
    octets = [np.array(digits.tally.of(shift, 256)) for shift in range(0, width, 8)]
    masses, counts = np.concatenate([octet @ _BITS_OF_BYTES for octet in octets], axis=1)[:, :width]
    # The lowest bit is the parity, which has half as much as all bits together.
    shares = np.full(width, 2 / 3 / (_BITS if evidence.growing else width))
    shares[0] += 1 / 3
    yield GroupCheck(third * 3 / 4, masses, counts, shares, lambda bit: digits.group(bit, 2, 1, appeal=0.95))
    masses, counts = np.concatenate([octet @ _DIFFER for octet in octets], axis=1)
    share = 1 / len(_PAIRS) / (_BYTES if evidence.growing else len(octets))
    yield GroupCheck(third / 4, masses, counts, share, digits.differing_bits)

    tables = digits.by_round_moduli()
    tables |= {(8 * index, 256): octet for index, octet in enumerate(octets[: (width - 2) // 8])}
    if tables:
        share = 1 / (len(_ROUND_MODULI) + _BYTES if evidence.growing else len(tables))
        yield digits.each_digit(third * 2 / 3, tables, np.full(len(tables), share))
        for table in tables.values():
            yield digits.all_digits(third / 3 * share, table)
    if evidence.growing or evidence.labelled > _FEWEST_FOR_OTHERS:
        yield SearchCheck(third, partial(_other_moduli, digits, third))


def _other_moduli(digits: "_Digits", weight: float) -> list[GroupCheck | PartitionCheck]:
    """A modulus that is not tried leaves its weight unused, so the work allowed may follow the data."""
    evidence = digits.evidence
    # Growing samples need about twice the draws, and so may hold twice the labels.
    work = 2 * _MOST_WORK if evidence.growing else _MOST_WORK
    tables = digits.by_moduli_up_to(min(work // digits.tally.cost, evidence.labelled // 2))
    if not tables:
        return []
    shares = np.array([1 / modulus for _, modulus in tables]) / _OTHERS_TOTAL
    if not evidence.growing:
        return [digits.each_digit(weight, tables, shares)]
    # At one look, a change in many residues is left to the check for periods.
    partitions = map(digits.all_digits, (weight / 2 * shares).tolist(), tables.values())
    return [digits.each_digit(weight / 2, tables, shares), *partitions]


@dataclass(frozen=True)
class _Digits:
    """Integer outcomes. A digit is a value of ``(outcome >> shift) % modulus``."""

    evidence: Evidence
    outcomes: Outcomes
    tally: DigitTally
    plain: Bools | None = None
    """Which cells are one integer each, or None if all are. Blocks and missing values have no digits."""
    rest: Floats | None = None
    """The mass and the count of the other cells, if there are any."""

    @classmethod
    def of(cls, evidence: Evidence) -> "_Digits | None":
        """None unless the outcomes are integers that are equally likely and consecutive, or can be listed."""
        line, outcomes, cells = evidence.line, evidence.outcomes, evidence.labelled
        if outcomes is None or not outcomes.integers:
            return None
        if len(line.starts) == 1 and outcomes.step == 1 and not outcomes.missing and cells > 256:
            return cls(evidence, outcomes, range_tally(line, outcomes))
        if not line.is_listed and line.size > _MOST_LISTED:
            return None
        values = _values(outcomes, np.arange(cells))
        masses, counts = (side.astype(float, copy=False) for side in line.every_cell())
        plain = _plain_cells(evidence, outcomes, values)
        if plain.all():
            return cls(evidence, outcomes, listed_tally(values, masses, counts))
        tally = listed_tally(values, (masses * plain)[:cells], (counts * plain)[:cells])
        return cls(
            evidence, outcomes, tally, plain, np.array([[masses[~plain].sum()], [counts[~plain].sum()]])
        )

    @property
    def width(self) -> int:
        """The number of low bits that tell the outcomes apart."""
        low, high = _values(self.outcomes, self.evidence.line.cuts([0, self.evidence.labelled - 1])).tolist()
        return min(max(int(high - low).bit_length(), 1), _BITS)

    def by_round_moduli(self) -> Tables:
        """Each table is folded from the shortest that holds it, and the longest is one tally."""
        moduli = [modulus for modulus in _ROUND_MODULI if 2 * modulus <= self.evidence.labelled]
        multiple = math.lcm(*moduli)
        tables = {multiple: np.array(self.tally.of(0, multiple))}
        for modulus in reversed(moduli):
            longer = tables[min(length for length in tables if length % modulus == 0)]
            tables[modulus] = np.einsum("ijk->ik", longer.reshape(2, -1, modulus))
        return {(0, modulus): tables[modulus] for modulus in moduli}

    def by_moduli_up_to(self, largest: int) -> Tables:
        """For the other moduli. Those up to half of the largest are folded from their doubles."""
        tables: Tables = {}
        for modulus in reversed(_OTHER_MODULI):
            if (double := tables.get((0, 2 * modulus))) is not None:
                tables[0, modulus] = double[:, :modulus] + double[:, modulus:]
            elif modulus <= largest:
                tables[0, modulus] = np.array(self.tally.of(0, modulus))
        return tables

    def each_digit(self, weight: float, tables: Tables, shares: Floats) -> GroupCheck:
        """Each digit of each table against the rest. The digits of a table divide its share equally."""
        keys, sizes = list(tables), np.array([modulus for _, modulus in tables])
        firsts = np.cumsum(sizes) - sizes

        def group(member: int) -> Group:
            table = np.searchsorted(firsts, member, side="right") - 1
            shift, modulus = keys[table]
            return self.group(shift, modulus, int(member - firsts[table]), appeal=0.9)

        masses, counts = np.concatenate(list(tables.values()), axis=1)
        return GroupCheck(weight, masses, counts, np.repeat(shares / sizes, sizes), group)

    def all_digits(self, weight: float, table: Floats) -> PartitionCheck:
        masses, counts = table if self.rest is None else np.append(table, self.rest, axis=1)
        return PartitionCheck(weight, masses, counts)

    def group(self, shift: int, modulus: int, digit: int, appeal: float) -> Group:
        def holds(positions: Ints) -> Bools:
            values = _values(self.outcomes, np.minimum(positions, self.evidence.labelled - 1))
            inside: Bools = digits_of(values, shift, modulus) == digit
            return inside if self.plain is None else inside & self.plain[positions]

        text = words.by_digit(shift, modulus, digit) + self._where()
        # Between two samples, an odd modulus mostly stands for a few values that it happens to share.
        by_chance = self.evidence.null.two_samples and modulus in _OTHER_MODULI and modulus.bit_count() > 1
        return Group(text, holds, appeal, obscure=True, needs_examples=by_chance)

    def differing_bits(self, member: int) -> Group:
        """Only pairs within one byte are checked, since the bytes' tallies give them for nothing."""
        byte, pair = divmod(member, len(_PAIRS))
        i, j = (8 * byte + bit for bit in _PAIRS[pair])
        first, second = (self.group(bit, 2, 1, appeal=0).holds for bit in (i, j))
        text = f"values whose bits {i} and {j} differ{self._where()}"
        return Group(text, lambda positions: first(positions) != second(positions), 0.6, obscure=True)

    def _where(self) -> str:
        """What a finding must add if it leaves out samples that lie in blocks."""
        cells = self.evidence.labelled
        if self.plain is None or not self.evidence.line.every_cell()[1][:cells][~self.plain[:cells]].any():
            return ""
        positions = np.flatnonzero(self.plain)
        low, high = _values(self.outcomes, positions[[0, -1]]).tolist()
        if high - low + 1 == len(positions):
            return f", among {words.values(low, high)}"
        return ", outside the blocks of rare values"


def _values(outcomes: Outcomes, positions: Ints) -> Ints:
    return integers_among(outcomes.values(positions))[0]


def _plain_cells(evidence: Evidence, outcomes: Outcomes, values: Ints) -> Bools:
    plain = np.arange(evidence.line.size) < len(values)
    if evidence.merged_mass:
        plain[:-1] = np.diff(values) == 1
        for end in 0, len(values) - 1:
            low, high = outcomes.span(end, end)
            plain[end] = low == high
    return plain
