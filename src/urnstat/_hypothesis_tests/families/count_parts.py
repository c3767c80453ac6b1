"""The parts of the default test of a Poisson or binomial family."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import special

from urnstat._arrays import Floats, Ints
from urnstat._groups.deviance import binomial_deviance
from urnstat._hypothesis_tests.families.count_everyday import everyday_tail, everyday_weight
from urnstat._hypothesis_tests.families.counts import CountSample
from urnstat._report import words
from urnstat._results import Finding
from urnstat._results.combining import (
    NOTHING_STANDS_OUT,
    Part,
    adjusted,
    combine,
    combine_with_everyday,
    log_weights,
    within,
)
from urnstat._results.finding import LOG_LEVEL
from urnstat._tails import Bracket, lower_tail, upper_tail
from urnstat._tails.masses import log_total_mass
from urnstat._tails.single import log_binomial_tail

_WIDE, _NARROW, _ZEROS, _VALUES, _OUTLIER = 0.4, 0.2, 0.2, 0.15, 0.05
_WIDTH = 0.05
"""The relative width to which each tail is bracketed."""
_RARE = 0.05
"""Where a value is expected fewer times than this, a union bound on its count is nearly exact."""
_REACH = 6
"""Single values are checked up to so many standard deviations from the mean."""
_MOST_VALUES = 2**20
_MOST_TESTED = 3
"""So many of the values that look furthest off get an exact tail."""
_WELL_FILLED = 100
"""From this variance on the engine needs a convex score, which the count of one value is not."""
_FAR = -30.0
"""Below this log p-value, a quick bound is as good as the exact tail."""
_ROUNDING = 1e-6
_FAIR_PART = 0.4
"""A part is given as the reason for a rejection only if it has this part of the test's log p-value."""
_LOOKED_AT = "Checked the spread, the zeros, each value's count, the largest value and the whole histogram."


def count_parts(sample: CountSample) -> list[Part]:
    """The default test, as the one part that its deep parts and its everyday part make."""
    parts = deep_parts(sample)
    if (weight := everyday_weight(sample)) > 0:
        whole = combine_with_everyday(parts, partial(everyday_tail, sample), weight)
    else:
        whole = combine(parts)
    findings = partial(_findings, whole, parts)
    return [replace(whole, findings=findings, notes=[_LOOKED_AT].copy)]


def _findings(whole: Part, parts: list[Part]) -> Sequence[Finding]:
    """If no part is significant alone, the clearest says why the test rejects, with the test's p-value."""
    log_pvalue = whole.tail.log_high
    if (found := whole.findings()) or log_pvalue > LOG_LEVEL:
        # The zeros are checked both alone and among the single values. The clearer of the two speaks.
        zeros = [finding for finding in found if finding.outcomes == (0,)]
        return [finding for finding in found if finding not in zeros[1:]]
    clearest = min(parts, key=lambda part: part.tail.log_high - math.log(part.weight))
    if clearest.tail.log_high > _FAIR_PART * log_pvalue:
        return []
    return [replace(finding, log_pvalue=log_pvalue) for finding in clearest.findings()]


def deep_parts(sample: CountSample) -> list[Part]:
    """The parts that serve at any level. One that does not lean the way of its fault counts as p = 1."""
    is_wide = sample.dispersion > sample.null_dispersion
    return [
        _spread(sample, _WIDE, upper=True) if is_wide else Part(_WIDE, NOTHING_STANDS_OUT),
        Part(_NARROW, NOTHING_STANDS_OUT) if is_wide else _spread(sample, _NARROW, upper=False),
        _zeros(sample),
        *within(_VALUES, _single_values(sample)),
        _outlier(sample),
    ]


def _part(weight: float, tail: Bracket, fault: str, finding: Finding) -> Part:
    return Part(weight, adjusted(tail, 1.0, fault), [finding].copy)


