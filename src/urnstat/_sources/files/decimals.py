"""Samples that are written with a decimal comma, as `decimal=","` says."""

import re
from collections.abc import Sequence
from typing import Any

from urnstat._errors import InputError, option
from urnstat._sources.files.format import Format
from urnstat._sources.files.names import quoted

# DuckDB reads these patterns too.
_WITH_COMMA = r"\s*[-+]?([1-9]\d{0,2}(\.\d{3})+|\d*),\d+([eE][-+]?\d+)?\s*"
_THOUSANDS = r"\s*[-+]?[1-9]\d{0,2}(\.\d{3})+\s*"
_DIGITS_AND_POINTS = r"\s*[-+]?\d*(\.\d+)+\s*"
_EITHER = r"\s*[-+]?[1-9]\d{0,2}\.\d{3}\s*"
"""A thousand times as large if its point marks thousands as if it marks decimals."""


def has_decimal_comma(text: str) -> bool:
    return re.fullmatch(_WITH_COMMA, text) is not None


def with_decimal_points(
    table: Format, rows: str, columns: Sequence[int], *, all_text: bool, refusing: bool
) -> str:
    """SQL for the rows, with 1.234,5 as 1234.5 in these columns.

    1.234 becomes 1234 only in a file that is `all_text`, where it cannot be a stored number, and not beside
    versions or addresses such as 1.2, whose points mark no thousands. If no cell shows what the points mark,
    `refusing` makes that an error.
    """
    if not (columns := [column for column in columns if table.type(column) == "VARCHAR"]):
        return rows
    patterns = dict.fromkeys(columns, _WITH_COMMA)
    if all_text:
        tests = (
            f"bool_or(regexp_full_match(c{i}, '{_DIGITS_AND_POINTS}') "
            f"AND NOT regexp_full_match(c{i}, '{_THOUSANDS}')), "
            f"bool_or(regexp_full_match(c{i}, '{_WITH_COMMA}|{_THOUSANDS}') "
            f"AND NOT regexp_full_match(c{i}, '{_EITHER}')), "
            f"min(CASE WHEN regexp_full_match(c{i}, '{_EITHER}') THEN c{i} END)"
            for i in columns
        )
        found = table.database.run(f"SELECT {', '.join(tests)} FROM {rows}")[0]
        for i, other_points, settled, doubtful in zip(
            columns, found[::3], found[1::3], found[2::3], strict=True
        ):
            if not other_points:
                if refusing and doubtful and not settled:
                    raise _two_readings(f"the column {quoted(table.names[i])}", doubtful)
                patterns[i] += f"|{_THOUSANDS}"
    cells = (
        f"CASE WHEN regexp_full_match(c{i}, '{pattern}') "
        f"THEN replace(replace(c{i}, '.', ''), ',', '.') ELSE c{i} END AS c{i}"
        for i, pattern in patterns.items()
    )
    return f"(SELECT * REPLACE ({', '.join(cells)}) FROM {rows})"


def labels_with_decimal_points(labels: list[Any], *, all_text: bool) -> list[Any]:
    """The same for labels that are already fetched.

    >>> labels_with_decimal_points(["1,5", "1.200", "a,b"], all_text=True)
    ['1.5', '1200', 'a,b']
    """

    def fits(pattern: str, label: object) -> bool:
        return isinstance(label, str) and re.fullmatch(pattern, label, re.ASCII) is not None

    other = not all_text or any(fits(_DIGITS_AND_POINTS, x) and not fits(_THOUSANDS, x) for x in labels)
    pattern = _WITH_COMMA if other else f"{_WITH_COMMA}|{_THOUSANDS}"
    changed = [] if other else [x for x in labels if fits(pattern, x)]
    if changed and all(fits(_EITHER, x) for x in changed):
        raise _two_readings("the column of outcomes", changed[0])
    return [x.replace(".", "").replace(",", ".") if fits(pattern, x) else x for x in labels]


def _two_readings(column: str, cell: str) -> InputError:
    cell = cell.strip()
    return InputError(
        *(f"{column} has {quoted(cell)} and no decimal comma, so even with ", option("decimal", ",")),
        " its points may mark decimals or thousands. Save the column with numbers such as "
        f"{cell.replace('.', ',')} if they mark decimals, or {cell.replace('.', '')} if they mark thousands.",
    )
