"""What calamine does not tell of a sheet, read from the XML of an xlsx or OpenDocument file."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache
from xml.etree import ElementTree
from zipfile import ZipFile

from urnstat._errors import InputError

Cell = tuple[int, int]
"""A row and a column, from 0."""

_PLACE = re.compile(rb"""\sr=["']([A-Z]+)(\d+)""")
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"


@dataclass
class Markup:
    unsaved: list[Cell] = field(default_factory=list)
    """The formulas that were saved without their values."""
    negative: list[Cell] = field(default_factory=list)
    """Numbers below 0. Where one is a date, calamine gives only its time of day."""
    merged: list[tuple[int, int, int]] = field(default_factory=list)
    """The first row, the last row and the column of each merged cell."""
    height: int = 0
    """How far down the cells of empty text go, which is how pandas writes missing values."""


def xlsx_markup(archive: ZipFile, name: str, *, has_times: bool) -> Markup:
    """A sheet may be long, so patterns search it. Parsing it would take longer than all the rest."""
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    keys = next(sheet for sheet in book.iterfind(".//{*}sheet") if sheet.get("name") == name).attrib
    link = next(value for key, value in keys.items() if key.endswith("}id"))
    target = next(other.attrib["Target"] for other in links if other.get("Id") == link)
    xml = archive.read(target[1:] if target.startswith("/") else f"xl/{target}")
    if prefix := re.search(rb"<(\w+:)worksheet\b", xml[:1000]):
        xml = xml.replace(b"<" + prefix[1], b"<").replace(b"</" + prefix[1], b"</")
    stale = any(own.get("fullCalcOnLoad") in ("1", "true") for own in book.iterfind("{*}calcPr"))
    found = Markup(unsaved=_unsaved_formulas(xml, stale=stale) if re.search(rb"<f[ />]", xml) else [])
    if has_times and b"<v>-" in xml:
        found.negative = list(map(_cell, re.findall(rb"<c\b([^>]*)>\s*(?:<f\b[^<]*(?:</f>\s*)?)?<v>-", xml)))
    if b"inlineStr" in xml:
        rows = re.findall(rb'<c r="[A-Z]+(\d+)"[^>]*t="inlineStr" ?(?:/>|></c>)', xml)
        found.height = max(map(int, rows), default=0)
    return found


def _unsaved_formulas(xml: bytes, *, stale: bool) -> list[Cell]:
    """`stale` says that the workbook asks to be calculated when it is opened.

    A writer that cannot calculate sets that flag, and stores nothing or 0. So there a 0 is a value only if
    some formula in its column has another.
    """
    zeros: dict[bytes, list[Cell]] = defaultdict(list)
    unsaved, calculated = [], set()
    formulas = re.findall(rb"<c\b([^>]*)>\s*<f\b([^>]*)>(?:[^<]*</f>)?\s*(?:<v>([^<]*))?", xml)
    for attributes, formula, value in formulas:
        if not value and (stale or b't="str"' not in attributes):
            unsaved += _cells_filled(attributes, formula)
        elif stale:
            column = attributes.partition(b'r="')[2].partition(b'"')[0].rstrip(b"0123456789")
            if value == b"0":
                zeros[column] += _cells_filled(attributes, formula)
            else:
                calculated.add(column)
    return unsaved + [cell for column in zeros.keys() - calculated for cell in zeros[column]]


def _cells_filled(attributes: bytes, formula: bytes) -> list[Cell]:
    """A formula's own cell. An array formula also fills the columns up to the corner of its range."""
    row, left = _cell(attributes)
    if b't="array"' in formula and (corner := re.search(rb'ref="\w+:([A-Z]+)', formula)):
        return [(row, column) for column in range(left, _column_number(corner[1]) + 1)]
    return [(row, left)]


def _cell(attributes: bytes) -> Cell:
    if not (place := _PLACE.search(attributes)):
        raise InputError("its formulas or dates do not say which cells they are in. Save it as CSV.")
    return int(place[2]) - 1, _column_number(place[1])


@cache
def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters))) - 1


def ods_markups(archive: ZipFile) -> dict[str, Markup]:
    """Those of the sheets, by name. It is empty if no sheet has a merged cell or a formula."""
    xml = archive.read("content.xml")
    if b"number-rows-spanned" not in xml and b":formula=" not in xml:
        return {}
    sheets = ElementTree.fromstring(xml).iterfind(f"{{*}}body/{{*}}spreadsheet/{_TABLE}table")
    return {sheet.get(f"{_TABLE}name", ""): _ods_markup(sheet) for sheet in sheets}


def _ods_markup(sheet: ElementTree.Element) -> Markup:
    found, row = Markup(), 0
    for cells in sheet.iter(f"{_TABLE}table-row"):
        column = 0
        for cell in cells:
            if (span := int(cell.get(f"{_TABLE}number-rows-spanned", 1))) > 1:
                found.merged.append((row, row + span - 1, column))
            # A formula whose value is empty text has no type, but it has a paragraph.
            if f"{_TABLE}formula" in cell.attrib and _VALUE_TYPE not in cell.attrib and not len(cell):
                found.unsaved.append((row, column))
            column += int(cell.get(f"{_TABLE}number-columns-repeated", 1))
        row += int(cells.get(f"{_TABLE}number-rows-repeated", 1))
    return found