def _spread(sample: CountSample, weight: float, *, upper: bool) -> Part:
    question = sample.cells, sample.pairs, sample.observed(sample.pairs)
    tail = upper_tail(*question, width=_WIDTH, patience=1e6) if upper else lower_tail(*question, width=_WIDTH)
    # Squares about a whole number add up to a whole number, which a finding can count.
    centre = round(sample.mean)
    offset = sample.size * (sample.mean - centre) ** 2
    seen, due = round(sample.squares + offset), sample.null_dispersion * sample.variance + offset
    fault = "too much spread" if upper else "too little spread"
    terms = f"(value - {centre})^2" if centre else "squares"
    text = f"{fault} for {sample.fitted}, measured by the sum of {terms}"
    return _part(weight, tail, fault, Finding(text, seen, due, tail.log_high))


def _zeros(sample: CountSample) -> Part:
    zeros = int(sample.counts[0]) if sample.values[0] == 0 else 0
    log_due = math.log(sample.size) + sample.log_tail(0, upper=False)
    if zeros <= math.exp(log_due):
        return Part(_ZEROS, NOTHING_STANDS_OUT)
    if log_due < math.log(_RARE):
        # Zeros are negatively associated, so k of them have a chance of at most due^k / k!.
        log_bound = zeros * log_due - float(special.gammaln(zeros + 1)) * (1 - 1e-14)
        tail = Bracket(log_bound, log_bound, "a union bound")
    else:
        tail = upper_tail(sample.cells, partial(_equals, 0), zeros, width=_WIDTH, patience=1e6)
    finding = Finding(f"too many zeros for {sample.fitted}", zeros, math.exp(log_due), tail.log_high, (0,))
    return _part(_ZEROS, tail, "too many zeros", finding)


def _single_values(sample: CountSample) -> Iterator[Part]:
    """Half of the weight goes to all values within reach alike, and half by their fitted probability."""
    reach = min(_REACH * math.sqrt(sample.variance) + _REACH, _MOST_VALUES)
    last = min(int(sample.mean + reach), sample.trials or sample.total, sample.total)
    values = np.arange(max(int(sample.mean - reach), 0), last + 1)
    chances = np.maximum(sample.chances(values), 1e-300)
    # Each value pays for both of its tails.
    log_shares = log_weights((chances / chances.sum() + 1 / len(values)) / 4, copies=2)
    counts, inside = np.zeros(len(values)), (sample.values >= values[0]) & (sample.values <= last)
    counts[sample.values[inside] - values[0]] = sample.counts[inside]
    expected = sample.size * chances
    guesses = -binomial_deviance(counts, expected, sample.size) - log_shares
    for index in np.argsort(guesses)[:_MOST_TESTED].tolist():
        if guesses[index] > 0:
            return
        value, seen, due = int(values[index]), int(counts[index]), float(expected[index])
        tail = _value_tail(sample, value, seen, float(chances[index]))
        text = f"value {value:,} comes too {'often' if seen > due else 'seldom'} for {sample.fitted}"
        finding = Finding(text, seen, due, tail.log_high, (value,))
        yield _part(math.exp(log_shares[index]), tail, "one value's count", finding)


def _value_tail(sample: CountSample, value: int, seen: int, chance: float) -> Bracket:
    """The tail of the number of observations that equal `value`, on the side where it lies."""
    upper = seen > sample.size * chance
    # Given the sum, no event is likelier than its chance under the fit, over the chance of that sum.
    log_free = float(log_binomial_tail(seen, sample.size, chance, upper=upper))
    log_bound = min(log_free * (1 - _ROUNDING) - log_total_mass(sample.cells) + _ROUNDING, 0.0)
    if log_bound < _FAR or sample.variance >= _WELL_FILLED:
        return Bracket(log_bound, log_bound, "a binomial bound")
    tail_of = upper_tail if upper else lower_tail
    return tail_of(sample.cells, partial(_equals, value), seen, width=_WIDTH)


def _outlier(sample: CountSample) -> Part:
    largest = int(sample.values[-1])
    log_due = math.log(sample.size) + sample.log_tail(largest, upper=True)
    text = f"too large a value for {sample.fitted}, {words.label(largest)} or more"
    finding = Finding(text, int(sample.counts[-1]), math.exp(log_due), log_due, (largest,))
    return _part(_OUTLIER, Bracket(log_due, log_due, "a union bound"), "too large a value", finding)


def _equals(value: int, _: Ints, counts: Ints) -> Floats:
    return (counts == value).astype(float)
