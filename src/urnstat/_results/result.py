"""What a test returns."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NoReturn

from urnstat._arguments import check_fraction, error_of
from urnstat._report import words
from urnstat._report.strict_json import for_json
from urnstat._results.finding import Finding
from urnstat._results.verdict import Interval, Verdict
from urnstat._tails.bracket import Bracket, from_log

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from urnstat._results.ratios import Ratios

__all__ = ["ALPHA", "EVERY_LOOK", "Details", "Finding", "Interval", "Result", "Verdict"]

ALPHA = 0.05
"""The level at which a result speaks unless it is given another."""
_STRONG = 0.001
"""Evidence is called strong from this p-value down."""
_METRIC_NAMES = {"tv": "Total variation distance", "interval": "Distance on intervals"}
EVERY_LOOK = "These numbers hold at every look together, so you may stop whenever you like."
_DEPENDENT = (
    "The counts are too even for independent draws from any distribution, so the draws seem dependent, "
    "as from a generator that never repeats. The distance then has no upper end."
)


@dataclass(frozen=True)
class Details:
    """The parts of a result that are computed only when asked for."""

    findings: Callable[[], Sequence[Finding]]
    distance: Callable[[float], tuple[float, float]] | str
    """From the chance of error allowed to the two ends; or the reason why this test has no distance."""
    plot: Callable[["Result", float, "Axes | None"], "Axes"]
    """Draws the result at a level."""
    null_mean: Callable[[], float] | None = None
    metric: str = "tv"
    notes: Callable[[], Sequence[str]] = tuple
    """Sentences that end the summary."""
    about_distance: bool = True
    """False if the p-value is that of the draws' order, so that a small one does not rule out distance 0."""
    ratios: Callable[[], "Ratios"] | None = None
    aliases: dict[Any, str] = field(default_factory=dict)
    """What a picture calls outcomes whose labels are not the user's own."""


