"""The steps that one- and two-sample tests share, from a statistic to a result."""

from typing import TYPE_CHECKING

from urnstat._groups.evidence import Evidence
from urnstat._groups.groups import ObservedStatistic
from urnstat._hypothesis_tests import default
from urnstat._report import words
from urnstat._results.result import Finding, Result
from urnstat._tails import Bracket

if TYPE_CHECKING:
    from urnstat._report.plots import Mark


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


def marks(result: Result, alpha: float) -> list["Mark"]:
    return [mark(finding) for finding in result._findings_at(alpha)]


def mark(finding: Finding, prefix: str = "") -> "Mark":
    """A finding, for a picture. Of two samples, the second stands for seen and the first for expected."""
    from urnstat._report.plots import Mark

    seen, expected = float(finding.observed), finding.expected
    captions = f"{finding.observed:,} seen", f"{words.amount(expected)} expected"
    if finding.second is not None:
        sizes = finding._totals
        expected, seen = finding._shares or (finding.observed / sizes[0], finding.second / sizes[1])
        first, second = words.percentages(expected, seen)
        captions = f"{second} of second", f"{first} of first"
    impossible = finding.log_pvalue == -float("inf") and not finding.expected
    return Mark(
        prefix + finding.description, seen, expected, captions, finding._span, finding._holds, impossible
    )


def title(result: Result, alpha: float) -> str:
    """The headline, and the distance if the test has one."""
    distance = result._distance_words(alpha)
    return "\n".join([result._headline(alpha), *distance])
