"""Sizes below which no test of two samples, or of one against a named alternative, works.

docs/proofs/two-samples.md has the proofs.
"""

import math

import numpy as np
from scipy.special import softmax, xlog1py

from urnstat._arrays import Floats
from urnstat._planning.one_sample import lower_bounds
from urnstat._planning.one_sample.lower_bounds import ROUNDING, Tilted, guessing_suffices
from urnstat._planning.pairs import Pair
from urnstat._planning.search import least
from urnstat._planning.two_sample.planner import TwoSamplePlanner
from urnstat._tails.masses import log_poisson

_WINDOW = 64
"""The counts listed for each sample, 9 deviations each way. A stride above 1 is under 0.55 deviations."""
_SURPRISE = 4.5
"""Each of the four sums that make a draw far strays with a chance of at most exp(-this)."""
_MOST_CROWDED = 0.8
"""The largest share of the outcomes that may be crowded."""
_MOST_QUADRATURE_ERROR = 1e-6
"""A likelihood ratio averages 1. If the listed counts miss that by more, they are too few for the lean."""
_SPARSE = 5
"""Crowded outcomes help to hide a difference only if the others expect fewer draws than this."""


def named_lower_bound(pair: Pair, alpha: float, beta: float) -> int:
    """The samples that every test of the reference against the alternative needs."""
    if guessing_suffices(alpha, beta):
        return 0
    too_few = _too_few(
        _log_affinity(pair.copies, pair.reference, pair.alternative, pair.outside), alpha, beta
    )
    gains = pair.alternative > pair.reference
    if pair.copies.sum() == 2 and not pair.outside:
        logs = math.log(alpha) + ROUNDING, math.log(beta) + ROUNDING
        too_few = lower_bounds.too_few_for_a_set(float(pair.reference[gains][0]), pair.distance, *logs)
    return too_few + 1


def two_sample_lower_bound(planner: TwoSamplePlanner, epsilon: float, start: int) -> int:
    """The samples in all that every test needs, if they are split in the planner's ratio."""
    alpha, beta, share, layout = planner.alpha, planner.beta, 1 / (1 + planner.ratio), planner.layout
    if guessing_suffices(alpha, beta):
        return 0
    if pair := planner.pair:
        first, second = np.append(pair.reference, 0), np.append(pair.alternative, pair.outside)
        return _too_few_for_a_pair(np.append(pair.copies, 1), first, second, share, alpha, beta) + 1
    masses = lower_bounds.hard_sets(layout, epsilon) if planner.known else {(1 - epsilon) / 2}
    laws = [np.array([[mass, 1 - mass], [mass + epsilon, max(1 - mass - epsilon, 0)]]) for mass in masses]
    too_few = [_too_few_for_a_pair(np.ones(2), first, second, share, alpha, beta) for first, second in laws]
    if planner.known:
        alone = lower_bounds.lower_bound(layout, epsilon, alpha, beta, start=start * share * (1 - share))
        too_few.append(int((alone - 1) / (1 - share)))
    else:
        too_few.append(_too_few_for_a_mixture(float(layout.size), share, epsilon, alpha, beta, start))
    return max(too_few) + 1


def _log_affinity(copies: Floats, first: Floats, second: Floats, elsewhere: float = 0.0) -> float:
    """log Σ √(p q), where one of the two has the mass `elsewhere` that the other lacks."""
    hellinger = (float(copies @ (np.sqrt(first) - np.sqrt(second)) ** 2) + elsewhere) / 2
    return math.log1p(-hellinger) if hellinger < 1 else -math.inf


def _too_few(log_affinity: float, alpha: float, beta: float) -> int:
    """A number of samples whose laws, at this affinity for each, are closer than a test's verdicts can be."""
    verdicts = math.sqrt(alpha * (1 - beta)) + math.sqrt(beta * (1 - alpha))
    return int(math.log(verdicts) / log_affinity * (1 - ROUNDING))


def _too_few_for_a_pair(
    copies: Floats, first: Floats, second: Floats, share: float, alpha: float, beta: float
) -> int:
    """The null is that both samples follow the pooled law."""
    pooled = share * first + (1 - share) * second
    each = share * _log_affinity(copies, first, pooled) + (1 - share) * _log_affinity(copies, second, pooled)
    return _too_few(each, alpha, beta)


def _too_few_for_a_mixture(
    n: float, share: float, epsilon: float, alpha: float, beta: float, start: int
) -> int:
    """Light outcomes lean to one sample or the other at random, among crowded ones that do not."""
    log_alpha, log_beta = math.log(alpha) + ROUNDING, math.log(beta) + ROUNDING
    widest, certain = 1 / max(share, 1 - share), {}

    def excess(inverse: float) -> float:
        size = 1 / inverse
        leans = np.geomspace(2 * epsilon, widest, 5) if size / n < _SPARSE else [2 * epsilon]
        log_error, certain[inverse] = max(
            _mixture_error(n, share, size, epsilon, float(lean), log_alpha, log_beta) for lean in leans
        )
        return log_error / (2 - log_alpha - log_beta)

    inverse = least(excess, 2 / start, 1 / start, min(100 / start, 1.0), precision=0.01)
    return 0 if inverse is None else certain[inverse]


