"""Summaries of one column that the table's own engine computes, so that little comes back from many rows.

They are written once, in Narwhals. A file's rows are a DuckDB relation.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from urnstat._arrays import Floats, Ints
from urnstat._data import Counts
from urnstat._sources.forms import (
    ALL_WORDS,
    AROUND_FIRST_WORD,
    DIGITS,
    FIRST_WORD,
    LETTERS,
    LONGEST_FORM,
    MOST_FORMS,
    NAMED_FORMS,
    NO_WORDS,
    NOT_POSITIVE,
    POSITIVE,
    Form,
    forms_of,
    with_word,
)
from urnstat._sources.frames import collected

FEW_ROWS = 20_000
"""Up to this many rows, every value is counted."""
EXACT_FLOATS = 1e11
"""Below this, a float holds a number's last digits as well as its label does."""
_FIRST_ROWS = 2**14
_SLICE = 2**20
"""A frame in memory is cut this many rows at a time, as each step of a query copies what it is given."""


class Extremes(NamedTuple):
    """The ends of the finite values, which cross if there are none, and how many are -inf and inf."""

    low: float
    high: float
    below: int = 0
    above: int = 0


class Repeats(NamedTuple):
    """`values[i]` distinct values each fill `times[i]` rows, in ascending order of `times`."""

    times: Ints
    values: Ints
    examples: list[Any]
    """The least of those values."""

    @property
    def rows(self) -> int:
        return int(self.times @ self.values)

    @property
    def distinct(self) -> int:
        return int(self.values.sum())

    @property
    def typical(self) -> int:
        """The rows that the median value fills."""
        if not len(self.times):
            return 1
        return int(self.times[np.searchsorted(np.cumsum(self.values), self.distinct / 2)])


