"""Statistics by name."""

from collections.abc import Collection

import numpy as np
from numpy.typing import ArrayLike

from urnstat._arguments import not_a_choice
from urnstat._errors import InputError, option
from urnstat._statistics import classical, contingency, omnibus, tuned
from urnstat._statistics.statistic import Statistic
from urnstat._tails.cells import hypergeometric, multinomial

_ONE_SAMPLE = {
    "omnibus": omnibus.one_sample,
    "tv": classical.tv,
    "pearson": classical.pearson,
    "g": classical.g,
    "probability": classical.probability,
    "collisions": classical.collisions,
    "distinct": classical.distinct,
    "singletons": classical.singletons,
}
_UNIFORM_ONLY = ("collisions", "distinct", "singletons")
_TWO_SAMPLE = {
    "omnibus": omnibus.two_sample,
    "tv": contingency.tv,
    "pearson": contingency.pearson,
    "g": contingency.g,
    "probability": contingency.probability,
}


def one_sample(
    name: str, copies: ArrayLike, probabilities: ArrayLike, samples: int, *, epsilon: float | None = None
) -> Statistic:
    """The statistic `name` of `samples` draws, where `copies[i]` outcomes each have `probabilities[i]` > 0.

    `epsilon` tunes the omnibus score to that distance. The other statistics have nothing to tune.
    """
    _check_name(name, _ONE_SAMPLE, "one sample")
    cells = multinomial(int(samples), copies, probabilities)
    if name in _UNIFORM_ONLY and not classical.equal_cells(cells):
        least, most = cells.means.min() / samples, cells.means.max() / samples
        raise InputError(
            option("statistic", name),
            f" needs a uniform reference, but its probabilities run from {least:.6g} to "
            f"{most:.6g}. Use 'auto', 'tv' or 'pearson'.",
        )
    if name == "omnibus" and epsilon is not None:
        return tuned.one_sample(cells, epsilon)
    return _ONE_SAMPLE[name](cells)


def two_sample(name: str, copies: ArrayLike, pooled_counts: ArrayLike, first_total: int) -> Statistic:
    """The statistic `name` of two samples, where `copies[i]` outcomes each have `pooled_counts[i]`.

    A cell's count is its outcome's count in the first sample, which has `first_total` draws.
    """
    _check_name(name, _TWO_SAMPLE, "two samples")
    first, pooled = int(first_total), np.asarray(pooled_counts, dtype=np.int64)
    cells = hypergeometric(first, copies, pooled)
    second = int(cells.copies.astype(np.int64) @ pooled) - first
    return _TWO_SAMPLE[name](contingency.Margins(cells, pooled, first, second))


def _check_name(name: object, known: Collection[str], design: str) -> None:
    if not isinstance(name, str):
        raise TypeError(f"statistic must be a name, such as 'auto', not {name!r}.")
    if name not in known:  # Callers have turned "auto" into a score's name, but users may choose it.
        raise not_a_choice(f"statistic for {design}", name, ["auto", *known])
