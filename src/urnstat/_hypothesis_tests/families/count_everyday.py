"""A Poisson or binomial family's part for everyday levels: a few statistics of the histogram, given the sum.

Only samples whose values are all within reach of the mean are weighed. The test is conditional on that too,
and any other sample gets no p-value from it.
"""

import math
from functools import partial

import numpy as np
from scipy.special import gammaln, kl_div, softmax, xlogy

from urnstat._arrays import Floats, Ints
from urnstat._hypothesis_tests.families.counts import CountSample
from urnstat._results.combining import adjusted
from urnstat._tails import Bracket
from urnstat._tails.score_table import spans
from urnstat._tails.simulation import MOST_LISTED, listed_tail, simulated_tail

_REACH = 8
"""In standard deviations, and as many values more."""
_BINS_A_DEVIATION = 8
_COSTLY_WORK, _MOST_WORK = 300, 1000
"""The work for one random sample, in values dealt, past which fewer are drawn, and past which none are."""
_POOLED_MEAN = 5
_WEIGHTS = 2.3, 1.2, 1.0, 0.3, 0.3, 0.2
"""Of the statistics, in the order of `_statistics`."""


def everyday_weight(sample: CountSample) -> float:
    """Its weight at levels above 0.001, or 0 if random samples would cost too much."""
    return 0.97 if min(_work(sample)) <= _MOST_WORK else 0.0


def _work(sample: CountSample) -> tuple[float, float]:
    """Of dealing the sum, which NumPy does for under a billion trials, and of drawing Poisson counts."""
    dealing = sample.size if sample.size * (sample.trials or 0) < 10**9 else math.inf
    return dealing, _tries(sample) * 5 * (math.sqrt(sample.variance) + 1)


def _tries(sample: CountSample) -> float:
    """About how many sets of Poisson counts are drawn for each that is kept."""
    return 1 + 2.5 * sample.variance


def everyday_tail(sample: CountSample) -> Bracket | None:
    deviation = math.sqrt(sample.variance)
    reach, width = _REACH * (deviation + 1), math.ceil(deviation / _BINS_A_DEVIATION)
    low, high = max(int(sample.mean - reach), 0), min(int(sample.mean + reach), sample.trials or sample.total)
    values = np.arange(low, high + 1, width)
    if sample.values[0] < low or sample.values[-1] > high:
        return None
    observed = np.bincount((sample.values - low) // width, sample.counts, len(values)).astype(np.int64)
    middles = np.minimum(values + width // 2, high)
    chances = np.maximum(sample.chances(middles), 1e-200)
    expected = sample.size * chances / chances.sum()
    statistics = partial(_statistics, values + (width - 1) / 2 - sample.mean, expected)
    if width == 1 and (listed := _every_histogram(sample, values)) is not None:
        log_chances = listed @ np.log(chances) - gammaln(listed + 1).sum(axis=1)
        tail = listed_tail(observed, listed, softmax(log_chances), statistics, _WEIGHTS)
    else:
        dealing, counting = _work(sample)
        if dealing < counting:
            propose = partial(_dealt, sample, low, high, width)
        else:
            propose = partial(_poisson_counts, sample, values, expected)

        def draw(rng: np.random.Generator, size: int) -> Ints:
            kept = propose(rng, size)
            while len(kept) < size:
                kept = np.concatenate([kept, propose(rng, size)])
            return kept[:size]

        seed, costly = [sample.values, sample.counts], min(dealing, counting) > _COSTLY_WORK
        tail = simulated_tail(observed, draw, statistics, _WEIGHTS, seed, costly=costly)
    return adjusted(tail, 1.0, "textbook statistics together")


def _statistics(offsets: Floats, expected: Floats, histograms: Ints) -> list[Floats]:
    """Too much spread, too little, pooled Pearson, the zeros, the clearest value and the largest."""
    squares = (histograms - expected) @ offsets**2
    starts = _pooled(expected)
    seen, due = np.add.reduceat(histograms, starts, axis=1), np.add.reduceat(expected, starts)
    largest = len(expected) - (histograms[:, ::-1] > 0).argmax(axis=1)
    clearest = kl_div(seen, due).max(axis=1)
    pearson, zeros = (seen - due) ** 2 @ (1 / due), histograms[:, 0] - expected[0]
    return [squares, -squares, pearson, zeros, clearest, largest]


def _pooled(expected: Floats) -> list[int]:
    """The first bin of each range, where each range expects a few observations."""
    least, starts, held = min(_POOLED_MEAN, expected.sum() / 10), [0], 0.0
    for index, (own, left) in enumerate(zip(expected, np.cumsum(expected[::-1])[::-1], strict=True)):
        if min(held, left) >= least:
            starts, held = [*starts, index], 0.0
        held += own
    return starts


def _every_histogram(sample: CountSample, values: Ints) -> Ints | None:
    """All counts of these consecutive values with the sample's size and sum, unless they are too many."""
    counts = np.zeros((1, 0), dtype=np.int64)
    size, total = np.array([sample.size]), np.array([sample.total - sample.size * values[0]])
    for step in range(len(values) - 1, 0, -1):
        least = np.maximum(total - size * (step - 1), 0)
        choices = np.minimum(size, total // step) - least + 1
        if choices.sum(dtype=float) > MOST_LISTED:
            return None
        _, parents, ranks = spans(choices)
        taken = least[parents] + ranks
        counts = np.column_stack([taken, counts[parents]])
        size, total = size[parents] - taken, total[parents] - step * taken
    return np.column_stack([size, counts])


def _dealt(sample: CountSample, low: int, high: int, width: int, rng: np.random.Generator, size: int) -> Ints:
    """Up to `size` histograms, by dealing the sum to the observations."""
    if sample.trials:
        dealt = rng.multivariate_hypergeometric(np.full(sample.size, sample.trials), sample.total, size)
    else:
        dealt = rng.multinomial(sample.total, np.full(sample.size, 1 / sample.size), size)
    dealt, bins = dealt[(dealt.min(axis=1) >= low) & (dealt.max(axis=1) <= high)], (high - low) // width + 1
    cells = (dealt - low) // width + np.arange(len(dealt))[:, None] * bins
    return np.bincount(cells.ravel(), minlength=len(dealt) * bins).reshape(-1, bins)


def _poisson_counts(
    sample: CountSample, values: Ints, expected: Floats, rng: np.random.Generator, size: int
) -> Ints:
    """About `size` histograms, at a cost that does not grow with the sample.

    They are independent Poisson counts, given their size and sum. Those two settle the counts of the two
    values beside the mean, so the others are drawn, and kept in proportion to the chance of those two.
    """
    at = int(sample.mean) - int(values[0])
    pair, means = slice(at, at + 2), expected[at : at + 2]
    counts = rng.poisson(expected, (math.ceil(size * _tries(sample)), len(values)))
    counts[:, pair] = 0
    counts[:, at + 1] = sample.total - sample.size * values[at] - counts @ (values - values[at])
    counts[:, at] = sample.size - counts.sum(axis=1)
    counts = counts[counts[:, pair].min(axis=1) >= 0]
    own, modes = counts[:, pair], np.floor(means)
    log_ratios = xlogy(own - modes, means) - gammaln(own + 1) + gammaln(modes + 1)
    return counts[rng.random(len(counts)) < np.exp(log_ratios.sum(axis=1))]
