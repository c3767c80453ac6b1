"""What is a column: a category, a measurement, a time or an identifier?

Times and identifiers move on by nature, so only their forms are counted. Where the signs are mixed the values
are tested, since a needless alarm can be seen and a hidden change cannot.
"""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from urnstat._data import Counts, align
from urnstat._labels.folding import MONTH_PATTERN
from urnstat._labels.lookalikes import unit_ratios
from urnstat._sources.columns import Column, CountedColumn, counted
from urnstat._sources.cuts import Stretches, cut
from urnstat._sources.queries import (
    BEFORE_PREFIX,
    EXACT_FLOATS,
    FEW_ROWS,
    MOST_PREFIXED,
    NOT_POSITIVE,
    POSITIVE,
    Form,
    QueriedColumn,
)

CATEGORY, MEASUREMENT, TIME, IDENTIFIER = "category", "measurement", "time", "identifier"
Forms = tuple[dict[str, Form], dict[str, Form]]

_FEW_NUMBERS = 20
"""Up to this many distinct numbers are a category."""
_MOST_WHOLE, _MOST_FLOATS = 2**17, 2**10
"""In a long table, up to this many distinct numbers are tested one by one, since they may be codes."""
_FEWEST_IDENTIFIERS, _FEWEST_BY_NAME = 10, 200
_DISTINCT, _DISTINCT_IF_ARRIVING = 0.98, 0.5
"""The share of an identifier's values that are distinct. A few rows are often written twice."""
_COMMON, _FEWEST_COMMON = 0.002, 10
"""No identifier fills this share of the rows, and this many."""
_SHARED = 0.05
"""Keys that repeat, as of an order's lines, have moved on if at most this share of rows hold a shared one."""
_FEWEST_REPEATS, _FEWEST_PAIRS = 20, 7
"""Whole numbers are too distinct for a measurement if it would have had this many repeats, and they have a
tenth of them; or this many equal pairs, and they have none."""

_UNITS_APART = 100
"""Units of time are 1,000 times apart or more, and a cell blurs the greatest value."""

_ROWS_A_PREFIX = 20
"""With fewer rows to each form, prefixes would only thin the counts out."""

_ID = "(id|uuid|guid|uid|key|pk|rownum|serial)"
_ARRIVING = """user customer cust client visitor member account subscriber patient player person device
    session visit order invoice receipt basket cart checkout purchase payment transaction txn booking shipment
    trip ride ticket claim event request trace message row record"""
"""Things of which new ones keep coming. The key of anything else, such as a product, may be a category."""
_ARRIVING_KEY = re.compile(rf"^{_ID}$|\b({'|'.join(_ARRIVING.split())})s? ?({_ID}|no|nr|number)\b")
_CODE_WORDS = {"code", "zip", "zipcode", "postcode", "sku", "type", "class", "category", "label"}
_TIME_WORDS = {"time", "timestamp", "ts", "date", "datetime", "epoch", "at", "created", "updated", "modified"}
_CLOCKS = [(1e9 * unit, 2.2e9 * unit) for unit in (1, 1e3, 1e6, 1e9)] + [(19000101, 21001231)]
"""Times as numbers: from 2001 to 2039 in seconds since 1970, down to nanoseconds; and dates as 20240301."""
_YEAR, _MONTH = r"(19|20)\d\d", rf"{MONTH_PATTERN}\.?"
_TIME = re.compile(
    rf"""(\d{{4}}-\d\d-\d\d | {_YEAR}/\d\d?/\d\d? | {_YEAR}\.\d\d\.\d\d        # year first
        | {_YEAR}-(0[1-9]|1[0-2]|W\d\d|Q[1-4])$ | {_YEAR}[01]\d[0-3]\d(?=T)  # a period, or compact
        | \d\d?[./-]\d\d?[./-]{_YEAR} | \d\d?/\d\d?/\d\d                    # year last
        | ([a-z]{{3,9}},?\ )?                                               # a weekday, and a named month
          (\d\d?[ /-]{_MONTH}[ /-]\d\d(\d\d)? | {_MONTH}\ +\d\d?,?\ ([\d:]{{8}}\ )?{_YEAR})
        ) ([T ,:]|$)""",
    re.VERBOSE | re.IGNORECASE,
)
_QUANTITY = re.compile(
    r"""[-+(]? ([^\w\s\#]\s?-?)?                                  # a sign, or that of a currency
        (\d+ | \d+(\s\D{1,4}|%) | \d[\d'\s]*([.,]\d{3})*[.,]\d+(e[-+]?\d+)?\s?\D{0,4})""",
    re.VERBOSE,
)
"""Text such as 12,5 or $1,200.50 or 35 ms, which is a measurement however seldom it repeats."""


