"""Checks on the bits, bytes and residues of integer outcomes."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from urnstat._arrays import Bools, Floats, Ints
from urnstat._data import Outcomes
from urnstat._groups.digit_tallies import DigitMarginal, digits_of, listed_tally, range_tally
from urnstat._groups.evidence import Evidence
from urnstat._groups.groups import Check, Group, GroupCheck, PartitionCheck, RatioCheck, SearchCheck
from urnstat._groups.parities import FEWEST_FOR_PARITIES, MOST_BITS, parity_checks
from urnstat._labels.values import integers_among
from urnstat._report import words

MODULI = (3, 4, 5, 6, 7, 8, 10, 12, 16, 60, 100)
_RARER_MODULI = {
    8400: (14, 15, 20, 24, 25, 30, 50),
    1152: (9, 32, 64, 128),
    1000: (1000,),
    2431: (11, 13, 17),
    **{a * b: (a, b) for a, b in [(19, 23), (29, 31), (37, 41), (43, 47), (53, 59), (61, 67)]},
}
"""Under a common multiple, which one pass over the outcomes serves."""
_FEWEST_FOR_RARER = 256
"""Among fewer outcomes, the check for periods finds these nearly as soon."""
_MOST_SEARCHED = 2**16
"""With more cells than this to go through, the passes for rarer moduli would take most of the test's time."""
_MOST_LISTED = 2**20
_BITS_OF_BYTES = (np.arange(256)[:, None] >> np.arange(8) & 1).astype(float)

Tables = dict[tuple[int, int], Floats]
"""By shift and modulus, a row of masses and a row of counts."""


def digit_checks(evidence: Evidence, outcomes: Outcomes) -> Iterator[Check]:
    """Each bit, each value of each byte, and the residues by small moduli."""
    checks = _digit_checks(evidence, outcomes)
    return (
        (_outside_blocks(evidence, outcomes, check) for check in checks) if evidence.merged_mass else checks
    )


def _outside_blocks(evidence: Evidence, outcomes: Outcomes, check: Check) -> Check:
    """The same check, whose findings say so if they leave out samples that lie in blocks."""
    if isinstance(check, SearchCheck):
        return replace(check, find=lambda: [_qualified(evidence, outcomes, each) for each in check.find()])
    return check if isinstance(check, RatioCheck) else _qualified(evidence, outcomes, check)


def _qualified(
    evidence: Evidence, outcomes: Outcomes, check: GroupCheck | PartitionCheck
) -> GroupCheck | PartitionCheck:
    if isinstance(check, PartitionCheck):
        return check

    def group(member: int) -> Group:
        found, values = check.group(member), _values(outcomes, np.arange(evidence.labelled))
        plain = _plain_cells(evidence, outcomes, values)[: len(values)]
        if not evidence.line.every_cell()[1][: len(values)][~plain].any():
            return found
        low, high = values[plain][[0, -1]].tolist()
        whole = high - low + 1 == plain.sum()
        where = f"among {words.values(low, high)}" if whole else "outside the blocks of rare values"
        return replace(found, description=f"{found.description}, {where}")

    return replace(check, group=group)


