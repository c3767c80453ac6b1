"""The refusal of tables of counts that would be read as samples, and so pass however much they differ.

Such a table has a column of whole numbers, and lists each outcome once beside it, or each combination of a
few columns. Its first rows can rule that out, so a table of samples is not read a second time.
"""

import math
import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from urnstat._data import Counts
from urnstat._errors import InputError, option
from urnstat._labels.integers import Array
from urnstat._labels.values import is_numeric
from urnstat._sources.files.names import name_key, pair_names
from urnstat._sources.series import COUNT_NAMES, ID_NAMES, TYPICAL_COUNT, are_shares, counts_or_samples
from urnstat._sources.tables.interface import Table
from urnstat._sources.tables.tally import Tally

FIRST_ROWS = 1_000
_MOST_KEYS = 4
"""With more columns than these beside the counts, rows of plain samples are all distinct too."""
_FULL = 0.75
_WHOLE = re.compile(r"\s*(?:(\d{1,16})(?:\.0+)?|(\d{1,3}(?:[,.'’\s]\d{3})+))\s*")
_PLAIN_COUNT_NAMES = re.compile(r"n|len|cnt|counts?|count(_star)?\(.*\)|freq|frequency")
_ROW_NAMES = re.compile(f"{ID_NAMES.pattern}|i|idx|t|time|step|run|trial|sample|user|unnamed.*")


def refuse_table_of_counts(
    table: Table, chosen: Sequence[Any], by: Any, counts: Counts | None = None
) -> None:
    """Raises if a column beside the chosen ones may hold counts. Their `counts` as samples save time."""
    names = table.names()
    keys = list(pair_names(chosen if by is None else [*chosen, by], names, table.is_file).values())
    others = [name for name in names if name not in keys]
    is_narrow = len(names) <= _MOST_KEYS + 1
    if not keys or not others or (len(chosen) > 1 and not is_narrow):
        return
    listing = _Listing(table, keys)
    may_list = counts is None or len(counts) == counts.total
    if len(chosen) > 1:  # Several columns of plain samples are soon all distinct.
        may_list = may_list and listing.is_by_design
    may_be_grid = is_narrow and len(others) > 1 and _is_balanced(table, keys[0], counts)
    for name in others:
        whole = _Listing(table, [other for other in names if other != name])
        if _is_count_name(name):
            suspect = (may_list and listing.beside_counts(name)) or (len(others) > 1 and whole.crosses(name))
        elif len(others) == 1:
            suspect = may_list and listing.beside_typical_counts(name)
        else:
            suspect = may_be_grid and whole.is_grid and whole.beside_typical_counts(name)
        if suspect:
            with table.naming_faults():
                raise _refusal(name)
        if may_list and is_narrow and listing.first_rows and _are_shares(name, _first_values(table, name)):
            raise _refusal_of_shares(name)


def refuse_tables_of_counts(tables: Sequence[Table], by: Any) -> None:
    """Raises if, of two tables whose every column is to be compared, one column may hold counts."""
    first, second = tables[0], tables[-1]  # one table alone is set against itself
    loosely = first.is_file or second.is_file
    for table in tables:
        if len(table.names()) <= _MOST_KEYS + 1:
            _refuse_crossed(table)
    # Or both tables list mostly the same outcomes, beside a column named as counts or beside just one.
    pairs = pair_names(first.names(), second.names(), loosely)
    groups = list(pair_names([] if by is None else [by], list(pairs), loosely).values())
    free = [name for name in pairs if name not in groups]
    suspects = free[::-1] if len(free) == len(tables) == 2 else list(filter(_is_count_name, free))
    for outcome in free if suspects and len(free) <= _MOST_KEYS + 1 else ():
        keys = [outcome, *groups]
        a, b = _Listing(first, keys), _Listing(second, [pairs[key] for key in keys])
        for name in suspects if _list_the_same(a, b) else ():
            if name != outcome and _may_be_counts_of(a, name) and b.beside_counts(pairs[name]):
                raise _refusal(name)


