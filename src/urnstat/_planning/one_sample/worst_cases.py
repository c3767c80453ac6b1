"""How often does a uniformity test miss, at worst?"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from numbers import Real
from typing import TYPE_CHECKING, Any

from urnstat import _tails
from urnstat._arguments import check_fraction, check_whole
from urnstat._data import Distribution
from urnstat._errors import InputError, option
from urnstat._planning.arguments import check_epsilon
from urnstat._planning.one_sample import critical_values
from urnstat._planning.one_sample.convex_statistics import convex_statistic
from urnstat._planning.one_sample.planner import OneSamplePlanner
from urnstat._planning.power_curves import miss_curves, sizes_around
from urnstat._power.two_level import FINE_WIDTH, TwoLevel, WorstMiss, close_enough
from urnstat._report import words
from urnstat._report.words import rounded_up

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, repr=False)
class WorstCase:
    """Both errors of a uniformity test. Print it for a summary."""

    n: int
    samples: int
    epsilon: float
    statistic: str
    threshold: float | Fraction
    """The test rejects at or beyond this value: at or below it for "distinct" and "probability".

    It is a Fraction for "tv" past 2^46 outcomes, where a float is too coarse.
    """
    false_alarm: float
    miss: float
    """The largest chance of passing a distribution at least `epsilon` from uniform, or the one asked for."""
    heavy: int
    """How many outcomes the hardest alternative raises."""
    tight: bool
    """False if the work ran out of budget, so that the errors may be more than 5% above the truth."""
    _fixed: bool = field(compare=False)
    _function: Callable[[int], float] | None = field(compare=False)
    _cut: float = field(compare=False)

    @property
    def _family(self) -> TwoLevel:
        """Made when needed, since a score is a closure and would not pickle."""
        return _two_level(self.n, self.samples, self.epsilon, self._function or self.statistic)

    @cached_property
    def gap(self) -> float:
        """The least difference between the statistic's mean under an alternative and under uniformity.

        For "probability" it is that of the statistic's logarithm.
        """
        family, statistic = self._family, self._family.statistic
        mean = family.mean(self.heavy if self._fixed else family.nearest())
        return abs(statistic.scale) * max(mean - _tails.mean_score(statistic.cells, statistic.score), 0.0)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draws the miss against the number of samples, for a few statistics. Needs Matplotlib."""
        from urnstat._report.plots import plot_errors, require_matplotlib

        require_matplotlib()
        alpha = min(max(self.false_alarm, 1e-300), 0.999)
        layout = Distribution.uniform(self.n)._layout
        planner = OneSamplePlanner(layout, self._function or self.statistic, 0.0, alpha=alpha, beta=0.5)
        curves = miss_curves(planner, self.epsilon, sizes_around(self.samples))
        title = f"Worst miss at distance {self.epsilon:.3g}, with false alarms at most {rounded_up(alpha)}"
        return plot_errors(curves, chosen=(self.samples, self.miss), title=title, ax=ax)

    def to_dict(self) -> dict[str, Any]:
        """The attributes, ready for strict JSON: a threshold that is never reached becomes None."""
        names = ["n", "samples", "epsilon", "statistic", "threshold", "false_alarm", "miss", "heavy", "gap"]
        values = {name: getattr(self, name) for name in [*names, "tight"]}
        return values | {"threshold": float(self.threshold) if math.isfinite(self.threshold) else None}

    @property
    def _threshold_text(self) -> str:
        statistic = self._family.statistic
        if statistic.logarithmic and self.threshold == 0:
            return f"exp({statistic.offset + statistic.scale * self._cut:.15g})"
        if isinstance(self.threshold, Fraction):
            return str(self.threshold)
        return f"{self.threshold:.{12 if abs(self.threshold) < 1e6 else 16}g}"

    def __str__(self) -> str:
        side = "least" if self._family.statistic.scale > 0 else "most"
        rule = f"reject when the {self.statistic} statistic is at {side} {self._threshold_text}"
        which = "This alternative" if self._fixed else "The hardest alternative"
        lines = [
            f"With {words.counted(self.samples, 'sample')} of {self.n:,} outcomes, "
            f"{rule if math.isfinite(self.threshold) else 'no threshold is rare enough, so never reject'}.",
            f"False alarm: at most {rounded_up(self.false_alarm, 3)}. "
            f"Miss at distance {self.epsilon:.6g}: at most {rounded_up(self.miss, 3)}.",
            f"{which} makes {words.counted(self.heavy, 'outcome')} likelier. Any alternative moves the "
            f"statistic's mean by {self.gap:.4g} or more.",
        ]
        if not self.tight:
            lines.append("These bounds may overstate the true chances of error by more than 5%.")
        return "\n".join(lines)

    def __repr__(self) -> str:
        return (
            f"WorstCase(statistic={self.statistic!r}, threshold={self._threshold_text}, "
            f"false_alarm={rounded_up(self.false_alarm, 3)}, miss={rounded_up(self.miss, 3)}, "
            f"heavy={self.heavy})"
        )


