"""Is a sample Poisson, or binomial, whatever the parameter?

Given their sum, Poisson observations are the equally likely cells of a multinomial, and binomial ones those
of a hypergeometric. So the parameter drops out, and each check is a tail of a sum of cell scores.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import special

from urnstat._arguments import check_choice
from urnstat._arrays import Floats, Ints
from urnstat._data import Counts, Distribution, place
from urnstat._errors import InputError, Wording, option
from urnstat._labels.values import integers_among, show
from urnstat._report import words
from urnstat._results import Annotations, Details, Finding, Result
from urnstat._results.building import build_result, with_notes
from urnstat._results.combining import Part, adjusted, check_total, combine
from urnstat._sources.counting import is_value_counts
from urnstat._sources.rules import as_counts, refuse_histogram
from urnstat._tails import Bracket, Cells, hypergeometric, lower_tail, multinomial, single, upper_tail

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_WIDE, _NARROW, _ZEROS, _OUTLIER = 0.45, 0.25, 0.25, 0.05
"""The weights of the default test's parts."""
_WIDTH = 0.05
"""The relative width to which the default test brackets each tail."""
_RARE = 0.05
"""Where fewer zeros than this are expected, a union bound on them is nearly exact."""
_NO_DISTANCE = (
    "A family has no one distribution to measure from. For the distance to a member that was fixed in "
    "advance, use identity_test."
)


def family_test(data: Any, family: str, *, trials: int | None = None, statistic: str = "auto") -> Result:
    """Do the data come from some Poisson distribution, or from some binomial one with this many `trials`?

    `data` is observations, or the count of each value as a mapping or `Counts`. `family` is "poisson" or
    "binomial". `statistic` is "auto", which looks for too much spread, too little, too many zeros and one
    value that is too large, or "dispersion", the upper tail of the sum of squares.

    The test is conditional on the sum. If the observations are independent and come from one member of the
    family, then P(pvalue <= a) <= a for every a, whichever member it is and however few they are.

    >>> result = family_test({0: 26, 1: 16, 2: 9, 3: 5, 4: 3, 5: 1}, "poisson", statistic="dispersion")
    >>> round(result.pvalue, 3), result.findings[0].description
    (0.011, 'too much spread for Poisson(1.1), as the sum of (value - 1)^2')
    """
    check_choice("statistic", statistic, ("auto", "dispersion"))
    sample = _read(data, _check_family(family, trials))
    if sample.is_settled:
        parts = [Part(1.0, Bracket(0.0, 0.0, "the sum leaves nothing to test"))]
    elif statistic == "dispersion":
        tail = upper_tail(sample.cells, sample.pairs, sample.observed(sample.pairs))
        parts = [Part(1.0, tail, partial(_default_findings, sample))]
    else:
        parts = list(_parts(sample))
    details = Details(_NO_DISTANCE, partial(_plot, sample), null_mean=partial(_null_dispersion, sample))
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


def _check_family(family: object, trials: object) -> int | None:
    name = family.lower() if isinstance(family, str) else family
    check_choice("family", name, ("poisson", "binomial"))
    if name == "poisson":
        if trials is not None:
            raise InputError("A Poisson distribution has no trials. Leave out ", option("trials"), ".")
        return None
    if isinstance(trials, bool) or not isinstance(trials, Integral) or int(trials) < 1:
        given = "" if trials is None else f", not {trials!r}"
        raise InputError(
            "A binomial family needs a whole number of trials, as in ", option("trials", 12), f"{given}."
        )
    return int(trials)


def _read(data: Any, trials: int | None) -> "_Sample":
    counts = as_counts(data, None if trials is None else Distribution.uniform(trials + 1))._numeric()
    refuse_histogram(data, counts)
    labels = counts._labels
    if counts._missing:
        raise InputError(
            f"{counts._missing:,} of the observations are missing. ",
            Wording("Leave them out", "Pass --drop-missing"),
            ".",
        )
    values, whole = integers_among(labels)
    if not whole.all() or values[0] < 0:
        wrong = labels[~whole] if not whole.all() else labels[:1]
        raise ValueError(f"Observations must be whole numbers, 0 or more, not {show(wrong)}.")
    if trials is not None and values[-1] > trials:
        raise InputError(
            f"The value {values[-1]:,} is more than the {trials:,} trials. If these are the counts of "
            "each value, pass ",
            Wording("Counts(data)", "--count-column"),
            ".",
        )
    if max(values.astype(float) @ counts._counts, counts.total * (trials or 0)) >= 2**53:
        raise ValueError("The observations, or their trials, add up past the limit of 2**53. Use fewer.")
    sample = _Sample(values.astype(np.int64), counts._counts, trials)
    if is_value_counts(data) and _is_level(sample):
        raise ValueError(
            f"The counts of {show(labels)} are level from end to end, so each may be one observation, such "
            "as a day's events. If so, pass count(series.to_numpy()), with any zeros put back. If they say "
            "how often each value was observed, pass Counts(series)."
        )
    return sample


def _is_level(sample: "_Sample") -> bool:
    """Whether the values are far too spread for the family, and their counts thin out at neither end."""
    counts, third = sample.counts, len(sample.counts) // 3
    clearly_wide = sample.dispersion > sample.size + 4 * math.sqrt(2 * sample.size)  # standard deviations
    if third < 2 or counts.mean() < 2 or not clearly_wide:
        return False
    return bool(min(counts[:third].mean(), counts[-third:].mean()) > 0.7 * counts.mean())


