"""Sample sizes with proof, and worst cases."""

from urnstat._planning.one_sample.lower_bounds import identity_rate
from urnstat._planning.one_sample.worst_cases import WorstCase, worst_case
from urnstat._planning.plan_result import Plan
from urnstat._planning.plans import plan

__all__ = [
    "Plan",
    "WorstCase",
    "plan",
    "identity_rate",
    "worst_case",
]
