"""Tables of a draw's class against an earlier draw's, or against its place, each rectangle by Fisher's test.

No draw is in a table twice. So given the margins, the count in any rows and columns is hypergeometric.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from urnstat._arrays import Floats, Ints
from urnstat._groups.deviance import two_by_two_deviance
from urnstat._hypothesis_tests.goodness_of_fit.serial.views import (
    CLASSES,
    REVERSED_BITS,
    WORTH_COMPUTING,
    View,
    places_in_batches,
)
from urnstat._results import Finding
from urnstat._results.combining import check_total, log_weights
from urnstat._tails.single import log_hypergeometric_tail

_RANGES = [tuple(range(at, at + width)) for width in (4, 2, 1) for at in range(0, CLASSES, width)]
_SETS = [*_RANGES, (0, 1, 6, 7)]
"""Halves, quarters and eighths, and the outer quarters together, which show a change of spread."""
_MEMBERS = np.array([[index in chosen for index in range(CLASSES)] for chosen in _SETS], dtype=float)
_SHARES = _MEMBERS.sum(axis=1) / _MEMBERS.sum()
_TRIPLES = np.kron(_MEMBERS[2:14], _MEMBERS[2:14])
"""Each pair of quarters or eighths, as a set of pairs of classes."""
_PAIRS = 0.8
"""The weight of pairs of draws. Triples have the rest."""


class _Table(NamedTuple):
    counts: Ints
    rows: Floats
    """The sets of rows to test, as rows of zeros and ones."""
    row_shares: Floats
    describe: Callable[[int, int], str]
    """The words for a set of rows and a set of columns."""


def of_neighbours(views: Sequence[View], lags: dict[int, float]) -> Iterator[Finding]:
    """The strongest pattern among pairs at each lag, and triples, that do not overlap."""
    tables = []
    for view in views:
        classes = view.classes
        for lag, share in lags.items():
            # Runs of `lag` pairs take turns, so that each of two tables holds a draw at most once.
            turns = _repeated(np.repeat(np.array([0, CLASSES**2], dtype=np.uint8), lag), len(classes) - lag)
            both = np.bincount(turns + classes[:-lag] * CLASSES + classes[lag:], minlength=2 * CLASSES**2)
            shares, describe = _SHARES * (_PAIRS / 2 * share / len(views)), partial(_pair_words, view, lag)
            tables += [_Table(half, _MEMBERS, shares, describe) for half in both.reshape(2, CLASSES, CLASSES)]
        triples = (classes[:-2] * CLASSES + classes[1:-1]).astype(np.uint16) * CLASSES + classes[2:]
        shares = np.full(len(_TRIPLES), (1 - _PAIRS) / 3 / len(views) / len(_TRIPLES))
        for phase in range(3):
            counts = np.bincount(triples[phase::3], minlength=CLASSES**3).reshape(-1, CLASSES)
            tables.append(_Table(counts, _TRIPLES, shares, partial(_triple_words, view)))
    return _strongest(tables)


def of_places(views: Sequence[View], batches: Sequence[int]) -> Iterator[Finding]:
    """The strongest drift: through the whole sample, through each batch, or with the index modulo 8."""
    size = len(views[0].classes)
    cycle = _repeated(REVERSED_BITS, size)
    kinds: list[tuple[Ints, Callable[..., str]]] = [
        (places_in_batches([size]), partial(_part_words, "the sample")),
        (cycle, _cycle_words),
    ]
    if len(batches) > 1:
        kinds.append((places_in_batches(batches), partial(_part_words, "each batch")))
    tables = [
        _Table(
            np.bincount(places * CLASSES + view.classes, minlength=CLASSES**2).reshape(CLASSES, CLASSES),
            _MEMBERS[:-1],
            _SHARES[:-1] / (len(views) * len(kinds)),
            partial(describe, view),
        )
        for view in views
        for places, describe in kinds
    ]
    return _strongest(tables)


def _repeated(cycle: Ints, size: int) -> Ints:
    """As `np.resize`, which is slow for a short cycle."""
    return np.tile(cycle, size // len(cycle) + 1)[:size]


def _strongest(tables: Sequence[_Table]) -> Iterator[Finding]:
    """Each set of rows shares its weight among the sets of columns, and each of those between two tails."""
    check_total(np.concatenate([table.row_shares for table in tables]) * _SHARES.sum())
    alike: dict[int, list[_Table]] = {}
    for table in tables:
        alike.setdefault(len(table.rows), []).append(table)
    rough, table, row, column = min(map(_clearest, alike.values()), key=lambda found: found[0])
    if rough >= WORTH_COMPUTING:
        return
    by_column = table.rows[row] @ table.counts
    count, draws = by_column @ _MEMBERS[column], by_column.sum()
    marked, total = table.counts.sum(axis=0) @ _MEMBERS[column], float(table.counts.sum())
    mean = float(draws * marked / total)
    log_tail = float(log_hypergeometric_tail(count, draws, marked, total, upper=count > mean))
    log_pvalue = log_tail + _costs(table.row_shares)[row, column]
    if log_pvalue < 0 and not math.isclose(count, mean):
        yield Finding(table.describe(row, column), int(count), mean, float(log_pvalue))


def _clearest(tables: Sequence[_Table]) -> tuple[float, _Table, int, int]:
    """Of tables with the same sets of rows, the least rough log p-value, and where its rectangle lies."""
    counts, sets = np.array([table.counts for table in tables], dtype=float), tables[0].rows
    totals = counts.sum(axis=(1, 2), keepdims=True)
    rows, columns = sets @ counts.sum(axis=2, keepdims=True), counts.sum(axis=1, keepdims=True) @ _MEMBERS.T
    seen, due = sets @ counts @ _MEMBERS.T, rows * columns / np.maximum(totals, 1)
    costs = _costs(np.array([table.row_shares for table in tables]))
    rough = costs - two_by_two_deviance(seen, due, rows, columns, totals)
    which, row, column = map(int, np.unravel_index(rough.argmin(), rough.shape))
    return float(rough[which, row, column]), tables[which], row, column


def _costs(row_shares: Floats) -> Floats:
    """What each rectangle's log p-value pays for its weight."""
    return -log_weights(row_shares[..., None] * _SHARES / 2, copies=2)


def _pair_words(view: View, lag: int, first: int, second: int) -> str:
    return f"pairs at lag {lag} with {view.describe(_SETS[first])}, then {view.describe(_SETS[second])}"


def _triple_words(view: View, pair: int, third: int) -> str:
    first, second = (view.describe(_SETS[2 + index]) for index in divmod(pair, 12))
    return f"triples in a row with {first}, then {second}, then {view.describe(_SETS[third])}"


def _part_words(whole: str, view: View, part: int, kind: int) -> str:
    width, start = len(_SETS[part]), _SETS[part][0]
    noun, number = {4: "half", 2: "quarter", 1: "eighth"}[width], start // width + 1
    place = {1: f"the first {noun}", CLASSES // width: f"the last {noun}"}.get(number, f"{noun} {number}")
    return f"drift through {whole} (draws in {place} with {view.describe(_SETS[kind])})"


def _cycle_words(view: View, part: int, kind: int) -> str:
    period, residue = CLASSES // len(_SETS[part]), REVERSED_BITS[_SETS[part][0]]
    return f"a cycle of {period} (draws at index {residue} mod {period} with {view.describe(_SETS[kind])})"
