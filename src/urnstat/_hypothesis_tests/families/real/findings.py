"""Words for how a sample departs from its family. They describe it, and share the whole test's p-value."""

import math
from dataclasses import replace

import numpy as np
from scipy import special

from urnstat._arrays import Floats
from urnstat._hypothesis_tests.families.real.parts import joint_tail
from urnstat._hypothesis_tests.families.real.sample import RealSample
from urnstat._report import words
from urnstat._results.finding import LOG_LEVEL, Finding

_MOST_OUTLYING = 0.1
_APART, _CLEARLY_APART, _FAR_APART = 1.25, 1.75, 4.0
"""How many times as far out as any other value outliers lie. The worse the others fit, the more it takes."""
_WINDOWS, _VALLEYS = np.array([[4], [7], [16]]), np.array([[2.5], [3.3], [4.0]])
"""How many windows span the sample, and the standard errors by which a valley then lies below both peaks."""
_BOX_WIDTH = 3.7
"""A sample whose range is fewer standard deviations may be uniform, where chance digs more valleys."""
_SPIKE = 5
"""A spike is this many times as common as the values near it."""
_LISTED = 4


def describe(sample: RealSample, log_pvalue: float) -> list[Finding]:
    if log_pvalue > LOG_LEVEL:
        return []
    return [replace(finding, log_pvalue=log_pvalue) for finding in _with_outliers(sample) or _shape(sample)]


def _shape(sample: RealSample) -> list[Finding]:
    return _spike(sample) or _two_peaks(sample) or _tails(sample)


def _shown(sample: RealSample, index: int, outward: int = 1) -> str:
    """A value to about five digits. It is rounded in the direction `outward`, and passes no other value."""
    value, gaps = outward * sample.values[index], np.diff(sample.values[max(index - 1, 0) : index + 2])
    slack = min(gaps.min() / 10, abs(value) / 5000)
    return words.label(outward * words.roundest(value - slack / 1000, value + slack))


def _quantiles(sample: RealSample, *levels: float) -> Floats:
    return sample.ordered[(np.array(levels) * sample.size).astype(int)]


def _with_outliers(sample: RealSample) -> list[Finding]:
    """A few values beyond the reach of a fit to the quartiles, after a gap; and the shape of the others."""
    law, (lower, middle, upper) = sample.law, _quantiles(sample, 0.25, 0.5, 0.74)
    first, median, third, extreme = law.ppf(np.array([0.25, 0.5, 0.74, 1 - 0.05 / sample.size]))
    z = (sample.ordered - middle) * (third - first) / max(upper - lower, 1e-150)
    farthest = np.sort(np.abs(z))[::-1][: math.ceil(_MOST_OUTLYING * sample.size) + 1]
    jumps = np.where(farthest[:-1] > extreme - median, farthest[:-1] / np.maximum(farthest[1:], 1e-150), 0)
    if jumps.max() < _APART:
        return []
    z = z[np.cumsum(sample.counts) - 1]
    inside = np.abs(z) <= farthest[np.flatnonzero(jumps >= min(jumps.max(), _CLEARLY_APART))[-1] + 1]
    rest, found = RealSample(sample.family, sample.values[inside], sample.counts[inside]), []
    fits = joint_tail(rest).high if len(rest.values) >= 3 else 1.0
    if fits < 0.01:
        if jumps.max() < _FAR_APART:
            return []
        found = _shape(rest)
    elif fits < 0.3 and jumps.max() < _CLEARLY_APART:
        found = _tails(sample)
    for side, chance, beyond in (("low", law.cdf, z < 0), ("high", law.sf, z > 0)):
        if not len(places := np.flatnonzero(beyond & ~inside)):
            continue
        if len(places) > _LISTED:
            values = f"from {_shown(sample, places[0], -1)} to {_shown(sample, places[-1])}"
        else:
            values = "at " + words.listing([_shown(sample, place) for place in places.tolist()])
        seen, expected = int(sample.counts[places].sum()), sample.size * chance(median + z[places]).max()
        outcomes = (float(sample.values[places[0]]),) if len(places) == 1 else ()
        text = f"{side} {'outlier' if seen == 1 else 'outliers'} {values}"
        found.append(Finding(text, seen, max(float(expected), 0.0), 0.0, outcomes))
    return found


def _expected(sample: RealSample, low: float, high: float) -> float:
    return sample.size * float(np.ptp(sample.law.cdf(np.array([low, high]))))


def _spike(sample: RealSample) -> list[Finding]:
    top = int(sample.counts.argmax())
    near, seen = np.sort(sample.counts[max(top - 3, 0) : top + 4])[-2:].tolist()
    expected = _expected(sample, sample.ends[0][top], sample.ends[1][top])
    if seen < _SPIKE * max(near, expected):
        return []
    return [Finding(f"a spike at {_shown(sample, top)}", seen, expected, 0.0, (float(sample.values[top]),))]


