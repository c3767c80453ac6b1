"""The lines of a text file, and what one pass over its bytes shows."""

import mmap
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

from urnstat._errors import InputError, Wording, option

LONGEST_LINE = 16_000_000
"""In bytes of UTF-8, with the line end."""
CHUNK_BYTES = 1 << 16  # small enough to stay in the processor's cache
_READ_BYTES = 1 << 22  # after each read, Python may have to wait for a thread that is importing


@dataclass
class Survey:
    """What a CSV parser must know before it starts."""

    longest_chunk: int = 0
    """No line has more bytes."""
    mixed_line_ends: bool = False
    quotes: bool = False
    empty_quotes: bool = False
    indented_quotes: bool = False
    quoted_line_ends: bool = False
    """Whether some line has an odd number of quotes, so that a field may go on in the next."""


def survey(path: Path) -> Survey:
    """Raises unless every line is UTF-8 and within the limit."""
    found, line_ends, checked = Survey(), set(), False
    for chunk in whole_lines(path):
        valid = chunk.isascii() or chunk.decode(errors="ignore").encode() == chunk
        if not checked and (not valid or len(chunk) > LONGEST_LINE):
            checked = all(lines(path))  # raises at the line, if one is at fault
        found.longest_chunk = max(found.longest_chunk, len(chunk))
        if b'"' in chunk:
            _survey_quotes(chunk, found)
        if b"\r" in chunk:
            paired = chunk.count(b"\r") == chunk.count(b"\r\n") == chunk.count(b"\n")
            line_ends |= {"\r\n"} if paired else {"\r", "\n"}
        elif b"\n" in chunk:
            line_ends.add("\n")
    found.mixed_line_ends = len(line_ends) > 1
    return found


def _survey_quotes(chunk: bytes, found: Survey) -> None:
    codes = np.frombuffer(chunk, np.uint8)
    quote, space = codes == ord('"'), codes == ord(" ")
    found.quotes = True
    found.empty_quotes |= bool((quote[:-1] & quote[1:]).any())
    found.indented_quotes |= bool((space[:-2] & space[1:-1] & quote[2:]).any())
    line_ends = np.flatnonzero((codes == ord("\n")) | (codes == ord("\r")))
    quotes_before = np.searchsorted(np.flatnonzero(quote), line_ends)
    found.quoted_line_ends |= bool((quotes_before & 1).any())


def unclosed_quote(path: Path, delimiter: str) -> int | None:
    """The byte of the quote that opens a field which the file never closes, if there is one.

    An even run of quotes changes nothing. An odd run at what may be a field's start opens or closes a field.
    After any other odd run no field is open, so only the end of the file is read.
    """
    starts = tuple((mark + space).encode() for mark in (delimiter, "\n", "\r") for space in ("", " "))
    switches = []
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text:
        first = len(text)
        while (last := text.rfind(b'"', 0, first)) >= 0:
            first = last
            while first and text[first - 1] == ord('"'):
                first -= 1
            if (last - first + 1) % 2:
                if not (b"\n" + text[max(first - 8, 0) : first]).endswith(starts):
                    break
                switches.append(first)
    return switches[0] if len(switches) % 2 else None


def outside_quotes(
    change: Callable[[bytes], bytes], chunks: Iterable[bytes], delimiter: str
) -> Iterator[bytes]:
    """Whole lines, changed everywhere but in their quoted fields. A quote as in `5" disk` opens none."""
    before = rb"^|[\r\n]|" + re.escape(delimiter.encode())
    field = re.compile(rb'((?:%s) ?)("[^"]*(?:""[^"]*)*"?)' % before)
    reopened = b""
    for chunk in chunks:
        parts = field.split(reopened + chunk)
        fields = parts[2::3]
        parts[2::3] = [b"\xff"] * len(fields)  # a byte that UTF-8 never holds
        rest = change(b"".join(parts)).split(b"\xff")
        yield b"".join(chain.from_iterable(zip(rest, [*fields, b""], strict=True))).removeprefix(reopened)
        reopened = b'"' if fields and fields[-1].count(b'"') % 2 else b""


def whole_lines(path: Path, start: int = 0, size: int = CHUNK_BYTES) -> Iterator[bytes]:
    """The bytes from `start` on, in large pieces that stop at line ends, or else past the limit on a line."""
    with path.open("rb", buffering=_READ_BYTES) as file:
        file.seek(start)
        while chunk := file.read(size):
            yield chunk + file.readline(LONGEST_LINE)


def lines(path: Path) -> Iterator[str]:
    """Every line with its line end. Raises at one that is not UTF-8, or is too long."""
    with path.open(encoding="utf-8", errors="surrogateescape", newline="") as text:
        for number, line in enumerate(iter(partial(text.readline, LONGEST_LINE + 1), ""), 1):
            undecoded = not line.isascii() and re.search("[\udc80-\udcff]", line)
            if undecoded or (number == 1 and "\0" in line[:2]):
                raise not_text(f"line {number}")
            if len(line.encode()) > LONGEST_LINE:
                raise InputError(
                    f"line {number} is longer than {LONGEST_LINE:,} bytes, which is the limit. "
                    "Put each row or value on a line of its own."
                )
            yield line


def not_text(place: str) -> InputError:
    return InputError(
        f"{place} is not UTF-8 text. Save the file as UTF-8, or name its encoding: ",
        *(option("encoding", "cp1252"), " for Western Windows, "),
        *(option("encoding", "utf-16"), " for 'Unicode text'."),
        Wording("", " For a generator's raw words, use `urnstat test --binary u32`."),
    )
