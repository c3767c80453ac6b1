"""What one look gives, for one sample or two: an e-value, and findings from its terms."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from urnstat._arrays import Floats, Ints
from urnstat._errors import InputError, option
from urnstat._groups.e_values import ROUNDING, Term, group_terms
from urnstat._groups.evidence import Evidence
from urnstat._groups.groups import GroupCheck, PartitionCheck, screens
from urnstat._groups.nulls import Null
from urnstat._hypothesis_tests import findings
from urnstat._results.combining import EValuePart, combine_e_values, in_proportion
from urnstat._results.finding import LOG_LEVEL

_MOST_PARTITIONS = 4
_FEW_PAIRS = 64
_MOST_MERGED = 2**10
MOST_BOUNDED = 32
"""Of each check, only this many groups get a bound on their gap."""


def check_options(statistic: str, epsilon: float | None = None) -> None:
    """Refuses the options that shape a test to one sample size."""
    if statistic != "auto" or epsilon is not None:
        raise InputError(
            option("statistic", statistic) if epsilon is None else option("epsilon", epsilon),
            " is for a test at a fixed sample size, so it cannot go with ",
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
    def checks(self) -> list[GroupCheck | PartitionCheck]:
        """Each with its weight in the whole e-value."""

    @abstractmethod
    def parts(self) -> list[EValuePart]:
        """The terms of the e-value that are worth computing."""

    @abstractmethod
    def log_e_values(self, check: GroupCheck, members: Ints) -> Floats:
        """Of some of a check's groups."""

    @abstractmethod
    def distance(self, error: float) -> tuple[float, float]:
        """Bounds on total variation. With chance `error` at most, they miss it at some look."""

    def group_checks(self) -> list[GroupCheck]:
        return [check for check in self.checks() if isinstance(check, GroupCheck)]

    def terms(self, checks: Sequence[GroupCheck | PartitionCheck]) -> list[Term]:
        """Of the groups in these checks that look furthest off."""
        groups = [check for check in checks if isinstance(check, GroupCheck)]
        return group_terms(self.evidence.null, groups, self.log_e_values)

    @cached_property
    def log_e_value(self) -> float:
        return combine_e_values(self.parts()) - ROUNDING * self.samples

    @property
    def log_pvalue(self) -> float:
        return min(-self.log_e_value, 0.0)

    def leads(self) -> list[findings.Lead]:
        """The findings. The groups share all the weight, but no p-value is put below the test's own."""
        if self.log_pvalue > LOG_LEVEL or self.evidence.line.size < 2:
            return []
        checks = self.group_checks()
        weights = in_proportion([check.weight for check in checks])
        checks = [replace(check, weight=weight) for check, weight in zip(checks, weights, strict=True)]
        # With two outcomes, the whole test is about either one.
        alone = self.evidence.line.size == 2 and self.log_pvalue > -math.inf
        leads = []
        for part, check, member in self.terms(checks):
            log_pvalue = self.log_pvalue if alone else max(-part.log_weighted, self.log_pvalue)
            if log_pvalue <= LOG_LEVEL:
                count, mass = int(check.counts[member]), float(check.masses[member])
                leads.append(
                    findings.Lead(check.group(member), count, mass, log_pvalue, math.log(part.weight))
                )
        return findings.explain(self.evidence, leads) if leads else []


def promising(null: Null, checks: Sequence[GroupCheck | PartitionCheck]) -> list[PartitionCheck]:
    """The few partitions whose weighted e-values look largest."""
    partitions = [check for check in checks if isinstance(check, PartitionCheck)]
    if len(partitions) <= _MOST_PARTITIONS:
        return partitions
    guesses = screens(null, partitions) - np.log([partition.weight for partition in partitions])
    return [partitions[index] for index in np.argsort(guesses)[:_MOST_PARTITIONS]]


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
