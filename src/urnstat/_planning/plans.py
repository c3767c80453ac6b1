"""How many samples does a test need?"""

from dataclasses import replace
from typing import Any

from urnstat._arguments import check_flag, check_whole
from urnstat._blas import one_thread
from urnstat._data.laws.continuous import Continuous
from urnstat._errors import InputError, Wording, option
from urnstat._planning.arguments import check_errors, check_not_a_rate, check_ratio, check_sizes
from urnstat._planning.pairs import pair_of
from urnstat._planning.plan_result import Plan
from urnstat._planning.planned_tests.continuous import plan_continuous
from urnstat._planning.planned_tests.one_sample import plan_one_sample
from urnstat._planning.planned_tests.request import Request
from urnstat._planning.planned_tests.two_sample import plan_two_samples
from urnstat._sources import as_reference

_ANY_MISS = 0.2
"""Stands in for beta where the samples and the alternative are given, and the miss is the answer."""


@one_thread()
def plan(
    reference: Any,
    *,
    epsilon: float | None = None,
    samples: int | tuple[int, int] | None = None,
    delta: float | None = None,
    alpha: float | None = None,
    beta: float | None = None,
    statistic: str = "auto",
    method: str = "direct",
    alternative: Any = None,
    two_sample: bool = False,
    ratio: float = 1,
) -> Plan:
    """How many samples tell `reference` from all that is `epsilon` away? Or, given `samples`, how near?

    `reference` is anything that `identity_test` takes; an integer means that many equally likely outcomes.
    `epsilon` is a total variation distance. `delta` sets both `alpha`, the chance of a false alarm, and
    `beta`, the chance of a miss. `statistic` is any of `identity_test`'s but "singletons". `method` is
    "direct", "goldreich" (a reduction to uniformity) or "amplified" (a majority vote); the last two are there
    for comparison, and need many times more samples.

    `alternative` names one distribution to find, in place of `epsilon`. With `samples` too, the plan gives
    the miss at that size, and needs no `beta`. With `two_sample`, the test is `two_sample_test`: a support
    stands for any two distributions on it, and any other reference is the first sample's law. `ratio` is the
    second sample's size over the first's, and `samples` counts both, or is the pair of sizes.

    If the draws are independent, both errors of `Plan.rejects` are proven for exactly `Plan.samples` of them,
    and the miss for every distribution at least `epsilon` away.

    >>> die = plan(6, epsilon=0.05, delta=1e-6)
    >>> die.lower_bound < die.samples < 12_000, die.miss <= 1e-6
    (True, True)
    >>> round(plan(2**32, samples=10**7, delta=1e-9).epsilon, 2)
    0.17
    >>> arms = plan([0.9, 0.1], alternative=[0.88, 0.12], two_sample=True, alpha=0.05, beta=0.2)
    >>> [round(size, -2) for size in arms.sample_sizes]
    [3900, 3900]
    """
    two_sample = check_flag("two_sample", two_sample)
    if alternative is not None and epsilon is not None:
        raise InputError("Give either ", option("epsilon"), " or ", option("alternative"), ", not both.")
    if alternative is None and (epsilon is None) == (samples is None):
        raise InputError(
            "Give either ",
            option("epsilon"),
            " to get the samples needed, or ",
            option("samples"),
            " to get epsilon.",
        )
    finds_miss = alternative is not None and samples is not None and delta is None and beta is None
    alpha, beta = check_errors(delta, alpha, _ANY_MISS if finds_miss else beta)
    if isinstance(samples, tuple | list):
        samples, ratio = check_sizes(samples, two_sample, ratio)
    samples = None if samples is None else check_whole("samples", samples, 2 if two_sample else 1)
    reference, ratio = as_reference(check_not_a_rate(reference)), check_ratio(ratio)
    pair = None if alternative is None else pair_of(reference, check_not_a_rate(alternative))
    request = Request(reference, pair, epsilon, samples, alpha, beta, statistic, method, ratio)
    if two_sample:
        _require(option("two_sample", True), "method", method, "direct")
        _require(option("two_sample", True), "statistic", statistic, "auto")
        made = plan_two_samples(request)
    elif ratio != 1:
        raise InputError(
            option("ratio", ratio), " compares two samples' sizes. Add ", option("two_sample", True), "."
        )
    elif isinstance(reference._law, Continuous):
        made = plan_continuous(request, reference._law)
    else:
        if pair:
            _require(option("alternative"), "method", method, "direct")
        made = plan_one_sample(request)
    return replace(made, beta=made.miss) if finds_miss or made.miss > beta else made


def _require(given: Wording, name: str, value: object, only: str) -> None:
    """Refuses any value but one for the option `name`, since the option `given` allows no other."""
    if value != only:
        raise InputError("With ", given, " there is no plan for ", option(name, value), ". Leave that out.")
