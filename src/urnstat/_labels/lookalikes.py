"""One outcome that the two sides spell in different ways, which a test would take for a difference.

Only labels that one side holds alone are suspects. A suspect's evidence is minus the log of the chance that
all its samples fall on that side, if both sides have one source.
"""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from decimal import Decimal
from functools import cached_property, partial
from typing import Any

import numpy as np

from urnstat._arrays import Bools, Ints
from urnstat._errors import InputError
from urnstat._labels.folding import fold_date, fold_mark, fold_text, fold_unit, is_date, style
from urnstat._labels.integers import Array
from urnstat._labels.spelling import READERS, is_missing, read, read_all, read_number
from urnstat._labels.times import Precise
from urnstat._labels.values import (
    NUMBERS,
    TIMESTAMPS,
    Frequencies,
    is_numeric,
    merge_numbers,
    objects,
    plain,
    show,
)

_LEAST_EVIDENCE = math.log(100)
"""Less evidence than this hardly raises an alarm."""
_MOST_SUSPECTS = 256
_MOST_RESPELLED = 20_000
"""Of ten million labels a side, this many from each still hold some 40 pairs."""
_UNIT_RATIOS = [1e3, 1e6, 1e9, 86400, 86400e3, 86400e6, 86400e9]
"""Between the units in which writers store a time as a number: days, and seconds down to nanoseconds."""
BARE_TIMES = (
    "Some writers store times and durations as bare numbers, and so lose the unit. Save them as Parquet or "
    "as text (in pandas' to_json, date_format='iso'), or convert one side."
)
_OTHER_MARKERS = {math.inf, -math.inf, "-", "--", "?", ".", "missing"}
"""These are never read as missing, but may stand where the other side has a missing value."""
_STYLED_NUMBER = re.compile(
    r"[-+(]?([$€£¥₹] ?-?|[A-Z]{3} )?(\d+|\d{1,3}([.,'’ ]\d{3})+)([.,]\d+)?( ?[$€£¥₹%]| [A-Za-z]{1,3})?\)?"
)


@dataclass(frozen=True, eq=False)
class _Side:
    name: str
    tally: Frequencies
    total: float
    lone: Ints
    """The positions of the labels that the other side lacks."""
    evidence_per_sample: float
    restyled: bool
    """Whether the lone labels of the two sides are written in different styles."""

    def evidence(self, positions: Ints | list[int]) -> float:
        return self.evidence_per_sample * float(self.tally.amounts[positions].sum())

    @cached_property
    def suspects(self) -> dict[Any, float]:
        """The commonest of the lone labels, each with its evidence."""
        labels, amounts, at = self.tally.labels, self.tally.amounts, self.lone
        if self.evidence_per_sample < 1 and not self.restyled:
            at = at[amounts[at] > 1]
        # Where most labels were respelled, the commonest on each side need not be the same ones.
        mostly_lone = labels.dtype.kind == "O" and len(at) > len(labels) - len(self.lone)
        most = _MOST_RESPELLED if self.restyled or mostly_lone else _MOST_SUSPECTS
        if len(at) > most:
            at = at[np.argpartition(amounts[at], -most)[-most:]]
        return dict(zip(labels[at].tolist(), (amounts[at] * self.evidence_per_sample).tolist(), strict=True))


def refuse_lookalikes(
    tallies: list[Frequencies], keys: list[Array], alone: list[Bools], names: tuple[str, str]
) -> None:
    """Raises, with both spellings, if one was changed. `keys` are the labels as they were read."""
    if all(key.dtype.kind == "i" for key in keys):
        low, high = sorted(max(-int(key.min(initial=0)), int(key.max(initial=0))) for key in keys)
        if high < 2**53 and not unit_ratios(high, low):
            return  # Every writer keeps such integers as they are, unless it changes their unit.
    totals = [float(tally.amounts.sum() + tally.missing) for tally in tallies]
    if not all(totals):
        return
    lone: list[Ints] = [np.flatnonzero(marks) for marks in alone]
    restyled = keys[0].dtype.kind == keys[1].dtype.kind == "O" and _differ_in_style(keys, lone)
    first, second = (
        _Side(name, tally._replace(labels=labels), total, at, math.log(sum(totals) / total), restyled)
        for name, tally, labels, total, at in zip(names, tallies, keys, totals, lone, strict=True)
    )
    for side, other in ((first, second), (second, first)):
        if 2 * sum(side.suspects.values()) > _LEAST_EVIDENCE:
            _refuse_markers(side, other)
            if len(side.tally.labels) > 1:
                _refuse_cuts(side, other)
        if 2 * side.evidence(side.lone) > _LEAST_EVIDENCE:
            _refuse_units(side, other)
    if any(isinstance(label, str | tuple) for side in (first, second) for label in side.suspects):
        _refuse_pairs(first, second)
    _refuse_styles(first, second)
    _refuse_styles(second, first)


