"""Coarse views of a sequence, and the lags at which it is compared with itself."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from urnstat._arrays import Ints
from urnstat._labels.values import is_numeric, plain
from urnstat._report import words
from urnstat._results.combining import check_total
from urnstat._sources.sequences import Ordered

CLASSES = 8
REVERSED_BITS = np.array([0, 4, 2, 6, 1, 5, 3, 7], dtype=np.uint8)
"""With the lowest bit first, the halves of the classes are even and odd, and the quarters are residues."""
WORTH_COMPUTING = 1.0
"""A check is computed only if a rough adjusted log p-value is below this. Otherwise it counts as p = 1."""
_SHORT_LAGS = {1: 0.4, 2: 0.1} | dict.fromkeys(range(3, 9), 0.04)
"""Lags that are always tried, and their shares of alpha."""
_LONG_LAGS = 0.26
"""All longer ones share this equally."""
_SEARCHED = 2**15
"""Long lags are searched for among this many first draws."""


@dataclass(frozen=True)
class View:
    """Each draw as one of `CLASSES` classes, which depend on the counts and not on the order."""

    classes: NDArray[np.uint8]
    describe: Callable[[Sequence[int]], str]
    """The words for the draws in some classes."""
    same_half: str
    """The words for a draw that is in the same half of the classes as another."""


def views_of(draws: Ordered) -> list[View]:
    """Eighths of the sample by rank and, for integers, the three lowest bits."""
    middles = np.cumsum(draws.counts) - draws.counts / 2
    eighths = (middles * (CLASSES / len(draws.codes))).astype(np.uint8)
    numeric = draws.labels.ndim == 1 and (draws.labels.dtype.kind in "iuf" or is_numeric(draws.labels))
    half = "on the same side of the median as" if numeric else "in the same half of the outcomes as"
    views = [View(eighths[draws.codes], partial(_rank_words, draws, eighths, numeric), half)]
    if draws.labels.ndim == 1 and draws.labels.dtype.kind in "iu" and len(draws.labels) > CLASSES:
        residues = REVERSED_BITS[draws.labels & 7]
        views.append(View(residues[draws.codes], _residue_words, "of the same parity as"))
    return views


def _residue_words(classes: Sequence[int]) -> str:
    if len(classes) == 1:
        return f"a value equal to {REVERSED_BITS[classes[0]]} mod 8"
    residues = sorted({int(REVERSED_BITS[index]) % 4 for index in classes})
    if residues in ([0, 2], [1, 3]):
        return "an odd value" if residues[0] else "an even value"
    return f"a value equal to {' or '.join(map(str, residues))} mod 4"


def _rank_words(draws: Ordered, eighths: NDArray[np.uint8], numeric: bool, classes: Sequence[int]) -> str:
    def name(code: int) -> str:
        label = draws.labels[code]
        if isinstance(label, float | np.floating) and label != np.floor(label):
            return f"{label:.6g}"
        return words.label(tuple(label.tolist()) if draws.labels.ndim > 1 else plain(label))

    inside = np.flatnonzero(np.isin(eighths, classes))
    first, last = int(inside[0]), int(inside[-1])
    noun, order = ("a value", "") if numeric else ("an outcome", " in sorted order")
    if last - first >= len(inside):
        outside = np.flatnonzero(~np.isin(eighths, classes))
        return f"{noun} outside {name(outside[0])} to {name(outside[-1])}{order}"
    if first == last:
        return name(first)
    if first == 0 or last == len(eighths) - 1:
        return f"{noun} up to {name(last)}{order}" if first == 0 else f"{noun} from {name(first)} up{order}"
    return f"{noun} from {name(first)} to {name(last)}{order}"


def lags_to_try(views: Sequence[View]) -> dict[int, float]:
    """Short lags, and for each view the longer one with the most autocorrelation, with their shares."""
    samples = len(views[0].classes)
    lags = {lag: share for lag, share in _SHORT_LAGS.items() if lag < samples}
    size, first = min(samples, _SEARCHED), max(_SHORT_LAGS) + 1
    if size <= first:
        return lags
    # The lag that is found stands for all that could have been.
    long_share = _LONG_LAGS / samples
    check_total([*_SHORT_LAGS.values(), long_share * (size - first)])
    for view in views:
        series = view.classes[:size] - view.classes[:size].mean()
        padded = 2 << (size - 1).bit_length()
        sums = np.fft.irfft(np.abs(np.fft.rfft(series, padded)) ** 2, padded)[first:size]
        strengths = np.abs(sums) / np.sqrt(np.arange(size - first, 0, -1))
        lags[first + int(strengths.argmax())] = long_share
    return lags


def places_in_batches(batches: Sequence[int]) -> Ints:
    """The eighth of its own batch that each draw is in."""
    cuts = np.outer(batches, np.arange(CLASSES + 1)) // CLASSES
    return np.repeat(np.tile(np.arange(CLASSES, dtype=np.uint8), len(batches)), np.diff(cuts).ravel())