@dataclass(frozen=True)
class QueriedColumn:
    """A column of numbers, times or text, of a table that has `rows` rows."""

    type: str
    rows: int
    frame: Any
    """Has each value as it is stored under `stored`, and as its type under `x`."""
    count: Callable[[], Counts]

    def span(self) -> Extremes:
        import narwhals.stable.v2 as nw

        x = nw.col("x")
        low, high = fetch_row(self.frame.select(low=x.min(), high=x.max()))
        if low is not None and np.isfinite([low, high]).all():
            return Extremes(low, high)
        infinite = {"below": (x == -np.inf).cast(nw.Int64), "above": (x == np.inf).cast(nw.Int64)}
        rows = self.frame.select(x=nw.when(x.is_finite()).then(x), **infinite)
        low, high, below, above = fetch_row(
            rows.select(x.min(), x.max().alias("high"), nw.col(*infinite).sum())
        )
        if low is None or np.isnan(low):
            low, high = np.inf, -np.inf
        return Extremes(low, high, int(below or 0), int(above or 0))

    def cells(self, low: float, high: float, step: float, single: bool) -> tuple[Floats, Floats, Ints]:
        """The ends and the number of the values from `low` to `high`, between multiples of `step`."""
        import narwhals.stable.v2 as nw

        x, eager, found = nw.col("x"), hasattr(self.frame, "shape"), []
        if eager and self.rows <= _SLICE:
            return cells_of_sorted(self._sorted, None, low, high, step, single)
        for start in range(0, self.rows, _SLICE) if eager else [0]:
            rows = (self.frame[start : start + _SLICE] if eager else self.frame).select(x)
            if single:
                rows = rows.filter(x.is_finite()).select(x.cast(nw.Float32).cast(nw.Float64))
            cells = rows.filter(x >= low, x <= high).select(x, cell=(x / step).ceil()).group_by("cell")
            found.append(_fetch(cells.agg(low=x.min(), high=x.max(), rows=nw.len())))
        keys, lows, highs, counts = map(np.concatenate, zip(*found, strict=True))
        order = np.argsort(keys)
        starts = np.flatnonzero(np.diff(keys[order].astype(float), prepend=-np.inf))
        return (
            np.minimum.reduceat(lows[order].astype(float), starts),
            np.maximum.reduceat(highs[order].astype(float), starts),
            np.add.reduceat(counts[order].astype(np.int64), starts),
        )

    def rows_up_to(self, edges: Floats) -> Ints:
        """How many of the numbers are at most each of these, which ascend."""
        import narwhals.stable.v2 as nw

        if not self._speaks_sql:
            return np.searchsorted(self._sorted, edges, side="right")
        native = self._present().to_native()
        if self.frame.implementation.is_duckdb():
            bins = f"CAST('{edges.tolist()}' AS DOUBLE[])"
            ((found,),) = native.aggregate(f"map_values(histogram(x, {bins}))").fetchall()
            return np.cumsum(found or [0] * len(edges), dtype=np.int64)[: len(edges)]
        cells = native.selectExpr(f"{_bisection(edges.tolist(), 0, len(edges))} AS cell")
        places, rows = _fetch(nw.from_native(cells).group_by("cell").agg(rows=nw.len()))
        return np.cumsum(np.bincount(places.astype(int), rows, len(edges)), dtype=np.int64)[: len(edges)]

    def at_ranks(self, ranks: Ints) -> Floats:
        """The numbers at these distinct, ascending places in their order, from 0."""
        import narwhals.stable.v2 as nw

        if not len(ranks):
            return np.zeros(0)
        if not self._speaks_sql:
            return self._sorted[ranks]
        ranked = self._present().select("x").with_row_index("rank", order_by="x")
        return np.sort(_fetch(ranked.filter(nw.col("rank").is_in(ranks.tolist())).select("x"))[0])

    @property
    def _speaks_sql(self) -> bool:
        return self.frame.implementation.is_duckdb() or self.frame.implementation.is_spark_like()

    @cached_property
    def _sorted(self) -> Floats:
        return np.sort(_fetch(self._present().select("x"))[0].astype(float, copy=False))

    def seems_distinct(self) -> bool:
        """From the first rows. It picks the quicker of two ways to the same answer."""
        (values,) = _fetch(self.frame.head(_FIRST_ROWS).drop_nulls("x").select("x"))
        return 4 * len(set(values.tolist())) > len(values)

    def in_seconds(self) -> "QueriedColumn":
        """Times as seconds since 1970. Its `count` still gives times."""
        import narwhals.stable.v2 as nw

        engine, native = self.frame.implementation, self.frame.to_native()
        if engine.is_duckdb():
            frame = nw.from_native(native.project("* REPLACE (epoch(x) AS x)"))
        elif engine.is_spark_like():
            # Dates, and times with no zone, must not pass through the session's zone.
            unzoned = "timestampdiff(MICROSECOND, TIMESTAMP_NTZ '1970-01-01', CAST(x AS TIMESTAMP_NTZ)) / 1e6"
            seconds = "CAST(x AS DOUBLE)" if dict(native.dtypes)["x"] == "timestamp" else unzoned
            others = [f"`{name}`" for name in native.columns if name != "x"]
            frame = nw.from_native(native.selectExpr(*others, f"{seconds} AS x"))
        else:
            x = nw.col("x")
            if self.frame.collect_schema()["x"] == nw.Date:
                x = x.cast(nw.Datetime("us"))
            frame = self.frame.with_columns(x=x.dt.timestamp("us").cast(nw.Float64) / 1e6)
        return replace(self, type="number", frame=frame)

    def repeats(self) -> Repeats:
        import narwhals.stable.v2 as nw

        x = nw.col("x")
        if self.type == "number":  # floats would merge long integers
            tally = self._present().group_by("stored").agg(x.min(), times=nw.len())
        else:
            tally = self._present().group_by("x").agg(times=nw.len())
        times, examples, values = _fetch(tally.group_by("times").agg(x.min(), values=nw.len()).sort("times"))
        return Repeats(times.astype(np.int64), values.astype(np.int64), examples.tolist())

    def most_in_one_second(self) -> int:
        """Of ISO times as text, the most rows that share their minute and second. No one value has more."""
        import narwhals.stable.v2 as nw

        clocks = self._present().select(nw.col("x").str.slice(14, 5)).group_by("x").agg(rows=nw.len())
        return int(_fetch(clocks.select("rows"))[0].max(initial=0))

    def rows_holding(self, value: float | str) -> int:
        import narwhals.stable.v2 as nw

        return int(fetch_row(self._present().filter(nw.col("x") == value).select(nw.len()))[0])

    def forms(self, detail: int = NO_WORDS) -> dict[str, Form]:
        """If they keep words, the list may stop as soon as it is longer than `MOST_FORMS`."""
        import narwhals.stable.v2 as nw

        if self.type == "text" and detail != NO_WORDS and self.rows > _FIRST_ROWS:
            (first,) = _fetch(self.frame.head(5 * MOST_FORMS).drop_nulls("x").select("x"))
            if len(found := forms_of(((text, 1) for text in first.tolist()), detail)) > MOST_FORMS:
                return found
        x, form = nw.col("x"), nw.col("form")
        if self.type == "number":
            ends = self._present().select(rows=nw.len(), least=x.min(), greatest=x.max())
            if hasattr(self.frame, "shape") and (every := Form(*fetch_row(ends))).rows and every.least > 0:
                return {POSITIVE: every}
            rough = nw.when(x > 0).then(nw.lit(POSITIVE)).otherwise(nw.lit(NOT_POSITIVE))
        else:
            rough = x.str.replace_all(DIGITS, "9")
            for name, (shortest, pattern) in reversed(NAMED_FORMS.items()):
                # In some engines, $ also matches before a last line break.
                matches = nw.when(
                    x.str.len_chars() >= shortest, x.str.contains(pattern), ~x.str.ends_with("\n")
                )
                rough = matches.then(nw.lit(name)).otherwise(rough)
        forms = self._present().select(x, form=rough).group_by("form")
        forms = forms.agg(rows=nw.len(), least=x.min(), greatest=x.max()).with_columns(word=nw.lit(""))
        if self.type == "text":
            # Patterns are slow, so the letters are replaced only once the digits have merged most rows.
            word = rest = form
            if detail == FIRST_WORD:
                for pattern in AROUND_FIRST_WORD:
                    word = word.str.replace_all(pattern, "")
                forms = forms.with_columns(word=word)
            if detail != ALL_WORDS:
                for pattern, symbol in LETTERS:
                    rest = rest.str.replace_all(pattern, symbol)
            rest = rest.str.slice(0, LONGEST_FORM[detail])
            forms = forms.with_columns(form=nw.when(form.is_in(list(NAMED_FORMS))).then(form).otherwise(rest))
            forms = forms.group_by("form", "word").agg(
                nw.col("rows").sum(), nw.col("least").min(), nw.col("greatest").max()
            )
        forms = forms.select("form", "word", "rows", "least", "greatest")
        columns = _fetch(forms if detail == NO_WORDS else forms.head(MOST_FORMS + 1))
        return {
            with_word(name, word): Form(int(rows), least, greatest)
            for name, word, rows, least, greatest in zip(*(own.tolist() for own in columns), strict=True)
        }

    def _present(self) -> Any:
        import narwhals.stable.v2 as nw

        rows = self.frame.drop_nulls("x")
        return rows.filter(~nw.col("x").is_nan()) if self.type == "number" else rows


