"""A value's form: what stays the same while times and identifiers move on.

The patterns mean the same in Python and in every engine.
"""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

ISO_TIME, POSITIVE, NOT_POSITIVE = "ISO time", "positive number", "number up to 0"
NAMED_FORMS = {
    ISO_TIME: (
        10,
        r"^[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[T ][0-9]{2}:[0-9]{2}[0-9:.]* ?(?:Z|UTC|[-+][0-9:]{2,5})?)?$",
    ),
    "UUID": (36, r"^[0-9A-Fa-f]{8}(?:-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}$"),
    "long code": (20, r"^[^ ]*[0-9A-Za-z]{20}[^ ]*$"),
}
"""The first pattern that text matches names its form; its least length saves time."""
DIGITS = "[0-9A-Fa-f]{8}[-0-9A-Fa-f]{8,}|[0-9][0-9A-Za-z]*"
"""In other text, each long hexadecimal code, and each run that starts with a digit, becomes 9."""
LETTERS = (("[A-Z]+", "A"), ("[^ -`{-~]+", "a"))
"""What becomes of the letters, in a form that does not keep its words."""
AROUND_FIRST_WORD = ("^[^A-Za-z]+", "(?s)[^A-Za-z].*")
ALL_WORDS, FIRST_WORD, NO_WORDS = DETAILS = range(3)
"""How much a form keeps. `ORD-99 ok` has the forms `ORD-9 ok`, `A-9 a` with `ORD`, and `A-9 a`."""
LONGEST_FORM = {ALL_WORDS: 200, FIRST_WORD: 24, NO_WORDS: 24}
MOST_FORMS = 200
"""Past this many forms that keep words, the words are part of what tells the values apart."""

_NAMED = [(name, re.compile(pattern)) for name, (_, pattern) in NAMED_FORMS.items()]
_DIGITS = re.compile(DIGITS)
_LETTERS = [(re.compile(pattern), symbol) for pattern, symbol in LETTERS]
_WORD = re.compile("[A-Za-z]+")


class Form(NamedTuple):
    """The rows whose values have one form, and the ends of those values."""

    rows: int
    least: Any
    greatest: Any


def form_of(text: str, detail: int = NO_WORDS) -> str:
    """The name of one text's form.

    >>> form_of("ORD-0099", ALL_WORDS), form_of("user_7f3a"), form_of("2024-03-01T09:00")
    ('ORD-9', 'a_9', 'ISO time')
    """
    for name, pattern in _NAMED:
        if len(text) >= NAMED_FORMS[name][0] and pattern.match(text) and not text.endswith("\n"):
            return name
    text = _DIGITS.sub("9", text)
    word = _WORD.search(text) if detail == FIRST_WORD else None
    if detail != ALL_WORDS:
        for pattern, symbol in _LETTERS:
            text = pattern.sub(symbol, text)
    return with_word(text[: LONGEST_FORM[detail]], word[0] if word else "")


def with_word(form: str, word: str) -> str:
    return f"{form}\t{word}" if word and form not in NAMED_FORMS else form


def forms_of(texts: Iterable[tuple[str, int]], detail: int) -> dict[str, Form]:
    """Of texts and their rows. If they keep words, the list stops once it is longer than `MOST_FORMS`."""
    forms: dict[str, Form] = {}
    for text, rows in texts:
        if detail != NO_WORDS and len(forms) > MOST_FORMS:
            break
        name = form_of(text, detail)
        before, least, greatest = forms.get(name) or (0, text, text)
        forms[name] = Form(before + rows, min(least, text), max(greatest, text))
    return forms


def pool_forms(sides: Iterable[dict[str, Form]]) -> dict[str, Form]:
    """The forms of both tables together, in the order of their names."""
    pooled: dict[str, Form] = {}
    for name, form in sorted((pair for side in sides for pair in side.items()), key=lambda pair: pair[0]):
        rows, least, greatest = pooled.get(name) or form._replace(rows=0)
        pooled[name] = Form(rows + form.rows, min(least, form.least), max(greatest, form.greatest))
    return pooled
