"""Excel and OpenDocument sheets."""

import csv
import datetime
import io
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from urnstat._errors import InputError, option
from urnstat._labels.values import objects
from urnstat._sources.files.delimited import Delimited
from urnstat._sources.files.engine import CellValues, Database
from urnstat._sources.files.format import notes
from urnstat._sources.files.header import HEAD_ROWS, Row, has_names, head_of
from urnstat._sources.files.names import listed, name_key
from urnstat._sources.files.numbers import looks_numeric
from urnstat._sources.files.options import Options
from urnstat._sources.files.sheet_markup import Cell, Markup, ods_markups, xlsx_markup
from urnstat._sources.files.source import Source

_Grid = list[list[Any]]

_LONGEST_NOTES = 30
# These stand in for cells whose values are lost.
_UNSAVED, _TOO_EARLY = "\x01formula", "\x01date"
_LOSSES = {
    _UNSAVED: "a formula in {!r} whose value was never saved. Open the workbook in a spreadsheet program, "
    "recalculate it and save it, or write the values.",
    _TOO_EARLY: "a date in {!r} from before the workbook's calendar starts, in 1900 or 1904, or a time of "
    "day that cannot be told from one. Save that column as text.",
}


class Workbook:
    """The cells of a workbook's sheets, which calamine parses."""

    def __init__(self, source: Source, options: Options) -> None:
        self._source, self._options = source, options
        try:
            with source.path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
                self._sheets = dict(_read_sheets(book, self._choices(book), source.path))
        except (CalamineError, zipfile.BadZipFile, ParseError) as error:
            raise InputError(
                f"the file is not a workbook that can be read ({error}). Unpack a zip archive first, "
                "and remove any password."
            ) from None

    def table(self, database: Database, options: Options, wanted: Sequence[str] | None) -> Delimited:
        """The one sheet that has the wanted columns, or that holds more than notes."""
        tops = {
            name: [list(map(_text, row)) for row in rows[:HEAD_ROWS]] for name, rows in self._sheets.items()
        }
        heads = {name: head for name, top in tops.items() if (head := head_of(enumerate(top, 1)))}
        names = [name for name, head in heads.items() if wanted and has_names(head, wanted)]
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
        rows: _Grid,
    ) -> None:
        text = io.StringIO()
        writer = csv.writer(text)
        for row in rows:
            if row == [""]:
                text.write("\r\n")  # the writer would make it "", a missing value
            else:
                writer.writerow(map(_text, row))
        source = Source(book.save([text.getvalue().encode()]), name=f"{book.stem}.csv")
        self._grid = rows
        self._texts = [
            {_text(cell) for cell in column if type(cell) not in (int, float)}
            for column in zip(*rows, strict=True)
        ]
        super().__init__(database, replace(options, delimiter=",", quotes=True), source, wanted)
        self.delimiter = None

    def _check(self, column: int) -> str | None:
        for mark in sorted(self._texts[column] & _LOSSES.keys()):
            # It does no harm in a title, or in a total that is left out.
            if self.database.run(f"FROM {self._rows} WHERE c{column} = '{mark}' AND {self._is_data} LIMIT 1"):
                return f"{self.locate(column, mark)} has {_LOSSES[mark].format(self.names[column])}"
        if long := next((row[column] for row in self._grid if _has_lost_digits(row[column])), None):
            return (
                f"{self.locate(column, _text(long))} has {_text(long)} in {self.names[column]!r}, but a "
                "workbook keeps only 15 digits, so different numbers may have merged. Save them as text."
            )
        return None

    def labels(self, column: int, cells: CellValues) -> CellValues:
        """A column of nothing but numbers gives numbers. Any other gives text."""
        values = super().labels(column, cells).tolist()
        if not self._texts[column].isdisjoint(values):
            return cells
        return objects([_number(value) if value else None for value in values])


