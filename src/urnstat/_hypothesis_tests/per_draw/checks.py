"""The e-values that a tally gives, each with what it would tell the user."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from urnstat._arrays import Floats, Ints
from urnstat._groups import e_values
from urnstat._groups.e_values import log_total, plateau
from urnstat._hypothesis_tests.per_draw.tally import BINS, CUTS, FLOOR, POWERS, RATES, RunningSums
from urnstat._report import words
from urnstat._results import Finding
from urnstat._results.combining import EValuePart, log_e_value, within
from urnstat._results.finding import LOG_LEVEL

_LONG_WEIGHTS = {
    "power": 0.6,
    "mass": 0.12,
    "greedy": 0.1,
    "uniform": 0.025,
    "rarest": 0.005,
    "rank": 0.03,
    "top": 0.04,
    "outcomes": 0.08,
}
_SHORT_WEIGHTS = {
    "power": 0.35,
    "mass": 0.05,
    "greedy": 0.04,
    "uniform": 0.035,
    "rarest": 0.005,
    "rank": 0.02,
    "top": 0.1,
    "outcomes": 0.4,
}
"""Long rows are mostly a language model's, and short ones a classifier's."""
_TEMPERED_WEIGHTS = np.append(
    0.15 * np.exp(plateau(np.log(np.abs(POWERS)), math.log(0.2), 2.0)),
    0.85 * np.tile([0.1, 0.25, 0.5, 0.15], 2) / 2,
)
_RATE_WEIGHTS = np.exp(plateau(np.log(RATES), math.log(0.02), 2.5))
_STRENGTHS = 4 ** np.arange(-1.0, 8)
_ROUNDED_ERRORS = 2.5
"""To have fewer digits, a temperature may move by so many standard errors."""
_MOST_POWER = 20
"""A fit beyond this, either way, comes from something other than a temperature."""
_MOST_OUTCOMES = 64
"""The outcomes whose totals are looked at closely."""


@dataclass(frozen=True)
class Cause(EValuePart):
    """A part whose finding names a cause."""

    log_fit: float = -math.inf
    """How well that cause explains the draws, on the scale of `log_value`."""


def e_value_parts(tally: RunningSums, counts: Ints, labels: Sequence[Any]) -> Iterator[EValuePart]:
    """`counts` are the draws of each outcome."""
    is_short = tally.binned.shape[1] > 1
    weights = _SHORT_WEIGHTS if is_short else _LONG_WEIGHTS
    yield _temperature_part(tally, weights["power"])
    log_greedy = log_e_value(_RATE_WEIGHTS, tally.greedy)
    yield Cause(weights["greedy"], log_greedy, partial(_greedy, tally), log_greedy)
    log_surprise = math.log(tally.surprise / (tally.samples * tally.width))
    rarest = EValuePart(weights["rarest"], log_surprise, _rarest(tally))
    yield rarest
    log_uniform = log_e_value(_RATE_WEIGHTS, tally.uniform)
    uniform = Cause(weights["uniform"], log_uniform, partial(_uniform, tally), log_uniform)
    # One stray draw is no sign of a rate.
    is_a_rate = uniform.log_weighted > rarest.log_weighted - LOG_LEVEL
    yield uniform if is_a_rate else replace(uniform, finding=None)
    yield _mass_part(tally, weights["mass"])
    if tally.deepest < len(tally.truncated):
        yield _rank_part(tally, weights["rank"])
    yield from within(weights["top"], _bin_parts(tally.binned[:, 0]))
    if not is_short:
        yield from within(weights["outcomes"], _total_parts(tally, counts, labels))
        return
    # Of two outcomes, one says it all.
    outcomes = [1] if tally.width == 2 else range(tally.width)
    for outcome in outcomes:
        parts = _bin_parts(tally.binned[:, 1 + outcome], labels[outcome])
        yield from within(weights["outcomes"] / len(outcomes), parts)


def _finding(text: str, observed: float, expected: float, label: Any = None) -> Callable[[float], Finding]:
    outcomes = () if label is None else (label,)
    return partial(Finding, text, round(observed), float(expected), outcomes=outcomes)


def _percent(fraction: float) -> str:
    return f"{np.format_float_positional(100 * fraction, 2, fractional=False, trim='-')}%"


def _often(observed: float, expected: float) -> str:
    return "too often" if observed > expected else "too seldom"


def _temperature_part(tally: RunningSums, weight: float) -> EValuePart:
    log_value = log_e_value(_TEMPERED_WEIGHTS, tally.tempered)
    unnamed = EValuePart(weight, log_value)
    if unnamed.log_weighted < -LOG_LEVEL or not tally.variance:
        return unnamed
    power, log_ratio = _fit_power(tally)
    if not 1 / _MOST_POWER < power < _MOST_POWER:
        return unnamed
    slack = min(_ROUNDED_ERRORS / power**2 / math.sqrt(tally.variance), abs(1 / power - 1) / 3)
    rounded = (float(f"{1 / power:.{digits}g}") for digits in range(1, 18))
    temperature = next(number for number in rounded if abs(number - 1 / power) <= slack)
    _, observed, expected = tally.binned[:, 0].sum(axis=1)
    text = f"the draws fit a temperature of about {temperature:g}"
    if (observed > expected) == (temperature < 1):
        text += f", and the likeliest outcomes come {_often(observed, expected)}"
    else:
        text += "; draws of a row's likeliest outcome"
    # The bets understate the evidence for a temperature far from 1.
    fit = max(log_value, log_ratio - math.log(len(tally.tempered)))
    return Cause(weight, log_value, _finding(text, observed, expected), fit)


def _fit_power(tally: RunningSums) -> tuple[float, float]:
    """Roughly the likeliest power of the rows, and its log likelihood ratio. The kept rows stand for all."""
    logits = np.concatenate(tally.kept)
    possible = logits > FLOOR

    def raised(power: float) -> tuple[Floats, Floats]:
        weights = np.exp(np.maximum(power * logits, FLOOR)) * possible
        totals = weights.sum(axis=1)
        return weights / totals[:, None], np.log(totals)

    rows, log_totals = raised(1.0)
    scores = logits - np.vecdot(rows, logits)[:, None]
    scale = tally.variance / max(float(np.vdot(rows, scores**2)), 1e-100)
    power = 1.0
    for step in 2 ** -np.arange(-1.0, 12):
        power *= math.exp(step if scale * float(np.vdot(raised(power)[0], scores)) < tally.score else -step)
    growth = np.sum(raised(power)[1] - log_totals - (power - 1) * np.vecdot(rows, logits))
    return power, (power - 1) * tally.score - scale * float(growth)


def _greedy(tally: RunningSums, log_pvalue: float) -> Finding:
    rows, observed, expected = tally.binned[:, 0].sum(axis=1)
    rate = (
        (observed - expected) / (rows - expected) if observed > expected else RATES[np.argmax(tally.greedy)]
    )
    text = f"the likeliest outcomes come too often, as if about {_percent(rate)} of the draws were greedy"
    return _finding(text, observed, expected)(log_pvalue)


def _uniform(tally: RunningSums, log_pvalue: float) -> Finding:
    seen, due = np.cumsum(tally.points), tally.samples * CUTS[1:]
    last = int(np.argmax(seen * np.log((seen + 1e-9) / due) - seen + due))
    rate = float(f"{RATES[np.argmax(tally.uniform)]:.0e}")
    part = f"roughly {_percent(rate)}" if rate < RATES[-1] else "half or more"
    text = f"{part} of the draws seem uniform, and the last {_percent(CUTS[last + 1])} of the mass"
    return _finding(f"{text} comes {_often(seen[last], due[last])}", seen[last], due[last])(log_pvalue)


def _rarest(tally: RunningSums) -> Callable[[float], Finding]:
    probability, number = tally.rarest
    return _finding(f"draw {number} was all but impossible", 1, probability)


def _mass_part(tally: RunningSums, weight: float) -> EValuePart:
    """Each draw is a uniform point in its row's mass. The points are counted in every range of `CUTS`."""
    lows, highs = np.triu_indices(len(CUTS), 1)
    is_tail = (lows == 0) & (highs < len(CUTS) - 1)
    is_window = (lows > 0) & (CUTS[highs] >= 0.01) & (highs < len(CUTS) - 1) & (CUTS[lows] >= 0.001)
    before = np.append(0, np.cumsum(tally.points))
    shares = 0.85 * is_tail / is_tail.sum() + 0.15 * is_window / is_window.sum()
    lows, highs, shares = lows[shares > 0], highs[shares > 0], shares[shares > 0]
    counts, masses = before[highs] - before[lows], CUTS[highs] - CUTS[lows]
    terms = e_values.log_binomial_e_value(counts, tally.samples, masses)
    best = int(np.argmax(terms + np.log(shares)))
    low, high = CUTS[lows[best]], CUTS[highs[best]]
    observed, expected = counts[best], tally.samples * masses[best]
    where = f"the last {_percent(high)} of the mass"
    if low:
        where = f"the mass from {_percent(low)} to {_percent(high)}, counted from the least likely outcome"
    elif high > 0.5:
        where = f"the first {_percent(1 - high)} of the mass"
        observed, expected = tally.samples - observed, tally.samples - expected
    amount = f"too {'many' if observed > expected else 'few'} draws come" if observed else "nothing comes"
    return EValuePart(
        weight, log_e_value(shares, terms), _finding(f"{amount} from {where}", observed, expected)
    )


