"""Intervals for one outcome's difference, ratio and odds ratio. docs/proofs/effects.md gives the reasons."""

import math

import numpy as np

from urnstat._arrays import Floats
from urnstat._groups.bets import DECISIVE, Stakes
from urnstat._intervals import confidence_sequences, melded
from urnstat._intervals.inequalities import least_probability
from urnstat._results.combining import divide
from urnstat._results.effect import Measure

Measures = tuple[Measure, Measure, Measure]
Sample = tuple[int, int]
"""The count of the outcome, and the sample's size."""


def against_reference(mass: float, sample: Sample, error: float, *, anytime: bool) -> Measures:
    """All three rise with the outcome's probability, so one interval for that gives them all."""
    low, high = _probability(sample, error, anytime=anytime)
    return _measures(_contrasts(mass, sample[0] / sample[1]), _contrasts(mass, low), _contrasts(mass, high))


def between_samples(base: Sample, sample: Sample, error: float, *, anytime: bool) -> Measures:
    """Each upper end is the lower end of the reverse comparison, turned round."""
    if anytime:
        lows, reverse = _lower_ends_at_every_look(base, sample, error)
    else:
        lower, upper = divide(error, [1 / 2, 1 / 2])
        lows, reverse = melded.lower_ends(*sample, *base, lower), melded.lower_ends(*base, *sample, upper)
    return _measures(_contrasts(base[0] / base[1], sample[0] / sample[1]), lows, _turned(reverse))


def within_pairs(gained: int, lost: int, kept: int, pairs: int, error: float) -> Measures:
    """The second items against the first. `kept` pairs have the outcome on both sides."""
    never = pairs - gained - lost - kept

    def lower_ends(gained: int, lost: int, error: float) -> list[float]:
        ratio = melded.paired_ratio(gained, lost, kept, error)
        # The odds ratio is the outcome's ratio, times the reverse ratio of its absence.
        odds_ratio = ratio * melded.paired_ratio(gained, lost, never, error)
        return [melded.paired_difference(gained, lost, pairs, error), ratio, odds_ratio]

    lower, upper = divide(error, [1 / 2, 1 / 2])
    estimates = _contrasts((kept + lost) / pairs, (kept + gained) / pairs)
    return _measures(estimates, lower_ends(gained, lost, lower), _turned(lower_ends(lost, gained, upper)))


def _lower_ends_at_every_look(base: Sample, sample: Sample, error: float) -> tuple[list[float], list[float]]:
    """Of the sample against the base, and the reverse: from bounds on the gap and on both probabilities."""
    for_gap, for_base, for_sample = divide(error, [0.8, 0.1, 0.1])
    bases, owns = _probability(base, for_base, anytime=True), _probability(sample, for_sample, anytime=True)
    stakes, counts = Stakes.best(sample[1], base[1], DECISIVE), np.array([[sample[0]], [base[0]]])
    least, most = (end(counts[0], counts[1], for_gap).item() for end in (stakes.least_gap, stakes.most_gap))
    return _least_contrasts(bases, owns[0], least), _least_contrasts(owns, bases[0], -most)


def _least_contrasts(bases: tuple[float, float], least: float, gap: float) -> list[float]:
    """Where p is within `bases`, and q is at least `least` and at least p + `gap`.

    Along that edge, each contrast is least at an end, at the corner, or where p + q is 1.
    """
    p = np.clip([*bases, least - gap, (1 - gap) / 2], *bases)
    contrasts = np.array(_contrasts(p, np.clip(p + gap, least, 1)))
    return np.where(np.isnan(contrasts), 0, contrasts).min(axis=1).tolist()


def _probability(sample: Sample, error: float, *, anytime: bool) -> tuple[float, float]:
    (hits, size), least = sample, confidence_sequences.least if anytime else least_probability
    low, of_misses = least(np.array([hits, size - hits]), size, np.array(divide(error, [1 / 2, 1 / 2])))
    return low, 1 - of_misses


def _contrasts(base: Floats | float, own: Floats | float) -> list[Floats]:
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        return [np.subtract(own, base), np.divide(own, base), np.divide(own * (1 - base), base * (1 - own))]


def _turned(reverse: list[float]) -> list[float]:
    return [-reverse[0], *(1 / end if end else math.inf for end in reverse[1:])]


def _measures(
    estimates: list[Floats], lows: list[Floats] | list[float], highs: list[Floats] | list[float]
) -> Measures:
    """An end that is 0 over 0, as against a reference with one outcome, says nothing."""
    rows = np.array([estimates, np.fmax(lows, [-1, 0, 0]), np.fmin(highs, [1, math.inf, math.inf])])
    difference, ratio, odds_ratio = (Measure(*column) for column in rows.T.tolist())
    return difference, ratio, odds_ratio