def _two_peaks(sample: RealSample) -> list[Finding]:
    """The deepest valley, among windows of three widths that slide over the bulk of the sample."""
    (start, stop), (location, scale) = _quantiles(sample, 0.01, 0.99), sample.fit
    middles, halves = np.linspace(start, stop, 81), (stop - start) / _WINDOWS / 2
    windows = np.array([middles - halves, middles + halves])
    firsts, stops = np.searchsorted(sample.ordered, windows)
    counts = stops - firsts
    left, right = np.maximum.accumulate(counts, 1), np.maximum.accumulate(counts[:, ::-1], 1)[:, ::-1]
    peaks = np.minimum(left, right)
    depths = np.where(counts < 0.8 * peaks, (peaks - counts) / np.sqrt(peaks + counts + 1), 0) - _VALLEYS
    if np.ptp(sample.ordered) > _BOX_WIDTH * sample.ordered.std():
        depths[:2] += 0.9
    row, at = divmod(int(depths.argmax()), len(middles))
    if depths[row, at] < 0:
        return []
    ranks = (firsts + stops)[row, [counts[row, :at].argmax(), at + counts[row, at:].argmax()]] / 2
    tops = sample.values[np.searchsorted(np.cumsum(sample.counts), ranks)]
    valley = (windows[:, row, at] - location) / scale
    places = np.insert(tops, 1, sample.value_at(valley))
    slack = np.minimum(np.abs(places) / 20, np.ptp(places[1:3]) / 10)
    one, low, high, other = map(words.roundest, places - slack, places + slack)
    inside = np.flatnonzero((sample.values >= low) & (sample.values <= high))
    if sample.is_rounded and len(inside):
        valley = np.array([sample.ends[0][inside[0]], sample.ends[1][inside[-1]]])
    text = f"two peaks, near {words.label(one)} and {words.label(other)}, with few {words.values(low, high)}"
    return [Finding(text, int(sample.counts[inside].sum()), _expected(sample, *valley), 0.0)]


def _tails(sample: RealSample) -> list[Finding]:
    """Compares the length of each tail with the family's, and counts the values out there."""
    if sample.family == "exponential":
        heavy = bool(sample.ordered.std() > sample.ordered.mean())
        kind, too_many = "heavy-tailed" if heavy else "less skewed than an exponential", (heavy, heavy)
    else:
        ideal = sample.law.ppf((np.arange(sample.size) + 0.5) / sample.size)
        lower, upper = (_log_tail_lengths(sample.ordered) - _log_tail_lengths(ideal)).tolist()
        if abs(upper - lower) > 0.7 * abs(upper + lower):
            kind, too_many = (
                f"skewed to the {'right' if upper > lower else 'left'}",
                (upper > lower, upper < lower),
            )
        else:
            heavy = upper + lower > 0
            kind, too_many = "heavy-tailed" if heavy else "light-tailed", (heavy, heavy)
        kind += " on a log scale" if sample.family == "lognormal" else ""
    # In a tiny sample, a tail may have to reach past a third of the way to hold anything.
    found: list[Finding] = []
    for reach in (1 / 3, 1):
        found = found or [
            *_tail(sample, kind, 1, too_many[0], reach),
            *_tail(sample, kind, -1, too_many[1], reach),
        ]
    # A count within one standard error of what is expected shows nothing, if the other tail is clearer.
    return [own for own in found if (own.observed - own.expected) ** 2 > own.expected] or found


def _log_tail_lengths(ordered: Floats) -> Floats:
    """How far the outer twelfth on each side lies from the median, over how far the central values do."""
    size, distances = len(ordered), np.maximum(np.abs(ordered - np.median(ordered)), 1e-150)
    outer, inner = max(size // 12, 1), distances[size // 8 : size - size // 8].mean()
    return np.log(np.array([distances[:outer], distances[-outer:]]) / inner).mean(axis=1)


def _tail(sample: RealSample, kind: str, side: int, too_many: bool, reach: float) -> list[Finding]:
    """The upper or lower tail whose count is most surprising, in the direction that suits this kind."""
    (low, high), seen = sample.ends, np.cumsum(sample.counts[::-side])[::-side]
    expected = sample.size * (sample.law.sf(low) if side > 0 else sample.law.cdf(high))
    suits = ((seen > expected) == too_many) & (expected < reach * sample.size)
    surprise = np.where(suits, special.kl_div(seen, np.maximum(expected, 1e-300)), 0)
    if not surprise[at := int(surprise.argmax())]:
        return []
    values = f"of {_shown(sample, at, -1)} or more" if side > 0 else f"up to {_shown(sample, at)}"
    text = f"{kind}, with too {'many' if too_many else 'few'} values {values}"
    return [Finding(text, int(seen[at]), float(expected[at]), 0.0)]
