"""What a test of many columns or groups returns."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from importlib import import_module
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from urnstat._arguments import check_fraction, error_of
from urnstat._drift import report
from urnstat._drift.entries import TableData, Together
from urnstat._drift.page import table_page
from urnstat._errors import InputError, option
from urnstat._report import words
from urnstat._results import ALPHA, Interval, Result, Verdict
from urnstat._tails.bracket import from_log

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_CLEAR = 0.001
"""At this p-value, which is the command's alpha, a table differs whatever its other columns would show."""


@dataclass(frozen=True, repr=False, eq=False)
class TableResult(TableData, Mapping[Any, Result]):
    """A `Result` for each column or group, by name, from the furthest to the nearest. Print it for a summary.

    The chance that any true null hypothesis gets an adjusted p-value of at most a is at most a, however the
    columns depend on each other.
    """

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
                f"There is no p-value for the whole table, as {name!r} could not be compared. {error} Fix "
                "it, or pass ",
                option("exclude", list(self._errors)),
                ". The other columns are in adjusted_pvalues.",
            )
        return self._log_compared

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
        error = error_of(confidence_level)
        return {name: self._report(name, error).ratios() for name in self}

    def verdict(self, tolerance: float, confidence_level: float = 0.95) -> Verdict:
        """Is every distance at most `tolerance`? It is ``"beyond"`` if any one is, or if a column is lost.

        ``"within"`` says nothing of the values of the columns in `untested`.
        """
        beyond, undecided = self._decide(tolerance, error_of(confidence_level))
        return Verdict("beyond" if beyond else "undecided" if undecided else "within")

    def summary(self, alpha: float = ALPHA, *, tolerance: float | None = None) -> str:
        """What to do next, a ranked table and the main findings. All err with chance at most `alpha`.

        With a `tolerance`, the headline is its `verdict`, and only columns beyond it are explained.
        """
        alpha = check_fraction("alpha", alpha, ALPHA)
        body = report.body(self, alpha, report.flagged(self, alpha, tolerance), tolerance)
        return "\n".join([report.headline(self, alpha, tolerance), *body])

    def to_frame(self) -> Any:
        """A row for each column or group, in order of rank, with its 95% distance. Needs pandas."""
        return import_module("pandas").DataFrame(report.records(self, ALPHA))

    def to_dict(self) -> dict[str, Any]:
        """The attributes, ready for strict JSON. `results` is a list, in order of rank."""
        return report.to_dict(self, ALPHA)

    def plot(self, ax: "Axes | None" = None, *, alpha: float = ALPHA) -> "Axes":
        """Draws each distance's interval, and the main findings, at level `alpha`. Needs Matplotlib."""
        from urnstat._report.plots import plot_table

        alpha = check_fraction("alpha", alpha, ALPHA)
        intervals = self._intervals(alpha)
        rows = [row for row in report.rows(self, alpha) if row.key in self._own]
        lows, highs = [intervals[row.key].low for row in rows], [intervals[row.key].high for row in rows]
        logs = [row.log_pvalue for row in rows]
        names, title = [row.name for row in rows], report.evidence(self, alpha)
        if self.lost:
            title += f"\nLost from the second table: {report.names_of(self.lost)}."
        marks = report.marks(self, alpha)
        return plot_table(names, lows, highs, logs, marks, alpha=alpha, title=title, ax=ax)

    def to_html(self, alpha: float = ALPHA, *, tolerance: float | None = None) -> str:
        """The summary, with a picture of each that differs, as one page. Notebooks show the same."""
        return table_page(self, check_fraction("alpha", alpha, ALPHA), tolerance).document()

    def _repr_html_(self) -> str:
        return table_page(self, ALPHA, None).fragment()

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
