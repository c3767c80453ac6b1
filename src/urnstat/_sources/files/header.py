"""Where the header is among the first rows of a text file or a sheet, and whether there is one."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from urnstat._errors import InputError, option
from urnstat._sources.files.decimals import has_decimal_comma
from urnstat._sources.files.format import notes
from urnstat._sources.files.names import listed, name_key, quoted
from urnstat._sources.files.numbers import is_word, looks_numeric
from urnstat._sources.files.options import Options

Row = tuple[int, list[str]]  # a line number and its cells

HEAD_ROWS = 1_000
_DEEPEST_HEADER = 100
_MOST_DETAILS = 12
_USUAL_NAMES = re.compile(
    "answer|arm|category|choice|city|class|code|color|colour|column|count|country|data|draw|face|group|id|"
    "item|key|label|name|number|outcome|response|result|roll|sample|state|status|token|type|value|variant|word"
)


class UnclearHeaderError(InputError):
    """The first line of a single column may be its `name`."""

    name: str


class Heading(NamedTuple):
    """A table's first line, the names of its columns, and its first rows of data."""

    line: int
    has_header: bool
    names: list[str]
    first_rows: Sequence[Row]


def lay_out(
    head: Sequence[Row], wanted: Sequence[str] | None, options: Options, unit: str, stem: str, tabular: bool
) -> Heading:
    """Finds the table below any title.

    `wanted` are the names that the user gave, or None for a reference, whose first row is taken as data.
    `unit` is "line" or "row", `stem` is the file's name, and `tabular` says that such files have a header.
    """
    if not head:
        raise InputError("the file is empty.")
    used = _used_columns(head)
    single = len(used) == 1 and not wanted and not options.header
    has_header = options.header is not False and wanted is not None and not single
    if has_header:
        start = _find_header(head, wanted or (), certain=bool(options.header))
    else:
        start = _first_full_row(head) if wanted is None else 0
    line, top = head[start]
    if start and _data_above(head, start):
        raise InputError(
            f"the table seems to start at {unit} {line} ({listed(top)}), but what is above looks like data. "
            "Check the names of the columns, and that all rows have the same fields. If the text above is a "
            "title, put a blank line below it."
        )
    if start:
        notes.info("read from %s %d on, past %s", unit, line, quoted(head[0][1][0]))
    if single and wanted is not None and options.header is None:
        values = [cells[used[0]].strip() for _, cells in head if len(cells) > used[0]]
        if _looks_like_header(values, stem=stem, expected=tabular):
            doubt = UnclearHeaderError(
                f"{unit} {line}, {quoted(values[0])}, looks like a header. If it is, pass ",
                *(option("column", values[0]), "; if it is a value, pass ", option("header", False), "."),
            )
            doubt.name = values[0]
            raise doubt
    body = head[start + 1 :] if has_header else head[start:]
    width = _width(top, body)
    if has_header:
        return Heading(line, True, [name.strip() for name in [*top, ""][:width]], body)
    if not start and wanted is not None:
        line = 1  # empty rows at the top may be missing values
    return Heading(line, False, [str(i + 1) if i in used else "" for i in range(width)], body)


def head_of(rows: Iterable[Row]) -> list[Row]:
    """The rows that hold something."""
    return [row for row in rows if any(map(str.strip, row[1]))]


def filled(cells: Sequence[str]) -> list[int]:
    """The positions of the cells that hold something."""
    return [i for i, cell in enumerate(cells) if cell.strip()]


