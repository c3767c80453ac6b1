"""What a result about real numbers says of rounding, and of a reference that may itself be at fault."""

import math

import numpy as np

from urnstat._arrays import Floats
from urnstat._data.laws.consistency import inconsistency
from urnstat._data.quantile_cells import PitValues
from urnstat._report import words
from urnstat._results.result_data import ALPHA

_NOTABLE_GRAIN = 1e-3
_ENOUGH_TO_TELL = 10
"""So many different values are not all round by chance."""
_OUTERMOST = 8
_FORGIVE = "If that is intended, test with a tolerance."


def hidden_mass(pits: PitValues) -> float:
    """How much of the reference one value may stand for, if that is enough to matter."""
    grain = float(pits.precision.grains.masses.max())
    return grain if grain > _NOTABLE_GRAIN else 0.0


def notes_on(pits: PitValues, pvalue: float) -> list[str]:
    """What the precision hides, and what other than the sampler may explain a failure."""
    notes: list[str] = []
    precision = pits.precision
    if grain := hidden_mass(pits):
        notes.append(
            f"Up to {100 * min(grain, 1):.3g}% of the reference lies within a few last digits of one "
            f"{precision.rounding.variate_type.__name__} value. This precision hides any difference as fine "
            "as that, so the upper end of the distance includes it."
        )
    if pvalue > ALPHA:
        return notes
    if fault := inconsistency(precision.law):
        notes.append(f"The reference's own cdf is suspect: {fault}. So the samples may well be sound.")
    elif rounding := _rounding(pits):
        notes.append(rounding)
    return notes


def _rounding(pits: PitValues) -> str | None:
    """Says how the values look rounded, if more of them repeat than their type explains."""
    values, counts = pits.raw
    values, counts = values[np.isfinite(values)], counts[np.isfinite(values)]
    grains, value_type = pits.precision.grains, pits.precision.rounding.value_type
    typical = np.maximum(grains.masses[1:], grains.masses[:-1]) @ np.diff(grains.pits)
    repeated, samples = int(np.count_nonzero(counts > 1)), int(counts.sum())
    pairs = float(counts @ (counts - 1.0)) / 2
    # Values that all come equally often are a sequence that repeats, not one that was rounded.
    if repeated < 2 or pairs <= samples**2 * typical or counts.min() == counts.max():
        return None
    if len(values) >= _ENOUGH_TO_TELL or repeated > len(values) / 2:
        if step := _step(values, float(np.finfo(value_type).eps)):
            return (
                f"The values look rounded to multiples of {step}. If that is intended, round the reference "
                f"too: Distribution(reference).rounded({step}), or --rounded {step}."
            )
        if not np.any(np.frexp(values)[0] * 2**11 % 1):
            return f"The values look rounded to half precision, such as float16. {_FORGIVE}"
    if repeated < _ENOUGH_TO_TELL / 2 and counts.max() > 2:
        return None
    possible = samples**2 / 2 / pairs
    return (
        "The values look rounded, or drawn with too few random bits: they repeat as if only about "
        f"{words.amount(float(f'{possible:.2g}'))} were possible. The test expects the full precision of "
        f"{value_type.__name__}, which a formula can lose by subtracting nearly equal numbers. {_FORGIVE}"
    )


def _step(values: Floats, spacing: float) -> str | None:
    """The one decimal step between the values, if they are its multiples. `spacing` is their type's."""
    largest = float(np.abs(values).max())
    for decimals in range(13):
        if not 0 < largest * 10**decimals < 2**53:
            break
        units = values * 10.0**decimals
        error = float(np.abs(units - np.rint(units)).max())
        by_chance = (2 * error) ** len(values)
        if error > 2 * spacing * largest * 10**decimals or by_chance > 1e-6:
            continue
        whole = np.rint(units).astype(np.int64)
        step = int(np.gcd.reduce(whole))
        # Values with an offset, or with a fixed number of digits, lie further apart than that far from 0.
        outermost = whole[np.argsort(np.abs(whole))[-_OUTERMOST:]]
        is_even = np.gcd.reduce(np.diff(whole)) == step > math.gcd(*np.diff(outermost).tolist()) / 10
        if is_even and step / 10**decimals > 2 * spacing * largest:
            return repr(step / 10**decimals).removesuffix(".0")
        break
    return None
