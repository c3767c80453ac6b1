"""A density with any number of peaks: the default for one peak, on each stretch between two valleys."""

import math

from urnstat._estimation.default.averaging import default
from urnstat._estimation.sample import Fit, Sample, joined
from urnstat._estimation.shapes.slopes import Slopes
from urnstat._estimation.shapes.spacings import Cells, deep_excesses

_LIKELY_VALLEY = 5.5
"""A score of `Slopes` that the clearest valley of a flat density seldom reaches."""
_MOST_PEAKS = 24


def between_valleys(sample: Sample) -> Fit:
    """Cuts the sample at its clearest valley, then at the clearest in any stretch, and so on."""
    valleys = {(0, sample.size): _valley(sample, 0, sample.size)}
    while len(valleys) < _MOST_PEAKS:
        start, end = max(valleys, key=valleys.__getitem__)
        score, cut = valleys[start, end]
        if score == -math.inf:
            break
        del valleys[start, end]
        valleys |= {ends: _valley(sample, *ends) for ends in ((start, cut), (cut, end))}
    stretches = [sample.part(*ends) for ends in sorted(valleys)]
    return joined([default(own, "unimodal") for own in stretches], [own.total for own in stretches])


def _valley(whole: Sample, start: int, end: int) -> tuple[float, int]:
    """The score and the middle of a stretch's clearest valley. The score is -inf if none is likely."""
    sample, none = whole.part(start, end), (-math.inf, start)
    if sample.total <= 2:
        return none
    cells = Cells.of_outcomes(sample)
    fall, rise = deep_excesses(cells, "unimodal")
    if max(fall.log_pvalue, rise.log_pvalue) == 0:
        fall, rise = Slopes(cells, "unimodal").excesses
        if min(fall.score, rise.score) < _LIKELY_VALLEY:
            return none
    cut = sample.start + round((fall.end + rise.start) / 2)
    return (min(fall.score, rise.score), start + cut) if sample.start < cut < sample.end else none
