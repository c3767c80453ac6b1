"""What a user asks of a plan, and what the three kinds of planned test share in answering."""

import math
from dataclasses import dataclass

from urnstat._data import Distribution
from urnstat._errors import InputError, option
from urnstat._planning.arguments import check_epsilon
from urnstat._planning.pairs import Pair
from urnstat._planning.plan_result import Plan
from urnstat._report import words
from urnstat._tails.bracket import from_log


@dataclass(frozen=True)
class Request:
    """The arguments of `plan`. Without a `pair`, exactly one of `epsilon` and `samples` is given."""

    reference: Distribution
    pair: Pair | None
    """The reference beside the named alternative, if there is one."""
    epsilon: float | None
    samples: int | None
    alpha: float
    beta: float
    statistic: str
    method: str
    ratio: float

    def distance(self, reach: float = 1.0, lost: float = 0.0) -> float:
        """The epsilon to plan for: the alternative's distance, kept below 1, or else the one given."""
        if self.pair:
            return min(float(f"{self.pair.distance:.12g}"), 1 - 1e-9)
        return check_epsilon(self.epsilon, reach, lost=lost)

    def miss(self, log_miss: float) -> float:
        """The miss, which rounding must not lift over a beta that it met."""
        met = log_miss <= math.log(self.beta) + 1e-12
        return min(from_log(log_miss), self.beta if met else 1.0)

    def too_few(self, samples: int, test: str) -> InputError:
        """The error for a size at which no epsilon is within reach."""
        return InputError(
            f"With {words.counted(samples, 'sample')} and these errors (alpha {self.alpha}, beta "
            f"{self.beta}), no distance can be guaranteed for {test}. Take more samples or allow larger "
            "errors; give ",
            option("epsilon"),
            " in place of ",
            option("samples"),
            " to see how many.",
        )


def check_size(plan: Plan, total: int) -> None:
    """Refuses one sample of a size that the plan says nothing about."""
    if total != plan.samples:
        raise ValueError(
            f"The plan's errors hold for exactly {words.counted(plan.samples, 'sample')}, but the data "
            f"have {total:,}. Draw that many, or plan for these with samples={total}."
        )


def support_words(reference: Distribution) -> str:
    """A sentence that gives the number of outcomes, so that a slip in typing it shows."""
    size, layout = reference._size, reference._layout
    if size is None:
        return "The reference has infinitely many outcomes"
    if size == 1:
        return "The reference has 1 outcome"
    equal = layout.uniform and layout.size == size
    return f"The reference has {words.label(size)} {'equally likely outcomes' if equal else 'outcomes'}"
