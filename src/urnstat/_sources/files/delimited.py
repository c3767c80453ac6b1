"""CSV, TSV and one value a line."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import chain, compress, islice
from pathlib import Path
from typing import Any

from urnstat._errors import InputError, option
from urnstat._sources.files.decimals import has_decimal_comma
from urnstat._sources.files.engine import CellValues, Database, RefusedError, literal
from urnstat._sources.files.format import Format
from urnstat._sources.files.header import (
    HEAD_ROWS,
    Heading,
    Row,
    filled,
    has_names,
    head_of,
    lay_out,
    usual_width,
)
from urnstat._sources.files.lines import LONGEST_LINE, lines, outside_quotes, unclosed_quote, whole_lines
from urnstat._sources.files.names import listed
from urnstat._sources.files.options import NO_DELIMITER, Options
from urnstat._sources.files.screen import SCREENED_BYTES, may_hold_strays
from urnstat._sources.files.source import Source
from urnstat._sources.files.strays import FEW_EMPTY_ROWS, Strays

# In order of precedence: a comma is the likeliest to be part of a value.
_DELIMITERS = "\t;,|"
_SUFFIX_DELIMITERS = {".csv": ",", ".tsv": "\t", ".tab": "\t"}
_HEAD_CHARACTERS = 1_000_000
_USUAL_LINE = 4_000_000
_SLACK = 1_000  # DuckDB's length of a line takes in the line ends before it

csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))


class Delimited(Format):
    """DuckDB's `read_csv` parses every row of data, with the dialect spelled out and its sniffer off.

    Python's `csv` only looks at the top of the file for the delimiter and the header, and finds the line
    that a message names. `wanted` are the column names that the user gave. It is None for a reference, whose
    first row is data unless proven a header.
    """

    unit = "line"
    _delimiter: str

    def __init__(
        self, database: Database, options: Options, source: Source, wanted: Sequence[str] | None
    ) -> None:
        super().__init__(database, options)
        self._source, self._survey = source, source.survey
        top = _first_lines(source.path)
        declared = re.match(r'"?sep=(.)"?(?=\s*$)', top[0], re.IGNORECASE) if top else None
        if declared:  # Excel's line that names the delimiter becomes a blank one of as many bytes
            top[0] = " " * len(declared[0].encode()) + top[0][declared.end() :]
        self._quotes = options.quotes is not False
        given = options.separator or (declared[1] if declared else None)
        self._delimiter = given or self._find_delimiter(top, wanted) or NO_DELIMITER
        lone, tabular = self._delimiter == NO_DELIMITER, source.suffix in _SUFFIX_DELIMITERS
        if lone and options.quotes is None and (given or not (tabular or wanted)):
            self._quotes = not self._survey.quotes or _quotes_enclose_lines(source.path)
        self._spans_lines = self._quotes and self._survey.quoted_line_ends
        self.delimiter = _SUFFIX_DELIMITERS.get(source.suffix, ",") if lone else self._delimiter
        head = head_of(self._parse(top, self._delimiter))
        layout = lay_out(head, wanted, options, self.unit, source.stem, tabular)
        self._lay_out(layout._replace(line=max(layout.line, 2)) if declared else layout, top)

    @contextmanager
    def reading(self, columns: Sequence[int]) -> Iterator[str]:
        cells = ", ".join(f"c{column}" for column in columns)
        try:
            self._refuse_unreadable(columns)
            yield f"(SELECT {cells} FROM {self._rows} WHERE {self._is_data}{self.limit})"
        except RefusedError as error:
            raise InputError(f"the file cannot be read. Is a quote left open? {error}") from None
        self._check_rejects()
        if self._spans_lines:
            self._check_last_quote()

    def labels(self, column: int, cells: CellValues) -> CellValues:
        """`""` is empty text, unless it may be the writer's only way to say that a value is missing."""
        if self._quotes_nulls and self._survey.empty_quotes and None not in cells:
            cells[cells == ""] = None
        return cells

    def locate(self, column: int, cell: object, skip: int = 0) -> str:
        text = "" if cell is None else str(cell).strip()
        return self._place(
            lambda cells: any(cells) and "".join(cells[column : column + 1]).strip() == text, skip
        )

    @cached_property
    def _is_data(self) -> str:
        """SQL that is true of every row but the stray ones."""
        body = whole_lines(self._body, len("".join(self._above).encode()), SCREENED_BYTES)
        if may_hold_strays(body, self._delimiter, self._strays.first_name, one_column=len(self.names) == 1):
            return self._strays.condition(self.database, self._rows, self._place)
        return "true"

    def _find_delimiter(self, top: list[str], wanted: Sequence[str] | None) -> str | None:
        """The delimiter that gives a header with the wanted names, and the most rows of one width."""
        scores = {}
        marks = [mark for mark in _DELIMITERS if any(mark in line for line in top)]
        numbers = marks == [","] and all(has_decimal_comma(line) for line in top if "," in line)
        if numbers and self.options.decimal == "," and wanted is not None:
            return None
        for delimiter in marks:
            if not (rows := head_of(self._parse(top, delimiter))):
                continue
            width = usual_width(rows)
            named = bool(wanted) and has_names([r for r in rows if len(r[1]) > 1], wanted or ())
            even = sum(len(cells) == width for _, cells in rows) if width > 1 else 0
            # With no names to go by, a few lines that hold a comma do not make a table.
            if named or even > (0.5 if wanted or self._source.suffix != ".txt" else 0.8) * len(rows):
                scores[delimiter] = (named, even)
            elif even > 1 and all(len(cells) == width for _, cells in rows[-even:]):
                scores[delimiter] = (False, even)
        unsplit = wanted and not any(named for named, _ in scores.values())
        if unsplit and has_names(head_of(self._parse(top, NO_DELIMITER)), wanted or ()):
            return None  # one column, whatever its values hold
        return max(scores, key=scores.__getitem__, default=None)

    def _parse(self, text: Iterable[str], delimiter: str, *, trim: bool = True) -> Iterator[Row]:
        if delimiter == " ":
            text = (line.strip() + "\n" for line in text)
        quoting: Any = csv.QUOTE_MINIMAL if self._quotes else csv.QUOTE_NONE
        reader = csv.reader(text, delimiter=delimiter, quoting=quoting, skipinitialspace=trim)
        line = 1
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1

    def _lay_out(self, layout: Heading, top: list[str]) -> None:
        """Settles the names of the columns, and where the rows of data start."""
        self.names, self.has_header, self._layout = layout.names, layout.has_header, layout
        width = len(self.names)
        self.most_rows = self._source.path.stat().st_size // (width + 4)
        uneven = [row for row in layout.first_rows if len(row[1]) != width]
        if 2 * len(uneven) > len(layout.first_rows):  # spares DuckDB a list of millions of faults
            self._refuse_width(*uneven[0])
        self._strays = Strays(layout, self.options, self.unit, has_quotes=self._survey.quotes)
        starts = (
            line for line, _ in self._parse(top, self._delimiter) if line > self._strays.last_line_above
        )
        self._first_line = next(starts, len(top) + 1)
        self._body, self._above = self._plain_body(top[: self._first_line - 1])
        unquoted = "".join("".join(top[layout.line - 1 :]).split('"')[::2])
        # In a single column, or where every field is quoted, `""` may stand for a missing value.
        self._quotes_nulls = width == 1 or not unquoted.replace(self._delimiter, "").strip()
        self._rows = self._query(top)

    def _query(self, top: list[str]) -> str:
        """SQL for all the rows below the header, with the stray ones."""
        width = len(self.names)
        # DuckDB forgives a field too many if it reads as NULL, so none does unless the file has `""`.
        null = "" if self._survey.empty_quotes or width == 1 else "\n"
        quote = literal('"' if self._quotes else "")
        # In parallel, each thread guesses where a row starts, and may take a line within quotes for one.
        parallel = not self._spans_lines
        # Rows vanish unless the buffer holds four of the longest.
        longest = _USUAL_LINE if parallel and self._survey.longest_chunk <= _USUAL_LINE else LONGEST_LINE
        scan = f"""read_csv({self.database.path_literal(self._body)}, auto_detect = false, header = false,
            skip = {len(self._above)}, delim = {literal(self._delimiter)}, quote = {quote}, escape = {quote},
            nullstr = {literal(null)}, allow_quoted_nulls = false,
            columns = {dict.fromkeys((f"x{i}" for i in range(width)), "VARCHAR")},
            strict_mode = true, store_rejects = true, parallel = {parallel},
            max_line_size = {longest + _SLACK}, buffer_size = {4 * (longest + 2 * _SLACK)},
            compression = 'none', hive_partitioning = false)"""
        cells = [f"nullif(x{i}, '')" if null else f"x{i}" for i in range(width)]
        if self._survey.indented_quotes and self._quotes:  # DuckDB allows one space before a quote
            cells = [f"""regexp_replace({cell}, '^  +"([^"]*)" *$', '\\1')""" for cell in cells]
        for i in self._padded_columns(top):
            cells[i] = f"nullif(trim({cells[i]}, ' \t\xa0'), '')"
        named = ", ".join(f"{cell} AS c{i}" for i, cell in enumerate(cells))
        spare = f"{self.limit} + {FEW_EMPTY_ROWS}" if self.limit else ""
        return f"(SELECT {named} FROM {scan}{spare})"

    def _padded_columns(self, top: list[str]) -> Iterable[int]:
        """Spaces round a value are part of it, unless the header shows that the writer pads this column."""
        if not self.has_header or self._delimiter == " ":
            return ()
        _, names = next(self._parse(top[self._layout.line - 1 :], self._delimiter, trim=False))
        line = top[self._layout.line - 1]
        padded = (name.strip() not in (name, "") and f'"{name}"' not in line for name in names)
        return list(compress(range(len(self.names)), padded))

    def _plain_body(self, above: list[str]) -> tuple[Path, list[str]]:
        """A file of the rows as DuckDB needs them, and the lines above them in it.

        DuckDB takes the first line end that it meets for the only kind, even within quotes. So a file with
        several kinds, or with more than a header above its rows, is copied.
        """
        header_lines = 1 if self.has_header else 0
        if not self._survey.mixed_line_ends and len(above) <= header_lines and self._delimiter != " ":
            return self._source.path, above

        chunks = whole_lines(self._source.path, len("".join(above).encode()))
        # Only quotes that hold line ends, or runs of spaces that are delimiters, need care.
        careful = self._spans_lines or (self._quotes and self._delimiter == " ")
        body = outside_quotes(self._tidy, chunks, self._delimiter) if careful else map(self._tidy, chunks)
        return self._source.save(chain([b"rows\n"], body)), ["rows\n"]

    def _tidy(self, text: bytes) -> bytes:
        text = text.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        return re.sub(rb"(?m)^ +| +$|(?<= ) +", b"", text) if self._delimiter == " " else text

    def _check_rejects(self) -> None:
        """Raises at the first row that DuckDB set aside, unless it is blank or a note that may be skipped."""
        try:
            rejects = self.database.run(
                "SELECT csv_line, min(line_byte_position), arg_min(error_type, line_byte_position) "
                "FROM reject_errors GROUP BY csv_line ORDER BY 2"
            )
        except RefusedError:  # there is no such table until a query has read the rows
            return
        self.database.run("DROP TABLE reject_errors; DROP TABLE reject_scans")
        for text, position, fault in rejects:
            ragged = fault in ("MISSING COLUMNS", "TOO MANY COLUMNS")
            _, cells = next(self._parse([text.strip("\r\n")[:_HEAD_CHARACTERS]], self._delimiter), (0, []))
            if ragged and not filled(cells):
                continue
            line = self._line_at(position)
            if not ragged:
                raise _open_quote(line, too_long=fault == "LINE SIZE OVER MAXIMUM")
            if not self._strays.leaves_out(f"line {line}", cells):
                self._refuse_width(line, cells)

    def _check_last_quote(self) -> None:
        """On one thread, DuckDB drops a row whose quote never closes, and all below it, without a word."""
        at = unclosed_quote(self._body, self._delimiter)
        if at is None:
            return
        most = self.options.most_rows
        if most is None or self.database.run(f"SELECT count(*) FROM {self._rows}")[0][0] < most:
            raise _open_quote(self._line_at(at + 1))

    def _line_at(self, position: int) -> int:
        """The line of the user's file on which the row at this byte of the body starts."""
        line = 1 if self._body == self._source.path else self._first_line - 1
        for chunk in whole_lines(self._body):
            if position <= len(chunk):
                start = re.compile(rb"[\r\n]*").match(chunk, max(position - 1, 0))
                return line + chunk.count(b"\n", 0, start.end() if start else position)
            line, position = line + chunk.count(b"\n"), position - len(chunk)
        return line

    def _refuse_width(self, line: int, cells: list[str]) -> None:
        fields = f"{len(cells)} fields"
        remedy = "Put a value that holds the delimiter in double quotes, and give every row all its fields"
        if len(cells) == 1:
            fields, remedy = "1 field", "If it is a note and not data, remove it"
        raise InputError(
            f"line {line} has {fields} where line {self._layout.line} has {len(self.names)}: "
            f"{listed(cells)}. {remedy}."
        )

    def _place(self, test: Callable[[list[str]], bool], skip: int = 0) -> str:
        """The first row of data that passes the test, after `skip` others that do."""
        rows = enumerate(self._parse(lines(self._source.path), self._delimiter), 1)
        found = ((row, line) for row, (line, cells) in rows if line >= self._first_line and test(cells))
        for row, line in islice(found, skip, None):
            return f"line {line}" if self.unit == "line" else f"{self.unit} {row}"
        return "a row"


def _open_quote(line: int, *, too_long: bool = False) -> InputError:
    where = f"within {LONGEST_LINE:,} bytes, the limit on a row" if too_long else "at the end of a field"
    return InputError(
        f"line {line} opens a quote that does not close {where}. Inside quotes, "
        'write a quote twice (""). If quotes are ordinary characters in this file, pass ',
        *(option("quotes", False), "."),
    )


def _quotes_enclose_lines(path: Path) -> bool:
    """Whether each line that has a quote is one quoted field. Otherwise quotes are ordinary characters."""
    return all(re.fullmatch(r'"([^"]|"")*"\s*', line) for line in lines(path) if '"' in line)


def _first_lines(path: Path) -> list[str]:
    top: list[str] = []
    size = 0
    for line in islice(lines(path), HEAD_ROWS):
        top.append(line)
        size += len(line)
        if size > _HEAD_CHARACTERS and len(top) > 20:
            break
    return top
