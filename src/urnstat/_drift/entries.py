"""Many tests, each with its part of alpha, and the p-values and bounds that hold for all of them together."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from urnstat._drift.ranges import Ranges
from urnstat._drift.sparseness import USUAL_TOLERANCE, rows_to_settle
from urnstat._errors import Wording
from urnstat._hypothesis_tests.homogeneity.measurements import Test
from urnstat._results import Interval, Report, Result
from urnstat._results.combining import divide, holm, log_weights
from urnstat._tails.bracket import from_log

TOGETHER_SHARE = 0.15
"""The part of alpha for all groups together. Their test has all the rows, so a small part costs it little."""


@dataclass(frozen=True)
class Options:
    """How every column is tested."""

    test: Test
    drop_missing: bool
    anytime: bool
    by_name: bool = False
    """Whether the columns were asked for."""


@dataclass(frozen=True)
class Entry:
    """One test among many. Its shares pay for the choice of its kind."""

    result: Result
    kind: str | None = None
    alpha_share: float = 1.0
    error_share: float = 1.0
    ranges: Ranges | None = None
    """Of a measurement."""
    suggestion: Wording | None = None
    """The option that would leave its values untested."""
    roots: float = 0.0
    """Where the distance is total variation, the sum of the roots of the values' probabilities."""

    def at_share(self, share: float) -> "Entry":
        return replace(self, alpha_share=self.alpha_share * share, error_share=self.error_share * share)


@dataclass(frozen=True)
class Together:
    """The name of the test of all groups together, in one column."""

    column: Any = None


class NotWithin(NamedTuple):
    """The tests that are proven beyond a tolerance, and the others that are not proven within it."""

    beyond: list[Any]
    undecided: list[Any]


@dataclass(frozen=True, repr=False, eq=False)
class TableData:
    """What a `TableResult` holds."""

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
    untested: tuple[Any, ...] = ()
    """The times and identifiers, whose values were not tested."""
    _errors: Mapping[Any, Exception] = field(default_factory=dict)
    _notes: tuple[Wording, ...] = ()
    _by: Any = None
    """The column of the groups."""
    _growing_columns: int | None = None
    """In tables that grow, this many columns keep equal parts of alpha, whatever the others show."""

    @cached_property
    def _own(self) -> dict[Any, Entry]:
        return {name: entry for name, entry in self._entries.items() if not isinstance(name, Together)}

    @cached_property
    def _weights(self) -> dict[Any, float]:
        """Each test's part of the chance of error."""
        if self._growing_columns:
            return dict.fromkeys(
                self._entries, divide(1.0, [1 / self._growing_columns] * self._growing_columns)[0]
            )
        together = len(self._entries) - len(self._own)
        each = (1 - TOGETHER_SHARE if together else 1) / len(self._own)
        weights = [each if key in self._own else TOGETHER_SHARE / together for key in self._entries]
        return dict(zip(self._entries, divide(1.0, weights), strict=True))

    @cached_property
    def _log_adjusted(self) -> dict[Any, float]:
        logs = np.array([own.result.log_pvalue - math.log(own.alpha_share) for own in self._entries.values()])
        if self._growing_columns:
            adjusted = np.minimum(logs - log_weights(1 / self._growing_columns, self._growing_columns), 0.0)
        else:
            adjusted = holm(logs, list(self._weights.values()))
        return dict(zip(self._entries, adjusted.tolist(), strict=True))

    @property
    def _log_compared(self) -> float:
        """The log p-value of the columns that could be compared, and the lost ones."""
        return -math.inf if self.lost else min(self._log_adjusted.values())

    def _differs(self, key: Any, alpha: float) -> bool:
        return from_log(self._log_adjusted[key]) <= alpha

    def _error_of(self, key: Any, error: float) -> float:
        return error * self._weights[key] * self._entries[key].error_share

    def _report(self, key: Any, alpha: float) -> Report:
        return Report(self._entries[key].result, alpha, self._error_of(key, alpha))

    def _intervals(self, error: float) -> dict[Any, Interval]:
        """Of every test that has a distance. None starts above 0 unless its test differs at this level."""
        if error not in self._known_intervals:
            found = {}
            for key, entry in self._entries.items():
                if (report := self._report(key, error)).has_distance:
                    ends = report.interval()
                    agrees = self._differs(key, error) or entry.result.statistic_name != "auto"
                    found[key] = replace(ends, low=ends.low if agrees else 0.0, confidence_level=1 - error)
            self._known_intervals[error] = found
        return self._known_intervals[error]

    @cached_property
    def _known_intervals(self) -> dict[float, dict[Any, Interval]]:
        return {}

    def _ranked(self, error: float) -> list[Any]:
        """By proven distance, so that noise in a column of many outcomes does not put it first."""
        lows, sparse = {key: ends.low for key, ends in self._intervals(error).items()}, self._sparse(error)
        return sorted(
            self._entries,
            key=lambda key: (-lows.get(key, 0), key in sparse, self._entries[key].result.log_pvalue),
        )

    def _sparse(self, error: float, tolerance: float | None = None) -> dict[Any, int]:
        """The tests with too few rows for their many values, and about how many would settle each."""
        tolerance = USUAL_TOLERANCE if tolerance is None else tolerance
        needs = {
            key: rows_to_settle(self._entries[key].roots, ends, tolerance, self._error_of(key, error))
            for key, ends in self._intervals(error).items()
        }
        return {key: rows for key, rows in needs.items() if rows}

    def _decide(self, tolerance: float, error: float) -> NotWithin:
        intervals, beyond, undecided = self._intervals(error), list(self.lost), list(self._errors)
        for key in filter(intervals.__contains__, self._ranked(error)):
            verdict = intervals[key].verdict(tolerance)
            if verdict == "beyond":
                beyond.append(key)
            elif verdict == "undecided" and key in self._own:
                undecided.append(key)
        # The sum of the groups is worth naming only if no one of them is.
        own = [key for key in beyond if not isinstance(key, Together)]
        return NotWithin(own or beyond, undecided)
