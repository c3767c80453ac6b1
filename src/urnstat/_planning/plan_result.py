"""A plan as users see it, and what it needs of the test that it stands for."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np

from urnstat._planning.arguments import LEAST_ERROR
from urnstat._planning.power_curves import Curves
from urnstat._report import words
from urnstat._report.words import rounded_up

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Rng = np.random.Generator | int | None


class Phrases(NamedTuple):
    """The parts of a plan's summary that depend on its test."""

    test: str
    support: str
    false_alarm: str
    """The start of a sentence: what may be rejected wrongly."""
    miss: str
    """The start of a sentence: what may pass wrongly."""


class PlannedTest(Protocol):
    """What a `Plan` needs of its test, which must pickle."""

    def rejects(self, plan: "Plan", data: object, rng: Rng) -> bool: ...

    def lower_bound(self, plan: "Plan") -> int: ...

    def curves(self, plan: "Plan") -> Curves: ...

    def phrases(self, plan: "Plan") -> Phrases: ...


@dataclass(frozen=True, repr=False)
class Plan:
    """A test for a fixed number of samples, with proven errors. Print it for a summary."""

    sample_sizes: tuple[int, ...]
    """The size of each sample: one number, or two."""
    epsilon: float
    alpha: float
    beta: float
    false_alarm: float
    """A bound on the chance of rejecting the reference's own samples. It is at most `alpha`."""
    miss: float
    """A bound on the chance of passing any distribution at least `epsilon` away. It is at most `beta`."""
    statistic: str
    method: str
    _test: PlannedTest = field(compare=False)
    blocks: int = 1
    """How many blocks of samples vote. It is 1 unless the method is "amplified"."""

    @property
    def samples(self) -> int:
        """The samples in all."""
        return sum(self.sample_sizes)

    @cached_property
    def lower_bound(self) -> int:
        """No test at all can keep both errors within `alpha` and `beta` with fewer samples than this.

        For two samples it counts both, split in the same ratio.
        """
        # A bound for a larger miss holds for a miss of 0 too, which has no logarithm.
        return self._test.lower_bound(replace(self, beta=max(self.beta, LEAST_ERROR)))

    def rejects(self, data: Any, rng: Rng = None) -> bool:
        """Runs the planned test on exactly `samples` samples or their counts, or on a pair of such.

        "goldreich" and "amplified" are randomized, and draw from `rng`. "direct" is not: it is
        ``identity_test(data, reference, statistic=..., epsilon=...).pvalue <= alpha``, or for two samples
        ``two_sample_test(*data, epsilon=...).pvalue <= alpha``.
        """
        return self._test.rejects(self, data, rng)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draws the miss against the number of samples, for a few statistics. Needs Matplotlib."""
        from urnstat._report.plots import plot_errors, require_matplotlib

        require_matplotlib()
        title = f"Miss at distance {self.epsilon:.3g}, with false alarms at most {self.alpha:.2g}"
        return plot_errors(self._test.curves(self), chosen=(self.samples, self.miss), title=title, ax=ax)

    def to_dict(self) -> dict[str, Any]:
        """The attributes, ready for JSON."""
        names = ["samples", "epsilon", "alpha", "beta", "false_alarm", "miss", "lower_bound"]
        values = {name: getattr(self, name) for name in [*names, "statistic", "method", "blocks"]}
        return values | {"sample_sizes": list(self.sample_sizes)}

    def __str__(self) -> str:
        phrases = self._test.phrases(self)
        first, second = words.counted(self.sample_sizes[0], "sample"), self.sample_sizes[-1]
        fewest = words.counted(self.lower_bound, "sample")
        if len(self.sample_sizes) == 1:
            take = f"{first} from one source"
        elif self.sample_sizes[0] == second:
            take, fewest = f"{first} from each of two sources, {self.samples:,} in all", f"{fewest} in all"
        else:
            take = f"{first} from the first source and {second:,} from the second, {self.samples:,} in all"
            fewest += " in all, in this ratio"
        return (
            f"Take {take}, for {phrases.test}.\n"
            f"{phrases.support}.\n"
            f"{phrases.false_alarm} with probability at most {rounded_up(self.false_alarm)}.\n"
            f"{phrases.miss} with probability at most {rounded_up(self.miss)}.\n"
            f"No test can do this with fewer than {fewest}."
        )

    def __repr__(self) -> str:
        sizes = f", sample_sizes={self.sample_sizes}" if len(self.sample_sizes) > 1 else ""
        return (
            f"Plan(samples={self.samples}{sizes}, epsilon={self.epsilon:.6g}, "
            f"false_alarm={rounded_up(self.false_alarm)}, miss={rounded_up(self.miss)}, "
            f"statistic={self.statistic!r}, method={self.method!r})"
        )
