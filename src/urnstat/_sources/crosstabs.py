"""How two columns, a table of counts, or a mapping of groups becomes a `Crosstab`."""

from collections.abc import Mapping, Set
from numbers import Number
from typing import Any

import numpy as np

from urnstat._arrays import Floats, Ints
from urnstat._data import Counts
from urnstat._data.counts import MOST_SAMPLES
from urnstat._data.crosstab import Crosstab
from urnstat._data.declared_order import Order, as_levels, common_order, declared_order
from urnstat._data.inputs import drop_unit_axes, is_instance, read_amounts, to_array
from urnstat._data.outcomes import Listed, Ranked
from urnstat._data.totals import find_totals, unlabelled_totals
from urnstat._labels.chronology import time_orders
from urnstat._labels.matching import match
from urnstat._labels.values import Frequencies, are_booleans, is_numeric, objects, plain, show
from urnstat._sources.counting import count, is_value_counts
from urnstat._sources.rules import as_counts, as_two_counts
from urnstat._sources.series import SHORT, are_sample_columns, refuse_unpaired
from urnstat._sources.subsets import is_written, refuse_subsets
from urnstat._sources.unlabelled_frames import unlabelled_frame

_FEWEST_CODES = 8
"""An array of fewer pairs is a table of counts, not a list of samples."""
_FULL = 0.9
"""Samples would not fill this share of the cells without a repeat."""
_AS_COUNTS = "Pass {i: Counts(row) for i, row in enumerate(table)} if it is a table of counts as it stands"
_AS_GROUPS = 'To compare two samples, pass one mapping: {"a": a, "b": b}.'

Coded = tuple[Listed, Ints]
"""Distinct labels in order, and the position of each of some values among them."""


def as_crosstab(x: Any, y: Any = None) -> Crosstab:
    """The table that the arguments of `independence_test` stand for."""
    if y is None:
        x, y = _columns_of_labels(x) or (x, None)
    orders = _declared_orders(x, y)
    if y is not None:
        table = _from_columns(x, y)
        _refuse_count_columns(table, x, y)
    elif is_instance(x, "pandas.api.typing", "DataFrameGroupBy"):
        raise TypeError('Choose the column of outcomes, as in frame.groupby("day")["browser"].')
    elif is_instance(x, "pandas.api.typing", "SeriesGroupBy"):
        table = _from_groups({name: count(group.to_numpy()) for name, group in x})
    elif is_instance(x, "pandas", "Series") and len(x) and isinstance(x.iloc[0], list | np.ndarray):
        table = _from_groups({name: count(group) for name, group in x.items()})
    elif isinstance(x, Mapping) and hasattr(next(iter(x.values()), None), "__iter__"):
        table = _from_groups(x)
    elif isinstance(x, Mapping) or (is_instance(x, "pandas", "Series") and x.index.nlevels == 2):
        pairs = list(counts := Counts(x))
        if wrong := [pair for pair in pairs if not isinstance(pair, tuple) or len(pair) != 2]:
            raise ValueError(f"Expected counts of (group, outcome) pairs, not of {show(wrong)}.")
        table = _tabulate(_code([a for a, _ in pairs]), _code([b for _, b in pairs]), counts._counts)
    else:
        table = _from_grid(x)
    if not len(table.counts):
        raise ValueError("There are no samples in the table: it is empty. At least one is needed.")
    for side in (table, table.transposed) if y is None else ():
        # The missing label is given as 0, since it is an outcome here and never a total.
        labels = np.append(side.groups.labels, 0) if side.groups.missing else side.groups.labels
        for row in find_totals(labels, side.row_totals, exact=True):
            raise ValueError(f"The table includes its totals, as {labels[row]!r}. Leave them out.")
    table = table.trimmed()
    if y is None and (exclusive := _exclusive_sides(x)) is not None:
        refuse_subsets(table, exclusive=exclusive)
    (groups, rows), (outcomes, columns) = map(_in_own_order, (table.groups, table.outcomes), orders)
    if groups is table.groups and outcomes is table.outcomes:
        return table
    return Crosstab(groups, outcomes, rows[table.rows], columns[table.columns], table.counts)


