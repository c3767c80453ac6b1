"""The steps that one- and two-sample tests share, from a statistic to a result."""

from urnstat._groups.evidence import Evidence
from urnstat._groups.groups import ObservedStatistic
from urnstat._hypothesis_tests import default
from urnstat._tails import Bracket


def score_name(statistic: str) -> str:
    return "omnibus" if isinstance(statistic, str) and statistic == "auto" else statistic


def tail(evidence: Evidence, name: str, scored: ObservedStatistic, share: float | None = None) -> Bracket:
    """The p-value of the test `name`. A `share` fixes the part of the omnibus score in the default test."""
    if evidence.line.size == 1:
        return Bracket(0.0, 0.0, "only one outcome is possible")
    if name != "auto":
        return scored.tail()
    if share is None and evidence.line.size == 2:
        return default.two_cell_test(evidence)
    return default.default_test(evidence, scored, share)


def floor(name: str, bracket: Bracket) -> float:
    """The default test holds all the checks, so none of its findings is shown as more significant than it."""
    return bracket.log_high if name == "auto" else -float("inf")
