"""Labels with their style taken away, as case folding does, so that two spellings of one compare equal."""

import re
import unicodedata
from datetime import date
from typing import Any

from urnstat._labels.spelling import read_number

_CLOCK = re.compile(r"(\d\d?):(\d\d)(?::(\d\d))? ?([ap]m)?")
_THOUSANDS = re.compile(r"-?\d{1,3}(,\d{3})+(\.\d+)?")
_DECIMAL_COMMA = re.compile(r"-?[\d. ]*,\d+(e[+-]?\d+)?")
_EITHER_MARK = re.compile(r"(-?\d+)[.,](\d{3})")
_WITH_UNIT = re.compile(r"[^\d-]{0,4}(-?\d[\d.,]*)\D{0,12}")
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
MONTH_PATTERN = f"({'|'.join(_MONTHS)})[a-z]*"
"""Any word that starts as a month's name does."""
_MONTH = re.compile(rf"\b{MONTH_PATTERN}")
_DATE = re.compile(
    r"(\d{1,4})[-./ ]+(\d\d?)[-./, ]+(\d{1,4})([t ][\d:. ]*)?"
    r"(?:[ap]m)? ?(?:z|utc|gmt)?(?:[-+][\d:]{2,5})?\s*"
)


def fold_text(label: Any) -> Any:
    """Without letter case, spaces, Unicode's variants or the style of a number, a time of day or a map."""
    if isinstance(label, tuple):
        parts = tuple(map(fold_text, label))
        if len(parts) > 1 and all(isinstance(part, tuple) and len(part) == 2 for part in label):
            return frozenset(parts)  # Some libraries keep the order of a map's entries, and others sort them.
        return parts[0] if len(parts) == 1 else parts
    if not isinstance(label, str):
        return label
    text = " ".join(unicodedata.normalize("NFKC", label).casefold().split())
    if text.startswith(("[", "{", "b'")):
        return " ".join(re.findall(r"[\w.+-]+", text.removeprefix("b")))
    if clock := _CLOCK.fullmatch(text):
        hours = int(clock[1]) % 12 + 12 * (clock[4] == "pm") if clock[4] else int(clock[1])
        return f"{hours}:{clock[2]}:{clock[3] or '00'}"
    if _THOUSANDS.fullmatch(text):
        text = text.replace(",", "")
    elif _DECIMAL_COMMA.fullmatch(text):
        text = text.replace(".", "").replace(" ", "").replace(",", ".")
    return read_number(text)


def fold_mark(label: Any) -> Any:
    """Without a mark before three digits, which may set off thousands or decimals."""
    found = _EITHER_MARK.fullmatch(label) if isinstance(label, str) else None
    return found[1] + found[2] if found else label


def fold_unit(label: Any) -> Any:
    """Without a currency or unit beside a number."""
    found = _WITH_UNIT.fullmatch(label) if isinstance(label, str) else None
    return fold_text(found[1] if found else label)


def fold_date(label: Any) -> Any:
    """Without the order of day, month and year."""
    text = str(label).lower() if isinstance(label, str | date) else ""
    if not (found := _DATE.fullmatch(_MONTH.sub(lambda month: str(_MONTHS.index(month[1]) + 1), text))):
        return label
    clock = "".join(part.zfill(2) for part in re.findall(r"\d+", found[4] or "")).rstrip("0")
    return *sorted(int(part) % 100 for part in found.groups()[:3]), clock


def is_date(label: Any) -> bool:
    """Whether a label is a date or timestamp, or text that spells one in any order."""
    return fold_date(label) is not label


def style(text: str) -> frozenset[Any]:
    """The marks in a text, the classes of its letters and digits, any padding, and where a date's day is."""
    marks: set[Any] = {unicodedata.category(x) if x.isalnum() else x for x in text[:80]}
    if found := _DATE.match(text.lower()):
        marks.add(tuple((int(part) > 12) + (int(part) > 31) for part in found.groups()[:3]))
    return frozenset(marks if text == text.strip() else {*marks, "padded"})
