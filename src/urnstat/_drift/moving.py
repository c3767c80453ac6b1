"""Has a column moved on between two tables, so that its values say nothing?

Where the signs are mixed the answer is no, and the values are tested: a needless alarm can be seen, and a
hidden change cannot.
"""

import re
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

from urnstat._arrays import Bools, Ints
from urnstat._drift.names import Name
from urnstat._drift.profiles import MOST_REPEATED, Profile
from urnstat._drift.shares import repeated_rows
from urnstat._sources.columns import CountedColumn
from urnstat._sources.cuts import Stretches
from urnstat._sources.forms import NOT_POSITIVE, pool_forms

YEAR = 365.25 * 86_400
FEW_VALUES = 20
"""Up to this many distinct numbers are a category, and a repeating key has more."""
_NEW, _PASSED = 0.6, 0.9
"""Values are later if 60% of the second table's are new, and beyond 90% of the first's."""
FURTHEST_MOVE = 10 * YEAR
APART = 2 * YEAR
"""A time that several rows share is a placeholder if no other lies this near."""
_OTHER_UNIT = 100
"""Times as numbers that grow this many times over have changed their unit."""
_YEAR_IN_TEXT = re.compile(r"(?<!\d)\d{4}(?!\d)")


def are_later(cells: Stretches, ignored: Bools) -> bool:
    """Whether the second table's values come after the first's. The `ignored` cells are left out."""
    first, second = (np.where(ignored, 0, counts) for counts in (cells.first, cells.second))
    passed = np.cumsum(first) - first >= _PASSED * first.sum()
    new = ~cells.single | (first == 0)
    return bool(first.any() and second.any() and second[passed & new].sum() >= _NEW * second.sum())


def lone_times(cells: Stretches) -> Bools:
    """Which cells hold a time such as 1970-01-01 or 9999-12-31, far from all others."""
    gaps = np.concatenate([[np.inf], cells.lows[1:] - cells.highs[:-1], [np.inf]])
    return cells.single & (cells.first + cells.second > 1) & (np.minimum(gaps[:-1], gaps[1:]) > APART)


def times_moved_on(cells: Stretches) -> bool:
    """Of seconds since 1970. Either table may be the later one."""
    lone = lone_times(cells)
    if not (are_later(cells, lone) or are_later(cells.swapped(), lone)):
        return False
    first, second = (_median(cells, np.where(lone, 0, counts)) for counts in (cells.first, cells.second))
    return abs(second - first) < FURTHEST_MOVE


def _median(cells: Stretches, counts: Ints) -> float:
    return float(cells.lows[np.searchsorted(np.cumsum(counts), counts.sum() / 2)])


def dates_are_new(a: CountedColumn, b: CountedColumn, fold: Callable[[str], Any]) -> bool:
    """Of dates such as 03/04/2024, whose order is not known. `fold` gives two spellings of a date one key."""
    seen = set(map(fold, a.texts.tolist()))
    new = np.array([fold(text) not in seen for text in b.texts.tolist()], dtype=bool)
    return bool(b.counts._counts[new].sum() >= _NEW * b.valued > 0)


def lone_dates(a: CountedColumn, b: CountedColumn) -> list[str]:
    """Among such dates, each that is the only one within two years of its own."""
    years: dict[int, set[str]] = {}
    for text in {*a.texts.tolist(), *b.texts.tolist()}:
        if found := _YEAR_IN_TEXT.search(text):
            years.setdefault(int(found[0]), set()).add(text)
    nearby = {year: sum(len(years.get(year + step, ())) for step in range(-2, 3)) for year in years}
    return sorted(min(years[year]) for year in years if nearby[year] == 1)


def rows_by_year(dates: CountedColumn) -> Counter[int]:
    """Of such dates, by the first four digits that stand alone."""
    years: Counter[int] = Counter()
    for text, rows in zip(dates.texts.tolist(), dates.counts._counts.tolist(), strict=True):
        if found := _YEAR_IN_TEXT.search(text):
            years[int(found[0])] += rows
    return years


def years_spanned(dates: CountedColumn) -> int:
    """From the first year that such dates name to the last, apart from lone ones."""
    lone = "\n".join(lone_dates(dates, dates))
    years = set(rows_by_year(dates)) - set(map(int, _YEAR_IN_TEXT.findall(lone)))
    return max(years, default=0) - min(years, default=0)


def keys_moved_on(name: Name, a: Profile, b: Profile) -> bool:
    """Of text, or of whole numbers under a key's name."""
    if name.repeating_key and a.repeats.distinct > FEW_VALUES:
        return True
    return a.nearly_distinct and (b.nearly_distinct or _began_to_repeat(a, b))


def _began_to_repeat(a: Profile, b: Profile) -> bool:
    """Codes that look distinct in a short table repeat in a long one, but only as its length explains."""
    if not b.repeats.rows:
        return True
    return repeated_rows((a.repeats, b.repeats), (a.repeats.rows, b.repeats.rows)).gap > MOST_REPEATED


def count_from_zero(a: Profile, b: Profile) -> bool:
    """Whether 0 is the least key, and fills about as many rows as 1, so that it is no placeholder."""
    zeros = pool_forms([a.forms(), b.forms()]).get(NOT_POSITIVE)
    if zeros is None or zeros.least < 0 or zeros.rows == 1:
        return False
    return zeros.rows <= 3 * (a.column.rows_holding(1) + b.column.rows_holding(1))


def integers_moved_on(name: Name, a: Profile, b: Profile, cells: Stretches) -> bool:
    if name.key:
        return keys_moved_on(name, a, b) or are_later(cells, cells.highs <= 0)
    if name.time:
        unset = cells.highs <= 0
        low, high = sorted(
            _median(cells, np.where(unset, 0, counts)) for counts in (cells.first, cells.second)
        )
        if high > _OTHER_UNIT * low > 0:
            return False
        return are_later(cells, unset) or (a.nearly_distinct and b.nearly_distinct)
    return _may_be_run(cells) and a.is_run and b.is_run


def _may_be_run(cells: Stretches) -> bool:
    """Spares most measurements a query: in a run, no cell holds many more rows than it has whole numbers."""
    at = (cells.first > 0) & (cells.highs > 0)
    room = np.minimum(cells.first[at], cells.highs[at] - cells.lows[at] + 1).sum()
    return bool(at.any() and room >= (1 - 2 * MOST_REPEATED) * cells.first[at].sum())
