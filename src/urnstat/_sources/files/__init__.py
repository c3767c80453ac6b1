"""Reading files.

`source` gets a file's plain bytes. One module for each format makes a `Format` of them, whose rows DuckDB
parses at every size. A `Scan` queries those rows, and `DataFile` is the door to all of it.
"""

from urnstat._sources.files.datafile import DataFile

__all__ = ["DataFile"]