def _read_sheets(book: CalamineWorkbook, names: list[str], path: Path) -> Iterator[tuple[str, _Grid]]:
    with zipfile.ZipFile(path) if zipfile.is_zipfile(path) else nullcontext() as archive:
        parts = set(archive.namelist()) if archive else set()
        is_ods = (
            "content.xml" in parts
        )  # it stores dates as text, and calamine does not give its merged cells
        markups = ods_markups(archive) if archive and is_ods else {}
        for name in names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=not is_ods)
            rows: _Grid = sheet.to_python(skip_empty_area=False, preserve_errors=True)
            markup = markups.get(name, Markup())
            if not is_ods:
                has_times = datetime.time in set(map(type, chain.from_iterable(rows)))
                is_xlsx = {"xl/workbook.xml", "xl/_rels/workbook.xml.rels"} <= parts
                if archive and is_xlsx:
                    markup = xlsx_markup(archive, name, has_times=has_times)
                markup.merged = [(top, bottom, left) for (top, left), (bottom, _) in sheet.merged_cell_ranges]
                if has_times:
                    _mark_early_dates(rows, set(markup.negative), signs_known=is_xlsx)
            yield name, _completed(rows, markup, sheet)


def _mark_early_dates(rows: _Grid, negative: set[Cell], *, signs_known: bool) -> None:
    """calamine gives a time of day for any date that is stored as a number below 1.

    It was a date if that number is negative, or its column has dates. Where the numbers cannot be seen,
    times that are all midnight were dates too.
    """
    for column, cells in enumerate(zip(*rows, strict=True)):
        times = {row: cell for row, cell in enumerate(cells) if type(cell) is datetime.time}
        were_dates = any(isinstance(cell, datetime.date) for cell in cells) or (
            not signs_known and set(times.values()) == {datetime.time()}
        )
        for row in times:
            if were_dates or (row, column) in negative:
                rows[row][column] = _TOO_EARLY


def _completed(rows: _Grid, markup: Markup, sheet: CalamineSheet) -> _Grid:
    """The rows with what the markup adds, and without the empty columns on their left."""
    one_column = sheet.width == 1
    height = max([markup.height, *(row + 1 for row, _ in markup.unsaved)])
    if one_column:
        height = max([height, *(bottom + 1 for _, bottom, _ in markup.merged)])
    width = max([len(rows[0]) if rows else 0, *(column + 1 for _, column in markup.unsaved)])
    rows = [row + [""] * (width - len(row)) for row in rows + [[]] * (height - len(rows))]
    for row, column in markup.unsaved:
        rows[row][column] = _UNSAVED
    # A label merged down several rows belongs to each. A title merged so has no cells beside it.
    for top, bottom, left in markup.merged:
        for cells in rows[top + 1 : bottom + 1]:
            if left < width and (one_column or any(cell != "" for cell in cells)):
                cells[left] = rows[top][left]
    first_column = sheet.start[1] if sheet.start else 0
    start = min([first_column, *(column for _, column in markup.unsaved)])
    return [row[start:] for row in rows]


def _text(value: Any) -> str:
    if type(value) is str:
        return value
    if type(value) is float:
        return str(int(value)) if value % 1 == 0 and abs(value) <= 2**64 else f"{value:.15g}"
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return str(value.date())
    return str(value)


def _has_lost_digits(cell: object) -> bool:
    return isinstance(cell, int | float) and 2**53 <= abs(cell) <= 2**64


def _number(text: str) -> float:
    return int(text) if text.lstrip("-").isdigit() else float(text)


def _are_notes(rows: list[Row]) -> bool:
    """A few lines of prose, one to a row."""
    lines = [[cell for cell in cells if cell] for _, cells in rows]
    if len(lines) > _LONGEST_NOTES or any(len(line) > 1 or looks_numeric(line[0]) for line in lines):
        return False
    return len({line[0] for line in lines}) == len(lines) and any(" " in line[0] for line in lines)