class Name(NamedTuple):
    """What a column's name says of its values."""

    key: bool
    arriving: bool
    """They are keys of things such as users or orders, which move on even though they repeat."""
    code: bool
    time: bool

    @classmethod
    def of(cls, name: Any) -> "Name":
        words = re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", str(name)).lower())
        arriving = bool(_ARRIVING_KEY.search(" ".join(words)))
        key = arriving or any(re.fullmatch(_ID, word) for word in words)
        return cls(key, arriving, key or not _CODE_WORDS.isdisjoint(words), not _TIME_WORDS.isdisjoint(words))

    def fewest_distinct(self, values: int) -> float:
        """Of an identifier's values. In a short table, half of any category's values are distinct."""
        return values * (_DISTINCT_IF_ARRIVING if self.arriving and values >= _FEWEST_BY_NAME else _DISTINCT)


@dataclass(frozen=True)
class Reading:
    """A column's kind, and the counts of its values in the two tables: unless it has cells or forms."""

    kind: str
    first: Counts | None = None
    second: Counts | None = None
    cells: Stretches | None = None
    forms: Forms | None = None
    missing: tuple[int, int] = (0, 0)
    """With cells or forms, the rows that have none."""
    doubtful: bool = True
    """Whether the same values, dealt to the tables in another way, could have been read as another kind."""
    fixed: bool = False
    """Whether the kind was settled by the column's type, whatever its values."""


def read_column(column: Any, a: Column, b: Column, *, by_name: bool) -> Reading:
    """A column that was asked for `by_name` is never a time or an identifier."""
    name = Name.of(column)
    if not by_name and {a.type, b.type} != {"number"}:
        a, b = (c if c.type != "text" or _seems_distinct(c) else counted(c) for c in (a, b))
        if reading := _by_forms(name, a, b):
            return reading
    if {a.type, b.type} != {"number"}:
        a, b = counted(a), counted(b)
    if {a.type, b.type} == {"number"}:
        return _read_numbers(name, a, b, by_name)
    if {a.type, b.type} in ({"time"}, {"duration"}):
        return Reading(MEASUREMENT, a.count(), b.count(), doubtful=False, fixed=True)
    return replace(_read_values(name, counted(a), counted(b), CATEGORY, by_name), fixed=by_name)


def _seems_distinct(column: Column) -> bool:
    return isinstance(column, CountedColumn) or column.seems_distinct()


def _by_forms(name: Name, a: Column, b: Column) -> Reading | None:
    """Times, and identifiers that are text."""
    types = {a.type, b.type}
    if not types <= {"time", "text", "number"} or not ("time" in types or _may_move_on(a) or _may_move_on(b)):
        return None
    forms, prefixed = _text_forms(a, b)
    if "number" in types:
        # Beside text, `forms` has the numbers as text too.
        sides = (c.forms() if c.type == "number" else own for c, own in zip((a, b), forms, strict=True))
        _refuse_times_against_numbers(pool_forms(sides))
    pooled = pool_forms(forms)
    half = sum(form.rows for form in pooled.values()) / 2
    times = _times_among(pooled)
    if "time" in types or sum(form.rows for form in times) >= half > 0:
        return _with_forms(TIME, a, b, forms)
    quantities = (
        f for n, f in pooled.items() if n in (POSITIVE, NOT_POSITIVE) or _QUANTITY.fullmatch(f.least)
    )
    if sum(form.rows for form in quantities) > half and not name.key:
        return None
    for column, own in zip((a, b), forms, strict=True):
        values, distinct = _identifiers(column, own)
        if values < _FEWEST_IDENTIFIERS or distinct < name.fewest_distinct(values):
            return None
    return _with_forms(IDENTIFIER, a, b, prefixed)


def _times_among(pooled: dict[str, Form]) -> list[Form]:
    return [form for form in pooled.values() if form.least is None or _TIME.match(str(form.least))]


def _refuse_times_against_numbers(pooled: dict[str, Form]) -> None:
    times = _times_among(pooled)
    if times and (numbers := pooled.get(POSITIVE) or pooled.get(NOT_POSITIVE)):
        others = sum(form.rows for name, form in pooled.items() if name not in (POSITIVE, NOT_POSITIVE))
        if 2 * sum(form.rows for form in times) >= others:
            raise ValueError(
                f"One table has times such as {times[0].least or '2024-03-01'}, and the other numbers such "
                f"as {numbers.least:.15g}. Write the times in one way (in pandas' JSON, as ISO dates)."
            )


