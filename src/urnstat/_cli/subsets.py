"""How `urnstat test --subsets` reads a draw of several items from each row of a file."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from urnstat._cli import options

if TYPE_CHECKING:
    from urnstat import Distribution
    from urnstat._sources.rows import Rows

subsets_option = click.option(
    "--subsets",
    type=options.WHOLE_NUMBER,
    metavar="K",
    help="Each row is K of the items of --uniform, drawn without replacement. Give --column K times, or "
    "once for a column that lists all K.  [default: all columns]",
)


def subsets_reference(k: int, null: dict[str, Any], others: dict[str, Any]) -> "Distribution":
    """`others` are the options that have no meaning beside --subsets."""
    from urnstat._data import Distribution

    if given := [name for name, value in (null | others).items() if value and name != "uniform"]:
        raise click.UsageError(f"--subsets cannot be used with --{given[0].replace('_', '-')}. Drop that.")
    if null["uniform"] is None:
        raise click.UsageError("--subsets needs the items, as in --uniform 1..49.")
    return Distribution.subsets(null["uniform"], k)


def read_draws(path: str, columns: Sequence[str], items: object, k: int, layout: dict[str, Any]) -> "Rows":
    from urnstat._labels.spelling import read_number
    from urnstat._sources.rows import as_rows, side_by_side

    file = options.open_file(path, layout)
    names = columns or [name for name in file.format([], every_name=True).names if name]
    if len(names) not in (1, k) or len(set(names)) < len(names):
        raise click.UsageError(
            f"--subsets {k} needs {k} different columns, or one that lists each draw, but there are "
            f"{len(names)}: {', '.join(map(repr, names[:30]))}. Choose them with --column."
        )
    cells = [options.read(file, file.values, name) for name in names]
    if any(item is None or item != item for column in cells for item in column.tolist()):
        raise click.UsageError(f"Some rows of {file.name} lack an item. Complete those rows, or remove them.")
    if len(names) == k:
        draws = side_by_side(cells).tolist()
    else:
        draws = [cell if isinstance(cell, list | tuple) else _items(str(cell)) for cell in cells[0].tolist()]
    # A file may write 7 as 07, or hold only digits in a column of labels.
    read = str if isinstance(items, set) and any(isinstance(item, str) for item in items) else read_number
    return as_rows([list(map(read, draw)) for draw in draws], f"column {names[0]!r}", k)


def _items(text: str) -> list[str]:
    """Commas or semicolons part the items, and spaces do where there are none."""
    return [item.strip() for item in re.split("[,;]", text)] if re.search("[,;]", text) else text.split()
