"""Tables whose numbers say how often: those that are taken for samples by mistake, and grids."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from urnstat._data import Counts
from urnstat._errors import InputError
from urnstat._labels.values import plain
from urnstat._sources.files import strays
from urnstat._sources.files.format import Format
from urnstat._sources.files.names import name_key
from urnstat._sources.files.numbers import read_numbers
from urnstat._sources.files.scan import Scan
from urnstat._sources.series import COUNT_NAMES, ID_NAMES, TYPICAL_COUNT, counts_or_samples

_MOST_KEYS = 4  # with more columns than these, rows of plain samples are all distinct too


def refuse_counts_as_samples(table: Format, chosen: Sequence[int], *, all_distinct: bool) -> None:
    """Raises if the table lists each outcome once, beside a column that may be its count.

    That is a column of whole numbers with a name such as "count" or "n", or with any name if it is the only
    other. `all_distinct` says that no value came twice in the chosen columns.
    """
    named = [i for i, name in enumerate(table.names) if name]
    for counts in (i for i in named if i not in chosen):
        name = name_key(table.names[counts])
        keys = [i for i in named if i != counts]
        by_name = COUNT_NAMES.fullmatch(name) is not None and (
            all_distinct or len(chosen) < len(keys) <= _MOST_KEYS
        )
        by_shape = all_distinct and len(keys) == len(chosen) and not ID_NAMES.fullmatch(name)
        if (by_name or by_shape) and table.read(
            [*keys[:_MOST_KEYS], *set(chosen) - set(keys[:_MOST_KEYS]), counts],
            partial(_holds_counts, table, chosen, keys[:_MOST_KEYS], counts, all_distinct, by_name),
        ):
            column = table.names[counts]
            raise counts_or_samples(f"each outcome has one row, so {column!r} may be its count.", column)


def _holds_counts(
    table: Format,
    chosen: Sequence[int],
    keys: list[int],
    counts: int,
    all_distinct: bool,
    by_name: bool,
    rows: str,
) -> bool:
    digits = (
        f"regexp_full_match(trim({table.text(counts)}), '[0-9]+(\\.0+)?|[0-9]{{1,3}}([^0-9][0-9]{{3}})+')"
    )
    amount = f"TRY_CAST(regexp_replace({table.text(counts)}, '\\.0$|[^0-9]', '', 'g') AS DOUBLE)"
    label = f"TRY_CAST({table.text(chosen[0])} AS DOUBLE)"
    distinct = [
        f"count(DISTINCT hash({key}))" for key in (", ".join(f"c{i}" for i in keys), *(f"c{i}" for i in keys))
    ]
    ((whole, length, low, high, total, span, numbers, together, *alone),) = table.database.run(
        f"""SELECT bool_and({digits}), count(*), min({amount}), max({amount}), sum({amount}),
        max({label}) - min({label}), count({label}), {", ".join(distinct)} FROM {rows}"""
    )
    if not whole or low == high == 1:
        return False
    if by_name:  # a column that tells every row from the others by itself identifies samples
        return all_distinct or (together == length and max(alone) < length)
    # Counts run well above one a row, and are no row numbers. Their outcomes are words, or lie close.
    numbered = high - low + 1 == length and 2 * total == length * (low + high)
    return bool(
        length > 1
        and total >= TYPICAL_COUNT * length
        and not numbered
        and (numbers < length or span < 2 * length)
    )


def read_grid(scan: Scan) -> Counts:
    """The counts of (row, column) in a grid whose first column labels the rows."""
    table = scan.table
    labels, *columns = scan.cells()
    rows, names = list(map(plain, labels)), [name for name in table.names[1:] if name]
    if not names:
        raise InputError("a grid has a column of labels and then columns of counts, and this has only one.")
    cells = [cell for column in columns for cell in column.tolist()]

    def locate(cell: object) -> str:
        column, row = divmod(cells.index(cell), len(rows))
        return f"{table.locate(0, rows[row])}, under {names[column]!r},"

    numbers = read_numbers(
        cells, kind="count", decimal=table.options.decimal, delimiter=table.delimiter, locate=locate
    )
    grid = np.array(list(map(float, numbers))).reshape(len(names), len(rows))
    choice = table.options.stray_rows
    for label in strays.totals_among(
        dict(zip(rows, grid.sum(0), strict=True)), partial(table.locate, 0), choice
    ):
        grid[:, rows.index(label)] = 0
    for name in strays.totals_among(dict(zip(names, grid.sum(1), strict=True)), lambda _: "a column", choice):
        grid[names.index(name)] = 0
    return Counts._from_rows([(row, name) for name in names for row in rows], grid.ravel())