def cells_of_sorted(
    x: Floats, counts: Ints | None, low: float, high: float, step: float, single: bool
) -> tuple[Floats, Floats, Ints]:
    """`QueriedColumn.cells`, of ascending numbers. With no `counts`, each is one row."""
    x = x.astype(np.float32).astype(float) if single else x
    inside = slice(np.searchsorted(x, low), np.searchsorted(x, high, side="right"))
    x = x[inside]
    starts = np.flatnonzero(np.diff(np.ceil(x / step), prepend=-np.inf))
    rows = np.diff(starts, append=len(x)) if counts is None else np.add.reduceat(counts[inside], starts)
    return x[starts], np.maximum.reduceat(x, starts), rows


def _bisection(edges: list[float], low: int, high: int) -> str:
    """SQL for the number of edges below x, given that it is from `low` to `high`."""
    if low == high:
        return str(low)
    middle = (low + high) // 2
    below, above = _bisection(edges, low, middle), _bisection(edges, middle + 1, high)
    return f"CASE WHEN x <= CAST('{edges[middle]!r}' AS DOUBLE) THEN {below} ELSE {above} END"


def fetch_row(frame: Any) -> list[Any]:
    """The values of a query that gives one row, with None for a null."""
    if frame.implementation.is_duckdb():
        return list(frame.to_native().fetchall()[0])
    return [column.tolist()[0] for column in _fetch(frame)]


def _fetch(frame: Any) -> list[Any]:
    """An array for each column. Narwhals would need PyArrow to collect from DuckDB."""
    if frame.implementation.is_duckdb():
        return [np.asarray(column) for column in frame.to_native().fetchnumpy().values()]
    return [column.to_numpy() for column in collected(frame).iter_columns()]
