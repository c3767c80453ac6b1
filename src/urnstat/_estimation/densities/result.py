"""What the estimation of a density returns."""

from typing import TYPE_CHECKING, Any

import numpy as np

from urnstat._arguments import check_fraction
from urnstat._arrays import Floats
from urnstat._data.distribution import elementwise
from urnstat._data.laws.continuous import Continuous
from urnstat._estimation.densities.bounds import DensityBand, density_band
from urnstat._estimation.densities.broken_line import BrokenLine
from urnstat._estimation.measurements import Measurements
from urnstat._estimation.result import Estimate
from urnstat._estimation.shapes.evidence import Evidence, short
from urnstat._report import words

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_NOTABLE_MASS = 0.01


class DensityEstimate(Estimate):
    """A density that was fitted to real numbers. It serves wherever a continuous reference does.

    `edges` are real numbers, and `first` and `last` the density at the two ends of each piece.

    >>> from urnstat import estimate
    >>> fit = estimate([0.1, 0.3, 0.6, 0.9], float, shape="decreasing", bounds=(0, 4), method="greedy")
    >>> fit.pdf([0.2, 3.0]).round(3), round(fit.cdf(4), 9)
    (array([1., 0.]), 1.0)
    """

    def __init__(
        self, line: BrokenLine, sample: Measurements, *, shape: str, method: str, evidence: Evidence | None
    ) -> None:
        self._line, self._measurements, self._law = line, sample, Continuous(line)
        self._shape, self._method, self._samples, self._evidence = shape, method, sample.total, evidence
        self._density_bands: dict[float, DensityBand] = {}

    @property
    def edges(self) -> Floats:
        """Piece `i` is ``edges[i] <= x < edges[i + 1]``."""
        return self._line.edges.copy()

    @property
    def first(self) -> Floats:
        """The density at the start of each piece. It runs in a line to that at the end."""
        return self._line.first.copy()

    @property
    def last(self) -> Floats:
        """The density at the end of each piece."""
        return self._line.last.copy()

    def pdf(self, x: Any) -> Any:
        """The density at `x`, or at each number in a list or array."""
        return elementwise(lambda points: self._line.pdf(points.astype(float)), x)

    def radius(self, confidence_level: float = 0.95) -> float:
        """How far can the truth be from this one, in total variation? The terms are those of `band`."""
        return self._density_band(confidence_level).radius(self._line)

    def band(self, outcomes: Any, confidence_level: float = 0.95) -> tuple[Any, Any]:
        """How low and how high can the density be at each of these points?

        If the draws are independent and their density has the stated shape, then with probability at least
        `confidence_level` the bounds hold at every point together, at any sample size, and however the draws
        were rounded. Where the peak may lie there is no upper bound, since a spike could hide there.
        """
        at = self._density_band(confidence_level).at
        low = elementwise(lambda points: at(points.astype(float))[0], outcomes)
        return low, elementwise(lambda points: at(points.astype(float))[1], outcomes)

    @property
    def peak(self) -> float:
        """Where the estimate is highest, or for a unimodal shape the middle of that stretch."""
        edges, first, last = self._line.edges, self._line.first, self._line.last
        top = max(first.max(), last.max()) * (1 - 1e-12)
        tops = np.concatenate([edges[:-1][first >= top], edges[1:][last >= top]])
        if self.shape == "unimodal":
            return float(tops.min() + tops.max()) / 2
        return float(tops.max() if self.shape == "increasing" else tops.min())

    def _peak_range(self, confidence_level: float) -> tuple[float, float]:
        ends = *self._density_band(confidence_level).peak, self.peak
        return float(min(ends)), float(max(ends))

    def _density_band(self, confidence_level: float) -> DensityBand:
        level = check_fraction("confidence_level", confidence_level, 0.95)
        if level not in self._density_bands:
            self._density_bands[level] = density_band(self._measurements, self.shape, 1 - level)
        return self._density_bands[level]

    def _listing(self) -> dict[str, Any]:
        return {}

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draws the density and its 95% band over a histogram of the data. Needs Matplotlib."""
        from urnstat._report.plots.densities import plot_fitted_density

        sample, band = self._measurements, None if self.shape == "any" else self._density_band(0.95).at
        return plot_fitted_density(sample.values, sample.counts, self._line.pdf, band, self._title(), ax)

    def _description(self) -> list[str]:
        sample, scale = self._measurements, (self.ppf(0.75) - self.ppf(0.25)) / 2

        def written(place: float) -> str:
            low, high = sample.bounds
            return words.label(min(max(short(place, scale), low), high)).removesuffix(".0")

        lines = [self._percentiles(written)]
        if self.shape == "unimodal":
            # The ends are moved outward first, so that they are rounded outward.
            first, last = self.peak_range()
            peak, low, high = map(written, (self.peak, first - scale / 100, last + scale / 100))
            lines.append(f"The peak is near {peak}, and lies from {low} to {high} (95% confidence).")
        if sample.values[0] >= 0 and self.cdf(0) > _NOTABLE_MASS:
            lines.append(
                f"No sample is negative, but {self.cdf(0):.0%} of the estimate is. If no value can be, "
                "set the lower bound to 0."
            )
        return lines
