"""The result of a one-sample test, from counts that are placed on their reference."""

import heapq
import math
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from urnstat import _intervals as distance
from urnstat import _statistics
from urnstat._arguments import check_fraction
from urnstat._blas import one_thread
from urnstat._data import Layout, Placement
from urnstat._groups.evidence import Evidence, from_placement
from urnstat._groups.groups import ObservedStatistic
from urnstat._hypothesis_tests import findings, judge
from urnstat._hypothesis_tests.by_outcome import AgainstReference
from urnstat._hypothesis_tests.goodness_of_fit.anytime import OneSampleLook
from urnstat._intervals import anytime_ratios as anytime_ratios
from urnstat._intervals import ratios
from urnstat._report import words
from urnstat._results import Annotations, Details, Finding, Result
from urnstat._results.building import build_result
from urnstat._results.combining import Part, e_value_tail
from urnstat._results.finding import MOST_FINDINGS, located
from urnstat._statistics import Statistic
from urnstat._tails import Bracket

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def judge_look(placed: Placement) -> Result:
    """`identity_test` with `anytime`, for counts that are already placed on their reference."""
    placed = placed.in_declared_order()
    look = OneSampleLook(from_placement(placed))
    details = Details(
        distance=partial(_distance, placed, look.distance),
        plot=partial(_plot, placed),
        ratios=partial(anytime_ratios.to_reference, placed),
        by_outcome=AgainstReference(placed, anytime=True),
    )
    part = Part(
        1.0, e_value_tail(look.log_e_value), partial(_findings, placed, look.leads), partial(_notes, placed)
    )
    return build_result(
        [part],
        details,
        hypothesis=_hypothesis(placed.layout),
        statistic=look.log_e_value,
        samples=placed.total,
        distinct=placed.distinct,
        anytime=True,
    )


def _hypothesis(layout: Layout) -> str:
    return "a uniform distribution" if layout.uniform else "the reference"


def null_statistic(layout: Layout, name: str, samples: int, epsilon: float | None) -> Statistic:
    """The statistic that a test of this name uses."""
    return _statistics.one_sample(
        judge.score_name(name), layout.copies, layout.probabilities, samples, epsilon=epsilon
    )


def omnibus_share(layout: Layout) -> float:
    """The part of alpha that the omnibus score gets in the default test, when an epsilon is given."""
    return 1.0 if layout.size <= 2 else 0.9


@one_thread()
def judge_placement(
    placed: Placement,
    *,
    statistic: str = "auto",
    epsilon: float | None = None,
    tail: Callable[[Evidence, ObservedStatistic], Bracket] | None = None,
) -> Result:
    """`identity_test`, for counts that are already placed on their reference.

    `tail` stands in for the default test's p-value, where there is more to test than the cells.
    """
    placed = placed.in_declared_order()
    layout = placed.layout
    if epsilon is not None:
        epsilon = check_fraction("epsilon", epsilon, 0.05)
    evidence = from_placement(placed)
    score = null_statistic(layout, statistic, placed.total, epsilon)
    scored = ObservedStatistic(score, placed.runs, placed.counts, evidence.line.occupied)
    if placed.impossible.total:
        value = _value_if_impossible(placed, statistic)
        bracket = Bracket(-math.inf, -math.inf, "an impossible outcome was seen")
    elif tail is not None:
        value, bracket = scored.statistic.value(scored.total), tail(evidence, scored)
    else:
        value = scored.statistic.value(scored.total)
        share = None if epsilon is None else omnibus_share(layout)
        bracket = judge.tail(evidence, statistic, scored, share)
    ends = partial(distance.from_reference, evidence)
    if statistic == "auto" and layout.size == 2:
        ends = partial(distance.with_test, ends, bracket.log_high, placed.total)
    leads = partial(findings.leads, evidence, judge.floor(statistic, bracket))
    details = Details(
        distance=partial(_distance, placed, ends),
        plot=partial(_plot, placed),
        null_mean=partial(_null_mean, layout, statistic, placed.total, epsilon),
        ratios=partial(ratios.to_reference, placed),
        by_outcome=AgainstReference(placed, anytime=False),
    )
    return build_result(
        [Part(1.0, bracket, partial(_findings, placed, leads), partial(_notes, placed))],
        details,
        hypothesis=_hypothesis(layout),
        statistic_name=statistic,
        statistic=value,
        samples=placed.total,
        distinct=placed.distinct,
    )


def _distance(
    placed: Placement, ends: Callable[[float], tuple[float, float]], error: float
) -> tuple[float, float]:
    low, high = ends(error)
    return low, high if placed.checked else 1.0


def _notes(placed: Placement) -> list[str]:
    return [] if placed.checked else [placed.unchecked_reason]


def _value_if_impossible(placed: Placement, name: str) -> float:
    counts = list(placed.impossible.values())
    if name == "tv":
        surplus = placed.counts - placed.total * placed.layout.probabilities[placed.runs]
        return (surplus.clip(min=0).sum() + sum(counts)) / placed.total
    return 0.0 if name == "probability" else math.inf


def _null_mean(layout: Layout, name: str, samples: int, epsilon: float | None) -> float:
    return null_statistic(layout, name, samples, epsilon).null_mean()


def _findings(placed: Placement, leads: Callable[[], list[findings.Lead]]) -> list[Finding]:
    impossible = placed.impossible
    named = heapq.nsmallest(MOST_FINDINGS - 1, impossible.items(), key=lambda item: (-item[1], str(item[0])))
    found = [
        Finding(f"impossible outcome {words.label(label)}", count, 0.0, -math.inf, (label,))
        for label, count in named
    ]
    if others := len(impossible) - len(named):
        rest = impossible.total - sum(count for _, count in named)
        found.append(Finding(words.counted(others, "other impossible outcome"), rest, 0.0, -math.inf))
    for lead in leads()[: MOST_FINDINGS - len(found)]:
        group, expected = lead.group, lead.mass * placed.total
        finding = Finding(group.description, lead.count, expected, lead.log_pvalue, group.outcomes)
        found.append(located(finding, group.span, group.holds))
    return found


def _plot(placed: Placement, said: Annotations, ax: "Axes | None") -> "Axes":
    from urnstat._report.plots import plot_fit

    return plot_fit(placed, said.marks, title=said.title, rejected=said.rejected, ax=ax)
