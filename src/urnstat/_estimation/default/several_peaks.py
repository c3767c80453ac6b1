"""A density with any number of peaks: the default for one peak, on each stretch between two valleys."""

from urnstat._estimation.default.averaging import default
from urnstat._estimation.sample import Fit, Sample, joined
from urnstat._estimation.shapes.slopes import Slopes
from urnstat._estimation.shapes.spacings import Cells, deep_excesses

_LIKELY_VALLEY = 5.5
"""A score of `Slopes` that the clearest valley of a flat density seldom reaches."""


def between_valleys(sample: Sample, depth: int = 4) -> Fit:
    """Cuts the sample at its clearest valley, and again on each side, up to `depth` times over."""
    place = _valley(Cells.of_outcomes(sample)) if depth and sample.total > 2 else None
    cut = sample.start + (0 if place is None else round(place))
    if not sample.start < cut < sample.end:
        return default(sample, "unimodal")
    sides = sample.part(0, cut), sample.part(cut, sample.size)
    return joined([between_valleys(side, depth - 1) for side in sides], [side.total for side in sides])


def _valley(cells: Cells) -> float | None:
    """The middle of the clearest valley, if one is likely."""
    fall, rise = deep_excesses(cells, "unimodal")
    if max(fall.log_pvalue, rise.log_pvalue) == 0:
        fall, rise = Slopes(cells, "unimodal").excesses
        if min(fall.score, rise.score) < _LIKELY_VALLEY:
            return None
    return (fall.end + rise.start) / 2