@dataclass(frozen=True, repr=False)
class Result:
    """The answer of a test. Print it for a summary.

    Under the null hypothesis P(pvalue <= a) <= a, for every a and at every sample size.
    """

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
    sample_sizes: tuple[int, int] | None = None
    """With two samples, the size of each."""
    tight: bool = True
    """False if the work ran out of budget, so that `pvalue` is valid but may be well above the true tail."""
    anytime: bool = False
    """Whether the p-value, the findings and all bounds hold at every look at a growing sample together."""

    @classmethod
    def _of(cls, tail: Bracket, details: Details, **fields: Any) -> "Result":
        """The result whose p-value is the top of `tail`."""
        return cls(
            log_pvalue=float(tail.log_high),
            method=tail.method,
            tight=tail.tight,
            _log_low=tail.log_low,
            _details=details,
            **fields,
        )

    def _with_details(self, **changes: Any) -> "Result":
        return replace(self, _details=replace(self._details, **changes))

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
    def findings(self) -> tuple[Finding, ...]:
        """The few outcomes or groups that best explain a difference, each with an adjusted p up to 0.05."""
        return tuple(self._with_ratio(finding, ALPHA) for finding in self._found)

    @cached_property
    def _found(self) -> Sequence[Finding]:
        return self._details.findings()

    def _findings_at(self, alpha: float, ratio_error: float | None = None) -> list[Finding]:
        """Those that a report at level `alpha` may show: none, if its headline claims no evidence."""
        found = self._found if self.pvalue <= alpha else ()
        return [
            self._with_ratio(finding, ratio_error or alpha) for finding in found if finding.pvalue <= alpha
        ]

    def _with_ratio(self, finding: Finding, error: float) -> Finding:
        if len(finding.outcomes) != 1 or self._ratios is None:
            return finding
        if finding.second is None:
            return replace(finding, ratio=self._ratios.of(finding.expected, finding.observed, error))
        return replace(finding, ratio=self._ratios.of(finding.observed, finding.second, error))

    @cached_property
    def _ratios(self) -> "Ratios | None":
        return self._details.ratios() if self._details.ratios else None

    def ratios(self, confidence_level: float = 0.95) -> dict[Any, tuple[float, float]]:
        """How many times as common is each outcome as in the reference, or in the second sample as the first?

        Each outcome gets `(low, high)`. If the draws are independent, then with probability at least
        `confidence_level` all the bounds hold together. A distance hardly notices a rare outcome, but this
        does. Outcomes that were not seen are listed only for a reference of up to 100,000.

        >>> from urnstat import two_sample_test
        >>> result = two_sample_test({"fraud": 300, "sound": 99_700}, {"fraud": 600, "sound": 99_400})
        >>> low, high = result.ratios()["fraud"]
        >>> 1.5 < low < 2 < high < 2.6
        True
        """
        return self._ratio_bounds(error_of(confidence_level))

    def _ratio_bounds(self, error: float, beyond: float | None = None) -> dict[Any, tuple[float, float]]:
        if self._ratios is None:
            raise ValueError(
                "This test has no ratios. They need discrete outcomes, and one reference or two samples."
            )
        return self._ratios.bounds(error, beyond)

    def distance(self, confidence_level: float = 0.95) -> Interval:
        """How far apart are the distributions, in total variation or, for real numbers, on intervals?

        The interval holds the true distance with probability at least `confidence_level`, whatever the
        distributions and the sample size, if the draws are independent.
        """
        return replace(self._interval(error_of(confidence_level)), confidence_level=float(confidence_level))

    def _interval(self, error: float) -> Interval:
        low, high = self._ends(error)
        high = min(high, 1.0) if low <= high else 1.0
        # To lower an end is always safe, and keeps it from claiming what the default test does not.
        if self.statistic_name == "auto" and self.pvalue > error:
            low = 0.0
        return Interval(low, high, 1 - error, self._details.metric)

    def _ends(self, error: float) -> tuple[float, float]:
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

    def _notes(self, error: float) -> list[str]:
        low, high = self._ends(error) if callable(self._details.distance) else (0, 1)
        return [*self._details.notes(), *([_DEPENDENT] if low > high else []), *[EVERY_LOOK] * self.anytime]

    def plot(self, ax: "Axes | None" = None, *, alpha: float = ALPHA) -> "Axes":
        """Draws seen against expected, the residuals and the findings at `alpha`. Needs Matplotlib."""
        return self._details.plot(self, check_fraction("alpha", alpha, ALPHA), ax)

    def to_dict(self) -> dict[str, Any]:
        """The attributes and the 95% distance, ready for strict JSON: an infinite number becomes None."""
        return self._to_dict(ALPHA) | {"findings": [finding.to_dict() for finding in self.findings]}

    def _to_dict(self, alpha: float, error: float | None = None) -> dict[str, Any]:
        """With the findings at level `alpha`. Among many tests, the bounds get a smaller `error`."""
        error = alpha if error is None else error
        names = ["hypothesis", "statistic_name", "statistic", "null_mean", "samples", "distinct"]
        names += ["sample_sizes"] if self.sample_sizes else []
        names += ["anytime"] if self.anytime else []
        names += ["pvalue", "log_pvalue", "pvalue_bounds", "method", "tight"]
        return {name: for_json(getattr(self, name)) for name in names} | {
            "findings": [finding.to_dict() for finding in self._findings_at(alpha, error)],
            "distance": None if isinstance(self._details.distance, str) else self._interval(error).to_dict(),
            "notes": self._notes(error),
        }

    def summary(self, alpha: float = ALPHA) -> str:
        """A few sentences, whose headline, interval and findings all err with chance at most `alpha`."""
        alpha = check_fraction("alpha", alpha, ALPHA)
        return "\n".join([self._headline(alpha), *self._body(alpha)])

    def __str__(self) -> str:
        return self.summary()

    def _headline(self, alpha: float) -> str:
        strength = "Strong evidence" if self.pvalue <= _STRONG else "Some evidence"
        strength = strength if self.pvalue <= alpha else "No evidence"
        level = f", at level {alpha:g}" if alpha < self.pvalue <= ALPHA else ""
        return f"{strength} against {self.hypothesis}{level}: p = {words.pvalue(self.log_pvalue)}."

    def _span(self, alpha: float) -> str:
        ends, differs = self._interval(alpha), self.pvalue <= alpha and self.statistic_name == "auto"
        return words.interval(ends.low, ends.high, positive=differs and self._details.about_distance)

    def _distance_words(self, alpha: float) -> list[str]:
        if isinstance(self._details.distance, str):
            return []
        metric = _METRIC_NAMES[self._details.metric]
        return [f"{metric}: {self._span(alpha)} ({words.confidence(alpha)} confidence)."]

    def _body(self, alpha: float) -> list[str]:
        size = words.counted(self.samples, "sample")
        if self.sample_sizes:
            size = f"{self.sample_sizes[0]:,} and {words.counted(self.sample_sizes[1], 'sample')}"
        lines = [f"Read {size}, with {words.counted(self.distinct, 'distinct outcome')}."]
        if self.statistic_name != "auto" and math.isfinite(self.statistic):
            mean = "" if self.null_mean is None else f"; chance alone averages {self.null_mean:.6g}"
            lines.append(f"The {self.statistic_name} statistic is {self.statistic:.6g}{mean}.")
        if not self.tight:
            least = f": the true tail is at least {words.pvalue(self._log_low)}"
            lines.append(
                f"The p-value errs high{least if self._log_low > -math.inf else ', by an unknown factor'}."
            )
        lines += self._distance_words(alpha)
        if findings := self._findings_at(alpha):
            lines += ["What differs:", *(f"  {finding}" for finding in findings)]
        elif self.pvalue <= min(alpha, _STRONG) and not self._found:
            lines.append("No outcome or group stands out: the difference is spread over many.")
        return [*lines, *self._notes(alpha)]

    def __repr__(self) -> str:
        return (
            f"Result(pvalue={words.pvalue(self.log_pvalue)}, statistic_name={self.statistic_name!r}, "
            f"statistic={self.statistic:.6g}, samples={self.samples}, distinct={self.distinct})"
        )

    def __bool__(self) -> NoReturn:
        raise TypeError(
            "A result is neither true nor false. Compare its p-value, as in `result.pvalue > 1e-9`."
        )
