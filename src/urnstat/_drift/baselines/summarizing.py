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
from urnstat._errors import InputError
from urnstat._labels.order import canonical_order
from urnstat._sources.columns import Column, counted
from urnstat._sources.queries import QueriedColumn

_MOST_LISTED, _MOST_SHORT_LISTED, _SHORT = 800, 2_000, 10**6
"""A measurement keeps every value if it has so few: more, if they are whole numbers below a million."""
_MOST_PERIODS = 5
_LEAST_EPOCH = 10**7
"""Whole numbers from here on may be dates such as 20240301, or seconds since 1970."""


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
    too_short = whole.rows < FEWEST_DISTINCT and not (chosen or by_name or reading.kind in UNTESTED)
    if too_short and counted(whole).counts._counts.max(initial=0) == 1:
        raise InputError(
            f"With under {FEWEST_DISTINCT} rows and no value twice, it may be an identifier, and the "
            "baseline would hold its values. Give more rows, or pass ",
            kind_option(name, IDENTIFIER),
            " or another kind.",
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
        if "form_rule" in column:
            kept = (unlisted if part is whole else Unlisted(part)).summary(reading.kind, column["form_rule"])
        elif "scale" in column:
            numbers = reading.a if part is whole else scales.as_numbers(part, reading.scale)
            kept = histograms_of(numbers) if part.rows > _MOST_LISTED else _listed(counted(numbers).counts)
        else:
            kept = _listed(counted(part).counts)
        column["groups"].append(Group(group=to_json(label), rows=part.rows) | kept)
    return column


def _will_move_on(name: Name, column: Column) -> bool:
    """One table cannot show it. So times are taken to, by their name or if they span two years or less."""
    if column.type == "number":
        return name.time and column.span().high >= _LEAST_EPOCH
    if name.time:
        return True
    if not (periods := Unlisted(column).periods):
        return moving.years_spanned(counted(column)) <= 2
    ends = [end for low, high, _ in periods if low < high for end in (low, high)]  # a lone time is none
    return len(periods) <= _MOST_PERIODS and (not ends or ends[-1] - ends[0] <= moving.APART)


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
