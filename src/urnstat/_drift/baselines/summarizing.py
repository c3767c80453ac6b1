"""What a baseline keeps of one column. Its kind is decided here, from the one table."""

from typing import Any

import numpy as np

from urnstat._data import Counts
from urnstat._drift import groups, moving, scales
from urnstat._drift.baselines.histograms import histograms_of
from urnstat._drift.baselines.labels import to_json
from urnstat._drift.baselines.layout import Group, SavedColumn, SavedScale
from urnstat._drift.baselines.unlisted import Unlisted
from urnstat._drift.kinds import (
    IDENTIFIER,
    MEASUREMENT,
    TIME,
    UNTESTED,
    Reading,
    kind_option,
    quickest,
    read_column,
)
from urnstat._drift.names import Name
from urnstat._drift.profiles import FEWEST_DISTINCT
from urnstat._errors import InputError, option
from urnstat._labels.order import canonical_order
from urnstat._sources.columns import Column, counted, only_missing
from urnstat._sources.cuts import cut
from urnstat._sources.queries import QueriedColumn

_MOST_LISTED, _MOST_SHORT_LISTED, _SHORT = 800, 2_000, 10**6
"""A measurement keeps every value if it has so few: more, if they are whole numbers below a million."""
_MOST_PERIODS = 5
_QUARTER = 93 * 86_400
_LEAST_EPOCH = 10**7
"""Whole numbers from here on may be dates such as 20240301, or seconds since 1970."""
_SERIAL_DIGITS = range(9, 20)
"""The lengths of the numbers of phones, cards and passports."""
FEWEST_IN_GROUP = 5
"""A smaller group is left out, since its columns side by side would give its rows away."""


def summarize(
    name: Any, side: Counts | QueriedColumn | groups.Side, chosen: str | None, *, by_name: bool
) -> SavedColumn:
    """`chosen` is the user's choice of a kind."""
    whole = quickest(groups.whole_column(side))
    if not whole.rows:
        raise ValueError("There are no samples: the table is empty. At least one is needed.")
    reading = read_column(name, whole, whole, chosen, by_name=by_name)
    if reading.otherwise == TIME and _will_move_on(Name.of(name), whole):
        reading = read_column(name, whole, whole, TIME)
    if not (chosen or by_name or reading.kind in UNTESTED) and (sign := _sign_of_keys(name, whole, reading)):
        raise InputError(
            f"With {sign}, it may be an identifier, and the baseline would hold its values. Pass ",
            kind_option(name, IDENTIFIER),
            f", or the kind {reading.kind!r} to test them.",
        )
    column = SavedColumn(name=to_json(name), kind=reading.kind, kind_chosen=bool(chosen), groups=[])
    if reading.kind in UNTESTED:
        unlisted = Unlisted(whole)
        column["form_rule"] = unlisted.own_rule(reading)
    elif _needs_cuts(reading):
        column["scale"] = _saved_scale(reading.scale)
    elif order := counted(whole).counts._order:
        column["order"] = list(map(to_json, order))
    for label, part in groups.parts_of(side, whole, as_text=reading.kind in UNTESTED).items():
        if part is not whole and part.rows < FEWEST_IN_GROUP:
            continue
        if "form_rule" in column:
            kept = (unlisted if part is whole else Unlisted(part)).summary(reading.kind, column["form_rule"])
        elif "scale" in column:
            numbers = reading.a if part is whole else scales.as_numbers(part, reading.scale)
            kept = histograms_of(numbers) if part.rows > _MOST_LISTED else _listed(counted(numbers).counts)
        else:
            kept = _listed(counted(part).counts)
        column["groups"].append(Group(group=to_json(label), rows=part.rows) | kept)
    if not column["groups"]:
        small = f"Every group has under {FEWEST_IN_GROUP} rows, and the baseline would give them away."
        raise InputError(f"{small} Choose another column for ", option("by"), ".")
    return column


def _sign_of_keys(name: Any, whole: Column, reading: Reading) -> str | None:
    """Only the user can tell such a column from an identifier."""
    if whole.rows < FEWEST_DISTINCT and counted(whole).counts._counts.max(initial=0) == 1:
        return f"under {FEWEST_DISTINCT} rows and no value twice"
    if reading.kind != MEASUREMENT or reading.scale or Name.of(name).hints_at_time:
        return None
    valued = int(reading.a.rows_up_to(np.array([np.inf]))[0])
    some = np.unique(np.abs(reading.a.at_ranks(np.unique(np.arange(100) * valued // 100))))
    shortest, longest = (len(f"{some[len(some) * tenths // 10]:.0f}") for tenths in (1, 9))
    alike = shortest == longest and longest in _SERIAL_DIGITS and np.all(some == np.floor(some))
    return f"whole numbers that have {longest} digits each" if alike else None


def _will_move_on(name: Name, column: Column) -> bool:
    """One table cannot show it. So times are taken to, by their name or if they span two years or less."""
    if column.type == "number":
        return name.time and column.span().high >= _LEAST_EPOCH
    if name.time:
        return True
    if not (periods := Unlisted(column).periods):
        return moving.years_spanned(counted(column)) <= 2
    if _are_far_apart(column):
        return False
    ends = [end for low, high, _ in periods if low < high for end in (low, high)]  # a lone time is none
    return len(periods) <= _MOST_PERIODS and (not ends or ends[-1] - ends[0] <= moving.APART)


def _are_far_apart(times: Column) -> bool:
    """Whether neighbouring times are over a quarter apart, as versions are. Placeholders lie further off."""
    cells = cut(scales.TIMES.read(times), only_missing(0))
    gaps = np.zeros(0) if cells is None else cells.lows[1:] - cells.highs[:-1]
    return bool(np.any((gaps > _QUARTER) & (gaps <= moving.APART)))


def _needs_cuts(reading: Reading) -> bool:
    if reading.kind != MEASUREMENT or (reading.scale and reading.scale.several_units):
        return False
    if reading.cells is not None and len(reading.cells.lows) > _MOST_SHORT_LISTED:
        return True
    numbers = counted(reading.a).numbers
    short = bool(np.all((numbers == np.floor(numbers)) & (np.abs(numbers) < _SHORT)))
    return len(numbers) > (_MOST_SHORT_LISTED if short else _MOST_LISTED)


def _saved_scale(scale: scales.Scale | None) -> SavedScale:
    if scale is None:
        return SavedScale(of="number")
    if scale.spelling is not None:
        return SavedScale(of="number", decimal_mark=scale.spelling[0], unit=list(scale.spelling[1]))
    return SavedScale(of="time" if scale.number is scales.TIMES.number else "duration")


def _listed(counts: Counts) -> Group:
    """In the labels' own order, which tells nothing of that of the rows."""
    order = canonical_order(counts._labels)
    return Group(
        values=list(map(to_json, counts._labels[order].tolist())), counts=counts._counts[order].tolist()
    )
