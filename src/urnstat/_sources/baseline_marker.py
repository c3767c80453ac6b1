"""Telling a baseline's file from a table's, before anything that compares them is imported."""

import os
import re

FORMAT = "urnstat baseline"
_START = re.compile(rb'\W*"format"\s*:\s*"%s"' % FORMAT.encode())


def is_baseline(path: object) -> bool:
    """Whether this is the path of a file that starts as a baseline does. A pipe is left unread."""
    if not isinstance(path, os.PathLike) or not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return _START.match(file.read(200)) is not None