def _refuse_styles(side: _Side, other: _Side) -> None:
    """Refuses numbers or dates as people write them, where the other side has only those that programs do.

    It needs no value that both sides hold, and measurements seldom have one.
    """
    ours, theirs, lone = side.tally.labels, other.tally.labels, side.lone
    if not (len(lone) and len(theirs) and isinstance(ours[lone[0]], str) and isinstance(theirs[0], str)):
        return
    for kind, styled in ((NUMBERS, _is_styled_number), (TIMESTAMPS, is_date)):
        reader = READERS[kind]
        if read_all(theirs, reader, missing=True) is None or all(map(is_missing, theirs)):
            continue
        found = [i for i in lone.tolist() if isinstance(read(ours[i], [reader]), str) and styled(ours[i])]
        if side.evidence(found) > _LEAST_EVIDENCE:
            plainly = min(label for label in theirs.tolist() if not is_missing(label))
            claim = f"{'Numbers' if kind == NUMBERS else 'Dates'} seem to be spelled in two ways"
            raise _error(claim, side, min(ours[found]), other, plainly, "Write them all as the latter.")


def _is_styled_number(label: Any) -> bool:
    text = unicodedata.normalize("NFKC", str(label)).strip().replace("−", "-")
    return _STYLED_NUMBER.fullmatch(text) is not None


