"""Notices a reference whose parameters are just the sample's own fit.

The two are compared by their distribution functions, so it does not matter how the reference was written.
"""

import math
from collections.abc import Iterator

import numpy as np
from scipy import special

from urnstat._arrays import Floats
from urnstat._data import Counts, Distribution

_CLOSE = {"normal": 0.02, "lognormal": 0.02, "exponential": 0.002, "poisson": 0.002, "binomial": 0.002}
"""In units of 1 / sqrt(samples). The fit comes so close to a true reference about one time in 200."""


@np.errstate(all="ignore")
def own_fit_notes(sample: Counts, reference: Distribution) -> list[str]:
    labels, counts, _ = sample._numeric()._tally
    if labels.dtype.kind not in "if" or len(labels) < 3 or reference._bounds is None:
        return []
    values, size = labels.astype(float), int(counts.sum())
    # Halfway to the next step, a rounded reference agrees with the law that it was rounded from.
    points = values[np.linspace(0, len(values) - 2, 9).astype(int)] + np.diff(values).min() / 2
    if not np.isfinite(points).all():
        return []
    given, (start, trials) = reference.cdf(points), reference._bounds
    start = start if abs(start) < 2**53 else 0  # SciPy's fit moves the start of a lognormal or exponential
    values, points, trials = values - start, points - start, min(trials - start, 2**53)
    for family, fitted in _fits(values, counts / size, size, points, trials):
        if np.abs(fitted - given).max() < _CLOSE[family] / math.sqrt(size):
            argument, flag = (
                (f", trials={trials}", f" --trials {trials}") if family == "binomial" else ("", "")
            )
            moved = " That family starts at 0, so first subtract any known start." if start else ""
            return [
                "The reference's parameters match this sample's own fit. If they were taken from it, this "
                f"p-value is not to be trusted: use family_test(data, {family!r}{argument}), or --family "
                f"{family}{flag}.{moved}"
            ]
    return []


def _fits(
    values: Floats, shares: Floats, size: int, points: Floats, top: float
) -> Iterator[tuple[str, Floats]]:
    """Each family, with the distribution function at `points` of each usual way to fit it."""
    for family, line, places in (("normal", values, points), ("lognormal", np.log(values), np.log(points))):
        unit = np.ptp(line)
        centre = line @ shares
        spread = unit * np.sqrt(((line - centre) / unit) ** 2 @ shares)
        for correction in (1, math.sqrt(size / (size - 1))):
            yield family, special.ndtr((places - centre) / (spread * correction))
    if values[0] < 0:
        return
    mean = float(values @ shares)
    for scale in _as_typed(mean):
        yield "exponential", -np.expm1(-points / scale)
    if np.array_equal(values, np.rint(values)):
        for rate in _as_typed(mean):
            yield "poisson", special.pdtr(np.floor(points), rate)
        for chance in _as_typed(mean / top) if values[-1] <= top < 2**53 else ():
            yield "binomial", special.betaincc(np.floor(points) + 1, top - np.floor(points), chance)


def _as_typed(parameter: float) -> list[float]:
    """As it is, and to three digits. Round numbers are left out, as a true reference hits those by chance."""
    exact = [] if math.isclose(parameter, float(f"{parameter:.1g}")) else [parameter]
    short = float(f"{parameter:.3g}")
    return exact if short == float(f"{parameter:.2g}") else [*exact, short]
