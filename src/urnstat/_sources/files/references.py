"""A table of outcomes and their weights."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from urnstat._errors import InputError, option
from urnstat._labels.values import plain
from urnstat._sources.files.names import listed, name_key, position, quoted
from urnstat._sources.files.numbers import is_word, looks_numeric, parse, read_numbers
from urnstat._sources.files.scan import Scan
from urnstat._sources.files.strays import totals_among
from urnstat._sources.series import COUNT_NAMES

_WEIGHT_NAMES = re.compile(
    "%|count|counts|expected|freq|frequency|p|pct|percent|percentage|pmf|prob|probability|proportion|share|"
    "weight|weights"
)
_ROUNDING = 0.0100001  # how far from 1 shares that people rounded may add up


def read_weights(scan: Scan, column: str | None, weight_column: str | None) -> tuple[list[Any], list[float]]:
    """The outcomes and weights. `column` names the outcomes only if the table has such a column."""
    table, options = scan.table, scan.table.options
    names = list(table.names)
    used = [i for i, name in enumerate(names) if name]
    cells = dict(zip(used, (list(map(plain, values)) for values in scan.cells()), strict=True))
    first = ["" if values[0] is None else str(values[0]).strip() for values in cells.values() if values]
    if first and not table.has_header and options.header is not False and _is_header(first):
        for i, name in zip(used, first, strict=True):
            names[i], cells[i] = name, cells[i][1:]
    if not cells[used[0]]:
        raise InputError("there are no rows of outcomes and weights.")
    outcome, weight = _find_columns(names, cells, column, weight_column)
    values = parse_weights(cells[weight], partial(table.locate, weight), options.decimal, table.delimiter)
    weights: dict[Any, float] = {}
    for label, value in zip(cells[outcome], values, strict=True):
        if label in weights:
            name = "the missing outcome" if label is None else quoted(label)
            raise InputError(
                f"{table.locate(outcome, label, 1)} gives {name} a second weight. List each outcome once."
            )
        weights[label] = value
    for label in totals_among(weights, partial(table.locate, outcome), options.stray_rows):
        del weights[label]
    check_percentages(cells[weight], sum(weights.values()))
    return list(weights), list(weights.values())


def parse_weights(
    cells: Sequence[object], locate: Callable[[object], str], decimal: str | None, delimiter: str | None
) -> list[float]:
    """Weights that are all percentages, or none of them."""
    values = read_numbers(cells, kind="weight", decimal=decimal, delimiter=delimiter, locate=locate)
    if any("%" in str(cell) for cell in cells):
        for cell, value in zip(cells, values, strict=True):
            if value and "%" not in str(cell):
                raise InputError(
                    f"{locate(cell)} has the weight {quoted(cell)} among percentages. Write all alike."
                )
    return [float(value) for value in values]


def check_percentages(cells: Sequence[object], total: float) -> None:
    """Plain weights may have any total, but percentages say what theirs is."""
    if any("%" in str(cell) for cell in cells) and abs(total - 1) > _ROUNDING:
        raise InputError(f"the percentages add up to {100 * total:.6g}%. Make them add up to 100%.")


def _is_header(texts: list[str]) -> bool:
    """Whether the first row holds names: it has no number, or is what pandas writes above a Series."""
    words = all(not text or (is_word(text) and not text[0].isdigit()) for text in texts)
    return texts == ["", "0"] or (words and bool(texts[-1]))


def _find_columns(
    names: list[str], cells: dict[int, list[Any]], column: str | None, weight_column: str | None
) -> tuple[int, int]:
    used = [i for i in cells if names[i] or len(cells) == 2]  # leaves out an index column
    keys = {i: name_key(names[i]) for i in used}
    outcomes = [
        i for i in used if column is not None and not names[i].isdigit() and keys[i] == name_key(column)
    ]
    weights = [position(weight_column, names)] if weight_column else []
    weights = weights or [i for i in used if _WEIGHT_NAMES.fullmatch(keys[i]) and i not in outcomes]
    if len(used) == 2 and len(weights) != 1:
        weights = (
            [i for i in used if i not in outcomes] if outcomes else [_weights_of_two(names, cells, *used)]
        )
    outcomes = [i for i in outcomes or used if i not in weights]
    if len(outcomes) > 1:  # a column of remarks repeats itself, if only in its blanks
        outcomes = [i for i in outcomes if len(set(cells[i]) - {"", None}) == len(cells[i])]
    if len(outcomes) != 1 or len(weights) != 1:
        raise InputError(
            f"a reference has two columns, outcome and weight, and this has {len(used)}: "
            f"{listed([names[i] for i in used])}. Choose the two with ",
            *(option("column"), " and ", option("weight_column")),
            ". To compare two sets of samples, use `urnstat compare`.",
        )
    return outcomes[0], weights[0]


def _weights_of_two(names: list[str], cells: dict[int, list[Any]], first: int, second: int) -> int:
    """The column with numbers. Of two such it is the second, unless something speaks for the first."""
    numeric = [any(looks_numeric(str(cell)) for cell in cells[i]) for i in (first, second)]
    if not all(numeric):
        return first if numeric[0] else second
    if len(set(cells[second])) < len(cells[second]) or names[first].isdigit():
        return second  # outcomes come once each, and a file without a header has them first
    counts = [COUNT_NAMES.fullmatch(name_key(names[i])) is not None for i in (first, second)]
    runs = [_is_run(cells[i]) for i in (first, second)]
    if counts[1] and not counts[0]:
        return second
    first_may_weigh = counts[0] or (runs[1] and not runs[0]) or _add_up_to_one(cells[first])
    if not first_may_weigh:
        return second
    raise InputError(
        f"both {names[first]!r} and {names[second]!r} could be the weights. Pass ",
        *(option("weight_column", names[first]), " or ", option("weight_column", names[second]), "."),
    )


def _is_run(cells: list[Any]) -> bool:
    """Whether these are consecutive whole numbers, in any order."""
    numbers = sorted(int(cell) for cell in cells if str(cell).strip().isdecimal())
    return len(numbers) == len(cells) and numbers == list(range(numbers[0], numbers[0] + len(numbers)))


def _add_up_to_one(cells: list[Any]) -> bool:
    return abs(sum(float(parse(str(cell)) or 0) for cell in cells) - 1) <= _ROUNDING
