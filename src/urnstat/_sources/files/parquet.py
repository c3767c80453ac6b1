"""A Parquet file, or a folder of them as Spark and Dask write."""

import re
import struct
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from urnstat._errors import InputError
from urnstat._labels.values import objects
from urnstat._sources.files.durations import duration_units
from urnstat._sources.files.engine import CellValues, Database, RefusedError, literal
from urnstat._sources.files.format import Format
from urnstat._sources.files.options import Options
from urnstat._sources.files.records import decoded
from urnstat._sources.files.source import Source

_NATIVE = re.compile(r"BOOLEAN|U?(TINYINT|SMALLINT|INTEGER|BIGINT)|FLOAT|DOUBLE|VARCHAR|BLOB|INTERVAL")
_NESTED = re.compile(r".*\]|(STRUCT|MAP)\(.*", re.DOTALL)
_NEEDS_JSON = re.compile(r"\b(DATE|TIME|DECIMAL)")  # within a list or a record, NumPy would round these
_NUMBER = re.compile(r"\b(U?(TINYINT|SMALLINT|INTEGER|BIGINT)\b|FLOAT\b|DOUBLE\b|DECIMAL\([\d,]*\))")
_MOMENT = re.compile(r"\b(DATE|TIMESTAMP(_MS|_NS|_S)?)\b")
_WIDEST_DECIMAL = 38  # DuckDB reads a wider one as a double
# In these, a log says which of the Parquet files still belong to the table.
_LOGGED_TABLES = {
    "_delta_log": ("Delta Lake", "polars.scan_delta"),
    "metadata/*.metadata.json": ("Iceberg", "polars.scan_iceberg"),
    ".hoodie": ("Hudi", "Spark"),
}


@contextmanager
def _as_parquet() -> Iterator[None]:
    try:
        yield
    except RefusedError as error:
        raise InputError(f"the file cannot be read as Parquet. Is it complete? {error}") from None


class _Column(NamedTuple):
    """A column as one file stores it."""

    name: str
    type: str
    digits: int = 0
    """The precision of the widest decimal in it."""
    int96: bool = False
    """Whether it holds times in the old form that Spark and Impala write."""
    unit: str | None = None
    """The unit, if it holds durations."""

    def __str__(self) -> str:
        if self.unit:
            return f"durations in {self.unit}"
        return "INT96" if self.int96 else self.type


