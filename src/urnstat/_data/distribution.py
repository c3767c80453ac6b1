"""The public face of a distribution."""

import operator
from collections.abc import Callable
from itertools import islice
from typing import Any

import numpy as np

from urnstat._arrays import Floats
from urnstat._data.counts import Counts
from urnstat._data.distance import distance
from urnstat._data.inputs import read_amounts, read_table, to_array
from urnstat._data.laws.continuous import Continuous, Multiples
from urnstat._data.laws.from_functions import GivenLaw
from urnstat._data.laws.from_scipy import is_scipy, scipy_law
from urnstat._data.laws.from_torch import from_torch
from urnstat._data.laws.law import Law
from urnstat._data.laws.pieces import Pieces
from urnstat._data.laws.subsets import Subsets
from urnstat._data.laws.table import Categorical, make_table
from urnstat._data.layout import Layout
from urnstat._data.weights import even_law, is_size, logit_law, weighted_law
from urnstat._labels.integers import Array, overflow_safe
from urnstat._labels.values import is_numeric, label_at, number_array, objects, plain, show, tidy_numbers


class Distribution:
    """A probability for each outcome.

    `weights` is a sequence for the outcomes ``0..n-1``, a mapping, a labelled Series, or a SciPy or PyTorch
    distribution, discrete or continuous. Weights that total within 0.01 of 1, or above 1.1, are
    rescaled. Any other total suggests a lost outcome, and is an error unless `normalize` is true.

    >>> die = Distribution({1: 1, 2: 1, 3: 1, 4: 1, 5: 1, 6: 3})
    >>> die.pmf(6), die.cdf(4), die.ppf(0.5)
    (0.375, 0.5, 4)
    >>> die.clip(high=3).pmf([1, 2, 3, 4])
    array([0.125, 0.125, 0.75 , 0.   ])
    """

    _law: Law
    _given: GivenLaw | None = None
    """Stands in for the law, if a function gives each draw its own."""
    _is_support = False
    """Whether it only lists what can occur, so that any other sample is bad input rather than evidence."""
    _unnamed = False
    """Whether it was given as a number of outcomes, whose labels may then be anything."""
    _positional = False
    """Whether its outcomes are ``0..n-1`` for want of labels."""
    _as_outcomes: frozenset[int] = frozenset()
    """The weights, if they were a bare list of distinct integers, which may have been meant as outcomes."""

    def __init__(self, weights: Any, *, normalize: bool = False) -> None:
        weights = from_torch(weights)
        if isinstance(weights, GivenLaw):
            weights = _of_function(weights)
        if isinstance(weights, Distribution):
            self._law, self._unnamed = weights._law, weights._unnamed
        elif is_scipy(weights):
            self._law = scipy_law(weights)
        else:
            labels, amounts = read_table(
                weights.to_dict() if isinstance(weights, Counts) else weights, "weights"
            )
            self._law = weighted_law(labels, amounts, normalize=normalize, distinct=isinstance(weights, dict))
            self._positional = labels is None

    @staticmethod
    def uniform(support: Any) -> "Distribution":
        """Equal probability on a range, a collection of labels, or `n` outcomes.

        A range or a number takes no memory that grows with it. With a number, integer samples must lie in
        ``range(n)``, and any other labels count as `n` unnamed outcomes.

        >>> Distribution.uniform(2**64).cdf(2**62 - 1)
        0.25
        """
        made = _of(even_law(support))
        made._is_support, made._unnamed = True, is_size(support)
        return made

    @staticmethod
    def subsets(items: Any, k: int) -> "Distribution":
        """`k` of the items, drawn without replacement, with every set equally likely.

        `items` is a range, a collection of labels, or a number `n` for ``range(n)``. An outcome is a row, in
        any order.

        >>> Distribution.subsets(range(1, 6), 2).pmf((4, 1))
        0.1
        """
        return _of(Subsets(even_law(items), k))

    @staticmethod
    def from_logits(logits: Any) -> "Distribution":
        """The softmax of an array or tensor of any float type and device, computed in float64.

        Only a logit of ``-inf`` means probability 0. One whose probability underflows gets 1e-300.

        >>> Distribution.from_logits([0.0, 0.0, float("-inf")]).pmf([0, 1, 2])
        array([0.5, 0.5, 0. ])
        """
        return _of(logit_law(logits))

    @staticmethod
    def from_cdf(cdf: Callable[[Floats], Any], bounds: Any = None) -> "Distribution":
        """The continuous law with this distribution function, which takes and gives arrays.

        `bounds` are the ends of the support, and either may be None. A value beyond them is impossible. A
        function that jumps, falls, or does not run from 0 to 1 is refused.

        >>> Distribution.from_cdf(lambda x: x**2, bounds=(0, 1)).ppf(0.25)
        0.5
        """
        return _of_function(GivenLaw.read(cdf, bounds))

    @staticmethod
    def from_log_density(f: Callable[[Floats], Any], bounds: Any = None) -> "Distribution":
        """The continuous law whose log density is `f`, up to a constant. `bounds` are as in `from_cdf`.

        The density is integrated numerically. Tests allow for the error of that, which is estimated and not
        proven, and a density for which it is too large is refused.

        >>> round(Distribution.from_log_density(lambda x: -x, bounds=(0, None)).cdf(1), 9)
        0.632120559
        """
        return _of_function(GivenLaw.read(f, bounds, is_log_density=True))

    def pmf(self, x: Any) -> Any:
        """The probability of the outcome `x`, or of each one in a list or array. A tuple is one outcome."""
        return elementwise(self._law.pmf, x)

    def cdf(self, x: Any) -> Any:
        """The probability of an outcome at or below `x`, or below each number in a list or array."""
        self._ordered_bounds("cdf")

        def checked(numbers: Array) -> Floats:
            if not is_numeric(numbers):
                raise ValueError(f"cdf needs numbers, and no missing ones, not {show(numbers)}.")
            return self._law.cdf(numbers)

        return elementwise(checked, x)

    def ppf(self, q: Any) -> Any:
        """The least possible outcome at which `cdf` reaches `q`, or each probability in a list or array."""
        self._ordered_bounds("ppf")
        quantiles = to_array(q).astype(float)
        flat = quantiles.ravel()
        if (outside := ~((flat >= 0) & (flat <= 1))).any():
            raise ValueError(f"ppf needs probabilities from 0 to 1, not {flat[outside][0]}.")
        at_end = (flat == 0) | (flat == 1)
        outcomes = self._law.ppf(np.where(at_end, 0.5, flat))
        if at_end.any():
            law = self._law
            ends = (
                law.bounds
                if isinstance(law, Continuous)
                else law.layout.outcomes.span(0, law.layout.size - 1)
            )
            outcomes = outcomes.astype(object)
            outcomes[flat == 0], outcomes[flat == 1] = ends
            outcomes = number_array(outcomes.tolist())
        return outcomes.reshape(quantiles.shape) if quantiles.ndim else label_at(outcomes, 0)

    def rvs(self, size: int | tuple[int, ...], rng: Any = None) -> Array:
        """Independent draws. `rng` is a NumPy generator or a seed."""
        shape = tuple(map(operator.index, size if isinstance(size, tuple) else (size,)))
        if min(shape, default=0) < 0:
            raise ValueError(f"size must be 0 or more, not {size}.")
        drawn = self._law.sample(int(np.prod(shape)), np.random.default_rng(rng))
        return drawn.reshape(shape + drawn.shape[1:])

    def clip(self, low: Any = None, high: Any = None) -> "Distribution":
        """The distribution of the outcome clipped to `low` and `high`, for a class such as "10 or more"."""
        lowest, highest = self._ordered_bounds("clip")
        low, high = -np.inf if low is None else plain(low), np.inf if high is None else plain(high)
        if not is_numeric(objects([low, high])) or low > high:
            raise ValueError(f"clip needs two numbers with low <= high, not {low!r} and {high!r}.")
        low, high = (min(max(end, low), high) for end in (lowest, highest))
        return _of(self._law.clip(low, high) if low < high else make_table([low], np.ones(1)))

    def rounded(self, step: float) -> "Distribution":
        """The discrete law of a continuous distribution's values, rounded to the nearest multiple of `step`.

        >>> from scipy.stats import uniform
        >>> Distribution(uniform(0, 1)).rounded(0.25).pmf([0, 0.25, 0.3])
        array([0.125, 0.25 , 0.   ])
        """
        if not isinstance(self._law, Continuous):
            raise ValueError("Only a continuous distribution can be rounded, and this one is discrete.")
        return _of(self._law.rounded(step))

    def __repr__(self) -> str:
        name, law = type(self).__name__, self._law
        if isinstance(law, Subsets):
            return f"<{name} on the {law}>"
        if isinstance(law, Categorical):
            items = ((law.outcomes.label(i), p) for i, p in enumerate(law.probabilities))
            shown = ", ".join(f"{label!r}: {p:.4g}" for label, p in islice(items, 10))
            return f"{name}({{{shown}{', ...' if law.outcomes.size > 10 else ''}}})"
        low, high = self._ordered_bounds("repr")
        kind = f"multiples of {float(law.step)}" if isinstance(law, Multiples) else "integers"
        return (
            f"<{name} on the {'real numbers' if isinstance(law, Continuous) else kind} from {low} to {high}>"
        )

    @property
    def _layout(self) -> Layout:
        return self._law.layout

    @property
    def _size(self) -> int | None:
        return self._law.size

    @property
    def _bounds(self) -> tuple[Any, Any] | None:
        return self._law.bounds

    def _ordered_bounds(self, method: str) -> tuple[Any, Any]:
        if self._law.bounds is None:
            last = self._layout.outcomes.label(self._layout.size - 1)
            raise ValueError(
                f"{method} needs ordered outcomes, and labels such as {show([last])} have no order. "
                "Number the outcomes."
            )
        return self._law.bounds

    def _distance(self, other: "Distribution") -> float:
        return distance(self._law, other._law)

    def _set_pieces(self, edges: Any, first: Any, last: Any = None) -> None:
        """Becomes linear on each piece ``edges[i] <= x < edges[i + 1]``, from `first[i]` to `last[i]`."""
        first = np.asarray(first, dtype=float)
        self._law = Pieces(
            overflow_safe(edges), first, first if last is None else np.asarray(last, dtype=float)
        )

    def _set_listed(self, labels: Any, probabilities: Any) -> None:
        self._law = make_table(labels, np.asarray(probabilities, dtype=float))

    @staticmethod
    def _from_pieces(edges: Any, first: Any, last: Any = None) -> "Distribution":
        made = Distribution.__new__(Distribution)
        made._set_pieces(edges, first, last)
        return made

    @staticmethod
    def _from_rows(labels: Any, weights: Any, normalize: bool = False) -> "Distribution":
        """From labels that may repeat or be missing, each with a weight."""
        return _of(weighted_law(labels, read_amounts(weights, "weights"), normalize=normalize))