def _text_forms(a: Column, b: Column) -> tuple[Forms, Forms]:
    """Without prefixes, and as an identifier is tested: with them, if both tables together have few."""
    if {a.type, b.type} == {"text", "number"}:
        a, b = (c if c.type == "text" else CountedColumn(counted(c).counts, as_text=True) for c in (a, b))
    prefixed = a.forms(prefixes=True), b.forms(prefixes=True)
    if (many := len(prefixed[0] | prefixed[1])) > MOST_PREFIXED:
        plain = a.forms(), b.forms()
        return plain, plain
    first, second = (
        pool_forms({name.partition(BEFORE_PREFIX)[0]: form} for name, form in own.items()) for own in prefixed
    )
    few = many <= max((a.rows + b.rows) / _ROWS_A_PREFIX, 2)
    return (first, second), prefixed if few else (first, second)


def pool_forms(sides: Iterable[dict[str, Form]]) -> dict[str, Form]:
    """The forms of both tables together, in the order of their names. Typed times have no ends."""
    pooled: dict[str, Form] = {}
    for name, form in sorted((pair for side in sides for pair in side.items()), key=lambda pair: pair[0]):
        rows, *ends = pooled.get(name, (0, None, None))
        known: list[Any] = [end for end in (*ends, form.least, form.greatest) if end is not None]
        pooled[name] = Form(rows + form.rows, min(known, default=None), max(known, default=None))
    return pooled


def _may_move_on(column: Column) -> bool:
    """Spares a plain category the work of finding its forms."""
    if column.type != "text" or isinstance(column, QueriedColumn):
        return column.type == "text"
    return 4 * len(column.counts) >= column.valued or any(map(_TIME.match, column.texts()))


def _identifiers(column: Column, forms: dict[str, Form]) -> tuple[int, int]:
    """The values that could be identifiers, and the distinct ones among them: none, if some are common.

    A placeholder such as "unknown" or 0 does not count, since it has a form of its own, which is tested.
    """
    values = sum(form.rows for form in forms.values())
    common = max(math.ceil(_COMMON * values), _FEWEST_COMMON)
    placeholders = [form.rows for form in forms.values() if _one_value(form)]
    distinct, common_rows = column.repeats(common)
    if common_rows > sum(rows for rows in placeholders if rows >= common) or 2 * sum(placeholders) > values:
        return 0, 0
    return values - sum(placeholders), distinct - len(placeholders)


def _one_value(form: Form) -> bool:
    """Past 2^53, different integers may have equal ends as floats."""
    return bool(form.least == form.greatest and (isinstance(form.least, str) or abs(form.least) < 2**53))


def _with_forms(kind: str, a: Column, b: Column, forms: Forms) -> Reading:
    first, second = (c.rows - sum(f.rows for f in own.values()) for c, own in zip((a, b), forms, strict=True))
    return Reading(kind, forms=forms, missing=(first, second))


def _read_numbers(name: Name, a: Column, b: Column, by_name: bool) -> Reading:
    if (cells := cut(a, b)) is None:
        return Reading(CATEGORY, a.count(), b.count(), doubtful=False)
    first, second = a.rows - int(cells.first.sum()), b.rows - int(cells.second.sum())
    if not by_name:
        low, high = cells.lows[0], cells.highs[-1]
        if name.time and any(start <= low and high <= end for start, end in _CLOCKS):
            return _with_forms(TIME, a, b, (a.forms(), b.forms()))
        if cells.whole and (reading := _as_row_numbers(name, a, b, cells)):
            return reading
    kind = CATEGORY if cells.whole and name.code else MEASUREMENT
    if max(a.rows, b.rows) <= FEW_ROWS:
        return _read_values(name, counted(a), counted(b), kind, by_name)
    _refuse_two_units(a, b, cells)
    most = _MOST_WHOLE if cells.whole else _MOST_FLOATS
    if (
        len(cells.lows) <= most
        and np.all(cells.lows == cells.highs)
        and np.abs(cells.lows).max() < EXACT_FLOATS
    ):
        values = cells.lows.astype(np.int64) if cells.whole else cells.lows
        a, b = (
            counted(Counts._of(values[counts > 0], counts[counts > 0], missing))
            for counts, missing in ((cells.first, first), (cells.second, second))
        )
        return _read_values(name, a, b, kind, by_name)
    if _are_few(cells, most, a, b, kind):
        return _read_values(name, counted(a), counted(b), kind, by_name)
    return Reading(MEASUREMENT, cells=cells, missing=(first, second))


