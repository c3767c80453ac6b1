"""Rows that sit among the data and are not data: empty rows, totals, units, footnotes and a second header.

Apart from units, which stand right below the header, a row is judged by what it holds and never by its place.
"""

import math
import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

from urnstat._errors import InputError, option
from urnstat._sources.files.engine import Database, literal
from urnstat._sources.files.format import notes
from urnstat._sources.files.header import Heading, filled
from urnstat._sources.files.names import quoted
from urnstat._sources.files.numbers import is_word, looks_numeric
from urnstat._sources.files.options import Options

FEW_EMPTY_ROWS = 5
"""Were these missing values, leaving them out would not make a table differ from itself at 0.05."""
NEEDS_REVIEW = "a row may be no data"

# DuckDB reads these patterns too, so they keep to the syntax that RE2 shares with Python.
_TOTAL = (
    r"\s*((grand |sub[- ]?|column |overall )?totals?( general| général| geral| count| result)?|sum|summe"
    r"|gesamt\w*|insgesamt|totale|totaal|totalt|summa|suma|somme|razem|итого|всего|合计|总计|合計|総計|합계"
    r")\s*(\(.*\))?[:.\s]*$"
)
_FOOTNOTE = r"\s*((sources?|notes?|generated|exported|created)( on| at| by|:)|[*#]+ \S|```|\(?\d+ rows)"
_MAY_BE_TOTAL = r"(all|overall|everything|alle|tous|todos|(.*\s)?totals?(\s.*)?)$"
_COLUMNS_JUDGED = 30  # the first columns of a wide table show well enough whether a row is like the others
_VOCABULARY = 1_000  # among this many labels, a word such as "Total" is no surprise
_BOM = "\ufeff"
_EMPTY, _SPACES, _HEADER = "\x01empty", "\x01spaces", "\x01header"

Place = Callable[[Callable[[list[str]], bool]], str]


def leave_out(place: str, cause: str, choice: str | None) -> None:
    """Notes a stray row if the user chose to skip such rows, and otherwise raises."""
    if choice != "skip":
        raise InputError(
            f"{place} looks like {cause}, not data. Remove it, or pass ",
            *(
                option("stray_rows", "skip"),
                " to leave it out or ",
                option("stray_rows", "keep"),
                " to count it.",
            ),
        )
    notes.info("left out %s, which looks like %s", place, cause)


def totals_among(amounts: Mapping[Any, float], locate: Callable[[Any], str], choice: str | None) -> list[Any]:
    """The labels whose name and amount say that they sum the others. Raises unless those may be skipped."""
    whole = sum(amounts.values())
    large = {label: amount for label, amount in amounts.items() if amount >= 0.2 * whole > 0}
    named = [label for label in large if _matches(_TOTAL, label)]
    rest = whole - sum(large[label] for label in named)
    totals = [label for label in named if large[label] >= 0.9 * rest > 0] or [
        label
        for label, amount in large.items()
        if len(amounts) > 2
        and math.isclose(2 * amount, whole)
        and (label is None or _matches(_MAY_BE_TOTAL, label))
    ]
    if choice == "keep":
        return []
    for label in totals:
        leave_out(locate(label), f"a total ({'with no label' if label is None else quoted(label)})", choice)
    return totals


class _Profile(NamedTuple):
    """Some rows: how many, their distinct first cells, and each column's filled cells, numbers and sum."""

    rows: int
    values: int
    filled: list[int]
    numbers: list[int]
    sums: list[float]