def _of(law: Law) -> Distribution:
    made = Distribution.__new__(Distribution)
    made._law = law
    return made


class _ForEachDraw(Distribution):
    """Its function holds arrays of parameters, so it is no one law."""

    def __init__(self, given: GivenLaw) -> None:
        self._given = given

    @property
    def _law(self) -> Law:  # type: ignore[override]
        raise ValueError("This distribution has parameters for each of several draws. Use per_draw_test.")

    def __repr__(self) -> str:
        return "<Distribution for each draw>"


def _of_function(given: GivenLaw) -> Distribution:
    return _ForEachDraw(given) if given.varies else _of(given.law())


def elementwise(function: Callable[[Array], Floats], x: Any) -> Any:
    """Applies a function of a flat array of labels to one label, a list or an array."""
    if hasattr(x, "__array__") and not isinstance(x, np.generic):
        array = to_array(x)
        shape, flat = array.shape, array.ravel()
    elif isinstance(x, list | range):
        shape, flat = (len(x),), objects(x)
    else:
        shape, flat = (), objects([x])
    if flat.dtype.kind in "iubf" and not np.any(flat != flat):
        labels = tidy_numbers(flat)
    else:
        labels = objects([plain(label) for label in flat])
        labels = number_array(labels.tolist()) if is_numeric(labels) else labels
    masses = function(labels)
    return masses.reshape(shape) if shape else float(masses[0])
