"""JSON Lines, and one JSON array."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any

from urnstat._errors import InputError, Wording
from urnstat._labels.values import objects
from urnstat._sources.files.engine import CellValues, Database, RefusedError, literal
from urnstat._sources.files.format import Format
from urnstat._sources.files.lines import lines, not_text
from urnstat._sources.files.names import listed, quoted
from urnstat._sources.files.options import Options
from urnstat._sources.files.source import Source

_AS_IT_IS = "compression = 'uncompressed', hive_partitioning = false"


class Records(Format):
    """Objects whose keys are the columns, or bare values in one column. A key that a record lacks is missing.

    DuckDB's `read_json` parses every record. Python's `json` only finds the line that a message names.
    """

    def __init__(
        self, database: Database, options: Options, source: Source, wanted: Sequence[str] | None
    ) -> None:
        super().__init__(database, options)
        self._path = source.path
        self.most_rows = self._path.stat().st_size // 8
        with self._path.open("rb") as file:
            first, second, *_ = [*islice(filter(None, map(bytes.strip, file)), 2), b"", b""]
        self._is_array = first.startswith(b"[") and not (first.endswith(b"]") and second)
        if first.startswith(b"{") and not (second and first.endswith(b"}")):
            _check_lone_object(self._path.read_bytes(), source.suffix)
        form = "array" if self._is_array else "newline_delimited"
        self._file = f"{database.path_literal(self._path)}, format = '{form}', {_AS_IT_IS}"
        whole = f"read_json_objects({self._file})"
        with self._locating():
            head = database.run(f"SELECT json_type(json) = 'OBJECT', json_keys(json) FROM {whole} LIMIT 1")
            if not head:
                raise InputError("the file is empty.")
            self.has_header, keys = head[0]
            self.names = list(dict.fromkeys(keys)) if self.has_header else ["1"]
            if self.has_header and not (wanted and set(wanted) <= set(keys)):
                found = database.run(
                    f"SELECT DISTINCT unnest(json_keys(json)) FROM (FROM {whole}{self.limit})"
                )
                self.names += sorted({key for (key,) in found} - set(keys))

    @contextmanager
    def reading(self, columns: Sequence[int]) -> Iterator[str]:
        if not self.has_header:
            cell = "CASE WHEN starts_with(value, '{') THEN error('object') ELSE value END"
            scan = f"read_json({self._file}, columns = {{value: 'JSON'}}, records = false)"
            query = f"SELECT {cell} AS c0 FROM {scan}"
        else:
            # One call cannot take two names that differ only in case.
            calls, seen = defaultdict(list), Counter[str]()
            for column in columns:
                seen[self.names[column].lower()] += 1
                calls[seen[self.names[column].lower()]].append(column)
            query = "FROM " + " POSITIONAL JOIN ".join(self._call(*call) for call in calls.items())
        with self._locating():
            yield f"({query}{self.limit})"

    def type(self, column: int) -> str:
        return "JSON"

    def text(self, column: int) -> str:
        return f"(c{column} ->> '$')"

    def labels(self, column: int, cells: CellValues) -> CellValues:
        return decoded(cells)

    def locate(self, column: int, cell: object, skip: int = 0) -> str:
        key = self.names[column]
        rows = () if self._is_array or not self.has_header else self._lines()
        found = (line for line, record in rows if cell in (record.get(key), str(record.get(key))))
        return next((f"line {line}" for line in islice(found, skip, None)), "a record")

    def _call(self, number: int, columns: list[int]) -> str:
        types = ", ".join(f"{literal(self.names[column])}: 'JSON'" for column in columns)
        aliases = ", ".join(f"c{column}" for column in columns)
        return f"read_json({self._file}, columns = {{{types}}}, records = true) AS part{number}({aliases})"

    def _whole_text(self) -> str:
        try:
            return self._path.read_text(encoding="utf-8")
        except UnicodeDecodeError:
            raise not_text("it") from None

    def _lines(self) -> Iterator[tuple[int, Any]]:
        numbered = enumerate(lines(self._path), 1)
        return ((number, _loads(line.rstrip(), number)) for number, line in numbered if line.strip())

    @contextmanager
    def _locating(self) -> Iterator[None]:
        try:
            yield
        except RefusedError as error:
            values = enumerate(_loads(self._whole_text(), 1), 1) if self._is_array else self._lines()
            keyed = None
            for number, value in values:
                keyed = isinstance(value, dict) if keyed is None else keyed
                if isinstance(value, dict) != keyed:
                    place = f"record {number}" if self._is_array else f"line {number}"
                    found = "not an object" if keyed else "an object"
                    raise InputError(f"{place} is {found}, unlike the first: {quoted(value)}.") from None
            raise InputError(f"the file cannot be read as JSON. {error}") from None


def decoded(texts: CellValues, parse_float: Callable[[str], object] = float) -> CellValues:
    """The values of many pieces of JSON."""
    pieces = ("null" if text is None else text for text in texts.tolist())
    return objects(json.loads(f"[{','.join(pieces)}]", parse_float=parse_float))


def _check_lone_object(content: bytes, suffix: str) -> None:
    """One object is no table of records, unless the name of the file says that it is a line of JSON Lines."""
    record = _loads(content.decode(errors="replace"), 1)
    nested = bool(record) and all(isinstance(value, dict | list) for value in record.values())
    if nested or "data" in record or "counts" in record:
        raise InputError(
            f"the file is one JSON object with the keys {listed(list(record))}, not a record for each row. "
            'From pandas, save it with to_json(path, orient="records", lines=True). If it is one record, '
            "put it in [ ]."
        )
    if suffix not in (".jsonl", ".ndjson"):
        raise InputError(
            f"the file is one JSON object with the keys {listed(list(record))}, which could be counts, "
            "samples or one record. For counts, ",
            Wording(
                "pass Counts(json.load(file))",
                'write a line such as {"outcome": "a", "count": 50} for each and pass --count-column count',
            ),
            ". For samples, write one a line. For one record, put it in [ ].",
        )


def _loads(text: str, first_line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(
            f"line {first_line + error.lineno - 1} is not JSON ({error.msg}, at character {error.colno}). "
            "Write one whole record on each line, or one array of records."
        ) from None
