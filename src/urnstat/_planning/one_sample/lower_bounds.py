"""Sample sizes below which no test works. docs/proofs/plans.md has the proofs."""

import math
from decimal import Decimal

import numpy as np
from scipy.special import expit, logit, softmax, xlog1py

from urnstat import _tails
from urnstat._arguments import check_fraction, check_whole
from urnstat._arrays import Floats
from urnstat._data import Layout
from urnstat._planning.search import binomial_cut, least
from urnstat._tails.single import log_binomial_tail

ROUNDING = 1e-4
"""Both errors are raised by this much, in logs, which is more than rounding and quadrature can take."""
_WINDOW = 256


def identity_rate(n: int, *, epsilon: float, delta: float) -> float:
    """How does the optimal sample size grow? Returns ``(sqrt(n log(1/delta)) + log(1/delta)) / epsilon**2``.

    This is Theorem 2 of Diakonikolas, Gouleakis, Peebles and Price, without its unknown constant. It
    guarantees nothing at a given size: `plan` does.

    >>> round(identity_rate(10_000, epsilon=0.1, delta=1e-6))
    38551
    """
    n = check_whole("n", n, 2)
    epsilon = check_fraction("epsilon", epsilon, 0.1)
    confidence = -math.log(check_fraction("delta", delta, 1e-6))
    root = float(Decimal(n).sqrt())  # n itself may be past the largest float.
    rate = (root * math.sqrt(confidence) + confidence) / epsilon / epsilon
    if math.isinf(rate):
        raise ValueError(f"At epsilon={epsilon} the rate overflows a float. Raise epsilon, or lower n.")
    return rate


def guessing_suffices(alpha: float, beta: float) -> bool:
    """Whether a coin's toss keeps both errors, once they are raised for rounding. The bound is then 0."""
    return math.log(alpha + beta) + ROUNDING >= 0


def lower_bound(layout: Layout, epsilon: float, alpha: float, beta: float, *, start: float) -> int:
    """A number of samples that every test with these errors needs. `start` is a guess at it."""
    if guessing_suffices(alpha, beta):
        return 0
    log_alpha, log_beta = math.log(alpha) + ROUNDING, math.log(beta) + ROUNDING
    order = np.argsort(layout.probabilities)
    copies, probabilities = layout.copies[order], layout.probabilities[order]
    too_few = [too_few_for_a_set(mass, epsilon, log_alpha, log_beta) for mass in hard_sets(layout, epsilon)]
    too_few.append(_too_few_for_a_mixture(copies, probabilities, epsilon, log_alpha, log_beta, start))
    return 1 + max(too_few)


def hard_sets(layout: Layout, epsilon: float) -> set[float]:
    """The masses of a few sets of outcomes that can gain epsilon, as near (1 - epsilon) / 2 as is easy."""
    masses, order = set(), np.argsort(layout.probabilities)
    copies, probabilities = layout.copies[order], layout.probabilities[order]
    for many, each in ((copies, probabilities), (copies[::-1], probabilities[::-1])):
        ends = np.cumsum(many * each)
        run = min(int(np.searchsorted(ends, (1 - epsilon) / 2)), len(ends) - 1)
        before = ends[run - 1] if run else 0.0
        taken = math.floor(((1 - epsilon) / 2 - before) / each[run])
        masses |= {float(before + min(number, float(many[run])) * each[run]) for number in (taken, taken + 1)}
    # With no such set, epsilon is within reach only through an outcome of probability 0.
    return {min(mass, 1 - epsilon) for mass in masses if 0 < mass <= 1 - epsilon + 1e-15} or {0.0}


