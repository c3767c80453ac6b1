"""The p-value of a few statistics that are calibrated together, by listing or by simulating samples.

Each statistic is first turned into its own tail, among the samples at hand. The weighted sum of the
reciprocals of those tails is then one statistic, and its tail is the p-value. Bonferroni would charge for
each statistic in full, but this charges only for what they do not share.

Simulated samples and the observed one are exchangeable under the null hypothesis, so the share of them that
is at least as extreme is a valid p-value, on average over the seed. The seed is a hash of the data: the
answer is the same on every run, and no one seed's luck serves every user.
"""

import math
from collections.abc import Callable, Sequence
from hashlib import blake2b
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from urnstat._arrays import Floats
from urnstat._tails.bracket import Bracket

Samples = NDArray[Any]
"""One sample for each index of the first axis."""
Statistics = Callable[[Samples], Sequence[Floats]]
"""Each statistic's value on every sample. Larger is more extreme."""

MOST_LISTED = 4000
"""With no more samples than this, they are listed. The more there are, the more the seed's luck evens out."""
_ROUNDS = ((99, 0.25), (400, 0.13), (1500, 0.0))
"""How many more samples each round draws, and the p-value above which it is the last."""
_COSTLY_ROUNDS = ((99, 0.25), (200, 0.12), (400, 0.0))


def simulated_tail(
    observed: Samples,
    draw: Callable[[np.random.Generator, int], Samples],
    statistics: Statistics,
    weights: ArrayLike,
    seed: Sequence[ArrayLike],
    *,
    costly: bool = False,
) -> Bracket:
    """`draw(rng, size)` gives samples from the null hypothesis. `seed` is all the data, as a few arrays.

    An unremarkable sample is settled by the first few draws. That keeps the level a, since the answer is at
    most a only if the p-value of the first round whose bar is below a is. Fewer are drawn where they
    are `costly`, which must depend on the null hypothesis alone.
    """
    rng, values = seeded_generator(seed), _values(statistics, observed[None])
    for size, bar in _COSTLY_ROUNDS if costly else _ROUNDS:
        values = np.concatenate([values, _values(statistics, draw(rng, size))], axis=1)
        chances = np.full(values.shape[1], 1 / values.shape[1])
        joint = _joint(values, chances, weights)
        pvalue = float(np.mean(joint >= joint[0]))
        if pvalue > bar:
            break
    return Bracket.at(math.log(pvalue), "simulation")


def listed_tail(
    observed: Samples, samples: Samples, chances: Floats, statistics: Statistics, weights: ArrayLike
) -> Bracket:
    """The same from every possible sample, with its chance under the null hypothesis. It is exact."""
    joint = _joint(_values(statistics, samples), chances, weights)
    (own,) = joint[(samples == observed).reshape(len(samples), -1).all(axis=1)]
    pvalue = float(chances[joint >= own].sum()) * (1 + 1e-9)
    return Bracket.at(math.log(min(max(pvalue, 1e-300), 1.0)), "enumeration")


def seeded_generator(seed: Sequence[ArrayLike]) -> np.random.Generator:
    digest = blake2b(digest_size=16)
    for part in seed:
        digest.update(np.ascontiguousarray(part, dtype="<f8").data)
    return np.random.default_rng(int.from_bytes(digest.digest()))


def _values(statistics: Statistics, samples: Samples) -> Floats:
    """In single precision, so that values which differ only by rounding tie."""
    return np.array(statistics(samples)).clip(-1e38, 1e38).astype(np.float32)


def _joint(values: Floats, chances: Floats, weights: ArrayLike) -> Floats:
    joint = np.zeros(len(chances))
    for own, weight in zip(values, np.asarray(weights), strict=True):
        order = np.argsort(own)
        ascending, at_least = own[order], np.cumsum(chances[order][::-1])[::-1]
        joint[order] += weight / np.maximum(at_least[np.searchsorted(ascending, ascending)], 1e-30)
    return joint.astype(np.float32)
