"""The total variation distance between two laws, in time that follows their listed outcomes or pieces."""

import math

import numpy as np

from urnstat._arrays import Floats
from urnstat._data.alignment import as_sample, respell
from urnstat._data.counts import MOST_SAMPLES
from urnstat._data.laws.continuous import Continuous, Multiples, in_whole_steps
from urnstat._data.laws.even import Even
from urnstat._data.laws.law import Curve, Law
from urnstat._data.laws.table import Categorical
from urnstat._labels.duplicates import distinct
from urnstat._labels.integers import Array, first_true, overflow_safe
from urnstat._labels.matching import match
from urnstat._labels.values import comparable

_NAMES = ("the first reference", "the second")


def distance(p: Law, q: Law) -> float:
    """Half the sum, over all outcomes, of the difference in probability."""
    if isinstance(p, Categorical) and isinstance(q, Categorical) and _list_the_same(p, q):
        value = float(np.abs(p.probabilities - q.probabilities).sum() / 2)
    elif isinstance(p, Categorical) and isinstance(q, Categorical):
        sides = as_sample(p), as_sample(q)
        first, second = match(*sides, names=_NAMES).totals(*sides) / MOST_SAMPLES
        value = float(np.abs(first - second).sum() / 2)
    elif isinstance(p, Categorical):
        value = _from_table(p, q, _NAMES)
    elif isinstance(q, Categorical):
        value = _from_table(q, p, _NAMES[::-1])
    elif isinstance(p, Curve) and isinstance(q, Curve):
        value = _between_curves(p, q)
    elif isinstance(p, Even) and isinstance(q, Even):
        value = 1 - _shared(p, q) / max(p.size, q.size)
    elif isinstance(p, Continuous | Multiples) or isinstance(q, Continuous | Multiples):
        value = distance(*in_whole_steps(p, q))
    else:
        value = distance(*(law.expand() if isinstance(law, Even) else law for law in (p, q)))
    return min(value, 1.0)


def _list_the_same(p: Categorical, q: Categorical) -> bool:
    """Whether both list the same integers, so that there is nothing to match."""
    a, b = p.outcomes.labels, q.outcomes.labels
    alike = a.dtype.kind == b.dtype.kind == "i" and len(p.probabilities) == len(q.probabilities)
    return alike and np.array_equal(a, b)


def _from_table(table: Categorical, other: Law, names: tuple[str, str]) -> float:
    """The distance is also the table's total excess over the other, and only its own outcomes have any."""
    labels, amounts, missing = respell(as_sample(table), other, names)
    return float(np.maximum(amounts / MOST_SAMPLES - other.pmf(labels), 0).sum() + missing / MOST_SAMPLES)


def _shared(p: Even, q: Even) -> int:
    """How many integers two progressions share, by the Chinese remainder theorem."""
    (start, step), (other_start, other_step) = ((law.outcomes.start, law.outcomes.step) for law in (p, q))
    common = math.gcd(step, other_step)
    if (other_start - start) % common:
        return 0
    member = start + step * ((other_start - start) // common * pow(step // common, -1, other_step // common))
    low, high = max(start, other_start), min(p.bounds[1], q.bounds[1])
    period = math.lcm(step, other_step)
    return max((high - member) // period - (low - 1 - member) // period, 0)


def _between_curves(p: Curve, q: Curve) -> float:
    cuts = crossings(p, q) - 1
    return float(np.abs(np.diff(p.cdf(cuts) - q.cdf(cuts), prepend=0.0, append=0.0)).sum() / 2)


def crossings(p: Curve, q: Curve) -> Array:
    """The edges of both curves and the points where they cross, so that one is on top in each part."""

    def excess(x: Array) -> Floats:
        return p.pmf(x) - q.pmf(x)

    edges = overflow_safe(distinct(*comparable(p.edges, q.edges)))
    lows, highs = edges[:-1], edges[1:] - 1
    signs = np.sign(excess(lows))
    crossed = signs * np.sign(excess(highs)) < 0
    changes = first_true(lambda x: np.sign(excess(x)) != signs[crossed], lows[crossed], highs[crossed])
    return distinct(edges, changes)
