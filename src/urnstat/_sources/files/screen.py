"""A quick look at how each line of a text file starts. Most files need no other search for stray rows."""

from collections.abc import Iterable
from functools import cache
from itertools import product

import numpy as np
from numpy.typing import NDArray

from urnstat._arrays import Bools, Ints

SCREENED_BYTES = 1 << 20
"""The best size for a chunk. After each step on one, a thread may have to wait for another."""
# The first word of each total and footnote that `strays` knows.
_WORDS = (
    "column created exported generated grand insgesamt note notes overall razem somme source sources sub "
    "subtotal sum suma summa summe totaal total totale totals totalt всего итого 合計 合计 总计 総計 합계"
)
_PREFIXES = ("gesamt", "# ", "##", "#*", "* ", "**", "*#", "```")
_AFTER_WORD = ' \t\r\n"(:.-\xa0'
_BEFORE_WORD = ' \t"\xa0\ufeff'
_WIDTH = 8  # so many bytes of a line are compared at once, as one integer
_LOWER_CASE = np.uint64(0x2020202020202020)  # it also merges some other bytes, which only adds suspects
_LONGEST_INDENT = 64


def may_hold_strays(chunks: Iterable[bytes], delimiter: str, first_name: str, *, one_column: bool) -> bool:
    """False only if no row is empty, and none starts as a total, a footnote or the header does.

    `chunks` are whole lines. `first_name` is the header's first name, or "" if there is none.
    """
    indent, after_word = _BEFORE_WORD + delimiter, _AFTER_WORD + delimiter
    is_indent, ends_word, ends_line = map(_byte_set, (indent, after_word, "\r\n"))
    firsts, lasts = _openings(after_word)
    name = first_name.encode().lstrip(indent.encode()).partition(b'"')[0].partition(b"\n")[0]
    name_first, name_last = _range(name)
    may_start = is_indent | ends_line | np.isin(np.arange(256) | 0x20, [*(firsts >> 56), name_first >> 56])
    for chunk in chunks:
        if b"w" in chunk and b" rows" in chunk:  # as in "(12 rows)"; one byte is sought far sooner
            return True
        text = b"".join([b"\n", chunk, b"" if chunk.endswith(b"\n") else b"\n", bytes(_WIDTH + len(name))])
        codes = np.frombuffer(text, np.uint8)
        line_starts = np.flatnonzero(codes == ord("\n"))[:-1] + 1
        line_starts = line_starts[may_start.take(codes.take(line_starts))]  # one byte clears most lines
        starts = _past_indents(codes, line_starts, is_indent)
        if starts is None:
            return True
        empty = ends_line.take(codes.take(starts))
        if not one_column:  # there a blank line is no row
            empty &= starts > line_starts
        heads = np.ndarray(len(text) - _WIDTH, ">u8", text, strides=(1,))[starts] | _LOWER_CASE
        if empty.any() or (heads <= lasts.take(np.searchsorted(firsts, heads, "right") - 1)).any():
            return True
        like_name = (name_first <= heads) & (heads <= name_last)
        if first_name and (not name or ends_word.take(codes.take(starts[like_name] + len(name))).any()):
            return True
    return False


def _byte_set(characters: str) -> Bools:
    return np.bincount(list(characters.encode()), minlength=256) > 0


def _past_indents(codes: NDArray[np.uint8], line_starts: Ints, is_indent: Bools) -> Ints | None:
    """Where each line's first value starts, or None if one is too far in."""
    starts = line_starts.copy()
    for _ in range(_LONGEST_INDENT):
        indented = is_indent.take(codes.take(starts))
        if not indented.any():
            return starts
        starts += indented
    return None


@cache
def _openings(after_word: str) -> tuple[NDArray[np.uint64], NDArray[np.uint64]]:
    """The first and last integers of the ranges that suspect lines fall in. Both ascend."""
    words = {case(word) for word in _WORDS.split() for case in (str.lower, str.title, str.upper)}
    texts = [*_PREFIXES, *map("".join, product(words, after_word))]
    ranges = np.array(sorted({(0, 0), *(_range(text.encode()) for text in texts)}), np.uint64)
    return ranges[:, 0].copy(), np.maximum.accumulate(ranges[:, 1])


def _range(start: bytes) -> tuple[int, int]:
    """The least and the greatest integer of a line that starts so."""
    first, last = (int.from_bytes(start[:_WIDTH].ljust(_WIDTH, fill), "big") for fill in (b"\0", b"\xff"))
    return first | int(_LOWER_CASE), last | int(_LOWER_CASE)
