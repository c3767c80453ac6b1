"""What a result holds: the fields that users read, and the costly parts that wait to be asked for."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from urnstat._blas import one_thread
from urnstat._results.effect import ByOutcome, Effect
from urnstat._results.finding import Finding
from urnstat._results.ratios import Ratios
from urnstat._tails.bracket import from_log

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from urnstat._report.plots import Mark

ALPHA = 0.05
"""The level at which a result speaks unless it is given another."""

DistanceBounds = Callable[[float], tuple[float, float]]
"""From the chance of error allowed, to the two ends."""


class Annotations(NamedTuple):
    """What a picture says of a result, at one level."""

    title: str
    marks: list["Mark"]
    findings: list[Finding]
    """The finding that each mark shows."""
    rejected: bool
    aliases: dict[Any, str]


@dataclass(frozen=True)
class Details:
    """What a test tells beside its p-value and findings."""

    distance: DistanceBounds | str
    """Or the reason why this test has no distance."""
    plot: Callable[[Annotations, "Axes | None"], "Axes"]
    null_mean: Callable[[], float] | None = None
    metric: str = "tv"
    ratios: Callable[[], Ratios] | None = None
    by_outcome: ByOutcome | None = None
    named_effects: tuple[Effect, ...] = ()
    """Those that the user asked a summary to give."""
    aliases: dict[Any, str] = field(default_factory=dict)
    """What a picture calls outcomes whose labels are not the user's own."""


@dataclass(frozen=True, repr=False)
class ResultData:
    hypothesis: str
    """What was tested, in words."""
    statistic_name: str
    statistic: float
    """The observed value. For the default test it is that of the omnibus score."""
    samples: int
    """The number of samples: with two samples, in both together."""
    distinct: int
    """The number of distinct outcomes among them."""
    log_pvalue: float
    """The natural log of `pvalue`, which stays finite below 1e-308."""
    method: str
    """How the p-value was computed."""
    _log_low: float
    _details: Details = field(compare=False)
    _find: Callable[[], Sequence[Finding]] = field(compare=False)
    _notes: Callable[[], Sequence[str]] = field(compare=False)
    _about_distance: bool = field(compare=False)
    sample_sizes: tuple[int, int] | None = None
    """With two samples, the size of each."""
    tight: bool = True
    """False if the work ran out of budget, so that `pvalue` is valid but may be well above the true tail."""
    anytime: bool = False
    """Whether the p-value, the findings and all bounds hold at every look at a growing sample together."""

    @property
    def pvalue(self) -> float:
        """The top of `pvalue_bounds`. It is 0 only if the data are impossible under the null hypothesis."""
        return from_log(self.log_pvalue)

    @property
    def pvalue_bounds(self) -> tuple[float, float]:
        """A bracket that holds the true tail."""
        return math.exp(self._log_low), self.pvalue

    @cached_property
    def null_mean(self) -> float | None:
        """What `statistic` averages under the null hypothesis, or None if that has no single answer."""
        return None if self._details.null_mean is None else float(self._details.null_mean())

    @cached_property
    @one_thread()
    def _findings(self) -> Sequence[Finding]:
        return self._find()

    @cached_property
    def _ratios(self) -> Ratios | None:
        return self._details.ratios() if self._details.ratios else None

    @one_thread()
    def _distance_ends(self, error: float) -> tuple[float, float]:
        """They cross only if no distribution explains the counts. The upper end then means nothing."""
        if isinstance(self._details.distance, str):
            raise ValueError(self._details.distance)
        if error not in self._known_ends:
            low, high = self._details.distance(error)
            self._known_ends[error] = min(max(float(low), 0.0), 1.0), float(high)
        return self._known_ends[error]

    @cached_property
    def _known_ends(self) -> dict[float, tuple[float, float]]:
        return {}
