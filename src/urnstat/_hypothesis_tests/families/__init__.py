"""Does a sample come from a family, whatever the parameters? Counts are tested here, and the rest in `real`.

Given their sum, Poisson observations are the equally likely cells of a multinomial, and binomial ones those
of a hypergeometric. So the parameter drops out, and each check is a tail of a sum of cell scores.
"""

from collections.abc import Sequence
from functools import partial
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np

from urnstat._arguments import check_choice
from urnstat._blas import one_thread
from urnstat._data import Counts, Distribution, place
from urnstat._errors import InputError, option
from urnstat._hypothesis_tests.families.count_parts import count_parts
from urnstat._hypothesis_tests.families.counts import CountSample, read_sample
from urnstat._hypothesis_tests.families.real import REAL_FAMILIES, real_family_test
from urnstat._report import words
from urnstat._results import Annotations, Details, Finding, Result
from urnstat._results.building import build_result, with_notes
from urnstat._results.combining import Part, combine
from urnstat._tails import Bracket, upper_tail

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_NO_DISTANCE = (
    "A test of a family gives no distance. For the distance to one distribution whose parameters were fixed "
    "in advance, use identity_test."
)


@one_thread()
def family_test(data: Any, family: str, *, trials: int | None = None, statistic: str = "auto") -> Result:
    """Do the data come from some member of this family, whose parameters are unknown?

    `data` is observations, or the count of each value as a mapping or `Counts`. For measurements, `family` is
    "normal", "lognormal" or "exponential", and the last two start at 0. For counts it is "poisson", or
    "binomial" with its number of `trials`. For counts only, `statistic` may be "dispersion", the upper tail
    of the sum of squares.

    If the observations are independent and come from one member of the family, then P(pvalue <= a) <= a for
    every a, whichever member it is and however few they are. Measurements that repeat are taken to be
    rounded, and the test allows for that. Its level is then measured, not proven.

    >>> family_test([9.8, 10.1, 10.3, 9.9, 10.0, 10.2, 9.7, 101.0], "normal").findings[0].description
    'high outlier at 101'
    >>> result = family_test({0: 26, 1: 16, 2: 9, 3: 5, 4: 3, 5: 1}, "poisson", statistic="dispersion")
    >>> round(result.pvalue, 3), result.findings[0].description
    (0.011, 'too much spread for Poisson(1.1), measured by the sum of (value - 1)^2')
    """
    name = family.lower() if isinstance(family, str) else family
    check_choice("family", name, (*REAL_FAMILIES, "poisson", "binomial"))
    trials = _check_trials(name, trials)
    if name in REAL_FAMILIES:
        check_choice("statistic", statistic, ("auto",))
        return real_family_test(data, name, _NO_DISTANCE)
    check_choice("statistic", statistic, ("auto", "dispersion"))
    sample = read_sample(data, trials)
    if sample.is_settled:
        parts = [Part(1.0, Bracket(0.0, 0.0, "the sum leaves nothing to test"))]
    elif statistic == "dispersion":
        tail = upper_tail(sample.cells, sample.pairs, sample.observed(sample.pairs))
        parts = [Part(1.0, tail, partial(_default_findings, sample))]
    else:
        parts = count_parts(sample)
    details = Details(_NO_DISTANCE, partial(_plot, sample), null_mean=partial(float, sample.null_dispersion))
    result = build_result(
        parts,
        details,
        hypothesis=f"a binomial distribution of {words.counted(trials, 'trial')}"
        if trials
        else "a Poisson distribution",
        statistic_name=statistic,
        statistic=sample.dispersion,
        samples=sample.size,
        distinct=len(sample.values),
    )
    return with_notes(result, partial(_notes, sample))


def _check_trials(family: str, trials: object) -> int | None:
    if family != "binomial":
        if trials is not None:
            raise InputError(f"The {family} family has no trials. Leave out ", option("trials"), ".")
        return None
    if isinstance(trials, bool) or not isinstance(trials, Integral) or int(trials) < 1:
        given = "" if trials is None else f", not {trials!r}"
        raise InputError(
            "A binomial family needs a whole number of trials, as in ", option("trials", 12), f"{given}."
        )
    return int(trials)


def _default_findings(sample: CountSample) -> Sequence[Finding]:
    return combine(count_parts(sample)).findings()


def _notes(sample: CountSample) -> list[str]:
    variances = sample.variance, sample.squares / max(sample.size - 1, 1)
    fitted, own = (f"{each:.4g}" if each < 1000 else words.amount(each) for each in variances)
    return [f"The best fit is {sample.fitted}, with variance {fitted}. The sample's variance is {own}."]


def _plot(sample: CountSample, said: Annotations, ax: "Axes | None") -> "Axes":
    from scipy import stats

    from urnstat._report.plots import plot_fit

    law = (
        stats.binom(sample.trials, sample.mean / sample.trials)
        if sample.trials
        else stats.poisson(sample.mean)
    )
    placed = place(Counts._of(sample.values, sample.counts), Distribution(law))
    marks = []
    for finding, mark in zip(said.findings, said.marks, strict=True):
        cell = placed.layout.outcomes.locate(np.array(finding.outcomes, dtype=object))[0].tolist()
        marks.append(mark._replace(span=(cell[0], cell[0]) if cell else None))
    return plot_fit(placed, marks, title=f"{said.title}\nBest fit {sample.fitted}", name="value", ax=ax)
