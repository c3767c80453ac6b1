"""Checks on the parts of text: its length and its characters."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from urnstat._arrays import Ints
from urnstat._groups.evidence import Evidence
from urnstat._groups.groups import Check
from urnstat._groups.kinds import Rule, rule_checks
from urnstat._report import words

_ASCII = 128
_MOST_LENGTH = 255
_CHARACTERS = 8
"""Later characters are not read, except the last."""
_MOST_SPELT = 10**5
"""At one look, the inner characters of more labels than this are not worth their time."""


def text_checks(evidence: Evidence, weight: float) -> Iterator[Check]:
    """For labels that are all listed, and all text."""
    labels = evidence.labels_of_type(str)
    if labels is None:
        return
    text = CodePoints(labels)
    rules = [
        Rule(text.last().clip(0, _ASCII), _ending),
        Rule(np.minimum(text.lengths, _MOST_LENGTH), _length),
    ]
    if evidence.growing or len(labels) <= _MOST_SPELT:
        # The first character belongs to the ranges in sorted order, and to the prefixes.
        for index in range(1, min(int(text.lengths.max()) - 1, _CHARACTERS)):
            rules.append(Rule(text.at(index).clip(0, _ASCII), partial(_character, index)))
    yield from rule_checks(evidence, weight, rules, _CHARACTERS + 1)


class CodePoints:
    """Labels as one array of code points."""

    def __init__(self, labels: list[str]) -> None:
        self.lengths = np.fromiter(map(len, labels), np.int64, len(labels))
        self._starts = np.cumsum(self.lengths) - self.lengths
        self._points = np.frombuffer("".join(labels).encode("utf-32-le", "surrogatepass"), np.int32)

    def at(self, index: int) -> Ints:
        """Each label's code point at an index, or -1 if it is too short."""
        points = self._points.take(self._starts + index, mode="clip")
        return np.where(self.lengths > index, points, np.int64(-1))

    def last(self) -> Ints:
        """Each label's last code point, or 0 if it is empty."""
        points = self._points[self._starts + self.lengths - 1]
        return np.where(self.lengths > 0, points, np.int64(0))


def _character(index: int, code: int) -> str:
    if code == 0:
        return f"labels with nothing, or NUL, at index {index}"
    if code == _ASCII:
        return f"labels with no ASCII at index {index}"
    return f"labels with {words.label(chr(code))} at index {index}"


def _ending(code: int) -> str:
    if code == 0:
        return "labels that are empty or end in NUL"
    if code == _ASCII:
        return "labels that end outside ASCII"
    return f"labels that end in {words.label(chr(code))}"


def _length(length: int) -> str:
    text = f"labels of {words.counted(length, 'character')}"
    return f"{text} or more" if length == _MOST_LENGTH else text
