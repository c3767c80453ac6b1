"""A Parquet file, or a folder of them as Spark and Dask write."""

import base64
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from urllib.parse import unquote

from urnstat._errors import InputError
from urnstat._labels.values import objects
from urnstat._sources.files.engine import CellValues, Database, RefusedError, T, literal, path_literal
from urnstat._sources.files.format import Format
from urnstat._sources.files.options import Options
from urnstat._sources.files.records import decoded
from urnstat._sources.files.source import Source

_NATIVE = re.compile(r"BOOLEAN|U?(TINYINT|SMALLINT|INTEGER|BIGINT)|FLOAT|DOUBLE|VARCHAR|BLOB|INTERVAL")
_NESTED = re.compile(r".*\]|(STRUCT|MAP)\(.*", re.DOTALL)
_UNITS = {"SECOND": "s", "MILLI": "ms", "MICRO": "us", "NANO": "ns"}
# In these, a log says which of the Parquet files still belong to the table.
_LOGGED_TABLES = {
    "_delta_log": ("Delta Lake", "polars.scan_delta"),
    "metadata/*.metadata.json": ("Iceberg", "polars.scan_iceberg"),
    ".hoodie": ("Hudi", "Spark"),
}


class Parquet(Format):
    """Values keep their types, but for dates and times, which become ISO text with all their digits."""

    columnar = True

    def __init__(self, database: Database, options: Options, source: Source) -> None:
        super().__init__(database, options)
        parts = _parts(source.path) if source.path.is_dir() else [source.path]
        paths = f"[{', '.join(map(path_literal, parts))}]"
        database.run("SET TimeZone = 'UTC'; SET parquet_metadata_cache = true")
        with _as_parquet():
            schemas = _top_levels(
                database.run(
                    f"SELECT file_name, name, num_children, duckdb_type FROM parquet_schema({paths})"
                )
            )
            alike = all(schema == schemas[0] for schema in schemas)
            self._scan = f"read_parquet({paths}, hive_partitioning = false, union_by_name = {not alike})"
            described = database.run(f"DESCRIBE FROM {self._scan}")
            self.most_rows = database.run(f"SELECT count(*) FROM {self._scan}")[0][0]
            arrow = database.run(
                f"SELECT DISTINCT value FROM parquet_kv_metadata({paths}) WHERE key = 'ARROW:schema'"
            )
        # DuckDB renames a column whose name differs from another's only in case.
        names = [name for name, _ in schemas[0]] if alike else [name for name, *_ in described]
        if not alike and any(len({name.lower() for name, _ in schema}) < len(schema) for schema in schemas):
            raise InputError(
                "its files differ in their columns, and two names differ only in case. Rename one."
            )
        self._types = [kind for _, kind, *_ in described]
        self._cells = [f"#{i + 1}" for i in range(len(names))]
        units = {item for (schema,) in arrow if "BIGINT" in self._types for item in _duration_units(schema)}
        if len(dict(units)) < len(units):
            raise InputError("its files hold one column of durations in different units. Write them alike.")
        self._units = {names.index(name): unit for name, unit in units if name in names}
        for name, values in _partitions(source.path, parts).items():
            if name not in names:
                whole = all(value is None or re.fullmatch(r"0|-?[1-9]\d{0,17}", value) for value in values)
                listed = ", ".join("NULL" if value is None else literal(value) for value in values)
                names.append(name)
                self._types.append("BIGINT" if whole else "VARCHAR")
                self._cells.append(f"CAST([{listed}] AS {self._types[-1]}[])[CAST(file_index AS BIGINT) + 1]")
        # pandas stores unnamed row numbers as a column. Like those in a CSV, it gets no name.
        self.names = ["" if re.fullmatch(r"__index_level_\d+__", name) else name for name in names]

    def read(self, columns: Sequence[int], work: Callable[[str], T]) -> T:
        cells = ", ".join(f"{self._cells[column]} AS c{column}" for column in columns)
        with _as_parquet():
            return work(f"(SELECT {cells} FROM {self._scan}{self.limit})")

    def type(self, column: int) -> str:
        return "INTERVAL" if column in self._units else self._types[column]

    def fetched(self, column: int) -> str:
        kind = self._types[column]
        if _NESTED.fullmatch(kind):
            return f"to_json(c{column})" if "TIME" in kind else f"c{column}"
        return f"c{column}" if _NATIVE.fullmatch(kind) else self.text(column)

    def labels(self, column: int, cells: CellValues) -> CellValues:
        kind = self._types[column]
        if column in self._units:
            return cells.astype(f"m8[{self._units[column]}]")
        if _NESTED.fullmatch(kind):
            return decoded(cells) if "TIME" in kind else cells
        if convert := (Decimal if kind.startswith("DECIMAL") else bytes if kind == "BLOB" else None):
            return objects([None if cell is None else convert(cell) for cell in cells.tolist()])
        return cells


@contextmanager
def _as_parquet() -> Iterator[None]:
    try:
        yield
    except RefusedError as error:
        raise InputError(f"the file cannot be read as Parquet. Is it complete? {error}") from None


def _duration_units(schema: bytes) -> list[tuple[str, str]]:
    """Parquet has no durations. Arrow's writers store integers, with the unit in a schema of their own."""
    import nanoarrow

    try:
        fields = nanoarrow.ArrayStream.from_readable(base64.b64decode(schema)).schema.fields
    except (RuntimeError, ValueError) as error:
        raise InputError(
            f"the Arrow types of its columns cannot be read ({error}). Save it again with plain types."
        ) from None
    return [(f.name, _UNITS[f.unit.name]) for f in fields if f.type == nanoarrow.Type.DURATION]


def _top_levels(nodes: list[tuple[str, ...]]) -> list[list[tuple[str, str]]]:
    """The name and type of each file's columns, from schema trees that are listed depth first."""
    files: dict[str, list[tuple[str, str]]] = {}
    nested = 0
    for file, name, children, kind in nodes:
        if file not in files:  # the root
            files[file] = []
        elif nested:
            nested += int(children or 0) - 1
        else:
            files[file].append((name, kind))
            nested = int(children or 0)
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