def _refuse_crossed(table: Table) -> None:
    """Raises if one column may hold the counts, or the shares, of the combinations of all the others."""
    names = table.names()
    # One look at each column's first rows rules most tables out.
    rows = _Listing(table, names).first_rows
    margins = dict(zip(names, rows.margins, strict=True)) if rows else {}
    for name in names:
        rest = _Listing(table, [other for other in names if other != name])
        if _is_count_name(name) and rest.crosses(name):
            raise _refusal(name)
        if not margins:
            continue
        combinations = math.prod(len(margins[key]) for key in rest.keys)
        may_be_grid = len(rest.keys) > 1 and margins[name].total >= _FULL * combinations
        balanced = may_be_grid and any(_is_balanced(table, key, margins[key]) for key in rest.keys)
        if balanced and rest.is_grid and rest.beside_typical_counts(name):
            raise _refusal(name)
        if _are_shares(name, margins[name]) and rest.is_by_design:
            raise _refusal_of_shares(name)


class _Listing:
    """Whether a table has just one row for each combination of some columns, its keys."""

    def __init__(self, table: Table, keys: Sequence[Any]) -> None:
        self.table, self.keys = table, keys

    @cached_property
    def first_rows(self) -> Tally | None:
        """The keys of the first rows, unless some repeat."""
        return _distinct_rows(self.table.head(FIRST_ROWS), self.keys)

    @cached_property
    def all_rows(self) -> Tally | None:
        """The keys of all the rows, unless some repeat."""
        if self.first_rows is None or self.first_rows.amounts.sum() < FIRST_ROWS:
            return self.first_rows
        return _distinct_rows(self.table, self.keys)

    @property
    def is_by_design(self) -> bool:
        """Whether the first rows are distinct, and not by chance."""
        return self.first_rows is not None and _is_by_design(self.first_rows)

    @property
    def is_grid(self) -> bool:
        """Whether the first rows have nearly every combination of the keys, none of which numbers rows."""
        if any(_ROW_NAMES.fullmatch(name_key(str(key))) for key in self.keys) or self.first_rows is None:
            return False
        combinations = math.prod(map(len, self.first_rows.margins))
        return self.is_by_design and len(self.first_rows.amounts) >= _FULL * combinations

    def beside_counts(self, name: Any) -> bool:
        """Whether no keys repeat, and the column `name` holds whole numbers."""
        if self.first_rows is None or _lists_measurements(self.first_rows, name):
            return False
        return bool(_amounts(self.table, name)) and self.all_rows is not None

    def beside_typical_counts(self, name: Any) -> bool:
        """Whether, too, the outcomes are words or close integers, and the numbers are like counts."""
        if self.first_rows is None or ID_NAMES.fullmatch(name_key(str(name))):
            return False
        outcomes = self.first_rows.margins[0]._numeric()._labels
        if is_numeric(outcomes) and not _are_close_integers(outcomes):
            return False
        return _are_typical(_amounts(self.table, name)) and self.all_rows is not None

    def crosses(self, name: Any) -> bool:
        """Whether `name` holds whole numbers, beside a few keys that are distinct by design."""
        if not 0 < len(self.keys) <= _MOST_KEYS or not self.is_by_design or not self.beside_counts(name):
            return False
        return self.all_rows is not None and _is_by_design(self.all_rows)


def _first_values(table: Table, name: Any) -> Counts:
    """Those of a column's first rows. There are none if it cannot be read."""
    try:
        return table.head(FIRST_ROWS).tally([name]).margins[0]
    except (TypeError, ValueError):
        return Counts({})


def _are_shares(name: Any, column: Counts) -> bool:
    """Whether a short column holds fractions that add up to 1 or 100."""
    if not 1 < column.total < FIRST_ROWS:
        return False
    texts = np.repeat(list(map(str, column._labels)), column._counts).tolist()
    try:
        values = np.array([float(text.rstrip("%").replace(",", ".")) for text in texts])
    except ValueError:
        return False
    fractions = any(0 < value < 100 and (value % 1 or "%" in texts[0]) for value in values)
    return bool(fractions and values.min() >= 0 and (name == "proportion" or are_shares(values)))


def _refusal_of_shares(name: Any) -> InputError:
    return InputError(
        f"No two rows have the same labels, and {name!r} seems to hold their shares, which have lost the "
        "sample size. Give the counts instead. If each row is one sample, pass ",
        option("count_column", False),
        ".",
    )


