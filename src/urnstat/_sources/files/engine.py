"""DuckDB, which parses and counts: in parallel, out of core, and with no way to the network."""

import glob
import math
import os
import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from urnstat._errors import InputError

CellValues = NDArray[Any]
T = TypeVar("T")

_MEMORY = "600MB"
_MOST_THREADS = 8  # each holds buffers of its own, and together they must fit in that memory


class RefusedError(InputError):
    """DuckDB could not read the file as it was told to."""


def literal(text: str) -> str:
    """Text as an SQL expression."""
    return "'" + text.replace("'", "''").replace("\0", "' || chr(0) || '") + "'"


class Database:
    """A private database that loads no extension and spills only to the given folder."""

    def __init__(self, scratch: Path) -> None:
        import duckdb

        self._scratch = scratch
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        self._threads = min(cores, _MOST_THREADS)
        self.connection = duckdb.connect(
            config={
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
                "enable_external_file_cache": False,
                "memory_limit": _MEMORY,
                "threads": self._threads,
                "temp_directory": str(scratch / "spill"),
            }
        )
        self.run("SET enable_progress_bar_print = false; SET enable_progress_bar = true")
        self.run("SET progress_bar_time = 0")

    def run(self, query: str) -> list[tuple[Any, ...]]:
        """The rows of a small answer."""
        with self.faults():
            return self.connection.execute(query).fetchall()

    def columns(self, query: str) -> list[CellValues]:
        """The columns of a large answer, with None for NULL."""
        with self.faults():
            return list(map(_with_none, self.connection.execute(query).fetchnumpy().values()))

    def path_literal(self, path: Path) -> str:
        """An SQL string that names this one file: absolute, so no URL, and with wildcards escaped."""
        path = path.absolute()
        # DuckDB's patterns take a backslash for a separator, and its strings hold nothing but UTF-8.
        if any(re.search(r"[\\\udc80-\udcff]", part) for part in path.parts[1:]):
            link = Path(tempfile.mkdtemp(dir=self._scratch), "link")
            link.symlink_to(path)
            path = link
        return literal(glob.escape(str(path)))

    def fraction_done(self) -> float | None:
        percent = self.connection.query_progress()
        return percent / 100 if percent >= 0 else None

    @contextmanager
    def faults(self) -> Iterator[None]:
        """Turns DuckDB's exceptions into ours."""
        import duckdb

        try:
            yield
        except (duckdb.Error, RuntimeError, UnicodeError) as error:
            if str(error) == "Query interrupted":  # how DuckDB reports Ctrl-C
                self.connection.interrupt()  # or its other threads may run on, and closing waits for them
                raise KeyboardInterrupt from None
            if isinstance(error, duckdb.OutOfMemoryException):
                raise MemoryError from None
            raise RefusedError(str(error).splitlines()[0]) from None


def side_by_side(databases: Sequence[Database], works: Sequence[Callable[[], T]]) -> list[T]:
    """Does each database's work at once, on its share of the threads, which then merge fewer tallies."""
    for database in databases:
        database.run(f"SET threads = {math.ceil(database._threads / len(databases))}")
    with ThreadPoolExecutor(len(works)) as pool:
        futures = list(map(pool.submit, works))
        try:
            results = [future.result() for future in futures]
        finally:
            while wait(futures, timeout=0.01).not_done:  # after a fault or Ctrl-C
                for database in databases:
                    database.connection.interrupt()
    for database in databases:
        database.run(f"SET threads = {database._threads}")
    return results


def _with_none(column: Any) -> CellValues:
    if not np.ma.is_masked(column):
        return np.asarray(column)
    if column.dtype.kind in "fm":
        return np.asarray(column.filled(column.dtype.type("nan" if column.dtype.kind == "f" else "NaT")))
    values = np.asarray(column).astype(object)
    values[np.ma.getmaskarray(column)] = None
    return values