def _columns_of_labels(frame: Any) -> tuple[Any, Any] | None:
    """The two columns of a frame in which some text repeats, so that its rows can only be samples."""
    names = list(getattr(frame, "column_names", getattr(frame, "columns", ())))
    if len(names) != 2 or names[0] == names[1] or not hasattr(frame, "__len__"):
        return None
    columns = frame[names[0]], frame[names[1]]
    for column in columns:
        if to_array(column).dtype.kind not in "iuf":
            counts = count(column)
            if len(counts) < counts.total and (
                are_booleans(counts._labels) or not is_numeric(counts._labels)
            ):
                return columns
    return None


def _exclusive_sides(x: Any) -> tuple[bool, bool] | None:
    """Whether a table's rows, and its columns, are one variable's values. None if it needs no check."""
    if is_instance(x, "pandas", "DataFrame"):
        return x.index.name is not None, x.columns.name is not None
    if is_instance(x, "pandas", "Series") and x.index.nlevels == 2:
        return x.index.names[0] is not None, x.index.names[1] is not None
    if is_written(x) and all(is_written(row) or isinstance(row, Number) for row in x.values()):
        return True, True  # A mapping's keys are outcomes, as in every other test.
    return None


def _declared_orders(x: Any, y: Any) -> list[Order]:
    """For the groups and the outcomes, what ordered categoricals declare."""
    sides = [x, y]
    if isinstance(x, Counts):
        return list(x._orders) if len(x._orders) == 2 else [(), ()]
    if y is None and isinstance(x, Mapping):
        each = [own._order if isinstance(own, Counts) else declared_order(own) for own in x.values()]
        return [(), common_order(*each)]
    if is_instance(x, "pandas.api.typing", "SeriesGroupBy"):
        sides = [x.size().index, x.head(0)]
    elif y is None and is_instance(x, "pandas", "Series", "DataFrame"):
        sides = x.axes if x.ndim == 2 else [*getattr(x.index, "levels", [x.index]), None][:2]
    return list(map(declared_order, sides))


def _in_own_order(listed: Listed, declared: Order) -> Coded:
    """Times and ordered categories in their order, with the new position of each old one."""
    if found := as_levels(listed, declared):
        return found[0], np.argsort(found[1])
    if listed.ordered or len(orders := time_orders(listed.labels.tolist())) != 1:
        return listed, np.arange(listed.size)
    ranked = Ranked(listed.labels[orders[0]], listed.missing, np.arange(len(listed.labels)) + 0.5)
    return ranked, np.append(np.argsort(orders[0]), len(listed.labels))


def _refuse_count_columns(table: Crosstab, x: Any, y: Any) -> None:
    """Two columns may be two rows of counts, or the labels of counts that were left behind."""
    sides, as_pairs = (table.groups, table.outcomes), "Pass count(zip(x, y)) if each row is one sample"
    height, width = table.groups.size, table.outcomes.size
    if min(height, width) > 1 and table.total == len(table.counts) >= max(
        _FEWEST_CODES, _FULL * height * width
    ):
        raise ValueError(
            "Each pair of labels has one row, so the counts may be in another column. "
            f"{as_pairs}, or else count(frame, [a, b], count_column=...)."
        )
    if table.total >= SHORT or not any(like := [_like_counts(side, table.total) for side in sides]):
        return
    # The users of two arms are often as many, beside conversions that differ.
    only_labels = [side.label(0) for side in sides if side.size == 1]
    if not (all(like) or any(type(label) is int and label > table.total for label in only_labels)):
        return
    gaps = table.groups.labels[table.rows] - table.outcomes.labels[table.columns]
    one_contains_other = gaps.min() >= 0 or gaps.max() <= 0
    if one_contains_other or not are_sample_columns(x, y):
        raise ValueError(
            f"Both columns are {table.total} integers that seldom repeat, so they could be counts or "
            f"labels. {as_pairs}, or the table [x, y] if they are the counts of two groups. If one count "
            "includes the other, as users include conversions, pass [conversions, users - conversions]."
        )


def _like_counts(side: Listed, rows: int) -> bool:
    """Whole numbers that are mostly distinct, too large for codes, and not evenly spaced as years are."""
    labels = side.labels
    if labels.dtype.kind != "i" or side.missing or 2 * len(labels) <= rows:
        return False
    spaced = len(labels) >= _FEWEST_CODES and np.ptp(np.diff(labels)) == 0
    return bool(labels[0] >= 0 and labels[-1] > rows and not spaced)