def _check_threshold(threshold: object) -> None:
    if isinstance(threshold, bool) or not isinstance(threshold, Real):
        raise TypeError(f"threshold must be a number, not {threshold!r}.")
    try:
        number = float(threshold)
    except OverflowError:
        number = math.nan
    if math.isnan(number):
        raise ValueError(
            "threshold is NaN, or too large for a float. Give a value of the statistic, or alpha."
        )


def _two_level(n: int, samples: int, epsilon: float, statistic: str | Callable[[int], float]) -> TwoLevel:
    return TwoLevel(
        convex_statistic(Distribution.uniform(n)._layout, statistic, samples, epsilon), n, epsilon
    )


def worst_case(
    n: int,
    samples: int,
    *,
    epsilon: float,
    statistic: str | Callable[[int], float] = "tv",
    threshold: float | Fraction | None = None,
    alpha: float | None = None,
    heavy: int | None = None,
) -> WorstCase:
    """How often does a uniformity test on `n` outcomes pass a distribution at least `epsilon` away, at worst?

    `statistic` is a name that `uniformity_test` takes, but not "auto" or "singletons", or a convex function
    of one outcome's count, which is summed over all outcomes. The test rejects at or beyond `threshold`. Give
    `alpha` instead for the best threshold with at most that false alarm, or neither for the one that balances
    the two errors. `heavy` fixes the alternative: that many outcomes gain `epsilon` and the rest lose it.

    For independent draws, neither error is below the truth, and neither is more than 5% above it.

    >>> worst = worst_case(1000, 13_100, epsilon=0.1)
    >>> worst.false_alarm < 2e-6, worst.miss < 2e-6, 400 < worst.heavy < 500
    (True, True, True)
    >>> round(worst_case(2, 4, epsilon=0.25, statistic=lambda x: x * x, threshold=16).miss, 4)
    0.6797
    """
    n, samples = check_whole("n", n, 2), check_whole("samples", samples)
    epsilon = check_epsilon(epsilon, 1 - 1 / n)
    if threshold is not None and alpha is not None:
        raise ValueError("threshold and alpha each fix the test. Give one of them, or neither.")
    if statistic == "auto":
        raise InputError(
            "The default test is no single statistic, so it has no threshold. Use ",
            option("statistic", "omnibus"),
            " for its main score, or plan for the whole test.",
        )
    family = _two_level(n, samples, epsilon, statistic)
    scores = family.statistic
    heavy = None if heavy is None else check_whole("heavy", heavy)
    if heavy is not None and heavy > family.most_heavy:
        raise ValueError(
            f"With {heavy} heavy outcomes, the others have less than {epsilon} of probability to lose. "
            f"Choose from 1 to {family.most_heavy}."
        )
    if threshold is not None:
        _check_threshold(threshold)
        cut = critical_values.to_sum(family, threshold)
    else:
        if alpha is None:
            cut = critical_values.balanced(family, heavy)
        else:
            cut = critical_values.at_level(scores, check_fraction("alpha", alpha, 1e-6))[0]
        threshold = critical_values.to_value(family, cut)
    false_alarm = critical_values.false_alarm(scores, cut)
    if heavy is None:
        worst = family.worst(cut)
    else:
        worst = WorstMiss(family.miss(cut, heavy, heavy, FINE_WIDTH), heavy)
    return WorstCase(
        n=n,
        samples=samples,
        epsilon=epsilon,
        statistic=scores.name,
        threshold=threshold if isinstance(threshold, Fraction) else float(threshold),
        false_alarm=false_alarm.high,
        miss=worst.bracket.high,
        heavy=worst.heavy,
        tight=close_enough(false_alarm) and close_enough(worst.bracket),
        _fixed=heavy is not None,
        _function=statistic if callable(statistic) else None,
        _cut=cut,
    )
