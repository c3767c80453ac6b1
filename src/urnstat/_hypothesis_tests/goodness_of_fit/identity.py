"""Does a sample come from a given distribution?"""

from functools import partial
from typing import Any

from urnstat._arguments import check_flag
from urnstat._data import Counts, Distribution, place
from urnstat._data.laws.continuous import Continuous
from urnstat._errors import InputError, option
from urnstat._hypothesis_tests.goodness_of_fit.continuous import continuous_test
from urnstat._hypothesis_tests.goodness_of_fit.continuous.anytime import continuous_look
from urnstat._hypothesis_tests.goodness_of_fit.one_sample import judge_look, judge_placement
from urnstat._hypothesis_tests.goodness_of_fit.own_fit import own_fit_notes
from urnstat._hypothesis_tests.goodness_of_fit.serial import with_serial_checks
from urnstat._hypothesis_tests.look import check_options
from urnstat._hypothesis_tests.rows import refuse_options, row_law, rows_test
from urnstat._results import Result
from urnstat._results.building import with_notes
from urnstat._sources import as_counts, as_reference, as_support
from urnstat._sources.reals import as_pit_values
from urnstat._sources.sequences import repeatable


def uniformity_test(
    data: Any,
    support: Any,
    *,
    statistic: str = "auto",
    epsilon: float | None = None,
    serial: bool = False,
    anytime: bool = False,
) -> Result:
    """Are all outcomes of `support` equally likely?

    `data` is samples, or counts as a mapping or `Counts`. `support` is a range, a collection of labels, or a
    number of outcomes of any size. The options, assumptions and guarantee are those of `identity_test`;
    "collisions", "distinct" and "singletons" are further choices of `statistic`.

    >>> result = uniformity_test({"A": 500, "B": 500}, ["A", "B", "C"])
    >>> result.pvalue < 1e-100, result.findings[0].description
    (True, "outcome 'C'")
    """
    reference = as_support(support)
    return identity_test(
        data, reference, statistic=statistic, epsilon=epsilon, serial=serial, anytime=anytime
    )


def identity_test(
    data: Any,
    reference: Any,
    *,
    statistic: str = "auto",
    epsilon: float | None = None,
    serial: bool = False,
    anytime: bool = False,
) -> Result:
    """Do the data come from `reference`?

    `data` is samples, or counts as a mapping or `Counts`. `reference` is anything that `Distribution` takes.
    Rows go against `Distribution.subsets`, or SciPy's `multivariate_normal`, `dirichlet`, `multinomial` or
    `uniform_direction`, and take no option but `serial`.
    `statistic` is "auto", which looks for many kinds of fault at once, or one of "omnibus", "tv", "pearson",
    "g" and "probability". `epsilon` tunes the first two to the smallest total variation distance that
    matters. It is not a tolerance: for that, see `Result.distance`.

    The draws must be independent, and the reference and the sample size fixed in advance. Then, if the data
    do come from the reference, P(pvalue <= a) <= a for every a, however few the samples or rare the outcomes.
    With `serial`, the test also rejects draws whose order shows dependence, and counts that are too even.
    With `anytime`, the sample may grow: the p-value, findings and bounds hold at all its sizes together.

    >>> peas = {"round yellow": 315, "round green": 108, "wrinkled yellow": 101, "wrinkled green": 32}
    >>> mendel = {"round yellow": 9, "round green": 3, "wrinkled yellow": 3, "wrinkled green": 1}
    >>> round(identity_test(peas, mendel, statistic="pearson").pvalue, 4)
    0.9272
    """
    serial, anytime = check_flag("serial", serial), check_flag("anytime", anytime)
    if of_rows := row_law(reference):
        refuse_options(statistic, epsilon, anytime)
        return rows_test(data, of_rows, serial=serial)
    reference = as_reference(reference)
    if anytime and serial:
        raise InputError("An anytime test cannot check draw order. Drop ", option("serial", True), ".")
    if anytime:
        return _test_anytime(data, reference, statistic, epsilon)
    data = repeatable(data) if serial else data
    if isinstance(reference._law, Continuous):
        levels = as_pit_values(data, reference._law)
        placed, result = levels.placed, continuous_test(levels, statistic=statistic, epsilon=epsilon)
        counts = Counts._of(*levels.raw)
    else:
        counts = as_counts(data, reference)
        placed = place(counts, reference)
        result = judge_placement(placed, statistic=statistic, epsilon=epsilon)
    if not reference._is_support:
        result = with_notes(result, partial(own_fit_notes, counts, reference))
    return with_serial_checks(result, data, placed) if serial else result


def _test_anytime(data: Any, reference: Distribution, statistic: str, epsilon: float | None) -> Result:
    check_options(statistic, epsilon)
    if isinstance(reference._law, Continuous):
        return continuous_look(as_pit_values(data, reference._law))
    return judge_look(place(as_counts(data, reference), reference))
