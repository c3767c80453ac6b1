"""What several tests of files share."""

from pathlib import Path

from urnstat import count
from urnstat._sources.tables.reading import Rows, open_table, read_columns


def read_counts(path, column=None, count_column=None, **options):
    return count(Path(path), column, count_column=count_column, **options)


def column_names(file):
    return open_table(file, [None], Rows()).names()


def count_columns(file, names, count_column=None, by=None):
    """Each of these columns as a comparison reads it, from one pass."""
    rows = Rows(count_column, by=by)
    return {name: read() for name, read in read_columns(open_table(file, names, rows), names, rows).items()}