def too_few_for_a_set(mass: float, epsilon: float, log_alpha: float, log_beta: float) -> int:
    """A number of samples with which Neyman and Pearson's test cannot tell `mass` from ``mass + epsilon``."""

    def excess(inverse: float) -> float:
        m = int(1 / inverse)
        cut = binomial_cut(m, mass, log_alpha)
        # The best test rejects from `cut` on, and at the count below with the chance that alpha leaves.
        wide, narrow = log_binomial_tail([cut - 1, cut], m, mass)
        chance = (math.exp(log_alpha - wide) - math.exp(narrow - wide)) / -math.expm1(
            min(narrow - wide, -1e-300)
        )
        misses = np.exp(
            log_binomial_tail([cut - 2, cut - 1], m, min(mass + epsilon, 1), upper=False) - log_beta / 2
        )
        miss = min(chance, 1) * misses[0] + max(1 - chance, 0) * misses[1]
        return (math.log(miss) - log_beta / 2) / (1 - 2 * log_beta) if miss > 0 else -math.inf

    guess = epsilon**2 / (1 - log_alpha - log_beta)
    inverse = least(excess, guess, 1e-15, 1.0, precision=1e-4)
    return 0 if inverse is None else int(1 / inverse)


def _too_few_for_a_mixture(
    copies: Floats, probabilities: Floats, epsilon: float, log_alpha: float, log_beta: float, start: float
) -> int:
    """A number of samples with which no test can tell the reference from one whose cells move at random."""
    # Only the first part of each cell moves, as much as the least probability of its bucket.
    firsts = np.flatnonzero(np.diff(np.floor(np.log(probabilities) / 0.03), prepend=-np.inf))
    copies, floors = np.add.reduceat(copies, firsts), probabilities[firsts]
    matters = copies * floors > 1e-5 * epsilon
    copies, floors = copies[matters], floors[matters]
    certain = {}

    def excess(inverse: float) -> float:
        log_error, certain[inverse] = _mixture_error(
            copies, floors, 1 / inverse, epsilon, log_alpha, log_beta
        )
        return log_error / (2 - log_alpha - log_beta)

    inverse = least(excess, 1 / start, 0.1 / start, min(100 / start, 1.0))
    return 0 if inverse is None else certain[inverse]


def _mixture_error(
    copies: Floats, floors: Floats, size: float, epsilon: float, log_alpha: float, log_beta: float
) -> tuple[float, int]:
    """A lower bound on log((false alarm / alpha + miss / beta) / 2), and the samples for which it holds.

    Each cell's Poisson rate, ``size * floor``, goes up or down at random and keeps its mean.
    """
    rates = size * floors
    up, down = _widths(copies, rates, size, epsilon)
    log_ratio, weights, raised, counts = _cell_table(rates, up, down)
    unmoved = max(size - copies @ rates, 0)
    deviations = min(max(size ** (1 / 6), 2), 30)

    def bound(power: float) -> tuple[float, int]:
        tilt = Tilted(copies, log_ratio, weights, power)
        tilted = tilt.law
        # Under the tilted law, the draw of the mixture must be far, and must yield enough samples.
        chance_up = (tilted * raised).sum(axis=1)
        good = 1 - 1 / (1 + deviations**2)
        sides = [(down, 1 - chance_up)]
        if _gains_matter(copies, rates, down, size):
            sides.append((up, chance_up))
        for width, chance in sides:
            spare = max(copies @ (width * chance) - size * epsilon * (1 + 1e-9), 0)
            good -= math.exp(-2 * spare**2 / (copies @ width**2))
        if good <= 0:
            return -math.inf, 0
        drawn = (tilted * counts).sum(axis=1)
        spread = copies @ (tilted * (counts - drawn[:, None]) ** 2).sum(axis=1) + unmoved
        samples = (copies @ drawn + unmoved) * (1 - 1e-9) - deviations * math.sqrt(spread)
        return tilt.log_error(good, log_alpha, log_beta), max(int(samples), 0)

    # The best power is near that for a normal ratio. If the errors are equal, all of these are 1/2.
    odds = np.linspace(0, 1.5, 7) * logit(best_power(log_alpha, log_beta))
    return max(map(bound, set(expit(odds).tolist())))


def best_power(log_alpha: float, log_beta: float) -> float:
    """The power that suits a normal log ratio: 1/2 for equal errors, and more if beta is larger."""
    return min(max(1 / (1 + math.sqrt(log_beta / log_alpha)), 0.01), 0.99)


