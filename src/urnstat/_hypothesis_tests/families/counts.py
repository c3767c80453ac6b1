"""A sample of whole numbers, and its law given its sum."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from urnstat._arrays import Floats, Ints
from urnstat._data import Distribution
from urnstat._errors import InputError, Wording
from urnstat._labels.values import integers_among, show
from urnstat._sources.counting import is_value_counts
from urnstat._sources.rules import as_counts, refuse_histogram
from urnstat._tails import Cells, hypergeometric, multinomial, single
from urnstat._tails.masses import log_pmf


@dataclass(frozen=True, eq=False)
class CountSample:
    """Distinct values in ascending order, and how often each was seen."""

    values: Ints
    counts: Ints
    trials: int | None

    @cached_property
    def size(self) -> int:
        return int(self.counts.sum())

    @cached_property
    def total(self) -> int:
        return int(self.values @ self.counts)

    @property
    def mean(self) -> float:
        return self.total / self.size

    @property
    def variance(self) -> float:
        """That of the fitted member."""
        return self.mean * (1 - self.mean / self.trials) if self.trials else self.mean

    @property
    def fitted(self) -> str:
        if self.trials:
            return f"binomial({self.trials}, {self.mean / self.trials:.4g})"
        return f"Poisson({self.mean:.{max(4, len(str(self.total)) // 2 + 2)}g})"

    @property
    def is_settled(self) -> bool:
        """Whether all samples with this size and sum are the same but for their order."""
        full = self.trials is not None and self.size * self.trials - self.total < 2
        return self.size == 1 or self.total < 2 or self.trials == 1 or full

    @cached_property
    def cells(self) -> Cells:
        if self.trials:
            return hypergeometric(self.total, [self.size], [self.trials])
        return multinomial(self.total, [self.size], [1.0])

    @property
    def squares(self) -> float:
        return float((self.values - self.mean) ** 2 @ self.counts)

    @property
    def dispersion(self) -> float:
        """Fisher's index: the sum of squares about the mean, over the fitted variance."""
        return self.squares / self.variance if self.variance else 0.0

    @property
    def null_dispersion(self) -> float:
        """The mean of that index, given the sum."""
        balls = self.size * self.trials if self.trials else math.inf
        return (self.size - 1) / (1 - 1 / balls) if self.variance else 0.0

    def pairs(self, _: Ints, counts: Ints) -> Floats:
        """A square in small whole numbers. Given the sum, it ranks samples as any other square does."""
        gaps = counts - float(self.total // self.size)
        return gaps * (gaps - 1) / 2

    def observed(self, score: Callable[[Ints, Ints], Floats]) -> float:
        return float(score(np.zeros_like(self.values), self.values) @ self.counts)

    def chances(self, values: Ints) -> Floats:
        """The fitted member's probabilities of these values."""
        return np.exp(log_pmf(self.cells, np.zeros_like(values), values))

    def log_tail(self, value: int, *, upper: bool) -> float:
        """Of one observation, given the sum."""
        if self.trials:
            balls = self.size * self.trials
            return float(single.log_hypergeometric_tail(value, self.total, self.trials, balls, upper=upper))
        return float(single.log_binomial_tail(value, self.total, 1 / self.size, upper=upper))


def read_sample(data: Any, trials: int | None) -> CountSample:
    counts = as_counts(data, None if trials is None else Distribution.uniform(trials + 1))._measured()
    refuse_histogram(data, counts)
    labels = counts._labels
    if counts._missing:
        raise InputError(
            f"{counts._missing:,} of the observations are missing. ",
            Wording("Leave them out", "Pass --drop-missing"),
            ".",
        )
    values, whole = integers_among(labels)
    if not whole.all() or values[0] < 0:
        wrong = labels[~whole] if not whole.all() else labels[:1]
        # One word keeps a whole column as text, and is the value to name.
        wrong = np.array([label for label in wrong if not str(label).isdecimal()] or wrong)
        raise ValueError(f"Observations must be whole numbers, 0 or more, not {show(wrong)}.")
    if trials is not None and values[-1] > trials:
        raise InputError(
            f"The value {values[-1]:,} is more than the {trials:,} trials. If these are the counts of "
            "each value, pass ",
            Wording("Counts(data)", "--count-column"),
            ".",
        )
    if max(values.astype(float) @ counts._counts, counts.total * (trials or 0)) >= 2**53:
        raise ValueError("The observations, or their trials, add up past the limit of 2**53. Use fewer.")
    sample = CountSample(values.astype(np.int64), counts._counts, trials)
    if is_value_counts(data) and _is_flat(sample):
        raise ValueError(
            f"The counts of {show(labels)} are all about the same, so each count may be one observation, "
            "such as a day's events. If so, pass count(series.to_numpy()), with any zeros put back. If they "
            "say how often each value was observed, pass Counts(series)."
        )
    return sample


def _is_flat(sample: CountSample) -> bool:
    """Whether the values are far too spread for the family, and their counts thin out at neither end."""
    counts, third = sample.counts, len(sample.counts) // 3
    clearly_wide = sample.dispersion > sample.size + 4 * math.sqrt(2 * sample.size)  # standard deviations
    if third < 2 or counts.mean() < 2 or not clearly_wide:
        return False
    return bool(min(counts[:third].mean(), counts[-third:].mean()) > 0.7 * counts.mean())