def _digit_checks(evidence: Evidence, outcomes: Outcomes) -> Iterator[Check]:
    line, cells = evidence.line, evidence.labelled
    if len(line.starts) == 1 and outcomes.step == 1 and not outcomes.missing and cells > _FEWEST_FOR_RARER:
        plain, rest = None, (0.0, 0.0)
        tally: DigitMarginal = range_tally(line, outcomes)
    elif line.is_listed or line.size <= _MOST_LISTED:
        values = _values(outcomes, np.arange(cells))
        masses, counts = (both.astype(float, copy=False) for both in line.every_cell())
        plain = _plain_cells(evidence, outcomes, values)
        rest = masses[~plain].sum(), counts[~plain].sum()
        if any(rest):
            masses, counts = masses * plain, counts * plain
        tally = listed_tally(values, masses[:cells], counts[:cells])
    else:
        return
    low, high = (int(value) for value in _values(outcomes, line.cuts([0, cells - 1])))
    width = min(max((high - low).bit_length(), 1), 64)

    def digits_at(shift: int, modulus: int, positions: Ints) -> Ints:
        """Cells that have no digits get -1."""
        digits = digits_of(_values(outcomes, np.minimum(positions, cells - 1)), shift, modulus)
        return digits if plain is None else np.where(plain[positions], digits, -1)

    def having(shift: int, modulus: int, digit: int) -> Callable[[Ints], Bools]:
        return lambda positions: digits_at(shift, modulus, positions) == digit

    def bit(index: int) -> Group:
        return Group(words.by_digit(index, 2, 1), having(index, 2, 1), 0.95)

    octets = [tally(shift, 256) for shift in range(0, width, 8)]
    masses, counts = (np.concatenate([octet[i] @ _BITS_OF_BYTES for octet in octets])[:width] for i in (0, 1))
    shares = np.append(width / 2, np.ones(width - 1))
    yield GroupCheck(2.0, masses, counts, shares / shares.sum(), bit)

    moduli = [modulus for modulus in MODULI if 2 * modulus <= cells]
    tables = _folded(tally, math.lcm(*moduli), moduli)
    tables |= {(8 * index, 256): np.array(octet) for index, octet in enumerate(octets[: (width - 2) // 8])}
    if tables:
        yield _residues(1.5, tables, having)
    joint = [table for (_, modulus), table in tables.items() if modulus >= 7]
    for masses, counts in joint:
        if any(rest):
            masses, counts = np.append(masses, rest[0]), np.append(counts, rest[1])
        yield PartitionCheck(0.8 / len(joint), masses, counts)

    def rarer_residues() -> list[GroupCheck]:
        if len(line.counts) > _MOST_SEARCHED:
            return []
        tables: Tables = {}
        for multiple, moduli in _RARER_MODULI.items():
            tables |= _folded(tally, multiple, [modulus for modulus in moduli if 2 * modulus <= cells])
        return [_residues(1.5, tables, having)] if tables else []

    if cells > _FEWEST_FOR_RARER and (plain is None or cells <= _MOST_SEARCHED):
        yield SearchCheck(1.5, rarer_residues)
    if cells >= FEWEST_FOR_PARITIES:
        bits = min(width, MOST_BITS)
        yield parity_checks(evidence, partial(tally, 0, 2**bits), rest, partial(digits_at, 0, 2**bits))


def _folded(tally: DigitMarginal, multiple: int, moduli: list[int]) -> Tables:
    """One tally serves all the moduli. Each table is folded from the shortest that holds it."""
    tables = {multiple: np.array(tally(0, multiple))} if moduli else {}
    for modulus in sorted(moduli, reverse=True):
        longer = tables[min(length for length in tables if length % modulus == 0)]
        tables[modulus] = np.einsum("ijk->ik", longer.reshape(2, -1, modulus))
    return {(0, modulus): tables[modulus] for modulus in moduli}


def _residues(
    weight: float, tables: Tables, having: Callable[[int, int, int], Callable[[Ints], Bools]]
) -> GroupCheck:
    """Every digit of every table. Each table gets the same part of the weight."""
    keys, sizes = list(tables), np.array([modulus for _, modulus in tables])

    def residue(member: int) -> Group:
        firsts = np.cumsum(sizes) - sizes
        table = np.searchsorted(firsts, member, side="right") - 1
        (shift, modulus), digit = keys[table], int(member - firsts[table])
        return Group(words.by_digit(shift, modulus, digit), having(shift, modulus, digit), 0.9)

    masses, counts = np.concatenate(list(tables.values()), axis=1)
    return GroupCheck(weight, masses, counts, np.repeat(1 / (sizes * len(sizes)), sizes), residue)


def _values(outcomes: Outcomes, positions: Ints) -> Ints:
    return integers_among(outcomes.values(positions))[0]


def _plain_cells(evidence: Evidence, outcomes: Outcomes, values: Ints) -> Bools:
    """The cells that are one integer each. Blocks and missing values have no digits."""
    plain = np.arange(evidence.line.size) < len(values)
    if evidence.merged_mass:
        plain[:-1] = np.diff(values) == 1
        for end in 0, len(values) - 1:
            plain[end] = len(set(outcomes.span(end, end))) == 1
    return plain
