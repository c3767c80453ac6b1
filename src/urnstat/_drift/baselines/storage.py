"""A baseline's file: written whole or not at all, and read only if it is just as it was written."""

import hashlib
import json
import os
import shutil
from pathlib import Path
from uuid import uuid4

from urnstat._drift.baselines.layout import SavedTable
from urnstat._sources.baseline_marker import FORMAT

VERSION = 1


def write(table: SavedTable, path: str | os.PathLike[str]) -> None:
    """A new file beside the old one takes its place only once it is complete."""
    target = Path(os.path.realpath(path))
    if target.exists() and not target.is_file():
        raise ValueError(f"{os.fspath(path)!r} is not a file. Name one, such as baseline.json.")
    document = {"format": FORMAT, "version": VERSION, "sha256": _digest(table), "table": table}
    text = json.dumps(document, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    draft = target.with_name(f".{uuid4().hex}.tmp")
    try:
        # UTF-8 has no lone surrogates, and the escape that stands in for one is JSON's own.
        with open(draft, "x", encoding="utf-8", errors="backslashreplace") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(text + "\n")
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), os.fspath(path)) from None
    finally:
        if os.path.exists(draft):
            draft.unlink()


def read(path: str | os.PathLike[str]) -> SavedTable:
    """The table of a file that `write` made."""
    name, remedy = repr(os.fspath(path)), "Make it again from its table, or restore a copy."
    try:
        document = json.loads(Path(path).read_bytes())
    except (ValueError, RecursionError):
        raise ValueError(f"{name} is damaged, or is not a baseline: it is not valid JSON. {remedy}") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(f"{name} is not a baseline. Make one with Baseline(table).save or urnstat baseline.")
    version = document.get("version")
    if isinstance(version, int) and version > VERSION:
        raise ValueError(
            f"{name} is a baseline of format version {version}, from a later urnstat. This one reads up to "
            f"version {VERSION}. Upgrade urnstat, or make the baseline again."
        )
    if version != VERSION or document.get("sha256") != _digest(document.get("table")):
        raise ValueError(f"The baseline {name} is damaged: it has changed since it was saved. {remedy}")
    return document["table"]


def _digest(table: object) -> str:
    """Of the content, so that indenting the file or sorting its keys does no harm."""
    return hashlib.sha256(json.dumps(table, sort_keys=True, separators=(",", ":")).encode()).hexdigest()
