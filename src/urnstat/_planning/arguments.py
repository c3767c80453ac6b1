"""Checks on the arguments that plans, worst cases and assertions share."""

from collections.abc import Sequence
from fractions import Fraction
from numbers import Real

from urnstat._arguments import check_fraction, check_whole
from urnstat._data import Distribution
from urnstat._errors import InputError, option

LEAST_ERROR = 1e-300
"""A float can hold any share of this."""
_LEAST_EPSILON = 1e-30
"""Far below what any number of samples within the limits can tell."""
_MOST_LOPSIDED = 1e6
_BOTH_ERRORS = option("alpha"), " and ", option("beta")


def check_error(name: str, value: object, example: float) -> float:
    """`value` as a chance of error that can be divided among tests."""
    error = check_fraction(name, value, example)
    if error < LEAST_ERROR:
        raise InputError(option(name, error), f" is too small to compute with. Give {LEAST_ERROR} or more.")
    return error


def check_errors(delta: float | None, alpha: float | None, beta: float | None) -> tuple[float, float]:
    """The false alarm and the miss allowed."""
    if delta is not None:
        if alpha is not None or beta is not None:
            raise InputError(
                option("delta"), " sets both errors. Give it alone, or give ", *_BOTH_ERRORS, "."
            )
        delta = check_error("delta", delta, 1e-6)
        return delta, delta
    if alpha is None or beta is None:
        raise InputError(
            "Give ",
            option("delta"),
            ", or both ",
            *_BOTH_ERRORS,
            ", the chances of a false alarm and of a miss.",
        )
    return check_error("alpha", alpha, 1e-6), check_error("beta", beta, 0.01)


def check_sizes(sizes: Sequence[object], two_sample: bool, ratio: float) -> tuple[int, float]:
    """The total and the ratio of a pair of sample sizes."""
    if len(sizes) != 2 or not two_sample or ratio != 1:
        raise ValueError(f"samples={sizes} must be a number, or two sizes with two_sample=True and no ratio.")
    first, second = (check_whole("Each of samples", size) for size in sizes)
    return first + second, check_ratio(Fraction(second, first))


def check_not_a_rate(reference: object) -> object:
    """Other planners of experiments take a bare rate, where a plan takes both outcomes."""
    if isinstance(reference, float) and 0 < reference < 1:
        weights = f"[{1 - reference:.12g}, {reference}]"
        raise ValueError(f"For a rate of {reference}, give the weights of both outcomes: {weights}.")
    return reference


def check_ratio(ratio: object) -> float:
    """The second sample's size over the first's."""
    if isinstance(ratio, bool) or not isinstance(ratio, Real):
        raise TypeError(
            f"ratio must be a number, such as 4 for a second sample 4 times the first, not {ratio!r}."
        )
    if not ratio <= _MOST_LOPSIDED or ratio < 1 / _MOST_LOPSIDED:
        raise ValueError(
            f"ratio must lie between {1 / _MOST_LOPSIDED:g} and {_MOST_LOPSIDED:g}, but it is {ratio}. If "
            "one sample is larger still, take its shares as the reference and plan for one sample."
        )
    return float(ratio)


def largest_distance(reference: Distribution) -> float:
    """The largest distance from `reference` to a distribution on its outcomes."""
    layout = reference._layout
    if reference._size is None or reference._size > layout.size:
        return 1.0
    return 1 - float(layout.probabilities.min())


def check_epsilon(epsilon: object, reach: float, *, lost: float = 0.0) -> float:
    """`epsilon` as a distance of at most `reach`, and more than the mass `lost` in blocks of outcomes."""
    distance = check_fraction("epsilon", epsilon, 0.1)
    if distance < _LEAST_EPSILON:
        raise InputError(option("epsilon", distance), " is too small to plan for. Choose a larger epsilon.")
    if distance > reach + 2e-16:
        raise ValueError(
            f"No distribution on these outcomes is {distance} away from the reference: the largest total "
            f"variation distance is {reach:.6g}. Choose a smaller epsilon."
        )
    if distance <= lost:
        raise ValueError(
            f"The reference has too many outcomes to list, so {lost:.3g} of its mass is tested in blocks, "
            f"and a change of {distance} could hide within them. Choose a larger epsilon, or clip "
            "the reference."
        )
    return distance
