"""Rows that sit among the data and are not data: empty rows, totals, units, footnotes and a second header.

Apart from units, which stand right below the header, a row is judged by what it holds and never by its place.
"""

import math
import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

from urnstat._data.totals import TOTAL_WORDS, find_totals
from urnstat._errors import InputError, Wording, option
from urnstat._sources.files.engine import Database, literal
from urnstat._sources.files.format import notes
from urnstat._sources.files.header import Heading, filled
from urnstat._sources.files.names import quoted
from urnstat._sources.files.numbers import is_word
from urnstat._sources.files.options import Options

FEW_EMPTY_ROWS = 5
"""Were these missing values, leaving them out would not make a table differ from itself at 0.05."""

# DuckDB reads this pattern too, so it keeps to the syntax that RE2 shares with Python.
_FOOTNOTE = r"\s*((sources?|notes?|generated|exported|created)( on| at| by|:)|[*#]+ \S|```|\(?\d+ (?-i:rows))"
_BRACKETED = re.compile(r"\(.*\)|\[.*\]")
_QUANTITY = re.compile(r"[-+−<>~$€£¥ ]*[.,]?\d")  # how numbers, dates and prices start
_NO_ANSWER = re.compile(
    r"unk(nown)?|missing|undefined|refused|declined|blank|empty|other|pending|absent|error|tb[acd]|n\.?[ad]\.?"
    r"|(not?|don'?t) .*|#.*[!?]|[-+]?inf(inity)?|[-–—.?*]+",
    re.IGNORECASE,
)
_COLUMNS_JUDGED = 30  # the first columns of a wide table show well enough whether a row is like the others
_VOCABULARY = 1_000  # among this many labels, a word such as "Total" is no surprise
_BOM = "\ufeff"
_EMPTY, _SPACES, _HEADER = "\x01empty", "\x01spaces", "\x01header"

Place = Callable[[Callable[[list[str]], bool]], str]
"""Names the first row whose cells pass a test."""


def leave_out(place: str, cause: str, choice: str | None, *, may_keep: bool = True) -> None:
    """Notes a stray row if the user chose to skip such rows, and otherwise raises."""
    if choice != "skip":
        keep: list[str | Wording] = [" or ", option("stray_rows", "keep"), " to count it"] if may_keep else []
        raise InputError(
            f"{place} looks like {cause}, not data. Remove it, or pass ",
            *(option("stray_rows", "skip"), " to leave it out", *keep, "."),
        )
    notes.info("left out %s, which looks like %s", place, cause)


def totals_among(amounts: Mapping[Any, float], locate: Callable[[Any], str], choice: str | None) -> list[Any]:
    """The labels whose name and amount say that they sum the others. Raises unless those may be skipped."""
    if choice == "keep":
        return []
    labels = list(amounts)
    totals = [labels[i] for i in find_totals(labels, list(amounts.values()))]
    for label in totals:
        leave_out(locate(label), f"a total ({'with no label' if label is None else quoted(label)})", choice)
    return totals


class _Profile(NamedTuple):
    """What some rows hold. Each list has an entry for each column."""

    rows: int
    labels: int
    """The distinct values of the first column."""
    filled: list[int]
    numbers: list[int]
    sums_by_point: list[float]
    sums_by_comma: list[float]
    """The sums of all that has digits, with either decimal mark."""


