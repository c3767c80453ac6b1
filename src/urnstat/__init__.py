"""Exact tests, proven sample sizes and estimates for distributions."""

from importlib import import_module
from typing import TYPE_CHECKING

# Each package loads on first use, so a command pays only for what it runs.
_HOMES = {
    "Counts": "_data",
    "Distribution": "_data",
    "count": "_sources",
    "total_variation": "_sources",
    "Effect": "_results",
    "Finding": "_results",
    "Interval": "_results",
    "Result": "_results",
    "Baseline": "_drift",
    "TableResult": "_drift",
    "Verdict": "_results",
    "compare_tables": "_drift",
    "family_test": "_hypothesis_tests",
    "identity_test": "_hypothesis_tests",
    "per_draw_test": "_hypothesis_tests",
    "independence_test": "_hypothesis_tests",
    "two_sample_test": "_hypothesis_tests",
    "uniformity_test": "_hypothesis_tests",
    "Plan": "_planning",
    "WorstCase": "_planning",
    "assert_distribution": "_assertions",
    "assert_same_distribution": "_assertions",
    "plan": "_planning",
    "identity_rate": "_planning",
    "worst_case": "_planning",
    "Estimate": "_estimation",
    "estimate": "_estimation",
    "idealized_tree": "_estimation",
    "minimax_rate": "_estimation",
    "shape_test": "_estimation",
}
__all__ = sorted(_HOMES)

if TYPE_CHECKING:
    from urnstat._assertions import assert_distribution as assert_distribution
    from urnstat._assertions import assert_same_distribution as assert_same_distribution
    from urnstat._data import Counts as Counts
    from urnstat._data import Distribution as Distribution
    from urnstat._drift import Baseline as Baseline
    from urnstat._drift import TableResult as TableResult
    from urnstat._drift import compare_tables as compare_tables
    from urnstat._estimation import Estimate as Estimate
    from urnstat._estimation import estimate as estimate
    from urnstat._estimation import idealized_tree as idealized_tree
    from urnstat._estimation import minimax_rate as minimax_rate
    from urnstat._estimation import shape_test as shape_test
    from urnstat._hypothesis_tests import family_test as family_test
    from urnstat._hypothesis_tests import identity_test as identity_test
    from urnstat._hypothesis_tests import independence_test as independence_test
    from urnstat._hypothesis_tests import per_draw_test as per_draw_test
    from urnstat._hypothesis_tests import two_sample_test as two_sample_test
    from urnstat._hypothesis_tests import uniformity_test as uniformity_test
    from urnstat._planning import Plan as Plan
    from urnstat._planning import WorstCase as WorstCase
    from urnstat._planning import identity_rate as identity_rate
    from urnstat._planning import plan as plan
    from urnstat._planning import worst_case as worst_case
    from urnstat._results import Effect as Effect
    from urnstat._results import Finding as Finding
    from urnstat._results import Interval as Interval
    from urnstat._results import Result as Result
    from urnstat._results import Verdict as Verdict
    from urnstat._sources import count as count
    from urnstat._sources import total_variation as total_variation
else:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'urnstat' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"urnstat.{_HOMES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
