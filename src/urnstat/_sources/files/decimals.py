"""Samples that are written with a decimal comma, as `decimal=","` says."""

import re
from collections.abc import Sequence
from typing import Any

from urnstat._sources.files.format import Format

# DuckDB reads these patterns too.
_WITH_COMMA = r"\s*[-+]?([1-9]\d{0,2}(\.\d{3})+|\d*),\d+([eE][-+]?\d+)?\s*"
_THOUSANDS = r"\s*[-+]?[1-9]\d{0,2}(\.\d{3})+\s*"
_DIGITS_AND_POINTS = r"\s*[-+]?\d*(\.\d+)+\s*"


def with_decimal_points(table: Format, rows: str, columns: Sequence[int], *, all_text: bool) -> str:
    """SQL for the rows, with 1.234,5 as 1234.5 in these columns.

    1.234 becomes 1234 only in a file that is `all_text`, where it cannot be a stored number, and not beside
    versions or addresses such as 1.2, whose points mark no thousands.
    """
    if not (columns := [column for column in columns if table.type(column) == "VARCHAR"]):
        return rows
    other_points = [True] * len(columns)
    if all_text:
        tests = (
            f"bool_or(regexp_full_match(c{i}, '{_DIGITS_AND_POINTS}') "
            f"AND NOT regexp_full_match(c{i}, '{_THOUSANDS}'))"
            for i in columns
        )
        other_points = list(table.database.run(f"SELECT {', '.join(tests)} FROM {rows}")[0])
    cells = (
        f"CASE WHEN regexp_full_match(c{i}, '{_WITH_COMMA if other else f'{_WITH_COMMA}|{_THOUSANDS}'}') "
        f"THEN replace(replace(c{i}, '.', ''), ',', '.') ELSE c{i} END AS c{i}"
        for i, other in zip(columns, other_points, strict=True)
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
    return [x.replace(".", "").replace(",", ".") if fits(pattern, x) else x for x in labels]