class Strays:
    """Gives the SQL `condition` that rows of data meet. It may use each cell as parsed (x0) and as read (c0).

    At first the condition is a quick one that stops the query, with `NEEDS_REVIEW`, at any row that might be
    stray. Most files have none. For the others, `review` looks at all the rows and settles the condition.
    """

    def __init__(self, layout: Heading, options: Options, unit: str, *, has_quotes: bool) -> None:
        self._options, self._has_quotes = options, has_quotes
        self._cells = [f"c{i}" for i in range(len(layout.names))]
        self.last_line_above = layout.line if layout.has_header else layout.line - 1
        if layout.has_header and options.stray_rows != "keep" and (units := _units(layout)):
            self.last_line_above = layout.first_rows[0][0]
            leave_out(f"{unit} {self.last_line_above}", f"a row of units ({units})", options.stray_rows)
        # A lone name such as 0 or x, which programs give, is as likely a value.
        named = [(i, name) for i, name in enumerate(layout.names) if name and layout.has_header]
        self._header = (
            named if len(named) > 1 or any(len(name) > 1 and is_word(name) for _, name in named) else []
        )
        # The header of a joined file may follow that file's byte-order mark.
        repeats = [f"(c{i} = {literal(name)} OR c{i} = {literal(_BOM + name)})" for i, name in self._header]
        self._repeats = " AND ".join(repeats[:_COLUMNS_JUDGED]) or "false"
        first = f"coalesce({', '.join(self._cells[:2])}, '')"
        pattern = literal(rf"(?i)^(\s*$|{_TOTAL}|{_FOOTNOTE})")
        # Digits and signs start most rows, and of stray ones only a footnote such as "12 rows".
        plain = "x0 >= '+' AND x0 < ':'" + " AND x1 <> ''" * (len(self._cells) > 1)
        # It looks at two columns only, since each one that it names must be parsed.
        self.condition = f"""CASE WHEN {plain} THEN true
            WHEN regexp_matches({first}, {pattern}) OR {" AND ".join(repeats[:2]) or "false"}
            THEN error('{NEEDS_REVIEW}') ELSE true END"""

    def leaves_out(self, place: str, cells: list[str]) -> bool:
        """Whether a short row is a total or a footnote. Raises unless those may be skipped."""
        first = cells[filled(cells)[0]]
        cause = "a total" if _matches(_TOTAL, first) else "a footnote" if _matches(_FOOTNOTE, first) else None
        if cause and self._options.stray_rows != "keep":
            leave_out(place, f"{cause} ({quoted(first)})", self._options.stray_rows)
            return True
        return False

    def review(self, database: Database, rows: str, place: Place) -> None:
        """Raises, or sets the condition that leaves out what is no data."""
        joined = f"concat({', '.join(self._cells)})"
        first = "coalesce(" + ", ".join(f"nullif({cell}, '')" for cell in self._cells[:_COLUMNS_JUDGED]) + ")"
        lone = len(self._cells) == 1
        mark = f"""CASE
            WHEN {"c0 IS NULL" if lone else f"{joined} = ''"} THEN '{_EMPTY}'
            WHEN regexp_full_match({joined}, '[ \t]+') THEN '{_SPACES if lone else _EMPTY}'
            WHEN {self._repeats} THEN '{_HEADER}'
            WHEN regexp_matches({first}, {literal(f"(?i)^{_TOTAL}")}) THEN {first}
            WHEN {first} = {joined} AND regexp_matches({first}, {literal(f"(?i)^{_FOOTNOTE}")}) THEN {first}
            ELSE '' END"""
        found = dict(database.run(f"SELECT {mark} AS mark, count(*) FROM {rows} GROUP BY mark ORDER BY mark"))
        empty, spaces, headers, _ = (found.pop(key, 0) for key in (_EMPTY, _SPACES, _HEADER, ""))
        dropped = [_EMPTY] if empty and self._skips_empty_rows(empty, place) else []
        padded = f"FROM {rows} WHERE trim(c0) NOT IN (c0, '') LIMIT 1"  # then spaces are part of the values
        if 0 < spaces <= FEW_EMPTY_ROWS and not self._has_quotes and not database.run(padded):
            notes.info("left out %s that held only spaces", "a line" if spaces == 1 else f"{spaces} lines")
            dropped.append(_SPACES)
        if (choice := self._options.stray_rows) != "keep":
            if headers:
                i, name = self._header[-1]
                leave_out(
                    place(lambda cells: "".join(cells[i : i + 1]).strip(_BOM + " ") == name),
                    "the header again",
                    choice,
                )
                dropped.append(_HEADER)
            for word in self._strays_among(database, rows, mark) if found else ():
                cause = f"a {'total' if _matches(_TOTAL, word) else 'footnote'} ({quoted(word)})"
                leave_out(place(partial(_holds, word)), cause, choice)
                dropped.append(word)
        self.condition = f"{mark} NOT IN ({', '.join(map(literal, dropped))})" if dropped else "true"

    def _skips_empty_rows(self, empty: int, place: Place) -> bool:
        choice = self._options.empty_rows
        if choice is None and empty > FEW_EMPTY_ROWS and not self._options.drop_missing:
            first = place(lambda cells: not filled(cells) and (len(cells) > 1 or len(self._cells) == 1))
            raise InputError(
                f"{empty:,} rows are empty, from {first} on. They could be missing values or no rows. Pass ",
                *(option("empty_rows", "missing"), " to count them as missing, or "),
                *(option("empty_rows", "skip"), " to leave them out."),
            )
        if choice is None:
            notes.info("left out %s", "an empty row" if empty == 1 else f"{empty:,} empty rows")
        return choice != "missing"

    def _strays_among(self, database: Database, rows: str, mark: str) -> list[str]:
        """Of the words that might start a total or a footnote, those whose rows are unlike the rest."""
        cells = self._cells[:_COLUMNS_JUDGED]
        lists = (
            ", ".join(measure.format(cell) for cell in cells)
            for measure in (
                "count(nullif({}, ''))",
                "count(TRY_CAST({} AS DOUBLE))",
                "coalesce(sum(TRY_CAST({} AS DOUBLE)), 0)",
            )
        )
        query = f"SELECT {mark} AS mark, count(*), approx_count_distinct(c0), [{'], ['.join(lists)}] "
        query += f"FROM {rows} GROUP BY mark ORDER BY mark"
        profiles = {
            word: _Profile(*rest) for word, *rest in database.run(query) if not word.startswith("\x01")
        }
        usual = profiles.pop("", None)
        return [word for word, profile in profiles.items() if usual and _is_stray(word, profile, usual)]