def _mixture_error(
    n: float, share: float, size: float, epsilon: float, lean: float, log_alpha: float, log_beta: float
) -> tuple[float, int]:
    """A lower bound on log((false alarm / alpha + miss / beta) / 2), and the samples for which it holds."""
    carried = epsilon
    for _ in range(4):
        # The light outcomes must carry a little over epsilon, so that nearly every draw is far.
        slant = min(max(lean, 2 * carried), (1 - 1e-9) / max(share, 1 - share))
        if (mass := 2 * carried / slant) > 1:
            break
        heavy = 1.5 + 2.5 * size * mass / n
        crowded = size * (1 - mass) / heavy / n
        if crowded > _MOST_CROWDED or (crowded and heavy > 4 * _SPARSE):
            break
        light = size * mass / n / (1 - crowded)
        log_ratio, weights, kinds, counts = _outcome_table(share, slant, light, heavy, crowded)
        if abs(weights @ np.expm1(log_ratio)) > _MOST_QUADRATURE_ERROR:
            break
        tilted = Tilted(
            np.array([n]), log_ratio[None], weights[None], lower_bounds.best_power(log_alpha, log_beta)
        )
        law = tilted.law[0]
        distance = _least_distance(n, kinds @ law, share, slant, heavy / light)
        if distance >= epsilon:
            deviations = min(max(size ** (1 / 6), 3), 30)
            means = counts @ law
            spreads = np.sqrt(n * ((counts - means[:, None]) ** 2 @ law))
            samples = min((n * means * (1 - 1e-9) - deviations * spreads - 1) / [share, 1 - share])
            good = 1 - 4 * math.exp(-_SURPRISE) - 2 / (1 + deviations**2)
            return tilted.log_error(good, log_alpha, log_beta), max(int(samples), 0)
        if distance < epsilon / 3:
            break
        carried *= (epsilon / distance) ** 1.1 * 1.001
    return -math.inf, 0


def _outcome_table(
    share: float, lean: float, light: float, heavy: float, crowded: float
) -> tuple[Floats, Floats, Floats, Floats]:
    """For each pair of counts: the log likelihood ratio, the null mass, P(kind | counts), and the counts.

    The kinds are leaning to the first sample, leaning to the second, and crowded.
    """
    parts = np.array([[share], [1 - share]])
    reach = 9 * np.sqrt(light * parts) + 15
    lows = np.floor(np.maximum(light * parts - reach, 0))
    lines = lows + np.ceil((light * parts + reach - lows) / _WINDOW) * np.arange(_WINDOW)
    counts = np.reshape(np.meshgrid(*lines), (2, -1))
    log_light = log_poisson(counts.astype(np.int64), light * parts).sum(axis=0) + math.log1p(-crowded)
    log_heavy = log_poisson(counts.astype(np.int64), heavy * parts).sum(axis=0) + math.log(
        max(crowded, 1e-300)
    )
    log_masses = np.logaddexp(log_light, log_heavy if crowded else -np.inf)
    is_light, moves = np.exp(log_light - log_masses), lean * np.array([[1 - share], [-share]])
    leaning = np.expm1([np.minimum(xlog1py(counts, sign * moves).sum(axis=0), 300) for sign in (1, -1)])
    kinds = np.vstack([is_light * (1 + leaning) / 2, 1 - is_light])
    kinds /= np.maximum(kinds.sum(axis=0), 1e-300)
    return (
        np.log1p(np.maximum(is_light * leaning.mean(axis=0), 1e-16 - 1)),
        softmax(log_masses),
        kinds,
        counts,
    )


def _least_distance(n: float, chances: Floats, share: float, lean: float, heavy: float) -> float:
    """A distance that the draw reaches, but for four surprises. Masses are in units of a light outcome's."""

    def strayed(values: list[float], side: int) -> float:
        """Bernstein's bound on a sum of one value for each outcome, by its kind."""
        gaps = np.array(values) - (mean := float(chances @ values))
        widest = float(np.abs(gaps[chances > 0]).max(initial=0))
        return n * mean + side * (
            math.sqrt(2 * n * _SURPRISE * (chances @ gaps**2)) + widest * _SURPRISE * 2 / 3
        )

    rise, fall = lean * (1 - share), lean * share
    leaning, lead = strayed([1, 0, 0], -1), max(strayed([1, -1, 0], 1), 0)
    first, second = strayed([1 + rise, 1 - rise, heavy], 1), strayed([1 - fall, 1 + fall, heavy], -1)
    return leaning * lean / first * (1 - (1 - fall) * lead / second) if min(leaning, second) > 0 else 0.0
