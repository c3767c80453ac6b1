"""Every way to group outcomes, in one list."""

from collections.abc import Iterator

from urnstat._data.outcomes import Listed
from urnstat._groups import shares
from urnstat._groups.digits import digit_checks
from urnstat._groups.evidence import Evidence
from urnstat._groups.groups import Check
from urnstat._groups.masses import mass_checks
from urnstat._groups.parts import part_checks, shuffle_checks, shuffled_items
from urnstat._groups.periods import period_checks
from urnstat._groups.ranges import order_checks
from urnstat._groups.scattered import scattered_checks
from urnstat._groups.shares import FEW_CELLS
from urnstat._groups.singles import single_checks
from urnstat._groups.trends import trend_checks


def grouping_checks(evidence: Evidence) -> Iterator[Check]:
    """All that suit these outcomes. Their weights depend on the null hypothesis and the sample size alone."""
    yield from shares.within_reach(evidence.null, _all_but_trends(evidence))
    if evidence.outcomes and evidence.outcomes.ordered and evidence.line.size > FEW_CELLS:
        yield from trend_checks(evidence, ranks=False)


def _all_but_trends(evidence: Evidence) -> Iterator[Check]:
    outcomes, size = evidence.outcomes, evidence.line.size
    yield from single_checks(evidence)
    if size <= FEW_CELLS:
        return
    yield from scattered_checks(evidence)
    if outcomes is None:
        if evidence.unnamed is not None and (length := shuffled_items(size)):
            yield shuffle_checks(evidence, length, evidence.unnamed.tolist())
        return
    yield from order_checks(evidence, outcomes, shares.has_few_repeats(evidence))
    yield from mass_checks(evidence)
    if outcomes.integers:
        yield from digit_checks(evidence, outcomes)
        yield from period_checks(evidence, outcomes)
    elif not outcomes.ordered and isinstance(outcomes, Listed):
        yield from part_checks(evidence, outcomes.labels.tolist())