def _rank_part(tally: RunningSums, weight: float) -> EValuePart:
    """Rows that are cut to their k likeliest outcomes, for each k that no draw has ruled out."""
    shares = 1 / np.arange(1, len(tally.truncated) + 1)
    log_value = log_e_value(shares[tally.deepest :] / shares.sum(), tally.truncated[tally.deepest :])
    likeliest = f"{tally.deepest + 1:,} likeliest outcomes" if tally.deepest else "likeliest outcome"
    expected = tally.beyond[tally.deepest] * tally.samples / tally.ranked
    return EValuePart(
        weight, log_value, _finding(f"nothing comes from beyond a row's {likeliest}", 0, expected)
    )


def _bin_parts(binned: Floats, label: Any = None) -> Iterator[EValuePart]:
    """One outcome, or each row's likeliest: in all rows, in each range of `BINS`, and bin by bin."""
    rows, draws, expected = binned
    tilted = e_values.log_tilted(draws, rows, np.minimum(expected / np.maximum(rows, 1), 1))
    before = np.vstack([np.zeros(tilted.shape[1]), np.cumsum(tilted, axis=0)])
    lows, highs = np.triu_indices(len(BINS), 1)
    is_all = highs - lows == len(rows)
    terms = log_total(before[highs] - before[lows] + e_values.LOG_TILT_WEIGHTS)
    each = terms[highs - lows == 1]
    yield EValuePart(0.2, float(np.sum(np.logaddexp(each, 0) - math.log(2))))

    shares = np.where(is_all, 0.44, 0.56 / len(terms))
    best = int(np.argmax(terms + np.log(shares)))
    inside = slice(lows[best], highs[best])
    observed, due = draws[inside].sum(), expected[inside].sum()
    text = "the likeliest outcomes come" if label is None else f"outcome {words.label(label)} comes"
    text += f" {_often(observed, due)}"
    if 0 < rows[inside].sum() < rows.sum():
        used = lows[best] + np.flatnonzero(rows[inside])
        text += f" where the stated probability is from {BINS[used[0]]:g} to {BINS[used[-1] + 1]:g}"
    yield EValuePart(0.8, log_e_value(shares, terms), _finding(text, observed, due, label))


def _total_parts(tally: RunningSums, counts: Ints, labels: Sequence[Any]) -> Iterator[EValuePart]:
    """Each outcome's draws against the sum of its probabilities: one at a time, and all at once."""
    expected = tally.expected
    yield EValuePart(0.3, e_values.log_gamma_e_value(counts, expected, _STRENGTHS))
    deviances = counts * np.log((counts + 1e-9) / expected) - counts + expected
    outcomes = np.argsort(deviances)[-_MOST_OUTCOMES:]
    masses = np.minimum(expected[outcomes] / tally.samples, 1)
    terms = e_values.log_binomial_e_value(counts[outcomes].astype(float), tally.samples, masses)
    for outcome, term in zip(outcomes.tolist(), terms.tolist(), strict=True):
        label, seen, due = labels[outcome], counts[outcome], expected[outcome]
        yield EValuePart(
            0.7 / tally.width,
            term,
            _finding(f"outcome {words.label(label)} comes {_often(seen, due)}", seen, due, label),
        )