def _differ_in_style(keys: list[Array], lone: list[Ints]) -> bool:
    """Whether it is worth the time to look among the labels that were seen once, which may be millions."""
    texts = [
        [label for label in values[at[:: len(at) // 32 + 1]].tolist() if isinstance(label, str)]
        for values, at in zip(keys, lone, strict=True)
    ]
    if not all(texts):
        return False
    ours, theirs = (Counter(map(style, some)) for some in texts)
    usual = ours.most_common(1)[0][0], theirs.most_common(1)[0][0]
    return usual[0] not in theirs or usual[1] not in ours


def _refuse_pairs(first: _Side, second: _Side) -> None:
    """Refuses suspects of the two sides that become equal once their style is folded away."""
    bare = any(is_numeric(objects([*map(read_number, side.suspects)])) for side in (first, second))
    folds = [fold_text, fold_date, fold_mark]
    if bare:  # "5 kg" may be the other side's 5, but it is not its "5 lb".
        folds.append(fold_unit)
    for fold in folds:
        folded = {fold(label): label for label in second.suspects}
        pairs = [(label, folded[key]) for label in first.suspects if (key := fold(label)) in folded]
        weights = [first.suspects[ours] + second.suspects[theirs] for ours, theirs in pairs]
        if sum(weights) <= _LEAST_EVIDENCE:
            continue
        if fold is not fold_text:
            # 3 January against 1 March is chance, unless most other suspects pair up too.
            if 2 * len(pairs) <= min(len(first.suspects), len(second.suspects)):
                continue
        elif any(_tells_apart(side.tally.labels) for side in (first, second)):
            continue
        ours, theirs = pairs[int(np.argmax(weights))]
        remedy = "Write them alike. If they really are different outcomes, give one of them another name."
        raise _error("One outcome seems to be spelled in two ways", first, ours, second, theirs, remedy)


def _tells_apart(labels: Array) -> bool:
    """Whether a side holds two labels that look alike, as tokens do, so that such differences are real."""
    seen: set[Any] = set()
    for count, label in enumerate(labels.tolist()):
        seen.add(fold_text(label))
        if len(seen) <= count:
            return True
    return False


def _refuse_markers(side: _Side, other: _Side) -> None:
    """Refuses text such as NA on one side, where the other has about as many more missing values."""
    markers = [label for label in side.suspects if is_missing(label) or label in _OTHER_MARKERS]
    if 2 * sum(side.suspects[label] for label in markers) <= _LEAST_EVIDENCE:
        return
    theirs = [label for label in other.suspects if is_missing(label)]
    surplus = _share(other, theirs) + other.tally.missing / other.total - side.tally.missing / side.total
    if surplus > _share(side, markers) / 4:
        remedy = "Write missing values alike. Some writers store empty text, or infinity, as missing."
        raise _error(
            "Missing values seem to be spelled in two ways",
            side,
            markers[0],
            other,
            theirs[0] if theirs else None,
            remedy,
        )


def _share(side: _Side, labels: list[str]) -> float:
    return sum(float(side.tally.amounts[side.tally.labels == label].sum()) for label in labels) / side.total


def _refuse_cuts(side: _Side, other: _Side) -> None:
    """Refuses values that the other side holds only with fewer digits, as some writers leave them."""
    suspects = list(side.suspects)[:_MOST_SUSPECTS]
    for cut in (cut for types, cut in _CUTS if isinstance(suspects[0], types)):
        changed = [label for label in suspects if cut(label) != label]
        if not changed or any(cut(label) != label for label in map(plain, other.tally.labels)):
            continue
        held = set(other.tally.labels.tolist())
        if 2 * len(lost := [label for label in changed if cut(label) in held]) > len(suspects):
            remedy = "Save them in a format that keeps every digit, such as Parquet, or round both sides."
            raise _error("One side seems to have lost digits", side, lost[0], other, cut(lost[0]), remedy)


def unit_ratios(fine: float, coarse: float) -> list[float]:
    """Those ratios between units of time at which two numbers may be one value."""
    return [ratio for ratio in _UNIT_RATIOS if abs(fine / ratio - coarse) < 1]


def _refuse_units(side: _Side, other: _Side) -> None:
    """Refuses the very same samples in a finer unit of time. Other samples in another unit do differ."""
    if side.total != other.total or len(other.tally.labels) < 2:
        return
    # A reference's amounts are floats.
    if any(x.tally.labels.dtype.kind == "O" or x.tally.amounts.dtype.kind == "f" for x in (side, other)):
        return
    for ratio in unit_ratios(*(np.abs(x.tally.labels).max().item() for x in (side, other))):
        fine, coarse = (merge_numbers(x.tally.labels.astype(float), x.tally.amounts) for x in (side, other))
        # A writer of integers drops the fraction.
        for ours, theirs in (
            (fine[0] / ratio, coarse[0]),
            (np.trunc(fine[0] / ratio), coarse[0]),
            (fine[0], np.trunc(coarse[0] * ratio * (1 + 1e-13))),
        ):
            (ours, amounts), (theirs, others) = merge_numbers(ours, fine[1]), merge_numbers(theirs, coarse[1])
            if np.array_equal(amounts, others) and np.allclose(ours, theirs, rtol=1e-9, atol=0):
                claim = "The same values seem to be written in two units"
                raise _error(claim, side, fine[0][-1], other, coarse[0][-1], BARE_TIMES)


def _cut_number(cut: Callable[[float], float], label: Any) -> Any:
    """A value that comes out short, such as 0.1, shows nothing of where it was cut."""
    if not isinstance(label, int | float | Decimal) or not -(10**38) < label < 10**38:
        return label
    value = cut(float(label))
    return label if float(f"{value:.6g}") == value and abs(value) < 2**53 else value


def _cut_time(unit: int, half: int, label: Any) -> Any:
    """To a whole number of units, in microseconds."""
    value = label.value if isinstance(label, Precise) else label
    if isinstance(value, time):
        return value.replace(microsecond=value.microsecond // unit * unit)
    if not isinstance(value, datetime | timedelta):
        return label
    microseconds = value.microsecond if isinstance(value, datetime) else value.microseconds
    return value + timedelta(microseconds=half - (microseconds + half) % unit)


_CUTS: list[tuple[Any, Callable[[Any], Any]]] = [
    (int | Decimal, partial(_cut_number, float)),
    (int | Decimal, partial(_cut_number, lambda x: float(f"{x:.16g}"))),  # Spreadsheets.
    # pandas' JSON keeps 10 decimals, or 10 digits of a huge number.
    (
        int | float | Decimal,
        partial(_cut_number, lambda x: round(x, 10) if abs(x) < 1e16 else float(f"{x:.10g}")),
    ),
    (float, partial(_cut_number, lambda x: float(str(np.float32(x))))),
    *(
        (Precise | datetime | time | timedelta, partial(_cut_time, unit, half))
        for unit, half in ((1, 0), (1000, 0), (1000, 500), (10**6, 0))
    ),
]


def _error(claim: str, side: _Side, ours: Any, other: _Side, theirs: Any, remedy: str) -> InputError:
    spellings = [show([ours]), show([theirs])]
    if (
        isinstance(ours, str)
        and isinstance(theirs, str)
        and len({unicodedata.normalize("NFC", x) for x in spellings}) == 1
    ):
        spellings = [f"{text!r} ({text!a})" for text in (ours, theirs)]
    return InputError(
        f"{claim}: {side.name} has {spellings[0]} where {other.name} has {spellings[1]}. {remedy}"
    )
