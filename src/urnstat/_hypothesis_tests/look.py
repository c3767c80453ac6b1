"""What one look gives, for one sample or two: from the terms of an average to findings and a `Result`."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from urnstat._arrays import Floats, Ints
from urnstat._errors import InputError, option
from urnstat._groups.e_values import ROUNDING, Term, group_terms, log_total
from urnstat._groups.evidence import Evidence
from urnstat._groups.groups import GroupCheck, PartitionCheck, screens
from urnstat._groups.nulls import Null
from urnstat._hypothesis_tests import findings
from urnstat._results.finding import LOG_LEVEL

_MOST_JOINTS = 4
_FEW_PAIRS = 64
_MOST_MERGED = 2**10
MOST_BOUNDED = 32
"""Of each family, only this many groups get a bound on their gap."""


def check_options(statistic: str, epsilon: float | None = None) -> None:
    """Refuses the options that shape a test to one sample size."""
    if statistic != "auto" or epsilon is not None:
        raise InputError(
            option("statistic", statistic) if epsilon is None else option("epsilon", epsilon),
            " is for a test at one sample size, so it cannot go with ",
            option("anytime", True),
            ". Leave one of them out.",
        )


@dataclass(frozen=True)
class AnytimeLook(ABC):
    """The counts so far, against a null hypothesis."""

    evidence: Evidence

    @property
    @abstractmethod
    def samples(self) -> int:
        """How many there are in all."""

    @abstractmethod
    def families(self) -> list[GroupCheck]:
        """The groups. Each family's weight is its part of the whole average."""

    @abstractmethod
    def parts(self) -> tuple[list[GroupCheck], list[float]]:
        """The families that count toward the p-value, and its other terms, each times its weight."""

    @abstractmethod
    def log_e_values(self, family: GroupCheck, members: Ints) -> Floats:
        """The averages of some of a family's groups."""

    @abstractmethod
    def distance(self, error: float) -> tuple[float, float]:
        """Bounds on total variation. With chance `error` at most, they miss it at some look."""

    def _terms(self, families: list[GroupCheck]) -> list[Term]:
        return group_terms(self.evidence.null, families, self.log_e_values)

    @cached_property
    def log_e_value(self) -> float:
        """A lower bound on the whole average."""
        families, others = self.parts()
        terms = np.array([*others, *(term.log_value for term in self._terms(families))])
        return float(log_total(terms)) - ROUNDING * self.samples

    @property
    def log_pvalue(self) -> float:
        return min(-self.log_e_value, 0.0)

    def leads(self) -> list[findings.Lead]:
        """The findings, from an average in which the groups share all the weight."""
        if self.log_pvalue > LOG_LEVEL or self.evidence.line.size < 2:
            return []
        families = self.families()
        total = sum(family.weight for family in families)
        leads = []
        for term in self._terms([replace(family, weight=family.weight / total) for family in families]):
            # With two outcomes, the whole test is about either one.
            alone = self.evidence.line.size == 2 and self.log_pvalue > -math.inf
            log_pvalue = self.log_pvalue if alone else max(-term.log_value, self.log_pvalue)
            if log_pvalue <= LOG_LEVEL:
                family, member = term.family, term.member
                count, mass = int(family.counts[member]), float(family.masses[member])
                leads.append(findings.Lead(family.group(member), count, mass, log_pvalue, term.log_weight))
        return findings.explain(self.evidence, leads) if leads else []


def promising(null: Null, joints: list[PartitionCheck]) -> list[PartitionCheck]:
    """The few partitions whose averages look largest."""
    guesses = screens(null, joints) - np.log([joint.weight for joint in joints]) if joints else np.zeros(0)
    return [joints[index] for index in np.argsort(guesses)[:_MOST_JOINTS]]


def distinct_pairs(first: Floats | Ints, second: Floats | Ints) -> tuple[Floats, Floats, Floats]:
    """Pairs of whole numbers, and how many times each stands for. Among many, small ones are listed once."""
    if len(first) <= _FEW_PAIRS:
        return first.astype(float), second.astype(float), np.ones(len(first))
    width = int(min(first.max(), _MOST_MERGED)) + 1
    small = (first < width) & (second < _MOST_MERGED**2 // width)
    tally = np.bincount((second[small] * width + first[small]).astype(np.int64))
    keys, large = np.flatnonzero(tally), ~small
    return (
        np.append(keys % width, first[large]).astype(float),
        np.append(keys // width, second[large]).astype(float),
        np.append(tally[keys], np.ones(np.count_nonzero(large))),
    )
