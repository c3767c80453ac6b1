"""One row of each unit, such as a user, picked as if at random.

A fixed function of the position will not do. It favours the same positions in every table, and in a sorted
table a position tells its value. So the table's contents seed the pick, in a form that every copy of the
table shares. docs/proofs/tables.md gives the argument.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from urnstat._arrays import Ints
from urnstat._labels.integers import Array
from urnstat._labels.spelling import as_numbers, is_missing
from urnstat._labels.values import objects
from urnstat._sources.files.names import name_key
from urnstat._sources.tables.interface import Table
from urnstat._sources.tables.priorities import Priorities
from urnstat._sources.tables.tally import encode

_SEED_COLUMNS = 20
_SPACING = 1.02
"""The rows that make the seed lie this factor apart, so that they spread through a table of any length."""


def one_row_each(table: Table, unit: Any, names: Sequence[Any]) -> Table:
    """These columns of the table, at one row of each unit."""
    own_name = table.require(unit)
    others = sorted((name for name in table.names() if name != own_name), key=lambda x: name_key(str(x)))
    positions = np.unique((_SPACING ** np.arange(np.log(2**31) / np.log(_SPACING))).astype(np.int64)) - 1
    columns = table.rows_at([own_name, *others[:_SEED_COLUMNS]], positions)
    patterns = [_pattern(values, ranks_text=name == own_name) for name, values in columns.items()]
    seed = b"".join(pattern.astype("<i8").tobytes() for pattern in patterns)
    return table.one_per(unit, Priorities(seed), names)


def _pattern(values: Array, *, ranks_text: bool) -> Ints:
    """Which values are equal, and the order of numbers. Formats spell values in many ways, but keep these."""
    try:
        labels, codes = encode(values)
    except TypeError:  # They cannot be outcomes.
        return np.empty(0, np.int64)
    present = np.array([label is not None and not is_missing(label) for label in labels], bool)[codes]
    cells = objects(labels)[codes[present]]
    # True and False are numbers in a frame, and words in a file.
    numbers = as_numbers(cells) if len(np.unique(codes[present])) > 2 else None
    pattern = np.full(len(values), -1)
    if numbers is not None:
        pattern[present] = np.unique(numbers, return_inverse=True)[1]
    elif ranks_text:
        pattern[present] = np.unique(objects(list(map(str, cells))), return_inverse=True)[1]
    else:
        pattern[present] = encode(cells)[1]
    return pattern
