"""Column names, matched whatever their case and stray spaces, and names in messages."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from urnstat._errors import InputError

_MOST_LISTED = 20


def name_key(name: str) -> str:
    """What two spellings of one column name have in common.

    >>> name_key(" Draw  Date") == name_key("draw date")
    True
    """
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def position(name: str, names: Sequence[str]) -> int:
    """Where the column is. An exact spelling wins over a loose one."""
    found = [i for i, other in enumerate(names) if other == name]
    found = found or [i for i, other in enumerate(names) if name_key(other) == name_key(name)]
    if not found:
        raise InputError(f"there is no column {name!r}. The columns are {listed(names)}.")
    if len(found) > 1:
        raise InputError(f"columns {found[0] + 1} and {found[1] + 1} are both named {name!r}. Rename one.")
    return found[0]


class Positions:
    """`position` among these names. An exact name takes the same time however many there are."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names, times = names, Counter(names)
        self._exact = {name: i for i, name in enumerate(names) if times[name] == 1}

    def of(self, wanted: Iterable[str]) -> list[int]:
        return [self._exact[name] if name in self._exact else position(name, self._names) for name in wanted]


def pair_names(names: Sequence[Any], others: Sequence[Any], loosely: bool = True) -> dict[Any, Any]:
    """Each name's partner. `loosely` forgives case and stray spaces, though an exact spelling wins."""
    exact = set(names) & set(others)
    spare = {name_key(str(other)): other for other in others if other not in exact} if loosely else {}
    pairs = {}
    for name in names:
        if name in exact:
            pairs[name] = name
        elif name_key(str(name)) in spare:
            pairs[name] = spare.pop(name_key(str(name)))
    return pairs


def listed(names: Sequence[str]) -> str:
    """The first few names, quoted, for a message."""
    rest = f" and {len(names) - _MOST_LISTED:,} more" if len(names) > _MOST_LISTED else ""
    return ", ".join(quoted(name) for name in names[:_MOST_LISTED]) + rest


def quoted(text: object) -> str:
    """A cell or a line, short enough for a message."""
    shown = repr(text)
    return shown if len(shown) <= 80 else shown[:76] + "..." + shown[-1]


@contextmanager
def naming_faults(file: str) -> Iterator[None]:
    """Puts the file's name before a message that has none yet."""
    try:
        yield
    except ValueError as error:
        fault = error if isinstance(error, InputError) else InputError(str(error))
        if fault.file is not None:
            raise
        fault.file = file
        raise fault.within(f"{file}: ") from None
