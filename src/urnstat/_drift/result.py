"""What a test of many columns or groups returns."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from urnstat._arguments import check_fraction, error_of
from urnstat._drift.judging import Entry
from urnstat._drift.kinds import IDENTIFIER, TIME
from urnstat._errors import InputError, option
from urnstat._report import words
from urnstat._report.strict_json import for_json
from urnstat._results import ALPHA, Interval, Report, Result, Verdict
from urnstat._results.building import at_share
from urnstat._tails.bracket import from_log

if TYPE_CHECKING:
    from matplotlib.axes import Axes

TOGETHER_SHARE = 0.15
"""The part of alpha for all groups together. Their test has all the rows, so a small part costs it little."""
_CLEAR = 0.001
"""At this p-value, which is the command's alpha, a table differs whatever its other columns would show."""


@dataclass(frozen=True)
class Together:
    """The name of the test of all groups together, in one column."""

    column: Any = None


class Decision(NamedTuple):
    """The tests that are proven beyond a limit, and those that are not proven within it."""

    beyond: list[Any]
    undecided: list[Any]


@dataclass(frozen=True, repr=False, eq=False)
class TableResult(Mapping[Any, Result]):
    """A `Result` for each column or group, by name, from the furthest to the nearest. Print it for a summary.

    The chance that any true null hypothesis gets an adjusted p-value of at most a is at most a, however the
    columns depend on each other.
    """

    _entries: Mapping[Any, Entry]
    unit: str = "column"
    """What each test is about: "column" or "group"."""
    only_in_a: tuple[Any, ...] = ()
    """The columns or groups that the second table lacks."""
    only_in_b: tuple[Any, ...] = ()
    """Those that the first table lacks."""
    lost: tuple[Any, ...] = ()
    """The columns that the second table lacks. Each is a certain difference."""
    new: tuple[Any, ...] = ()
    """The columns that the first table lacks. They are only named."""
    _errors: Mapping[Any, Exception] = field(default_factory=dict)

    @property
    def results(self) -> Mapping[Any, Result]:
        """Each test's own result, whose p-value and intervals are not adjusted."""
        return MappingProxyType(dict(self))

    @property
    def kinds(self) -> dict[Any, str | None]:
        """What each was judged as: "category", "measurement", "time" or "identifier"."""
        return {name: entry.kind for name, entry in self._own.items()}

    @property
    def errors(self) -> dict[Any, str]:
        """The columns that could not be compared, each with the reason."""
        return {name: str(error) for name, error in self._errors.items()}

    @property
    def together(self) -> dict[Any, Result]:
        """With groups, each column's test of all of them together. It shares alpha with the others."""
        return {key.column: entry.result for key, entry in self._entries.items() if isinstance(key, Together)}

    @property
    def adjusted_pvalues(self) -> dict[Any, float]:
        """The p-values, adjusted by Holm's method."""
        return {name: from_log(self._log_adjusted[name]) for name in self}

    @property
    def log_pvalue(self) -> float:
        """The natural log of `pvalue`."""
        if self._errors and from_log(self._log_compared) > _CLEAR:
            name, error = next(iter(self._errors.items()))
            raise InputError(
                f"There is no p-value for the whole table, as {name!r} could not be compared. {error} "
                "Mend it, or pass ",
                option("exclude", list(self._errors)),
                ". The other columns are in adjusted_pvalues.",
            )
        return self._log_compared

    @property
    def _log_compared(self) -> float:
        """Of the columns that could be compared, and the lost ones."""
        return -math.inf if self.lost else min(self._log_adjusted.values())

    @property
    def pvalue(self) -> float:
        """A p-value for the hypothesis that nothing differs: the least adjusted, or 0 if a column is lost.

        A table with `errors` cannot pass: unless the p-value is 0.001 or less, this raises a ValueError.
        """
        return from_log(self.log_pvalue)

    def distances(self, confidence_level: float = 0.95) -> dict[Any, Interval]:
        """Intervals that hold all the distances at once, with probability at least `confidence_level`."""
        intervals = self._intervals(error_of(confidence_level))
        return {name: replace(intervals[name], confidence_level=confidence_level) for name in self}

    def ratios(self, confidence_level: float = 0.95) -> dict[Any, dict[Any, tuple[float, float]]]:
        """Each test's `Result.ratios`, which hold all at once with at least that probability."""
        found = self._ratio_bounds(error_of(confidence_level))
        return {name: found[name] for name in self}

    def verdict(self, tolerance: float, confidence_level: float = 0.95) -> Verdict:
        """Is every distance at most `tolerance`? It is ``"beyond"`` if any one is, or if a column is lost."""
        beyond, undecided = self._decide(tolerance, error_of(confidence_level))
        return Verdict("beyond" if beyond else "undecided" if undecided else "within")

    def summary(self, alpha: float = ALPHA) -> str:
        """What to do next, a ranked table and the main findings. All err with chance at most `alpha`."""
        from urnstat._drift import report

        alpha = check_fraction("alpha", alpha, ALPHA)
        return "\n".join([report.headline(self, alpha), *report.body(self, alpha)])

    def to_dict(self) -> dict[str, Any]:
        """The attributes, ready for strict JSON. `results` is a list, in order of rank."""
        return self._to_dict(ALPHA)

    def _to_dict(self, alpha: float) -> dict[str, Any]:
        described: dict[bool, list[dict[str, Any]]] = {False: [], True: []}
        for key in self._ranked(alpha):
            entry, interval = self._entries[key], self._intervals(alpha).get(key)
            together = isinstance(key, Together)
            described[together].append(
                {"name": for_json(key.column if together else key), "kind": entry.kind}
                | {"adjusted_pvalue": from_log(self._log_adjusted[key])}
                | Report(entry.result, alpha, self._error_of(key, alpha)).to_dict()
                | {"distance": interval and interval.to_dict()}
            )
        return {
            "unit": self.unit,
            "pvalue": from_log(self._log_compared),
            "log_pvalue": for_json(self._log_compared),
            **{name: for_json(getattr(self, name)) for name in ("only_in_a", "only_in_b", "lost", "new")},
            "errors": [{"name": for_json(name), "message": message} for name, message in self.errors.items()],
            "results": described[False],
            "together": described[True],
        }

    def plot(self, ax: "Axes | None" = None, *, alpha: float = ALPHA) -> "Axes":
        """Draws each distance's interval, and the main findings, at level `alpha`. Needs Matplotlib."""
        from urnstat._drift.report import evidence, marks, name_of, names_of
        from urnstat._report.plots import plot_table

        alpha = check_fraction("alpha", alpha, ALPHA)
        intervals = self._intervals(alpha)
        lows, highs = [intervals[name].low for name in self], [intervals[name].high for name in self]
        logs = [self._log_adjusted[name] for name in self]
        names, title = list(map(name_of, self)), evidence(self, alpha)
        title += f"\nLost from the second table: {names_of(self.lost)}." if self.lost else ""
        return plot_table(names, lows, highs, logs, marks(self, alpha), alpha=alpha, title=title, ax=ax)

    def _simplest(self) -> "Result | TableResult":
        """The test of one column's values as a result of its own, which pays for the choice of its kind."""
        (entry, *others), named = self._entries.values(), self.lost or self.new or self._errors
        if others or named or self.unit != "column" or entry.kind in (TIME, IDENTIFIER):
            return self
        return at_share(entry.result, entry.alpha_share, entry.error_share)

    @cached_property
    def _own(self) -> dict[Any, Entry]:
        return {name: entry for name, entry in self._entries.items() if not isinstance(name, Together)}

    @cached_property
    def _weights(self) -> dict[Any, float]:
        """Each test's part of the chance of error."""
        together = len(self._entries) - len(self)
        each = (1 - TOGETHER_SHARE if together else 1) / len(self)
        return {key: each if key in self._own else TOGETHER_SHARE / together for key in self._entries}

    @cached_property
    def _log_adjusted(self) -> dict[Any, float]:
        """Holm's step-down adjustment, with weights."""
        logs = {
            key: entry.result.log_pvalue - math.log(entry.alpha_share * self._weights[key])
            for key, entry in self._entries.items()
        }
        keys = sorted(logs, key=logs.__getitem__)
        left = np.cumsum([self._weights[key] for key in reversed(keys)])[::-1]
        adjusted = np.maximum.accumulate([logs[key] for key in keys] + np.log(left))
        return dict(zip(keys, np.minimum(adjusted, 0.0).tolist(), strict=True))

    def _differs(self, key: Any, alpha: float) -> bool:
        return from_log(self._log_adjusted[key]) <= alpha

    def _error_of(self, key: Any, error: float) -> float:
        return error * self._weights[key] * self._entries[key].error_share

    def _intervals(self, error: float) -> dict[Any, Interval]:
        """Of every test that has a distance. None starts above 0 unless its test differs at this level."""
        if error not in self._known_intervals:
            found = self._known_intervals[error] = {}
            for key, entry in self._entries.items():
                if Report(entry.result).has_distance:
                    ends = Report(entry.result, self._error_of(key, error)).interval()
                    agrees = self._differs(key, error) or entry.result.statistic_name != "auto"
                    found[key] = replace(ends, low=ends.low if agrees else 0.0, confidence_level=1 - error)
        return self._known_intervals[error]

    @cached_property
    def _known_intervals(self) -> dict[float, dict[Any, Interval]]:
        return {}

    def _ranked(self, error: float) -> list[Any]:
        """By proven distance, so that noise in a column of many outcomes does not put it first."""
        lows = {key: ends.low for key, ends in self._intervals(error).items()}
        return sorted(
            self._entries, key=lambda key: (-lows.get(key, 0), self._entries[key].result.log_pvalue)
        )

    def _decide(self, tolerance: float, error: float) -> Decision:
        """A time or an identifier is undecided only if it is known to differ."""
        intervals, decision = self._intervals(error), Decision(list(self.lost), list(self._errors))
        for key in filter(intervals.__contains__, self._ranked(error)):
            verdict = intervals[key].verdict(tolerance)
            excused = self._entries[key].kind in (TIME, IDENTIFIER) and not self._differs(key, error)
            if verdict == "beyond":
                decision.beyond.append(key)
            elif verdict == "undecided" and not excused and key in self._own:
                decision.undecided.append(key)
        # The sum of the groups is worth naming only if no one of them is.
        own = [key for key in decision.beyond if not isinstance(key, Together)]
        return Decision(own or decision.beyond, decision.undecided)

    def _ratio_bounds(
        self, error: float, beyond: float | None = None
    ) -> dict[Any, dict[Any, tuple[float, float]]]:
        return {
            key: Report(entry.result, self._error_of(key, error)).ratios(beyond)
            for key, entry in self._entries.items()
            if key in self._own or Report(entry.result).has_ratios
        }

    def __getitem__(self, name: Any) -> Result:
        return self._own[name].result

    def __iter__(self) -> Iterator[Any]:
        return filter(self._own.__contains__, self._ranked(ALPHA))

    def __len__(self) -> int:
        return len(self._own)

    def __str__(self) -> str:
        return self.summary()

    def __repr__(self) -> str:
        errors = f", errors={len(self._errors)}" if self._errors else ""
        return f"TableResult(pvalue={words.pvalue(self._log_compared)}, {self.unit}s={len(self)}{errors})"

    __bool__ = Result.__bool__
