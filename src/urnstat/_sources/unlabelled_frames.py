"""The refusal of a frame that has no row labels, with the call for each way to read it.

An array is taken as it is. So the remedies keep the frame's names, by which a column that includes another
is recognized, and an array is suggested only once that has been ruled out.
"""

from contextlib import suppress
from typing import Any

import numpy as np

from urnstat._data.counts import MOST_SAMPLES
from urnstat._data.crosstab import Crosstab
from urnstat._data.inputs import is_instance
from urnstat._data.outcomes import Listed
from urnstat._labels.integers import Array
from urnstat._labels.values import objects
from urnstat._sources.series import COUNT_NAMES
from urnstat._sources.subsets import refuse_subsets

_FIRST_ROWS = 1_000
"""The layout is judged by these. A longer frame is hardly a grid of counts."""


def unlabelled_frame(frame: Any) -> ValueError:
    """The error for such a frame. If one column may include another, that is raised at once."""
    remedies = ["If each row is one sample, pass two of its columns."]
    columns = _first_rows(frame)
    names = list(columns)
    counts = [name for name in names if _are_counts(columns[name])]
    if len(names) == 3 and (counts == names[2:] or COUNT_NAMES.fullmatch(str(names[2]).lower())):
        call = f"count(frame, {names[:2]!r}, count_column={names[2]!r})"
        remedies.append(f"If each row counts one pair, pass {call}.")
    if len(names) > 2 and set(names[1:]) <= set(counts) and _are_distinct(columns[names[0]]):
        others = {name: columns[name] for name in names[1:]}
        _refuse_subsets(columns[names[0]], others, exclusive=names[0] in counts)
        remedies.append(f"If {names[0]!r} labels the rows of counts, pass {_with_labels(frame, names[0])}.")
    if len(names) > 1 and counts == names:
        _refuse_subsets(np.arange(len(columns[names[0]])), columns, exclusive=True)
        remedies.append("If every cell is a count, and each sample is in one cell, pass frame.to_numpy().")
    if len(remedies) == 1:
        remedies.append("If each row counts one pair, pass count(frame, [a, b], count_column=...).")
    return ValueError(
        "This frame has no row labels, so it could be rows of samples or a table of counts. "
        + " ".join(remedies)
    )


def _first_rows(frame: Any) -> dict[Any, Array]:
    """There are no columns if the frame's library is unknown, or if their names repeat."""
    from urnstat._sources.tables.frame import open_frame

    with suppress(ValueError):
        if (table := open_frame(frame)) is not None:
            return table.head(_FIRST_ROWS).rows_at(table.names(), np.arange(_FIRST_ROWS))
    return {}


def _are_counts(values: Array) -> bool:
    if not len(values) or values.dtype.kind not in "iuf":
        return False
    return bool(np.all((values >= 0) & (values <= MOST_SAMPLES) & (values == np.floor(values))))


def _are_distinct(values: Array) -> bool:
    return len(set(map(repr, values.tolist()))) == len(values)


def _refuse_subsets(labels: Array, columns: dict[Any, Array], *, exclusive: bool) -> None:
    """`exclusive` says that only a name such as "users" raises the suspicion."""
    grid = np.column_stack(list(columns.values())).astype(np.int64)
    rows, places = np.nonzero(grid)
    groups, outcomes = Listed(objects(labels.tolist())), Listed(objects(list(columns)))
    refuse_subsets(Crosstab(groups, outcomes, rows, places, grid[rows, places]), exclusive=(True, exclusive))


def _with_labels(frame: Any, name: Any) -> str:
    """The call that makes a column the labels of the rows."""
    if is_instance(frame, "pandas", "DataFrame"):
        return f"frame.set_index({name!r})"
    if is_instance(frame, "polars", "DataFrame"):
        return f"frame.rows_by_key({name!r}, named=True, unique=True)"
    if is_instance(frame, "pyarrow", "Table"):
        return f"{{row.pop({name!r}): row for row in frame.to_pylist()}}"
    return "a mapping from each label to the mapping of its counts"
