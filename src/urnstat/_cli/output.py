"""What every command prints, saves and returns."""

import json
import logging
import os
import sys
from contextlib import suppress
from typing import Any, TextIO

from urnstat._errors import InputError
from urnstat._report.words import printable

NOTHING_FOUND, REJECTED, FAILED = 0, 1, 2


def show(text: str) -> None:
    """Prints a command's answer. A reader that has left, such as `head`, is no failure."""
    with suppress(BrokenPipeError):
        _write(text, sys.stdout)


def show_error(text: str) -> None:
    """Prints on standard error. If that is closed or full, the exit status must still tell the outcome."""
    with suppress(OSError):
        _write(text, sys.stderr)


def _write(text: str, stream: TextIO) -> None:
    try:
        print(text, file=stream, flush=True)
    except OSError:
        # Python flushes once more as it ends, and would then exit with 120.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        raise


def show_json(value: Any, indent: int | None = 2) -> None:
    show(json.dumps(value, indent=indent, allow_nan=False))


def report(answer: Any, *, as_json: bool, plot: str | None, **extra: Any) -> None:
    """Saves the answer's picture if asked, and prints the answer, whose JSON may get more keys."""
    from urnstat._report.terminal import progress

    # Findings and intervals are computed only now.
    with progress("Writing the report"):
        content = answer.to_dict() | extra if as_json else str(answer).rstrip()
        if plot:
            from urnstat._report.plots import save_plot

            save_plot(answer.plot, plot)
    (show_json if as_json else show)(content)


def say(message: str) -> None:
    """Prints a note or an error on standard error."""
    show_error("urnstat: " + "\n".join(map(printable, message.split("\n"))))


def explain(error: Exception) -> str:
    """An exception in a sentence, with its remedy in the command's own words."""
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    if isinstance(error, MemoryError):
        return "out of memory."
    if not isinstance(error, ValueError | TypeError | ImportError | OSError):
        return f"unexpected {type(error).__name__}: {error}"
    return error.for_command() if isinstance(error, InputError) else str(error)


class Notes(logging.Handler):
    """Keeps the library's notes, such as on a title passed over, until no progress bar is in the way."""

    def __init__(self) -> None:
        super().__init__()
        self._messages: dict[str, None] = {}

    def emit(self, record: logging.LogRecord) -> None:
        self._messages[record.getMessage()] = None

    def show(self) -> None:
        """Prints each note once."""
        for message in self._messages:
            say(f"note: {message}.")
