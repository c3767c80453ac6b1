"""What a test returns."""

from dataclasses import dataclass, replace
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any, NoReturn

from urnstat._arguments import check_fraction, error_of
from urnstat._report import words
from urnstat._results.effect import Effect
from urnstat._results.finding import Finding
from urnstat._results.page import result_page
from urnstat._results.report import Report
from urnstat._results.result_data import ALPHA, ResultData
from urnstat._results.verdict import Interval

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, repr=False)
class Result(ResultData):
    """The answer of a test. Print it for a summary.

    Under the null hypothesis P(pvalue <= a) <= a, for every a and at every sample size.
    """

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        """The few outcomes or groups that best explain a difference, each with an adjusted p up to 0.05."""
        return tuple(map(Report(self).with_ratio, self._findings))

    def effect(self, outcome: Any, confidence_level: float = 0.95) -> Effect:
        """By how much is this outcome more common in the second sample, or than in the reference?

        Name the outcome before you see the data. If the draws, or the pairs, are independent, each interval
        holds the truth with probability at least `confidence_level`, and with `anytime` at every look. For
        two samples of fixed size, or for pairs, that rests on enumeration and not on a proof.

        >>> from urnstat import two_sample_test
        >>> result = two_sample_test({"bought": 394, "left": 3543}, {"bought": 472, "left": 3465})
        >>> [round(number, 4) for number in result.effect("bought").difference]
        [0.0198, 0.0057, 0.0339]
        """
        effect = Report(self).by_outcome().effect(outcome, error_of(confidence_level))
        return replace(effect, confidence_level=float(confidence_level))

    def effects(self, outcome: Any, control: Any, confidence_level: float = 0.95) -> dict[Any, Effect]:
        """For `independence_test`: this outcome's `effect` in each other group, against the group `control`.

        Each kind of interval holds for all groups together, by Bonferroni's inequality.

        >>> from urnstat import independence_test
        >>> arms = {"A": {"yes": 50, "no": 950}, "B": {"yes": 55, "no": 945}, "C": {"yes": 90, "no": 910}}
        >>> effects = independence_test(arms).effects("yes", "A")
        >>> [arm for arm, effect in effects.items() if effect.ratio.low > 1]
        ['C']
        """
        effects = Report(self).by_outcome().effects(outcome, control, error_of(confidence_level))
        return {arm: replace(own, confidence_level=float(confidence_level)) for arm, own in effects.items()}

    def to_frame(self) -> Any:
        """Which outcomes or cells differ? A pandas frame, with a row for each.

        It has what was `observed` and `expected`, as in a `Finding`, and an exact test's `pvalue` with Holm's
        adjustment. Under the null hypothesis, the chance that any row reaches a is at most a.

        >>> from urnstat import uniformity_test
        >>> uniformity_test({"a": 50, "b": 31, "c": 24}, ["a", "b", "c"]).to_frame().pvalue.round(3).tolist()
        [0.01, 0.472, 0.052]
        """
        try:
            pandas = import_module("pandas")
        except ImportError as error:
            raise ImportError("to_frame() needs pandas. Install it with `pip install pandas`.") from error
        cells: dict[str, Any] = Report(self).cells()
        # Beside a missing label, pandas would turn whole numbers into floats.
        cells |= {name: pandas.Series(own, dtype=object) for name, own in cells.items() if None in own}
        return pandas.DataFrame(cells)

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
        return Report(self, error_of(confidence_level)).ratios()

    def distance(self, confidence_level: float = 0.95) -> Interval:
        """How far apart are the distributions, in total variation or, for real numbers, on intervals?

        The interval holds the true distance with probability at least `confidence_level`, whatever the
        distributions and the sample size, if the draws are independent.
        """
        interval = Report(self, error_of(confidence_level)).interval()
        return replace(interval, confidence_level=float(confidence_level))

    def plot(self, ax: "Axes | None" = None, *, alpha: float = ALPHA) -> "Axes":
        """Draws seen against expected, the residuals and the findings at `alpha`. Needs Matplotlib."""
        return self._details.plot(Report(self, check_fraction("alpha", alpha, ALPHA)).annotations(), ax)

    def to_dict(self) -> dict[str, Any]:
        """The attributes and the 95% distance, ready for strict JSON: an infinite number becomes None."""
        return Report(self).to_dict() | {"findings": [finding.to_dict() for finding in self.findings]}

    def summary(self, alpha: float = ALPHA) -> str:
        """A few sentences, whose headline, interval and findings all err with chance at most `alpha`."""
        report = Report(self, check_fraction("alpha", alpha, ALPHA))
        return "\n".join([report.headline(), *report.body()])

    def to_html(self, alpha: float = ALPHA) -> str:
        """The summary and its picture, as one page that needs nothing else. Notebooks show the same."""
        return result_page(Report(self, check_fraction("alpha", alpha, ALPHA))).document()

    def _repr_html_(self) -> str:
        return result_page(Report(self)).fragment()

    def __str__(self) -> str:
        return self.summary()

    def __repr__(self) -> str:
        return (
            f"Result(pvalue={words.pvalue(self.log_pvalue)}, statistic_name={self.statistic_name!r}, "
            f"statistic={self.statistic:.6g}, samples={self.samples}, distinct={self.distinct})"
        )

    def __bool__(self) -> NoReturn:
        raise TypeError(
            "A result is neither true nor false. Compare its p-value, as in `result.pvalue > 1e-9`."
        )