class Strays:
    """Finds the stray rows of a table whose cells are c0, c1 and so on in SQL."""

    def __init__(self, layout: Heading, options: Options, unit: str, *, has_quotes: bool) -> None:
        self._options, self._has_quotes = options, has_quotes
        self._cells = [f"c{i}" for i in range(len(layout.names))]
        self.last_line_above = layout.line if layout.has_header else layout.line - 1
        if layout.has_header and options.stray_rows != "keep" and (units := _units(layout)):
            self.last_line_above = layout.first_rows[0][0]
            leave_out(f"{unit} {self.last_line_above}", f"a row of units ({units})", options.stray_rows)
        self._header = [(i, name) for i, name in enumerate(layout.names) if name and layout.has_header]
        if len(self._header) == 1 and not (len(name := self._header[0][1]) > 1 and is_word(name)):
            self._header = []  # a lone name such as 0 or x, which programs give, is as likely a value
        self.first_name = self._header[0][1] if self._header else ""

    def leaves_out(self, place: str, cells: list[str]) -> bool:
        """Whether a row that lacks fields is a total or a footnote. Raises unless those may be skipped."""
        first = cells[filled(cells)[0]]
        if self._options.stray_rows == "keep" or not _matches(f"{TOTAL_WORDS}|{_FOOTNOTE}", first):
            return False
        leave_out(place, _cause(first), self._options.stray_rows, may_keep=False)
        return True

    def condition(self, database: Database, rows: str, place: Place) -> str:
        """SQL that is true of the rows of data. Raises at a stray row that the user has not decided on."""
        mark = self._mark()
        found = dict(database.run(f"SELECT {mark} AS mark, count(*) FROM {rows} GROUP BY mark"))
        empty, spaces, headers, _ = (found.pop(key, 0) for key in (_EMPTY, _SPACES, _HEADER, ""))
        dropped = [_EMPTY] if empty and self._skips_empty_rows(empty, place) else []
        padded = f"FROM {rows} WHERE trim(c0) NOT IN (c0, '') LIMIT 1"  # then spaces are part of the values
        if 0 < spaces <= FEW_EMPTY_ROWS and not self._has_quotes and not database.run(padded):
            notes.info("left out %s that held only spaces", "a line" if spaces == 1 else f"{spaces} lines")
            dropped.append(_SPACES)
        choice = self._options.stray_rows
        if headers and choice != "keep":
            leave_out(place(self._is_header), "the header again", choice)
            dropped.append(_HEADER)
        if found and choice != "keep":
            for word in self._strays_among(database, rows, mark):
                leave_out(place(partial(_holds, word)), _cause(word), choice)
                dropped.append(word)
        return f"{mark} NOT IN ({', '.join(map(literal, dropped))})" if dropped else "true"

    def _mark(self) -> str:
        """SQL for what a row may be: empty, spaces, the header, or the words that start it. Data give ''."""
        joined = f"concat({', '.join(self._cells)})"
        first = "coalesce(" + ", ".join(f"nullif({cell}, '')" for cell in self._cells[:_COLUMNS_JUDGED]) + ")"
        # The header of a joined file may follow that file's byte-order mark.
        repeats = [f"(c{i} = {literal(name)} OR c{i} = {literal(_BOM + name)})" for i, name in self._header]
        lone = len(self._cells) == 1
        return f"""CASE
            WHEN {"c0 IS NULL" if lone else f"{joined} = ''"} THEN '{_EMPTY}'
            WHEN regexp_full_match({joined}, '[ \t]+') THEN '{_SPACES if lone else _EMPTY}'
            WHEN {" AND ".join(repeats[:_COLUMNS_JUDGED]) or "false"} THEN '{_HEADER}'
            WHEN regexp_matches({first}, {literal(f"(?i)^{TOTAL_WORDS}")}) THEN {first}
            WHEN {first} = {joined} AND regexp_matches({first}, {literal(f"(?i)^{_FOOTNOTE}")}) THEN {first}
            ELSE '' END"""

    def _is_header(self, cells: list[str]) -> bool:
        return all("".join(cells[i : i + 1]).strip(_BOM + " ") == name for i, name in self._header)

    def _skips_empty_rows(self, empty: int, place: Place) -> bool:
        choice = self._options.empty_rows
        if choice is None and empty > FEW_EMPTY_ROWS and not self._options.drop_missing:
            first = place(lambda cells: not filled(cells) and (len(cells) > 1 or len(self._cells) == 1))
            raise InputError(
                f"{empty:,} rows are empty, from {first} on. They could be missing values or padding. Pass ",
                *(option("empty_rows", "missing"), " to count them as missing, or "),
                *(option("empty_rows", "skip"), " to leave them out."),
            )
        if choice is None:
            notes.info("left out %s", "an empty row" if empty == 1 else f"{empty:,} empty rows")
        return choice != "missing"

    def _strays_among(self, database: Database, rows: str, mark: str) -> list[str]:
        """Of the words that might start a total or a footnote, those whose rows are unlike the rest."""
        measures = (
            "count(nullif({}, ''))",
            "count(TRY_CAST({} AS DOUBLE))",
            "coalesce(sum(TRY_CAST(regexp_replace({}, '[^-0-9.]', '', 'g') AS DOUBLE)), 0)",
            "coalesce(sum(TRY_CAST(regexp_replace({}, '[^-0-9,]', '', 'g').replace(',', '.') AS DOUBLE)), 0)",
        )
        lists = (f"[{', '.join(map(measure.format, self._cells[:_COLUMNS_JUDGED]))}]" for measure in measures)
        query = f"""SELECT {mark} AS mark, count(*), count(DISTINCT c0), {", ".join(lists)}
            FROM {rows} GROUP BY mark ORDER BY mark"""
        profiles = {
            word: _Profile(*rest) for word, *rest in database.run(query) if not word.startswith("\x01")
        }
        usual = profiles.pop("", None)
        return [word for word, profile in profiles.items() if usual and _is_stray(word, profile, usual)]


