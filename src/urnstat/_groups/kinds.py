"""Checks on the kinds into which a rule sorts outcomes, such as labels by their length."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from urnstat._arrays import Ints
from urnstat._groups.e_values import share_of_one
from urnstat._groups.evidence import Evidence, sums
from urnstat._groups.groups import Group, GroupCheck, PartitionCheck


class Rule(NamedTuple):
    """Sorts listed labels into kinds."""

    kinds: Ints
    """A small whole number for each label."""
    describe: Callable[[int], str]
    """The words for the labels of one kind."""
    ordered: bool = False
    """Whether the kinds count something, so that a fault would show as a trend along them."""


def rule_checks(
    evidence: Evidence, weight: float, rules: Sequence[Rule], most_rules: int | None = None
) -> Iterator[GroupCheck | PartitionCheck]:
    """For each rule, each kind against the rest, and all kinds at once. The rules have equal weights.

    For growing samples, `most_rules` is how many there could ever be, whatever labels come.
    """
    if not rules:
        return
    line, labelled = evidence.line, evidence.labelled
    masses, counts = (side.astype(float) for side in line.every_cell())
    assert most_rules or not evidence.growing
    rule_share = 1 / (most_rules if most_rules and evidence.growing else len(rules))
    kinds, tallies = [], []
    for rule in rules:
        tally = np.array([sums(rule.kinds, masses[:labelled]), sums(rule.kinds, counts[:labelled])])
        kinds.append(np.flatnonzero(tally[0]))
        tallies.append(tally[:, kinds[-1]])
        if labelled < line.size:  # Missing values are a kind of their own.
            tally = np.append(tally, [masses[-1:], counts[-1:]], axis=1)
        slopes = np.arange(tally.shape[1], dtype=float) if rule.ordered else None
        yield PartitionCheck(weight / 2 * rule_share, tally[0], tally[1], slopes)

    sizes = [len(own) for own in kinds]
    kind_shares = [share_of_one(size) if evidence.growing else 1 / size for size in sizes]
    owners, every_kind = np.repeat(np.arange(len(rules)), sizes), np.concatenate(kinds)

    # Words that repeat are categories, which readers know by name. Identifiers are known by their form.
    repeat = evidence.null.two_samples and evidence.null.whole > 2 * line.size
    categories = repeat and isinstance(evidence.label(0), str)

    def group(member: int) -> Group:
        found = kind_group(rules[owners[member]], int(every_kind[member]))
        return replace(found, obscure=categories, needs_examples=categories)

    by_mass, by_count = np.concatenate(tallies, axis=1)
    yield GroupCheck(weight / 2, by_mass, by_count, rule_share * np.repeat(kind_shares, sizes), group)


def kind_group(rule: Rule, kind: int) -> Group:
    """Missing values come last, and are in no group."""
    return Group(rule.describe(kind), np.append(rule.kinds == kind, False).__getitem__, 0.9)