class Tilted:
    """The law between the null and the mixture, P₀^(1 - power) P₁^power, of independent classes of cells."""

    def __init__(self, copies: Floats, log_ratio: Floats, weights: Floats, power: float) -> None:
        # The ratio averages 1 under the null. Taking that away leaves terms that do not cancel.
        above_one, tilt = np.expm1(log_ratio), np.exp(power * log_ratio)
        log_affinity = np.log1p((weights * (np.expm1(power * log_ratio) - power * above_one)).sum(axis=1))
        scaled = weights * np.exp(-log_affinity)[:, None]
        self.power, self.law, self.log_affinity = power, scaled * tilt, float(copies @ log_affinity)
        means = (scaled * (log_ratio * tilt - above_one)).sum(axis=1)
        self.mean = float(copies @ means)
        self.variance = float(copies @ (self.law * (log_ratio - means[:, None]) ** 2).sum(axis=1))

    def log_error(self, good: float, log_alpha: float, log_beta: float) -> float:
        """A lower bound on log((false alarm / alpha + miss / beta) / 2), if `good` of draws count."""
        shift, power = self.mean - (log_beta - log_alpha), self.power
        penalty = math.sqrt(self.variance + shift**2) / 2 + (power - 0.5) * shift
        log_error = self.log_affinity + math.log(good / 2) - penalty / good
        return log_error - (1 - power) * log_alpha - power * log_beta


def _gains_matter(copies: Floats, rates: Floats, down: Floats, size: float) -> bool:
    """If cells that go down lose all of their mass, that alone makes the mixture far."""
    return bool(np.any(down < rates) or copies @ rates < size * (1 - 1e-12))


def _widths(copies: Floats, rates: Floats, size: float, epsilon: float) -> tuple[Floats, Floats]:
    """How far rates go up and down, so that epsilon likely moves and as little as possible shows."""
    shape, moved = np.cbrt(rates) ** 2, size * epsilon
    widest = np.minimum(2 + 2 * np.sqrt(rates), 1e4 * rates)

    def widths(scale: float) -> tuple[Floats, Floats]:
        even = scale * shape
        up = np.minimum(np.maximum(even, 1.6 * even - 0.6 * rates), widest)
        return up, np.minimum(up, rates)

    def surplus(scale: float) -> float:
        up, down = widths(scale)
        wanted = moved * (1 + 1e-6) + 1.3 * math.sqrt(
            copies @ (up if _gains_matter(copies, rates, down, size) else down) ** 2
        )
        return math.log(copies @ (up * down / (up + down)) / wanted)

    largest = float((widest / shape).max())
    return widths(least(surplus, 2 * moved / (copies @ shape), 0, largest, precision=1e-4) or largest)


def _cell_table(rates: Floats, up: Floats, down: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """For each class and count: the log likelihood ratio, the null mass, P(raised | count), and the count."""
    reach = 12 * np.sqrt(rates) + 15
    strides = np.ceil(2 * reach / _WINDOW)
    counts = np.floor(np.maximum(rates - reach, 0))[:, None] + strides[:, None] * np.arange(_WINDOW)
    classes = np.arange(len(rates))
    cells = _tails.Cells(0, np.ones(len(rates)), rates, classes)
    log_mass = _tails.log_pmf(cells, np.repeat(classes, _WINDOW), counts.ravel().astype(np.int64))
    rates, up, down = rates[:, None], up[:, None], down[:, None]
    chance = down / (up + down)
    log_raised = np.minimum(xlog1py(counts, up / rates) - up, 300)
    log_lowered = np.minimum(xlog1py(counts, -down / rates) + down, 300)
    above_one = chance * np.expm1(log_raised) + (1 - chance) * np.expm1(log_lowered)
    # At a count of 1 those two terms cancel, and rounding would swamp the ratio of a very sparse cell.
    at_one = chance * (1 + up / rates) * np.expm1(-up)
    at_one += (1 - chance) * (1 - down / rates) * np.expm1(np.minimum(down, 300))
    log_ratio = np.log1p(np.where((counts == 1) & (rates < 1), at_one, above_one))
    weights = softmax(log_mass.reshape(counts.shape), axis=1)
    return log_ratio, weights, chance * np.exp(log_raised - log_ratio), counts