@dataclass(frozen=True, eq=False)
class _Sample:
    """Distinct values in ascending order, and how often each was seen."""

    values: Ints
    counts: Ints
    trials: int | None

    @cached_property
    def size(self) -> int:
        return int(self.counts.sum())

    @cached_property
    def total(self) -> int:
        return int(self.values @ self.counts)

    @property
    def mean(self) -> float:
        return self.total / self.size

    @property
    def variance(self) -> float:
        """That of the fitted member."""
        return self.mean * (1 - self.mean / self.trials) if self.trials else self.mean

    @property
    def fitted(self) -> str:
        if self.trials:
            return f"binomial({self.trials}, {self.mean / self.trials:.4g})"
        return f"Poisson({self.mean:.{max(4, len(str(self.total)) // 2 + 2)}g})"

    @property
    def is_settled(self) -> bool:
        """Whether all samples with this size and sum are the same but for their order."""
        full = self.trials is not None and self.size * self.trials - self.total < 2
        return self.size == 1 or self.total < 2 or self.trials == 1 or full

    @cached_property
    def cells(self) -> Cells:
        if self.trials:
            return hypergeometric(self.total, [self.size], [self.trials])
        return multinomial(self.total, [self.size], [1.0])

    @property
    def squares(self) -> float:
        return float((self.values - self.mean) ** 2 @ self.counts)

    @property
    def dispersion(self) -> float:
        """Fisher's index: the sum of squares about the mean, over the fitted variance."""
        return self.squares / self.variance if self.variance else 0.0

    def pairs(self, _: Ints, counts: Ints) -> Floats:
        """A square in small whole numbers. Given the sum, it ranks samples as any other square does."""
        gaps = counts - float(self.total // self.size)
        return gaps * (gaps - 1) / 2

    def observed(self, score: Callable[[Ints, Ints], Floats]) -> float:
        return float(score(0 * self.values, self.values) @ self.counts)

    def log_tail(self, value: int, *, upper: bool) -> float:
        """Of one observation, given the sum."""
        if self.trials:
            balls = self.size * self.trials
            return float(single.log_hypergeometric_tail(value, self.total, self.trials, balls, upper=upper))
        return float(single.log_binomial_tail(value, self.total, 1 / self.size, upper=upper))


def _null_dispersion(sample: _Sample) -> float:
    balls = sample.size * sample.trials if sample.trials else math.inf
    return (sample.size - 1) / (1 - 1 / balls) if sample.variance else 0.0


def _is_zero(_: Ints, counts: Ints) -> Floats:
    return (counts == 0).astype(float)


def _parts(sample: _Sample) -> Iterator[Part]:
    """Each part that leans the way of its fault. The others count as p = 1."""
    check_total([_WIDE, _NARROW, _ZEROS, _OUTLIER])

    def part(
        fault: str, weight: float, tail: Bracket, detail: str, seen: float, due: float, *value: int
    ) -> Part:
        finding = Finding(f"{fault} for {sample.fitted}{detail}", round(seen), due, tail.log_high, value)
        return Part(weight, adjusted(tail, 1.0, fault), [finding].copy)

    centre, due = round(sample.mean), _null_dispersion(sample) * sample.variance
    shift = sample.size * (sample.mean - centre) ** 2
    spread = (
        f", as the sum of {f'(value - {centre})^2' if centre else 'squares'}",
        sample.squares + shift,
        due + shift,
    )
    question = sample.cells, sample.pairs, sample.observed(sample.pairs)
    if sample.squares > due:
        yield part("too much spread", _WIDE, upper_tail(*question, width=_WIDTH, patience=1e6), *spread)
    else:
        yield part("too little spread", _NARROW, lower_tail(*question, width=_WIDTH), *spread)

    zeros, log_due = sample.observed(_is_zero), math.log(sample.size) + sample.log_tail(0, upper=False)
    if zeros > (due := math.exp(log_due)):
        if due < _RARE:
            # Zeros are negatively associated, so k of them have a chance of at most due^k / k!.
            log_bound = zeros * log_due - float(special.gammaln(zeros + 1)) * (1 - 1e-14)
            tail = Bracket(log_bound, log_bound, "a union bound")
        else:
            tail = upper_tail(sample.cells, _is_zero, zeros, width=_WIDTH, patience=1e6)
        yield part("too many zeros", _ZEROS, tail, "", zeros, due, 0)

    largest = int(sample.values[-1])
    log_due = math.log(sample.size) + sample.log_tail(largest, upper=True)
    tail, detail = Bracket(log_due, log_due, "a union bound"), f", {words.label(largest)} or more"
    yield part("too large a value", _OUTLIER, tail, detail, sample.counts[-1], math.exp(log_due), largest)


def _default_findings(sample: _Sample) -> Sequence[Finding]:
    return combine(list(_parts(sample))).findings()


def _notes(sample: _Sample) -> list[str]:
    variances = sample.variance, sample.squares / max(sample.size - 1, 1)
    fitted, own = (f"{each:.4g}" if each < 1000 else words.amount(each) for each in variances)
    return [f"The best fit is {sample.fitted}, with variance {fitted}. The sample's is {own}."]


def _plot(sample: _Sample, said: Annotations, ax: "Axes | None") -> "Axes":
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
