"""The public `Baseline`, and how a later table is opened beside one."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Self

from urnstat._arguments import check_flag
from urnstat._drift.baselines import storage
from urnstat._drift.baselines.labels import from_json, to_json
from urnstat._drift.baselines.layout import SavedColumn, SavedTable
from urnstat._drift.baselines.summarizing import summarize
from urnstat._drift.groups import naming
from urnstat._drift.kinds import chosen_kinds
from urnstat._errors import InputError, Wording, option
from urnstat._report import words
from urnstat._sources.baseline_marker import is_baseline
from urnstat._sources.files.names import pair_names
from urnstat._sources.tables import Rows, SharedColumns
from urnstat._sources.tables.pairs import Header, listed_names, own_columns


class Baseline:
    """A table's summary, which stands for the first table in `compare_tables` and can be saved.

    The table and the options are those of `compare_tables`, and every comparison with the baseline uses the
    same options. Each column's kind is fixed here, from this table alone. It holds no rows, and of an
    identifier only forms and repeats. It does hold a category's labels, even names or e-mail addresses, and
    some or all of a measurement's values. With `by`, it leaves out groups of under 5 rows.

    It assumes what `compare_tables` does, and a comparison with it has the same guarantees.

    >>> from urnstat import compare_tables
    >>> may = Baseline({"row": range(100), "city": ["Oslo"] * 60 + ["Lima"] * 40})
    >>> may.kinds
    {'row': 'identifier', 'city': 'category'}
    >>> today = {"row": range(100, 200), "city": ["Oslo"] * 10 + ["Lima"] * 90}
    >>> compare_tables(may, today).verdict(0.1)
    'beyond'
    """

    _table: SavedTable

    def __init__(
        self,
        table: Any,
        columns: Any = None,
        *,
        exclude: Any = (),
        kinds: Mapping[Any, str] | None = None,
        unit: Any = None,
        by: Any = None,
        drop_missing: bool = False,
        count_column: Any = None,
    ) -> None:
        excluded, saved = listed_names(exclude), []
        drop_missing = check_flag("drop_missing", drop_missing)
        with own_columns(table, None, columns, excluded, Rows(count_column, unit, by)) as own:
            chosen = chosen_kinds({} if kinds is None else kinds, list(own.second))
            for name, read in own.second.items():
                try:
                    saved.append(summarize(name, read(), chosen.get(name), by_name=own.by_name))
                except (ValueError, TypeError) as error:
                    raise (error if name is None else naming("column", name, error)) from None
        self._table = SavedTable(
            from_file=isinstance(table, os.PathLike),
            columns_chosen=columns is not None,
            exclude=list(map(to_json, excluded)),
            unit=to_json(unit),
            by=to_json(by),
            count_column=to_json(count_column),
            drop_missing=drop_missing,
            columns=saved,
        )

    @property
    def kinds(self) -> dict[Any, str]:
        """What each column is judged as: "category", "measurement", "time" or "identifier"."""
        return {name: column["kind"] for name, column in self._columns.items()}

    @property
    def rows(self) -> int:
        """How many rows, or units, it stands for."""
        return max(sum(group["rows"] for group in column["groups"]) for column in self._table["columns"])

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes it as JSON. If that fails, a file that was at `path` is left as it was."""
        storage.write(self._table, path)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Reads what this or an earlier release saved. A damaged or later file raises a ValueError."""
        loaded = cls.__new__(cls)
        loaded._table = storage.read(path)
        return loaded

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Baseline) and self._table == other._table

    def __repr__(self) -> str:
        return f"Baseline({words.counted(self.rows, 'row')}, {words.counted(len(self.kinds), 'column')})"

    @property
    def _columns(self) -> dict[Any, SavedColumn]:
        return {from_json(column["name"]): column for column in self._table["columns"]}


def as_baseline(table: Any) -> Baseline | None:
    """The baseline that a table is, or that its file holds."""
    if is_baseline(table):
        return Baseline.load(table)
    return table if isinstance(table, Baseline) else None


@contextmanager
def columns_beside(
    baseline: Baseline, table: Any, columns: Any, exclude: Any, rows: Rows, kinds: Mapping[Any, str]
) -> Iterator[SharedColumns]:
    """Opens a table with the baseline's options. Those that are given again must agree with them."""
    saved, names = baseline._table, [name for name in baseline.kinds if name is not None]
    unit, by, count_column = (from_json(own) for own in (saved["unit"], saved["by"], saved["count_column"]))
    for name, given, own in (("unit", rows.unit, unit), ("by", rows.by, by)):
        if given is not None and not pair_names([given], [] if own is None else [own]):
            raise _made_otherwise(option(name, given))
    for name, kind in chosen_kinds(kinds, list(baseline.kinds)).items():
        if kind != baseline.kinds[name]:
            raise _made_otherwise(Wording(f"kinds={dict(kinds)!r}", f"--kind {name}={kind}"))
    excluded = list(map(from_json, saved["exclude"]))
    header = Header([*names, *excluded], saved["from_file"])
    if columns is None and saved["columns_chosen"]:
        columns = names
    rows = Rows(count_column if rows.count_column is None else rows.count_column, unit, by)
    with own_columns(table, header, columns, [*excluded, *listed_names(exclude)], rows) as shared:
        yield shared


def _made_otherwise(given: Wording) -> InputError:
    return InputError(
        "The baseline was not made with ", given, ". Leave that out, or remake the baseline with it."
    )
