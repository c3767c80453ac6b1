"""What estimation returns."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from urnstat._arguments import check_fraction
from urnstat._arrays import Floats
from urnstat._data import Distribution
from urnstat._data.distribution import elementwise
from urnstat._errors import InputError, option
from urnstat._estimation.confidence.band import Band, band
from urnstat._estimation.sample import Fit, Sample
from urnstat._estimation.shapes.evidence import Evidence
from urnstat._estimation.support import Support
from urnstat._labels.integers import Array
from urnstat._report import words
from urnstat._report.strict_json import for_json
from urnstat._results.combining import Part, combine
from urnstat._results.finding import LOG_LEVEL

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_ASSUMPTIONS = {
    "decreasing": "a decreasing shape",
    "convex": "a decreasing and convex shape",
    "increasing": "an increasing shape",
    "unimodal": "a unimodal shape (one peak)",
    "any": "no shape",
}


class Estimate(Distribution):
    """A distribution that was fitted to data, and a bound on its error. `estimate` makes it.

    It serves wherever a `Distribution` does, such as the reference in a test of other data.

    >>> from urnstat import estimate
    >>> fit = estimate({1: 50, 2: 20, 3: 30}, range(1, 5), shape="decreasing", method="grenander")
    >>> fit.edges, fit.pmf(2)
    (array([1, 2, 4, 5]), 0.25)
    """

    def __init__(
        self,
        fit: Fit,
        support: Support,
        sample: Sample | None,
        *,
        shape: str,
        method: str,
        samples: int,
        radius: Callable[[float], float],
        evidence: Evidence | None = None,
    ) -> None:
        """`radius` takes the chance of error. An idealized tree has no `sample`."""
        self._fit, self._support, self._sample, self._radius = fit, support, sample, radius
        self._shape, self._method, self._samples, self._evidence = shape, method, samples, evidence
        self._bands: dict[float, Band] = {}
        if support.consecutive:
            self._set_pieces(self.edges, fit.first, fit.last)
        else:
            self._set_listed(*support.listing(fit))

    @property
    def shape(self) -> str:
        """The shape that was assumed."""
        return self._shape

    @property
    def method(self) -> str:
        """The method that was asked for, or ``"idealized"``."""
        return self._method

    @property
    def samples(self) -> int:
        """The number of samples."""
        return self._samples

    @property
    def edges(self) -> Array | None:
        """Piece `i` is ``edges[i] <= x < edges[i + 1]``. None if the outcomes have no order."""
        return self._support.edges(self._fit.edges) if self._support.ordered else None

    @property
    def first(self) -> Floats:
        """The probability of each piece's first outcome. It runs in a line to that of the last."""
        return self._fit.first.copy()

    @property
    def last(self) -> Floats:
        """The probability of each piece's last outcome."""
        return self._fit.last.copy()

    def radius(self, confidence_level: float = 0.95) -> float:
        """How far can the truth be from this estimate, in total variation?

        If the draws are independent and the truth has the stated shape, it lies within this distance with
        probability at least `confidence_level`, at any sample size. For an idealized tree, whose truth is
        known, this is the distance itself.
        """
        return self._radius(1 - check_fraction("confidence_level", confidence_level, 0.95))

    def band(self, outcomes: Any, confidence_level: float = 0.95) -> tuple[Any, Any]:
        """How low and how high can the probability of each of these outcomes be?

        If the draws are independent and the truth has the stated shape, then with probability at least
        `confidence_level` the bounds hold for every outcome together, asked for or not, at any sample size.
        They depend on the data and the shape, not on the method. Outside the support both are 0.

        >>> from urnstat import estimate
        >>> fit = estimate({1: 500, 2: 200, 3: 220, 4: 80}, range(1, 5), shape="decreasing")
        >>> low, high = fit.band([2, 3])
        >>> low.round(2), high.round(2)
        (array([0.19, 0.18]), array([0.24, 0.23]))
        """
        bounds = self._band(confidence_level)
        highs = np.zeros(0)

        def lows(labels: Array) -> Floats:
            """The lower ends. The upper ones come with them, and are kept in `highs`."""
            nonlocal highs
            positions, found = self._support.locate(labels)
            values, highs = np.zeros((2, len(labels)))
            values[found], highs[found] = bounds.at(positions)
            return values

        low = elementwise(lows, outcomes)
        return low, elementwise(lambda _: highs, outcomes)

    @property
    def peak(self) -> Any:
        """The estimate's likeliest outcome, or for a unimodal shape the middle one of a run of them."""
        return self._support.outcomes.label(self._peak())

    def peak_range(self, confidence_level: float = 0.95) -> tuple[Any, Any]:
        """The first and last outcome of a range that holds the truth's peak, on the terms of `band`."""
        if self.shape != "unimodal":
            raise InputError(
                f"Only a unimodal estimate has a peak to bound, and this one's shape is {self.shape!r}. Use ",
                option("shape", "unimodal"),
                ".",
            )
        return self._peak_range(confidence_level)

    def _peak_range(self, confidence_level: float) -> tuple[Any, Any]:
        positions = *self._band(confidence_level).peak, self._peak()
        return self._support.outcomes.label(min(positions)), self._support.outcomes.label(max(positions))

    def _peak(self) -> int:
        edges, first, last = self._fit
        top = max(first.max(), last.max()) * (1 - 1e-12)
        tops = np.sort(np.concatenate([edges[:-1][first >= top], edges[1:][last >= top] - 1]))
        low, high = int(tops[0]), int(tops[-1])
        if self.shape == "unimodal":
            return (low + high) // 2
        return high if self.shape == "increasing" else low

    def _band(self, confidence_level: float) -> Band:
        level = check_fraction("confidence_level", confidence_level, 0.95)
        if self._sample is None:
            raise ValueError("An idealized tree has no samples, so no band. Use its reference's pmf.")
        if level not in self._bands:
            self._bands[level] = band(self._sample, self.shape, 1 - level)
        return self._bands[level]

    def to_dict(self) -> dict[str, Any]:
        """The attributes and the 95% radius, ready for JSON. Outcomes that are no range are listed too."""
        values = {"shape": self.shape, "method": self.method, "samples": self.samples}
        values |= {"radius": self.radius(), "confidence_level": 0.95}
        if self._against_shape:
            values["shape_pvalue"] = self._against_shape.tail.high
        if self.shape == "unimodal":
            values |= {"peak": for_json(self.peak), "peak_range": for_json(self.peak_range())}
        if (edges := self.edges) is not None:
            values |= {"edges": edges.tolist(), "first": self.first.tolist(), "last": self.last.tolist()}
        return values | self._listing()

    def _listing(self) -> dict[str, Any]:
        if self._support.consecutive:
            return {}
        labels, probabilities = self._support.listing(self._fit)
        return {"outcomes": list(map(for_json, labels)), "probabilities": probabilities.tolist()}

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draws the fit and its 95% band over the data. Needs Matplotlib."""
        from urnstat._report.plots import plot_estimate

        sample = self._sample
        positions, counts = (sample.positions, sample.counts) if sample else np.zeros((2, 0), dtype=np.int64)
        fit = Distribution._from_pieces(*self._fit)
        band = self._band(0.95).at if sample else None
        outcomes, title = self._support.outcomes, self._title()
        return plot_estimate(outcomes, fit, positions, counts, band, samples=self.samples, title=title, ax=ax)

    @cached_property
    def _against_shape(self) -> Part | None:
        """What `shape_test` makes of the same data."""
        return combine(self._evidence.combined()) if self._evidence else None

    def _title(self, separator: str = " ") -> str:
        """What was assumed and, if they do, that the data speak against it."""
        size, against = words.counted(self.samples, "sample"), self._against_shape
        method = "" if self.method == "auto" else f", by the {self.method} method"
        title = f"Estimate from {size}, assuming {_ASSUMPTIONS[self.shape]}{method}."
        if against and against.tail.log_high <= LOG_LEVEL:
            pvalue = words.pvalue(against.tail.log_high)
            title += f"{separator}The data speak against that shape (p = {pvalue}), so do not rely on it."
        return title

    def _percentiles(self, written: Callable[[Any], str]) -> str:
        median, most, nearly_all = (written(self.ppf(level)) for level in (0.5, 0.9, 0.99))
        return f"The median is {median}, the 90th percentile {most} and the 99th {nearly_all}."

    def _description(self) -> list[str]:
        lines = []
        if self._sample:
            lines.append(f"Read {words.counted(len(self._sample.counts), 'distinct outcome')}.")
        if self._support.ordered:
            lines.append(self._percentiles(words.label))
        if self.shape == "unimodal":
            peak, first, last = map(words.label, (self.peak, *self.peak_range()))
            place = f"at {peak}" if first == last else f"near {peak}, and lies from {first} to {last}"
            lines.append(f"The peak is {place} (95% confidence).")
        return lines

    def __str__(self) -> str:
        lines = [self._title("\n")]
        if self._against_shape:
            lines += [f"  Too many have {finding.change()}" for finding in self._against_shape.findings()[:2]]
        lines += self._description()
        distance = f"Total variation distance from the truth: {words.interval(0, self.radius())}"
        assuming = "" if self.shape == "any" else f", if the truth is {self.shape}"
        known = self.method == "idealized"
        lines.append(f"{distance}." if known else f"{distance} (95% confidence{assuming}).")
        return "\n".join(lines)

    def __repr__(self) -> str:
        pieces = len(self.first)
        return (
            f"Estimate(shape={self.shape!r}, method={self.method!r}, samples={self.samples}, pieces={pieces})"
        )