def _refuse_two_units(a: Column, b: Column, cells: Stretches) -> None:
    """Matching refuses the same samples in two units of time. A long column is matched if it may be so."""
    low, high = sorted(cells.highs[counts > 0].max(initial=0) for counts in (cells.first, cells.second))
    if a.rows == b.rows and high / _UNITS_APART > low > 0:
        tops = [form.greatest for column in (a, b) if (form := column.forms().get(POSITIVE))]
        if len(tops) == 2 and unit_ratios(max(tops), min(tops)):
            align(a.count(), b.count())


def _are_few(cells: Stretches, most: int, a: Column, b: Column, kind: str) -> bool:
    """Whether to count every value. Only the values of both tables together decide it."""
    if cells.whole and (kind == CATEGORY or float(cells.highs[-1]) - float(cells.lows[0]) < most):
        return True
    if len(cells.lows) > most or cells.single.mean() < 0.5:
        return False
    # More than `most` on one side settles it without the counts.
    if any(column.repeats(column.rows).distinct > most for column in (a, b)):
        return False
    return len(a.count() + b.count()) <= most


def _as_row_numbers(name: Name, a: Column, b: Column, cells: Stretches) -> Reading | None:
    """Whole numbers that have an identifier's name, or that repeat too seldom to be independent draws."""
    for counts in (cells.first, cells.second):
        # The cells rule out most measurements, without a query.
        at = (counts > 0) & (cells.lows > 0) & (cells.highs < math.inf)
        values, lows, highs = int(counts[at].sum()), cells.lows[at], cells.highs[at]
        room = np.minimum(counts[at], highs - lows + 1 + highs * 2**-51).sum()
        if values < _FEWEST_IDENTIFIERS or room < name.fewest_distinct(values):
            return None
        if not name.key and values**2 < 2 * _FEWEST_PAIRS * _width(lows[0], highs[-1]):
            return None
    forms = a.forms(), b.forms()
    for column, own in zip((a, b), forms, strict=True):
        values, distinct = _identifiers(column, own)
        if values < _FEWEST_IDENTIFIERS:
            return None
        varied = [form for form in own.values() if not _one_value(form)]
        width = _width(min(form.least for form in varied), max(form.greatest for form in varied))
        # No distribution on `width` values repeats itself less than the uniform one.
        due = values + width * math.expm1(values * math.log1p(-1 / width))
        too_distinct = (
            due >= _FEWEST_REPEATS and values - distinct <= min(due / 10, (1 - _DISTINCT) * values)
        ) or (distinct == values and values * (values - 1) >= 2 * _FEWEST_PAIRS * width)
        if not (too_distinct or (name.key and distinct >= name.fewest_distinct(values))):
            return None
    return _with_forms(IDENTIFIER, a, b, forms)


def _width(low: float, high: float) -> float:
    """At least the number of integers between two, which floats may have rounded."""
    return min(float(high) - float(low) + 1 + 2 * math.ulp(max(-low, high)), 1e300)


def _read_values(name: Name, a: CountedColumn, b: CountedColumn, kind: str, by_name: bool) -> Reading:
    """A column with every value counted is `kind`, unless they are few, or are keys that moved on."""
    most_distinct = len(a.counts) + len(b.counts)
    if kind == CATEGORY and (by_name or (not name.arriving and 5 * most_distinct < a.valued + b.valued)):
        return Reading(kind, a.counts, b.counts, doubtful=False)  # as below, without matching the labels
    aligned = align(a.counts, b.counts)
    valued = slice(len(aligned.first) - aligned.outcomes.missing)
    first, second = aligned.first[valued], aligned.second[valued]
    values = a.valued + b.valued
    if name.arriving and not by_name and kind == CATEGORY and {a.type, b.type} <= {"text", "number"}:
        shared = int((first + second)[(first > 0) & (second > 0)].sum())
        heaviest = max((side.max(initial=1) / max(side.sum(), 1) for side in (first, second)), default=1)
        if shared <= _SHARED * values and heaviest <= 10 * _COMMON and first.any() and second.any():
            return _with_forms(IDENTIFIER, a, b, _text_forms(a, b)[1])
    if kind == MEASUREMENT and (len(first) <= _FEW_NUMBERS or not aligned.outcomes.ordered):
        kind = CATEGORY
    # Placeholders are at most half of an identifier's values, so a fifth of both tables' are distinct.
    plain = len(first) < _FEWEST_IDENTIFIERS / 2 or (not name.arriving and 5 * len(first) < values)
    return Reading(kind, a.counts, b.counts, doubtful=not (by_name or plain))
