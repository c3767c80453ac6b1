"""The counts and the values of some columns of a table."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any, Literal

import numpy as np

from urnstat._data import Counts
from urnstat._data.counts import MOST_SAMPLES
from urnstat._errors import InputError, option
from urnstat._labels.spelling import MISSING
from urnstat._labels.values import objects, plain
from urnstat._sources.files import strays
from urnstat._sources.files.engine import CellValues
from urnstat._sources.files.expressions import Expressions
from urnstat._sources.files.format import notes
from urnstat._sources.files.names import name_key, naming_faults, quoted
from urnstat._sources.files.numbers import is_word, read_numbers

Groups = dict[Any, Counts]
CountColumn = str | Literal[False] | None
"""A name; or False, which says that each row is one sample however the table looks."""

MOST_OUTCOMES = 50_000_000
MOST_GROUPS = 100_000
_MOST_CATEGORIES = 1_000
_GLANCE_ROWS = 200_000


class Scan(Expressions):
    """Counts the rows, or fetches them."""

    def counts(self, name: str) -> Counts:
        """The counts of one column. Its faults name the file, as the other columns may still be read."""
        with naming_faults(self._file_name):
            return self.groups([name], None)[0][None]

    def groups(self, names: Sequence[str], by: str | None, count_column: CountColumn = None) -> list[Groups]:
        """For each column, its counts within each value of `by`. Without groups there is one, under None."""
        others = [] if by is None else [self._position(by)]
        counts = None if count_column is None or count_column is False else self._position(count_column)
        found = []
        for name in names:
            column, rows = (
                self._position(name),
                self.rows_with(name, others if counts is None else [*others, counts]),
            )
            labels, amounts = self.tally([column, *others], counts, rows)
            _note_lookalikes(labels[0])
            found.append(self._split(column, labels, amounts, sums=counts is not None))
        return found

    def tally(
        self, key: Sequence[int], counts: int | None, rows: str | None = None
    ) -> tuple[list[CellValues], CellValues]:
        """Each combination of labels in the columns of `key`, and its number of samples."""
        rows, names = rows or self.rows, ", ".join(f"c{column}" for column in key)
        if self.table.most_rows > MOST_OUTCOMES:
            self._refuse_early(rows, names)
        fetched, totals = ", ".join(map(self.table.fetched, key)), "count(*)"
        if counts is not None:
            # Plain whole counts are summed here. Any other spelling is read or refused in Python.
            text = self.table.text(counts)
            whole = f"regexp_full_match({text}, '[0-9]{{1,15}}(\\.0)?')"
            rows = f"""(SELECT {names}, CASE WHEN {whole} THEN '1' ELSE {text} END AS spelling,
                CASE WHEN {whole} THEN CAST({text} AS BIGINT) ELSE 1 END AS copies FROM {rows})"""
            names, fetched, totals = (
                f"{names}, spelling",
                f"{fetched}, spelling",
                "CAST(sum(copies) AS BIGINT)",
            )
        *cells, amounts = self._database.columns(
            f"SELECT {fetched}, {totals} FROM {rows} GROUP BY {names} ORDER BY {names}"
        )
        _check_outcomes(len(amounts))
        labels = [self.table.labels(column, values) for column, values in zip(key, cells, strict=False)]
        if counts is not None:
            amounts = self._amounts(counts, cells[-1].tolist(), amounts.tolist())
            for column, values in zip(key, labels, strict=True):
                self._zero_totals(column, values, amounts)
        if self.table.options.drop_missing:
            kept = self.present(key[0], labels[0], amounts)
            labels, amounts = [values[kept] for values in labels], amounts[kept]
        return labels, amounts

    def present(self, column: int, labels: CellValues, amounts: CellValues) -> CellValues:
        """Which labels are not missing, with a note of the others. Among numbers, NA and its like are."""
        if labels.dtype != object:
            kept = labels == labels
        else:
            values = labels.tolist()
            markers = () if any(isinstance(x, str) and is_word(x) for x in values) else MISSING
            kept = np.array(
                [x.lower() not in markers if isinstance(x, str) else plain(x) is not None for x in values],
                bool,
            )
        if missing := int(amounts[~kept].sum()):
            notes.info(
                "left out %s missing in column %r of %s",
                f"{missing:,}",
                self.table.names[column],
                self._file_name,
            )
        return np.asarray(kept)

    def cells(self) -> list[CellValues]:
        """The labels of every row, for each column, in the file's order."""
        fetched = ", ".join(f"{self.table.fetched(column)} AS f{column}" for column in self._columns)
        return list(
            map(
                self.table.labels, self._columns, self._database.columns(f"SELECT {fetched} FROM {self.rows}")
            )
        )

    def values(self) -> CellValues:
        """The one column in the file's order, as an array of numbers if it spells them."""
        ((name, column),) = self._positions.items()
        if self.table.columnar or self.kinds()[name] != "number":
            (values,) = self.cells()
        else:
            whole = f"regexp_full_match({self.text(name)}, '\\s*[-+]?[0-9]+\\s*')"
            ((low, high, exact),) = self._database.run(
                f"SELECT min(x), max(x), bool_and({whole}) "
                f"FROM (SELECT *, {self.number(name)} AS x FROM {self.rows}) WHERE x IS NOT NULL"
            )
            if not exact:
                (values,) = self._database.columns(f"SELECT {self.number(name)} FROM {self.rows}")
            elif max(-low, high) < 2**63:
                (values,) = self._database.columns(
                    f"SELECT TRY_CAST({self.text(name)} AS BIGINT) FROM {self.rows}"
                )
            else:
                (texts,) = self._database.columns(
                    f"SELECT CASE WHEN {whole} THEN {self.text(name)} END FROM {self.rows}"
                )
                values = objects([text and int(text) for text in texts.tolist()])
        if self.table.options.drop_missing:
            values = values[self.present(column, values, np.ones(len(values), np.int64))]
        return values

    def _refuse_early(self, rows: str, key: str) -> None:
        """Refuses by a sketch, in one pass and no memory, where the first rows are nearly all distinct."""
        first = f"SELECT count(DISTINCT hash({key})) FROM (FROM {rows} LIMIT {_GLANCE_ROWS})"
        if self._database.run(first)[0][0] > 0.99 * _GLANCE_ROWS:
            # One hash in 1,024 is kept. That errs by under 1% at the limit.
            sketch = f"SELECT 1024 * count(DISTINCT hash({key})) FROM {rows} WHERE hash({key}) % 1024 = 0"
            _check_outcomes(int(0.97 * self._database.run(sketch)[0][0]))

    def _amounts(self, counts: int, cells: list[Any], copies: list[int]) -> CellValues:
        spellings = list(dict.fromkeys(cells))
        table = self.table
        numbers = read_numbers(
            spellings,
            kind="count",
            decimal=table.options.decimal,
            delimiter=table.delimiter,
            locate=partial(table.locate, counts),
        )
        values = dict(zip(spellings, map(int, numbers), strict=True))
        amounts = [values[cell] * rows for cell, rows in zip(cells, copies, strict=True)]
        if sum(amounts) > MOST_SAMPLES:
            raise InputError(
                f"the counts in {table.names[counts]!r} add up to more than 2^53, which is the limit."
            )
        return np.array(amounts, dtype=np.int64)

    def _zero_totals(self, column: int, labels: CellValues, amounts: CellValues) -> None:
        """Raises if one label's count is the total of the others, or zeroes it if such rows are skipped."""
        if labels.dtype != object:
            return
        sums: dict[Any, int] = defaultdict(int)
        values = list(map(plain, labels.tolist()))
        for label, amount in zip(values, amounts.tolist(), strict=True):
            sums[label] += amount
        for total in strays.totals_among(
            sums, partial(self.table.locate, column), self.table.options.stray_rows
        ):
            amounts[[label == total for label in values]] = 0

    def _split(self, column: int, labels: list[CellValues], amounts: CellValues, *, sums: bool) -> Groups:
        if len(labels) == 1:
            if (
                not sums
                and len(amounts)
                and self.table.type(column) == "VARCHAR"
                and isinstance(labels[0][0], str)
            ):
                # Text comes distinct and in order, with the missing value last.
                seen = len(amounts) - (labels[0][-1] is None)
                return {None: Counts._of(labels[0][:seen], amounts[:seen], int(amounts[seen:].sum()))}
            return {None: Counts._from_rows(labels[0], amounts)}
        members = defaultdict(list)
        for row, group in enumerate(labels[1]):
            if amounts[row]:
                members[plain(group)].append(row)
        if len(members) > MOST_GROUPS:
            raise InputError(
                option("by"),
                f" gives {len(members):,} groups, and the limit is {MOST_GROUPS:,}. Choose a coarser column.",
            )
        return {group: Counts._from_rows(labels[0][rows], amounts[rows]) for group, rows in members.items()}


def _check_outcomes(distinct: int) -> None:
    if distinct > MOST_OUTCOMES:
        raise InputError(
            f"the column has more than {MOST_OUTCOMES:,} distinct outcomes, which is the limit. If it holds "
            "identifiers, choose another; otherwise group its values first."
        )


def _note_lookalikes(labels: CellValues) -> None:
    """Labels stay as typed, so among a few categories a slip such as 'paris' for 'Paris' is worth a word."""
    if labels.dtype != object or len(labels) > _MOST_CATEGORIES:
        return
    seen: dict[str, str] = {}
    for label in labels.tolist():
        if isinstance(label, str) and len(label) > 1:
            other = seen.setdefault(name_key(unicodedata.normalize("NFKC", label)).rstrip("."), label)
            if other != label:
                notes.info("%s and %s count as different outcomes", quoted(other), quoted(label))
                return