def _distinct_rows(table: Table, keys: Sequence[Any]) -> Tally | None:
    try:
        tally = table.tally(keys)
        return tally if len(tally.amounts) and not tally.has_repeats() else None
    except (TypeError, ValueError):  # A fault is reported if its column is read.
        return None


def _is_balanced(table: Table, name: Any, counts: Counts | None) -> bool:
    """Whether a column's labels have about equally many rows, as in a grid. The last may be cut short."""
    rows = (_first_values(table, name) if counts is None else counts)._counts
    return bool(len(rows) > 1 and rows.max() > 1 and np.count_nonzero(rows < rows.max() - 1) <= 1)


def _amounts(table: Table, name: Any) -> list[int]:
    """The first rows of a column. There are none unless they are whole numbers, 0 or more, and not all 1."""
    amounts = []
    for label, rows in _first_values(table, name).to_dict().items():
        if (whole := _WHOLE.fullmatch(str(label))) is None:
            return []
        amounts += [int(whole[1] or re.sub(r"\D", "", whole[2]))] * rows
    return [] if set(amounts) == {1} else amounts


def _is_by_design(rows: Tally) -> bool:
    """Whether distinct rows list the values of one key, or combinations that samples would have repeated.

    Were the keys independent, two rows would agree in all with the product of their chances to agree in each.
    An identifier among the keys makes that 0.
    """
    varying = [counts for counts in rows.margins if len(counts) > 1]
    if len(varying) <= 1:
        return True
    pairs = math.comb(len(rows.amounts), 2)
    expected_repeats = pairs * math.prod(_agreeing_pairs(counts) / pairs for counts in varying)
    return expected_repeats >= min(1, len(rows.amounts) / 10)


def _lists_measurements(rows: Tally, name: Any) -> bool:
    """Fractions come once each by nature. Beside them, only the plainest names are taken for counts."""
    if _PLAIN_COUNT_NAMES.fullmatch(name_key(str(name))):
        return False
    return any(
        len(counts) == counts.total and counts._numeric()._labels.dtype.kind == "f" for counts in rows.margins
    )


def _agreeing_pairs(counts: Counts) -> float:
    rows = np.append(counts._counts, counts._missing).astype(float)
    return float(rows @ (rows - 1) / 2)


def _are_close_integers(numbers: Array) -> bool:
    return numbers.dtype.kind == "i" and len(numbers) > 0 and bool(np.ptp(numbers / 2) < len(numbers))


def _are_typical(amounts: list[int]) -> bool:
    """Counts run well above one a row, and do not just number the rows."""
    if len(amounts) < 2 or sum(amounts) < TYPICAL_COUNT * len(amounts):
        return False
    return bool((np.diff(sorted(amounts)) != 1).any())


def _list_the_same(a: _Listing, b: _Listing) -> bool:
    """Whether two short tables list each outcome once, and mostly the same ones."""
    if a.first_rows is None or len(a.first_rows.amounts) == FIRST_ROWS or b.first_rows is None:
        return False
    first, second = (rows.margins[0]._numeric() for rows in (a.first_rows, b.first_rows))
    return 2 * sum(label in second for label in first) > min(len(first), len(second))


def _may_be_counts_of(listing: _Listing, name: Any) -> bool:
    """Numbers that come once each may only number the rows, so beside those there must be more to go by."""
    if listing.first_rows is None or not (amounts := _amounts(listing.table, name)):
        return False
    outcomes = listing.first_rows.margins[0]._numeric()._labels
    if not is_numeric(outcomes):
        return all(isinstance(label, str) for label in outcomes)
    numbers_rows = _ROW_NAMES.fullmatch(name_key(str(listing.keys[0])))
    return outcomes.dtype.kind == "i" and not numbers_rows and sum(amounts) >= TYPICAL_COUNT * len(amounts)


def _is_count_name(name: Any) -> bool:
    return COUNT_NAMES.fullmatch(name_key(str(name))) is not None


def _refusal(name: Any) -> InputError:
    return counts_or_samples(
        f"No two rows have the same labels, as in tables of counts, so {name!r} may hold the counts.", name
    )