class Parquet(Format):
    """Values keep their types, but for dates and times, which become ISO text with all their digits."""

    columnar = True

    def __init__(self, database: Database, options: Options, source: Source) -> None:
        super().__init__(database, options)
        parts = _parts(source.path) if source.path.is_dir() else [source.path]
        self._paths = list(map(database.path_literal, parts))
        database.run("SET TimeZone = 'UTC'; SET parquet_metadata_cache = true")
        with _as_parquet():
            schemas = _schemas(database, self._paths)
            self._alike = all(schema == schemas[0] for schema in schemas)
            described = database.run(f"DESCRIBE FROM {self._scan(self._paths)}")
            self.most_rows = database.run(f"SELECT count(*) FROM {self._scan(self._paths)}")[0][0]
        # DuckDB renames a column whose name differs from another's only in case.
        names = [own.name for own in schemas[0]] if self._alike else [name for name, *_ in described]
        self._types = [kind for _, kind, *_ in described]
        self._cells = [f"x{i}" for i in range(len(names))]
        self._aliases = ", ".join(self._cells)  # so that no column hides DuckDB's own `file_index`
        self._stored = self._ways_stored(names, schemas)
        self._in_nanoseconds: set[int] = set()
        for name, values in _partitions(source.path, parts).items():
            if name not in names:
                whole = all(value is None or re.fullmatch(r"0|-?[1-9]\d{0,17}", value) for value in values)
                listed = ", ".join("NULL" if value is None else literal(value) for value in values)
                names.append(name)
                self._types.append("BIGINT" if whole else "VARCHAR")
                self._cells.append(f"CAST([{listed}] AS {self._types[-1]}[])[CAST(file_index AS BIGINT) + 1]")
                self._stored.append({})
        self._units = {i: own.unit for i, ways in enumerate(self._stored) for own in ways if own.unit}
        # pandas stores unnamed row numbers as a column. Like those in a CSV, it gets no name.
        self.names = ["" if re.fullmatch(r"__index_level_\d+__", name) else name for name in names]

    @contextmanager
    def reading(self, columns: Sequence[int]) -> Iterator[str]:
        self._refuse_unreadable(columns)
        scans = defaultdict(list)
        for column in columns:
            scans["timestamp_ns" if column in self._in_nanoseconds else "timestamp"].append(column)
        joined = " POSITIONAL JOIN ".join(self._select(some, int96) for int96, some in scans.items())
        with _as_parquet():
            yield f"(SELECT {', '.join(f'c{column}' for column in columns)} FROM {joined}{self.limit})"

    def type(self, column: int) -> str:
        return "INTERVAL" if column in self._units else self._types[column]

    def fetched(self, column: int) -> str:
        kind = self._types[column]
        if _NESTED.fullmatch(kind):
            return f"to_json(c{column})" if _NEEDS_JSON.search(kind) else f"c{column}"
        return f"c{column}" if _NATIVE.fullmatch(kind) else self.text(column)

    def labels(self, column: int, cells: CellValues) -> CellValues:
        kind = self._types[column]
        if column in self._units:
            return cells.astype(f"m8[{self._units[column]}]")
        if _NESTED.fullmatch(kind):
            fraction = Decimal if "DECIMAL" in kind else float
            return decoded(cells, fraction) if _NEEDS_JSON.search(kind) else cells
        if kind == "BLOB" or kind.startswith("DECIMAL"):
            convert = bytes if kind == "BLOB" else Decimal
            return objects([None if cell is None else convert(cell) for cell in cells.tolist()])
        return cells

    def _scan(self, paths: list[str], int96: str = "timestamp") -> str:
        return f"""read_parquet([{", ".join(paths)}], hive_partitioning = false,
            union_by_name = {not self._alike}, int96_as = '{int96}')"""

    def _select(self, columns: Sequence[int], int96: str) -> str:
        cells = ", ".join(f"{self._cells[column]} AS c{column}" for column in columns)
        return f"(SELECT {cells} FROM {self._scan(self._paths, int96)} AS part({self._aliases}))"

    def _ways_stored(self, names: list[str], schemas: list[list[_Column]]) -> list[dict[_Column, list[str]]]:
        """For each column, each way in which it is stored, and the files that store it so."""
        if self._alike:
            return [{own: self._paths} for own in schemas[0]]
        ways: dict[str, dict[_Column, list[str]]] = {name.lower(): defaultdict(list) for name in names}
        for path, schema in zip(self._paths, schemas, strict=True):
            if len({own.name.lower() for own in schema}) < len(schema):
                raise InputError(
                    "its files differ in their columns, and two names differ only in case. Rename one."
                )
            for own in schema:
                if own.type != '"NULL"' and own.name.lower() in ways:
                    ways[own.name.lower()][own].append(path)
        return list(ways.values())

    @_as_parquet()
    def _check(self, column: int) -> str | None:
        """Why different values of the column would merge, if they would."""
        name, ways = self.names[column], self._stored[column]
        if (digits := max((own.digits for own in ways), default=0)) > _WIDEST_DECIMAL:
            return (
                f"{name!r} holds decimals of {digits} digits, and the limit is {_WIDEST_DECIMAL}. "
                "Save it as text, or as a narrower decimal."
            )
        if len(ways) > 1 and not self._fits_one_type(column):
            types = sorted(set(map(str, ways)))
            return (
                f"its files hold {name!r} as {' and '.join(types)}, and no one type keeps all those values "
                "apart. Save them with one type."
            )
        if any(own.int96 for own in ways) and self._has_nanoseconds(column):
            if self._any(column, "timestamp_ns", f"contains({self.text(column)}, 'infinity')"):
                return (
                    f"{name!r} holds INT96 times with nanoseconds, and also years outside 1678 to 2261. "
                    "Save it in microseconds, or as text."
                )
            self._in_nanoseconds.add(column)
        return None

    def _fits_one_type(self, column: int) -> bool:
        """Whether the files hold one sort of value, and each survives the type that DuckDB gives them all."""
        ways = self._stored[column]
        sorts = {
            (_MOMENT.sub("moment", _NUMBER.sub("number", own.type)), own.unit, own.int96)
            for own in ways
            if '"NULL"' not in own.type  # as in lists that are all empty
        }
        if len(sorts) > 1:
            return False
        for own, paths in ways.items():
            if own.type != self._types[column] and '"NULL"' not in own.type:
                cell = '"' + own.name.replace('"', '""') + '"'
                back = f"TRY_CAST(TRY_CAST({cell} AS {self._types[column]}) AS {own.type})"
                changed = f"SELECT 1 FROM {self._scan(paths)} WHERE {back} IS DISTINCT FROM {cell} LIMIT 1"
                if self.database.run(changed):
                    return False
        return True

    def _has_nanoseconds(self, column: int) -> bool:
        """Whether some INT96 time has them. As a "struct", it comes as a date and a time of day."""
        if _NESTED.fullmatch(self._types[column]):
            return self._any(column, "struct", rf"regexp_matches({self.text(column)}, '\.\d{{7}}')")
        return self._any(column, "struct", f"epoch_ns(c{column}.time) % 1000 <> 0")

    def _any(self, column: int, int96: str, condition: str) -> bool:
        return bool(
            self.database.run(f"SELECT 1 FROM {self._select([column], int96)} WHERE {condition} LIMIT 1")
        )


