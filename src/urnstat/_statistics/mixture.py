"""The mixture of alternatives that is hardest to tell from a reference, at a given distance.

Each cell moves from its mean λ to λ + up or λ - down. The adversary is paid A for each sample moved up and B
for each moved down, and picks the widths and the odds that best trade this pay against being seen. The prices
are set so that epsilon moves each way. This only shapes a score: no guarantee rests on its accuracy.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from urnstat._arrays import Floats
from urnstat._statistics.log_sums import log_sum
from urnstat._tails.masses import log_poisson

_RATES, _COUNTS, _STEPS = 100, 56, 20
"""The mixture is solved at so many means, with so many counts listed for each, in so many steps."""


class Mixture(NamedTuple):
    """Two rates for each cell."""

    means: Floats
    up: Floats
    down: Floats
    log_odds: Floats
    """Of moving up."""


def widths(means: Floats, price: float | Floats) -> tuple[Floats, Floats]:
    """Roughly how far cells move up and down when A + B is `price`."""
    free = np.hypot(np.cbrt(price) * np.cbrt(means) ** 2, price * means)
    return np.maximum(free, np.sqrt(2 * price) * np.sqrt(means)), np.minimum(free, means)


def price_of(copies: Floats, means: Floats, epsilon: float) -> float:
    """The price at which those widths, at odds that keep each mean, move `epsilon` of the mass."""
    target = math.log(epsilon * float(copies @ means))
    low, high = -200.0, 30.0
    for _ in range(4):
        prices = np.linspace(low, high, 9)
        up, down = widths(means, np.exp(prices)[:, None])
        moved = np.log((down / (1 + down / up)) @ copies)
        last = int(np.clip(np.searchsorted(moved, target), 1, 8))
        low, high = prices[last - 1], prices[last]
    return math.exp(np.interp(target, moved, prices))


def hardest(copies: Floats, means: Floats, epsilon: float) -> Mixture:
    """The mixture for cells with these rising `means`. It is solved at a few of them and interpolated."""
    epsilon = min(max(epsilon, 1e-5 / math.sqrt(max(means[-1], 1))), 0.85)
    # At the first price the largest cell alone gives the mixture away, past any level in use. Beyond the
    # second, all the mass would go to rare, enormous cells, and the score would see nothing else.
    highest_log_price = math.log(min(25 / math.sqrt(means[-1]), 1.3))
    log_price = min(math.log(price_of(copies, means, min(epsilon, 0.4))), highest_log_price)
    shares = copies * means / (copies @ means)
    means = np.maximum(means, 1e-6 * min(math.exp(log_price), means[-1]))
    rates, places, weights = _grid(means, shares)

    # Each of the two unknowns moves against the sign of its error, by a step that halves when the sign turns.
    unknowns, steps, signs = np.array([log_price, 0.45]), np.array([0.15, 0.04]), np.zeros(2)
    shape = np.zeros((3, len(rates)))
    for _ in range(_STEPS):
        price, share = math.exp(unknowns[0]), unknowns[1]
        a = price * share / (1 + price * abs(share))
        mixture = _shaped(rates, a, price - a, shape)
        changes, rising = _best_response(mixture, a, price - a)
        shape += changes
        raised, lowered = weights @ (rising * mixture.up), weights @ ((1 - rising) * mixture.down)
        errors = np.sign([raised + lowered - 2 * epsilon, raised - lowered])
        steps *= np.where(errors * signs < 0, 0.5, 1.15)
        unknowns = np.minimum(unknowns - errors * steps, [highest_log_price, 1])
        signs = errors
    spread = np.array([np.interp(places, np.arange(len(rates)), values) for values in shape])
    return _shaped(means, a, price - a, spread)


def _grid(means: Floats, shares: Floats) -> tuple[Floats, Floats, Floats]:
    """Some of the means, where each mean lies among them, and the cells per sample that each stands for."""
    logs = np.log(means)
    spacing = np.cumsum(np.sqrt(np.diff(logs, prepend=logs[0]) * shares))
    picks = np.searchsorted(spacing, np.linspace(0, spacing[-1], _RATES))
    rates = np.unique(means if len(means) <= _RATES else means[np.append(picks, -1)])
    places = np.interp(logs, np.log(rates), np.arange(len(rates)))
    below, past = places.astype(np.int64), places % 1
    weights = np.bincount(np.append(below, below + 1), np.append(shares * (1 - past), shares * past))
    return rates, places, weights[: len(rates)] / rates


def _shaped(means: Floats, a: float, b: float, shape: Floats) -> Mixture:
    """The mixture that departs by `shape` from the rough widths and the odds that keep the mean."""
    up, down = widths(means, a + b)
    up, down = up * np.exp(shape[0]) / (1 - max(a, 0)), down * np.exp(shape[1]) / math.sqrt(1 + b)
    down = np.minimum(down, means * (1 - 1e-9))
    return Mixture(means, up, down, np.log(down / up) + shape[2] * _odds_unit(means, down, a + b))


def _odds_unit(means: Floats, down: Floats, price: float) -> Floats:
    return price * (means / down + price * means)


def _best_response(mixture: Mixture, a: float, b: float) -> tuple[Floats, Floats]:
    """A step of the shape toward equilibrium, and each cell's chance of moving up.

    At equilibrium both rates gain the same against the mixture's own score, and no nearby rate gains more.
    """
    means, up, down, log_odds = (values[:, None] for values in mixture)
    low = np.floor(np.maximum(means - down - 6 * np.sqrt(means), 0))
    strides = np.ceil((means + up + 6 * np.sqrt(means + up) + 6 - low) / _COUNTS)
    counts = (low + strides * np.arange(_COUNTS)).astype(np.int64)
    rise, fall = np.log1p(up / means), np.log1p(-down / means)
    raised, lowered = counts * rise - up, counts * fall + down
    ratio = np.logaddexp(raised + log_odds, lowered)
    posterior = np.exp(raised + log_odds - ratio)
    tilted = log_poisson(counts, means) - (ratio - ratio[:, :1]) / 2
    log_norms, weights = log_sum(np.stack([tilted + raised, tilted + lowered]))
    weights /= weights.sum(axis=2, keepdims=True)
    next_count_factors = (np.exp(lowered - ratio + fall) + posterior * np.exp(rise)) ** -0.5
    slopes = (weights * (next_count_factors - 1)).sum(axis=2)
    lead = log_norms[0] - log_norms[1]
    response = ((weights[0] - weights[1]) * (posterior - posterior[:, :1])).sum(axis=1) / 2
    limit = 0.5 + (mixture.up + mixture.down) ** 2 / (8 * mixture.means + 8 * mixture.up)
    odds_change = np.clip(
        (lead + a * mixture.up - b * mixture.down) / np.maximum(response, 1e-300), -limit, limit
    )
    pulls = np.clip(0.4 * np.array([a + slopes[0], b - slopes[1]]) / (a + b + 1e-13), -0.2, 0.2)
    pulls[1, (mixture.down > mixture.means * (1 - 2e-9)) & (pulls[1] > 0)] = 0
    changes = np.vstack([pulls, odds_change / _odds_unit(mixture.means, mixture.down, a + b)])
    return changes, expit(mixture.log_odds + lead + odds_change * (1 - response))