def usual_width(rows: Sequence[Row]) -> int:
    """The commonest number of cells, judged away from any title. A tie goes to the wider."""
    widths = Counter(len(cells) for _, cells in rows[min(len(rows) // 3, _DEEPEST_HEADER) :])
    return max(widths, key=lambda width: (widths[width], width))


def _used_columns(rows: Sequence[Row]) -> list[int]:
    """The columns that hold something in the rows of the usual width."""
    width = usual_width(rows)
    columns = zip(*(cells for _, cells in rows if len(cells) == width), strict=True)
    return [i for i, column in enumerate(columns) if any(map(str.strip, column))]


def holds(cells: Sequence[str], wanted: Sequence[str]) -> bool:
    """Whether the row has all these names."""
    return set(map(name_key, wanted)) <= set(map(name_key, cells))


def has_names(rows: Sequence[Row], wanted: Sequence[str]) -> bool:
    """Whether some row near the top has all these names."""
    return any(holds(cells, wanted) for _, cells in rows[:_DEEPEST_HEADER])


def _find_header(rows: Sequence[Row], wanted: Sequence[str], *, certain: bool) -> int:
    """Which of these non-blank rows is the header. Raises rather than take numbers for it.

    `certain` says that the user vouches for there being one.
    """
    index = _first_full_row(rows)
    if not holds(rows[index][1], wanted):
        named = (i for i, (_, cells) in enumerate(rows[:_DEEPEST_HEADER]) if holds(cells, wanted))
        index = next(named, index)
    line, cells = rows[index]
    names = [cell.strip() for cell in cells if cell.strip()]
    numbered = names == [str(i) for i in range(len(names))]
    only_numbers = all(map(looks_numeric, names))
    if not (certain or numbered) and (only_numbers or (not wanted and _is_like_rows_below(rows, index))):
        found = "only numbers" if only_numbers else f"values like those below it ({listed(names)})"
        comma = (" If each line is one number with a decimal comma, pass ", option("decimal", ","), ".")
        raise InputError(
            f"line {line} holds {found}, so the file seems to have no header. Pass ",
            *(option("header", False), " to choose columns by position (", option("column", "1"), "), or "),
            *(option("header", True), " if these are their names."),
            *(comma if has_decimal_comma(",".join(cells)) else ()),
        )
    return index


def _first_full_row(rows: Sequence[Row]) -> int:
    """The first row that spans the table, past titles, comments and details of the export."""
    used, width = _used_columns(rows), usual_width(rows)

    def spans(index: int) -> bool:
        cells, named = rows[index][1], filled(rows[index][1])
        if re.match(r"#(\s\S|#)", cells[0]) or (cells[0] == "#" and named == [0]):
            # A comment, unless it is as wide as the table and data follow, as after "# of orders".
            return width > 1 and len(named) == width and _data_follow(rows, index)
        if set(used[1:] or used) <= set(named):  # an index column, such as pandas writes, has no name
            return True
        # A header that leaves other columns unnamed differs from a title in what follows it.
        if len(cells) != width or index + 1 == len(rows) or _follows_blank(rows, index + 1):
            return False
        return (
            not _names_numbers(rows, index + 1)
            if len(named) > 1
            else width == 2 and _data_follow(rows, index)
        )

    index = next(filter(spans, range(min(len(rows), _DEEPEST_HEADER))), 0)
    for later in range(index + 1, min(index + _MOST_DETAILS, len(rows) - 1)):
        if (
            _follows_blank(rows, later)
            and _names_numbers(rows, later)
            and not _numbers_agree(rows, index, later)
            and not _recurring(rows, later)
        ):
            return later
    return index


def _data_follow(rows: Sequence[Row], index: int) -> bool:
    """Whether the next row is plainly data: it has a number, or a value that comes again in its column."""
    if index + 1 == len(rows) or (cells := rows[index + 1][1])[0].startswith("#"):
        return False
    return bool(_recurring(rows, index + 1)) or any(_numeric(cells))


def _recurring(rows: Sequence[Row], index: int) -> list[int]:
    """The columns in which this row's value comes again below, other than in a copy of a header."""
    cells = rows[index][1]
    may_be_header = _names_numbers(rows, index)
    below = [other for _, other in rows[index + 1 :] if not (may_be_header and other == cells)]
    return [i for i in filled(cells) if any(other[i : i + 1] == [cells[i]] for other in below)]


def _is_like_rows_below(rows: Sequence[Row], index: int) -> bool:
    """Whether the row has a number, and each of its words comes again in its column."""
    cells = rows[index][1]
    words = {i for i in filled(cells) if not looks_numeric(cells[i])}
    others = [row for row in rows[index + 1 :] if row[1] != cells]
    return any(_numeric(cells)) and words <= set(_recurring([rows[index], *others], 0))


def _width(top: list[str], body: Sequence[Row]) -> int:
    """The width of the top row, give or take a delimiter that ends it alone or every other row."""
    if len(body) > 1 and all(len(cells) == len(top) + 1 and not cells[-1] for _, cells in body):
        return len(top) + 1
    if body and not top[-1] and all(len(cells) == len(top) - 1 for _, cells in body):
        return len(top) - 1
    return len(top)


def _looks_like_header(values: Sequence[str], *, stem: str, expected: bool) -> bool:
    """Whether the first of a column's values is more likely its name. A doubtful no is noted.

    `expected` says that the format, such as CSV, usually has a header.
    """
    first, tallies = values[0], Counter(values)
    rest = [value for value in values if value != first]
    if not is_word(first) or not rest:
        return False
    with_digits = sum(any(map(str.isdigit, value)) for value in rest)
    without = sum(is_word(value) and not any(map(str.isdigit, value)) for value in rest)
    above_digits = with_digits > 9 * without and len(rest) >= 2 * tallies[first] - 1
    if above_digits and (not any(map(str.isdigit, first)) or not any(map(is_word, rest))):
        return True
    usual_name = any(map(_USUAL_NAMES.fullmatch, (name_key(first), name_key(first).removesuffix("s"))))
    named = usual_name or (len(first) > 2 and name_key(first) in (stem, stem.removesuffix("s")))
    if tallies[first] > 1:  # a header comes again where files were joined, but far less often than a value
        return (expected or named) and 5 * tallies[first] <= min(tallies[value] for value in rest)
    if named:
        return True
    if len(rest) > 2 and len(first) > 1 and first.istitle() and all(map(str.islower, rest)):
        return True
    # Were it a sample, the chance that it is seen only once would be the share of samples that are.
    alone = sum(count == 1 for count in tallies.values())
    if all(len(value) == len(first) for value in rest):
        return (expected or len(first) > 1) and alone == 1 and len(values) >= 10
    if alone <= (0.6 if expected else 0.03) * len(values) or (alone == 1 and len(values) >= 5):
        return True
    if expected and len(values) >= 10 and not any(map(str.isdigit, first)):
        return True  # among words that are nearly all distinct, nothing shows whether it is one of them
    notes.info(
        "counted the first line, %s, as a value. If it is a header, name it as the column", quoted(first)
    )
    return False


def _follows_blank(rows: Sequence[Row], index: int) -> bool:
    line, cells = rows[index - 1]
    return rows[index][0] > line + 1 + sum(cell.count("\n") for cell in cells)


def _names_numbers(rows: Sequence[Row], index: int) -> bool:
    """Whether the row is all words, and one of them has a number below it."""
    cells, below = rows[index][1], rows[min(index + 1, len(rows) - 1)][1]
    named = filled(cells)
    return all(is_word(cells[i]) for i in named) and any(
        map(looks_numeric, (below[i] for i in named if i < len(below)))
    )


def _numbers_agree(rows: Sequence[Row], start: int, index: int) -> bool:
    """Whether the rows from `start` to `index` look like the top of the table that goes on below."""
    shape = _numeric(rows[index + 1][1])
    above = [_numeric(cells) for _, cells in rows[start + 1 : index]]
    return bool(above) and all(other == shape for other in above)


def _data_above(rows: Sequence[Row], index: int) -> bool:
    """Whether what stands above this row is more like data than like a title or details of the export."""
    top = rows[index][1]
    used = set(_used_columns(rows))
    above = [cells for _, cells in rows[:index] if not cells[0].startswith("#")]
    wide = [cells for cells in above if len(filled(cells)) >= min(len(used), 2)]
    full = [cells for cells in wide if len(cells) == len(top) and used <= set(filled(cells))]
    below = [cells for _, cells in rows[index + 1 :]]
    if not wide:
        return False
    if len(used) == 1 and any(cells in below for cells in (top, *full)):
        return True
    if _follows_blank(rows, index):
        return len(full) > _MOST_DETAILS
    recurs = any(cells[i : i + 1] == [top[i]] for cells in below for i in filled(top))
    numeric = [_numeric(cells) for cells in wide if any(_numeric(cells))]
    like_data = len(numeric) > 2 or any(_numeric(cells) in numeric for cells in below[:1])
    return (
        len(full) > 2 or like_data or (bool(full) and recurs) or (any(_numeric(top)) and not _are_years(top))
    )


def _are_years(cells: list[str]) -> bool:
    """Whether all the numbers are years, which may well name columns."""
    return all(re.fullmatch(r"(19|20)\d\d", cell.strip()) for cell in cells if looks_numeric(cell))


def _numeric(cells: list[str]) -> list[bool]:
    """Which cells are numbers."""
    return list(map(looks_numeric, cells))