def _schemas(database: Database, paths: list[str]) -> list[list[_Column]]:
    """The columns of each file."""
    listed = f"[{', '.join(paths)}]"
    query = f"SELECT file_name, value FROM parquet_kv_metadata({listed}) WHERE key = 'ARROW:schema'"
    arrow = dict(database.run(query))
    try:
        units = {schema: duration_units(schema) for schema in set(arrow.values())}
    except (ValueError, IndexError, struct.error):
        raise InputError("the Arrow schema in its metadata is damaged. Save the file again.") from None
    # Each file's schema is a tree, listed depth first.
    nodes = database.run(
        f"SELECT file_name, name, num_children, duckdb_type, precision, type FROM parquet_schema({listed})"
    )
    files: dict[str, list[_Column]] = {}
    nested = 0
    for file, name, children, kind, digits, physical in nodes:
        if file not in files:  # the root
            files[file] = []
            continue
        if nested:
            nested -= 1
            own = files[file].pop()
        else:
            own = _Column(name, kind, unit=units[arrow[file]].get(name) if file in arrow else None)
        nested += children or 0
        digits, int96 = max(own.digits, digits or 0), own.int96 or physical == "INT96"
        files[file].append(_Column(own.name, own.type, digits, int96, own.unit))
    return list(files.values())


def _parts(folder: Path) -> list[Path]:
    """The data files, without the hidden ones and those such as _SUCCESS."""
    for log, (kind, reader) in _LOGGED_TABLES.items():
        # The folder may be one partition of such a table.
        inner = [path for path in (folder, *folder.parents) if "=" in path.name or path.name == "data"]
        if any(any(root.glob(log)) for root in (folder, *(path.parent for path in inner))):
            raise InputError(
                f"this is a {kind} table, whose folder also holds rows that were removed. Open it "
                f"with {reader} and pass the frame, or save that as Parquet."
            )
    parts = [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file()
        and not any(
            part.startswith((".", "_")) and "=" not in part for part in path.relative_to(folder).parts
        )
    ]
    if not any(path.suffix.lower() in (".parquet", ".pq") for path in parts):
        raise InputError("this is a folder with no Parquet files. Name a file in it.")
    return parts


def _partitions(folder: Path, parts: list[Path]) -> dict[str, list[str | None]]:
    """Each file's value of each `key=value` below the folder. DuckDB would take those above it too."""
    found: dict[str, list[str | None]] = defaultdict(lambda: [None] * len(parts))
    for index, path in enumerate(parts):
        for step in path.relative_to(folder).parts[:-1]:
            key, equals, value = step.partition("=")
            if equals:
                found[unquote(key)][index] = None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
    return found
