"""The tree that a known distribution would grow."""

import math
from functools import partial
from typing import Any

from urnstat._arguments import check_choice, check_whole
from urnstat._data import Distribution
from urnstat._data.outcomes import Progression
from urnstat._estimation.choices import PAPER_SHAPES
from urnstat._estimation.paper.trees import tree
from urnstat._estimation.result import Estimate
from urnstat._estimation.support import Support
from urnstat._sources import as_reference

_MOST_SAMPLES = 10**15
"""Past this, rounding in the reference's probabilities would decide splits."""
_LOST_TAIL = 1e-9
"""The mass that is left off a reference that has no last outcome."""


def idealized_tree(reference: Any, samples: int, *, shape: str = "decreasing") -> Estimate:
    """Which tree would the greedy rule grow if each interval held exactly its expected count?

    This is the tree of Devroye and Reddad's proof. For a decreasing `reference` on 2^k outcomes it is within
    2.5 sqrt(leaves / samples) of the reference, and up to rounding it has at most
    (24 samples)^(1/3) k^(2/3) leaves. A reference with no last outcome is cut where all but 1e-9 of its
    mass is.

    >>> idealized_tree([8, 4, 2, 2, 1, 1, 1, 1], 100).edges
    array([0, 1, 2, 4, 8])
    """
    check_choice("shape", shape, PAPER_SHAPES)
    samples = check_whole("samples", samples)
    if samples > _MOST_SAMPLES:
        raise ValueError(f"samples is {samples:,}, past the limit of 1e15 for an idealized tree. Use fewer.")
    truth = as_reference(reference)
    start, last = truth._ordered_bounds("idealized_tree")
    if truth._size is None and start != -math.inf:
        last = truth.ppf(1 - _LOST_TAIL)
    starts_at_an_integer = start != -math.inf and start % 1 == 0 and truth._layout.outcomes.integers
    if not starts_at_an_integer or truth._size not in (None, last - start + 1):
        raise ValueError(
            f"An idealized tree needs outcomes that are consecutive integers from a first one, and these, "
            f"from {start} to {last}, are not. Number the outcomes."
        )
    support = Support(Progression(int(start), int(last - start) + 1))
    fit = tree(support.outcomes.size, lambda edges: samples * truth.cdf(support.edges(edges) - 1), shape)
    gap = partial(_known_distance, truth, Distribution._from_pieces(support.edges(fit.edges), *fit[1:]))
    return Estimate(fit, support, None, shape=shape, method="idealized", samples=samples, radius=gap)


def _known_distance(truth: Distribution, fitted: Distribution, _error: float) -> float:
    return fitted._distance(truth)
