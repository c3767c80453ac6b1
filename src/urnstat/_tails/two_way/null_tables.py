"""Tables with given margins under independence: some at random, or all of them."""

import numpy as np
from scipy.special import softmax

from urnstat._arrays import Floats, Ints
from urnstat._tails.score_table import spans
from urnstat._tails.two_way.statistic import log_factorials

CELL_PRICE = 10
"""Drawing one cell's count takes about as long as shuffling so many samples."""


def random_tables(rows: Ints, columns: Ints, rng: np.random.Generator, size: int) -> Ints:
    """For margins that total under a billion, which is NumPy's limit."""
    height, width = len(rows), len(columns)
    if rows.sum() < CELL_PRICE * (height - 1) * (width - 1):
        cells = rng.permuted(np.tile(np.repeat(np.arange(width), columns), (size, 1)), axis=1)
        cells += np.repeat(np.arange(height) * width, rows)
        cells += np.arange(size)[:, None] * (height * width)
        return np.bincount(cells.ravel(), minlength=size * height * width).reshape(size, height, width)
    # A cell is hypergeometric given those above it and to its left, so a whole diagonal is drawn at once.
    tables = np.zeros((size, height, width), dtype=np.int64)
    in_row, in_column, urn = (np.tile(own, (size, 1)) for own in (rows, columns, rows[::-1].cumsum()[::-1]))
    for diagonal in range(height + width - 3):
        i = np.arange(max(diagonal - width + 2, 0), min(diagonal + 1, height - 1))
        j = diagonal - i
        urn[:, i] -= in_column[:, j]
        tables[:, i, j] = drawn = rng.hypergeometric(in_column[:, j], urn[:, i], in_row[:, i])
        in_row[:, i] -= drawn
        in_column[:, j] -= drawn
    tables[:, :, -1] = in_row
    tables[:, -1] = columns - tables[:, :-1].sum(axis=1)
    return tables


def every_table(rows: Ints, columns: Ints, most: int) -> tuple[Ints, Floats] | None:
    """All tables and their chances, unless there are more than `most`."""
    tables = np.zeros((1, len(rows), len(columns)), dtype=np.int64)
    for i, j in np.ndindex(len(rows), len(columns)):
        in_row, in_columns = rows[i] - tables[:, i].sum(axis=1), columns[j:] - tables[:, :i, j:].sum(axis=1)
        least = np.maximum(in_row - in_columns[:, 1:].sum(axis=1), 0)
        choices = np.minimum(in_row, in_columns[:, 0]) - least + 1
        if choices.sum() > most:
            return None
        _, parents, ranks = spans(choices)
        tables = tables[parents]
        tables[:, i, j] = least[parents] + ranks
    return tables, softmax(-log_factorials(tables).sum(axis=(1, 2)))
