"""Are two columns related? Do several groups differ? docs/proofs/groups.md has the proofs."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from urnstat._arguments import check_choice
from urnstat._blas import one_thread
from urnstat._data import Counts
from urnstat._data.crosstab import Crosstab
from urnstat._hypothesis_tests import judge
from urnstat._hypothesis_tests.by_outcome import AmongGroups
from urnstat._hypothesis_tests.homogeneity.two_sample import two_sample_test
from urnstat._hypothesis_tests.independence.blocks import blocks
from urnstat._hypothesis_tests.independence.default import default_test
from urnstat._intervals.independence import from_product
from urnstat._labels.chronology import time_orders
from urnstat._report import words
from urnstat._results import Annotations, Details, Finding, Result
from urnstat._results.building import as_part, build_result
from urnstat._results.combining import Part
from urnstat._sources.crosstabs import as_crosstab
from urnstat._tails import Bracket
from urnstat._tails.two_way.statistic import NAMES
from urnstat._tails.two_way.tail import ObservedTable

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@one_thread()
def independence_test(x: Any, y: Any = None, *, statistic: str = "auto") -> Result:
    """Is the outcome independent of the group? That is, do all groups come from one distribution?

    Pass two columns of one length, `x` for the groups and `y` for the outcomes. Or pass `x` alone: a table of
    counts with a row for each group, `Counts` of (group, outcome) pairs, or a mapping from each group to its
    samples or counts. `statistic` is "auto", which looks for many kinds of difference at once, or one of
    "pearson", "g" and "probability" (Fisher's test), which give the exact tail given both margins.

    If the samples are independent, and so are group and outcome, then P(pvalue <= a) <= a for every a,
    however sparse the table. Two groups get the p-value of `two_sample_test`. `distance()` bounds the total
    variation distance from the product of the margins.

    >>> round(independence_test([[5, 1, 0], [1, 4, 2], [0, 2, 5]], statistic="probability").pvalue, 8)
    0.00531978
    >>> shops = {"A": {"tea": 50, "milk": 50}, "B": {"tea": 52, "milk": 47}, "C": {"tea": 85, "milk": 15}}
    >>> independence_test(shops).findings[0].description
    "outcome 'milk' in group 'C'"
    """
    check_choice("statistic", statistic, ("auto", *NAMES))
    table = as_crosstab(x, y)
    value, bracket = _judge(table, statistic)
    floor = judge.floor(statistic, bracket)
    details = Details(
        distance=partial(from_product, table),
        by_outcome=AmongGroups(table),
        plot=partial(_plot, table, floor),
        null_mean=partial(_pearson_mean, table) if statistic == "pearson" else None,
    )
    return build_result(
        [Part(1.0, bracket, partial(_findings, table, floor), partial(_notes, table))],
        details,
        hypothesis=f"a common distribution in {words.counted(table.groups.size, 'group')}",
        statistic_name=statistic,
        statistic=value,
        samples=table.total,
        distinct=table.outcomes.size,
    )


def _judge(table: Crosstab, name: str) -> tuple[float, Bracket]:
    """The value of the statistic, and its tail."""
    if min(table.groups.size, table.outcomes.size) == 1:
        return float(name == "probability"), Bracket(0.0, 0.0, "only one table has these margins")
    if table.groups.size == 2:
        return _two_samples(table, name)
    if name == "auto":
        return max(float((table.counts / table.expected - 1) @ table.counts), 0.0), default_test(table)
    observed = ObservedTable(name, table.rows, table.columns, table.counts)
    value = observed.statistic.value(observed.score)
    if table.outcomes.size == 2:
        return value, observed.exact_tail() or _two_samples(table.transposed, name)[1]
    return value, observed.tail()


def _two_samples(table: Crosstab, name: str) -> tuple[float, Bracket]:
    labels, samples = table.outcomes.labels, []
    for row in table.binned(np.arange(2), np.arange(table.outcomes.size)).astype(np.int64):
        seen = np.flatnonzero(row[: len(labels)])
        samples.append(Counts._of(labels[seen], row[seen], int(row[len(labels) :].sum())))
    result = two_sample_test(*samples, statistic=name)
    return result.statistic, as_part(result, 1.0).tail


def _pearson_mean(table: Crosstab) -> float:
    return (table.groups.size - 1) * (table.outcomes.size - 1) * table.total / max(table.total - 1, 1)


def _notes(table: Crosstab) -> list[str]:
    labels = table.groups.labels
    if len(labels) < 4 or table.groups.ordered or not time_orders(labels.tolist()):
        return []
    return [
        f"Dates such as {words.label(labels[0])} cannot be put in order with certainty, so ranges of dates "
        "were not tested. To learn when a change came, write them as 2026-05-11."
    ]


def _findings(table: Crosstab, floor: float) -> list[Finding]:
    return [block.finding for block in blocks(table, floor)]


def _plot(table: Crosstab, floor: float, said: Annotations, ax: "Axes | None") -> "Axes":
    from urnstat._report.plots import plot_residuals

    spans = [block[1:] for block in blocks(table, floor)[: len(said.marks)]]
    return plot_residuals(table, said.marks, spans, title=said.title, ax=ax)