def _is_stray(word: str, own: _Profile, usual: _Profile) -> bool:
    """Whether the rows that start with this word are unlike the usual ones."""
    columns = range(len(own.filled))
    for i in columns:
        leaves_gap = own.filled[i] == 0 and usual.filled[i] == usual.rows
        word_among_numbers = own.numbers[i] == 0 < own.filled[i] and 0 < usual.numbers[i] == usual.filled[i]
        if leaves_gap or word_among_numbers:
            return True
    if not _matches(TOTAL_WORDS, word):
        return own.rows == 1 and len(word.split()) > 1
    sums = [
        *zip(own.sums_by_point, usual.sums_by_point, strict=True),
        *zip(own.sums_by_comma, usual.sums_by_comma, strict=True),
    ]
    if usual.rows > 1 and any(ours and math.isclose(ours, rest) for ours, rest in sums):
        return True
    # A capital and a row of its own set a total apart from a word in a text, or the name of a brand.
    if own.rows > 1 or len(columns) == 1 or word.islower() or usual.labels >= _VOCABULARY:
        return False
    if usual.labels < usual.rows or word.casefold().startswith(("sub", "grand")):
        return True
    # Every label has a row of its own, so only the amounts can tell.
    return any(find_totals([word, "some", "others"], [ours, rest / 2, rest / 2]) for ours, rest in sums)


def _units(layout: Heading) -> str | None:
    """The first row, if it has words above columns of quantities, and nothing that could be a value."""
    if len(layout.first_rows) < 3:
        return None
    cells, *rows = ([cell.strip() for cell in row] for _, row in layout.first_rows)
    has_unit = False
    for i in filled(cells):
        cell, below = cells[i], [row[i] for row in rows if i < len(row)]
        if cell == "-":  # a column without a unit
            continue
        if _QUANTITY.match(cell) or _says_nothing(cell.strip("()[]")) or cell in below:
            return None
        values = [value for value in below if _QUANTITY.match(value) or not _says_nothing(value)]
        above_quantities = len(values) > 1 and all(map(_QUANTITY.match, values))
        if not _BRACKETED.fullmatch(cell) and not (above_quantities and len(cells) > 1):
            return None
        has_unit = has_unit or above_quantities
    return quoted(" ".join(cells).strip()) if has_unit else None


def _says_nothing(cell: str) -> bool:
    """Whether this is what people write in place of a value."""
    return _NO_ANSWER.fullmatch(cell) is not None or not (is_word(cell) or _QUANTITY.match(cell))


def _cause(word: str) -> str:
    return f"a {'total' if _matches(TOTAL_WORDS, word) else 'footnote'} ({quoted(word)})"


def _holds(word: str, cells: list[str]) -> bool:
    return word.strip() in map(str.strip, cells)


def _matches(pattern: str, text: str) -> bool:
    return re.match(pattern, text, re.IGNORECASE) is not None
