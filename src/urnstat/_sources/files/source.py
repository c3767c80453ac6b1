"""A path or standard input as a plain file that can be read more than once."""

import bz2
import codecs
import gzip
import lzma
import re
import select
import shutil
import sys
import tempfile
import weakref
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import Any

from urnstat._errors import InputError, option
from urnstat._sources.files.lines import CHUNK_BYTES, Survey, not_text, survey, whole_lines

_UNPACKERS: dict[bytes, Callable[[Path], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY&SY": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
}
_PACKED_SUFFIXES = (".gz", ".gzip", ".bz2", ".xz")
_WORKBOOK = rb"PK\x03\x04|\xd0\xcf\x11\xe0"
_PARQUET = rb"PAR1\x15"
_OTHER_FORMATS = {
    rb"ARROW1\x00\x00|\xff{4}..\x00\x00": "Arrow or Feather",
    rb"\x28\xb5\x2f\xfd": "Zstandard",
    rb"ORC[\x00-\x08\x0e-\x1f]": "ORC",
    rb"Obj\x01": "Avro",
    rb"\x93NUMPY": "NumPy",
    rb"\x89HDF\r\n": "HDF5",
    rb"\x80[\x04\x05]\x95": "pickle",
    rb"SQLite format 3\x00": "SQLite",
}
_BINARY_FORMATS = b"|".join([*_UNPACKERS, _WORKBOOK, _PARQUET, *_OTHER_FORMATS])
_SNIFFED_BYTES = 8_192  # random bytes have a zero among so many, and text has none
_SPARE_LINES = 200  # for a title, a header and blank lines, where only the first rows of a pipe are wanted


class Source:
    """The bytes of one input: unpacked, and in UTF-8 with no byte-order mark if they are text.

    Pipes, compressed files and other encodings are copied to a temporary folder, which goes with this object.
    """

    def __init__(
        self, path: Path, encoding: str | None = None, most_rows: int | None = None, name: str = ""
    ) -> None:
        plain = Path((name or path.name).lower())
        plain = plain.with_suffix("") if plain.suffix in _PACKED_SUFFIXES else plain
        self.stem, self.suffix = plain.stem, plain.suffix
        self.path = path.absolute()
        if str(path) == "-":
            if sys.stdin is None:
                raise InputError("it is closed.")
            self.path = self.save(_worth_copying(_arrivals(sys.stdin.buffer), encoding, most_rows))
        elif not (path.is_file() or path.is_dir()):
            with path.open("rb") as pipe:
                self.path = self.save(_worth_copying(_arrivals(pipe), encoding, most_rows))
        if not self.path.is_dir():
            self._unpack()
            for magic, other in _OTHER_FORMATS.items():
                if re.match(magic, self.start()):
                    raise InputError(
                        f"the file is in {other} format, which is not read. Save its rows as Parquet, CSV or "
                        "JSON Lines."
                    )
        if self.format in ("json", "delimited"):
            if encoding:
                self._transcode(encoding)
            if self.start().startswith(codecs.BOM_UTF8):
                self.path = self.save(whole_lines(self.path, len(codecs.BOM_UTF8)))

    @cached_property
    def scratch(self) -> Path:
        """A private folder for copies, and for work that does not fit in memory."""
        folder = tempfile.mkdtemp(prefix="urnstat-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        return Path(folder)

    @cached_property
    def survey(self) -> Survey:
        return survey(self.path)

    @property
    def format(self) -> str:
        """One of parquet, workbook, json and delimited, by content first and by name second."""
        if not self.path.is_dir() and re.match(_WORKBOOK, self.start()):
            return "workbook"
        if self.path.is_dir() or re.match(_PARQUET, self.start()) or self.suffix in (".parquet", ".pq"):
            return "parquet"
        named = self.suffix in (".json", ".jsonl", ".ndjson")
        records = re.match(rb'\s*(\[\s*)?\{\s*"', self.start())
        return "json" if named or (records and self.suffix not in (".csv", ".tsv")) else "delimited"

    def start(self) -> bytes:
        with self.path.open("rb") as file:
            return file.read(256)

    def save(self, chunks: Iterable[bytes]) -> Path:
        """A new file in the private folder."""
        with tempfile.NamedTemporaryFile(dir=self.scratch, delete=False) as copy:
            copy.writelines(chunks)
        return Path(copy.name)

    def _unpack(self) -> None:
        for magic, unpack in _UNPACKERS.items():
            if re.match(magic, self.start()):
                try:
                    with unpack(self.path) as packed:
                        self.path = self.save(iter(partial(packed.read, CHUNK_BYTES), b""))
                except (EOFError, gzip.BadGzipFile, zlib.error, lzma.LZMAError) as error:
                    raise InputError(f"the compressed file is cut short or damaged ({error}).") from None

    def _transcode(self, encoding: str) -> None:
        try:
            self.path = self.save(map(str.encode, codecs.iterdecode(whole_lines(self.path), encoding)))
        except UnicodeError as error:
            raise InputError(
                f"the file is not {encoding} text ({error}). Check ", option("encoding"), "."
            ) from None


def _arrivals(pipe: Any) -> Iterator[bytes]:
    """What a pipe delivers. Short waits let Python act on a signal that reached another thread."""
    while True:
        with suppress(OSError, ValueError):  # not every stream can be waited on
            while not select.select([pipe], [], [], 0.1)[0]:
                pass
        if not (chunk := pipe.read1(CHUNK_BYTES)):
            return
        yield chunk


def _worth_copying(chunks: Iterator[bytes], encoding: str | None, most_rows: int | None) -> Iterator[bytes]:
    """A pipe may have no end. So noise is refused, and text stops once it surely holds the wanted rows."""
    first = next(chunks, b"")
    binary = re.match(_BINARY_FORMATS, first)
    if not (binary or encoding) and b"\0" in first[:_SNIFFED_BYTES]:
        raise not_text("its start")
    if most_rows is None or binary or re.match(rb"\[\s*[{\n]", first):  # a JSON array needs its end too
        yield from chain([first], chunks)
        return
    rows = quotes = 0
    for line in (line for chunk in chain([first], chunks) for line in chunk.splitlines(keepends=True)):
        yield line
        quotes += line.count(b'"')
        rows += line.endswith(b"\n")
        # A quote that never closes may be an ordinary character.
        if rows >= (most_rows + _SPARE_LINES) * (2 if quotes % 2 else 1):
            return
