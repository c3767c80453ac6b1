"""How often a draw is what an earlier one suggests: the same outcome, its mirror image, or the same half."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from urnstat._arrays import Ints
from urnstat._groups.deviance import binomial_deviance
from urnstat._hypothesis_tests.goodness_of_fit.serial.views import CLASSES, WORTH_COMPUTING, View
from urnstat._results import Finding
from urnstat._results.combining import log_e_value, log_weights
from urnstat._sources.sequences import Ordered

_EQUAL, _MIRRORED, _SAME_HALF = 0.5, 0.1, 0.4
"""The weight of each kind of match."""
_BETS = np.outer([-1, 1], 2 ** (np.arange(-24, 11) / 2)).ravel()
"""Log odds ratios for a match, over which the likelihood ratio is averaged."""
_MOST_MIRRORED = 64
"""With more outcomes than this, classes are mirrored in place of outcomes."""


def findings(draws: Ordered, views: Sequence[View], lags: dict[int, float]) -> Iterator[Finding]:
    """The strongest lag of each kind of match, with a p-value adjusted for all kinds and lags."""
    codes, outcomes = draws.codes, len(draws.counts)
    log_equal, log_mirrored, log_same_half = log_weights(
        [_EQUAL, _MIRRORED, _SAME_HALF / len(views)], copies=[1, 1, len(views)]
    )
    if found := _strongest(codes, codes, lags, log_equal):
        lag, matches, mean, log_pvalue = found
        text = f"repeats at lag {lag} (draws equal to {_earlier(lag)})"
        if lag in draws.batches and matches > mean:
            text = f"draws that repeat the batch before, as if the sampler reseeds itself (lag {lag})"
        yield Finding(text, matches, mean, log_pvalue)
    if outcomes <= 2:
        return  # the other kinds of match would say the same
    ranks, top = (codes, outcomes - 1) if outcomes <= _MOST_MIRRORED else (views[0].classes, CLASSES - 1)
    if found := _strongest(ranks, top - ranks, lags, log_mirrored, surplus=True):
        lag, matches, mean, log_pvalue = found
        yield Finding(
            f"antithetic pairs at lag {lag} (draws that mirror {_earlier(lag)})", matches, mean, log_pvalue
        )
    for view in views:
        halves = view.classes // (CLASSES // 2)
        if found := _strongest(halves, halves, lags, log_same_half):
            lag, matches, mean, log_pvalue = found
            yield Finding(
                f"correlation at lag {lag} (draws {view.same_half} {_earlier(lag)})",
                matches,
                mean,
                log_pvalue,
            )


def _earlier(lag: int) -> str:
    return "the one before" if lag == 1 else f"the one {lag:,} before"


def _strongest(
    codes: Ints, guesses: Ints, lags: dict[int, float], log_weight: float, *, surplus: bool = False
) -> tuple[int, int, float, float] | None:
    """The lag at which `guesses` do most unlike chance: its matches, their mean, and the log p-value."""
    size = len(codes)
    if not lags:
        return None
    counts = np.bincount(codes, minlength=int(guesses.max()) + 1)
    chance = (counts[guesses].sum() - np.count_nonzero(codes == guesses)) / (size * (size - 1))
    tried, costs = np.array(list(lags)), -log_weight - log_weights(list(lags.values()))
    trials, matches = (
        size - tried,
        np.array([np.count_nonzero(codes[lag:] == guesses[:-lag]) for lag in lags], dtype=float),
    )
    means = trials * chance
    rough = costs - binomial_deviance(matches, means, trials.astype(float))
    best = int(np.argmin(np.where(surplus & (matches <= means), math.inf, rough)))
    if rough[best] > WORTH_COMPUTING - 2 or (surplus and matches[best] <= means[best]):
        return None
    lag = int(tried[best])
    return (
        lag,
        int(matches[best]),
        float(means[best]),
        log_match_tail(codes, guesses, lag) + float(costs[best]),
    )


def log_match_tail(codes: Ints, guesses: Ints, lag: int) -> float:
    """A log p-value for the number of draws t with ``codes[t] == guesses[t - lag]``, given the counts.

    Given the counts and the draws so far, the next draw is one of those that remain, all equally likely.
    """
    size, wanted = len(codes), guesses[:-lag].astype(np.int64)
    times = np.arange(lag, size)
    keys = np.sort(codes.astype(np.int64) * size + np.arange(size))
    # Searching in ascending order is several times faster.
    starts = np.sort(wanted * size + times)
    remaining = np.searchsorted(keys, (starts // size + 1) * size) - np.searchsorted(keys, starts)
    chance = float(np.mean(remaining / (size - starts % size)))
    matches = np.count_nonzero(codes[lag:] == wanted)
    log_ratios = _BETS * matches - len(times) * np.log((1 - chance) + chance * np.exp(_BETS))
    return min(-log_e_value(np.full(len(_BETS), 1 / len(_BETS)), log_ratios) * (1 - 1e-9), 0.0)