def _is_stray(word: str, own: _Profile, usual: _Profile) -> bool:
    columns = range(len(own.filled))
    gap = any(own.filled[i] == 0 and usual.filled[i] == usual.rows for i in columns)
    among_numbers = any(
        own.filled[i] > own.numbers[i] == 0 < usual.numbers[i] == usual.filled[i] for i in columns
    )
    if gap or among_numbers:
        return True
    if not _matches(_TOTAL, word):
        return own.rows == 1 and len(word.split()) > 1
    if usual.rows > 1 and any(own.sums[i] and math.isclose(own.sums[i], usual.sums[i]) for i in columns):
        return True
    # A capital and a row of its own set a total apart from a word in a text, or the name of a brand.
    return own.rows == 1 and len(columns) > 1 and not word.islower() and usual.values < _VOCABULARY


def _units(layout: Heading) -> str | None:
    """The first row, if it has words or signs above columns of numbers, and nothing that could be a value."""
    if (
        len(layout.first_rows) < 3
        or len(cells := layout.first_rows[0][1]) < 2
        or any(map(looks_numeric, cells))
    ):
        return None

    def numeric(i: int) -> bool:
        below = [row[i] for _, row in layout.first_rows[1:] if i < len(row) and row[i].strip()]
        return len(below) > 1 and all(map(looks_numeric, below))

    used = filled(cells)
    explained = all(numeric(i) or re.fullmatch(r"\(.*\)|\[.*\]|-", cells[i].strip()) for i in used)
    telling = (i for i in used if (is_word(cells[i]) and "inf" not in cells[i].lower()) or cells[i] == "-")
    return quoted(" ".join(cells).strip()) if explained and any(map(numeric, telling)) else None


def _holds(word: str, cells: list[str]) -> bool:
    return word.strip() in map(str.strip, cells)


def _matches(pattern: str, label: object) -> bool:
    return isinstance(label, str) and re.match(pattern, label, re.IGNORECASE) is not None
