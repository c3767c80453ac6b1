"""Excel and OpenDocument sheets."""

import csv
import datetime
import io
import re
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from urnstat._errors import InputError, option
from urnstat._labels.values import objects
from urnstat._sources.files import header
from urnstat._sources.files.delimited import Delimited
from urnstat._sources.files.engine import CellValues, Database
from urnstat._sources.files.format import notes
from urnstat._sources.files.names import listed, name_key
from urnstat._sources.files.numbers import looks_numeric
from urnstat._sources.files.options import Options
from urnstat._sources.files.source import Source

_LONGEST_NOTES = 30
_UNSAVED = "\x01formula"  # stands for a formula that was saved without its value
_UNSAVED_CELL = re.compile(
    rb'<c r="([A-Z]+)(\d+)"(?![^>]*t="str")[^>]*><f\b[^>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>'
)
_EMPTY_TEXT_CELL = re.compile(rb'<c r="[A-Z]+(\d+)"[^>]*t="inlineStr" ?(?:/>|></c>)')


class Workbook:
    """The cells of a workbook's sheets, which calamine parses."""

    def __init__(self, source: Source, options: Options) -> None:
        self._source, self._options = source, options
        try:
            with source.path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
                self._sheets = {name: _cells(book, name, source) for name in self._choices(book)}
        except (CalamineError, zipfile.BadZipFile) as error:
            raise InputError(
                f"the file is not a workbook that can be read ({error}). Unpack a zip archive first, "
                "and remove any password."
            ) from None

    def table(self, database: Database, options: Options, wanted: Sequence[str] | None) -> Delimited:
        """The one sheet that has the wanted columns, or that holds more than notes."""
        tops = {
            name: [list(map(_text, row)) for row in rows[: header.HEAD_ROWS]]
            for name, rows in self._sheets.items()
        }
        heads = {name: head for name, top in tops.items() if (head := header.head_of(enumerate(top, 1)))}
        names = [name for name, head in heads.items() if wanted and header.has_names(head, wanted)]
        names = names or [name for name, head in heads.items() if not _are_notes(head)] or list(heads)
        if len(names) > 1:
            raise InputError(
                f"the sheets {listed(names)} all hold data. Choose one with ", option("sheet"), "."
            )
        if len(heads) > 1:
            notes.info("read the sheet %r", names[0])
        return _Sheet(database, options, self._source, wanted, self._sheets[names[0]] if names else [])

    def _choices(self, book: CalamineWorkbook) -> list[str]:
        sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        if (chosen := self._options.sheet) is None:
            return [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
        names = [sheet.name for sheet in sheets if name_key(sheet.name) == name_key(chosen)]
        if not names:
            raise InputError(f"there is no sheet {chosen!r}. The sheets are {listed(book.sheet_names)}.")
        return names


class _Sheet(Delimited):
    """A sheet as a CSV file, so that titles, totals and empty rows follow the same rules in both."""

    unit = "row"

    def __init__(
        self,
        database: Database,
        options: Options,
        book: Source,
        wanted: Sequence[str] | None,
        rows: list[list[Any]],
    ) -> None:
        text = io.StringIO()
        writer = csv.writer(text)
        for row in rows:
            if row == [""]:
                text.write("\r\n")  # the writer would make it "", a missing value
            else:
                writer.writerow(map(_text, row))
        source = Source(book.save([text.getvalue().encode()]), name=f"{book.stem}.csv")
        self._texts = [
            {_text(cell) for cell in column if type(cell) not in (int, float)}
            for column in zip(*rows, strict=True)
        ]
        super().__init__(database, replace(options, delimiter=",", quotes=True), source, wanted)
        self.delimiter = None

    def labels(self, column: int, cells: CellValues) -> CellValues:
        """A column of nothing but numbers gives numbers. Any other gives text."""
        values = super().labels(column, cells).tolist()
        if _UNSAVED in values:
            raise InputError(
                f"{self.locate(column, _UNSAVED)} has a formula in {self.names[column]!r} whose value was "
                "never saved. Open the workbook in a spreadsheet program and save it, or write the values."
            )
        if not self._texts[column].isdisjoint(values):
            return cells
        numbers = [
            value and (int(value) if value.lstrip("-").isdigit() else float(value)) for value in values
        ]
        for number in numbers:
            if number and 2**53 <= abs(number) <= 2**64:
                raise InputError(
                    f"{self.locate(column, _text(number))} has {number} in {self.names[column]!r}, but a "
                    "workbook keeps only 15 digits, so different numbers may have merged. Save them as text."
                )
        return objects(numbers)


def _cells(book: CalamineWorkbook, name: str, source: Source) -> list[list[Any]]:
    """The rows from the first on, without the empty columns on their left."""
    merges = source.suffix != ".ods"  # calamine does not give those of an OpenDocument file
    sheet = book.get_sheet_by_name(name, load_merged_cells=merges)
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    # calamine gives no sign of a formula without a value, or of missing values that pandas wrote last.
    markup = _markup(source.path, name)
    unsaved = [(int(row) - 1, _column_number(letters)) for letters, row in _UNSAVED_CELL.findall(markup)]
    merged = [(top, bottom, left) for (top, left), (bottom, _) in (merges and sheet.merged_cell_ranges) or ()]
    ends = [*map(int, _EMPTY_TEXT_CELL.findall(markup)), *(row + 1 for row, _ in unsaved)]
    width = max([len(rows[0]) if rows else 0, *(column + 1 for _, column in unsaved)])
    alone = sheet.width == 1
    ends += [bottom + 1 for _, bottom, _ in merged if alone]
    rows = [row + [""] * (width - len(row)) for row in rows + [[]] * (max(ends, default=0) - len(rows))]
    for row, column in unsaved:
        rows[row][column] = _UNSAVED
    # A label merged down several rows belongs to each. A title merged so has no cells beside it.
    for top, bottom, left in merged:
        for cells in rows[top + 1 : bottom + 1]:
            if left < width and (alone or any(cell != "" for cell in cells)):
                cells[left] = rows[top][left]
    start = min([(sheet.start or (0, 0))[1], *(column for _, column in unsaved)])
    return [row[start:] for row in rows]


def _markup(path: Path, name: str) -> bytes:
    """The XML of a sheet of an xlsx file."""
    if not zipfile.is_zipfile(path):
        return b""
    with zipfile.ZipFile(path) as archive:
        if not {"xl/workbook.xml", "xl/_rels/workbook.xml.rels"} <= set(archive.namelist()):
            return b""
        sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        keys = next(sheet for sheet in sheets if sheet.get("name") == name).attrib
        link = next(value for key, value in keys.items() if key.endswith("}id"))
        target = next(other.attrib["Target"] for other in links if other.get("Id") == link)
        return archive.read(target[1:] if target.startswith("/") else f"xl/{target}")


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters))) - 1


def _text(value: Any) -> str:
    if type(value) is float:
        return str(int(value)) if value % 1 == 0 and abs(value) <= 2**64 else f"{value:.15g}"
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return str(value.date())
    return str(value)


def _are_notes(rows: list[header.Row]) -> bool:
    """A few lines of prose, one to a row."""
    lines = [[cell for cell in cells if cell] for _, cells in rows]
    if len(lines) > _LONGEST_NOTES or any(len(line) > 1 or looks_numeric(line[0]) for line in lines):
        return False
    return len({line[0] for line in lines}) == len(lines) and any(" " in line[0] for line in lines)