def _tabulate(groups: Coded, outcomes: Coded, counts: Any = None) -> Crosstab:
    cells = groups[1] * outcomes[0].size + outcomes[1]
    tally = count(cells) if counts is None else Counts._from_rows(cells, counts)
    return Crosstab(groups[0], outcomes[0], *np.divmod(tally._labels, outcomes[0].size), tally._counts)


def _code(values: Any) -> Coded:
    kind = values.dtype.kind if isinstance(values, np.ndarray) else "O"
    if kind in "iu" and len(values) and int(values.max()) - int(values.min()) < len(values):
        offsets = (values - values.min()).astype(f"u{values.itemsize}").astype(np.int64)
        return Listed(count(values)._labels), (np.cumsum(np.bincount(offsets) > 0) - 1)[offsets]
    if is_instance(values, "pandas", "Series", "Index"):
        codes, distinct = values.factorize(use_na_sentinel=False)
    elif kind in "biufmM":
        distinct, codes = np.unique(values, return_inverse=True)
    else:
        values = values.tolist() if isinstance(values, np.ndarray) else values
        if isinstance(next(iter(values), None), list | np.ndarray):
            values = list(map(plain, values))
        distinct = {value: code for code, value in enumerate(dict.fromkeys(values))}
        codes = np.fromiter(map(distinct.__getitem__, values), np.int64, len(values))
    labels = list(map(plain, distinct))
    named = objects(dict.fromkeys(label for label in labels if label is not None))
    listed, places = _listed(Frequencies(named, np.ones(len(named)), int(None in labels)))
    lookup = dict(zip([*named, None], places.tolist(), strict=True))
    return listed, np.fromiter(map(lookup.__getitem__, labels), np.int64, len(labels))[codes]


def _listed(tally: Frequencies) -> Coded:
    """The positions are those of the tally's labels, and lastly of None."""
    labels, places, _, numbers = match(tally, tally)
    missing = bool(tally.missing or len(labels) in places)
    return Listed(labels, missing, numbers), np.append(places, len(labels))


def _from_columns(x: Any, y: Any) -> Crosstab:
    refuse_unpaired(x, y, f"To pair them by position, pass x.to_numpy(). {_AS_GROUPS}")
    columns = []
    for values in (x, y):
        if (
            isinstance(values, str | Mapping | Set)
            or not hasattr(values, "__iter__")
            or is_value_counts(values)
        ):
            raise TypeError(f"Expected two columns, with a label for each sample in each. {_AS_GROUPS}")
        if hasattr(values, "__array__") and not is_instance(values, "pandas", "Series"):
            array = drop_unit_axes(to_array(values))
            columns.append(array if array.ndim == 1 and not np.ma.is_masked(array) else array.tolist())
        else:
            columns.append(values if hasattr(values, "__len__") else list(values))
    x, y = columns
    if len(x) != len(y):
        raise ValueError(f"The columns differ in length: {len(x):,} and {len(y):,}. {_AS_GROUPS}")
    return _tabulate(_code(x), _code(y))


def _from_groups(groups: Mapping[Any, Any]) -> Crosstab:
    each = [
        count(data)
        if isinstance(data, Mapping) or _is_empty(data)
        else as_counts(data, name=f"group {name!r}")
        for name, data in groups.items()
    ]
    first, *others = groups.values()
    if others and len({counts.total for counts in each}) == 1 and hasattr(first, "__len__"):
        as_two_counts(first, others[0] if hasattr(others[0], "__len__") else each[1])
        if len(each) == 2 and not isinstance(first, Mapping) and each[0].keys().isdisjoint(each[1]):
            raise ValueError(
                f"{show(groups)} are of one length and share no label, so they could be two columns or two "
                "groups. Pass columns as two arguments, or count(...) of each group."
            )
    pooled, positions = _pool([counts._tally for counts in each], list(groups))
    (names, rows), (outcomes, columns) = _code(list(groups)), _listed(pooled)
    amounts = np.concatenate([np.append(counts._counts, counts._missing) for counts in each])
    rows = np.repeat(rows, [len(counts._labels) + 1 for counts in each])
    return _tabulate((names, rows), (outcomes, columns[positions]), amounts)


def _is_empty(data: Any) -> bool:
    return hasattr(data, "__len__") and not len(data)


def _pool(each: list[Frequencies], names: list[Any]) -> tuple[Frequencies, Ints]:
    """All groups together, and the position there of each group's labels and then of its None."""
    if len(each) == 1:
        return each[0], np.arange(len(each[0].labels) + 1)
    half = len(each) // 2
    (a, left), (b, right) = _pool(each[:half], names[:half]), _pool(each[half:], names[half:])
    if a.labels.dtype == b.labels.dtype and np.array_equal(a.labels, b.labels):
        return Frequencies(a.labels, a.amounts + b.amounts, a.missing + b.missing), np.append(left, right)
    matching = match(a, b, names=(f"group {show(names[:half])}", f"group {show(names[half:])}"))
    totals, size = matching.totals(a, b).sum(axis=0), len(matching.labels)
    positions = np.append(np.append(matching.first, size)[left], np.append(matching.second, size)[right])
    return Frequencies(matching.labels, totals[:-1], totals[-1]), positions


def _from_grid(data: Any) -> Crosstab:
    axes = data.axes if is_instance(data, "pandas", "DataFrame") else []
    named = [axis.names != [None] or axis.dtype.kind != "i" for axis in axes]
    if hasattr(data, "columns") and named in ([], [False, True]):
        raise unlabelled_frame(data)
    if isinstance(data, list | tuple):
        if len({len(row) if hasattr(row, "__len__") else 0 for row in data}) > 1:
            raise ValueError("The table's rows differ in length. Fill in zeros, or pass a mapping of groups.")
        grid = np.array(data, dtype=object)
    else:
        grid = to_array(data.toarray() if hasattr(data, "toarray") else data)
    if grid.ndim != 2:
        raise ValueError(
            "Expected two columns, a table of counts or a mapping of groups, but got one "
            f"{type(data).__name__} of shape {grid.shape}."
        )
    if grid.shape[1] == 2 and not axes and any(isinstance(label, str) for label in grid[:1].ravel()):
        return _from_columns(*grid.T)
    flat = grid.ravel().tolist() if grid.dtype == object else grid.ravel()
    counts = read_amounts(flat, "counts").reshape(grid.shape).astype(float)
    (groups, rows), (outcomes, columns) = (
        map(_code, axes) if axes else [(Listed(np.arange(size)), np.arange(size)) for size in grid.shape]
    )
    for i, j in np.argwhere(~((counts >= 0) & (counts == np.floor(counts)) & (counts < np.inf)))[:1]:
        raise ValueError(
            f"The count in row {groups.label(rows[i])!r} and column {outcomes.label(columns[j])!r} is "
            f"{'missing' if np.isnan(counts[i, j]) else f'{counts[i, j]:g}'}. Counts must be whole numbers: "
            "none negative, fractional or missing. Write 0 for none, as fillna(0) does, and pass counts, "
            "not shares."
        )
    _refuse_totals(counts)
    if not any(named) and min(grid.shape) == 2 and max(grid.shape) >= _FEWEST_CODES:
        _refuse_codes(counts)
    i, j = np.nonzero(counts)
    if not axes and counts.sum() <= MOST_SAMPLES:
        return Crosstab(groups, outcomes, i, j, counts[i, j].astype(np.int64))
    return _tabulate((groups, rows[i]), (outcomes, columns[j]), counts[i, j])


def _refuse_totals(counts: Floats) -> None:
    if totals := unlabelled_totals(counts):
        raise ValueError(
            f"The last {' and the last '.join(totals)} of the table could be the sum of the others, so it "
            f"seems to include its totals. Leave them out. {_AS_COUNTS}."
        )


def _refuse_codes(counts: Floats) -> None:
    """Samples repeat their pairs. Counts that do so in two long rows still have some rare values."""
    if counts.shape[1] == 2:
        repeats = 2 * len(np.unique(counts[:, 0] + 1j * counts[:, 1])) <= len(counts)
    else:
        repeats = all(np.unique(row, return_counts=True)[1].min() > 2 + len(row) / 50 for row in counts)
    if repeats:
        raise ValueError(
            f"This array of shape {counts.shape} holds few distinct pairs, so it could be rows of samples or "
            f"a table of counts. {_AS_COUNTS}, or its two columns of labels as two arguments."
        )
